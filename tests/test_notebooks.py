import shutil
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from set_source import set_source

FOLDER = Path(__file__).parents[1] / "notebooks"
SMALL = {
    "1-quick-start": "HORIZON, RUNS = 2000, 8",
    "2-the-paper": f"sys.path.append({str(Path(__file__).parent)!r})\n"
    "from support import TINY_PAPER as SIZE",
    "3-scaling": "GRID, HORIZONS, RUNS = {'n': [4], 'k': [1, 2]}, [1000, 10_000], 8",
    "4-your-own": "HORIZON, RUNS = 1000, 8",
    "5-preference-data": "HORIZON = 2000",
}


@pytest.mark.exhaustive
@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs_and_shows_its_results(path, tmp_path):
    notebook = nbformat.read(path, 4)
    (parameters,) = (x for x in notebook.cells if "parameters" in x.metadata.get("tags", ()))
    parameters.source = SMALL[path.stem]
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [x.data for cell in notebook.cells for x in cell.get("outputs", ()) if "data" in x]
    assert any("image/png" in data for data in shown)
    assert "\\u001b[A" not in nbformat.writes(notebook)  # Nested bars leave a line per update.
    unreadable = [x for x in shown if len(x) == 1 and x["text/plain"].startswith("<Figure")]
    assert not unreadable + [x for x in shown if " at 0x" in x["text/plain"]]


def test_the_source_is_set_in_one_place(tmp_path):
    shutil.copytree(FOLDER, tmp_path, dirs_exist_ok=True)
    set_source("git+file:///somewhere", tmp_path)
    (first,) = {nbformat.read(path, 4).cells[0].source for path in tmp_path.glob("*.ipynb")}
    names = {}
    exec(first, names)
    assert names["SOURCE"] == "git+file:///somewhere"
    assert "pip" not in names  # The package is already here.
