"""Numbers as people write them must keep their value."""

import random

import pytest

from shim.sql.tokens import literal
from shim.values.numbers import Shape, notation_of, shape_of

GROUPS_AND_POINTS = [(",", "."), (".", ","), (" ", ","), ("\xa0", ","), ("'", "."), ("", "."), ("", ",")]
FRAMES = ["{}", "${}", "€ {}", "{} €", "{}%"]
SIGNED_FRAMES = [
    *((frame, negative.format(frame)) for frame in FRAMES for negative in ("-{}", "−{}", "({})")),
    ("${}", "$-{}"),
    ("{}", "{}-"),
]


def written(number, group, point, frames):
    digits = f"{abs(number):,.2f}".translate({ord(","): group, ord("."): point})
    return frames[number < 0].format(digits)


def test_any_notation_gives_the_numbers_back(latest):
    rng, selects, expected = random.Random(0), [], []
    for _ in range(400):
        style = (*rng.choice(GROUPS_AND_POINTS), rng.choice(SIGNED_FRAMES))
        numbers = [rng.randint(-(10**digits), 10**digits) / 100 for digits in rng.choices(range(1, 10), k=4)]
        values = [written(number, *style) for number in numbers]
        notation = notation_of(values)
        assert notation and not notation.doubt, values
        selects += [f"SELECT {notation.sql(literal(value))}::DOUBLE;" for value in values]
        expected += numbers
    assert list(map(float, latest.ask_real(":memory:", "".join(selects)))) == expected


@pytest.mark.parametrize(
    "value", ["01234", "912 345 678", "1.2.3", "1,2,3", "(5)", "(n/a)", "65-", "5 kg", "2024-01-02"]
)
def test_what_is_no_quantity(value):
    assert shape_of(value) in (Shape.CODE, Shape.TEXT)


def test_brackets_are_a_sign_only_among_numbers_without_them():
    assert notation_of(["(212)", "(415)"]) is None
    assert not notation_of(["7", "(1)"]).reads("(1)")
    assert notation_of(["7", "(50)", "(1)"]).value("(1)") == -1
