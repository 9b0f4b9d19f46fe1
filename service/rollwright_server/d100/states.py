"""Reporting the states that characters and their gear gain and lose."""

from google.protobuf.internal.containers import RepeatedCompositeFieldContainer

from rollwright.d100.v1.character_pb2 import Character, Shield, Weapon
from rollwright.d100.v1.effects_pb2 import Change, State
from rollwright_server.d100.sheets import D100Turn
from rollwright_server.referee.turn import called

Changes = RepeatedCompositeFieldContainer[Change]

# A state's name is also that of its flag on a sheet, weapon or shield, where it has one.
_NAMES = {number: name.removeprefix("STATE_").lower() for name, number in State.items()}


def note(
    changes: Changes,
    sheet: Character,
    state: State.ValueType,
    gained: bool,
    turn: D100Turn,
    item: str = "",
) -> None:
    """Report that a state began or ended, in the fields and in the summary."""
    changes.add(character_id=sheet.id, state=state, gained=gained, item=item)
    subject = f"{called(sheet)}'s {item}" if item else called(sheet)
    turn.say(f"{subject} is {'' if gained else 'no longer '}{_NAMES[state]}.")


def switch(
    changes: Changes,
    sheet: Character,
    state: State.ValueType,
    gained: bool,
    turn: D100Turn,
    gear: Weapon | Shield | None = None,
) -> None:
    """Set a state's flag on a sheet, or on a piece of its gear, and report it if that is news."""
    holder = sheet if gear is None else gear
    if getattr(holder, _NAMES[state]) != gained:
        setattr(holder, _NAMES[state], gained)
        note(changes, sheet, state, gained, turn, "" if gear is None else gear.name)
