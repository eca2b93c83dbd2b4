"""Sparse storage gives the flow that dense storage gives."""

import re

import numpy as np
import pytest
from flows import apart, ball, block, fields, last_row, resumes_to_the_bit, run, scene_file


def random_scene(seed):
    random = np.random.default_rng(seed)
    dimensions = 2 + seed % 2
    size = random.integers([34, 18, 9], [75, 30, 14])[:dimensions].tolist()
    zero, is_periodic = [0] * (dimensions - 1), seed % 3 == 0
    grains = [ball(random.uniform(0.2, 0.8, dimensions) * size, random.uniform(1.5, 4)) for _ in range(3)]
    corner = random.uniform(0.2, 0.6, dimensions) * size
    walls = {"grains": {"union": grains, "scalars": {"c": 1}}, "box": block(corner.round(seed % 2), corner.round() + 3)}
    walls["box"] |= [{}, {"slip": True}, {}, {"scalars": {"c": {"flux": 0.01}}}][seed % 4]
    fluid = {"spacing": 1, "density": 1, "kinematic_viscosity": random.uniform(0.03, 0.2), "dt": 1}
    fluid["scalars"] = {"c": {"diffusivity": 0.03, "buoyancy": [1e-5 * is_periodic, *zero]}}
    if is_periodic:
        fluid["acceleration"] = [3e-5, *(each + 1e-5 for each in zero)]
    else:
        walls["x_min"] = {"flow_rate": 0.01 * np.prod(size[1:])} if seed % 3 == 1 else {"pressure": 1e-3}
        walls |= {"x_max": {"pressure": 0}, "y_max": {"velocity": [0.02, *zero]}}
    if seed % 5 == 0:
        fluid["smagorinsky"] = 0.15
    if seed % 5 == 1:
        fluid["kinematic_viscosity"] = "0.05 + 0.1/(1 + 300*shear_rate)"
    return {"box": {"size": size, "periodic": is_periodic}, "walls": walls, "fluid": fluid, "run": [{"steps": 400}]}


@pytest.mark.parametrize("seed", range(16))
def test_sparse_and_dense_runs_agree_to_rounding(carom, seed):
    dense, sparse = (run(carom, random_scene(seed), f"fluid.layout={each}", warns=True) for each in ["dense", "sparse"])
    for name, want in fields(dense).items():
        assert apart(fields(sparse)[name], want) < 1e-5, name
    want = last_row(dense)
    largest = max(abs(value) for name, value in want.items() if "force" in name or "torque" in name)
    assert last_row(sparse) == pytest.approx(want, rel=1e-4, abs=1e-5 * largest)


@pytest.mark.parametrize("seed", [2, 3])
def test_they_agree_in_half_to_its_noise(carom, seed):
    layouts = ["fluid.layout=dense", "fluid.layout=sparse"]
    dense, sparse = (run(carom, random_scene(seed), each, "fluid.storage=half", warns=True) for each in layouts)
    assert apart(fields(sparse)["velocity"], fields(dense)["velocity"]) < 0.01


@pytest.mark.parametrize("method", ["{method: tracer}", "{method: point, drag: 0.5}", "{method: resolved}"])
def test_particles_take_the_same_course_in_both(carom, method):
    scene = {
        "box": {"size": [40, 24, 24], "periodic": [True, False, False]},
        "walls": {"pipe": {"cylinder": {"center": [0, 12, 12], "axis": [1, 0, 0], "radius": 9.3}, "hollow": True}},
        "fluid": {"spacing": 1, "kinematic_viscosity": 0.12, "dt": 1, "acceleration": [1e-4, 0, 0]},
        "particles": [{"positions": [[5, 13, 11], [25, 9, 14]], "diameter": 6, "masses": [200, 200]}],
        "run": [{"steps": 300}],
        "output": [{"trajectory": "out.xyz"}],
    } | ({} if "tracer" in method else {"dynamics": {"method": "verlet", "dt": 1}})
    runs = [
        run(carom, scene, f"fluid.coupling={method}", f"fluid.layout={each}", warns=True)
        for each in ["dense", "sparse"]
    ]
    dense, sparse = (each.frames()[-1].positions for each in runs)
    assert dense[0, 0] > 5.5
    assert sparse == pytest.approx(dense, abs=1e-4)


@pytest.mark.parametrize("seed", [0, 1])
def test_a_sparse_run_resumes_to_the_bit(carom, seed):
    scene = random_scene(seed)
    scene["fluid"]["layout"] = "sparse"
    assert resumes_to_the_bit(carom, scene, 0, 177)


def test_a_box_that_is_mostly_solid_pays_only_for_its_fluid(carom):
    pipe = {"cylinder": {"center": [0, 100, 100], "axis": [1, 0, 0], "radius": 20}, "hollow": True}
    fluid = {"spacing": 1, "kinematic_viscosity": 0.1, "dt": 1}
    scene = scene_file(carom, {"box": {"size": [200] * 3}, "walls": {"pipe": pipe}, "fluid": fluid, "output": []})
    chosen, dense = (carom("check", scene, f"--set=fluid.layout={each}").stdout for each in ["auto", "dense"])
    assert "only the 3.16% that are fluid are stored" in chosen
    memories = [float(re.search(r"memory.*?([\d.]+) MB", text)[1]) for text in (chosen, dense)]
    assert memories[0] < 0.15 * memories[1]
