"""Geometry shaders in the form of `GL_EXT_geometry_shader4`, whose host chose the primitives."""

from itertools import pairwise

from shadelab.language.tokens import Token, generate

_PER_VERTEX = {"gl_PositionIn": "gl_Position", "gl_PointSizeIn": "gl_PointSize"}
_MOST_VERTICES = 32  # OpenGL promises 1024 components in all, so each vertex can have 32.


def in_core_form(tokens: list[Token]) -> list[Token]:
    """With `gl_in`, and with triangles in and out unless a layout says otherwise."""
    result: list[Token] = []
    members: list[tuple[int, str]] = []  # Each is due at the `]` that returns to this depth.
    depth = 0
    for token in tokens:
        depth += (token.text == "[") - (token.text == "]")
        if token.text in _PER_VERTEX:
            members.append((depth, _PER_VERTEX[token.text]))
            token = token._replace(text="gl_in")
        elif token.text == "gl_VerticesIn":
            token = token._replace(kind="number", text="3")
        result.append(token)
        if token.text == "]" and members and members[-1][0] == depth:
            result += generate(f".{members.pop()[1]}", token.location)
    stated = {first.text for first, second in pairwise(tokens) if second.text == ";"}
    layouts = {"in": "triangles", "out": f"triangle_strip, max_vertices = {_MOST_VERTICES}"}
    missing = "".join(f"layout({v}) {way};" for way, v in layouts.items() if way not in stated)
    return generate(missing, tokens[0].location) + result
