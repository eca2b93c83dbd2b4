"""What averages, surfaces and fluxes share: they change no run, resume, run on ranks, and refuse bad input."""

import signal

import numpy as np
import pytest
from conftest import Results
from killing import outcome
from launching import run, start, wait_until, write_scene
from reading import images

SCENE = """
parameters: {last: 60}
box: {size: [14, 12, 24], periodic: [true, false, false]}
walls:
  z_min: {inflow: [0, 0, 0.03], ramp: "min(1, t/20)", scalars: {dye: x < 7}}
  z_max: {pressure: 0}
  y_max: {slip: true}
  ball: {sphere: {center: [1, 6.2, 11.4], radius: 4.2}, angular_velocity: [0.002, 0, 0]}
fluid: {spacing: 1, kinematic_viscosity: 0.1, dt: 1, scalars: {dye: {diffusivity: 0.01, initial: z < 12}}}
run: [{steps: 30}, {name: late, steps: last, set: {walls.y_max.slip: false}}]
output:
  - {thermo: thermo.csv, every: 20}
  - {fields: mean.pvd, average: true, every: 7}
  - {surface: walls.pvd, every: 40}
  - {surface: ball.vtp, walls: [ball]}
  - {flux: across.csv, plane: {point: [0, 0, 12], normal: [0, 0, 1]}, every: 10}
  - {flux: tilted.csv, plane: {point: [7, 6, 12], normal: [1, 0.4, 0.7]}, stage: late, every: 10}
"""


def reports(folder, but_for=()):
    return {
        name: content for name, content in outcome(folder).items() if name != "summary" and not name.endswith(but_for)
    }


def test_they_leave_the_run_as_it_is(carom):
    write_scene(carom, SCENE)
    watched, bare = run(carom, 1), run(carom, 1, "output=[{thermo: thermo.csv, every: 20}]")
    assert watched.summary["state_hash"] == bare.summary["state_hash"]
    assert reports(watched.folder)["thermo.csv"] == reports(bare.folder)["thermo.csv"]


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_run_that_is_made_longer_has_the_same_bytes(carom, ranks):
    write_scene(carom, SCENE)
    run(carom, ranks, "last=23", folder="parts")
    assert reports(run(carom, ranks, folder="parts").folder) == reports(run(carom, ranks).folder)


def test_a_run_that_is_stopped_shows_its_average_so_far(carom):
    write_scene(carom, SCENE)
    folder = carom.folder / "parts"
    with start(carom, 1, folder, "--set", "last=1e9") as process:
        wait_until((folder / "walls_000002.vtp").exists, process)
        process.send_signal(signal.SIGINT)
        process.wait(timeout=60)
    end = Results(folder, process).thermo()["time"][-1]
    assert [time for time, _ in images(folder / "mean.pvd")] == [30, end]
    longer = f"last={end + 10}"
    assert reports(run(carom, 1, longer, folder="parts").folder) == reports(run(carom, 1, longer).folder)


@pytest.mark.parametrize("ranks", [2, 5])
def test_several_ranks_give_what_one_gives(carom, ranks):
    write_scene(carom, SCENE)
    alone, shared = run(carom, 1), run(carom, ranks)
    assert reports(shared.folder, but_for=".csv") == reports(alone.folder, but_for=".csv")
    for name in ["across.csv", "tilted.csv"]:
        expected, found = alone.thermo(name), shared.thermo(name)
        assert list(found) == ["time", "area", "flow_rate", "pressure", "dye.flux", "dye.mean"]
        # Only the order of the sums differs.
        for column in expected:
            np.testing.assert_allclose(found[column], expected[column], atol=1e-12 * np.nanmax(abs(expected[column])))


CHANNEL = {
    "dynamics": None,
    "box": "{size: [20, 10], periodic: [true, false]}",
    "walls": "{floor: {block: {min: [-1, -1], max: [21, 3]}}}",
    "fluid": "{spacing: 1, dt: 1, kinematic_viscosity: 0.1}",
}
ACROSS = "flux: a.csv, plane: {point: [5, 5], normal: [1, 0]}"


@pytest.mark.parametrize(
    ("output", "at", "words"),
    [
        ("surface: a.vtk", "a.vtk", "end its name with .vtp, or with .pvd"),
        ("surface: a.vtp, walls: [flor]", "flor", "did you mean 'floor'"),
        ("surface: a.vtp, walls: []", "[]", "name a wall"),
        ("surface: a.vtp, average: true", "average", "no use with 'surface'"),
        ("surface: a.pvd}, {surface: a_000001.vtp", "a_000001", "the same file"),
        ("flux: a.csv", "{flux", "lacks 'plane'"),
        ("flux: a.csv, plane: {point: [5, 5], normal: [0, 0]}", "[0, 0]", "not zero"),
        ("flux: a.csv, plane: {point: [25, 5], normal: [1, 0]}", "[25", "misses the box"),
        (ACROSS + ", within: {ball: 1}", "ball", "unknown key 'ball'"),
        ("fields: a.pvd, average: true, stage: nope", "nope", "stage"),
    ],
)
def test_a_fault_is_refused_at_its_place(carom, output, at, words):
    entry = f"[{{{output}}}]"
    message = carom.refusal(**CHANNEL, output=entry)
    assert f":{len('output: ') + entry.index(at) + 1}: " in message
    assert words in message


@pytest.mark.parametrize(
    ("output", "words"),
    [
        ("flux: a.csv, plane: {point: [5, 1], normal: [0, 1]}", "cuts no fluid; move it"),
        (ACROSS + ", within: {sphere: {center: [12, 5], radius: 2}}", "no fluid within that shape"),
        ("surface: a.vtp, walls: [y_min]", "touches none of those"),
    ],
)
def test_a_report_of_nothing_fails_at_once(carom, output, words):
    assert words in carom.run(**CHANNEL, output=f"[{{{output}}}]", status=1).stderr


def test_they_need_their_subjects(carom):
    grid = {"dynamics": None, "box": "{size: [1, 1]}", "grid": "{cells: [4, 4], fields: {u: {initial: x, rate: u}}}"}
    assert "'surface' is for a fluid, and" in carom.refusal(**grid, run="[{time: 1}]", output="[{surface: a.vtp}]")
    open_water = CHANNEL | {"box": "{size: [20, 10]}", "walls": None}
    assert "the scene has no wall" in carom.refusal(**open_water, output="[{surface: a.vtp}]")
    magnet = {
        "dynamics": None,
        "box": "{size: [4, 4, 4], periodic: false}",
        "forces": "[{coil: {loop: {center: [2, 2, 2], axis: [0, 0, 1], radius: 1}, current: 1, permeability: 1}}]",
    }
    assert "only the fields of a fluid or a grid" in carom.refusal(**magnet, output="[{fields: a.pvd, average: true}]")
