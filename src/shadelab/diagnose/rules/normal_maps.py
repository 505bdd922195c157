"""Normal maps: their decoding, and the frame that turns their vectors."""

from collections.abc import Iterator

import numpy as np

from shadelab.diagnose.evidence import Evidence
from shadelab.diagnose.experiment import variations
from shadelab.diagnose.experiment.run import Run
from shadelab.diagnose.fault import Fault, Place
from shadelab.diagnose.reading.shapes import application, describe, is_named, is_transform
from shadelab.diagnose.reading.tracing import behind, definition, trail
from shadelab.flow.graph import COPIES, Value, ancestors
from shadelab.scene.arrays import dot

_ARITHMETIC = {"+", "-", "*", "/", "negate", "mix", "pow", "fma"}
_PLUMBING = {*COPIES, "swizzle", "construct", "insert", "merge"}


def normal_map_range(evidence: Evidence) -> Iterator[Fault]:
    """A decoded x or y is in proportion to the true one, whichever way the map's normal leans."""
    # A pass over the screen reads its normals from a buffer, which may well hold -1..1.
    draws_a_mesh = any(m == "normal" or m.startswith("clip_from") for m in evidence.meanings)
    if "normal_map" not in evidence.meanings or not draws_a_mesh:
        return
    other = evidence.run(variations.rechosen(evidence.specimen, evidence.specimen.map_space))
    texels: dict[Value, Value] = {}  # What is still a color or its decoding, and its lookup.
    for value in evidence.suspects():
        read = next((a for a in value.arguments if a in texels), None)
        if value.op.startswith("tex") and evidence.makeup.vectors[value] == {"normal_map"}:
            texels[value] = value
        elif not read or value not in evidence.reach.shading:
            continue
        elif not _uses_as_a_vector(evidence, value, texels):
            if value.op in _ARITHMETIC | _PLUMBING:
                texels[value] = texels[read]
        elif _holds_x_or_y(read) and not _is_centered(evidence, other, read):
            yield _undecoded(evidence, texels, read, value)
            evidence.spoil(texels[read])


def _uses_as_a_vector(evidence: Evidence, value: Value, texels: dict[Value, Value]) -> bool:
    if value.op in ("normalize", "dot", "reflect", "cross") or application(value):
        return True
    return any(a not in texels and evidence.roles.letter(a) for a in value.arguments)


def _holds_x_or_y(value: Value) -> bool:
    return value.type.is_vector or (value.origin.op == "swizzle" and value.origin.components[0] < 2)


def _is_centered(evidence: Evidence, other: Run, value: Value) -> bool:
    base = evidence.base
    samples = base.exact(value) & other.exact(value)
    before, after = base[value][samples], other[value][samples]
    ratios = (other.specimen.map_normal / base.specimen.map_normal)[:2]
    with np.errstate(all="ignore"):
        found = [(np.abs(after / before / ratio - 1) < 0.08).all(axis=0).any() for ratio in ratios]
    return not samples.any() or (any(found) if value.type.is_scalar else all(found))


def _undecoded(
    evidence: Evidence, texels: dict[Value, Value], operand: Value, user: Value
) -> Fault:
    lookup, steps = texels[operand], [value for value in ancestors(operand) if value in texels]
    stores = [value for value in steps if value.op == "assign" and is_named(value)]
    decoding = [value for value in steps if value.op in _ARITHMETIC]
    picked = next((v for v in reversed(steps) if v.op == "swizzle" and v.type.rows > 2), lookup)
    is_whole = all(u.op in ("assign", "normalize") for u in evidence.graph.users[picked])
    decoded = "{} * 2.0 - 1.0" if is_whole else "({} * 2.0 - 1.0)"
    return Fault(
        "normal-map-range",
        "error",
        (decoding or [lookup])[0].location,
        f"the texel of `{describe(lookup.arguments[0])}` is used as a vector, "
        "but its 0..1 has not been made -1..1",
        "decode it first: texel * 2.0 - 1.0",
        [
            *map(definition, stores),
            Place(user.location, "it is used as a vector here"),
            Place(lookup.location, "it is read here"),
        ],
        [(evidence.writer.expression(picked, decoded.format),)] if not decoding else [],
        (describe(operand),),
    )


def tangent_frame(evidence: Evidence) -> Iterator[Fault]:
    """The frame's columns must be T, B and N, and stay so when the map is mirrored."""
    if "normal_map" not in evidence.meanings or evidence.specimen.from_behind:
        return
    roles = evidence.roles
    for value in evidence.suspects():
        if value not in evidence.reach.shading:
            continue
        letters = [roles.letter(argument) for argument in value.arguments]
        if value.op == "construct" and is_transform(value) and len(letters) == 3 and all(letters):
            if letters != ["T", "B", "N"] and set(letters) <= {"T", "B", "N"}:
                yield _misordered(evidence, value, letters)
                evidence.spoil(value)
    yield from _bitangents(evidence)


def _misordered(evidence: Evidence, frame: Value, letters: list[str | None]) -> Fault:
    by_letter = {letter: describe(a, 9) for letter, a in zip(letters, frame.arguments, strict=True)}
    wanted = [by_letter.get(letter, "") for letter in "TBN"]
    edits = [
        evidence.writer.operand(frame, column, lambda _, code=code: code)
        for column, code in zip(frame.arguments, wanted, strict=True)
    ]
    repeated = [
        a
        for a, letter, right in zip(frame.arguments, letters, "TBN", strict=True)
        if letter != right
    ]
    return Fault(
        "tangent-frame",
        "error",
        frame.location,
        f"the columns of `{describe(frame)}` are {', '.join(map(str, letters))}",
        "a normal map's x, y and z go with the tangent, the bitangent and the normal, in that order",
        [place for column in repeated for place in trail(column)],
        [tuple(edits)] if all(wanted) else [],
    )


def _bitangents(evidence: Evidence) -> Iterator[Fault]:
    """Judge each where it is last a vector of its own, after any sign has been applied."""
    roles, users = evidence.roles, evidence.graph.users
    made = [
        v for v in evidence.suspects() if v in evidence.reach.shading and roles.letter(v) == "B"
    ]
    ends = [v for v in made if any(_takes_into_the_frame(evidence, user) for user in users[v])]
    ends = [
        v
        for v in ends
        if "tangent" in evidence.makeup.vectors[v] and any(a.op == "cross" for a in behind(v))
    ]
    if not ends:
        return
    mirror = evidence.run(variations.mirrored(evidence.specimen))
    for end in ends[:1]:
        samples = mirror.exact(end)
        truth = mirror.specimen.world_from_tangent[..., 1]
        sign = np.sign(dot(roles.direction_world(end, mirror), truth)[samples].mean())
        cross = next(v for v in behind(end) if v.op == "cross")
        if sign != roles.of[end].signs[0]:
            if _bumps_differ(evidence, mirror):
                yield _ignores_handedness(evidence, end, cross)
        elif sign < 0 and not evidence.bound.flip_v and not _bumps_are_true(evidence):
            yield Fault(
                "tangent-frame",
                "warning",
                cross.location,
                f"the bitangent `{describe(end)}` points against v, so a map with green up is lit upside down",
                "the bitangent is cross(normal, tangent) * tangent.w",
                trail(end),
                [
                    (
                        evidence.writer.expression(
                            cross,
                            lambda _: (
                                f"cross({describe(cross.arguments[1], 9)}, {describe(cross.arguments[0], 9)})"
                            ),
                        ),
                    )
                ],
            )


def _takes_into_the_frame(evidence: Evidence, user: Value) -> bool:
    is_weighed = user.op == "*" and "normal_map" in evidence.makeup.sources[user]
    is_column = user.op == "construct" and user.type.is_matrix
    is_axis = user.op == "dot" and any(
        evidence.roles.letter(a) not in ("T", "B", "N") for a in user.arguments
    )
    return user in evidence.reach.shading and (
        is_weighed or is_column or is_axis or user.op == "swizzle"
    )


def _bumped(evidence: Evidence) -> list[Value]:
    """The dot products that light the map's normal."""
    return [
        c.value for c in evidence.cosines if "normal_map" in evidence.makeup.sources[c.operands[0]]
    ]


def _bumps_differ(evidence: Evidence, mirror: Run) -> bool:
    base = evidence.base
    products = _bumped(evidence)
    return not products or any(
        np.abs(base[v] - mirror[v])[base.exact(v) & mirror.exact(v)].max(initial=0) > 0.02
        for v in products
    )


def _bumps_are_true(evidence: Evidence) -> bool:
    """A shader may turn the bitangent round, and the map's green too."""
    return any(
        evidence.roles.letter(v) == "N"
        and evidence.spaces.of[v] != "tangent"
        and "normal_map" in evidence.makeup.sources[v]
        and np.nanmin(
            dot(evidence.roles.direction_world(v), evidence.specimen.mapped_normal_world)[
                evidence.base.exact(v)
            ]
        )
        > 0.999
        for v in evidence.reach.shading
    )


def _ignores_handedness(evidence: Evidence, bitangent: Value, cross: Value) -> Fault:
    tangent = next(v for v in behind(cross) if evidence.makeup.meaning.get(v) == "tangent")
    holders = [
        v
        for v in behind(cross)
        if is_named(v)
        and v.type.rows == 4
        and v.stage == cross.stage
        and "tangent" in evidence.makeup.vectors[v]
    ]
    return Fault(
        "tangent-frame",
        "warning",
        cross.location,
        f"the bitangent `{describe(bitangent)}` ignores the tangent's handedness, "
        "so bumps are lit from the wrong side where UVs are mirrored",
        "multiply the cross product by the tangent's w"
        + f", and declare `{tangent.name}` with four components" * (tangent.type.rows < 4),
        [*trail(bitangent)],
        [
            (evidence.writer.expression(cross, lambda code, name=v.name: f"{code} * {name}.w"),)
            for v in holders[:1]
        ],
    )
