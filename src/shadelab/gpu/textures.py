"""Textures for every kind of sampler."""

import ctypes
from dataclasses import dataclass

import numpy as np

from shadelab import limits
from shadelab.gpu.context import Context
from shadelab.gpu.native import Native
from shadelab.scene.arrays import Array
from shadelab.scene.material import Texture

#: By what follows `sampler` in the type's name.
_TARGETS = {
    "1D": 0x0DE0,
    "2D": 0x0DE1,
    "3D": 0x806F,
    "Cube": 0x8513,
    "2DRect": 0x84F5,
    "1DArray": 0x8C18,
    "2DArray": 0x8C1A,
    "CubeArray": 0x9009,
    "Buffer": 0x8C2A,
    "2DMS": 0x9100,
    "2DMSArray": 0x9102,
}
_WRAPS = {"repeat": 0x2901, "clamp": 0x812F, "mirror": 0x8370}
_MAG_FILTER, _MIN_FILTER, _WRAP_S, _WRAP_T = range(0x2800, 0x2804)
_NEAREST, _LINEAR, _NEAREST_MIPMAPS, _LINEAR_MIPMAPS = 0x2600, 0x2601, 0x2702, 0x2703
_COMPARE_MODE, _COMPARE_TO_REFERENCE = 0x884C, 0x884E
_UNIT_0, _FIRST_CUBE_FACE, _UNPACK_ALIGNMENT = 0x84C0, 0x8515, 0x0CF5

#: The internal format, the format and the type of RGBA texels.
_COLOR = {
    "uint8": (0x8058, 0x1908, 0x1401),
    "uint16": (0x805B, 0x1908, 0x1403),
    "float32": (0x8814, 0x1908, 0x1406),
}
_INTEGER = {"i": (0x8D82, 0x8D99, 0x1404), "u": (0x8D70, 0x8D99, 0x1405)}
_DEPTH = (0x8CAC, 0x1902, 0x1406)
_RGB = 0x1907


@dataclass
class _Name:
    """A texture's name in the driver, which can outlive its owner until it is released."""

    native: Native
    value: ctypes.c_uint

    def release(self) -> None:
        if self.value:
            self.native.DeleteTextures(1, ctypes.byref(self.value))
            self.value = ctypes.c_uint(0)


class DeviceTexture:
    """An image as a sampler of the type `kind` reads it.

    Every face and layer holds the whole image. A 1D kind holds its middle row, an integer kind
    0..255, and a shadow kind the red channel as depth. Multisample kinds hold nothing.
    """

    def __init__(self, context: Context, texture: Texture, kind: str, top_first: bool) -> None:
        self._name = _Name(context.native, ctypes.c_uint())
        self._dropped = context.gl.objects
        prefix, _, shape = kind.removesuffix("Shadow").partition("sampler")
        self._target = _TARGETS[shape]
        side = context.gl.info["GL_MAX_TEXTURE_SIZE"]
        limits.require(max(texture.pixels.shape), side, "texels on a side", texture.path or kind)

        context.native.GenTextures(1, ctypes.byref(self._name.value))
        context.own(self).bind(0)
        context.bound.clear()
        if "MS" in shape:
            return
        texels, formats = _texels(texture, prefix, kind.endswith("Shadow"), shape == "Buffer")
        # Cube faces alone are top row first in OpenGL.
        texels = texels if top_first or "Cube" in shape else texels[::-1]
        if shape == "Buffer":
            self._buffer = context.own(context.gl.buffer(texels.tobytes()))
            context.native.TexBuffer(self._target, formats[0], self._buffer.glo)
        else:
            _store(context.native, shape, texels, formats)
            mipmapped = not prefix and formats != _DEPTH and shape != "2DRect"
            if mipmapped:
                _make_mipmaps(context, shape, texels, formats)
            _set_sampling(context.native, shape, texture, formats, mipmapped)

    def bind(self, unit: int) -> None:
        self._name.native.ActiveTexture(_UNIT_0 + unit)
        self._name.native.BindTexture(self._target, self._name.value.value)

    def release(self) -> None:
        self._name.release()

    def __del__(self) -> None:
        self._dropped.append(self._name)


def _texels(
    texture: Texture, prefix: str, depth: bool, padded: bool
) -> tuple[Array, tuple[int, int, int]]:
    if depth:
        return texture.floats()[..., :1], _DEPTH
    texels = texture.pixels
    if texels.shape[2] == 1:
        texels = texels.repeat(3, axis=2)
    if texels.shape[2] == 3 and (padded or prefix):
        full = 1 if texels.dtype.kind == "f" else np.iinfo(texels.dtype).max
        texels = np.pad(texels, ((0, 0), (0, 0), (0, 1)), constant_values=full)
    if prefix:
        return np.rint(Texture(texels).floats() * 255).astype(np.int32), _INTEGER[prefix]
    internal, layout, type_ = _COLOR[texels.dtype.name]
    return texels, (internal, _RGB if texels.shape[2] == 3 else layout, type_)


def _store(native: Native, shape: str, texels: Array, formats: tuple[int, int, int]) -> None:
    height, width = texels.shape[:2]
    if shape.startswith("1D"):
        texels, height = texels[height // 2], 1
    elif shape.startswith("Cube"):  # Faces must be square.
        side = min(height, width)
        texels = texels[np.arange(side) * height // side][:, np.arange(side) * width // side]
        height = width = side
    layers = 6 if shape == "CubeArray" else 1
    texels = np.ascontiguousarray(np.broadcast_to(texels, (layers, *texels.shape)))
    target, internal, data = _TARGETS[shape], formats[0], (*formats[1:], texels.ctypes.data)
    native.PixelStorei(_UNPACK_ALIGNMENT, 1)
    if shape == "1D":
        native.TexImage1D(target, 0, internal, width, 0, *data)
    elif shape in ("3D", "2DArray", "CubeArray"):
        native.TexImage3D(target, 0, internal, width, height, layers, 0, *data)
    else:
        for face in range(_FIRST_CUBE_FACE, _FIRST_CUBE_FACE + 6) if shape == "Cube" else [target]:
            native.TexImage2D(face, 0, internal, width, height, 0, *data)


def _make_mipmaps(
    context: Context, shape: str, texels: Array, formats: tuple[int, int, int]
) -> None:
    """llvmpipe compiles shaders for this, and takes ten times as long as NumPy."""
    target, halves = _TARGETS[shape], all(side.bit_count() == 1 for side in texels.shape[:2])
    if not (context.software and shape == "2D" and halves and texels.dtype == np.uint8):
        context.native.GenerateMipmap(target)
        return
    for level in range(1, max(texels.shape[:2]).bit_length()):
        texels = _halved(texels)
        size, data = (texels.shape[1], texels.shape[0]), (*formats[1:], texels.ctypes.data)
        context.native.TexImage2D(target, level, formats[0], *size, 0, *data)


def _halved(texels: Array) -> Array:
    """The mean of each 2 x 2. A side of 1 stays."""
    height, width = texels.shape[:2]
    rows = np.add(texels[::2], texels[min(1, height - 1) :: 2], dtype=np.uint16)
    sums = rows.take(np.arange(0, width, 2), axis=1)
    sums += rows.take(np.arange(min(1, width - 1), width, 2), axis=1)
    sums += 1 + (sums >> 2 & 1)  # Ties go to the even side, so that no level grows brighter.
    return np.ascontiguousarray(sums >> 2, np.uint8)


def _set_sampling(
    native: Native, shape: str, texture: Texture, formats: tuple[int, int, int], mipmapped: bool
) -> None:
    target = _TARGETS[shape]
    smooth = texture.filter == "linear" and formats not in _INTEGER.values()
    magnify = minify = _LINEAR if smooth else _NEAREST
    if formats == _DEPTH:
        native.TexParameteri(target, _COMPARE_MODE, _COMPARE_TO_REFERENCE)
    if mipmapped:
        minify = _LINEAR_MIPMAPS if smooth else _NEAREST_MIPMAPS
    native.TexParameteri(target, _MAG_FILTER, magnify)
    native.TexParameteri(target, _MIN_FILTER, minify)
    clamped = shape == "2DRect" or shape.startswith("Cube")
    for axis, wrap in zip((_WRAP_S, _WRAP_T), texture.wrap, strict=True):
        native.TexParameteri(target, axis, _WRAPS["clamp" if clamped else wrap])
