"""What geometry computes, put through the real driver."""

from dataclasses import replace
from pathlib import Path

import drawn_meshes as drawn
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shadelab.geometry import normal_maps, shapes
from shadelab.geometry.flatten import flatten
from shadelab.geometry.normals import faceted
from shadelab.rendering.renderer import Renderer
from shadelab.scene.camera import Camera
from shadelab.scene.material import Material
from shadelab.scene.scene import Object, Scene
from shadelab.scene.shaders import ShaderFile, Shaders

VERTEX = """#version 330
in vec3 position;
in vec3 normal;
uniform mat4 clipFromObject;
#pragma shadelab bind position position
#pragma shadelab bind normal normal
#pragma shadelab bind clipFromObject clip_from_object
flat out vec3 vNormal;
void main() {
    vNormal = normal;
    gl_Position = clipFromObject * vec4(position, 1.0);
}
"""
FRAGMENT = """#version 330
flat in vec3 vNormal;
out vec4 color;
void main() { color = vec4(0.5 + 0.5 * vNormal, 1.0); }
"""
FLAT = Shaders((ShaderFile(Path("flat.vert"), VERTEX), ShaderFile(Path("flat.frag"), FRAGMENT)))
MESHES = [drawn.cube(21), drawn.cylinder(7), drawn.torus(9, 5), drawn.icosphere(1)]


@pytest.fixture(scope="module")
def draw(device):
    with Renderer(size=(96, 96), samples=1, device=device) as renderer:
        camera = Camera(eye=(2, 2.5, 4), target=(0, 0, 0))
        yield lambda obj: renderer.render(Scene((obj,)), camera).pixels.astype(int)


def share_unlike(a, b, steps):
    assert (a != a[0, 0]).any(axis=2).mean() > 0.05
    return (np.abs(a - b).max(axis=2) > steps).mean()


@settings(derandomize=True, deadline=None, database=None, max_examples=24)
@given(st.sampled_from(MESHES), st.integers(0, 2**32), st.sampled_from([0, 0.05]))
def test_a_flattened_mesh_draws_as_its_naive_split(draw, mesh, seed, roughness):
    noise = np.random.default_rng(seed).normal(0, roughness, mesh.positions.shape)
    mesh = drawn.scrambled(replace(mesh, positions=mesh.positions + noise), seed)
    naive = draw(Object(faceted(mesh), shaders=FLAT))
    for right, wrong in (("first", "last"), ("last", "first")):
        flat = flatten(mesh, right).mesh
        assert share_unlike(naive, draw(Object(flat, shaders=FLAT, provoking=right)), 1) == 0
        assert share_unlike(naive, draw(Object(flat, shaders=FLAT, provoking=wrong)), 1) > 0.01


@pytest.mark.parametrize("mirror", [1, -1])
def test_a_baked_object_space_map_draws_as_the_tangent_space_one(draw, mirror):
    torus = replace(shapes.torus(), uvs=shapes.torus().uvs * (mirror, 1))
    wave = np.sin(np.arange(256) * np.pi / 32)
    bumps = normal_maps.from_height(0.5 + 0.5 * np.outer(wave, wave), 2)
    baked = Material(normal_map=normal_maps.to_object(bumps, torus), normal_space="object")
    wanted = draw(Object(torus, material=Material(normal_map=bumps)))
    assert share_unlike(wanted, draw(Object(torus, material=baked)), 10) < 0.002
    assert share_unlike(wanted, draw(Object(torus)), 10) > 0.02
