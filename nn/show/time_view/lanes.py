"""The numbers of one chain: ‖δ‖ at each step that is shown, and the factors between them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from autograd.inspection.arithmetic import Equation, Number, Sheet, Words
from nn.show.time_view.chart import folded, indexed
from nn.through_time import Chain


class Hop(NamedTuple):
    """How δ gets to a step from the next that is shown: ‖δ‖ there × factor = what comes back."""

    source: int
    products: dict[int, Equation]
    """For each part of the state that has a factor."""


class Lane:
    """A step is known by its place in the chain. `runs` are positions, from left to right."""

    def __init__(self, chain: Chain, sheet: Sheet, most_shown: int) -> None:
        self.chain, self.sheet, count = chain, sheet, len(chain)
        first = most_shown // 2
        ends = [*range(first), *range(count - (most_shown - first), count)]
        self.runs = folded(count, ends if count > most_shown + 1 else range(count))
        self.is_fed = chain.from_outside.any(axis=1)
        shown = sorted(self.step(run[0]) for run in self.runs if len(run) == 1)
        self.sizes: dict[int, list[Number]] = {}
        self.hops: dict[int, Hop] = {}
        for t, later in reversed(list(zip(shown, [*shown[1:], None], strict=True))):
            # An exercise gives ‖δ‖ where no factor leads to it.
            products = {} if later is None else self._products(t, later)
            self.sizes[t] = [
                products[i].result if i in products and not self.is_fed[t] else sheet.number(size)
                for i, size in enumerate(chain.sizes[t])
            ]
            if later is not None:
                self.hops[t] = Hop(later, products)

    def step(self, position: int) -> int:
        """The step that is taken at a position."""
        return self.chain.position(position) - 1

    def state(self, t: int) -> list[str]:
        """h₃ and c₃"""
        return [indexed(part, self.chain.position(t)) for part in self.chain.parts]

    def _products(self, t: int, later: int) -> dict[int, Equation]:
        if later > t + 1 and self.is_fed[t:later].any():
            return {}  # new δ joins on the way, so no one factor leads across the fold
        return {
            i: self.sheet.product([size, self.sheet.number(back / size.value)], back)
            for i, (size, back) in enumerate(
                zip(self.sizes[later], self.chain.from_next[t], strict=True)
            )
            if 0 < size.value < math.inf and math.isfinite(back)
        }

    def factor(self, t: int, part: int) -> str:
        """× 0.5, and where more δ joins it, what that comes to."""
        product = self.hops[t].products[part]
        factor = f"× {product.operands[1].math.text}"
        return f"{factor} {product.sign} {product.result.math.text}" if self.is_fed[t] else factor

    def arrival(self, t: int) -> Words:
        """What a frame says of the δ of a step."""
        position, names = self.chain.position(t), self.state(t)
        sizes: list[Words] = [
            [f"‖δ{name}‖ = ", size] for name, size in zip(names, self.sizes[t], strict=True)
        ]
        if not self.chain.sizes[t].any():
            return [f"No δ reaches step {position}{self._why_none(t)}."]
        if t not in self.hops or not self.hops[t].products:
            start = "δ enters at" if self.is_fed[t] and t not in self.hops else "At"
            return [f"{start} step {position}: ", *_with_and(sizes), "."]
        source, products = self.hops[t]
        way = f"From step {self.chain.position(source)} back to step {position}"
        if not self.is_fed[t]:
            for i, product in products.items():
                sizes[i][1] = product
            return [f"{way}: ", *_with_and(sizes), "."]
        back: list[Words] = [[product, f" to {names[i]}"] for i, product in products.items()]
        more = ". With the δ that comes to this step directly, "
        return [f"{way} come ", *_with_and(back), more, *_with_and(sizes), "."]

    def _why_none(self, t: int) -> str:
        later = self.chain.sizes[t:]
        dtype = np.asarray(self.chain.states[t][0].result).dtype
        if later.any() and later[later != 0].min() < np.finfo(dtype).tiny:
            return f": it has become too small for {dtype}"
        return ""

    def overall(self) -> Words:
        """The way from the last step to the first, if δ enters nowhere else and gets there."""
        last, part = len(self.chain) - 1, len(self.chain.parts) - 1
        end, start = self.sizes[0][part], self.sizes[last][part]
        is_sound = all(0 < x.value < math.inf for x in (start, end))
        if self.is_fed[:-1].any() or last < 2 or not is_sound:
            return []
        with np.errstate(all="ignore"):
            mean = self.sheet.equation(
                f"({{}}/{{}})^(1/{last})",
                [end, start],
                lambda end, start: (end / start) ** (1 / last),
                (end.value / start.value) ** (1 / last),
            )
        return [f"On average a step multiplies ‖δ{self.chain.parts[part]}‖ by ", mean, ". "]


def _with_and(parts: Sequence[Words]) -> Words:
    return [word for part in parts for word in (" and ", *part)][1:]
