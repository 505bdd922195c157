import shlex
import tracemalloc
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import ImageSequence

import shadelab
from shadelab.cli.main import main
from shadelab.formats.animations import write_animation
from shadelab.geometry.shapes import SHAPES
from shadelab.rendering import timing as timing_module
from shadelab.rendering.timing import timing
from shadelab.rendering.turntable import orbit, turntable


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(line):
    return main(shlex.split(line))


def frames_of(path):
    with PIL.Image.open(path) as animation:
        assert animation.info["loop"] == 0
        every = ImageSequence.Iterator(animation)
        pairs = [(np.asarray(frame.convert("RGBA")), frame.info["duration"]) for frame in every]
    return np.array([pixels for pixels, _ in pairs]), [duration for _, duration in pairs]


def numbered(pattern):
    return np.array([PIL.Image.open(path) for path in sorted(Path().glob(pattern))])


@pytest.mark.parametrize(
    ("up", "eye", "expected"),
    [
        ((0, 1, 0), (1, 2, 5), [(1, 2, 5), (5, 2, 1), (1, 2, -3), (-3, 2, 1)]),
        ((0, 0, 2), (5, 1, 2), [(5, 1, 2), (1, 5, 2), (-3, 1, 2), (1, -3, 2)]),
    ],
)
def test_the_camera_circles_its_target_about_up(renderer, up, eye, expected):
    staging = renderer.stage(shadelab.load("cube"), shadelab.Camera(eye, (1, 1, 1), up))
    assert_allclose([camera.eye for camera in orbit(staging, 4)], expected, atol=1e-12)


@pytest.mark.parametrize("projection", ["perspective", "orthographic"])
@pytest.mark.parametrize("size", [(90, 40), (40, 90)])
def test_a_long_model_stays_in_every_frame(renderer, projection, size):
    plank = shadelab.Object(SHAPES["cube"](), position=(30, 5, 0), scale=(0.5, 0.5, 6))
    scene = shadelab.Scene((plank,), camera=shadelab.Camera(projection=projection), size=size)
    alpha = np.array([image.floats[..., 3] for image in turntable(scene, 12, renderer=renderer)])
    assert alpha.any(axis=(1, 2)).all()
    assert not alpha[:, [0, -1]].any()
    assert not alpha[:, :, [0, -1]].any()


def test_numbered_frames_are_the_pictures_from_each_side():
    flags = "knot --size 32 --target 0,0,0"
    assert run(f"render {flags} --eye 0,1,4 --turntable 4 -o turn/k.png") == 0
    assert run(f"render {flags} --eye 4,1,0 -o side.png") == 0
    assert sorted(p.name for p in Path("turn").iterdir()) == [f"k_000{n}.png" for n in range(4)]
    assert_allclose(numbered("turn/*")[1], PIL.Image.open("side.png"), atol=1)


@pytest.mark.parametrize("name", ["f%02d.npy", "f##.npy"])
def test_a_name_can_place_the_number_and_stale_frames_are_named(name, capsys):
    assert run(f"render cube --size 8 --turntable 3 -o '{name}'") == 0
    assert sorted(p.name for p in Path().iterdir()) == ["f00.npy", "f01.npy", "f02.npy"]
    assert run(f"render cube --size 8 --turntable 2 -o '{name}'") == 0
    assert "f02.npy" in capsys.readouterr().err


@pytest.mark.parametrize("background", ["--transparent", "--background '#336699'"])
def test_animations_hold_the_frames(background):
    line = f"render knot --size 96x64 --turntable 6 --material diffuse=0.9,0.4,0.1 {background}"
    for output in ("f.png", "a.GIF --seconds 1", "a.webp --seconds 1"):
        assert run(f"{line} -o {output}") == 0
    truth = numbered("f_*.png")
    (gif, gif_times), (webp, webp_times) = frames_of("a.GIF"), frames_of("a.webp")
    assert sum(gif_times) == sum(webp_times) == 1000
    assert_array_equal(webp[..., 3], truth[..., 3])
    assert_array_equal(webp[truth[..., 3] > 0], truth[truth[..., 3] > 0])
    solid = truth[..., 3] >= 128
    assert_array_equal(gif[..., 3] > 0, solid)  # No earlier frame shows through.
    surface = solid & (truth != truth[0, 0, 0]).any(axis=-1)
    assert np.abs(gif[surface][:, :3] - truth[surface][:, :3].astype(int)).mean() < 1.5
    assert (gif[solid & ~surface] == (0x33, 0x66, 0x99, 255)).all()


@pytest.mark.parametrize("suffix", ["gif", "webp"])
def test_an_animation_holds_one_frame_at_a_time(suffix):
    def frames(count):
        return (np.full((200, 200, 4), (n, 0, 0, 255), np.uint8) for n in range(count))

    def peak(count):
        tracemalloc.start()
        write_animation(f"a.{suffix}", frames(count), 4)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    write_animation(f"a.{suffix}", frames(2), 4)  # For its imports.
    assert peak(60) - peak(20) < 8 * 200 * 200 * 4
    assert len(frames_of(f"a.{suffix}")[0]) == 20


@pytest.mark.parametrize("suffix", ["gif", "webp"])
def test_an_empty_turntable_is_written_and_explained_once(suffix, capsys):
    line = "render cube --size 8 --scale 0 --transparent --turntable 3"
    assert run(f"{line} -o a.{suffix}") == 0
    assert capsys.readouterr().err.count("the picture is empty") == 1
    assert not np.asarray(PIL.Image.open(f"a.{suffix}").convert("RGBA"))[..., 3].any()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("-o a.gif", "--turntable N"),
        ("--turntable 0 -o a.gif", "from 1 up"),
        ("--turntable 99999999 -o a.gif", "limit"),
        ("--turntable 3 -o a.mp4", ".gif or .webp"),
        ("--turntable 3 --timing", "-o out.gif"),
        ("--turntable 3 --seconds nan -o a.gif", "above 0"),
        ("--seconds 3 -o a.png", "--turntable"),
    ],
)
def test_wrong_calls(flags, cause, capsys):
    assert run(f"render cube {flags}") == 2
    assert cause in capsys.readouterr().err
    assert not list(Path().iterdir())


def test_timing_charges_each_stage_with_its_own_work(renderer, monkeypatch):
    """On a clock that ticks 2 ms for a draw, and 1 ms more for each 100 pixels that it covers."""
    now, draw = [0.0], renderer.device.draw

    def draw_and_tick(call, target, viewport=None):
        draw(call, target, viewport)
        now[0] += 0.002 + 1e-5 * np.count_nonzero(target.read()[..., 3])

    monkeypatch.setattr(renderer.device, "draw", draw_and_tick)
    monkeypatch.setattr(timing_module, "perf_counter", lambda: now[0])
    Path("a.frag").write_text("void main() { gl_FragColor = vec4(1); }")
    cube = shadelab.load("cube", "a.frag").objects
    scene = shadelab.Scene(cube, camera=shadelab.Camera((0, 0, 1.2), fov=10), size=(30, 10))
    measured = timing(scene, renderer=renderer, seconds=0.1)
    assert (measured.triangles, measured.pixels, measured.rounds) == (12, 300, 15)
    assert_allclose(
        [measured.vertex, measured.fragment, measured.total], [[2] * 3, [3] * 3, [5] * 3]
    )


def test_the_timing_flag_needs_no_output(capsys, monkeypatch):
    monkeypatch.setattr(timing_module, "_MOST_ROUNDS", 6)
    assert run("render cube --size 16 --timing") == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].startswith("12 triangles")
    assert [line.split()[0] for line in lines[2:]] == ["vertex", "fragment", "total"]
