"""Draw other people's lighting shaders with no hints, and see which come out rightly lit.

    python benchmarks/wild.py FOLDER... --out-dir DIR

Pairs the vertex and fragment shaders in the folders and keeps those that light a mesh. Each draws
a turned model from an oblique camera, lit from the left and then from the right. It passes if it
covers the model, and if what changes between the two pictures follows what changes in the built-in
shading's. That needs every matrix, space and sign to be right, whatever the shader's style.
DIR gets contact sheets, and `pairs.txt` with the pairs in the sheets' order.
"""

import argparse
import difflib
import logging
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from shadelab.errors import ShadelabError
from shadelab.formats.load import load
from shadelab.rendering.renderer import Renderer
from shadelab.scene.camera import Camera
from shadelab.scene.light import Light
from shadelab.scene.material import Material

VERTEX = (".vert", ".vs", ".vsh", ".vertexshader", ".vp", ".glslv")
FRAGMENT = (".frag", ".fs", ".fsh", ".fragmentshader", ".fp", ".glslf")
STAGE_WORDS = re.compile(r"(?i)vert(ex)?|frag(ment)?|shader|(?<![a-z])[vf]s?(?![a-z])")
TILE, COLUMNS, ROWS = 96, 9, 9
LEAST_CORRELATION = 0.85
CAMERA = Camera(eye=(3.2, 1.6, -1.4), target=(0.4, 0.2, 0.1))
LIGHTS = [Light(position=p, ambient=0.1) for p in ((4.0, 3.5, 4.5), (2.5, 0.5, -6.0))]


def code(path):
    return re.sub(r"//.*|/\*[\s\S]*?\*/", "", path.read_text(errors="replace"))


def stage_of(path):
    if path.suffix.lower() in VERTEX + FRAGMENT:
        return "vertex" if path.suffix.lower() in VERTEX else "fragment"
    if path.suffix.lower() == ".glsl" and re.search(r"void\s+main", code(path)):
        if re.search("EmitVertex|gl_Tess", code(path)):
            return None
        return "vertex" if "gl_Position" in code(path) else "fragment"
    return None


def interface(path, keyword):
    """The names that a stage declares with this keyword."""
    pattern = rf"^\s*(?:layout\s*\(.*?\))?[\w ]*?\b(?:{keyword})\s+([\w\s,\[\]]+)[;{{]"
    declared = re.findall(pattern, code(path), re.MULTILINE)
    return {re.sub(r"\[.*", "", part).split()[-1] for d in declared for part in d.split(",")}


def partner(fragment, vertices):
    """The best named of the vertex shaders nearby that feed all its inputs."""

    def likeness(vertex):
        names = (STAGE_WORDS.sub("", path.stem) for path in (vertex, fragment))
        return vertex.parent == fragment.parent, difflib.SequenceMatcher(None, *names).ratio()

    near = [v for v in vertices if v.parent == fragment.parent]
    near = near or [v for v in vertices if v.parent.parent == fragment.parent.parent]
    wanted = interface(fragment, "in|varying")
    best = max(
        (v for v in near if wanted <= interface(v, "out|varying")), key=likeness, default=None
    )
    takes_more_than_uv = len(wanted) > 2 or re.search("(?i)nor", " ".join(wanted))
    return best if best and (likeness(best)[1] == 1 or takes_more_than_uv) else None


def lights_a_mesh(vertex, fragment):
    """By the text alone, so that the inference being measured has no say in what is counted."""
    normals = [name for name in interface(vertex, "in|attribute") if re.search("(?i)nor|nrm", name)]
    has_normal = "gl_Normal" in code(vertex) or any(code(vertex).count(n) > 1 for n in normals)
    lighting = [text for text in map(code, (vertex, fragment)) if re.search(r"\bdot\s*\(", text)]
    is_lit = any(re.search("(?i)light|diffuse", text) for text in lighting)
    is_deferred = re.search(r"sampler2D\s+\w*[pP]os", code(fragment))
    return has_normal and is_lit and not is_deferred and "gl_Position" in code(vertex)


def find_pairs(folder):
    files = {path: stage_of(path) for path in sorted(folder.rglob("*")) if path.is_file()}
    vertices = [path for path, stage in files.items() if stage == "vertex"]
    fragments = [path for path, stage in files.items() if stage == "fragment"]
    pairs = [(vertex, f) for f in fragments if (vertex := partner(f, vertices))]
    for vertex in vertices:  # One fragment shader often serves several that light by vertex.
        if re.search(r"\bdot\s*\(", code(vertex)) and all(vertex != v for v, _ in pairs):
            fed = [f for f in fragments if f.parent == vertex.parent and interface(f, "in|varying")]
            fed = [f for f in fed if interface(f, "in|varying") == interface(vertex, "out|varying")]
            pairs += [(vertex, f) for f in fed if not re.search(r"\bdot\s*\(", code(f))][:1]
    distinct = {(code(v).strip(), code(f).strip()): (v, f) for v, f in pairs if lights_a_mesh(v, f)}
    return list(distinct.values())


def pictures(renderer, *shaders):
    scene = load("sphere", *shaders)
    material = Material(diffuse=(0.8, 0.5, 0.3), specular=(0.4, 0.4, 0.4))
    posed = replace(
        scene.objects[0], position=CAMERA.target, rotation=(50, 110, 20), material=material
    )
    scene = replace(scene, objects=(posed,), camera=CAMERA, gamma="none")
    return [renderer.render(replace(scene, lights=(light,))).floats for light in LIGHTS]


def verdict(drawn, reference):
    covered, model = drawn[0][..., 3] > 0, reference[0][..., 3] > 0
    if (covered & ~model).mean() > 0.02 or covered.sum() < model.sum() / 3:  # Some cut holes.
        return "misplaced"
    changes = []
    for left, right in (drawn, reference):
        change = np.clip(np.nan_to_num(left), 0, 1) - np.clip(np.nan_to_num(right), 0, 1)
        changes.append(change[covered][:, :3].mean(axis=1))
    if changes[0].std() < 0.03:
        return "ignores the light"
    return "ok" if np.corrcoef(*changes)[0, 1] >= LEAST_CORRELATION else "wrongly lit"


def write_sheets(results, folder):
    for start in range(0, len(results), COLUMNS * ROWS):
        sheet = Image.new("RGB", (2 * TILE * COLUMNS, TILE * ROWS), (40, 40, 60))
        for cell, (said, drawn) in enumerate(results[start : start + COLUMNS * ROWS]):
            x, y = 2 * TILE * (cell % COLUMNS), TILE * (cell // COLUMNS)
            for side, picture in enumerate(drawn):
                pixels = (np.clip(np.nan_to_num(picture), 0, 1) * 255).astype(np.uint8)
                tile = Image.fromarray(pixels)
                sheet.paste(tile, (x + side * TILE, y), tile)
            label = f"{start + cell} {'' if said == 'ok' else said[:26]}"
            ImageDraw.Draw(sheet).text((x + 2, y), label, "white" if said == "ok" else "red")
        sheet.save(folder / f"sheet{start // (COLUMNS * ROWS) + 1}.png")


def main():
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--out-dir", type=Path, required=True)
    args = parser.parse_args()
    args.out_dir.mkdir(parents=True, exist_ok=True)
    logging.getLogger("shadelab").setLevel(logging.ERROR)
    pairs = [(folder, pair) for folder in args.folders for pair in find_pairs(folder)]
    (args.out_dir / "pairs.txt").write_text("".join(f"{v}\t{f}\n" for _, (v, f) in pairs))
    results, passed = [], Counter()
    with Renderer(size=(TILE, TILE), samples=1) as renderer:
        reference = pictures(renderer)
        for index, (folder, pair) in enumerate(pairs):
            try:
                drawn = pictures(renderer, *pair)
                said = verdict(drawn, reference)
            except ShadelabError as error:
                drawn, said = [], "refused: " + str(error).split("\n")[0].split("error: ")[-1]
            results.append((said, drawn))
            passed[folder] += said == "ok"
            if said != "ok":
                print(f"{index:4} {pair[1].parent}/{{{pair[0].name},{pair[1].name}}}: {said}")
    write_sheets(results, args.out_dir)
    for folder, count in Counter(folder for folder, _ in pairs).items():
        print(f"{passed[folder]:4} of {count:<4} {folder.name}")
    print(f"{passed.total():4} of {len(pairs):<4} {passed.total() / max(len(pairs), 1):.1%}")


if __name__ == "__main__":
    main()
