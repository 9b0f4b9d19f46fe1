"""Hyperlite's table of calls, and the bounds on what they are given."""

from rollwright.hyperlite.v1 import hyperlite_pb2 as pb
from rollwright_server.core import limits
from rollwright_server.core.validation import EXPRESSION, PROSE, SIGNED, Validator, number
from rollwright_server.hyperlite import (
    competition,
    distance,
    fights,
    rounds,
    sheets,
    size,
    solo_tests,
    wounds,
)
from rollwright_server.referee.game import Game

HYPERLITE = Game(
    name="hyperlite",
    rules={
        pb.TestSelfRequest: solo_tests.test_self,
        pb.TestTargetRequest: solo_tests.test_target,
        pb.CompeteRequest: competition.compete,
        pb.FightRequest: fights.fight,
        pb.ActRequest: rounds.act,
        pb.MoveRequest: distance.move,
        pb.ApplyDamageRequest: wounds.apply_damage,
        pb.TreatRequest: wounds.treat,
        pb.MeasureSizeRequest: size.measure_size,
        pb.StartRoundRequest: rounds.start_round,
        pb.EndRoundRequest: rounds.end_round,
        pb.StartSessionRequest: rounds.start_session,
    },
    validator=Validator(
        checks={
            "HouseRules.dice": EXPRESSION,
            "HouseRules.wounded_at": number(1),
            "HouseRules.out_at": number(1),
            "Weapon.damage": EXPRESSION,
            "Distance.moves_paid": number(0, 1),
            "TestSelfRequest.reason": PROSE,
            "TestTargetRequest.target": SIGNED,
            "ActRequest.description": PROSE,
            "MoveRequest.moves": number(1),
            "ApplyDamageRequest.damage": EXPRESSION,
            "ApplyDamageRequest.cause": PROSE,
            "TreatRequest.reason": PROSE,
        },
        lengths={
            "Character.skills": limits.SKILLS,
            "CompeteRequest.sides": limits.CHARACTERS,
            "StartRoundRequest.characters": limits.CHARACTERS,
            "EndRoundRequest.characters": limits.CHARACTERS,
            "StartSessionRequest.characters": limits.CHARACTERS,
        },
    ),
    admit=sheets.admit,
    settle=sheets.settle,
)
