import math
import random
from fractions import Fraction

import icepool
import pytest

from rollwright.dice.v1.dice_pb2 import DiceReport
from rollwright.odds.v1.odds_pb2 import GetRollOddsRequest
from rollwright_server.core.errors import InvalidArgument
from rollwright_server.dice.notation import parse
from rollwright_server.dice.rolling import roll_expression
from rollwright_server.odds.rolls import get_roll_odds
from tests.odds.enumeration import tally

d = icepool.d


def odds(expression, depth=None):
    return get_roll_odds(GetRollOddsRequest(expression=expression, explosion_depth=depth))


def chances(answer):
    return {each.total: Fraction(each.exact) for each in answer.outcomes}


def by_icepool(die):
    return {total: Fraction(count, die.denominator()) for total, count in die.items() if count}


def by_rolling(expression, too_deep=None):
    def play(dice):
        dice.begin(DiceReport())
        try:
            return [roll_expression(parse(expression), dice, "", "")[0]]
        except InvalidArgument:
            return ["refused"]

    return tally(play, too_deep)


def with_remainders(answer):
    rest = {name: Fraction(getattr(answer, name).exact or 0) for name in ("refused", "unresolved")}
    return chances(answer) | {name: chance for name, chance in rest.items() if chance}


def random_group(rng, most_dice, most_sides):
    dice, sides = rng.randint(1, most_dice), rng.randint(1, most_sides)
    name, die = ("F", d(3) - 2) if rng.random() < 0.15 else (sides, d(sides))
    n = rng.randint(0, dice + 1)
    pool = die.pool(dice)
    selector, kept = rng.choice(
        [
            *[("", pool)] * 2,
            (f"kh{n}", pool.highest(n)),
            (f"kl{n}", pool.lowest(n)),
            (f"dh{n}", pool.lowest(max(dice - n, 0))),
            (f"dl{n}", pool.highest(max(dice - n, 0))),
        ]
    )
    return f"{dice}d{name}{selector}", kept.sum()


@pytest.mark.parametrize("seed", range(150))
def test_notation_agrees_with_icepool(seed):
    rng = random.Random(seed)
    text, die = random_group(rng, 9, 12)
    for _ in range(rng.randint(0, 2)):
        other_text, other = random_group(rng, 4, 8)
        k = rng.randint(1, 5)
        text, die = rng.choice(
            [
                (f"{text} + {other_text}", die + other),
                (f"{other_text} - ({text})", other - die),
                (f"({text}) * {other_text}", die * other),
                (f"-({text}) / {k}", (-die) // k),
                (f"({text}) / (1d{k} - 6)", die // (d(k) - 6)),
            ]
        )
    answer = odds(text)
    assert chances(answer) == by_icepool(die)
    assert Fraction(answer.exact_mean) == die.mean()
    assert Fraction(answer.exact_variance) == die.variance()
    assert answer.standard_deviation == pytest.approx(die.standard_deviation())


@pytest.mark.parametrize(
    ("expression", "oracle"),
    [
        ("60d6", lambda: 60 @ d(6)),
        ("25d20 - 30d12", lambda: 25 @ d(20) - 30 @ d(12)),
        ("20d10kh10", lambda: d(10).highest(20, 10)),
        ("d% + 3d100kl2", lambda: d(100) + d(100).lowest(3, 2)),
    ],
)
def test_large_rolls_agree_with_icepool(expression, oracle):
    assert chances(odds(expression)) == by_icepool(oracle())


def test_a_sum_of_many_blocks_is_the_sum_of_all_its_dice():
    assert chances(odds("200d6 + 180d6")) == chances(odds("380d6"))


@pytest.mark.parametrize(("dice", "sides", "depth"), [(1, 6, 4), (3, 4, 5), (2, 10, 0)])
def test_explosions_agree_with_icepool_below_the_first_total_left_out(dice, sides, depth):
    expected = by_icepool(dice @ d(sides).explode(depth=depth + 1))
    ours = chances(odds(f"{dice}d{sides}!", depth))
    complete = range(dice + sides * (depth + 1))
    assert [ours.get(total) for total in complete] == [expected.get(total) for total in complete]


@pytest.mark.parametrize("selector", ["", "kh1", "kh4", "kl2", "kl4", "dh1", "dh4", "dl1", "dl4"])
@pytest.mark.parametrize(("dice", "sides", "depth"), [(3, 3, 3), (2, 2, 4), (1, 4, 0), (0, 6, 1)])
def test_explosions_agree_with_rolling(dice, sides, depth, selector):
    expression = f"{dice}d{sides}!{selector}"
    expected = by_rolling(expression, lambda faces: faces.count([sides, sides]) > depth)
    assert with_remainders(odds(expression, depth)) == expected


@pytest.mark.parametrize(
    "expression",
    ["1d6/(1d3-2)", "2d3/2dF*0", "1d4*1000000000", "1d4*1000000000/1000", "-2147483644-1d6", "7"],
)
def test_rolls_that_are_errors_are_counted_apart(expression):
    assert with_remainders(odds(expression)) == by_rolling(expression)


@pytest.mark.parametrize(
    ("expression", "problem"),
    [("1d6/(1d1-1)+1", "division by zero"), ("2147483647+1d6", "too large"), ("2d", "position 2")],
)
def test_a_roll_that_is_always_refused_has_no_odds(expression, problem):
    with pytest.raises(InvalidArgument, match=f"^expression: .*{problem}"):
        odds(expression)


def test_two_dice():
    answer = odds("2d6")
    seven = answer.outcomes[5]
    assert (seven.total, seven.exact, seven.probability) == (7, "1/6", 1 / 6)
    assert seven.at_least == 21 / 36
    assert (answer.exact_mean, answer.exact_variance) == ("7/1", "35/6")
    assert answer.standard_deviation == math.sqrt(35 / 6)
    assert answer.summary == "2d6: 2 to 12, mean 7, standard deviation 2.42."
    assert not any(map(answer.HasField, ("refused", "unresolved", "explosion_depth")))


def test_the_default_depth_is_the_first_to_leave_less_than_one_in_a_billion():
    answer = odds("1d6!")
    assert 6**11 < 10**9 < 6**12
    assert (answer.explosion_depth, answer.unresolved.exact) == (11, f"1/{6**12}")


def test_each_exploding_group_is_followed_to_the_depth():
    assert Fraction(odds("1d6!+1d4!", 1).unresolved.exact) == 1 - Fraction(35, 36) * Fraction(
        15, 16
    )


def test_a_chance_too_small_for_a_double_is_still_exact():
    lowest = odds("2000d6kh1").outcomes[0]
    assert (lowest.probability, Fraction(lowest.exact)) == (0, Fraction(1, 6**2000))
