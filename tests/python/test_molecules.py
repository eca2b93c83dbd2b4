"""Dihedrals, and the shapes that `chains` and `molecules` make."""

import numpy as np
import pytest
from molecular import WATER, WATER_TYPES, at_rest, reference
from scipy.spatial import cKDTree
from scipy.spatial.distance import pdist

import carom

pytestmark = pytest.mark.filterwarnings("ignore::carom.SceneWarning")

TORSION = [
    {"dihedral": "periodic", "k": 355.03, "n": 1},
    {"dihedral": "periodic", "k": -68.19, "n": 2, "phase": 180},
    {"dihedral": "periodic", "k": 791.32, "n": 3},
]


def dihedral_angles(beads):
    """With the sign of IUPAC."""
    a, b, c = np.diff(beads, axis=1).transpose(1, 0, 2)
    first, second = np.cross(a, b), np.cross(b, c)
    return np.arctan2(np.linalg.norm(b, axis=1) * (a * second).sum(1), (first * second).sum(1))


@pytest.mark.slow
@pytest.mark.parametrize("row", reference("butane-dihedral.csv")[2:], ids=lambda row: row["T"])
def test_butane_has_its_share_of_trans(device, row):
    temperature = float(row["T"])
    scene = {
        "carom": 1,
        "box": {"size": [100] * 3},
        "types": {"C": {"mass": 14.5}},
        "particles": [{"chains": 1000, "length": 4, "bond_length": 1.54, "temperature": temperature}],
        "forces": [
            {"bond": "harmonic", "k": 5e4, "r0": 1.54},
            {"angle": "harmonic", "k": 62500, "theta0": 114},
            *TORSION,
        ],
        "dynamics": {
            "method": "verlet",
            "dt": 0.004,
            "thermostat": {"method": "langevin", "temperature": temperature, "tau": 0.2},
        },
        "run": [{"steps": 10**6}],
    }
    shares = []
    with carom.Simulation(scene, device) as sim:
        sim.advance(steps=8000)
        for _ in range(100):
            sim.advance(steps=250)
            shares.append(
                (abs(dihedral_angles(sim.particles["unwrapped_position"].reshape(-1, 4, 3))) > 2 * np.pi / 3).mean()
            )
    assert np.mean(shares) == pytest.approx(float(row["trans_fraction"]), abs=0.01)


TWISTS = {
    "periodic": (
        {"dihedral": "periodic", "k": -2, "n": 3, "phase": 40},
        lambda phi: -2 * (1 + np.cos(3 * phi - np.radians(40))),
    ),
    "formula": (
        {"dihedral": "formula", "energy": "sin(phi) + cos(2*phi)^3"},
        lambda phi: np.sin(phi) + np.cos(2 * phi) ** 3,
    ),
    "improper": ({"improper": "harmonic", "k": 3, "chi0": 35}, lambda phi: 1.5 * (abs(phi) - np.radians(35)) ** 2),
}


@pytest.mark.parametrize("name", TWISTS)
def test_a_torsions_forces_and_virial_follow_from_its_energy(device, name):
    entry, energy_of = TWISTS[name]
    beads = np.random.default_rng(4).normal(0, 1, (50, 4, 3)).cumsum(1) + 0.5
    source = {"positions": beads.reshape(-1, 3), f"{next(iter(entry))}s": np.arange(200).reshape(50, 4)}
    energy, virial, forces = at_rest(device, {"size": [20] * 3, "tilt": [0.3, 0, 0.1]}, source, [entry])
    nudges = 1e-6 * np.eye(12).reshape(12, 4, 3)
    expected = (
        np.array(
            [energy_of(dihedral_angles(beads - n)) - energy_of(dihedral_angles(beads + n)) for n in nudges]
        ).T.reshape(-1, 3)
        / 2e-6
    )
    assert energy == pytest.approx(energy_of(dihedral_angles(beads)).sum(), rel=1e-5)
    np.testing.assert_allclose(forces, expected, atol=2e-5 * abs(expected).max())
    tensor = beads.reshape(-1, 3).T @ expected
    np.testing.assert_allclose(virial, tensor[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]], atol=5e-5 * abs(tensor).max())


def start(device, sources, **keys):
    scene = {
        "carom": 1,
        "box": {"size": [30] * 3},
        "particles": sources,
        "dynamics": {"method": "verlet", "dt": 0.001},
        "run": [{"steps": 0}],
    }
    with carom.Simulation(scene | keys, device) as sim:
        return dict(sim.particles.items()) | {"energy": sim.thermo["potential_energy"]}


@pytest.mark.parametrize("dimensions", [2, 3])
def test_rings_close_and_are_as_large_as_ideal_ones(device, dimensions):
    bonds = [{"bond": "harmonic", "k": 2, "r0": 0}]
    state = start(
        device,
        [{"chains": 1000, "length": 25, "ring": True, "bond_length": 0.9}],
        box={"size": [30] * dimensions},
        forces=bonds,
    )
    rings = state["unwrapped_position"].reshape(1000, 25, -1)
    np.testing.assert_allclose(np.linalg.norm(rings - np.roll(rings, 1, 1), axis=2), 0.9, atol=1e-7)
    assert state["energy"] == pytest.approx(25000 * 0.81, rel=1e-5)
    assert rings.var(1).sum(1).mean() == pytest.approx(0.81 * 26 / 12, rel=0.03)


def test_a_star_has_its_arms_on_one_core(device):
    source = {"chains": 50, "arms": 5, "sequence": [["A", 2], ["B", 3]]}
    forces = [{"bond": "harmonic", "k": 0, "r0": 0}, {"bond": "harmonic", "type": "A-A", "k": 2, "r0": 0}]
    state = start(device, [source], types={"A": {}, "B": {}}, forces=forces)
    stars = state["unwrapped_position"].reshape(50, 26, 3)
    assert list(state["type"][:26]) == [0] + [0, 0, 1, 1, 1] * 5
    np.testing.assert_allclose(np.linalg.norm(stars[:, 1::5] - stars[:, :1], axis=2), 1, atol=1e-7)
    assert state["energy"] == pytest.approx(50 * 10, rel=1e-5)


@pytest.mark.parametrize(("ring", "length"), [(False, 50), (True, 200)])
def test_a_stiff_chain_starts_with_its_persistence(device, ring, length):
    source = {"chains": 10000 // length, "length": length, "ring": ring, "temperature": 2}
    steps = np.diff(
        start(device, [source], forces=[{"angle": "cosine", "k": 10}])["unwrapped_position"].reshape(-1, length, 3),
        axis=1,
    )
    assert (steps[:, 1:] * steps[:, :-1]).sum(2).mean() == pytest.approx(1 / np.tanh(5) - 1 / 5, abs=0.012)


@pytest.mark.parametrize("wall", ["z_max", "ball"])
def test_grafted_chains_stand_on_their_wall_with_anchors_apart(device, wall):
    state = start(
        device,
        [{"chains": 120, "sequence": [["anchor", 1], ["A", 9]], "graft": wall}],
        box={"size": [30] * 3, "periodic": [True, True, False]},
        types={"anchor": {"fixed": True}, "A": {}},
        walls={"ball": {"sphere": {"center": [15] * 3, "radius": 5}}},
    )
    heights = 30 - state["position"][:, 2] if wall == "z_max" else np.linalg.norm(state["position"] - 15, axis=1) - 5
    assert heights.min() > 0.4999
    assert heights[::10].max() < 0.5501
    assert pdist(state["position"][::10]).min() > 0.9999


@pytest.mark.parametrize(("arrange", "count"), [("random", 300), ("lattice", 900)])
def test_molecules_are_turned_copies_that_do_not_overlap(device, arrange, count):
    sources = [{"random": 10, "type": "O"}, {"molecules": count, "template": WATER, "arrange": arrange}]
    state = start(
        device, sources, types=WATER_TYPES, forces=[{"angle": "harmonic", "type": "H-O-H", "k": 2, "theta0": 19.47}]
    )
    waters = state["unwrapped_position"][10:].reshape(count, 3, 3)
    np.testing.assert_allclose([pdist(water) for water in waters], [pdist(WATER["positions"])] * count, atol=1e-7)
    assert state["energy"] == pytest.approx(count * (np.pi / 2) ** 2, rel=1e-5)
    assert list(state["molecule"][10:]) == list(np.arange(1, count + 1).repeat(3))
    assert not cKDTree(state["position"][state["type"] == 0], boxsize=30).query_pairs(2.4 - 1e-6)
    assert abs((waters[:, 1] - waters[:, 0]).mean(0)).max() < 0.12


def test_random_particles_may_overlap_on_request(device):
    positions = start(device, [{"random": 40000, "overlap": True}])["position"]
    assert len(cKDTree(positions, boxsize=30).query_pairs(1)) == pytest.approx(40000**2 / 2 * 4.18879 / 27000, rel=0.02)
