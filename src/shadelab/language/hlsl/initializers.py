"""Microsoft's compiler takes `{ 0, 1, 0, 1 }` for a struct of a float3 and a float. Ours needs
an item for each member.
"""

import re

from shadelab import limits
from shadelab.language.hlsl.outline import Outline, split, take_group
from shadelab.language.tokens import Token


def with_grouped_initializers(code: list[Token], outline: Outline) -> list[Token]:
    result: list[Token] = []
    pending = code[::-1]
    while pending:
        result.append(pending.pop())
        if result[-1].text != "=" or not pending or pending[-1].text != "{":
            continue
        type = " ".join(token.text for token in result[-3:-1]).split()[-2:][0]
        if type in outline.structs:
            group = take_group(pending)
            items = split(group[1:-1], ",")
            is_flat = len(items) > len(outline.structs[type])
            regrouped = _item(type, items, outline, group[0], 0) if is_flat else None
            result += regrouped if regrouped and not items else group
    return result


def _item(
    type: str, scalars: list[list[Token]], outline: Outline, near: Token, depth: int
) -> list[Token] | None:
    """A value of this type, which uses up the first of `scalars`. None if they do not suit."""
    numeric = re.fullmatch(r"[a-z]+([1-4])?(?:x([1-4]))?", type)
    members = outline.structs.get(type, [])
    if members and depth < limits.SYNTAX_DEPTH and not any(m.brackets for m in members):
        opening, closing, types = "{", "}", [member.type for member in members]
    elif numeric and numeric[1]:
        opening, closing, types = (
            f"{type}(",
            ")",
            ["float"] * int(numeric[1]) * int(numeric[2] or 1),
        )
    else:
        return scalars.pop(0) if numeric and scalars else None
    tokens = [near._replace(text=opening)]
    for member in types:
        if not (part := _item(member, scalars, outline, near, depth + 1)):
            return None
        tokens += [*part, part[-1]._replace(kind="operator", text=",")]
    return [*tokens[:-1], tokens[-1]._replace(text=closing)]
