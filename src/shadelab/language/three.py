"""What three.js declares ahead of a `ShaderMaterial`'s shaders."""

from shadelab.language.preprocessor import Preprocessed
from shadelab.language.tokens import Token, generate
from shadelab.scene.shaders import Stage

_SHARED = {
    "viewMatrix": "uniform mat4",
    "cameraPosition": "uniform vec3",
    "isOrthographic": "uniform bool",
}
_DECLARED: dict[Stage, dict[str, str]] = {
    "vertex": {
        **_SHARED,
        **dict.fromkeys(("modelMatrix", "modelViewMatrix", "projectionMatrix"), "uniform mat4"),
        "normalMatrix": "uniform mat3",
        **dict.fromkeys(("position", "normal", "color"), "attribute vec3"),
        "tangent": "attribute vec4",
        "uv": "attribute vec2",
    },
    "fragment": _SHARED,
}


def declare_for_three(pieces: list[tuple[Stage, Preprocessed]]) -> None:
    """Only a vertex shader that is plainly written for it counts: elsewhere these are mistakes."""
    if not any(
        stage == "vertex" and {"position", "projectionMatrix"} <= _undeclared(source.tokens).keys()
        for stage, source in pieces
        if source.version == 110
    ):
        return
    for stage, source in pieces:
        kinds, wanted = _DECLARED.get(stage, {}), _undeclared(source.tokens)
        for name in (name for name in kinds if name in wanted):
            source.tokens[:0] = generate(f"{kinds[name]} {name};", wanted[name].location)


def _undeclared(tokens: list[Token]) -> dict[str, Token]:
    """The first mention of each word that stands only within brackets."""
    inner: dict[str, Token] = {}
    outer, depth = set(), 0
    for token in tokens:
        depth += (token.text in ("(", "{")) - (token.text in (")", "}"))
        if depth:
            inner.setdefault(token.text, token)
        else:
            outer.add(token.text)
    return {text: token for text, token in inner.items() if text not in outer}
