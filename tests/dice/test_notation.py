import random

import d20
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rollwright.dice.v1.dice_pb2 import RollRequest
from rollwright_server.core.errors import InvalidArgument
from rollwright_server.referee.plain_roll import roll


def rolled(expression, faces):
    return roll(RollRequest(expression=expression, dice={"faces": faces}))


def seeded(expression, seed="oak"):
    return roll(RollRequest(expression=expression, dice={"seed": seed}))


@pytest.mark.parametrize(
    ("expression", "faces", "total"),
    [
        # Case and spacing.
        ("1D20+4", [10], 14),
        ("2d6 + 3", [4, 5], 12),
        ("  d20  ", [7], 7),
        ("2 d 6", [4, 5], 9),
        ("4d6 kh 3", [1, 6, 3, 4], 13),
        ("\t1d6\r\n", [2], 2),
        ("2d6\u3000+\xa01", [3, 4], 8),
        ("\ufeff1d6\u200b+\u20091", [3], 4),
        # What other keyboards and word processors type.
        ("２Ｄ６＋１", [3, 4], 8),
        ("（４ｄ６ｋｈ３）／２", [1, 6, 3, 4], 6),
        ("ｄ％［命中］", [55], 55),
        ("٢d٦", [3, 4], 7),
        ("1d20−2", [10], 8),
        ("1d20–2", [10], 8),
        ("1d20—2", [10], 8),
        ("1d20‑2", [10], 8),
        ("2d6×3", [1, 2], 9),
        ("3d6 x 10", [1, 2, 3], 60),
        ("2d6÷2", [3, 4], 3),
        # Signs and arithmetic.
        ("-1", [], -1),
        ("+2", [], 2),
        ("1d4+-3", [1], -2),
        ("1d4--3", [1], 4),
        ("2*-1d4", [3], -6),
        ("-1d4+10", [3], 7),
        ("(1d6-4)/2", [1], -2),
        ("-7/2", [], -4),
        ("7/2*2", [], 6),
        ("10-2-3", [], 5),
        ("1+2*3", [], 7),
        ("(" * 499 + "1" + ")" * 499, [], 1),
        ("-" * 999 + "1", [], -1),
        # Kinds of die.
        ("d%", [100], 100),
        ("d00", [1], 1),
        ("2d00", [100, 99], 199),
        ("4dF", [1, 2, 3, 3], 1),
        ("df", [1], -1),
        ("0d6", [], 0),
        ("1d1000000", [1_000_000], 1_000_000),
        # Keeping and dropping.
        ("4d6kh3", [1, 6, 3, 4], 13),
        ("4d6k3", [1, 6, 3, 4], 13),
        ("4D6DL1", [1, 6, 3, 4], 13),
        ("4d6dh", [1, 6, 3, 4], 8),
        ("2d20kl", [17, 4], 4),
        ("2d20kh+1", [17, 4], 18),
        ("2d6kh5", [2, 3], 5),
        ("2d6dl5", [2, 3], 0),
        ("2d6kh0", [2, 3], 0),
        ("4dFkl2", [3, 1, 2, 3], -1),
        # Exploding.
        ("1d6!", [6, 6, 2], 14),
        ("2d6!", [6, 6, 6, 1, 2], 21),
        ("2d6!kh2", [6, 3, 5], 11),
        # Labels.
        ("1d8[slashing]+1d6[fire]", [5, 2], 7),
        ("1d8 [2d6 + 1] + 3[STR]", [5], 8),
        ("(1d6+1)[cold]*2", [2], 6),
    ],
)
def test_total(expression, faces, total):
    assert rolled(expression, faces).total == total


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("", "empty"),
        ("  ", "empty"),
        ("1 0d6", "position 3"),
        ("1d6 6", "position 5"),
        ("1d6²", "position 4"),
        ("1d⑥", "position 2"),
        ("½d6", "position 1"),
        ("1_0d6", "position 2"),
        ("1,000d6", "whole"),
        ("1.5d6", "whole"),
        ("1d6.5", "whole"),
        ("1e3", "position 2"),
        ("1d20 please", "position 6"),
        ("2d6x6", "'\\*' to multiply"),
        ("4d6d1", "position 4.*4d6dl1"),
        ("2(1d6)", "position 2"),
        ("1d0", "sides"),
        ("1d1000001", "1,000,000 sides"),
        ("1d1!", "for ever"),
        ("4dF!", "cannot explode"),
        ("4d6kh3!", "4d6!kh3"),
        ("9999999d999999999", "10,000"),
        ("5000d6+5001d6", "10,000"),
        ("9999d2!", "10,000"),
        ("1d6/0", "division by zero"),
        ("1d6/(2-2)", "division by zero"),
        ("2d6+", "position 5"),
        ("2d", "position 2.*needs its sides"),
        ("*2", "position 1"),
        ("(1d6", "never closed"),
        ("1d6)", "closes nothing"),
        ("()", "position 2"),
        ("1d6[fire", "ends with"),
        ("1d6[\x1b[31m]", "control character"),
        ("999999*999999*999999", "too large"),
        ("9" * 1000, "too large"),
        ("1+" * 500 + "1", "1,000"),
    ],
)
def test_refusal(expression, cause):
    with pytest.raises(InvalidArgument, match=cause) as refusal:
        seeded(expression)
    assert refusal.value.field == "expression"


def test_labels_keep_their_own_spelling_and_name_their_dice():
    response = rolled("１d8[火－ｘ]+1d6", [5, 2])
    assert [die.purpose for die in response.dice.rolls] == ["火－ｘ", "1d6"]


def test_the_summary_shows_the_working():
    assert (
        rolled("(4D6DL1+2)*2", [1, 6, 3, 4]).summary == "(4d6dl1 (6, 3, 4; dropped 1) + 2) × 2 = 30"
    )


PIECES = [*"0123456789dD%F!+-*/()[] x.", "kh", "kl", "dh", "dl", "d6", "00", "９", "−", "999999"]


@settings(max_examples=1500)
@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_gives_a_typed_error_or_a_total_that_its_faces_replay(text):
    try:
        response = seeded(text)
    except InvalidArgument as error:
        message = error.message
    else:
        assert rolled(text, [die.face for die in response.dice.rolls]).total == response.total
        message = response.summary
    assert not set(message) & set("\x1b\r\n")


def random_expression(rng, depth=3):
    if depth and rng.random() < 0.7:
        text = (
            random_expression(rng, depth - 1)
            + rng.choice("+-*")
            + random_expression(rng, depth - 1)
        )
        return rng.choice(["{}", "({})", "(-({}))"]).format(text)
    dice = f"{rng.randint(1, 5)}d{rng.randint(1, 8)}"
    return rng.choice([str(rng.randint(0, 9)), dice, dice + rng.choice(["kh2", "kl1"])])


def test_totals_agree_with_the_d20_package_on_the_same_faces(monkeypatch):
    rng, faces = random.Random(1), []
    monkeypatch.setattr(random, "randrange", lambda _sides: faces.pop(0) - 1)
    for seed in range(300):
        expression = random_expression(rng)
        ours = seeded(expression, str(seed))
        faces += [die.face for die in ours.dice.rolls]
        assert d20.roll(expression).total == ours.total, expression
        assert not faces
