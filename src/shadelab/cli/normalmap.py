"""`shadelab normalmap`: make, convert and inspect normal maps."""

import argparse
import json
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from shadelab.errors import InputError, log, suggestion
from shadelab.formats.images import IMAGE_SUFFIXES, read_texture, write_image
from shadelab.formats.models import MODEL_SUFFIXES, open_model
from shadelab.geometry import normal_maps
from shadelab.geometry.shapes import SHAPES
from shadelab.scene.material import Texture
from shadelab.scene.model import Model, Part

_ACTIONS = {
    "from-height": "make a tangent-space map from a height map, in which white is high",
    "to-object": "turn a tangent-space map into an object-space one for a model",
    "to-tangent": "turn a model's object-space map into a tangent-space one",
    "flip-green": "turn green up (OpenGL) into green down (Direct3D), or back",
    "inspect": "say what kind of map an image is, and which way its green points",
}
_KINDS = {
    "height": "a height map",
    "tangent": "a tangent-space normal map",
    "object": "an object-space normal map",
    "none": "none of a height, tangent-space or object-space map",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    actions = {
        name: group.add_parser(name, help=summary, description=summary)
        for name, summary in _ACTIONS.items()
    }
    for name, action in actions.items():
        action.add_argument("image", metavar="IMAGE")
        if name == "inspect":
            action.add_argument("--json", action="store_true", help="print JSON")
            continue
        action.add_argument(
            "-o", "--output", metavar="OUT", required=True, help="a .png, .jpg or .npy file"
        )
        if name == "flip-green":
            continue
        action.add_argument(
            "--green",
            choices=("up", "down"),
            default="up",
            help="which way green points in the tangent-space map (default: up, as in glTF)",
        )
        action.add_argument(
            "--bits", type=int, choices=(8, 16), default=8, help="of each channel of a PNG"
        )
    for name in ("to-object", "to-tangent"):
        actions[name].add_argument("model", metavar="MODEL", help="a file or a built-in shape")
        actions[name].add_argument(
            "--part", metavar="NAME", action="append", help="bake only this part of the model"
        )
    actions["from-height"].add_argument(
        "--strength",
        type=float,
        default=1.0,
        help="at 1 (the default), white stands 2%% of the longer side above black",
    )
    actions["from-height"].add_argument(
        "--tiling",
        action=argparse.BooleanOptionalAction,
        help="whether the image wraps round (default: wherever opposite edges match)",
    )


def run(args: argparse.Namespace) -> int:
    if args.action == "inspect":
        _inspect(args)
        return 0
    suffix = Path(args.output).suffix.lower()
    if suffix not in IMAGE_SUFFIXES:
        raise InputError(f"{args.output}: a map's name must end in .png, .jpg or .npy")
    if args.action == "flip-green":
        write_image(args.output, normal_maps.flip_green(read_texture(args.image)).pixels)
        return 0
    pixels = (_from_height(args) if args.action == "from-height" else _baked(args)).pixels
    if args.bits == 16 and suffix == ".png":
        pixels = np.rint(pixels.clip(0, 1) * 65535).astype(np.uint16)
    write_image(args.output, pixels)
    return 0


def _inspect(args: argparse.Namespace) -> None:
    report = normal_maps.inspect(read_texture(args.image))
    if args.json:
        print(json.dumps(asdict(report)))
        return
    print(f"{args.image}: {_KINDS[report.kind]}")
    if report.kind == "tangent":
        print(f"  green: {report.green or 'cannot tell'}")
    print(f"  why: {report.reason}")


def _from_height(args: argparse.Namespace) -> Texture:
    texture = read_texture(args.image)
    if (kind := normal_maps.inspect(texture).kind) != "height":
        found = "is not gray" if kind == "none" else f"looks like {_KINDS[kind]} already"
        log.warning("%s %s; its brightness was taken as height", args.image, found)
    return normal_maps.from_height(texture, args.strength, tiling=args.tiling, green=args.green)


def _baked(args: argparse.Namespace) -> Texture:
    # As in every other command, files come in any order.
    swapped = args.image in SHAPES or Path(args.image).suffix.lower() in MODEL_SUFFIXES
    image, name = (args.model, args.image) if swapped else (args.image, args.model)
    texture, model = read_texture(image), open_model(name)
    parts = _chosen_parts(model, args.part, texture)
    if own := parts[0].material.normal_map:
        texture = replace(texture, wrap=own.wrap)
    meshes = list(dict.fromkeys(part.mesh for part in parts))  # Instances share one.
    if all(mesh.uvs is None for mesh in meshes):
        raise InputError(f"{name}: the model has no UVs, so nothing says where the map lies on it")
    convert = normal_maps.to_object if args.action == "to-object" else normal_maps.to_tangent
    return convert(texture, meshes, green=args.green)


def _chosen_parts(model: Model, names: list[str] | None, texture: Texture) -> list[Part]:
    """The parts that are named; failing that, those that wear the map; failing that, all."""
    known = dict.fromkeys(part.name for part in model.parts if part.name)
    for name in names or ():
        if name not in known:
            raise InputError(
                f"{model.source}: no part is named `{name}`; {suggestion(name, known)}"
            )
    if names:
        return [part for part in model.parts if part.name in names]
    wearing = [
        part
        for part in model.parts
        if (own := part.material.normal_map) and np.array_equal(own.pixels, texture.pixels)
    ]
    if 0 < len(wearing) < len(model.parts):
        log.info("baking the %d of %d parts that use this map", len(wearing), len(model.parts))
    return wearing or list(model.parts)
