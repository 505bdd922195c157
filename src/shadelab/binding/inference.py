"""From a program's graph to its bindings: each kind of evidence in turn, the surest first."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from shadelab.binding.attributes import read_attributes
from shadelab.binding.chain import misordered
from shadelab.binding.colors import read_colors
from shadelab.binding.elements import element_paths
from shadelab.binding.fixed_function import read_fixed_function
from shadelab.binding.initializers import Initializers
from shadelab.binding.leftovers import read_leftovers
from shadelab.binding.lights import Lights, group_lights
from shadelab.binding.meanings import Binding, is_of_one_light
from shadelab.binding.products import Products
from shadelab.binding.roles import read_roles
from shadelab.binding.samplers import flips_v, read_samplers
from shadelab.binding.scalars import read_scalars
from shadelab.binding.settings import read_settings
from shadelab.binding.spaces import read_spaces
from shadelab.binding.statements import read_statements
from shadelab.binding.switches import find_switches, set_switches
from shadelab.binding.table import Table
from shadelab.binding.terms import lighting_terms
from shadelab.binding.vectors import Vectors
from shadelab.flow.graph import Graph, Input, Value, path_name
from shadelab.language.program import Program

_ATTENUATION = {0: "attenuation_constant", 1: "attenuation_linear", 2: "attenuation_quadratic"}


@dataclass(frozen=True, eq=False)
class Inference:
    bindings: dict[Input, tuple[Binding, ...]]
    flip_v: bool
    misordered: tuple[tuple[Value, tuple[str, ...]], ...]
    map_switches: dict[Input, tuple[str, float, float]]  # A map; the settings without and with it.
    not_understood: tuple[Input, ...]


def infer(program: Program, graph: Graph, stated: Mapping[str, str]) -> Inference:
    table, products = Table(graph), Products(graph)
    read_statements(table, program, stated)
    read_fixed_function(table)
    read_attributes(table, products)
    vectors = Vectors(table, products)
    read_roles(table, vectors)
    by_rows = read_spaces(table, products, vectors)
    group_lights(table, vectors)
    lights = Lights(table, vectors, read_scalars(table, vectors))
    switches = find_switches(table)
    read_settings(table)
    terms = lighting_terms(table, vectors)
    read_samplers(table, vectors, terms)
    read_colors(table, terms)
    initializers = Initializers(program)
    map_switches = set_switches(table, vectors, switches, initializers)
    read_leftovers(table)

    bindings = {
        given: tuple(_elements(table, lights, initializers, given)) for given in graph.inputs
    }
    return Inference(
        {given: elements for given, elements in bindings.items() if given.storage != "varying"},
        flips_v(table),
        misordered(table, products, by_rows),
        map_switches,
        tuple(given for given in table.not_understood if not given.symbol.initializer),
    )


def _elements(
    table: Table, lights: Lights, initializers: Initializers, given: Input
) -> Iterator[Binding]:
    known = table.readings.get(given)
    if known is None:
        return
    packed = {} if known.stated else table.packed.get(given, {})
    if packed == _ATTENUATION:
        known = replace(known, meaning="light_attenuation", value=None)
    elif packed:
        known = replace(known, packed=tuple(sorted(packed.items())))
    if known.meaning == "light_count":
        known = replace(known, counted=lights.counted(given), slots=lights.slots)
    meanings = [known.meaning or "", *known.factors, *(meaning for _, meaning in known.packed)]
    for path in element_paths(given):
        glsl_name = path_name((given.symbol.glsl_name, *path[1:]))
        binding = replace(known, name=path_name(path), glsl_name=glsl_name)
        if any(map(is_of_one_light, meanings)):
            binding = replace(binding, light=lights.place(given, path), slots=lights.slots)
        declared = initializers.of(path)
        if declared is not None and known.meaning in (None, "switch", "identity", "beyond"):
            binding = replace(binding, value=declared, reason="as it is declared", guessed=False)
        yield binding
