"""The built-in shapes: centered on the origin, within -1..1, with normals and UVs."""

from collections.abc import Callable

import numpy as np

from shadelab.scene.arrays import Array, unit
from shadelab.scene.mesh import Mesh


def sphere(segments: int = 96, rings: int = 48) -> Mesh:
    """Radius 1, with its poles on Y and the middle of the texture facing +Z."""
    u, v = _parameters(segments, rings)
    sine, cosine = _circle(v / 2)
    normals = sine * _around_y(u) - cosine * (0, 1, 0)
    triangles = _grid_triangles(segments, rings).reshape(rings, segments, 2, 3)
    solid = np.ones(triangles.shape[:3], bool)
    solid[0, :, 0] = solid[-1, :, 1] = False  # Half of each quad at a pole has no area.
    return _surface(normals, normals, u, v, triangles[solid])


def cube() -> Mesh:
    """Side 2, with the whole texture on each face, upright on the four walls."""
    x, y, z = np.eye(3)
    return _squares([(x, y), (-z, y), (-x, y), (z, y), (x, -z), (x, z)], distance=1)


def plane() -> Mesh:
    """Side 2, in the XY plane and facing +Z."""
    x, y, _ = np.eye(3)
    return _squares([(x, y)], distance=0)


def torus(segments: int = 96, sides: int = 48) -> Mesh:
    """A ring round the Y axis: radius 0.7 to the middle of a tube of radius 0.3."""
    u, v = _parameters(segments, sides)
    sine, cosine = _circle(v)
    normals = -cosine * _around_y(u) - sine * (0, 1, 0)
    positions = 0.7 * _around_y(u) + 0.3 * normals
    return _surface(positions, normals, u, v, _grid_triangles(segments, sides))


def knot(segments: int = 320, sides: int = 32) -> Mesh:
    """A trefoil that faces +Z. The texture repeats along it, so that texels stay about square."""
    u, v = _parameters(segments, sides)
    step = 1e-4
    before, center, after = (_trefoil(u % 1 + offset) for offset in (-step, 0, step))
    along = unit(after - before)
    side = unit(np.cross(along, (0, 0, 1)))  # The curve never runs along Z.
    sine, cosine = _circle(v)
    normals = cosine * side + sine * np.cross(side, along)
    return _surface(center + 0.19 * normals, normals, 8 * u, v, _grid_triangles(segments, sides))


SHAPES: dict[str, Callable[[], Mesh]] = {
    "sphere": sphere,
    "cube": cube,
    "torus": torus,
    "plane": plane,
    "knot": knot,
}


def _trefoil(turns: Array) -> Array:
    once, twice, thrice = (2 * np.pi * count * turns for count in (1, 2, 3))
    axes = [np.sin(once) + 2 * np.sin(twice), 2 * np.cos(twice) - np.cos(once), -np.sin(thrice)]
    curve: Array = 0.27 * np.hstack(axes)
    return curve


def _parameters(columns: int, rows: int) -> tuple[Array, Array]:
    """The u and v of a grid's vertices, as columns, row by row from the bottom."""
    u, v = np.meshgrid(np.linspace(0, 1, columns + 1), np.linspace(0, 1, rows + 1))
    return u.reshape(-1, 1), v.reshape(-1, 1)


def _circle(turns: Array) -> tuple[Array, Array]:
    """Sine and cosine, rounded so that seams and poles close exactly."""
    return np.sin(2 * np.pi * turns).round(14), np.cos(2 * np.pi * turns).round(14)


def _around_y(turns: Array) -> Array:
    """Unit vectors from -Z through -X, +Z and +X: left to right, as seen from outside."""
    sine, cosine = _circle(turns)
    return np.hstack([-sine, np.zeros_like(sine), -cosine])


def _grid_triangles(columns: int, rows: int) -> Array:
    stride = columns + 1
    lower_left = np.arange(rows)[:, None] * stride + np.arange(columns)
    quad = np.array([0, 1, stride + 1, 0, stride + 1, stride])
    triangles: Array = (lower_left[..., None] + quad).reshape(-1, 3)
    return triangles


def _squares(rights_and_ups: list[tuple[Array, Array]], distance: float) -> Mesh:
    count = len(rights_and_ups)
    u, v = (np.tile(values, (count, 1)) for values in _parameters(1, 1))
    right, up = np.repeat(rights_and_ups, 4, axis=0).transpose(1, 0, 2)
    normals = np.cross(right, up)
    positions = (2 * u - 1) * right + (2 * v - 1) * up + distance * normals
    triangles = np.concatenate([_grid_triangles(1, 1) + 4 * face for face in range(count)])
    return _surface(positions, normals, u, v, triangles)


def _surface(positions: Array, normals: Array, u: Array, v: Array, triangles: Array) -> Mesh:
    return Mesh(positions.astype(np.float32), triangles, normals, np.hstack([u, v]))
