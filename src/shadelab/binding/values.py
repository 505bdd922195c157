"""The value of each binding in a frame."""

from collections.abc import Callable, Iterable
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from shadelab.binding.meanings import MATRICES, Binding
from shadelab.language.types import Type
from shadelab.scene.arrays import Array, unit
from shadelab.scene.frame import Frame
from shadelab.scene.light import Light
from shadelab.scene.material import MAPS, Material, Texture
from shadelab.scene.mesh import Mesh
from shadelab.scene.transforms import move_directions, move_points, normal_matrix

_DTYPES = {"float": np.float32, "double": np.float64, "int": np.int32, "uint": np.uint32}
_BLACK = Light(color=(0, 0, 0), intensity=0)

_OF_FRAME: dict[str, Callable[[Frame], ArrayLike]] = {
    "identity": lambda frame: np.eye(4),
    "light_count": lambda frame: len(frame.lights),
    "material_ambient": lambda frame: frame.material.ambient,
    "material_diffuse": lambda frame: (*frame.material.diffuse, frame.material.opacity),
    "material_specular": lambda frame: frame.material.specular,
    "material_shininess": lambda frame: frame.material.shininess,
    "material_emissive": lambda frame: frame.material.emissive,
    "material_metallic": lambda frame: frame.material.metallic,
    "material_roughness": lambda frame: frame.material.roughness,
    "material_opacity": lambda frame: frame.material.opacity,
    "alpha_cutoff": lambda f: f.material.alpha_cutoff * (f.material.alpha_mode == "mask"),
    "normal_strength": lambda frame: frame.material.normal_strength,
    "occlusion_strength": lambda frame: frame.material.occlusion_strength,
    "orthographic": lambda frame: not frame.clip_from_view[3, :3].any(),
    "srgb": lambda frame: frame.srgb,
    "time": lambda frame: frame.time,
    "resolution": lambda frame: frame.size,
}

_OF_LIGHT: dict[str, Callable[[Light], ArrayLike]] = {
    "light_type": lambda light: ("directional", "point", "spot").index(light.type),
    "light_color": lambda light: light.color,
    "light_intensity": lambda light: light.intensity,
    "light_ambient": lambda light: light.ambient,
    "light_attenuation": lambda light: light.attenuation,
    "light_cone": lambda light: np.cos(np.radians(light.cone)),
}


def uniform_values(
    bindings: Iterable[Binding], frame: Frame, every_light: bool = False
) -> dict[str, Array]:
    """Each uniform's value, by `glsl_name`. A matrix is indexed [row, column]."""
    return {
        binding.glsl_name: _fit(_value(binding, frame), binding.type)
        for binding in bindings
        if binding.storage == "uniform"
    }


def _value(binding: Binding, frame: Frame) -> ArrayLike:
    meaning, space = binding.meaning, binding.space or "world"
    if binding.value is not None or meaning is None:
        return 0 if binding.value is None else binding.value
    if meaning in _OF_FRAME:
        return _OF_FRAME[meaning](frame)
    if meaning in MATRICES:
        return frame.matrix(*meaning.split("_from_"))  # type: ignore[arg-type]
    if meaning == "normal_matrix":
        matrix = np.eye(4)
        matrix[:3, :3] = normal_matrix(frame.matrix(space, "object"))
        return matrix
    if meaning == "eye_position":
        return frame.matrix(space, "view")[:, 3]
    index = binding.light or 0
    light = frame.lights[index] if index < len(frame.lights) else _BLACK
    if meaning in _OF_LIGHT:
        return _OF_LIGHT[meaning](light)
    here_from_world = frame.matrix(space, "world")
    if meaning == "light_position":
        return move_points(here_from_world, light.position)
    rays = unit(move_directions(here_from_world, light.direction))
    return (*(rays if meaning == "light_direction" else -rays), 0)


def _fit(value: ArrayLike, type_: Type) -> Array:
    """A scalar fills a vector, a missing component is 1, and what is left over is dropped."""
    array = np.asarray(value, _DTYPES.get(type_.base, np.int32))
    if type_.is_matrix:
        return array[: type_.rows, : type_.columns]
    if type_.is_scalar:
        return array.reshape(-1)[0:1].reshape(())
    fitted = np.ones(type_.rows, array.dtype)
    fitted[: array.size if array.ndim else None] = array[: type_.rows] if array.ndim else array
    return fitted


def attribute_values(binding: Binding, mesh: Mesh, mirrored: bool) -> Array:
    """One row for each vertex. Missing components are filled as OpenGL fills them: 0, 0, 0, 1."""
    table = _mesh_table(binding.meaning, mesh, mirrored) if binding.value is None else None
    width = binding.type.rows * binding.type.columns
    if table is None:
        stand_in = np.ones(4) if binding.meaning == "color" else np.array([0.0, 0, 0, 1])
        row = stand_in if binding.value is None else np.ravel(binding.value, order="F")
        return np.broadcast_to(row[:width].astype(np.float32), (len(mesh.positions), width))
    if table.shape[1] >= width:
        return table[:, :width]
    padded = np.zeros((len(table), width), table.dtype)
    padded[:, : table.shape[1]] = table
    padded[:, 3:] = binding.meaning in ("position", "uv")
    return padded


def _mesh_table(meaning: str | None, mesh: Mesh, mirrored: bool) -> Array | None:
    if meaning not in ("tangent", "bitangent"):
        tables = {"position": mesh.positions, "normal": mesh.normals, "uv": mesh.uvs}
        return mesh.colors if meaning == "color" else tables.get(meaning or "")
    if mesh.tangents is None or mesh.normals is None:
        return None
    if meaning == "bitangent":  # A mirror moves it as it moves any direction, so it is not flipped.
        return np.asarray(np.cross(mesh.normals, mesh.tangents[:, :3]) * mesh.tangents[:, 3:])
    return mesh.tangents * np.array([1, 1, 1, -1], np.float32) if mirrored else mesh.tangents


def sampler_texture(binding: Binding, material: Material) -> Texture:
    """The material's map, or else one texel that changes nothing."""
    own: Texture | None = getattr(material, binding.meaning) if binding.meaning in MAPS else None
    return own or _texel((0.5, 0.5, 1.0, 1.0) if binding.meaning == "normal_map" else (1.0,) * 4)


@cache
def _texel(color: tuple[float, ...]) -> Texture:
    return Texture(np.array([[color]], np.float32))
