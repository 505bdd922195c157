"""Wavefront OBJ."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from shadelab.errors import log
from shadelab.formats import assembly
from shadelab.formats.mtl import Library
from shadelab.formats.obj_text import ObjText
from shadelab.formats.polygons import triangulate
from shadelab.formats.references import Companions
from shadelab.scene.arrays import Array
from shadelab.scene.mesh import Mesh
from shadelab.scene.model import Model, Part


def read(path: Path) -> Model:
    """One part for each material, in the order of their first use."""
    text = ObjText(path)
    positions, sizes = text.take("vertex"), text.take("size")
    if positions is None or sizes is None:
        holds = " and ".join(text.undrawn or ["points"] * (positions is not None))
        raise assembly.no_surface(path, holds and f"only {holds}, which are not supported")
    if text.undrawn:
        log.warning("%s: its %s are not drawn", path, " and ".join(text.undrawn))

    companions = Companions(path)
    library = Library(companions, text.libraries)
    if not text.materials and len(library.definitions) == 1:  # Scanners leave out `usemtl`.
        text.materials.append((0, min(library.definitions).encode(errors="surrogateescape"), 1))
    first_lines: dict[bytes | None, int] = {None: 0}
    for _, name, line in text.materials:
        first_lines.setdefault(name, line)
    names = list(first_lines)
    numbered = {name: number for number, name in enumerate(names)}
    materials = _per_triangle([(face, numbered[name]) for face, name, _ in text.materials], sizes)
    mesh, has_uvs = _mesh(text, positions, sizes)
    if materials.min() != materials.max():  # So that no seam shows between materials.
        mesh = assembly.with_missing_normals(mesh)

    parts: list[Part] = []
    for number, chosen in assembly.grouped(materials):
        piece = assembly.narrowed(assembly.subset(mesh, chosen))
        piece = piece if has_uvs[chosen].any() else replace(piece, uvs=None)
        parts.append(library.part(piece, names[number], first_lines[names[number]]))
    return Model(tuple(parts), path, companions.files)


def _mesh(text: ObjText, positions: Array, sizes: Array) -> tuple[Mesh, Array]:
    """The whole file as one mesh, and which of its triangles have UVs."""
    vertices = text.take("vertex index")
    assert vertices is not None
    corners: Array | slice = slice(None)
    if sizes.max() > 3:
        corners = triangulate(positions, vertices, sizes, text.path).ravel()
    triangles = vertices[corners].view(np.uint32).reshape(-1, 3)
    mesh = Mesh(positions, triangles, colors=_colors(text, len(positions)))
    del vertices, triangles

    has_uvs = np.zeros(len(mesh.triangles), bool)
    gaps = False
    for field, name, absent in (("uvs", "texture coordinate", 0), ("normals", "normal", np.nan)):
        table, rows = text.take(name), text.take(f"{name} index")
        if table is None or rows is None or rows.max() < 0:
            continue
        rows = rows[corners]
        if field == "uvs":
            has_uvs = rows[::3] >= 0
        if rows.min() < 0:
            gaps = field == "normals"
            rows[rows < 0] = len(table)
            table = np.pad(table, ((0, 1), (0, 0)), constant_values=absent)
        mesh = assembly.with_corner_values(mesh, field, table, rows)

    if gaps or (mesh.normals is None and text.smoothing):
        groups = _per_triangle(text.smoothing, sizes) if text.smoothing else None
        mesh = assembly.with_missing_normals(mesh, groups)
    return assembly.mended(mesh, text.path), has_uvs


def _colors(text: ObjText, count: int) -> Array | None:
    given, colored = text.take("color"), text.take("colored")
    if given is None:
        return None
    colors = np.ones((count, 3), np.float32)
    colors[colored] = assembly.unit_colors(given)
    return colors


def _per_triangle(changes: list[tuple[int, int]], sizes: Array) -> Array:
    """The state at each triangle, given the faces at which it changes. It starts as 0."""
    faces, values = np.array([(0, 0), *changes], np.int32).T
    return np.repeat(np.repeat(values, np.diff(faces, append=len(sizes))), sizes - 2)
