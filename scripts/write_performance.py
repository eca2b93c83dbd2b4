#!/usr/bin/env python3
"""Writes the results of `carom bench --json` into the tables of docs/performance.md.

A table stands between `<!-- figures: MACHINE -->` and `<!-- end -->`. A row is matched by its case, by its machine
(the marker's, unless it has a cell for that), and by its threads if it gives them. A column is matched by its heading.
A cell that the results do not fill is kept.
"""

import argparse
import json
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from markdown_tables import Row, read_rows, read_table, replace_page, write_table

PAGE = Path(__file__).resolve().parents[1] / "docs/performance.md"
FIGURES = re.compile(r"(?P<marker><!-- figures:? ?(?P<machine>[\w-]*) -->\n)(?P<table>.*?)(?=<!-- end -->)", re.DOTALL)
MACHINES = re.compile(r"(?<=<!-- machines -->\n).*?(?=<!-- end -->)", re.DOTALL)

Result = dict[str, Any]


def significant(value: float, digits: int = 3) -> str:
    """With one more digit from a thousand on."""
    rounded = f"{value:.{digits if value >= 1000 else digits - 1}e}"
    return f"{float(rounded):,.{max(0, digits - 1 - int(rounded.partition('e')[2]))}f}"


def millions(rate: Result, sample: str = "median") -> str:
    return significant(rate[sample] / 1e6)


def peer(result: Result, place: int) -> str:
    """Counting from the fastest."""
    rates = [each["particle_steps_per_second"] for each in result["peers"]]
    return millions(sorted(rates, key=lambda rate: -rate["median"])[place])


COLUMNS: dict[str, Callable[[Result], str]] = {
    "Million particle-steps a second": lambda result: millions(result["particle_steps_per_second"]),
    "Million collisions a second": lambda result: millions(result["collisions_per_second"]),
    "Slowest sample": lambda result: millions(result["collisions_per_second"], "least"),
    "MLUPS": lambda result: millions(result["cell_updates_per_second"]),
    "Million trajectories a second": lambda result: millions(result["trajectories_per_second"]),
    "Million reactions a second": lambda result: millions(result["reactions_per_second"]),
    "Million point-segments a second": lambda result: millions(result["point_segments_per_second"]),
    "Million photons a second": lambda result: millions(result["photons_per_second"]),
    "Bytes a member": lambda result: f"{result['bytes_per_member']:,.0f}",
    "ms a frame": lambda result: significant(1e3 / result["frames_per_second"]["median"], 2),
    "Frames a second": lambda result: f"{result['frames_per_second']['median']:.0f}",
    "Relative speed": lambda result: f"{result['share_of_speed']['median']:.2f}",
    "Bytes a particle": lambda result: f"{result['bytes_per_particle']:,.0f}",
    "Bytes a cell": lambda result: f"{result['bytes_per_cell']:.1f}",
    "Copy, GB/s": lambda result: significant(result["copied_bytes_per_second"] / 1e9, 2),
    "LAMMPS, better skin": lambda result: peer(result, 0),
    "LAMMPS, worse skin": lambda result: peer(result, 1),
}


def cell_of(result: Result, heading: str, kept: str) -> str:
    try:
        return COLUMNS[heading](result)
    except (KeyError, IndexError):
        return kept


def is_row_of(result: Result, machine: str, cells: dict[str, str]) -> bool:
    threads = str(result.get("threads"))
    return (cells["Case"], cells["Machine"], cells.get("Threads", threads)) == (f"`{result['case']}`", machine, threads)


def record(page: str, machine: str, result: Result) -> str | None:
    """The page with one result in it, or None if no row takes that. The rows are all of one rank."""
    filled: list[Row] = []

    def fill(table: re.Match[str]) -> str:
        heading, *rows = read_table(table["table"])
        for row in rows:
            cells = dict(zip(heading, row, strict=True))
            if is_row_of(result, machine, {"Machine": table["machine"]} | cells):
                row[:] = [cell_of(result, *each) for each in cells.items()]
                filled.append(row)
        return table["marker"] + write_table(heading, rows)

    page = FIGURES.sub(fill, page)
    return page if filled and "ranks" not in result else None


def read_results(path: str) -> list[Result]:
    results = json.loads(sys.stdin.read() if path == "-" else Path(path).read_text(encoding="utf-8"))
    if not isinstance(results, list) or not all(isinstance(each, dict) and "case" in each for each in results):
        raise ValueError("it is not a list of cases")
    return results


def main() -> int:
    page = PAGE.read_text(encoding="utf-8")
    devices = {row[0]: row[1].strip("`") for table in MACHINES.findall(page) for row in read_rows(table)}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("machine", choices=devices, help="on which they were timed, as the page names it")
    parser.add_argument("files", nargs="+", metavar="FILE", help="what `carom bench --json` printed; - is stdin")
    options = parser.parse_args()
    results = []
    for path in options.files:
        try:
            results += read_results(path)
        except (OSError, ValueError) as error:
            parser.error(f"cannot read {path}: {error}; give what `carom bench --json` prints")
    written, device = 0, devices[options.machine]
    for result in results:
        if result.get("device", device) != device:
            print(f"Left out, as it ran on {result['device']} and not on {device}: {result['case']}")
        elif recorded := record(page, options.machine, result):
            page = recorded
            written += 1
        else:
            print(f"Left out, as no row has its machine, threads and ranks: {result['case']}")
    if not written:
        print("No result has a row, so the page is as it was.", file=sys.stderr)
        return 1
    replace_page(PAGE, page)
    print(f"Wrote {written} of {len(results)} results.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
