"""A δ that fades or explodes on its way back through the steps of a sequence."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from autograd.diagnosis import Finding
from autograd.inspection.layers import before_activation, by_depth, gradient_size
from autograd.inspection.notation import number
from autograd.ops import Array
from nn.diagnosis.examination import Examination
from nn.diagnosis.progress import is_learning
from nn.through_time import Chain, find_chains

# float32 keeps about seven digits, so in a sum over the steps a smaller term drops out.
_FADED = 1e-7
_EXPLODED = 1e3
_BY_DEPTH = ("vanishing", "exploding")
_SEE = 'nn.draw(..., view="time") shows each step.'


def revised(case: Examination, general: Sequence[Finding]) -> list[Finding]:
    """These findings and ours. A bare graph takes steps for layers, and those findings give way."""
    chains = find_chains(case.model, case.calls, case.sweeps, case.trace)
    chains = [chain for chain in chains if chain.goes_along(case.x)]
    ours = [*_exploding(chains)][:1]
    if not chains or any(finding.kind == "non-finite" for finding in general):
        return [*general, *ours]
    ours = ours or [*_fading(case, chains)][:1]
    if not _is_down_to_time(case, chains):
        return [*general, *ours]
    return [*(finding for finding in general if finding.kind not in _BY_DEPTH), *ours]


def _is_down_to_time(case: Examination, chains: Sequence[Chain]) -> bool:
    """Whether δ keeps its size through the layers after the steps, and through those before."""
    sizes = np.concatenate([_sizes(chain) for chain in chains])
    entering = max(chain.from_outside.max() for chain in chains)
    first = gradient_size(case.trace, map(before_activation, by_depth(case.trace)[1]))
    last = gradient_size(case.trace, case.outputs)
    return bool(
        1e-3 * last <= entering <= 1e3 * last and 1e-3 * sizes.min() <= first <= 1e3 * sizes.max()
    )


def _exploding(chains: Sequence[Chain]) -> Iterator[Finding]:
    for chain in chains:
        # Where the loss reads every step, δ may grow by adding up. That is no explosion.
        entering = chain.from_outside.max(axis=1)
        if _sizes(chain).max() > _EXPLODED * entering.sum() > 0:
            way = _way(chain, int(entering.argmax()), int(_sizes(chain).argmax()))
            yield Finding(
                "exploding-in-time",
                _place(chain),
                f"{way} The steps multiply it by more than 1, again and again, so one update can "
                "wreck the weights.",
                "Call nn.utils.clip_grad_norm_(model.parameters(), 1.0) between backward() and "
                f"step(), or start from smaller recurrent weights. {_SEE}",
            )


def _fading(case: Examination, chains: Sequence[Chain]) -> Iterator[Finding]:
    """A model that is learning may be right to forget: its task may need only the last steps."""
    for chain in chains:
        sizes = _sizes(chain)
        # A state that was detached passes nothing back, and that is meant.
        earliest, largest = int(np.argmax(sizes > 0)), int(sizes.argmax())
        if 0 < sizes[earliest] < _FADED * sizes[largest] and not is_learning(case):
            reach = chain.position(int(np.argmax(sizes >= sizes[largest] / 1000)))
            yield Finding(
                "vanishing-in-time",
                _place(chain),
                f"{_way(chain, largest, earliest)} It keeps a thousandth of its size as far as "
                f"step {reach:,}. That is no fault if the answer lies in the steps that it "
                "reaches, but this layer will be slow to learn from inputs much further away.",
                f"If the model learns as it trains, change nothing. {_for_a_longer_memory(chain)} "
                f"{_SEE}",
            )


def _for_a_longer_memory(chain: Chain) -> str:
    weights = {} if chain.module is None else dict(chain.module.named_parameters())
    name = next((name for name in weights if name.startswith("bias_hh")), None)
    size = getattr(chain.module, "hidden_size", 0)
    if name is None or len(weights[name]) < 3 * size or not size:
        return "If not, use shorter sequences, attention, or an LSTM with open forget gates."
    # In an LSTM and in a GRU alike, the second gate is the one that keeps the old state.
    name = f"bias_hh_{chain.suffix}" if chain.suffix else name
    # Over T steps, gates with the bias b keep σ(b)ᵀ ≈ exp(−T/eᵇ) of δ. This makes that e⁻⁵ or more.
    bias = max(3, math.ceil(math.log(len(chain) / 5)))
    return (
        "If not, open the gates that keep the state, as in "
        f"layer.{name}.data[{size}:{2 * size}] = {bias}. Or use shorter sequences, or attention."
    )


def _sizes(chain: Chain) -> Array:
    """For each step, the ‖δ‖ of that part of its state which has most. An overflow counts as 0."""
    return np.asarray(np.nan_to_num(chain.sizes, posinf=0).max(axis=1))


def _way(chain: Chain, start: int, end: int) -> str:
    def at(step: int) -> str:
        size = number(_sizes(chain)[step]).text
        part = chain.parts[int(np.nan_to_num(chain.sizes[step], posinf=0).argmax())]
        where = f"at step {chain.position(step):,}"
        return f"{size} {where}" if len(chain.parts) == 1 else f"{size} for {part} {where}"

    return f"On its way back through time, the size of δ goes from {at(start)} to {at(end)}."


def _place(chain: Chain) -> str:
    return f"{chain.title}, {chain.suffix}" if chain.suffix else chain.title
