"""What one draw call knows about the scene, with nothing left to default."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from shadelab.scene.arrays import Matrix, Vec3
from shadelab.scene.light import Light
from shadelab.scene.material import Material
from shadelab.scene.transforms import inverse

Space: TypeAlias = Literal["object", "world", "view", "clip", "tangent"]

#: The spaces that matrices lead between, in the order that a vertex passes through them.
CHAIN: tuple[Space, ...] = ("object", "world", "view", "clip")


@dataclass(frozen=True, eq=False)
class Frame:
    """Every uniform's value is a function of its binding and a frame."""

    world_from_object: Matrix
    view_from_world: Matrix
    clip_from_view: Matrix
    lights: tuple[Light, ...]  # In world space, with unit directions.
    material: Material
    center: Vec3  # Of the scene's bounding sphere in world space, where stand-in lights aim.
    radius: float
    size: tuple[int, int]
    time: float = 0.0
    srgb: bool = True

    def matrix(self, target: Space, source: Space) -> Matrix:
        """target_from_source."""
        start, end = CHAIN.index(source), CHAIN.index(target)
        if start > end:
            return inverse(self.matrix(source, target))
        product = np.eye(4)
        for step in (self.world_from_object, self.view_from_world, self.clip_from_view)[start:end]:
            product = step @ product
        return product
