"""The parser of dice notation. It takes the whole text, or refuses it with the position."""

import re
from functools import lru_cache

from rollwright_server.core import limits
from rollwright_server.core.errors import InvalidArgument
from rollwright_server.core.text import one_line, quoted
from rollwright_server.dice.expression import FUDGE_OFFSET, FUDGE_SIDES, Expression, Group, Step

# What keyboards, phones and word processors put in place of ASCII. Each is one character, so
# positions hold. Unicode normalisation will not do: it would read a superscript 2 as a digit.
_LOOK_ALIKES = {
    **{wide: chr(wide - 0xFEE0) for wide in range(0xFF01, 0xFF5F)},
    **dict.fromkeys(map(ord, "\u2010\u2011\u2012\u2013\u2014\u2015\u2212\u2796\u30fc\ufe63"), "-"),
    **dict.fromkeys(map(ord, "\u00d7\u2217\u22c5\u2715\u2716\u2a2f"), "*"),
    **dict.fromkeys(map(ord, "\u00f7\u2215\u2797"), "/"),
    **dict.fromkeys(map(ord, "\u2795\ufe62"), "+"),
    **dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufe0f\ufeff"), " "),
}

# Anything but white space starts some token, so `finditer` skips nothing else.
_TOKEN = re.compile(
    r"""
    (?:
        (?: (?P<dice>\d+) \s* )? [dD] \s* (?P<sides> \d+ | [%fF] )
        (?P<explodes> \s* ! )?
        (?: \s* (?P<selector> [kK][hHlL]? | [dD][hHlL] ) (?: \s* (?P<selected>\d+) )? )?
      | (?P<number>\d+)
      | (?P<close>\))
    )
    (?: \s* \[ (?P<label>[^\[\]]*) \] )?
    | (?P<symbol>\S)
    """,
    re.VERBOSE,
)

_NEGATE = "negate"
_PRECEDENCE = {"(": 0, "+": 1, "-": 1, "*": 2, "/": 2, _NEGATE: 3}
# Chat windows read a pair of asterisks as emphasis.
_WORDING = {"+": " + ", "-": " - ", "*": " \u00d7 ", "/": " / "}
_HINTS = {
    ".": "numbers are whole",
    ",": "numbers are whole, with no separators",
    "!": "'!' goes straight after the sides, as in 4d6!kh3",
    "d": "a die needs its sides, as in 1d6",
    "D": "a die needs its sides, as in 1d6",
    "[": "a label follows dice, a number or ')', and ends with ']'",
}


@lru_cache(maxsize=512)
def parse(text: str) -> Expression:
    """Parse an expression, or raise InvalidArgument with no field set."""
    return _Parser(text).parse()


class _Parser:
    """The shunting-yard algorithm, which needs no recursion however deep the parentheses."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._steps: list[Step] = []
        self._pending: list[tuple[str, int]] = []
        self._wording = [""]
        self._dice = 0
        self._group_end = -1

    def parse(self) -> Expression:
        text = self._text
        wants_value = True
        for token in _TOKEN.finditer(text if text.isascii() else text.translate(_LOOK_ALIKES)):
            wants_value = self._take_value(token) if wants_value else self._take_operator(token)
        if wants_value:
            if not self._pending:
                raise InvalidArgument("", 'is empty; give dice such as "2d6+3"')
            raise self._error(len(text), "dice or a number must follow")
        self._emit_down_to(1)
        if self._pending:
            raise self._error(self._pending[-1][1], "this '(' is never closed")
        return Expression(tuple(self._steps), tuple(self._wording))

    def _take_value(self, token: re.Match[str]) -> bool:
        """Read a token where a value must start. Return whether one is still wanted."""
        symbol = token["symbol"]
        if token["sides"]:
            group = self._group(token)
            self._steps.append(group)
            self._wording[-1] += group.notation
            self._wording.append("")
            self._group_end = token.end()
        elif token["number"]:
            number = self._number(token, "number")
            self._steps.append(number)
            self._wording[-1] += str(number)
        elif symbol == "(":
            self._pending.append((symbol, token.start()))
            self._wording[-1] += symbol
        elif symbol == "-":
            self._steps.append(0)
            self._pending.append((_NEGATE, token.start()))
            self._wording[-1] += symbol
        elif symbol != "+":
            raise self._unexpected(token, "dice, a number or '('")
        self._word_label(token)
        return symbol is not None

    def _take_operator(self, token: re.Match[str]) -> bool:
        """Read a token that follows a value. Return whether another value is wanted."""
        if token["close"]:
            self._emit_down_to(1)
            if not self._pending:
                raise self._error(token.start(), "this ')' closes nothing")
            self._pending.pop()
            self._wording[-1] += ")"
            self._word_label(token)
            return False
        symbol = token["symbol"]
        if symbol in ("x", "X"):
            if token.start() == self._group_end:  # Some dice tools explode with "2d6x".
                raise self._error(token.start(), "write '*' to multiply, or '!' to explode")
            symbol = "*"
        if symbol not in _WORDING:
            raise self._unexpected(token, "'+', '-', '*', '/' or the end")
        self._emit_down_to(_PRECEDENCE[symbol])
        self._pending.append((symbol, token.start()))
        self._wording[-1] += _WORDING[symbol]
        return True

    def _emit_down_to(self, precedence: int) -> None:
        pending = self._pending
        while pending and _PRECEDENCE[pending[-1][0]] >= precedence:
            symbol, position = pending.pop()
            if symbol == "/" and self._steps[-1] == 0:
                raise self._error(position, "division by zero")
            self._steps.append("-" if symbol == _NEGATE else symbol)

    def _group(self, token: re.Match[str]) -> Group:
        dice = int(token["dice"] or 1)
        self._dice += dice
        if self._dice > limits.EXPRESSION_DICE:
            limit = f"{limits.EXPRESSION_DICE:,}"
            raise self._error(token.start(), f"too many dice; the limit is {limit} an expression")
        fudge = token["sides"] in "fF"
        sides = FUDGE_SIDES if fudge else self._sides(token)
        notation = f"{dice}d{'F' if fudge else sides}"
        explodes = token["explodes"] is not None
        if explodes:
            if fudge or sides == 1:
                problem = "Fudge dice cannot explode" if fudge else "a d1 would explode for ever"
                raise self._error(token.end("explodes") - 1, problem)
            notation += "!"
        selector, selected = "", 0
        if token["selector"]:
            selector = token["selector"].lower().ljust(2, "h")
            selected = self._number(token, "selected") if token["selected"] else 1
            notation += f"{selector}{selected}"
        offset = FUDGE_OFFSET if fudge else 0
        return Group(
            dice, sides, offset, explodes, selector, selected, notation, self._label(token)
        )

    def _sides(self, token: re.Match[str]) -> int:
        written = token["sides"]
        sides = 100 if written == "%" else int(written)
        if sides == 0 and len(written) == 2:  # The percentile die is marked "00".
            return 100
        if not 1 <= sides <= limits.SIDES:
            raise self._error(token.start("sides"), f"a die has from 1 to {limits.SIDES:,} sides")
        return sides

    def _number(self, token: re.Match[str], part: str) -> int:
        number = int(token[part])
        if number > limits.TOTAL:
            raise self._error(token.start(part), f"too large; the limit is {limits.TOTAL:,}")
        return number

    def _label(self, token: re.Match[str]) -> str:
        # From the text as typed, since a label's look-alikes are the writer's own business.
        return one_line(self._text[slice(*token.span("label"))]) if token["label"] else ""

    def _word_label(self, token: re.Match[str]) -> None:
        if token["label"]:
            self._wording[-1] += f" [{self._label(token)}]"

    def _unexpected(self, token: re.Match[str], expected: str) -> InvalidArgument:
        found = quoted(self._text[token.start() : token.end()])
        hint = _HINTS.get(token[0], f"expected {expected}")
        if token.start() == self._group_end and token["sides"]:  # Some tools drop with "4d6d1".
            hint = "to drop dice, write dl or dh, as in 4d6dl1"
        return self._error(token.start(), f"unexpected {found}; {hint}")

    def _error(self, offset: int, problem: str) -> InvalidArgument:
        return InvalidArgument("", f"at position {offset + 1} of {quoted(self._text)}: {problem}")
