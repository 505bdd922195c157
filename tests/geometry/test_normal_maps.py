import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter

from shadelab.errors import InputError
from shadelab.geometry import shapes
from shadelab.geometry.normal_maps import flip_green, from_height, inspect, to_object, to_tangent
from shadelab.scene.material import Texture

FLAT = np.full((64, 64, 3), (0.5, 0.5, 1))


def centers(width, height):
    """The u and v of each texel."""
    return np.meshgrid((np.arange(width) + 0.5) / width, 1 - (np.arange(height) + 0.5) / height)


def hills(side=256, blur=4, seed=0):
    noise = gaussian_filter(np.random.default_rng(seed).random((side, side)), blur, mode="wrap")
    return (noise - noise.min()) / np.ptp(noise)


def decoded(texture):
    return 2 * texture.floats()[..., :3] - 1


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def as_bytes(pixels):
    return np.rint(pixels.clip(0, 1) * 255).astype(np.uint8)


def as_jpeg(pixels, quality=60):
    file = io.BytesIO()
    Image.fromarray(as_bytes(pixels)).save(file, "JPEG", quality=quality)
    return np.asarray(Image.open(file))


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.uint8, 0.025), (np.uint16, 0.002)])
@pytest.mark.parametrize("tiling", [True, None])
def test_heights_give_the_normals_of_calculus(dtype, tolerance, tiling):
    u, v = centers(256, 128)
    a, b = 4 * np.pi * u, 2 * np.pi * v
    heights = np.rint((0.5 + 0.5 * np.sin(a) * np.sin(b)) * np.iinfo(dtype).max).astype(dtype)
    dh_dx, dh_dy = 2 * np.pi * np.cos(a) * np.sin(b), 2 * np.pi * np.sin(a) * np.cos(b)
    wanted = unit(np.dstack([-0.04 * dh_dx, -0.04 * dh_dy, np.ones_like(u)]))
    found = decoded(from_height(heights, 2, tiling=tiling))
    np.testing.assert_allclose(found, wanted, atol=tolerance)


def test_a_ramp_has_a_cliff_only_if_told_to_tile():
    ramp = centers(64, 64)[1]
    for tiling in (None, False):
        normals = decoded(from_height(ramp, 50, tiling=tiling))
        np.testing.assert_allclose(normals, np.full((64, 64, 3), unit([0, -1, 1])), atol=1e-4)
    assert decoded(from_height(ramp, 50, tiling=True))[[0, -1], :, 1].min() > 0.99


def test_a_single_texel_is_flat():
    assert from_height(np.ones((1, 1))).pixels.tolist() == [[[0.5, 0.5, 1]]]


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_flipping_green_changes_nothing_else(dtype):
    full = np.iinfo(dtype).max
    pixels = np.random.default_rng(0).integers(full, size=(4, 4, 4), dtype=dtype)
    flipped = flip_green(pixels).pixels
    assert flipped.dtype == dtype
    assert np.array_equal(flipped, pixels * np.array([1, -1, 1, 1]) + (0, full, 0, 0))


def test_a_flat_map_bakes_to_a_spheres_own_normals(caplog):
    u, v = centers(64, 64)
    ring = np.sin(np.pi * v)
    wanted = [-np.sin(2 * np.pi * u) * ring, -np.cos(np.pi * v), -np.cos(2 * np.pi * u) * ring]
    errors = np.abs(decoded(to_object(FLAT, shapes.sphere())) - np.dstack(wanted))
    assert errors[1:-1].max() < 0.01  # Between the triangles at a pole lies padding.
    assert not caplog.records


@pytest.mark.parametrize(
    ("uvs", "green", "wanted"),
    [
        (lambda u, v: (u, v), "up", (0.36, 0.48, 0.8)),
        (lambda u, v: (u, v), "down", (0.36, -0.48, 0.8)),
        (lambda u, v: (1 - u, v), "up", (-0.36, 0.48, 0.8)),
        (lambda u, v: (v, 1 - u), "up", (-0.48, 0.36, 0.8)),
        (lambda u, v: (3 * u - 5, 2 * v), "up", (0.36, 0.48, 0.8)),
    ],
    ids=["plain", "green down", "mirrored", "rotated", "tiled"],
)
def test_a_tilt_turns_with_the_uvs(uvs, green, wanted, caplog):
    plane = replace(shapes.plane(), uvs=np.stack(uvs(*shapes.plane().uvs.T), axis=1))
    tilted = 0.5 + 0.5 * np.full((8, 8, 3), (0.36, 0.48, 0.8))
    found = decoded(to_object(tilted, plane, green=green))
    np.testing.assert_allclose(found, np.full((8, 8, 3), wanted), atol=1e-6)
    assert "overlap" not in caplog.text


@pytest.mark.parametrize("green", ["up", "down"])
@pytest.mark.parametrize("mirror", [1, -1])
def test_round_trips_through_8_bits_stay_within_a_degree(green, mirror):
    torus = replace(shapes.torus(), uvs=shapes.torus().uvs * (mirror, 1))
    start = from_height(hills(), 3, green=green)
    baked = as_bytes(to_object(start, torus, green=green).pixels)
    cosines = (decoded(to_tangent(baked, torus, green=green)) * decoded(start)).sum(axis=2)
    assert cosines.min() > np.cos(np.radians(1))


def test_islands_are_padded_with_their_nearest_texels():
    plane = shapes.plane()
    front = replace(plane, uvs=plane.uvs * 0.2 + (0.1, 0.4))
    side = replace(front, normals=[(0, 0.6, 0.8)] * 4, uvs=front.uvs + np.array([0.6, 0]))
    baked = decoded(to_object(FLAT, [front, side]))
    np.testing.assert_allclose(baked[:, :31], np.full((64, 31, 3), (0, 0, 1)), atol=1e-6)
    np.testing.assert_allclose(baked[:, 33:], np.full((64, 31, 3), (0, 0.6, 0.8)), atol=1e-6)


def test_a_mirroring_sampler_is_followed():
    tilts = from_height(hills(64), 3)
    beyond = replace(shapes.plane(), uvs=shapes.plane().uvs * 0.5 + (1, 0))
    baked = to_object(replace(tilts, wrap=("mirror", "repeat")), beyond)
    np.testing.assert_allclose(baked.pixels[32:, 32:], tilts.pixels[32:, 32:], atol=1e-6)


def test_alpha_is_kept_and_a_missing_blue_rebuilt():
    full = from_height(hills(64), 3).pixels
    packed = np.dstack([full * (1, 1, 0), hills(64)])
    baked = to_object(packed, shapes.plane()).pixels
    np.testing.assert_allclose(baked, np.dstack([full, hills(64)]), atol=1e-5)


def test_overlapping_uvs_are_warned_of(caplog):
    to_object(FLAT, shapes.cube())
    assert "the UVs overlap" in caplog.text


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: to_object(FLAT, replace(shapes.plane(), uvs=None)), "no UVs"),
        (lambda: to_object(FLAT, replace(shapes.plane(), uvs=np.zeros((4, 2)))), "cover no texel"),
        (lambda: to_object(FLAT, replace(shapes.plane(), uvs=shapes.plane().uvs * 1e30)), "limit"),
        (lambda: to_object(FLAT, "plane"), "must be a Mesh"),
        (lambda: to_tangent(FLAT, shapes.plane(), green="left"), "`green` cannot be"),
        (lambda: flip_green(hills(8)), "one channel"),
        (lambda: from_height(hills(8), float("nan")), "`strength` must be a number"),
    ],
)
def test_wrong_calls_name_their_cause(call, message):
    with pytest.raises(InputError, match=message):
        call()


STORED = {
    "floats": lambda pixels: pixels,
    "8 bits": as_bytes,
    "JPEG": as_jpeg,
    "blue at full": lambda pixels: as_bytes(pixels + np.array([0, 0, 1])),
    "two channels": lambda pixels: as_jpeg(pixels * (1, 1, 0), 90),
    "on black": lambda pixels: as_jpeg(pixels * (hills(len(pixels), 20, 1) > 0.4)[..., None], 90),
    "sparse": lambda pixels: as_bytes(
        np.pad(pixels[:90, :90] - FLAT[0, 0], [(1500, 400)] * 2 + [(0, 0)]) + FLAT[0, 0]
    ),
}


@pytest.mark.parametrize("stored", STORED)
@pytest.mark.parametrize(("blur", "strength"), [(2, 1), (4, 4), (16, 2)])
def test_green_is_told_from_the_curl(stored, blur, strength):
    for green in ("up", "down"):
        report = inspect(
            STORED[stored](from_height(hills(blur=blur), strength, green=green).pixels)
        )
        assert (report.kind, report.green) == ("tangent", green)
        assert report.two_channel == (stored == "two channels")


def test_green_is_not_guessed_where_both_ways_fit_or_neither_does():
    u, v = centers(256, 256)
    ridges = from_height(0.5 + 0.25 * (np.sin(8 * np.pi * u) + np.sin(8 * np.pi * v)), 2).pixels
    unrelated = 0.5 + 0.5 * unit(np.dstack([hills(seed=1) - 0.5, hills(seed=2) - 0.5, 1 + 0 * u]))
    for pixels in (FLAT, FLAT[:1, :1], ridges, as_jpeg(ridges), unrelated, as_jpeg(unrelated)):
        report = inspect(pixels)
        assert (report.kind, report.green) == ("tangent", None)


def test_gray_images_are_height_maps():
    gray = np.dstack([hills()] * 3)
    for pixels in (hills(), (hills() * 65535).astype(np.uint16), as_jpeg(gray), Texture(gray)):
        assert inspect(pixels).kind == "height"


@pytest.mark.parametrize("stored", ["floats", "JPEG", "on black"])
@pytest.mark.parametrize("shape", [shapes.sphere, shapes.torus])
def test_object_space_maps_are_recognized(stored, shape):
    assert inspect(STORED[stored](to_object(from_height(hills()), shape()).pixels)).kind == "object"


@pytest.mark.parametrize(
    ("dark", "light"),
    [
        ((0.3, 0.5, 0.9), (0.7, 0.85, 1)),
        ((0.53, 0.81, 0.92), (0.53, 0.81, 0.92)),
        ((0.2, 0.2, 0.9), (0.8, 0.8, 1)),
        ((0.3, 0.3, 0.7), (0.7, 0.7, 1)),
        ((0, 0.1, 0.4), (0.2, 0.5, 0.8)),
        ((0.2, 0.1, 0), (0.8, 0.6, 0.4)),
        ((0.2, 0.2, 0), (0.8, 0.8, 0)),
    ],
    ids=["sky", "sky blue", "clouds", "lavender", "sea", "wood", "mustard"],
)
def test_colored_pictures_are_no_maps(dark, light):
    grain = 0.04 * (np.dstack([hills(seed=seed) for seed in (1, 2, 3)]) - 0.5)
    picture = dark + hills()[..., None] * np.subtract(light, dark) + grain
    assert inspect(as_jpeg(picture, 90)).kind == "none"


def test_a_map_saved_with_gamma_is_named():
    report = inspect(as_bytes(from_height(hills(), 2).pixels ** (1 / 2.2)))
    assert report.kind == "none"
    assert "sRGB" in report.reason


@pytest.mark.parametrize("stored", ["8 bits", "JPEG"])
@pytest.mark.parametrize("strength", [20, 60])
@pytest.mark.parametrize("green", ["up", "down"])
def test_a_steep_map_is_still_in_tangent_space(stored, strength, green):
    report = inspect(STORED[stored](from_height(hills(blur=8), strength, green=green).pixels))
    assert (report.kind, report.green) == ("tangent", green)


@pytest.mark.parametrize("z", [0, 0.3])
def test_the_object_space_map_of_a_tube_or_a_cone_is_no_steep_map(z):
    angle = 2 * np.pi * centers(128, 128)[0]
    normals = unit(np.dstack([np.cos(angle), np.sin(angle), np.full_like(angle, z)]))
    assert inspect(as_bytes(0.5 + normals / 2)).kind == "object"


def test_baking_warns_of_a_map_that_is_not_as_stated(caplog):
    down = from_height(hills(), 2, green="down")
    to_object(down, shapes.torus(), green="down")
    to_tangent(down, shapes.plane())  # On a plane, this is an object-space map too.
    assert not caplog.records
    to_object(down, shapes.torus())
    assert "pass `--green down`" in caplog.text
    to_tangent(down, shapes.torus())
    assert "does not look like a normal map in object space" in caplog.text
