"""Arithmetic on constants, so that `vec3(1.0) * 0.5` is one value in the graph."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from shadelab.language.types import Type
from shadelab.scene.arrays import Array

_OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "<": np.less,
    ">": np.greater,
    "<=": np.less_equal,
    ">=": np.greater_equal,
    "==": lambda a, b: np.all(a == b),
    "!=": lambda a, b: np.any(a != b),
    "&&": np.logical_and,
    "||": np.logical_or,
    "!": np.logical_not,
    "negate": np.negative,
    "normalize": lambda v: v / np.linalg.norm(v),
    "radians": np.radians,
    "sqrt": np.sqrt,
    "cos": np.cos,
    "sin": np.sin,
}


def fold(op: str, type: Type, parts: Sequence[Array], components: Sequence[int]) -> Array | None:
    """The result, or None where it is best left to the driver."""
    if not type.is_numeric or any(part.ndim == 2 for part in parts):
        return None
    try:
        with np.errstate(all="raise"):
            result = _evaluate(op, type, parts, components)
    except (ArithmeticError, ValueError, IndexError, TypeError):  # The driver will explain.
        return None
    if result is None:
        return None
    result = np.trunc(result) if type.base in ("int", "uint") else result
    return result.reshape(()) if result.size == 1 else result


def _evaluate(
    op: str, type: Type, parts: Sequence[Array], components: Sequence[int]
) -> Array | None:
    if op == "swizzle":
        return parts[0].reshape(-1)[list(components)]
    if op == "construct":
        flat = np.concatenate([part.reshape(-1) for part in parts])
        if type.is_matrix and flat.size == 1:
            return np.asarray(np.eye(type.rows, type.columns) * flat)
        if type.is_matrix:
            return flat.reshape(type.columns, type.rows).T
        return np.resize(flat, type.rows)
    return np.asarray(_OPERATIONS[op](*parts), float) if op in _OPERATIONS else None
