"""Worker processes, seen from outside: started, reused, timed and killed.

They are plain subprocesses. `multiprocessing` would run the caller's script again in each, and
refuses to start one inside a Dask worker.
"""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from time import monotonic
from typing import Any, TypeAlias

from shadelab.batch.jobs import Job, Outcome, Settings
from shadelab.errors import SetupError

IDLE_SECONDS = 60  # A worker that has waited longer than this ends itself.
_START_SECONDS = 120

#: An outcome, and the folder in which its outputs wait.
Result: TypeAlias = tuple[Outcome, Path]


class _Lost(Exception):
    """The worker died, and the message says how."""


class _Worker:
    def __init__(self) -> None:
        self.ready, self.used, self.overdue = False, monotonic(), False
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115 (open for the worker's life)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "shadelab.batch.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stderr,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            start_new_session=True,  # Ctrl-C is ours to handle, and a kill reaches its children.
        )

    @property
    def usable(self) -> bool:
        fresh = monotonic() - self.used < IDLE_SECONDS
        return fresh and not self.overdue and self._process.poll() is None

    def ask(self, question: object, seconds: float) -> Any:
        """Send `question`, unless it is None, and wait for an answer."""
        assert self._process.stdin and self._process.stdout
        timer = threading.Timer(seconds, self._expire)
        timer.daemon = True
        timer.start()
        try:
            if question is not None:
                pickle.dump(question, self._process.stdin)
                self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise _Lost(self._cause()) from None
        finally:
            timer.cancel()
            self.used = monotonic()

    def kill(self) -> None:
        if sys.platform == "win32":
            self._process.kill()
        elif self._process.returncode is None:  # After that, its number may be another's.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)

    def close(self) -> None:
        self.kill()
        with suppress(OSError), self._stderr, self._process:
            pass  # Leaving closes the pipes and waits.
        self._process.wait()

    def _expire(self) -> None:
        self.overdue = True
        self.kill()

    def _cause(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)  # It closed its pipe on the way out; let it say its own status.
        self.kill()
        status = self._process.wait()
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        self._stderr.seek(max(self._stderr.seek(0, os.SEEK_END) - 500, 0))
        said = self._stderr.read().decode(errors="replace").strip().splitlines()[-1:]
        return ": ".join([f"the worker process died ({how})", *said])


class Crew:
    """As many workers as there are threads that call `run`."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()
        self._closed = False

    def run(self, job: Job, settings: Settings) -> Result:
        """Raises only if no job could be run at all."""
        worker, folder = self._take(), settings.scratch / os.urandom(8).hex()
        keep = False
        try:
            _await_start(worker)
            start = monotonic()
            try:
                outcome: Outcome = worker.ask((job, settings, folder), settings.time_limit)
                keep = outcome.status != "crashed"  # Its driver may be in any state.
            except _Lost as cause:
                outcome = Outcome(job.name, "crashed", message=str(cause))
                if worker.overdue:
                    message = f"stopped at the time limit of {settings.time_limit:g} s"
                    outcome = Outcome(job.name, "timeout", message=message)
            return replace(outcome, seconds=round(monotonic() - start, 3)), folder
        finally:
            self._give_back(worker, keep)

    def close(self) -> None:
        """Kill every worker. Calls of `run` then soon return."""
        with self._lock:
            self._closed = True
            for worker in (*self._busy, *self._idle):
                worker.kill()
            while self._idle:
                self._idle.pop().close()

    def _take(self) -> _Worker:
        with self._lock:
            if self._closed:
                raise SetupError("the batch was stopped")
            while self._idle and not self._idle[-1].usable:
                self._idle.pop().close()
            worker = self._idle.pop() if self._idle else _Worker()
            self._busy.add(worker)
            return worker

    def _give_back(self, worker: _Worker, keep: bool) -> None:
        with self._lock:
            self._busy.remove(worker)
            if keep and not self._closed:
                self._idle.append(worker)
            else:
                worker.close()


def _await_start(worker: _Worker) -> None:
    """Starting up does not count against a job's time."""
    if not worker.ready:
        try:
            refusal = worker.ask(None, _START_SECONDS)
        except _Lost as cause:
            raise SetupError(f"cannot start a worker: {cause}") from None
        if refusal:
            raise refusal
        worker.ready = True


def run_locally(
    jobs: Sequence[Job], settings: Settings, count: int
) -> Generator[Result, None, None]:
    """Results as they come, from `count` workers. Closing the generator kills them."""
    crew, threads = Crew(), ThreadPoolExecutor(count, "shadelab-batch")
    try:
        for future in as_completed([threads.submit(crew.run, job, settings) for job in jobs]):
            yield future.result()
    finally:
        crew.close()
        threads.shutdown(cancel_futures=True)
