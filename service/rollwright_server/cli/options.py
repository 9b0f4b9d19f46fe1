"""Kinds of argument that several commands take."""

import argparse
import re
from collections.abc import Callable


def whole_number(low: int, high: int) -> Callable[[str], int]:
    """Return an argument type that takes a whole number within bounds."""

    def parse(text: str) -> int:
        if not (re.fullmatch(r"\s*\d{1,18}\s*", text) and low <= int(text) <= high):
            raise argparse.ArgumentTypeError(f"must be a whole number from {low:,} to {high:,}")
        return int(text)

    return parse


def utf8(text: str) -> str:
    """Take an argument that protobuf can hold. Argparse reports the error for any other."""
    return text.encode().decode()


def add_expression(parser: argparse.ArgumentParser) -> None:
    """Take a dice expression, as one argument or several."""
    parser.add_argument("expression", nargs="+", type=utf8, help='such as 2d6+3 or "4d6kh3"')
    # Argparse would take "-1d4+2" for an option, and has no public way to say that it is not.
    parser._negative_number_matcher = re.compile(r"-[\ddD(]")
