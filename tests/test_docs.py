import re
import runpy
from inspect import ismodule
from pathlib import Path

import pytest
import xarray as xr

import prism_jax as pj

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


def test_the_reference_has_every_public_name():
    listed = set(re.findall(r"`(\w+)`", (ROOT / "docs/reference.md").read_text(encoding="utf-8")))
    modules = [
        x for name in {*pj.__all__} - {"core"} if hasattr(x := getattr(pj, name), "__path__")
    ]
    public = {name for module in (pj, *modules) for name in module.__all__}
    assert {name for name in public - listed if not ismodule(getattr(pj, name, None))} == set()


def test_links_lead_somewhere():
    for page in *ROOT.glob("*.md"), *ROOT.glob("docs/*.md"):
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
                slugs = [re.sub(r"[^\w -]", "", x.lower()).replace(" ", "-") for x in headings]
                assert anchor in slugs, (page.name, path, anchor)
