"""The digits that make a line of arithmetic true as printed."""

import functools
import math
import operator
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograd.inspection import arithmetic

sizes = st.floats(1e-9, 1e9) | st.floats(0.999, 1.001)
numbers = sizes | sizes.map(lambda x: -x)


def read(text):
    return Decimal(text.replace("−", "-").replace(" ", ""))


def assert_lands(redone, printed):
    assert abs(redone - read(printed)) <= 2 * Decimal(10) ** read(printed).as_tuple().exponent


@given(st.lists(numbers, min_size=2, max_size=4), st.integers(1, 6))
def test_a_product_holds(factors, digits):
    line = arithmetic.Sheet(digits).product(factors, math.prod(factors))
    left, right = line.math.text.split(" = ")
    assert_lands(math.prod(map(read, left.split(" × "))), right)


@given(st.lists(numbers, min_size=2, max_size=4), st.integers(1, 6))
def test_a_sum_holds_unless_it_is_past_a_calculator(terms, digits):
    line = arithmetic.Sheet(digits).total(terms, sum(terms))
    if line.sign == "≈":
        assert abs(sum(terms)) < 10 ** (digits - 10) * max(map(abs, terms))
    else:
        printed = line.left.text.replace(" − ", " + −").split(" + ")
        assert_lands(sum(map(read, printed)), line.result.math.text)


@pytest.mark.parametrize(
    ("terms", "text"),
    [
        ([1.6, 0.320865], "1.6 + 0.321 = 1.92"),
        ([1.0001, -1.0002], "1.0001 − 1.0002 = −0.0001"),
        ([1 / 3, -1 / 3], "0.333 − 0.333 = 0"),
        ([0.1, 0.2, -0.3], "0.1 + 0.2 − 0.3 ≈ 5.55e−17"),
        ([math.inf, -math.inf], "inf − inf = NaN"),
        ([1.0] * 9, "1 + 1 + 1 + 6 (6 more) = 9"),
        (np.array([[1.0001, 2], [-1, 1]]), "[1.0001, 2] + [−1, 1] = [0.0001, 3]"),
    ],
)
def test_sums(terms, text):
    assert arithmetic.Sheet().total(terms, functools.reduce(operator.add, terms)).math.text == text


def test_a_longer_operand_lengthens_the_line_that_made_it():
    sheet = arithmetic.Sheet()
    x, square = sheet.number(1.0001234), sheet.number(1.0001234**2)
    made = sheet.equation("{}²", [x], lambda x: x**2, square)
    used = sheet.total([square, -1], square.value - 1)
    assert (made.math.text, used.math.text) == ("1.000123² = 1.000247", "1.000247 − 1 = 0.000247")


def test_an_exercise_gives_the_digits_that_its_answers_need():
    sheet = arithmetic.Sheet(blanks=True)
    line = sheet.total([sheet.number(1.0001), sheet.number(-1.0)], 0.0001)
    assert line.math.text == "1.0001 − 1 = ____"


@given(numbers, st.floats(1e-12, 2), st.sampled_from([-1, 1]))
def test_a_change_shows_its_direction_to_the_same_place(before, share, sign):
    after = before + sign * share * abs(before)
    old, new = (read(side.text) for side in arithmetic.change(before, after))
    assert (new - old) * sign > 0
    assert old.as_tuple().exponent == new.as_tuple().exponent or max(abs(old), abs(new)) >= 1e6
