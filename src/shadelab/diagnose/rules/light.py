"""What a light does to a surface that faces away from it: nothing."""

from collections.abc import Iterator

import numpy as np

from shadelab.diagnose.evidence import Evidence
from shadelab.diagnose.experiment.run import Run
from shadelab.diagnose.fault import Fault, Patch, Place
from shadelab.diagnose.reading.cosines import Cosine
from shadelab.diagnose.reading.roles import Target
from shadelab.diagnose.reading.shapes import describe, holder, is_named, number
from shadelab.diagnose.reading.tracing import behind, follow
from shadelab.flow.graph import COPIES, Value
from shadelab.scene.arrays import Array, dot

_BEHIND = -0.15  # A soft edge may reach a little past the terminator.
_FAINT = 1e-4
_SHUT = 2e-3  # People clamp to a small number rather than to 0, to be able to divide.


def unclamped_light(evidence: Evidence) -> Iterator[Fault]:
    """Follow a negative cosine. Wrapped and hemisphere lighting lift it before it does harm."""
    for cosine in evidence.cosines:
        if cosine.kind not in ("diffuse", "highlight") or not evidence.is_sound(cosine.value):
            continue
        if all(
            use.at.op in ("max", "clamp", "abs", "pow") and not use.offset for use in cosine.uses
        ):
            if all(_stops_at_zero(use.at) for use in cosine.uses):
                continue
        run = evidence.backlit(cosine.roles[1].targets[0]) if cosine.kind == "diffuse" else None
        for each in filter(None, [run, evidence.base]):
            if fault := _subtracts(evidence, cosine, each):
                yield fault
                evidence.spoil(cosine.value)
                break


def _stops_at_zero(value: Value) -> bool:
    bounds = [number(argument) for argument in value.arguments[: 2 if value.op != "pow" else 0]]
    return value.op in ("abs", "pow") or any(bound is not None and bound >= 0 for bound in bounds)


def _subtracts(evidence: Evidence, cosine: Cosine, run: Run) -> Fault | None:
    def stays_negative(_: Value, result: Value) -> Array | bool:
        is_vector = any(v in evidence.spaces.of for v in (result, *result.arguments))
        is_amount = not is_vector and not result.op.startswith("tex")
        return is_amount and (run[result][:, :3] < -1e-3).reshape(len(run[result]), -1).any(axis=1)

    start = cosine.value
    if cosine.uses and cosine.uses[0].sign < 0 and not cosine.uses[0].offset:
        start = cosine.uses[0].operand
    graph, shading = evidence.graph, evidence.reach.shading
    reached = follow(graph, shading, run, start, run[start][:, 0] < -0.02, stays_negative)
    sums = [
        value for value in reached if value is not start and _is_a_sum(evidence, value, reached)
    ]
    if not sums and graph.color not in reached:
        return None
    name, a, b = _name(evidence, cosine.value), *map(describe, cosine.operands)
    effect = "subtracts light there" if sums else "will subtract from any light that is added"
    clamp = f"max({{}}, {'0' if evidence.writer.is_hlsl else '0.0'})".format
    return Fault(
        "unclamped-light",
        "error" if sums else "note",
        cosine.value.location,
        f"`{name}` is negative where `{a}` faces away from `{b}`, and {effect}",
        "clamp it: max(dot(n, l), 0.0)",
        [
            *(
                Place(use.at.location, "it is used here, still negative")
                for use in cosine.uses
                if use.at in reached
            ),
            *(Place(value.location, "it darkens the other terms here") for value in sums[:1]),
        ],
        [(evidence.writer.expression(start, clamp),)],
        (name,),
    )


def _is_a_sum(evidence: Evidence, value: Value, reached: dict[Value, Array]) -> bool:
    """Of lights. A constant that is added to a bare cosine only wraps it."""
    users = evidence.graph.users[value]
    if value.op != "+" or any(a in evidence.spaces.of for user in users for a in user.arguments):
        return False
    other = next((a for a in value.arguments if a not in reached), value.arguments[0])
    if number(other) == 0:
        return False
    made_of = evidence.makeup.sources[other]
    if value.type.is_scalar and not made_of & {"normal", "light_ambient", "material_ambient"}:
        return evidence.graph.color in reached
    return True


def _name(evidence: Evidence, value: Value) -> str:
    stores = [u for u in evidence.graph.users[value] if u.op == "assign" and is_named(u)]
    return stores[0].name if stores else describe(value)


def backlit_specular(evidence: Evidence) -> Iterator[Fault]:
    """Put the light behind the surface, and see whether the highlight still reaches the color."""
    if evidence.specimen.from_behind or not evidence.graph.color:
        return
    for cosine in evidence.cosines:
        if cosine.kind != "highlight" or not evidence.is_sound(cosine.value):
            continue
        lit = {c.roles[1].targets[0] for c in evidence.cosines if c.kind == "diffuse"}
        targets = [t for role in cosine.roles for t in role.targets if t.what != "eye" and t.sense]
        light = next((t for t in targets if t in lit), targets[0] if targets else None)
        # A diffuse term that is at fault may be what should have shut the highlight off.
        diffuse = [c for c in evidence.cosines if c.kind == "diffuse" and c.lights == cosine.lights]
        if not all(evidence.is_sound(c.value) for c in diffuse):
            continue
        if light and (reached := _shines(evidence, cosine, light)):
            yield _backlit(evidence, cosine, light, reached)


def _vectors(
    evidence: Evidence, cosine: Cosine, light: Target
) -> tuple[Value | None, Value | None]:
    """The shader's own N and L behind a highlight."""
    roles = evidence.roles.of
    vectors = [v for operand in cosine.operands for v in behind(operand) if v in roles]
    normal = next((v for v in vectors if roles[v].letter == "N"), None)
    return normal, next(
        (v for v in vectors if roles[v].letter == "A" and roles[v].targets == (light,)), None
    )


def _shines(evidence: Evidence, cosine: Cosine, light: Target) -> dict[Value, Array]:
    normal, to_light = _vectors(evidence, cosine, light)
    if not to_light or (normal and evidence.roles.of[normal].signs[0] < 0):
        return {}
    run = evidence.backlit(light)
    sense = evidence.roles.of[to_light].senses[0]
    facing = sense * dot(run.specimen.normal_world, evidence.roles.direction_world(to_light, run))
    sign = next((use.sign for use in cosine.uses if use.sign and not use.offset), 1)
    samples = (facing < _BEHIND) & (sign * run[cosine.value][:, 0] > 0.05)

    def still_shows(operand: Value, result: Value) -> Array | bool:
        size = np.abs(run[result][:, :3]).reshape(len(samples), -1).max(axis=1)
        shows = size > (_FAINT if result.op == "pow" else 0)
        if result.op == "*":
            other = next((a for a in result.arguments if a is not operand), operand)
            return shows & ~(np.abs(run[other]).reshape(len(samples), -1).max(axis=1) <= _SHUT)
        if result.op == "mix" and operand in result.arguments[:2]:
            return shows & (run[result.arguments[2]][:, 0] != 1 - result.arguments.index(operand))
        return shows

    graph = evidence.graph
    reached = follow(graph, evidence.reach.shading, run, cosine.value, samples, still_shows)
    return reached if graph.color in reached else {}


def _backlit(
    evidence: Evidence, cosine: Cosine, light: Target, reached: dict[Value, Array]
) -> Fault:
    order = sorted(reached, key=evidence.graph.order.__getitem__)
    power = next((v for v in order if v.op == "pow" and v.type.is_scalar), cosine.value)
    later = [v for v in order[order.index(power) :] if v.op not in COPIES and v.expression]
    tests = [guard.condition for value in (power, *later[:6]) for guard in value.guards]
    tests += [chooser for value in order for chooser in value.choosers]
    return Fault(
        "backlit-specular",
        "warning",
        power.location,
        f"the highlight `{_name(evidence, power)}` still shows when the light is behind the surface",
        "let the highlight through only where dot(n, l) > 0",
        [
            *(
                Place(t.location, "this test lets it through")
                for t in tests
                if t not in evidence.graph.loop_tests
            ),
            *(Place(value.location, "it passes through here") for value in later),
            Place(cosine.value.location, "its cosine does not know which side is lit"),
        ],
        _gates(evidence, cosine, light, power),
        (_name(evidence, power),),
    )


def _gates(evidence: Evidence, cosine: Cosine, light: Target, power: Value) -> Iterator[Patch]:
    normal, to_light = _vectors(evidence, cosine, light)
    named = (
        [v for v in behind(to_light) if holder(v) and evidence.roles.letter(v) == "A"]
        if to_light
        else []
    )
    if not normal or not named or power.op != "pow":
        return
    sign = "-" * (evidence.roles.of[named[0]].senses[0] < 0)
    test = f"dot({describe(normal, 9)}, {sign}{describe(named[0])}) > 0.0"
    is_whole = all(user.op == "assign" for user in evidence.graph.users[power])
    gate = f"{test} ? {{}} : 0.0" if is_whole else f"({test} ? {{}} : 0.0)"
    yield (evidence.writer.expression(power, gate.format),)
