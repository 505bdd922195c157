"""Colors and strengths: sharing out the lighting equation's factors among a shader's uniforms.

Each term needs three things, and must get each once. A uniform first takes the one that its name
and its terms suggest. What a term then lacks is multiplied into a uniform that is only in terms
that lack it too, so `light.diffuse * texel` gets the light's color and intensity, and Kd.
"""

from itertools import pairwise

from shadelab.binding import words
from shadelab.binding.lights import owner_by_name, shared_struct
from shadelab.binding.roles import LIGHT_VECTORS
from shadelab.binding.table import Table, is_triple
from shadelab.binding.terms import Kind, Term
from shadelab.flow.graph import Input

_NEEDS: dict[Kind, tuple[str, ...]] = {
    "ambient": ("light_color", "light_ambient", "material_ambient"),
    "diffuse": ("light_color", "light_intensity", "material_diffuse"),
    "specular": ("light_color", "light_intensity", "material_specular"),
}
_LETTERS: dict[str, Kind] = {"a": "ambient", "d": "diffuse", "s": "specular"}


def read_colors(table: Table, terms: list[Term]) -> None:
    sharing = _Sharing(table, terms)
    candidates = [given for given in table.unread() if _is_color(given) and sharing.terms_of(given)]
    for given in sorted(candidates, key=sharing.urgency):
        sharing.read(given)
    for term in sorted(terms, key=lambda term: term.kind == "ambient"):
        for need in _NEEDS[term.kind]:
            sharing.supply(term, need)
    _tint_stand_ins(table)
    for given in filter(_is_color, table.unread()):
        uses = table.uses(table.graph.inputs[given])
        divides = any(user.op == "/" and user.arguments[1] is operand for user, operand in uses)
        if not divides and (meaning := named_color(given)):
            table.say(given, meaning, "by its name", guessed=True)


def _tint_stand_ins(table: Table) -> None:
    """A shader whose only color is its texture shows the material's where there is no map."""
    known = table.readings.values()
    if not any("material_diffuse" in (k.meaning, *k.factors) for k in known):
        for given in table.meaning_one_of("diffuse_map"):
            table.amend(given, factors=("material_diffuse",))


def _is_color(given: Input) -> bool:
    return is_triple(given) or (given.type.is_scalar and given.type.base == "float")


def _named_kind(given: Input) -> Kind | None:
    own = words.last_words(given)
    for kind in _NEEDS:
        if kind in own:
            return kind
    pairs = [*own, *(a + b for a, b in pairwise(own))]
    return next(
        (_LETTERS[w[1]] for w in pairs if len(w) == 2 and w[0] in "kli" and w[1] in _LETTERS), None
    )


def _named_owner(given: Input) -> str | None:
    own = set(words.last_words(given))
    if own & {"ka", "kd", "ks", "k", "material", "matrix", "model", "vertex"}:
        return "material"  # "mat" is spelled as a matrix's is.
    if own & {"light", "ia", "world", "scene"}:
        return "light"
    if words.mentions(given, "material matrix"):
        return "material"
    return "light" if words.is_of_a_light(given) else "material" if "base" in own else None


def named_color(given: Input) -> str | None:
    kind, owner = _named_kind(given), _named_owner(given)
    if owner == "light" and kind == "ambient":
        return "light_ambient"
    if owner == "light" and (kind or words.says(given, "color intensity")):
        return "light_color" if is_triple(given) else "light_intensity"
    if kind:
        return f"material_{kind}"
    return "material_diffuse" if is_triple(given) and words.says(given, "color") else None


class _Sharing:
    def __init__(self, table: Table, terms: list[Term]) -> None:
        self._table = table
        self._terms: dict[Input, list[Term]] = {}
        self._is_lit = any(term.kind != "ambient" for term in terms)
        for term in terms:
            for given in term.inputs:
                self._terms.setdefault(given, []).append(term)

    def terms_of(self, given: Input) -> list[Term]:
        return self._terms.get(given, [])

    def _kinds(self, given: Input) -> set[Kind]:
        return {term.kind for term in self.terms_of(given)}

    def _owner(self, given: Input) -> str | None:
        """Whether it is a light's or the material's: by name, else by the company that it keeps."""
        if named := _named_owner(given):
            return named
        lights = self._table.meaning_one_of(*LIGHT_VECTORS)
        is_an_array = None in given.path and any(None in light.path for light in lights)
        return "light" if is_an_array or any(shared_struct(given, i) for i in lights) else None

    def _has(self, term: Term) -> set[str | None]:
        known = [self._table.readings[i] for i in term.inputs if i in self._table.readings]
        return {meaning for k in known for meaning in (k.meaning, *k.factors)}

    def _is_taken(self, given: Input, meaning: str) -> bool:
        needing = [t for t in self.terms_of(given) if meaning in _NEEDS[t.kind]]
        return any(meaning in self._has(term) for term in needing)

    def urgency(self, given: Input) -> tuple[int, ...]:
        """Those that say what they are choose first, and among them colors before strengths."""
        unnamed = self._owner(given) is None, _named_kind(given) is None
        plain = not words.says(given, "color")
        return all(unnamed), not is_triple(given), *unnamed, plain, len(self._kinds(given))

    def read(self, given: Input) -> None:
        table, kinds = self._table, self._kinds(given)
        owner, named = self._owner(given), _named_kind(given)
        reason = "it multiplies the " + " and ".join(k for k in _NEEDS if k in kinds) + " light"
        reason = reason if self._is_lit else "it is part of the color, which is not lit"
        guessed = not (owner or named or words.says(given, "color intensity"))
        uses = table.uses(table.graph.inputs[given], ("construct",))
        is_a_strength = len(kinds) == 1 and all(user.op in "*+" for user, _ in uses)
        if guessed and (given.symbol.initializer or not (is_triple(given) or is_a_strength)):
            return
        options = self._options(given, owner, named)
        meaning = next((option for option in options if not self._is_taken(given, option)), None)
        if meaning is None:
            table.say(given, None, f"{reason}, which other inputs already describe", value=1)
            return
        table.say(given, meaning, reason, guessed=guessed)
        if meaning.startswith("light"):
            self._find_owner(given)

    def _options(self, given: Input, owner: str | None, named: Kind | None) -> tuple[str, ...]:
        """What it could be, likeliest first."""
        kinds, colored = self._kinds(given), is_triple(given)
        kind = named or (min(kinds) if len(kinds) == 1 and self._is_lit else "diffuse")
        material = f"material_{kind}"
        strength = "light_ambient" if kind == "ambient" else "light_intensity"
        light = [strength, "light_color"] if colored else [strength]
        light = light if kind == "ambient" else light[::-1]
        if owner:
            return tuple(light) if owner == "light" else (material,)
        if kind == "ambient":
            return self._ambient_options(given, named is not None)
        is_shared = {"diffuse", "specular"} <= kinds and not named
        if is_shared and (not colored or self._table.meaning_one_of("material_diffuse")):
            return (*light, material)
        return (*light, material) if kind == "diffuse" and not colored else (material, *light)

    def _ambient_options(self, given: Input, is_named: bool) -> tuple[str, ...]:
        terms = self.terms_of(given)
        if self._table.meaning_one_of("light_ambient") and not is_named:
            is_alone = all(term.inputs == (given,) for term in terms)
            return ("material_emissive",) if is_alone else ("material_ambient",)
        # Beside a `diffuse` that is the material's, an `ambient` is too, unless it multiplies that.
        apart = (i for i in self._terms if not any(i in term.inputs for term in terms))
        if is_triple(given) and any(
            _named_kind(i) == "diffuse" and not self._owner(i) for i in apart
        ):
            return "material_ambient", "light_ambient"
        return "light_ambient", "material_ambient"

    def _find_owner(self, given: Input) -> None:
        lights = list(
            dict.fromkeys(light for term in self.terms_of(given) for light in term.lights)
        )
        if owner := owner_by_name(self._table, given, lights):
            self._table.owners.setdefault(given, owner)

    def supply(self, term: Term, need: str) -> None:
        """Multiply `need` into one of the term's inputs, if the term lacks it."""
        if need in self._has(term) or not self._is_lit:
            return
        if need == "material_ambient" and "material_diffuse" in self._has(term):
            return
        takers = [given for given in term.inputs if self._can_take(given, need)]
        exact = [
            given for given in takers if all(self._lacks(t, need) for t in self.terms_of(given))
        ]
        if (
            need == "light_intensity" and not exact
        ):  # One color for all: it brightens the ambient too.
            colors = [given for given in takers if self._table.meaning(given) == "light_color"]
            exact = [given for given in colors if not self._is_taken(given, need)]
        if not exact:
            return
        taker = min(exact, key=lambda given: self._reluctance(given, need))
        self._table.amend(taker, factors=(*self._table.readings[taker].factors, need))
        if need.startswith("light"):
            self._find_owner(taker)

    def _lacks(self, term: Term, need: str) -> bool:
        return need in _NEEDS[term.kind] and need not in self._has(term)

    def _can_take(self, given: Input, need: str) -> bool:
        known = self._table.readings.get(given)
        if known is None or known.stated or known.storage == "attribute":
            return False
        terms = self.terms_of(given)
        is_own = (known.meaning or "").startswith(need.split("_")[0])
        if not is_own and any(term.fixed for term in terms if need in _NEEDS[term.kind]):
            return False
        if known.storage == "sampler":
            return known.meaning == need.removeprefix("material_") + "_map"
        if known.meaning is None or known.meaning == "material_emissive":
            return False
        if need.startswith("light") and not is_own:  # A material is shared by all the lights.
            lights = self._table.meaning_one_of(*LIGHT_VECTORS)
            slots = {self._table.owners.get(light, light) for light in lights}
            if terms[0].kind != "ambient" and (
                len(slots) > 1 or any(None in s.path for s in slots)
            ):
                return False
        return is_triple(given) or need != "light_color"

    def _reluctance(self, given: Input, need: str) -> tuple[bool, bool, bool]:
        known = self._table.readings[given]
        is_own = (known.meaning or "").startswith(need.split("_")[0])
        return known.storage == "sampler", not is_triple(given), not is_own
