"""The steps of one check, each of which fills in its `CheckResult` further (D1 to D4, D8).

A check gets its rating, then its target, then its roll. It is concluded last, since a
killing blow's reroll may replace the roll before it has any consequence (D14).
"""

from collections.abc import Sequence

from rollwright.d100.v1 import checks_pb2 as pb
from rollwright.d100.v1.character_pb2 import Character
from rollwright.d100.v1.checks_pb2 import CheckResult
from rollwright.d100.v1.combat_pb2 import Initiative
from rollwright.dice.v1.dice_pb2 import Modifier
from rollwright_server.core.names import find_name
from rollwright_server.d100 import conditions, percentile
from rollwright_server.d100.percentile import Difficulty
from rollwright_server.d100.sheets import D100Turn
from rollwright_server.referee.look_up import require_skill
from rollwright_server.referee.modifiers import describe_modifiers, itemise
from rollwright_server.referee.turn import called

_SUCCESSES = (pb.OUTCOME_CRITICAL, pb.OUTCOME_SUCCESS)
_DIFFICULTY_NAMES = {pb.DIFFICULTY_HARD: "Hard", pb.DIFFICULTY_VERY_HARD: "Very Hard"}
_OUTCOME_NAMES = {
    pb.OUTCOME_CRITICAL: "critical success",
    pb.OUTCOME_SUCCESS: "success",
    pb.OUTCOME_FAILURE: "failure",
    pb.OUTCOME_FUMBLE: "fumble",
}


def rate_named(check: CheckResult, sheet: Character, skill: str, field: str) -> None:
    """Take the rating of a skill that the caller named, which the sheet must have (D1)."""
    skills = sheet.skills
    check.skill = name = require_skill(skill, skills, field, "D1")
    check.rating = skills[name]


def rate_or_zero(check: CheckResult | Initiative, sheet: Character, skill: str) -> None:
    """Take the rating of a defender's skill, or one that the rules pick: 0 if absent (D1)."""
    skills = sheet.skills
    name = find_name(skill, skills)
    if name is None:
        check.skill = skill
        check.skill_missing = True
    else:
        check.skill = name
        check.rating = skills[name]


def set_target(
    check: CheckResult,
    sheet: Character | None,
    difficulty: Difficulty,
    modifiers: Sequence[Modifier],
    turn: D100Turn,
    *from_rules: tuple[int, str],
) -> None:
    """Apply the difficulty, the GM's modifiers, the rules' own and the roller's condition."""
    if sheet is not None and (penalty := conditions.penalty(sheet, turn)):
        from_rules += (penalty,)
    total = 0
    if modifiers or from_rules:
        turn.cite("D4")
        total = itemise(check.modifiers, modifiers, from_rules)
    if difficulty in _DIFFICULTY_NAMES:
        turn.cite("D3")
    check.difficulty = difficulty or pb.DIFFICULTY_NORMAL
    check.target = percentile.target_number(check.rating, difficulty, total, turn.house)


def roll(check: CheckResult, purpose: str, turn: D100Turn, weapon_fumbles_from: int = 0) -> None:
    """Roll the percentile die and grade it."""
    check.roll = face = turn.dice.roll(percentile.SIDES, purpose)
    master = percentile.is_master(skill_level(check), turn.house)
    check.outcome = outcome = percentile.grade(face, check.target, master, weapon_fumbles_from)
    check.success = outcome in _SUCCESSES
    turn.cite("D1")
    if not percentile.CRITICAL_UP_TO < face < percentile.FUMBLE_FROM:
        turn.cite("D2")
    elif outcome == pb.OUTCOME_FUMBLE:
        turn.cite("D33")


def conclude(
    check: CheckResult, sheet: Character | None, turn: D100Turn, bare: bool = False
) -> None:
    """Let a roll stand: word it, and mark its skill unless the rating was bare."""
    turn.say(describe(check, sheet))
    if sheet is not None and not bare:
        mark(check, sheet, turn)


def mark(check: CheckResult, sheet: Character, turn: D100Turn) -> None:
    """Mark a skill that was used successfully, once at most (D8, D10)."""
    if not check.success or check.skill_missing:
        return
    if turn.house.training_only:
        turn.cite("D10")
        return
    turn.cite("D8")
    marks, skill = sheet.marked_skills, check.skill
    if skill not in marks[:]:
        marks.append(skill)
        check.marked = True


def make(check: CheckResult, sheet: Character | None, turn: D100Turn, bare: bool = False) -> None:
    """Roll a check that has its target, and let it stand."""
    roll(check, purpose(check, sheet), turn)
    conclude(check, sheet, turn, bare)


def skill_level(check: CheckResult) -> int:
    """Return the roller's whole skill, of which a multi-attack rolls only a part (D2, D23)."""
    return check.whole_rating or check.rating


def standing(check: CheckResult) -> int:
    """Rank a check for a contest (D5). One that was never rolled ranks as a failure."""
    return percentile.standing(check.roll, check.outcome)


def purpose(check: CheckResult, sheet: Character | None) -> str:
    """Name a check's die."""
    skill = check.skill
    kind = f"{skill} check" if skill else "check"
    return kind if sheet is None else f"{called(sheet)}'s {kind}"


def describe(check: CheckResult, sheet: Character | None) -> str:
    """Word a check, as in "Kai rolls 43 against 55 (Sword 70, Hard, +20 aim): success"."""
    parts = f"{check.skill or 'rating'} {check.rating}"
    if check.whole_rating:
        parts += f" of {check.whole_rating}"
    if check.skill_missing:
        parts += ", not on the sheet"
    if difficulty := _DIFFICULTY_NAMES.get(check.difficulty):
        parts += f", {difficulty}"
    if modifiers := check.modifiers:
        parts = ", ".join([parts, *describe_modifiers(modifiers)])
    subject = "Rolled" if sheet is None else f"{called(sheet)} rolls"
    outcome = _OUTCOME_NAMES[check.outcome]
    return f"{subject} {check.roll} against {check.target} ({parts}): {outcome}."
