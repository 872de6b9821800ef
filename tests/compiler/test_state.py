"""Python state of every kind is changed between calls. jit follows it, or refuses it by name.

Each case is a little program that defines `f(x)`, and a change. `config` is another module of yours.
"""

import sys
import textwrap
import types

import numpy as np
import pytest

import autograd as ag
import nn

CONFIG = """
import numpy as np
rate, table, flags = 2.0, np.ones(2), {"on": True}
def scaled(x): return x * rate
class Layer:
    gain = 2.0
"""
PRELUDE = """
import argparse, collections, contextlib, dataclasses, enum, functools, itertools, math, operator
import os, random, sys, threading, time, types, typing
import numpy as np, autograd as ag, nn, config
nn.seed(0)
"""
MODEL = """
model = nn.Sequential(nn.Linear(2, 2), nn.BatchNorm1d(2), nn.ReLU(), nn.Linear(2, 1))
data = np.array([[0.0, 1], [2, 0], [1, 3]])
"""
STEP = """
def f(x):
    optimizer.zero_grad()
    loss = (model(data * x) ** 2).mean()
    loss.backward()
    optimizer.step()
    return loss
"""
TRAINING = MODEL + "optimizer = nn.optim.SGD(model.parameters(), 0.05, 0.5)" + STEP
OWN_OPTIMIZER = """
class Descent(nn.optim.Optimizer):
    boost = 1.0
    def update(self, w, grad, memory, settings): return w - self.boost * self.param_groups[0]["lr"] * grad
optimizer = Descent(model.parameters(), lr=0.05)
"""


def uses(setup, expression, change):
    return f"{textwrap.dedent(setup)}\ndef f(x): return {expression}", change


FOLLOWED = {
    # Variables.
    "global": uses("k = 2", "x * k", "k = 3"),
    "global of another type": uses("k = 2", "x * (k is True)", "k = True"),
    "negative zero": uses("k = 0.0", "x * math.copysign(1, k)", "k = -0.0"),
    "flag": uses("on = True", "x if on else -x", "on = False"),
    "text": uses("mode = 'a'", "x * len(mode)", "mode = 'abc'"),
    "None": uses("k = None", "x if k is None else k", "k = np.zeros(2)"),
    "array": uses("a = np.ones(2)", "x * np.exp(a)", "a[0] = 3"),
    "array rebound": uses("a = np.ones(2)", "x * a", "a = np.zeros(2)"),
    "array's shape": uses("a = np.ones(2)", "x * len(a)", "a = np.ones(5)"),
    "array's element as a count": uses("a = np.array([1])", "sum([x] * a[0])", "a[0] = 3"),
    "view": uses("a = np.ones(4); v = a[:2]", "x * v", "a += 1"),
    "numpy scalar": uses("k = np.float32(2)", "x * k", "k = np.float32(3)"),
    "builtin shadowed": uses("", "abs(-x)", "abs = np.square"),
    "global of a lambda inside": uses("k = 2", "(lambda: x * k)()", "k = 3"),
    "closure": (
        "def make():\n k = 2\n def f(x): return x * k\n def change():\n  nonlocal k; k = 3\n"
        " return f, change\nf, change = make()",
        "change()",
    ),
    "default": ("def f(x, k=2): return x * k", "f.__defaults__ = (3,)"),
    "mutable default": ("def f(x, k=[2]): return x * k[0]", "f.__defaults__[0][0] = 3"),
    "keyword default": ("def f(x, *, k=2): return x * k", "f.__kwdefaults__['k'] = 3"),
    "function's attribute": uses("def g(): pass\ng.k = 2", "x * g.k", "g.k = 3"),
    # Other modules.
    "module's number": uses("", "x * config.rate", "config.rate = 3"),
    "module's array": uses("", "x * config.table", "config.table[0] = 3"),
    "module's dict": uses("", "x * config.flags['on']", "config.flags['on'] = False"),
    "helper's global": uses("from config import scaled", "scaled(x)", "config.rate = 3"),
    "module's class": uses("", "x * config.Layer().gain", "config.Layer.gain = 3"),
    "module's new name": uses("", "x * getattr(config, 'more', 1)", "config.more = 3"),
    "import inside": ("def f(x):\n from config import rate\n return x * rate", "config.rate = 3"),
    "library patched": uses("", "x * math.tau", "patch(math, 'tau', 3.0)"),
    "functional patched": uses("F = nn.functional", "F.relu(x)", "patch(F, 'relu', np.sin)"),
    # Containers.
    "list": uses("ks = [1, 2]", "x * sum(ks)", "ks.append(3)"),
    "nested list": uses("ks = [[1], [2]]", "x * ks[1][0]", "ks[1][0] = 3"),
    "long list": uses("ks = [[i] for i in range(99)]", "x * ks[50][0]", "ks[50][0] = 3"),
    "list of arrays": uses("ks = [np.ones(2), np.zeros(2)]", "x * ks[0]", "ks.reverse()"),
    "list in a tuple": uses("ks = (1, [2])", "x * ks[1][0]", "ks[1][0] = 3"),
    "array in a tuple": uses("ks = (2, np.ones(2))", "ks[0] * ks[1]", "ks = (3, ks[1])"),
    "dict": uses("d = {}", "x * d.get('k', 2)", "d['k'] = 3"),
    "dict's order": uses("d = {'a': 1, 'b': 2}", "x * [*d.values()][0]", "d['a'] = d.pop('a')"),
    "set": uses("s = {1}", "x * (2 in s)", "s.add(2)"),
    "deque": uses("q = collections.deque([1, 2], 2)", "x * q[0]", "q.append(3)"),
    "defaultdict": uses("d = collections.defaultdict(int, k=2)", "x * d['k']", "d['k'] += 1"),
    "Counter": uses("c = collections.Counter('ab')", "x * c['a']", "c.update('a')"),
    "UserDict": uses("d = collections.UserDict(k=2)", "x * d['k']", "d['k'] = 3"),
    "ChainMap": uses("d = {'k': 2}; c = collections.ChainMap(d)", "x * c['k']", "d['k'] = 3"),
    "named tuple": uses("p = collections.namedtuple('P', 'a')(np.ones(2))", "p.a * x", "p.a[0] = 3"),
    "array of objects": uses("a = np.array([2, None])", "x * a[0]", "a[0] = 3"),
    "method of a dict": uses("d = {'k': 2}; get = d.get", "x * get('k')", "d['k'] = 3"),
    "partial": uses("a = np.ones(2); g = functools.partial(np.add, a)", "g(x)", "a[0] = 3"),
    "partial's keyword": uses("g = functools.partial(round, 2.71, ndigits=0)", "x * g()", "g.keywords['ndigits'] = 1"),
    # Objects and classes.
    "namespace": uses("o = types.SimpleNamespace(k=2)", "x * o.k", "o.k = 3"),
    "argparse": uses("o = argparse.Namespace(k=2)", "x * vars(o)['k']", "o.k = 3"),
    "getattr": uses("o = types.SimpleNamespace(k1=2)", "x * getattr(o, f'k{1}')", "o.k1 = 3"),
    "hasattr": uses("o = types.SimpleNamespace()", "x * hasattr(o, 'k')", "o.k = 3"),
    "new __dict__": uses("o = config.Layer()", "x * o.gain", "o.__dict__ = {'gain': 3}"),
    "class attribute": uses("o = config.Layer()", "x * o.gain", "config.Layer.gain = 3"),
    "class attribute hidden": uses("o = config.Layer()", "x * o.gain", "o.gain = 3"),
    "base hidden": uses("class A(config.Layer): pass\no = A()", "x * o.gain", "A.gain = 3"),
    "class's array": uses("class A: a = np.ones(2)", "x * A.a", "A.a[0] = 3"),
    "class swapped": uses("class A: gain = 3\no = config.Layer()", "x * o.gain", "o.__class__ = A"),
    "slot": uses("class A: __slots__ = 'k',\no = A(); o.k = 2", "x * o.k", "o.k = 3"),
    "dataclass": uses("@dataclasses.dataclass\nclass A: k: int = 2\no = A()", "x * o.k", "o.k = 3"),
    "frozen dataclass": uses("@dataclasses.dataclass(frozen=True)\nclass A: a: object\no = A(np.ones(2))", "x * o.a", "o.a[0] = 3"),
    "enum": uses("E = enum.Enum('E', 'A B', module=__name__); e = E.A", "x * e.value * (e is E.A)", "e = E.B"),
    "property": uses("k = 2\nclass A: p = property(lambda self: k)\no = A()", "x * o.p", "k = 3"),
    "operator": uses("class A:\n def __mul__(self, x): return x * self.k\no = A(); o.k = 2", "o * x", "o.k = 3"),
    "__getattr__": uses("d = {'k': 2}\nclass A:\n def __getattr__(self, n):\n  if n in d: return d[n]\n  raise AttributeError(n)\no = A()", "x * o.k", "d['k'] = 3"),
    "descriptor": uses("k = 2\nclass D:\n def __get__(self, *_): return k\nclass A: d = D()", "x * A().d", "k = 3"),
    "classmethod": uses("class A:\n k = 2\n @classmethod\n def g(cls): return cls.k", "x * A.g()", "A.k = 3"),
    "staticmethod": uses("k = 2\nclass A: g = staticmethod(lambda: k)", "x * A.g()", "k = 3"),
    "constructor": uses("k = 2\nclass A:\n def __init__(self): self.j = k", "x * A().j", "k = 3"),
    "metaclass": uses("class M(type): k = 2\nclass A(metaclass=M): pass", "x * A.k", "M.k = 3"),
    "list's subclass": uses("class A(list): pass\no = A([1]); o.k = 2", "x * o.k * o[0]", "o.k = 3"),
    "context manager": uses("k = 2\n@contextlib.contextmanager\ndef c(): yield k\ndef g(x):\n with c() as j: return x * j", "g(x)", "k = 3"),
    "decorated": uses("k = 2\n@ag.no_grad()\ndef g(x): return x * k", "g(x)", "k = 3"),
    "generator function": uses("k = 2\ndef g(): yield k", "x * next(g())", "k = 3"),
    "inside grad": uses("k = 2; g = ag.grad(lambda x: (k * x * x).sum())", "g(x)", "k = 3"),
    "inside another jit": uses("k = 2; g = ag.jit(lambda x: k * x)", "g(x)", "k = 3"),
    "inside an op": uses("k = 2; g = ag.elementwise('g', lambda x: k * x, lambda y, x: k)", "x * g(np.ones(2))", "k = 3"),
    "frozendict": uses("d = frozendict(k=[2], none=sentinel('NONE'))", "x * d['k'][0]", "d['k'][0] = 3"),
    "lazy import": uses("lazy import config as late\nlazy from math import tau", "x * late.rate * tau", "config.rate = 3"),
    "attribute dict": uses("class C(dict): __getattr__ = dict.__getitem__\nc = C(k=2)", "x * c.k", "c['k'] = 3"),
    "named in a template": uses("o = types.SimpleNamespace(act='a')", "x * len('{0.act}'.format(o))", "o.act = 'abc'"),
    "logger's level": uses("import logging; log = logging.Logger('log', 30)", "x * log.isEnabledFor(10)", "log.setLevel(10); log._cache.clear()"),
    # Questions about a stand-in's type.
    "isinstance": uses("k = 2", "x * k if isinstance(x, np.ndarray) and isinstance(x[0], float) else x", "k = 3"),
    "type": uses("k = 2", "x * k if type(x) is np.ndarray and isinstance(float, type) else x", "k = 3"),
    "isscalar": uses("k = 2", "x * k if np.isscalar(x.sum()) and not hasattr(x.sum(), '__len__') else x", "k = 3"),
    # Code, as a notebook redefines it.
    "function redefined": uses("def g(x): return x", "g(x)", "def g(x): return -x"),
    "code reloaded": uses("def g(x): return x", "g(x)", "g.__code__ = (lambda x: -x).__code__"),
    "method redefined": uses("class A:\n def g(self, x): return x\no = A()", "o.g(x)", "A.g = lambda self, x: -x"),
    "method on the instance": uses("m = nn.Tanh()", "m(x)", "m.forward = np.sin"),
    "method added to Tensor": uses("k = 2; patch(ag.Tensor, 'g', lambda t: t * k)", "ag.Tensor(x).g()", "k = 3"),
    "forward redefined": uses("class A(nn.Module):\n def forward(self, x): return x\nm = A()", "m(x)", "A.forward = lambda self, x: -x"),
    # Nodes, models and optimizers.
    "value": uses("w = ag.Value(2.0)", "w * x[0]", "w.data = 3"),
    "tensor": uses("w = ag.Tensor([1.0, 2.0])", "w * x", "w.data[0] = 3"),
    "node's name": uses("w = ag.Value(2.0, 'a')", "x * len(w.name)", "w.name = 'abc'"),
    "parameter's attribute": uses("w = nn.Parameter(1.0); w.k = 2", "x * w.k", "w.k = 3"),
    "built-in layer patched": (TRAINING, "patch(nn.ReLU, 'forward', lambda self, x: np.sin(x))"),
    "base class patched": (TRAINING, "patch(nn.Linear, '__call__', lambda self, x: 2 * self.forward(x))"),
    "built-in rule patched": (TRAINING, "patch(nn.optim.SGD, 'update', lambda self, w, *_: w / 2)"),
    "training set directly": (TRAINING, "model[1].training = False"),
    "requires_grad set directly": (TRAINING, "model[3].weight.requires_grad = False"),
    "layer's setting": (TRAINING, "model[1].eps = 1.0"),
    "layer appended": (TRAINING, "model.append(nn.Tanh())"),
    "layers reordered": (TRAINING, "model[1], model[2] = model[2], model[1]"),
    "parameter replaced": (TRAINING, "model[3].bias = nn.Parameter(np.float32([3]))"),
    "dtype": (TRAINING, "model.double(); optimizer.state.clear(); model[3].bias.data += 1"),
    "hook": (TRAINING, "model[2].register_forward_hook(lambda m, x, y: 2 * y)"),
    "momentum": (TRAINING, "optimizer.param_groups[0]['momentum'] = 0.9"),
    "rate": (TRAINING, "optimizer.param_groups[0]['lr'] = 0.2"),
    "optimizer replaced": (TRAINING, "optimizer = nn.optim.Adam(model.parameters(), 0.1)"),
    "own optimizer's attribute": (MODEL + OWN_OPTIMIZER + STEP, "optimizer.boost = 3.0"),
    "own optimizer's rate": (MODEL + OWN_OPTIMIZER + STEP, "optimizer.lr = 0.2"),
    # Unknown things that are merely within reach, or are used through afresh alone.
    "unused": uses("o = types.SimpleNamespace(k=2, lock=threading.Lock())", "x * o.k if o.k else o.lock", "o.k = 3"),
    "type asked": uses("k = 2; r = random.Random()", "x * k * isinstance(r, random.Random)", "k = 3"),
    "afresh": uses("r = np.random.default_rng(0)", "x * ag.hooks.afresh(r.random)", "r.random()"),
    "afresh counts": uses("n = 0\ndef g():\n global n; n += 1", "[ag.hooks.afresh(g), x * n][1]", "n = 50"),
    "print": uses("k = 2", "print(ag.Tensor(x), file=sys.stderr) or x * k", "k = 3"),
}  # fmt: skip

# Each with the name that the error has to give.
REFUSED = {
    "rng.random": uses("rng = np.random.default_rng(0)", "x * rng.random()", ""),
    "np.random.rand": uses("", "x if np.random.rand() < 2 else -x", ""),
    "rand": uses("from numpy.random import rand", "x * rand()", ""),
    "random.random": uses("", "x * random.random()", ""),
    "nn's random": uses("", "nn.Linear(2, 1)(x)", ""),
    "time.time": uses("", "x * (time.time() > 0)", ""),
    "os.environ": uses("", "x * len(os.environ)", ""),
    "sys.modules": uses("", "x * sys.modules['config'].rate", ""),
    "open": uses("", "x * len(open('rate.txt').read())", ""),
    "np.load": uses("", "x * np.load('weights.npy')", ""),
    "eval": uses("k = 2", "x * eval('k')", ""),
    "globals": uses("k = 2", "x * globals()['k']", ""),
    "ticks": uses("ticks = itertools.count()", "x * next(ticks)", ""),
    "ones": uses("ones = (1 for _ in range(99))", "x * next(ones)", ""),
    "raw": uses("raw = bytearray(1)", "x * raw[0]", ""),
    "view": uses("view = types.MappingProxyType({'k': 2})", "x * view['k']", ""),
    "values": uses("values = {'k': 2}.values()", "x * sum(values)", ""),
    "local": uses("local = threading.local(); local.k = 2", "x * local.k", ""),
    "variable.get": uses("import contextvars; variable = contextvars.ContextVar('k', default=2)", "x * variable.get()", ""),
    "series": uses("import pandas; series = pandas.Series([1.0, 2.0])", "x * series", ""),
    "cached": uses("cached = functools.cache(lambda: np.ones(2))", "x * cached()", ""),
    "dot": uses("dot = np.ones(2).dot", "x * dot([1, 2])", ""),
    "time, which f imports": ("def f(x):\n import time\n return x * time.time()", ""),
    "hidden": ("hidden = iter([1])\ndef f(x):\n try: return x * next(hidden)\n except Exception: return x", ""),
    "Reading it": ("def f(x):\n try: return x / float(x.max())\n except Exception: return x", ""),
    "np.stack": ("def f(x):\n o = np.zeros(2); o[0] = x[0]\n return o", ""),
    "match": ("def f(x):\n match x[0]:\n  case float(): return x\n return -x", ""),
    "chosen": uses("chosen = functools.singledispatch(lambda x: x)", "chosen(x)", ""),
    "changes count": ("count = 0\ndef f(x):\n global count; count += 1\n return x", ""),
    "changes config.rate": ("def f(x):\n config.rate /= 2\n return x", ""),
    "changes log": uses("log = []", "log.append('called') or x", ""),
    "changes queue": uses("queue = collections.deque([1, 2, 3])", "queue.rotate() or x * queue[0]", ""),
    "changes seen": uses("seen = set()", "seen.add(len(seen)) or x", ""),
    "in place": uses("a = np.ones(2)", "operator.iadd(a, x)", ""),
    "computed outside": uses("h = ag.Value(2.0) * 3", "h.backward() or x", ""),
    "argument of afresh": uses("log = []", "ag.hooks.afresh(lambda: log.append(x)) or x", ""),
}  # fmt: skip


@pytest.fixture
def start(monkeypatch):
    """Run a program in a new notebook, with a new `config`, and return its variables."""

    def patch(thing, name, value):
        monkeypatch.setattr(thing, name, value, raising=False)

    def run(program):
        monkeypatch.undo()
        config, notebook = types.ModuleType("config"), types.ModuleType("notebook")
        for module, source in ((config, CONFIG), (notebook, PRELUDE + program)):
            monkeypatch.setitem(sys.modules, module.__name__, module)
            module.patch = patch
            exec(source, vars(module))
        return vars(notebook)

    return run


def numbers(f, calls):
    results = [f(np.array([1.0, 2.0])) for _ in range(calls)]
    return [np.array(x.data if isinstance(x, ag.Node) else x) for x in results]


@pytest.mark.parametrize(("program", "change"), FOLLOWED.values(), ids=FOLLOWED)
def test_it_is_followed(start, program, change):
    unchanged = numbers(start(program)["f"], 10)
    outcomes = []
    for wrap in (lambda f: f, ag.jit):
        variables = start(program)
        f = wrap(variables["f"])
        before = numbers(f, 4)
        exec(change, variables)
        outcomes.append(before + numbers(f, 6))
    for eager, replayed in zip(*outcomes, strict=True):
        np.testing.assert_allclose(replayed, eager, rtol=1e-6)
    assert not np.array_equal(outcomes[0][-1], unchanged[-1]), "the change has to matter"
    assert f.recordings <= 5, "both states have to be replayed"


@pytest.mark.parametrize(("name", "case"), REFUSED.items(), ids=REFUSED)
def test_it_is_refused_by_name_and_nothing_is_left_behind(start, name, case):
    variables = start(case[0])
    kinds = {key: type(x) for key, x in variables.items()}
    with pytest.raises(ag.JitError, match=name):
        numbers(ag.jit(variables["f"]), 3)
    assert {key: type(x) for key, x in variables.items()} == kinds
    assert type(np.random) is types.ModuleType


def test_state_that_the_code_does_not_name_may_change_freely():
    trainer = types.SimpleNamespace(scale=2.0, steps=0, losses=[])
    f = ag.jit(lambda x: x * trainer.scale)
    for k in range(6):
        trainer.steps += 1
        trainer.losses.append(f(1.0 * k))
    assert (trainer.losses, f.recordings) == ([0, 2, 4, 6, 8, 10], 2)


def test_a_history_can_be_kept_through_afresh():
    losses, w = [], ag.Tensor(2.0, requires_grad=True)
    f = ag.jit(lambda x: ag.hooks.afresh(losses.append, w * x))
    for k in range(5):
        f(1.0 * k)
    assert ([loss.item() for loss in losses], f.recordings) == ([0, 2, 4, 6, 8], 2)


def test_a_refused_call_is_undone():
    state = {"n": 0, "log": []}

    def f(x):
        state["n"] += 1
        state["log"].append(x)

    f = ag.jit(f)
    f(1.0)
    with pytest.raises(ag.JitError, match="changes state"):
        f(2.0)
    assert state == {"n": 1, "log": [1.0]} and type(state["log"][0]) is float


def test_a_default_fit_follows_a_patched_built_in_layer(monkeypatch):
    calls = []
    monkeypatch.setattr(nn.Tanh, "forward", lambda self, x: calls.append(1) or np.sin(x))
    model = nn.Sequential(nn.Linear(2, 1), nn.Tanh())
    nn.fit(model, nn.MSELoss(), nn.optim.SGD(model.parameters()), *nn.data.xor(), 150)
    assert len(calls) == 150
