"""The camera, as users state it."""

from dataclasses import dataclass
from typing import Literal

from shadelab.scene.arrays import Vec3
from shadelab.scene.validation import one_of, require, set_numbers


@dataclass(frozen=True)
class Camera:
    """What is left as None is chosen so that the whole scene is in view."""

    eye: Vec3 | None = None
    target: Vec3 | None = None
    up: Vec3 = (0.0, 1.0, 0.0)
    fov: float = 40.0  # Vertical, in degrees.
    projection: Literal["perspective", "orthographic"] = "perspective"
    height: float | None = None  # Of an orthographic view; else what `fov` spans at the target.
    near: float | None = None
    far: float | None = None

    def __post_init__(self) -> None:
        set_numbers(self, eye=3, target=3, up=3, fov=1, height=1, near=1, far=1)
        one_of("projection", self.projection, ("perspective", "orthographic"))
        require(0 < self.fov < 180, "`fov` must be between 0 and 180 degrees")
        require(any(self.up), "`up` cannot be zero")
        require(self.eye is None or self.eye != self.target, "`eye` and `target` are one point")
        for name in ("height", "near", "far"):
            value = getattr(self, name)
            require(value is None or value > 0, f"`{name}` must be positive")
        require(not (self.near and self.far) or self.near < self.far, "`near` is beyond `far`")
