"""One block of an OBJ file as arrays. Blocks stand alone, so threads can share the work."""

import re

import numpy as np

from shadelab.formats.numbers import NEWLINE, SPACE, Lines, RowError, Words, require_rows
from shadelab.scene.arrays import Array

TABLES = ("vertex", "texture coordinate", "normal")  # In the order of a corner's v/vt/vn.
VERTEX, _UV, _NORMAL, FACE, _OTHER, _NOTHING = range(6)
_SLASH = b"\v"  # Stands in for "/", since NumPy takes it for white space.
_CONTINUED = re.compile(rb"(?m)^(?:[^#\n]*\\[ \t]*\n)+.*")


class Block:
    """Rows count the block's lines from 0; so does a RowError from here."""

    def __init__(self, text: bytes) -> None:
        text = _straightened(text)
        lines = Lines(text)
        kinds = _classify(lines)
        lines.codes[lines.starts[kinds <= FACE]] = SPACE  # Only the numbers remain.
        lines.codes[lines.starts[(kinds == _UV) | (kinds == _NORMAL)] + 1] = SPACE

        self.length = len(kinds)
        self.rows = [np.flatnonzero(kinds == kind) for kind in range(FACE + 1)]
        self.tables: dict[str, Array] = {}
        self.columns: list[Array] = []  # The corners' v, vt and vn as written, with 0 for none.
        self.sizes = np.empty(0, int)  # Of the faces.
        for kind, rows in enumerate(self.rows):
            try:
                if len(rows):
                    self._parse(kind, lines.joined(rows))
            except RowError as error:
                raise RowError(rows[error.row], str(error)) from None

        others = np.flatnonzero(kinds == _OTHER)
        spans = map(slice, lines.starts[others].tolist(), lines.stops[others].tolist())
        faces = np.searchsorted(self.rows[FACE], others).tolist()
        #: Every other statement, with the number of faces before it and its row.
        self.statements = list(
            zip(map(text.__getitem__, spans), faces, others.tolist(), strict=True)
        )

    def _parse(self, kind: int, text: bytes) -> None:
        if kind == FACE:
            self.columns, self.sizes = _corners(text)
            return
        words = Words(text)
        values = words.floats()
        width, least = (2, 1) if kind == _UV else (3, 3)
        require_rows(words.counts >= least, f"a {TABLES[kind]} needs {width} numbers")
        table = words.columns(values, width).astype(float if kind == VERTEX else np.float32)
        self.tables[TABLES[kind]] = table
        if kind != VERTEX:
            return
        if not np.isfinite(table).all():
            require_rows(np.isfinite(table).all(axis=1), "the vertex is NaN or infinite")
        if len(colored := np.flatnonzero(words.counts >= 6)):
            self.tables["colored"] = colored
            self.tables["color"] = words.columns(values, 6)[colored, 3:].astype(np.float32)


def _straightened(block: bytes) -> bytes:
    """`block` with continued lines joined. Every statement keeps its line number."""
    if b"\\" not in block:
        return block
    return _CONTINUED.sub(
        lambda m: re.sub(rb"\\[ \t]*\n", b" ", m[0]) + b"\n" * m[0].count(b"\n"), block
    )


def _classify(lines: Lines) -> Array:
    first, second, third = map(lines.letters, range(3))
    short, long = second <= SPACE, (first == ord("v")) & (third <= SPACE)
    tests = {
        VERTEX: short & (first == ord("v")),
        _UV: long & (second == ord("t")),
        _NORMAL: long & (second == ord("n")),
        FACE: short & (first == ord("f")),
        _NOTHING: (first == NEWLINE) | (first == ord("#")),
    }
    return np.select(list(tests.values()), list(tests), _OTHER)


def _corners(text: bytes) -> tuple[list[Array], Array]:
    """The faces' v, vt and vn columns as written, with 0 for none, and each face's size."""
    codes = np.frombuffer(text, np.uint8)
    slashes = codes == ord("/")
    if (slashes[:-1] & (codes[1:] <= SPACE)).any():
        return _corners(re.sub(rb"(?<!/)/++(?=[\0- ])", b"", text))
    if (slashes[:-1] & slashes[1:]).any():
        return _corners(text.replace(b"//", b"/0/"))
    words = Words((codes - slashes * np.uint8(ord("/") - ord(_SLASH))).tobytes())
    values = words.integers()
    lasts = np.flatnonzero(~slashes[1:].take(words.ends))
    widths = np.diff(lasts, prepend=-1)
    widest = widths.max(initial=1)
    if widest > 3 or len(values) - len(lasts) != np.count_nonzero(slashes):
        fault = re.search(rb"[\0- ]/|/[^/\0- ]*+/[^/\0- ]*+/", text)
        row = text.count(b"\n", 0, fault.end()) if fault else 0
        raise RowError(row, "a face's corner must be v, v/vt, v//vn or v/vt/vn")
    if len(values) == widest * len(lasts):
        columns, sizes = list(values.reshape(-1, widest).T), words.counts // widest
    else:
        firsts = lasts - widths + 1
        columns = [values.take(firsts + k, mode="clip") * (widths > k) for k in range(widest)]
        sizes = np.diff(np.searchsorted(lasts, words.totals), prepend=0)
    require_rows(sizes >= 3, "a face needs at least 3 corners")
    return columns, sizes
