"""The manual's Python runs, and so do its notebooks, which check their own results."""

import os
import re
import subprocess
import sys

import pytest
from conftest import ROOT


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/switching.md"])
def test_a_page_runs_without_a_warning(page, tmp_path):
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)
    assert blocks
    subprocess.run([sys.executable, "-W", "error::UserWarning", "-c", "".join(blocks)], cwd=tmp_path, check=True)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["custom-force", "flow-from-arrays"])
def test_a_notebook_runs_and_shows_its_pictures(name, tmp_path, monkeypatch):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    monkeypatch.setenv("PATH", f"{os.path.dirname(sys.executable)}{os.pathsep}{os.environ['PATH']}")
    notebook = nbformat.read(ROOT / f"examples/{name}.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=tmp_path)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 2
    assert "Warning" not in str([output.get("text") for output in outputs])
