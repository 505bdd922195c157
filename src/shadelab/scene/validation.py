"""Checks that the scene's classes share, so that Python and scene files fail alike."""

from collections.abc import Collection

import numpy as np

from shadelab.errors import InputError, suggestion


def numbers(name: str, value: object, count: int) -> tuple[float, ...]:
    """`value` as exactly `count` finite numbers."""
    try:
        array = np.asarray(value)
    except ValueError:  # Ragged.
        array = np.empty(0)
    if array.dtype.kind not in "fiu" or array.size != count or not np.isfinite(array).all():
        wanted = "a number" if count == 1 else f"{count} numbers"
        raise InputError(f"`{name}` must be {wanted}, not {value!r}")
    return tuple(map(float, array.flat))


def set_numbers(owner: object, **counts: int) -> None:
    """Turn the named fields of a frozen dataclass into floats or tuples. None stays."""
    for name, count in counts.items():
        if (value := getattr(owner, name)) is not None:
            checked = numbers(name, value, count)
            object.__setattr__(owner, name, checked[0] if count == 1 else checked)


def one_of(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"`{name}` cannot be {value!r}; {suggestion(str(value), choices)}")


def require(condition: object, message: str) -> None:
    if not condition:
        raise InputError(message)
