"""A forward pass with a mistake in it may change anything. This puts it back."""

import random
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np

from nn.inspection import undisturbed
from nn.module import Module


@contextmanager
def left_as_found(model: Module, loss_fn: object) -> Iterator[None]:
    """`undisturbed`, for the loss too, and for lists, dicts and random numbers other than nn's."""
    with ExitStack() as afterwards:
        afterwards.callback(np.random.set_state, np.random.get_state())
        afterwards.callback(random.setstate, random.getstate())
        for whole in (model, loss_fn):
            if isinstance(whole, Module):
                afterwards.enter_context(undisturbed(whole))
                for module in whole.modules():
                    for held in vars(module).values():
                        _put_back(held, afterwards)
        yield


def _put_back(held: object, afterwards: ExitStack) -> None:
    # Callbacks run in reverse: a container is cleared, and then filled as it was.
    if isinstance(held, list | deque):
        afterwards.callback(held.extend, list(held))
        afterwards.callback(held.clear)
    elif type(held) is dict:
        afterwards.callback(held.update, dict(held))
        afterwards.callback(held.clear)
    elif isinstance(held, np.random.Generator):
        afterwards.callback(setattr, held.bit_generator, "state", held.bit_generator.state)
