"""Variables start at 0, as in WebGL and on most drivers that authors test on.

Mesa makes anything of `float sum; sum += x;`. Only the driver's text changes, so `check` still
sees the variable as unset.
"""

from shadelab.language import syntax as s


def start_at_zero(unit: s.Unit) -> None:
    tokens = unit.tokens
    inner = (node for node in s.walk(unit.functions) if isinstance(node, s.Declaration))
    declared = (symbol for node in (*unit.declarations, *inner) for symbol in node.symbols)
    for symbol in declared:
        if symbol.initializer or not symbol.type.is_numeric or symbol.block:
            continue
        zero = f"= {symbol.type}(0)"
        if symbol.storage in ("local", "global") and not symbol.qualifiers:
            after = symbol.mentions[0] + 1
            tokens[after] = tokens[after]._replace(text=f"{zero} {tokens[after].text}")
        elif symbol.storage == "out" and unit.stage != "geometry" and unit.main.body:
            brace = unit.main.body.first
            text = f"{tokens[brace].text} {symbol.glsl_name} {zero};"
            tokens[brace] = tokens[brace]._replace(text=text)
