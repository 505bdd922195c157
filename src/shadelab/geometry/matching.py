"""Maximum matchings of rows, each with up to three options, to vertices."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from shadelab.scene.arrays import Array


def match(options: Array, allowed: Array, count: int) -> Array:
    """For as many rows as possible, an allowed option that no other row has; for the rest, -1.

    Rows with two options are edges between them. Long chains of those, as a mesh of quads gives,
    are Hopcroft and Karp's worst case, but need no search: in a connected set of edges, each can
    take its end that is further from a root. With a cycle, one edge is spare to take the root too;
    without, the set can give one vertex, any one, to some other row.
    """
    sizes = sum(allowed.view(np.int8).T, np.zeros(len(allowed), np.int8))
    edges = np.flatnonzero(sizes == 2)
    if len(edges) <= len(options) // 10:
        return _hopcroft_karp(options, allowed, count)
    a = options.take(3 * edges + ~allowed[:, 0].take(edges))
    b = options.take(3 * edges + 1 + allowed[:, 2].take(edges))
    set_count, sets = csgraph.connected_components(_graph(a, b, count), directed=False)
    roots = np.empty(set_count, np.int32)
    roots[sets] = np.arange(count)
    spare = np.full(set_count, -1)
    in_cycles = np.flatnonzero(_outward(a, b, roots, count) < 0)
    spare[sets[a[in_cycles]]] = in_cycles

    matched = np.full(len(options), -1, np.int32)
    others = np.flatnonzero(sizes != 2)
    reach = sets[options[others]]
    won = _hopcroft_karp(reach, allowed[others] & (spare[reach] < 0), set_count)
    rows, places = np.nonzero((reach == won[:, None]) & allowed[others])
    roots[won[rows]] = options[others[rows], places]
    matched[others[rows]] = roots[won[rows]]

    cyclic, spare = spare >= 0, spare[spare >= 0]
    roots[cyclic] = b[spare] = a[spare]  # A spare edge becomes a loop, which no search follows.
    matched[edges] = _outward(a, b, roots, count)
    matched[edges[spare]] = a[spare]
    return matched


def _outward(a: Array, b: Array, roots: Array, count: int) -> Array:
    """For the edges of a forest grown from `roots`, their ends further out; for others, -1."""
    above = np.full(len(roots), count, np.int32)  # One more node joins the roots into one tree.
    graph = _graph(np.append(a, above), np.append(b, roots), count + 1)
    _, parents = csgraph.breadth_first_order(graph, count, directed=False)
    ends = np.where(parents.take(a) == b, a, np.where(parents.take(b) == a, b, -1))
    numbers = np.arange(len(ends), dtype=np.int32)
    takers = np.empty(count + 1, np.int32)  # Of parallel edges, only one is in the forest.
    takers.put(ends, numbers)
    ends[takers.take(ends) != numbers] = -1
    return ends


def _graph(a: Array, b: Array, count: int) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(a)), (a, b)), shape=(count, count))


def _hopcroft_karp(options: Array, allowed: Array, count: int) -> Array:
    starts = np.zeros(len(options) + 1, np.int32)
    np.cumsum(sum(allowed.view(np.int8).T), out=starts[1:])
    vertices = options[allowed] if starts[-1] < options.size else options.ravel()
    graph = sparse.csr_array(
        (np.ones(len(vertices), bool), vertices, starts), shape=(len(options), count)
    )
    return np.asarray(csgraph.maximum_bipartite_matching(graph, perm_type="column"))
