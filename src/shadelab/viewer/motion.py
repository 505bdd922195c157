"""Moving the camera, a light or a model by a drag.

A drag is right and down, in heights of the picture. Cameras here have an eye and a target.
"""

from dataclasses import replace
from typing import TypeAlias

import numpy as np

from shadelab.rendering.framing import Sphere
from shadelab.rendering.staging import Staging, stage
from shadelab.scene.arrays import Array, Matrix, unit, vec3
from shadelab.scene.camera import Camera
from shadelab.scene.light import Light
from shadelab.scene.scene import Object, Scene
from shadelab.scene.transforms import inverse, look_at, move_directions, move_points, rotation

Drag: TypeAlias = tuple[float, float]

DEGREES = 240  # For a drag of the picture's height.
_POLE = 0.5  # Degrees that the eye keeps from `up`, where the view would flip.
_ZOOM_STEP = 0.88
_DISTANCES = (1e-3, 1e3)  # In radii of the scene.
_STRETCH = (1e-6, 1e6)


def opening(scene: Scene, composed_for: tuple[int, int]) -> Camera:
    """The scene's camera, widened to take in what it would at the size it was `composed_for`."""
    camera = _pinned(scene)
    narrowing = (composed_for[0] / composed_for[1]) / (scene.size[0] / scene.size[1])
    if scene.camera.eye is None or composed_for == Scene.size or narrowing <= 1:
        return camera
    fov = 2 * np.degrees(np.arctan(narrowing * np.tan(np.radians(camera.fov) / 2)))
    return replace(camera, fov=fov, height=camera.height and camera.height * narrowing)


def _pinned(scene: Scene) -> Camera:
    """The camera where `scene` puts it, so that it stays there when the scene changes."""
    found = stage(scene).camera
    height = found.height if found.projection == "orthographic" else None
    return replace(scene.camera, eye=found.eye, target=found.target, height=height)


def reframed(scene: Scene) -> Camera:
    """Seeing the whole scene, from the same side."""
    eye, target = _ends(scene.camera)
    whole = replace(scene.camera, eye=None, target=None, height=None, near=None, far=None)
    whole = _pinned(replace(scene, camera=whole))
    far_eye, center = _ends(whole)
    return replace(whole, eye=vec3(center + np.linalg.norm(far_eye - center) * unit(eye - target)))


def orbited(camera: Camera, drag: Drag) -> Camera:
    eye, target = _ends(camera)
    right, _, back = _axes(camera)
    from_up = np.degrees(np.arccos(np.clip(back @ unit(np.array(camera.up)), -1, 1)))
    tilt = np.clip(from_up - DEGREES * drag[1], _POLE, 180 - _POLE) - from_up
    turn = rotation(camera.up, -DEGREES * drag[0]) @ rotation(right, tilt)
    return replace(camera, eye=vec3(target + move_directions(turn, eye - target)))


def panned(camera: Camera, drag: Drag) -> Camera:
    """What is at the target's depth stays under the pointer."""
    eye, target = _ends(camera)
    right, up, _ = _axes(camera)
    span = camera.height or 2 * np.tan(np.radians(camera.fov) / 2) * np.linalg.norm(eye - target)
    shift = span * (up * drag[1] - right * drag[0])
    return replace(camera, eye=vec3(eye + shift), target=vec3(target + shift))


def zoomed(camera: Camera, steps: float, bounds: Sphere) -> Camera:
    eye, target = _ends(camera)
    now = camera.height or float(np.linalg.norm(eye - target))
    least, most = (bounds.radius * each for each in _DISTANCES)
    factor = np.clip(now * _ZOOM_STEP**steps, min(least, now), max(most, now)) / now
    if camera.height:
        return replace(camera, height=camera.height * factor)
    return replace(camera, eye=vec3(target + factor * (eye - target)))


def swung(light: Light, drag: Drag, staging: Staging) -> Light:
    """The light, carried round what the camera looks at."""
    world_from_light = _world_from(light, staging)
    light_from_world = inverse(world_from_light)
    turn = light_from_world @ _turn(staging.camera, drag) @ world_from_light
    pivot = move_points(light_from_world, _ends(staging.camera)[1])
    return replace(
        light,
        position=vec3(pivot + move_directions(turn, light.position - pivot)),
        direction=vec3(move_directions(turn, light.direction)),
    )


def in_other_space(light: Light, staging: Staging) -> Light:
    """The light where it is now, but fixed to the camera in place of the world, or the reverse."""
    if light.space == "view":
        return light.moved(inverse(staging.view_from_world))
    return replace(light.moved(staging.view_from_world), space="view")


def to_light_view(light: Light, staging: Staging) -> Array:
    """The unit direction from what the camera looks at to the light."""
    light = light.moved(_world_from(light, staging))
    toward = np.array(light.position) - _ends(staging.camera)[1]
    toward = -np.array(light.direction) if light.type == "directional" else toward
    return unit(move_directions(staging.view_from_world, toward))


def spun(obj: Object, drag: Drag, camera: Camera) -> Object:
    x, y, z = obj.rotation
    turn = _turn(camera, drag) @ rotation((0, 0, 1), z) @ rotation((0, 1, 0), y)
    return _in_place(obj, replace(obj, rotation=vec3(_angles(turn @ rotation((1, 0, 0), x)))))


def stretched(obj: Object, drag: Drag, camera: Camera) -> Object:
    """Along the model's own axes: those that lie most nearly across and up the picture."""
    across, upward = abs(_axes(camera)[:2] @ unit(obj.world_from_model[:3, :3].T).T)
    upward[across.argmax()] = -1
    scale = np.array(obj.scale)
    scale[[across.argmax(), upward.argmax()]] *= np.exp([2 * drag[0], -2 * drag[1]])
    return _in_place(obj, replace(obj, scale=vec3(np.copysign(abs(scale).clip(*_STRETCH), scale))))


def _in_place(before: Object, after: Object) -> Object:
    """A model may lie far from its own origin, and should not swing out of the picture."""
    center = stage(Scene((before,))).bounds.center
    center_model = move_points(inverse(before.world_from_model), center)
    drift = move_points(after.world_from_model, center_model) - center
    return replace(after, position=vec3(after.position - drift))


def _angles(turn: Matrix) -> Array:
    """The degrees about X, then Y, then Z that make up `turn`."""
    cosine = np.hypot(turn[0, 0], turn[1, 0])
    y = np.arctan2(-turn[2, 0], cosine)
    if cosine < 1e-9:  # X and Z have become one axis.
        return np.degrees([np.arctan2(-turn[1, 2], turn[1, 1]), y, 0])
    return np.degrees([np.arctan2(turn[2, 1], turn[2, 2]), y, np.arctan2(turn[1, 0], turn[0, 0])])


def _turn(camera: Camera, drag: Drag) -> Matrix:
    """In world space: the near side of a ball follows the drag."""
    right, up, _ = _axes(camera)
    return rotation(up, DEGREES * drag[0]) @ rotation(right, DEGREES * drag[1])


def _world_from(light: Light, staging: Staging) -> Matrix:
    return inverse(staging.view_from_world) if light.space == "view" else np.eye(4)


def _ends(camera: Camera) -> tuple[Array, Array]:
    return np.array(camera.eye), np.array(camera.target)


def _axes(camera: Camera) -> Array:
    """Right, up and back, in world space."""
    return look_at(*_ends(camera), camera.up)[:3, :3]
