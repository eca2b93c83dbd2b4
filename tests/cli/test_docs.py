"""The manual's links lead somewhere, its scenes are accepted, and its tutorials give what they promise."""

import csv
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT
from storing import listed_by_help

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def follow(carom, page):
    """Saves the files that a tutorial gives, and runs its commands. Returns what they print."""
    for name, text in re.findall(r"Save this as `(\S+)`:\n\n```\w+\n(.*?)```", page.read_text(), re.DOTALL):
        (carom.folder / name).write_text(text)
    (carom.folder / "build").symlink_to(carom.program.parent)
    (carom.folder / "scenes").symlink_to(ROOT / "scenes")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    script = "".join(blocks(page, "sh"))
    return subprocess.check_output(["sh", "-ec", script], cwd=carom.folder, env=environment, text=True)


@each_page
def test_its_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), (file, anchor)


@each_page
def test_the_files_that_it_names_exist(page):
    folders = "|".join(path.name for path in ROOT.iterdir() if path.is_dir() and path.name not in ["build", "out"])
    for name in re.findall(rf"[` ]((?:{folders})/[a-z0-9_./-]*[a-z0-9])[` ]", page.read_text()):
        assert (ROOT / name).exists(), name


def test_the_options_and_cases_that_it_names_exist(carom):
    known = listed_by_help(carom.program)
    for page in PAGES:
        for command, rest in re.findall(rf"carom ({'|'.join(known)}) ([^`#\n]*)", page.read_text()):
            assert set(re.findall(r"(?<= )--?[a-z][a-z-]*", f" {rest}")) <= {*known[command], "--help"}, (page, rest)
    cases = re.findall(r"`([a-z]+-(?:\d\w*|core|odd)(?:-[a-z]+)?)`", (ROOT / "docs/performance.md").read_text())
    assert set(cases) <= set(known["bench"])


def test_its_whole_scenes_check_without_a_warning(carom):
    scenes = [text for page in PAGES for text in blocks(page, "yaml") if text.startswith("carom: 1")]
    assert scenes
    (carom.folder / "scenes").symlink_to(ROOT / "scenes")
    for text in scenes:
        (carom.folder / "scene.yaml").write_text(text)
        assert carom("check", "scene.yaml").stderr == "", text


@pytest.mark.long
def test_the_first_tutorial_finds_the_pressures_of_nist(carom):
    follow(carom, ROOT / "docs/tutorial.md")
    with (carom.folder / "out/eos/sweep.csv").open() as file:
        first, _, last = csv.DictReader(file)
    for row, pressure in [(first, 0.241), (last, 0.824)]:
        assert float(row["pressure"]) == pytest.approx(pressure, abs=4 * float(row["pressure.error"]))
        assert float(row["pressure.error"]) < 0.02


@pytest.mark.long
def test_the_tutorial_on_a_chip_prints_its_pressure_drop(carom):
    page = ROOT / "docs/chip.md"
    printed, promised = (
        float(re.search(r"drop = (\S+)", text)[1]) for text in [follow(carom, page), *blocks(page, "text")]
    )
    assert printed == pytest.approx(promised, rel=0.005)


@pytest.mark.long
def test_the_tutorial_on_diffusion_prints_its_coefficient(carom):
    page = ROOT / "docs/diffusion.md"
    printed, promised = (
        float(re.search(r"D = (\S+)", text)[1]) for text in [follow(carom, page), *blocks(page, "text")]
    )
    # Each of the two has an error of 0.0002 or 0.0003.
    assert printed == pytest.approx(promised, abs=0.0015)


@pytest.mark.long
def test_the_tutorial_on_viscosity_prints_its_values(carom):
    page = ROOT / "docs/viscosity.md"
    printed, promised = (
        np.array(re.findall(r"eta = (\S+) \+- (\S+)", text), float)
        for text in [follow(carom, page), *blocks(page, "text")]
    )
    assert (np.abs(printed - promised)[:, 0] < 4 * np.hypot(printed[:, 1], promised[:, 1])).all()


def test_the_gallery_has_every_scene_with_an_image_and_a_valid_command(carom, root):
    commands = [shlex.split(line) for line in re.findall("`picture (.*)`", (root / "docs/gallery.md").read_text())]
    assert sorted(command[0] for command in commands) == sorted(path.stem for path in root.glob("scenes/*.yaml"))
    for name, *options in commands:
        assert (root / f"docs/images/{name}.jpg").stat().st_size < 120_000
        if not any(option.startswith("cells=") for option in options):
            carom("check", root / f"scenes/{name}.yaml", *options)


def test_the_reference_page_is_current(carom, root):
    written = subprocess.check_output([carom.program.parent / "write_reference"], text=True)
    assert (root / "docs/scene-reference.md").read_text() == written
