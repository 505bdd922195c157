"""What a cold `check` costs beside a cold `render`, and how it grows with a shader's length.

    python benchmarks/check.py

Mesa's shader cache is off, so that every run compiles. Exits with 1 if an aim is missed.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS = 5

VERTEX = """#version 330 core
layout(location = 0) in vec3 aPosition;
layout(location = 1) in vec3 aNormal;
layout(location = 2) in vec2 aUv;

uniform mat4 model;
uniform mat4 view;
uniform mat4 projection;
uniform mat3 normalMatrix;

out vec3 vPosition;
out vec3 vNormal;
out vec2 vUv;

void main()
{
    vPosition = (model * vec4(aPosition, 1.0)).xyz;
    vNormal = NORMAL;
    vUv = aUv;
    gl_Position = projection * view * vec4(vPosition, 1.0);
}
"""
FRAGMENT = """#version 330 core
struct Light { vec3 position; vec3 color; vec3 attenuation; };

uniform Light LIGHTS;
uniform vec3 cameraPosition;
uniform sampler2D diffuseMap;
uniform vec3 specularColor;
uniform float shininess;

in vec3 vPosition;
in vec3 vNormal;
in vec2 vUv;
out vec4 color;

void main()
{
    vec3 n = normalize(vNormal);
    vec3 v = normalize(cameraPosition - vPosition);
    vec3 base = texture(diffuseMap, vUv).rgb;
    vec3 sum = 0.05 * base;
TERMS
    color = vec4(pow(sum, vec3(1.0 / 2.2)), 1.0);
}
"""
TERM = """    {
        vec3 toLight = LIGHT.position - vPosition;
        float d = length(toLight);
        vec3 l = toLight / d;
        vec3 h = normalize(l + v);

        float diffuse = max(dot(n, l), 0.0);
        float specular = 0.0;
        if (diffuse > 0.0)
        {
            specular = pow(max(dot(n, h), 0.0), shininess);
        }

        float falloff = 1.0 / dot(LIGHT.attenuation, vec3(1.0, d, d * d));
        vec3 reflected = base * diffuse + specularColor * specular;
        sum += LIGHT.color * falloff * reflected;
    }"""


def write(folder, lights, normal="normalMatrix * aNormal"):
    names = [f"light{index}" for index in range(lights)]
    terms = "\n".join(TERM.replace("LIGHT", name) for name in names)
    texts = {
        "a.vert": VERTEX.replace("NORMAL", normal),
        "a.frag": FRAGMENT.replace("LIGHTS", ", ".join(names)).replace("TERMS", terms),
    }
    for name, text in texts.items():
        (folder / name).write_text(text)
    return sum(text.count("\n") for text in texts.values())


def seconds(folder, *command):
    environment = os.environ | {"MESA_SHADER_CACHE_DISABLE": "true"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-m", "shadelab", *command, "a.vert", "a.frag"],
        cwd=folder,
        env=environment,
        capture_output=True,
    )
    assert done.returncode in (0, 1) and b"not-exercised" not in done.stdout, done.stderr
    return time.perf_counter() - start


def measure(folder, title, *shader):
    lines = write(folder, *shader)
    pairs = [
        (seconds(folder, "render", "-o", "a.png"), seconds(folder, "check")) for _ in range(ROUNDS)
    ]
    render, check = (statistics.median(column) for column in zip(*pairs, strict=True))
    print(f"| {title} | {lines} | {render:.2f} s | {check:.2f} s | {check / render:.1f} |")
    return render, check


def main():
    print("| shader | lines | render | check | ratio |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        render, check = measure(folder, "correct", 1)
        faulty_render, faulty_check = measure(folder, "with a fault and its fix", 1, "aNormal")
        measure(folder, "five times as long", 15)
        _, long_check = measure(folder, "ten times as long", 33)
    print(f"ten times the lines take {long_check / check:.1f} times as long")
    return int(check > 3 * render or faulty_check > 3 * faulty_render or long_check > 10 * check)


if __name__ == "__main__":
    sys.exit(main())
