import numpy as np
import pytest

from tests.demos.lessons import run_lesson

pytestmark = pytest.mark.slow


def test_each_method_finds_structure_without_labels():
    lesson = run_lesson("13_without_labels")
    check_k_means(lesson)
    check_the_map(lesson)
    check_art(lesson)


def check_k_means(lesson):
    digits, distances = lesson["digits"], lesson["distances"]
    assert np.all(np.diff(lesson["costs"]) < 0)
    purities = []
    for seed in range(5):
        path = lesson["k_means"](digits, 10, np.random.default_rng(seed))
        costs = [distances(digits, centres).min(axis=1).mean() for centres in path]
        assert np.all(np.diff(costs) < 1e-6)
        purities.append(lesson["purity"](distances(digits, path[-1]).argmin(axis=1)))
    assert np.mean(purities) > 0.65  # chance gives about 0.15


def check_the_map(lesson):
    digits, distances = lesson["digits"], lesson["distances"]
    apart = distances(lesson["grid"], lesson["grid"])
    others = [lesson["self_organise"](digits, np.random.default_rng(seed)) for seed in (1, 2)]
    for som in (lesson["som"], *others):
        unlike = distances(som, som)
        assert unlike[apart == 1].mean() < unlike[apart > 1].mean() / 3
        assert lesson["purity"](distances(digits, som).argmin(axis=1)) > 0.88


def check_art(lesson):
    assert np.all(np.diff([len(w) for w, _ in lesson["art"].values()]) > 0)
    for seed in range(5):
        x = np.random.default_rng(seed).choice(lesson["digits"], 40, replace=False) > 0.5
        counts = []
        for vigilance in (0.1, 0.5, 0.9):
            w, category = lesson["art1"](x, vigilance)
            assert not np.any(w[category] & ~x)  # a prototype is what its inputs share
            assert np.all(w[category].sum(axis=1) >= vigilance * x.sum(axis=1))
            counts.append(len(w))
        assert counts[0] < counts[1] < counts[2]
        w, category = lesson["art1"](x, 1)
        np.testing.assert_array_equal(w[category], x)
