"""The structure factor and the scattering function equal direct sums over the frames of the same moments."""

import itertools

import numpy as np
import pytest
from measuring import RUNS, run, unwrapped
from scipy.special import j0

Q_MAX, BINS = 7.3, 23


def direct_structure_factor(frames, first, second):
    reach = [range(-30, 31) if periodic else [0] for periodic in frames[0].pbc]
    waves = np.array(list(itertools.product(*reach)))
    lengths = np.linalg.norm(waves @ (2 * np.pi * frames[0].cell.reciprocal()), axis=1)
    waves = waves[(lengths > 0) & (lengths < Q_MAX)]
    q, s = [], []
    for frame in frames:
        vectors = waves @ (2 * np.pi * frame.cell.reciprocal())
        modes = np.exp(1j * frame.positions @ vectors.T)
        q.append(np.linalg.norm(vectors, axis=1))
        s.append((modes[first].sum(0) * modes[second].sum(0).conj()).real / np.sqrt(first.sum() * second.sum()))
    counts, *sums = (np.histogram(q, BINS, (0, Q_MAX), weights=weights)[0] for weights in [None, q, s])
    return [total[counts > 0] / counts[counts > 0] for total in sums]


@pytest.mark.parametrize("name", RUNS)
def test_the_structure_factor_is_the_mean_over_every_wave_vector_of_a_shell(carom, name):
    keys = f"q_max: {Q_MAX}, bins: {BINS}, vectors: 20000"
    narrowings = {"all": "", "b": ", type: B", "ab": ", between: [A, B]"}
    outputs = [f"structure_factor: {file}.csv, {keys}{narrowing}" for file, narrowing in narrowings.items()]
    results, frames, is_b = run(carom, name, outputs, samples=4)
    for file, types in [("all", [is_b | ~is_b] * 2), ("b", [is_b] * 2), ("ab", [~is_b, is_b])]:
        q, s = direct_structure_factor(frames[1:], *types)
        ours = results.thermo(f"{file}.csv")
        assert ours["q"] == pytest.approx(q, rel=1e-12)
        # Each term is good to 2^-21, and they enter twice.
        assert ours["s"] == pytest.approx(s, rel=1e-5, abs=1e-5)


def test_a_few_wave_vectors_cover_every_shell_and_find_an_ideal_gas_flat(carom):
    results = carom.run(
        box="{size: [60, 50, 40]}",
        types="{A: {diameter: 0}}",
        particles="[{random: 500, temperature: 1e4}]",
        run="[{steps: 1000}]",
        output="[{structure_factor: s.csv, q_max: 20, bins: 20, vectors: 400, every: 20}]",
    )
    curve = results.thermo("s.csv")
    assert np.array_equal(curve["q"].astype(int), np.arange(20))
    # A bin has 20 vectors in 50 samples, each of which scatters by 1.
    assert curve["s"] == pytest.approx(1, abs=5 / np.sqrt(1000))


@pytest.mark.parametrize("name", ["tilted", "events", "flat"])
def test_the_scattering_function_follows_the_unwrapped_frames(carom, name):
    outputs = ["scattering: all.csv, q: 3.1", "scattering: b.csv, q: 3.1, type: B", "msd: msd.csv"]
    results, frames, is_b = run(carom, name, outputs, samples=17)
    paths = np.array([unwrapped(frame) for frame in frames])
    strides = {1: 1, 2: 1, 3: 1, 4: 1, 6: 2, 8: 2, 12: 4, 16: 4}
    over_directions = j0 if name == "flat" else lambda x: np.sinc(x / np.pi)
    for file, chosen in [("all", paths), ("b", paths[:, is_b])]:
        moves = [np.linalg.norm(chosen[lag::step] - chosen[:-lag:step], axis=2) for lag, step in strides.items()]
        ours = results.thermo(f"{file}.csv")
        assert np.array_equal(ours["time"], results.thermo("msd.csv")["time"])
        # Each term is in single precision.
        assert ours["fs"] == pytest.approx([over_directions(3.1 * move).mean() for move in moves], abs=3e-7)


@pytest.mark.parametrize(
    ("entry", "keys", "message"),
    [
        ("structure_factor: s.csv, q_max: 0.1", {}, "the longest wave that fits the box has"),
        ("structure_factor: s.csv, q_max: 1e9", {}, "check its units"),
        ("structure_factor: s.csv, vectors: 10", {}, "give more `vectors` or fewer `bins`"),
        ("structure_factor: s.csv", {"box": "{periodic: false}"}, "the box has none"),
        ("scattering: f.csv, every: 1", {}, "lacks 'q'"),
        ("scattering: f.csv, q: 1, remove_drift: true", {}, "has no use with 'scattering'"),
        ("msd: f.csv, q: 1", {}, "has no use with 'msd'"),
    ],
)
def test_bad_keys_are_refused(carom, liquid, entry, keys, message):
    assert message in carom.refusal(**liquid, **keys, output=f"[{{{entry}}}]")
