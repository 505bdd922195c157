"""What use does not give away: settings known by name, and values that change nothing."""

import numpy as np

from shadelab.binding import words
from shadelab.binding.roles import LIGHT_VECTORS
from shadelab.binding.scalars import COMPARISONS
from shadelab.binding.spaces import leads_to_a_lookup, matrix_meaning
from shadelab.binding.table import Table, inputs_of, number, uniform_part
from shadelab.flow.graph import Input, Value, ancestors

_FOG_END = ("fog", "end far max range")
# The first line whose every group has a word in the name applies: a meaning, or else a value.
_SCALARS: tuple[tuple[tuple[str, ...], str | float], ...] = (
    (("fog", "start near min"), "beyond"),
    (_FOG_END, "beyond"),
    (("fog",), 0),
    (("shadow", "size"), 1),
    (("shadow", "offset"), 0.005),
    (("bands levels steps shades",), 4),
    (("gamma",), "gamma"),
    (("exposure",), 1),
    (("time",), "time"),
    (("metallic",), "material_metallic"),
    (("roughness",), "material_roughness"),
    (("occlusion",), 1),
    (("opacity", "cone threshold test ref discard"), "alpha_cutoff"),
    (("opacity",), "material_opacity"),
    (("emissive",), 1),
    (("shininess",), "material_shininess"),
    (("specular", "exponent"), "material_shininess"),
    (("normal bump", "intensity scale"), "normal_strength"),
    (("height", "scale intensity"), 0),
    (("near",), "near"),
    (("far",), "beyond"),
    (("light", "range"), "light_range"),
    (("rim", "exponent"), 3),
    (("uv texture scale", "scale"), 1),
)
_VECTORS: tuple[tuple[tuple[str, ...], str | float], ...] = (
    (("fog",), 0.5),
    (("emissive ke",), "material_emissive"),
    (("resolution",), "resolution"),
    (("screen window", "size"), "resolution"),
    (("offset add",), 0),
    (("scale",), 1),
)


def read_settings(table: Table) -> None:
    for given in table.unread():
        if given.type.is_vector or (given.type.is_scalar and given.type.base == "float"):
            _read_by_name(table, given)
    for value in table.graph.values:
        if value.op == "mix":
            _read_fog(table, value)
            _read_metallic(table, value)
    for value in table.graph.values if table.meaning_one_of("material_metallic") else ():
        part = uniform_part(value.arguments[0]) if value.op == "*" else None
        if part and part == uniform_part(value.arguments[1]):
            table.say_of_part(part, "material_roughness", "it is squared, beside a metalness")


def _read_by_name(table: Table, given: Input) -> None:
    for groups, answer in _SCALARS if given.type.is_scalar else _VECTORS:
        is_its_own = groups == ("fog",) or words.says(given, groups[-1])
        if not is_its_own or not all(words.mentions(given, group) for group in groups):
            continue
        if isinstance(answer, str):
            table.say(given, answer, "by its name", scale=2.0 if groups == _FOG_END else 1.0)
        else:
            table.say(given, None, "by its name: a value that changes little", value=answer)


def _read_fog(table: Table, mix: Value) -> None:
    """A blend between the lit color and another, by the surface's position alone."""
    plain = [side.origin.input for side in mix.arguments[:2] if not _is_lit(table, side)]
    amount = inputs_of(mix.arguments[2])
    meanings = set(map(table.meaning, amount))
    if len(plain) != 1 or "position" not in meanings or _is_lit(table, mix.arguments[2]):
        return
    if plain[0] and plain[0].storage == "uniform":
        table.say(plain[0], None, "the color of fog", value=0.5)
    for value in ancestors(mix.arguments[2]):
        ends = [uniform_part(argument) for argument in value.arguments[:2]]
        if value.op in ("-", "smoothstep") and ends[0] and ends[1]:
            scales = (2.0, 1.0) if value.op == "-" else (1.0, 2.0)
            for end, scale in zip(filter(None, ends), scales, strict=True):
                table.say_of_part(end, "beyond", "fog starts or ends there", scale=scale)
        elif value.op == "*":
            for given, component in filter(None, ends):
                if component is None:
                    table.say(given, None, "the density of fog", value=0)


def _read_metallic(table: Table, mix: Value) -> None:
    if 0.02 <= (number(mix.arguments[0]) or 0) <= 0.08 and (part := uniform_part(mix.arguments[2])):
        table.say_of_part(part, "material_metallic", "it blends from a dielectric's reflectance")


def _is_lit(table: Table, value: Value) -> bool:
    return any(table.meaning(given) in ("normal", *LIGHT_VECTORS) for given in inputs_of(value))


def read_leftovers(table: Table) -> None:
    for given in table.unread():
        value = table.graph.inputs[given]
        if given.type.is_matrix:
            _read_matrix(table, given, leads_to_a_lookup(table, given))
        elif given in table.packed:
            table.say(given, None, "by the use of its components")
        elif words.says(given, "count") and words.mentions(given, "light"):
            table.say(given, "light_count", "by its name", guessed=True)
        else:
            neutral = _neutral(table, given)
            table.say(
                given,
                None,
                "not understood: a value that changes little",
                value=neutral,
                guessed=True,
            )
            table.not_understood += [given] if value in table.used else []


def _read_matrix(table: Table, given: Input, to_a_lookup: bool) -> None:
    role = words.matrix_role(given)
    if to_a_lookup or words.says(given, "light shadow"):
        middle = np.zeros((4, 4))
        middle[:, 3] = 0.5, 0.5, 0.5, 1
        table.say(given, None, "a light's matrix: all is in the middle of its map", value=middle)
    elif words.is_normal_matrix(given):
        space = "world" if role == (0, 1) else "view"
        table.say(given, "normal_matrix", "by its name", space=space, guessed=True)
    elif role:
        table.say(given, matrix_meaning(role), "by its name", guessed=True)
    else:
        known = words.says(given, "bone texture uv color instance")
        table.say(given, "identity", "the scene has nothing for it to do", guessed=not known)


def _neutral(table: Table, given: Input) -> float:
    """1 where it multiplies or divides, and 0 where it adds, blends or sets a threshold."""
    uses = list(table.uses(table.graph.inputs[given], ("swizzle", "construct", "negate")))
    if any(user.op in ("/", "pow", "mod", "normalize") for user, _ in uses):
        return 1
    discarding = {
        v for guards in table.graph.discards for g in guards for v in ancestors(g.condition)
    }
    for user, operand in uses:
        if user.op == "*":
            return 0 if _only_displaces(table, user) else 1
        if user.op == "mix":
            return _lit_side(table, user) if operand is user.arguments[2] else 0.5
        if user.op in COMPARISONS and user in table.graph.loop_tests:
            return 1
        if user.op in COMPARISONS and user in discarding:
            is_a_ceiling = user.op.startswith(">") == (operand is user.arguments[1])
            return 1e6 if is_a_ceiling else 0
    return float(words.says(given, "max end high upper"))


def _lit_side(table: Table, mix: Value) -> float:
    return float(_is_lit(table, mix.arguments[1]) and not _is_lit(table, mix.arguments[0]))


def _only_displaces(table: Table, product: Value) -> bool:
    """As `amount` does in `position + amount * normal`."""
    meanings = {table.meaning(given) for given in inputs_of(product)}
    return product in table.placing and "position" not in meanings
