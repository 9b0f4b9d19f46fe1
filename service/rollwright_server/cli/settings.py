"""Options that can also be set by a ROLLWRIGHT_* variable."""

import argparse
import os
from typing import Any

_TRUE = ("1", "true", "yes", "on")
_FALSE = ("0", "false", "no", "off")


def add_setting(parser: argparse._ActionsContainer, option: str, **details: Any) -> None:
    """Add an option, as `add_argument` does, that falls back on its environment variable.

    The variable for --grpc-port is ROLLWRIGHT_GRPC_PORT. An empty one counts as not set.
    """
    variable = "ROLLWRIGHT_" + option.removeprefix("--").replace("-", "_").upper()
    action = parser.add_argument(option, **details)
    action.help = f"{action.help} [{variable}]"
    if not (given := os.environ.get(variable, "").strip()):
        return
    convert = _switch if action.nargs == 0 else details.get("type", str)

    def parse(text: str) -> Any:
        source = f" (from {variable})" if text is given else ""
        try:
            value = convert(text)
        except (argparse.ArgumentTypeError, ValueError) as error:
            raise argparse.ArgumentTypeError(f"{error}{source}") from None
        if action.choices and value not in action.choices:
            raise argparse.ArgumentTypeError(f"must be one of {', '.join(action.choices)}{source}")
        return value

    # Argparse parses a default that is text, and only if the option is not given.
    action.default, action.type, action.required = given, parse, False


class Several(argparse.Action):
    """Gathers the lists of a repeated option. They replace its default, and do not add to it."""

    def __call__(self, _parser: Any, options: Any, values: Any, _option: Any = None) -> None:
        earlier = getattr(options, self.dest)
        setattr(options, self.dest, values if earlier is self.default else earlier + values)


def _switch(text: str) -> bool:
    if text.lower() not in _TRUE + _FALSE:
        raise argparse.ArgumentTypeError("must be true or false")
    return text.lower() in _TRUE
