"""What is averaged during a run equals what numpy finds in the trajectory of the same moments."""

import numpy as np
import pytest

RUNS = {
    "stepping": {
        "box": "{tilt: [0.1, -0.05, 0.08]}",
        "particles": "[{lattice: fcc, cells: [4, 4, 4], density: 0.6, temperature: 2, type: {A: 3, B: 1}}]",
        "forces": "[{pair: lj, epsilon: 1, sigma: 1, cutoff: 2.5}]",
    },
    "events": {
        "particles": "[{lattice: fcc, cells: [4, 4, 4], packing: 0.3, temperature: 2, type: {A: 3, B: 1}}]",
        "dynamics": "{method: events}",
    },
    "disks": {
        "box": "{size: [20, 18]}",
        "particles": "[{random: 160, temperature: 2, type: {A: 3, B: 1}}]",
        "dynamics": "{method: events}",
    },
}
INTERVAL, SAMPLES = 0.1, 17
R_MAX, BINS = 3.1, 31


def run(carom, name, outputs):
    entries = ", ".join(f"{{{output}, interval: {INTERVAL}}}" for output in ["trajectory: out.xyz", *outputs])
    stages = f"[{{time: {INTERVAL}*{SAMPLES - 1}}}]"
    results = carom.run(**RUNS[name], types="{A: {}, B: {mass: 2}}", run=stages, output=f"[{entries}]")
    frames = results.frames()
    assert len(frames) == SAMPLES
    return results, frames, frames[0].get_masses() == 2


def distances(frame):
    """To the nearest image, for those under half the box's width."""
    scaled = frame.get_scaled_positions()
    apart = scaled[:, None] - scaled
    return np.linalg.norm((apart - apart.round()) @ frame.cell[:], axis=2)


@pytest.mark.parametrize("name", RUNS)
def test_the_pair_correlation_counts_the_pairs_in_the_frames(carom, name):
    keys = f"r_max: {R_MAX}, bins: {BINS}"
    outputs = [f"rdf: all.csv, {keys}", f"rdf: ab.csv, between: [A, B], {keys}", f"rdf: bb.csv, type: B, {keys}"]
    results, frames, is_b = run(carom, name, outputs)
    edges = np.linspace(0, R_MAX, BINS + 1)
    shells = np.diff(np.pi * edges**2 if name == "disks" else 4 / 3 * np.pi * edges**3)
    others = ~np.eye(len(is_b), dtype=bool)
    r = np.array([distances(frame) for frame in frames[1:]])
    for file, pairs in [("all", others), ("ab", np.outer(~is_b, is_b)), ("bb", np.outer(is_b, is_b) & others)]:
        ours = results.thermo(f"{file}.csv")
        assert ours["r"] == pytest.approx((edges[1:] + edges[:-1]) / 2)
        counts = ours["g"] * len(r) * pairs.sum() * shells / frames[0].get_volume()
        # Single precision may put a pair that is on an edge to either side.
        fewest, most = (np.searchsorted(np.sort(r[:, pairs].ravel()), edges[1:] + slack) for slack in [-2e-6, 2e-6])
        assert np.all((fewest - 0.01 <= counts.cumsum()) & (counts.cumsum() <= most + 0.01))


@pytest.mark.parametrize("name", RUNS)
def test_the_mean_square_displacement_follows_the_unwrapped_frames(carom, name):
    results, frames, is_b = run(
        carom, name, ["msd: all.csv", "msd: b.csv, type: B", "msd: own.csv, type: B, remove_drift: true"]
    )
    assert frames[-1].arrays["map_shift"].any()
    paths = np.array([frame.positions + frame.arrays["map_shift"] @ frame.cell[:] for frame in frames])
    # Each lag, with the samples from one of its origins to the next.
    strides = {1: 1, 2: 1, 3: 1, 4: 1, 6: 2, 8: 2, 12: 4, 16: 4}
    of_b = paths[:, is_b]
    for file, chosen in [("all", paths), ("b", of_b), ("own", of_b - of_b.mean(axis=1, keepdims=True))]:
        ours = results.thermo(f"{file}.csv")
        expected = [((chosen[lag:] - chosen[:-lag])[::stride] ** 2).sum(2).mean() for lag, stride in strides.items()]
        assert ours["time"] == pytest.approx([INTERVAL * lag for lag in strides])
        assert ours["msd"] == pytest.approx(expected, rel=1e-6)


def test_the_decades_of_one_stage_count_from_its_start(carom):
    results = carom.run(
        box="{size: [5, 5]}",
        particles="[{random: 5, diameter: 0, speed: 2}]",
        dynamics="{method: verlet, dt: 0.125}",
        run="[{steps: 1000}, {name: ageing, steps: 100}]",
        output="[{msd: msd.csv, every: {log: 1}, stage: ageing}]",
    )
    assert list(results.thermo("msd.csv")["time"][-3:]) == [0.125, 1.25, 12.5]


def test_an_output_takes_all_the_stages_of_its_name(carom):
    results = carom.run(
        box="{size: [5, 5]}",
        particles="[{random: 5, diameter: 0, speed: 1.5}]",
        run="[{name: odd, steps: 4}, {steps: 4, scale_velocities: 5/3}, {name: odd, steps: 4, scale_velocities: 1.4}]",
        output="[{histogram: speeds.csv, of: speed, range: [0, 4], bins: 4, every: 1, stage: odd}]",
    )
    # The speeds are 1.5, 2.5 and 3.5 in turn.
    assert list(results.thermo("speeds.csv")["density"] > 0) == [False, True, False, True]


def test_the_default_pair_correlation_keeps_the_bins_that_a_shrinking_box_has_room_for(carom):
    scene = RUNS["stepping"] | {
        "box": "{}",
        "dynamics": "{method: verlet, dt: 0.005, barostat: {pressure: 8, tau: 2}}",
        "types": "{A: {}, B: {}}",
        "run": "[{steps: 300}]",
    }
    results = carom.run(**scene, output="[{rdf: g.csv, bins: 50, every: 50}, {trajectory: out.xyz, every: 50}]")
    first, *frames = results.frames()
    width = first.cell[0, 0] / 100
    bins = int(min(frame.cell[0, 0] for frame in frames) / 2 / width)
    assert bins < 48
    edges = width * np.arange(bins + 1)
    counts = [np.histogram(distances(f)[~np.eye(256, dtype=bool)], edges)[0] * f.get_volume() for f in frames]
    expected = np.mean(counts, axis=0) / (256 * 255 * 4 / 3 * np.pi * np.diff(edges**3))
    curve = np.loadtxt(results.folder / "g.csv", delimiter=",", skiprows=1)
    assert curve[:, 0] == pytest.approx(edges[1:] - width / 2)
    assert curve[:, 1] == pytest.approx(expected, abs=2e-3)
