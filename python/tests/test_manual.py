"""The Python of this manual and of release 2's, a page at a time, as it is written."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import PROJECT, need

BLOCK = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
WRITTEN = [
    PROJECT / "README.md",
    *PROJECT.glob("docs/**/*.md"),
    *PROJECT.glob("fixtures/manual-2/*.md"),
]
PAGES = [page for page in WRITTEN if BLOCK.search(page.read_text())]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(PROJECT)))
def test_a_page_runs_and_is_well_typed(page, command, model):
    if "slotwise.langgraph" in page.read_text():
        need("langgraph")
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
