"""These tests use the carom program, and the Python package of the same build, as their users do."""

import contextlib
import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import ase.io
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[1]
# Compiled kernels are kept beside the build, and not in the user's own cache.
os.environ["XDG_CACHE_HOME"] = str(ROOT / "build/cache")


def pytest_addoption(parser):
    parser.addoption("--program", default="build/carom", help="the carom program to test")
    parser.addoption("--bare-program", help="one that was built without OpenGL")
    parser.addoption("--kills", type=int, default=5, help="how often a run is killed and resumed")
    parser.addoption("--device", default="auto", help="the device to run scenes on")


def pytest_configure(config):
    package = str(Path(config.getoption("--program")).resolve().parent / "python")
    sys.path.insert(0, package)
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [package, os.environ.get("PYTHONPATH")]))


@contextlib.contextmanager
def running(command, **options):
    """A process that ends with the block. A plain Popen would wait for an endless one, and hide the test's failure."""
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(timeout=60)
            finally:
                process.kill()


class Results:
    def __init__(self, folder, process):
        self.folder = folder
        self.stderr = process.stderr
        self.summary = json.loads((folder / "summary.json").read_text())

    def thermo(self, name="thermo.csv"):
        with (self.folder / name).open() as file:
            rows = list(csv.DictReader(file))
        return {column: np.array([float(row[column]) for row in rows]) for column in rows[0]}

    def frames(self, name="out.xyz"):
        return ase.io.read(self.folder / name, ":")


class Carom:
    # A test gives only the top-level keys that it cares about.
    DEFAULTS = {
        "dynamics": "{method: verlet, dt: 0.005}",
        "run": "[{steps: 0}]",
        "output": "[{trajectory: out.xyz}]",
    }

    def __init__(self, program, device, folder):
        self.program, self.device, self.folder = program, device, folder
        self.runs = 0

    def __call__(self, *arguments, status=0, **options):
        command = [self.program, *map(str, arguments)]
        process = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, errors="replace", **options)
        assert process.returncode == status, process.stderr
        assert "Sanitizer" not in process.stderr
        assert "runtime error" not in process.stderr
        return process

    def scene(self, **keys):
        lines = [
            f"{key}: {value}\n" for key, value in ({"carom": 1} | self.DEFAULTS | keys).items() if value is not None
        ]
        (self.folder / "scene.yaml").write_text("".join(lines))
        return "scene.yaml"

    def run_file(self, scene, *arguments, **options):
        self.runs += 1
        folder = self.folder / f"run{self.runs}"
        return Results(folder, self("run", scene, "-o", folder, "--device", self.device, *arguments, **options))

    def run(self, *arguments, status=0, **keys):
        return self.run_file(self.scene(**keys), *arguments, status=status)

    def first_frame(self, **keys):
        return self.run(**keys).frames()[0]

    def refusal(self, **keys):
        return self("check", self.scene(**keys), status=2).stderr


@pytest.fixture
def carom(request, tmp_path):
    return Carom(Path(request.config.getoption("--program")).resolve(), request.config.getoption("--device"), tmp_path)


@pytest.fixture
def program(carom):
    """The same, where `carom` is the package."""
    return carom


@pytest.fixture
def device(request):
    return request.config.getoption("--device")


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def liquid():
    return {
        "particles": "[{lattice: fcc, cells: [5, 5, 5], density: 0.8442, temperature: 1.44}]",
        "forces": "[{pair: lj, epsilon: 1, sigma: 1, cutoff: 2.5}]",
    }
