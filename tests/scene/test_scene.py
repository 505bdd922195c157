import pickle
import subprocess
import sys

import numpy as np
import pytest

import shadelab
from shadelab.scene import transforms

TRIANGLE = shadelab.Mesh(np.eye(3), [[0, 1, 2]])


def test_an_object_is_scaled_then_turned_about_x_y_z_then_moved():
    obj = shadelab.Object(TRIANGLE, position=(10, 0, 0), rotation=(90, 90, 0), scale=(1, 2, 1))
    # +Y doubles, goes to +Z about X, and then to +X about Y.
    np.testing.assert_allclose(obj.world_from_model @ (0, 1, 0, 1), (12, 0, 0, 1), atol=1e-12)


def test_normals_stay_perpendicular_under_a_stretch():
    matrix = transforms.rotation((1, 2, 3), 40) @ transforms.scaling((3, 1, -0.5))
    normal = transforms.move_normals(matrix, (1, 1, 0))
    assert normal @ transforms.move_directions(matrix, (1, -1, 5)) == pytest.approx(0)


def test_a_material_overrides_only_what_it_was_given():
    own = shadelab.Material(diffuse=(1, 0, 0), shininess=5)
    merged = pickle.loads(pickle.dumps(shadelab.Material(shininess=32))).over(own)
    assert (merged.diffuse, merged.shininess) == ((1, 0, 0), 32)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: shadelab.Mesh(np.eye(3), [[0, 1, 3]]), "must index the 3 vertices"),
        (lambda: shadelab.Mesh(np.eye(3), [[0, 1, 2]], normals=[[0, 0, 1]]), "1 rows for 3"),
        (lambda: shadelab.Camera(eye=(0, 1)), "`eye` must be 3 numbers"),
        (lambda: shadelab.Light(type="sopt"), "did you mean `spot`"),
        (lambda: shadelab.Scene([], size=(20_000, 1)), "past the limit"),
    ],
)
def test_a_wrong_value_is_named(make, cause):
    with pytest.raises(shadelab.InputError, match=cause):
        make()


def test_every_public_name_exists_and_none_is_imported_early():
    assert all(getattr(shadelab, name) for name in shadelab.__all__)
    code = "import sys, shadelab; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
