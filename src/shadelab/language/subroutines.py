"""Subroutines, lowered to an int uniform and a function that dispatches on it."""

from dataclasses import dataclass, field

from shadelab.language.tokens import Token, error, generate


@dataclass
class _Kind:
    """A subroutine type."""

    name: Token
    returns: str
    parameters: list[tuple[str, str]]  # What goes before and after each one's name.
    functions: list[str] = field(default_factory=list)

    def header(self) -> str:
        parameters = "".join(f", {a} p{i} {b}" for i, (a, b) in enumerate(self.parameters))
        return f"{self.returns} {self.name.text}(int chosen{parameters})"

    def dispatcher(self) -> list[Token]:
        arguments = ", ".join(f"p{i}" for i in range(len(self.parameters)))
        form = "{{ {}({}); return; }}" if self.returns == "void" else "return {}({});"
        calls = [form.format(function, arguments) for function in self.functions]
        if not calls:
            return []
        others = "".join(f"if (chosen == {i}) {call}" for i, call in enumerate(calls) if i)
        return generate(f"{self.header()} {{ {others} {calls[0]} }}", self.name.location)


def without_subroutines(tokens: list[Token]) -> list[Token]:
    """The uniform counts the functions of its type from 0, in the order of their definitions."""
    if not any(token.text == "subroutine" for token in tokens):
        return tokens
    kinds: dict[str, _Kind] = {}
    uniforms: dict[str, _Kind] = {}
    result: list[Token] = []
    pending = tokens[::-1]
    while pending:
        token = pending.pop()
        following = pending[-1] if pending else token
        if token.text == "subroutine" and following.text == "(":
            names = [t.text for t in _until(pending, ")", token)]
            head = _until(pending, "(", token)
            for name in kinds.keys() & names:
                kinds[name].functions += [t.text for t in head[-2:-1]]
            result += head
        elif token.text == "subroutine" and following.text == "uniform":
            result += _uniform(_until(pending, ";", token), kinds, uniforms)
        elif token.text == "subroutine" and following.kind == "word":
            kind = _kind(_until(pending, ";", token))
            kinds[kind.name.text] = kind
            result += generate(f"{kind.header()};", token.location)
        elif token.text in uniforms and following.text in ("(", "["):
            *index, opening = _until(pending, "(", token)
            comma = "" if pending and pending[-1].text == ")" else ","
            result += [*generate(f"{uniforms[token.text].name.text}(", token.location), token]
            result += [*index, opening._replace(text=comma)] if comma else index
        else:
            result.append(token)
    return result + [token for kind in kinds.values() for token in kind.dispatcher()]


def _until(pending: list[Token], end: str, start: Token) -> list[Token]:
    taken: list[Token] = []
    while pending:
        taken.append(pending.pop())
        if taken[-1].text == end:
            return taken
    raise error(start.location, f"expected `{end}` after this `{start.text}`")


def _uniform(
    tokens: list[Token], kinds: dict[str, _Kind], uniforms: dict[str, _Kind]
) -> list[Token]:
    keyword, type, *rest = tokens
    if type.text not in kinds:
        raise error(type.location, f"`{type.text}` is not a subroutine type")
    for before, token in zip([type, *rest], rest, strict=False):
        if before is type or before.text == ",":
            uniforms[token.text] = kinds[type.text]
    return [keyword, type._replace(text="int"), *rest]


def _kind(tokens: list[Token]) -> _Kind:
    texts = [token.text for token in tokens]
    if "(" not in texts[2:] or texts[-2] != ")":
        raise error(tokens[0].location, "expected a subroutine type: `subroutine vec3 name(...);`")
    opening = texts.index("(", 2)
    parameters = []
    for parameter in " ".join(texts[opening + 1 : -2]).split(","):
        head, bracket, tail = parameter.partition("[")
        words = head.split()
        named = len([w for w in words if w not in ("const", "in", "out", "inout")]) > 1
        if words and words != ["void"]:
            parameters.append((" ".join(words[:-1] if named else words), bracket + tail))
    return _Kind(tokens[opening - 1], " ".join(texts[: opening - 1]), parameters)
