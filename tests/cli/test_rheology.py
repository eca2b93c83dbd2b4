"""A viscosity that is a formula, against exact channel flows."""

import numpy as np
import pytest
from flows import STEADY, apart, fields, refusal, resumes_to_the_bit, run
from scipy.integrate import cumulative_trapezoid
from scipy.optimize import brentq

FINE = np.linspace(0, 1, 2001)


def channel(viscosity, speed, cells=48, **fluid):
    """Its half width, and the stress at its walls, are 1."""
    fluid |= {"spacing": 2 / cells, "kinematic_viscosity": viscosity, "speed": speed, "acceleration": [1, 0]}
    return {"box": {"size": [4 / cells, 2], "origin": [0, -1], "periodic": [True, False]}, "fluid": fluid}


def exact_profile(shear_rates, cells=48):
    speeds = cumulative_trapezoid(shear_rates, FINE, initial=0)
    return np.interp(abs((np.arange(cells) + 0.5) * 2 / cells - 1), FINE, speeds[-1] - speeds)


def error_of(carom, viscosity, want):
    got = fields(run(carom, channel(viscosity, want.max())))["velocity"][:, 0, 0]
    return abs(got - want).max() / want.max()


@pytest.mark.parametrize("more", ["", " + 1e-9*y^2"], ids=["table", "cells"])
@pytest.mark.parametrize("index", [0.3, 0.5, 0.8, 1.5])
def test_a_power_law_has_its_profile(carom, index, more):
    assert error_of(carom, f"shear_rate^{index - 1}{more}", exact_profile(FINE ** (1 / index))) < 0.01


@pytest.mark.parametrize("yield_stress", [0.2, 0.4, 0.6])
def test_a_bingham_fluid_has_its_plug(carom, yield_stress):
    want = exact_profile(np.maximum(0, FINE - yield_stress) / 0.5)
    assert error_of(carom, f"0.5 + {yield_stress}/shear_rate", want) < 0.01


@pytest.mark.parametrize("seed", range(4))
def test_a_carreau_fluid_has_its_profile(carom, seed):
    random = np.random.default_rng(seed)
    thin, ratio, time, index = random.uniform([0.2, 3, 1, 0.3], [2, 20, 30, 0.7])
    law = f"{thin}*(1 + {ratio}*(1 + ({time}*shear_rate)**2)**{(index - 1) / 2})"
    rates = [brentq(lambda rate, s=s: rate * eval(law, {"shear_rate": rate}) - s, 0, 10) for s in FINE]
    assert error_of(carom, law.replace("**", "^"), exact_profile(np.array(rates))) < 0.01


HEATED = {
    "box": {"size": [1 / 16, 1], "periodic": [True, False]},
    "walls": {"y_min": {"scalars": {"T": 0}}, "y_max": {"velocity": [0.1, 0], "scalars": {"T": 1}}},
    "fluid": {"spacing": 1 / 32, "kinematic_viscosity": "exp(2*T)", "speed": 0.1, "scalars": {"T": {"diffusivity": 1}}},
}


def test_a_viscosity_of_the_temperature_bends_couette_flow(carom):
    heights = (np.arange(32) + 0.5) / 32
    want = 0.1 * np.expm1(-2 * heights) / np.expm1(-2)
    assert apart(fields(run(carom, HEATED))["velocity"][:, 0, 0], want) < 0.002


@pytest.mark.parametrize("law", ["1 + 1/(1 + shear_rate)", "exp(T) + 1/(1 + shear_rate)"], ids=["table", "cells"])
def test_a_run_with_such_a_viscosity_resumes_to_the_bit(carom, law):
    scene = HEATED | {"fluid": HEATED["fluid"] | {"kinematic_viscosity": law}, "run": [{"steps": 500}]}
    assert resumes_to_the_bit(carom, scene, 0, 211)


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("fluid.kinematic_viscosity=1 - 2*T", "keep it finite and above 0"),
        ("fluid.kinematic_viscosity=1 - shear_rate", "at a shear rate of"),
        ("fluid.kinematic_viscosity=1 + shear", "shear_rate"),
        ("fluid.smagorinsky=0.1", "needs one viscosity"),
        ("fluid.layout=dense", "needs `layout: sparse`"),
        ("parameters={T: 1}", "names both a scalar and a parameter"),
    ],
)
def test_a_bad_viscosity_gets_a_clear_message(carom, setting, words):
    assert words in refusal(carom, HEATED, setting)


def test_a_scalar_that_sets_the_viscosity_goes_to_its_steady_state_at_its_own_step(carom):
    scene = {
        "box": {"size": [40, 10], "periodic": False},
        "walls": {"x_min": {"flow_rate": 0.02, "scalars": {"c": "y < 5"}}, "x_max": {"pressure": 0}},
        "fluid": {
            "spacing": 1,
            "kinematic_viscosity": "exp(c)",
            "speed": 0.004,
            "scalars": {"c": {"diffusivity": 2e-3}},
        },
    }
    fast, plain = (run(carom, scene, f"run.0.until.accelerate={each}", warns=True) for each in ("true", "false"))
    assert all(apart(fields(fast)[name], fields(plain)[name]) < 1e-4 for name in ("velocity", "c"))
    assert fast.summary["stages"][0]["steps"] < plain.summary["stages"][0]["steps"] / 20
    assert resumes_to_the_bit(carom, scene | {"run": STEADY}, 0, 777)
