"""From a user's shader files, in any dialect, to one program in typed core GLSL."""

from collections.abc import Mapping
from pathlib import Path
from typing import get_args

from shadelab.errors import InputError, ShaderError
from shadelab.language.includes import Sources
from shadelab.language.legacy import clamp_colors
from shadelab.language.libraries import with_libraries
from shadelab.language.linking import link
from shadelab.language.parser import parse
from shadelab.language.preprocessor import Preprocessed, preprocess
from shadelab.language.program import Program
from shadelab.language.sampler_arrays import unroll_sampler_picks
from shadelab.language.stages import is_hlsl, split_stages
from shadelab.language.syntax import Unit
from shadelab.language.three import declare_for_three
from shadelab.language.tokens import with_source_lines
from shadelab.language.zeroing import start_at_zero
from shadelab.scene.shaders import Shaders, Stage


def load_program(shaders: Shaders) -> Program:
    """The program may hold one stage alone. Raises ShaderError for a fault in its code."""
    if not shaders.files:
        raise InputError("no shader files were given")
    for name in shaders.defines:
        if not (name.isascii() and name.isidentifier()):
            raise InputError(f"-D {name}: a macro's name is letters, digits and underscores")
    sources = Sources(shaders)
    try:
        return _load(shaders, sources)
    except ShaderError as failure:
        raise with_source_lines(failure, sources.texts) from None
    except RecursionError:
        names = ", ".join(str(file.path) for file in shaders.files)
        raise InputError(f"{names}: an expression is too long or too deeply nested") from None


def _load(shaders: Shaders, sources: Sources) -> Program:
    texts = {file.path: sources.add(file.path, file.text) for file in shaders.files}
    hlsl = [path for path, text in texts.items() if is_hlsl(path, text)]
    stages = _hlsl_stages({path: texts[path] for path in hlsl}, shaders, sources) if hlsl else []
    glsl = [path for path in texts if path not in hlsl]
    pieces = [piece for path in glsl for piece in _glsl_stages(path, texts[path], shaders, sources)]
    pieces = with_libraries(pieces)
    declare_for_three(pieces)
    stages += [(source, parse(source, stage)) for stage, source in pieces]
    found: dict[Stage, tuple[Preprocessed, Unit]] = {}
    for source, unit in stages:
        if unit.stage in found:
            both = f"{found[unit.stage][0].home.file} and {source.home.file}"
            raise InputError(f"{both} are both {unit.stage} shaders; give one")
        found[unit.stage] = source, unit
    units = {stage: found[stage][1] for stage in get_args(Stage) if stage in found}
    link(units, share_uniforms=not hlsl)
    for unit in units.values():
        clamp_colors(unit)  # Once linking has settled their names.
        start_at_zero(unit)
        unroll_sampler_picks(unit)
    parts = [found[stage][0] for stage in units]
    entered = {location for part in parts for location in part.entered}
    return Program(
        units,
        "hlsl" if hlsl else "glsl",
        sources.texts,
        tuple(dict.fromkeys(pragma for part in parts for pragma in part.pragmas)),
        tuple(dict.fromkeys(s for part in parts for s in part.skipped if s[0] not in entered)),
    )


def _glsl_stages(
    path: Path, text: str, shaders: Shaders, sources: Sources
) -> list[tuple[Stage, Preprocessed]]:
    def read(part: str, macros: Mapping[str, str]) -> Preprocessed:
        return preprocess(path, part, sources, {**shaders.defines, **macros})

    return split_stages(path, text, read)


def _hlsl_stages(
    texts: Mapping[Path, str], shaders: Shaders, sources: Sources
) -> list[tuple[Preprocessed, Unit]]:
    from shadelab.language.hlsl.load import hlsl_stages  # GLSL does not pay for the import.

    files = [preprocess(p, text, sources, shaders.defines, glsl=False) for p, text in texts.items()]
    return hlsl_stages(files, shaders.entries, sources.texts)
