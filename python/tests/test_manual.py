"""The manual's Python, a page at a time, as it is written."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import PROJECT

BLOCK = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [
    p for p in [PROJECT / "README.md", *PROJECT.glob("docs/**/*.md")] if BLOCK.search(p.read_text())
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_runs_and_is_well_typed(page, command, model):
    command("demo", "--out", "demo")
    Path("page.py").write_text("\n".join(BLOCK.findall(page.read_text())))
    for tool in [
        [],
        ["-m", "mypy", "--ignore-missing-imports"],
        ["-m", "ruff", "check", "--select=F"],
    ]:
        done = subprocess.run(
            [sys.executable, *tool, "page.py"], capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr
