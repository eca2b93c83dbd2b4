"""Active particles, and baths that differ by type, against the exact curves."""

import numpy as np
import pytest

import carom


def gas(dimensions, dynamics, forces=(), count=60000, **keys):
    return {
        "carom": 1,
        "box": {"size": [30] * dimensions},
        "types": {"A": {"diameter": 0}, "B": {"diameter": 0}},
        "particles": [{"random": count, "type": {"A": 1, "B": 1}}],
        "forces": list(forces),
        "dynamics": dynamics,
        "run": [{"steps": 10**6}],
    } | keys


@pytest.mark.parametrize("seed", range(4))
def test_the_msd_of_active_brownian_particles_is_the_exact_one(device, seed):
    rng = np.random.default_rng(seed)
    d, (force, drag, turning, temperature) = 2 + seed % 2, rng.uniform([3, 0.5, 0.5, 0.1], [9, 2, 3, 1])
    rate, speed = (d - 1) * turning, force / drag
    dynamics = {"method": "brownian", "dt": 0.02 / rate, "temperature": temperature, "drag": drag}
    active = {"active": {"force": force, "rotational_diffusivity": turning}}
    with carom.Simulation(gas(d, dynamics, [active], seed=seed), device) as sim:
        start = sim.particles["unwrapped_position"]
        for steps in (2, 8, 40, 150, 300):
            sim.advance(steps=steps)
            t = sim.thermo["time"]
            exact = 2 * d * temperature / drag * t + 2 * (speed / rate) ** 2 * (rate * t + np.expm1(-rate * t))
            assert ((sim.particles["unwrapped_position"] - start) ** 2).sum(axis=1).mean() == pytest.approx(
                exact, rel=0.02
            )


def test_only_the_named_type_swims_and_along_its_orientation(device):
    dynamics = {"method": "brownian", "dt": 0.01, "temperature": 0, "drag": {"A": 1, "B": 4}}
    active = {"active": {"force": 2, "rotational_diffusivity": 0}, "type": "B"}
    with carom.Simulation(gas(3, dynamics, [active], 200), device) as sim:
        start = sim.particles["unwrapped_position"]
        sim.advance(steps=100)
        heading = sim.particles["orientation"]
        assert np.linalg.norm(heading, axis=1) == pytest.approx(1)
        moved = sim.particles["unwrapped_position"] - start
        assert moved == pytest.approx(0.5 * heading * sim.particles["type"][:, None], abs=1e-5)
        sim.particles["orientation"] = -3 * heading
        sim.advance(steps=100)
        assert sim.particles["unwrapped_position"] == pytest.approx(start, abs=1e-5)


def test_each_type_diffuses_by_its_own_temperature_and_drag(device):
    dynamics = {"method": "brownian", "dt": 0.1, "temperature": {"A": 3, "B": 0.5}, "drag": {"A": 2, "B": 5}}
    with carom.Simulation(gas(3, dynamics), device) as sim:
        start = sim.particles["unwrapped_position"]
        sim.advance(steps=10)
        squares, types = ((sim.particles["unwrapped_position"] - start) ** 2).sum(axis=1), sim.particles["type"]
    assert [squares[types == k].mean() for k in range(2)] == pytest.approx([9, 0.6], rel=0.015)


def test_each_type_warms_to_its_own_bath_at_its_own_rate(device):
    bath = {"method": "langevin", "temperature": {"A": 3, "B": 0.5}, "tau": {"A": 2, "B": 0.1}}
    with carom.Simulation(gas(3, {"method": "verlet", "dt": 0.02, "thermostat": bath}), device) as sim:
        sim.advance(steps=50)
        squares, types = (sim.particles["velocity"] ** 2).mean(axis=1), sim.particles["type"]
    assert [squares[types == k].mean() for k in range(2)] == pytest.approx([3 * -np.expm1(-1), 0.5], rel=0.015)


def test_a_type_that_is_left_out_is_refused():
    with pytest.raises(carom.SceneError, match="no value for the type B"):
        carom.Simulation(gas(2, {"method": "brownian", "dt": 0.1, "temperature": 1, "drag": {"A": 2}}))


def test_the_minimiser_omits_the_push(device):
    active = {"active": {"force": 2, "rotational_diffusivity": 1}}
    with carom.Simulation(gas(3, {"method": "minimize"}, [active], 20), device) as sim:
        start = sim.particles["unwrapped_position"]
        sim.advance(steps=50)
        assert sim.particles["unwrapped_position"] == pytest.approx(start, abs=1e-9)
