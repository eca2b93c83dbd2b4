"""The permeability of samples that are given as images."""

import numpy as np
import pytest
from flows import last_row, reference, refusal, run, scene_file


def sample(carom, solid, periodic=True, **fluid):
    np.save(carom.folder / "sample.npy", solid)
    return {
        "box": {"size": list(solid.shape[::-1]), "periodic": periodic},
        "walls": {"sample": {"voxels": {"file": "sample.npy", "spacing": 1, "solid": 1}}},
        "fluid": {"spacing": 1, "density": 3, "speed": 1e-9} | fluid,
        "run": [{"steps": 100000, "until": {"steady": 1e-4}}],
    }


@pytest.mark.long
@pytest.mark.parametrize("row", reference("sphere-array-drag.csv"), ids=lambda row: row["phi"])
def test_a_voxelised_array_of_spheres_has_the_drag_of_zick_and_homsy_at_any_viscosity(carom, row):
    side = 56
    radius = side * np.cbrt(3 * float(row["phi"]) / (4 * np.pi))
    offsets = np.indices([side] * 3) - np.reshape([27.3, 27.6, 27.45], (3, 1, 1, 1))
    solid, got = (offsets**2).sum(axis=0) < radius**2, []
    for viscosity in [1e-3, 50]:
        scene = sample(carom, solid, kinematic_viscosity=viscosity, acceleration=[1e-8 * viscosity**2, 0, 0])
        got.append(last_row(run(carom, scene, f"fluid.speed={1e-4 * viscosity}"))["permeability"])
    assert side**3 / (6 * np.pi * radius * got[0]) == pytest.approx(float(row["K"]), rel=0.03)
    assert got[1] == pytest.approx(got[0], rel=1e-3)


@pytest.mark.parametrize("is_pressed", [False, True])
def test_slits_have_the_permeability_of_their_widths(carom, is_pressed):
    solid = np.ones((40, 16), dtype=bool)
    solid[3:15] = solid[20:36] = False
    scene = sample(carom, solid, [not is_pressed, True], kinematic_viscosity=2, speed=1e-3)
    if is_pressed:
        scene["walls"] |= {"x_min": {"pressure": 1e-3}, "x_max": {"pressure": 0}}
    else:
        scene["fluid"]["acceleration"] = [1e-5, 0]
    assert last_row(run(carom, scene))["permeability"] == pytest.approx((12**3 + 16**3) / 12 / 40, rel=0.005)


@pytest.mark.parametrize("is_pressed", [False, True])
def test_a_sample_that_does_not_percolate_is_called_so(carom, is_pressed):
    solid = np.zeros((12, 12, 20), dtype=bool)
    solid[..., 9:11] = True
    scene = sample(carom, solid, not is_pressed, kinematic_viscosity=1)
    if is_pressed:
        scene["walls"] |= {"x_min": {"pressure": 1e-3}, "x_max": {"pressure": 0}}
    else:
        scene["fluid"]["acceleration"] = [1e-5, 0, 0]
    assert "not percolate" in refusal(carom, scene)


def test_an_image_that_does_not_fill_the_box_is_pointed_out(carom):
    solid = np.ones((12, 16, 20), dtype=bool)
    solid[2:10, 3:12] = False
    scene = sample(carom, solid, kinematic_viscosity=1, acceleration=[1e-5, 0, 0], speed=1e-3)
    process = carom("check", scene_file(carom, scene), "--set=box.size=[12, 16, 20]")
    assert "20 x 16 x 12 voxels along x, y and z" in process.stdout
    assert "is 12 long along z, and the box 20" in process.stderr
