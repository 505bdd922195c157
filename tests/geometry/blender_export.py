"""Make blender_export.glb: our own surface, with the tangents that Blender's exporter gives it.

Run it in an environment with Blender's `bpy` package. The tests only read the result.
"""

from pathlib import Path

import bpy
import numpy as np

COLUMNS, ROWS = 12, 8

x, y = np.meshgrid(np.linspace(-1, 1, COLUMNS + 1), np.linspace(-1, 1, ROWS + 1))
points = np.stack([x, y, 0.3 * np.sin(3 * x + y) * np.cos(2 * y)], axis=-1).reshape(-1, 3)
cells = (np.arange(ROWS)[:, None] * (COLUMNS + 1) + np.arange(COLUMNS)).reshape(-1, 1)
triangles = (cells + np.array([0, 1, COLUMNS + 2, 0, COLUMNS + 2, COLUMNS + 1])).reshape(-1, 3)

# Warped UVs, mirrored about x = 0. A seam cuts off the top, which is turned; one cell has no area.
x, y, _ = points[triangles].transpose(2, 0, 1)
uvs = np.stack([abs(x) + 0.1 * np.sin(4 * y), y + 0.2 * x**2], axis=-1)
top = y.mean(axis=1) > 0.5
uvs[top] = uvs[top] @ [(0.6, 0.8), (-0.8, 0.6)]
uvs[28:30] = uvs[28, 0]

bpy.ops.wm.read_factory_settings(use_empty=True)
mesh = bpy.data.meshes.new("sheet")
mesh.from_pydata(points.tolist(), [], triangles.tolist())
mesh.shade_smooth()
mesh.uv_layers.new().data.foreach_set("uv", uvs.ravel())
bpy.context.collection.objects.link(bpy.data.objects.new("sheet", mesh))
bpy.ops.export_scene.gltf(filepath=str(Path(__file__).with_suffix(".glb")), export_tangents=True)
