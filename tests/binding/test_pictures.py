"""Unannotated shaders of every dialect and style draw what the lighting equation says."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from oracle import assert_matches, camera_axes, sphere_scene, surface

from shadelab.rendering.renderer import Renderer
from shadelab.scene.light import Light
from shadelab.scene.material import Material, Texture
from shadelab.scene.shaders import ShaderFile, Shaders

FOLDER = Path(__file__).parent / "shaders"
TOLERANCE = 0.015
MATERIAL = Material(
    ambient=(0.9, 0.6, 0.8), diffuse=(0.7, 0.4, 0.3), specular=(0.3, 0.5, 0.4), shininess=12
)
POSE = {"position": (0.2, -0.1, 0.1), "rotation": (20, 130, -40)}
POINT = Light(
    position=(3, 2, 3), color=(1, 0.8, 0.6), intensity=1.6, ambient=0.15, attenuation=(1, 0.1, 0.02)
)
STEADY = replace(POINT, attenuation=(1, 0, 0), intensity=0.9)
SUN = Light("directional", direction=(1, -1, -1), color=(0.6, 0.8, 1), intensity=0.7, ambient=0.1)
SPOT = replace(POINT, type="spot", position=(0, 3, 4), direction=(0, -3, -4.5), cone=(5, 11))
GRADIENT = np.linspace(0.2, 1, 8)[:, None, None] * np.ones((1, 2, 1)) * (1, 0.8, 0.6)


@pytest.fixture(scope="module")
def renderer(device):
    with Renderer(device=device) as opened:
        yield opened


def shaders(**texts):
    files = (ShaderFile(Path(name.replace("_", ".")), text) for name, text in texts.items())
    return Shaders(tuple(files))


def scene_of(own, lights, material=MATERIAL, scale=(1.2, 0.8, 1)):
    return sphere_scene(lights, shaders=own, material=material, scale=scale, **POSE)


def from_file(name):
    return Shaders((ShaderFile(FOLDER / name, (FOLDER / name).read_text()),))


@pytest.mark.parametrize(
    ("name", "shading", "lights"),
    [
        ("world.glsl", "blinn-phong", [POINT]),
        ("view_es.glsl", "phong", [SPOT]),
        ("view_es.glsl", "phong", [POINT]),
        ("rows.glsl", "blinn-phong", [SUN]),
        ("fixed_function.glsl", "blinn-phong", [POINT, SUN]),
        ("typed_array.glsl", "blinn-phong", [SPOT, SUN, POINT]),
        ("families.glsl", "blinn-phong", [POINT, SUN]),
        ("families.glsl", "blinn-phong", [SUN, POINT, replace(POINT, position=(-3, 0, 3))]),
        ("d3d9.hlsl", "blinn-phong", [SUN]),
        ("d3d11.hlsl", "phong", [POINT]),
    ],
)
def test_under_a_stretching_model_matrix(renderer, name, shading, lights):
    scene = scene_of(from_file(name), lights)
    assert_matches(renderer.render(scene).floats, scene, TOLERANCE, shading)


@pytest.mark.parametrize("light", [STEADY, SUN])
def test_lighting_in_object_space(renderer, light):
    scene = scene_of(from_file("object_space.glsl"), [light], scale=(1.1, 1.1, 1.1))
    assert_matches(renderer.render(scene).floats, scene, TOLERANCE, "phong")


def test_with_no_help_from_names(renderer):
    material = Material(diffuse_map=Texture(GRADIENT)).over(MATERIAL)
    scene = scene_of(from_file("nameless.glsl"), [STEADY], material, scale=(1, 1, 1))
    assert_matches(renderer.render(scene).floats, scene, TOLERANCE, "blinn-phong")


@pytest.mark.parametrize(("name", "light"), [("world.glsl", SUN), ("rows.glsl", STEADY)])
def test_a_light_of_the_other_kind_lights_the_same_side(renderer, name, light):
    own, builtin = (renderer.render(scene_of(s, [light])).floats for s in (from_file(name), None))
    covered = builtin[..., 3] > 0
    assert np.corrcoef(own[covered, 0], builtin[covered, 0])[0, 1] > 0.97
    assert own[..., 0].max() == pytest.approx(builtin[..., 0].max(), abs=0.05)


#: Each is a declaration and a sum, where `nl` and `s` are the cosine and the highlight.
SHARINGS = {
    "one light color": (
        "vec3 lightColor, matAmbient, matDiffuse, matSpecular; uniform float ambientStrength",
        "lightColor * (ambientStrength * matAmbient + matDiffuse * nl + matSpecular * s)",
    ),
    "products": (
        "vec3 AmbientProduct, DiffuseProduct, SpecularProduct",
        "AmbientProduct + nl * DiffuseProduct + s * SpecularProduct",
    ),
    "maps carry the material": (
        "vec3 lightAmbient, lightDiffuse, lightSpecular; uniform sampler2D first, second",
        "(lightAmbient + lightDiffuse * nl) * texture(first, uv).rgb"
        " + lightSpecular * s * texture(second, uv).rgb",
    ),
    "strengths beside colors": (
        "vec3 ambientLight, lightColor, Ka, Kd, Ks; uniform float specularStrength, intensity",
        "ambientLight * Ka + intensity * lightColor * (Kd * nl + specularStrength * Ks * s)",
    ),
    "bytes": (
        "vec3 La, Ld, Ka, Kd, Ks",
        "La / 255.0 * Ka / 255.0 + (Ld / 255.0) * ((Kd / 255.0) * nl + (Ks / 255.0) * s)",
    ),
    "a global ambient too": (
        "vec3 globalAmbient, lightAmbient, lightColor, Ka, Kd, Ks",
        "globalAmbient * Ka + lightAmbient * Ka + lightColor * (Kd * nl + Ks * s)",
    ),
    "a constant light color": ("vec3 Ka, Kd, Ks", "vec3(1.0) * (Ka + Kd * nl + Ks * s)"),
    "emission": (
        "vec3 Ia, Il, ka, kd, ks, ke",
        "ke + Ia * ka + Il * (kd * nl + ks * s)",
    ),
}


@pytest.mark.parametrize("style", SHARINGS)
def test_each_factor_enters_each_term_once(renderer, style):
    declared, color = SHARINGS[style]
    text = f"""#version 330
        uniform {declared}; uniform vec3 lightPos, viewPos; uniform float shininess;
        in vec3 fragPos, normal; in vec2 uv; out vec4 o;
        void main() {{
            vec3 n = normalize(normal), l = normalize(lightPos - fragPos);
            vec3 h = normalize(l + normalize(viewPos - fragPos));
            float nl = max(dot(n, l), 0.0), nh = dot(n, h);
            float s = nl > 0.0 ? pow(max(nh, 0.0), shininess) : 0.0;
            o = vec4({color}, 1.0);
        }}"""
    material = Material(emissive=(0.1, 0, 0.05) if "ke" in declared else (0, 0, 0)).over(MATERIAL)
    scene = scene_of(shaders(a_frag=text), [STEADY], material)
    assert_matches(renderer.render(scene).floats, scene, TOLERANCE, "blinn-phong")


LONE_FRAGMENTS = {
    "view space": ("in vec3 vPos, vNormal; uniform vec3 lamp;", "vNormal", "lamp - vPos", "-vPos"),
    "ways": ("in vec3 N, L, E;", "N", "L", "E"),
    "rays": ("in vec3 normal, lightDir, viewDir;", "normal", "-lightDir", "viewDir"),
    "a block": (
        "in Data { vec3 worldNormal; vec4 worldPos; } d; uniform vec3 a, camera;",
        "d.worldNormal",
        "a - d.worldPos.xyz",
        "camera - d.worldPos.xyz",
    ),
    "its own matrices": (
        "in vec3 p, n0; uniform mat4 model; uniform mat3 normalMatrix; uniform vec3 light, eye;",
        "normalMatrix * n0",
        "light - (model * vec4(p, 1)).xyz",
        "eye - (model * vec4(p, 1)).xyz",
    ),
    "a frame": (
        "in mat3 TBN; in vec3 pos; in vec2 st; uniform sampler2D m; uniform vec3 light, eye;",
        "TBN * (texture(m, st).xyz * 2.0 - 1.0)",
        "light - pos",
        "eye - pos",
    ),
    "tangent space": (
        "in vec3 TangentLightPos, TangentViewPos, TangentFragPos; in vec2 st; uniform sampler2D m;",
        "texture(m, st).xyz * 2.0 - 1.0",
        "TangentLightPos - TangentFragPos",
        "TangentViewPos - TangentFragPos",
    ),
}


@pytest.mark.parametrize("style", LONE_FRAGMENTS)
def test_a_lone_fragment_shader_is_fed_in_its_own_spaces(renderer, style):
    declared, normal, to_light, to_eye = LONE_FRAGMENTS[style]
    text = f"""#version 330
        {declared} uniform vec3 ambient, diffuse, specular; uniform float k; out vec4 o;
        void main() {{
            vec3 n = normalize({normal}), l = normalize({to_light}), v = normalize({to_eye});
            float nl = max(dot(n, l), 0.0), s = pow(max(dot(reflect(-l, n), v), 0.0), k);
            o = vec4(ambient + diffuse * nl + (nl > 0.0 ? specular * s : vec3(0)), 1.0);
        }}"""
    scene = scene_of(shaders(a_frag=text), [STEADY], scale=(1, 1, 1))
    assert_matches(renderer.render(scene).floats, scene, TOLERANCE, "phong")


LONE_VERTEX = """
    uniform mat4 modelView, projection; uniform mat3 normalMatrix; varying vec3 n;
    void main() {
        n = normalMatrix * gl_Normal;
        gl_Position = projection * modelView * gl_Vertex;
        %s
    }"""


def test_a_lone_vertex_shaders_normal_is_drawn(renderer):
    scene = scene_of(shaders(a_vert=LONE_VERTEX % ""), [SUN])
    at, picture = surface(scene), renderer.render(scene).floats
    expected = 0.5 + 0.5 * at.normal @ camera_axes(scene.camera).T
    assert np.abs(picture[..., :3] - expected)[at.inner].max() < TOLERANCE


def test_a_lone_vertex_shaders_color_is_drawn(renderer):
    lit = """float nl = max(dot(normalize(n), gl_LightSource[0].position.xyz), 0.0);
        gl_FrontColor = gl_FrontLightProduct[0].ambient + gl_FrontLightProduct[0].diffuse * nl;"""
    matte = Material(specular=(0, 0, 0)).over(MATERIAL)
    scene = scene_of(shaders(a_vert=LONE_VERTEX % lit), [SUN], matte)
    assert_matches(renderer.render(scene).floats, scene, TOLERANCE, "gouraud")


def test_a_texture_stays_upright_for_a_shader_that_flips_v(renderer):
    text = """#version 330
        in vec2 uv; uniform sampler2D image; out vec4 o;
        void main() { o = texture(image, vec2(uv.x, 1.0 - uv.y)); }"""
    material = Material(diffuse=(1, 1, 1), diffuse_map=Texture(GRADIENT))
    scene = sphere_scene([SUN], shaders=shaders(a_frag=text), material=material)
    assert_matches(renderer.render(scene).floats, scene, 0.03, "unlit")
