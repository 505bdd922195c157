"""Huge pictures, a band at a time: the device would need 20 bytes for each sample of the whole."""

from collections.abc import Sequence

import numpy as np

from shadelab.gpu.device import Device, Draw
from shadelab.scene.arrays import Array

_BAND_SAMPLES = 1 << 23


def needs_bands(size: tuple[int, int], samples: int) -> bool:
    return size[0] * size[1] * samples > 2 * _BAND_SAMPLES


def can_be_banded(draws: Sequence[Draw]) -> bool:
    """A shader that asks where its pixel is would be told the place in the band."""
    programs = {draw.vertices.program for draw in draws}
    return not any("gl_FragCoord" in each.text for p in programs for each in p.stages.values())


def in_bands(
    device: Device, draws: Sequence[Draw], size: tuple[int, int], samples: int, color: Array
) -> Array:
    """The floats that one target would hold."""
    width, height = size
    samples = device.require_room(size, samples)
    # Even, and counted from the bottom, so that pixels share derivatives as they would in one.
    rows = max(_BAND_SAMPLES // (width * samples) & ~1, 2)
    target = device.target((width, rows), samples=samples)
    floats = np.empty((height, width, 4), np.float32)
    for bottom in range(height, 0, -rows):
        target.clear((*color, 0.0))
        for draw in draws:
            device.draw(draw, target, (0, rows - bottom, width, height))
        floats[max(bottom - rows, 0) : bottom] = target.read()[-bottom:]
    return floats
