"""Bond order, clusters, coordination and the sizes of molecules equal direct sums over the frames."""

import csv

import numpy as np
import pytest
from ase import Atoms
from ase.build import bulk
from ase.io import write
from conftest import ROOT
from measuring import RUNS, cluster_labels, distances, harmonics, nearest, overlaps, run, third_invariant, unwrapped

with (ROOT / "tests/reference/bond-order.csv").open() as reference:
    SHELLS = list(csv.DictReader(line for line in reference if not line.startswith("#")))


def ideal(structure):
    if structure != "icosahedron":
        return bulk("Cu", structure, a=2, **{"orthorhombic" if structure == "hcp" else "cubic": True}).repeat(4)
    golden = (1 + 5**0.5) / 2
    shell = [np.roll([0, a, b * golden], k) for a in (1, -1) for b in (1, -1) for k in range(3)]
    return Atoms("Cu13", np.array([[0, 0, 0], *shell]) + 10, cell=[20, 20, 20], pbc=True)


@pytest.mark.parametrize("shell", SHELLS, ids=lambda shell: shell["structure"] + shell["neighbours"])
def test_ideal_shells_have_the_tabulated_order(carom, shell):
    write(carom.folder / "ideal.xyz", ideal(shell["structure"]))
    for degree in [4, 6]:
        order = f"order: order.csv, l: {degree}, neighbours: {shell['neighbours']}"
        results = carom.run(
            particles="[{file: ideal.xyz}]", output=f"[{{{order}}}, {{trajectory: out.xyz, with: [order]}}]"
        )
        own = results.frames()[0].arrays
        # Only the centre of the icosahedron has the whole shell.
        chosen = slice(1 if shell["structure"] == "icosahedron" else None)
        assert own["order"][chosen] == pytest.approx(float(shell[f"q{degree}"]), abs=1e-5)
        assert own["order_w"][chosen] == pytest.approx(float(shell[f"w{degree}"] or 0), abs=1e-5)
        assert results.thermo("order.csv")[f"q{degree}"] == pytest.approx(own["order"].mean(), abs=1e-9)


@pytest.mark.parametrize("name", RUNS)
def test_the_mean_order_follows_the_frames(carom, name):
    cases = {
        "l: 6": (6, lambda frame: nearest(frame, 6 if name == "flat" else 12)),
        "l: 4, cutoff: 1.6": (4, lambda frame: distances(frame) < 1.6),
        "l: 12, neighbours: 17": (12, lambda frame: nearest(frame, 17)),
        "l: 3, neighbours: 4, type: B": (3, lambda frame: nearest(frame, 4)),
    }
    results, frames, is_b = run(carom, name, [f"order: {k}.csv, {keys}" for k, keys in enumerate(cases)], 3, 0.3)
    for k, (keys, (degree, neighbours_in)) in enumerate(cases.items()):
        # The first frame may be a lattice, in which neighbours tie.
        chosen = [frame[is_b] if "type" in keys else frame for frame in frames[1:]]
        rows = np.array([harmonics(frame, neighbours_in(frame), degree) for frame in chosen])
        ours, symbol = results.thermo(f"{k}.csv"), f"psi{degree}" if name == "flat" else f"q{degree}"
        # Positions are good to 2^-31 of the box.
        assert ours[symbol][1:] == pytest.approx(np.linalg.norm(rows, axis=2).mean(axis=1), abs=1e-7)
        assert ours[f"{symbol}_global"][1:] == pytest.approx(np.linalg.norm(rows.mean(axis=1), axis=1), abs=1e-7)
        if name != "flat":
            w = [third_invariant(each).mean() if degree % 2 == 0 else 0 for each in rows]
            assert ours[f"w{degree}"][1:] == pytest.approx(w, abs=1e-7)


def test_the_nearest_are_found_however_far_away(carom):
    results = carom.run(
        box="{size: [400, 300, 200]}",
        particles="[{random: 300, region: {sphere: {center: [9, 9, 9], radius: 8}}}, {random: 5}]",
        output="[{trajectory: out.xyz}, {order: order.csv}]",
    )
    frame = results.frames()[0]
    q = np.linalg.norm(harmonics(frame, nearest(frame, 12), 6), axis=1)
    assert results.thermo("order.csv")["q6"] == pytest.approx(q.mean(), abs=1e-6)


def check_clusters(results, links):
    sizes = [np.bincount(cluster_labels(each)) for each in links]
    ours = results.thermo("clusters.csv")
    assert list(ours["count"]) == [len(each) for each in sizes]
    assert list(ours["largest"]) == [each.max() for each in sizes]
    assert ours["mean_size"] == pytest.approx([each @ each / each.sum() for each in sizes], rel=1e-14)
    degrees = [each.sum(axis=1).mean() for each in links]
    assert results.thermo("coordination.csv")["coordination"] == pytest.approx(degrees, rel=1e-14)
    sampled = sizes[1:] or sizes
    found, counts = np.unique(np.concatenate(sampled), return_counts=True)
    assert len(found) > 2
    assert list(results.thermo("cluster_sizes.csv")["size"]) == list(found)
    assert results.thermo("cluster_sizes.csv")["count"] == pytest.approx(counts / len(sampled), rel=1e-14)


LINKING = [f"{key}: {key}.csv" for key in ["clusters", "cluster_sizes", "coordination"]]


@pytest.mark.parametrize("name", RUNS)
def test_clusters_within_a_cutoff_follow_the_frames(carom, name):
    results, frames, is_b = run(carom, name, [f"{output}, cutoff: 1.27, type: A" for output in LINKING])
    check_clusters(results, [distances(frame[~is_b]) < 1.27 for frame in frames])


@pytest.mark.parametrize("seed", range(3))
def test_particles_of_very_unequal_sizes_are_linked_where_they_overlap(carom, seed):
    random = np.random.default_rng(seed)
    cloud = Atoms("H900", random.uniform(0, 20, (900, 3)), cell=[20, 20, 20], pbc=[True, seed != 1, True])
    cloud.arrays["radius"] = np.minimum(4, 0.25 * (1 + random.pareto(2.5, 900)))
    write(carom.folder / "cloud.xyz", cloud)
    entries = ", ".join(f"{{{output}}}" for output in ["trajectory: out.xyz", *LINKING])
    results = carom.run(particles="[{file: cloud.xyz}]", output=f"[{entries}]")
    check_clusters(results, [overlaps(results.frames()[0]) > 0])


@pytest.mark.parametrize("size", ["[7, 8, 9]", "[30, 33]"])
def test_chains_longer_than_the_box_have_the_sizes_of_their_unwrapped_frames(carom, size):
    results = carom.run(
        box=f"{{size: {size}}}",
        types="{A: {diameter: 0.1}, B: {diameter: 0.1, mass: 3}, C: {diameter: 0.1}}",
        particles="[{chains: 70, length: 3, bond_length: 1, type: A, temperature: 1},"
        " {chains: 3, length: 60, bond_length: 1, type: B, temperature: 1}, {random: 20, type: C}]",
        forces="[{bond: harmonic, k: 100, r0: 1}]",
        run="[{steps: 200}]",
        output="[{trajectory: out.xyz, every: 100}, {gyration: all.csv, every: 100},"
        " {gyration: b.csv, every: 100, type: B}]",
    )
    paths = np.array([unwrapped(frame) for frame in results.frames()])
    short, long = np.split(paths[:, :210], 70, axis=1), np.split(paths[:, 210:390], 3, axis=1)
    for file, chains in [("all", short + long), ("b", long)]:
        ours = results.thermo(f"{file}.csv")
        assert list(ours["molecules"]) == [len(chains)] * 3
        squares = [chain.var(axis=1).sum(axis=1) for chain in chains]
        assert ours["radius_of_gyration"] == pytest.approx(np.sqrt(np.mean(squares, axis=0)), abs=1e-7)
        squares = [((chain[:, -1] - chain[:, 0]) ** 2).sum(axis=1) for chain in chains]
        assert ours["end_to_end"] == pytest.approx(np.sqrt(np.mean(squares, axis=0)), abs=1e-7)


def test_molecule_ids_group_the_unbonded_and_masses_weigh(carom):
    atoms = Atoms(
        "H5",
        [[9.5, 1, 1], [5, 5, 5], [0.5, 1, 1], [7, 7, 7], [3, 3, 3]],
        cell=[10, 10, 10],
        pbc=True,
        masses=[1, 1, 3, 1, 1],
    )
    atoms.arrays["molecule"] = np.array([4, 0, 4, 0, 2])
    write(carom.folder / "pair.xyz", atoms)
    ours = carom.run(particles="[{file: pair.xyz}]", output="[{gyration: g.csv}]").thermo("g.csv")
    assert [ours[column][0] for column in list(ours)[2:]] == pytest.approx([1, (3 / 16) ** 0.5, 1], abs=1e-8)


def test_gyration_without_molecules_says_so(carom, liquid):
    process = carom(
        "run", carom.scene(**liquid, output="[{gyration: g.csv}]"), "-o", "out", "--device", carom.device, status=1
    )
    assert "finds no molecule" in process.stderr


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("order: o.csv, l: 13", "give 12 or less"),
        ("order: o.csv, neighbours: 33", "give fewer, or a `cutoff`"),
        ("order: o.csv, neighbours: 3, cutoff: 1", "exclude each other"),
        ("order: o.csv, cutoff: 30", "over half the box's width"),
        ("clusters: c.csv, neighbours: 3", "has no use with 'clusters'"),
        ("clusters: c.csv", "hard particles never overlap"),
    ],
)
def test_bad_keys_are_refused(carom, entry, message):
    scene = RUNS["events"] | {"types": "{A: {}, B: {}}", "run": "[{time: 1}]"}
    assert message in carom.refusal(**scene, output=f"[{{{entry}}}]")
