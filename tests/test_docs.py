"""The README and the manual run as they are written, in an empty folder and offline."""

import importlib
import os
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import nn
from tests.conftest import missing

ROOT = Path(__file__).resolve().parents[1]
DOCS = ROOT / "docs"
each_page = pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(DOCS.glob("*.md"))], ids=lambda page: page.name
)


@pytest.fixture(autouse=True)
def empty_and_offline(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CHALKGRAD_DATA", str(tmp_path / "no data"))
    monkeypatch.setattr(nn.data.images, "SOURCES", dict.fromkeys(nn.data.images.SOURCES, "none://"))
    nn.seed(0)
    yield
    plt.close("all")


def blocks(page, language):
    """Each block, after enough blank lines for a traceback to give its line in the page."""
    text = page.read_text("utf-8")
    for found in re.finditer(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        yield "\n" * text.count("\n", 0, found.start(1)) + found[1]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


@each_page
def test_its_python_runs(page):
    names = {"__name__": "__main__"}
    for block in blocks(page, "python"):
        try:
            exec(compile(block, page, "exec"), names)
        except ImportError as error:
            if "extra" not in str(error):
                raise
            missing(f"an extra: {error}")


@each_page
def test_its_quick_commands_run(page):
    if page.name == "tables.md":  # its first program writes the files that they read
        exec(next(blocks(page, "python")), {})
    lines = "".join(blocks(page, "sh")).splitlines()
    for line in (line for line in lines if line.startswith("chalkgrad ") and "mnist" not in line):
        program = "import sys, nn.cli; sys.exit(nn.cli.main())"
        done = subprocess.run(
            [sys.executable, "-c", program, *shlex.split(line, comments=True)[1:]],
            env=os.environ | {"PYTHONPATH": str(ROOT)},
            capture_output=True,
            timeout=300,
        )
        assert done.returncode == 0, (line, done.stderr)


@each_page
def test_its_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`.*?`", "", prose(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        if anchor and target.suffix == ".md":
            titles = re.findall(r"^#+ (.*)", prose(target).lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles], link


def test_the_engine_chapter_quotes_the_source_as_it_is():
    text = (DOCS / "engine.md").read_text("utf-8")
    quotes = list(re.finditer(r"^```py\n(.*?)^```", text, re.DOTALL | re.MULTILINE))
    assert len(quotes) >= 5
    for quote in quotes:
        file = re.findall(r"\]\((\S+\.py)\)", text[: quote.start()])[-1]
        source = (DOCS / file).read_text("utf-8")
        for passage in quote[1].split("...\n"):
            assert " ".join(passage.split()) in " ".join(source.split()), file


def test_the_reference_has_every_public_name_with_its_signature():
    writer = runpy.run_path(str(DOCS / "reference.py"))
    parts = (DOCS / "reference.md").read_text("utf-8").split("\n## ")
    sections = dict(part.split("\n", 1) for part in parts)
    for module in map(importlib.import_module, writer["MODULES"]):
        for name in writer["public"](module):
            entry = f"`{name}{writer['signature'](getattr(module, name))}`"
            assert entry in sections[module.__name__], "Run python docs/reference.py"


def test_the_gallery_has_a_small_figure_of_each_lesson():
    page, lessons = prose(DOCS / "gallery.md"), sorted((ROOT / "demos").glob("*.py"))
    assert len(lessons) == page.count("\n## [") > 0
    for lesson in lessons:
        image = f"images/gallery/{lesson.stem}.png"
        assert f"(../demos/{lesson.name})" in page and f"({image})" in page
        assert (DOCS / image).stat().st_size < 60_000
