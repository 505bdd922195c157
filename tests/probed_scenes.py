"""Small scenes, with shaders given as text, whose every value is known."""

from pathlib import Path

import numpy as np
from oracle import sphere_scene

from shadelab.scene.camera import Camera
from shadelab.scene.mesh import Mesh
from shadelab.scene.scene import Object, Scene
from shadelab.scene.shaders import ShaderFile, Shaders

SIZE = (16, 8)
_CORNERS = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]], np.float32)
SQUARE = Mesh(_CORNERS, np.array([[0, 1, 2], [0, 2, 3]]), uvs=_CORNERS[:, :2] / 2 + 0.5)

#: Fills the picture, so that `uv` is `uv_at(pixel)`.
FILLING = """#version 330 core
in vec3 position;
out vec2 uv;
void main() {
    vec2 doubled = 2.0 * position.xy;
    uv = position.xy * 0.5 + 0.5;
    gl_Position = vec4(position, 1.0);
}"""

LIT = {
    "a.vert": """#version 330 core
in vec3 position;
in vec3 normal;
uniform mat4 model, view, projection;
out vec3 worldNormal, worldPosition;
void main() {
    vec4 world = model * vec4(position, 1.0);
    worldPosition = world.xyz;
    worldNormal = mat3(model) * normal;
    gl_Position = projection * view * world;
}""",
    "a.frag": """#version 330 core
in vec3 worldNormal, worldPosition;
uniform vec3 lightPosition;
out vec4 color;
void main() {
    vec3 n = normalize(worldNormal);
    vec3 l = normalize(lightPosition - worldPosition);
    float lambert = max(dot(n, l), 0.0);
    color = vec4(vec3(lambert), 1.0);
}""",
}

HLSL = """float4x4 WorldViewProjection;
struct Varyings { float4 position : SV_Position; float3 normal : NORMAL; };
Varyings Vertex(float4 position : POSITION, float3 normal : NORMAL) {
    Varyings o;
    o.position = mul(position, WorldViewProjection);
    o.normal = normal;
    return o;
}
float facing(float3 n, out float raw) {
    raw = n.y;
    return saturate(raw);
}
float4 Pixel(Varyings input) : SV_Target {
    float3 n = normalize(input.normal);
    float height;
    float up = facing(n, height);
    float4 c = 0;
    c.rgb += up  // A statement's line is its first.
        * saturate(n.x + 2);
    return c;
}"""


def shaders(files):
    return Shaders(tuple(ShaderFile(Path(name), text) for name, text in files.items()))


def lit(files=LIT, **placed):
    return sphere_scene(shaders=shaders(files), **placed)


def filled(body, ahead="", more=None, size=SIZE, **placed):
    """`ahead` starts on line 2 of a.frag. If it is one line, `body` starts on line 3."""
    fragment = f"#version 330 core\nin vec2 uv; out vec4 color; {ahead}\nvoid main() {{ {body} }}"
    files = {"a.vert": FILLING, "a.frag": fragment, **(more or {})}
    obj = Object(SQUARE, shaders=shaders(files), **placed)
    return Scene((obj,), camera=Camera(eye=(0, 0, 3), target=(0, 0, 0)), size=size)


def uv_at(pixel, size=SIZE):
    return (pixel[0] + 0.5) / size[0], 1 - (pixel[1] + 0.5) / size[1]


UVS = np.dstack(uv_at(np.meshgrid(np.arange(SIZE[0]), np.arange(SIZE[1]))))

#: Passes each triangle on, after a copy that lies behind it.
GEOMETRY = {
    "a.vert": FILLING.replace("uv", "given"),
    "a.geom": """#version 330 core
layout(triangles) in;
layout(triangle_strip, max_vertices = 6) out;
in vec2 given[];
out vec2 uv;
void main() {
    for (int layer = 1; layer >= 0; layer--) {
        for (int i = 0; i < 3; i++) {
            vec2 moved = given[i] + float(layer);
            uv = moved;
            gl_PrimitiveID = gl_PrimitiveIDIn + 10;
            gl_Position = gl_in[i].gl_Position + vec4(0, 0, 0.5 * float(layer), 0);
            EmitVertex();
        }
        EndPrimitive();
    }
}""",
}
