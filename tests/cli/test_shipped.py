"""The shipped scenes do what their comments say, and the commands and the example hold."""

import json
import re
import resource
import shutil
import subprocess

import numpy as np
import pytest
from ase.neighborlist import neighbor_list
from conftest import ROOT
from scipy.spatial import KDTree

SCENES = sorted((ROOT / "scenes").glob("*.yaml"))


def test_every_scene_checks_without_a_warning(carom):
    assert SCENES
    for scene in SCENES:
        process = carom("check", scene)
        assert "memory" in process.stdout
        assert process.stderr == ""


def test_the_scenes_are_listed_and_run_by_name(carom):
    *lines, _, _ = carom("scenes").stdout.splitlines()
    assert sorted(line.split()[0] for line in lines) == sorted(scene.stem for scene in SCENES)
    assert all(len(line.split()) > 2 and len(line) < 125 for line in lines)
    carom("run", "melt", "--set", "cells=4", "--set", "run=[{steps: 1}]")
    assert (carom.folder / "out/melt/summary.json").exists()
    assert "melt.yaml" in carom("check", "melt.yaml", status=2).stderr
    (carom.folder / "melt").write_text("carom: 1\nmine: 1\n")
    assert "mine" in carom("check", "melt", status=2).stderr


def test_a_scene_is_copied_with_its_files_and_replaces_none(carom):
    assert carom("copy", "rock").stdout.split() == ["rock.yaml", "rock.tif"]
    assert carom("copy", "imbibition.yaml").stdout.split() == ["imbibition.yaml", "rock.tif"]
    assert (carom.folder / "rock.tif").read_bytes() == (ROOT / "scenes/rock.tif").read_bytes()
    carom("check", "rock.yaml")
    (carom.folder / "rock.yaml").write_text("edited")
    assert "rename yours" in carom("copy", "rock", status=2).stderr
    assert (carom.folder / "rock.yaml").read_text() == "edited"
    assert "'drum'" in carom("copy", "drumm", status=2).stderr


@pytest.mark.long
@pytest.mark.parametrize("scene", SCENES, ids=lambda scene: scene.stem)
def test_a_scene_runs_to_its_end(carom, scene):
    if not carom.device.startswith("gpu"):
        pytest.skip("at their full size, the scenes need --device=gpu")
    summary = carom.run_file(scene, "--no-checkpoint").summary
    assert (summary["status"], summary["warnings"]) == ("finished", [])


@pytest.mark.long
def test_the_melt_follows_the_log_of_lammps(carom, root):
    thermo = carom.run_file(root / "scenes/melt.yaml").thermo()
    # At step 100, from other random velocities; seeds differ by 0.003 in temperature.
    assert thermo["temperature"][1] == pytest.approx(0.7574531, abs=0.01)
    assert thermo["total_energy"][1] / 32000 == pytest.approx(-4.6223613, abs=3e-4)


@pytest.mark.long
def test_the_crystal_melts(carom, root):
    def sixfold_order(frame):
        bonds = neighbor_list("D", frame, 1.5)
        return abs(np.exp(6j * np.arctan2(bonds[:, 1], bonds[:, 0])).mean())

    frames = carom.run_file(root / "scenes/crystal-2d.yaml").frames("crystal.xyz")
    assert sixfold_order(frames[2]) > 0.7
    assert sixfold_order(frames[-1]) < 0.2


@pytest.mark.long
def test_the_mixture_separates(carom, root):
    results = carom.run_file(root / "scenes/mixture.yaml")
    is_a = np.array([line[0] == "A" for line in (results.folder / "mixture.xyz").read_text().splitlines()[2:6914]])

    def share_of_unlike_neighbours(frame):
        i, j = neighbor_list("ij", frame, 1.5)
        return (is_a[i] != is_a[j]).mean()

    frames = results.frames("mixture.xyz")
    assert share_of_unlike_neighbours(frames[1]) > 0.4
    assert share_of_unlike_neighbours(frames[-1]) < 0.2


@pytest.mark.long
def test_the_droplet_rounds(carom, root):
    def cubic_moment(frame):
        liquid = frame.positions[KDTree(frame.positions).query_ball_point(frame.positions, 1.5, return_length=True) > 6]
        squares = (liquid - liquid.mean(axis=0)) ** 2
        return (squares**2).sum() / (squares.sum(axis=1) ** 2).sum()

    frames = carom.run_file(root / "scenes/droplet.yaml", "--set=run.1.time=300").frames("droplet.xyz")
    # Exact for a cube, and for a ball. Capillary waves move one frame by 0.01, and this mean by 0.003.
    assert cubic_moment(frames[0]) == pytest.approx(9 / 19, abs=0.01)
    assert np.mean([cubic_moment(frame) for frame in frames[20::5]]) == pytest.approx(3 / 5, abs=0.01)


def shrunk(carom, root, name, *settings):
    results = carom.run_file(root / f"scenes/{name}.yaml", *(f"--set={s}" for s in settings))
    assert results.summary["warnings"] == []
    return results


@pytest.mark.long
def test_the_sphere_settles_at_its_measured_speed(carom, root):
    thermo = shrunk(carom, root, "settling-sphere", "cells=40", "duration=1").thermo()
    # It is six cells across here, which may cost 5%.
    assert -thermo["momentum_z"].min() / (1120 * np.pi / 6 * 0.015**3) == pytest.approx(0.122, rel=0.06)


def test_the_cloud_outruns_a_lone_particle(carom, root):
    thermo = shrunk(carom, root, "cloud", "count=300", "radius=4", "width=16", "height=32", "duration=100").thermo()
    weight, drag = 0.25, 0.1
    assert -thermo["momentum_z"][-1] > 2 * weight / drag


@pytest.mark.long
def test_the_suspension_is_thicker_than_its_fluid(carom, root):
    stage = shrunk(carom, root, "suspension", "side=24", "across=6", "strain=3").summary["stages"][1]
    # Krieger and Dougherty's law gives 2.2 at this packing.
    assert stage["averages"]["z_min.force_x"]["mean"] / (0.1 * 0.06 * 24) == pytest.approx(2.2, rel=0.2)


@pytest.mark.long
def test_the_polymers_keep_the_temperature_across_the_flow(carom, root):
    results = shrunk(
        carom,
        root,
        "polymer-channel",
        "box.size=[32, 16, 16]",
        "particles.0.region.block.max=[32, 16, 15]",
        "duration=10",
    )
    across = results.thermo("across.csv")
    assert across["density"][[0, -1]] == pytest.approx(0)
    assert np.average(np.nan_to_num(across["temperature"]), weights=across["density"]) == pytest.approx(1, abs=0.1)
    assert results.thermo()["momentum_x"][-1] > 0


@pytest.mark.long
def test_particles_of_both_sizes_pass_the_posts(carom, root):
    thermo = shrunk(carom, root, "post-array", "columns=2", "duration=16000").thermo()
    assert thermo["x_max.absorbed.small"][-1] > thermo["x_max.absorbed.large"][-1] > 0


@pytest.mark.long
def test_the_mixer_passes_on_its_dye(carom, root):
    results = shrunk(carom, root, "t-mixer", "length=150e-6", "run=[{time: 0.005}]")
    thermo, dye = results.thermo(), results.thermo("outlet.csv")["dye"][-41:]
    assert thermo["x_max.dye_flux"][-1] == pytest.approx(-thermo["y_min.dye_flux"][-1], rel=0.03)
    assert dye[[0, 20, 40]] == pytest.approx([1, 0.5, 0], abs=0.01)


@pytest.mark.parametrize(("rayleigh", "least", "most"), [(1500, 0.999, 1.001), (1e4, 2, 2.8)])
def test_the_layer_overturns_above_the_critical_rayleigh_number(carom, root, rayleigh, least, most):
    thermo = shrunk(carom, root, "convection", f"Ra={rayleigh}", "cells=16").thermo()
    assert least < -thermo["y_min.T_flux"][-1] * np.sqrt(0.71 * rayleigh) / 3 < most


def test_help_version_and_devices(carom):
    for command in ["run", "view", "check", "bench", "devices"]:
        assert command in carom("--help").stdout
        assert f"Usage: carom {command}" in carom(command, "--help").stdout
    assert re.fullmatch(r"carom \d+\.\d+\.\d+\n", carom("--version").stdout)
    assert re.search(r"^cpu .*\ngpu", carom("devices").stdout, re.MULTILINE)


def test_bench_starts_the_program_beside_it(carom):
    moved, link = carom.folder / "a folder; moved", carom.folder / "link"
    moved.mkdir()
    shutil.copy(carom.program, moved / "carom")
    link.symlink_to(moved / "carom")
    beside, carom.program = carom.program.with_name("carom-bench"), link
    assert f"cannot start {moved}/carom-bench: No such file" in carom("bench", "melt-4k", status=2).stderr
    (moved / "carom-bench").symlink_to(beside)
    assert "melt-32k" in carom("bench", "--help").stdout
    assert "there is no case '$HOME *'" in carom("bench", "$HOME *", status=2).stderr


@pytest.mark.long
def test_bench_reports_its_checks(carom):
    (case,) = json.loads(carom("bench", "melt-4k", "--json").stdout)
    assert case["particles"] == 4000
    assert case["particle_steps_per_second"].keys() == {"median", "least", "most"}
    assert abs(case["energy_drift"]) < 1e-4


@pytest.mark.long
def test_bench_goes_on_after_a_case_that_does_not_fit(carom):
    def leave_room_for_4000_particles():
        resource.setrlimit(resource.RLIMIT_DATA, (10 << 20, 10 << 20))

    process = carom(
        "bench", "--device", "cpu", "--threads", 1, "--json", status=1, preexec_fn=leave_room_for_4000_particles
    )
    assert [case["case"] for case in json.loads(process.stdout)] == ["melt-4k", "spheres-4k"]
    refused = re.findall(r"^(\S+) was not timed: .*use a smaller scene$", process.stderr, re.MULTILINE)
    assert {"melt-32k", "fluid-128"} <= set(refused)
    # Some fail earlier, as the compiler has no room either.
    assert f"{process.stderr.count(' was not timed: ')} cases were not timed" in process.stderr


def test_the_example_uses_the_shared_library(carom, root):
    command = [carom.program.parent / "carom_example", root / "scenes/melt.yaml", "cells=4"]
    assert subprocess.check_output(command, text=True).splitlines()[-1].startswith("step 1000: temperature 0.")


def symbols_of(path, *options):
    """From Carom's own to their versions."""
    return dict(re.findall(r" (carom_\w+)@+(\w+)", subprocess.check_output(["nm", "-D", *options, path], text=True)))


def test_the_library_publishes_its_header_and_the_program_needs_no_more(carom, root):
    library = carom.program.parent / "libcarom.so"
    declared = re.findall(r"^CAROM_API [^(]*?(\w+)\(", (root / "include/carom.h").read_text(), re.MULTILINE)
    defined = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    assert not re.findall(r" [TDBRWV] (?!carom_)\w+", defined)
    assert sorted(name for name, version in symbols_of(library).items() if version == "CAROM_1") == sorted(declared)
    assert set(symbols_of(carom.program, "--undefined-only").values()) == {"CAROM_1"}
    needed = re.findall(r"NEEDED.*\[lib(\w+)", subprocess.check_output(["readelf", "-d", carom.program], text=True))
    assert set(needed) - {"asan", "ubsan"} == {"carom", "m", "c"}
