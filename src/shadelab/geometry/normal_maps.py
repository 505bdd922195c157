"""Make, convert and inspect normal maps.

Images are Textures or NumPy arrays, with row 0 at the top. A normal n is stored as 0.5 + 0.5 * n.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import get_args

import numpy as np

from shadelab.errors import log
from shadelab.geometry.baking import bake
from shadelab.geometry.map_inspection import Green, as_texture, decode, fits
from shadelab.geometry.map_inspection import inspect_map as inspect
from shadelab.scene.arrays import Array, dot, unit
from shadelab.scene.material import Texture
from shadelab.scene.mesh import Mesh
from shadelab.scene.validation import numbers, one_of, require

__all__ = ["flip_green", "from_height", "inspect", "to_object", "to_tangent"]

#: How far white stands above black at strength 1, as a share of the image's longer side.
RELIEF = 0.02


def from_height(
    image: Texture | Array,
    strength: float = 1.0,
    *,
    tiling: bool | None = None,
    green: Green = "up",
) -> Texture:
    """The tangent-space normal map, in floats, of a height map in which white is high.

    At `strength` 1, white stands 2% of the image's longer side above black. With `tiling`, slopes
    at an edge are taken across to the opposite one; left out, that is done where the two match.
    """
    texture = as_texture(image)
    (strength,) = numbers("strength", strength, 1)
    signs = _signs(green)
    heights = np.nan_to_num(texture.floats()[..., :3].mean(axis=2), False, 0, 1, 0)
    heights *= np.clip(strength, -1e6, 1e6) * RELIEF * max(heights.shape)
    normals = np.ones((*heights.shape, 3), np.float32)
    normals[..., 0] = -_slopes(heights.T, tiling).T
    normals[..., 1] = _slopes(heights, tiling) * signs[1]  # Rows run down, and y up.
    normals /= np.sqrt(dot(normals, normals))[..., None]
    return replace(texture, pixels=_encode(normals), path=None)


def flip_green(image: Texture | Array) -> Texture:
    """Turn a green-up (OpenGL) map into a green-down (Direct3D) one, or back, without loss."""
    texture = _colored(image)
    pixels = texture.pixels.copy()
    full = 1 if pixels.dtype.kind == "f" else np.iinfo(pixels.dtype).max
    pixels[..., 1] = full - pixels[..., 1]
    return replace(texture, pixels=pixels, path=None)


def to_object(
    image: Texture | Array, mesh: Mesh | Sequence[Mesh], *, green: Green = "up"
) -> Texture:
    """The object-space map, in floats, that shades `mesh` as this tangent-space map does."""
    signs = _signs(green)

    def convert(normals: Array, tangent: Array, bitangent: Array, normal: Array) -> Array:
        x, y, z = (normals * signs).T[..., None]
        return unit(x * tangent + y * bitangent + z * normal)

    return _converted(image, mesh, "tangent", green, convert)


def to_tangent(
    image: Texture | Array, mesh: Mesh | Sequence[Mesh], *, green: Green = "up"
) -> Texture:
    """The tangent-space map, in floats, that shades `mesh` as this object-space map does."""
    signs = _signs(green)

    def convert(normals: Array, tangent: Array, bitangent: Array, normal: Array) -> Array:
        along = [dot(normals, axis) for axis in (tangent, bitangent, normal)]
        return unit(np.stack(along, axis=1) * signs)

    return _converted(image, mesh, "object", green, convert)


def _converted(
    image: Texture | Array,
    mesh: Mesh | Sequence[Mesh],
    space: str,
    green: Green,
    convert: Callable[[Array, Array, Array, Array], Array],
) -> Texture:
    """Pass each texel of a map in `space` through `convert`, with the surface's frame there."""
    texture = _colored(image)
    meshes = list(mesh) if isinstance(mesh, Sequence) else [mesh]
    require(all(isinstance(each, Mesh) for each in meshes), "`mesh` must be a Mesh, or several")
    report, name = inspect(texture), texture.path or "the image"
    if not fits(report, space, meshes):
        log.warning(
            "%s does not look like a normal map in %s space: %s", name, space, report.reason
        )
    elif space == "tangent" and report.green not in (None, green):
        log.warning(
            "%s was baked as green %s, but its green points %s; pass `--green %s`",
            name, green, report.green, report.green,
        )  # fmt: skip
    colors = texture.pixels.reshape(-1, texture.pixels.shape[2])

    def shade(texels: Array, tangent: Array, bitangent: Array, normal: Array) -> Array:
        normals = decode(colors.take(texels, axis=0), report.two_channel)
        return convert(normals, tangent, bitangent, normal)

    pixels = _encode(bake(meshes, texture, shade))
    if texture.pixels.shape[2] == 4:  # Alpha often holds height or gloss.
        pixels = np.dstack([pixels, Texture(texture.pixels[..., 3]).floats()])
    return replace(texture, pixels=pixels, path=None)


def _colored(image: Texture | Array) -> Texture:
    texture = as_texture(image)
    require(
        texture.pixels.shape[2] >= 3,
        f"{texture.path or 'the image'} has one channel, so it is no normal map; "
        "if it holds heights, from-height makes one of it",
    )
    return texture


def _signs(green: Green) -> Array:
    one_of("green", green, get_args(Green))
    return np.array([1, 1 if green == "up" else -1, 1], np.float32)


def _encode(normals: Array) -> Array:
    normals *= 0.5
    normals += 0.5
    return normals


def _slopes(heights: Array, tiling: bool | None) -> Array:
    """The rise from each row to the next, by central differences."""
    if len(heights) < 2:
        return np.zeros_like(heights)
    slopes: Array = np.gradient(heights, axis=0)
    across = heights[0] - heights[-1]
    if tiling is None:  # Edges match if the step between them is like the steps beside them.
        tiling = np.abs(across).mean() <= 2 * np.abs(slopes[[0, -1]]).mean()
    if tiling:
        slopes[[0, -1]] = (slopes[[0, -1]] + across) / 2
    return slopes
