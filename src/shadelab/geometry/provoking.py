"""Which vertex provokes each triangle.

A vertex serves one plane for free, and costs a copy for each further one. Finding the fewest
copies is a set cover, so coplanar triangles round a vertex are gathered greedily into patches, and
the patches are matched to vertices. Small cases that this leaves in doubt are solved exactly.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import maximum_bipartite_matching

from shadelab.geometry import topology
from shadelab.scene.arrays import Array

_EXACT_TRIANGLES = 200  # The most that are handed to the integer program.
_EXACT_NODES = 20  # A limit on its search that, unlike one on time, gives repeatable results.


def choose_vertices(triangles: Array, planes: Array, count: int) -> Array:
    """One of each triangle's vertices. Triangles with the same number in `planes` may share it.

    No more copies are needed than a maximum matching of triangles to vertices leaves over.
    """
    chosen = _interior(triangles, planes, count)
    rest = np.flatnonzero(chosen < 0)
    if len(rest):
        chosen[rest] = _contested(triangles.take(rest, axis=0), planes[rest], count)
    return chosen


def _interior(triangles: Array, planes: Array, count: int) -> Array:
    """For each triangle, a vertex that no other plane touches and so costs nothing, or -1."""
    some_plane = np.zeros(count, planes.dtype)
    for column in triangles.T:
        some_plane[column] = planes
    shared = np.zeros(count, bool)
    for column in triangles.T:
        shared[column[some_plane.take(column) != planes]] = True
    chosen = np.full(len(triangles), -1, triangles.dtype)
    for column in triangles.T:
        np.copyto(chosen, column, where=~shared.take(column))
    return chosen


def _contested(triangles: Array, planes: Array, count: int) -> Array:
    """The choice among vertices that several planes want."""
    alone = np.arange(len(triangles))
    patches = _patches(triangles, planes)
    chosen, left_over = _matched(triangles, patches, count)
    idle = np.zeros(count, bool)
    idle[triangles.ravel()] = True
    idle[chosen] = False
    if not left_over.any() or not idle.any() or np.array_equal(patches, alone):
        return chosen

    # The triangles of a patch may reach idle vertices one by one, though not together.
    pieces = topology.components(count, triangles[:, :2].ravel(), triangles[:, 1:].ravel())
    for finer in (np.where(left_over, alone, patches), alone):
        other, _ = _matched(triangles, finer, count)
        better = _copies(other, planes, pieces) < _copies(chosen, planes, pieces)
        chosen = np.where(better[pieces[chosen]], other, chosen)

    doubtful = _copies(chosen, planes, pieces) > 0
    sizes = np.bincount(pieces[chosen], minlength=count)
    doubtful &= sizes <= _EXACT_TRIANGLES
    doubtful &= np.cumsum(sizes * doubtful) <= _EXACT_TRIANGLES
    if (small := doubtful[pieces[chosen]]).any():
        other = chosen.copy()
        other[small] = _solved(triangles[small], planes[small])
        better = _copies(other, planes, pieces) < _copies(chosen, planes, pieces)
        chosen = np.where(better[pieces[chosen]], other, chosen)
    return chosen


def _copies(chosen: Array, planes: Array, pieces: Array) -> Array:
    """How many copies a choice needs in each connected piece; `pieces` names each vertex's."""
    claims = np.sort(chosen.astype(np.int64) << 32 | planes)
    vertices = claims >> 32
    further = (claims[1:] != claims[:-1]) & (vertices[1:] == vertices[:-1])
    return np.bincount(pieces[vertices[1:][further]], minlength=len(pieces))


def _patches(triangles: Array, planes: Array) -> Array:
    """Group coplanar triangles round common vertices. A patch is named by one of its triangles."""
    patches = np.arange(len(planes))
    sizes = np.bincount(planes)[planes]
    pairs = np.flatnonzero(sizes == 2)  # Quads, by far the most common case, need no search.
    leaders = np.empty(planes.max() + 1, np.intp)
    leaders[planes[pairs]] = pairs
    patches[pairs] = leaders[planes[pairs]]
    mates = triangles.take(patches[pairs], axis=0).T
    corners = triangles.take(pairs, axis=0).T
    apart = pairs[~np.any([corner == mate for corner in corners for mate in mates], axis=0)]
    patches[apart] = apart

    many = np.flatnonzero(sizes > 2)
    _, fans = np.unique(planes[many] << 32 | triangles[many].T, return_inverse=True)
    fan_of_triangle = _cover(fans.reshape(3, -1))
    leaders = np.empty(fans.size, np.intp)
    leaders[fan_of_triangle] = many
    patches[many] = leaders[fan_of_triangle]
    return patches


def _cover(fans: Array) -> Array:
    """Pick one of each column's three fans, so that few are picked: the largest first.

    Each round takes every fan that outranks all that it overlaps. Ties are broken by a shuffle,
    since in their own order the fans of a strip would be taken one a round.
    """
    count = fans.max(initial=0) + 1
    shuffle = np.random.default_rng(0).permutation(count)
    picked = np.empty(fans.shape[1], np.intp)
    waiting = np.arange(len(picked))
    while len(waiting):
        sizes = np.bincount(fans.ravel(), minlength=count)
        ranks = (sizes * count + shuffle)[fans]
        best = np.take_along_axis(fans, ranks.argmax(axis=0)[None], axis=0)[0]
        done = (np.bincount(best, minlength=count) == sizes)[best]
        picked[waiting[done]] = best[done]
        waiting, fans = waiting[~done], fans[:, ~done]
    return picked


def _matched(triangles: Array, patches: Array, count: int) -> tuple[Array, Array]:
    """Each triangle's vertex under a maximum matching of patches, and whether it was left over."""
    leads = patches == np.arange(len(patches))
    rows = (np.cumsum(leads) - 1)[patches]
    options = triangles.compress(leads, axis=0)
    common = np.ones(options.shape, bool)
    followers = np.flatnonzero(~leads)
    a, b, c = triangles.take(followers, axis=0).T
    for place, option in enumerate(options.take(rows[followers], axis=0).T):
        common[rows[followers[(option != a) & (option != b) & (option != c)]], place] = False

    vertices = options[common]
    starts = np.append(0, np.cumsum(common.ravel(), dtype=np.int32)[2::3])
    graph = sparse.csr_array(
        (np.ones(len(vertices), bool), vertices, starts), shape=(len(options), count)
    )
    match = maximum_bipartite_matching(graph, perm_type="column")
    return np.where(match < 0, vertices[starts[:-1]], match)[rows], (match < 0)[rows]


def _solved(triangles: Array, planes: Array) -> Array:
    """The choice that an integer program finds: a 0 or 1 for each fan, and each vertex's copies."""
    from scipy.optimize import LinearConstraint, milp  # Slow to import, and seldom needed.

    keys, fans = np.unique(planes[:, None] << 32 | triangles, return_inverse=True)
    fans = fans.reshape(-1, 3)
    vertices, vertex_of_fan = np.unique(keys & 0xFFFFFFFF, return_inverse=True)
    costs = np.repeat([0.0, 1.0], [len(keys), len(vertices)])
    covers = np.zeros((len(triangles), len(costs)))
    np.put_along_axis(covers, fans, 1, axis=1)
    unit_rows = np.eye(len(vertices))
    loads = np.hstack([unit_rows[:, vertex_of_fan], -unit_rows])
    solution = milp(
        costs,
        integrality=np.ones(len(costs), int),
        constraints=[LinearConstraint(covers, lb=1), LinearConstraint(loads, ub=1)],
        options={"node_limit": _EXACT_NODES},
    ).x
    if solution is None:
        return triangles[:, 0]
    return np.take_along_axis(triangles, solution[fans].argmax(axis=1)[:, None], axis=1)[:, 0]
