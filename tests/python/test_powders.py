"""Cohesion, twisting friction, size distributions, clumps and growth, against closed forms and LAMMPS."""

import shutil
import subprocess

import numpy as np
import pytest
from molecular import history, reference
from scipy.integrate import quad
from scipy.optimize import brentq
from scipy.spatial.transform import Rotation
from scipy.stats import kstest, truncnorm

import carom

pytestmark = pytest.mark.filterwarnings("ignore::carom.SceneWarning")

ENDLESS = [{"steps": 10**8}]
HERTZ = {"contact": "hertz", "young": 1e4, "poisson": 0.3}
MODULUS = 1e4 / (2 * (1 - 0.3**2))
JKR = {row["point"]: (float(row["overlap"]), float(row["F"])) for row in reference("jkr.csv")}


def pair(contact, diameters, gap, velocities, dt, **source):
    """Along x. A second diameter of infinity is the face x_min."""
    at_wall = np.isinf(diameters[1])
    places = [diameters[0] / 2 + gap] if at_wall else [5 + sum(diameters) / 2 + gap, 5]
    count = len(places)
    return {
        "carom": 1,
        "box": {"size": [12, 8, 8], "periodic": [False, True, True]},
        "particles": [
            {"positions": [[x, 4, 4] for x in places], "velocities": velocities[:count], "diameters": diameters[:count]}
            | source
        ],
        "forces": [contact],
        "dynamics": {"method": "verlet", "dt": dt},
        "run": ENDLESS,
    }


def force_curve(device, contact, diameters, depth, reach, rows=400):
    """A grain too heavy to be slowed is drawn out from an overlap. Gives the overlaps, the forces and the energies."""
    count = 1 + np.isfinite(diameters[1])
    scene = pair(contact, diameters, -depth, [[(depth + reach) / rows, 0, 0], [0, 0, 0]], 1, masses=[1e14] * count)
    with carom.Simulation(scene, device) as sim:
        table = []
        for step in range(rows):
            overlap = depth - (depth + reach) * step / rows
            if count == 1:
                force = -sim.thermo["x_min.force_x"]
            else:
                force = sim.thermo["pressure_xx"] * sim.thermo["volume"] / (sum(diameters) / 2 - overlap)
            table.append([overlap, force, sim.thermo["potential_energy"]])
            sim.advance(steps=1)
    return np.array(table).T


def random_pair(seed):
    rng = np.random.default_rng(seed)
    diameters = [rng.uniform(0.5, 2), np.inf if seed % 2 else rng.uniform(0.5, 2)]
    return rng, diameters, 1 / (2 / diameters[0] + 2 / diameters[1])


def jkr_units(energy, radius):
    return 3 * np.pi * energy * radius, (9 * np.pi * energy * radius**2 / MODULUS) ** (2 / 3) / radius


def jkr_force(overlap):
    x = brentq(lambda x: x**2 - 2 / 3 * x**0.5 - overlap, 6 ** (-2 / 3), 100)
    return 4 * (x**3 - x**1.5)


@pytest.mark.parametrize("seed", [1, 3, 5])
def test_a_neck_has_the_jkr_force_until_it_breaks(device, seed):
    rng, diameters, radius = random_pair(seed)
    energy = rng.uniform(0.2, 2)
    pull_off, unit = jkr_units(energy, radius)
    contact = HERTZ | {"cohesion": {"method": "jkr", "surface_energy": energy}}
    overlaps, forces, energies = force_curve(device, contact, diameters, 1.5 * unit, 0.4 * unit)
    overlaps, forces = overlaps / unit, forces / pull_off
    holds = overlaps > JKR["break"][0]
    assert (forces[~holds] == 0).all()
    assert forces[holds] == pytest.approx([jkr_force(overlap) for overlap in overlaps[holds]], abs=2e-3)
    for point in ("rest", "first touch", "pull-off"):
        assert np.interp(JKR[point][0], overlaps[::-1], forces[::-1]) == pytest.approx(JKR[point][1], abs=1e-3)
    work = np.trapezoid(forces[holds], overlaps[holds]) * pull_off * unit
    assert energies[holds][-1] - energies[0] == pytest.approx(work, rel=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_an_undamped_collision_loses_the_jkr_energy_or_sticks(device, seed):
    rng, diameters, radius = random_pair(seed)
    energy, mass = rng.uniform(0.2, 2), 1 if seed % 2 else 0.5
    pull_off, unit = jkr_units(energy, radius)
    loss = 0.257414 * pull_off * unit
    contact = HERTZ | {"cohesion": {"method": "jkr", "surface_energy": energy}}
    for share in (2, 0.97):
        speed = np.sqrt(2 * share * loss / mass)
        # It starts within a neck's reach, which must not act before the surfaces have touched.
        scene = pair(contact, diameters, 0.2 * unit, [[-speed, 0, 0], [0, 0, 0]], 2e-4 * unit / speed)
        with carom.Simulation(scene, device) as sim:
            start = sim.thermo["kinetic_energy"]
            sim.advance(steps=25000)
            if share > 1:
                assert start - sim.thermo["kinetic_energy"] == pytest.approx(loss, rel=0.01)
            assert (sim.thermo["potential_energy"] != 0) == (share < 1)


@pytest.mark.parametrize("seed", range(4))
def test_a_liquid_bridge_takes_willetts_work_to_break(device, seed):
    rng, diameters, radius = random_pair(seed)
    tension, volume, angle = rng.uniform([0.5, 1e-4, 0], [2, 2e-3, 60])
    rupture, mass = (1 + np.radians(angle) / 2) * np.cbrt(volume), 1 if seed % 2 else 0.5

    def pull(gap):
        s = gap * np.sqrt(2 * radius / volume)
        return 4 * np.pi * radius * tension * np.cos(np.radians(angle)) / (1 + 1.05 * s + 2.5 * s * s)

    work = quad(pull, 0, rupture)[0]
    speed = np.sqrt(4 * work / mass)
    cohesion = {"method": "liquid", "surface_tension": tension, "volume": volume, "contact_angle": angle}
    contact = (HERTZ if seed < 2 else {"contact": "hooke", "stiffness": 2e3}) | {"cohesion": cohesion}
    scene = pair(contact, diameters, rupture / 2, [[-speed, 0, 0], [0, 0, 0]], 2e-5)
    with carom.Simulation(scene, device) as sim:
        start = sim.thermo["total_energy"]
        totals, energies = history(sim, ["total_energy", "potential_energy"], 40, int(6 * rupture / speed / 8e-4) + 200)
    assert energies[0] == energies[-1] == 0
    assert start - totals[np.argmax(energies != 0) :] == pytest.approx(work, rel=0.005)


@pytest.mark.parametrize("seed", range(2))
def test_twisting_friction_stops_a_spinning_grain_at_its_torque(device, seed):
    friction, radius = np.random.default_rng(seed).uniform([0.05, 0.3], [0.3, 0.8])
    contact = {"contact": "hooke", "stiffness": 1e4, "restitution": 0.2, "twisting_friction": friction}
    scene = pair(contact, [2 * radius, np.inf], -1e-4, [[0, 0, 0]], 1e-3, angular_velocity=[2, 0, 0])
    scene["forces"].append({"gravity": [-1, 0, 0]})
    slowing = friction * radius / (0.4 * radius**2)
    with carom.Simulation(scene, device) as sim:
        sim.advance(steps=int(1000 / slowing))
        assert sim.particles["angular_velocity"][0] == pytest.approx([1, 0, 0], abs=0.01)
        sim.advance(steps=int(2000 / slowing))
        assert sim.particles["angular_velocity"][0] == pytest.approx(0, abs=1e-4)


LAMMPS = """
atom_style sphere
comm_modify vel yes
region box block 0 12 0 8 0 8
create_box 1 box
create_atoms 1 single 6.001 4 4
create_atoms 1 single 5 4 4
set atom * diameter 1 mass 1
set atom 1 vx {v[0]} vy {v[1]} vz {v[2]} omega {w[0]} {w[1]} {w[2]}
pair_style granular
pair_coeff * * {law}
fix 1 all nve/sphere
timestep 1e-5
run 10500
write_dump all custom out.dump vx vy vz omegax omegay omegaz modify sort id format float %.12g
"""


@pytest.mark.skipif(not shutil.which("lmp"), reason="LAMMPS is not installed")
@pytest.mark.parametrize(
    ("keys", "law"),
    [
        (
            {"cohesion": {"method": "jkr", "surface_energy": 3}, "friction": 0.05},
            "jkr 1e4 0 0.3 3 tangential mindlin NULL 0 0.05",
        ),
        (
            {"twisting_friction": 0.1},
            "hertz/material 1e4 0 0.3 tangential linear_nohistory 0 0 twisting sds 100 0 0.025",
        ),
    ],
)
def test_an_oblique_impact_of_spinning_grains_is_that_of_lammps(device, tmp_path, keys, law):
    """Up to just before they part: the LAMMPS of September 2021 breaks a neck far short of its own formula."""
    velocity, spin = [-0.8, 0.9 * ("friction" in keys), 0], [6, 0, 0]
    text = LAMMPS.format(v=velocity, w=spin, law=law + " damping velocity")
    subprocess.run(["lmp", "-screen", "none"], input=text, text=True, cwd=tmp_path, check=True)
    theirs = np.loadtxt(tmp_path / "out.dump", skiprows=9)
    with carom.Simulation(pair(HERTZ | keys, [1, 1], 0.001, [velocity, [0, 0, 0]], 1e-5), device) as sim:
        sim.particles["angular_velocity"] = [spin, [0, 0, 0]]
        sim.advance(steps=10500)
        assert sim.particles["velocity"] == pytest.approx(theirs[:, :3], abs=0.005)
        assert np.abs(theirs[1, 3:]).max() > 0.15
        assert sim.particles["angular_velocity"][1] == pytest.approx(
            theirs[1, 3:], abs=0.02 * np.abs(theirs[1, 3:]).max()
        )


def sample(diameter, dimensions=3, count=30000, **source):
    return {
        "carom": 1,
        "box": {"size": [5 * count ** (1 / dimensions)] * dimensions},
        "particles": [{"random": count, "diameter": diameter} | source],
        "forces": [HERTZ],
        "dynamics": {"method": "verlet", "dt": 0.001},
        "run": ENDLESS,
    }


@pytest.mark.parametrize("seed", range(6))
def test_a_sieve_curve_is_met_by_mass(device, seed):
    rng, dimensions = np.random.default_rng(seed), 2 + seed % 2
    sizes = np.sort(rng.uniform(0.3, 2.5, 6))
    shares = np.array([0, *np.sort(rng.choice(np.linspace(0, 1, 11), 4)), 1])
    curve = np.stack([sizes, shares * (100 if seed > 3 else 1)], axis=1).tolist()
    with carom.Simulation(sample({"sieve": curve}, dimensions), device) as sim:
        diameters = sim.particles["diameter"]
    tried = np.linspace(sizes[0], sizes[-1], 50)
    passing = [(diameters[diameters <= size] ** dimensions).sum() / (diameters**dimensions).sum() for size in tried]
    assert passing == pytest.approx(np.interp(np.log(tried), np.log(sizes), shares), abs=0.003)


@pytest.mark.parametrize("poured", [False, True])
def test_lognormal_diameters_are_so(device, poured):
    scene = sample({"lognormal": {"median": 0.8, "sigma": 0.3}}, count=3000)
    scene["particles"][0] |= {"random": 0, "rate": 3e4} if poured else {}
    with carom.Simulation(scene, device) as sim:
        sim.advance(steps=100)
        assert kstest(np.log(sim.particles["diameter"] / 0.8) / 0.3, truncnorm(-3, 3).cdf).statistic < 0.003


@pytest.mark.parametrize(
    "diameter", [{"lognormal": {"median": 1, "sigma": 0.1}}, {"sieve": [[0.8, 0], [1, 0.7], [1.3, 1]]}]
)
def test_a_lattice_of_such_grains_has_its_packing(device, diameter):
    scene = sample(None) | {"particles": [{"lattice": "sc", "cells": [15] * 3, "packing": 0.1, "diameter": diameter}]}
    del scene["box"]
    with carom.Simulation(scene, device) as sim:
        assert sim.thermo["packing"] == pytest.approx(0.1, rel=1e-3)


@pytest.mark.parametrize(
    ("curve", "remedy"),
    [
        ([[1, 0], [2, 0.6], [1.5, 0.8], [3, 1]], r"out of order: \[1.5, 0.8\] follows \[2, 0.6\]"),
        ([[1, 0], [2, 0.6], [2.5, 0.3], [3, 1]], "out of order"),
        ([[1, 0.1], [2, 1]], "smallest grain"),
        ([[1, 0], [2, 0.9]], "all pass"),
        ([[1, 1]], "two points"),
    ],
)
def test_a_faulty_sieve_curve_is_refused(curve, remedy):
    with pytest.raises(carom.SceneError, match=remedy):
        carom.Simulation(sample({"sieve": curve}))


@pytest.mark.parametrize("seed", range(6))
def test_a_clump_has_the_mass_centre_and_inertia_of_its_solid(device, seed):
    rng, d = np.random.default_rng(seed), 2 + (seed > 1)
    count = [2, 4, 2, 3, 5, 9][seed]
    centres, diameters = rng.normal(0, 0.35, (count, d)), rng.uniform(0.7, 1.6, count)
    cells = 1500 if d == 2 else 170
    low, high = (centres - diameters[:, None] / 2).min(axis=0), (centres + diameters[:, None] / 2).max(axis=0)
    points = low + (high - low) * (np.indices([cells] * d).reshape(d, -1).T + 0.5) / cells
    inside = points[
        np.any([((points - c) ** 2).sum(axis=1) < w * w / 4 for c, w in zip(centres, diameters, strict=True)], axis=0)
    ]
    volume = len(inside) * np.prod((high - low) / cells)
    second = np.zeros((3, 3))
    second[:d, :d] = np.cov(inside.T, bias=True)
    inertia, spin = 3 * volume * (np.trace(second) * np.eye(3) - second), rng.normal(size=3) * [d == 3, d == 3, 1]
    source = {"positions": (centres + 6).tolist(), "diameters": list(diameters), "rigid": True}
    scene = sample(None, d) | {
        "box": {"size": [12] * d},
        "types": {"A": {"density": 3}},
        "particles": [source | {"angular_velocity": list(spin) if d == 3 else spin[2]}],
    }
    with carom.Simulation(scene, device) as sim:
        masses = sim.particles["mass"]
        assert masses.sum() == pytest.approx(3 * volume, rel=2e-3)
        assert masses @ centres / masses.sum() == pytest.approx(inside.mean(axis=0), abs=2e-3)
        assert sim.thermo["packing"] == pytest.approx(volume / 12**d, rel=2e-3)
        for _ in range(2):
            assert sim.thermo["total_energy"] == pytest.approx(spin @ inertia @ spin / 2, rel=3e-3)
            assert sim.thermo["angular_momentum_z"] == pytest.approx(
                (inertia @ spin)[2], abs=3e-3 * np.abs(inertia @ spin).max()
            )
            sim.advance(steps=2000)


def test_clumps_rebound_with_the_restitution_that_was_asked_for(device):
    turn = Rotation.from_euler("x", 0.7).as_matrix()
    centres = np.array([[0, 0, 0], [0.5, 0.3, 0], [0.5, -0.3, 0]]) @ turn.T + [0.6, 4, 4]
    scene = pair(HERTZ | {"restitution": 0.5}, [1, np.inf], 0, [], 1e-4) | {"types": {"A": {"density": 1}}}
    scene["particles"] = [{"positions": centres.tolist(), "rigid": True, "velocity": [-1, 0, 0]}]
    with carom.Simulation(scene, device) as sim:
        sim.advance(steps=4000)
        assert sim.particles["velocity"][:, 0] == pytest.approx(0.5, rel=0.01)


def test_growing_grains_miss_no_contact(device):
    scene = sample({"uniform": [0.3, 0.6]}, count=400) | {"box": {"size": [8, 8, 8]}}
    scene["forces"] = [{"contact": "hooke", "stiffness": 100, "restitution": 0.3}]
    scene["dynamics"] = {"method": "verlet", "dt": 0.005, "growth": 0.15}
    with carom.Simulation(scene, device) as sim:
        first = sim.particles["diameter"]
        for _ in range(12):
            sim.advance(steps=173)
            x, diameters = sim.particles["position"], sim.particles["diameter"]
            assert diameters == pytest.approx(first * (1 + 0.15 * sim.thermo["time"]), rel=1e-10)
            i, j = np.triu_indices(400, 1)
            overlaps = (diameters[i] + diameters[j]) / 2 - np.linalg.norm((x[i] - x[j] + 4) % 8 - 4, axis=1)
            assert sim.thermo["potential_energy"] == pytest.approx(
                50 * (overlaps[overlaps > 0] ** 2).sum(), rel=1e-3, abs=1e-6
            )
        assert sim.thermo["packing"] > 0.66


@pytest.mark.parametrize(
    "keys",
    [{"rolling_friction": 0.1}, {"twisting_friction": 0.1}, {"cohesion": {"method": "jkr", "surface_energy": 1}}],
)
@pytest.mark.parametrize("other", [1, np.inf])
def test_the_minimiser_feels_only_the_elastic_force(device, keys, other):
    scene = pair(HERTZ | keys, [1, other], -0.01, [[0, 0, 0]] * 2, 1) | {"dynamics": {"method": "minimize"}}
    with carom.Simulation(scene, device) as sim:
        elastic = 8 / 15 * MODULUS * np.sqrt(1 / (2 + 2 / other)) * 0.01**2.5
        assert sim.thermo["potential_energy"] == pytest.approx(elastic, rel=1e-4)
        sim.advance(steps=100)
        assert sim.thermo["potential_energy"] == 0


DIMERS = {"molecules": 20, "rigid": True, "template": {"positions": [[0, 0, 0], [0.5, 0, 0]]}}


def test_overlaps_within_a_clump_are_no_contacts(device, tmp_path):
    outputs = [{"coordination": "z.csv"}, {"clusters": "k.csv"}]
    with carom.Simulation(
        sample(1) | {"particles": [DIMERS], "run": [{"steps": 1}], "output": outputs}, device, output=tmp_path
    ) as sim:
        sim.run()
    assert (carom.load(tmp_path).table("z.csv")["coordination"] == 0).all()
    assert (carom.load(tmp_path).table("k.csv")["count"] == 20).all()


def test_a_distribution_cannot_size_the_spheres_of_clumps():
    with pytest.raises(carom.SceneError, match="a source for each size"):
        carom.Simulation(sample(1) | {"particles": [DIMERS | {"diameter": {"uniform": [0.4, 1]}}]})
