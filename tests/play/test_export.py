"""What `chalkgrad play --export` writes, and what it leaves alone."""

import gzip
import importlib.util
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from nn.cli import main
from nn.play.site import export, fetching, packing
from tests.conftest import missing
from tests.play.exported import SUBFOLDER

SMALL_SITE = dict.fromkeys(
    ["index.html", "licences.txt", "autograd/a.js", "nn/b.js", "runtime/packages.data"], b"new"
)


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def refusal(folder, capsys):
    assert main(["play", "--export", str(folder)]) == 1
    return capsys.readouterr().err


def test_without_npm_it_says_so_and_writes_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "Install Node.js" in refusal(tmp_path / "site", capsys)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_without_a_network_it_says_so_and_writes_nothing(tmp_path, monkeypatch, capsys):
    if fetching.shutil.which("npm") is None:
        missing("npm")
    monkeypatch.setenv("npm_config_offline", "true")
    monkeypatch.setenv("npm_config_cache", str(tmp_path / "empty"))
    said = refusal(tmp_path / "site", capsys)
    assert "npm could not fetch pyodide@" in said and "Check the network" in said
    assert not (tmp_path / "site").exists()


def test_it_overwrites_nothing_that_is_not_its_own(tmp_path, capsys):
    (tmp_path / "index.html").write_text("my course")
    assert "index.html would be overwritten" in refusal(tmp_path, capsys)
    assert "it is a file" in refusal(tmp_path / "index.html", capsys)
    assert contents(tmp_path) == {"index.html": b"my course"}


def test_a_second_export_replaces_the_first_and_keeps_other_files(tmp_path, monkeypatch):
    (tmp_path / "CNAME").write_bytes(b"mine")
    for site in (dict.fromkeys([*SMALL_SITE, "nn/gone.js"], b"old"), SMALL_SITE):
        monkeypatch.setattr(export, "_site", site.copy)
        export.export(tmp_path)
    assert contents(tmp_path) == SMALL_SITE | {"CNAME": b"mine"}


def test_a_write_that_fails_leaves_the_earlier_site(tmp_path, monkeypatch):
    monkeypatch.setattr(export, "_site", SMALL_SITE.copy)
    export.export(tmp_path)
    unwritable = dict.fromkeys([*SMALL_SITE, "index.html/inside a file"], b"newer")
    monkeypatch.setattr(export, "_site", unwritable.copy)
    with pytest.raises(OSError):
        export.export(tmp_path)
    assert contents(tmp_path) == SMALL_SITE


def test_packed_files_come_with_their_bytecode_and_without_tests():
    files = {"a/b.py": b"x = 1", "a/b.pyi": b"", "a/tests/c.py": b"", "a/d.csv": b"1\n2"}
    index, _, data = gzip.decompress(packing.packed(files)).partition(b"\n")
    can_compile = importlib.util.MAGIC_NUMBER == fetching.BYTECODE
    bytecode = ["a/__pycache__/b.cpython-315.pyc"] if can_compile else []
    assert list(json.loads(index)) == ["a/b.py", "a/d.csv", *bytecode]
    assert data.startswith(b"x = 11\n2") and len(data) == sum(json.loads(index).values())


def test_the_local_server_never_loads_what_runs_typed_python():
    program = (
        "import sys, nn.cli, nn.play.server as s; server = s.Server(); server.server_close();"
        """print(server.ask('{"ask": "typed", "code": "1"}'), *sys.modules, *server.files)"""
    )
    root = Path(__file__).parents[2]
    said = subprocess.check_output([sys.executable, "-c", program], cwd=root).decode()
    assert said.startswith('{"error"') and "nn.play.protocol" in said
    assert "play.site" not in said and "play/site" not in said


@pytest.mark.slow
def test_an_environment_without_pip_gets_one(tmp_path, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    pip = fetching._pip(tmp_path)
    assert pip[0].startswith(os.fspath(tmp_path))
    assert "tqdm/std.py" in fetching._from_pip(pip, "tqdm", tmp_path)


@pytest.mark.slow
def test_the_site_is_small_and_carries_its_licences(web_root):
    files = contents(web_root / SUBFOLDER)
    assert sum(map(len, files.values())) < 25_000_000
    assert not [name for name in files if re.search(r"(^|/)[_.]", name)]  # some hosts drop those
    licences = files["licences.txt"].decode()
    for part in ["chalkgrad", "Pyodide", "Python 3", "Graphviz", "Viz.js", *fetching.PIP]:
        assert f"\n{part}" in licences
    for words in ["Mozilla Public License", "Eclipse Public License", "PYTHON SOFTWARE FOUNDATION"]:
        assert words in licences
    assert "Permission is hereby granted" in licences.partition("The 8×8 digits")[0]
