"""Stores what users of this release can have written, for test_releases.py to try on every later one.

From the project's root, after scripts/test: PYTHONPATH=tests build/venv/bin/python tests/cli/storing.py
"""

import json
import re
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

from conftest import ROOT
from killing import SCENES

COMMANDS = ["run", "view", "check", "sweep", "bench", "devices"]


def listed_by_help(program):
    """Each command's options, and the cases of bench."""
    helps = {command: subprocess.check_output([program, command, "--help"], text=True) for command in COMMANDS}
    return {command: re.findall(r"^  (\S+)", text, re.MULTILINE) for command, text in helps.items()}


def keys_and_defaults():
    """The rows of the reference page, as {"SECTION: KEY": DEFAULT}. A column has no default."""
    found = {}
    for section in (ROOT / "docs/scene-reference.md").read_text().split("\n## ")[1:]:
        title = section.partition("\n")[0]
        for key, rest in re.findall(r"^\| `([^`]+)`[^|]*\|(.*)", section, re.MULTILINE):
            cells = rest.split("|")
            found[f"{title}: {key}"] = cells[1].strip() if len(cells) > 3 else ""
    return found


def words_of_the_reference():
    return sorted(set(re.findall(r"`([A-Za-z]\w*)`", (ROOT / "docs/scene-reference.md").read_text())))


def accepts(program, folder, parameter=None, scalar="c"):
    (folder / "names.yaml").write_text(
        f"carom: 1\nparameters: {{'{parameter or 'p'}': 1}}\nbox: {{size: [4, 4]}}\nrun: [{{steps: 1}}]\n"
        f"fluid: {{spacing: 1, kinematic_viscosity: 0.1, dt: 1, scalars: {{'{scalar}': {{diffusivity: 0.1}}}}}}\n"
    )
    return (
        subprocess.run([program, "check", folder / "names.yaml", "--device", "cpu"], capture_output=True).returncode
        == 0
    )


def store_runs(program, folder):
    """Each scene, run to its end. `longer` is the option that adds a little; NAME.csv is what must come of it."""
    folder.mkdir()
    longer = {}
    for name, text in SCENES.items():
        # Short runs keep the archive small, but the chains must have lost their overlaps before the barostat starts.
        legs = 60 if name == "polymers" else 6
        (folder / f"{name}.yaml").write_text("carom: 1" + text.replace("legs: 60,", f"legs: {legs},") + "\n")
        stages = re.findall(r"\{(steps|time): ([\w*/]+)", text[text.index("\nrun:") : text.index("\noutput:")])
        key, length = stages[-1]
        longer[name] = f"run.{len(stages) - 1}.{key}={length} + {14 if key == 'steps' else 0.1}"
        command = [program, "run", f"{name}.yaml", "--device", "cpu", "--quiet"]
        subprocess.run([*command, "-o", name], cwd=folder, check=True)
        subprocess.run([*command, "-o", "longer", "--set", longer[name]], cwd=folder, check=True)
        (folder / "longer/thermo.csv").rename(folder / f"{name}.csv")
        shutil.rmtree(folder / "longer")
    return longer


def store(program, folder):
    shutil.copytree(ROOT / "scenes", folder / "scenes")
    for path in ["include/carom.h", "tests/releases/program.c", "build/scene.schema.json"]:
        shutil.copy(ROOT / path, folder)
    with tempfile.TemporaryDirectory() as scratch:
        words = words_of_the_reference()
        taken = {
            kind: [w for w in words if not accepts(program, Path(scratch), **{kind: w})]
            for kind in ["parameter", "scalar"]
        }
    surface = {"help": listed_by_help(program), "keys": keys_and_defaults(), "words": words, "taken": taken}
    (folder / "surface.json").write_text(
        json.dumps(surface | {"longer": store_runs(program, folder / "runs")}, indent=1)
    )


def without_owner(entry):
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    return entry


def main():
    program = ROOT / "build/carom"
    version = subprocess.check_output([program, "--version"], text=True).split()[1]
    with tempfile.TemporaryDirectory() as scratch:
        store(program, Path(scratch))
        # It will not replace a release that is stored.
        with tarfile.open(ROOT / f"tests/releases/{version}.tar.xz", "x:xz") as archive:
            archive.add(scratch, ".", filter=without_owner)


if __name__ == "__main__":
    main()
