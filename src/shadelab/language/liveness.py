"""Which variables can affect what a stage puts out."""

from shadelab.language import syntax as s


def live_symbols(unit: s.Unit) -> set[s.Symbol]:
    """Errs toward live: only copies into variables that nothing live reads are left out."""
    feeds: dict[s.Symbol | None, list[s.Symbol]] = {}  # None stands for whatever has an effect.
    feeds[None] = [symbol for symbol in unit.globals if symbol.storage == "out"]
    pending: list[tuple[object, s.Symbol | None]] = [(unit.main.body, None)]
    pending += [(symbol.initializer, symbol) for symbol in unit.globals]
    called = {unit.main}
    while pending:
        node, reader = pending.pop()
        match node:
            case s.Name():
                feeds.setdefault(reader, []).append(node.symbol)
            case s.Declaration():
                pending += [(symbol.initializer, symbol) for symbol in node.symbols]
            case s.Evaluation(expression=s.Assignment(target=s.Name(symbol=target), value=value)):
                pending.append((value, None if target.storage == "parameter" else target))
            case s.Call(function=s.Function() as function):
                writes = any(p.is_written_back for p in function.parameters)
                pending.append((node.arguments, None if writes else reader))
                pending += [] if function in called else [(function.body, None)]
                called.add(function)
            case _:
                pending += [(child, reader) for child in s.children(node)]
    live: set[s.Symbol] = set()
    reached = list(feeds[None])
    while reached:
        if (symbol := reached.pop()) not in live:
            live.add(symbol)
            reached += feeds.get(symbol, ())
    return live
