"""The experiments. All but `turned` describe the same scene again in other coordinates."""

from dataclasses import replace

import numpy as np

from shadelab.diagnose.experiment.specimen import STRAIGHT, Specimen
from shadelab.scene.arrays import Matrix, unit, vec3
from shadelab.scene.frame import Space
from shadelab.scene.transforms import (
    inverse,
    move_directions,
    move_normals,
    move_points,
    rotation,
    scaling,
)

#: How each space's axes are turned. Tangent space keeps its z, which is the normal.
TURNS: dict[Space, Matrix] = {
    "object": rotation((2, -1, 1), 70),
    "world": rotation((1, 1, -2), 80),
    "view": rotation((-1, 2, 1), 60),
    "clip": rotation((1, -2, 2), 50),
    "tangent": rotation((0, 0, 1), 110),
}


def rechosen(specimen: Specimen, space: Space) -> Specimen:
    """The same scene, with the axes of one space turned."""
    new_from_old, scene = TURNS[space], specimen.scene
    old_from_new = inverse(new_from_old)
    match space:
        case "object":
            return _with_object_space(specimen, new_from_old)
        case "tangent":
            return _with_tangent_space(specimen, new_from_old)
        case "world":
            scene = replace(
                scene,
                world_from_object=new_from_old @ scene.world_from_object,
                view_from_world=scene.view_from_world @ old_from_new,
                lights=tuple(light.moved(new_from_old) for light in scene.lights),
                center=vec3(move_points(new_from_old, scene.center)),
            )
        case "view":
            scene = replace(
                scene,
                view_from_world=new_from_old @ scene.view_from_world,
                clip_from_view=scene.clip_from_view @ old_from_new,
            )
        case "clip":
            scene = replace(scene, clip_from_view=new_from_old @ scene.clip_from_view)
    return replace(specimen, scene=scene)


def stretched(specimen: Specimen) -> Specimen:
    """The same surface, made by stretching another mesh."""
    if specimen.map_space == "tangent":  # A stretch skews the frame, so only its normal is sure.
        specimen = replace(specimen, map_normal=STRAIGHT)
    return _with_object_space(specimen, scaling((1.1, 0.6, 0.35)))


def mirrored(specimen: Specimen) -> Specimen:
    """The same bumps, from a map that lies mirrored on the surface."""
    return _with_tangent_space(specimen, scaling((1, -1, 1)))


def turned(specimen: Specimen) -> Specimen:
    """The model really turns, under the same camera and light."""
    matrix = specimen.scene.world_from_object @ TURNS["object"]
    return replace(specimen, scene=replace(specimen.scene, world_from_object=matrix))


def _with_object_space(specimen: Specimen, new_from_old: Matrix) -> Specimen:
    mesh, scene = specimen.mesh, specimen.scene
    assert mesh.normals is not None and mesh.tangents is not None
    tangents = unit(move_directions(new_from_old, mesh.tangents[:, :3]))
    mesh = replace(
        mesh,
        positions=move_points(new_from_old, mesh.positions),
        normals=move_normals(new_from_old, mesh.normals),
        tangents=np.hstack([tangents, mesh.tangents[:, 3:]]),
    )
    scene = replace(scene, world_from_object=scene.world_from_object @ inverse(new_from_old))
    if specimen.map_space == "object":
        specimen = replace(specimen, map_normal=move_normals(new_from_old, specimen.map_normal))
    return replace(specimen, mesh=mesh, scene=scene)


def _with_tangent_space(specimen: Specimen, new_from_old: Matrix) -> Specimen:
    """UVs move too, for shaders that take their frame from derivatives."""
    mesh, plane = specimen.mesh, new_from_old[:2, :2]
    assert mesh.normals is not None and mesh.tangents is not None and mesh.uvs is not None
    tangents, signs = mesh.tangents[:, :3], mesh.tangents[:, 3:]
    tangents = plane[0, 0] * tangents + plane[0, 1] * np.cross(mesh.normals, tangents) * signs
    mesh = replace(
        mesh,
        tangents=np.hstack([tangents, signs * np.sign(np.linalg.det(plane))]),
        uvs=(mesh.uvs - 0.5) @ plane.T + 0.5,
    )
    if specimen.map_space == "tangent":
        specimen = replace(specimen, map_normal=move_directions(new_from_old, specimen.map_normal))
    return replace(specimen, mesh=mesh)
