"""`shadelab view`."""

from argparse import ArgumentParser, Namespace
from functools import partial

from shadelab.cli.options import add_scene_arguments, interruptible, scene_from


def add_arguments(parser: ArgumentParser) -> None:
    add_scene_arguments(parser)


def run(args: Namespace) -> int:
    with interruptible():
        from shadelab.viewer import app

        app.run(partial(scene_from, args))
    return 0
