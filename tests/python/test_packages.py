"""The package as users install it, away from the checkout, and beside other libraries."""

import json
import os
import subprocess
import sys

import pytest
from conftest import ROOT

BESIDE_OTHERS = """
import h5py
from mpi4py import MPI
import carom

with h5py.File("mine.h5", "w") as mine:
    with carom.Simulation(carom.scenes / "melt.yaml", set={"cells": 4}, output="out") as sim:
        sim.run()
        mine["position"] = sim.particles["position"]
with h5py.File("out/checkpoint.h5") as checkpoint:
    assert MPI.COMM_WORLD.allreduce(checkpoint["step"][0]) == 1000
print(carom.__file__, carom.load("out").summary["state_hash"])
"""


def test_it_lives_with_h5py_and_mpi4py(tmp_path):
    pytest.importorskip("mpi4py")
    subprocess.run([sys.executable, "-c", BESIDE_OTHERS], cwd=tmp_path, check=True)
    assert (tmp_path / "mine.h5").stat().st_size > 256 * 24


def test_it_holds_the_program():
    process = subprocess.run([sys.executable, "-m", "carom", "run", "no.yaml"], capture_output=True, text=True)
    assert (process.returncode, process.stderr[:20]) == (2, "no.yaml: cannot read")


# CUDA would only take time: the GPU's code is the same as in any build.
def wheel():
    subprocess.run([ROOT / "scripts/build-wheel", "-DCAROM_CUDA=OFF"], check=True)
    (path,) = ROOT.glob("build/wheel/carom-*-py3-none-manylinux*.whl")
    return path


@pytest.mark.long
@pytest.mark.parametrize("source", [wheel, lambda: f"git+file://{ROOT}"], ids=["wheel", "git"])
def test_a_fresh_environment_runs_the_melt(source, tmp_path):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def run(program, *arguments, **variables):
        command = [tmp_path / "venv/bin" / program, *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=environment | variables, text=True)

    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    run("pip", "install", source(), "h5py", "mpi4py", CMAKE_ARGS="-DCAROM_CUDA=OFF")
    module, state_hash = run("python", "-c", BESIDE_OTHERS).split()
    assert module.startswith(str(tmp_path))
    melt = os.path.join(os.path.dirname(module), "scenes/melt.yaml")
    run("carom", "run", melt, "--set", "cells=4", "-o", "again")
    assert json.loads((tmp_path / "again/summary.json").read_text())["state_hash"] == state_hash
    assert "melt-32k" in run("carom", "bench", "--help")
    assert "Usage: carom view" in run("carom", "view", "--help")
