"""The manual's page on pictures runs as it is written."""

import re


def test_its_examples_run_in_an_empty_folder(tmp_path, monkeypatch, pytestconfig, capsys):
    docs = pytestconfig.rootpath / "docs"
    page = (docs / "pictures.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    assert "Nothing looks wrong." in capsys.readouterr().out
    assert (tmp_path / "slides" / "step-01.svg").exists()
    images = re.findall(r"\]\((images/.*?)\)", page)
    assert [(docs / image).exists() for image in images] == [True] * 3
