"""Python's files for the browser. They are compiled here, which saves seconds at every start."""

import gzip
import importlib.util
import io
import json
import marshal
import sys
import zipfile
from pathlib import Path, PurePosixPath

from nn.play.site.fetching import BYTECODE, Files

_PACKAGES = Path(__file__).parents[3]
_NEVER_RUN = {"tests", "f2py", "include", "__pycache__"}
_CAN_COMPILE = importlib.util.MAGIC_NUMBER == BYTECODE  # a newer Python leaves it to the browser


def installed_chalkgrad() -> Files:
    """Both of its packages, as they are here."""
    paths = [path for name in ("autograd", "nn") for path in (_PACKAGES / name).rglob("*")]
    return {p.relative_to(_PACKAGES).as_posix(): p.read_bytes() for p in paths if p.is_file()}


def packed(files: Files) -> bytes:
    """What `worker.js` unpacks: a line of JSON with each path and size, and then the contents."""
    kept = {path: content for path, content in sorted(files.items()) if _is_needed(path)}
    for path in [path for path in kept if path.endswith(".py") and _CAN_COMPILE]:
        source = PurePosixPath(path)
        cached = source.parent / "__pycache__" / f"{source.stem}.{sys.implementation.cache_tag}.pyc"
        kept[str(cached)] = _compiled(kept[path], path)
    index = json.dumps({path: len(content) for path, content in kept.items()})
    return compressed(b"".join([index.encode(), b"\n", *kept.values()]))


def compiled_library(library: bytes) -> bytes:
    """Pyodide's zip of the standard library, with bytecode in place of its source."""
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(library)) as old, zipfile.ZipFile(result, "w") as new:
        for path in old.namelist():
            if path.endswith(".py") and _CAN_COMPILE:
                new.writestr(zipfile.ZipInfo(f"{path}c"), _compiled(old.read(path), path))
            else:
                new.writestr(zipfile.ZipInfo(path), old.read(path))
    return result.getvalue()


def compressed(content: bytes) -> bytes:
    """Not every web server compresses what it sends."""
    return gzip.compress(content, compresslevel=6, mtime=0)


def _is_needed(path: str) -> bool:
    return not (path.endswith((".pyi", ".a")) or _NEVER_RUN.intersection(path.split("/")))


def _compiled(source: bytes, path: str) -> bytes:
    """A .pyc file that is not checked against its source, as PEP 552 describes."""
    code = compile(source, path, "exec", dont_inherit=True, optimize=0)
    unchecked = (1).to_bytes(4, "little")
    return BYTECODE + unchecked + importlib.util.source_hash(source) + marshal.dumps(code)
