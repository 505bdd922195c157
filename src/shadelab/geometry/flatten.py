"""Flat shading on shared vertices.

A `flat` varying takes its value from one corner of each triangle, the provoking vertex. Only that
corner needs the face's normal, so the other two can be shared with any neighbor.
"""

from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

import numpy as np

from shadelab.geometry import topology
from shadelab.geometry.normals import directions, face_normals
from shadelab.scene.arrays import Array, dot
from shadelab.scene.mesh import Mesh
from shadelab.scene.validation import one_of, require

Provoking: TypeAlias = Literal["first", "last"]

#: Unit normals this close count as one: above the rounding in files, far below an 8-bit step.
COPLANAR = 1e-4


@dataclass(frozen=True)
class Flattened:
    """A mesh in which each triangle's provoking vertex carries that triangle's normal."""

    mesh: Mesh
    provoking: Provoking
    added: int  # Vertices beyond one for each distinct position, UV and color.
    degenerate: int  # Triangles with no area. They are kept, and claim no vertex.
    non_manifold: int  # Triangles on an edge that more than two share.


def flatten(mesh: Mesh, provoking: Provoking = "last") -> Flattened:
    """Give `mesh` flat normals with as few vertices as can be found.

    Triangles keep their order and winding; their corners are rotated. Seams in UVs and colors
    are kept, while the old normals and tangents, and the vertices that only they needed, are not.
    """
    from shadelab.geometry.provoking import choose_vertices  # It imports SciPy.

    require(isinstance(mesh, Mesh), f"`mesh` must be a Mesh, not {type(mesh).__name__}")
    one_of("provoking", provoking, get_args(Provoking))
    sources, triangles, places = _welded(mesh)
    normals = face_normals(mesh)
    has_area = dot(normals, normals) > 0
    solid = np.flatnonzero(has_area)
    drawn, normals = triangles.take(solid, axis=0), normals.take(solid, axis=0)
    a, b, crowded = topology.neighbors(places.take(drawn))
    planes = _planes(normals, a // 3, b // 3)

    chosen = choose_vertices(drawn, planes, len(sources))
    provokers, copied, plane_of_vertex = _allotted(chosen, planes, drawn, len(sources))
    triangles[solid] = _rotated(drawn, chosen, provokers, provoking)
    # A plane is named by one of its triangles. The row after the last serves vertices with none.
    palette = np.concatenate([normals, directions(np.zeros((1, 3), np.float32))])
    flat = topology.reindexed(
        mesh,
        np.append(sources, sources[copied]),
        triangles,
        normals=palette.take(plane_of_vertex, axis=0),
        tangents=None,
    )
    non_manifold = len(np.unique(crowded // 3))
    return Flattened(flat, provoking, len(copied), len(triangles) - len(solid), non_manifold)


def _welded(mesh: Mesh) -> tuple[Array, Array, Array]:
    """Merge vertices that differ in normals or tangents alone, and drop the unused ones.

    Returns the vertices that stay, the triangles over those, and a number for each one's position.
    """
    places = topology.equal_rows(mesh.positions)
    seams = [table for table in (mesh.uvs, mesh.colors) if table is not None]
    distinct = places.max(initial=-1) + 1 == len(places)
    kinds = places if distinct or not seams else topology.equal_rows(places, *seams)
    used = np.zeros(len(kinds), bool)
    used[mesh.triangles.ravel()] = True
    backwards = np.flatnonzero(used)[::-1]
    first_of_kind = np.zeros(len(kinds), np.intp)
    first_of_kind[kinds[backwards]] = backwards
    first = first_of_kind[kinds]
    stays = used & (first == np.arange(len(kinds)))
    numbers = (np.cumsum(stays, dtype=np.int32) - 1)[first]
    return np.flatnonzero(stays), numbers.take(mesh.triangles), places[stays].astype(np.int32)


def _planes(normals: Array, a: Array, b: Array) -> Array:
    """For each triangle, one whose normal can stand for its own; a[i] shares an edge with b[i]."""
    bend = normals.take(a, axis=0) - normals.take(b, axis=0)
    level = dot(bend, bend) <= COPLANAR**2
    planes = topology.components(len(normals), a[level], b[level])
    # On a gentle curve small steps add up. Those that stray are regrouped by how far they do.
    drift = normals - normals.take(planes, axis=0)
    strays = np.flatnonzero(dot(drift, drift) > COPLANAR**2)
    cells = topology.equal_rows(planes[strays], np.rint(drift[strays] * (3**0.5 / COPLANAR)))
    leaders = np.empty(len(strays), np.intp)
    leaders[cells] = strays
    planes[strays] = leaders[cells]
    return planes


def _allotted(
    chosen: Array, planes: Array, triangles: Array, count: int
) -> tuple[Array, Array, Array]:
    """Copy each vertex once for every further plane that chose it.

    Returns each triangle's provoking vertex, the original of each copy, and each vertex's plane.
    """
    held = np.full(count, len(planes))
    for column in (*triangles.T, chosen):  # Unchosen vertices get the normal of some neighbor.
        held[column] = planes
    moved = np.flatnonzero(held[chosen] != planes)
    pairs, copy = np.unique(planes[moved] << 32 | chosen[moved], return_inverse=True)
    provokers = chosen.copy()
    provokers[moved] = count + copy
    return provokers, pairs & 0xFFFFFFFF, np.append(held, pairs >> 32)


def _rotated(triangles: Array, chosen: Array, provokers: Array, provoking: Provoking) -> Array:
    """`triangles`, turned so that `provokers` stand in for the `chosen` corners, at one end."""
    a, b, c = triangles.T
    at_a, at_b = a == chosen, b == chosen
    rest = np.where(at_a, b, np.where(at_b, c, a)), np.where(at_a, c, np.where(at_b, a, b))
    return np.stack((provokers, *rest) if provoking == "first" else (*rest, provokers), axis=1)
