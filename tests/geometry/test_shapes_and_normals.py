from dataclasses import replace

import drawn_meshes as drawn
import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from shadelab.geometry import shapes, topology
from shadelab.geometry.normals import face_normals, face_shapes, faceted, with_normals
from shadelab.scene.mesh import Mesh


@pytest.mark.parametrize("name", shapes.SHAPES)
def test_shapes_face_their_normals_and_show_a_texture_unmirrored(name):
    mesh = shapes.SHAPES[name]()
    assert np.abs(mesh.positions).max() <= 1
    np.testing.assert_allclose(np.linalg.norm(mesh.normals, axis=1), 1, atol=1e-6)
    assert np.einsum("tci,ti->tc", mesh.normals[mesh.triangles], face_normals(mesh)).min() > 0.98
    assert (np.linalg.det(np.diff(mesh.uvs[mesh.triangles], axis=1)) > 0).all()


@pytest.mark.parametrize(
    ("name", "volume"), [("sphere", 4 / 3 * np.pi), ("cube", 8), ("torus", 2 * np.pi**2 * 0.063)]
)
def test_solids_enclose_their_known_volume(name, volume):
    mesh = shapes.SHAPES[name]()
    enclosed = np.linalg.det(mesh.positions[mesh.triangles]).sum() / 6
    assert enclosed == pytest.approx(volume, rel=0.005)


@pytest.mark.parametrize("name", ["sphere", "cube", "torus", "knot"])
def test_solids_are_watertight(name):
    mesh = shapes.SHAPES[name]()
    a, _, crowded = topology.neighbors(topology.welded(mesh)[mesh.triangles])
    assert (2 * len(a), len(crowded)) == (mesh.triangles.size, 0)


def test_angles_and_normals_of_a_right_triangle_and_a_line():
    mesh = Mesh([(0, 0, 0), (3**0.5, 0, 0), (0, 1, 0), (2, 0, 0)], [(0, 1, 2), (0, 1, 3)])
    normals, angles = face_shapes(mesh)
    np.testing.assert_allclose(normals, [(0, 0, 1), (0, 0, 0)])
    np.testing.assert_allclose(np.degrees(angles), [(90, 30, 60), (0, 0, 0)], atol=1e-4)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-9, 0), (1e9, 0), (1, 1e7)])
def test_computed_normals_are_smooth_across_uv_seams_at_any_scale(scale, offset):
    sphere = shapes.sphere(48, 24)
    moved = sphere.positions.astype(float) * scale + offset
    computed = with_normals(replace(sphere, positions=moved, normals=None))
    assert np.array_equal(computed.triangles, sphere.triangles)
    used = np.unique(sphere.triangles)
    np.testing.assert_allclose(computed.normals[used], sphere.normals[used], atol=0.01)


def test_a_cylinder_is_round_at_its_side_and_sharp_at_its_rims():
    mesh = with_normals(drawn.cylinder(16))
    assert len(mesh.positions) == 4 * 16 + 2
    faces = drawn.true_normals(mesh)[:, None]
    wanted = np.where(
        np.abs(faces[..., 2:]) > 0.5, faces, mesh.positions[mesh.triangles] * (1, 1, 0)
    )
    np.testing.assert_allclose(mesh.normals[mesh.triangles], wanted, atol=1e-6)


@pytest.mark.parametrize("diagonals", [0, 21, 7])
def test_one_smoothing_group_weighs_faces_by_angle(diagonals):
    mesh = with_normals(drawn.cube(diagonals), groups=np.ones(12, int))
    np.testing.assert_allclose(mesh.normals, drawn.CUBE_CORNERS / 3**0.5, atol=1e-6)


def test_smoothing_group_zero_is_faceted():
    ball = drawn.icosphere(1)
    mesh, naive = with_normals(ball, groups=np.zeros(80, int)), faceted(ball)
    np.testing.assert_allclose(mesh.normals[mesh.triangles.ravel()], naive.normals, atol=1e-6)


def test_the_two_sides_of_a_sheet_do_not_cancel():
    mesh = with_normals(Mesh(np.eye(3), [(0, 1, 2), (2, 1, 0)]), groups=np.ones(2, int))
    np.testing.assert_allclose(mesh.normals[mesh.triangles[:, 0]], drawn.true_normals(mesh), 1e-6)


def test_equal_rows_treats_the_two_zeros_alike():
    a, b, c, d = topology.equal_rows(np.array([(0.0, 1), (-0.0, 1), (1, 0), (0, 1)]), np.eye(4)[3])
    assert a == b
    assert {a, c, d} == {0, 1, 2}


@pytest.mark.parametrize("links", [0, 100, 400, 1000])
def test_components_agree_with_scipy(links, monkeypatch):
    monkeypatch.setattr(topology, "_BLOCK", 37)
    a, b = np.random.default_rng(links).integers(500, size=(2, links))
    graph = sparse.csr_array((np.ones(links), (a, b)), shape=(500, 500))
    labels = connected_components(graph, directed=False)[1]
    lowest = np.unique(labels, return_index=True)[1]
    assert np.array_equal(topology.components(500, a, b), lowest[labels])


def test_a_long_chain_is_one_component(monkeypatch):
    monkeypatch.setattr(topology, "_BLOCK", 37)
    for nodes in (np.arange(500), np.random.default_rng(0).permutation(500)):
        assert not topology.components(500, nodes[:-1], nodes[1:]).any()
    # The chain joins node 0 only at its far end, after its own nodes have found a root.
    assert not topology.components(500, np.arange(1, 500), np.append(np.arange(2, 500), 0)).any()


@pytest.mark.parametrize("first", [0, 2**30])
def test_neighbors_with_vertex_numbers_small_and_large(first):
    a, b, crowded = topology.neighbors(first + np.array([(0, 1, 2), (2, 1, 3)]))
    assert (sorted([*a, *b]), len(crowded)) == ([1, 3], 0)


def test_any_one_repeated_row_is_seen():
    table = np.random.default_rng(0).random((500, 3))
    assert topology.surely_distinct(table) and topology.surely_distinct(table[:0])
    for row in table:
        assert not topology.surely_distinct(np.vstack([row, table]))


def test_rows_are_equal_with_either_zero_and_with_nan():
    labels = topology.equal_rows(np.array([(np.nan, 0.0), (np.nan, -0.0), (np.nan, 1.0)]))
    assert labels[0] == labels[1] != labels[2]


@pytest.mark.parametrize(("first", "counted_from"), [(0, 999), (2**30, 999), (0, 0), (1000, 0)])
def test_neighbors_are_those_that_a_dictionary_finds(monkeypatch, first, counted_from):
    monkeypatch.setattr(topology, "_COUNTED_FROM", counted_from)
    monkeypatch.setattr(topology, "_BLOCK", 7)
    triangles = first + np.random.default_rng(0).integers(0, 14, (60, 3))
    ends = np.stack([triangles, np.roll(triangles, -1, axis=1)], axis=2).reshape(-1, 2)
    sharing = {}
    for edge, pair in enumerate(ends):
        sharing.setdefault(frozenset(pair), []).append(edge)
    a, b, crowded = topology.neighbors(triangles)
    assert np.array_equal(np.sort(ends[a]), np.sort(ends[b])) and (a != b).all()
    assert len(a) == len(ends) - len(sharing)
    assert set(crowded) == {e for edges in sharing.values() if len(edges) > 2 for e in edges}
