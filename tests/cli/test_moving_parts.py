"""Walls that move and turn in a fluid. Most scenes are in cells and steps."""

import numpy as np
import pytest
from flows import apart, ball, block, fields, last_row, refusal, resumes_to_the_bit, run

ROWS = {"thermo": "thermo.csv"}
FIELDS = {"fields": "f.pvd"}
CLOSED = {"periodic": False}


def fluid(viscosity=0.05, **keys):
    return {"spacing": 1, "kinematic_viscosity": viscosity, "dt": 1} | keys


@pytest.mark.parametrize("overhang", [0, 3])
@pytest.mark.parametrize("d", [2, 3])
def test_a_piston_pushes_out_its_own_volume(carom, d, overhang):
    speed, width = 0.004, 8
    piston = block([-40] + [-overhang] * (d - 1), [3.3] + [width + overhang] * (d - 1))
    scene = {
        "box": CLOSED | {"size": [40] + [width] * (d - 1)},
        "walls": {"x_max": {"pressure": 0}, "piston": piston | {"displacement": [f"{speed}*t", 0, 0][:d]}},
        "fluid": fluid(0.1),
        "run": [{"steps": 4000}],
        "output": [ROWS | {"every": 7}],
    }
    thermo = run(carom, scene).thermo()
    late = thermo["time"] > 1500
    assert thermo["x_max.flow_rate"][late] == pytest.approx(speed * width ** (d - 1), rel=0.01)
    assert np.polyfit(thermo["time"][late], thermo["fluid_mass"][late], 1)[0] == pytest.approx(
        -speed * width ** (d - 1), rel=0.01
    )
    assert thermo["piston.force_x"][late].mean() == pytest.approx(
        -sum(values[late].mean() for name, values in thermo.items() if name.endswith(("min.force_x", "max.force_x"))),
        rel=0.02,
    )


def test_a_piston_in_a_round_bore_pushes_out_its_own_volume(carom):
    bore = {"cylinder": {"center": [0, 9.2, 8.9], "axis": [1, 0, 0], "radius": 8}, "hollow": True}
    piston = {"plane": {"point": [2, 0, 0], "normal": [1, 0, 0]}, "displacement": ["0.004*t", 0, 0]}
    scene = {
        "box": CLOSED | {"size": [30, 18, 18]},
        "walls": {"x_max": {"pressure": 0}, "bore": bore, "piston": piston},
        "fluid": fluid(0.1),
        "run": [{"steps": 2500}],
        "output": [ROWS | {"every": 7}],
    }
    thermo = run(carom, scene).thermo()
    assert thermo["x_max.flow_rate"][thermo["time"] > 1000].mean() == pytest.approx(0.004 * np.pi * 64, rel=0.01)


@pytest.mark.parametrize(("radius", "speed", "viscosity"), [(8, 0.04, 0.032), (6.3, 0.01, 0.1)])
def test_a_towed_cylinder_has_the_drag_of_one_in_a_stream(carom, radius, speed, viscosity):
    """The channel's walls are at rest in the frame of the towed one."""

    def drag(cylinder, sides, velocity):
        scene = {
            "box": {"size": [160, 64], "periodic": [True, False]},
            "walls": {"y_min": sides, "y_max": sides, "rod": ball([30.2, 32.3], radius) | cylinder},
            "fluid": fluid(viscosity, velocity=velocity),
            "run": [{"steps": 6000}],
            "output": [ROWS | {"every": 3}],
        }
        thermo = run(carom, scene).thermo()
        return thermo["rod.force_x"][thermo["time"] > 5500]

    towed = drag({"displacement": [f"{speed}*t", 0]}, {"slip": False}, [0, 0])
    held = drag({}, {"velocity": [-speed, 0]}, [-speed, 0])
    assert towed.mean() == pytest.approx(held.mean(), rel=0.03)
    assert np.abs(towed / held - np.mean(towed / held)).max() == pytest.approx(0, abs=0.05)


def stirred_tank(**keys):
    dye = {"diffusivity": 1e-5, "initial": "y > 0.5"}
    return {
        "box": CLOSED | {"size": [1, 1]},
        "walls": {
            "tank": ball([0.5, 0.5], 0.48) | {"hollow": True},
            "paddle": block([0.2, 0.45], [0.8, 0.55]) | {"angular_velocity": 1},
        },
        "fluid": {"spacing": 1 / 96, "kinematic_viscosity": 0.003, "speed": 0.6, "scalars": {"dye": dye}} | keys,
        "run": [{"time": 20 * np.pi}],
        "output": [ROWS | {"every": 37}, FIELDS],
    }


@pytest.mark.slow
@pytest.mark.parametrize("keys", [{}, {"layout": "sparse"}, {"storage": "half"}], ids=str)
def test_a_paddle_keeps_the_mass_and_the_dye_for_ten_turns(carom, keys):
    results = run(carom, stirred_tank(**keys))
    thermo, found = results.thermo(), fields(results)
    assert thermo["fluid_mass"] == pytest.approx(thermo["fluid_mass"][0], rel=1e-4)
    assert thermo["dye.total"] == pytest.approx(thermo["dye.total"][0], rel=1e-3)
    assert thermo["dye.total"][0] == pytest.approx((np.pi * 0.48**2 - 0.06) / 2, rel=0.02)
    assert 0 <= thermo["dye.min"].min() <= thermo["dye.max"].max() <= 1
    late = thermo["time"] > 50
    assert thermo["paddle.torque_z"][late].mean() == pytest.approx(-thermo["tank.torque_z"][late].mean(), rel=0.01)
    assert thermo["paddle.torque_z"][late].std() / thermo["paddle.torque_z"][late].mean() == pytest.approx(0, abs=0.05)
    assert found["pressure"][found["solid"] == 0].mean() / 0.6**2 == pytest.approx(0, abs=0.01)
