"""Results that GLSL leaves undefined, variables that are never set, and alpha."""

from collections.abc import Callable, Iterator

import numpy as np

from shadelab.diagnose.evidence import Evidence
from shadelab.diagnose.experiment.run import Run
from shadelab.diagnose.experiment.specimen import COUNT
from shadelab.diagnose.fault import Fault, Patch, Place
from shadelab.diagnose.reading.makeup import UNKNOWN
from shadelab.diagnose.reading.shapes import describe, holder
from shadelab.diagnose.reading.tracing import definition, follow
from shadelab.flow.graph import COPIES, Value, ancestors
from shadelab.scene.arrays import Array

_ROUNDING = 1e-3

#: For each operation: where its operands are outside its domain, and what to say of the first.
_DOMAINS: dict[str, tuple[Callable[..., Array], str]] = {
    "pow": (
        lambda x, y: (x < -_ROUNDING) | ((x == 0) & (y <= 0)),
        "a negative base, or 0 to the 0",
    ),
    "sqrt": (lambda x: x < -_ROUNDING, "a negative number"),
    "inversesqrt": (lambda x: x <= 0, "a number that is not positive"),
    "log": (lambda x: x <= 0, "a number that is not positive"),
    "log2": (lambda x: x <= 0, "a number that is not positive"),
    "asin": (lambda x: np.abs(x) > 1 + _ROUNDING, "a number outside -1..1"),
    "acos": (lambda x: np.abs(x) > 1 + _ROUNDING, "a number outside -1..1"),
    "normalize": (lambda x: (x == 0).all(axis=1, keepdims=True), "a vector of length 0"),
    "/": (lambda _, y: y == 0, "a divisor of 0"),
    "mod": (lambda _, y: y == 0, "a divisor of 0"),
    "clamp": (lambda _, low, high: low > high, "a lower bound above its upper bound"),
    "smoothstep": (lambda low, high, _: low >= high, "edges that do not rise"),
}
_MILD = ("clamp", "smoothstep")  # Every driver known gives what the formula does.


def undefined_value(evidence: Evidence) -> Iterator[Fault]:
    lights = {c.roles[1].targets[0] for c in evidence.cosines if c.kind == "diffuse"}
    runs = [
        evidence.base,
        *map(evidence.backlit, sorted(lights, key=evidence.roles.targets.index)[:2]),
    ]
    for value in evidence.suspects():
        if value not in evidence.reach.shading or not value.expression or value.op in COPIES:
            continue
        for run in runs[: 1 if evidence.specimen.from_behind else None]:
            if (found := _outside(run, value)) and (
                fault := _undefined(evidence, run, value, *found)
            ):
                yield fault
                evidence.spoil(value)
                break


def _outside(run: Run, value: Value) -> tuple[Array, str] | None:
    """The samples at which an operation goes wrong though its operands are sound."""
    if value.type.base != "float" or value.op == "constant":
        return None
    if value.op in _DOMAINS and not any(a.type.is_matrix for a in value.arguments):
        test, what = _DOMAINS[value.op]
        wrong = test(*(run[argument] for argument in value.arguments))
        samples = wrong[:, : 3 if value.op == "/" else None].any(axis=1) & run.known(value)
        if samples.any():
            return samples, f"is given {what}"
    samples = run.known(value) & ~_is_finite(run[value])
    for argument in value.arguments if samples.any() else ():
        samples = samples & (_is_finite(run[argument]) | (not argument.type.is_numeric))
    return (samples, "comes out as NaN or infinity") if samples.any() else None


def _is_finite(numbers: Array) -> Array:
    return np.asarray(np.isfinite(numbers.reshape(COUNT, -1)).all(axis=1))


def _undefined(
    evidence: Evidence, run: Run, value: Value, samples: Array, what: str
) -> Fault | None:
    culprits = value.arguments[1:] if value.op in ("/", "mod") else value.arguments
    if _rests_on_a_stand_in(evidence, value, culprits):
        return None

    def spreads(operand: Value, result: Value) -> Array | bool:
        """Infinity is well defined, and a later `min` or division may tame it."""
        is_infinite = np.isinf(run[operand].reshape(COUNT, -1)).any(axis=1)
        return result.type.base != "bool" and ~(is_infinite & _is_finite(run[result]))

    reached = follow(evidence.graph, evidence.reach.shading, run, value, samples, spreads)
    if evidence.graph.color not in reached:
        return None
    is_common = run is evidence.base and reached[evidence.graph.color].mean() > 0.02
    where = (
        "everywhere"
        if samples.all()
        else "on part of the surface"
        if is_common
        else "under some lights"
    )
    stores = [
        v
        for a in culprits
        for v in ancestors(a)
        if v.op == "assign" and v.type == a.type and holder(v) is v
    ]
    return Fault(
        "undefined-value",
        "error"
        if is_common and value.op not in _MILD
        else "note"
        if value.op == "smoothstep"
        else "warning",
        value.location,
        f"`{describe(value)}` {what} {where}; GLSL leaves the result undefined",
        "keep the operand within the function's domain, as with max(x, 0.0)",
        [definition(store) for store in stores[:4]],
        _guards(evidence, value),
        (describe(culprits[0]),),
    )


def _rests_on_a_stand_in(evidence: Evidence, value: Value, operands: tuple[Value, ...]) -> bool:
    """A real host gives other uniforms and texels than ours, so only the shader's own faults count."""
    made_of = frozenset().union(*(evidence.makeup.sources[a] for a in operands))
    if value.op == "pow" and (evidence.base[operands[0]] < 0).any():
        made_of = evidence.makeup.sources[operands[0]]
    if UNKNOWN in made_of or any(v.op == "builtin" for v in ancestors(*operands)):
        return True
    return bool(made_of) and not made_of & {"normal", "normal_map", "position"}


def _guards(evidence: Evidence, value: Value) -> Iterator[Patch]:
    codes = {"pow": "max({}, 0.0)", "sqrt": "max({}, 0.0)", "/": "max({}, 1e-4)"}
    codes |= dict.fromkeys(("asin", "acos"), "clamp({}, -1.0, 1.0)")
    if value.op in codes:
        operand = value.arguments[value.op == "/"]
        yield (evidence.writer.operand(value, operand, codes[value.op].format),)


def unset_values(evidence: Evidence) -> Iterator[Fault]:
    """Also notes an alpha that is unset or 0."""
    unset = _unset_components(evidence)
    for value in evidence.suspects() if not evidence.specimen.from_behind else ():
        if value.op in (*COPIES, "merge", "insert", "swizzle", "construct", "index"):
            continue
        for operand in value.arguments:
            if (
                operand in unset
                and (unset[operand][:, :3].any(axis=1) & evidence.base.known(value)).any()
            ):
                yield _never_set(evidence, operand, value)
                evidence.spoil(value)
    color, base = evidence.graph.color, evidence.base
    if not color or not evidence.is_sound(color):
        return
    drawn = ~np.any([np.zeros(COUNT, bool), *map(base.reached, evidence.graph.discards)], axis=0)
    missing = unset.get(color, np.zeros((COUNT, color.type.rows), bool))[drawn]
    is_unset = missing[:, :3].any(axis=1)
    if is_unset.all() and color.op == "merge":
        return  # A pass that the host chooses may write to another attachment.
    if is_unset.any() and not evidence.specimen.from_behind:
        yield _never_set(evidence, color, color)
    elif (
        color.type.rows == 3
        or missing[:, 3:].any()
        or (color.type.rows == 4 and (base[color][:, 3] == 0).all())
    ):
        how = "is 0" if color.type.rows == 4 and not missing.any() else "is never written"
        yield Fault(
            "output-alpha",
            "note",
            (color.origin if color.language == "hlsl" else color).location,
            f"the alpha of `{describe(color)}` {how}, so with blending, or in a saved picture, the surface may vanish",
            "write 1.0 to it",
        )


def _never_set(evidence: Evidence, operand: Value, user: Value) -> Fault:
    stores = [store for store in evidence.graph.users[user] if store.op == "assign"]
    name = describe(operand if holder(operand) or not stores else stores[0])  # As for `a += b`.
    sources = [v for v in ancestors(operand) if v.op == "undefined"]
    zero = "0.0" if evidence.writer.is_hlsl or operand.type.is_scalar else f"{operand.type}(0.0)"
    return Fault(
        "undefined-value",
        "error",
        user.location,
        f"`{name}` is used before it is set; some drivers give 0, and others anything",
        "give it a value on every path",
        [Place(source.location, "it is declared here, without a value") for source in sources],
        [
            (evidence.writer.word(source.location, name, f"{name} = {zero}"),)
            for source in sources[:1]
        ],
    )


def _unset_components(evidence: Evidence) -> dict[Value, Array]:
    """For each value that may hold some, which components are unset at which samples."""
    unset: dict[Value, Array] = {}
    base, order = evidence.base, evidence.graph.order
    for value in evidence.graph.values:
        if not (value.type.is_scalar or value.type.is_vector):
            continue
        if value.op == "undefined":
            unset[value] = np.ones((COUNT, value.type.rows), bool)
        if not any(argument in unset for argument in value.arguments):
            continue
        parts = [
            unset.get(a, np.zeros((COUNT, max(a.type.rows, 1)), bool)) for a in value.arguments
        ]
        if value.op in COPIES:
            unset[value] = parts[0]
        elif value.op == "swizzle":
            unset[value] = parts[0][:, value.components]
        elif value.op == "construct":
            unset[value] = np.hstack(parts * value.type.rows)[:, : value.type.rows]
        elif value.op == "insert" and value.components:
            unset[value] = parts[0].copy()
            unset[value][:, value.components] = parts[1]
        elif value.op == "merge" and {part.shape for part in parts} == {(COUNT, value.type.rows)}:
            unset[value] = np.zeros_like(parts[0])
            options = sorted(
                zip(value.arguments, parts, strict=True),
                key=lambda o: (o[0].op != "undefined", order[o[0]]),
            )
            for option, part in options:
                taken = base.reached(option.guards) | (option.op == "undefined")
                unset[value][taken] = part[taken]
    return unset
