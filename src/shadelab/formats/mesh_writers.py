"""Write meshes as PLY, GLB or `.npz`, with their vertices and corners in order."""

import io
import json
import struct
from collections import defaultdict
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from shadelab.errors import InputError
from shadelab.formats.assembly import narrowed
from shadelab.formats.files import PathLike, write_whole
from shadelab.formats.images import encode_png
from shadelab.geometry import topology
from shadelab.geometry.combining import merged, placed
from shadelab.scene.arrays import Array
from shadelab.scene.material import Material, Texture
from shadelab.scene.mesh import Mesh
from shadelab.scene.model import Model, Part
from shadelab.scene.validation import require

MESH_SUFFIXES = (".ply", ".glb", ".npz")

_PLY_NAMES = {
    "positions": ["x", "y", "z"],
    "normals": ["nx", "ny", "nz"],
    "uvs": ["s", "t"],
    "colors": ["red", "green", "blue", "alpha"],
}
_PLY_TYPES = {"f": "float", "d": "double", "B": "uchar"}
_GLTF_NAMES = {
    "positions": "POSITION",
    "normals": "NORMAL",
    "uvs": "TEXCOORD_0",
    "colors": "COLOR_0",
    "tangents": "TANGENT",
}
_GLTF_TYPES = {"f": 5126, "H": 5123, "I": 5125}
_GLTF_WRAPS = {"repeat": 10497, "clamp": 33071, "mirror": 33648}
_NEAREST, _VERTEX_BUFFER, _INDEX_BUFFER = 9728, 34962, 34963


def mesh_suffix(path: PathLike) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in MESH_SUFFIXES:
        raise InputError(f"{path}: a mesh's name must end in .ply, .glb or .npz")
    return suffix


def write_mesh(path: PathLike, source: Mesh | Model) -> None:
    """Write by the suffix. GLB keeps a model's parts and materials; the others hold one mesh."""
    suffix = mesh_suffix(path)
    parts = (Part(source),) if isinstance(source, Mesh) else source.parts
    parts = tuple(part for part in parts if len(part.mesh.triangles))
    require(parts, f"{path}: there are no triangles to write")
    if suffix == ".glb":
        write_whole(path, _Glb(parts).encoded())
    else:
        mesh = narrowed(merged([placed(part) for part in parts]))
        write_whole(path, _ply(mesh) if suffix == ".ply" else _npz(mesh))


def _npz(mesh: Mesh) -> bytes:
    """Arrays named as Mesh's fields are, so that `Mesh(**np.load(path))` reads them."""
    output = io.BytesIO()
    arrays: dict[str, Any] = topology.attributes(mesh)
    np.savez(output, triangles=mesh.triangles, **arrays)
    return output.getvalue()


def _ply(mesh: Mesh) -> bytes:
    tables = {
        name: table for name, table in topology.attributes(mesh).items() if name in _PLY_NAMES
    }
    if mesh.colors is not None:  # Many programs read only bytes, so use them if nothing is lost.
        levels = np.rint(np.nan_to_num(mesh.colors).clip(0, 1) * 255)
        if np.allclose(levels / 255, mesh.colors, rtol=0, atol=1e-6):
            tables["colors"] = levels.astype(np.uint8)
    properties = [
        f"property {_PLY_TYPES[table.dtype.char]} {column}"
        for name, table in tables.items()
        for column in _PLY_NAMES[name]
    ]
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"element vertex {len(mesh.positions)}",
        *properties,
        f"element face {len(mesh.triangles)}",
        "property list uchar int vertex_indices",
        "end_header\n",
    ]
    vertices = np.hstack([_row_bytes(table) for table in tables.values()])
    faces = np.pad(_row_bytes(mesh.triangles), ((0, 0), (1, 0)), constant_values=3)
    return "\n".join(header).encode() + vertices.tobytes() + faces.tobytes()


def _row_bytes(table: Array) -> Array:
    return np.ascontiguousarray(table, table.dtype.newbyteorder("<")).view(np.uint8)


class _Glb:
    """A binary glTF file with one node for each part."""

    def __init__(self, parts: Sequence[Part]) -> None:
        self._lists: dict[str, list[dict[str, Any]]] = defaultdict(list)
        self._binary = bytearray()
        self._written: dict[Hashable, int] = {}
        self._add("scenes", nodes=[self._node(part) for part in parts])

    def encoded(self) -> bytes:
        used = {name for each in self._lists["materials"] for name in each.get("extensions", ())}
        document = {
            "asset": {"version": "2.0", "generator": "shadelab"},
            "scene": 0,
            "buffers": [{"byteLength": len(self._binary)}],
            **self._lists,
            **({"extensionsUsed": sorted(used)} if used else {}),
        }
        text = json.dumps(document, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        length = 28 + len(text) + len(self._binary)
        require(length < 2**32, "a GLB file holds at most 4 GiB; write .ply or .npz")
        head = struct.pack("<4sIII4s", b"glTF", 2, length, len(text), b"JSON")
        return head + text + struct.pack("<I4s", len(self._binary), b"BIN") + self._binary

    def _add(self, kind: str, **item: Any) -> int:
        self._lists[kind].append(item)
        return len(self._lists[kind]) - 1

    def _view(self, data: bytes, **more: int) -> int:
        start = len(self._binary)
        self._binary += data + bytes(-len(data) % 4)
        return self._add("bufferViews", buffer=0, byteOffset=start, byteLength=len(data), **more)

    def _accessor(self, table: Array, target: int, **more: Any) -> int:
        return self._add(
            "accessors",
            bufferView=self._view(_row_bytes(table).tobytes(), target=target),
            componentType=_GLTF_TYPES[table.dtype.char],
            count=len(table),
            type=f"VEC{table.shape[1]}" if table.shape[1] > 1 else "SCALAR",
            **more,
        )

    def _node(self, part: Part) -> int:
        mesh = narrowed(placed(part))
        tables = topology.attributes(mesh)
        # glTF has no doubles, except in a node, which can therefore hold the way to a far model.
        far = mesh.positions.dtype != np.float32
        origin = mesh.bounds.mean(axis=0) if far else np.zeros(3)
        points = (tables.pop("positions") - origin).astype(np.float32)
        box = {"min": points.min(axis=0).tolist(), "max": points.max(axis=0).tolist()}
        if mesh.uvs is not None:  # glTF's v runs down from the top.
            tables["uvs"] = (mesh.uvs * (1, -1) + (0, 1)).astype(np.float32)
        attributes = {"POSITION": self._accessor(points, _VERTEX_BUFFER, **box)}
        for name, table in tables.items():
            attributes[_GLTF_NAMES[name]] = self._accessor(table, _VERTEX_BUFFER)
        indices = mesh.triangles.astype(np.uint16 if len(points) < 2**16 else np.uint32)
        primitive = {
            "attributes": attributes,
            "indices": self._accessor(indices.reshape(-1, 1), _INDEX_BUFFER),
            "material": self._material(
                part.material, part.shading == "unlit", has_uvs=mesh.uvs is not None
            ),
        }
        index = self._add("meshes", primitives=[primitive])
        return self._add("nodes", mesh=index, name=part.name, translation=origin.tolist())

    def _material(self, material: Material, unlit: bool, has_uvs: bool) -> int:
        """What glTF can hold of `material`."""
        if (key := (material, unlit, has_uvs)) in self._written:
            return self._written[key]

        def maps(**textures: Texture | None) -> dict[str, Any]:
            present = {name: each for name, each in textures.items() if each and has_uvs}
            return {name: {"index": self._texture(each)} for name, each in present.items()}

        surface = {
            "baseColorFactor": np.clip([*material.diffuse, material.opacity], 0, 1).tolist(),
            "metallicFactor": float(np.clip(material.metallic, 0, 1)),
            "roughnessFactor": float(np.clip(material.roughness, 0, 1)),
        } | maps(
            baseColorTexture=material.diffuse_map,
            metallicRoughnessTexture=material.metallic_roughness_map,
        )
        more = maps(emissiveTexture=material.emissive_map, occlusionTexture=material.occlusion_map)
        if "occlusionTexture" in more:
            more["occlusionTexture"]["strength"] = float(np.clip(material.occlusion_strength, 0, 1))
        extensions: dict[str, Any] = {"KHR_materials_unlit": {}} if unlit else {}
        glow = 1.0 if unlit else max(1.0, *material.emissive)  # glTF forbids the two together.
        if glow > 1:
            extensions["KHR_materials_emissive_strength"] = {"emissiveStrength": glow}
        self._written[key] = self._add(
            "materials",
            pbrMetallicRoughness=surface,
            emissiveFactor=np.clip(np.divide(material.emissive, glow), 0, 1).tolist(),
            alphaMode=material.alpha_mode.upper(),
            doubleSided=True,
            **({"alphaCutoff": material.alpha_cutoff} if material.alpha_mode == "mask" else {}),
            **({"extensions": extensions} if extensions else {}),
            **more,
        )
        return self._written[key]

    def _texture(self, texture: Texture) -> int:
        if texture not in self._written:
            view = self._view(encode_png(texture.pixels))
            wrap_s, wrap_t = (_GLTF_WRAPS[mode] for mode in texture.wrap)
            blocky = {"magFilter": _NEAREST} if texture.filter == "nearest" else {}
            self._written[texture] = self._add(
                "textures",
                source=self._add("images", bufferView=view, mimeType="image/png"),
                sampler=self._add("samplers", wrapS=wrap_s, wrapT=wrap_t, **blocky),
            )
        return self._written[texture]
