"""Time `flatten` on a million triangles, beside SciPy's bipartite matching alone on the same mesh.

The aim is a ratio under 10. Times are the process's CPU time, the best of seven interleaved runs.

    python benchmarks/flatten.py
"""

import sys
import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import maximum_bipartite_matching

from shadelab.geometry import shapes, topology
from shadelab.geometry.flatten import flatten
from shadelab.scene.mesh import Mesh

AIM = 10
SIDE = 709  # Vertices along a terrain.


def meshes() -> Iterator[tuple[str, Mesh]]:
    rng = np.random.default_rng(0)
    torus = shapes.torus(1000, 500)
    places = topology.welded(torus)
    _, firsts, numbers = np.unique(places, return_index=True, return_inverse=True)
    order = np.argsort(firsts)
    positions, triangles = (
        torus.positions[firsts[order]],
        np.argsort(order)[numbers][torus.triangles],
    )
    rough = positions + rng.normal(0, 3e-4, positions.shape).astype(np.float32)
    for name, points in (("planar quads", positions), ("rough", rough)):
        yield f"torus, {name}", Mesh(points, triangles)
        yield f"torus, {name}, shuffled", Mesh(points, shuffled(triangles, rng))
    x, y = np.mgrid[:SIDE, :SIDE]
    cells = (x * SIDE + y)[:-1, :-1].reshape(-1, 1)
    triangles = np.add(cells, (0, SIDE, 1, SIDE, SIDE + 1, 1)).reshape(-1, 3)
    for name, z in (("rough terrain", rng.random(x.shape)), ("one plane", 0 * x)):
        yield name, Mesh(np.stack([x, y, z], -1, dtype=np.float32).reshape(-1, 3), triangles)


def shuffled(triangles: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """In any order, and each starting at any corner."""
    corners = (rng.integers(3, size=(len(triangles), 1)) + np.arange(3)) % 3
    return rng.permutation(np.take_along_axis(triangles, corners, axis=1))


def incidence(mesh: Mesh) -> sparse.csr_array:
    corners = mesh.triangles.ravel().astype(np.int32)
    starts = np.arange(0, len(corners) + 1, 3, dtype=np.int32)
    return sparse.csr_array((np.ones(len(corners), bool), corners, starts))


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def main() -> int:
    print(f"{'mesh':32}{'vertices':>10}{'matching':>10}{'flatten':>10}{'ratio':>7}")
    worst = 0.0
    for name, mesh in meshes():
        match = partial(maximum_bipartite_matching, incidence(mesh), perm_type="column")
        runs = [(seconds(match), seconds(partial(flatten, mesh))) for _ in range(7)]
        floor, ours = np.min(runs, axis=0)
        vertices = len(flatten(mesh).mesh.positions)
        print(f"{name:32}{vertices:10,}{floor:9.3f}s{ours:9.3f}s{ours / floor:7.1f}", flush=True)
        worst = max(worst, ours / floor)
    return int(worst >= AIM)


if __name__ == "__main__":
    sys.exit(main())
