"""The notation parser, on well-formed expressions with slips in them."""

import random
import re
import time

from rollwright.dice.v1.dice_pb2 import RollRequest
from rollwright_server.core.errors import InvalidArgument
from rollwright_server.referee.plain_roll import roll
from tests.fuzz.promises import UNSAFE
from tests.fuzz.runs import CPU_SECONDS, RUNS, SEED, THOROUGH

TERMS = ["0", "7", "2147483647", "d6", "3d6", "0d6", "4d6kh3", "2D20kl", "5d4!dl2", "d%", "4dF"]
TERMS += ["d00", "d1000000", "30d2!", "2d6[fire]", "1 [a\n b]"]
SLIPS = [*"0123456789dDkKhlfF%!+-*/x()[] .,\t\n\0\x1b", *"９ｄ（［−×÷²٣\u200b\u202e\u2028\u0301İ🎲"]
SLIPS += ["", "", "9" * 12, "(" * 300, "-" * 300, " " * 900]


def well_formed(rng, depth=3):
    if not depth or rng.random() < 0.3:
        return rng.choice(TERMS)
    shape = rng.choice(["{}+{}", "{} - {}", "{}*{}", "{}/{}", "({})", "-{}", "({}+{})[all]"])
    return shape.format(well_formed(rng, depth - 1), well_formed(rng, depth - 1))


def with_slips(text, rng):
    for _ in range(rng.randrange(4)):
        place = rng.randrange(len(text) + 1)
        text = text[:place] + rng.choice(SLIPS) + text[place + rng.randrange(2) :]
    return text


def worked_out(response):
    """Redo a summary's sum with Python's own arithmetic, from the totals of its pools."""
    totals = (pool.total for pool in response.pools)
    bare = re.sub(r" \[[^\]]*\]", "", response.summary.rpartition(" = ")[0])
    sums = re.sub(r"\d+d\S+ \([^)]*\)", lambda _: f"({next(totals)})", bare)
    return eval(sums.replace("×", "*").replace("/", "//"))


def test_an_expression_is_refused_with_a_cause_or_its_working_adds_up():
    rng, answered, slowest = random.Random(SEED), 0, 0
    for _ in range(RUNS):
        text = with_slips(well_formed(rng), rng)
        started = time.process_time()
        try:
            response, refusal = roll(RollRequest(expression=text, dice={"seed": "oak"})), None
        except InvalidArgument as error:
            refusal = error
        slowest = max(slowest, time.process_time() - started)
        if refusal:
            assert refusal.field == "expression"
            assert not UNSAFE.search(refusal.message), ascii(text)
            place = re.search(r"at position (\d+)", refusal.message)
            assert not place or 1 <= int(place[1]) <= len(text) + 1, ascii(text)
            continue
        answered += 1
        assert not UNSAFE.search(response.summary), ascii(text)
        assert worked_out(response) == response.total, ascii(text)
    print(f"\n{RUNS:,} expressions, {answered:,} answered; the slowest took {slowest:.3f} s of CPU")
    assert answered or RUNS < 20
    assert not THOROUGH or slowest < CPU_SECONDS
