"""Importing it and installing it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conftest import missing

ROOT = Path(__file__).parents[2]
HEAVY = """graphviz pygraphviz hypothesis matplotlib tqdm pooch safetensors tensorboardX numba PIL
pandas torch chardet threadpoolctl""".split()


def run(*command, cwd, **changes):
    env = {name: x for name, x in os.environ.items() if name != "PYTHONPATH"} | changes
    return subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=600)


def test_importing_loads_no_heavy_library():
    done = run(sys.executable, "-c", "import sys, autograd, nn; print(*sys.modules)", cwd=ROOT)
    assert "nn.module" in done.stdout.split()
    assert not set(HEAVY) & set(done.stdout.split())


def test_beside_another_autograd_it_says_what_happened(tmp_path):
    (tmp_path / "autograd").mkdir()
    (tmp_path / "autograd" / "__init__.py").write_text("def grad(f): ...")
    said = run(sys.executable, "-c", "import nn", cwd=tmp_path, PYTHONPATH=str(ROOT)).stderr
    assert "another library of that name" in said and "pip uninstall" in said
    assert tmp_path.name in said


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_trains_from_another_folder_with_no_dot(tmp_path, source):
    def do(*command, cwd=tmp_path, **changes):
        done = run(*command, cwd=cwd, **changes)
        assert done.returncode == 0, done.stderr
        return done.stdout

    uv = os.environ.get("UV") or shutil.which("uv") or missing("uv")
    clone, venv = tmp_path / "clone", tmp_path / "venv"
    for name in ("autograd", "nn"):
        shutil.copytree(ROOT / name, clone / name)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, clone)
    if source == "wheel":
        do(uv, "build", "--wheel", "--python", sys.executable, cwd=clone)
        (package,) = clone.glob("dist/*.whl")
    else:
        git = shutil.which("git") or missing("git")
        author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        for words in (["init"], ["add", "."], [*author, "commit", "-m", "All"]):
            do(git, *words, cwd=clone)
        package = f"git+{clone.as_uri()}"
    do(uv, "venv", "--python", sys.executable, venv)
    do(uv, "pip", "install", "--python", venv, package)
    programs = str(venv / ("Scripts" if os.name == "nt" else "bin"))
    assert shutil.which("dot", path=programs) is None
    said = do(shutil.which("chalkgrad", path=programs), "train", "xor", PATH=programs)
    assert "accuracy 100.00%" in said
    assert (tmp_path / "runs/xor/backward.png").read_bytes().startswith(b"\x89PNG")
    assert 100_000 < (tmp_path / "runs/xor/report.html").stat().st_size < 5_000_000
