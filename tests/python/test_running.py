"""Advancing and reading a simulation."""

import gc
import json
import os
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from conftest import running
from systems import SCENES, assert_same, everything, hash_of, scene

import carom

each_engine = pytest.mark.parametrize("name", SCENES)


@each_engine
def test_it_gives_the_hash_and_the_files_of_the_program_however_it_is_read(program, device, name):
    (program.folder / "scene.yaml").write_text(json.dumps(scene(name)))
    expected = program.run_file("scene.yaml")
    rng = np.random.default_rng(1)
    with carom.Simulation(scene(name), device, output=program.folder / "out") as sim:
        while not sim.ended:
            everything(sim), sim.thermo, sim.summary
            sim.advance(steps=int(rng.choice([1, 4])) if sim.summary["stages"][-1]["steps"] < 130 else 1)
        assert hash_of(sim) == expected.summary["state_hash"]
    results = carom.load(program.folder / "out")
    assert results.summary["state_hash"] == expected.summary["state_hash"]
    assert results.summary["changed_by_hand"] == []
    assert (results.folder / "thermo.csv").read_bytes() == (expected.folder / "thermo.csv").read_bytes()
    assert_same(results.thermo, expected.thermo())


@each_engine
@pytest.mark.filterwarnings("error")
def test_it_advances_by_a_time(device, name):
    with carom.Simulation(scene(name), device) as sim, carom.Simulation(scene(name), device) as whole:
        whole.run()
        for part in [0.15, 0.45, 0.8]:
            sim.advance(time=part * whole.time - sim.time)
            assert sim.time == pytest.approx(part * whole.time, rel=1e-12)
            assert sim.thermo["time"] == sim.time
        sim.run()
        assert hash_of(sim) == hash_of(whole)


def test_a_loop_of_equal_times_does_not_drift(device):
    changes = {"cells": 4, "dynamics.dt": 0.003, "run": [{"time": 0.7}]}
    with carom.Simulation(carom.scenes / "melt.yaml", device, changes) as sim:
        for k in range(1, 71):
            sim.advance(time=0.01)
            assert abs(sim.time - 0.01 * k) <= 0.0015
        assert sim.ended


def test_the_arrays_are_those_of_a_trajectory(program, device):
    output = [{"trajectory": "out.xyz"}]
    with carom.Simulation(scene("grains", output=output), device, output=program.folder / "out") as sim:
        sim.run()
        import ase.io

        frame = ase.io.read(program.folder / "out/out.xyz")
        p = sim.particles
        # A text holds nine digits.
        np.testing.assert_allclose(p["position"], frame.positions[:, :2], rtol=1e-8)
        np.testing.assert_allclose(p["velocity"], frame.arrays["velo"][:, :2], rtol=1e-8)
        np.testing.assert_allclose(p["angular_velocity"], frame.arrays["angular_velocity"][:, 2], rtol=1e-8)
        shifts = frame.arrays["map_shift"][:, :2] @ sim.box["edges"]
        np.testing.assert_allclose(p["unwrapped_position"], p["position"] + shifts, atol=1e-12)
        assert p["id"].tolist() == list(range(1, p.count + 1))
        assert sim.thermo["kinetic_energy"] == pytest.approx((p["mass"] @ p["velocity"] ** 2).sum() / 2)
        assert sim.box["periodic"].tolist() == [True, False]


@pytest.mark.parametrize("dynamics", [{"method": "verlet", "dt": 0.01}, {"method": "events"}], ids=["steps", "events"])
def test_the_absorbed_leave_the_arrays(device, dynamics):
    heights = np.random.default_rng(2).permutation(20) + 1.25
    source = {
        "positions": np.column_stack([2 * np.arange(20) + 1, heights]),
        "velocity": [0, -1],
        "charges": np.arange(20),
    }
    keys = {"box": {"size": [40, 40], "periodic": False}, "walls": {"y_min": {"absorb": True}}, "run": [{"time": 20}]}
    with carom.Simulation({"carom": 1, "particles": [source], "dynamics": dynamics} | keys, device) as sim:
        sim.advance(time=8)
        left = np.flatnonzero(heights > 9)
        assert sim.particles["id"].tolist() == (left + 1).tolist()
        assert sim.particles["charge"].tolist() == left.tolist()
        np.testing.assert_allclose(sim.particles["position"][:, 1], heights[left] - 8, atol=1e-4)
        sim.particles["velocity"] *= -1
        sim.run()
        assert sim.particles["id"].tolist() == (left + 1).tolist()
        np.testing.assert_allclose(sim.particles["position"][:, 1], heights[left] + 4, atol=1e-4)


@pytest.mark.filterwarnings("ignore:.*cells across")
def test_fields_are_indexed_with_x_last(device):
    keys = {
        "box": {"size": [8, 6, 4], "origin": [1, 2, 3]},
        "walls": {"ball": {"sphere": {"center": [4, 5, 5], "radius": 1.6}}},
        "fluid": {"spacing": 0.5, "kinematic_viscosity": 0.1, "dt": 0.5, "velocity": ["y/1e3", "z/1e3", "x/1e3"]},
        "run": [{"steps": 1}],
    }
    with carom.Simulation({"carom": 1} | keys, device) as sim:
        x, y, z = sim.fields.coordinates()
        solid = (x - 4) ** 2 + (y - 5) ** 2 + (z - 5) ** 2 < 1.6**2
        assert solid.shape == (8, 12, 16)
        np.testing.assert_array_equal(sim.fields["solid"], solid)
        np.testing.assert_allclose(sim.fields["velocity"], np.stack([y, z, x], -1) * ~solid[..., None] / 1e3, rtol=1e-6)


def test_it_does_not_go_past_the_end_in_silence(device):
    with carom.Simulation(scene("liquid"), device) as sim:
        with pytest.warns(carom.SceneWarning, match="has ended first") as caught:
            sim.advance(steps=201)
        assert caught[0].filename == __file__
        assert (sim.step, sim.ended) == (200, True)
        with pytest.raises(carom.RunError, match="has ended"):
            sim.advance(steps=1)
        with pytest.raises(ValueError, match="has ended"):
            sim.particles["velocity"] *= 2


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({}, TypeError),
        ({"steps": 1, "time": 1}, TypeError),
        ({"steps": 1.5}, TypeError),
        ({"steps": -1}, ValueError),
        ({"time": float("nan")}, ValueError),
        ({"time": "1"}, TypeError),
    ],
)
def test_a_bad_advance_raises(device, arguments, error):
    with carom.Simulation(scene("liquid"), device) as sim:
        with pytest.raises(error):
            sim.advance(**arguments)
        assert sim.step == 0


def test_errors_and_warnings_are_pythons(device):
    with pytest.raises(carom.SceneError, match=r"^forces\.0\.cutof: unknown key.*did you mean 'cutoff'"):
        carom.Simulation(scene("liquid", forces=[{"pair": "lj", "cutof": 2}]), device)
    with pytest.raises(carom.SceneError, match=r"nowhere\.yaml: cannot read"):
        carom.Simulation("nowhere.yaml", device)
    with pytest.raises(carom.SceneError, match=r"dynamics\.dt is complex"):
        carom.Simulation(scene("liquid"), device, {"dynamics.dt": 1j})
    with pytest.warns(carom.SceneWarning, match="nothing uses the parameter 'idle'"):
        carom.Simulation(scene("liquid", parameters={"idle": 1}), device)
    with carom.Simulation(scene("liquid"), device, {"dynamics.dt": 0.5}) as sim:
        with pytest.raises(KeyError, match="did you mean 'position'"):
            sim.particles["positions"]
        with pytest.raises(KeyError, match="temperature"):
            sim.thermo["T"]
        for use in [sim.run, lambda: sim.thermo, lambda: sim.particles["position"]]:
            with pytest.raises(carom.RunError, match="blew up"):
                use()
        assert sim.summary["status"] == "failed"


def test_a_closed_simulation_raises_and_its_arrays_last(device):
    sim = carom.Simulation(scene("liquid"), device)
    particles, position = sim.particles, sim.particles["position"]
    force = sim.add_force(lambda state: 0 * position)
    sim.close()
    sim.close()
    uses = [sim.run, sim.image, sim.stop, force.remove, lambda: sim.step, lambda: particles.device("position")]
    for use in [*uses, lambda: sim.thermo, lambda: list(particles), lambda: sim.set({"dynamics.dt": 1})]:
        with pytest.raises(ValueError, match="closed"):
            use()
    assert np.isfinite(position).all()


def resident_bytes():
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def test_a_thousand_simulations_that_are_dropped_leak_nothing(device, tmp_path):
    points = np.random.default_rng(3).uniform(0, 50, (1500, 3))
    gas = scene("liquid", box={"size": [50] * 3}, particles=[{"positions": points}], forces=None)

    def make_and_drop(count):
        for k in range(count):
            output = {"output": tmp_path / "out", "overwrite": True} if k % 50 == 0 else {}
            sim = carom.Simulation(gas if k % 2 else scene("fluid"), device, **output)
            if k % 2:
                sim.add_force(lambda state, sim=sim: np.zeros((sim.particles.count, 3)))
                sim.particles.device("position")
            sim.advance(steps=1)
            del sim
            gc.collect(0)
        gc.collect()
        return resident_bytes(), len(os.listdir("/proc/self/fd")), len(os.listdir("/proc/self/task"))

    before, after = make_and_drop(200), make_and_drop(1000)
    # One simulation takes over 0.3 MB, and the allocator wavers by a few.
    assert after[0] - before[0] < 8e6
    assert after[1:] == before[1:]


def test_threads_run_side_by_side_and_share_a_simulation(device):
    long = scene("liquid", run=[{"steps": 10**9}])
    shared, alone = carom.Simulation(long, device), carom.Simulation(long, device)
    threads = [
        threading.Thread(target=lambda: [shared.advance(steps=5) or shared.thermo for _ in range(20)]) for _ in range(4)
    ]
    for thread in threads:
        thread.start()
    alone.advance(steps=400)
    for thread in threads:
        thread.join()
    assert hash_of(shared) == hash_of(alone)


ENDLESS = """
import json, signal, sys, threading, carom
# A job in the background starts with it ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)
sim = carom.Simulation(json.loads(sys.argv[1]), sys.argv[2], output="out")
# It can speak only if the run has let go of the GIL.
threading.Timer(1.5, lambda: print("going", flush=True)).start()
try:
    sim.run()
except KeyboardInterrupt:
    step = sim.step
    sim.advance(steps=3)
    print(step, sim.step, sim.summary["state_hash"])
"""


def test_ctrl_c_leaves_a_run_that_goes_on_and_exit_saves_it(device, tmp_path):
    long = scene("liquid", run=[{"steps": 10**9}])
    command = [sys.executable, "-c", ENDLESS, json.dumps(long), device]
    with running(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "going\n"
        time.sleep(0.3)
        process.send_signal(signal.SIGINT)
        printed, bar = process.communicate(timeout=60)
    step, later, state_hash = printed.split()
    assert int(later) == int(step) + 3
    assert "stage1:   0%|" in bar
    summary = carom.load(tmp_path / "out").summary
    assert (summary["status"], summary["state_hash"]) == ("stopped", state_hash)
    with carom.Simulation(long, device, output=tmp_path / "out", resume=True) as resumed:
        assert (resumed.step, hash_of(resumed)) == (int(later), state_hash)


def test_a_folder_is_kept_unless_it_is_to_be_replaced(device, tmp_path):
    first = carom.Simulation(scene("liquid"), device, output=tmp_path)
    first.run()
    with pytest.raises(carom.SceneError, match="another run is writing"):
        carom.Simulation(scene("liquid"), device, output=tmp_path)
    carom.Simulation(scene("events"), device, output=tmp_path, overwrite=True).run()
    assert "collisions" in carom.load(tmp_path).thermo
    with pytest.raises(carom.SceneError, match="as `output`, or pass resume=True or overwrite=True"):
        carom.Simulation(scene("events"), device, output=tmp_path)


def test_results_go_into_pandas(program, device):
    output = [{"rdf": "rdf.csv"}, {"thermo": "log.csv", "every": 50}]
    (program.folder / "scene.yaml").write_text(json.dumps(scene("liquid", output=output)))
    program("sweep", "scene.yaml", "--vary", "seed=1,2", "-o", "swept", "--device", device)
    sweep = carom.load(program.folder / "swept").table("sweep.csv").to_pandas()
    assert sweep["status"].tolist() == ["finished"] * 2
    point = carom.load(program.folder / "swept" / sweep["folder"][1])
    assert point.thermo.to_pandas()["step"].tolist() == [0, 50, 100, 150, 200]
    assert sweep["temperature"][1] == point.summary["stages"][1]["averages"]["temperature"]["mean"]
    with pytest.raises(FileNotFoundError, match="no results"):
        carom.load(program.folder / "nothing")


@each_engine
def test_a_picture_shows_itself_and_changes_nothing(device, name):
    with carom.Simulation(scene(name), device) as sim, carom.Simulation(scene(name), device) as unseen:
        sim.advance(steps=20)
        picture = sim.image((160, 120))
        assert picture._repr_png_().startswith(b"\x89PNG")
        assert len(np.unique(np.asarray(picture).reshape(-1, 3), axis=0)) > 20
        assert sim.image((160, 120), background="#ff0000").getpixel((0, 0)) == (255, 0, 0)
        with pytest.raises(carom.SceneError, match="unknown key 'colour'"):
            sim.image(colour="speed")
        sim.run()
        unseen.run()
        assert hash_of(sim) == hash_of(unseen)
