"""glTF 2 and GLB: the default scene, with one part for each primitive of each node."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from shadelab import limits
from shadelab.errors import log
from shadelab.formats import assembly
from shadelab.formats.gltf_document import Document, Entry, fractions
from shadelab.formats.gltf_materials import Looks
from shadelab.formats.gltf_primitives import TRIANGLES, Primitive
from shadelab.scene.arrays import Array, Matrix, unit
from shadelab.scene.mesh import Mesh
from shadelab.scene.model import Model, Part

EXTENSIONS = (
    "EXT_mesh_gpu_instancing",
    "EXT_texture_avif",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",  # A model's own lights are never used, so nothing is lost.
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
)
_IDENTITY = np.eye(4).ravel().tolist()
_MOST_REUSE = 64  # Nodes may not have two parents, but some exporters give them a few.


def read(path: Path) -> Model:
    document = Document(path)
    _require_support(document.root)
    builder = _Builder(document)
    parts = tuple(builder.parts())
    undrawn = "points or lines" if builder.undrawn else ""
    if not parts:
        raise assembly.no_surface(path, undrawn and f"only {undrawn}, which are not supported")
    if undrawn:
        log.warning("%s: its %s are not drawn", path, undrawn)
    return Model(parts, path, document.companions.files)


def _require_support(root: Entry) -> None:
    version = str(root.child("asset").members.get("version", "2"))
    if version.partition(".")[0] != "2":
        root.fail(f"glTF version {version:.20} is not supported; only version 2 is")
    required, used = (
        [str(name) for name in root.get(key, list[object]()) if name not in EXTENSIONS]
        for key in ("extensionsRequired", "extensionsUsed")
    )
    if required:
        root.fail(f"it requires {', '.join(required)}, which is not supported")
    if used:
        log.info("%s: drawn without the optional %s", root, ", ".join(used))


class _Builder:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.looks = Looks(document)
        self.undrawn = False
        self._placed = list(_walk(document, _roots(document)))
        self._model_from_node = dict(self._placed)
        self._meshes: dict[object, list[tuple[Entry, Mesh]]] = {}
        self._totals = dict.fromkeys(("parts", "triangles"), 0)

    def parts(self) -> Iterator[Part]:
        for node, model_from_node in self._placed:
            if "mesh" not in node:
                continue
            mesh = self.document.follow(node, "mesh", "meshes")
            name = str(node.members.get("name") or mesh.members.get("name") or "")
            # Joints put a skinned mesh in place, and its own node is ignored.
            matrices = (
                np.eye(4)[None] if "skin" in node else model_from_node @ self._instances(node)
            )
            for primitive, shape in self._shapes(node, mesh):
                self._count("parts", len(matrices), limits.NODES)
                look = self.looks.of(primitive)
                if not np.isfinite(matrices).all():
                    node.fail("its transform is NaN or infinite")
                for matrix in matrices:
                    if matrix[:3, :3].any():  # A scale of zero is how a node is hidden.
                        yield Part(shape, look.material, matrix, look.shading, name)

    def _count(self, what: str, amount: int, limit: int) -> None:
        self._totals[what] += amount
        limits.require(self._totals[what], limit, what, self.document.root)

    def _shapes(self, node: Entry, mesh: Entry) -> list[tuple[Entry, Mesh]]:
        """The mesh's primitives. Nodes that pose it alike share them."""
        holder = node if "weights" in node else mesh
        weights = holder.numbers("weights", *[0] * len(holder.get("weights", [])))
        skin = self.document.follow(node, "skin", "skins") if "skin" in node else None
        key = (mesh, skin, tuple(weights))
        if key not in self._meshes:
            joints = None if skin is None else self._joints(skin)
            self._meshes[key] = list(self._build(mesh, weights, joints))
        return self._meshes[key]

    def _build(
        self, mesh: Entry, weights: Array, joints: Array | None
    ) -> Iterator[tuple[Entry, Mesh]]:
        for entry in mesh.children("primitives"):
            if entry.whole("mode", TRIANGLES) < TRIANGLES:
                self.undrawn = True
            elif "POSITION" in entry.child("attributes"):
                primitive = Primitive(self.document, entry)
                self._count("triangles", len(primitive.triangles), limits.TRIANGLES)
                if len(primitive.triangles):
                    yield entry, primitive.mesh(self.looks.of(entry).mapping, weights, joints)

    def _joints(self, skin: Entry) -> Array:
        """model_from_object for each joint of a skin."""
        joints = self.document.follow_each(skin, "joints", "nodes")
        if not all(joint in self._model_from_node for joint in joints):  # Outside the scene.
            everything = _walk(self.document, _parentless(self.document))
            self._model_from_node = dict(everything) | self._model_from_node
        if not joints or not all(joint in self._model_from_node for joint in joints):
            skin.fail("it has no joints, or they form a cycle")
        model_from_joint = np.array([self._model_from_node[joint] for joint in joints])
        if "inverseBindMatrices" not in skin:
            return model_from_joint
        columns = self.document.accessor(skin, "inverseBindMatrices", 16)[: len(joints)]
        if len(columns) < len(joints):
            skin.fail(f"it has {len(columns)} inverse bind matrices for {len(joints)} joints")
        return np.asarray(model_from_joint @ columns.reshape(-1, 4, 4).transpose(0, 2, 1))

    def _instances(self, node: Entry) -> Array:
        """node_from_object for each copy of the node's mesh."""
        given = node.child("extensions", "EXT_mesh_gpu_instancing", "attributes")
        defaults = {"TRANSLATION": (0, 0, 0), "ROTATION": (0, 0, 0, 1), "SCALE": (1, 1, 1)}
        if not any(key in given for key in defaults):
            return np.eye(4)[None]
        tables = [
            fractions(self.document.accessor(given, key, len(default)))
            if key in given
            else np.array([default], float)
            for key, default in defaults.items()
        ]
        counts = {len(table) for key, table in zip(defaults, tables, strict=True) if key in given}
        if len(counts) > 1:
            given.fail("they must have equal counts")
        limits.require(count := counts.pop(), limits.NODES, "instances", given)
        return _compose(*(np.broadcast_to(table, (count, table.shape[1])) for table in tables))


def _roots(document: Document) -> list[Entry]:
    if "scene" in document.root:
        return document.follow_each(
            document.follow(document.root, "scene", "scenes"), "nodes", "nodes"
        )
    if scenes := document.all("scenes"):
        return document.follow_each(scenes[0], "nodes", "nodes")
    if document.all("nodes"):
        return _parentless(document)
    meshes = range(len(document.all("meshes")))  # A library of meshes: show them all.
    return [Entry({"mesh": number}, document.root.path) for number in meshes]


def _parentless(document: Document) -> list[Entry]:
    nodes = document.all("nodes")
    children = {
        child for node in nodes for child in document.follow_each(node, "children", "nodes")
    }
    return [node for node in nodes if node not in children] or nodes[:1]  # A cycle, to be named.


def _walk(document: Document, roots: list[Entry]) -> Iterator[tuple[Entry, Matrix]]:
    """Each node with its model_from_node, depth first."""
    limits.require(len(document.all("nodes")), limits.NODES, "nodes", document.root)
    budget = min(_MOST_REUSE * (len(document.all("nodes")) + len(roots)), limits.NODES)
    pending = [(root, np.eye(4), 0) for root in reversed(roots)]
    ancestors: dict[Entry, None] = {}
    while pending:
        node, model_from_parent, depth = pending.pop()
        while len(ancestors) > depth:
            ancestors.popitem()
        if node in ancestors:
            node.fail("it is its own ancestor; nodes cannot form a cycle")
        if (budget := budget - 1) < 0:
            node.fail("nodes are reached through too many parents; each may have only one")
        ancestors[node] = None
        limits.require(len(ancestors), limits.NODE_DEPTH, "levels of nodes", node)
        model_from_node = model_from_parent @ _parent_from_node(node)
        yield node, model_from_node
        children = document.follow_each(node, "children", "nodes")
        pending += [(child, model_from_node, depth + 1) for child in reversed(children)]


def _parent_from_node(node: Entry) -> Array:
    if "matrix" in node:
        return node.numbers("matrix", *_IDENTITY).reshape(4, 4).T
    rotation = node.numbers("rotation", 0, 0, 0, 1)
    return _compose(node.numbers("translation", 0, 0, 0), rotation, node.numbers("scale", 1, 1, 1))


def _compose(translation: Array, quaternion: Array, scale: Array) -> Array:
    """Translate * rotate * scale, for one transform or for rows of them."""
    x, y, z, w = unit(quaternion.astype(float)).T
    rows = [
        [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
        [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
        [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
    ]
    matrix = np.zeros((*translation.shape[:-1], 4, 4))
    matrix[..., :3, :3] = np.array(rows).T.swapaxes(-1, -2) * scale[..., None, :]
    matrix[..., :3, 3] = translation
    matrix[..., 3, 3] = 1
    return matrix
