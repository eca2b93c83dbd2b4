"""Starting the program on several ranks, which here share one host and its few cores."""

import os
import subprocess
import time
from pathlib import Path

import pytest
from conftest import Results, running

MPIRUN = "mpirun --allow-run-as-root --oversubscribe --quiet --bind-to none --mca oob_tcp_if_include lo --mca pml ob1"
MPIRUN += " --mca btl self,vader --mca btl_vader_single_copy_mechanism none --mca odls_base_sigkill_timeout 0"
ENVIRONMENT = os.environ | {
    "ASAN_OPTIONS": "detect_leaks=0",  # Open MPI keeps its memory to the end.
    "HWLOC_COMPONENTS": "-opencl",  # An OpenCL driver may take the launcher's SIGUSR1 (docs/ranks.md).
    "OMP_NUM_THREADS": "1",
}


def command(carom, ranks, *arguments):
    launcher = [*MPIRUN.split(), "-n", str(ranks)] if ranks > 1 else []
    return [*launcher, str(carom.program), *map(str, arguments)]


def launch(carom, ranks, *arguments, status=0):
    process = subprocess.run(
        command(carom, ranks, *arguments),
        cwd=carom.folder,
        env=ENVIRONMENT,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert process.returncode == status, process.stderr
    assert "Sanitizer" not in process.stderr
    assert "runtime error" not in process.stderr
    return process


def write_scene(carom, text):
    (carom.folder / "scene.yaml").write_text("carom: 1\n" + text)


def run(carom, ranks, *assignments, folder=None, status=0):
    """Runs scene.yaml; in a folder that is named, it goes on from what is there."""
    carom.runs += 1
    options = ["--resume"] * bool(folder) + [word for each in assignments for word in ("--set", each)]
    folder = carom.folder / (folder or f"run{carom.runs}")
    process = launch(carom, ranks, "run", "scene.yaml", "-o", folder, "--device", carom.device, *options, status=status)
    results = Results(folder, process)
    assert results.summary["ranks"] == ranks
    return results


def start(carom, ranks, folder, *options, **variables):
    arguments = command(carom, ranks, "run", "scene.yaml", "-o", folder, "--resume", "--device", carom.device, *options)
    return running(
        arguments,
        cwd=carom.folder,
        env=ENVIRONMENT | variables,
        stdin=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )


def wait_until(condition, launcher):
    deadline = time.monotonic() + 120
    while not condition():
        assert launcher.poll() is None, launcher.stderr.read()
        if time.monotonic() > deadline:
            launcher.terminate()
            pytest.fail(f"the job was still short of its goal at the deadline: {launcher.communicate(timeout=60)[1]}")
        time.sleep(0.002)


def ranks_of(launcher):
    """The processes that this launcher has started, in order."""
    children = []
    for status in Path("/proc").glob("[0-9]*/status"):
        try:
            if f"\nPPid:\t{launcher.pid}\n" in status.read_text():
                children.append(int(status.parent.name))
        except OSError:
            continue
    return sorted(children)
