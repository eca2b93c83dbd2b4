"""What a trajectory's `with` adds to each particle equals a direct sum over its frame, in every format."""

import gsd.fl
import numpy as np
import pytest
from measuring import RUNS, TYPES, cluster_labels, distances, harmonics, nearest, run, third_invariant

LOCAL = "with: [order, cluster, coordination]"


def check_links(own, are_linked):
    labels = cluster_labels(are_linked)
    sizes = np.bincount(labels)
    # The labels are in the order of their first particles.
    numbers = np.argsort(np.argsort(-sizes, kind="stable")) + 1
    assert np.array_equal(own["cluster"], numbers[labels])
    assert np.array_equal(own["cluster_size"], sizes[labels])
    assert np.array_equal(own["coordination"], are_linked.sum(axis=1))


@pytest.mark.parametrize("name", RUNS)
def test_each_particle_has_its_order_and_its_cluster(carom, name):
    _, frames, _ = run(carom, name, ["clusters: c.csv, cutoff: 1.27"], 3, 0.3, f"trajectory: out.xyz, {LOCAL}")
    for frame in frames[1:]:
        check_links(frame.arrays, distances(frame) < 1.27)
        rows = harmonics(frame, nearest(frame, 6 if name == "flat" else 12), 6)
        # Positions are good to 2^-31 of the box, and an angle counts six times.
        assert frame.arrays["order"] == pytest.approx(np.linalg.norm(rows, axis=1), abs=1e-6)
        if name == "flat":
            assert frame.arrays["order"] * np.exp(1j * frame.arrays["order_angle"]) == pytest.approx(
                rows[:, 0], abs=1e-6
            )
        else:
            assert frame.arrays["order_w"] == pytest.approx(third_invariant(rows), abs=1e-6)


def test_particles_of_other_types_have_zeros(carom):
    outputs = ["clusters: c.csv, cutoff: 1.6, type: B", "order: o.csv, type: B"]
    _, frames, is_b = run(carom, "tilted", outputs, 2, 0.3, f"trajectory: out.xyz, {LOCAL}")
    check_links(frames[1][is_b].arrays, distances(frames[1][is_b]) < 1.6)
    for column in ["order", "order_w", "cluster", "cluster_size", "coordination"]:
        assert not frames[1].arrays[column][~is_b].any()


@pytest.mark.parametrize("method", ["{method: verlet, dt: 0.005}", "{method: events}"])
def test_the_values_stay_with_their_particles_as_others_come_and_go(carom, method):
    results = carom.run(
        box="{size: [9, 9, 9], periodic: [true, true, false]}",
        walls="{z_min: {absorb: true}}",
        particles="[{random: 150, temperature: 2, rate: 10}]",
        dynamics=method,
        run="[{time: 4}]",
        output=f"[{{trajectory: out.xyz, {LOCAL}, interval: 1}}, {{clusters: c.csv, cutoff: 1.4}}]",
    )
    frames = results.frames()
    assert len(frames[-1]) < frames[-1].arrays["id"].max() > 150
    for frame in frames:
        check_links(frame.arrays, distances(frame) < 1.4)


def test_the_formats_hold_the_same_values_and_are_read_back(carom):
    others = [f"trajectory: out.{ending}, {LOCAL}" for ending in ["gsd", "lammpstrj"]]
    results, frames, _ = run(
        carom, "tilted", [*others, "clusters: c.csv, cutoff: 1.27"], 2, 0.3, f"trajectory: out.xyz, {LOCAL}"
    )
    lines = (results.folder / "out.lammpstrj").read_text().splitlines()[-len(frames[1]) - 1 :]
    dumped = dict(zip(lines[0].split()[2:], np.loadtxt(lines[1:]).T, strict=True))
    with gsd.fl.open(results.folder / "out.gsd", "r") as file:
        for column in ["order", "order_w", "cluster", "cluster_size", "coordination"]:
            assert np.array_equal(dumped[column], frames[1].arrays[column])
            assert np.array_equal(file.read_chunk(1, f"log/particles/{column}"), np.float32(frames[1].arrays[column]))
    for ending in ["xyz", "gsd", "lammpstrj"]:
        assert len(carom.first_frame(particles=f"[{{file: {results.folder}/out.{ending}}}]")) == len(frames[1])


def test_a_gsd_file_names_no_chunk_that_it_lacks_as_ovito_would_refuse_it(carom, liquid):
    with gsd.fl.open(carom.run(**liquid, output="[{trajectory: out.gsd}]").folder / "out.gsd", "r") as file:
        assert [name for name in file.find_matching_chunk_names("") if not file.chunk_exists(0, name)] == []


def test_a_trajectory_is_narrowed_to_a_stage_and_shows_its_ends(carom, liquid):
    results = carom.run(
        **liquid,
        run="[{steps: 7}, {steps: 10, name: shown}, {steps: 9}]",
        output="[{trajectory: out.xyz, stage: shown, every: 5}]",
    )
    assert [frame.info["Step"] for frame in results.frames()] == [7, 10, 15, 17]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("trajectory: t.xyz, with: [forces]", "did you mean 'force'"),
        ("trajectory: t.xyz, with: order", "give a list"),
        ("trajectory: t.xyz, with: [order, order]", "named twice"),
        ("trajectory: t.data, with: [order]", "no room for more columns"),
        ("trajectory: t.gsd, with: [order, stress]", "have no stress at any one moment"),
        ("trajectory: t.gsd, with: [cluster]", "add a `clusters` output with a `cutoff`"),
        ("contacts: c.csv", "no force is a `contact`"),
        ("contacts: c.xyz", "end its name with .csv or .dump"),
    ],
)
def test_bad_keys_are_refused(carom, entry, message):
    assert message in carom.refusal(**RUNS["events"], types=TYPES, run="[{time: 1}]", output=f"[{{{entry}}}]")
