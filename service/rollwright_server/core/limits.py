"""The limits on requests. `GetInfo` states them, and docs/api.md explains them."""

MESSAGE_BYTES = 4 * 1024 * 1024

SCENE_ACTIONS = 2_000
CHARACTERS = 256
APPEARANCES = 20_000

EXPRESSION_LENGTH = 1_000
EXPRESSION_DICE = 10_000
SIDES = 1_000_000
CALL_DICE = 20_000
TOTAL = 2**31 - 1
INDEX = 2**32 - 1

NUMBER = 1_000_000
NAME_LENGTH = 64
TEXT_LENGTH = 200
SKILLS = 256
LIST_LENGTH = 64


def capped(number: int) -> int:
    """Stop a running count on a sheet at the largest number that can be sent back."""
    return min(number, NUMBER)
