"""Notation: a whole Roll, with its seed, record and summary, as a multiple of d20's rate."""

import random

import d20

from rollwright.dice.v1.dice_pb2 import RollRequest
from rollwright_server.referee.plain_roll import roll
from tests.bench.rig import alternate, seconds

SHAPES = ["{n}d{s}+{k}", "{n}d{s}kh2-{k}", "({n}d{s}+{k})*2", "1d{s}[cut]+{n}d6[fire]+{k}"]


def speedup(batches):
    """Time both on each batch. d20 words a result only when asked, so it is asked."""
    ours, theirs = map(iter, (batches, batches))
    return 1 / alternate(
        lambda: seconds(lambda: [roll(RollRequest(expression=each)) for each in next(ours)]),
        lambda: seconds(lambda: [str(d20.roll(each)) for each in next(theirs)]),
        rounds=len(batches) - 1,
    )


def run():
    rng = random.Random(1)
    unseen = [
        rng.choice(SHAPES).format(n=rng.randint(2, 8), s=rng.randint(4, 20), k=k)
        for k in range(12_000)
    ]
    yield "Repeated expressions", speedup([unseen[:20] * 100] * 6), "at least 2"
    batches = [unseen[at : at + 2000] for at in range(0, len(unseen), 2000)]
    yield "Never-seen expressions", speedup(batches), "at least 2"
    yield "900 dice at once", speedup([["900d6kh450"] * 30] * 6), "at least 2"
