"""The vocabulary of bindings: what an attribute or a uniform can mean."""

from dataclasses import dataclass
from itertools import permutations
from typing import Literal

from shadelab.errors import InputError, Location, suggestion
from shadelab.language.types import Type
from shadelab.scene.arrays import Array
from shadelab.scene.frame import CHAIN, Space
from shadelab.scene.material import MAPS

ATTRIBUTES = ("position", "normal", "tangent", "bitangent", "uv", "color")
MATRICES = (*(f"{a}_from_{b}" for a, b in permutations(CHAIN, 2)), "identity")
SAMPLERS = MAPS

#: These are given in a space, as in `light_position@view`.
SPATIAL = (
    "normal_matrix",
    "eye_position",
    "light_position",
    "light_direction",  # Along the rays.
    "to_light",
)

PLAIN = (
    "light_type",  # 0 directional, 1 point, 2 spot.
    "light_color",
    "light_intensity",
    "light_ambient",
    "light_attenuation",  # Constant, linear, quadratic.
    "light_cone",  # The cosines of the inner and outer half-angles.
    "light_count",
    "material_ambient",
    "material_diffuse",
    "material_specular",
    "material_shininess",
    "material_emissive",
    "material_metallic",
    "material_roughness",
    "material_opacity",
    "alpha_cutoff",  # 0 unless the material cuts out.
    "normal_strength",
    "occlusion_strength",
    "orthographic",  # Whether the camera is.
    "srgb",  # Whether the scene's gamma is.
    "time",
    "resolution",
)

MEANINGS = (*ATTRIBUTES, *MATRICES, *SAMPLERS, *SPATIAL, *PLAIN)


def parse_meaning(text: str, where: object) -> tuple[str, Space | None]:
    """`light_position@view` as a meaning and a space."""
    meaning, at, space = (part.strip() for part in text.partition("@"))
    if meaning not in MEANINGS:
        raise InputError(f"{where}: `{meaning}` is no meaning; {suggestion(meaning, MEANINGS)}")
    if not at:
        return meaning, None
    if meaning not in SPATIAL:
        raise InputError(f"{where}: `{meaning}` takes no space; leave out `@{space}`")
    for known in CHAIN[:3]:
        if space == known:
            return meaning, known
    raise InputError(f"{where}: `{meaning}` cannot be in `{space}`; {suggestion(space, CHAIN[:3])}")


@dataclass(frozen=True, eq=False)
class Binding:
    """What one attribute, sampler, or scalar, vector or matrix of a uniform is given."""

    name: str  # As the user knows it: "lights[0].position", "gl_NormalMatrix".
    glsl_name: str  # As the driver knows it. An array has one binding for each element.
    storage: Literal["attribute", "uniform", "sampler"]
    type: Type
    meaning: str | None  # None where `value` is all there is to say.
    space: Space | None = None
    light: int | None = None  # Which of the shader's lights it describes.
    value: Array | None = None  # Given in place of anything from the scene.
    reason: str = ""
    guessed: bool = False
    stated: bool = False  # The meaning comes from the user, a pragma or a `gl_` name.
    location: Location | None = None
