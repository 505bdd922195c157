"""Bindings that a shader declares outright, read without the parser.

This is for the built-in shadings, where every input has a `#pragma shadelab bind` and a
declaration on one line.
"""

import re
from collections.abc import Iterable, Iterator

from shadelab.binding.meanings import Binding, from_pragma, is_of_one_light, parse_meaning
from shadelab.errors import InputError
from shadelab.language.types import builtin_type

_PRAGMA = re.compile(r"^#pragma shadelab bind (\w+) ([\w ]+)", re.MULTILINE)
_NUMBER = re.compile(r"^\s*#\s*define\s+(\w+)\s+(\d+)\b", re.MULTILINE)
_DECLARATION = re.compile(
    r"^\s*(?:layout\s*\(.*?\)\s*)?(in|uniform)\s+(\w+)\s+(\w+)\s*(?:\[(\w+)\])?\s*;", re.MULTILINE
)


def declared_bindings(sources: Iterable[str]) -> tuple[Binding, ...]:
    """One binding for each pragma, or for each element where it names an array of lights."""
    text = "\n".join(sources)
    numbers = dict(_NUMBER.findall(text))
    declarations = {match[3]: match for match in _DECLARATION.finditer(text)}
    bindings: list[Binding] = []
    for name, stated in dict(_PRAGMA.findall(text)).items():
        if name not in declarations:
            raise InputError(f"a pragma binds `{name}`, which is not declared")
        keyword, type_name, _, length = declarations[name].groups()
        count = int(numbers.get(length) or length) if length else None
        bindings += _elements(name, from_pragma(stated.split()), keyword, type_name, count)
    return tuple(bindings)


def _elements(
    name: str, stated: str, keyword: str, type_name: str, count: int | None
) -> Iterator[Binding]:
    meaning, space = parse_meaning(stated, name)
    type_ = builtin_type(type_name)
    if type_ is None:
        raise InputError(f"`{name}` has the unknown type `{type_name}`")
    of_a_light = is_of_one_light(meaning)
    for index in range(count or 1):
        element = f"{name}[{index}]" if count else name
        yield Binding(
            element,
            element,
            "attribute" if keyword == "in" else "sampler" if type_.is_sampler else "uniform",
            type_,
            meaning,
            space,
            light=index if of_a_light else None,
            reason="a pragma says so",
            stated=True,
        )
