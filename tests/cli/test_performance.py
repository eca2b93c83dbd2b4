"""docs/performance.md: the script that writes its tables, on a copy, and the figures that other pages repeat."""

import json
import re
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT

PAGE = (ROOT / "docs/performance.md").read_text()
H100 = "NVIDIA H100 80GB HBM3"


def rows_of_cases(page):
    """Each as {HEADING: CELL}."""
    for table in re.findall(r"^\| Case \|.*\n(?:\|.*\n)+", page, re.MULTILINE):
        heading, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines())
        yield from (dict(zip(heading, row, strict=True)) for row in rows)


def rate(median):
    return {"median": median, "least": median / 2, "most": median * 2}


def melt(case, median, **keys):
    return {"case": case, "device": H100, "threads": 2, "particle_steps_per_second": rate(median), "peers": []} | keys


class Project:
    def __init__(self, folder):
        self.script, self.page = folder / "scripts/write_performance.py", folder / "docs/performance.md"
        shutil.copytree(ROOT / "scripts", self.script.parent)
        self.page.parent.mkdir()
        self.page.write_text(PAGE)

    def write(self, machine, results, status=0):
        text = results if isinstance(results, str) else json.dumps(results)
        command = [sys.executable, self.script, machine, "-"]
        process = subprocess.run(command, input=text, capture_output=True, text=True)
        assert process.returncode == status, process.stderr
        return process

    def changes(self):
        """The cells that differ from the real page's. No other text may."""
        page = self.page.read_text()
        assert re.sub(r"\n\| `.*", "", page) == re.sub(r"\n\| `.*", "", PAGE)
        pairs = zip(rows_of_cases(PAGE), rows_of_cases(page), strict=True)
        return {(new["Case"].strip("`"), key): new[key] for old, new in pairs for key in new if new[key] != old[key]}


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def test_each_kind_of_result_fills_its_cells_and_no_other(project):
    results = [
        melt("melt-32k", 1.23456e9, bytes_per_particle=1234.4),
        melt("melt-4k", 9.996e6),
        {"case": "sinai-10m", "device": H100, "collisions_per_second": rate(1.5e6)},
        {"case": "fluid-500", "device": H100, "cell_updates_per_second": rate(1.23456e10), "bytes_per_cell": 7},
    ]
    drawn = [
        {"case": "draw-1m", "frames_per_second": rate(8)},
        {"case": "watch-1m", "frames_per_second": rate(12.2), "share_of_speed": rate(0.123)},
    ]
    project.write("H100", results)
    project.write("H200", drawn)
    assert project.changes() == {
        ("melt-32k", "Million particle-steps a second"): "1,235",
        ("melt-32k", "Bytes a particle"): "1,234",
        ("melt-4k", "Million particle-steps a second"): "10.0",
        ("sinai-10m", "Million collisions a second"): "1.50",
        ("sinai-10m", "Slowest sample"): "0.750",
        ("fluid-500", "MLUPS"): "12,350",
        ("fluid-500", "Bytes a cell"): "7.0",
        ("draw-1m", "ms a frame"): "120",
        ("watch-1m", "Relative speed"): "0.12",
        ("watch-1m", "Frames a second"): "12",
    }


def test_the_peers_are_kept_unless_they_ran(project):
    result = melt("melt-core", 1e8, device="cpu", threads=1)
    project.write("Xeon", [result])
    assert project.changes() == {("melt-core", "Million particle-steps a second"): "100"}
    project.write("Xeon", [result | {"peers": [melt("", 4e7), melt("", 5e7)]}])
    assert project.changes()["melt-core", "LAMMPS, better skin"] == "50.0"
    assert project.changes()["melt-core", "LAMMPS, worse skin"] == "40.0"


@pytest.mark.parametrize(
    ("machine", "keys"),
    [
        ("H100", {"device": "NVIDIA H200"}),
        ("H100", {"ranks": 2}),
        ("H100", {"case": "melt-2k"}),
        ("Xeon", {}),
        ("Xeon", {"device": "cpu", "threads": 8}),
        ("Epyc", {"device": "cpu"}),
    ],
)
def test_a_result_that_was_timed_otherwise_is_left_out(project, machine, keys):
    result = melt("melt-32k", 1e6) | keys
    assert re.fullmatch(f"Left out, .*: {result['case']}\n", project.write(machine, [result], status=1).stdout)
    assert project.page.read_text() == PAGE


def test_bad_input_is_refused(project):
    assert "choose from" in project.write("A100", [], status=2).stderr
    for text in ["melt-4k 4000 596", "{}", "[1]"]:
        assert "carom bench --json" in project.write("H100", text, status=2).stderr
    assert project.page.read_text() == PAGE


@pytest.mark.long
def test_it_takes_what_the_program_prints(project, carom):
    printed = carom("bench", "fluid-core", "--json").stdout
    project.page.write_text(re.sub(r"(\| `fluid-core` (\|[^|]*){2}).*", r"\1| | |", PAGE))
    project.write("H100-host", printed)
    (row,) = (row for row in rows_of_cases(project.page.read_text()) if row["Case"] == "`fluid-core`")
    assert float(row["MLUPS"]) == pytest.approx(json.loads(printed)[0]["cell_updates_per_second"]["median"] / 1e6, 0.01)
    assert float(row["Copy, GB/s"]) > 0


def test_the_readme_has_the_figures_of_the_page():
    headlines = list(rows_of_cases((ROOT / "README.md").read_text()))
    assert headlines
    for headline in headlines:
        (row,) = (row for row in rows_of_cases(PAGE) if row["Case"] == headline["Case"])
        assert headline["Carom"] == row[headline["Unit"]], headline
        if headline["Fastest peer"]:
            peer, figure = re.fullmatch(r"(\w+).*: (\S+)", headline["Fastest peer"]).groups()
            assert figure in [cell for heading, cell in row.items() if heading.startswith(peer)], headline


@pytest.mark.slow
def test_a_case_that_writes_files_leaves_none(carom):
    (case,) = json.loads(carom("bench", "sampled-4k", "--json", "--seconds", "0.05", "--device", carom.device).stdout)
    assert case["share_of_speed"]["median"] > 0
    assert not list(carom.folder.iterdir())
