"""The floor: plain moderngl, from arrays that need no parsing, with one draw for each object."""

import job
import moderngl
import numpy as np
from PIL import Image

VERTEX = """#version 330 core
in vec3 position, normal;
in vec2 uv;
out vec3 p, n;
out vec2 st;
uniform mat4 clipFromWorld;
uniform vec3 place;
void main() { p = position + place; n = normal; st = uv; gl_Position = clipFromWorld * vec4(p, 1); }
"""
FRAGMENT = f"""#version 330 core
in vec3 p, n;
in vec2 st;
out vec4 pixel;
uniform vec3 eye, color;
uniform sampler2D map;
void main() {{
    vec3 l = normalize(vec3{job.TO_LIGHT}), h = normalize(l + normalize(eye - p)), m = normalize(n);
    float gloss = dot(m, l) > 0 ? {job.SPECULAR} * pow(max(dot(m, h), 0), {job.SHININESS}) : 0;
    pixel = vec4(BASE * ({job.AMBIENT} + max(dot(m, l), 0)) + gloss, 1);
}}
"""

work, folder, out, size = job.arguments()
gl = moderngl.create_context(standalone=True, backend="egl")
gl.enable(gl.DEPTH_TEST | gl.CULL_FACE)
target = gl.simple_framebuffer(size)
target.use()
base = "color" if work == "crowd" else "texture(map, st).rgb"
program = gl.program(VERTEX, FRAGMENT.replace("BASE", base))


def upload(triangles, **tables):
    content = [(gl.buffer(table), f"{table.shape[1]}f", name) for name, table in tables.items()]
    return gl.vertex_array(program, content, gl.buffer(triangles))


if work == "crowd":
    draws = [
        (upload(triangles, position=positions, normal=normals), {"place": place, "color": color})
        for positions, normals, triangles, place, color in job.crowd(folder)
    ]
else:
    draws = [(upload(**np.load(folder / "arrays.npz")), {})]
    image = Image.open(folder / "color.png").transpose(Image.Transpose.FLIP_TOP_BOTTOM)
    texture = gl.texture(image.size, 3, image.tobytes())
    texture.build_mipmaps()
    texture.use()


def frame(eye):
    target.clear()
    program["eye"] = eye
    program["clipFromWorld"].write(job.clip_from_world(eye, size).T.astype("f4", order="C"))
    for vertices, uniforms in draws:
        for name, value in uniforms.items():
            program[name].write(value)
        vertices.render()
    return np.frombuffer(target.read(components=4), np.uint8).reshape(size[1], size[0], 4)[::-1]


if work == "cold":
    Image.fromarray(frame(job.eye())).save(out, compress_level=1)
else:
    job.orbit(frame, out)
