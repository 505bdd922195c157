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
    a = np.where(allowed[:, 0], options[:, 0], options[:, 1]).take(edges)
    b = np.where(allowed[:, 2], options[:, 2], options[:, 1]).take(edges)
    graph = sparse.csr_array((np.ones(len(a)), (a, b)), shape=(count, count))
    set_count, sets = csgraph.connected_components(graph, directed=False)
    roots = np.empty(set_count, np.int32)
    roots[sets] = np.arange(count)
    spare = np.full(set_count, -1)
    ends, parents = _outward(graph, a, b, roots)
    in_cycles = np.flatnonzero(ends < 0)
    spare[sets[a[in_cycles]]] = in_cycles

    matched = np.full(len(options), -1, np.int32)
    others = np.flatnonzero(sizes != 2)
    reach = sets[options[others]]
    won = _hopcroft_karp(reach, allowed[others] & (spare[reach] < 0), set_count)
    rows, places = np.nonzero((reach == won[:, None]) & allowed[others])
    roots[won[rows]] = options[others[rows], places]
    matched[others[rows]] = roots[won[rows]]

    cyclic, spare = spare >= 0, spare[spare >= 0]
    roots[cyclic] = a[spare]
    matched[edges] = _rerooted(ends, parents, roots)
    matched[edges[spare]] = a[spare]
    return matched


def _outward(graph: sparse.csr_array, a: Array, b: Array, roots: Array) -> tuple[Array, Array]:
    """Grow a forest from `roots`. Returns each edge's end further out, or -1, and each parent."""
    count = len(graph.indptr) - 1
    topped = _topped(graph.indices, graph.indptr, roots)
    _, parents = csgraph.breadth_first_order(topped, count, directed=False)
    ends = np.where(parents.take(a) == b, a, np.where(parents.take(b) == a, b, -1))
    numbers = np.arange(len(ends), dtype=np.int32)
    takers = np.empty(count + 1, np.int32)  # Of parallel edges, only one is in the forest.
    takers[ends] = numbers
    ends[takers.take(ends) != numbers] = -1
    return ends, parents[:count]


def _rerooted(ends: Array, parents: Array, roots: Array) -> Array:
    """`ends` for the same forest with new `roots`: edges between those and the old ones turn."""
    count = len(parents)
    upward = _topped(parents, np.arange(count + 1, dtype=np.int32), roots)
    passed = csgraph.breadth_first_order(upward, count, return_predecessors=False)[1:]
    turned = np.append(np.arange(count, dtype=np.int32), np.int32(-1))
    turned[passed] = parents[passed]
    return turned.take(ends)


def _topped(links: Array, starts: Array, roots: Array) -> sparse.csr_array:
    """A graph with one more node, which links to all `roots`, so that one search covers them."""
    links = np.append(links, roots)
    starts = np.append(starts, np.int32(len(links)))
    return sparse.csr_array((np.ones(len(links)), links, starts), shape=(len(starts) - 1,) * 2)


def _hopcroft_karp(options: Array, allowed: Array, count: int) -> Array:
    starts = np.zeros(len(options) + 1, np.int32)
    np.cumsum(sum(allowed.view(np.int8).T), out=starts[1:])
    vertices = options[allowed] if starts[-1] < options.size else options.ravel()
    graph = sparse.csr_array(
        (np.ones(len(vertices), bool), vertices, starts), shape=(len(options), count)
    )
    return np.asarray(csgraph.maximum_bipartite_matching(graph, perm_type="column"))
