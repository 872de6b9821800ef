"""Compile generated loops, and keep the machine code in the user's cache, keyed by their source."""

import contextlib
import functools
import hashlib
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import numba
import platformdirs

from autograd.ops import Rule


class Argument(NamedTuple):
    """The type of one argument of a native function. A plain number has `ndim` None."""

    dtype: str
    ndim: int | None
    only_read: bool = False


Signatures = Mapping[str, Sequence[Argument]]

_compiled: dict[str, dict[str, Rule]] = {}


def compiled(source: str, signatures: Signatures) -> dict[str, Rule]:
    """Each function of the source, as native code. A damaged or read-only cache costs only time."""
    used = ("primitives.py", "exponentials.py", "products.py")
    primitives = [Path(__file__).with_name(name).read_text("utf-8") for name in used]
    identity = f"{source}{signatures}{primitives}{numba.__version__}{sys.version}"
    key = f"loops_{hashlib.sha256(identity.encode()).hexdigest()[:32]}"
    if key not in _compiled:
        folder = Path(platformdirs.user_cache_dir("chalkgrad"), "native", key)
        try:
            _compiled[key] = _build_in_folder(folder, source, signatures)
        except Exception:  # a fault of the loops themselves is raised again below
            _compiled[key] = _build(key, source, signatures, None)
    return _compiled[key]


def _build_in_folder(folder: Path, source: str, signatures: Signatures) -> dict[str, Rule]:
    file = folder / "loops.py"
    if not _is_intact(folder):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True, mode=0o700)
        file.write_text(source, "utf-8")
    functions = _build(folder.name, source, signatures, file)
    with contextlib.suppress(OSError):
        if not _is_intact(folder):
            (folder / "checksum").write_bytes(_checksum(folder))
    return functions


def _is_intact(folder: Path) -> bool:
    """numba would run damaged machine code as it is, so the folder carries a checksum."""
    saved = folder / "checksum"
    return saved.is_file() and saved.read_bytes() == _checksum(folder)


def _checksum(folder: Path) -> bytes:
    files = sorted(path for path in folder.rglob("*.*") if path.is_file())
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest().encode()


def _build(name: str, source: str, signatures: Signatures, file: Path | None) -> dict[str, Rule]:
    module = sys.modules[name] = ModuleType(name)  # numba looks it up when it loads from the cache
    exec(compile(source, str(file or name), "exec"), vars(module))
    native = functools.partial(
        numba.njit, cache=file is not None, error_model="numpy", no_cfunc_wrapper=True, _nrt=False
    )
    return {
        function: native(tuple(map(_type, arguments)))(getattr(module, function))
        for function, arguments in signatures.items()
    }


def _type(argument: Argument) -> object:
    element = getattr(numba.types, argument.dtype.replace("bool", "boolean"))
    if argument.ndim is None:
        return element
    return numba.types.Array(element, argument.ndim, "C", readonly=argument.only_read)
