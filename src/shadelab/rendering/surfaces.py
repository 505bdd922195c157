"""Giving meshes and materials what a shader needs and their files left out."""

from dataclasses import replace
from typing import Literal

from shadelab.errors import log
from shadelab.geometry.normals import faceted, with_normals
from shadelab.rendering.caching import weakly_cached
from shadelab.scene.material import MAPS, Material, Texture
from shadelab.scene.mesh import Mesh


@weakly_cached
def drawable_mesh(mesh: Mesh, tangents: bool, flat: Literal["first", "last"] | None) -> Mesh:
    """`mesh` with normals, and perhaps tangents. `flat` says which corner gets its face's."""
    if tangents:
        from shadelab.geometry.tangents import with_tangents

        # A tangent belongs to one face's normal, so flat faces cannot share their vertices.
        return with_tangents(replace(faceted(mesh), tangents=None) if flat else mesh)
    if flat:
        from shadelab.geometry.flatten import flatten

        return flatten(mesh, flat).mesh
    return with_normals(mesh)


@weakly_cached
def with_plain_normal_map(material: Material) -> Material:
    """`material`, with a height map or a green-down map turned into a green-up normal map."""
    if material.normal_map is None and material.height_map is not None:
        converted = _converted(material.height_map, True)
    elif material.normal_map and material.normal_green == "down":
        if material.normal_space == "object":
            return material
        converted = _converted(material.normal_map, False)
    else:
        return material
    return replace(material, normal_map=converted, normal_space="tangent", normal_green="up")


@weakly_cached
def _converted(texture: Texture, is_height: bool) -> Texture:
    from shadelab.geometry.normal_maps import flip_green, from_height

    return from_height(texture) if is_height else flip_green(texture)


def warn_of_missing_uvs(mesh: Mesh, material: Material) -> None:
    if mesh.uvs is None and (names := tuple(name for name in MAPS if getattr(material, name))):
        _warn_once(mesh, names)


@weakly_cached
def _warn_once(mesh: Mesh, names: tuple[str, ...]) -> None:
    log.warning("a mesh has no UVs, so its %s cannot be laid on it", " and ".join(names))
