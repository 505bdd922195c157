"""A worker process: `python -m shadelab.batch.worker` takes jobs on stdin and answers on stdout.

A driver that runs a shader holds Python's lock, so no Python code here can be relied on to stop
a job. The parent kills the process, and what guards against a lost parent is outside Python.
"""

import ctypes
import faulthandler
import logging
import os
import pickle
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

from shadelab.batch.jobs import Job, Outcome, Settings, stamp
from shadelab.batch.processes import IDLE_SECONDS
from shadelab.batch.tasks import perform
from shadelab.errors import SetupError, ShadelabError, log
from shadelab.rendering.renderer import Renderer

_PR_SET_PDEATHSIG = 1
_GRACE = 10  # Seconds that the parent has to act first.
_MOST_WARNINGS = 20


class _Reads:
    """Every file that a job reads, be it a texture, an include or one that a flag names."""

    def __init__(self) -> None:
        self._stamps: dict[str, str] = {}
        sys.addaudithook(self._hear)

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(arguments[0], int):
            path, writes = Path(os.fsdecode(arguments[0])), arguments[2] & (os.O_WRONLY | os.O_RDWR)
            if not writes and path.suffix not in (".py", ".pyc"):
                # Stamped before it is read, so that a change during the job is not missed.
                self._stamps.setdefault(str(path.absolute()), stamp(str(path)))

    def take(self) -> dict[str, str]:
        """Those since the last call, without our own files and temporary ones."""
        stamps, self._stamps = self._stamps, {}
        ours = (f"{Path(__file__).parent.parent}{os.sep}", "/proc/", "/sys/")
        return {
            path: value
            for path, value in stamps.items()
            if not path.startswith(ours) and os.path.isfile(path)  # noqa: PTH113 (never raises)
        }


def main() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a driver prints must not be taken for an answer.

    def answer(value: object) -> None:
        pickle.dump(value, answers)
        answers.flush()

    try:
        renderer = Renderer()
    except SetupError as error:
        answer(error)
        return
    answer(None)
    reads = _Reads()
    while True:
        faulthandler.dump_traceback_later(IDLE_SECONDS + _GRACE, exit=True)
        try:
            job, settings, folder = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        faulthandler.dump_traceback_later(settings.time_limit + _GRACE, exit=True)
        with _warnings() as records:
            outcome = _attempt(job, settings, renderer, folder)
        warnings = tuple(dict.fromkeys(record.getMessage() for record in records))
        answer(replace(outcome, warnings=warnings[:_MOST_WARNINGS], inputs=reads.take()))


def _attempt(job: Job, settings: Settings, renderer: Renderer, folder: Path) -> Outcome:
    try:
        os.chdir(settings.directory)
        return perform(job, settings, renderer, folder)
    except SetupError as error:
        return Outcome(job.name, "missing-program", message=str(error))
    except (ShadelabError, OSError) as error:
        return Outcome(job.name, "failed", message=str(error))
    except MemoryError:
        return Outcome(job.name, "crashed", message="out of memory")
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{Path(place.filename).name}:{place.lineno}"
        return Outcome(job.name, "crashed", message=f"{type(error).__name__}: {error} ({where})")


@contextmanager
def _warnings() -> Iterator[list[logging.LogRecord]]:
    handler = BufferingHandler(sys.maxsize)
    handler.setLevel(logging.WARNING)
    log.addHandler(handler)
    try:
        yield handler.buffer
    finally:
        log.removeHandler(handler)


if __name__ == "__main__":
    main()
