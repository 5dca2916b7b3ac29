"""The method's published command lines, as the Hydra overrides that they stand for."""

import argparse
import re
from pathlib import Path

from hydra.core.override_parser.types import Quote, QuotedString

_ALIASES = {
    "demo": "The default run on generated rooms: python run.py backend=offline",
    "reproduce-synthetic": "The five-seed study: python run.py -m experiment=synthetic_study",
}
_NOT_TEXT = ("null", "true", "false", "inf", "nan")  # to Hydra, unless quoted


def override(key: str, value: object) -> str:
    """Format `key=value`, quoted for Hydra if the value has special characters."""
    text = str(value)
    plain = re.fullmatch(r"[A-Za-z/.][A-Za-z0-9_./:-]*", text) and text.lower() not in _NOT_TEXT
    return f"{key}={text if plain else QuotedString(text, Quote.single).with_quotes()}"


def expand_alias(arguments: list[str]) -> list[str]:
    """Replace a leading alias by its Hydra overrides. Other arguments pass unchanged."""
    if not arguments or arguments[0] not in _ALIASES:
        return arguments
    alias, *rest = arguments
    parser = argparse.ArgumentParser(f"python -m tame3d {alias}", description=_ALIASES[alias])
    parser.add_argument("--output", metavar="DIR", required=True, help="the output folder")
    if alias == "reproduce-synthetic":
        parser.add_argument(
            "--verify-only", action="store_true", help="check a finished study; generate nothing"
        )
    parser.add_argument("overrides", nargs="*", help="further Hydra overrides")
    options = parser.parse_intermixed_args(rest)
    folder = Path(options.output).expanduser()  # not every shell does
    if alias == "demo":
        expanded = ["backend=offline", override("hydra.run.dir", folder)]
    elif options.verify_only:
        expanded = ["task=verify", override("task.path", folder)]
    else:
        expanded = ["-m", "experiment=synthetic_study", override("hydra.sweep.dir", folder)]
    return [*expanded, *options.overrides]
