"""Forces that a function gives."""

import numpy as np
import pytest
from systems import LJ, VERLET, assert_same, everything, hash_of, lj_from_numpy, pair_terms, scene

import carom

pytestmark = pytest.mark.filterwarnings("ignore::carom.SceneWarning")

BATH = {"method": "nose_hoover", "temperature": 1, "tau": 0.5}
DYNAMICS = {
    "verlet": VERLET,
    "symplectic4": {"method": "symplectic4", "dt": 0.005},
    "langevin": VERLET | {"thermostat": BATH | {"method": "langevin"}},
    "barostat": VERLET | {"thermostat": BATH, "barostat": {"pressure": 1, "tau": 2}},
    "brownian": {"method": "brownian", "dt": 1e-4, "temperature": 1, "drag": 1},
}


def assert_follows(sim, built_in):
    sim.advance(steps=100)
    built_in.advance(steps=100)
    # Rounding in single precision, which has grown for half a unit of time.
    np.testing.assert_allclose(sim.particles["unwrapped_position"], built_in.particles["unwrapped_position"], atol=2e-4)
    for column in ["temperature", "potential_energy", "pressure", "pressure_xy", "volume"]:
        assert sim.thermo[column] == pytest.approx(built_in.thermo[column], rel=2e-4, abs=2e-3), column


@pytest.mark.parametrize("method", DYNAMICS)
def test_lennard_jones_from_numpy_follows_the_built_in_one(device, method):
    given = scene("liquid", dynamics=DYNAMICS[method])
    with carom.Simulation(given, device) as built_in, carom.Simulation(given | {"forces": None}, device) as sim:
        sim.add_force(lj_from_numpy, cutoff=2.5)
        assert_follows(sim, built_in)


def cupy_force(state):
    import cupy
    import cupyx

    force, energy, virial = pair_terms(cupy.from_dlpack(state.pairs.device("separation")))
    forces = cupy.zeros((state.particles.count, 3))
    cupyx.scatter_add(forces, cupy.from_dlpack(state.pairs.device("i")), force)
    return forces, energy, virial


def torch_force(state):
    import torch

    i, j, separation = (torch.from_dlpack(state.pairs.device(name)) for name in ["i", "j", "separation"])
    separation = separation.float().requires_grad_()
    energy = pair_terms(separation)[1]
    (slope,) = torch.autograd.grad(energy, separation)
    forces = slope.new_zeros(state.particles.count, 3).index_add_(0, i, slope).index_add_(0, j, -slope)
    return forces, energy.detach(), -separation.detach().T @ slope


@pytest.mark.parametrize(("library", "function"), [("cupy", cupy_force), ("torch", torch_force)])
def test_lennard_jones_on_the_device_follows_the_built_in_one(device, library, function):
    pytest.importorskip(library)
    with (
        carom.Simulation(scene("liquid"), device) as built_in,
        carom.Simulation(scene("liquid", forces=None), device) as sim,
    ):
        if library == "cupy" and sim.device == "cpu":
            pytest.skip("CuPy needs a GPU")
        sim.add_force(function, cutoff=2.5)
        assert_follows(sim, built_in)


@pytest.mark.parametrize("seed", range(12))
def test_the_pairs_are_all_those_within_the_cutoff(device, seed):
    rng = np.random.default_rng(seed)
    d, cutoff = 2 + seed % 2, rng.uniform(0.5, 3)
    box = {"size": rng.uniform(9, 14, d)}
    box |= {"tilt": rng.uniform(-0.3, 0.3, 2 * d - 3)} if seed % 3 == 0 else {"periodic": rng.random(d) < 0.5}
    soft = {"pair": "dpd", "a": 5, "gamma": 0, "temperature": 0, "cutoff": 1}
    particles, forces = [
        ([{"random": 40, "temperature": 2}], None),
        (
            [{"chains": 8, "length": 6, "temperature": 2}],
            [soft | {"exclude": ["bonds"]}, {"bond": "harmonic", "k": 9, "r0": 1}],
        ),
        (
            [{"random": 2, "diameter": 3}, {"random": 50, "diameter": 0.5, "temperature": 2}],
            [{"contact": "hooke", "stiffness": 1e3}],
        ),
        ([{"random": 40, "temperature": 2, "rate": 40}], [soft]),
    ][seed // 3]
    walls = None
    if seed // 3 == 3:
        box = {"size": box["size"], "periodic": False}
        walls = {"x_min": {"absorb": True}}
    counts = []

    def compare(state):
        x, edges, periodic = state.particles["position"], state.box["edges"], state.box["periodic"]
        separations = x - x[:, None]
        separations -= np.round(separations @ np.linalg.inv(edges)) * periodic @ edges
        distances = np.linalg.norm(separations, axis=-1) + 99 * np.eye(len(x))
        i, j = state.pairs["i"], state.pairs["j"]
        listed = np.zeros(distances.shape, int)
        np.add.at(listed, (i, j), 1)
        is_clear = np.abs(distances - cutoff) > 1e-5
        np.testing.assert_array_equal(listed[is_clear], (distances < cutoff)[is_clear])
        np.testing.assert_allclose(state.pairs["separation"], separations[i, j], atol=1e-5)
        assert (np.diff(i) >= 0).all()
        counts.append(len(i))
        return 0 * x

    with carom.Simulation(scene("liquid", box=box, walls=walls, particles=particles, forces=forces), device) as sim:
        sim.add_force(compare, cutoff=cutoff)
        sim.run()
    assert len(counts) > 200
    assert max(counts) > 0


@pytest.mark.parametrize("name", ["liquid", "grains", "coupled"])
def test_outside_forces_add_up_to_the_scenes_own(device, name):
    push = np.array([1e-3, -2e-3, 3e-3][: 2 if name == "grains" else 3]) * (1 if name == "coupled" else 300)
    with carom.Simulation(scene(name), device) as sim:
        for share in [0.25, 0.75]:
            sim.add_force(
                lambda s, f=share * push: (np.tile(f, (s.particles.count, 1)), -s.particles["unwrapped_position"] @ f)
            )
        with carom.Simulation(scene(name), device) as built_in:
            built_in.set({"forces": [*scene(name).get("forces", []), {"force": push}]})
            assert_follows(sim, built_in)


def test_the_minimiser_finds_the_least_of_a_function(device):
    with carom.Simulation(
        scene("liquid", forces=None, dynamics={"method": "minimize"}, run=[{"steps": 999}]), device
    ) as sim:
        goal = sim.particles["position"] + np.random.default_rng(5).uniform(-0.3, 0.3, (256, 3))
        sim.add_force(lambda state: goal - state.particles["unwrapped_position"])
        sim.run()
        np.testing.assert_allclose(sim.particles["unwrapped_position"], goal, atol=1e-3)


class Trap:
    def __init__(self, fails_at=None, failure=None):
        self.steps, self.fails_at, self.failure = [], fails_at, failure

    def __call__(self, state):
        x = state.particles["unwrapped_position"]
        if state.step == self.fails_at:
            return self.failure(x)
        self.steps.append(state.step)
        return -x - 0.1 * state.particles["velocity"], (x**2).sum() / 2


def test_it_is_called_once_for_each_step_however_the_run_is_read(device):
    with carom.Simulation(scene("liquid"), device) as sim:
        sim.add_force(trap := Trap())
        while not sim.ended:
            everything(sim), sim.thermo
            sim.advance(steps=1)
    assert trap.steps == list(range(201))


def raising(error):
    def fail(_x):
        raise error

    return fail


@pytest.mark.parametrize("step", [1, 37, 60, 200])
@pytest.mark.parametrize(
    ("failure", "error"),
    [
        (raising(ZeroDivisionError("mine")), ZeroDivisionError),
        (raising(KeyboardInterrupt()), KeyboardInterrupt),
        (lambda x: x[1:], ValueError),
        (lambda x: x * np.nan, ValueError),
        (lambda x: (x, np.inf), ValueError),
        (lambda x: (x, 0, np.eye(2)), ValueError),
        (lambda x: None, TypeError),
    ],
)
def test_a_failure_raises_and_the_run_goes_on_as_if_it_had_not_been(device, tmp_path, failure, error, step):
    with carom.Simulation(scene("liquid"), device, output=tmp_path / "whole") as whole:
        whole.add_force(Trap())
        whole.run()
        with carom.Simulation(scene("liquid"), device, output=tmp_path / "broken") as sim:
            sim.add_force(trap := Trap(step, failure))
            for _ in range(2):
                with pytest.raises(error):
                    sim.run()
                assert (sim.step, sim.ended) == (step, False)
                assert np.isfinite([*sim.thermo.values(), *sim.particles["velocity"].flat]).all()
            trap.fails_at = None
            sim.run()
            assert hash_of(sim) == hash_of(whole)
    assert_same(carom.load(tmp_path / "broken").thermo, carom.load(tmp_path / "whole").thermo)


def test_one_that_fails_at_once_is_not_added_and_one_can_be_removed(device):
    with carom.Simulation(scene("liquid"), device) as sim, carom.Simulation(scene("liquid"), device) as untouched:
        with pytest.raises(ZeroDivisionError):
            sim.add_force(lambda state: 1 / 0)
        sim.advance(steps=20)
        untouched.advance(steps=20)
        assert hash_of(sim) == hash_of(untouched)
        force = sim.add_force(trap := Trap(25, raising(OSError())))
        with pytest.raises(OSError, match=r"^$"):
            sim.run()
        force.remove()
        sim.run()
        assert trap.steps == list(range(20, 25))
        assert [change["change"] for change in sim.summary["changed_by_hand"]] == ["added a force", "removed a force"]


def test_a_function_cannot_drive_its_own_simulation(device):
    with carom.Simulation(scene("liquid"), device) as sim:
        x = sim.particles["position"]
        acts = [
            sim.run,
            sim.close,
            sim.stop,
            sim.image,
            lambda: sim.thermo,
            lambda: sim.summary,
            lambda: sim.set({"a": 1}),
        ]
        for act in [*acts, lambda: sim.add_force(print), lambda: sim.particles.__setitem__("position", x)]:
            with pytest.raises((ValueError, carom.RunError), match=r"between steps|within its own step"):
                sim.add_force(lambda state, act=act: act())
        sim.run()
        assert sim.step == 200


def test_what_a_force_cannot_serve_is_refused(device):
    for name in ["events", "fluid", "ensemble"]:
        with (
            carom.Simulation(scene(name), device) as sim,
            pytest.raises(ValueError, match="no particles that feel forces"),
        ):
            sim.add_force(print)
    with carom.Simulation(scene("liquid", dynamics=DYNAMICS["barostat"]), device) as sim:
        with pytest.raises(ValueError, match="half the box"):
            sim.add_force(lj_from_numpy, cutoff=4)
        with pytest.raises(KeyError, match="only a force with a `cutoff` has pairs"):
            sim.add_force(lj_from_numpy)
        with pytest.raises(carom.RunError, match="barostat needs the virial"):
            sim.add_force(lambda state: lj_from_numpy(state)[:2], cutoff=2.5)
    with (
        carom.Simulation(scene("liquid"), device) as sim,
        pytest.warns(carom.SceneWarning, match="pressure leaves it out"),
    ):
        sim.add_force(lambda state: lj_from_numpy(state)[0], cutoff=2.5)


def test_a_resumed_run_needs_its_forces_and_goes_on_with_the_same_bits(program, device):
    def start(folder, **options):
        return carom.Simulation(
            scene("liquid", forces=[LJ | {"cutoff": 1.5}]), device, output=program.folder / folder, **options
        )

    for folder, steps in [("whole", 200), ("broken", 77)]:
        with start(folder) as sim:
            sim.add_force(lj_from_numpy, cutoff=2.5)
            sim.add_force(Trap())
            sim.advance(steps=steps)
    assert (
        "from a program's function" in program("run", "broken/scene.yaml", "-o", "broken", "--resume", status=2).stderr
    )
    start("broken", resume=True).close()
    with start("broken", resume=True) as sim:
        for act in [sim.run, lambda: sim.thermo, lambda: sim.thermo, sim.stop]:
            with pytest.raises(carom.RunError, match="had 2 forces"):
                act()
        with pytest.raises(ValueError, match="cutoff of 2.5"):
            sim.add_force(Trap())
        sim.add_force(lj_from_numpy, cutoff=2.5)
        sim.add_force(Trap())
        sim.run()
    whole, broken = (carom.load(program.folder / folder) for folder in ["whole", "broken"])
    assert broken.summary["state_hash"] == whole.summary["state_hash"]
    assert_same(broken.thermo, whole.thermo)
