"""Time correlations equal direct sums over the thermo rows of the same moments."""

import numpy as np
import pytest
from measuring import RUNS, TYPES
from scipy.integrate import cumulative_trapezoid

STRESSES = ["pressure_xy", "pressure_xz", "pressure_yz"]


def direct(stretches, subtracts_mean=False):
    """Lags and values. Beyond 31 samples, the means of ever longer blocks are correlated."""
    rows = []
    for level in range(10):
        size = 2**level
        blocks = [values[: len(values) // size * size].reshape(-1, size).mean(axis=1) for values in stretches]
        for apart in range(16 if level else 0, min(32, max(map(len, blocks)))):
            earlier = np.concatenate([each[: max(0, len(each) - apart)] for each in blocks])
            later = np.concatenate([each[apart:] for each in blocks])
            if subtracts_mean:
                earlier, later = earlier - earlier.mean(), later - later.mean()
            rows.append((apart * size, (earlier * later).mean()))
    return np.array(rows).T


@pytest.mark.parametrize("name", ["tilted", "events"])
def test_correlations_and_integrals_follow_the_thermo_rows(carom, name):
    outputs = ["thermo: thermo.csv", f"correlation: stress.csv, of: [{', '.join(STRESSES)}]"]
    outputs.append("correlation: p.csv, of: pressure, subtract_mean: true")
    entries = ", ".join(f"{{{output}, interval: 0.01}}" for output in outputs)
    # The end is off the schedule, and is no sample.
    results = carom.run(**RUNS[name], types=TYPES, run="[{time: 3.005}]", output=f"[{entries}]")
    rows, ours = results.thermo(), results.thermo("stress.csv")
    for column in STRESSES:
        lags, values = direct([rows[column][1:-1]])
        assert ours["time"] == pytest.approx(0.01 * lags, rel=1e-12)
        assert ours[column] == pytest.approx(values, abs=1e-12)
        assert ours[f"{column}.integral"] == pytest.approx(
            cumulative_trapezoid(values, 0.01 * lags, initial=0), abs=1e-12
        )
    assert ours["correlation"] == pytest.approx(np.mean([ours[column] for column in STRESSES], axis=0), abs=1e-12)
    assert ours["integral"] == pytest.approx(
        np.mean([ours[f"{each}.integral"] for each in STRESSES], axis=0), abs=1e-12
    )
    assert results.thermo("p.csv")["correlation"] == pytest.approx(direct([rows["pressure"][1:-1]], True)[1], abs=1e-11)


def test_no_pair_of_samples_spans_a_gap_between_stages(carom):
    results = carom.run(
        **RUNS["tilted"],
        types=TYPES,
        run="[{steps: 70, name: on}, {steps: 50, name: on}, {steps: 20}, {steps: 90, name: on}]",
        output="[{thermo: thermo.csv, every: 1}, {correlation: c.csv, of: pressure_xy, every: 1, stage: on}]",
    )
    values = results.thermo()["pressure_xy"]
    assert results.thermo("c.csv")["correlation"] == pytest.approx(direct([values[1:121], values[141:]])[1], abs=1e-12)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("every: 1", "lacks 'of'"),
        ("of: [], every: 1", "'of' is empty"),
        ("of: presure_xy, every: 1", "did you mean 'pressure_xy'"),
        ("of: [pressure, pressure], every: 1", "named twice"),
        ("of: pressure", "evenly spaced"),
        ("of: pressure, every: {log: 3}", "evenly spaced"),
    ],
)
def test_bad_keys_are_refused(carom, liquid, keys, message):
    assert message in carom.refusal(**liquid, run="[{steps: 10}]", output=f"[{{correlation: c.csv, {keys}}}]")
