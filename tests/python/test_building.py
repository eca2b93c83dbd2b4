"""Scenes that hold arrays, and frames of other libraries."""

import json

import ase.build
import gsd.hoomd
import numpy as np
import pytest
from systems import CHANNEL, VERLET, hash_of, scene

import carom

pytestmark = pytest.mark.filterwarnings("ignore::carom.SceneWarning")


def chains(count, seed=0):
    """Straight ones of three beads, on a grid."""
    rng = np.random.default_rng(seed)
    side = int(np.ceil(count ** (1 / 2)))
    starts = np.stack(np.meshgrid(np.arange(side), np.arange(side), [0]), -1).reshape(-1, 3)[:count] * 1.5
    first = 3 * np.arange(count)[:, None]
    source = {
        "positions": (starts[:, None] + np.outer([0, 1.1, 2.2], [0, 0, 1])).reshape(-1, 3),
        "velocities": rng.normal(size=(3 * count, 3)).astype(np.float32),
        "types": rng.integers(2, size=3 * count, dtype=np.uint8),
        "masses": rng.uniform(1, 2, 3 * count),
        "diameters": rng.uniform(0.5, 1, 3 * count),
        "charges": rng.normal(size=3 * count),
        "bonds": {"stiff": first + np.array([0, 1]), "soft": first + np.array([1, 2])},
        "angles": first + np.array([0, 1, 2]),
    }
    forces = [
        {"bond": "harmonic", "type": "stiff", "k": 30, "r0": 1},
        {"bond": "harmonic", "type": "soft", "k": 10, "r0": 1},
        {"angle": "harmonic", "k": 2, "theta0": 90},
    ]
    box = {"size": np.array([1.5 * side + 6, 1.5 * side + 6, 9])}
    return scene(
        "liquid", box=box, types={"C": {}, "bead": {"mass": 9, "charge": 1}}, particles=[source], forces=forces
    )


@pytest.mark.parametrize("count", [5, 2500])
def test_arrays_make_a_system_that_its_folder_repeats(program, device, count):
    given = chains(count)
    source = given["particles"][0]
    with carom.Simulation(given, device, output=program.folder / "out") as sim:
        for name, key in [
            ("mass", "masses"),
            ("diameter", "diameters"),
            ("charge", "charges"),
            ("type", "types"),
            ("velocity", "velocities"),
        ]:
            np.testing.assert_array_equal(sim.particles[name], source[key])
        np.testing.assert_allclose(sim.particles["unwrapped_position"], source["positions"], atol=1e-9)
        assert sim.thermo["potential_energy"] == pytest.approx(count * (20 * 0.1**2 + (np.pi / 2) ** 2), rel=1e-4)
        sim.advance(steps=50)
    with carom.Simulation(given, device, output=program.folder / "out", resume=True) as sim:
        assert sim.step == 50
        sim.run()
        assert program.run_file("out/scene.yaml").summary["state_hash"] == hash_of(sim)
    source["masses"][3] += 1
    with pytest.raises(carom.SceneError, match=r"masses.*(was|has changed)"):
        carom.Simulation(given, device, output=program.folder / "out", resume=True)


def test_an_array_serves_wherever_a_list_or_a_number_does(device):
    listed = scene("liquid", box={"size": [8, 8, 8], "periodic": [True, True, False]})
    arrays = scene("liquid", box={"size": np.full(3, 8), "periodic": np.array([True, True, False])}, seed=np.int64(1))
    with (
        carom.Simulation(listed, device) as first,
        carom.Simulation(arrays, device, {"dynamics.dt": np.float64(0.005)}) as second,
    ):
        first.run()
        second.run()
        assert hash_of(first) == hash_of(second)


@pytest.mark.parametrize("count", [5, 2500])
@pytest.mark.parametrize(
    ("key", "change", "words"),
    [
        ("positions", lambda x: x[:, :2], "positions.*3"),
        ("positions", lambda x: x * np.nan, "positions.*(?i:nan)"),
        ("positions", lambda x: x + 1j, "positions.*complex"),
        ("velocities", lambda v: v[1:], "velocities"),
        ("types", lambda types: types + 1, "'types' holds 2"),
        ("types", lambda types: np.array(["C", "D"])[types], "no type 'D'"),
        ("masses", lambda m: -m, "'masses' holds -"),
        ("angles", lambda angles: angles + 1, "count them from 0"),
        ("angles", lambda angles: angles // 3, "names one particle twice"),
    ],
)
def test_a_bad_array_is_refused_by_its_key(device, key, change, words, count):
    given = chains(count)
    given["particles"][0][key] = change(given["particles"][0][key])
    with pytest.raises(carom.SceneError, match=words):
        carom.Simulation(given, device)


@pytest.mark.parametrize("spacing", [1, 0.125])
def test_fields_and_a_mesh_from_arrays_are_those_of_formulas_and_a_shape(device, spacing):
    corners = np.array([[x, y, z] for x in [8, 14] for y in [4, 8] for z in [0, 1]])
    faces = [
        [0, 1, 3],
        [0, 3, 2],
        [4, 6, 7],
        [4, 7, 5],
        [0, 4, 5],
        [0, 5, 1],
        [2, 3, 7],
        [2, 7, 6],
        [0, 2, 6],
        [0, 6, 4],
        [1, 5, 7],
        [1, 7, 3],
    ]

    def start(wall, velocity, pressure, dye):
        keys = {"velocity": velocity, "pressure": pressure, "scalars": {"dye": {"diffusivity": 0.01, "initial": dye}}}
        fluid = CHANNEL["fluid"] | keys | {"spacing": spacing, "dt": spacing**2}
        return carom.Simulation(scene("fluid", fluid=fluid, walls={"bar": wall}), device)

    with start({"block": {"min": [8, 4], "max": [14, 8]}}, ["y/1024", "-x/4096"], "x/65536", "x*y") as written:
        x, y = written.fields.coordinates()
        velocity = np.asfortranarray(np.stack([y / 1024, -x / 4096], -1))
        with start({"mesh": {"vertices": corners, "faces": np.array(faces)}}, velocity, x / 65536, x * y) as given:
            for sim in [written, given]:
                sim.advance(steps=30)
            for name, values in written.fields.items():
                np.testing.assert_allclose(given.fields[name], values, atol=1e-5 * np.abs(values).max(), err_msg=name)


@pytest.mark.parametrize(
    ("save", "words"),
    [
        (lambda path, x: np.save(path, np.asfortranarray(x)), None),
        (lambda path, x: np.save(path, x.astype(np.int16)), None),
        (lambda path, x: np.save(path, x.astype(">f8")), "little-endian"),
        (lambda path, x: np.save(path, x.astype(object)), "little-endian"),
        (lambda path, x: np.savetxt(path, x), "not a whole NPY file"),
        (lambda path, x: (np.save(path, x), path.write_bytes(path.read_bytes()[:-8])), "cut off"),
        (lambda path, x: np.save(path, x.ravel()), r"shape \(12,\); give one of \(12, 3\)"),
    ],
)
def test_a_scene_file_reads_what_numpy_has_saved(device, tmp_path, save, words):
    points = np.arange(12.0).reshape(4, 3)
    save(tmp_path / "x.npy", points)
    given = scene("liquid", box={"size": [20] * 3}, particles=[{"positions": {"file": "x.npy"}}])
    (tmp_path / "scene.yaml").write_text(json.dumps(given))
    if words:
        with pytest.raises(carom.SceneError, match=rf"scene.yaml:1:\d+: .*{words}"):
            carom.Simulation(tmp_path / "scene.yaml", device)
    else:
        np.testing.assert_allclose(
            carom.Simulation(tmp_path / "scene.yaml", device).particles["position"], points, atol=1e-9
        )


def test_a_frame_goes_to_gsd_and_back(device):
    given = chains(9)
    with carom.Simulation(given, device) as sim:
        sim.advance(steps=40)
        frame = sim.particles.to_gsd()
        assert isinstance(frame, gsd.hoomd.Frame)
        assert (frame.bonds.N, frame.bonds.types, frame.particles.types) == (18, ["stiff", "soft"], ["C", "bead"])
        with carom.Simulation(given | {"box": None, "types": None, "particles": [{"file": frame}]}, device) as again:
            # GSD holds single precision.
            assert again.thermo["total_energy"] == pytest.approx(sim.thermo["total_energy"], rel=1e-5)


@pytest.mark.parametrize("name", ["liquid", "grains"])
def test_a_frame_goes_to_ase_and_back(device, name):
    with carom.Simulation(scene(name), device) as sim:
        sim.advance(steps=40)
        atoms = sim.particles.to_ase()
        assert atoms.get_kinetic_energy() == pytest.approx(sim.thermo["kinetic_energy"])
        with carom.Simulation(scene(name, box=None, particles=[{"file": atoms}]), device) as again:
            for key in ["position", "velocity", "mass", "diameter"]:
                np.testing.assert_allclose(again.particles[key], sim.particles[key], atol=1e-11, err_msg=key)
            np.testing.assert_array_equal(again.box["periodic"], sim.box["periodic"])


def test_a_crystal_of_ase_has_the_energy_that_ase_finds(device):
    from ase.calculators.lj import LennardJones

    atoms = ase.build.bulk("Ar", a=5.26).repeat(7)
    atoms.rattle(0.1, seed=1)
    atoms.calc = LennardJones(sigma=3.4, epsilon=0.0104, rc=8.5)
    force = {"pair": "lj", "sigma": 3.4, "epsilon": 0.0104, "cutoff": 8.5, "shift": "energy"}
    with carom.Simulation(scene("liquid", particles=[{"file": atoms}], forces=[force], dynamics=VERLET), device) as sim:
        assert sim.thermo["potential_energy"] == pytest.approx(atoms.get_potential_energy(), rel=1e-5)
        back = sim.particles.to_ase()
    back.calc = atoms.calc
    assert back.get_chemical_formula() == "Ar343"
    assert back.get_potential_energy() == pytest.approx(
        LennardJones(sigma=3.4, epsilon=0.0104, rc=8.5).get_potential_energy(atoms)
    )
