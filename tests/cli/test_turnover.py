"""Grains that come and go leave the contacts of the others as they were."""

import numpy as np
import pytest

CONTACT = "{contact: hertz, young: 1e4, poisson: 0.3, restitution: 0.9, friction: 0.5, rolling_friction: %g}"


def sheet_after(carom, seed, before="", after="", rolling=0.1, stages="[{steps: 300}]"):
    """The velocities in a squeezed sheet of grains, whose ids follow those of `before`."""
    rng = np.random.default_rng(seed)
    side = int(rng.integers(5, 8))
    places = [[0.98 * (i + 0.5), 0.98 * (j + 0.5), 5] for i in range(side) for j in range(side)]
    stirred = ", ".join(f'"0.3*sin({rng.uniform(3, 9):.3f}*x + {rng.uniform(3, 9):.3f}*y)"' for _ in range(2))
    frame = carom.run(
        box=f"{{size: [{0.98 * side}, {0.98 * side}, 20], periodic: [true, true, false]}}",
        types="{grain: {}, other: {}}",
        walls="{z_max: {absorb: true}}",
        particles=f"[{before}{{positions: {places}, velocity: [{stirred}, 0]}}{after}]",
        forces=f"[{CONTACT % rolling}]",
        dynamics="{method: verlet, dt: 0.001}",
        run=stages,
    ).frames()[-1]
    return frame.arrays["velo"][frame.positions[:, 2] < 8]


LEAVING = "{random: 12, type: other, velocity: [0, 0, 50], region: {block: {min: [0, 0, 14], max: [4, 4, 19]}}}"


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("rolling", [0, 0.1])
def test_springs_outlast_absorbing_and_pouring(carom, seed, rolling):
    alone = sheet_after(carom, seed, rolling=rolling)
    # Losing the springs once would change the velocities by some 0.05.
    absorbed = sheet_after(carom, seed, before=LEAVING + ", ", rolling=rolling)
    poured = sheet_after(
        carom, seed, after=", " + LEAVING.replace("random: 12", "random: 0, rate: 100"), rolling=rolling
    )
    assert absorbed == pytest.approx(alone, abs=1e-4)
    assert poured == pytest.approx(alone, abs=1e-4)


def test_sliding_springs_outlast_a_stage_that_adds_rolling_ones(carom):
    stages = "[{steps: 150}, {steps: 150, set: {forces.0.rolling_friction: 1e-9}}]"
    changed = sheet_after(carom, 0, rolling=0, stages=stages)
    assert changed == pytest.approx(sheet_after(carom, 0, rolling=0), abs=1e-4)
