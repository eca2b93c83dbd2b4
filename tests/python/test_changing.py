"""Assigning arrays and setting keys in a run, and resuming after either."""

import copy

import numpy as np
import pytest
from systems import LJ, assert_same, everything, hash_of, scene

import carom

pytestmark = pytest.mark.filterwarnings("ignore::carom.SceneWarning")


def assign(arrays, name, change):
    def act(sim):
        getattr(sim, arrays)[name] = change(getattr(sim, arrays)[name])

    return act


def setting(changes):
    return lambda sim: sim.set(changes)


INFLOW = {
    "box": {"size": [24, 12], "periodic": False},
    "walls": {"x_min": {"inflow": [0.02, 0]}, "x_max": {"pressure": 0}},
    "fluid": {"spacing": 1, "kinematic_viscosity": 0.1, "speed": 0.1, "storage": "half"},
}
CHANGES = {
    "velocity": (scene("liquid"), assign("particles", "velocity", lambda v: v[::-1])),
    "position": (scene("liquid"), assign("particles", "position", lambda x: x + 3)),
    "mass": (scene("liquid"), assign("particles", "mass", lambda m: m + np.arange(len(m)) % 2)),
    "spin": (scene("grains"), assign("particles", "angular_velocity", lambda w: w + 1)),
    "diameter": (scene("grains"), assign("particles", "diameter", lambda d: d - 0.01 * (np.arange(len(d)) % 2))),
    "hard": (scene("events"), assign("particles", "velocity", lambda v: 2 * v)),
    "flow": (scene("fluid"), assign("fields", "velocity", lambda u: -u)),
    "dye": (scene("fluid"), assign("fields", "dye", lambda c: 3 * c[:, ::-1])),
    "immersed": (scene("coupled"), assign("particles", "velocity", lambda v: v + 0.01)),
    "solvent": (scene("coupled"), assign("fields", "velocity", lambda u: u + 0.01)),
    "members": (scene("ensemble"), assign("members", "v", lambda v: -v)),
    "dt": (scene("liquid"), setting({"dynamics.dt": 0.002})),
    "bath": (scene("liquid"), setting({"dynamics.thermostat": {"method": "bussi", "temperature": 2, "tau": 0.1}})),
    "restitution": (scene("events"), setting({"dynamics.restitution": 0.9})),
    "inflow": (scene("fluid", **INFLOW), setting({"walls.x_min.inflow": [0.01, 0], "fluid.speed": 0.05})),
    "parameter": (scene("ensemble"), setting({"g": 2})),
}


@pytest.mark.parametrize("case", CHANGES)
def test_a_change_is_in_the_summary_and_a_checkpoint_after_it_resumes(program, device, case):
    given, change = CHANGES[case]
    ends = {}
    for folder in ["plain", "whole", "broken"]:
        with carom.Simulation(given, device, output=program.folder / folder) as sim:
            sim.advance(steps=30)
            if folder != "plain":
                change(sim)
            sim.advance(steps=10)
            if folder != "broken":
                sim.run()
    program("run", "broken/scene.yaml", "-o", "broken", "--resume", "--device", device)
    for folder in ["plain", "whole", "broken"]:
        summary = carom.load(program.folder / folder).summary
        ends[folder] = (
            summary["state_hash"],
            summary["changed_by_hand"],
            (program.folder / folder / "thermo.csv").read_bytes(),
        )
    assert ends["broken"] == ends["whole"]
    assert ends["whole"][0] != ends["plain"][0]
    assert ends["whole"][1][0]["time"] > 0


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("dynamics", [{"method": "verlet", "dt": 0.002}, {"method": "events"}], ids=["steps", "events"])
def test_an_assigned_state_runs_as_a_scene_that_starts_there(device, dynamics, seed):
    rng = np.random.default_rng(seed)
    d = 2 + seed % 2
    size = rng.uniform(9, 12, d)
    sites = np.stack(np.meshgrid(*[np.arange(5)] * d), -1).reshape(-1, d)
    count = len(sites)

    def draw():
        return {
            "position": rng.permutation(sites + 0.5 + rng.uniform(-0.1, 0.1, sites.shape)) * size / 5,
            "velocity": rng.normal(size=(count, d)),
            "mass": rng.uniform(1, 3, count),
            "diameter": rng.uniform(0.8, 1.2, count) if dynamics["method"] == "events" else np.ones(count),
            "type": rng.integers(2, size=count),
        }

    def start(state):
        keys = {
            "positions": "position",
            "velocities": "velocity",
            "masses": "mass",
            "diameters": "diameter",
            "types": "type",
        }
        forces = [LJ, LJ | {"between": ["A", "B"], "epsilon": 2}] if dynamics["method"] == "verlet" else None
        box = {"size": size, "periodic": periodic}
        source = {key: state[name] for key, name in keys.items()}
        given = scene("liquid", box=box, types={"A": {}, "B": {}}, particles=[source], forces=forces, dynamics=dynamics)
        return carom.Simulation(given | {"run": [{"time": 5}]}, device)

    periodic, first, second = rng.random(d) < 0.5, draw(), draw()
    first["mass"][:] = first["diameter"][:] = 1
    with start(first) as changed, start(second) as direct:
        changed.advance(time=0.1)
        for name in ["position", "velocity", "mass", "diameter", "type"]:
            changed.particles[name] = second[name]
        changed.advance(time=0.3)
        direct.advance(time=0.3)
        # The two sum their forces in different orders, in single precision.
        for name in second:
            np.testing.assert_allclose(changed.particles[name], direct.particles[name], atol=2e-4, err_msg=name)
        assert changed.thermo["total_energy"] == pytest.approx(direct.thermo["total_energy"], rel=1e-5)


@pytest.mark.parametrize(
    ("name", "arrays", "array"),
    [
        ("grains", "particles", "position"),
        ("liquid", "particles", "unwrapped_position"),
        ("fluid", "fields", "velocity"),
        ("fluid", "fields", "pressure"),
    ],
)
def test_giving_an_array_back_keeps_the_history_of_contacts_and_the_stress_of_a_flow(device, name, arrays, array):
    with carom.Simulation(scene(name), device) as sim, carom.Simulation(scene(name), device) as untouched:
        sim.advance(steps=150)
        assign(arrays, array, lambda values: values)(sim)
        sim.advance(steps=20)
        untouched.advance(steps=150)
        if name == "grains":
            # As at the start of a stage, damping then sees the velocities of a whole step, not those of half a one.
            untouched.set({"dynamics.dt": 0.001})
        untouched.advance(steps=20)
        expected = everything(untouched)
        for key, values in everything(sim).items():
            # Rounding in single precision; the pressure of this flow is nothing else.
            np.testing.assert_allclose(
                values, expected[key], atol=1e-4 * np.abs(expected[key]).max() + 1e-8, err_msg=key
            )


def test_an_assigned_shear_wave_and_dye_decay_at_their_rates(device):
    fluid = {"spacing": 1, "kinematic_viscosity": 0.1, "dt": 1, "scalars": {"dye": {"diffusivity": 0.05}}}
    with carom.Simulation(
        {"carom": 1, "box": {"size": [8, 64]}, "fluid": fluid, "run": [{"steps": 999}]}, device
    ) as sim:
        sim.advance(steps=7)
        k = 2 * np.pi / 64
        wave = np.sin(k * sim.fields.coordinates()[1])
        sim.fields["velocity"] = np.stack([0.01 * wave, 0 * wave], -1)
        sim.fields["dye"] = 5 + wave
        sim.advance(steps=500)
        # The grid's error goes as k^2 / 12, which is 8e-4.
        np.testing.assert_allclose(sim.fields["velocity"][..., 0], 0.01 * wave * np.exp(-0.1 * k * k * 500), atol=2e-5)
        np.testing.assert_allclose(sim.fields["dye"], 5 + wave * np.exp(-0.05 * k * k * 500), atol=1e-3)


def test_members_go_on_from_assigned_values(device):
    rates = np.random.default_rng(4).uniform(0.5, 2, 5000)
    ensemble = {"rates": {"x": "-k*x"}, "variables": {"x": 1}, "vary": {"k": rates}}
    with carom.Simulation({"carom": 1, "ensemble": ensemble, "run": [{"time": 2}]}, device) as sim:
        sim.advance(time=0.5)
        sim.members["x"] += 1
        sim.run()
        np.testing.assert_array_equal(sim.members["k"], rates)
        np.testing.assert_allclose(sim.members["x"], np.exp(-2 * rates) + np.exp(-1.5 * rates), rtol=1e-4)


def poisoned(value):
    def change(values):
        values = values.astype(float)
        values.flat[7] = value
        return values

    return change


@pytest.mark.parametrize(
    ("name", "act", "error", "words"),
    [
        ("liquid", assign("particles", "velocity", lambda v: v[1:]), ValueError, r"\(255, 3\); give one of \(256, 3\)"),
        ("liquid", assign("particles", "velocity", lambda v: v.T), ValueError, "shape"),
        ("liquid", assign("particles", "velocity", lambda v: v.reshape(1, 1, 1, 1, 256, 3)), ValueError, "6 axes"),
        ("liquid", assign("particles", "velocity", lambda v: v + 1j), TypeError, "complex"),
        ("liquid", assign("particles", "velocity", lambda v: v.astype(str)), TypeError, "real numbers"),
        ("liquid", assign("particles", "velocity", lambda v: None), TypeError, "NoneType"),
        ("liquid", assign("particles", "velocity", poisoned(np.nan)), ValueError, r"nan at \(2, 1\)"),
        ("liquid", assign("particles", "velocity", poisoned(1e300)), ValueError, "particle 2"),
        ("liquid", assign("particles", "position", poisoned(1e20)), ValueError, "billion boxes"),
        ("liquid", assign("particles", "mass", poisoned(0)), ValueError, "mass of 0"),
        ("liquid", assign("particles", "type", poisoned(1)), ValueError, "from 0 to 0"),
        ("liquid", assign("particles", "id", lambda ids: ids), ValueError, "cannot change"),
        ("liquid", assign("particles", "charge", lambda q: q), ValueError, "no charges"),
        ("liquid", assign("box", "size", lambda size: size), ValueError, "cannot be assigned"),
        ("liquid", assign("fields", "velocity", lambda u: u), KeyError, "none here"),
        ("grains", assign("particles", "position", poisoned(-1)), ValueError, "outside a face"),
        ("events", assign("particles", "position", lambda x: x / 2), ValueError, "overlap"),
        ("fluid", assign("fields", "velocity", lambda u: u + 1), ValueError, "higher `speed`"),
        ("fluid", assign("fields", "dye", poisoned(np.inf)), ValueError, "finite"),
        ("fluid", assign("fields", "solid", lambda solid: solid), ValueError, "cannot be assigned"),
        ("ensemble", assign("members", "k", lambda k: k), ValueError, "no variable"),
        ("liquid", setting({"dynamics.dt": 0.001, "forces.0.cutof": 2}), carom.SceneError, "did you mean 'cutoff'"),
        ("liquid", setting({"forces.0.cutoff": 9}), carom.SceneError, "cutoff"),
        ("liquid", setting({"box.size": [9, 9, 9]}), carom.SceneError, "initial state"),
        ("liquid", setting({"dynamics": {"method": "minimize"}}), carom.SceneError, "would change how"),
        ("events", setting({"dynamics": {"method": "verlet", "dt": 0.01}}), carom.SceneError, "would change how"),
    ],
)
def test_a_bad_change_raises_and_leaves_the_run_as_it_was(device, name, act, error, words):
    with carom.Simulation(scene(name), device) as sim, carom.Simulation(scene(name), device) as untouched:
        sim.advance(steps=10)
        with pytest.raises(error, match=words):
            act(sim)
        sim.run()
        untouched.run()
        assert_same(everything(sim), everything(untouched))
        assert sim.summary["changed_by_hand"] == []


@pytest.mark.parametrize("form", [np.float32, np.int16, ">f8", np.float16, np.asfortranarray, np.ndarray.tolist])
def test_any_form_of_array_is_taken(device, form):
    values = (np.arange(768) % 5 - 2.0).reshape(256, 3)[::-1]
    with carom.Simulation(scene("liquid"), device) as sim:
        sim.particles["velocity"] = (
            form(values) if form in [np.asfortranarray, np.ndarray.tolist] else values.astype(form)
        )
        np.testing.assert_array_equal(sim.particles["velocity"], values)


def test_a_key_that_is_set_acts_as_in_a_stage(device):
    changes = {"dynamics.dt": 0.002, "forces.0.epsilon": 2}
    with carom.Simulation(scene("liquid", run=[{"steps": 60}, {"steps": 140, "set": changes}]), device) as staged:
        staged.run()
        with carom.Simulation(scene("liquid", run=[{"steps": 200}]), device) as sim:
            sim.advance(steps=60)
            sim.set(changes)
            sim.run()
            assert sim.time == pytest.approx(staged.time)
            assert hash_of(sim) == hash_of(staged)


def test_many_changes_keep_the_summary_short(device):
    with carom.Simulation(scene("liquid", run=[{"steps": 999}]), device) as sim:
        for k in range(300):
            sim.set({"forces.0.epsilon": 1 + k / 1000})
            sim.particles["velocity"] *= 0.999
            sim.advance(steps=1)
        changes = sim.summary["changed_by_hand"]
    assert len(changes) == 100
    assert changes[1] == {"change": "assigned particles.velocity", "time": 0, "until": pytest.approx(299 * 0.005)}
    assert changes[-1]["change"] == "forces.0.epsilon=1.299"


def piston(displacement):
    walls = {"x_max": {"displacement": displacement}}
    gas = {"particles": [{"random": 10, "temperature": 1}], "dynamics": {"method": "verlet", "dt": 0.01}}
    box = {"size": [10, 10], "periodic": False}
    return carom.Simulation(
        {"carom": 1, "parameters": {"u": 0.3}, "box": box, "walls": walls, "run": [{"time": 20}]} | gas
    )


def test_a_wall_whose_displacement_is_removed_is_held():
    sim = piston(["-u*t", 0])
    sim.advance(time=10)
    sim.set({"walls.x_max.displacement": None})
    sim.advance(time=5)
    assert sim.thermo["volume"] == pytest.approx(70)


def test_a_change_that_would_make_a_wall_jump_is_refused():
    sim = piston(["-u*t", 0])
    sim.advance(time=10)
    with pytest.raises(carom.SceneError, match="'x_max' would jump by 2"):
        sim.set({"u": 0.1})
    sim.set({"u": 0.1, "walls.x_max.displacement": ["-3 - u*(t - 10)", 0]})
    sim.run()
    assert sim.thermo["volume"] == pytest.approx(60)


@pytest.mark.parametrize("change", [1e-6, -1e-6])
def test_a_ramp_of_dt_leaves_a_stage_its_time(change):
    sim = carom.Simulation(scene("liquid", forces=[], run=[{"time": 3}]))
    while not sim.ended:
        sim.set({"dynamics.dt": 0.003 + change * sim.step})
        sim.advance(steps=1)
    assert sim.time == pytest.approx(3, abs=0.004)


def test_the_pressure_of_hard_spheres_is_that_since_the_last_reading():
    sim = carom.Simulation(scene("events", run=[{"time": 1e6}]))
    sim.advance(time=20)
    before = sim.thermo["pressure"]
    sim.particles["velocity"] *= 2
    sim.advance(time=10)
    assert sim.thermo["pressure"] == sim.thermo["pressure"] == pytest.approx(4 * before, rel=0.05)


def test_an_open_end_has_thermo_rows(tmp_path):
    with carom.Simulation(scene("liquid", forces=[], run=[{"steps": 1e12}]), output=tmp_path / "out") as sim:
        sim.advance(steps=3e3)
    assert carom.load(tmp_path / "out").thermo["step"].tolist() == [0, 1000, 2000, 3000]


def test_a_loop_of_changes_keeps_its_memory():
    def resident():
        with open("/proc/self/statm") as pages:
            return int(pages.read().split()[1]) * 4096

    sim = carom.Simulation(scene("liquid", run=[{"steps": 1e12}]))
    sizes = []
    for step in range(3000):
        sim.set({"dynamics.dt": 0.001 + 1e-9 * step})
        sizes.append(resident())
    assert np.median(np.diff(sizes[::200])) < 200 * 500


def test_attributes_and_copies_are_refused_with_the_right_form():
    sim = carom.Simulation(scene("liquid"))
    with pytest.raises(AttributeError, match=r"\['velocity'\] = values"):
        sim.particles.velocity = 0
    with pytest.raises(AttributeError, match="change a key with set"):
        sim.dt = 0.1
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.copy(sim)


def test_atoms_keep_their_images():
    sim = carom.Simulation(scene("liquid"))
    sim.particles["unwrapped_position"] += 20
    again = carom.Simulation(scene("liquid", particles=[{"file": sim.particles.to_ase()}]))
    np.testing.assert_allclose(again.particles["unwrapped_position"], sim.particles["unwrapped_position"], atol=1e-6)
