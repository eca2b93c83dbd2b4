"""Times Carom through Python, beside the program:  python -m carom.bench [DEVICE]"""

import importlib.util
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from . import Simulation, State, load, scenes

MELT = scenes / "melt.yaml"
ENDLESS = {"run": [{"steps": 10**9}]}


def seconds(work: Callable[[], object], before: Callable[[], object] = lambda: None) -> float:
    """The median of five, after one more to warm up."""
    samples = []
    for _ in range(6):
        before()
        began = time.perf_counter()
        work()
        samples.append(time.perf_counter() - began)
    return statistics.median(samples[1:])


def python(*arguments: str) -> None:
    subprocess.run([sys.executable, *arguments], check=True)


def time_loop(device: str, steps: int) -> None:
    def loop() -> None:
        for _ in range(steps // 100):
            sim.advance(steps=100, progress=False)
            sim.thermo  # noqa: B018

    with tempfile.TemporaryDirectory() as folder:
        stages = f"run={[{'steps': steps}] * 6}"
        python("-m", "carom", "run", str(MELT), "--set", stages, "--device", device, "-o", folder, "--quiet")
        of_program = statistics.median(stage["wall_seconds"] for stage in load(folder).summary["stages"][1:])
    with Simulation(MELT, device, ENDLESS) as sim:
        of_loop = seconds(loop)
    rate = 1e-6 * 32000 * steps / of_loop
    print(
        f"32,000: advance(steps=100) and thermo  {rate:.4g} million a second, {of_program / of_loop:.3f} of the program"
    )


def time_arrays(device: str) -> None:
    def report(name: str, taken: float) -> None:
        print(f"1,048,576: {name:34} {1e3 * taken:.3g} ms")

    with Simulation(MELT, device, ENDLESS | {"cells": 64}) as sim:
        particles, size = sim.particles, sim.box["size"]
        x, on_device = particles["position"], particles.device("position")
        cases: dict[str, Callable[[], object]] = {
            "read positions into NumPy": lambda: particles["position"],
            "read positions on the device": lambda: particles.device("position"),
            "read velocities on the device": lambda: particles.device("velocity"),
            "assign positions from NumPy": lambda: particles.__setitem__("position", particles["position"]),
            "assign velocities from NumPy": lambda: particles.__setitem__("velocity", 1e-3 * x),
            "assign velocities on the device": lambda: particles.__setitem__("velocity", on_device),
        }
        for name, work in cases.items():
            taken = seconds(work, before=lambda: None if "assign" in name else sim.advance(steps=1))  # noqa: B023
            report(name, taken)
    given = {"box": {"size": size}, "particles": [{"positions": x}], "parameters.cells": None, "parameters.T": None}
    report("make a simulation of positions", seconds(lambda: Simulation(MELT, device, given)))


def time_force(device: str, steps: int) -> None:
    with Simulation(MELT, device, ENDLESS) as sim:
        has_torch = sim.device != "cpu" and importlib.util.find_spec("torch")
        library: Any = importlib.import_module("torch") if has_torch else np

        def trap(state: State) -> object:
            return -1e-3 * library.from_dlpack(
                state.particles.device("position") if has_torch else state.particles["position"]
            )

        plain = seconds(lambda: sim.advance(steps=steps, progress=False))
        sim.add_force(trap)
        more = seconds(lambda: sim.advance(steps=steps, progress=False)) - plain
    print(f"32,000: a force from {library.__name__} adds  {1e6 * more / steps:.3g} µs a step")


def main() -> None:
    device = sys.argv[1] if len(sys.argv) > 1 else "auto"
    steps = 200 if Simulation(MELT, device).device == "cpu" else 20000
    print(f"import carom  {seconds(lambda: python('-c', 'import carom')) - seconds(lambda: python('-c', '')):.3g} s")
    time_loop(device, steps)
    time_force(device, steps // 10)
    time_arrays(device)


if __name__ == "__main__":
    main()
