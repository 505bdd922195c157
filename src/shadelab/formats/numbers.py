"""Lines of numbers, parsed a block at a time with no Python loop over them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

import numpy as np

from shadelab.errors import InputError
from shadelab.scene.arrays import Array

BLOCK = 1 << 19  # Bytes. The arrays made from one block stay in the cache.
SPACE, NEWLINE = ord(" "), ord("\n")
_POWERS_OF_TEN = 10.0 ** np.arange(19)
# What web pages and word processors put in. A BOM turns up midway in files that were joined.
_LOOKALIKES = {"\ufeff": "", "\u200b": "", "\xa0": " ", "\u202f": " ", "\u2212": "-"}
_WINDOWS_NAN = re.compile(rb"[-+]?1\.#\w+|[-+]?nan\(\w*\)")


class RowError(Exception):
    """A fault in one row of a block, for the reader to place in its file."""

    def __init__(self, row: int, message: str) -> None:
        super().__init__(message)
        self.row = row


@contextmanager
def placed(path: Path, lines: Array | range) -> Iterator[None]:
    """Turn a RowError into an InputError, given the line of each row."""
    try:
        yield
    except RowError as error:
        raise InputError(f"{path}:{lines[error.row]}: {error}") from None


def require_rows(good: Array, message: str) -> None:
    if not good.all():
        raise RowError(int(good.argmin()), message)


def blocks(file: BinaryIO) -> Iterator[bytes]:
    """The rest of a text file, in tidy blocks of whole lines that each end in a newline."""
    while pieces := [piece for piece in (file.read(BLOCK), file.readline()) if piece]:
        while pieces[-1].rstrip().endswith(b"\\"):  # A continued line stays in one block.
            pieces.append(file.readline())
        yield tidy(b"".join(pieces))


def tidy(text: bytes) -> bytes:
    """`text` with plain line ends, spaces and minus signs."""
    if b"\r" in text:
        text = text.replace(b"\r", b"" if b"\n" in text[:-1] else b"\n")
    if not text.isascii():
        for odd, plain in _LOOKALIKES.items():
            text = text.replace(odd.encode(), plain.encode())
    text = text.rstrip(b"\0\x1a")  # Padding, and the end-of-file mark of DOS.
    return text if text.endswith(b"\n") else text + b"\n"


def shown(word: bytes) -> str:
    """A piece of a file, fit for a message."""
    return "".join(c if c.isprintable() else "?" for c in word[:40].decode(errors="replace"))


@dataclass(frozen=True, eq=False)
class Words:
    """The words of some lines of text. The last line ends in a newline."""

    text: bytes

    @cached_property
    def codes(self) -> Array:
        return np.frombuffer(self.text, np.uint8)

    @cached_property
    def ends(self) -> Array:
        """Where each word's last byte is."""
        blank = self.codes <= SPACE
        return np.flatnonzero(blank[1:] > blank[:-1])

    @cached_property
    def totals(self) -> Array:
        """For each line, the number of words up to its end."""
        return np.searchsorted(self.ends, np.flatnonzero(self.codes == NEWLINE))

    @cached_property
    def counts(self) -> Array:
        """The number of words on each line."""
        return np.diff(self.totals, prepend=0)

    def row_of(self, word: int) -> int:
        return int(np.searchsorted(self.totals, word, side="right"))

    def integers(self) -> Array:
        values = self._parsed(self.text, np.int64)
        if values is not None:
            return values
        floats = self.floats()
        whole = (floats == np.rint(floats)) & (np.abs(floats) < 2**62)
        if not whole.all():
            word = int(whole.argmin())
            raise RowError(self.row_of(word), f"{floats[word]:g} is not a whole number")
        return floats.astype(np.int64)

    def floats(self) -> Array:
        values = self._decimals()
        if values is None:
            values = self._parsed(self.text, np.float64)
        if values is None:  # As C prints numbers on Windows, or in a language with decimal commas.
            mended = _WINDOWS_NAN.sub(b"nan", self.text).replace(b",", b".")
            values = self._parsed(mended, np.float64)
            if values is None:
                raise self._fault(mended)
        return values

    def _decimals(self) -> Array | None:
        """Numbers with no exponent, read as integers and scaled: NumPy does that twice as fast."""
        if self.codes.max(initial=0) > ord("9"):
            return None
        points = np.flatnonzero(self.codes == ord("."))
        after_points = self.codes[points + 1]
        words = np.searchsorted(self.ends, points)
        places = np.zeros(len(self.ends), np.intp)
        places[words] = self.ends[words] - points
        if (after_points < ord("0")).any() or (words[1:] == words[:-1]).any():
            return None
        digits = self._parsed(self.text.replace(b".", b""), np.int64)
        if digits is None or places.max(initial=0) >= len(_POWERS_OF_TEN):
            return None
        # Up to 2^53 both operands are exact, so the quotient is rounded as strtod rounds it.
        exact = -(2**53) < digits.min(initial=0) and digits.max(initial=0) < 2**53
        return digits / _POWERS_OF_TEN[places] if exact else None

    def _parsed(self, text: bytes, dtype: type[np.generic]) -> Array | None:
        # NumPy reads a lone sign with the number after it, so there must always be one.
        with suppress(ValueError):
            values = np.fromstring(text + b"0", dtype, sep=" ")
            if len(values) == len(self.ends) + 1:
                return values[:-1]
        return None

    def _fault(self, mended: bytes) -> RowError:
        number = re.compile(rb"(?i)[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|nan|inf(inity)?)")
        for row, lines in enumerate(zip(self.text.split(b"\n"), mended.split(b"\n"), strict=True)):
            for written, word in zip(*(line.split() for line in lines), strict=False):
                if not number.fullmatch(word):
                    return RowError(row, f"`{shown(written)}` is not a number")
        return RowError(0, "the numbers from here on cannot be read")

    def columns(self, values: Array, width: int, fill: float = 0.0) -> Array:
        """The first `width` of each line's `values`, with `fill` where a line has fewer."""
        counts = self.counts
        if len(counts) and counts.min() == counts.max() >= width:
            return values.reshape(len(counts), -1)[:, :width]
        column = np.arange(width)
        index = np.where(column < counts[:, None], (self.totals - counts)[:, None] + column, -1)
        return np.append(values, fill)[index]
