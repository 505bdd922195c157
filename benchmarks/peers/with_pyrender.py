"""pyrender, with trimesh as its reader. It culls back faces unless told otherwise."""

import math
import os

os.environ["PYOPENGL_PLATFORM"] = "egl"

import job
import numpy as np
import pyrender
import trimesh
from PIL import Image

work, folder, out, size = job.arguments()
scene = pyrender.Scene(bg_color=(0.0, 0.0, 0.0), ambient_light=(job.AMBIENT,) * 3)
if work == "crowd":
    for positions, normals, triangles, place, color in job.crowd(folder):
        material = pyrender.MetallicRoughnessMaterial(
            baseColorFactor=(*color, 1.0), metallicFactor=0.0, roughnessFactor=0.5
        )
        shape = pyrender.Primitive(positions, normals, indices=triangles, material=material)
        scene.add_node(pyrender.Node(mesh=pyrender.Mesh([shape]), translation=place))
else:
    scene.add(pyrender.Mesh.from_trimesh(trimesh.load(folder / "model.obj", process=False)))
scene.add(pyrender.DirectionalLight(intensity=math.pi), pose=job.pose(job.TO_LIGHT))
camera = scene.add(pyrender.PerspectiveCamera(math.radians(job.FOV), job.NEAR, job.FAR))

# It has no switch for anti-aliasing, so its multisampled buffers are given no samples.
storage = pyrender.renderer.glRenderbufferStorageMultisample
pyrender.renderer.glRenderbufferStorageMultisample = lambda to, _, *rest: storage(to, 0, *rest)
renderer = pyrender.OffscreenRenderer(*size)


def frame(eye):
    scene.set_pose(camera, job.pose(eye))
    return np.asarray(renderer.render(scene)[0])


if work == "cold":
    Image.fromarray(frame(job.eye())).save(out)
else:
    job.orbit(frame, out)
renderer.delete()
