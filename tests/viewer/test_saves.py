"""Following files, with a real driver and a real disk, but no window."""

import gc
import shutil
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from viewer_files import QUAD, VERTEX, eventually, paint, painting, save_by_rename

from shadelab.formats.load import DEMO_SCENE, load
from shadelab.geometry.shapes import sphere
from shadelab.scene.scene import Object, Scene
from shadelab.scene.shaders import ShaderFile, Shaders
from shadelab.viewer import motion
from shadelab.viewer.inputs import with_meaning, with_value
from shadelab.viewer.inspection import Inspection
from shadelab.viewer.pictures import own_picture
from shadelab.viewer.session import Session

RED, GREEN, BLUE, BLACK = [255, 0, 0], [0, 255, 0], [0, 0, 255], [0, 0, 0]
SCENE = """background = [0, 0, 0]
[[objects]]
model = "sphere"
shading = "unlit"
material = { diffuse = [1, 0, 0] }
"""


def middle(session):
    return own_picture(session).pixels[24, 32, :3].tolist()


def turns(session, color):
    eventually(lambda: session.update() and not session.document.error and middle(session) == color)


def fails(session, words):
    eventually(lambda: session.update() and words in str(session.document.error))


def write_quad(folder):
    (folder / "quad.obj").write_text(QUAD)
    (folder / "quad.mtl").write_text("newmtl skin\nKd 1 1 1\nmap_Kd skin.png\n")
    paint(folder / "skin.png", "red")


def in_place(path, text):
    path.write_text(text)


def with_backup(path, text):
    path.replace(path.with_suffix(".bak"))
    path.write_text(text)


@pytest.mark.parametrize("save", [in_place, save_by_rename, with_backup])
def test_every_save_is_seen_and_the_camera_stays(start, folder, save):
    session = start("a.vert", "a.frag")
    session.change(camera=motion.orbited(session.scene.camera, (0.3, 0.1)))
    camera = session.scene.camera
    for color in (GREEN, BLUE, RED, GREEN):
        save(folder / "a.frag", painting(str(np.divide(color, 255).tolist())[1:-1]))
        turns(session, color)
    assert session.scene.camera == camera


def test_a_file_that_is_missing_or_half_written_keeps_the_picture(start, folder):
    session, path, text = start("a.vert", "a.frag"), folder / "a.frag", painting("0, 1, 0")
    path.unlink()
    fails(session, "a.frag: no such file")
    path.write_text(text[:-20])
    fails(session, "a.frag:7")
    assert middle(session) == RED
    path.write_text(text)
    turns(session, GREEN)


def test_a_link_is_followed_and_a_folder_may_be_replaced(start, folder):
    (folder / "real").mkdir()
    (folder / "a.frag").replace(folder / "real/a.frag")
    (folder / "a.frag").symlink_to("real/a.frag")
    session = start("a.vert", "a.frag")
    shutil.rmtree(folder / "real")
    (folder / "real").mkdir()
    (folder / "real/a.frag").write_text(painting("0, 0, 1"))
    turns(session, BLUE)


def test_a_broken_save_shows_its_line_and_other_saves_wait_for_the_mend(start, folder):
    session = start("a.vert", "a.frag")
    (folder / "a.frag").write_text(painting("oops"))
    fails(session, "oops")
    diagnostic = session.document.error.diagnostics[0]
    assert (str(diagnostic.location), diagnostic.source_line.strip()) == (
        "a.frag:7",
        "color = vec4(oops, 1.0);",
    )
    session.change(camera=motion.orbited(session.scene.camera, (0.2, 0)))
    assert middle(session) == RED
    (folder / "a.vert").write_text(VERTEX.replace("* normal;", "* vec3(0, 1, 0);"))
    (folder / "a.frag").write_text(painting("n"))
    turns(session, GREEN)


def test_a_shader_that_starts_broken_has_a_stand_in(start, folder):
    (folder / "a.frag").write_text(painting("oops"))
    session = start("a.vert", "a.frag")
    red, green, blue = middle(session)
    assert "oops" in str(session.document.error) and red == green == blue > 100
    (folder / "a.frag").write_text(painting("0, 0, 1"))
    turns(session, BLUE)


def test_includes_are_followed_even_before_they_exist_or_compile(start, folder):
    session, include = start("a.vert", "a.frag"), folder / "lib/tint.glsl"
    (folder / "a.frag").write_text(painting("tint", '#include "lib/tint.glsl"'))
    fails(session, "cannot find")
    include.parent.mkdir()
    include.write_text("const vec3 tint = vec3(0, 1, oops);\n")
    fails(session, "tint.glsl:1")
    for text, color in {"0, 1, 0": GREEN, "0, 0, 1": BLUE}.items():
        include.write_text(f"const vec3 tint = vec3({text});\n")
        turns(session, color)


def test_a_model_follows_its_texture_its_material_and_itself(start, folder):
    write_quad(folder)
    session = start("quad.obj")
    session.shade("unlit")
    camera = session.scene.camera
    (folder / "skin.png").write_bytes((folder / "skin.png").read_bytes()[:45])
    fails(session, "skin.png")
    assert middle(session) == RED
    paint(folder / "skin.png", "lime")
    turns(session, GREEN)
    (folder / "quad.mtl").write_text("newmtl skin\nKd 0 0 1\n")
    turns(session, BLUE)
    (folder / "quad.obj").write_text(QUAD.replace("v -1", "v 0.5"))
    turns(session, BLACK)
    assert session.scene.camera == camera


def test_saving_a_shader_does_not_read_the_model_again(start, folder):
    write_quad(folder)
    session = start("quad.obj", "a.vert", "a.frag")
    model = session.object.model
    (folder / "a.frag").write_text(painting("0, 1, 0"))
    turns(session, GREEN)
    assert session.object.model is model


def test_a_save_while_the_window_opens_is_not_missed(folder, renderer):
    read_at, scene = time.time_ns(), load("a.vert", "a.frag")
    (folder / "a.frag").write_text(painting("0, 1, 0"))
    with closing(Session(scene, renderer, (64, 48), since=read_at)) as session:
        turns(session, GREEN)


def test_a_scene_file_changes_just_what_was_edited_in_it(start, folder):
    path = folder / "scene.toml"
    path.write_text(SCENE)
    session = start("scene.toml")
    session.change(camera=motion.orbited(session.scene.camera, (0.3, 0)), background=(0, 0, 1))
    session.change_material(shininess=5, diffuse=(1, 1, 1))
    camera = session.scene.camera
    path.write_text(SCENE.replace("[1, 0, 0]", "[0, 1, 0]"))
    turns(session, GREEN)
    assert (session.scene.camera, session.scene.background) == (camera, (0, 0, 1))
    assert session.object.material.shininess == 5

    path.write_text(SCENE + "shaders = ['a.vert', 'b.frag']\n[camera]\neye = [0, 0, 9]\n")
    fails(session, "scene.toml:6")
    (folder / "b.frag").write_text(painting("0, 0, 1"))
    turns(session, BLUE)
    assert session.scene.camera.eye == (0, 0, 9)


def test_a_texture_of_the_scene_file_is_followed(start, folder):
    paint(folder / "skin.png", "red")
    material = "diffuse = [1, 1, 1], diffuse_map = 'skin.png'"
    (folder / "scene.toml").write_text(SCENE.replace("diffuse = [1, 0, 0]", material))
    session = start("scene.toml")
    paint(folder / "skin.png", "blue")
    turns(session, BLUE)


def test_a_scene_from_arrays_follows_the_files_that_it_has(start, folder):
    files = (
        ShaderFile(Path("nowhere.vert"), VERTEX),
        ShaderFile(Path("a.frag"), painting("1, 0, 0")),
    )
    session = start(scene=Scene([Object(sphere(), shaders=Shaders(files))]))
    (folder / "a.frag").write_text(painting("0, 1, 0"))
    turns(session, GREEN)
    session.reload()
    assert not session.document.error


def test_a_uniform_keeps_its_value_until_the_shader_drops_it(start, folder):
    (folder / "a.frag").write_text(painting("mine", "uniform vec3 mine = vec3(1, 0, 0);"))
    session = start("a.vert", "a.frag")
    session.change_object(with_meaning(session.object, "mine", "light_color"))
    assert middle(session) == [255, 255, 255]
    session.change_object(with_value(session.object, "mine", np.array([0, 1, 0])))
    (folder / "a.frag").write_text(painting("mine.rbg", "uniform vec3 mine;"))
    turns(session, BLUE)
    (folder / "a.frag").write_text(painting("1, 0, 0"))
    turns(session, RED)
    assert not session.object.uniforms and not session.object.bind


def test_dropped_files_take_their_places_and_are_followed(start, folder):
    write_quad(folder)
    session = start()
    assert session.scene.source == DEMO_SCENE
    session.drop([folder / "quad.obj"])
    session.shade("unlit")
    assert len(session.scene.objects) == 1 and middle(session) == RED
    paint(folder / "other.png", "blue")
    session.drop([folder / "other.png"])
    assert middle(session) == BLUE
    session.drop([folder / "a.vert", folder / "a.frag"])
    assert middle(session) == RED

    (folder / "b.frag").write_text(painting("oops"))
    session.drop([folder / "b.frag"])
    assert "oops" in str(session.document.error) and middle(session) == RED
    (folder / "b.frag").write_text(painting("0, 1, 0"))
    turns(session, GREEN)
    assert [file.path.name for file in session.object.shaders.files] == ["a.vert", "b.frag"]

    (folder / "scene.toml").write_text(SCENE)
    session.drop([folder / "scene.toml"])
    assert middle(session) == RED
    (folder / "scene.toml").write_text(SCENE.replace("[1, 0, 0]", "[0, 0, 1]"))
    turns(session, BLUE)


def test_a_dropped_normal_map_is_known_for_one(start, folder):
    session = start("sphere")
    paint(folder / "dents.png", (128, 128, 255))
    session.drop([folder / "dents.png"])
    assert session.object.material.normal_map.path.name == "dents.png"


@pytest.mark.parametrize(
    ("name", "words"), [("a.pdf", "not an image"), ("a.fbx", ".fbx"), ("a.obj", "a.obj")]
)
def test_a_drop_that_cannot_be_read_changes_nothing(start, folder, name, words):
    session = start("a.vert", "a.frag")
    (folder / name).write_text("neither one thing nor the other")
    session.drop([folder / name])
    assert words in session.message and not session.document.error and middle(session) == RED


def test_200_reloads_leave_nothing_behind(start, folder, device):
    session, inspection = start("cube", "a.vert", "a.frag"), Inspection()
    session.change(samples=1)
    session.pixel = 32, 24

    def after(reloads):
        for number in reloads:
            color = "oops" if number % 5 == 2 else f"{number % 2}, 0, 0"
            (folder / "a.frag").write_text(painting(color) + f"// {number}\n")
            session.reload({Path("a.frag")})
            if number % 5 != 2:
                assert middle(session) == [255 * (number % 2), 0, 0]
            if number % 10 == 9:
                inspection.update(session)
        gc.collect()
        resident = int(Path("/proc/self/statm").read_text().split()[1]) * 4096
        return device.live_objects(), len(gc.get_objects()), resident

    gl_objects, python_objects, resident = after(range(20))
    grown = after(range(20, 220))
    assert grown[0] == gl_objects
    assert grown[1] - python_objects < 200  # Less than one for each reload.
    assert grown[2] - resident < 8e6  # One compiled program holds about 0.3 MB.
