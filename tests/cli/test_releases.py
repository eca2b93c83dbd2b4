"""What was written against each release, or stored by it, still works. storing.py makes the archives."""

import csv
import json
import re
import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import ROOT
from storing import accepts, keys_and_defaults, listed_by_help, words_of_the_reference

ARCHIVES = sorted((ROOT / "tests/releases").glob("*.tar.xz"))

# A release may break what an earlier one documented only on purpose, and with an upgrade step in the changelog.
# Keys whose default has changed, as "SECTION: KEY" of the reference page, with the default that it gives now.
CHANGED_DEFAULTS = {
    "diameter: uniform": "",
    "mesh: file": "",
    "output: of": "",
}
# Scenes of a release that are now refused, by their names, with the overrides that upgrade them.
UPGRADED_SCENES = {}
# Items of a release's checkpoints that are no longer needed. Any other keeps its name, or a loader would miss it.
RETIRED_ITEMS = re.compile(r".*\.remembered(_bytes)?|columns\.causes|growth(_since)?|outputs\.\d+\.is_current")


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name.removesuffix(".tar.xz"))
def surface(request, carom):
    shutil.unpack_archive(request.param, carom.folder)
    return json.loads((carom.folder / "surface.json").read_text())


def columns(path):
    with Path(path).open() as file:
        rows = list(csv.DictReader(file))
    return {name: np.array([float(row[name]) for row in rows]) for name in rows[0]}


def paths_in(tree, path=""):
    """The keys of a JSON document, and the choices among its lists of words."""
    if isinstance(tree, dict):
        return {found for key, item in tree.items() for found in {f"{path}/{key}"} | paths_in(item, f"{path}/{key}")}
    if isinstance(tree, list):
        return {
            found for item in tree for found in ({f"{path}={item}"} if path.endswith("/enum") else paths_in(item, path))
        }
    return set()


def items_in(checkpoint):
    with h5py.File(checkpoint) as file:
        return set(file)


def test_there_is_a_release_to_try():
    assert ARCHIVES


def test_commands_keys_and_defaults_remain(carom, surface):
    now = listed_by_help(carom.program)
    for command, words in surface["help"].items():
        assert set(words) <= set(now[command])
    keys = keys_and_defaults()
    assert {key: keys.get(key) for key in surface["keys"]} == {
        key: CHANGED_DEFAULTS.get(key, default) for key, default in surface["keys"].items()
    }
    earlier, present = (json.loads((f / "scene.schema.json").read_text()) for f in [carom.folder, carom.program.parent])
    # A key whose list of choices has gone takes any word, and one whose type has gone any value.
    lists = {path.partition("=")[0] for path in paths_in(earlier) if "/enum=" in path}
    types = {path for path in paths_in(earlier) if path.endswith("/type") and not path.endswith("/properties/type")}
    opened = tuple((lists | types) - paths_in(present))
    assert {path for path in paths_in(earlier) if not path.startswith(opened)} <= paths_in(present)


def test_the_changelog_names_each_key_that_was_changed():
    keys = [key.partition(": ")[2] for key in CHANGED_DEFAULTS]
    keys += [override.partition("=")[0].split(".")[-1] for each in UPGRADED_SCENES.values() for override in each]
    assert [key for key in keys if f"{key}`" not in (ROOT / "CHANGELOG.md").read_text()] == []


def test_no_new_word_is_taken_from_scenes(carom, surface):
    new = set(words_of_the_reference()) - set(surface["words"])
    for kind, taken in surface["taken"].items():
        assert not accepts(carom.program, carom.folder, **{kind: taken[0]})
        for word in sorted((new | {"density", "diameter", "viscosity"}) - set(taken)):
            assert accepts(carom.program, carom.folder, **{kind: word}), word


@pytest.mark.long
def test_its_scenes_are_accepted(carom, surface):
    scenes = sorted((carom.folder / "scenes").glob("*.yaml"))
    assert scenes
    for scene in scenes:
        overrides = [f"--set={override}" for override in UPGRADED_SCENES.get(scene.stem, [])]
        carom("check", scene, "--device", "cpu", *overrides)


def test_its_checkpoints_go_on(carom, surface):
    for name, longer in surface["longer"].items():
        folder = carom.folder / "runs" / name
        before, summary = (folder / "thermo.csv").read_text(), json.loads((folder / "summary.json").read_text())
        items = items_in(folder / "checkpoint.h5")
        # A run that began again would write this row anew.
        marked = re.sub(r"\n0,", "\n9,", before, count=1)
        (folder / "thermo.csv").write_text(marked)
        carom("run", f"runs/{name}.yaml", "-o", folder, "--resume", "--set", longer, "--device", carom.device)
        assert (
            (folder / "thermo.csv").read_text().splitlines()[:-2][:3]
            == marked.splitlines()[:-2][:3]
            != before.splitlines()[:3]
        )
        assert paths_in(summary) <= paths_in(json.loads((folder / "summary.json").read_text()))
        assert [item for item in items - items_in(folder / "checkpoint.h5") if not RETIRED_ITEMS.fullmatch(item)] == []
        got = columns(folder / "thermo.csv")
        for column, want in columns(carom.folder / f"runs/{name}.csv").items():
            assert got[column][1:] == pytest.approx(want[1:], abs=1e-3 * (1 + np.abs(want).max())), (name, column)


def test_a_run_of_release_1_0_keeps_its_defaults_to_the_end(carom):
    def format_and_defaults(folder):
        with h5py.File(carom.folder / folder / "checkpoint.h5") as file:
            return file["carom_checkpoint_format"][0], file["keeps_1_0_defaults"][0]

    shutil.unpack_archive(ROOT / "tests/releases/1.0.0.tar.xz", carom.folder)
    shutil.copytree(carom.folder / "runs/stepping", carom.folder / "swept/seed=1")
    for steps in [20, 25]:
        options = ["runs/stepping.yaml", "--resume", "--set", f"run.2.steps={steps}", "--device", carom.device]
        carom("run", *options, "-o", "runs/stepping")
        carom("sweep", *options, "-o", "swept", "--vary", "seed=1,2")
        assert [format_and_defaults(f) for f in ["runs/stepping", "swept/seed=1"]] == [(2, True)] * 2
        assert format_and_defaults("swept/seed=2") == (2, False)
    carom("run", "runs/stepping.yaml", "-o", "runs/stepping", "--overwrite", "--device", carom.device)
    assert format_and_defaults("runs/stepping") == (2, False)


@pytest.mark.parametrize(
    "name",
    [
        "blade",
        "cold",
        "density-and-inflow",
        "drift",
        "hydrostatic",
        "narrow",
        "noise",
        "piston",
        "reference",
        "step",
        "table",
    ],
)
def test_a_run_of_release_1_0_goes_on_as_it_would_have_where_a_default_has_changed(carom, name):
    """NAME.csv is how that release went on. A new run of the scene is refused, or goes another way."""
    shutil.unpack_archive(ROOT / "tests/releases/defaults/1.0.0.tar.xz", carom.folder)
    wanted = columns(carom.folder / f"{name}.csv")

    def departures(folder):
        got = columns(carom.folder / folder / "thermo.csv")
        # The walls of a fluid now lag a little. Forces that should be 0 are only rounding.
        floor = 1e-4 * max(np.abs(want[1:]).max() for column, want in wanted.items() if "energy" in column)
        return [c for c, want in wanted.items() if abs(got[c][-1] - want[-1]) > 0.01 * np.abs(want).max() + floor]

    command = ["run", f"{name}.yaml", "--set", "n=400", "--device", carom.device]
    carom(*command, "-o", name, "--resume")
    assert departures(name) == []
    anew = subprocess.run([carom.program, *command, "-o", "anew"], cwd=carom.folder, capture_output=True)
    assert anew.returncode == 2 or departures("anew")


@pytest.mark.parametrize("file", ["out.gsd", "out.xyz", "out.lammpstrj", "out*.data", "checkpoint.h5"])
def test_its_files_of_particles_open(carom, surface, file):
    stored = np.loadtxt((carom.folder / "runs/polymers/out.xyz").read_text().splitlines()[-250:], usecols=[4, 5, 6])
    last = max((carom.folder / "runs/polymers").glob(file))
    frame = carom.first_frame(particles=f"[{{file: {last}}}]")
    assert frame.arrays["velo"] == pytest.approx(stored, abs=1e-5)
    assert sorted(set(frame.get_masses())) == [1, 2]


@pytest.mark.long
@pytest.mark.parametrize("header", [".", ROOT / "include"], ids=["as compiled then", "compiled anew"])
def test_its_program_runs(carom, surface, header):
    library = carom.program.parent
    build = ["cc", "-std=c99", "program.c", f"-I{header}", f"-L{library}", f"-Wl,-rpath,{library}", "-lcarom", "-lm"]
    subprocess.run(build, cwd=carom.folder, check=True)
    subprocess.run(["./a.out"], cwd=carom.folder, check=True)
    for status in ["finished", "stopped"]:
        assert json.loads((carom.folder / status / "summary.json").read_text())["status"] == status
