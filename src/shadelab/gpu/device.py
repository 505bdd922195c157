"""The device: all that the rest of shadelab knows about OpenGL.

    with Device() as device:
        program = device.compile(stages)
        draw = Draw(device.vertices(program, {"position": positions}, triangles), uniforms)
        target = device.target((64, 64))
        target.clear()
        device.draw(draw, target)
        pixels = target.read()

Whatever a device makes is freed once nothing refers to it, or when the device closes.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Self
from weakref import WeakKeyDictionary

import moderngl
import numpy as np
from numpy.typing import ArrayLike

from shadelab.gpu.context import Context
from shadelab.gpu.programs import DeviceProgram
from shadelab.gpu.targets import Rectangle, Target, require_room
from shadelab.gpu.textures import DeviceTexture
from shadelab.gpu.vertices import Vertices
from shadelab.language.source_map import Emitted
from shadelab.scene.arrays import Array
from shadelab.scene.material import Texture
from shadelab.scene.shaders import Stage

_SEAMLESS_CUBE_MAPS, _UINT = 0x884F, 0x1405
# Triangles drawn by each flush: at first few, so that the threads start soon, and then more.
_FIRST_FLUSHES, _LATER_FLUSHES = (4_000, 16_000), 50_000


class Raster(NamedTuple):
    """How triangles become pixels."""

    provoking: Literal["first", "last"] = "last"
    clockwise: bool = False  # Which winding is the front.
    cull: Literal["none", "back", "front"] = "none"
    blend: bool = False  # Over what is there, by the alpha written; depth is then left alone.
    depth: Literal["<", "<=", ">"] | None = "<"
    wireframe: bool = False
    alpha_only: bool = False  # Leaves color and depth alone.
    depth_offset: float = 0.0  # Pushes surfaces back, so that lines on them show.


@dataclass(frozen=True, eq=False)
class Draw:
    """One draw call, as data. Uniforms and textures go by the names that the driver knows."""

    vertices: Vertices
    uniforms: Mapping[str, ArrayLike] = field(default_factory=dict)
    textures: Mapping[str, DeviceTexture] = field(default_factory=dict)
    raster: Raster = field(default_factory=Raster)
    #: More uniforms, in one unchanging mapping that many draws share. It is read once for them all.
    shared: Mapping[str, ArrayLike] | None = None
    #: Which triangles to draw, in order: a row of first and count for each run. None is all.
    runs: Array | None = None


class Device:
    """An OpenGL context of its own or, with `adopt`, the one that a window has made current."""

    def __init__(self, adopt: bool = False) -> None:
        self._context = Context(adopt)
        self._context.gl.enable_direct(_SEAMLESS_CUBE_MAPS)
        self._textures: WeakKeyDictionary[Texture, dict[tuple[str, bool], DeviceTexture]]
        self._textures = WeakKeyDictionary()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._context.close()
        self._textures.clear()

    @property
    def info(self) -> dict[str, object]:
        """The driver's names and limits, as in `GL_RENDERER`."""
        self._context.activate()
        return dict(self._context.gl.info)

    def live_objects(self) -> int:
        """How many buffers, textures, programs and the like this device holds."""
        return self._context.live_objects()

    def compile(
        self, stages: Mapping[Stage, Emitted], capture: Sequence[str] = ()
    ) -> DeviceProgram:
        """Compile and link, or raise ShaderError. `capture` names outputs for `Device.capture`."""
        self._context.activate()
        return DeviceProgram(self._context, stages, capture)

    def vertices(
        self, program: DeviceProgram, attributes: Mapping[str, Array], indices: Array
    ) -> Vertices:
        """Upload the attributes that `program` reads.

        Each is a table with a row for each vertex, or one row for all; a matrix is flattened
        column by column. `indices` has 3 columns for triangles, 2 for lines and 1 for points.
        """
        self._context.activate()
        return Vertices(self._context, program, attributes, indices)

    def texture(
        self, texture: Texture, kind: str = "sampler2D", top_first: bool = False
    ) -> DeviceTexture:
        """`texture` for a sampler of the type `kind`. It is uploaded once."""
        uploads = self._textures.setdefault(texture, {})
        if (kind, top_first) not in uploads:
            self._context.activate()
            uploads[kind, top_first] = DeviceTexture(self._context, texture, kind, top_first)
        return uploads[kind, top_first]

    def target(
        self, size: tuple[int, int], attachments: int = 1, samples: int = 1, narrow: bool = False
    ) -> Target:
        """A picture of floats or, if `narrow`, of bytes. Clear it before drawing."""
        self._context.activate()
        return Target(self._context, size, attachments, samples, narrow)

    def require_room(self, size: tuple[int, int], samples: int) -> int:
        """Refuse what `target` would, or else say how many samples it would have."""
        self._context.activate()
        return require_room(self._context, size, samples)

    def draw(self, draw: Draw, target: Target, viewport: Rectangle | None = None) -> None:
        """Draw into all of `target` or one tile of it, and leave the rest as it is.

        Uniforms that `draw` leaves out keep their values, so a repeat need only name a change.
        """
        self._prepare(draw, target, viewport or (0, 0, *target.size))
        if draw.runs is not None:
            self._draw_runs(draw.vertices, draw.runs)
        elif draw.vertices.count:
            draw.vertices.gl.render(draw.vertices.mode)

    def capture(self, draw: Draw, floats: int) -> Array:
        """The outputs named at `compile`, by transform feedback: `floats` for each index drawn.

        A geometry stage that emits more vertices than it is given is cut short.
        """
        self._prepare(draw, self.target((1, 1)), (0, 0, 1, 1))
        values = np.full((draw.vertices.count, floats), np.nan, np.float32)
        if values.size:
            buffer = self._context.own(self._context.gl.buffer(values))
            draw.vertices.gl.transform(buffer, draw.vertices.mode)
            buffer.read_into(values)
        self._context.bound.clear()
        return values

    def start(self) -> None:
        """Have the driver begin on what was asked for, without waiting for it."""
        self._context.activate()
        self._context.native.Flush()

    def finish(self) -> None:
        """Wait until all that was asked for is drawn."""
        self._context.activate()
        self._context.gl.finish()

    def _draw_runs(self, vertices: Vertices, runs: Array) -> None:
        """llvmpipe's threads shade nothing until a flush, so it gets the work a piece at a time."""
        native = self._context.native
        native.UseProgram(vertices.program.gl.glo)
        native.BindVertexArray(vertices.gl.glo)
        for piece in _pieces(runs) if self._context.software else [runs]:
            offsets, counts = 12 * piece[:, 0].astype(np.intp), 3 * piece[:, 1].astype(np.int32)
            native.MultiDrawElements(
                vertices.mode, counts.ctypes.data, _UINT, offsets.ctypes.data, len(piece)
            )
            if self._context.software:
                native.Flush()

    def _prepare(self, draw: Draw, target: Target, viewport: Rectangle) -> None:
        self._context.activate()
        bound, program = self._context.bound, draw.vertices.program
        if draw.shared is not None and program.shared is not draw.shared:
            program.set(draw.shared)
            program.shared = draw.shared
        program.set(draw.uniforms)
        if bound.get("raster") != (target, draw.raster):
            target.gl.use()
            self._set_raster(draw.raster)
            bound["raster"], bound["viewport"] = (target, draw.raster), None
        if bound["viewport"] != viewport:
            x, top, width, height = bound["viewport"] = viewport
            target.gl.viewport = (x, target.size[1] - top - height, width, height)
        for name, texture in draw.textures.items():
            unit = program.samplers.get(name)
            if unit is not None and bound.get(unit) is not texture:
                texture.bind(unit)
                bound[unit] = texture

    def _set_raster(self, raster: Raster) -> None:
        gl = self._context.gl
        gl.enable_only(
            gl.PROGRAM_POINT_SIZE
            | (gl.BLEND if raster.blend else 0)
            | (gl.DEPTH_TEST if raster.depth else 0)
            | (gl.CULL_FACE if raster.cull != "none" else 0)
        )
        first = raster.provoking == "first"
        gl.provoking_vertex = gl.FIRST_VERTEX_CONVENTION if first else gl.LAST_VERTEX_CONVENTION
        gl.front_face = "cw" if raster.clockwise else "ccw"
        gl.cull_face = "front" if raster.cull == "front" else "back"
        gl.depth_func = raster.depth or "<"
        gl.wireframe = raster.wireframe
        gl.polygon_offset = (raster.depth_offset, raster.depth_offset)
        rest = moderngl.ONE_MINUS_SRC_ALPHA
        gl.blend_func = (moderngl.SRC_ALPHA, rest, moderngl.ONE, rest)  # type: ignore[assignment]
        self._context.native.ColorMask(*[not raster.alpha_only] * 3, True)
        self._context.native.DepthMask(not (raster.blend or raster.alpha_only))


def _pieces(runs: Array) -> list[Array]:
    ends = np.cumsum(runs[:, 1])
    flushes = np.searchsorted(_FIRST_FLUSHES, ends) + ends // _LATER_FLUSHES
    return np.split(runs, np.flatnonzero(np.diff(flushes)) + 1)
