"""Write the playground as a static site, which works from any folder of any web server."""

import json
import os
import shutil
import tempfile
from pathlib import Path

from autograd.show import font
from nn.play.files import index_page, page_files
from nn.play.site.fetching import PIP, Files, fetch
from nn.play.site.licences import licences
from nn.play.site.packing import compiled_library, compressed, installed_chalkgrad, packed

_ENTRIES = ("autograd", "nn", "runtime", "licences.txt", "index.html")
_PACKED = "runtime/packages.data"
_WEB = "nn/play/site/web"

# The browser holds the page and its workers to this, and so also the code in a shared link.
_POLICY = (
    "default-src 'self'; script-src 'self' 'unsafe-eval'; worker-src 'self' blob:; "
    "img-src data: blob:; style-src 'self' 'unsafe-inline'; form-action 'none'"
)
_PUT_BEFORE = {
    "<title>": f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
    "</head>": f'<link rel="stylesheet" href="{_WEB}/python.css">',
    "</body>": '<p id="not-started">The playground is loading. It cannot start from a file: put its '
    "folder on a web server, or run <code>python -m http.server</code> there.</p>",
}


def export(folder: str | os.PathLike[str]) -> int:
    """Write the site, and return its size in bytes. It replaces an earlier one, and nothing else."""
    folder = Path(folder).expanduser()
    _require_room(folder)
    files = _site()
    _write(files, folder)
    return sum(map(len, files.values()))


def _require_room(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise NotADirectoryError(f"Cannot export to {folder}: it is a file. Name a folder.")
    in_the_way = [name for name in _ENTRIES if (folder / name).exists(follow_symlinks=False)]
    if in_the_way and not (folder / _PACKED).exists():
        raise FileExistsError(
            f"Cannot export to {folder}: it is not an exported playground, and its "
            f"{' and '.join(in_the_way)} would be overwritten. Name a new folder."
        )


def _site() -> Files:
    packages, chalkgrad = fetch(), installed_chalkgrad()
    python = chalkgrad | {"letter-widths.json": json.dumps(font.all_widths()).encode()}
    for name in PIP:
        python |= packages[name]
    pyodide = packages["pyodide"]
    no_packages = json.loads(pyodide["pyodide-lock.json"]) | {"packages": {}}
    return {
        "index.html": _page().encode(),
        "licences.txt": licences(packages, chalkgrad).encode("utf-8-sig"),
        **{address: path.read_bytes() for address, path in page_files().items()},
        **{path: content for path, content in chalkgrad.items() if path.startswith(_WEB)},
        # No name ends in .mjs, .wasm or .gz, as web servers differ in how they send those.
        "runtime/pyodide.js": pyodide["pyodide.mjs"],
        "runtime/pyodide-module.js": pyodide["pyodide.asm.mjs"],
        "runtime/pyodide-lock.json": json.dumps(no_packages).encode(),
        "runtime/viz.js": packages["@viz-js/viz"]["dist/viz.js"],
        "runtime/python.data": compressed(pyodide["pyodide.asm.wasm"]),
        "runtime/library.data": compressed(compiled_library(pyodide["python_stdlib.zip"])),
        _PACKED: packed(python),
    }


def _page() -> str:
    page = index_page(f"{_WEB}/start.js")
    for tag, addition in _PUT_BEFORE.items():
        page = page.replace(tag, f"{addition}\n{tag}")
    return page


def _write(files: Files, folder: Path) -> None:
    """All goes into a draft first, so that a full disk leaves the folder as it was."""
    folder.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(prefix=".draft-", dir=folder))
    try:
        for name, content in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(content)
        for name in _ENTRIES:
            if (folder / name).exists():
                (folder / name).rename(draft / f"earlier-{name}")
            (draft / name).rename(folder / name)
    finally:
        shutil.rmtree(draft)
