"""What the tests of flows in devices share. Scenes are dictionaries."""

import csv
import json
from pathlib import Path

import numpy as np
from test_fluid import array, frames, write

STEADY = [{"steps": 2_000_000, "until": {"steady": 1e-5}}]


def scene_file(carom, scene):
    return write(carom, json.dumps({"carom": 1, "run": STEADY, "output": [{"fields": "f.pvd"}]} | scene))


def run(carom, scene, *settings, warns=False):
    results = carom.run_file(scene_file(carom, scene), *(f"--set={setting}" for setting in settings))
    assert warns or results.summary["warnings"] == []
    return results


def refusal(carom, scene, *settings):
    return carom("check", scene_file(carom, scene), *(f"--set={setting}" for setting in settings), status=2).stderr


def last_row(results):
    return {name: values[-1] for name, values in results.thermo().items()}


def fields(results, frame=-1):
    """Each is indexed by z, y and x; or by y and x."""
    image = list(frames(results.folder / "f.pvd"))[frame][1]
    shape = [points - 1 for points in reversed(image.GetDimensions()) if points > 1]
    data = image.GetCellData()
    found = {data.GetArrayName(k): array(image, data.GetArrayName(k)) for k in range(data.GetNumberOfArrays())}
    return {name: values.astype(float).reshape(shape + list(values.shape[1:])) for name, values in found.items()}


def apart(got, want):
    return np.linalg.norm(got - want) / np.linalg.norm(want)


def block(low, high):
    return {"block": {"min": list(low), "max": list(high)}}


def ball(center, radius):
    return {"sphere": {"center": list(center), "radius": radius}}


def reference(name):
    lines = (Path(__file__).parents[1] / "reference" / name).read_text().splitlines()
    return list(csv.DictReader(line for line in lines if not line.startswith("#")))


def resumes_to_the_bit(carom, scene, stage, first_leg):
    """The stage is first cut short, and is the last that the first leg has."""
    whole = run(carom, scene, warns=True)
    assert first_leg < whole.summary["stages"][stage]["steps"]
    options = ["-o", "legs", "--device", carom.device]
    cut = scene["run"][:stage] + [scene["run"][stage] | {"steps": first_leg}]
    carom("run", scene_file(carom, scene | {"run": cut}), *options)
    carom("run", scene_file(carom, scene), *options, "--resume")
    summary = json.loads((carom.folder / "legs/summary.json").read_text())
    return summary["state_hash"] == whole.summary["state_hash"]
