"""The files that make up the page, for whatever serves it."""

from pathlib import Path

_PACKAGES = Path(__file__).parents[2]
_FOLDERS = ("autograd/show/web", "autograd/exercises", "nn/show/report", "nn/play/web")


def page_files() -> dict[str, Path]:
    """Each script and style by its address, which is its place in the packages: imports need that."""
    return {
        f"{folder}/{path.name}": path
        for folder in _FOLDERS
        for path in sorted((_PACKAGES / folder).iterdir())
        if path.suffix in (".js", ".css")
    }


def index_page(script: str) -> str:
    """The page. `script` is the address of the module that calls `mountPlayground`."""
    page = (_PACKAGES / "nn/play/web/index.html").read_text("utf-8")
    return page.replace("$script", script)
