"""Which of many shader files make a program together.

Files are only glanced at here. Parsing them is a job's work, under its time limit.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import takewhile
from pathlib import Path

from shadelab import limits
from shadelab.errors import InputError
from shadelab.formats.files import read_text
from shadelab.language.stages import STAGE_BY_WORD, is_hlsl, without_comments
from shadelab.scene.shaders import Stage

_INCLUDE = re.compile(r"""#[ \t]*include[ \t]*["<](?:[^">\n]*[/\\])?([^">/\\\n]+)[">]""")
_MAIN = re.compile(r"\bvoid\s+main\b")
_SEMANTIC = re.compile(r"(?i):\s*(?:SV_Position|SV_Target|POSITION|COLOR)\d?\b")
_ENDED_NAME = re.compile(r"\b([A-Za-z_]\w*)\s*(?:\[[^\]\n]{0,40}\]\s*)?(?=,|$)")


@dataclass(frozen=True)
class _File:
    path: Path
    stage: Stage | None  # None for a file that is a whole program.
    stem: tuple[str, ...]  # The words of its name, but for those that name a stage.
    inputs: frozenset[str]
    outputs: frozenset[str]


def pair(paths: Sequence[Path]) -> tuple[list[tuple[Path, ...]], list[Path]]:
    """The programs, and the files that are only libraries. A program's last file is its own."""
    codes = {path: glance(path) for path in paths}
    namesakes = defaultdict(list)
    for path in paths:
        namesakes[path.name].append(path)
    includes = {path: list(_included(path, codes[path], namesakes)) for path in paths}
    included = {other for others in includes.values() for other in others}
    folders, libraries = defaultdict(list), []
    for path in paths:
        code = "\n".join(codes[each] or "" for each in (path, *includes[path]))
        runs = (_SEMANTIC if is_hlsl(path, code) else _MAIN).search(code) or codes[path] is None
        # A `.frag` with no `main` is a mistake that is worth reporting, unless it is included.
        signs = [bool(runs), bool(_stage_of_suffix(path)), path not in included]
        if sum(signs) < 2 or path.suffix.lower() in (".hlsli", ".fxh"):
            libraries.append(path)
        else:
            by_stage = _stage_of_name(path.parent.name) and not _stem(path.parent.name)
            folders[path.parent.parent if by_stage else path.parent].append(_file(path, code))
    return [program for files in folders.values() for program in _programs(files)], libraries


def glance(path: Path) -> str | None:
    """The code without its comments. None if it cannot be read, which its job will explain."""
    try:
        too_long = path.stat().st_size > 4 * limits.SHADER_CHARACTERS
        return None if too_long else without_comments(read_text(path))
    except (InputError, OSError, ValueError):
        return None


def shared_start(*sequences: Sequence[str]) -> int:
    """How many of their first items are the same."""
    columns = zip(*sequences, strict=False)
    return len(list(takewhile(lambda column: len(set(column)) == 1, columns)))


def _included(path: Path, code: str | None, namesakes: dict[str, list[Path]]) -> Iterator[Path]:
    """Of the files that have an included name, the nearest."""
    for name in dict.fromkeys(_INCLUDE.findall(code or "")):
        if others := [other for other in namesakes.get(name, ()) if other != path]:
            yield max(others, key=lambda other: shared_start(other.parts, path.parts))


def _programs(files: list[_File]) -> Iterator[tuple[Path, ...]]:
    vertex, geometry, fragment = (
        [file for file in files if file.stage == stage]
        for stage in ("vertex", "geometry", "fragment")
    )
    programs = [_completed(file, vertex, geometry, len(fragment) == 1) for file in fragment]
    used = {file.path for program in programs for file in program}
    for file in (file for file in vertex if file.path not in used):
        # Several vertex shaders may share one fragment shader, too.
        between = [each for each in geometry if each.stem == file.stem][:1]
        fitting = [f for f in fragment if f.inputs and f.inputs <= [file, *between][-1].outputs]
        programs.append([*_likest(file, fitting), *between, file])
    used = {file.path for program in programs for file in program}
    programs += [[file] for file in files if file.path not in used]
    return (tuple(file.path for file in program) for program in programs)


def _completed(
    fragment: _File, vertex: list[_File], geometry: list[_File], only: bool
) -> list[_File]:
    """A fragment shader, after the stages of its own stem or else those that fit it."""
    between = _likest(fragment, [file for file in geometry if file.stem == fragment.stem])
    partners = [file for file in vertex if file.stem == fragment.stem]
    if not partners and only and len(vertex) == 1:  # Even if they do not fit: that is the finding.
        partners, between = vertex, between or (geometry if len(geometry) == 1 else [])
    if not partners:
        wanted = [*between, fragment][0].inputs
        partners = [file for file in vertex if wanted <= file.outputs]
        if not wanted and len(vertex) > 1:  # Any would fit, so only a name can tell.
            partners = [file for file in vertex if fragment.stem[: len(file.stem)] == file.stem]
    return [*_likest(fragment, partners), *between, fragment]


def _likest(file: _File, others: list[_File]) -> list[_File]:
    """The one whose name starts most like this file's, and then whose varyings fit best."""

    def likeness(other: _File) -> tuple[float, ...]:
        feeds, fed = (other, file) if file.stage == "fragment" else (file, other)
        spare = 0 if other.stem == file.stem else len(feeds.outputs ^ fed.inputs)
        suffixes = -abs(len(other.path.suffix) - len(file.path.suffix))  # `.vs` goes with `.fs`.
        spelling = SequenceMatcher(None, other.path.name, file.path.name).ratio()
        return shared_start(other.stem, file.stem), -spare, suffixes, spelling

    return [max(others, key=likeness)] if others else []


def _file(path: Path, code: str) -> _File:
    stage = _stage_of_suffix(path) or _stage_of_code(path, code)
    names = _declared(code, "in|varying"), _declared(code, "out|varying")
    return _File(path, stage, _stem(_bare_name(path)), *names)


def _bare_name(path: Path) -> str:
    return Path(path.stem).stem if path.suffix.lower() == ".txt" else path.stem


def _stage_of_suffix(path: Path) -> Stage | None:
    stages = (STAGE_BY_WORD.get(suffix[1:].lower()) for suffix in reversed(path.suffixes[-2:]))
    return next(filter(None, stages), None)


def _stage_of_code(path: Path, code: str) -> Stage | None:
    if is_hlsl(path, code):
        paints = re.search(r"(?i):\s*SV_Target|\)\s*:\s*COLOR", code)
        stage = _stage_of_name(path.stem)
        return None if stage == "vertex" and paints else stage
    if len(_MAIN.findall(code)) > 1:
        return None
    if "EmitVertex" in code:
        return "geometry"
    if "gl_Position" not in code:
        return _stage_of_name(path.stem) if not code.strip() else "fragment"
    return None if re.search(r"\bgl_Frag|#\s*(?:el)?if.*(?:FRAG|PIXEL)", code) else "vertex"


def _words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name).lower()
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=\w\w)shader", " shader", spaced))


def _stage_of_name(name: str) -> Stage | None:
    return next(
        (STAGE_BY_WORD[word] for word in reversed(_words(name)) if word in STAGE_BY_WORD), None
    )


def _stem(name: str) -> tuple[str, ...]:
    """`PhongVS`, `phong_frag` and `phong.vertexshader` are all `phong`."""
    return tuple(
        w for w in _words(name) if w not in STAGE_BY_WORD and w not in ("shader", "shaders")
    )


def _declared(code: str, qualifiers: str) -> frozenset[str]:
    """The names of the variables and blocks that pass between stages."""
    pattern = rf"\b(?:{qualifiers})\s+(?:(\w+)\s*\{{|([^;(){{}}]{{1,200}});)"
    return frozenset(
        name
        for block, variables in re.findall(pattern, code)
        for name in ([block] if block else _ENDED_NAME.findall(variables))
        if not name.startswith("gl_")
    )
