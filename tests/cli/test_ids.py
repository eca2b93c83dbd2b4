"""A particle keeps its id while others come and go. Each is known here by its diameter."""

import gsd.hoomd
import numpy as np
import pytest
from launching import run, write_scene

DRAIN = """
box: {size: [20, 30], periodic: [false, true]}
walls: {x_max: {absorb: true}}
particles: [{random: 100, rate: 20, diameter: {uniform: [0.2, 0.5]}, speed: 1, velocity: [3, 0]}]
output:
  - {trajectory: out.xyz, interval: 0.5}
  - {trajectory: out.gsd, interval: 0.5}
  - {trajectory: out.lammpstrj, interval: 0.5}
"""
STEPPED = "dynamics: {method: verlet, dt: 0.002}\nrun: [{time: 6}, {time: 2, set: {particles.0.rate: 0}}]\n"
HANDED_OVER = """dynamics: {method: events, dt: 0.002}
run: [{time: 2}, {time: 2}, {time: 2, set: {dynamics.method: verlet}}, {time: 2, set: {particles.0.rate: 0}}]
"""


def assert_ids_last(results):
    frames = results.frames()
    radii = {}
    for frame in frames:
        ids = frame.arrays["id"]
        assert (np.diff(ids) > 0).all()
        for number, radius in zip(ids, frame.arrays["radius"], strict=True):
            assert radii.setdefault(number, radius) == pytest.approx(radius, rel=1e-6)
    assert list(frames[0].arrays["id"]) == list(range(1, 101))
    assert len(frames[-1]) < 110
    assert 210 < max(radii) <= 100 + 6 * 20
    with gsd.hoomd.open(results.folder / "out.gsd") as trajectory:
        for ours, theirs in zip(frames, trajectory, strict=True):
            assert list(theirs.log["particles/id"]) == list(ours.arrays["id"])
    rows = (results.folder / "out.lammpstrj").read_text().splitlines()[-len(frames[-1]) :]
    assert [int(row.split()[0]) for row in rows] == list(frames[-1].arrays["id"])


@pytest.mark.parametrize("course", [STEPPED, HANDED_OVER], ids=["stepped", "handed over"])
def test_ids_last_through_pouring_absorbing_and_stages(carom, course):
    write_scene(carom, DRAIN + course)
    assert_ids_last(run(carom, 1))


def test_ids_last_among_ranks(carom):
    write_scene(carom, DRAIN + STEPPED)
    assert_ids_last(run(carom, 3))


@pytest.mark.parametrize("first", [0, 2])
def test_frames_without_particles_have_no_ids(carom, first):
    results = carom.run(
        box="{size: [4, 30], periodic: [false, true]}",
        walls="{x_max: {absorb: true}}",
        particles=f"[{{random: {first}, rate: 0, velocity: [4, 0]}}]",
        run="[{time: 2}, {time: 1, set: {particles.0.rate: 1}}, {time: 2, set: {particles.0.rate: 0}}]",
        output="[{trajectory: out.gsd, interval: 1}]",
    )
    with gsd.hoomd.open(results.folder / "out.gsd") as trajectory:
        ids = [list(frame.log["particles/id"]) for frame in trajectory]
    assert ids == [[1, 2][:first], [], [], [first + 1], [], []]
    assert len(carom.first_frame(particles=f"[{{file: {results.folder}/out.gsd, frame: 3}}]")) == 1


def test_without_a_wall_that_absorbs_the_order_serves(carom, liquid):
    assert "id" not in carom.first_frame(**liquid).arrays
