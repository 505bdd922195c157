"""Look for growth over 10,000 renders, and over 500 renderers opened and closed. Needs glibc.

    python benchmarks/leaks.py [--renders 10000] [--renderers 500]

Memory is what malloc has handed out and not got back, which the driver's own counts towards.
The exit status is 1 if anything grows by more than the noise.
"""

import argparse
import ctypes
import gc
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from shadelab import Camera, Material, Object, Renderer, Scene, Texture
from shadelab.geometry.shapes import cube, sphere

NOISE = {"malloc's bytes": 256 * 1024, "Python's blocks": 500, "files": 0, "threads": 0}
CHECKPOINTS = 5


class MallocInfo(ctypes.Structure):
    _fields_ = (("counts", ctypes.c_size_t * 10),)


def holdings() -> dict[str, int]:
    gc.collect()
    sys._clear_type_cache()  # It holds on to a few thousand names.
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = MallocInfo
    counts = mallinfo().counts
    return {
        "malloc's bytes": counts[4] + counts[7],  # Mapped, and on the heap.
        "Python's blocks": sys.getallocatedblocks(),
        "files": len(list(Path("/proc/self/fd").iterdir())),
        "threads": len(list(Path("/proc/self/task").iterdir())),
    }


def scene_at(step: int) -> Scene:
    """A new mesh, texture and camera each time, and now and then a crowd or another size."""
    material = Material(diffuse_map=Texture(np.full((4, 4, 3), 100 + step % 100, np.uint8)))
    objects = [Object(sphere(8, 4), material=material)]
    if step % 50 == 0:
        objects += [Object(cube(), position=(n - 8, 2, -9)) for n in range(16)]
    camera = Camera(eye=(4 * np.sin(step), 1, 4 * np.cos(step)), target=(0, 0, 0))
    return Scene(objects, camera=camera, size=(32 + step // 10 % 5, 32), samples=1)


def grows(title: str, work: Callable[[int], object], count: int) -> bool:
    """The first fifth fills the caches. What it leaves is compared with the end."""
    marks, each = [], count // CHECKPOINTS
    for checkpoint in range(CHECKPOINTS):
        for step in range(checkpoint * each, (checkpoint + 1) * each):
            work(step)
        marks.append(holdings())
    print(f"{count:,} {title}: growth since the first {each:,}, after each further {each:,}")
    for name in NOISE:
        print(f"  {name:16}", *(f"{mark[name] - marks[0][name]:12,}" for mark in marks[1:]))
    return any(marks[-1][name] - marks[0][name] > noise for name, noise in NOISE.items())


def open_and_close(step: int) -> None:
    with Renderer() as renderer:
        renderer.render(replace(scene_at(step), size=(32, 32)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--renders", type=int, default=10_000)
    parser.add_argument("--renderers", type=int, default=500)
    args = parser.parse_args()
    with Renderer() as renderer:
        leaks = grows("renders", lambda step: renderer.render(scene_at(step)), args.renders)
    leaks |= grows("renderers", open_and_close, args.renderers)
    return int(leaks)


if __name__ == "__main__":
    sys.exit(main())
