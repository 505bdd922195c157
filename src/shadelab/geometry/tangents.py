"""MikkTSpace tangents, the ones that bakers and glTF assume.

The method is Morten Mikkelsen's: round each vertex, triangles that share edges and handedness
average their directions of increasing u, projected off the normal and weighted by angle.
"""

from dataclasses import replace

import numpy as np

from shadelab.errors import log
from shadelab.geometry import topology
from shadelab.geometry.normals import with_normals
from shadelab.scene.arrays import Array, dot, unit
from shadelab.scene.mesh import Mesh

_SIGN_REACH = 4  # How many triangles without UV area a handedness is handed across.


def with_tangents(mesh: Mesh) -> Mesh:
    """`mesh`, with normals and tangents if it lacks them.

    Vertices are copied where mirrored UVs meet. Where the UVs give no direction, the tangent is
    still a unit vector perpendicular to the normal.
    """
    mesh = with_normals(mesh)
    assert mesh.normals is not None
    normals = unit(np.nan_to_num(mesh.normals, posinf=0, neginf=0))
    if mesh.tangents is not None:
        return _mended(mesh, mesh.tangents, normals)
    if mesh.uvs is None or not len(mesh.triangles):
        return replace(mesh, tangents=_frames(normals, np.zeros_like(normals), 1))

    uvs = np.nan_to_num(mesh.uvs, posinf=0, neginf=0)
    vertices = topology.equal_rows(mesh.positions, normals, uvs)[mesh.triangles].ravel()
    shares, signs, solid = _corner_shares(mesh, normals, uvs)
    a, b = topology.opposite_edges(vertices, np.flatnonzero(np.repeat(solid, 3)))
    signs = _spread_signs(signs, a // 3, b // 3)
    alike = signs[a // 3] == signs[b // 3]
    fans = topology.fans(vertices, a[alike], b[alike])

    weights = np.bincount(fans, dot(shares, shares))
    fans = topology.borrowed(fans, vertices, lacking=weights[fans] == 0)
    sources, fan_of_vertex, corners = topology.split_vertices(mesh, fans)
    directions = topology.sums(fans, shares, len(fans))[fan_of_vertex]
    # A fan is labeled by one of its corners, whose triangle has the fan's handedness.
    tangents = _frames(normals[sources], directions, signs[fan_of_vertex // 3])
    return topology.reindexed(mesh, sources, corners, tangents=tangents)


def _mended(mesh: Mesh, tangents: Array, normals: Array) -> Mesh:
    """`mesh`, with computed values wherever its own `tangents` give no frame."""
    across = np.cross(unit(tangents[:, :3]), normals)
    aimed = (dot(across, across) > 1e-8) | ~normals.any(axis=1)
    usable = np.column_stack([aimed, aimed, aimed, tangents[:, 3] != 0])
    if usable.all():
        return mesh
    log.warning(
        "%d of a mesh's %d tangents are zero, lie along the normal or have w = 0; "
        "those were computed",
        np.count_nonzero(~usable.all(axis=1)),
        len(usable),
    )
    computed = with_tangents(replace(mesh, tangents=None))
    assert computed.tangents is not None
    sources = np.zeros(len(computed.positions), np.intp)
    sources[computed.triangles] = mesh.triangles
    return replace(
        computed, tangents=np.where(usable[sources], tangents[sources], computed.tangents)
    )


def _corner_shares(mesh: Mesh, normals: Array, uvs: Array) -> tuple[Array, Array, Array]:
    """What each corner adds to its tangent, each triangle's handedness, and which triangles count.

    Handedness is 0 without UV area. A triangle with two corners in one place does not count.
    """
    count = len(mesh.triangles)
    shares = np.empty((count, 3, 3), np.float32)
    signs = np.empty(count, np.int8)
    solid = np.empty(count, bool)
    for block in topology.blocks(count):
        triangles = mesh.triangles[block]
        points, texels, up = (table.take(triangles, 0) for table in (mesh.positions, uvs, normals))
        edges = (np.roll(points, -1, axis=1) - points).astype(float)
        solid[block] = (dot(edges, edges) > 0).all(axis=1)
        (u1, v1), (u2, v2) = (texels[:, 1:] - texels[:, :1]).astype(float).transpose(1, 2, 0)
        signs[block] = np.sign(u1 * v2 - v1 * u2) * solid[block]
        along_u = (v2[:, None] * edges[:, 0] + v1[:, None] * edges[:, 2]) * signs[block, None]
        cosines = dot(_across(up, edges), _across(up, -np.roll(edges, 1, axis=1)))
        shares[block] = _across(up, along_u[:, None]) * np.arccos(cosines.clip(-1, 1))[..., None]
    return shares.reshape(-1, 3), signs, solid


def _spread_signs(signs: Array, a: Array, b: Array) -> Array:
    """Give triangles without UV area the handedness of a neighbor; a[i] touches b[i]."""
    unsure = (signs[a] == 0) | (signs[b] == 0)
    takers, givers = np.append(a[unsure], b[unsure]), np.append(b[unsure], a[unsure])
    signs = signs.copy()
    for _ in range(_SIGN_REACH):
        ready = (signs[takers] == 0) & (signs[givers] != 0)
        signs[takers[ready]] = signs[givers[ready]]
    return signs


def _across(normals: Array, vectors: Array) -> Array:
    """The unit direction of what is left of `vectors` in the plane of each normal."""
    return unit(vectors - normals * dot(normals, vectors)[..., None])


def _frames(normals: Array, directions: Array, signs: Array | int) -> Array:
    """Tangents with their w. A missing direction is taken from X, or from Z if X is too steep."""
    missing = dot(directions, directions) < 1e-12
    axes = np.where(np.abs(normals[missing, :1]) < 0.9, (1, 0, 0), (0, 0, 1))
    tangents = np.empty((len(normals), 4), np.float32)
    tangents[:, :3] = unit(directions)
    tangents[missing, :3] = _across(normals[missing], axes)
    tangents[:, 3] = np.where(np.less(signs, 0), -1, 1)
    return tangents
