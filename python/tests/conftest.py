import importlib.util
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import slotwise

PROJECT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def skip(reason):
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason, allow_module_level=True)


def need(package):
    """Skips the module or the test that calls it, if an optional package is absent."""
    if importlib.util.find_spec(package) is None:
        skip(f"{package} is not installed")


@pytest.fixture
def shared():
    folder = Path(os.environ.get("SLOTWISE_SHARED", PROJECT.parent / "shared"))
    return folder if folder.is_dir() else skip(f"{folder} is absent")


@pytest.fixture(scope="session")
def model():
    try:
        slotwise.embed(slotwise.Corpus([{"id": "a", "text": "a"}]))
    except slotwise.Error as error:
        skip(str(error))


@pytest.fixture
def command():
    """Runs the script that the wheel installs, and gives its JSON."""

    def run(*words):
        script = Path(sys.executable).with_name("slotwise")
        done = subprocess.run(
            [script, *map(str, words), "--json"], capture_output=True, check=False
        )
        assert done.returncode in (0, 1), done.stderr
        lines = [json.loads(line) for line in done.stdout.splitlines()]
        return lines[0] if len(lines) == 1 else lines

    return run


@pytest.fixture
def locomo(shared, command):
    command("import", "locomo", shared / "datasets/locomo/locomo10.json.gz", "--out", ".")
    return slotwise.Corpus.load("memories.jsonl"), slotwise.Probes.load("probes.jsonl")
