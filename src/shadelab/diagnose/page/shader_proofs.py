"""The pictures that prove a fault in a shader."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from shadelab.binding.bind import bind
from shadelab.diagnose.page import props
from shadelab.diagnose.page.pictures import (
    Pair,
    Picture,
    difference_if_subtle,
    most_telling,
    picture,
)
from shadelab.diagnose.page.setups import FRONT, PLANS, TURNED, Plan, Setup
from shadelab.diagnose.report import Finding, Proof
from shadelab.diagnose.show import show
from shadelab.errors import InputError, ShaderError
from shadelab.rendering.renderer import Renderer
from shadelab.scene.material import Material
from shadelab.scene.scene import Object, Scene


def shader_proof(renderer: Renderer, finding: Finding, proof: Proof) -> tuple[str, list[Picture]]:
    """What the scene is, and the pictures of it."""
    plan, subject = PLANS[finding.rule], _dressed(proof.subject)
    if proof.mended:
        other, setups = _dressed(proof.mended), plan.setups
    else:  # The built-in shading differs from the shader anyway, so it cannot choose a scene.
        other = Object(subject.model, shading="blinn-phong", material=subject.material)
        setups = plan.setups[:1]
    pair = most_telling(
        Pair(setup, renderer.render(setup.scene(subject)), renderer.render(setup.scene(other)))
        for setup in setups
    )
    about = f"The scene is {pair.where.about}."
    if proof.mended and not pair.differs:
        about += " The fix changes nothing in it, nor in the others that were drawn."
        pictures = [picture("As written", "The fault does not show here.", pair.wrong)]
    else:
        pictures = _compared(pair, plan, is_fixed=bool(proof.mended))
    if finding.rule == "fixed-to-object" and pair.where is TURNED:
        at_rest = renderer.render(FRONT.scene(subject))
        pictures.insert(0, picture("Before the turn", "As written, at rest.", at_rest))
    return about, [*pictures, *_values(renderer, pair.where.scene(subject), finding, proof)]


def _dressed(obj: Object) -> Object:
    """With studs for any normal map that the shader reads, as the user's own may be too faint."""
    samplers = {binding.name for binding in bind(obj).bindings if binding.meaning == "normal_map"}
    textures = {name: props.studs() if name in samplers else t for name, t in obj.textures.items()}
    material = Material(normal_map=props.studs() if samplers else None)
    return replace(obj, material=material, textures=textures)


def _compared(pair: Pair[Setup], plan: Plan, is_fixed: bool) -> list[Picture]:
    written = picture("As written", plan.wrong, pair.wrong, "wrong")
    if not is_fixed:
        caption = f"For comparison; its colors may differ. {plan.right}"
        return [written, picture("Built-in shading", caption, pair.right, "right")]
    fixed = picture("With the fix", plan.right, pair.right, "right")
    return [written, fixed, *difference_if_subtle(pair)]


def _values(renderer: Renderer, scene: Scene, finding: Finding, proof: Proof) -> Iterator[Picture]:
    for expression in dict.fromkeys(proof.shown):
        # An expression may be cut short with an ellipsis, or be a matrix.
        with suppress(InputError, ShaderError):
            shown = show(scene, f"{finding.file}:{finding.line}:{expression}", renderer=renderer)
            legend = shown.legend.rpartition(": ")[2]
            yield picture(f"`{expression}`", f"As written: {legend}.", shown)
