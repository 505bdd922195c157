"""Stanford PLY, ASCII and binary."""

from pathlib import Path

import numpy as np

from shadelab import limits
from shadelab.errors import InputError, log
from shadelab.formats import assembly
from shadelab.formats.ply_elements import Element, PlyFile
from shadelab.formats.polygons import strip_triangles, triangulate
from shadelab.formats.references import Companions
from shadelab.geometry import topology
from shadelab.scene.arrays import Array
from shadelab.scene.material import Material
from shadelab.scene.mesh import Mesh
from shadelab.scene.model import Model, Part

_NORMALS = ("nx ny nz", "normal_x normal_y normal_z")
_UVS = ("s t", "u v", "texture_u texture_v", "texture_s texture_t")
_COLORS = (
    "red green blue alpha",
    "red green blue",
    "r g b a",
    "r g b",
    "diffuse_red diffuse_green diffuse_blue",
)


def read(path: Path) -> Model:
    """Vertices keep their numbers, and triangles the order of their corners."""
    file = PlyFile(path)
    vertices = file.elements.get("vertex")
    faces = next(
        (e for name in ("face", "tristrips") if (e := file.elements.get(name)) and e.count), None
    )
    if not vertices or not vertices.count or not faces:
        points = vertices and vertices.count
        raise assembly.no_surface(path, "only points, which are not supported" if points else "")
    file.read_elements()
    positions = _table(vertices, "x y z")
    if positions is None:
        raise InputError(f"{path}: its vertices have no x, y and z")
    if not np.isfinite(positions).all():
        vertices.fail(int(np.isfinite(positions).all(axis=1).argmin()), "is NaN or infinite")

    indices, sizes = _polygons(faces, len(positions))
    if faces.name == "tristrips":
        corners, owners = _unstripped(indices, sizes, path)
    else:
        corners, owners = _triangulated(positions, indices, sizes, path)
    if not len(corners):
        raise assembly.no_surface(path, "no face with 3 corners")
    normals, uvs = _table(vertices, *_NORMALS), _table(vertices, *_UVS)
    mesh = Mesh(positions, indices[corners], normals, uvs, _colors(vertices))
    mesh = assembly.mended(_with_face_data(mesh, faces, sizes, corners, owners), path)

    companions = Companions(path)
    materials = _materials(file, companions)
    numbers = _table(faces, "texnumber")
    if numbers is None or len(materials) < 2:
        meshes = [(0, mesh)]
    else:
        groups = assembly.grouped(np.nan_to_num(numbers[owners, 0]).astype(int))
        meshes = [(number, assembly.subset(mesh, chosen)) for number, chosen in groups]
    parts = (Part(assembly.narrowed(of), materials.get(n, Material())) for n, of in meshes)
    return Model(tuple(parts), path, companions.files)


def _table(element: Element, *spellings: str) -> Array | None:
    """The columns of the first spelling that the element has."""
    for names in map(str.split, spellings):
        if all(name in element.values and name not in element.lengths for name in names):
            return np.stack([element.values[name] for name in names], axis=1)
    return None


def _colors(element: Element) -> Array | None:
    colors = _table(element, *_COLORS)
    if colors is None:
        return None
    if colors.dtype.kind == "f":
        return assembly.unit_colors(colors)
    return colors / np.float32(65535 if colors.max() > 255 else 255)


def _polygons(faces: Element, vertex_count: int) -> tuple[Array, Array]:
    """The faces' vertices, end to end, and how many each has."""
    name = next((name for name in faces.lengths if name.startswith("vertex_ind")), None)
    if name is None:
        raise InputError(f"{faces.path}: its faces have no `vertex_indices` list")
    indices, sizes = faces.values[name], faces.lengths[name]
    lowest = -1 if faces.name == "tristrips" else 0
    wrong = np.flatnonzero(~((indices >= lowest) & (indices < vertex_count)))
    if len(wrong):
        row = int(np.searchsorted(np.cumsum(sizes), wrong[0], side="right"))
        faces.fail(row, f"uses vertex {indices[wrong[0]]}, but the last is {vertex_count - 1}")
    return indices.astype(np.int32, copy=False), sizes


def _triangulated(
    positions: Array, indices: Array, sizes: Array, path: Path
) -> tuple[Array, Array]:
    """Triangles of places in `indices`, and the face that each belongs to."""
    solid = sizes >= 3
    kept = np.arange(len(indices), dtype=np.int32)
    if not solid.all():
        log.warning("%s: %d faces with under 3 corners are not drawn", path, (~solid).sum())
        kept = kept[np.repeat(solid, sizes)]
    owners = np.repeat(np.flatnonzero(solid), sizes[solid] - 2)
    if sizes.max() <= 3:
        return kept.reshape(-1, 3), owners
    return kept[triangulate(positions, indices[kept], sizes[solid], path)], owners


def _unstripped(indices: Array, sizes: Array, path: Path) -> tuple[Array, Array]:
    """The same for strips, which restart at each -1 and at each row."""
    limits.require(len(indices), limits.TRIANGLES, "triangles", path)
    ends = np.cumsum(sizes)
    cuts = np.union1d(np.flatnonzero(indices < 0), ends)
    strips = np.split(np.arange(len(indices)), cuts)
    corners = np.concatenate([strip_triangles(strip[indices[strip] >= 0]) for strip in strips])
    return corners, np.searchsorted(ends, corners[:, 0], side="right")


def _with_face_data(
    mesh: Mesh, faces: Element, sizes: Array, corners: Array, owners: Array
) -> Mesh:
    """`mesh`, with the UVs of each face's corners, and the color and normal of each face."""
    if "texcoord" in faces.lengths:
        mapped = faces.lengths["texcoord"] > 0
        if (wrong := mapped & (faces.lengths["texcoord"] != 2 * sizes)).any():
            faces.fail(int(wrong.argmax()), "needs two `texcoord` numbers for each corner")
        uvs = np.zeros((sizes.sum(), 2), np.float32)
        uvs[np.repeat(mapped, sizes)] = faces.values["texcoord"].reshape(-1, 2)
        mesh = _with_shared(mesh, "uvs", uvs, corners.ravel()) if mapped.any() else mesh
    for name, table in (("colors", _colors(faces)), ("normals", _table(faces, *_NORMALS))):
        if table is not None and getattr(mesh, name) is None:
            mesh = _with_shared(mesh, name, table, np.repeat(owners, 3))
    return mesh


def _with_shared(mesh: Mesh, name: str, table: Array, rows: Array) -> Mesh:
    """Equal rows are merged first, so that only real seams copy a vertex."""
    labels = topology.equal_rows(table)
    distinct = np.empty((labels.max() + 1, table.shape[1]), np.float32)
    distinct[labels] = table
    return assembly.with_corner_values(mesh, name, distinct, labels[rows])


def _materials(file: PlyFile, companions: Companions) -> dict[int, Material]:
    """One for each `comment TextureFile`, by its number."""
    named = [(text, line) for text, line in file.comments if text.lower().startswith("texturefile")]
    materials = {}
    for number, (text, line) in enumerate(named):
        name = text[len("texturefile") :].strip().replace("<this>", file.path.stem)
        texture = companions.texture(name, f"{file.path}:{line}")
        materials[number] = (
            Material(diffuse=(1, 1, 1), diffuse_map=texture) if texture else Material()
        )
    return materials
