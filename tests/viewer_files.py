"""Shaders and models for the viewer's tests, and waiting for what happens in its own time."""

import time

from PIL import Image

PATIENCE = 60

VERTEX = """#version 330 core
in vec3 position;
in vec3 normal;
uniform mat4 model;
uniform mat4 view;
uniform mat4 projection;
out vec3 vPosition;
out vec3 vNormal;
void main() {
    vPosition = (model * vec4(position, 1.0)).xyz;
    vNormal = transpose(inverse(mat3(model))) * normal;
    gl_Position = projection * view * vec4(vPosition, 1.0);
}
"""
LIT = """#version 330 core
in vec3 vPosition;
in vec3 vNormal;
uniform vec3 lightPos;
out vec4 color;
void main() {
    vec3 n = normalize(vNormal);
    vec3 l = normalize(lightPos - vPosition);
    float diffuse = max(dot(n, l), 0.0);
    color = vec4(vec3(diffuse), 1.0);
}
"""
#: Its normal is in view space, while LIT's light is in world space.
MIXED_VERTEX = VERTEX.replace("mat3(model)", "mat3(view * model)")
QUAD = """mtllib quad.mtl
usemtl skin
v -1 -1 0
v 1 -1 0
v 1 1 0
v -1 1 0
vt 0 0
f 1/1 2/1 3/1 4/1
"""


def painting(expression, before=""):
    """A fragment shader whose color, `expression`, is on line 7."""
    return f"""#version 330 core
in vec3 vNormal;
out vec4 color;
{before}
void main() {{
    vec3 n = normalize(vNormal);
    color = vec4({expression}, 1.0);
}}
"""


def paint(path, color):
    Image.new("RGB", (4, 4), color).save(path, "PNG")


def save_by_rename(path, text):
    path.with_suffix(".new").write_text(text)
    path.with_suffix(".new").replace(path)


def eventually(condition):
    """The first true result of `condition`."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result
