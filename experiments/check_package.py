"""Install the committed package as users do, away from the checkout, and run it."""

import os
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CLEAN = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
FACTS = (
    "import jax, pathlib, prism_jax as pj\n"
    "print(jax.__version__, pathlib.Path(pj.__file__).with_name('py.typed').exists())"
)


def check(folder: Path, source: str, jax: str | None) -> None:
    venv.create(folder, with_pip=True)
    scripts = folder / ("Scripts" if os.name == "nt" else "bin")

    def run(program: str, *arguments: str) -> tuple[str, float]:
        began = time.perf_counter()
        output = subprocess.check_output([scripts / program, *arguments], cwd=folder, env=CLEAN)
        return output.decode(), time.perf_counter() - began

    for package in *([f"jax=={jax}"] if jax else []), source:
        run("pip", "install", "-q", package)
    version, is_typed = run("python", "-c", FACTS)[0].split()
    assert is_typed == "True" and jax in (None, version)
    for command in "--help", "run camera", "paper --quick":
        print(f"jax {version}: prism-jax {command}: {run('prism-jax', *command.split())[1]:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        build = [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", scratch, ROOT]
        subprocess.run(build, check=True)
        check(Path(scratch, "wheel"), str(next(Path(scratch).glob("*.whl"))), jax="0.7.2")
        check(Path(scratch, "git"), f"git+{ROOT.as_uri()}", jax=None)
