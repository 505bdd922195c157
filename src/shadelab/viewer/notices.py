"""Keeping failures and warnings for the window to show."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from shadelab.errors import ShadelabError, log


@contextmanager
def explained() -> Iterator[None]:
    """Let only ShadelabError out. Whatever half-typed text sets off, the window must stay open."""
    try:
        yield
    except ShadelabError:
        raise
    except Exception as error:
        log.debug("an unexpected failure", exc_info=True)
        raise ShadelabError(f"shadelab itself failed here: {error!r}") from None


@contextmanager
def collecting(warnings: dict[str, None], quietly: bool = False) -> Iterator[None]:
    """Add what is warned of to `warnings`. Unless `quietly`, it reaches the terminal too."""

    def collect(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.WARNING:
            warnings[record.getMessage()] = None
        return not quietly

    log.addFilter(collect)
    try:
        yield
    finally:
        log.removeFilter(collect)
