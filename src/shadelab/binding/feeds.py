"""What a lone fragment shader's inputs are, and a vertex stage's expressions for them."""

from shadelab.binding import words
from shadelab.binding.attributes import named_attribute, read_by_use
from shadelab.binding.products import Products
from shadelab.binding.spaces import matrix_meaning
from shadelab.binding.table import Table, is_triple
from shadelab.binding.vectors import Vectors
from shadelab.flow.graph import Graph, Input, Value
from shadelab.scene.frame import CHAIN, Space

_ATTRIBUTE_TYPES = {"normal": "vec3", "bitangent": "vec3", "tangent": "vec3"}
_FIXED = {"gl_TexCoord": "uv", "gl_Color": "color"}


class Feeder:
    def __init__(self, graph: Graph) -> None:
        self._table, self._products = Table(graph), Products(graph)
        self._declared: dict[str, str] = {}
        self._inputs = self._table.unread("varying")
        self._read_surface()
        self._vectors = Vectors(self._table, self._products)
        self._common = self._common_space()

    @property
    def declarations(self) -> list[str]:
        return list(self._declared.values())

    def attribute(self, meaning: str) -> str:
        return self._declare(f"in {_ATTRIBUTE_TYPES.get(meaning, 'vec4')}", meaning)

    def uniform(self, type_: str, meaning: str) -> str:
        return self._declare(f"uniform {type_}", meaning)

    def _declare(self, kind: str, meaning: str) -> str:
        name = "mesh_" * kind.startswith("in ") + meaning.replace("@", "_")
        name = f"shadelab_{name}"
        self._declared[name] = f"#pragma shadelab bind {name} {meaning}\n{kind} {name};"
        return name

    # Reading

    def _read_surface(self) -> None:
        """Leaves unread the inputs that are about a light or the eye."""
        table = self._table
        for given in self._inputs:
            own = tuple(w for w in words.last_words(given) if w not in ("space", "world"))
            meaning = _FIXED.get(given.symbol.name) or named_attribute(given)
            if meaning == "tangent" and (words.says(given, "space position light view direction")):
                meaning = None  # That is its space.
            if (
                given.type.is_matrix
                or given.type.is_scalar
                or (meaning != "color" and "shadow" in own)
            ):
                table.say(given, None, "")
            elif meaning:
                table.say(given, meaning, "")
            elif words.says(given, "light") and words.says(given, "space") and given.type.rows == 4:
                table.say(given, None, "")
        places = [i for i in table.unread("varying") if _is_a_place(i)]
        surface = [i for i in places if not words.says(i, "view")] or places[:1]
        for given in surface:
            table.say(given, "position", "")
        for given in table.unread("varying"):
            if (
                words.says(given, "light view half l v e h")
                and len(words.last_words(given)[-1]) > 1
                or words.says(given, "light view half l e h")
                or words.last_words(given) == ("v",)
                and table.meaning_one_of("position")
            ):
                continue
            if is_triple(given) and not table.meaning_one_of("position") and self._is_offset(given):
                table.say(given, "position", "")
            else:
                read_by_use(table, given)

    def _is_offset(self, given: Input) -> bool:
        uses = self._table.uses(self._table.graph.inputs[given], ("swizzle",))
        return any(user.op in ("-", "negate", "distance") for user, _ in uses)

    def _common_space(self) -> Space:
        inputs = self._table.graph.inputs
        uniforms = [i for i in inputs if i.storage == "uniform" and is_triple(i)]
        if any(given.symbol.name == "gl_LightSource" for given in uniforms):
            return "view"
        spatial = [
            i
            for i in self._inputs
            if is_triple(i) and self._table.meaning(i) in ("position", "normal")
        ]
        for given in (*spatial, *filter(words.is_of_a_light, uniforms)):
            if space := words.spelled_space(words.last_words(given)):
                return space
        parties = {party for cosine in self._vectors.cosines.values() for party in cosine.parties}
        eyes = [i for i in uniforms if i in self._vectors.offsets and words.is_of_the_eye(i)]
        is_seen_from_afar = eyes or "eye" in parties or len(self._vectors.offsets) > 1
        return "world" if is_seen_from_afar and (eyes or "origin" not in parties) else "view"

    def _space(self, given: Input) -> Space:
        meaning = self._table.meaning(given)
        own = tuple(word for word in words.last_words(given) if word != meaning)
        of_the_eye = meaning is None and words.is_of_the_eye(given)
        if spelled := words.spelled_space(own or ("",), of_the_eye):
            return spelled
        for value, (vector, product) in self._products.transforms.items():
            route = self._products.routes.get(vector)
            if route and route.attribute == given and not route.product.factors and product.factors:
                first = product.factors[0].matrix
                if (
                    isinstance(first, Input)
                    and value in self._table.used
                    and "tbn" not in words.last_words(first)
                ):
                    role = None if words.is_normal_matrix(first) else words.matrix_role(first)
                    return CHAIN[min(role[0], 2)] if role else "object"
        return self._common

    # Writing

    def expressions(self) -> dict[Input, str]:
        return {given: f"{given.type.name}({self._expression(given)})" for given in self._inputs}

    def _expression(self, given: Input) -> str:
        meaning, space = self._table.meaning(given), self._space(given)
        if given.type.is_matrix:
            role = words.matrix_role(given)
            return (
                self.uniform("mat4", matrix_meaning(role))
                if role and "tbn" not in words.last_words(given)
                else self._frame_for(given)
            )
        if meaning in ("uv", "color"):
            return self.attribute(meaning)
        if meaning == "position":
            return f"vec4({self._sense(given)}{self._point(self.attribute('position'), 'object', space)}, 1.0)"
        if meaning:
            return f"vec4({self._axis(meaning, space)}, 0.0)"
        if given in self._table.readings:
            return (
                "1.0"
                if given.type.is_scalar and given.type.base == "float"
                else "vec4(0.5, 0.5, 0.5, 1.0)"
                if given.type.is_vector
                else "0"
            )
        return self._toward(given, space)

    def _sense(self, given: Input) -> str:
        """A "view position" that is normalized as it is must be the way to the eye."""
        uses = self._table.uses(self._table.graph.inputs[given], ("swizzle",))
        return (
            "-"
            if words.says(given, "view")
            and any(u.op == "normalize" for u, _ in uses)
            and not any(
                u.op == "negate"
                for u, _ in self._table.uses(
                    self._table.graph.inputs[given], ("swizzle", "normalize")
                )
            )
            else ""
        )

    def _point(self, point: str, source: Space, space: Space) -> str:
        if space == "tangent":
            return f"({self._point(point, source, 'world')} * {self._frame('world')})"
        if space == source:
            return f"{point}.xyz"
        return f"({self.uniform('mat4', f'{space}_from_{source}')} * {point}).xyz"

    def _axis(self, meaning: str, space: Space) -> str:
        if space == "tangent":
            return f"mat3(1.0)[{('tangent', 'bitangent', 'normal').index(meaning)}]"
        if space == "object":
            return self.attribute(meaning)
        if meaning == "normal":
            return f"normalize({self.uniform('mat3', f'normal_matrix@{space}')} * {self.attribute(meaning)})"
        return f"normalize(mat3({self.uniform('mat4', f'{space}_from_object')}) * {self.attribute(meaning)})"

    def _frame(self, space: Space) -> str:
        return f"mat3({', '.join(self._axis(axis, space) for axis in ('tangent', 'bitangent', 'normal'))})"

    def _frame_for(self, given: Input) -> str:
        """Out of tangent space where it moves a texel, and into it where it moves a light."""
        frame = self._frame("world" if self._common == "tangent" else self._common)
        moved = [
            (self._vectors.makeups.get(vector), product.factors[0])
            for vector, product in self._products.transforms.values()
            if product.factors and product.factors[0].matrix == given
        ]
        inward = any(
            made and bool(made.samplers) == (f.transposed != f.inverted) for made, f in moved[:1]
        )
        return f"transpose({frame})" if inward else frame

    def _toward(self, given: Input, space: Space) -> str:
        """A light's or the eye's position, or the way to one or between both."""
        base: Space = "world" if space == "tangent" else space
        here = self._point(self.attribute("position"), "object", space)

        def place(meaning: str) -> str:
            return self._point(self.uniform("vec4", f"{meaning}@{base}"), base, space)

        is_a_light = words.says(given, "light l")
        if words.says(given, "half h"):
            ways = (
                f"normalize({place(end)} - {here})" for end in ("light_position", "eye_position")
            )
            return f"vec4(normalize({' + '.join(ways)}), 0.0)"
        end = place("light_position" if is_a_light else "eye_position")
        if given in self._vectors.offsets:
            return f"vec4({end}, 1.0)"
        cosines = [c for c in self._vectors.cosines.values() if given in c.parties]
        facing = [c.parties[given] for c in cosines if c.kind == "facing"]
        way = f"{here} - {end}" if facing and facing[0] < 0 else f"{end} - {here}"
        is_normalized = any(u.op == "normalize" for u, _ in self._uses(given))
        return f"vec4({way if is_normalized else f'normalize({way})'}, 0.0)"

    def _uses(self, given: Input, *through: str) -> list[tuple[Value, Value]]:
        return list(self._table.uses(self._table.graph.inputs[given], ("swizzle", *through)))


def _is_a_place(given: Input) -> bool:
    named = words.says(given, "position vertex p") and not words.says(given, "light direction to")
    return is_triple(given) and named
