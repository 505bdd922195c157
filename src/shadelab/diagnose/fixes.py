"""Trying patches on a copy of the shader. Only one that works is offered."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from shadelab.diagnose.fault import Edit, Fault
from shadelab.errors import Location, ShadelabError
from shadelab.scene.shaders import ShaderFile, Shaders

_MOST_TRIALS = 6  # Each compiles the shader again.


def try_patches(
    faults: Sequence[Fault], faults_with: Callable[[Sequence[Edit]], list[Fault]]
) -> None:
    """Set each fault's `cure`. Patches for several faults share a trial while that goes well."""
    waiting = {
        f: [tuple(filter(None, p)) for p in f.patches] for f in faults if f.severity != "note"
    }
    together = True
    for _ in range(_MOST_TRIALS):
        trial: dict[Fault, tuple[Edit, ...]] = {}
        for fault, patches in waiting.items():
            edits = [edit for patch in trial.values() for edit in patch]
            if patches and (together or not trial) and not _overlap([*edits, *patches[0]]):
                trial[fault] = patches[0]
            elif patches and _overlap(patches[0]):
                del patches[0]
        if not trial:
            return
        try:
            left = faults_with([edit for patch in trial.values() for edit in patch])
            new = [
                f
                for f in left
                if f.severity == "error" and not any(_same(f, old) for old in faults)
            ]
        except ShadelabError:
            left, new = list(faults), list(faults)
        if new and len(trial) > 1:  # There is no telling whose patch did it.
            together = False
            continue
        for fault, patch in trial.items():
            del waiting[fault][0]
            if not any(_same(fault, other) for other in left) and not _is_worse(fault, new):
                fault.cure, waiting[fault] = patch, []


def _same(fault: Fault, other: Fault) -> bool:
    return fault.key == other.key and (fault.rule != "not-normalized" or fault.shown == other.shown)


def _is_worse(fault: Fault, new: Sequence[Fault]) -> bool:
    """A cure may uncover a lesser fault that this one hid, but must not move it or mix spaces."""
    return any(
        other.rule in (fault.rule, "mixed-spaces", "tangent-frame", "matrix-order") for other in new
    )


def _overlap(edits: Iterable[Edit]) -> bool:
    return any(a.file == b.file and a.end > b.start for a, b in pairwise(sorted(set(edits))))


def edited(sources: Mapping[str, str], edits: Iterable[Edit]) -> dict[str, str]:
    """The files that change. Every line keeps its number."""
    texts: dict[str, str] = {}
    for edit in sorted(set(edits), reverse=True):
        text = texts.get(edit.file, sources[edit.file])
        lost = text.count("\n", edit.start, edit.end) - edit.text.count("\n")
        texts[edit.file] = text[: edit.start] + edit.text + "\n" * lost + text[edit.end :]
    return texts


def patched(shaders: Shaders, sources: Mapping[str, str], edits: Iterable[Edit]) -> Shaders:
    texts = edited(sources, edits)
    files = tuple(ShaderFile(f.path, texts.get(str(f.path), f.text)) for f in shaders.files)
    overlay = {**shaders.overlay, **{Path(name): text for name, text in texts.items()}}
    return replace(shaders, files=files, overlay=overlay)


def changed_lines(sources: Mapping[str, str], edits: Sequence[Edit]) -> dict[Location, str]:
    """Each line that the edits touch, as it then reads."""
    texts, lines = edited(sources, edits), {}
    for edit in sorted(edits):
        first, last = (sources[edit.file].count("\n", 0, at) for at in (edit.start, edit.end))
        new = texts[edit.file].split("\n")[first : last + 1]
        lines[Location(edit.file, first + 1)] = " ".join(x.partition("//")[0].strip() for x in new)
    return lines
