"""Measures resume to the bit, change nothing in a run, and do not depend on the ranks."""

import numpy as np
import pytest
from launching import run, write_scene

SCENE = """
box: {size: [11, 12, 21], tilt: [0.2, 0, 0]}
types: {A: {}, B: {mass: 2}}
particles:
  - {chains: 40, length: 8, bond_length: 1, type: B, temperature: 1}
  - {random: 700, type: A, temperature: 1}
forces: [{pair: morse, depth: 0.5, alpha: 1.5, r0: 1.1, cutoff: 2, shift: force}, {bond: harmonic, k: 100, r0: 1}]
dynamics: {method: verlet, dt: 0.004}
run: [{steps: 120}]
output:
  - {structure_factor: s.csv, between: [A, B], bins: 20, vectors: 300, every: 20}
  - {scattering: fs.csv, q: 5, every: 10}
  - {correlation: c.csv, of: [pressure_xy, pressure], subtract_mean: true, every: 2}
  - {order: order.csv, every: 20}
  - {clusters: clusters.csv, cutoff: 1.1, every: 20}
  - {cluster_sizes: sizes.csv, cutoff: 1.1, every: 20}
  - {coordination: z.csv, every: 20}
  - {gyration: rg.csv, every: 20}
  - {trajectory: out.xyz, with: [order, cluster, coordination], every: 60}
  - {trajectory: out.gsd, with: [order, cluster], every: 60}
"""
TABLES = ["s.csv", "fs.csv", "c.csv", "order.csv", "clusters.csv", "sizes.csv", "z.csv", "rg.csv"]


def test_a_resumed_run_writes_the_same_bytes(carom):
    write_scene(carom, SCENE)
    whole = run(carom, 1)
    run(carom, 1, "run.0.steps=60", folder="parts")
    parts = run(carom, 1, folder="parts")
    for name in [*TABLES, "out.xyz", "out.gsd"]:
        assert (parts.folder / name).read_bytes() == (whole.folder / name).read_bytes(), name
    assert run(carom, 1, "output=[]").summary["state_hash"] == whole.summary["state_hash"]


def test_threads_change_no_bit(carom):
    write_scene(carom, SCENE.replace("[11, 12, 21]", "[18, 18, 21]").replace("700", "2500").replace("120", "20"))
    one, three = (carom.run_file("scene.yaml", "--threads", count) for count in [1, 3])
    for name in [*TABLES, "out.xyz"]:
        assert (one.folder / name).read_bytes() == (three.folder / name).read_bytes(), name


def test_several_ranks_measure_and_resume_as_one_does(carom):
    write_scene(carom, SCENE)
    alone = run(carom, 1, "run.0.steps=40", "output.8.every=20")
    run(carom, 3, "run.0.steps=20", "output.8.every=20", folder="shared")
    shared = run(carom, 3, "run.0.steps=40", "output.8.every=20", folder="shared")
    # Ranks add forces in another order, so after 40 steps the positions differ by some roundings of single precision.
    for name in TABLES:
        for column, values in alone.thermo(name).items():
            assert shared.thermo(name)[column] == pytest.approx(values, abs=1e-4), (name, column)
    for ours, theirs in zip(shared.frames(), alone.frames(), strict=True):
        assert np.array_equal(ours.arrays["cluster"], theirs.arrays["cluster"])
        assert ours.arrays["order"] == pytest.approx(theirs.arrays["order"], abs=1e-4)
