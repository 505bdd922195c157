"""Small meshes with known answers, for the geometry tests."""

from dataclasses import replace

import numpy as np

from shadelab.geometry import shapes
from shadelab.scene.mesh import Mesh

CUBE_CORNERS = np.array([(x, y, z) for x in (-1.0, 1) for y in (-1, 1) for z in (-1, 1)])
CUBE_QUADS = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]


def cube(diagonals=0):
    """Eight vertices. Each bit of `diagonals` picks how one face is cut."""
    quads = np.array([np.roll(quad, diagonals >> face & 1) for face, quad in enumerate(CUBE_QUADS)])
    return Mesh(CUBE_CORNERS, quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))


def indexed(corners):
    """A mesh from the three points of each triangle."""
    points, numbers = np.unique(corners.reshape(-1, 3).round(9) + 0.0, axis=0, return_inverse=True)
    return Mesh(points, numbers.reshape(-1, 3))


def subdivided(mesh, times):
    for _ in range(times):
        a, b, c = mesh.positions[mesh.triangles.T]
        ab, bc, ca = (a + b) / 2, (b + c) / 2, (c + a) / 2
        quarters = [(a, ab, ca), (ab, b, bc), (ca, bc, c), (ab, bc, ca)]
        mesh = indexed(np.array(quarters).transpose(0, 2, 1, 3))
    return mesh


def cylinder(sides):
    angles = np.linspace(0, 2 * np.pi, sides + 1)
    low, high = (np.stack([np.cos(angles), np.sin(angles), 0 * angles + z], 1) for z in (-1, 1))
    a, b, c, d = low[:-1], low[1:], high[1:], high[:-1]
    axis = a * (0, 0, -1)
    return indexed(np.array([(a, b, c), (a, c, d), (axis, d, c), (-axis, b, a)]).swapaxes(1, 2))


def torus(segments, sides):
    ring = shapes.torus(segments, sides)
    return indexed(ring.positions[ring.triangles].astype(float))


def icosphere(times):
    from scipy.spatial import ConvexHull

    golden = (1 + 5**0.5) / 2
    points = np.array(
        [np.roll((0, y, z), turn) for turn in range(3) for y in (-1, 1) for z in (-golden, golden)]
    )
    corners = points[ConvexHull(points).simplices]
    inward = np.linalg.det(corners) < 0
    corners[inward] = corners[inward, ::-1]
    mesh = subdivided(indexed(corners), times)
    return replace(mesh, positions=mesh.positions / np.linalg.norm(mesh.positions, axis=1)[:, None])


def scrambled(mesh, seed):
    """The same surface, with its vertices and triangles shuffled and its corners rotated."""
    rng = np.random.default_rng(seed)
    order = rng.permutation(len(mesh.positions))
    triangles = rng.permutation(np.argsort(order)[mesh.triangles])
    turns = (rng.integers(3, size=(len(triangles), 1)) + np.arange(3)) % 3
    return Mesh(mesh.positions[order], np.take_along_axis(triangles, turns, axis=1))


def true_normals(mesh):
    a, b, c = mesh.positions[mesh.triangles.T].astype(float)
    across = np.cross(b - a, c - a)
    return across / np.maximum(np.linalg.norm(across, axis=1, keepdims=True), 1e-300)
