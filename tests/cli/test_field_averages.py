"""Time means and fluctuations of fields, against NumPy's over the same samples, and against exact ones."""

import numpy as np
import pytest
from reading import images

STRESS_PAIRS = [(0, 0), (1, 1), (2, 2), (0, 1), (1, 2), (0, 2)]


def run(carom, **keys):
    return carom.run(dynamics=None, **keys)


def eddies(dimensions, storage="float"):
    """An unsteady flow past a ball, with a scalar."""
    velocity = ["0.04*sin(y)", "0.03*cos(x)", "0.02*sin(x + y)"][:dimensions]
    return {
        "box": {"size": [13, 11, 7][:dimensions]},
        "walls": {"ball": {"sphere": {"center": [6, 5, 3][:dimensions], "radius": 2.6}}},
        "fluid": {"spacing": 1, "dt": 0.5, "density": 7, "kinematic_viscosity": 0.05, "velocity": velocity}
        | {"storage": storage, "scalars": {"dye": {"diffusivity": 0.05, "initial": "x < 6"}}},
    }


def check_against_samples(mean, samples, start):
    """Each sample is weighted by the time since the last. The frames hold them in single precision."""
    weights = np.diff([start, *(time for time, _ in samples)])
    for name in ["velocity", "pressure", "dye"]:
        values = np.array([frame[name] for _, frame in samples])
        expected, rounding = np.average(values, axis=0, weights=weights), 1e-6 * abs(values).max()
        variance = np.average((values - expected) ** 2, axis=0, weights=weights)
        assert variance.max() > 1e4 * rounding**2
        assert abs(mean[name] - expected).max() < rounding
        assert abs(mean[f"{name}.rms"] - np.sqrt(variance)).max() < rounding
    swings = np.array([frame["velocity"] for _, frame in samples]) - mean["velocity"]
    stress = np.transpose([np.average(swings[..., i] * swings[..., j], 0, weights) for i, j in STRESS_PAIRS])
    assert abs(mean["reynolds_stress"] - stress).max() < 1e-5 * stress.max()
    assert (mean["solid"] == samples[0][1]["solid"]).all()


@pytest.mark.parametrize(
    ("dimensions", "storage", "every"), [(2, "float", 7), (3, "float", "{log: 8}"), (3, "half", 7)]
)
def test_they_are_those_of_the_samples(carom, dimensions, storage, every):
    output = f"[{{fields: mean.pvd, average: true, every: {every}}}, {{fields: flow.pvd, every: {every}}}]"
    folder = run(carom, **eddies(dimensions, storage), run="[{steps: 60}]", output=output).folder
    [(time, mean)] = images(folder / "mean.pvd")
    assert time == 30
    check_against_samples(mean, images(folder / "flow.pvd")[1:], 0)


def test_each_stage_has_its_own_with_a_sample_every_25_steps(carom):
    folder = run(
        carom,
        **eddies(2),
        run="[{steps: 75}, {name: late, steps: 110}, {steps: 0}]",
        output="""[{fields: each.pvd, average: true}, {fields: late.pvd, average: true, stage: late},
          {fields: flow.pvd, every: 25, stage: late}]""",
    ).folder
    each, [(_, late)], (start, *samples) = (images(folder / f"{name}.pvd") for name in ["each", "late", "flow"])
    assert [time for time, _ in each] == [37.5, 92.5, 92.5]
    check_against_samples(late, samples, start[0])
    assert all((each[1][1][name] == late[name]).all() for name in late)
    assert each[2][1]["velocity"] == pytest.approx(samples[-1][1]["velocity"], rel=1e-6)
    assert not each[2][1]["velocity.rms"].any()


def test_a_small_swing_about_a_large_mean_is_kept(carom):
    """A sine's RMS is its amplitude over the root of 2. In single precision, sums of squares would lose this one."""
    folder = run(
        carom,
        box="{size: [4, 4]}",
        fluid="""{spacing: 1, dt: 1, kinematic_viscosity: 0.1, velocity: [0.05, 0],
          acceleration: ["1e-5*pi/10*cos(pi*t/10)", "-2e-5*pi/10*cos(pi*t/10)"]}""",
        run="[{steps: 2000}]",
        output="[{fields: mean.pvd, average: true, every: 1}]",
    ).folder
    [(_, mean)] = images(folder / "mean.pvd")
    # Twenty steps a period integrate the force to 1%.
    assert mean["velocity.rms"][0] == pytest.approx(np.array([1e-5, 2e-5, 0]) / np.sqrt(2), rel=0.01)
    assert mean["reynolds_stress"][0, 3] == pytest.approx(-1e-10, rel=0.02)


@pytest.mark.parametrize("step", [{"dt": 0.001}, {}])
def test_a_grid_is_averaged_too(carom, step):
    """u = x t has the mean x / 2 and the RMS x / sqrt(12) over a unit of time; n samples put the mean 1 / n higher."""
    folder = run(
        carom,
        box="{size: [1]}",
        grid={"cells": [8], "fields": {"u": {"initial": 0, "rate": "x"}}} | step,
        run="[{time: 1}]",
        output="[{fields: mean.pvd, average: true}]",
    ).folder
    [(_, mean)] = images(folder / "mean.pvd")
    x, samples = (np.arange(8) + 0.5) / 8, 40 if step else 100
    assert set(mean) == {"u", "u.rms", "solid"}
    assert mean["u"] == pytest.approx(x / 2 * (1 + 1 / samples), rel=1e-4)
    assert mean["u.rms"] == pytest.approx(x * np.sqrt((1 - samples**-2) / 12), rel=1e-4)
