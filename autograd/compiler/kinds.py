"""What jit knows about an object. It is constant, or can be looked into, or is an array.

Anything else is unknown, and a function that uses it is refused.
"""

import builtins
import functools
import re
import sys
import sysconfig
from collections import deque
from collections.abc import Iterator, Mapping
from fractions import Fraction
from logging import Logger
from types import (
    BuiltinFunctionType,
    CodeType,
    FunctionType,
    GenericAlias,
    MethodType,
    ModuleType,
    NoneType,
    UnionType,
)
from typing import Literal, TypeGuard

import numpy as np

from autograd.graph import Node
from autograd.ops import Array, Op

Home = Literal["yours", "nn", "pure", "foreign"]
"""Whose code it is. Yours is followed. What nn and the pure libraries do is taken on trust."""

PLAIN = (bool, int, float, complex, str, bytes, type(None), np.generic)
CONTAINERS = (list, dict, set, deque)

_PURE = set(
    """autograd numpy builtins abc bisect cmath collections contextlib copy dataclasses enum fractions
    functools heapq itertools math numbers operator re statistics string textwrap types typing
    warnings _bisect _collections _functools _heapq _operator""".split()
)
IMPURE = set(
    """random load save loadtxt savetxt savez genfromtxt fromfile memmap seed
    open input eval exec globals locals __import__""".split()
)
"""The few names in those libraries that reach a file, the keyboard, or state of their own."""

_CONSTANT = (
    *(*PLAIN, range, slice, type(...), type(NotImplemented), Fraction, re.Pattern, UnionType),
    *(GenericAlias, np.dtype, np.finfo, np.iinfo, type(np.sum), type(np.r_), type(np.s_), Logger),
    *(Op, CodeType, type(str.join), type(int.__add__)),
)
_OPEN_BASES = ("abc", "argparse", "collections", "collections.abc", "enum", "types", "typing")
"""Their classes keep all their state in attributes and items."""
_INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


def home(thing: object) -> Home:
    """Of a function, a class or a module."""
    if isinstance(thing, FunctionType):
        names: Mapping[str, object] = thing.__globals__
    else:
        module = thing if isinstance(thing, ModuleType) else sys.modules.get(str(thing.__module__))
        names = vars(module) if module else {}
    whose = _by_location(str(names.get("__name__")), str(names.get("__file__") or ""))
    # An installed package that is built on chalkgrad, such as a course's, counts as yours.
    return "yours" if whose == "foreign" and any(map(_is_ours, names.values())) else whose


@functools.cache
def _by_location(name: str, file: str) -> Home:
    package = name.partition(".")[0]
    is_installed = file.startswith(_INSTALLED) if file else package in sys.stdlib_module_names
    if package == "nn":
        return "nn"
    if package in _PURE and (is_installed or package in ("autograd", "numpy")):
        return "foreign" if name.startswith("numpy.random") else "pure"
    return (
        "foreign" if is_installed or "site-packages" in file or "dist-packages" in file else "yours"
    )


def _is_ours(x: object) -> bool:
    name = vars(x).get("__name__") if type(x) is ModuleType else None
    name = x.__module__ if type(x) in (type, FunctionType) else name
    return str(name).partition(".")[0] in ("autograd", "nn")


def is_jitted(x: object) -> bool:
    return type(x).__module__ == "autograd.compiler.jitted"


def is_array(x: object) -> TypeGuard[Array]:
    return (
        isinstance(x, np.ndarray) and type(x) in (np.ndarray, np.memmap) and x.dtype.kind in "fiub"
    )


def is_array_of_objects(x: object) -> bool:
    return type(x) is np.ndarray and x.dtype.hasobject


def is_constant(x: object) -> bool:
    """Whether nothing about it can change what a function computes."""
    if isinstance(x, np.ufunc):
        return "vectorized" not in x.__name__  # np.frompyfunc hides a Python function
    if isinstance(x, BuiltinFunctionType) and isinstance(x.__self__, (ModuleType, NoneType)):
        return home(x) == "pure" and x.__name__ not in IMPURE
    if isinstance(x, type) and home(x) != "yours" and issubclass(x, BaseException):
        return True
    is_own_kind = hasattr(x, "__dict__") and home(type(x)) == "yours"  # a subclass of float, say
    return (isinstance(x, _CONSTANT) and not is_own_kind) or _is_like_print(x)


def _is_like_print(x: object) -> bool:
    return (
        type(x) in (object, sentinel) or x is sys.stdout or x is sys.stderr or x is builtins.print
    )


def fixed_parts(x: object) -> list[object] | None:
    """What it holds, if it is something whose parts cannot be replaced one by one."""
    if isinstance(x, (tuple, frozenset)):
        return list(x)
    if isinstance(x, frozendict):
        return [*x.keys(), *x.values()]
    if type(x) is functools.partial:
        return [x.func, x.args, x.keywords]
    if isinstance(x, MethodType):
        return [x.__func__, x.__self__]
    if isinstance(x, BuiltinFunctionType) and not isinstance(x.__self__, (ModuleType, NoneType)):
        return [x.__self__]
    if isinstance(x, (staticmethod, classmethod)):
        return [x.__func__]
    if isinstance(x, property):
        return [x.fget, x.fset, x.fdel]
    if isinstance(x, functools.cached_property):
        return [x.func]
    return None


def is_unknown(x: object) -> bool:
    """Whether it may have state that jit cannot see."""
    if (
        is_constant(x)
        or isinstance(x, Node)
        or is_jitted(x)
        or is_array(x)
        or is_array_of_objects(x)
    ):
        return False
    if fixed_parts(x) is not None:
        return False
    if isinstance(x, FunctionType) and "__wrapped__" in vars(x):
        return home(x) == "foreign" or "registry" in vars(x)  # singledispatch hides its cases
    if isinstance(x, (FunctionType, type, ModuleType)):
        is_impure = home(x) != "yours" and x.__name__ in IMPURE and not isinstance(x, ModuleType)
        return home(x) == "foreign" or is_impure
    if isinstance(x, Iterator) and home(type(x)) not in ("yours", "nn"):
        return True
    return not all(map(_is_open, type(x).__mro__))


def _is_open(kind: type) -> bool:
    is_plain_base = kind in (object, int, float, str, *CONTAINERS)
    return is_plain_base or kind.__module__ in _OPEN_BASES or home(kind) in ("yours", "nn")
