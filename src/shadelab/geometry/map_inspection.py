"""What an image holds, judged by its pixels: heights, normals in some space, or neither."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from shadelab.geometry.normals import face_normals
from shadelab.scene.arrays import Array, dot, unit
from shadelab.scene.material import Texture
from shadelab.scene.mesh import Mesh

Green: TypeAlias = Literal["up", "down"]

_SAMPLES = 1 << 15  # Texels that decide the kind.
_PATCH = 64  # Texels on a side of the patches that decide green.
_PATCHES = 48
_STEP = 2 / 255  # One 8-bit step, once decoded.
_FACING = 0.4  # The mean z from which unit vectors count as facing +Z.


@dataclass(frozen=True)
class MapReport:
    kind: Literal["height", "tangent", "object", "none"]
    green: Green | None  # None where it cannot be told, and for all but tangent-space maps.
    reason: str
    two_channel: bool = False  # Blue is empty, so z must be rebuilt from x and y.


def inspect_map(image: Texture | Array) -> MapReport:
    """Say what kind of map `image` is and, for a tangent-space map, which way green points."""
    pixels = as_texture(image).pixels
    vectors = _sample(pixels)
    if _is_gray(vectors):
        return MapReport("height", None, "it is gray")
    two_channel = _lacks_z(vectors)
    if not two_channel:
        vectors = _without_background(vectors)
    if evidence := _tangent_evidence(vectors, two_channel):
        green, why = _green(pixels, two_channel)
        return MapReport("tangent", green, f"{evidence}; {why}", two_channel)
    if _is_steep(vectors):
        green, why = _green(pixels, two_channel=False)
        if green:  # A cone's object-space map is steep too, but is no height field.
            return MapReport("tangent", green, f"its colors decode to steep unit vectors; {why}")
    if _gamma_encoded(vectors):
        return MapReport(
            "none",
            None,
            "it looks like a tangent-space map that was saved with sRGB gamma, since flat is "
            "(188, 188, 255) and not (128, 128, 255); export it again as linear, non-color data",
        )

    # One color can be of unit length by chance, and fill most of a picture.
    common = np.abs(vectors - np.median(vectors, axis=0)).max(axis=1) < 0.05
    errors = _length_errors(vectors if common.mean() > 0.98 else vectors[~common])
    unit_share = np.mean(errors < 0.1)
    share = f"{unit_share:.0%} of its colors decode to unit vectors"
    if np.median(errors) > 0.04 or unit_share < 0.8:
        return MapReport("none", None, f"it is not gray, and only {share}")
    if _spread(vectors[_length_errors(vectors) < 0.1]) < 0.01:
        return MapReport("none", None, "its few colors do not center on (0.5, 0.5, 1)")
    return MapReport("object", None, f"{share}, which point all round rather than along +Z")


def fits(report: MapReport, space: str, meshes: Iterable[Mesh]) -> bool:
    """Whether the inspected image can be a normal map in `space` for these meshes."""
    if (report.kind, space) == ("tangent", "object"):  # The two look alike where all faces +Z.
        return all(
            face_normals(mesh)[:, 2].sum() >= _FACING * len(mesh.triangles) for mesh in meshes
        )
    return report.kind == space


def as_texture(image: Texture | Array) -> Texture:
    return image if isinstance(image, Texture) else Texture(image)


def decode(pixels: Array, two_channel: bool = False) -> Array:
    """Colors as vectors in -1..1, not normalized."""
    full = 1 if pixels.dtype.kind == "f" else np.iinfo(pixels.dtype).max
    vectors: Array = np.nan_to_num(pixels[..., :3] * np.float32(2 / full) - 1, False, 0, 0, 0)
    if two_channel:
        vectors[..., 2] = np.sqrt(np.maximum(1 - dot(vectors[..., :2], vectors[..., :2]), 0))
    return vectors


def _sample(pixels: Array) -> Array:
    """Decoded texels from all over the image. A regular grid could fall in step with a pattern."""
    height, width, channels = pixels.shape
    count = height * width
    rng = np.random.default_rng(0)
    places = np.arange(count) if count <= _SAMPLES else rng.integers(count, size=_SAMPLES)
    texels = pixels[places // width, places % width]
    if channels == 4 and texels[:, 3].any():  # What is wholly transparent is background.
        texels = texels[texels[:, 3] > 0]
    return decode(texels)


def _is_gray(vectors: Array) -> bool:
    # JPEG and palettes leave a gray picture a few steps off.
    return bool(np.quantile(np.ptp(vectors, axis=1), 0.98) <= 6.5 * _STEP)


def _lacks_z(vectors: Array) -> bool:
    return bool(np.quantile(vectors[:, 2], 0.95) < -0.9)


def _without_background(vectors: Array) -> Array:
    """Drop the black, gray or white that bakers leave between UV islands."""
    blank = np.zeros(len(vectors), bool)
    for level in (-1, 0, 1):
        near = np.abs(vectors - level).max(axis=1) < 0.1
        blank |= near & (near.mean() > 0.02)
    return vectors if blank.mean() > 0.98 else vectors[~blank]


def _length_errors(vectors: Array) -> Array:
    errors: Array = np.abs(np.sqrt(dot(vectors, vectors)) - 1)
    return errors


def _spread(vectors: Array) -> float:
    """The variance along the second widest axis, which is next to none in a gradient."""
    centered = vectors - vectors.mean(axis=0)
    return float(np.linalg.eigvalsh(centered.T @ centered / len(vectors))[1])


def _tangent_evidence(vectors: Array, two_channel: bool) -> str | None:
    """Why these are tangent-space normals; None if they are not."""
    x, y, z = vectors.T
    lean = float(np.hypot(x.mean(), y.mean()))
    # In a photograph red and green brighten together. Slopes have no reason to.
    together = _correlation(x, y)
    if two_channel:
        fits = lean < 0.1 and np.mean(np.hypot(x, y) < 1.05) > 0.95 and together < 0.8
        return "red and green center on 0.5 and blue is empty (two channels)" if fits else None
    if np.mean(z > -0.1) < 0.95 or z.mean() < _FACING:
        return None
    errors = _length_errors(vectors)
    exact = np.quantile(errors, 0.9) < 0.02  # Beyond chance, so the surface may well be tilted.
    close = np.median(errors) < (0.02 if together > 0.8 else 0.06)
    if (exact and lean < (0.5 if together < 0.8 else 0.2)) or (close and lean < 0.15):
        return "its colors decode to unit vectors round +Z"
    variety = min(x.std(), y.std())
    if lean < max(0.1, 0.8 * variety) and together < 0.6 and (z.mean() > 0.8 or variety > 0.1):
        return "its colors decode to vectors round +Z, though not of unit length"
    return None


def _is_steep(vectors: Array) -> bool:
    """Whether these are unit vectors that lean every way, and never behind the surface."""
    centered = np.hypot(*vectors[:, :2].mean(axis=0)) < 0.15
    close = np.median(_length_errors(vectors)) < 0.06
    return bool(centered and close and np.mean(vectors[:, 2] > -0.1) > 0.95)


def _gamma_encoded(vectors: Array) -> bool:
    """Whether undoing sRGB gamma leaves unit vectors centered on +Z."""
    linear = 2 * np.maximum(0.5 + 0.5 * vectors, 0) ** 2.2 - 1
    centered = np.abs(linear.mean(axis=0) - (0, 0, 0.9)).max() < 0.15
    return bool(centered and np.median(_length_errors(linear)) < 0.04)


def _correlation(a: Array, b: Array) -> float:
    """Pearson's, but tending to 0 where nothing varies by more than rounding."""
    a, b = a - a.mean(), b - b.mean()
    return float(np.mean(a * b) / (a.std() * b.std() + _STEP**2))


def _green(pixels: Array, two_channel: bool) -> tuple[Green | None, str]:
    """The slopes p and q of a height field have no curl: dp/dy = dq/dx. Flipping green negates q.

    Turning both red and green over gives the same surface pressed inward, so red is taken as right.
    """
    vectors = decode(_patches(pixels), two_channel)
    normals = unit(vectors)
    slopes = normals[..., :2] / np.maximum(normals[..., 2:], 0.3)
    slopes[vectors[..., 2] < 0.05] = np.nan  # Background.
    agreements = []
    # Compression spoils the finest detail and rounding the gentlest, so look at several scales.
    for _ in range(4):
        if min(slopes.shape[1:3]) < 4:
            break
        agreements.append(_agreement(slopes))
        rows, columns = (side // 2 * 2 for side in slopes.shape[1:3])
        slopes = (slopes[:, 0:rows:2] + slopes[:, 1:rows:2]) / 2
        slopes = (slopes[:, :, 0:columns:2] + slopes[:, :, 1:columns:2]) / 2
    best = max(agreements, key=abs, default=0.0)
    if abs(best) < 0.1 or any(other * np.sign(best) < -abs(best) / 2 for other in agreements):
        return None, "its slopes do not tell which way green points"
    green: Green = "up" if best > 0 else "down"
    return green, f"its slopes fit a height field with green {green}"


def _patches(pixels: Array) -> Array:
    """Some squares of the image, spread evenly over the parts of it that are not flat."""
    rows, columns = (min(side, _PATCH) for side in pixels.shape[:2])
    tops, lefts = (
        np.linspace(0, side - size, -(-side // size), dtype=int)
        for side, size in zip(pixels.shape, (rows, columns), strict=False)
    )
    tops, lefts = (grid.ravel() for grid in np.meshgrid(tops, lefts))
    down, across = np.random.default_rng(0).integers((rows, columns), size=(16, 2)).T
    probes = decode(pixels[tops[:, None] + down, lefts[:, None] + across])
    variety = np.ptp(probes[..., :2], axis=1).min(axis=1)
    busy = np.flatnonzero(variety >= min(3 * _STEP, variety.max() / 2))
    picked = np.random.default_rng(0).permutation(busy)[:_PATCHES]
    corners = zip(tops[picked], lefts[picked], strict=True)
    return np.stack([pixels[top : top + rows, left : left + columns] for top, left in corners])


def _agreement(slopes: Array) -> float:
    """From 1 where dp/dy = dq/dx to -1 where they are opposite, less what chance could give."""
    p, q = slopes[..., 0], slopes[..., 1]
    dp_dy = p[:, :-2, 1:-1] - p[:, 2:, 1:-1]  # Rows run down, and y up.
    dq_dx = q[:, 1:-1, 2:] - q[:, 1:-1, :-2]
    known = np.isfinite(dp_dy + dq_dx)
    dp_dy, dq_dx = dp_dy[known], dq_dx[known]
    # Each texel has at most one vote, so that seams and creases do not outweigh the rest.
    energy = dp_dy**2 + dq_dx**2
    damped = energy + (2 * _STEP) ** 2
    votes, turnout = float(np.sum(2 * dp_dy * dq_dx / damped)), float(np.sum(energy / damped))
    beyond_chance = max(abs(votes) - 5 * turnout**0.5, 0)
    return float(np.sign(votes) * beyond_chance / max(turnout, 1))
