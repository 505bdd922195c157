"""Setting up the draw of a part: a compiled program, fed as its bindings say."""

import operator
from collections.abc import Iterable
from weakref import WeakKeyDictionary

from shadelab.binding.meanings import Binding
from shadelab.binding.values import attribute_values, sampler_texture, uniform_values
from shadelab.gpu.device import Device, Draw, Raster
from shadelab.gpu.programs import DeviceProgram
from shadelab.gpu.textures import DeviceTexture
from shadelab.gpu.vertices import Vertices
from shadelab.rendering.clusters import runs_to_draw
from shadelab.rendering.merging import Batch
from shadelab.rendering.staging import Placement
from shadelab.rendering.surfaces import drawable_mesh, warn_of_missing_uvs, with_plain_normal_map
from shadelab.scene.arrays import Array
from shadelab.scene.frame import Frame
from shadelab.scene.material import Material
from shadelab.scene.mesh import Mesh
from shadelab.scene.transforms import mirrors
from shadelab.shaders.specializing import attribute_for

_OF_VIEW = ("clip_from_view", "world_from_view", "orthographic", "srgb")


class Pipeline:
    """Any program, an instrumented one too, with the bindings of the shader that it came from.

    `flip_v` gives it images top row first.
    """

    def __init__(
        self,
        device: Device,
        program: DeviceProgram,
        bindings: Iterable[Binding],
        flip_v: bool = False,
    ) -> None:
        self.device, self.program, self.flip_v = device, program, flip_v
        self.bindings = tuple(bindings)
        used = [binding for binding in self.bindings if program.uses(binding.glsl_name)]
        self._attributes = [binding for binding in used if binding.storage == "attribute"]
        self._samplers = [binding for binding in used if binding.storage == "sampler"]
        self._tangents = any(b.meaning in ("tangent", "bitangent") for b in self._attributes)
        self._layout = repr([(b.glsl_name, b.meaning, b.value) for b in self._attributes])
        self._uploads: WeakKeyDictionary[Mesh, dict[tuple[str, bool], Vertices]]
        self._uploads = WeakKeyDictionary()

    def rebound(self, bindings: Iterable[Binding], flip_v: bool) -> "Pipeline":
        """The same program under other bindings, sharing the meshes that are uploaded for it."""
        other = Pipeline(self.device, self.program, bindings, flip_v)
        other._uploads = self._uploads
        return other

    def draw(self, placement: Placement, every_light: bool = False) -> Draw:
        """The draw call for a part. Replace the placement's frame or part to vary it."""
        raster, material = raster_of(placement), placement.frame.material
        if material.normal_map is None and any(b.meaning == "normal_map" for b in self._samplers):
            material = with_plain_normal_map(material)  # A height map can stand in for it.
        return Draw(
            self._vertices(placement, raster.clockwise),
            uniform_values(self.bindings, placement.frame, every_light),
            self._textures(placement, material),
            raster,
        )

    def mesh(self, placement: Placement) -> Mesh:
        """The mesh as it is drawn: with normals, tangents if they are read, and flattened."""
        if placement.batch:
            return placement.part.mesh
        flat = placement.object.provoking if placement.part.shading == "flat" else None
        return drawable_mesh(placement.part.mesh, self._tangents, flat)

    def _vertices(self, placement: Placement, mirrored: bool) -> Vertices:
        mesh, mirrored = self.mesh(placement), mirrored and self._tangents
        uploads, key = self._uploads.setdefault(mesh, {}), (self._layout, mirrored)
        if key not in uploads:
            tables = {b.glsl_name: attribute_values(b, mesh, mirrored) for b in self._attributes}
            tables |= self._material_tables(placement.batch) if placement.batch else {}
            uploads[key] = self.device.vertices(self.program, tables, mesh.triangles)
        return uploads[key]

    def _material_tables(self, batch: Batch) -> dict[str, Array]:
        return {
            attribute_for(b.glsl_name): batch.materials[b.meaning].repeat(batch.vertex_counts, 0)
            for b in self.bindings
            if b.meaning in batch.materials
        }

    def _textures(self, placement: Placement, material: Material) -> dict[str, DeviceTexture]:
        if self._samplers:
            warn_of_missing_uvs(placement.part.mesh, placement.frame.material)
        return {
            binding.glsl_name: self.device.texture(
                sampler_texture(binding, material), binding.type.name, self.flip_v
            )
            for binding in self._samplers
        }


class BuiltinPipeline(Pipeline):
    """A built-in program. Each uniform follows the view, the material or the object alone, so in
    a scene of many parts most are worked out once.
    """

    def __init__(
        self, device: Device, program: DeviceProgram, bindings: Iterable[Binding], flip_v: bool
    ) -> None:
        super().__init__(device, program, bindings, flip_v)
        self._of_view: list[Binding] = []
        self._of_object: list[Binding] = []
        self._of_material: list[Binding] = []
        for binding in self.bindings:
            meaning = binding.meaning or ""
            if meaning in _OF_VIEW or meaning.startswith("light_"):
                self._of_view.append(binding)
            elif binding.storage == "uniform" and program.uses(binding.glsl_name):
                moves = "object" in meaning or meaning == "normal_matrix"
                (self._of_object if moves else self._of_material).append(binding)
        self._view: tuple[tuple[object, ...], dict[str, Array]] = ((None,), {})
        self._materials: WeakKeyDictionary[Material, dict[str, Array]] = WeakKeyDictionary()

    def draw(self, placement: Placement, every_light: bool = False) -> Draw:
        frame, raster = placement.frame, raster_of(placement)
        if frame.material not in self._materials:
            self._materials[frame.material] = uniform_values(self._of_material, frame)
        return Draw(
            self._vertices(placement, raster.clockwise),
            self._materials[frame.material] | uniform_values(self._of_object, frame),
            self._textures(placement, with_plain_normal_map(frame.material, self.flip_v)),
            raster,
            self._view_values(frame),
            self._runs(placement),
        )

    def _runs(self, placement: Placement) -> Array | None:
        if placement.batch:
            return placement.batch.near_to_far(placement.frame.view_from_world)
        return runs_to_draw(self.mesh(placement), placement.frame, placement.object.cull == "back")

    def _view_values(self, frame: Frame) -> dict[str, Array]:
        # The frames of one staging share these very objects.
        sources = frame.view_from_world, frame.clip_from_view, frame.lights, frame.srgb
        if not all(map(operator.is_, self._view[0], sources)):
            self._view = sources, uniform_values(self._of_view, frame)
        return self._view[1]


def raster_of(placement: Placement) -> Raster:
    """A mirror turns the winding round, so the front is then what winds clockwise."""
    return Raster(
        placement.object.provoking,
        clockwise=mirrors(placement.frame.world_from_object),
        cull=placement.object.cull,
        blend=placement.frame.material.alpha_mode == "blend",
    )
