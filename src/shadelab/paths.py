"""Paths as users of other systems write them."""

from pathlib import Path
from unicodedata import normalize


def as_stored(path: Path) -> Path | None:
    """`path` in the letter case that the disk has, which Windows and macOS let users ignore."""
    try:
        if path.exists():
            return path
        found = Path(path.anchor)
        for name in path.parts[bool(path.anchor) :]:
            if not (found / name).exists():
                alike = (item.name for item in found.iterdir() if _fold(item.name) == _fold(name))
                name = min(alike)
            found /= name
    except (OSError, ValueError):  # No such folder, an impossible name, or nothing alike.
        return None
    return found


def _fold(name: str) -> str:
    return normalize("NFD", name).casefold()
