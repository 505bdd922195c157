import json
from dataclasses import replace

import drawn_meshes as drawn
import numpy as np
import pytest

from shadelab.cli.main import main
from shadelab.formats.images import read_texture, write_image
from shadelab.formats.mesh_writers import write_mesh
from shadelab.formats.models import read_model
from shadelab.geometry import shapes, topology
from shadelab.geometry.combining import placed
from shadelab.geometry.normals import faceted
from shadelab.scene import transforms
from shadelab.scene.material import Material, Texture
from shadelab.scene.mesh import Mesh
from shadelab.scene.model import Model, Part

SUFFIXES = ["ply", "glb", "npz"]


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(line):
    return main(line.split())


def read_meshes(name):
    if name.endswith(".npz"):
        with np.load(name) as arrays:
            return [Mesh(**arrays)]
    return [placed(part) for part in read_model(name).parts]


def write_waves(name):
    wave = np.sin(np.arange(128) * np.pi / 16)
    write_image(name, np.rint((0.5 + 0.5 * np.outer(wave, wave)) * 65535).astype(np.uint16))


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(("offset", "levels"), [(0, 255), (1e7, 1000)])
def test_written_meshes_read_back_the_same(suffix, offset, levels):
    torus = shapes.torus(8, 5)
    colors = np.random.default_rng(0).integers(levels, size=(len(torus.positions), 4)) / levels
    mesh = replace(torus, positions=torus.positions.astype(float) + offset, colors=colors)
    write_mesh(f"a.{suffix}", mesh)
    (back,) = read_meshes(f"a.{suffix}")
    assert np.array_equal(back.triangles, mesh.triangles)
    for name, table in topology.attributes(mesh).items():
        np.testing.assert_allclose(getattr(back, name), table, rtol=0, atol=1e-6, err_msg=name)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(("flag", "corner"), [("", 2), ("--provoking first", 0)])
def test_flatten_writes_an_eight_vertex_cube_and_says_what_it_saved(suffix, flag, corner, capsys):
    write_mesh("soup.ply", faceted(drawn.cube()))
    assert run(f"flatten soup.ply -o flat.{suffix} {flag}") == 0
    (mesh,) = read_meshes(f"flat.{suffix}")
    np.testing.assert_allclose(mesh.normals[mesh.triangles[:, corner]], drawn.true_normals(mesh))
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["before", "36", f"{36 * 24 + 12 * 12:,}"] in rows
    assert ["after", "8", f"{8 * 24 + 12 * 12}"] in rows
    assert len(mesh.positions) == 8


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_flatten_puts_mirrored_parts_in_place_with_their_fronts_out(suffix, monkeypatch):
    mirrored = transforms.translation((5, 0, 0)) @ transforms.scaling((-1, 2, 3))
    model = Model((Part(shapes.cube()), Part(drawn.cube(), model_from_object=mirrored)))
    monkeypatch.setattr("shadelab.cli.flatten.open_model", lambda _: model)
    assert run(f"flatten two.glb -o flat.{suffix}") == 0
    meshes = read_meshes(f"flat.{suffix}")
    assert len(meshes) == (2 if suffix == "glb" else 1)
    assert meshes[-1].bounds[1].tolist() == [6, 2, 3]
    volume = sum(np.linalg.det(mesh.positions[mesh.triangles]).sum() / 6 for mesh in meshes)
    assert volume == pytest.approx(8 + 48)
    for mesh in meshes:
        np.testing.assert_allclose(mesh.normals[mesh.triangles[:, 2]], drawn.true_normals(mesh))


@pytest.mark.parametrize("provoking", ["first", "last"])
def test_drawing_a_flattened_model_smooth_names_the_remedy(provoking, capsys):
    assert run(f"flatten torus -o flat.ply --provoking {provoking}") == 0
    for flags, is_smeared in [("", True), ("--shading flat", False)]:
        assert run(f"render flat.ply -o flat.png --size 32x32 {flags}") == 0
        assert ("pass `--shading flat`" in capsys.readouterr().err) == is_smeared


def test_glb_keeps_materials_and_other_formats_say_that_they_do_not(capsys):
    pixels = np.random.default_rng(0).integers(256, size=(2, 3, 3), dtype=np.uint8)
    paint = Material(diffuse=(1, 0.5, 0), diffuse_map=Texture(pixels, wrap=("clamp", "mirror")))
    write_mesh("painted.glb", Model((Part(shapes.cube(), paint, name="box"),)))
    assert run("flatten painted.glb -o flat.glb") == 0
    assert capsys.readouterr().err == ""
    (part,) = read_model("flat.glb").parts
    assert (part.name, part.material.diffuse) == ("box", (1, 0.5, 0))
    assert part.material.diffuse_map.wrap == ("clamp", "mirror")
    assert np.array_equal(part.material.diffuse_map.pixels, pixels)
    assert run("flatten painted.glb -o flat.ply") == 0
    assert "no materials" in capsys.readouterr().err


def test_glb_keeps_strengths_and_unlit_parts(tmp_path):
    glowing = Material(
        emissive=(4, 2, 0.5), occlusion_map=Texture(np.ones((1, 1))), occlusion_strength=0.25
    )
    parts = (Part(shapes.cube(), glowing), Part(shapes.cube(), glowing, shading="unlit"))
    write_mesh("two.glb", Model(parts))
    assert run("flatten two.glb -o flat.glb") == 0
    lit, unlit = read_model("flat.glb").parts
    assert (lit.material.emissive, lit.material.occlusion_strength) == ((4, 2, 0.5), 0.25)
    assert (lit.shading, unlit.shading) == ("pbr", "unlit")
    declared = b'"extensionsUsed":["KHR_materials_emissive_strength","KHR_materials_unlit"]'
    assert declared in (tmp_path / "flat.glb").read_bytes()


def test_a_height_map_goes_through_every_conversion_and_back(capsys):
    def inspected(name):
        assert run(f"normalmap inspect {name} --json") == 0
        printed = capsys.readouterr()
        assert printed.err == ""
        report = json.loads(printed.out)
        return report["kind"], report["green"]

    write_waves("height.png")
    assert inspected("height.png") == ("height", None)
    assert run("normalmap from-height height.png -o up.png --strength 2 --tiling") == 0
    assert inspected("up.png") == ("tangent", "up")
    assert run("normalmap flip-green up.png -o down.png") == 0
    assert inspected("down.png") == ("tangent", "down")
    assert run("normalmap to-object down.png torus -o object.png --green down") == 0
    assert inspected("object.png") == ("object", None)
    assert run("normalmap to-tangent torus object.png -o back.png") == 0
    back, start = (read_texture(name).pixels.astype(int) for name in ("back.png", "up.png"))
    assert np.abs(back - start).max() <= 1


@pytest.mark.parametrize(("shape", "is_wrong"), [("plane", False), ("sphere", True)])
def test_an_object_space_map_may_center_on_z_if_the_model_faces_it(shape, is_wrong, capsys):
    write_waves("height.png")
    assert run("normalmap from-height height.png -o map.png --green down") == 0
    status = run(f"check {shape} --texture normal_map=map.png --material normal_space=object")
    printed = capsys.readouterr()
    assert (status == 1) == ("normal-map-image" in printed.out) == is_wrong
    assert ("is no object-space" in printed.err) == is_wrong


def test_sixteen_bits_are_written_on_request(tmp_path):
    write_waves("height.png")
    assert run("normalmap from-height height.png -o deep.png --bits 16") == 0
    assert (tmp_path / "deep.png").read_bytes()[24] == 16  # The bit depth in PNG's header.


def test_inspect_says_when_it_cannot_tell(capsys):
    write_image("flat.png", np.full((8, 8, 3), (0.5, 0.5, 1)))
    assert run("normalmap inspect flat.png") == 0
    assert "green: cannot tell" in capsys.readouterr().out


def test_one_part_can_be_baked_alone(capsys):
    write_image("flat.png", np.full((8, 8, 3), (0.5, 0.5, 1)))
    floor = Part(
        shapes.plane(), model_from_object=transforms.rotation((1, 0, 0), -90), name="floor"
    )
    write_mesh("room.glb", Model((floor, Part(shapes.plane(), name="wall"))))
    assert run("normalmap to-object flat.png room.glb -o both.png") == 0
    assert "overlap" in capsys.readouterr().err
    assert run("normalmap to-object flat.png room.glb -o floor.npy --part floor") == 0
    np.testing.assert_allclose(np.load("floor.npy"), np.full((8, 8, 3), (0.5, 1, 0.5)), atol=0.005)
    assert run("normalmap to-object flat.png room.glb -o floor.npy --part flor") == 2
    assert "did you mean `floor`" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("flatten cube -o out.obj", "out.obj: a mesh's name must end in"),
        ("flatten gone.obj -o out.ply", "gone.obj: no such file"),
        ("normalmap from-height height.png -o out.tga", "out.tga: a map's name must end in"),
        ("normalmap flip-green height.png -o out.png", "height.png has one channel"),
        ("normalmap to-object height.png bare.ply -o out.png", "bare.ply: the model has no UVs"),
    ],
)
def test_wrong_calls_name_the_file_and_write_nothing(line, message, capsys, tmp_path):
    write_waves("height.png")
    write_mesh("bare.ply", drawn.cube())
    assert run(line) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.glob("out.*"))
