"""The text of a program's files, and finding those that it includes."""

import os
from pathlib import Path

from shadelab import limits
from shadelab.errors import Location
from shadelab.language.tokens import Token, error, normalized, tokenize
from shadelab.paths import as_stored
from shadelab.scene.shaders import Shaders


class Sources:
    def __init__(self, shaders: Shaders) -> None:
        self.texts: dict[str, str] = {}  # By `Location.file`.
        self._folders = [*(file.path.parent for file in shaders.files), *shaders.include_dirs]
        self._overlay = {path.resolve(): text for path, text in shaders.overlay.items()}
        self._lines: dict[Path, list[list[Token]]] = {}
        self._found: dict[tuple[str, Path], Path] = {}

    def add(self, path: Path, text: str) -> str:
        limits.require(len(text), limits.SHADER_CHARACTERS, "characters", path)
        self.texts[str(path)] = text = normalized(text)
        return text

    def find(self, name: str, includer: Path, where: Location) -> Path:
        """Look beside the includer, then in the shaders' folders and `-I`. Never leave those."""
        if (name, includer) not in self._found:
            try:
                self._found[name, includer] = self._search(name, includer, where)
            except (OSError, ValueError, RuntimeError) as cause:  # No legal path, or a link loop.
                raise error(where, f"cannot read `{name}`: {cause}") from None
        return self._found[name, includer]

    def _search(self, name: str, includer: Path, where: Location) -> Path:
        relative = name.replace("\\", "/").lstrip("/")  # ARB's include paths start with a slash.
        folders = list(dict.fromkeys([includer.parent, *self._folders]))
        roots = [folder.resolve() for folder in self._folders]
        outside = None
        for folder in folders:
            path = Path(os.path.normpath(folder / relative))
            path = as_stored(path) or path
            real = path.resolve()
            if real in self._overlay:
                return path
            if real.is_file():
                if any(real.is_relative_to(root) for root in roots):
                    return path
                outside = real.parent
        if outside:
            message = f"`{name}` is outside the shader's folder; allow it with -I {outside}"
        else:
            message = (
                f"cannot find `{name}` in {', '.join(map(str, folders))}; add a folder with -I"
            )
        raise error(where, message)

    def lines(self, path: Path, where: Location) -> list[list[Token]]:
        if path not in self._lines:
            text = self._overlay.get(path.resolve())
            if text is None:
                try:
                    limits.require(path.stat().st_size, limits.SHADER_CHARACTERS, "bytes", path)
                    text = path.read_text("utf-8-sig", errors="replace")
                except OSError as cause:
                    raise error(where, f"cannot read `{path}`: {cause.strerror}") from None
            self._lines[path] = tokenize(self.add(path, text), str(path))
        return self._lines[path]
