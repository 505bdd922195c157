"""Small model files, written independently of the readers under test."""

import base64
import io
import json
import struct

import numpy as np
from PIL import Image

TRIANGLE = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0]], "f4")
SQUARE = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], "f4")
COMPONENTS = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "uint32": 5125}
PLY_TYPES = {"uchar": "B", "short": "h", "ushort": "H", "int": "i", "float": "f", "double": "d"}


def png(pixels):
    output = io.BytesIO()
    Image.fromarray(np.asarray(pixels, np.uint8)).save(output, "PNG")
    return output.getvalue()


def data_uri(data):
    return "data:application/octet-stream;base64," + base64.b64encode(data).decode()


def at_corners(part, name="positions"):
    """An attribute as triangles x 3 x width, however the vertices are shared."""
    return getattr(part.mesh, name)[part.mesh.triangles]


class Gltf:
    """One node with one primitive, to be changed through `json`, `node` and `primitive`."""

    def __init__(self, positions=TRIANGLE, **attributes):
        self.data = b""
        self.node = {"mesh": 0}
        self.primitive = {"attributes": {}}
        self.json = {
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [0]}],
            "nodes": [self.node],
            "meshes": [{"primitives": [self.primitive]}],
            "accessors": [],
            "bufferViews": [],
        }
        for name, table in {"POSITION": positions, **attributes}.items():
            self.primitive["attributes"][name] = self.accessor(table)

    def view(self, data, **more):
        view = {"buffer": 0, "byteOffset": len(self.data), "byteLength": len(data)}
        self.json["bufferViews"].append(view | more)
        self.data += data + b"\0" * (-len(data) % 4)
        return len(self.json["bufferViews"]) - 1

    def accessor(self, table, **more):
        table = np.asarray(table, getattr(table, "dtype", "f4"))
        width = table[0].size
        accessor = {
            "bufferView": self.view(table.tobytes()),
            "componentType": COMPONENTS.get(table.dtype.name, 5126),
            "count": len(table),
            "type": {1: "SCALAR", 16: "MAT4"}.get(width, f"VEC{width}"),
        }
        self.json["accessors"].append(accessor | more)
        return len(self.json["accessors"]) - 1

    def material(self, image=None, **members):
        self.primitive["material"] = 0
        self.json["materials"] = [members]
        if image:
            self.json |= {"images": [image], "textures": [{"source": 0}]}

    def text(self, uri=None):
        buffer = {"uri": uri or data_uri(self.data), "byteLength": len(self.data)}
        return json.dumps(self.json | {"buffers": [buffer]}, indent=1).encode()

    def binary(self):
        text = json.dumps(self.json | {"buffers": [{"byteLength": len(self.data)}]}).encode()
        text += b" " * (-len(text) % 4)
        body = struct.pack("<I4s", len(text), b"JSON") + text
        body += struct.pack("<I4s", len(self.data), b"BIN") + self.data
        return b"glTF" + struct.pack("<II", 2, 12 + len(body)) + body


def ply(form, comment="comment none", **elements):
    """Each element is (its properties, separated by commas; its rows)."""
    header, body = ["ply", f"format {form} 1.0", comment], b""
    for name, (properties, rows) in elements.items():
        header += [f"element {name} {len(rows)}"]
        header += [f"property {text}" for text in properties.split(", ")]
        for row in rows:
            fields = []
            for text, value in zip(properties.split(", "), row, strict=True):
                kinds = text.split()
                if kinds[0] == "list":
                    fields += [(kinds[1], len(value)), *((kinds[2], item) for item in value)]
                else:
                    fields += [(kinds[0], value)]
            if form == "ascii":
                body += " ".join(str(value) for _, value in fields).encode() + b"\n"
            else:
                order = "<" if "little" in form else ">"
                body += b"".join(struct.pack(order + PLY_TYPES[k], value) for k, value in fields)
    return "\n".join([*header, "end_header\n"]).encode() + body


def binary_stl(triangles, normal=(0, 0, 0), header=b"", count=None, color=0):
    facets = [struct.pack("<12fH", *normal, *np.ravel(corners), color) for corners in triangles]
    count = len(facets) if count is None else count
    return header.ljust(80) + struct.pack("<I", count) + b"".join(facets)


def ascii_stl(triangles, normal="0 0 1"):
    lines = ["solid vertex of a facet"]
    for corners in triangles:
        vertices = ["      vertex {:e} {:e} {:e}".format(*corner) for corner in corners]
        lines += [f"  facet normal {normal}", "    outer loop", *vertices, "    endloop"]
        lines += ["  endfacet"]
    return "\n".join([*lines, "endsolid\n"]).encode()
