"""Triangle meshes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shadelab import limits
from shadelab.errors import InputError
from shadelab.scene.arrays import Array
from shadelab.scene.validation import require


@dataclass(frozen=True, eq=False)
class Mesh:
    """Indexed triangles. Every array but `triangles` has one row for each vertex.

    The renderer computes normals and tangents that are left out. It uploads a mesh once, so
    make a new one (`dataclasses.replace`) rather than writing into these arrays.
    """

    positions: Array  # n x 3; float64 is kept, for models far from the origin.
    triangles: Array  # m x 3, counter-clockwise from the front.
    normals: Array | None = None  # n x 3
    uvs: Array | None = None  # n x 2; (0, 0) is the image's bottom left.
    colors: Array | None = None  # n x 3 or 4; floats in 0..1, or uint8.
    tangents: Array | None = None  # n x 4; bitangent = cross(normal, tangent) * w.

    def __post_init__(self) -> None:
        positions = _table("positions", self.positions, 3)
        require(np.isfinite(positions).all(), "`positions` holds NaN or infinity")
        precision = np.float32 if positions.dtype == np.float32 else np.float64
        self._keep("positions", positions, precision)

        triangles = _table("triangles", self.triangles, 3)
        require(triangles.dtype.kind in "iu", "`triangles` must hold integers")
        limits.require(len(triangles), limits.TRIANGLES, "triangles", "mesh")
        require(
            not triangles.size or (triangles.min() >= 0 and triangles.max() < len(positions)),
            f"`triangles` must index the {len(positions)} vertices, counting from 0",
        )
        self._keep("triangles", triangles, np.uint32)

        widths = {"normals": (3,), "uvs": (2,), "colors": (3, 4), "tangents": (4,)}
        for name, allowed in widths.items():
            if getattr(self, name) is None:
                continue
            table = _table(name, getattr(self, name), *allowed)
            require(
                len(table) == len(positions),
                f"`{name}` has {len(table)} rows for {len(positions)} vertices",
            )
            self._keep(name, _rgba(table) if name == "colors" else table, np.float32)

    def _keep(self, name: str, table: Array, dtype: type[np.generic]) -> None:
        object.__setattr__(self, name, np.ascontiguousarray(table, dtype))

    @cached_property
    def bounds(self) -> Array:
        """The lowest and highest corner of the vertices' box, as 2 x 3."""
        if not len(self.positions):
            return np.zeros((2, 3))
        # Column by column is several times faster than reducing over axis 0.
        return np.array([(axis.min(), axis.max()) for axis in self.positions.T], float).T


def _table(name: str, values: Array, *widths: int) -> Array:
    wanted = f"`{name}` must be an n x {' or '.join(map(str, widths))} array of numbers"
    try:
        table = np.asarray(values)
    except ValueError:
        raise InputError(wanted) from None
    require(
        table.ndim == 2 and table.shape[1] in widths and table.dtype.kind in "fiu",
        f"{wanted}, not {table.dtype} of shape {table.shape}",
    )
    return table


def _rgba(colors: Array) -> Array:
    if colors.dtype == np.uint8:
        colors = colors / np.float32(255)
    return colors if colors.shape[1] == 4 else np.pad(colors, ((0, 0), (0, 1)), constant_values=1)
