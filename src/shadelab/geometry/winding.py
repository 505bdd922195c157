"""Which triangles face the wrong way, judged by their neighbors and the volume they enclose."""

from dataclasses import dataclass

import numpy as np

from shadelab.geometry import topology
from shadelab.scene.arrays import Array, dot

_HOLLOW_SHELLS = 1000  # The most shells that are compared in pairs, to find cavities.


@dataclass(frozen=True)
class Winding:
    a: Array  # Edges a[i] and b[i] are the only two between their vertices.
    b: Array
    opposed: Array  # For each such pair, whether they run opposite ways, as they should.
    stray: Array  # For each triangle, whether it is wound against the rest of its surface.
    inward: Array  # For each triangle, whether it is part of a closed surface that is inside out.


def judge_winding(points: Array, triangles: Array, leaning: Array) -> Winding:
    """Judge welded triangles that all have area, whose corners are at `points`.

    `leaning` weighs each triangle's claim that it faces the right way, which settles the front of
    an open surface.
    """
    count = len(triangles)
    a, b, crowded = topology.neighbors(triangles)
    corners = triangles.ravel()
    opposed = corners[a] != corners[b]
    twins = corners[topology.following(a, 2)] == corners[topology.following(b, 2)]
    plain = ~np.isin(a, crowded) & ~twins
    a, b, opposed = a[plain], b[plain], opposed[plain]

    # Nodes 2t and 2t + 1 are the front and back of triangle t. Each side of a surface connects.
    here, there = a // 3 * 2, b // 3 * 2 + ~opposed
    sides = topology.components(2 * count, np.append(here, here ^ 1), np.append(there, there ^ 1))
    shells, signs = sides[::2] // 2, 1 - 2 * (sides[::2] % 2)
    one_sided = sides[::2] == sides[1::2]
    sizes = np.bincount(shells, minlength=count)
    closed = 2 * np.bincount(shells[a // 3], minlength=count) == 3 * sizes
    mixed = np.abs(np.bincount(shells, signs, count)) < sizes

    p, q, r = (points - points[shells, :1]).transpose(1, 0, 2)
    cones = dot(p, np.cross(q, r)) * signs
    volumes = np.bincount(shells, cones, count)
    closed &= np.abs(volumes) > 1e-6 * np.bincount(shells, np.abs(cones), count)
    fronts = np.where(closed, volumes, np.bincount(shells, leaning * signs, count))
    backward = (signs * np.where(fronts < 0, -1, 1)[shells] < 0) & ~one_sided
    stray = backward & mixed[shells]
    stray[a[~opposed & one_sided[a // 3]] // 3] = True
    inward = backward & (closed & ~mixed)[shells]
    return Winding(a, b, opposed, stray, inward & ~_cavities(points, shells, inward))


def _cavities(points: Array, shells: Array, inward: Array) -> Array:
    """Which triangles belong to inward shells inside the box of an outward one: a hollow's wall."""
    if not inward.any() or inward.all():
        return np.zeros_like(inward)
    names, shell_of, sizes = np.unique(shells, return_inverse=True, return_counts=True)
    low, high = np.full((len(names), 3), np.inf), np.full((len(names), 3), -np.inf)
    np.minimum.at(low, shell_of, points.min(axis=1))
    np.maximum.at(high, shell_of, points.max(axis=1))
    largest = np.argsort(-sizes)
    hollow = np.zeros(len(names), bool)
    inner = np.flatnonzero(inward[names])
    for outer in largest[~inward[names[largest]]][:_HOLLOW_SHELLS]:
        hollow[inner] |= ((low[outer] < low[inner]) & (high[inner] < high[outer])).all(axis=1)
    return np.asarray(hollow[shell_of])
