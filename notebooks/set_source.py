"""Set where every notebook installs prism_jax from: `python notebooks/set_source.py GIT_URL`."""

import sys
from pathlib import Path

import nbformat


def set_source(source: str, folder: Path) -> None:
    for path in folder.glob("*.ipynb"):
        notebook = nbformat.read(path, 4)
        lines = notebook.cells[0].source.splitlines()
        lines = [f"SOURCE = {source!r}" if x.startswith("SOURCE =") else x for x in lines]
        notebook.cells[0].source = "\n".join(lines)
        nbformat.write(notebook, path)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    set_source(sys.argv[1], Path(__file__).parent)
