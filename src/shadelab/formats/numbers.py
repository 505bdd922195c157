"""Lines of numbers, parsed a block at a time with no Python loop over them."""

import re
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import copy_context
from pathlib import Path
from typing import BinaryIO, TypeVar

import numpy as np

from shadelab.errors import InputError
from shadelab.scene.arrays import Array

T = TypeVar("T")

BLOCK = 1 << 19  # Bytes. The arrays made from one block stay in the cache.
SPACE, NEWLINE = ord(" "), ord("\n")
_POWERS_OF_TEN = 10.0 ** np.arange(19)
_LAST_BYTES = np.array([2**64 - 2 ** (64 - 8 * count) for count in range(9)], np.uint64)
# What web pages and word processors put in. A BOM turns up midway in files that were joined.
_LOOKALIKES = {"\ufeff": "", "\u200b": "", "\xa0": " ", "\u202f": " ", "\u2212": "-"}
_COMMENT = re.compile(rb"(?i)#(?!(?<=1\.#)(?:IND|INF|[QS]NAN))[^\n]*")  # But not 1.#INF.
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


def require_rows(good: Array | np.bool, message: str) -> None:
    if not good.all():
        raise RowError(int(good.argmin()), message)


def blocks(file: BinaryIO) -> Iterator[bytes]:
    """The rest of a text file, in tidy blocks of whole lines that each end in a newline."""
    while pieces := [piece for piece in (file.read(BLOCK), file.readline()) if piece]:
        while pieces[-1].rstrip().endswith(b"\\"):  # A continued line stays in one block.
            pieces.append(file.readline())
        yield tidy(b"".join(pieces))


def scanned(file: BinaryIO, scan: Callable[[bytes], T]) -> Iterator[T]:
    """`scan` of each block, in order. Two threads work ahead, since NumPy releases the GIL."""
    # Freeing one large array raises glibc's mmap and trim thresholds (see mallopt). Each block then
    # reuses the last one's memory rather than faulting in new pages, which saves a fifth.
    np.empty(16 * BLOCK, np.uint8)
    pending: deque[Future[T]] = deque()
    with ThreadPoolExecutor(2) as pool:
        for block in blocks(file):
            pending.append(pool.submit(copy_context().run, scan, block))
            if len(pending) > 2:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def tidy(text: bytes) -> bytes:
    """`text` with plain line ends, spaces and minus signs."""
    if b"\r" in text:
        text = text.replace(b"\r", b"" if b"\n" in text[:-1] else b"\n")
    if not text.isascii():
        for odd, plain in _LOOKALIKES.items():
            text = text.replace(odd.encode(), plain.encode())
    text = text.rstrip(b"\0\x1a")  # Padding, and the end-of-file mark of DOS.
    return text if text.endswith(b"\n") else text + b"\n"


def _uncommented(text: bytes) -> bytes:
    return _COMMENT.sub(b"", text) if b"#" in text else text


def shown(word: bytes) -> str:
    """A piece of a file, fit for a message."""
    return "".join(c if c.isprintable() else "?" for c in word[:40].decode(errors="replace"))


class Lines:
    """Where the lines of a block start, after any indentation, and where they stop."""

    def __init__(self, block: bytes) -> None:
        # A copy that a reader may write in, with room to look two bytes past any start.
        self._text = bytearray(block)
        self._text += b"\n\n"
        self.codes = np.frombuffer(self._text, np.uint8)
        newlines = self.codes == NEWLINE
        self.stops = np.flatnonzero(newlines[:-2]) + 1
        self.starts = np.append(0, self.stops[:-1])
        indented = np.flatnonzero((self.codes[self.starts] <= SPACE) & ~newlines[self.starts])
        if len(indented):
            solid = (self.codes > SPACE) | newlines
            words = np.flatnonzero(solid[1:] > solid[:-1]) + 1
            self.starts[indented] = words[np.searchsorted(words, self.starts[indented])]

    def letters(self, place: int) -> Array:
        """The byte that each line has at `place`, from 0 to 2."""
        return np.asarray(self.codes.take(self.starts + place))

    def joined(self, rows: Array) -> bytes:
        """One or more lines without their comments. Neighbors are copied in one piece."""
        breaks = np.diff(rows) != 1
        starts = self.starts[rows[np.append(True, breaks)]].tolist()
        stops = self.stops[rows[np.append(breaks, True)]].tolist()
        pieces = map(self._text.__getitem__, map(slice, starts, stops))
        return _uncommented(b"".join(pieces))


class Words:
    """The words of some lines of text. The last line ends in a newline."""

    def __init__(self, text: bytes) -> None:
        self.text = text
        self.codes = np.frombuffer(text, np.uint8)
        blank = self.codes <= SPACE
        self.ends = np.flatnonzero(blank[1:] > blank[:-1])  # Each word's last byte.
        self.totals = _counts_below(self.ends, np.flatnonzero(self.codes == NEWLINE))
        self.counts = np.diff(self.totals, prepend=0)  # The words on each line.

    def row_of(self, word: int) -> int:
        return int(np.searchsorted(self.totals, word, side="right"))

    def integers(self) -> Array:
        values = self._naturals()
        if values is None:
            values = self._integers(self.text)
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
            values = self._floats(self.text)
        if values is None:  # As C prints numbers on Windows, or in a language with decimal commas.
            mended = _WINDOWS_NAN.sub(b"nan", self.text).replace(b",", b".")
            values = self._floats(mended)
            if values is None:
                raise self._fault(mended)
        return values

    def _naturals(self) -> Array | None:
        """Words of up to eight digits, as indices are. Each is worked on as one 64-bit number."""
        solid = self.codes > SPACE
        digits = np.zeros(8 + len(self.codes), np.uint8)
        np.multiply(self.codes - ord("0"), solid, out=digits[8:])
        reaches = np.diff(self.ends, prepend=-1)  # Back to the word before.
        if digits.max() > 9 or solid[self.ends[reaches > 8] - 8].any():
            return None
        last_eights = np.ndarray(len(self.codes), "<u8", digits, offset=1, strides=(1,))
        words = last_eights[self.ends] & _LAST_BYTES.take(reaches, mode="clip")
        # Neighbors join into 2, 4 and then 8 digits.
        for bits, scale, mask in ((8, 10, 0xFF00FF00FF00FF), (16, 100, 0xFFFF0000FFFF)):
            words *= 1 + (scale << bits)
            words >>= bits
            words &= mask
        words *= 1 + (10_000 << 32)
        words >>= 32
        return np.asarray(words.view(np.int64))

    def _decimals(self) -> Array | None:
        """Numbers with no exponent, read as integers and scaled: NumPy does that twice as fast."""
        if self.codes.max(initial=0) > ord("9"):
            return None
        points = np.flatnonzero(self.codes == ord("."))
        after_points = self.codes[points + 1]
        if (after_points < ord("0")).any() or not (places := self._places(points)).size:
            return None
        digits = self._integers(self.text.replace(b".", b""))
        if digits is None or places.max(initial=0) >= len(_POWERS_OF_TEN):
            return None
        # Up to 2^53 both operands are exact, so the quotient is rounded as strtod rounds it.
        exact = digits.min(initial=0) > -(2**53) and digits.max(initial=0) < 2**53
        return digits / _POWERS_OF_TEN[places] if exact else None

    def _places(self, points: Array) -> Array:
        """How many bytes follow each word's decimal point. Empty if a word has two."""
        ends = self.ends
        if len(points) == len(ends) and (points < ends).all() and (points[1:] > ends[:-1]).all():
            return np.asarray(ends - points)
        words = np.searchsorted(ends, points)
        places = np.zeros(len(ends), np.intp)
        places[words] = ends[words] - points
        return places if np.diff(words).all() else places[:0]

    def _integers(self, text: bytes) -> Array | None:
        # NumPy reads a lone sign with the number after it, so there must always be one.
        with suppress(ValueError):
            values = np.fromstring(text + b"0", np.int64, sep=" ")
            if len(values) == len(self.ends) + 1:
                return values[:-1]
        return None

    def _floats(self, text: bytes) -> Array | None:
        # Not `fromstring`, which takes the GIL anew for each float, and crawls beside a thread.
        with suppress(ValueError):
            values = np.fromiter(map(float, text.split()), float)
            if len(values) == len(self.ends) and b"_" not in text:
                return values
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


def _counts_below(places: Array, stops: Array) -> Array:
    """`searchsorted`, with a quick guess first: most lines have as many words as the next."""
    each, rest = divmod(len(places), max(len(stops), 1))
    if each and not rest:
        lasts, firsts = places[each - 1 :: each], places[each::each]
        if (lasts < stops).all() and (firsts > stops[:-1]).all():
            return np.arange(each, len(places) + 1, each)
    return np.searchsorted(places, stops)
