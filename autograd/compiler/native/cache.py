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
from llvmlite import ir
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.typing import Signature
from numba.extending import intrinsic

from autograd.compiler.native.control import Memory, numba_context
from autograd.compiler.native.vectors import Number, writer
from autograd.graph import setting
from autograd.ops import Rule


class Argument(NamedTuple):
    """The type of one argument of a native function. A plain number has `ndim` None."""

    dtype: str
    ndim: int | None
    only_read: bool = False


Signatures = Mapping[str, Sequence[Argument]]

_SHELL = """
from autograd.compiler.native.cache import written_by
write_{name} = written_by({name})

def native_{name}({arguments}):
    write_{name}(({arguments}))
"""
"""All that numba itself has to read. It unwraps the arrays, and keeps the machine code."""

_compiled: dict[str, dict[str, Rule]] = {}


def compiled(source: str, signatures: Signatures) -> dict[str, Rule]:
    """Each function of the source, as native code that takes its arguments' types on trust.

    A damaged or read-only cache costs only time.
    """
    identity = f"{source}{signatures}{_own_source()}{numba.__version__}{sys.version}"
    key = f"loops_{hashlib.sha256(identity.encode()).hexdigest()[:32]}"
    if key not in _compiled:
        source += _shells(signatures)
        folder = Path(platformdirs.user_cache_dir("chalkgrad"), "native", key)
        try:
            _compiled[key] = _build_in_folder(folder, source, signatures)
        except Exception:  # a fault of the loops themselves is raised again below
            _compiled[key] = _build(key, source, signatures, None)
    return _compiled[key]


def _shells(signatures: Signatures) -> str:
    return "".join(
        _SHELL.format(name=name, arguments="".join(f"a{i}, " for i in range(len(arguments))))
        for name, arguments in signatures.items()
    )


@functools.cache
def _own_source() -> str:
    """The machine code depends on this too."""
    texts = (path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    return hashlib.sha256(b"".join(texts)).hexdigest()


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
        numba.njit, cache=file is not None, nogil=True, no_cfunc_wrapper=True, _nrt=False
    )
    functions = {}
    for function, arguments in signatures.items():
        signature = tuple(map(_type, arguments))
        dispatcher = native(signature)(getattr(module, f"native_{function}"))
        setattr(module, f"native_{function}", dispatcher)  # it owns the machine code
        functions[function] = dispatcher.get_overload(signature)
    return functions


def written_by(function: Rule) -> object:
    """What numba can call, for a function that writes machine code when it is run."""

    def build(
        context: BaseContext, code: ir.IRBuilder, signature: Signature, args: list[ir.Value]
    ) -> ir.Value:
        given: list[Memory | Number] = []
        for kind, x in zip(signature.args[0], cgutils.unpack_tuple(code, args[0]), strict=True):
            if isinstance(kind, numba.types.Array):
                given.append(
                    Memory(context.make_array(kind)(context, code, x).data, kind.dtype.name)
                )
            else:
                given.append(Number(x, kind.name))
        with setting(writer, code), setting(numba_context, context):
            function(*given)
        return context.get_dummy_value()

    return intrinsic(lambda context, arguments: (numba.types.void(arguments), build))


def _type(argument: Argument) -> object:
    element = getattr(numba.types, argument.dtype.replace("bool", "boolean"))
    if argument.ndim is None:
        return element
    return numba.types.Array(element, argument.ndim, "C", readonly=argument.only_read)
