"""The method's published command lines, as the Hydra overrides that they stand for."""

import argparse
import re

from hydra.core.override_parser.types import Quote, QuotedString

_ALIASES = ("demo", "reproduce-synthetic")


def override(key: str, value: object) -> str:
    """`key=value`, quoted for Hydra where the value holds more than plain characters."""
    text = str(value)
    plain = re.fullmatch(r"[A-Za-z/.][A-Za-z0-9_./:-]*", text)
    return f"{key}={text if plain else QuotedString(text, Quote.single).with_quotes()}"


def expand_alias(arguments: list[str]) -> list[str]:
    """Arguments that start with no alias are Hydra's already."""
    if not arguments or arguments[0] not in _ALIASES:
        return arguments
    parser = argparse.ArgumentParser(prog="python -m tame3d")
    commands = parser.add_subparsers(dest="command")
    demo = commands.add_parser(
        "demo", description="The default run on generated rooms: python run.py backend=offline"
    )
    study = commands.add_parser(
        "reproduce-synthetic",
        description="The five-seed study: python run.py -m experiment=synthetic_study",
    )
    study.add_argument(
        "--verify-only", action="store_true", help="check a finished study; generate nothing"
    )
    for command in (demo, study):
        command.add_argument("--output", metavar="DIR", required=True, help="the output folder")
        command.add_argument("overrides", nargs="*", help="further Hydra overrides")
    options = parser.parse_args(arguments)
    if options.command == "demo":
        expanded = ["backend=offline", override("hydra.run.dir", options.output)]
    elif options.verify_only:
        expanded = ["task=verify", override("task.path", options.output)]
    else:
        expanded = ["-m", "experiment=synthetic_study", override("hydra.sweep.dir", options.output)]
    return [*expanded, *options.overrides]
