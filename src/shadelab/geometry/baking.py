"""Visit the texels that a mesh's UVs cover, with the surface's tangent frame at each."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from shadelab import limits
from shadelab.errors import log
from shadelab.geometry.tangents import with_tangents
from shadelab.scene.arrays import Array, dot, unit
from shadelab.scene.material import Texture, Wrap
from shadelab.scene.mesh import Mesh
from shadelab.scene.validation import require

_BATCH = 1 << 15
_CLASH = np.cos(np.radians(5))  # Two results for one texel that differ by more are in conflict.
_CLASH_SHARE = 0.001  # Fewer are slivers where islands touch.


def bake(
    meshes: Sequence[Mesh], texture: Texture, shade: Callable[[Array, Array, Array, Array], Array]
) -> Array:
    """An image as large as `texture`, of unit vectors `shade(texels, tangent, bitangent, normal)`.

    `texels` count row by row from the top left. Those that no triangle covers repeat the nearest
    that one does, so that filtering and mipmaps bring no background into a seam.
    """
    height, width = texture.pixels.shape[:2]
    mapped = [with_tangents(mesh) for mesh in meshes if mesh.uvs is not None]
    require(mapped, "the model has no UVs, so nothing says where on it the map lies")
    result = np.zeros((height * width, 3), np.float32)
    covered = np.zeros(height * width, bool)
    clashing = np.zeros_like(covered)
    for mesh in mapped:
        for texels, frame in _frames(mesh, texture):
            values = shade(texels, *frame)
            before = covered[texels] & (dot(result.take(texels, axis=0), values) < _CLASH)
            result[texels] = values
            among = dot(result.take(texels, axis=0), values) < _CLASH
            clashing[texels[(before | among) & (dot(values, values) > 0)]] = True
            covered[texels] = True
    require(covered.any(), f"the model's UVs cover no texel of a {width} x {height} map")
    if (share := clashing.sum() / covered.sum()) > _CLASH_SHARE:
        log.warning(
            "the UVs overlap (mirrored, stacked or tiled): %.1f%% of the texels in use lie on "
            "surfaces that face different ways, and are right for only one of them",
            100 * share,
        )
    return _padded(result.reshape(height, width, 3), covered.reshape(height, width))


def _padded(image: Array, covered: Array) -> Array:
    if covered.all():
        return image
    from scipy.ndimage import distance_transform_edt

    rows, columns = distance_transform_edt(~covered, return_distances=False, return_indices=True)
    return np.asarray(image.reshape(-1, 3).take(rows * image.shape[1] + columns, axis=0))


def _frames(mesh: Mesh, texture: Texture) -> Iterator[tuple[Array, tuple[Array, Array, Array]]]:
    """Batches of texels, with the tangent, bitangent and normal at their centers."""
    assert mesh.uvs is not None and mesh.normals is not None and mesh.tangents is not None
    height, width = texture.pixels.shape[:2]
    # In these coordinates, texel centers are whole numbers.
    points = np.nan_to_num(mesh.uvs, posinf=0, neginf=0) * np.array([width, height]) - 0.5
    table = np.nan_to_num(np.hstack([unit(mesh.normals), mesh.tangents]))
    for faces, x, y, weights in _rasterized(points[mesh.triangles]):
        corners = table.take(mesh.triangles.take(faces, axis=0), axis=0)
        mixed = np.einsum("nc,nci->ni", weights, corners)
        normal = unit(mixed[:, :3])
        tangent = unit(mixed[:, 3:6] - normal * dot(normal, mixed[:, 3:6])[:, None])
        bitangent = np.cross(normal, tangent) * np.copysign(1, mixed[:, 6:])
        columns, rows = _wrapped(x, width, texture.wrap[0]), _wrapped(y, height, texture.wrap[1])
        yield (height - 1 - rows) * width + columns, (tangent, bitangent, normal)


def _wrapped(index: Array, size: int, mode: Wrap) -> Array:
    if mode == "clamp":
        return index.clip(0, size - 1)
    if mode == "mirror":
        return np.asarray(np.minimum(index % (2 * size), ~index % (2 * size)))
    return index % size


def _rasterized(corners: Array) -> Iterator[tuple[Array, Array, Array, Array]]:
    """Batches of the whole-numbered points in 2D triangles: triangle, x, y, barycentric weights."""
    sides = corners[:, [2, 0, 1]] - corners[:, [1, 2, 0]]  # Each faces the corner of its number.
    areas = sides[:, 0, 0] * sides[:, 1, 1] - sides[:, 0, 1] * sides[:, 1, 0]
    bottoms = np.ceil(corners[..., 1].min(axis=1))
    heights = (np.ceil(corners[..., 1].max(axis=1)) - bottoms) * (areas != 0)
    work = int(np.abs(areas).sum() / 2 + heights.sum())
    limits.require(work, limits.BAKED_TEXELS, "texels to bake", "the UVs repeat the map too often")
    gradients = sides[..., ::-1] * (-1, 1) / np.where(areas != 0, areas, 1)[:, None, None]

    for faces, row in _counted(heights):
        y = bottoms[faces] + row
        left, right = _spans(corners[faces], y)
        first = np.stack([left, y], axis=1) - corners[faces, 0]
        starts = (dot(gradients[faces], first[:, None]) + np.array([1, 0, 0])).astype(np.float32)
        steps = gradients[faces, :, 0].astype(np.float32)
        left, y = left.astype(np.intp), y.astype(np.intp)
        for spans, column in _counted(right - left):
            along = column.astype(np.float32)[:, None]
            weights = starts.take(spans, axis=0) + steps.take(spans, axis=0) * along
            yield faces[spans], left[spans] + column, y[spans], weights


def _spans(corners: Array, y: Array) -> tuple[Array, Array]:
    """The first whole x inside each triangle at height y, and the first beyond it.

    Edges are always measured from their lower end, so that two triangles agree exactly on the
    edge between them, and each point goes to one of them.
    """
    order = np.argsort(corners[..., 1], axis=1)
    low, middle, high = np.take_along_axis(corners, order[..., None], axis=1).transpose(1, 2, 0)
    below = y < middle[1]
    edges = (low, high), (np.where(below, low, middle), np.where(below, middle, high))
    a, b = (np.ceil(x0 + (y - y0) * (x1 - x0) / (y1 - y0)) for (x0, y0), (x1, y1) in edges)
    return np.minimum(a, b), np.maximum(a, b)


def _counted(counts: Array) -> Iterator[tuple[Array, Array]]:
    """Batches of every pair (i, j) with j < counts[i]."""
    ends = np.cumsum(counts.astype(np.intp))
    starts = np.append(0, ends)
    for low, high in pairwise([*range(0, starts[-1], _BATCH), starts[-1]]):
        first, last = np.searchsorted(ends, [low, high - 1], side="right")
        lengths = np.diff(starts[first : last + 2].clip(low, high))
        owners = np.repeat(np.arange(first, last + 1), lengths)
        yield owners, np.arange(low, high) - starts[owners]
