"""Time from saving a shader to its picture being on the screen, in the real window under Xvfb.

The aim is a median under 200 ms. Each save changes a constant, and the driver's cache starts empty,
so the fragment stage is compiled anew. The clock stops when the X server's screen has its color.

    python benchmarks/reload.py
"""

import mmap
import os
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

AIM = 0.2
SAVES = 20
SCREEN = 1600, 1000
PIXEL = 420, 250

VERTEX = """#version 330 core
in vec3 position;
in vec3 normal;
in vec2 uv;
uniform mat4 model, view, projection;
uniform mat3 normalMatrix;
out vec3 vPosition, vNormal;
out vec2 vUv;

void main() {
    vPosition = vec3(model * vec4(position, 1.0));
    vNormal = normalMatrix * normal;
    vUv = uv;
    gl_Position = projection * view * vec4(vPosition, 1.0);
}
"""
FRAGMENT = """#version 330 core
struct Light {
    vec3 position;
    vec3 color;
    vec3 attenuation;
};
struct Material {
    sampler2D diffuse;
    vec3 specular;
    float shininess;
};
in vec3 vPosition, vNormal;
in vec2 vUv;
uniform Light lights[4];
uniform int lightCount;
uniform Material material;
uniform vec3 eye;
uniform vec3 ambient;
out vec4 color;

vec3 shade(Light light, vec3 base, vec3 n, vec3 v) {
    vec3 toLight = light.position - vPosition;
    float d = length(toLight);
    vec3 l = toLight / d;
    vec3 h = normalize(l + v);
    float diffuse = max(dot(n, l), 0.0);
    float specular = diffuse > 0.0 ? pow(max(dot(n, h), 0.0), material.shininess) : 0.0;
    float falloff = 1.0 / dot(light.attenuation, vec3(1.0, d, d * d));
    return falloff * light.color * (diffuse * base + specular * material.specular);
}

void main() {
    vec3 base = texture(material.diffuse, vUv).rgb;
    vec3 n = normalize(vNormal);
    vec3 v = normalize(eye - vPosition);
    vec3 sum = ambient * base;
    for (int i = 0; i < lightCount; i++) {
        sum += shade(lights[i], base, n, v);
    }
    color = vec4(pow(sum.rg, vec2(1.0 / 2.2)), BLUE / 255.0, 1.0);
}
"""


@contextmanager
def running(*command: str, **options) -> Iterator[subprocess.Popen]:
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def timed_save(folder: Path, screen: mmap.mmap, blue: int) -> float:
    header, *fields = struct.unpack(">25I", screen[:100])  # An XWD file; its pixels are BGRX.
    offset = header + 12 * fields[18] + PIXEL[1] * fields[11] + 4 * PIXEL[0]
    start = time.perf_counter()
    (folder / "new").write_text(FRAGMENT.replace("BLUE", f"{blue}.0"))
    (folder / "new").replace(folder / "a.frag")
    while screen[offset] != blue:
        if time.perf_counter() - start > 60:
            sys.exit("the picture never came")
        time.sleep(0.002)
    return time.perf_counter() - start


def cpu_seconds(process: subprocess.Popen) -> float:
    fields = Path(f"/proc/{process.pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def measure(folder: Path) -> tuple[list[float], float]:
    """The time of each save, and the share of a core that the window then uses at rest."""
    (folder / "a.vert").write_text(VERTEX)
    (folder / "a.frag").write_text(FRAGMENT.replace("BLUE", "0.0"))
    server = "Xvfb", "-displayfd", "1", "-fbdir", ".", "-screen", "0", "{}x{}x24".format(*SCREEN)
    with running(*server, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as xvfb:
        display = f":{int(xvfb.stdout.readline())}"
        environment = {**os.environ, "DISPLAY": display, "MESA_SHADER_CACHE_DIR": str(folder)}
        environment.pop("WAYLAND_DISPLAY", None)
        command = sys.executable, "-m", "shadelab", "view", "-q", "knot", "a.vert", "a.frag"
        with (
            running(*command, cwd=folder, env=environment) as window,
            (folder / "Xvfb_screen0").open("rb") as file,
        ):
            screen = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            timed_save(folder, screen, 99)  # Waits for the window to open.
            times = []
            for number in range(SAVES):
                time.sleep(2 + number / 97)  # As a person would, and out of step with the watcher.
                times.append(timed_save(folder, screen, 100 + number))
            time.sleep(3)
            before = cpu_seconds(window)
            time.sleep(10)
            return times, (cpu_seconds(window) - before) / 10


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        times, resting = measure(Path(folder))
    median = statistics.median(times)
    print(
        f"save to picture: median {1000 * median:.0f} ms, from {1000 * min(times):.0f} to "
        f"{1000 * max(times):.0f} ms in {SAVES} saves (aim: {1000 * AIM:.0f} ms)\n"
        f"at rest: {resting:.1%} of one core"
    )
    return int(median > AIM)


if __name__ == "__main__":
    sys.exit(main())
