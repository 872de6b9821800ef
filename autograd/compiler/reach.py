"""Everything that a function can reach: its globals, closure and defaults, and all inside those.

An attribute counts if some code on the way names it. Code that uses `getattr` or the like could
mean any attribute, so then they all count.
"""

import dis
import functools
import sys
from collections import defaultdict, deque
from types import CodeType, FunctionType, MemberDescriptorType, ModuleType
from typing import NamedTuple, cast

import numpy as np

from autograd.compiler import kinds
from autograd.compiler.kinds import CONTAINERS, IMPURE, PLAIN, home
from autograd.compiler.places import ClassAttribute, Contents, Outline, Place, Slot
from autograd.compiler.tripwire import Tripwire
from autograd.graph import Node
from autograd.tensor import Tensor
from autograd.value import Value

_REFLECTION = set(
    "getattr setattr delattr vars __dict__ attrgetter methodcaller asdict astuple deepcopy "
    "format format_map".split()
)
_NOT_IN_A_STEP = {"__repr__", "__getstate__", "__setstate__", "__init_subclass__"}
_NOT_IN_A_STEP |= {"__annotate_func__", "__annotate__"}
_REBUILDING = {"__setattr__", "__delattr__", "__setitem__", "__delitem__", "__add__"}
_OVERRIDDEN = {"forward", "__call__", "update"}
"""The methods of nn that people replace. The others are taken on trust, as numpy's functions are."""
_FEW = 16


class Found(NamedTuple):
    thing: object
    name: str
    in_library: bool


class Reach:
    def __init__(self, roots: list[object]) -> None:
        self.places: dict[tuple[int, object], Place] = {}
        self.nodes: dict[Node, str] = {}
        self.seen: dict[int, object] = {}
        self.classes: dict[type, None] = {}
        self.instances: list[object] = []
        self.your_names: set[str] = set()
        self.refusals: list[str] = []
        """What the code does that no stand-in could notice."""
        self._names = {"__getattr__", "forward"}
        self._reflective: set[type] = set()  # nn's classes that go through all their attributes
        self._looked_at: dict[type, object] = {}
        self._members: dict[type, tuple[kinds.Home, list[tuple[str, object]]]] = {}
        self._holders: list[Found] = []  # modules, classes and instances
        self._pending = deque[Found]()
        for kind in (Value, Tensor):  # you may have added methods to these
            self._holders.append(Found(kind, kind.__name__, False))
        for i, root in enumerate(roots):
            self._add(Place(getattr(root, "__name__", type(root).__name__), roots, i))
        while self._pending:
            while self._pending:
                self._visit(*self._pending.popleft())
            for found in list(
                self._holders
            ):  # code found late may name an early object's attribute
                self._attributes(*found)

    def _add(self, place: Place) -> None:
        if self.places.setdefault(place.address, place) is place and not isinstance(place, Outline):
            self._follow(place.value, place.name, place.in_library)

    def _follow(self, thing: object, name: str, in_library: bool = False) -> None:
        if type(thing) not in PLAIN and id(thing) not in self.seen:
            self.seen[id(thing)] = thing
            self._pending.append(Found(thing, name, in_library))

    def _visit(self, thing: object, name: str, in_library: bool) -> None:
        if type(thing) is Tripwire or kinds.is_array(thing):
            return
        if kinds.is_constant(thing) or kinds.is_unknown(thing):
            return
        inner = kinds.fixed_parts(thing) or []
        if isinstance(thing, FunctionType):
            self._function(thing)
        elif isinstance(thing, (ModuleType, type)):
            self._holders.append(Found(thing, name, in_library))
        elif kinds.is_jitted(thing):
            inner = [vars(thing)["__wrapped__"]]
        else:
            homes = set(map(home, type(thing).__mro__))
            in_library = in_library or "nn" in homes
            if isinstance(thing, Node):
                self.nodes[thing] = name
            elif isinstance(thing, CONTAINERS) or kinds.is_array_of_objects(thing):
                inner = self._items(thing, name, in_library)
            is_wrapper = inner and homes == {"pure"} and not isinstance(thing, CONTAINERS)
            if not is_wrapper and (homes != {"pure"} or hasattr(thing, "__dict__")):
                self.instances.append(thing)
                self._holders.append(Found(thing, name, in_library))
        for part in inner:
            self._follow(part, name, in_library)

    def _items(self, container: object, name: str, in_library: bool) -> list[object]:
        """Note its items as places. Returns what it holds that is at no place."""
        if isinstance(container, np.ndarray):
            keys: list[object] = list(np.ndindex(container.shape))
        else:
            assert isinstance(container, CONTAINERS)
            if isinstance(container, set) or (len(container) > _FEW and _is_plain_data(container)):
                self._add(Contents(name, container, Outline, in_library))
                return list(container) if isinstance(container, set) else []
            self._add(Outline(name, container, Outline, in_library))
            keys = list(container) if isinstance(container, dict) else list(range(len(container)))
        for key in keys:
            inside = f"{name}[{key!r}]" if isinstance(key, (int, str)) else name
            self._add(Place(inside, container, key, in_library))
        return [*keys, container.default_factory if isinstance(container, defaultdict) else None]

    def _function(self, function: FunctionType) -> None:
        code, whose, name = function.__code__, home(function), function.__name__
        is_ours = whose == "nn" or str(function.__globals__.get("__name__")).startswith("autograd")
        self._follow(vars(function).get("__wrapped__"), name)
        if whose == "yours" or is_ours:
            for variable, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
                self._add(Slot(variable, cell, "cell_contents"))
        if whose == "nn" or function.__module__ == "collections":
            self._library_names(function)
        if whose != "yours":
            return
        used = names_in(code)
        self._names |= used.attributes
        self.your_names |= used.attributes | used.globals
        if used.matches and {"float", "int", "list", "ndarray"} & (used.globals | used.attributes):
            self.refusals.append(f"`match` on the type of a number, in {name} (write isinstance)")
        self._holders.append(Found(function, name, False))
        for part in ("__code__", "__defaults__", "__kwdefaults__"):
            self._add(Slot(f"a default of {name}", function, part))
        for variable in sorted(used.globals):
            self._add(Place(variable, function.__globals__, variable))
        for imported in used.imports:
            module = sys.modules.get(imported) or __import__(imported, fromlist=["_"])
            if kinds.is_unknown(module):
                self.refusals.append(f"{imported}, which {name} imports")
            self._follow(sys.modules[imported.partition(".")[0]], imported)
            self._follow(module, imported)

    def _library_names(self, function: FunctionType) -> None:
        """A library's code is trusted, but it reads the attributes of what it is given."""
        used = names_in(function.__code__)
        self._names |= used.attributes
        for value in map(function.__globals__.get, used.globals):
            if isinstance(value, FunctionType) and home(value) == "nn":
                self._follow(value, value.__name__)

    def _attributes(self, thing: object, name: str, in_library: bool) -> None:
        everything = not self.your_names.isdisjoint(_REFLECTION)
        if isinstance(thing, ModuleType):
            self._of_module(thing, name, everything)
            return
        kind = thing if isinstance(thing, type) else type(thing)
        if home(type(kind)) == "yours":  # a metaclass
            self._follow(type(kind), name, in_library)
        for base in kind.__mro__:
            self._of_class(base, thing, name, in_library, everything)
        own = getattr(thing, "__dict__", None)
        if not isinstance(thing, type) and isinstance(own, dict):
            everything = everything or not self._reflective.isdisjoint(kind.__mro__)
            if (id(own), Outline) not in self.places:
                self._add(Outline(name, own, Outline, in_library))
            for key in list(own):
                is_new = (id(own), key) not in self.places and key != "_roles"  # nn's bookkeeping
                if is_new and (everything or key in self._names):
                    self._add(Place(f"{name}.{key}", own, key, in_library))

    def _of_module(self, module: ModuleType, name: str, everything: bool) -> None:
        if home(module) == "yours":
            self._add(Outline(name, vars(module), Outline))
            public = {key for key in vars(module) if not key.startswith("__")}
            keys = self._names | public if everything else self._names
        else:
            keys = self.your_names | IMPURE if everything else self.your_names
            for key in keys:
                hasattr(module, key)  # some parts of a library load only when they are asked for
        for key in sorted(keys & vars(module).keys()):
            self._add(Place(f"{name}.{key}", vars(module), key))

    def _of_class(
        self, kind: type, thing: object, name: str, in_library: bool, everything: bool
    ) -> None:
        if kind not in self._members:
            self._members[kind] = _members_to_follow(kind)
        whose, members = self._members[kind]
        if whose in ("yours", "nn"):
            self.classes[kind] = None
        if not members:
            return
        may_be_made = id(kind) in self.seen or not self.your_names.isdisjoint({"type", "__class__"})
        knowledge = len(self._names), len(self.your_names), may_be_made, everything
        has_slots = whose in ("yours", "nn") and vars(kind).get("__slots__")
        if self._looked_at.get(kind) == knowledge and not has_slots:
            return  # only slots differ from one instance to the next
        self._looked_at[kind] = knowledge
        for key, value in members:
            if key.startswith("__") and isinstance(value, (FunctionType, staticmethod)):
                counts = key not in _NOT_IN_A_STEP and (key != "__init__" or may_be_made)
                counts = counts and not (whose == "nn" and key in _REBUILDING)
            else:
                counts = key in self._names or (everything and whose == "yours")
                counts = counts and not key.startswith(("__", "_abc_"))
            if not counts:
                continue
            is_method = isinstance(value, FunctionType) and home(value) == "nn"
            if whose not in ("yours", "nn") and home(value) != "yours":
                self._follow(value, key)
            elif isinstance(value, MemberDescriptorType):
                if not isinstance(thing, type):
                    self._add(Slot(f"{name}.{key}", thing, key, in_library))
            elif is_method and key not in _OVERRIDDEN and key not in self.your_names:
                self._follow(value, key)
            elif not type(value).__module__.endswith("collections"):  # a named tuple's field
                self._add(ClassAttribute(f"{kind.__name__}.{key}", kind, key))
            if is_method and "vars" in names_in(cast("FunctionType", value).__code__).globals:
                self._reflective.add(kind)


def _members_to_follow(kind: type) -> tuple[kinds.Home, list[tuple[str, object]]]:
    """Of a library's class only a method that you have added, such as Value.swish, or UserDict's."""
    whose, members = home(kind), list(vars(kind).items())
    if whose not in ("yours", "nn"):
        methods = [(key, x) for key, x in members if isinstance(x, FunctionType)]
        is_open = kind.__module__ == "collections"
        members = [(key, x) for key, x in methods if is_open or home(x) == "yours"]
    return whose, members


class Names(NamedTuple):
    globals: set[str]
    attributes: set[str]
    imports: list[str]
    matches: bool


@functools.lru_cache(maxsize=4096)
def names_in(code: CodeType) -> Names:
    """The names that some code uses, and the functions that it defines do."""
    found = Names(set(), set(), [], dis.opmap["MATCH_CLASS"] in code.co_code[::2])
    for step in dis.get_instructions(code):
        if step.opname.endswith("_GLOBAL") or step.opname == "LOAD_NAME":
            found.globals.add(step.argval)
        elif step.opname == "IMPORT_NAME":
            found.imports.append(step.argval)
        elif isinstance(step.argval, str) and (
            step.opcode in dis.hasname or step.opcode in dis.hasconst
        ):
            found.attributes.add(step.argval)  # a text may be a name too, as in hasattr(x, "bias")
    for constant in code.co_consts:
        if isinstance(constant, tuple):  # the keywords of a `case`, say
            found.attributes.update(part for part in constant if isinstance(part, str))
        if isinstance(constant, CodeType):
            inner = names_in(constant)
            found.globals.update(inner.globals)
            found.attributes.update(inner.attributes)
            found.imports.extend(inner.imports)
    return found


def _is_plain_data(x: object) -> bool:
    if type(x) is dict:
        return _is_plain_data([*x, *x.values()])
    if type(x) is list or type(x) is tuple:
        return all(map(_is_plain_data, x))
    return type(x) in PLAIN
