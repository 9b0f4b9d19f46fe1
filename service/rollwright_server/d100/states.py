"""Reporting the states that characters and their gear gain and lose."""

from google.protobuf.internal.containers import RepeatedCompositeFieldContainer

from rollwright.d100.v1 import effects_pb2
from rollwright.d100.v1.character_pb2 import Character, Shield, Weapon
from rollwright.d100.v1.effects_pb2 import Change, State
from rollwright_server.d100.sheets import D100Turn
from rollwright_server.referee.turn import called

Changes = RepeatedCompositeFieldContainer[Change]

# A state's name is also that of its flag on a sheet, weapon or shield, where it has one.
_NAMES = {number: name.removeprefix("STATE_").lower() for name, number in State.items()}

# Where "is prone" and "is no longer prone" would not be what a GM says.
_SENTENCES = {
    (effects_pb2.STATE_UNCONSCIOUS, False): "{who} wakes.",
    (effects_pb2.STATE_INJURED, True): "{who} is seriously injured.",
    (effects_pb2.STATE_PRONE, True): "{who} falls prone.",
    (effects_pb2.STATE_PRONE, False): "{who} stands up.",
    (effects_pb2.STATE_AIMING, True): "{who} takes aim.",
    (effects_pb2.STATE_DROPPED, True): "{who} drops the {item}.",
    (effects_pb2.STATE_DROPPED, False): "{who} has the {item} in hand again.",
    (effects_pb2.STATE_JAMMED, True): "{who}'s {item} jams.",
    (effects_pb2.STATE_BROKEN, True): "{who}'s {item} breaks.",
}


def record(
    changes: Changes, sheet: Character, state: State.ValueType, gained: bool, item: str = ""
) -> None:
    """Report that a state began or ended, in the fields alone."""
    change = changes.add()
    change.character_id, change.state, change.gained, change.item = sheet.id, state, gained, item


def note(
    changes: Changes,
    sheet: Character,
    state: State.ValueType,
    gained: bool,
    turn: D100Turn,
    item: str = "",
) -> None:
    """Report that a state began or ended, in the fields and in the summary."""
    record(changes, sheet, state, gained, item)
    if sentence := _SENTENCES.get((state, gained)):
        turn.say(sentence.format(who=called(sheet), item=item))
    else:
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
