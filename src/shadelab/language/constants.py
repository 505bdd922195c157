"""The values of constant expressions, as array lengths and layouts need them."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from shadelab.language import syntax as s
from shadelab.language.operators import UNARY, Scalar, apply

_CALLS: dict[str, Callable[..., Any]] = {
    "min": min,
    "max": max,
    "abs": abs,
    "floor": math.floor,
    "ceil": math.ceil,
    "sqrt": math.sqrt,
    "pow": math.pow,
    "clamp": lambda x, low, high: min(max(x, low), high),
}
_CASTS: dict[str, Callable[[Any], Scalar]] = {"int": int, "uint": int, "bool": bool}


def scalar_value(node: s.Expression, known: Mapping[s.Symbol, Scalar | None]) -> Scalar | None:
    """None where it is no constant scalar, or is beyond this arithmetic."""
    if not node.type.is_scalar:
        return None
    try:
        value = _evaluate(node, known)
        return None if value is None else _CASTS.get(node.type.base, float)(value)
    except (ArithmeticError, TypeError, ValueError):  # The driver will explain.
        return None


def _evaluate(node: s.Expression, known: Mapping[s.Symbol, Scalar | None]) -> Any:
    match node:
        case s.Constant():
            return node.value
        case s.Name():
            return known.get(node.symbol)
        case s.Unary() if node.operator in UNARY:
            operand = scalar_value(node.operand, known)
            return None if operand is None else UNARY[node.operator](operand)
        case s.Binary():
            right = scalar_value(node.right, known)
            left = None if right is None else scalar_value(node.left, known)
            return None if left is None or right is None else apply(node.operator, left, right)
        case s.Conditional():
            test = scalar_value(node.condition, known)
            taken = node.then if test else node.otherwise
            return None if test is None else scalar_value(taken, known)
        case s.Construct(arguments=[only]):
            return scalar_value(only, known)
        case s.Call(function=None) if node.name in _CALLS:
            return _CALLS[node.name](*(scalar_value(a, known) for a in node.arguments))
    return None
