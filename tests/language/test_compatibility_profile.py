"""Upgraded legacy shaders draw what the same source draws with real fixed-function state."""

import ctypes
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_float, c_int, c_void_p
from pathlib import Path

import numpy as np
import pytest

from shadelab.geometry.shapes import sphere
from shadelab.scene.camera import Camera
from shadelab.scene.light import Light
from shadelab.scene.material import Material
from shadelab.scene.scene import Object, Scene
from shadelab.scene.shaders import ShaderFile, Shaders

SIDE = 64
MATERIAL = Material(
    ambient=(0.5, 0.4, 0.3), diffuse=(0.9, 0.5, 0.3), specular=(0.3, 0.4, 0.5), shininess=12
)
POINT = Light(position=(2, 3, 4), color=(1, 0.9, 0.8), ambient=0.2, attenuation=(0.3, 0.05, 0.01))
SUN = Light("directional", direction=(1, -1, -2), color=(0.5, 0.7, 1), intensity=1.5, ambient=0.1)
SPOT = Light("spot", position=(1, 1, 4), direction=(-1, -1, -4), cone=(9, 9), ambient=0.1)

PER_VERTEX = (
    """void main() {
        vec3 n = normalize(gl_NormalMatrix * gl_Normal);
        vec4 color = gl_FrontLightModelProduct.sceneColor;
        for (int i = 0; i < 2; i++) {
            vec4 at = gl_LightSource[i].position;
            vec3 l = at.xyz - at.w * (gl_ModelViewMatrix * gl_Vertex).xyz;
            color += gl_FrontLightProduct[i].ambient
                + 2.0 * gl_FrontLightProduct[i].diffuse * max(dot(n, normalize(l)), 0.0);
        }
        gl_FrontColor = color;
        gl_Position = ftransform();
    }""",
    "void main() { gl_FragColor = 0.5 * gl_Color; }",
)
TO_VIEW = """varying vec3 n, p;
void main() {
    n = (gl_ModelViewMatrixInverseTranspose * vec4(gl_Normal, 0.0)).xyz;
    p = vec3(gl_ModelViewMatrix * gl_Vertex);
    gl_TexCoord[0] = gl_TextureMatrix[0] * gl_MultiTexCoord0;
    gl_Position = gl_ProjectionMatrix * vec4(p, 1.0);
}"""
HALF_VECTOR = """varying vec3 n, p;
void main() {
    float s = pow(max(dot(normalize(n), normalize(gl_LightSource[0].halfVector.xyz)), 0.0),
                  gl_FrontMaterial.shininess);
    gl_FragColor = gl_FrontMaterial.specular * gl_LightSource[0].specular * s
        + gl_FrontMaterial.ambient * gl_LightSource[0].ambient + 0.3 * gl_TexCoord[0];
}"""
ATTENUATED = """varying vec3 n, p;
void main() {
    gl_LightSourceParameters light = gl_LightSource[0];
    vec3 l = light.position.xyz - p;
    float d = length(l), lit = max(dot(normalize(n), l / d), 0.0);
    lit /= light.constantAttenuation
        + d * (light.linearAttenuation + d * light.quadraticAttenuation);
    if (light.spotCutoff < 180.0)
        lit *= smoothstep(light.spotCosCutoff, 1.0, dot(normalize(light.spotDirection), -l / d));
    gl_FragColor = lit * light.diffuse * gl_FrontMaterial.diffuse;
}"""
CASES = {
    "products of two lights, clamped": (*PER_VERTEX, (POINT, SUN)),
    "half vector": (TO_VIEW, HALF_VECTOR, (SUN,)),
    "attenuation": (TO_VIEW, ATTENUATED, (POINT,)),
    "spot": (TO_VIEW, ATTENUATED, (SPOT,)),
}


@pytest.mark.parametrize("name", CASES)
def test_the_upgrade_matches_the_compatibility_profile(name, renderer):
    vert, frag, lights = CASES[name]
    shaders = Shaders((ShaderFile(Path("a.vert"), vert), ShaderFile(Path("a.frag"), frag)))
    ball = Object(
        sphere(16, 8), rotation=(20, 30, 0), scale=(1, 0.7, 1), shaders=shaders, material=MATERIAL
    )
    camera = Camera(eye=(1, 1, 4), target=(0, 0, 0))
    scene = Scene((ball,), lights, camera, size=(SIDE, SIDE), samples=1)
    ours = renderer.render(scene).floats
    with compatibility_profile() as gl:
        theirs = draw(gl, vert, frag, renderer.stage(scene).placements[0])
    assert theirs.max() > 0.3
    wrong = np.abs(np.clip(ours[..., :3], 0, 1) - theirs).max(axis=2) > 0.01
    assert wrong.sum() <= 2  # The two may round a silhouette pixel differently.


def numbers(kind, *values):
    return (kind * len(values))(*values)


@contextmanager
def compatibility_profile():
    """Yields `gl(name, *arguments)`. EGL's default context for OpenGL is the old kind."""
    egl = ctypes.CDLL("libEGL.so.1")

    def handle(name, *arguments):
        getattr(egl, name).restype = c_void_p
        return c_void_p(getattr(egl, name)(*arguments))

    def gl(name, *arguments):
        function = ctypes.CFUNCTYPE(c_int)(handle("eglGetProcAddress", f"gl{name}".encode()).value)
        return function(*arguments)

    earlier = handle("eglGetCurrentDisplay"), None, None, handle("eglGetCurrentContext")
    display, config = (
        handle("eglGetPlatformDisplay", 0x31DD, None, None),
        c_void_p(),
    )  # Surfaceless.
    assert egl.eglInitialize(display, None, None) and egl.eglBindAPI(0x30A2)  # OpenGL.
    wanted = numbers(c_int, 0x3033, 1, 0x3040, 8, 0x3024, 8, 0x3025, 24, 0x3038)  # Color and depth.
    assert egl.eglChooseConfig(display, wanted, byref(config), 1, byref(c_int()))
    size = numbers(c_int, 0x3057, SIDE, 0x3056, SIDE, 0x3038)
    surface = handle("eglCreatePbufferSurface", display, config, size)
    context = handle("eglCreateContext", display, config, None, None)
    assert egl.eglMakeCurrent(display, surface, surface, context)
    try:
        yield gl
    finally:
        egl.eglMakeCurrent(*earlier)
        egl.eglDestroyContext(display, context)
        egl.eglDestroySurface(display, surface)


def draw(gl, vert, frag, placement):
    frame, mesh = placement.frame, placement.part.mesh
    program = gl("CreateProgram")
    for kind, text in ((0x8B31, vert), (0x8B30, frag)):
        shader = gl("CreateShader", kind)
        gl("ShaderSource", shader, 1, byref(c_char_p(text.encode())), None)
        gl("CompileShader", shader)
        gl("AttachShader", program, shader)
    gl("LinkProgram", program)
    gl("UseProgram", program)

    def load_matrix(mode, matrix):
        gl("MatrixMode", mode)
        gl("LoadTransposeMatrixf", numbers(c_float, *matrix.flat))

    load_matrix(0x1701, frame.clip_from_view)
    load_matrix(0x1700, frame.view_from_world)  # OpenGL moves lights to view space itself.
    set_lighting(gl, frame.lights)
    load_matrix(0x1700, frame.matrix("view", "object"))
    gl("Enable", 0x0B71)  # The depth test.
    gl("Clear", 0x4100)
    gl("Begin", 4)
    for vertex in mesh.triangles.flat:
        gl("Normal3fv", numbers(c_float, *mesh.normals[vertex]))
        gl("TexCoord2fv", numbers(c_float, *mesh.uvs[vertex]))
        gl("Vertex3fv", numbers(c_float, *mesh.positions[vertex]))
    gl("End")
    pixels = np.zeros((SIDE, SIDE, 3), np.float32)
    gl("ReadPixels", 0, 0, SIDE, SIDE, 0x1907, 0x1406, c_void_p(pixels.ctypes.data))
    assert gl("GetError") == 0
    return pixels[::-1]


def set_lighting(gl, lights):
    """The parameters count up from GL_AMBIENT, 0x1200."""
    for number, light in enumerate(lights):
        color, is_sun = np.array(light.color), light.type == "directional"
        parameters = [
            (*color * light.ambient, 1),
            (*color * light.intensity, 1),
            (*color * light.intensity, 1),
            (*np.negative(light.direction), 0) if is_sun else (*light.position, 1),
            light.direction,
            [0],
            [light.cone[1] if light.type == "spot" else 180],
            *([term] for term in light.attenuation),
        ]
        for offset, values in enumerate(parameters):
            gl("Lightfv", 0x4000 + number, 0x1200 + offset, numbers(c_float, *values))
    for offset, color in enumerate((MATERIAL.ambient, MATERIAL.diffuse, MATERIAL.specular)):
        gl("Materialfv", 0x0408, 0x1200 + offset, numbers(c_float, *color, 1))
    gl("Materialfv", 0x0408, 0x1601, numbers(c_float, MATERIAL.shininess))
    gl("LightModelfv", 0x0B53, numbers(c_float, 0, 0, 0, 1))  # The lights carry all the ambient.
