"""From a scene, with all that it leaves to default, to a frame for each part. No OpenGL here."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from shadelab.rendering.caching import weakly_cached
from shadelab.rendering.framing import Sphere, enclosing, framed, mesh_sphere, projection, rebasing
from shadelab.scene.arrays import Array, Matrix, vec3
from shadelab.scene.camera import Camera
from shadelab.scene.frame import Frame
from shadelab.scene.light import Light
from shadelab.scene.mesh import Mesh
from shadelab.scene.model import Part
from shadelab.scene.scene import Object, Scene
from shadelab.scene.transforms import inverse, look_at, move_points
from shadelab.scene.validation import require

_FARTHEST = 1e38  # The end of float32, in which depths are handed back.


@dataclass(frozen=True, eq=False)
class Placement:
    """One part of one object, and all that its shader can ask about."""

    object: Object
    part: Part  # Its mesh is in the frame's object space.
    frame: Frame


@dataclass(frozen=True, eq=False)
class Staging:
    """A scene, resolved.

    `camera`, `lights` and `bounds` are in the scene's own coordinates. So are the frames, unless
    float32 could not describe the scene there: then they are moved, and perhaps scaled.
    """

    scene: Scene
    camera: Camera  # With nothing left as None.
    lights: tuple[Light, ...]  # The scene's, or the default ones.
    bounds: Sphere
    placements: tuple[Placement, ...]
    unit_length: float  # How long, in the scene, the frames' 1 is.

    @property
    def view_from_world(self) -> Matrix:
        return _view(self.camera, np.eye(4))

    @property
    def clip_from_view(self) -> Matrix:
        return projection(self.camera, self.scene.size[0] / self.scene.size[1])


class _Placed(NamedTuple):
    part: Part
    world_from_object: Matrix
    box: Array
    sphere: Sphere


def stage(scene: Scene) -> Staging:
    """Frame the camera, light the scene if it has no lights, and place every part."""
    placed = [(obj, each) for obj in scene.objects for each in _placed_parts(obj)]
    bounds = enclosing([each.box for _, each in placed], [each.sphere for _, each in placed])
    aspect = scene.size[0] / scene.size[1]
    camera = framed(scene.camera, bounds, aspect)
    lights = scene.lights
    if lights is None:
        physical = any(each.part.shading == "pbr" for _, each in placed)
        lights = _default_lights(camera, bounds, physical)

    rebased = rebasing(bounds)
    scene_from_world = np.eye(4) if rebased is None else rebased
    world_from_scene, unit_length = inverse(scene_from_world), float(scene_from_world[0, 0])
    view_from_world = _view(camera, world_from_scene)
    clip_from_view = projection(camera, aspect, unit_length)
    in_world = tuple(_in_world(light, world_from_scene, view_from_world) for light in lights)
    center = vec3(move_points(world_from_scene, bounds.center))
    rest = (center, bounds.radius / unit_length, scene.size, scene.time, scene.gamma == "srgb")
    placements = []
    for obj, (part, matrix, _, _) in placed:
        matrix = matrix if rebased is None else world_from_scene @ matrix
        frame = Frame(matrix, view_from_world, clip_from_view, in_world, part.material, *rest)
        placements.append(Placement(obj, part, frame))
    return Staging(scene, camera, lights, bounds, tuple(placements), unit_length)


def _view(camera: Camera, world_from_scene: Matrix) -> Matrix:
    assert camera.eye and camera.target
    eye, target = move_points(world_from_scene, [camera.eye, camera.target])
    return look_at(eye, target, camera.up)


def _in_world(light: Light, world_from_scene: Matrix, view_from_world: Matrix) -> Light:
    scale = world_from_scene[0, 0]
    if scale != 1:
        light = replace(light, attenuation=vec3(light.attenuation / scale ** np.arange(3)))
    if light.space == "world":
        return light.moved(world_from_scene)
    return light.moved(inverse(view_from_world) @ np.diag([scale, scale, scale, 1]))


def _default_lights(camera: Camera, bounds: Sphere, physical: bool) -> tuple[Light, ...]:
    """A key light over the viewer's left shoulder, and a weak fill from the right.

    The key comes first and carries the ambient light, since many shaders take only one. `pbr`
    gets more of that, as it is all that a metal has to mirror.
    """
    center = move_points(_view(camera, np.eye(4)), bounds.center)
    to_key = np.array([-1.7, 2.0, 4.2])
    key = Light(
        space="view",
        position=vec3(center + bounds.radius * to_key),
        direction=vec3(-to_key),
        intensity=0.9,
        ambient=0.2 if physical else 0.05,
    )
    to_fill = np.array([4.0, -0.4, 2.4])
    position = vec3(center + bounds.radius * to_fill)
    return key, Light("directional", "view", position, vec3(-to_fill), intensity=0.2)


@weakly_cached
def _placed_parts(obj: Object) -> tuple[_Placed, ...]:
    return tuple(_place(obj, part) for part in obj.parts if len(part.mesh.triangles))


def _place(obj: Object, part: Part) -> _Placed:
    if (old_from_new := rebasing(mesh_sphere(part.mesh))) is not None:
        model_from_object = part.model_from_object @ old_from_new
        part = replace(part, mesh=_rebased(part.mesh), model_from_object=model_from_object)
    matrix = obj.world_from_model @ part.model_from_object
    center, radius = mesh_sphere(part.mesh)
    center = move_points(matrix, center)
    half = np.abs(matrix[:3, :3]) @ (part.mesh.bounds[1] - part.mesh.bounds[0]) / 2
    sphere = Sphere(center, radius * float(np.linalg.norm(matrix[:3, :3], 2)))
    box = np.array([center - half, center + half])
    require(np.abs(box).max() < _FARTHEST, f"an object reaches past the limit of {_FARTHEST:g}")
    return _Placed(part, matrix, box, sphere)


@weakly_cached
def _rebased(mesh: Mesh) -> Mesh:
    old_from_new = rebasing(mesh_sphere(mesh))
    assert old_from_new is not None
    return replace(mesh, positions=(mesh.positions - old_from_new[:3, 3]) / old_from_new[0, 0])
