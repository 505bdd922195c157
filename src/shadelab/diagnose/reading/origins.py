"""Where a vector got its space, and how to give it another."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from shadelab.diagnose.fault import Patch, Place
from shadelab.diagnose.reading.shapes import application, describe, holder, is_named
from shadelab.diagnose.reading.tracing import definition, is_parameter, vector_operands
from shadelab.diagnose.writer import tight
from shadelab.flow.graph import Value, ancestors
from shadelab.scene.frame import Space

if TYPE_CHECKING:
    from shadelab.diagnose.evidence import Evidence

_MESH = ("position", "normal", "tangent", "bitangent")


@dataclass(frozen=True, eq=False)
class Origin:
    root: Value  # An input, or the operation that moved the vector into its space.
    path: tuple[Value, ...] = ()  # What it then passed through, in order.
    is_inferred: bool = False  # A uniform, whose space was worked out from how it is used.

    @property
    def stores(self) -> list[Value]:
        return [v for v in self.path if v.op == "assign" and is_named(v) and not is_parameter(v)]

    @property
    def spoils(self) -> Value:
        """An input may be put to other, sound uses."""
        return self.path[0] if self.root.op == "input" and self.path else self.root


def origins(evidence: Evidence, vector: Value) -> list[Origin]:
    """Those that the shader's own code decides come first."""
    spaces, found = evidence.spaces.of, []
    pending: list[tuple[Value, tuple[Value, ...]]] = [(vector, ())]
    seen, partners = {vector}, []
    while pending:
        value, path = pending.pop()
        sources = [a for a in vector_operands(value) if spaces.get(a) == spaces.get(vector)]
        pending += [(a, (value, *path)) for a in sources if a not in seen]
        seen.update(sources)
        if value in evidence.spaces.adopted:
            partners.append(evidence.spaces.adopted[value])
        elif not sources:
            found.append(Origin(value, path, _is_inferred(evidence, value)))
    if partners and not found:  # A constant is in the space of what it first met.
        return origins(evidence, partners[0])
    return sorted(found, key=lambda o: (o.is_inferred, _is_uniform(o.root)))


def _is_uniform(value: Value) -> bool:
    return value.input is not None and value.input.storage == "uniform"


def _is_inferred(evidence: Evidence, value: Value) -> bool:
    if not value.input or not _is_uniform(value):
        return False
    bindings = evidence.bound.bindings_of(value.input)
    return not any(b.stated or b.meaning == "eye_position" for b in bindings)


def places(evidence: Evidence, origin: Origin) -> Iterator[Place]:
    """The lines that decide the vector's space."""
    root, stores = origin.root, origin.stores
    space, meaning = evidence.spaces.of.get(root), evidence.makeup.meaning.get(root)
    name = stores[0].name if stores else describe(root)
    if meaning in _MESH:
        early = [store for store in stores if store.stage == root.stage]
        for store in early[::-1][:2]:
            yield Place(store.location, f"`{store.name}` takes the mesh's {meaning} as it is")
        yield from map(definition, [store for store in stores if store not in early][:1])
        if not stores and origin.path:
            yield Place(origin.path[0].location, f"`{name}` is the mesh's {meaning} as it is")
    elif root.op == "input":
        use = origin.path[0] if origin.path else root
        yield Place(use.location, f"`{root.name}` is taken to be given in {space} space")
        yield from map(definition, _handed_on(origin))
    elif applied := application(root):
        matrix = describe(applied.matrix)
        yield Place(
            root.location, f"`{name}` is moved{f' to {space} space' * bool(space)} by `{matrix}`"
        )
        yield from matrix_definitions(applied.matrix)
        yield from map(definition, _handed_on(origin))
    else:
        yield Place(root.location, f"`{name}` is in {space} space from here on")
        yield from map(definition, stores[:2])


def _handed_on(origin: Origin) -> list[Value]:
    """Where it goes to the next stage as a bare copy, which is where a move is often left out."""
    outputs = [store for store in origin.stores if store.symbol and store.symbol.storage == "out"]
    return [store for store in outputs if holder(store.arguments[0])]


def matrix_definitions(matrix: Value) -> Iterator[Place]:
    """The lines that build a matrix, nearest first."""
    stores = [v for v in ancestors(matrix) if v.op == "assign" and v.type.is_matrix and is_named(v)]
    yield from (definition(store) for store in stores if not holder(store.arguments[0]))


def moves_to(evidence: Evidence, origin: Origin, target: Space) -> Iterator[Patch]:
    """Patches that would leave the vector in `target`."""
    root, spaces = origin.root, evidence.spaces.of
    if applied := application(root):
        source, kind = spaces.get(applied.vector), evidence.makeup.kind.get(applied.vector)
        if source == target:
            yield (evidence.writer.expression(root, lambda _: describe(applied.vector, 9)),)
        elif source:
            for matrix in evidence.writer.matrices(target, source, kind, root.stage):
                if applied.vector.type.rows == 3:
                    matrix = evidence.writer.linear_part(matrix)
                if matrix.size == applied.vector.type.rows and matrix.by_rows == applied.by_rows:
                    yield _with_matrix(evidence, root, matrix.code)
    else:
        yield from _moved_on_the_way(evidence, origin, target)


def _with_matrix(evidence: Evidence, product: Value, code: str) -> Patch:
    """Change a matrix where it is built if it has no other use, and else where it is applied."""
    applied = application(product)
    assert applied
    store = holder(applied.matrix)
    if store and store.op == "assign" and not is_parameter(store) and store.stage == product.stage:
        if len(evidence.graph.users[store]) == 1 or _moves_only_directions(evidence, store):
            return (evidence.writer.stored(store, lambda _: code),)
    return (evidence.writer.operand(product, applied.matrix, lambda _: code),)


def _moves_only_directions(evidence: Evidence, matrix: Value) -> bool:
    kinds = [evidence.makeup.kind.get(user) for user in evidence.graph.users[matrix]]
    return all(kind in ("normal", "direction") for kind in kinds)


def _moved_on_the_way(evidence: Evidence, origin: Origin, target: Space) -> Iterator[Patch]:
    writer, root = evidence.writer, origin.root
    source, kind = evidence.spaces.of.get(root), evidence.makeup.kind.get(root)
    if not source:
        return
    # The first place in each stage, since a stage may lack the matrix.
    firsts = {v.stage: v for v in reversed(origin.path) if v.op == "read"}
    for read in reversed(firsts.values()):
        users = evidence.graph.users[read]
        is_operand = any(
            not user.op.isidentifier() or user.op in ("swizzle", "negate") for user in users
        )
        for matrix in writer.matrices(target, source, kind, read.stage):
            move = writer.moved(matrix, kind, read.type.rows)
            yield (
                writer.expression(read, (lambda c, m=move: tight(m(c))) if is_operand else move),
            )
    for store in origin.stores if writer.is_hlsl else ():
        for matrix in writer.matrices(target, source, kind, store.stage):
            yield (writer.stored(store, writer.moved(matrix, kind, store.type.rows)),)
