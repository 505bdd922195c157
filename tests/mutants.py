"""Correct shaders, and one-line faults in them that `check` must name.

A shader is one file or a pair in mutations/shaders. The TOML file of the same name lists its
faults: `old` text that occurs once, the `new` text, and the `rule` (or either of two) to name it.
A shader with no such file only looks wrong.
"""

import tomllib
from dataclasses import dataclass
from pathlib import Path

import shadelab

FOLDER = Path(__file__).parent / "mutations" / "shaders"


@dataclass(frozen=True)
class Shader:
    name: str
    files: tuple[Path, ...]

    def check(self):
        return shadelab.check(shadelab.load(*self.files)).findings


@dataclass(frozen=True)
class Mutant:
    name: str
    shader: Shader
    file: Path
    line: int
    old: str
    new: str
    rules: tuple[str, ...]
    missed: str = ""  # Why `check` is known not to see it.

    def __str__(self):
        return f"{self.name} at {self.file.name}:{self.line}: `{self.old}` -> `{self.new}`"

    def check(self, folder):
        """Write the faulty copy into `folder`, and return its findings."""
        for file in self.shader.files:
            (folder / file.name).write_text(file.read_text().replace(self.old, self.new))
        return Shader(self.name, tuple(folder / file.name for file in self.shader.files)).check()

    def naming(self, findings):
        """The findings that have the right rule and point at the mutated line."""
        return [
            finding
            for finding in findings
            if finding.rule in self.rules
            and any(
                (Path(place.file).name, place.line) == (self.file.name, self.line)
                for place in (finding, *finding.related)
            )
        ]


def alarms(findings):
    return [finding for finding in findings if finding.severity != "note"]


def describe(findings):
    lines = [
        f"    {Path(f.file).name}:{f.line}: {f.severity}: {f.message} [{f.rule}]"
        + "".join(f" +{Path(place.file).name}:{place.line}" for place in f.related)
        for f in findings
    ]
    return "\n".join(lines) or "    nothing"


def _shader(name):
    files = [file for file in sorted(FOLDER.glob(f"{name}.*")) if file.suffix != ".toml"]
    is_alone = [file.suffix for file in files] == [".frag"]
    return Shader(name, (*files, *[FOLDER.with_name("world.vert")] * is_alone))


def _mutant(shader, number, rule, old, new, missed=""):
    holders = [file for file in shader.files for _ in range(file.read_text().count(old))]
    if len(holders) != 1:
        raise ValueError(f"{shader.name}: `{old}` occurs {len(holders)} times, not once")
    line = holders[0].read_text().partition(old)[0].count("\n") + 1
    rules = (rule,) if isinstance(rule, str) else tuple(rule)
    name = f"{shader.name}-{number}-{rules[0]}"
    return Mutant(name, shader, holders[0], line, old, new, rules, missed)


def _mutants(shader):
    table = FOLDER / f"{shader.name}.toml"
    entries = tomllib.loads(table.read_text())["mutation"] if table.exists() else []
    return [_mutant(shader, number, **entry) for number, entry in enumerate(entries, 1)]


SHADERS = [_shader(name) for name in sorted({file.stem for file in FOLDER.iterdir()})]
MUTANTS = [mutant for shader in SHADERS for mutant in _mutants(shader)]

# Two halves, a test file each, so that they can run side by side.
_SPACE_RULES = {
    "fixed-to-object",
    "matrix-order",
    "mixed-spaces",
    "normal-matrix",
    "tangent-frame",
    "translated-direction",
}
SPACE_FAULTS = [mutant for mutant in MUTANTS if mutant.rules[0] in _SPACE_RULES]
OTHER_FAULTS = [mutant for mutant in MUTANTS if mutant.rules[0] not in _SPACE_RULES]
