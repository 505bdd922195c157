"""Operators and literals, as the preprocessor and the parser both know them."""

import operator
import re
from collections.abc import Callable
from typing import Any

Scalar = float | int | bool

_LEVELS = "||; ^^; &&; |; ^; &; == !=; < > <= >=; << >>; + -; * / %"
PRECEDENCE = {op: n for n, level in enumerate(_LEVELS.split(";"), 1) for op in level.split()}
ASSIGNMENTS = frozenset({"=", "+=", "-=", "*=", "/=", "%=", "<<=", ">>=", "&=", "|=", "^="})

_INTEGER = re.compile(r"(?:0x([0-9a-f]{1,16})|(0[0-7]{0,22})|([1-9][0-9]{0,19}))(u?)l?")
_REAL = re.compile(r"((?:\d+\.\d*|\.\d+|\d+(?=[ef]))(?:e[+-]?\d+)?)(f|lf|h)?")


def _divide(a: Scalar, b: Scalar) -> Scalar:
    return a / b if isinstance(a, float) or isinstance(b, float) else int(a / b)


_BINARY: dict[str, Callable[[Any, Any], Scalar]] = {
    "||": lambda a, b: bool(a or b),
    "^^": lambda a, b: bool(a) != bool(b),
    "&&": lambda a, b: bool(a and b),
    "|": operator.or_,
    "^": operator.xor,
    "&": operator.and_,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "<<": lambda a, b: a << (b & 63),
    ">>": lambda a, b: a >> (b & 63),
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divide,
    "%": lambda a, b: a - b * _divide(a, b),
}
UNARY: dict[str, Callable[[Any], Scalar]] = {
    "+": operator.pos,
    "-": operator.neg,
    "!": operator.not_,
    "~": lambda a: ~int(a),
}


def apply(op: str, left: Scalar, right: Scalar) -> Scalar | None:
    """None where the result is undefined. Integers wrap at 64 bits."""
    try:
        result = _BINARY[op](left, right)
    except (ArithmeticError, TypeError, KeyError):
        return None
    return (result + 2**63) % 2**64 - 2**63 if type(result) is int else result


def parse_number(text: str) -> tuple[Scalar, str] | None:
    """A literal's value and the name of its type."""
    text = text.lower()
    if match := _REAL.fullmatch(text):
        return float(match[1]), "double" if match[2] == "lf" else "float"
    if match := _INTEGER.fullmatch(text):
        value = int(match[1], 16) if match[1] else int(match[2], 8) if match[2] else int(match[3])
        return value, "uint" if match[4] else "int"
    return None
