"""A light, view or reflection vector is reversed, or aims at the wrong place."""

from collections import defaultdict
from collections.abc import Iterator
from math import prod

import numpy as np

from shadelab.diagnose.evidence import Evidence
from shadelab.diagnose.fault import Fault, Patch, Place
from shadelab.diagnose.reading.cosines import Cosine
from shadelab.diagnose.reading.roles import Role
from shadelab.diagnose.reading.shapes import describe, holder
from shadelab.diagnose.reading.tracing import behind, lineage, trail
from shadelab.diagnose.writer import negated, tight
from shadelab.flow.graph import Value

_WAYS = {
    "light": ("points away from the light", "it must lead from the surface to the light"),
    "eye": ("points away from the eye", "it must lead from the surface to the eye"),
    "N": ("points into the surface", "a normal must point out of the surface"),
    "R": (
        "is the reverse of the reflected ray",
        "`reflect` takes the ray that arrives: reflect(-toLight, normal)",
    ),
    "H": (
        "is not halfway between the light and the eye",
        "add the direction toward the light to the direction toward the eye",
    ),
}


def reversed_vectors(evidence: Evidence) -> Iterator[Fault]:
    """A product is reversed only if none of its kind is right, so two-sided lighting passes."""
    if evidence.specimen.from_behind:
        return
    kinds: defaultdict[object, list[Cosine]] = defaultdict(list)
    for cosine in evidence.cosines:
        lights = frozenset().union(*(evidence.makeup.lights[a] for a in cosine.operands))
        if cosine.kind != "other" and _verdicts(evidence, cosine):
            kinds[cosine.kind, lights, cosine.roles[1].letter].append(cosine)
    wrong = [g[0] for g in kinds.values() if not any(any(_verdicts(evidence, c)) for c in g)]
    blamed: set[Value] = set()
    for cosine in sorted(wrong, key=lambda cosine: cosine.kind != "diffuse"):
        culprit = _culprit(evidence, cosine)
        is_on_purpose = evidence.roles.letter(culprit) == "N" and evidence.setting.switches
        if (
            evidence.is_sound(cosine.value)
            and not is_on_purpose
            and blamed.isdisjoint(behind(cosine.operands[0]))
            and blamed.isdisjoint(behind(cosine.operands[1]))
        ):
            yield _reversed(evidence, cosine, culprit)
        blamed.update(
            v
            for v in lineage(culprit)
            if v.op not in ("input", "varying") and _is_backwards(evidence, v)
        )
        evidence.spoil(cosine.value)


def _verdicts(evidence: Evidence, cosine: Cosine) -> list[bool]:
    """For each use that depends on the sign, whether the sign is right."""
    senses = [role.senses for role in cosine.roles]
    if not all(all(each) for each in senses):
        return []
    is_broken = any(len(set(each)) > 1 for each in senses)
    sign = prod(each[0] for each in senses)
    verdicts = []
    for use in (use for use in cosine.uses if use.sign):
        if is_broken:
            verdicts.append(False)
        elif use.offset and cosine.kind == "facing":  # `1 - n.v` is a rim, and so is `1 + n.i`.
            numbers = evidence.base[use.operand][evidence.base.exact(use.operand)]
            verdicts.append(
                sign > 0
                or not (use.sign > 0 > sign * use.sign or (numbers > 1).all())
                or bool(((numbers >= 0) & (numbers <= 1)).all())
            )
        else:
            verdicts.append(sign * use.sign > 0 or (use.offset and sign > 0))
    return verdicts


def _is_backwards(evidence: Evidence, vector: Value) -> bool:
    role = evidence.roles.of.get(vector)
    return role is not None and min(role.senses) < 0


def _culprit(evidence: Evidence, cosine: Cosine) -> Value:
    backwards = [operand for operand in cosine.operands if _is_backwards(evidence, operand)]
    return backwards[-1] if backwards else cosine.operands[1]


def _way(role: Role) -> tuple[str, str]:
    if role.letter == "A":
        return _WAYS["eye" if role.targets[0].what == "eye" else "light"]
    return _WAYS[role.letter]


def _reversed(evidence: Evidence, cosine: Cosine, culprit: Value) -> Fault:
    how, advice = _way(evidence.roles.of[culprit])
    effect = {
        "diffuse": "the wrong side is lit",
        "highlight": "the highlight is in the wrong place",
    }
    turns = [
        v
        for v in behind(culprit)
        if v.op in ("-", "+", "negate", "reflect") and v in evidence.roles.of
    ]
    turns.sort(key=lambda value: not _is_backwards(evidence, value))
    related = [
        Place(v.location, f"`{describe(v)}` {_way(evidence.roles.of[v])[0]}")
        for v in turns
        if _is_backwards(evidence, v) and v.op != "negate"
    ]
    lights = evidence.makeup.lights
    siblings = [c for c in evidence.cosines if c.kind == "diffuse" and c is not cosine]
    for other in siblings:
        if lights[other.operands[1]] & frozenset().union(*(lights[a] for a in cosine.operands)):
            related += [
                *list(trail(culprit))[:2],
                Place(other.value.location, "the diffuse term sets which way the light is taken"),
                *trail(other.operands[1]),
            ]
            break
    others = [place for operand in cosine.operands for place in trail(operand)]
    return Fault(
        "wrong-direction",
        "error",
        cosine.value.location,
        f"`{describe(culprit)}` {how}"
        + (f", so {effect[cosine.kind]}" if cosine.kind in effect else ""),
        advice,
        [*related, *trail(culprit), *others],
        _flips(evidence, cosine, culprit, turns),
        (describe(culprit),),
    )


def _flips(
    evidence: Evidence, cosine: Cosine, culprit: Value, turns: list[Value]
) -> Iterator[Patch]:
    writer = evidence.writer
    for value in reversed([v for v in turns if _is_backwards(evidence, v)]):
        first, last = value.arguments[0], value.arguments[-1]
        if value.op == "negate":
            yield (writer.expression(value, negated),)
        elif value.op == "reflect":
            yield (writer.operand(value, first, negated),)
        elif evidence.roles.letter(value) == "H":
            sign = "+" if value.op == "-" else "-"
            kept = _is_backwards(evidence, first) and _is_backwards(evidence, last) != (
                value.op == "-"
            )
            if _is_backwards(evidence, first) and not kept:
                yield (writer.operand(value, first, negated),)
            else:
                code = f"{describe(first, 9)} {sign} {tight(describe(last, 9))}"
                yield (writer.expression(value, lambda _, code=code: code),)
        elif value.op == "-":
            edits = [writer.operand(value, operand, str) for operand in (first, last)]
            if edits[0] and edits[1]:
                yield edits[0]._replace(text=edits[1].text), edits[1]._replace(text=edits[0].text)
    yield (writer.operand(cosine.value, culprit, negated),)


def misaimed_vectors(evidence: Evidence) -> Iterator[Fault]:
    for value in evidence.suspects():
        if value in evidence.reach.shading and value.op in ("dot", "reflect", "+"):
            fault = _wrong_mirror(evidence, value) or _stray(evidence, value)
            if fault:
                yield fault
                evidence.spoil(value)
    for cosine in evidence.cosines:
        if evidence.is_sound(cosine.value):
            if fault := _eye_at_origin(evidence, cosine) or _no_highlight(evidence, cosine):
                yield fault
                for operand in cosine.operands:
                    evidence.spoil(
                        operand if evidence.roles.letter(operand) != "N" else cosine.value
                    )


def _wrong_mirror(evidence: Evidence, value: Value) -> Fault | None:
    role = evidence.roles.of.get(value.arguments[1]) if value.op == "reflect" else None
    if not role or role.letter != "A" or role.targets[0].what not in ("light", "eye"):
        return None
    ray, mirror = value.arguments
    edits = [evidence.writer.operand(value, operand, str) for operand in (ray, mirror)]
    first, second = edits
    swaps = []
    if first and second:
        swaps = [
            (first._replace(text=change(second.text)), second._replace(text=first.text.lstrip("-")))
            for change in (str, negated)
        ]
    return Fault(
        "wrong-direction",
        "error",
        value.location,
        f"`{describe(ray)}` is mirrored in `{describe(mirror)}`, which is not the normal",
        _WAYS["R"][1],
        trail(mirror),
        swaps,
    )


def _stray(evidence: Evidence, value: Value) -> Fault | None:
    """A vector that stands where L or V belongs, is neither, and has a reason not to be."""
    letters = [evidence.roles.letter(argument) for argument in value.arguments]
    is_unit_aim = value.op == "+" and any(
        letter == "A" and any(v.op == "normalize" for v in lineage(argument))
        for letter, argument in zip(letters, value.arguments, strict=True)
    )
    if not (is_unit_aim or (value.op != "+" and {"N", "R"} & set(letters))):
        return None
    for operand in value.arguments:
        role = evidence.roles.of.get(operand)
        if operand in evidence.spaces.of and (
            not role or any(t.what == "fixed" for t in role.targets)
        ):
            for link in behind(operand):
                if cause := _cause(evidence, link, operand):
                    rule, why, advice = cause
                    return Fault(
                        rule,
                        "warning" if link.op == "normalize" else "error",
                        link.location,
                        f"`{describe(operand)}` aims at the wrong place: {why}",
                        advice,
                        [
                            Place(value.location, "it is used as a direction here"),
                            *trail(link),
                            *trail(operand),
                        ],
                        _aims(evidence, link),
                        (describe(operand),),
                    )
    return None


def _cause(evidence: Evidence, value: Value, user: Value) -> tuple[str, str, str] | None:
    makeup, rule = evidence.makeup, "wrong-direction"
    kinds = [makeup.kind.get(argument) for argument in value.arguments]
    names = [describe(argument) for argument in value.arguments]
    advice = "subtract the surface's position from the light's or the eye's, and normalize"
    on_surface = "position" in makeup.vectors[value]
    if value.op == "+" and kinds == ["point", "point"]:
        return rule, f"`{names[0]}` and `{names[1]}` are points, and are added", advice
    if value.op == "-" and kinds == ["point", "point"] and not on_surface:
        if "eye_position" in makeup.vectors[value] and "position" not in makeup.vectors[user]:
            return rule, f"neither `{names[0]}` nor `{names[1]}` is on the surface", advice
    if (
        value.op == "-"
        and set(kinds) == {"point", "normal"}
        and "position" not in makeup.vectors[user]
    ):
        return rule, f"`{describe(value)}` takes a normal for a position", advice
    if value.op == "normalize" and kinds == ["point"] and not on_surface:
        if not makeup.vectors[value] & {"light_position", "eye_position"}:
            return (
                "translated-direction",
                f"`{names[0]}` was moved as a point, with w = 1",
                "give a direction w = 0",
            )
        if not any((named := holder(v)) and named.name.startswith("gl_") for v in lineage(value)):
            return (
                rule,
                f"`{names[0]}` is a point, and only far away does it pass for a direction",
                advice,
            )
    if _lost_translation(evidence, value) and _meets_true_point(evidence, value, user):
        why = f"the point `{describe(value)}` is moved as a direction, without the translation"
        return rule, why, "move a point by the whole 4 x 4 matrix, with w = 1"
    return None


def _lost_translation(evidence: Evidence, value: Value) -> bool:
    if value.op != "*" or evidence.makeup.kind.get(value) != "point":
        return False
    moved = next((a for a in value.arguments if a.type.is_vector), value)
    source, target = evidence.spaces.of.get(moved), evidence.spaces.of.get(value)
    if source == target or not {source, target} <= {"object", "world", "view"}:
        return False
    assert source and target
    samples, specimen = evidence.base.exact(value, moved), evidence.specimen
    before = specimen.directions_world(evidence.base[moved], source)[samples]
    after = specimen.directions_world(evidence.base[value], target)[samples]
    return bool(samples.any()) and np.allclose(before, after, atol=1e-3)


def _meets_true_point(evidence: Evidence, point: Value, user: Value) -> bool:
    """Two points that lose the same translation still have the right difference."""
    return sum(_lost_translation(evidence, link) for link in behind(user)) == 1 and not any(
        link.op == "+"
        and point in lineage(link.arguments[0])
        and "world_from_object" in evidence.makeup.vectors[link.arguments[1]]
        for link in behind(user)
    )


def _aims(evidence: Evidence, link: Value) -> Iterator[Patch]:
    writer = evidence.writer
    if link.op == "+":
        ends = sorted(link.arguments, key=lambda a: "position" in evidence.makeup.vectors[a])
        yield (writer.expression(link, lambda _: " - ".join(describe(end, 9) for end in ends)),)
    for value in lineage(link) if link.op in ("*", "normalize") else ():
        if value.op == "construct" and value.type.rows == 4:
            w = "1.0" if link.op == "*" else "0.0"
            yield (writer.operand(value, value.arguments[-1], lambda _, w=w: w),)


def _eye_at_origin(evidence: Evidence, cosine: Cosine) -> Fault | None:
    """A light may sit at the origin, so this needs a shader whose light is elsewhere."""
    targets = [target for role in cosine.roles for target in role.targets]
    diffuse = {c.roles[1].targets[0].what for c in evidence.cosines if c.kind == "diffuse"}
    whats = {target.what for target in targets}
    if "origin" not in whats or "eye" in whats or not diffuse & {"light", "fixed"}:
        return None
    if cosine.kind not in ("highlight", "diffuse") or (
        cosine.kind == "diffuse" and not any(u.offset for u in cosine.uses)
    ):
        return None
    aims = [v for a in cosine.operands for v in behind(a) if evidence.roles.letter(v) == "A"]
    vector = next(v for v in aims if evidence.roles.of[v].targets[0].what == "origin")
    space = evidence.spaces.of[vector]
    turn = next((v for v in lineage(vector) if v.op in ("negate", "-")), vector)
    return Fault(
        "wrong-direction",
        "error"
        if evidence.meanings & {"view_from_world", "eye_position", "view_from_object"}
        else "warning",
        turn.location,
        f"`{describe(vector)}` aims at the origin of {space} space; the eye is there only in view space",
        f"subtract the position from the eye's, given in {space} space, or light in view space",
        [
            *list(trail(vector))[:3],
            Place(cosine.value.location, "it is used as the view direction here"),
        ],
        shown=(describe(vector),),
    )


def _no_highlight(evidence: Evidence, cosine: Cosine) -> Fault | None:
    """What is raised to the shininess must depend on the normal, the light and the eye."""
    first, second = cosine.roles
    whats = {target.what for role in cosine.roles for target in role.targets}
    if (
        whats & {"fixed", "origin"}
        or cosine.kind == "cone"
        or "light" not in {t.what for t in evidence.roles.targets}
    ):
        return None
    pair = first.letter + second.letter
    if pair in ("NH", "RA") and whats == {"light", "eye"}:
        return None
    power = _power_of(evidence, cosine)
    if not power:
        return None
    a, b = (describe(operand) for operand in cosine.operands)
    return Fault(
        "wrong-direction",
        "error",
        cosine.value.location,
        f"the highlight is made from `{a}` and `{b}`, which are {first} and {second}",
        "a highlight compares N with H, or R with V",
        [place for operand in reversed(cosine.operands) for place in trail(operand)],
    )


def _power_of(evidence: Evidence, cosine: Cosine) -> Value | None:
    """The `pow` that raises this cosine, at most clamped, to the material's shininess."""
    if any(
        c.kind == "highlight" and {t.what for r in c.roles for t in r.targets} == {"light", "eye"}
        for c in evidence.cosines
    ):
        return None
    found = [cosine.value]
    for value in found:
        for user in evidence.graph.users[value]:
            if user.op == "pow" and user.arguments[0] is value:
                exponent = user.arguments[1]
                constant = exponent.origin.constant
                is_sharp = (
                    constant is not None
                    and constant.min() >= 8
                    and "R" in (r.letter for r in cosine.roles)
                )
                if is_sharp or "material_shininess" in evidence.makeup.sources[exponent]:
                    return user
            elif user.op in ("assign", "read", "max", "clamp", "abs"):
                found.append(user)
    return None
