"""A model: what one file holds."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from shadelab.scene.arrays import Matrix
from shadelab.scene.material import Material
from shadelab.scene.mesh import Mesh


@dataclass(frozen=True, eq=False)
class Part:
    """One mesh with one material. Shaders see the mesh's coordinates as object space."""

    mesh: Mesh
    material: Material = field(default_factory=Material)
    model_from_object: Matrix = field(default_factory=lambda: np.eye(4))
    shading: str = "blinn-phong"  # What the file asks for; an object's own `shading` wins.
    name: str = ""


@dataclass(frozen=True, eq=False)
class Model:
    parts: tuple[Part, ...]
    source: Path | str | None = None  # The file, or the name of a built-in shape.
    files: tuple[Path, ...] = ()  # Everything that was read for it, for a viewer to watch.
