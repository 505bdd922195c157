"""A user's shader, as text."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeAlias

Stage: TypeAlias = Literal["vertex", "geometry", "fragment"]


@dataclass(frozen=True)
class ShaderFile:
    path: Path  # As the user typed it: messages name it, and includes start from its folder.
    text: str


@dataclass(frozen=True, eq=False)
class Shaders:
    """The files of one program, in any order, and how to compile them."""

    files: tuple[ShaderFile, ...]
    defines: Mapping[str, str] = field(default_factory=dict)  # These win over `#define`.
    include_dirs: tuple[Path, ...] = ()
    entries: Mapping[Stage, str] = field(default_factory=dict)  # HLSL entry points.
    overlay: Mapping[Path, str] = field(default_factory=dict)  # Read in place of these includes.
