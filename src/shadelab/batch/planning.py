"""From the files and folders that a user names to jobs."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from shadelab.batch.jobs import Job
from shadelab.batch.pairing import glance, pair, shared_start
from shadelab.errors import InputError, log
from shadelab.formats.files import PathLike, read_text
from shadelab.formats.load import SHADER_SUFFIXES
from shadelab.formats.models import MODEL_SUFFIXES
from shadelab.geometry.shapes import SHAPES

#: What `models/*` brings along with the models.
_COMPANIONS = (".mtl", ".bin", ".png", ".jpg", ".jpeg", ".tga", ".bmp", ".webp", ".raw", ".md")


def plan(files: Sequence[PathLike], out_dir: Path, check: bool | None) -> tuple[list[Job], bool]:
    """The jobs, and whether they are checks. They are by default if only shaders are found."""
    given = [Path(file) for file in files]
    folders = [path for path in given if os.path.isdir(path)]  # noqa: PTH112 (never raises)
    named = _by_kind([path for path in given if path not in folders], sure=True)
    found = _by_kind([path for folder in folders for path in _walk(folder, out_dir)], sure=False)
    shaders = _once([*named["shader"], *found["shader"]])
    subjects = _once([*named["subject"], *found["subject"]])
    if not (shaders or subjects or named["unknown"]):
        where = f" in {', '.join(map(str, given))}" if given else ""
        raise InputError(f"found no models, scenes or shaders{where}")
    check = bool(shaders and not subjects) if check is None else check
    names = _Names(given)
    if check and shaders:
        jobs = list(_checks(shaders, _once(named["subject"]), names))
    else:
        jobs = list(_renders(subjects, _once(named["shader"]), names))
        if found["shader"]:
            log.info("the shaders in folders are not used; `--check` checks them")
    jobs += [names.job(path) for path in _once(named["unknown"])]  # Loading them will say why not.
    jobs += [
        names.job(path, skip="no model, scene or shader") for path in _once(named["companion"])
    ]
    return _distinct(jobs), check


class _Names:
    """A job is named by its file's path from the working directory, so that it keeps its name
    whatever else is in the batch. For files elsewhere, it is from the folder that holds them all.
    """

    def __init__(self, given: list[Path]) -> None:
        paths = [_absolute(path) for path in given if os.path.lexists(path)]
        places = [(path if path.is_dir() else path.parent).parts for path in paths]
        self._root = Path.cwd()
        if not all(path.is_relative_to(self._root) for path in paths):
            self._root = Path(*places[0][: shared_start(*places)])

    def of(self, path: Path) -> str:
        whole = _absolute(path)
        if str(path) in SHAPES or not whole.is_relative_to(self._root):
            return whole.name
        return whole.relative_to(self._root).as_posix()

    def job(self, path: Path, *others: Path, skip: str = "") -> Job:
        return Job(self.of(path), tuple(map(str, (*others, path))), skip)


def _renders(subjects: list[Path], shaders: list[Path], names: _Names) -> Iterator[Job]:
    if not subjects and shaders:
        raise InputError("name the models or scenes to draw with these shaders")
    if subjects and len(programs := pair(shaders)[0]) > 1:
        raise InputError(
            f"the shaders make {len(programs)} programs, and every model is drawn with one; "
            "name one, or check them all with `--check`"
        )
    return (names.job(subject, *shaders) for subject in subjects)


def _checks(shaders: list[Path], subjects: list[Path], names: _Names) -> Iterator[Job]:
    programs, libraries = pair(shaders)
    for *others, own in programs:
        if len(subjects) <= 1:
            yield names.job(own, *subjects, *others)
            continue
        for subject in subjects:
            job = names.job(own, subject, *others)
            yield replace(job, name=f"{job.name}@{subject.name}")
    for path in libraries:
        yield names.job(path, skip="a library, which is checked where it is included")


def _walk(folder: Path, out_dir: Path) -> Iterator[Path]:
    def complain(error: OSError) -> None:
        log.warning("%s: cannot be listed: %s", error.filename, error.strerror)

    outputs = out_dir.resolve()
    for parent, folders, files in os.walk(folder, onerror=complain):
        folders[:] = sorted(
            name for name in folders if name[0] != "." and Path(parent, name).resolve() != outputs
        )
        yield from (Path(parent, name) for name in sorted(files) if name[0] != ".")


def _by_kind(paths: list[Path], sure: bool) -> dict[str, list[Path]]:
    """A folder's `.toml` or `.txt` is seldom ours, so unless we are `sure`, its content decides."""
    kinds = defaultdict(list)
    for path in paths:
        suffix = path.suffix.lower()
        if suffix in MODEL_SUFFIXES or (sure and str(path) in SHAPES):
            kind = "subject"
        elif suffix == ".toml":
            kind = "subject" if sure or _is_scene(path) else "companion"
        elif suffix == ".txt":
            kind = "shader" if _is_shader(path) else "companion"
        elif suffix in SHADER_SUFFIXES:
            kind = "shader"
        else:
            kind = "companion" if suffix in _COMPANIONS else "unknown"
        kinds[kind].append(path)
    return kinds


def _is_scene(path: Path) -> bool:
    try:
        return bool(re.search(r"(?m)^[ \t]*(\[+[ \t]*objects\b|objects[ \t]*=)", read_text(path)))
    except InputError:
        return True  # Its job will say what is wrong with it.


def _is_shader(path: Path) -> bool:
    if Path(path.stem).suffix.lower() in SHADER_SUFFIXES or not path.exists():
        return True
    code = glance(path) or ""
    return bool(re.search(r"\bvoid\s+main\b", code) and re.search(r"\bvec[234]\b|\bgl_", code))


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))  # A link keeps the name that it was given.


def _once(paths: list[Path]) -> list[Path]:
    return list({_absolute(path): path for path in paths}.values())


def _distinct(jobs: list[Job]) -> list[Job]:
    """In order, and with names that differ even on a disk that ignores case."""
    taken: dict[str, Job] = {}
    for job in sorted(jobs, key=lambda job: (job.name, job.files)):
        name, number = job.name, 1
        while name.casefold() in taken:
            number += 1
            name = f"{job.name}~{number}"
        taken[name.casefold()] = replace(job, name=name)
    return list(taken.values())
