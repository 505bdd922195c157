"""One pass over a shader: run it under every setting that reaches new code, and apply the rules."""

from dataclasses import dataclass, field, replace

import numpy as np

from shadelab.binding.bind import BoundShader
from shadelab.diagnose.evidence import Evidence, Reach
from shadelab.diagnose.experiment.bench import Bench, Setting
from shadelab.diagnose.experiment.settings import Exploration
from shadelab.diagnose.experiment.specimen import Specimen, ordinary
from shadelab.diagnose.fault import Fault
from shadelab.diagnose.rules import (
    directions,
    lengths,
    light,
    matrices,
    mixing,
    normal_maps,
    undefined,
)
from shadelab.flow.graph import Value
from shadelab.gpu.device import Device

#: Causes come before what they could cause: a rule skips the values that an earlier one explains.
_RULES = (
    matrices.matrix_order,
    normal_maps.normal_map_range,
    matrices.translated_direction,
    mixing.mixed_spaces,
    mixing.fixed_to_object,
    normal_maps.tangent_frame,
    matrices.normal_matrix,
    directions.misaimed_vectors,
    directions.reversed_vectors,
    light.unclamped_light,
    light.backlit_specular,
    lengths.not_normalized,
    undefined.undefined_value,
    undefined.unset_values,
    matrices.matrix_product,
)


@dataclass(eq=False)
class Examination:
    faults: list[Fault] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)  # For each setting.
    unreached: list[Value] = field(default_factory=list)  # The start of each branch that never ran.


def examine(device: Device, bound: BoundShader, map_is_in_object_space: bool) -> Examination:
    """Raises ShaderError if the driver refuses the recorder."""
    reach = Reach.of(bound)
    bench = Bench(device, bound, reach.wanted)
    specimen = replace(ordinary(), map_space="object") if map_is_in_object_space else ordinary()
    with np.errstate(all="ignore"):  # NaN stands for what a shader did not compute.
        examination = _examine(bench, reach, specimen)
        if not map_is_in_object_space and any(map(_wants_object_map, examination.evidence)):
            examination = _examine(bench, reach, replace(specimen, map_space="object"))
    return examination


def _examine(bench: Bench, reach: Reach, specimen: Specimen) -> Examination:
    examination = Examination()
    exploration = Exploration(bench, Setting(specimen), reach.live)
    faults: dict[object, Fault] = {}
    for setting, base in exploration:
        evidence = Evidence(bench, reach, setting, base)
        examination.evidence.append(evidence)
        earlier = set(faults)
        for rule in _RULES:
            for fault in rule(evidence):
                if fault.key not in earlier and setting.switches:
                    fault.message += f" (with {_describe(setting)})"
                # A function that is called twice has its fault twice; two vectors on a line differ.
                twin = faults.get(fault.key)
                is_other = twin and fault.rule == "not-normalized" and twin.shown != fault.shown
                faults.setdefault((fault.key, fault.shown) if is_other else fault.key, fault)
    examination.faults = list(faults.values())
    examination.unreached = sorted(
        exploration.unreached.values(), key=bench.bound.graph.order.__getitem__
    )
    return examination


def _describe(setting: Setting) -> str:
    return ", ".join(f"{name} = {value:g}" for name, value in list(setting.switches.items())[:3])


def _wants_object_map(evidence: Evidence) -> bool:
    """A shader with no tangents that treats its map's normal as the mesh's is right for such a map."""
    has_tangents = any(b.meaning in ("tangent", "bitangent") for b in evidence.bound.bindings)
    spaces = [{clash.left_space, clash.right_space} for clash in evidence.spaces.clashes]
    return not has_tangents and {"tangent", "object"} in spaces
