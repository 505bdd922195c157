"""NaN, infinity, and operations whose result GLSL leaves undefined."""

from collections.abc import Callable, Iterator

import numpy as np

from shadelab.diagnose.evidence import Evidence
from shadelab.diagnose.experiment.run import Run
from shadelab.diagnose.experiment.specimen import COUNT
from shadelab.diagnose.fault import Fault, Patch
from shadelab.diagnose.reading.makeup import UNKNOWN
from shadelab.diagnose.reading.shapes import describe, is_named
from shadelab.diagnose.reading.tracing import definition, follow
from shadelab.diagnose.report import Severity
from shadelab.flow.graph import COPIES, Value, ancestors
from shadelab.scene.arrays import Array

_ROUNDING = 1e-3

#: For each operation: where its operands are outside its domain, and what to say of the first.
_DOMAINS: dict[str, tuple[Callable[..., Array], str]] = {
    "pow": (lambda x, y: (x < -_ROUNDING) | ((x == 0) & (y <= 0)), "a negative base"),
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

#: Drivers mostly give what the formula does, and people rely on that for `smoothstep`.
_MILD: dict[str, Severity] = {"clamp": "warning", "smoothstep": "note"}


def undefined_value(evidence: Evidence) -> Iterator[Fault]:
    lights = dict.fromkeys(c.roles[1].targets[0] for c in evidence.cosines if c.kind == "diffuse")
    runs = [evidence.base]
    if not evidence.specimen.from_behind:
        runs += map(evidence.backlit, list(lights)[:2])
    for value in evidence.suspects():
        is_computed = value.expression and value.op not in COPIES
        for run in runs if is_computed and value in evidence.reach.shading else ():
            found = _outside(run, value)
            if found and (fault := _undefined(evidence, run, value, *found)):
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
            is_zero = value.op == "pow" and not (run[value.arguments[0]][samples] < 0).any()
            return samples, "raises 0 to a power of 0 or less" if is_zero else f"is given {what}"
    samples = run.known(value) & ~run.finite(value)
    for argument in value.arguments if samples.any() else ():
        samples = samples & (run.finite(argument) | (not argument.type.is_numeric))
    return (samples, "comes out as NaN or infinity") if samples.any() else None


def _undefined(
    evidence: Evidence, run: Run, value: Value, samples: Array, what: str
) -> Fault | None:
    culprits = value.arguments[1:] if value.op in ("/", "mod") else value.arguments
    if _rests_on_a_stand_in(evidence, run, value, culprits):
        return None

    def spreads(operand: Value, result: Value) -> Array | bool:
        """Infinity is well defined, and a later `min` or division may tame it."""
        is_infinite = np.isinf(run[operand].reshape(COUNT, -1)).any(axis=1)
        return result.type.base != "bool" and ~(is_infinite & run.finite(result))

    reached = follow(run, evidence.reach.shading, value, samples, spreads)
    if evidence.graph.color not in reached:
        return None
    is_common = run is evidence.base and reached[evidence.graph.color].mean() > 0.02
    where = "on part of the surface" if is_common else "under some lights"
    where = "everywhere" if samples.all() else where
    stores = [v for v in ancestors(*culprits) if v.op == "assign" and is_named(v)]
    stores = [store for store in stores if store.type == culprits[0].type]
    return Fault(
        "undefined-value",
        _MILD.get(value.op, "error" if is_common else "warning"),
        value.location,
        f"`{describe(value)}` {what} {where}; GLSL leaves the result undefined",
        "keep the operand within the function's domain, as with max(x, 0.0)",
        [definition(store) for store in stores[:4]],
        _guards(evidence, value),
        (describe(culprits[0]),),
    )


def _rests_on_a_stand_in(
    evidence: Evidence, run: Run, value: Value, operands: tuple[Value, ...]
) -> bool:
    """A real host gives other uniforms and texels, so only the shader's own faults count."""
    made_of = frozenset().union(*(evidence.makeup.sources[a] for a in operands))
    if value.op == "pow" and (run[operands[0]] < 0).any():  # Whatever the exponent is.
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
