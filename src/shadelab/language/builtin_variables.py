"""The variables that core GLSL declares."""

from dataclasses import replace

from shadelab.errors import Location
from shadelab.language.syntax import Storage, Symbol
from shadelab.language.types import Type, numeric
from shadelab.scene.shaders import Stage

_INT, _BOOL, _FLOAT = numeric("int"), numeric("bool"), numeric("float")
_VEC2, _VEC4 = numeric("float", 2), numeric("float", 4)
_FLOATS, _INTS = replace(_FLOAT, lengths=(None,)), replace(_INT, lengths=(None,))
_PER_VERTEX = (("gl_Position", _VEC4), ("gl_PointSize", _FLOAT), ("gl_ClipDistance", _FLOATS))

_Table = dict[str, tuple[Storage, Type, int]]  # With the first version that has it.
_OUTPUTS: _Table = {name: ("out", type, 330) for name, type in _PER_VERTEX}
_OUTPUTS["gl_CullDistance"] = ("out", _FLOATS, 450)

VARIABLES: dict[Stage, _Table] = {
    "vertex": {**_OUTPUTS, "gl_VertexID": ("in", _INT, 330), "gl_InstanceID": ("in", _INT, 330)},
    "geometry": {
        **_OUTPUTS,
        "gl_in": ("in", Type("gl_PerVertex", fields=_PER_VERTEX, lengths=(None,)), 330),
        "gl_PrimitiveIDIn": ("in", _INT, 330),
        "gl_InvocationID": ("in", _INT, 400),
        "gl_PrimitiveID": ("out", _INT, 330),
        "gl_Layer": ("out", _INT, 330),
        "gl_ViewportIndex": ("out", _INT, 410),
    },
    "fragment": {
        "gl_FragCoord": ("in", _VEC4, 330),
        "gl_FrontFacing": ("in", _BOOL, 330),
        "gl_PointCoord": ("in", _VEC2, 330),
        "gl_PrimitiveID": ("in", _INT, 330),
        "gl_ClipDistance": ("in", _FLOATS, 330),
        "gl_CullDistance": ("in", _FLOATS, 450),
        "gl_SampleID": ("in", _INT, 400),
        "gl_NumSamples": ("in", _INT, 400),
        "gl_SamplePosition": ("in", _VEC2, 400),
        "gl_SampleMaskIn": ("in", _INTS, 400),
        "gl_Layer": ("in", _INT, 430),
        "gl_ViewportIndex": ("in", _INT, 430),
        "gl_HelperInvocation": ("in", _BOOL, 450),
        "gl_FragDepth": ("out", _FLOAT, 330),
        "gl_SampleMask": ("out", _INTS, 400),
    },
}


def builtin_variable(name: str, stage: Stage, near: Location) -> tuple[Symbol, int] | None:
    """A new symbol for it, and the version that it needs."""
    if name.startswith(("gl_Max", "gl_Min")):  # The driver's limits.
        limit = Symbol(name, name, _INT, "in", near, frozenset({"const"}), generated=True)
        return limit, 410 if name.endswith("Vectors") else 330
    if name not in VARIABLES[stage]:
        return None
    storage, type, version = VARIABLES[stage][name]
    return Symbol(name, name, type, storage, near, generated=True), version
