"""The sources keep to the layout that docs/architecture.md states."""

import collections
import posixpath
import re

import pytest

SOURCE = (".c", ".h", ".cpp", ".cu", ".cuh")
NOT_THE_PRODUCT = {"tests", "tools", "examples"}
PROGRAMS = {"cli", "viewer", "bench"}
ENGINES = {"integrators", "collisions", "lattice", "coupling", "ensemble"}
# `forces/` serves the time-stepped engine alone.
OF_ENGINES = ENGINES | {"forces"}
MAY_INCLUDE = {"integrators": {"forces"}, "coupling": {"forces", "integrators", "lattice"}}
NAMES_AN_ENGINE = re.compile(r"\bcarom_(md|edmd|lbm|coupled|ensemble)_\w*|\bCAROM_ENGINES\b")
# The program is the first user of carom.h. These two only word its messages.
OF_THE_PROGRAM = {"core/error.h", "core/spelling.h"}
MAX_FILES = 40
COMMENT_OR_LITERAL = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.DOTALL)
INCLUDE = re.compile(r'^[ \t]*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
ALLOCATOR_OR_MPI = re.compile(r"\b(cuda(Malloc|Free|HostAlloc)\w*|cuMem(Alloc|Free|HostAlloc|Create)\w*|P?MPI_\w+)")
# An abort is not among these: like an assert, it marks a place that only a bug can reach.
PRINT_OR_EXIT = re.compile(
    r"\b(stdout|stderr)\b|(?<![\w.>])(v?printf|puts|putchar|perror|v?(warn|err)x?|_?exit|_Exit|quick_exit)\s*\("
    r"|\b(write|v?dprintf)\s*\(\s*(STDOUT_FILENO|STDERR_FILENO|1|2)\s*,"
)


def folders_in_order(root):
    return re.findall(r"^\| `(\w+)/` \|", (root / "docs/architecture.md").read_text(), re.MULTILINE)


def offences(order, path, text):
    """What a file, at this path from the root, does against the rules."""
    folder = path.split("/")[0]
    found = []
    for header in INCLUDE.findall(text):
        whole = posixpath.normpath(posixpath.join(posixpath.dirname(path), header)) if header[0] == "." else header
        other = whole.split("/")[0]
        reaches_in = other in OF_ENGINES - {folder} - MAY_INCLUDE.get(folder, set())
        reaches_in |= folder == "cli" and other in order and other != "cli" and whole not in OF_THE_PROGRAM
        if reaches_in or other in [*order[order.index(folder) + 1 :], *NOT_THE_PRODUCT]:
            found.append(f"{path} includes {header}")
    code = COMMENT_OR_LITERAL.sub(" ", text)
    if folder not in ENGINES and not path.startswith("simulation/engines."):
        found += [f"{path} names {match[0]}" for match in NAMES_AN_ENGINE.finditer(code)]
    if folder != "core":
        found += [f"{path} uses {match[0]}" for match in ALLOCATOR_OR_MPI.finditer(code)]
    if folder not in PROGRAMS:
        found += [f"{path} uses {match[0]}" for match in PRINT_OR_EXIT.finditer(code)]
    return found


def test_the_table_has_every_folder_of_sources(root):
    with_sources = {path.parent.name for path in root.glob("*/*") if path.suffix in SOURCE}
    assert sorted(folders_in_order(root)) == sorted(with_sources - NOT_THE_PRODUCT)


def test_every_source_keeps_the_rules(root):
    order = folders_in_order(root)
    paths = [path for folder in order for path in sorted((root / folder).rglob("*")) if path.suffix in SOURCE]
    assert paths
    assert [each for path in paths for each in offences(order, str(path.relative_to(root)), path.read_text())] == []


def test_one_file_is_cpp_and_only_it_knows_dear_imgui(root):
    paths = [path for folder in folders_in_order(root) for path in (root / folder).rglob("*") if path.suffix in SOURCE]
    knowing = [path for path in paths if any("imgui" in header for header in INCLUDE.findall(path.read_text()))]
    assert knowing == [path for path in paths if path.suffix == ".cpp"] == [root / "viewer/widgets.cpp"]


def test_no_folder_is_crowded(root):
    paths = [path for folder in folders_in_order(root) for path in (root / folder).rglob("*") if path.suffix in SOURCE]
    counts = collections.Counter(str(path.parent.relative_to(root)) for path in paths)
    assert {folder: count for folder, count in counts.items() if count > MAX_FILES} == {}


@pytest.mark.parametrize(
    ("breaks_in", "is_fine_in", "code"),
    [
        ("core", "integrators", '#include "forces/pairs.h"'),
        ("viz", "viewer", "#  include <cli/options.h>"),
        ("neighbour", "simulation", '#include "../simulation/plan.h"'),
        ("lattice", "core", "cudaMallocAsync(&cells, bytes, stream);"),
        ("viz", "core", "cudaFreeHost(pixels);"),
        ("cli", "core", "MPI_Barrier(all);"),
        ("core", "cli", 'printf("/*"); /* */'),
        ("simulation", "viewer", """if (c == '"') fputs("no", stderr);"""),
        ("io", "cli", "write(STDERR_FILENO, text, length);"),
        ("viz", "viewer", "exit(1);"),
        ("output", "bench", 'puts("melt");'),
        ("cli", "bench", '#include "bench/bench.h"'),
        ("cli", "viewer", '#include "simulation/simulation.h"'),
        ("bench", "coupling", '#include "lattice/moments.h"'),
        ("viz", "coupling", '#include "lattice/storage.h"'),
        ("lattice", "coupling", '#include "integrators/md.h"'),
        ("simulation", "coupling", "if (stage->engine == &carom_md_engine) return;"),
    ],
)
def test_a_breach_is_found(root, breaks_in, is_fine_in, code):
    order = folders_in_order(root)
    assert len(offences(order, f"{breaks_in}/new.c", code)) == 1
    assert offences(order, f"{is_fine_in}/new.c", code) == []


def test_comments_strings_and_files_are_no_breach(root):
    code = '/* exit(1) */ fprintf(stream, "MPI_Init, stderr"), snprintf(text, size, "printf(");'
    assert offences(folders_in_order(root), "io/new.c", code) == []
