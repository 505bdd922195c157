"""Names for the array and vector types that every layer passes around."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = NDArray[np.float64]
Vec3: TypeAlias = tuple[float, float, float]


def unit(vectors: Array) -> Array:
    """Normalize along the last axis. Zero vectors stay zero."""
    lengths = np.sqrt(dot(vectors, vectors))[..., None]
    result: Array = vectors / np.where(lengths > 0, lengths, 1)
    return result


def dot(a: Array, b: Array) -> Array:
    """Dot products along the last axis."""
    return np.asarray(np.einsum("...i,...i->...", a, b))


def vec3(values: Array) -> Vec3:
    return (float(values[0]), float(values[1]), float(values[2]))
