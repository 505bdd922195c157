"""Storage buffers that a stage only reads become uniform blocks, which can be bound and set."""

from shadelab.language import syntax as s
from shadelab.language.tokens import Token
from shadelab.language.vocabulary import MEMORY_QUALIFIERS

OPEN_LENGTH = 8  # Of an array whose length the host would choose.


def as_uniforms(tokens: list[Token], unit: s.Unit) -> list[Token] | None:
    """`unit` is what these tokens parse to. None if there is nothing to change."""
    blocks = [d for d in unit.declarations if d.symbols and d.symbols[0].storage == "buffer"]
    written = _written(unit) if blocks else set()
    blocks = [block for block in blocks if written.isdisjoint(block.symbols)]
    if not blocks:
        return None
    texts = {"buffer": ["uniform"], **{word: [] for word in MEMORY_QUALIFIERS}}
    within = {index for block in blocks for index in range(block.first, block.last)}
    changed = []
    for index, token in enumerate(tokens):
        if index in within and (tokens[index - 1].text, token.text) == ("[", "]"):
            changed.append(Token("number", str(OPEN_LENGTH), token.location, "", True))
        for text in texts.get(token.text, [token.text]) if index in within else [token.text]:
            changed.append(token._replace(text=text))
    return changed


def _written(unit: s.Unit) -> set[s.Symbol]:
    targets: list[s.Expression] = []
    for node in s.walk(unit.functions):
        match node:
            case s.Assignment(target=target) | s.Unary(operator="++" | "--", operand=target):
                targets.append(target)
            case s.Call(function=s.Function(parameters=parameters)):
                pairs = zip(node.arguments, parameters, strict=False)
                targets += [a for a, p in pairs if p.is_written_back]
            case s.Call() if node.name.startswith("atomic"):
                targets += node.arguments[:1]
    for target in targets:
        targets += [target.base] if isinstance(target, s.Index | s.Member | s.Swizzle) else []
    return {target.symbol for target in targets if isinstance(target, s.Name)}
