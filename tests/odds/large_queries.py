"""Seeded random queries of every size, many of them near the limits on time and room."""

import random

from rollwright.odds.v1.odds_pb2 import GetActionOddsRequest, GetRollOddsRequest
from tests.odds.small_actions import D100Maker, HyperliteMaker

# Everything at once: a block, a shield's limit, armour, criticals and a killing blow's reroll.
FULL_ATTACK = GetActionOddsRequest(
    d100={
        "attack": {
            "attacker": {"id": "kai", "skills": {"Sword": 70}},
            "defender": {
                "id": "rex",
                "health": 6,
                "armor": 2,
                "skills": {"Parry": 50},
                "shield": {"dr": 2, "limit": 8},
            },
            "weapon": {"name": "katana", "skill": "Sword", "damage": "2d6+1"},
            "defense": {"kind": "DEFENSE_KIND_SHIELD", "reroll_killing_blow": True},
            "killing_blow": True,
        }
    }
)


def size(rng, most):
    """Draw a number from 1 to `most`, with every order of magnitude as likely."""
    return round(most ** rng.random())


def group(rng, scale):
    dice, sides = size(rng, scale), 1 + size(rng, 10 * scale)
    selector = rng.choice(["", "", "kh", "kl", "dh", "dl"])
    selected = rng.choice([size(rng, dice), rng.randint(0, dice)]) if selector else ""
    return f"{dice}d{sides}{'!' * (rng.random() < 0.25)}{selector}{selected}"


def expression(rng):
    scale = rng.choice([10, 100, 3_000])
    text = group(rng, scale)
    for _ in range(rng.choice([0, 0, 0, 1, 1, 2, size(rng, 50)])):
        other = group(rng, scale) if rng.random() < 0.7 else size(rng, 10_000)
        text = f"({text}){rng.choice('+++-*/')}{other}"
    return text[-1_000:]


class LargeD100(D100Maker):
    def amount(self):
        return self.pick(expression(self.rng), group(self.rng, 4), "2d6")

    def sheet(self, name, frail=False):
        sheet, health = super().sheet(name, frail), size(self.rng, 2_000)
        if self.rng.random() < 0.1:
            sheet["skills"] |= {f"Lore {n}": n for n in range(240)}
            sheet["weapons"] = [
                {"name": f"w{n}", "skill": "Sword", "damage": "1" * 900} for n in range(60)
            ]
        sheet |= self.some(shield={"dr": 3, "limit": size(self.rng, 500)})
        return sheet | {"health": health, "max_health": health + size(self.rng, 500)}

    def side(self, name, _most_helpers):
        return super().side(name, 64)

    def crowd(self):
        return [self.sheet(f"t{n}", frail=True) for n in range(size(self.rng, 64))]

    def area(self):
        others = [{"defender": sheet, "defense": self.defense()} for sheet in self.crowd()]
        return self.autohit() | {"area": others}

    def parts(self):
        request, crowd = self.attack(), self.crowd()
        request["attacker"]["skills"]["Sword"] = 10_000
        others = [{"defender": self.pick(*crowd), "defense": self.defense()} for _ in crowd]
        parts = self.pick(others, [{}] * len(others))
        return request | {"parts": [part | {"rating": self.rating()} for part in parts]}

    def targets(self):
        reroll = self.some(0.5, reroll_killing_blow=True)
        return {"targets": [{"character": s} | reroll for s in self.crowd()], "killing_blow": True}


class LargeHyperlite(HyperliteMaker):
    def make(self, kind):
        return super().make(kind) | self.some(0.7, house_rules={"dice": self.amount()})

    def amount(self):
        return self.pick(expression(self.rng), group(self.rng, 10))

    def compete(self):
        spread = size(self.rng, 256)
        sides = [
            self.test_self(str(n)) | {"modifiers": [{"value": self.rng.randint(0, spread)}]}
            for n in range(1 + size(self.rng, 255))
        ]
        return {"sides": sides}


KINDS = [
    *[("roll", "roll")] * 8,
    *[("d100", kind) for kind in ("attack", "area", "parts", "parts", "apply_damage")],
    *[("d100", kind) for kind in ("oppose", "cast_spell", "use_psi")],
    *[("hyperlite", kind) for kind in ("test_self", "compete", "fight", "apply_damage")],
]


def large_query(seed):
    """Return what kind of query it is, and the request."""
    rng = random.Random(seed)
    game, kind = rng.choice(KINDS)
    depth = size(rng, 1_000) if rng.random() < 0.2 else None
    if game == "roll":
        return kind, GetRollOddsRequest(expression=expression(rng), explosion_depth=depth)
    maker = LargeD100(seed, 100) if game == "d100" else LargeHyperlite(seed)
    action = {"attack" if kind in ("area", "parts") else kind: maker.make(kind)}
    return f"{game} {kind}", GetActionOddsRequest(**{game: action}, explosion_depth=depth)
