"""glTF's materials and textures."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from shadelab.errors import InputError, log
from shadelab.formats.gltf_document import Document, Entry, embedded
from shadelab.formats.images import decode_image
from shadelab.scene.arrays import Array, vec3
from shadelab.scene.material import Material, Texture, Wrap

_WRAPS: dict[int, Wrap] = {33071: "clamp", 33648: "mirror"}
_NEAREST = 9728
_DIELECTRIC = 0.04  # What a non-metal reflects head on.


@dataclass(frozen=True)
class Mapping:
    """Which of a primitive's UV sets a texture uses, and how it moves them."""

    uv_set: int = 0
    offset: tuple[float, ...] = (0.0, 0.0)
    rotation: float = 0.0
    scale: tuple[float, ...] = (1.0, 1.0)

    def apply(self, uvs: Array) -> Array:
        """Move glTF's UVs, and then their origin from the top left to the bottom left."""
        if self != Mapping(self.uv_set):
            sine, cosine = np.sin(self.rotation), np.cos(self.rotation)
            uvs = uvs * self.scale @ np.array([[cosine, -sine], [sine, cosine]]) + self.offset
        return np.stack([uvs[:, 0], 1 - uvs[:, 1].astype(np.float32)], axis=1, dtype=np.float32)


@dataclass(frozen=True)
class Look:
    material: Material
    shading: str
    mapping: Mapping


class Looks:
    """A document's materials, each read when a primitive first asks for it."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self._default = Entry({}, document.root.path)
        self._looks: dict[Entry, Look] = {}
        self._images: dict[Entry, Texture | None] = {}
        self._textures: dict[Entry, Texture | None] = {}

    def of(self, primitive: Entry) -> Look:
        material = self._default
        if "material" in primitive:
            material = self.document.follow(primitive, "material", "materials")
        if material not in self._looks:
            self._looks[material] = self._read(material)
        return self._looks[material]

    def _read(self, material: Entry) -> Look:
        extensions = material.child("extensions")
        if "KHR_materials_pbrSpecularGlossiness" in extensions:
            given, slots = _specular_glossiness(
                extensions.child("KHR_materials_pbrSpecularGlossiness")
            )
        else:
            given, slots = _metallic_roughness(material.child("pbrMetallicRoughness"))
        slots |= {
            f"{n}_map": material.child(f"{n}Texture") for n in ("normal", "emissive", "occlusion")
        }
        maps, mapping = self._maps(slots)
        if "specular_map" in maps:
            maps["metallic_roughness_map"] = _roughness_map(
                maps["specular_map"], given["roughness"]
            )
            given["roughness"] = 1.0

        mode = material.get("alphaMode", "OPAQUE")
        if mode not in ("OPAQUE", "MASK", "BLEND"):
            material.fail(f"`alphaMode` must be OPAQUE, MASK or BLEND, not {mode!r:.40}")
        glow = extensions.child("KHR_materials_emissive_strength").number("emissiveStrength", 1)
        lost_glow = "index" in slots["emissive_map"] and "emissive_map" not in maps
        given |= {
            "ambient": given["diffuse"],
            "emissive": vec3(material.numbers("emissiveFactor", 0, 0, 0) * glow * (not lost_glow)),
            "opacity": 1.0 if mode == "OPAQUE" else given["opacity"],
            "alpha_mode": mode.lower(),
            "alpha_cutoff": material.number("alphaCutoff", 0.5),
            "normal_strength": slots["normal_map"].number("scale", 1),
            "occlusion_strength": slots["occlusion_map"].number("strength", 1),
        }
        shading = "unlit" if "KHR_materials_unlit" in extensions else "pbr"
        return Look(Material(**given, **maps), shading, mapping)

    def _maps(self, slots: dict[str, Entry]) -> tuple[dict[str, Any], Mapping]:
        """The textures, and the mapping of the first. A mesh has one set of UVs for them all."""
        maps: dict[str, Any] = {}
        chosen = None
        for name, slot in slots.items():
            if "index" not in slot:
                continue
            mapping = _mapping(slot)
            if mapping != (chosen or mapping):
                log.warning("%s: not drawn: a second UV set or transform is not supported", slot)
            elif texture := self._texture(self.document.follow(slot, "index", "textures")):
                maps[name], chosen = texture, mapping
        return maps, chosen or Mapping()

    def _texture(self, texture: Entry) -> Texture | None:
        if texture not in self._textures:
            extensions = texture.child("extensions")
            holders = [texture, *map(extensions.child, extensions.members)]
            holder = next((holder for holder in holders if "source" in holder), None)
            image = (
                self._image(self.document.follow(holder, "source", "images")) if holder else None
            )
            if image and "sampler" in texture:
                sampler = self.document.follow(texture, "sampler", "samplers")
                u, v = (_WRAPS.get(sampler.whole(key, 0), "repeat") for key in ("wrapS", "wrapT"))
                nearest = sampler.whole("magFilter", 0) == _NEAREST
                image = replace(image, wrap=(u, v), filter="nearest" if nearest else "linear")
            self._textures[texture] = image
        return self._textures[texture]

    def _image(self, image: Entry) -> Texture | None:
        if image not in self._images:
            uri = image.get("uri", "")
            try:
                data = embedded(uri) if uri else bytes(self.document.view(image))
                if data is None:
                    self._images[image] = self.document.companions.texture(uri, image)
                else:
                    self._images[image] = Texture(decode_image(data, "embedded image"))
            except InputError as error:
                log.warning("%s: drawing without a texture: %s", image, error)
                self._images[image] = None
        return self._images[image]


def _metallic_roughness(entry: Entry) -> tuple[dict[str, Any], dict[str, Entry]]:
    color = entry.numbers("baseColorFactor", 1, 1, 1, 1)
    metallic = np.clip(entry.number("metallicFactor", 1), 0, 1)
    given = _surface(color, metallic, entry.number("roughnessFactor", 1))
    slots = {
        "diffuse_map": "baseColorTexture",
        "metallic_roughness_map": "metallicRoughnessTexture",
    }
    return given, {name: entry.child(key) for name, key in slots.items()}


def _specular_glossiness(entry: Entry) -> tuple[dict[str, Any], dict[str, Entry]]:
    """The nearest metallic-roughness material: a surface is as metallic as it is reflective."""
    color = entry.numbers("diffuseFactor", 1, 1, 1, 1)
    specular = entry.numbers("specularFactor", 1, 1, 1).clip(0, 1)
    metallic = 0.0
    if "diffuseTexture" not in entry and "specularGlossinessTexture" not in entry:
        reflected = max(specular.max() - _DIELECTRIC, 0)
        metallic = reflected / max(reflected + abs(color[:3]).max(), 1e-6)
        color[:3] += metallic * (specular - color[:3])
    given = _surface(color, metallic, 1 - entry.number("glossinessFactor", 1))
    slots = {"diffuse_map": "diffuseTexture", "specular_map": "specularGlossinessTexture"}
    return given, {name: entry.child(key) for name, key in slots.items()}


def _surface(color: Array, metallic: float, roughness: float) -> dict[str, Any]:
    """The pbr terms, and a highlight of like width for the other shadings and users' shaders."""
    roughness = min(max(roughness, 0), 1)
    return {
        "diffuse": vec3(color),
        "opacity": color[3],
        "metallic": metallic,
        "roughness": roughness,
        "shininess": np.clip(2 / max(roughness, 0.01) ** 4 - 2, 8, 256),
    }


def _roughness_map(specular_glossiness: Texture, least_roughness: float) -> Texture:
    pixels = specular_glossiness.floats()
    glossiness = pixels[..., 3] if pixels.shape[2] == 4 else np.ones((1, 1))
    packed = np.zeros((*glossiness.shape, 3), np.uint8)
    packed[..., 1] = np.rint(255 * (1 - glossiness * (1 - least_roughness)))
    return replace(specular_glossiness, pixels=packed, path=None)


def _mapping(slot: Entry) -> Mapping:
    moved = slot.child("extensions", "KHR_texture_transform")
    return Mapping(
        moved.whole("texCoord", slot.whole("texCoord", 0)),
        tuple(moved.numbers("offset", 0, 0)),
        moved.number("rotation", 0),
        tuple(moved.numbers("scale", 1, 1)),
    )
