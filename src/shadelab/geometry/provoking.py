"""Which vertex provokes each triangle.

A vertex serves one plane for free, and costs a copy for each further one. Finding the fewest
copies is a set cover, so coplanar triangles round a vertex are gathered greedily into patches, and
the patches are matched to vertices. Small cases that this leaves in doubt are solved exactly.
"""

import numpy as np

from shadelab.geometry import topology
from shadelab.geometry.matching import match
from shadelab.scene.arrays import Array

_SLACK = 0.005  # A share of the vertices that is not worth further matchings.
_LARGE = 50_000  # Triangles, from which even the first matching must be worth its time.
_EXACT_TRIANGLES = 200  # The most that are handed to the integer program.
_EXACT_NODES = 20  # A limit on its search that, unlike one on time, gives repeatable results.


def choose_vertices(triangles: Array, planes: Array, count: int) -> Array:
    """One of each triangle's vertices. Triangles with the same number in `planes` may share it.

    No more copies are needed than a maximum matching of triangles to vertices leaves over.
    """
    sizes = np.bincount(planes).take(planes)  # Of each triangle's plane.
    degrees = _degrees(triangles, count)
    chosen = _interior(triangles, planes, sizes, degrees)
    rest = chosen < 0
    if rest.all():
        return _contested(triangles, planes, sizes, degrees)
    triangles, planes = triangles.compress(rest, axis=0), planes[rest]
    sizes = np.bincount(planes).take(planes)
    chosen[rest] = _contested(triangles, planes, sizes, _degrees(triangles, count))
    return chosen


def _degrees(triangles: Array, count: int) -> Array:
    """How many corners each vertex has. Unlike `bincount`, this makes no wider copy of them."""
    degrees = np.zeros(count, np.int32)
    np.add.at(degrees, triangles.ravel(), np.int32(1))
    return degrees


def _interior(triangles: Array, planes: Array, sizes: Array, degrees: Array) -> Array:
    """For each triangle, a vertex that no other plane touches and so costs nothing, or -1.

    Planes of one or two triangles are left to the matching.
    """
    chosen = np.full(len(triangles), -1, triangles.dtype)
    wide, count = np.flatnonzero(sizes > 2), len(degrees)
    if not len(wide):
        return chosen
    corners, planes = triangles.take(wide, axis=0).T, planes[wide]
    some_plane = np.zeros(count, planes.dtype)
    for column in corners:
        some_plane[column] = planes
    shared = _degrees(corners, count) < degrees
    for column in corners:
        shared[column[some_plane.take(column) != planes]] = True
    for column in corners:
        private = ~shared.take(column)
        chosen[wide[private]] = column[private]
    return chosen


def _contested(triangles: Array, planes: Array, sizes: Array, degrees: Array) -> Array:
    """The choice among vertices that several planes want, each in `degrees` triangles."""
    count, vertices = len(degrees), int(np.count_nonzero(degrees))
    patches, hubs = _patches(triangles, planes, sizes)
    alone = np.arange(len(triangles))
    leads = patches == alone
    wanted = int(np.count_nonzero(leads))

    def suffices(served: int) -> bool:
        """Whether to stop when so many patches have a vertex of their own."""
        copies, idle = wanted - served, vertices - served
        # Any matching leaves over the triangles that outnumber the vertices: hence the promise.
        within_bound = copies <= max(len(triangles) - vertices, 0)
        return within_bound and min(copies, idle) <= _SLACK * vertices

    # In a grid, the patches repeat, and so their hubs seldom collide.
    if len(hubs) >= _LARGE and suffices(int(np.count_nonzero(topology.is_used(hubs, count)))):
        return hubs
    chosen, left_over = _matched_patches(triangles, patches, hubs, count)
    if leads.all() or suffices(int(np.count_nonzero(leads & ~left_over))):
        return chosen

    pieces = topology.components(count, triangles[:, :2].ravel(), triangles[:, 1:].ravel())
    # The triangles of a patch may reach idle vertices one by one, though not together.
    for smaller in (np.where(left_over, alone, patches), alone):
        split, _ = _matched_patches(triangles, smaller, hubs, count)
        chosen = _better(chosen, split, planes, pieces)
    return _better(chosen, _small_pieces_solved(triangles, planes, chosen, pieces), planes, pieces)


def _small_pieces_solved(triangles: Array, planes: Array, chosen: Array, pieces: Array) -> Array:
    """`chosen`, with the integer program's choice in a few small pieces that need copies."""
    sizes = np.bincount(pieces[chosen], minlength=len(pieces))
    doubtful = (_copies(chosen, planes, pieces) > 0) & (sizes <= _EXACT_TRIANGLES)
    doubtful &= np.cumsum(sizes * doubtful) <= _EXACT_TRIANGLES
    exact = chosen.copy()
    if (small := doubtful[pieces[chosen]]).any():
        exact[small] = _solved(triangles[small], planes[small])
    return exact


def _better(chosen: Array, other: Array, planes: Array, pieces: Array) -> Array:
    """In each connected piece, the choice that needs fewer copies."""
    gains = _copies(other, planes, pieces) < _copies(chosen, planes, pieces)
    return np.where(gains[pieces[chosen]], other, chosen)


def _copies(chosen: Array, planes: Array, pieces: Array) -> Array:
    """How many copies a choice needs in each connected piece; `pieces` names each vertex's."""
    claims = np.sort(chosen.astype(np.int64) << 32 | planes)
    vertices = claims >> 32
    further = (claims[1:] != claims[:-1]) & (vertices[1:] == vertices[:-1])
    return np.bincount(pieces[vertices[1:][further]], minlength=len(pieces))


def _patches(triangles: Array, planes: Array, sizes: Array) -> tuple[Array, Array]:
    """Group coplanar triangles round common vertices.

    Returns each triangle's patch, named by one of its triangles, and the hub that they all have.
    """
    patches, hubs = np.arange(len(planes)), triangles[:, 0].copy()
    pairs = np.flatnonzero(sizes == 2)  # Quads, by far the most common case, need no search.
    leaders = np.empty(planes.max(initial=0) + 1, np.intp)
    quads = planes.take(pairs)
    leaders[quads] = pairs
    for block in topology.blocks(len(pairs)):
        mates = leaders.take(quads[block])
        follows = mates != pairs[block]
        own, mates = pairs[block].compress(follows), mates.compress(follows)
        ours, theirs = (triangles.take(rows, axis=0).T.copy() for rows in (own, mates))
        common = (ours[:, None] == theirs).any(axis=0)
        touch = common.any(axis=0)
        hub = np.select(list(common), list(theirs)).compress(touch)
        own, mates = own.compress(touch), mates.compress(touch)
        patches[own], hubs[own], hubs[mates] = mates, hub, hub

    many = np.flatnonzero(sizes > 2)
    keys, fans = np.unique(planes[many] << 32 | triangles[many].T, return_inverse=True)
    fan_of_triangle = _cover(fans.reshape(3, -1))
    leaders = np.empty(len(keys), np.intp)
    leaders[fan_of_triangle] = many
    patches[many], hubs[many] = leaders[fan_of_triangle], keys[fan_of_triangle] & 0xFFFFFFFF
    return patches, hubs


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


def _matched_patches(
    triangles: Array, patches: Array, hubs: Array, count: int
) -> tuple[Array, Array]:
    """Each triangle's vertex under a maximum matching of patches, and whether it was left over."""
    leads = patches == np.arange(len(patches))
    if leads.all():
        chosen = match(triangles, np.ones(triangles.shape, bool), count)
        return np.where(chosen < 0, hubs, chosen), chosen < 0
    leaders, followers = np.flatnonzero(leads), np.flatnonzero(~leads)
    rows = np.empty(len(patches), np.intp)
    rows[leaders] = np.arange(len(leaders))
    rows = rows.take(patches)
    options = triangles.take(leaders, axis=0)
    common = np.ones(options.shape, bool)
    led = rows.take(followers)
    a, b, c = triangles.take(followers, axis=0).T
    for place, option in enumerate(options.take(led, axis=0).T):
        common[led[(option != a) & (option != b) & (option != c)], place] = False
    chosen = match(options, common, count).take(rows)
    return np.where(chosen < 0, hubs, chosen), chosen < 0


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
