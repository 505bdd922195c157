"""Framing, coverage, debug views and the files that pictures become."""

from dataclasses import replace

import numpy as np
import oracle
import PIL.Image
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracle import SPHERE, sphere_scene

from shadelab.errors import InputError
from shadelab.geometry.shapes import cube, knot, plane
from shadelab.scene.camera import Camera
from shadelab.scene.light import Light
from shadelab.scene.material import Material, Texture
from shadelab.scene.mesh import Mesh
from shadelab.scene.scene import Object, Scene

KNOT = knot(80, 12)
FILLING = Camera(eye=(0, 0, 3), target=(0, 0, 0), projection="orthographic", height=2)


def quad(material, **placed):
    return Object(plane(), shading="unlit", material=material, **placed)


def flat_scene(*objects, **options):
    return Scene(objects, camera=FILLING, size=(8, 8), samples=1, gamma="none", **options)


@pytest.mark.parametrize("size", [(64, 48), (24, 64), (96, 16)])
@pytest.mark.parametrize(
    "camera", [Camera(), Camera(projection="orthographic"), Camera(up=(0, 0, 1))]
)
def test_the_default_camera_fits_the_model(renderer, size, camera):
    scene = Scene((Object(SPHERE, position=(5, -3, 2)),), camera=camera, size=size, samples=1)
    covered = renderer.render(scene).floats[..., 3] > 0
    assert covered.sum() == pytest.approx(np.pi * (min(size) / 2 / 1.06) ** 2, rel=0.08)


@pytest.mark.parametrize(("size", "offset"), [(1e-20, 0), (1e-4, 0), (1e7, 0), (1e25, 0), (1, 3e8)])
@pytest.mark.parametrize("where", ["mesh", "object"])
def test_any_size_anywhere_gives_the_same_picture(renderer, size, offset, where):
    def picture(obj, size, offset):
        lamp = Light(position=np.array([2, 3, 4]) * size + offset, attenuation=(1, 0.1 / size, 0))
        return renderer.render(Scene((obj,), (lamp,), size=(64, 64), samples=1)).floats

    moved = Object(replace(KNOT, positions=KNOT.positions.astype(float) * size + offset))
    if where == "object":
        moved = Object(KNOT, position=(offset,) * 3, scale=(size,) * 3)
    wrong = ~(np.abs(picture(moved, size, offset) - picture(Object(KNOT), 1, 0)) < 0.005).all(
        axis=2
    )
    assert wrong.sum() <= 2


def test_a_scene_beyond_float32_is_refused(renderer):
    with pytest.raises(InputError, match="past the limit"):
        renderer.render(sphere_scene(scale=(1e200,) * 3))


def test_a_scale_of_zero_across_a_plane_changes_nothing(renderer):
    squashed = renderer.render(sphere_scene(model=plane(), scale=(1, 1, 0))).floats
    oracle.assert_matches(squashed, sphere_scene(model=plane()))


def test_alpha_is_coverage_and_the_background_is_linear(renderer, tmp_path):
    scene = replace(sphere_scene([Light(intensity=4)], gamma="srgb"), background=(0.2, 0.5, 1))
    image = renderer.render(scene)
    image.save(tmp_path / "a.npy")
    image.save(tmp_path / "a.png")
    floats = np.load(tmp_path / "a.npy")
    assert (floats.dtype, floats.shape) == (np.float32, (48, 64, 4))
    assert floats.max() > 1.2
    assert_allclose(floats[0, 0], (*oracle.encode(np.array(scene.background)), 0), atol=1e-6)
    assert set(floats[..., 3].flat) == {0, 1}
    saved = np.asarray(PIL.Image.open(tmp_path / "a.png"))
    assert_allclose(saved[..., :3], floats[..., :3].clip(0, 1) * 255, atol=0.501)
    assert (saved[..., 3] == 255).all()
    assert image._repr_png_() == (tmp_path / "a.png").read_bytes()


def test_smooth_edges_on_a_transparent_background_keep_their_color(renderer):
    scene = sphere_scene(shading="unlit", material=Material(diffuse=(1, 0.4, 0)))
    pixels = renderer.render(
        replace(scene, samples=4, transparent=True, background=(0, 0, 1))
    ).pixels
    assert len(set(pixels[..., 3].flat)) == 5
    assert (pixels[pixels[..., 3] > 0, :3] == (255, 102, 0)).all()


@pytest.mark.parametrize(
    ("mode", "alphas"), [("opaque", (1, 1)), ("mask", (0, 1)), ("blend", (0.2, 0.8))]
)
def test_alpha_modes(renderer, mode, alphas):
    image = Texture(np.array([[[1, 1, 1, 0.2], [1, 1, 1, 0.8]]]), filter="nearest")
    scene = flat_scene(quad(Material(diffuse=(1, 1, 1), diffuse_map=image, alpha_mode=mode)))
    assert_allclose(renderer.render(scene).floats[4, [1, 6]].T, [alphas] * 4, atol=1e-6)


def test_veils_blend_from_far_to_near_over_solids(renderer):
    red, green = (Material(diffuse=c, opacity=0.5, alpha_mode="blend") for c in np.eye(3)[:2])
    solid = quad(Material(diffuse=(0, 0, 1)), position=(0, 0, -1))
    scene = flat_scene(quad(red, position=(0, 0, 1)), quad(green), solid)
    assert_allclose(renderer.render(scene).floats[4, 4], (0.5, 0.25, 0.25, 1))


@pytest.mark.parametrize("space", ["view", "world", "object"])
def test_normals_in_each_space(renderer, space):
    scene = sphere_scene(gamma="srgb", rotation=(10, 50, 20), scale=(-1.2, 0.8, 1))
    at = oracle.surface(scene)
    turn = {"view": oracle.camera_axes(scene.camera).T, "world": np.eye(3)}
    n = oracle.unit(at.normal @ turn.get(space, oracle.linear_part(scene.objects[0])))
    for view in ("normals", "vertex-normals"):
        shown = renderer.render(scene, show=f"{view}:{space}").floats
        assert_allclose(shown[at.inner, :3], 0.5 + n[at.inner] / 2, atol=0.005)


def test_views_of_a_plane(renderer):
    def shown(view, **placed):
        return renderer.render(flat_scene(Object(plane(), **placed)), show=view).floats[..., :3]

    assert_allclose(shown("uv")[0, 0], (1 / 16, 15 / 16, 0), atol=1e-5)
    assert_allclose(shown("tangents", rotation=(0, 0, 90))[4, 4], (0.5, 1, 0.5), atol=1e-5)
    assert_allclose(shown("tangents:object", rotation=(0, 0, 90))[4, 4], (1, 0.5, 0.5), atol=1e-5)
    assert_allclose(shown("bitangents", scale=(-1, 1, 1))[4, 4], (0.5, 1, 0.5), atol=1e-5)
    assert shown("handedness")[4, 4].argmax() == 1
    assert shown("handedness", scale=(-1, 1, 1))[4, 4].argmax() == 0
    assert shown("faces")[4, 4].argmax() == 2
    assert shown("faces", rotation=(180, 0, 0))[4, 4].argmax() == 0
    assert (np.diff(shown("depth", rotation=(0, 30, 0))[4, 1:-1, 0]) < 0).all()


def test_lines_are_drawn_over_the_surface(renderer):
    scene = replace(flat_scene(Object(cube(), scale=(0.5, 0.5, 0.5))), size=(63, 63))
    wires = renderer.render(scene, show="wireframe").pixels
    assert_array_equal(wires[31, 31], (255, 140, 26, 255))  # The front's diagonal.
    assert_array_equal(wires[31, 40], renderer.render(scene).pixels[31, 40])
    plain, hairy = (renderer.render(scene, show=s).floats[..., 3] for s in (None, "normal-lines"))
    assert 8 <= (hairy > plain).sum() <= 24


def test_several_views_make_a_labeled_sheet(renderer):
    scene = sphere_scene()
    sheet = renderer.render(scene, show=["normals", "uv"]).pixels
    assert_array_equal(sheet[-48:, 64:], renderer.render(scene, show="uv").pixels)
    assert not np.array_equal(sheet[:-48, :64], sheet[:-48, 64:])
    with pytest.raises(InputError, match="did you mean `wireframe`"):
        renderer.render(scene, show="wirefram")


@pytest.mark.parametrize("offset", [0, 1e7])
def test_passes_give_each_pixels_point_back(renderer, offset):
    camera = Camera(eye=(offset + 1, 1, 4), target=(offset, 0, 0))
    scene = replace(sphere_scene(camera=camera, position=(offset, 0, 0)), samples=4)
    passes, at = renderer.passes(scene), oracle.surface(scene)
    assert (passes.mask != np.isfinite(at.distance)).sum() <= 2
    in_view = at.position @ passes.view_from_world[:3, :3].T + passes.view_from_world[:3, 3]
    assert_allclose(passes.depth[at.inner], -in_view[at.inner, 2], atol=0.002)
    normals = at.normal @ oracle.camera_axes(camera).T
    assert_allclose(passes.normals[at.inner], normals[at.inner], atol=0.005)
    clip = passes.clip_from_view @ (*in_view[20, 30], 1)
    assert_allclose(clip[:2] / clip[3], (30.5 / 32 - 1, 1 - 20.5 / 24), atol=1e-6)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"camera": Camera(eye=(0, 0, 4), target=(0, 0, 9))}, "behind the camera"),
        ({"camera": Camera(eye=(9, 0, 4), target=(9, 0, 0))}, "to the side"),
        ({"camera": Camera(eye=(0, 0, 4), far=1)}, "near and far"),
        ({"model": plane(), "rotation": (0, 180, 0), "cull": "back"}, "culled"),
        ({"scale": (1e-4,) * 3}, "too small"),
        ({"material": Material(opacity=0.1, alpha_mode="mask")}, "alpha_cutoff"),
        ({"material": Material(opacity=0, alpha_mode="blend")}, "alpha of 0"),
        ({"model": replace(plane(), normals=np.zeros((4, 3)))}, "normals are zero"),
        ({"model": replace(KNOT, triangles=KNOT.triangles[:, ::-1])}, "against the winding"),
        ({"scale": (0, 0, 1)}, "scale of 0"),
        ({"lights": []}, "no light that shines"),
        ({"lights": [Light(position=(0, 0, -5))], "model": plane()}, "no light reaches"),
        ({"model": Mesh(np.eye(3), np.zeros((0, 3), int))}, "no triangles"),
        (
            {
                "model": replace(plane(), uvs=None),
                "material": Material(diffuse_map=Texture([[0.5]])),
            },
            "UVs",
        ),
    ],
)
def test_a_blank_picture_says_why(renderer, caplog, options, reason):
    renderer.render(sphere_scene(**options))
    assert reason in caplog.text


def test_an_ordinary_picture_says_nothing(renderer, caplog):
    renderer.render(sphere_scene())
    renderer.render(sphere_scene(material=Material(specular=(0, 0, 0))), show="specular")
    assert not caplog.text
