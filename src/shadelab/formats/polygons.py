"""Cutting polygons into triangles."""

import numpy as np

from shadelab import limits
from shadelab.geometry import topology
from shadelab.scene.arrays import Array, dot


def triangulate(positions: Array, vertices: Array, sizes: Array, where: object) -> Array:
    """Triangles for polygons of the given `sizes` (3 or more), whose `vertices` lie end to end.

    The result indexes `vertices`. Polygons keep their order and their winding, and one of n
    corners always gives n - 2 triangles. A convex one is a fan from its first corner.
    """
    pieces = sizes.astype(np.int64) - 2
    limits.require(int(pieces.sum()), limits.TRIANGLES, "triangles", where)
    first_corners = np.cumsum(sizes, dtype=np.int64) - sizes
    first_triangles = np.cumsum(pieces) - pieces
    triangles = np.empty((pieces.sum(), 3), np.int32)
    for size in np.flatnonzero(np.bincount(sizes)):
        alike = np.flatnonzero(sizes == size)
        for block in topology.blocks(len(alike)):
            starts = first_corners[alike[block]]
            outlines = positions.take(vertices[starts[:, None] + np.arange(size)], axis=0)
            rows = first_triangles[alike[block], None] + np.arange(size - 2)
            triangles[rows] = starts[:, None, None] + _cut(outlines, where)
    return triangles


def strip_triangles(strip: Array) -> Array:
    """The triangles of a strip of vertices. Every other one is turned, to keep the winding."""
    first = np.arange(max(len(strip) - 2, 0))
    return strip.take(np.stack([first, first + 1 + first % 2, first + 2 - first % 2], axis=1))


def _cut(outlines: Array, where: object) -> Array:
    """Triangles for polygons of one size, by the corners' places in each."""
    count, size, _ = outlines.shape
    fan = np.stack([np.zeros(size - 2, int), np.arange(1, size - 1), np.arange(2, size)], axis=1)
    cuts = np.tile(fan, (count, 1, 1))
    if size == 3:
        return cuts
    spokes = outlines[:, 1:] - outlines[:, :1]
    areas = np.cross(spokes[:, :-1], spokes[:, 1:])
    normals = areas.sum(axis=1)
    # A fan covers a polygon exactly if none of its triangles is turned over.
    facing = dot(areas, normals[:, None])
    folded = np.flatnonzero((facing < -1e-9 * dot(normals, normals)[:, None]).any(axis=1))
    if size == 4:
        cuts[folded] = [(1, 2, 3), (1, 3, 0)]
        return cuts
    for polygon in folded:
        limits.require(size, limits.CONCAVE_CORNERS, "corners in a concave polygon", where)
        cuts[polygon] = _clip_ears(outlines[polygon], normals[polygon])
    return cuts


def _clip_ears(outline: Array, normal: Array) -> Array:
    import mapbox_earcut

    axis = np.abs(normal).argmax()
    flat = np.ascontiguousarray((outline - outline[0])[:, [(axis + 1) % 3, (axis + 2) % 3]], float)
    ears = mapbox_earcut.triangulate_float64(flat, np.array([len(flat)], np.uint32))
    # Corners in the polygon's own order keep its winding. Earcut leaves out slivers: pad for them.
    cut = np.zeros((len(flat) - 2, 3), int)
    ears = np.sort(ears.reshape(-1, 3), axis=1)[: len(cut)]
    cut[: len(ears)] = ears
    return cut
