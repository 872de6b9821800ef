"""Run a lesson as a learner would, so that tests can assert on its own variables."""

import contextlib
import functools
import runpy
import tempfile
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

DEMOS = Path(__file__).resolve().parents[2] / "demos"


@functools.cache
def run_lesson(name: str) -> dict[str, Any]:
    """The globals that `demos/<name>.py` ends with. It runs once per process, in a scratch folder."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        try:
            lesson = runpy.run_path(str(DEMOS / f"{name}.py"), run_name="__main__")
        finally:
            plt.close("all")
        assert Path("runs", name, "main.png").is_file(), f"{name} saved no runs/{name}/main.png"
    return lesson
