from pathlib import Path

import pytest
from model_files import png

from shadelab.errors import InputError
from shadelab.formats.load import load
from shadelab.formats.scene_file import read_scene, write_scene
from shadelab.geometry.shapes import cube
from shadelab.scene.camera import Camera
from shadelab.scene.light import Light
from shadelab.scene.scene import Object, Scene

VERSION_1 = (Path(__file__).parent / "version_1.toml").read_text()
CUBE = '[[objects]]\nmodel = "cube"\n'


@pytest.fixture(autouse=True)
def companions(save, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("models/a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3")
    save("a.png", png([[7]]))
    save("a.raw", bytes(6))
    save("a.vert", "vertex")
    save("a.frag", "fragment")


def assert_is_version_1(scene):
    assert (scene.size, scene.samples, scene.background) == ((320, 200), 2, (0.1, 0.2, 0.3))
    assert (scene.transparent, scene.gamma, scene.time) == (True, "none", 1.5)
    assert scene.camera == Camera((0, 1, 4), (0, 0.5, 0), (0, 0, 1), 30, "orthographic", 3, 0.5, 20)
    assert scene.lights == (
        Light(
            "spot", "view", (1, 2, 3), (0, 0, -2), (1, 0.5, 0), 2, 0.25, (1, 0.5, 0.25), (10, 15)
        ),
    )
    own, shape = scene.objects
    assert (shape.model.source, shape.shading, shape.scale) == ("cube", "flat", (2, 2, 2))
    assert not shape.material.given
    assert own.model.source.samefile("models/a.obj")
    assert (own.position, own.rotation, own.scale) == ((1, 0, 0), (0, 90, 0), (1, 2, 1))
    assert (own.provoking, own.cull, own.flip_v) == ("first", "back", False)
    assert [file.text for file in own.shaders.files] == ["vertex", "fragment"]
    assert own.shaders.defines == {"LIGHTS": "2", "FOG": "1"}
    assert own.shaders.entries == {"vertex": "main"}
    assert own.shaders.include_dirs[0].samefile("models")
    assert own.uniforms == {"fogDensity": 0.1, "light.color": [1, 0, 0], "on[0]": True}
    assert own.bind == {"light.position": "light_position@view"}
    assert own.textures["noise"].pixels.shape == (1, 2, 3)
    given = own.material.given
    color, normals = given.pop("diffuse_map"), given.pop("normal_map")
    assert (color.wrap, color.filter, normals.filter) == (("clamp", "mirror"), "nearest", "linear")
    assert given == {
        "ambient": (0, 0, 0),
        "diffuse": (1, 0, 0),
        "specular": (0, 1, 0),
        "shininess": 8,
        "specular_map": None,
        "normal_space": "object",
        "normal_green": "down",
    }


@pytest.mark.parametrize(
    "text",
    [
        VERSION_1,
        "\ufeff" + VERSION_1.replace("\n", "\r\n"),
        VERSION_1.replace(" ", "\xa0"),
        VERSION_1.replace('"models/a.obj"', "'Models\\A.obj'"),
        VERSION_1.replace('"spot"', '"Spot"').replace('"flat"', '"FLAT"'),
    ],
    ids=["clean", "Notepad", "web page", "Windows path", "capitals"],
)
def test_version_1_is_read(save, text):
    assert_is_version_1(read_scene(save("scene.toml", text)))


def test_a_written_scene_reads_back_from_another_folder(save):
    write_scene(read_scene(save("scene.toml", VERSION_1)), "saved/copy.toml")
    assert '"../models/a.obj"' in Path("saved/copy.toml").read_text()
    assert_is_version_1(read_scene("saved/copy.toml"))


@pytest.mark.parametrize("lights", [None, (), (Light(),)])
def test_default_lights_and_none_stay_distinct(lights):
    write_scene(Scene(load("cube").objects, lights), "a.toml")
    assert read_scene("a.toml").lights == lights


def test_opacity_asks_for_blending(save):
    scene = read_scene(save("a.toml", CUBE + "material = { opacity = 0.5 }"))
    assert scene.objects[0].material.given == {"opacity": 0.5, "alpha_mode": "blend"}


def test_a_mesh_from_memory_cannot_be_saved():
    with pytest.raises(InputError, match="has no file"):
        write_scene(Scene((Object(cube()),)), "a.toml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version = 2\nnovelty = 1", ":1: .*version 2.*upgrade"),
        ("\nsamlpes = 1", ":2: .*did you mean `samples`"),
        ("\nsize = [0, 1]", ":2: `size`"),
        ('\ntransparent = "no"', ":2: .*true or false"),
        ("[camera]\neye = [1, 2]", ":2: `eye` must be 3 numbers"),
        ("[camera]\nsize = [1, 2]", ":2: .*belongs in the top of the file"),
        ("[lights]\nambient = 1", ":1: .*double brackets"),
        ('[[lights]]\ntype = "spot"\n[[lights]]\ntype = "pont"', ":4: .*`point`"),
        ("[[objects]]\nscale = 1", ":1: .*needs a model"),
        ('[[objects]]\nmodel = "spere"', ":2: .*`sphere`"),
        ('[[objects]]\nmodel = "lost.obj"', ":2: .*lost.obj: no such file"),
        ('[[objects]]\nmodel = "models\\teapot.obj"', ":2: .*with /"),
        ('[[objects]]\nmodel = "C:\\Users\\a.obj"', ":2: .*with /"),
        (CUBE + "shading = phong", ":3: .*quotes"),
        (CUBE + "shading = \u201cphong\u201d", ":3: .*straight quotes"),
        (CUBE + 'uniforms = { k = "1" }', ":3: `k` must be a number"),
        (CUBE + "diffuse = [1, 0, 0]", r":3: .*belongs in \[objects.material\]"),
        (CUBE * 2 + "[objects.material]\nshininess = -1", ":6: `shininess`"),
        (CUBE + "[objects.material]\n\nnormal_map = 3", ":5: .*image file"),
    ],
)
def test_a_slip_names_its_line(save, text, message):
    with pytest.raises(InputError, match=r"scene\.toml" + message):
        read_scene(save("scene.toml", text))


def test_files_come_in_any_order():
    (obj,) = load("a.frag", Path("models/a.obj"), "a.vert").objects
    assert obj.model.source == Path("models/a.obj")
    assert [file.text for file in obj.shaders.files] == ["fragment", "vertex"]


def test_no_files_give_the_bundled_scene():
    assert load().source.parts[-2:] == ("demo", "scene.toml")


def test_shaders_alone_get_a_model_with_uvs():
    assert load("a.frag").objects[0].parts[0].mesh.uvs is not None


def test_a_model_and_shaders_override_the_scene(save):
    first, second = load("torus", save("scene.toml", VERSION_1), "a.frag").objects
    assert (first.model.source, first.position) == ("torus", (1, 0, 0))
    assert second.model.source == "cube"
    assert first.shaders.files == second.shaders.files
    assert first.shaders.defines["LIGHTS"] == "2"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (["a.fbx"], r"\.fbx files are not supported"),
        (["cub"], "did you mean `cube`"),
        (["models"], "folder"),
        (["cube", "torus"], "one model at a time"),
        (["a.png"], "--texture"),
    ],
)
def test_wrong_files(files, message):
    with pytest.raises(InputError, match=message):
        load(*files)
