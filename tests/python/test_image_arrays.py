"""Images and polygons that are given as arrays."""

import numpy as np
import pytest

import carom

pytestmark = pytest.mark.filterwarnings("ignore::carom.SceneWarning")


def flow(size, wall, device):
    fluid = {"spacing": 1, "kinematic_viscosity": 0.1, "dt": 1, "acceleration": [1e-4, 0, 0][: len(size)]}
    scene = {"carom": 1, "box": {"size": size}, "walls": {"rock": wall}, "fluid": fluid, "run": [{"steps": 10}]}
    simulation = carom.Simulation(scene, device=device)
    simulation.run()
    return simulation.fields["velocity"]


# The small ones are written out as lists, and the others become files.
@pytest.mark.parametrize("shape", [(6, 7), (70, 80), (4, 5, 6), (16, 18, 20)])
@pytest.mark.parametrize("dtype", [bool, np.uint8, np.float32])
def test_an_array_gives_the_flow_of_its_file(tmp_path, device, shape, dtype):
    mask = np.random.default_rng(0).uniform(size=shape) < 0.2
    np.save(tmp_path / "rock.npy", mask)
    given, saved = (
        flow(shape[::-1], {"voxels": {"file": file, "spacing": 1, "solid": True}}, device)
        for file in [np.asfortranarray(mask, dtype), tmp_path / "rock.npy"]
    )
    assert np.array_equal(given, saved)
    assert np.array_equal(given.any(axis=-1), ~mask)


def test_a_polygon_of_many_corners_has_the_cells_of_its_circle(device):
    angles = np.linspace(0, 2 * np.pi, 5000)
    polygon = 10 + 6.2 * np.c_[np.cos(angles), np.sin(angles)]
    y, x = np.mgrid[:20, :20] - 9.5
    assert np.array_equal(flow([20, 20], {"extrude": {"polygon": polygon}}, device).any(axis=-1), np.hypot(x, y) > 6.2)
