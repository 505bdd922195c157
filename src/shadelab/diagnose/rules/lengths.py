"""A vector is used as a unit direction, and is not one."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from shadelab.diagnose.evidence import Evidence
from shadelab.diagnose.experiment.run import Run
from shadelab.diagnose.experiment.specimen import FLAT
from shadelab.diagnose.fault import Fault, Patch, Place
from shadelab.diagnose.reading.cosines import uses_of
from shadelab.diagnose.reading.shapes import application, carried, describe, holder, is_named
from shadelab.diagnose.reading.tracing import definition, follow, is_parameter, lineage
from shadelab.flow.graph import COPIES, Value
from shadelab.scene.arrays import Array, dot, unit

_ROUNDED = 0.03  # People type constant directions to two digits.
_NOISE = 1e-4


@dataclass(eq=False)
class _Offender:
    vector: Value
    why: str
    is_always_wrong: bool
    uses: list[tuple[Value, Value]] = field(default_factory=list)  # The operation and its operand.


def not_normalized(evidence: Evidence) -> Iterator[Fault]:
    offenders: dict[Value, _Offender] = {}
    used_wrongly: set[Value] = set()
    for value in evidence.suspects():
        for operand in _needs_unit(evidence, value) if value in evidence.reach.shading else ():
            # What is made of a vector of the wrong length, as a reflection is, is no new fault.
            is_made_wrong = not used_wrongly.isdisjoint(lineage(operand)) or (
                evidence.roles.letter(operand) == "R" and offenders
            )
            if not is_made_wrong and (verdict := _verdict(evidence, operand)):
                used_wrongly.add(value)
                root = _root(evidence, operand)
                offenders.setdefault(root, _Offender(operand, *verdict)).uses.append(
                    (value, operand)
                )
    for offender in offenders.values():
        for use, _ in offender.uses if offender.is_always_wrong else ():
            evidence.spoil(use)
        user, operand = offender.uses[0]
        name = describe(next((v for v in _same_length(operand) if holder(v)), operand))
        stores = [v for v in lineage(operand) if v.op == "assign" and is_named(v)]
        again = [Place(use.location, "it is used as one here too") for use, _ in offender.uses[1:]]
        stores.sort(key=lambda store: is_parameter(store) and store.arguments[0].op in COPIES)
        yield Fault(
            "not-normalized",
            "error" if offender.is_always_wrong else "warning",
            user.location,
            f"`{name}` is used as a unit vector, but {offender.why}",
            f"normalize `{name}` in the stage that uses it",
            [
                *_thrown_away(evidence, operand),
                *map(definition, stores[:3]),
                *again,
                *map(definition, stores[3:]),
            ],
            _patches(evidence, offender),
            (f"length({name})",),
        )


def _thrown_away(evidence: Evidence, vector: Value) -> Iterator[Place]:
    """`normalize(v);` alone does nothing."""
    forms = {link.origin for link in lineage(vector)}
    for value in evidence.graph.values:
        if value.op == "normalize" and not evidence.graph.users[value]:
            if value.arguments[0].origin in forms:
                yield Place(value.location, "`normalize` returns its result, which is lost here")


def _needs_unit(evidence: Evidence, value: Value) -> list[Value]:
    """The operands whose length spoils this operation."""
    roles = evidence.roles
    if value.op in ("reflect", "refract") and roles.letter(value.arguments[1]) == "N":
        return list(value.arguments[1:2] if value.op == "reflect" else value.arguments[:2])
    if value.op in ("+", "-") and roles.letter(value) == "H" and _is_lit(evidence, value):
        first, second = (np.linalg.norm(evidence.base[a][:, :3], axis=1) for a in value.arguments)
        is_even = np.allclose(first, second, rtol=_NOISE, equal_nan=True)
        return [] if is_even else list(value.arguments)
    if value.op != "dot" or value.arguments[0].origin is value.arguments[1].origin:
        return []
    letters = [roles.letter(argument) for argument in value.arguments]
    if not all(letters) or {"T", "B"} & set(letters) or _is_divided_by_length(evidence, value):
        return []
    uses = list(uses_of(value, evidence.graph, evidence.reach.shading, evidence.spaces))
    if any(use.at.op != "abs" or _is_an_angle(evidence, value) for use in uses):
        return list(value.arguments) if _is_an_angle(evidence, value) else []
    return [a for a in value.arguments if roles.letter(a) == "N" and _mirrors(evidence, value)]


def _is_lit(evidence: Evidence, half: Value) -> bool:
    highlights = [cosine for cosine in evidence.cosines if cosine.kind == "highlight"]
    return any(half in lineage(cosine.operands[1]) for cosine in highlights)


def _is_an_angle(evidence: Evidence, product: Value) -> bool:
    """A point times a direction may be a distance from a plane."""
    kinds = [evidence.makeup.kind.get(argument) for argument in product.arguments]
    has_normal = "N" in map(evidence.roles.letter, product.arguments)
    origins = [
        t for a in product.arguments for t in evidence.roles.of[a].targets if t.what == "origin"
    ]
    if origins or ("point" in kinds and not has_normal):
        return False
    letters = {evidence.roles.letter(argument) for argument in product.arguments}
    is_cone = any(c.value is product and c.kind == "cone" for c in evidence.cosines)
    return letters != {"A"} or is_cone


def _mirrors(evidence: Evidence, product: Value) -> bool:
    """Whether this is the dot product of `2 * dot(n, l) * n - l`."""
    found = [product]
    for value in found[:12]:
        found += evidence.graph.users[value]
    for value in found[1:]:
        found += evidence.graph.users[value] if len(found) < 40 else []
    return any(evidence.roles.letter(value) == "R" for value in found)


def _is_divided_by_length(evidence: Evidence, product: Value) -> bool:
    """Whether some later number is the true cosine after all."""
    base = evidence.base
    left, right = (base[argument][:, :3] for argument in product.arguments)
    cosine = np.abs(dot(unit(left), unit(right)))
    samples = base.known(product) & (cosine > 0.05)
    if np.allclose(np.abs(base[product][:, 0])[samples], cosine[samples], rtol=_NOISE):
        return False

    def is_scalar(_: Value, result: Value) -> bool:
        return result.type.is_scalar

    for value in follow(evidence.graph, evidence.reach.shading, base, product, samples, is_scalar):
        numbers = np.abs(base[value][:, 0])
        lit = samples & (numbers > 0)
        if (
            value.op in ("/", "*")
            and lit.any()
            and np.allclose(numbers[lit], cosine[lit], rtol=_NOISE)
        ):
            return True
    return False


def _errors(run: Run, vector: Value) -> Array:
    """How far from 1 the length is; 0 where the vector is unknown or absent."""
    lengths = np.linalg.norm(run[vector][:, :3], axis=1)
    return np.where(lengths > 1e-6, np.abs(lengths - 1), 0)


def _verdict(evidence: Evidence, vector: Value) -> tuple[str, bool] | None:
    """What is wrong with the length, and whether it is so in any scene."""
    errors = _errors(evidence.base, vector)
    lengths = np.linalg.norm(evidence.base[vector][errors > 0, :3], axis=1)
    if errors[FLAT].max() > _ROUNDED:
        low, high = (f"{length:.3g}" for length in (lengths.min(), lengths.max()))
        size = f"its length is {low}" if low == high else f"its length runs from {low} to {high}"
        return size, bool(errors[FLAT].max() > 0.1)
    if "normal_map" in evidence.makeup.vectors[vector] and not _is_normalized(vector):
        return "filtering shortens a normal map's vectors wherever neighboring texels differ", False
    if len(lengths) and np.ptp(lengths) > _NOISE and errors.max() > _NOISE:
        return "interpolation shortens it between vertices that disagree", False
    scaled = _errors(evidence.stretched, vector) - errors
    return (
        ("its length changes when the model is scaled", False) if scaled.max() > _ROUNDED else None
    )


def _is_normalized(vector: Value) -> bool:
    """Or rebuilt, as when z is worked out from x and y."""
    return any(v.op in ("normalize", "sqrt", "reflect") for v in lineage(vector)) or not any(
        v.op in ("+", "-") for v in lineage(vector)
    )


def _same_length(vector: Value) -> Iterator[Value]:
    """A vector, and its earlier forms in the same stage that are just as long."""
    link: Value | None = vector
    while link:
        yield link
        is_plain = link.op in ("assign", "read", "negate", "swizzle", "construct")
        link = link.arguments[0] if link.op == "reflect" else carried(link) if is_plain else None


def _root(evidence: Evidence, vector: Value) -> Value:
    return list(_same_length(vector))[-1]


def _patches(evidence: Evidence, offender: _Offender) -> Iterator[Patch]:
    writer, users = evidence.writer, evidence.graph.users
    stores = [v for v in _same_length(offender.vector) if v.op == "assign" and is_named(v)]
    for store in reversed(stores):
        is_measured = any(
            u.op in ("length", "dot") and len(set(u.arguments)) == 1 for u in users[store]
        )
        if not is_parameter(store) and not is_measured and store.type.rows == 3:
            yield (writer.stored(store, "normalize({})".format),)
            break
    if not application(offender.vector):
        yield tuple(
            writer.operand(use, operand, "normalize({})".format) for use, operand in offender.uses
        )
