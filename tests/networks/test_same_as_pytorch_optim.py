"""The same script, run with our optimizers and schedulers and with PyTorch's."""

import pickle

import numpy as np
import pytest

import autograd as ag
import nn


def ours(number):
    return ag.Tensor(number, requires_grad=True)


def descend(optimizer, *used, set_to_none=True):
    optimizer.zero_grad(set_to_none)
    sum(w * w for w in used).backward()
    optimizer.step()


def an_unused_parameter_does_not_decay(optim, leaf):
    used, once, never = leaf(1.0), leaf(2.0), leaf(3.0)
    optimizer = optim.SGD([used, once, never], 0.1, weight_decay=0.5)
    descend(optimizer, used, once, set_to_none=False)
    descend(optimizer, used, set_to_none=False)
    return [used.item(), once.item(), never.item()]


def an_added_group_takes_the_defaults_and_the_schedule(optim, leaf):
    a, b = leaf(1.0), leaf(2.0)
    optimizer = optim.Adam([{"params": [a], "lr": 0.5}], 0.1)
    scheduler = optim.lr_scheduler.StepLR(optimizer, 2, 0.5)
    for epoch in range(6):
        if epoch == 3:
            optimizer.add_param_group({"params": b, "weight_decay": 0.1})
        descend(optimizer, a, b)
        scheduler.step()
    return [a.item(), b.item(), *scheduler.get_last_lr(), optimizer.defaults["lr"]]


def rates(optim, leaf, *schedules, by_hand=None):
    w = leaf(1.0)
    optimizer = optim.SGD([w], 0.1)
    schedulers = [schedule(optimizer) for schedule in schedules]
    seen = []
    for epoch in range(45):
        if epoch == 2 and by_hand:
            optimizer.param_groups[0]["lr"] = by_hand
        seen.append(optimizer.param_groups[0]["lr"])
        descend(optimizer, w)
        for scheduler in schedulers:
            scheduler.step()
    return seen


def a_cosine_follows_a_rate_set_by_hand(optim, leaf):
    return rates(optim, leaf, lambda o: optim.lr_scheduler.CosineAnnealingLR(o, 10), by_hand=0.01)


def a_cosine_of_one_epoch(optim, leaf):
    return rates(optim, leaf, lambda o: optim.lr_scheduler.CosineAnnealingLR(o, 1, 0.02))


def two_schedules_multiply(optim, leaf):
    return rates(
        optim,
        leaf,
        lambda o: optim.lr_scheduler.StepLR(o, 3, 0.9),
        lambda o: optim.lr_scheduler.CosineAnnealingLR(o, 7, 0.001),
    )


def a_subclass_gives_get_lr(optim, leaf):
    class WarmUp(optim.lr_scheduler.StepLR):
        def get_lr(self):
            return [base * min(1, (self.last_epoch + 1) / 5) for base in self.base_lrs]

    return rates(optim, leaf, lambda o: WarmUp(o, 3))


@pytest.mark.parametrize(
    "script",
    [
        an_unused_parameter_does_not_decay,
        an_added_group_takes_the_defaults_and_the_schedule,
        a_cosine_follows_a_rate_set_by_hand,
        a_cosine_of_one_epoch,
        two_schedules_multiply,
        a_subclass_gives_get_lr,
    ],
)
def test_a_script_gives_the_same(torch, script):
    def theirs(number):
        return torch.tensor(number, dtype=torch.float64, requires_grad=True)

    expected = script(torch.optim, theirs)
    assert script(nn.optim, ours) == pytest.approx(expected, rel=1e-9, abs=1e-15)


def test_an_unused_parameter_stays():
    assert an_unused_parameter_does_not_decay(nn.optim, ours) == pytest.approx([0.5625, 1.425, 3])


def test_a_replay_follows_an_added_group():
    def run(wrap):
        a, b = ours(1.0), ours(2.0)
        optimizer = nn.optim.SGD([a], 0.1, 0.9)
        step = wrap(lambda: descend(optimizer, a, b))
        for i in range(10):
            if i == 5:
                optimizer.add_param_group({"params": [b]})
            step()
        return a.item(), b.item()

    assert run(ag.jit) == pytest.approx(run(lambda step: step))


def test_a_bad_group_changes_nothing():
    w = ours(1.0)
    optimizer = nn.optim.SGD([w], 0.1)
    for group, words in [({"params": [w]}, "two groups"), ([w], "dict"), ({"params": {w}}, "set")]:
        with pytest.raises((TypeError, ValueError), match=words):
            optimizer.add_param_group(group)
    assert len(optimizer.param_groups) == 1


def test_an_optimizer_pickled_without_defaults_takes_a_group():
    optimizer = nn.optim.SGD([ours(np.ones(2))], 0.25)
    del optimizer.defaults
    optimizer = pickle.loads(pickle.dumps(optimizer))
    optimizer.add_param_group({"params": [ours(1.0)]})
    assert optimizer.param_groups[1]["lr"] == 0.25


def test_an_unused_value_does_not_decay():
    used, unused = ag.Value(1.0), ag.Value(1.0)
    optimizer = nn.optim.SGD([used, unused], lr=0.1, weight_decay=0.5)
    (used * 2).backward()
    optimizer.step()
    assert (used.data, unused.data) == (0.75, 1.0)
