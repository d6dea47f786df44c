import re
import runpy
from pathlib import Path

import pytest
import xarray as xr

ROOT = Path(__file__).parents[1]
PAGES = {
    page.name: blocks
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if (blocks := re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL))
}


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script = tmp_path / "examples.py"
    script.write_text("\n".join(PAGES[page]), encoding="utf-8")
    names = runpy.run_path(str(script))
    results = [value for value in names.values() if isinstance(value, xr.Dataset)]
    assert "pj" in names
    assert all(data.final_regret.max() > 0 for data in results if "final_regret" in data)
