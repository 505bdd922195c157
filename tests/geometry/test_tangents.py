from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from shadelab.formats.models import read_model
from shadelab.geometry import shapes
from shadelab.geometry.normals import faceted
from shadelab.geometry.tangents import with_tangents
from shadelab.scene.mesh import Mesh


def at_corners(mesh):
    return mesh.tangents[mesh.triangles]


@pytest.mark.parametrize("mirror", [1, -1])
@pytest.mark.parametrize("degrees", [0, 30, 90, 200])
def test_the_frame_follows_rotated_and_mirrored_uvs(degrees, mirror):
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    along_u, along_v = np.array([cosine, sine, 0]), mirror * np.array([-sine, cosine, 0])
    plane = shapes.plane()
    mesh = with_tangents(replace(plane, uvs=plane.positions @ np.array([3 * along_u, along_v]).T))
    np.testing.assert_allclose(mesh.tangents, [(*along_u, mirror)] * 4, atol=1e-6)
    bitangents = np.cross(mesh.normals, mesh.tangents[:, :3]) * mesh.tangents[:, 3:]
    np.testing.assert_allclose(bitangents, [along_v] * 4, atol=1e-6)


def test_tangents_agree_with_a_blender_export():
    (part,) = read_model(Path(__file__).with_name("blender_export.glb")).parts
    theirs = at_corners(part.mesh)
    ours = at_corners(with_tangents(replace(part.mesh, tangents=None)))
    mapped = np.linalg.det(np.diff(part.mesh.uvs[part.mesh.triangles], axis=1)) != 0
    assert (mapped.sum(), set(theirs[..., 3].flat)) == (190, {-1, 1})
    np.testing.assert_allclose(ours[mapped], theirs[mapped], atol=2e-4)  # Blender rounds to 1e-4.


def test_a_torus_has_tangents_along_its_ring():
    mesh = with_tangents(shapes.torus())
    east = np.cross((0, 1, 0), mesh.positions)
    east /= np.linalg.norm(east, axis=1, keepdims=True)
    np.testing.assert_allclose(mesh.tangents[:, :3], east, atol=0.04)
    assert (mesh.tangents[:, 3] == 1).all()


def test_vertices_are_copied_where_mirrored_halves_meet():
    points = np.array([(0, 0, 0), (0, 1, 0), (1, 0, 0), (-1, 0, 0)], float)
    mesh = with_tangents(Mesh(points, [(0, 2, 1), (0, 1, 3)], uvs=np.abs(points[:, :2])))
    assert len(mesh.positions) == 6
    np.testing.assert_allclose(at_corners(mesh), [[(1, 0, 0, 1)] * 3, [(-1, 0, 0, -1)] * 3])


def test_a_shared_corner_weighs_its_triangles_by_angle():
    points = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0), (-1, 1, 0)], float)
    uvs = [(0, 0), (1, 0), (0, 1), (-1, 0)]  # u runs along +X, and then along (1, -1).
    mesh = with_tangents(Mesh(points, [(0, 1, 2), (0, 2, 3)], uvs=uvs))
    wanted = 90 * np.array([1, 0, 0]) + 45 * np.array([1, -1, 0]) / 2**0.5
    np.testing.assert_allclose(mesh.tangents[0, :3], wanted / np.linalg.norm(wanted), atol=1e-6)


def test_tangents_do_not_depend_on_how_vertices_are_shared():
    sphere = shapes.sphere(12, 6)
    soup = replace(faceted(sphere), normals=sphere.normals[sphere.triangles.ravel()])
    np.testing.assert_allclose(
        at_corners(with_tangents(soup)), at_corners(with_tangents(sphere)), atol=1e-6
    )


def test_a_triangle_without_uv_area_takes_its_neighbors_frame():
    plane = shapes.plane()
    mesh = with_tangents(replace(plane, uvs=[(0, 0), (0, 1), (0, 0), (1, 1)]))
    assert len(mesh.positions) == 4
    np.testing.assert_allclose(at_corners(mesh)[1, :2], [(0, 1, 0, -1)] * 2, atol=1e-6)


@pytest.mark.parametrize("fill", [None, 0.5, np.nan])
def test_useless_uvs_still_give_a_usable_frame(fill):
    sphere = shapes.sphere(12, 6)
    mesh = with_tangents(replace(sphere, uvs=fill and np.full_like(sphere.uvs, fill)))
    np.testing.assert_allclose(np.linalg.norm(mesh.tangents[:, :3], axis=1), 1, atol=1e-6)
    np.testing.assert_allclose((mesh.tangents[:, :3] * mesh.normals).sum(axis=1), 0, atol=1e-6)


def test_a_files_own_tangents_are_kept():
    mesh = replace(shapes.plane(), tangents=[(0, 1, 0, -1)] * 4)
    assert with_tangents(mesh) is mesh


@pytest.mark.parametrize(
    ("given", "wanted"),
    [((0, 0, 0, 1), (1, 0, 0, 1)), ((0, 0, -2, 1), (1, 0, 0, 1)), ((0, 1, 0, 0), (0, 1, 0, 1))],
    ids=["zero", "along the normal", "no handedness"],
)
def test_a_tangent_that_gives_no_frame_is_computed_and_the_rest_are_kept(given, wanted, caplog):
    sound = [(0, -1, 0, -1)] * 3
    mesh = with_tangents(replace(shapes.plane(), tangents=[given, *sound]))
    np.testing.assert_allclose(mesh.tangents, [wanted, *sound], atol=1e-6)
    assert "1 of a mesh's 4 tangents" in caplog.text
