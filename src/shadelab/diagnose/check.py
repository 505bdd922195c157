"""`check`: from a scene to a report."""

import logging
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields, replace

from shadelab.binding.bind import BoundShader, bind
from shadelab.diagnose import inventory
from shadelab.diagnose.examination import Examination, examine
from shadelab.diagnose.fault import Edit, Fault
from shadelab.diagnose.fixes import changed_lines, patched, try_patches
from shadelab.diagnose.report import RULES, SEVERITIES, Finding, Proof, Related, Report, Unchecked
from shadelab.diagnose.rules.assets import image_findings, mesh_findings
from shadelab.errors import ShaderError, log
from shadelab.gpu.device import Device
from shadelab.language.emit import emit
from shadelab.scene.scene import Object, Scene
from shadelab.scene.validation import one_of, require
from shadelab.shaders.builtin import as_shaders

_SILENCER = re.compile(r"(?://|/\*)\s*shadelab\s*:?\s*ignore\b([-\w\s,:=\[\]()]*)", re.IGNORECASE)


def check(scene: Scene, *, ignore: Collection[str] = ()) -> Report:
    """Run each object's shader on test surfaces, and report what is wrong, and where.

    `ignore` names rules to leave out. A shader that does not compile is a finding too.
    """
    require(isinstance(scene, Scene), "`check` takes a Scene; make one with `shadelab.load`")
    ignore = [ignore] if isinstance(ignore, str) else ignore
    for rule in ignore:
        one_of("ignore", rule, RULES)
    reports: list[Report] = []
    seen: dict[object, BoundShader | None] = {}
    with Device() as device:
        for obj in scene.objects:
            for subject in _subjects(obj):
                if (key := _program_key(subject)) not in seen:
                    report, seen[key] = _check_shader(device, subject, ignore)
                    reports.append(report)
                bound = seen[key] if obj.shaders else None
            found = (*mesh_findings(obj, bound), *image_findings(obj, bound)) if obj.parts else ()
            reports.append(Report(tuple(f for f in found if f.rule not in ignore)))
    return _joined(reports)


def _subjects(obj: Object) -> list[Object]:
    """The object, with any built-in shading in the form of a user's shader."""
    if obj.shaders:
        return [obj]
    shadings = dict.fromkeys(part.shading for part in obj.parts)
    return [replace(obj, shaders=as_shaders(shading)) for shading in shadings]


def _program_key(obj: Object) -> object:
    assert obj.shaders
    return obj.shaders.files, repr((obj.shaders.defines, obj.bind, obj.uniforms))


def _check_shader(
    device: Device, obj: Object, ignore: Collection[str]
) -> tuple[Report, BoundShader | None]:
    assert obj.shaders
    try:
        bound = bind(obj)
    except ShaderError as error:
        return _not_compiled(error), None
    try:
        examination = _examine(device, obj, bound)
    except ShaderError as refusal:
        # The recorder holds all of the shader's code, so the shader alone need not be compiled first.
        try:
            device.compile({stage: emit(bound.program, stage) for stage in bound.program.units})
        except ShaderError as error:
            return _not_compiled(error), None
        return _not_exercised(
            obj, bound, f"the driver refused it once instrumented: {refusal.diagnostics[0].message}"
        ), bound
    if why := _why_not_exercised(examination):
        return _not_exercised(obj, bound, why), bound

    sources = bound.program.sources
    faults = [
        f for f in examination.faults if f.rule not in ignore and not _is_silenced(f, sources)
    ]

    def mended(edits: Sequence[Edit]) -> Object:
        assert obj.shaders
        return replace(obj, shaders=patched(obj.shaders, sources, edits))

    def faults_with(edits: Sequence[Edit]) -> list[Fault]:
        copy = mended(edits)
        with _quiet():
            left = _examine(device, copy, bind(copy)).faults
        return [f for f in left if f.rule not in ignore and not _is_silenced(f, sources)]

    try_patches(faults, faults_with)
    proofs = {f: Proof(obj, mended(f.cure) if f.cure else None, f.shown) for f in faults}
    return Report(
        tuple(_finding(fault, sources, proof) for fault, proof in proofs.items()),
        tuple(inventory.variables(examination.evidence)),
        tuple(inventory.bindings(bound)),
        tuple(inventory.unchecked(bound, examination)),
        tuple(a for evidence in examination.evidence for a in inventory.assumptions(evidence)),
        sources,
    ), bound


def _examine(device: Device, obj: Object, bound: BoundShader) -> Examination:
    materials = [obj.material, *(part.material for part in obj.parts)]
    return examine(device, bound, any(m.normal_space == "object" for m in materials))


@contextmanager
def _quiet() -> Iterator[None]:
    """A patched copy would repeat the original's warnings."""

    def never(_: logging.LogRecord) -> bool:
        return False

    log.addFilter(never)
    try:
        yield
    finally:
        log.removeFilter(never)


def _why_not_exercised(examination: Examination) -> str | None:
    evidence = examination.evidence[0]
    if evidence.graph.color is None:
        return "the fragment stage writes no color"
    if not any(each.base.is_drawn for each in examination.evidence):
        return "no fragment was drawn"
    cosines = [value for value in evidence.reach.shading if value.op == "dot"]
    ran = any(e.base.known(value).any() for e in examination.evidence for value in cosines)
    if cosines and not ran:
        return (
            f"none of its lighting ran in any scene tried, as at {min(v.location for v in cosines)}"
        )
    return None


def _not_exercised(obj: Object, bound: BoundShader, why: str) -> Report:
    assert obj.shaders
    file, fix = str(obj.shaders.files[-1].path), "give its uniforms values with --set or --bind"
    finding = Finding("not-exercised", "warning", file, 1, f"nothing was checked: {why}", fix)
    return Report((finding,), (), tuple(inventory.bindings(bound)), (Unchecked("the shader", why),))


def _not_compiled(error: ShaderError) -> Report:
    errors = [d for d in error.diagnostics if d.severity == "error"] or error.diagnostics[:1]
    notes = [d for d in error.diagnostics if d.severity == "note"]
    related = tuple(Related(d.location.file, d.location.line, d.message) for d in notes[:4])
    lines: dict[str, dict[int, str]] = {}
    for diagnostic in errors:
        lines.setdefault(diagnostic.location.file, {})[diagnostic.location.line] = (
            diagnostic.source_line
        )
    return Report(
        tuple(
            Finding(
                "compile-error", "error", d.location.file, d.location.line, d.message, "", related
            )
            for d in errors
        ),
        unchecked=(Unchecked("the shader", "it does not compile"),),
        _sources={
            file: "\n".join(known.get(n + 1, "") for n in range(max(known)))
            for file, known in lines.items()
        },
    )


def _is_silenced(fault: Fault, sources: Mapping[str, str]) -> bool:
    """By a comment on the finding's line, alone on the line above it, or on a related line."""
    for location in (fault.location, *(place.location for place in fault.related)):
        lines = ["", *sources.get(location.file, "").split("\n")]
        above, own = (lines[location.line - 1 : location.line + 1] + ["", ""])[:2]
        for comment in filter(None, [_SILENCER.search(own), _SILENCER.match(above.strip())]):
            named = set(re.findall(r"\w+(?:-\w+)+", comment[1].lower().replace("_", "-")))
            if fault.rule in named or (not named and location is fault.location):
                return True
    return False


def _finding(fault: Fault, sources: Mapping[str, str], proof: Proof) -> Finding:
    here, fix = fault.location, fault.advice
    related = {(p.location.file, p.location.line): p.message for p in fault.related}
    if fault.cure:
        lines = changed_lines(sources, fault.cure)
        fix = "\n".join(lines.values())
        changed = [
            (at.file, at.line) for at in lines if (at.file, at.line) != (here.file, here.line)
        ]
        related = {
            place: related.get(place, "this line must change") for place in changed
        } | related
    places = tuple(Related(*place, message) for place, message in related.items())[:4]
    return Finding(
        fault.rule,
        fault.severity,
        here.file,
        here.line,
        fault.message,
        fix,
        places,
        bool(fault.cure),
        proof,
    )


def _joined(reports: Iterable[Report]) -> Report:
    reports = list(reports)
    lists = {
        field.name: tuple(
            dict.fromkeys(row for report in reports for row in getattr(report, field.name))
        )
        for field in fields(Report)
        if field.name != "_sources"
    }
    lists["findings"] = tuple(sorted(lists["findings"], key=lambda f: SEVERITIES.index(f.severity)))
    return Report(
        **lists, _sources={k: v for report in reports for k, v in report._sources.items()}
    )
