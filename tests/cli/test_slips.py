"""Calls that would do harm, or nothing, without a word."""

import numpy as np
import pytest

import shadelab
from shadelab.cli.main import main

FRAGMENT = "uniform vec3 tint; void main() { vec3 c = tint * LEVEL; gl_FragColor = vec4(c, 1.0); }"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.frag").write_text(FRAGMENT)
    (tmp_path / "sun.toml").write_text('[[lights]]\ntype = "directional"\nposition = [0, 0, 5]')
    shadelab.write_image("gray.png", np.tile(np.arange(64, dtype=np.uint8), (64, 1))[..., None])
    return tmp_path


def test_a_picture_never_replaces_its_own_texture(folder, capsys):
    before = (folder / "gray.png").read_bytes()
    assert main(["render", "cube", "--texture", "gray.png", "-o", "./gray.png"]) == 2
    assert "one of the scene's textures" in capsys.readouterr().err
    assert (folder / "gray.png").read_bytes() == before


@pytest.mark.parametrize(
    ("words", "warning"),
    [
        ("cube --texture normal_map=gray.png", "gray.png is no tangent-space normal map"),
        ("cube --background 128,128,128", "from 0 to 1"),
        ("a.frag -D LEVEL=1.0 --shading pbr", "has no effect"),
        ("sun.toml", "sun.toml:3: a directional light has no position"),
    ],
)
def test_what_is_ignored_or_doubtful_is_warned_of(capsys, words, warning):
    assert main(["render", *words.split(), "--size", "8", "-o", "out.png"]) == 0
    assert warning in capsys.readouterr().err


def test_the_library_does_what_the_flags_do():
    shaders = shadelab.load_shaders("a.frag", defines={"LEVEL": 0.5})
    obj = shadelab.Object(
        shadelab.load_model("cube"), shaders=shaders, uniforms={"tint": (4, 2, 1)}
    )
    scene = shadelab.Scene([obj], size=(9, 9))
    np.testing.assert_allclose(shadelab.show(scene, "c").values[4, 4, :3], (2, 1, 0.5))
    assert "4, 2, 1" in shadelab.explain(scene)
    assert shadelab.load_texture("gray.png").pixels[0, 63, 0] == 63


@pytest.mark.parametrize(
    ("make", "hint"),
    [
        (lambda cube: shadelab.Object("cube"), "load_model"),
        (lambda cube: shadelab.Object(cube, shaders=["a.frag"]), "load_shaders"),
        (lambda cube: shadelab.Material(diffuse_map="gray.png"), "load_texture"),
        (lambda cube: shadelab.Scene([cube]), "must be Objects"),
        (lambda cube: shadelab.load(["cube"]), "one by one"),
    ],
)
def test_a_path_where_a_value_belongs_says_how_to_load_it(make, hint):
    with pytest.raises(shadelab.InputError, match=hint):
        make(shadelab.load_model("cube"))
