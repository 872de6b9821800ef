"""What all optimizers share: their parameters, their memory, and the check for a missed zero_grad."""

import math
import numbers
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from autograd import Node, Tensor, Value, hooks
from autograd.ops import Numbers
from nn import state

Group = dict[str, Any]
"""Some parameters, under "params", and the settings that they are updated with."""
Parameters = Iterable[Node] | Iterable[Group]
Memory = dict[str, Numbers]


class Optimizer:
    """To write your own, give `update`, and `remembers` if it has a memory.

    `params` is the parameters, or as in PyTorch a list of dicts, each with "params" and settings.
    """

    steps_fitted = 0
    """How many steps `fit` has taken with it. That decides when `fit` compiles its step."""

    def __init__(self, params: Parameters, **defaults: object) -> None:
        if isinstance(params, Node) or hasattr(params, "parameters"):
            raise TypeError("An optimizer takes a list of parameters: model.parameters(), or [w].")
        self.defaults, self.steps_fitted = defaults, 0
        self.param_groups: list[Group] = []
        self.state: dict[Node, dict[str, Node]] = {}
        given = _in_order(params)
        for group in given if given and isinstance(given[0], dict) else [{"params": given}]:
            self.add_param_group(group)
        if not self.parameters():
            raise ValueError("There are no parameters to optimize.")

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update(saved)
        if "defaults" not in saved:  # an older pickle
            self.defaults = _settings(self.param_groups[0])

    def add_param_group(self, param_group: Group) -> None:
        """Optimize more parameters: a dict with "params", and any settings of their own."""
        if not isinstance(param_group, dict) or "params" not in param_group:
            raise TypeError('A group is a dict, as in {"params": layer.parameters(), "lr": 0.1}.')
        group = _checked(self.defaults, param_group)
        if not set(self.parameters()).isdisjoint(group["params"]):
            raise ValueError("A parameter is in two groups, and would be updated twice.")
        self.param_groups.append(group)

    def update(self, w: Numbers, grad: Numbers, memory: Memory, settings: Group) -> Numbers:
        """The new value of one parameter. Put new values into `memory`, but write into no array."""
        raise NotImplementedError

    def remembers(self, group: Group) -> tuple[str, ...]:
        """What `memory` holds. "step" is a count, and the rest are like the parameter. All start at 0."""
        return ()

    def parameters(self) -> list[Node]:
        """The parameters of all the groups."""
        return [parameter for group in self.param_groups for parameter in group["params"]]

    @property
    def lr(self) -> float:
        """The learning rate. Setting it sets that of every group."""
        return current_rate(self.param_groups[0])

    @lr.setter
    def lr(self, rate: float) -> None:
        hooks.afresh(self._set_rate, rate)

    def _set_rate(self, rate: float) -> None:
        for group in self.param_groups:
            group["lr"] = _setting("lr", rate)

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Clear the gradients. With `set_to_none=False`, those that exist become zeros."""
        for group in self.param_groups:
            state.zero_grads(group["params"], set_to_none)

    def step(self) -> None:
        """Update every parameter that is not frozen and has a gradient."""
        self._require_new_gradients()
        for group in self.param_groups:
            settings = {**group, "lr": current_rate(group)}
            names = self.remembers(group)
            for parameter in group["params"]:
                grad = hooks.spend_grad(parameter) if parameter.requires_grad else None
                if grad is None:
                    continue
                nodes = self._memory(parameter, names) if names else {}
                memory = {name: hooks.read(node) for name, node in nodes.items()} if names else {}
                hooks.rebind(parameter, self.update(hooks.read(parameter), grad, memory, settings))
                for name in names:
                    hooks.rebind(nodes[name], memory[name])

    def _require_new_gradients(self) -> None:
        learning = [p for group in self.param_groups for p in group["params"] if p.requires_grad]
        if any(map(hooks.grad_is_stale, learning)):
            raise RuntimeError(
                "These gradients still hold ones that an earlier step() used, because "
                "backward() adds to .grad. Call optimizer.zero_grad() before each backward()."
            )
        if learning and all(hooks.read_grad(parameter) is None for parameter in learning):
            raise RuntimeError(
                "No parameter of this optimizer has a gradient, so step() would do nothing. "
                "Call loss.backward() after zero_grad() and before step(), on a loss that is "
                "computed from these parameters."
            )

    def _memory(self, parameter: Node, names: tuple[str, ...]) -> dict[str, Node]:
        nodes = self.state.setdefault(parameter, {})
        for name in names:
            if name not in nodes:
                nodes[name] = _zero(parameter, name)
        return nodes

    def memory_nodes(self, groups: list[Group] | None = None) -> dict[str, Node]:
        """All that the optimizer remembers, under names such as `0.exp_avg`."""
        pairs = [
            (p, self.remembers(group))
            for group in groups or self.param_groups
            for p in group["params"]
        ]
        return {
            f"{i}.{name}": self._memory(p, names)[name]
            for i, (p, names) in enumerate(pairs)
            for name in names
        }

    def state_dict(self) -> dict[str, Any]:
        """Its kind, its settings and a copy of its memory."""
        groups = [group | {"params": len(group["params"])} for group in self.param_groups]
        return {
            "kind": type(self).__name__,
            "groups": groups,
            "steps_fitted": self.steps_fitted,
            "memory": state.arrays_of(self.memory_nodes()),
        }

    def load_state_dict(self, saved: Mapping[str, Any]) -> None:
        """Take settings and memory from a state dict. If it does not fit, raise and change nothing."""
        ours = type(self).__name__, [len(group["params"]) for group in self.param_groups]
        theirs = saved["kind"], [group["params"] for group in saved["groups"]]
        if ours != theirs:
            raise ValueError(
                "The saved optimizer is {} of {} parameters, and this one is {} of {}.".format(
                    *theirs, *ours
                )
            )
        pairs = list(zip(self.param_groups, saved["groups"], strict=True))
        groups = [_checked(group, new | {"params": group["params"]}) for group, new in pairs]
        state.assign(state.matched(self.memory_nodes(groups), saved["memory"], strict=True)[0])
        for group, new in zip(self.param_groups, groups, strict=True):
            group.update(new)
        self.steps_fitted = int(saved.get("steps_fitted", 0))

    def __repr__(self) -> str:
        settings = (f"{name}={x}" for name, x in _settings(self.param_groups[0]).items())
        return f"{type(self).__name__}({', '.join(settings)})"


def current_rate(group: Group) -> float:
    """The group's learning rate. Under `jit`, a new one takes no new recording."""
    hooks.watch(group, but=("lr",))
    rate: float = group["lr"]
    # A numpy float64 would drag float32 weights up with it.
    return float(rate) if isinstance(rate, (np.generic, np.ndarray)) else rate


def _zero(parameter: Node, name: str) -> Node:
    if name == "step" or not isinstance(parameter, Tensor):
        return Value(0.0, requires_grad=False)
    return Tensor(np.zeros(parameter.shape, parameter.dtype))


def _in_order(params: Parameters) -> list[Any]:
    if isinstance(params, (set, frozenset)):
        raise TypeError(
            "A set's order changes from run to run, so saved state would go to the wrong "
            "parameters. Give a list."
        )
    return list(params)


def _settings(group: Group) -> Group:
    return {name: value for name, value in group.items() if name != "params"}


def _checked(defaults: Group, group: Group) -> Group:
    if unknown := group.keys() - defaults.keys() - {"params"}:
        raise TypeError(f"This optimizer has no setting {', '.join(sorted(unknown))}.")
    params = [group["params"]] if isinstance(group["params"], Node) else _in_order(group["params"])
    for parameter in params:
        if not isinstance(parameter, Node) or parameter.op is not None:
            raise TypeError(
                f"Only a leaf Value or Tensor can be optimized, not {repr(parameter)[:60]}."
            )
    settings = {name: _setting(name, x) for name, x in _settings(defaults | group).items()}
    return {"params": list(dict.fromkeys(params)), **settings}


def _setting(name: str, value: object) -> object:
    if isinstance(value, bool):
        return value
    if isinstance(value, (tuple, list)):
        return tuple(_setting(name, each) for each in value)
    limit = 1 if name in ("betas", "alpha") else math.inf
    if not (isinstance(value, numbers.Real) and 0 <= float(value) < limit):
        raise ValueError(f"{name} has to be a number from 0 to below {limit}, not {value!r}.")
    return float(value)
