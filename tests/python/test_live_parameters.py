"""Changing a parameter in a run: what follows, which ones are refused, and what is warned of."""

import warnings

import numpy as np
import pytest
from systems import LJ, hash_of, scene

import carom


def ensemble(keys, run, **parameters):
    return {"carom": 1, "parameters": parameters, "ensemble": keys, "run": run}


def switched_on(device, keys, time, parts=1):
    """k is 0 for a time, and then 1 for a time of 2."""
    sim = carom.Simulation(ensemble(keys, [{"time": time + 2}], k=0), device)
    sim.advance(time=time)
    sim.set({"k": 1})
    for _ in range(parts - 1):
        sim.advance(time=2 / parts)
        assert sim.thermo["failed"] == 0
    sim.run()
    return sim


@pytest.mark.parametrize("method", ["adaptive", "stiff"])
@pytest.mark.parametrize(("precision", "tolerance"), [("double", 1e-8), ("float", 1e-5)])
def test_members_at_zero_start_to_move_within_a_stage(device, method, precision, tolerance):
    rates = {"x": "k", "y": "sqrt(abs(x))", "z": "k - z"}
    keys = {"variables": dict.fromkeys(rates, 0), "rates": rates, "method": method, "precision": precision}
    for time in [1, 4096]:
        with switched_on(device, keys, time) as whole, switched_on(device, keys, time, parts=8) as divided:
            ends = [whole.members[name][0] for name in rates]
            # The tolerance is that of one step, and the errors of some tens of steps add up.
            assert ends == pytest.approx([2, 2 / 3 * 2**1.5, 1 - np.exp(-2)], rel=30 * tolerance)
            assert hash_of(divided) == hash_of(whole)


@pytest.mark.parametrize(
    ("keys", "variance"),
    [
        ({"rates": {"x": "k"}, "method": "rk4", "dt": 0.125}, 0),
        ({"rates": {"x": "k"}, "noise": {"x": "k"}, "dt": 0.125, "copies": 4000}, 2),
        ({"reactions": [{"reaction": "-> x", "rate": "k"}], "copies": 4000}, 2),
        ({"reactions": [{"reaction": "-> x", "rate": "k*(t - 1)"}], "copies": 4000}, 2),
    ],
)
def test_the_other_methods_follow_a_change(device, keys, variance):
    with switched_on(device, {"variables": {"x": 0}, **keys}, 1) as sim:
        x = sim.members["x"]
        # Four standard errors; that of the variance is Poisson's, which is the larger.
        assert x.mean() == pytest.approx(2, abs=4 * np.sqrt(variance / len(x)) + 1e-14)
        assert x.var() == pytest.approx(variance, abs=4 * np.sqrt((variance + 2 * variance**2) / len(x)))


def grid(field, **keys):
    return {
        "carom": 1,
        "box": {"size": [8, 8]},
        "grid": {"spacing": 1, "dt": 0.1, "fields": {"u": field}, "define": {"a": "p", "b": "2*a"}, **keys},
        "run": [{"steps": 10}],
    }


DECAY = {"variables": {"x": "random()"}, "rates": {"x": "-x"}}
IDLE = {
    "copies": ensemble({**DECAY, "copies": "p"}, [{"time": 1}]),
    "exponents": ensemble({**DECAY, "lyapunov": "p - 1"}, [{"time": 1}]),
    "initial value": ensemble({**DECAY, "variables": {"x": "a"}, "define": {"a": "p"}}, [{"time": 1}]),
    "initial field": grid({"initial": "b", "rate": "-u"}),
    "output": scene("liquid", output=[{"rdf": "rdf.csv", "r_max": "p", "every": 10}]),
    "first velocities": scene("liquid", run=[{"steps": 10, "temperature": "p"}]),
}
LIVE = {
    "definition": grid({"initial": 1, "rate": "-b*u"}),
    "observable": grid({"initial": 1, "rate": "-u"}, observe={"total": "b*u"}),
    "force": scene("liquid", forces=[LJ, {"force": ["b*sin(x)", 0, 0], "define": {"a": "p", "b": "a"}}]),
    "interval": scene("liquid", output=[{"rdf": "rdf.csv", "r_max": 2, "interval": "p"}]),
    "length": scene("liquid", run=[{"steps": "10*p"}]),
    "later velocities": scene("liquid", run=[{"steps": 10}, {"steps": 10, "temperature": "p"}]),
}


@pytest.mark.parametrize("case", IDLE)
def test_a_parameter_that_can_no_longer_act_is_refused(device, case):
    with carom.Simulation({**IDLE[case], "parameters": {"p": 2}}, device) as sim:
        with pytest.raises(carom.SceneError, match="no stage from here on uses 'p'"):
            sim.set({"p": 1})
        sim.run()


@pytest.mark.parametrize("case", LIVE)
def test_a_parameter_that_can_still_act_is_taken(device, case):
    with carom.Simulation({**LIVE[case], "parameters": {"p": 2}}, device) as sim:
        sim.set({"p": 1})


def test_a_stage_may_set_the_parameter_that_it_begins_with(device):
    run = [{"steps": 1}, {"steps": 10, "scale_velocities": "p", "set": {"p": 0.5}}]
    with carom.Simulation(scene("liquid", parameters={"p": 2}, run=run), device) as sim:
        sim.advance(steps=2)
        with pytest.raises(carom.SceneError, match="no stage from here on uses 'p'"):
            sim.set({"p": 1})


@pytest.mark.parametrize("change", [lambda u: {"lid": u}, lambda u: {"walls.y_max.velocity": [u, 0]}])
def test_a_dragged_speed_earns_one_warning(device, change):
    cavity = {
        "carom": 1,
        "parameters": {"lid": 0.05},
        "box": {"size": [16, 16], "periodic": False},
        "walls": {"y_max": {"velocity": ["lid", 0]}},
        "fluid": {"spacing": 1, "kinematic_viscosity": 0.1, "dt": 1},
        "run": [{"steps": 100}],
    }
    with warnings.catch_warnings(record=True) as told, carom.Simulation(cavity, device) as sim:
        warnings.simplefilter("always")
        for speed in [0.06, 0.225, 0.23, 0.24]:
            sim.advance(steps=1)
            sim.set(change(speed))
        assert len(told) == len(sim.summary["warnings"]) == 1
        # Sound covers 1/sqrt(3) of a cell in a step.
        assert "reaches 0.225, a Mach number of 0.39" in str(told[0].message)
