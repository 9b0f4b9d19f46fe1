"""The d100 game's table of calls, and the bounds on what they are given."""

from rollwright.d100.v1 import checks_pb2, combat_pb2, healing_pb2, powers_pb2
from rollwright_server.core import limits
from rollwright_server.core.validation import EXPRESSION, PROSE, SIGNED, Validator, number
from rollwright_server.d100 import (
    attacks,
    attempts,
    damage,
    healing,
    improvement,
    initiative,
    magic,
    maneuvers,
    movement,
    percentile,
    psi,
    rest,
    sheets,
    tech,
)
from rollwright_server.referee.game import Game

_TECH_LEVEL = number(0, len(tech.REPLACEMENT_HOURS) - 1)

D100 = Game(
    name="d100",
    rules={
        checks_pb2.CheckRequest: attempts.check,
        checks_pb2.OpposeRequest: attempts.oppose,
        checks_pb2.CooperateRequest: attempts.cooperate,
        checks_pb2.PurchaseRequest: attempts.purchase,
        checks_pb2.ImproveRequest: improvement.improve,
        combat_pb2.StartRoundRequest: initiative.start_round,
        combat_pb2.EndRoundRequest: initiative.end_round,
        combat_pb2.AttackRequest: attacks.attack,
        combat_pb2.AimRequest: attacks.aim,
        combat_pb2.ManeuverRequest: maneuvers.maneuver,
        combat_pb2.MoveRequest: movement.move,
        combat_pb2.MassCombatRequest: attempts.mass_combat,
        combat_pb2.ApplyDamageRequest: damage.apply_damage,
        healing_pb2.FirstAidRequest: healing.first_aid,
        healing_pb2.RestRequest: rest.rest,
        powers_pb2.GatherManaRequest: magic.gather_mana,
        powers_pb2.CastSpellRequest: magic.cast_spell,
        powers_pb2.PrepareShortcutRequest: magic.prepare_shortcut,
        powers_pb2.ReleaseShortcutRequest: magic.release_shortcut,
        powers_pb2.UsePsiRequest: psi.use_psi,
        powers_pb2.AcquireTechRequest: tech.acquire_tech,
        powers_pb2.ReplaceGearRequest: tech.replace_gear,
    },
    validator=Validator(
        checks={
            "HouseRules.stunts_to_exhaustion": number(1),
            "Character.health": number(damage.LOWEST_HEALTH),
            "Character.max_health": number(1),
            "Character.access_level": _TECH_LEVEL,
            "Weapon.damage": EXPRESSION,
            "Weapon.fumble_from": number(percentile.CRITICAL_UP_TO + 1, percentile.FUMBLE_FROM),
            "Weapon.level": _TECH_LEVEL,
            "Shield.level": _TECH_LEVEL,
            "Item.level": _TECH_LEVEL,
            "Effect.damage": EXPRESSION,
            "Effect.healing": EXPRESSION,
            "Shortcut.roll": number(1, percentile.SIDES),
            "Defense.cover": SIGNED,
            "PurchaseRequest.item": PROSE,
            "ManeuverRequest.description": PROSE,
            "ApplyDamageRequest.damage": EXPRESSION,
            "ApplyDamageRequest.cause": PROSE,
            "GatherManaRequest.minutes": number(1),
        },
        lengths={
            "Character.skills": limits.SKILLS,
            "Character.marked_skills": limits.SKILLS,
            "ImproveRequest.trained_skills": limits.SKILLS,
            "ImproveRequest.take_three_for": limits.SKILLS,
            "StartRoundRequest.characters": limits.CHARACTERS,
            "StartRoundRequest.firearms_ready": limits.CHARACTERS,
            "StartRoundRequest.using_psi": limits.CHARACTERS,
            "EndRoundRequest.characters": limits.CHARACTERS,
        },
    ),
    admit=sheets.admit,
    settle=sheets.settle,
)
