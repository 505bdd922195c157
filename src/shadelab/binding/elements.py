"""The elements of arrays, which share a reading but are each given a value."""

from collections.abc import Iterator
from itertools import product
from typing import TypeAlias

from shadelab import limits
from shadelab.flow.graph import Input
from shadelab.flow.slots import is_compound, type_at
from shadelab.language.syntax import Symbol

Path: TypeAlias = tuple[str | int | None, ...]


def generic(path: Path) -> Path:
    return tuple(None if isinstance(step, int) else step for step in path)


def first_index(path: Path) -> int | None:
    return next((step for step in path if isinstance(step, int)), None)


def element_paths(given: Input) -> Iterator[Path]:
    """`lights[].color` as `lights[0].color`, `lights[1].color` and so on."""
    choices: list[range | tuple[str | int]] = []
    type_, count = given.symbol.type, 1
    for step in given.path[1:]:
        choices.append(range((type_.lengths or (1,))[0] or 1) if step is None else (step,))
        type_, count = type_at(type_, step), count * len(choices[-1])
    limits.require(
        count, limits.UNIFORM_ELEMENTS, f"elements of `{given.name}`", given.symbol.location
    )
    return ((given.path[0], *steps) for steps in product(*choices))


def declared_inputs(symbol: Symbol) -> Iterator[Input]:
    """Each scalar, vector, matrix and sampler in a uniform, with its indices left open."""
    pending: list[Input] = [Input("uniform", symbol, (symbol.name,), symbol.type)]
    for given in pending:
        if not is_compound(given.type):
            yield given
            continue
        steps = [None] if given.type.lengths else [name for name, _ in given.type.fields]
        pending += [
            Input("uniform", symbol, (*given.path, s), type_at(given.type, s)) for s in steps
        ]
        limits.require(len(pending), limits.UNIFORM_ELEMENTS, "members", symbol.location)
