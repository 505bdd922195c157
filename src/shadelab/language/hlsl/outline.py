"""The top level of an HLSL or effect file: what it declares, and the code to translate.

Uniforms reach the translator as `static` variables. So they come back as plain globals with
their own names, types and defaults, and none of a constant buffer's packing.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from shadelab.language.buffers import OPEN_LENGTH
from shadelab.language.tokens import Token, error
from shadelab.language.vocabulary import words
from shadelab.scene.shaders import Stage

_MODIFIERS = words(
    """in out inout uniform extern shared static const volatile inline precise row_major
    column_major nointerpolation noperspective linear centroid sample snorm unorm
    point line triangle lineadj triangleadj"""
)
_STATE = words(
    """BlendState DepthStencilState RasterizerState string VertexShader PixelShader GeometryShader
    HullShader DomainShader ComputeShader"""
)
_SETTERS: dict[str, Stage] = {"vertex": "vertex", "geometry": "geometry", "pixel": "fragment"}
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}


@dataclass
class Variable:
    """A global, a member, a parameter, or a function's result."""

    name: Token
    type: str
    modifiers: frozenset[str]
    brackets: str = ""
    semantic: str | None = None
    value: list[Token] = field(default_factory=list)  # From the `=`.


@dataclass
class Function:
    result: Variable  # It has the function's name.
    parameters: list[Variable]
    body: frozenset[str]  # Its words.
    attributes: str  # Such as `[maxvertexcount(3)]`.

    @property
    def stream(self) -> Variable | None:
        """The parameter that a geometry shader appends its vertices to."""
        return next((p for p in self.parameters if re.match(r"\w+Stream<", p.type)), None)


@dataclass
class Outline:
    #: Each item, under its name if it is a function.
    code: list[tuple[str | None, list[Token]]] = field(default_factory=list)
    structs: dict[str, list[Variable]] = field(default_factory=dict)
    functions: dict[str, Function] = field(default_factory=dict)
    uniforms: dict[str, Variable] = field(default_factory=dict)
    resources: dict[str, Variable] = field(default_factory=dict)  # Textures and samplers.
    #: The entry points that the first technique compiles, each with its arguments.
    technique: dict[Stage, tuple[str, list[str]]] = field(default_factory=dict)

    def reached(self, start: Iterable[str]) -> set[str]:
        """These words, and those in any function that they lead to."""
        seen: set[str] = set()
        pending = list(start)
        while pending:
            if (word := pending.pop()) not in seen:
                seen.add(word)
                pending += self.functions[word].body if word in self.functions else ()
        return seen

    def code_for(self, entry: str) -> list[Token]:
        """Without other stages' functions, which the translator may not understand."""
        shared = [token.text for name, item in self.code if name is None for token in item]
        needed = {None, *self.reached([entry, *shared])}
        return [token for name, item in self.code if name in needed for token in item]


def read_outline(tokens: list[Token]) -> Outline:
    outline, pending = Outline(), _without_attributes(tokens)[::-1]
    texts = [token.text for token in tokens]
    lookups = {
        sampler: match[1]
        for call, sampler in zip(texts, texts[2:], strict=False)
        if (match := re.match(r"tex(1D|3D|CUBE)", call))
    }
    while pending:
        item = _take_item(pending)
        head = item[0].text
        if head in ("cbuffer", "tbuffer") and item[-1].text == "}":
            pending += item[: [t.text for t in item].index("{") : -1][1:]
        elif head.lower().startswith(("technique", "fxgroup")):
            for text in re.split(r"(?i) pass ", " ".join(token.text for token in item)):
                _pass(text, outline)
        elif head in ("struct", "typedef", "class", "interface", "namespace"):
            _struct(item, outline)
        elif head != ";" and not _function(item, outline):
            _globals(item, outline, lookups)
    return outline


def _without_attributes(tokens: list[Token]) -> list[Token]:
    """Those such as `[[vk::location(0)]]` speak to a Vulkan host."""
    kept, pending = [], tokens[::-1]
    while pending:
        if [token.text for token in pending[-2:]] == ["[", "["]:
            take_group(pending)
        else:
            kept.append(pending.pop())
    return kept


def take_group(pending: list[Token]) -> list[Token]:
    """From an opening bracket to the one that closes it."""
    group, level = [pending.pop()], 1
    opening, closing = group[0].text, _CLOSERS[group[0].text]
    while level:
        if not pending:
            raise error(group[0].location, f"this `{opening}` is never closed")
        group.append(pending.pop())
        level += (group[-1].text == opening) - (group[-1].text == closing)
    return group


def _take_item(pending: list[Token]) -> list[Token]:
    """One declaration or definition, without its annotations."""
    item: list[Token] = []
    assigned = False
    while pending:
        text = pending[-1].text
        if text in "([{" or (text == "<" and not assigned):
            group = take_group(pending)
            is_annotation = text == "<" and (len(group) == 2 or group[-2].text == ";")
            item += [] if is_annotation else group
            if text == "{" and not assigned and item[0].text not in ("struct", "typedef", "class"):
                break
        else:
            item.append(pending.pop())
            assigned |= text == "="
            if text == ";":
                break
    return item or [group[-1]._replace(text=";")]


def split(tokens: list[Token], separator: str) -> list[list[Token]]:
    parts: list[list[Token]] = [[]]
    pending = tokens[::-1]
    while pending:
        is_template = pending[-1].text == "<" and all(t.kind == "word" for t in parts[-1])
        if pending[-1].text in "([{" or is_template:
            parts[-1] += take_group(pending)
        elif (token := pending.pop()).text == separator:
            parts.append([])
        else:
            parts[-1].append(token)
    return [part for part in parts if part]


def _variables(tokens: list[Token]) -> list[Variable]:
    """One type and the names that share it. Nothing, if it is too odd: the translator judges."""
    pending, modifiers = tokens[::-1], set()
    while len(pending) > 2 and pending[-1].text in _MODIFIERS:
        modifiers.add(pending.pop().text)
    type = pending.pop().text if pending else ""
    if pending and pending[-1].text == "<":
        type += " ".join(token.text for token in take_group(pending))
    variables = []
    for name, *rest in split(pending[::-1], ","):
        texts = [token.text for token in rest]
        value = texts.index("=") if "=" in texts else len(texts)
        brackets, *labels = (part.strip() for part in " ".join(texts[:value]).split(":"))
        brackets = brackets.partition("{")[0].strip()
        if name.kind != "word" or brackets[:1] not in "[" or brackets[-1:] not in "]":
            return []
        semantic = next((label.upper() for label in labels if label.isidentifier()), None)
        variables.append(
            Variable(name, type, frozenset(modifiers), brackets, semantic, rest[value:])
        )
    return variables


def _struct(item: list[Token], outline: Outline) -> None:
    texts = [token.text for token in item]
    outline.code.append((None, item))
    if "struct" in texts[:2] and "{" in texts:
        start = texts.index("{")
        body = take_group(item[start:][::-1])
        members = [v for part in split(body[1:-1], ";") for v in _variables(part)]
        outline.structs[texts[start - 1]] = members
        if texts[0] == "typedef":
            outline.structs[texts[-2]] = members


def _function(item: list[Token], outline: Outline) -> bool:
    pending, attributes = item[::-1], ""
    while pending and pending[-1].text == "[":
        attributes += " ".join(token.text for token in take_group(pending))
    head = []
    while pending and pending[-1].text not in ("(", ":", "=", "{"):
        head.append(pending.pop())
    if not pending or pending[-1].text != "(":
        return False
    outline.code.append((head[-1].text if head else None, item))
    parameters = [v for part in split(take_group(pending)[1:-1], ",") for v in _variables(part)]
    while pending and pending[-1].text != "{":
        head.append(pending.pop())
    for result in _variables(head) if pending else ():
        body = frozenset(token.text for token in pending)
        if overload := outline.functions.get(result.name.text):
            body |= overload.body
        outline.functions[result.name.text] = Function(result, parameters, body, attributes)
    return True


def _globals(item: list[Token], outline: Outline, lookups: dict[str, str]) -> None:
    variables = _variables([token for token in item if token is not item[-1] or token.text != ";"])
    if not variables or "static" in variables[0].modifiers:
        outline.code.append((None, item))
        return
    for variable in variables:
        name, type, value = variable.name, variable.type, variable.value
        if buffer := re.fullmatch(r"ConstantBuffer< (\w+) >", type):
            type = buffer[1]
        if buffer := re.fullmatch(r"StructuredBuffer< (\w+) >", type):
            type, variable.brackets = buffer[1], f"[{OPEN_LENGTH}]"
        if old := re.fullmatch(r"(?i)texture([123]D|CUBE)?", type):  # Effects take any case.
            type = "Texture" + (old[1] or "2D").upper().replace("CUBE", "Cube")
        if type in _STATE:
            continue
        if re.match(r"(?i)sampler|\w*(texture|buffer\b)", type) and type not in outline.structs:
            outline.resources[name.text] = variable
            type, value = type + lookups.get(name.text, "") * (type == "sampler"), []
        elif "const" in variable.modifiers and value:
            type = f"static const {type}"
        else:
            outline.uniforms[name.text] = variable
            type = f"static {type}"
        declaration = name._replace(text=f"{type} {name.text}{variable.brackets}")
        outline.code.append((None, [declaration, *value, (value or [name])[-1]._replace(text=";")]))


def _pass(text: str, outline: Outline) -> None:
    compiled = (
        r"(?i)(Vertex|Geometry|Pixel)Shader (?:= compile \w+|\( CompileShader \( \w+ ,) (\w+) \("
    )
    is_first = not outline.technique
    for match in re.finditer(compiled, text):
        stage = _SETTERS[match[1].lower()]
        if stage not in outline.technique and (is_first or stage != "geometry"):
            arguments, level = [""], 1
            for word in text[match.end() :].split():
                level += (word == "(") - (word == ")")
                if not level:
                    break
                if word == "," and level == 1:
                    arguments.append("")
                else:
                    arguments[-1] += f" {word}"
            outline.technique[stage] = match[2], list(filter(None, arguments))
