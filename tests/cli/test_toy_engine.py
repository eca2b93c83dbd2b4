"""An engine that is one file and one row, tests/toy_engine.c, gets all that the run loop gives the others."""

import csv

import numpy as np
import pytest

OSCILLATOR = {
    "parameters": "{w: 2, n: 300}",
    "oscillator": "{omega: w, dt: 0.01}",
    "dynamics": None,
    "run": "[{steps: 200}, {steps: n, set: {oscillator.dt: 0.005}}]",
    "output": "[{thermo: thermo.csv, every: 50}]",
}


@pytest.fixture
def toy(carom):
    carom.program = carom.program.parent / "tests/carom_with_toy"
    return carom


def verlet_displacement(omega, dt, steps):
    """From rest, velocity Verlet follows a cosine exactly, at a shifted frequency."""
    return np.cos(2 * np.arcsin(omega * dt / 2) * steps)


def test_it_has_stages_thermo_and_averages(toy):
    results = toy.run(**OSCILLATOR)
    thermo = results.thermo()
    assert list(thermo) == ["step", "time", "displacement", "energy"]
    assert thermo["step"].tolist() == list(range(0, 501, 50))
    assert thermo["time"][-1] == pytest.approx(2 + 1.5)
    assert thermo["displacement"][:5] == pytest.approx(verlet_displacement(2, 0.01, thermo["step"][:5]), abs=1e-12)
    # The energy swings by (omega dt)^2 / 4 of itself.
    assert [stage["averages"]["energy"]["mean"] for stage in results.summary["stages"]] == pytest.approx([2, 2], 1e-4)
    assert "stage      stage2: 300 steps of 0.005" in toy("check", "scene.yaml").stdout


def test_until_ends_its_stage(toy):
    results = toy.run(**OSCILLATOR | {"parameters": "{w: 1}", "run": "[{time: 50, until: displacement < -0.9}]"})
    assert results.summary["stages"][0]["steps"] == 300


def test_it_resumes_with_the_same_bits(toy):
    whole = toy.run(**OSCILLATOR)
    toy("run", "scene.yaml", "-o", "parts", "--set", "n=70")
    assert "Going on from time 2.35" in toy("run", "scene.yaml", "-o", "parts", "--resume").stderr
    assert (toy.folder / "parts/thermo.csv").read_text() == (whole.folder / "thermo.csv").read_text()
    assert whole.summary["state_hash"] in (toy.folder / "parts/summary.json").read_text()


def test_it_can_be_swept(toy):
    toy("sweep", toy.scene(**OSCILLATOR), "-o", "swept", "--vary", "w=1,2,3")
    with (toy.folder / "swept/sweep.csv").open() as file:
        energies = [float(row["energy"]) for row in csv.DictReader(file)]
    assert energies == pytest.approx([0.5, 2, 4.5], 3e-4)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"oscillator": "{omga: 1, dt: 0.01}"}, "did you mean 'omega'?"),
        ({"box": "{size: [1, 1]}"}, "'box' has no use with `oscillator`"),
        ({"particles": "[{random: 1}]"}, "'particles' has no use with `oscillator`"),
        ({"output": "[{trajectory: out.xyz}]"}, "write `thermo` instead"),
        ({"output": "[{image: out.png}]"}, "write `thermo` instead"),
        ({"run": "[{steps: 1, until: {steady: 1e-3}}]"}, "give a formula"),
        ({"oscillator": None}, "add `particles` or `oscillator` or `ensemble` or `grid` or `photons` or `fluid`"),
    ],
)
def test_what_it_cannot_do_is_refused(toy, keys, message):
    assert message in toy.refusal(**OSCILLATOR | keys)


def test_its_key_takes_no_name_from_parameters(toy, liquid):
    toy("check", toy.scene(**liquid, parameters="{oscillator: 1, energy: 2}"))
