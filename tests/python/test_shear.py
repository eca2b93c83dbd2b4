"""Lees-Edwards flow, against direct sums, exact flows and published viscosities."""

import numpy as np
import pytest
from molecular import history, reference, whole_numbers

import carom

pytestmark = pytest.mark.filterwarnings("ignore::carom.SceneWarning")

WCA = {"pair": "wca", "epsilon": 1, "sigma": 1}
LJ = {"pair": "lj", "epsilon": 1, "sigma": 1, "cutoff": 2.5, "shift": "force"}
ENDLESS = [{"steps": 10**8}]


def liquid(rate, cells=6, force=WCA, **dynamics):
    thermostat = {"method": "nose_hoover", "temperature": 0.722, "tau": 0.1}
    return {
        "carom": 1,
        "particles": [{"lattice": "fcc", "cells": [cells] * 3, "density": 0.8442, "temperature": 2}],
        "forces": [force],
        "dynamics": {"method": "verlet", "dt": 0.005, "shear_rate": rate, "thermostat": thermostat} | dynamics,
        "run": ENDLESS,
    }


def separations(sim, size):
    """Of all pairs and their near images, with the sliding bricks of the whole strain, which know of no flip."""
    x, d = sim.particles["position"], len(size)
    edges = np.diag(np.array(size, float))
    edges[1, 0] = sim.thermo["strain"] * size[1] % size[0]
    i, j = np.triu_indices(len(x), 1)
    apart = x[i] - x[j]
    for k in reversed(range(d)):
        apart -= np.rint(apart[:, k] / size[k])[:, None] * edges[k]
    return (apart[:, None] + whole_numbers([1, 1, 0][:d]) @ edges).reshape(-1, d)


@pytest.mark.parametrize("seed", range(8))
def test_no_pair_is_missed_across_flips(device, seed):
    rng = np.random.default_rng(seed)
    d, rate = 2 + seed % 2, rng.choice([-1, 1]) * rng.uniform(0.8, 1.6)
    size = list(rng.uniform([7.5, 7.5, 5.5][:d], [11, 9, 7] if d == 3 else [30, 20]))
    bath = {"method": "langevin", "temperature": 1, "tau": 0.3}
    scene = {
        "carom": 1,
        "box": {"size": size},
        "particles": [{"random": int(0.45 * np.prod(size)), "temperature": 1}],
        "forces": [LJ if seed < 4 else LJ | {"shift": "energy"}],
        "dynamics": {"method": "verlet", "dt": 0.004, "thermostat": bath},
        "run": ENDLESS,
    }
    scene["dynamics"]["shear_rate"] = f"{rate}*3*cos(t)" if seed % 4 > 1 else rate
    with carom.Simulation(scene, device) as sim:
        for _ in range(24):
            sim.advance(steps=int(rng.integers(20, 80)))
            t = sim.thermo["time"]
            assert sim.thermo["strain"] == pytest.approx(rate * (3 * np.sin(t) if seed % 4 > 1 else t), abs=1e-4)
            r = np.linalg.norm(separations(sim, size), axis=1)
            r = r[r < 2.5]
            energy = (
                4 * (r**-12 - r**-6)
                - 4 * (2.5**-12 - 2.5**-6)
                + (seed < 4) * (r - 2.5) * (48 * 2.5**-13 - 24 * 2.5**-7)
            )
            assert sim.thermo["potential_energy"] == pytest.approx(energy.sum(), abs=1e-3)


def test_a_free_particle_flies_straight_whatever_the_box_does(device):
    velocity, rate = np.array([0.3, 0.11, -0.2]), 0.7
    scene = {
        "carom": 1,
        "box": {"size": [9, 50, 6]},
        "particles": [{"positions": [[1, 2, 3]], "velocities": [list(velocity)]}],
        "dynamics": {"method": "verlet", "dt": 0.01, "shear_rate": rate},
        "run": ENDLESS,
    }
    with carom.Simulation(scene, device) as sim:
        sim.advance(steps=2000)
        flight = np.array([1, 2, 3]) + 20 * (velocity + [rate * 2, 0, 0])
        assert sim.particles["velocity"][0] == pytest.approx(velocity + [rate * 2, 0, 0], abs=1e-4)
        assert sim.particles["unwrapped_position"][0] == pytest.approx(flight, abs=2e-3)


def test_without_a_thermostat_the_stress_does_the_work_that_heats(device):
    with carom.Simulation(liquid(0.3, 4, thermostat=None, dt=0.002), device) as sim:
        energy, stress, volume = history(sim, ["total_energy", "pressure_xy", "volume"], 1500, 2)
    assert energy[-1] - energy[0] == pytest.approx(-0.3 * volume[0] * np.trapezoid(stress, dx=0.004), rel=0.005)


@pytest.mark.parametrize(("rate", "rows"), [(0.64, 1500), pytest.param(0.16, 12000, marks=pytest.mark.long)])
def test_the_viscosity_under_shear_is_the_published_one(device, rate, rows):
    known = [row for row in reference("shear-viscosity.csv") if float(row["shear_rate"]) == rate]
    with carom.Simulation(liquid(rate), device) as sim:
        sim.advance(steps=5000)
        stress, pressure, energy = history(sim, ["pressure_xy", "pressure", "total_energy"], rows, 20).mean(axis=1)
    assert -stress / rate == pytest.approx(float(known[0]["eta"]), rel=0.02)
    assert pressure == pytest.approx(float(known[0]["P"]), rel=0.005)
    assert energy / 864 == pytest.approx(float(known[0]["E"]), rel=0.005)


@pytest.mark.parametrize("method", ["bussi", "nose_hoover"])
@pytest.mark.parametrize("tau", [0.05, 1])
def test_a_thermostat_holds_its_temperature_against_the_viscous_heat(device, method, tau):
    scene = liquid(1, 4, thermostat={"method": method, "temperature": 0.722, "tau": tau})
    with carom.Simulation(scene, device) as sim:
        sim.advance(steps=10000)
        assert history(sim, ["temperature"], 2000, 10).mean() == pytest.approx(0.722, rel=0.005)


def test_the_flow_is_counted_once_in_what_goes_on_from_a_file_or_is_written_back(device, tmp_path):
    scene = liquid(0.8) | {"run": [{"steps": 2000}], "output": [{"trajectory": "last.gsd"}]}
    with carom.Simulation(scene, device, output=tmp_path) as sim:
        sim.run()
        temperature, velocities = sim.thermo["temperature"], sim.particles["velocity"]
    with carom.Simulation(liquid(0.8) | {"particles": [{"file": str(tmp_path / "last.gsd")}]}, device) as sim:
        for _ in range(2):
            assert sim.thermo["temperature"] == pytest.approx(temperature, rel=1e-5)
            assert sim.particles["velocity"] == pytest.approx(velocities, abs=1e-4)
            sim.particles["velocity"] = velocities


def test_brownian_particles_spread_as_taylor_found(device):
    scene = {
        "carom": 1,
        "box": {"size": [40, 40]},
        "types": {"A": {"diameter": 0}},
        "particles": [{"random": 40000}],
        "dynamics": {"method": "brownian", "dt": 0.005, "temperature": 0.5, "drag": 1, "shear_rate": 1},
        "run": ENDLESS,
    }
    with carom.Simulation(scene, device) as sim:
        start = sim.particles["unwrapped_position"]
        sim.advance(steps=600)
        dx, dy = (sim.particles["unwrapped_position"] - start).T
    dx -= 3 * start[:, 1]
    # 2 D t (1 + (rate t)^2 / 3), D rate t^2 and 2 D t; each to three standard errors.
    assert [np.mean(dx * dx), np.mean(dx * dy), np.mean(dy * dy)] == pytest.approx([12, 4.5, 3], rel=0.025)


def test_dpd_keeps_its_temperature_and_a_straight_profile(device):
    scene = {
        "carom": 1,
        "box": {"size": [8, 8, 8]},
        "types": {"A": {"diameter": 0}},
        "particles": [{"random": 1536, "temperature": 1}],
        "forces": [{"pair": "dpd", "a": 25, "gamma": 4.5, "temperature": 1, "cutoff": 1}],
        "dynamics": {"method": "verlet", "dt": 0.01, "shear_rate": 0.3},
        "run": ENDLESS,
    }
    with carom.Simulation(scene, device) as sim:
        sim.advance(steps=1000)
        temperature, stress = history(sim, ["temperature", "pressure_xy"], 1500, 4).mean(axis=1)
    assert temperature == pytest.approx(1, abs=0.025)
    # Of the standard fluid: Visser, Hoefsloot and Iedema, J. Comput. Phys. 214, 491 (2006), find 0.86.
    assert -stress / 0.3 == pytest.approx(0.86, rel=0.1)


def grains(tilt, **dynamics):
    return {
        "carom": 1,
        "box": {"size": [14, 14], "tilt": [tilt]},
        "particles": [{"lattice": "hex", "cells": [14, 8], "diameter": {"uniform": [0.95, 1.1]}}],
        "forces": [{"contact": "hooke", "stiffness": 1e3, "restitution": 0.3, "friction": 0.8}],
        "dynamics": {"method": "verlet", "dt": 0.002} | dynamics,
        "run": ENDLESS,
    }


def test_no_contact_is_forgotten_across_a_flip(device):
    """A lost spring would show as a jump in the stress, far beyond what a step of this slow shear makes."""
    with carom.Simulation(grains(0.45, shear_rate=0.002), device) as sim:
        sim.advance(steps=12400)
        stress, energy, tilt = history(sim, ["pressure_xy", "potential_energy", "strain"], 200, 1)
    assert tilt[0] < 0.05 < tilt[-1]
    for series in (stress, energy):
        assert np.abs(np.diff(series, 2)).max() < 1e-4 * np.abs(series).mean()


def test_a_barostat_holds_grains_at_its_pressure_and_comes_to_rest(device):
    with carom.Simulation(grains(0, barostat={"pressure": 5, "tau": 0.5}), device) as sim:
        sim.advance(steps=30000)
        pressure, volume = history(sim, ["pressure", "volume"], 20, 50)
    assert pressure == pytest.approx(5, rel=1e-3)
    assert np.ptp(volume) < 1e-5 * volume[0]


def test_a_barostat_holds_one_axis_while_another_is_strained(device):
    scene = grains(0, barostat={"pressure": 20, "tau": 0.3, "axes": ["x"]}, scale_box=[1, "1 - 0.001*t"]) | {
        "run": [{"steps": 20001}]
    }
    with carom.Simulation(scene, device) as sim:
        sim.advance(steps=10000)
        across, along = history(sim, ["pressure_xx", "pressure_yy"], 100, 100).mean(axis=1)
        assert sim.box["size"][1] == pytest.approx(14 * 0.96)
    assert across == pytest.approx(20, rel=0.01)
    assert along > 1.2 * across


def test_quasistatic_steps_give_a_crystals_elastic_constant(device):
    scene = {
        "carom": 1,
        "particles": [{"lattice": "fcc", "cells": [5, 5, 5], "density": 1.0}],
        "forces": [LJ],
        "dynamics": {"method": "minimize", "tolerance": 1e-2, "shear_step": 0.002},
        "run": [{"steps": 10}],
    }
    with carom.Simulation(scene, device) as sim:
        strain, energy, stress, volume = history(sim, ["strain", "potential_energy", "pressure_xy", "volume"], 9, 1)
    assert strain == pytest.approx(0.002 * np.arange(1, 10))
    assert energy[-1] - energy[0] == pytest.approx(-volume[0] * np.trapezoid(stress, strain), rel=0.005)


def test_the_lag_of_a_quasistatic_msd_is_in_steps(device, tmp_path):
    scene = liquid(0) | {
        "dynamics": {"method": "minimize", "tolerance": 0.1, "shear_step": 0.01},
        "run": [{"steps": 6}],
    }
    with carom.Simulation(scene | {"output": [{"msd": "msd.csv", "every": 2}]}, device, output=tmp_path) as sim:
        sim.run()
    curve = carom.load(tmp_path).table("msd.csv")
    assert list(curve["step"]) == [2, 4, 6]
    # No two particles of this lattice touch, so all go with the box.
    assert curve["msd"] == pytest.approx(0, abs=1e-10)


def test_a_brownian_rod_tumbles_on_jefferys_orbit(device):
    scene = {
        "carom": 1,
        "box": {"size": [20, 20]},
        "types": {"A": {"diameter": 0}},
        "particles": [{"positions": [[10, 9], [10, 11]], "rigid": True}],
        "dynamics": {"method": "brownian", "dt": 0.001, "temperature": 0, "drag": 1, "shear_rate": 1},
        "run": ENDLESS,
    }
    with carom.Simulation(scene, device) as sim:
        sim.advance(steps=2000)
        arm = np.diff(sim.particles["unwrapped_position"], axis=0)[0]
    assert arm == pytest.approx(2 * np.array([2, 1]) / np.sqrt(5), abs=2e-3)


@pytest.mark.parametrize("periodic", [[False, True, True], [True, False, True]])
def test_shear_across_a_closed_axis_is_refused(periodic):
    with pytest.raises(carom.SceneError, match="periodic"):
        carom.Simulation(liquid(0.1) | {"box": {"periodic": periodic}})


@pytest.mark.long
def test_green_and_kubo_give_the_published_viscosity_at_rest(device, tmp_path):
    scene = liquid(
        None, 4, LJ | {"shift": "energy", "cutoff": 3}, thermostat={"method": "bussi", "temperature": 0.722, "tau": 2}
    )
    scene["particles"][0]["temperature"] = 4
    scene["run"] = [{"time": 50}, {"time": 12000}]
    scene["output"] = [{"correlation": "stress.csv", "of": ["pressure_xy", "pressure_xz", "pressure_yz"], "every": 5}]
    with carom.Simulation(scene, device, output=tmp_path) as sim:
        sim.run()
    curve = np.genfromtxt(tmp_path / "stress.csv", delimiter=",", names=True)
    viscosity = 256 / 0.8442 / 0.722 * np.interp(2.5, curve["time"], curve["integral"])
    assert viscosity == pytest.approx(float(reference("shear-viscosity.csv")[-1]["eta"]), rel=0.05)
