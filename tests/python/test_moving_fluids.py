"""A second phase and moving walls, from Python."""

import numpy as np
import pytest

import carom

FLUID = {"spacing": 1, "kinematic_viscosity": 0.1, "dt": 1}
PADDLE = {"block": {"min": [8, 18], "max": [32, 22]}, "angular_velocity": 0.002}


def simulation(device, **keys):
    scene = {"carom": 1, "box": {"size": [40, 40], "periodic": False}, "run": [{"steps": 100_000}]}
    return carom.Simulation(scene | keys, device=device)


def test_the_second_phase_is_assigned_and_its_tension_changed(device):
    sim = simulation(device, fluid=FLUID | {"second": {"kinematic_viscosity": 0.1, "surface_tension": 0.001}})
    sim.advance(steps=3)
    y, x = np.indices((40, 40)) + 0.5
    drop = np.hypot(x - 20, y - 20) < 12
    sim.fields["second"] = drop.astype(float)
    sim.set({"fluid.second.surface_tension": 0.01})
    sim.advance(steps=3000)
    assert sim.thermo["second.volume"] == pytest.approx(drop.sum(), rel=1e-7)
    pressure = sim.fields["pressure"]
    assert pressure[20, 20] - pressure[3, 3] == pytest.approx(0.01 / np.sqrt(drop.sum() / np.pi), rel=0.02)
    with pytest.raises(ValueError, match="keep it from 0 to 1"):
        sim.fields["second"] = x


def test_a_paddle_is_stopped_where_it_stands_and_its_dye_assigned(device):
    sim = simulation(
        device, walls={"paddle": PADDLE | {"pivot": [20, 20]}}, fluid=FLUID | {"scalars": {"c": {"diffusivity": 0.01}}}
    )
    before = sim.fields["solid"]
    sim.fields["c"] = np.indices((40, 40))[0] / 40
    total = sim.thermo["c.total"]
    sim.advance(steps=785)
    sim.set({"walls.paddle.angular_velocity": 0})
    sim.advance(steps=3000)
    assert before.sum() == 96
    assert np.array_equal(sim.fields["solid"], before.T)
    assert sim.thermo["fluid_max_speed"] < 1e-4
    assert sim.thermo["c.total"] == pytest.approx(total, rel=1e-4)


def test_a_wall_at_rest_cannot_begin_to_move_and_the_run_goes_on(device):
    sim = simulation(device, walls={"paddle": {"block": PADDLE["block"]}}, fluid=FLUID)
    sim.advance(steps=1)
    with pytest.raises(carom.SceneError, match="cannot begin to move"):
        sim.set({"walls.paddle.displacement": ["(t - 1)/100", 0]})
    sim.advance(steps=1)
    assert sim.thermo["step"] == 2


def test_a_piston_is_held_when_its_displacement_is_removed(device):
    piston = {"plane": {"point": [2, 0], "normal": [1, 0]}, "displacement": ["t/100", 0]}
    sim = simulation(device, walls={"piston": piston, "x_max": {"pressure": 0}}, fluid=FLUID)
    sim.advance(steps=500)
    sim.set({"walls.piston.displacement": None})
    sim.advance(steps=500)
    assert sim.fields["solid"].sum() == 7 * 40
