"""The statements of a Wavefront OBJ file, gathered into arrays a block of lines at a time."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from shadelab import limits
from shadelab.errors import InputError, log
from shadelab.formats import numbers
from shadelab.formats.files import opened, require_text
from shadelab.formats.numbers import NEWLINE, SPACE, RowError, Words, placed, require_rows, shown
from shadelab.scene.arrays import Array

TABLES = ("vertex", "texture coordinate", "normal")  # In the order of a corner's v/vt/vn.
_VERTEX, _UV, _NORMAL, _FACE, _OTHER, _NOTHING = range(6)
_SLASH = b"\v"  # Stands in for "/", since NumPy takes it for white space.
_COMMENT = re.compile(rb"#(?!(?<=1\.#)(?:IND|INF|[QS]NAN))[^\n]*")
_CONTINUED = re.compile(rb"(?m)^(?:[^#\n]*\\[ \t]*\n)+.*")
_UNDRAWN = {b"p": "points", b"l": "lines"} | dict.fromkeys(
    [b"curv", b"curv2", b"surf"], "free-form curves and surfaces"
)
_IGNORED = {
    *b"o g mg vp vc cstype deg bmat step parm trim hole scrv sp end con bevel c_interp".split(),
    *b"d_interp lod maplib usemap shadow_obj trace_obj ctech stech".split(),
}


class ObjText:
    """What an OBJ file says, with every index counted from 0, and -1 for one left out."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.libraries: dict[bytes, int] = {}  # What follows `mtllib`, and its line.
        self.materials: list[tuple[int, bytes, int]] = []  # First face, name and line.
        self.smoothing: list[tuple[int, int]] = []  # First face and group.
        self.undrawn: dict[str, None] = {}
        self.totals = [0, 0, 0, 0]  # Vertices, UVs, normals and faces so far.
        self._pieces: dict[str, list[Array]] = defaultdict(list)
        self._unknown: list[str] = []
        self._ahead: list[tuple[int, Array, Array]] = []  # Table, indices and their lines.
        self._next_line = 1
        self._corners = 0
        with opened(path) as file:
            for block in numbers.blocks(file):
                if self._next_line == 1:
                    require_text(block, path)
                self._read_block(block)
        self._finish()

    def take(self, name: str) -> Array | None:
        """Hand over one of the gathered arrays, if the file had anything for it."""
        pieces = self._pieces.pop(name, None)
        return np.concatenate(pieces) if pieces else None

    def _read_block(self, block: bytes) -> None:
        block = _straightened(block)
        codes = np.frombuffer(block + b"\n\n", np.uint8).copy()
        stops = np.flatnonzero(codes[:-2] == NEWLINE) + 1
        starts = np.append(0, stops[:-1])
        kinds = _classify(codes, starts)
        codes[starts[kinds <= _FACE]] = SPACE  # Only the numbers remain.
        codes[starts[(kinds == _UV) | (kinds == _NORMAL)] + 1] = SPACE

        rows = [np.flatnonzero(kinds == kind) for kind in range(_NOTHING)]
        for row, faces in zip(
            rows[_OTHER].tolist(), np.searchsorted(rows[_FACE], rows[_OTHER]).tolist(), strict=True
        ):
            statement = block[starts[row] : stops[row]]
            self._statement(statement, self.totals[_FACE] + faces, self._next_line + row)
        for kind in (_VERTEX, _UV, _NORMAL, _FACE):
            if len(rows[kind]):
                text = _joined(codes, starts[rows[kind]], stops[rows[kind]])
                with placed(self.path, self._next_line + rows[kind]):
                    if kind == _FACE:
                        self._faces(text, rows)
                    else:
                        self._table(kind, Words(text))
        for kind in (_VERTEX, _UV, _NORMAL, _FACE):
            self.totals[kind] += len(rows[kind])
        self._next_line += len(starts)
        limits.require(max(self.totals[:_FACE]), limits.VERTICES, "vertices", self.path)
        limits.require(self.totals[_FACE], limits.TRIANGLES, "faces", self.path)

    def _table(self, kind: int, words: Words) -> None:
        values = words.floats()
        least = 1 if kind == _UV else 3
        require_rows(
            words.counts >= least, f"a {TABLES[kind]} needs {2 if kind == _UV else 3} numbers"
        )
        if kind != _VERTEX:
            table = words.columns(values, 2 if kind == _UV else 3)
            self._pieces[TABLES[kind]].append(table.astype(np.float32))
            return
        positions = np.ascontiguousarray(words.columns(values, 3))
        if not np.isfinite(positions).all():
            require_rows(np.isfinite(positions).all(axis=1), "the vertex is NaN or infinite")
        self._pieces["vertex"].append(positions)
        colored = np.flatnonzero(words.counts >= 6)
        if len(colored):
            self._pieces["colored"].append(self.totals[_VERTEX] + colored)
            self._pieces["color"].append(words.columns(values, 6)[colored, 3:].astype(np.float32))

    def _faces(self, text: bytes, rows: list[Array]) -> None:
        columns, sizes = _corners(text)
        lines = self._next_line + rows[_FACE]
        for kind, name in enumerate(TABLES):
            pieces = self._pieces[f"{name} index"]
            if kind >= len(columns):
                if pieces:
                    pieces.append(np.full(sizes.sum(), -1, np.int32))
                continue
            if not pieces:
                pieces.append(np.full(self._corners, -1, np.int32))
            pieces.append(self._resolved(kind, columns[kind], sizes, lines, rows))
        self._pieces["size"].append(sizes.astype(np.int32))
        self._corners += int(sizes.sum())

    def _resolved(
        self, kind: int, written: Array, sizes: Array, lines: Array, rows: list[Array]
    ) -> Array:
        """One column of indices, counted from 0."""
        indices = written - 1
        if indices.min() < 0:
            before = self.totals[kind] + np.searchsorted(rows[kind], rows[_FACE])
            indices = np.where(written < 0, written + np.repeat(before, sizes), indices)
            wrong = (indices < 0) & ((written < 0) | (kind == _VERTEX))
            if wrong.any():
                corner = wrong.argmax()
                face = int(np.searchsorted(np.cumsum(sizes), corner, side="right"))
                why = (
                    f"only {before[face]} come before it"
                    if written[corner]
                    else "they count from 1"
                )
                raise RowError(face, f"the face uses {TABLES[kind]} {written[corner]}, but {why}")
        if indices.max() >= self.totals[kind] + len(rows[kind]):
            # It may yet be defined. Whatever the final count, the first index past it is a record.
            records = np.flatnonzero(np.diff(np.maximum.accumulate(indices), prepend=-1))
            self._ahead.append((kind, indices[records], np.repeat(lines, sizes)[records]))
        return np.asarray(indices, np.int32)

    def _statement(self, text: bytes, face: int, line: int) -> None:
        keyword, rest, *_ = [*re.split(rb"\s#(?:\s|$)", text)[0].split(None, 1), b"", b""]
        rest = rest.strip()
        if keyword == b"usemtl":
            self.materials.append((face, rest, line))
        elif keyword == b"mtllib":
            self.libraries.setdefault(rest, line)
        elif keyword == b"s":
            group = rest.partition(b"#")[0].strip().lower()
            number = int(group[-9:]) if group.isdigit() else int(group == b"on")
            self.smoothing.append((face, number))
        elif keyword in _UNDRAWN:
            self.undrawn[_UNDRAWN[keyword]] = None
        elif keyword and keyword not in _IGNORED and not self._unknown:
            self._unknown.append(f"{self.path}:{line}: `{shown(keyword)}` is not an OBJ statement")

    def _finish(self) -> None:
        if self._unknown and not self.totals[_FACE]:
            raise InputError(f"{self._unknown[0]}, and the model has no surface")
        for message in self._unknown:
            log.warning("%s; such lines were skipped", message)
        for kind, indices, lines in self._ahead:
            count, name = self.totals[kind], TABLES[kind]
            if indices[-1] < count:
                continue
            first = np.searchsorted(indices, count)
            fault = f"{self.path}:{lines[first]}: the face uses {name} {indices[first] + 1}"
            if count or kind == _VERTEX:
                raise InputError(f"{fault}, but the file has {count}")
            if self._pieces.pop(f"{name} index", None):  # The table was stripped on purpose.
                log.warning("%s, but the file has none; drawing without them", fault)


def _straightened(block: bytes) -> bytes:
    """`block` with continued lines joined. Every statement keeps its line number."""
    if b"\\" not in block:
        return block
    return _CONTINUED.sub(
        lambda m: re.sub(rb"\\[ \t]*\n", b" ", m[0]) + b"\n" * m[0].count(b"\n"), block
    )


def _classify(codes: Array, starts: Array) -> Array:
    """Each line's kind. Moves `starts` past any indentation."""
    indented = np.flatnonzero((codes[starts] <= SPACE) & (codes[starts] != NEWLINE))
    if len(indented):
        solid = np.flatnonzero((codes > SPACE) | (codes == NEWLINE))
        starts[indented] = solid[np.searchsorted(solid, starts[indented])]
    first, second, third = codes[starts], codes[starts + 1], codes[starts + 2]
    short, long = second <= SPACE, (first == ord("v")) & (third <= SPACE)
    tests = {
        _VERTEX: short & (first == ord("v")),
        _UV: long & (second == ord("t")),
        _NORMAL: long & (second == ord("n")),
        _FACE: short & (first == ord("f")),
        _NOTHING: (first == NEWLINE) | (first == ord("#")),
    }
    return np.select(list(tests.values()), list(tests), _OTHER)


def _joined(codes: Array, starts: Array, stops: Array) -> bytes:
    """The given lines, without their comments. Neighbors are copied in one piece."""
    breaks = starts[1:] != stops[:-1]
    runs = map(
        slice, starts[np.append(True, breaks)].tolist(), stops[np.append(breaks, True)].tolist()
    )
    text = b"".join(map(codes.data.__getitem__, runs))
    return _COMMENT.sub(b"", text) if b"#" in text else text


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
