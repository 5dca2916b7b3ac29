"""Every released group option and key still composes, with its released default.

`defaults.json` holds what `--cfg all` printed in the first release: under "" the default config,
and under each option the keys that it sets. Never regenerate it.
"""

from itertools import groupby, zip_longest
from pathlib import Path

import pytest
import yaml

from tests.released.commands import read

DEFAULTS = read(Path(__file__).parent, "defaults.json")


def flattened(tree, prefix=""):
    flat = {}
    for key, value in tree.items():
        if isinstance(value, dict) and value:
            flat |= flattened(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def selections():
    """Each option once. Composing is slow, so options of independent groups go together."""
    options = [option for option in DEFAULTS if option]
    experiments = [option for option in options if option.startswith("experiment=")]
    backends = [f"backend=http {each}" for each in options if each.startswith("backend/profile=")]
    backends += ["backend=offline", "backend=replay", "backend=http"]
    others = [option for option in options if not option.startswith(("experiment", "backend"))]
    groups = [list(group) for _, group in groupby(others, lambda option: option.split("=")[0])]
    return [" ".join(filter(None, row)) for row in zip_longest(backends, *groups)] + experiments


@pytest.fixture
def compose(command, capsys):
    def composed(*overrides):
        command(*overrides, flags=("--cfg", "all"), quick=False)
        return flattened(yaml.safe_load(capsys.readouterr().out))

    return composed


def changes(config, released):
    """Keys that are gone or have another default. One that was required may gain a default."""
    return {
        key: (default, config.get(key, "no such key"))
        for key, default in released.items()
        if key not in config or default not in (config[key], "???")
    }


def test_the_default_config_is_the_released_one(compose):
    assert changes(compose(), DEFAULTS[""]) == {}


@pytest.mark.parametrize("selection", selections(), ids=lambda text: text.replace(" ", ","))
def test_options_keep_their_keys_and_defaults(compose, selection):
    options = selection.split()
    expected = {key: value for option in options for key, value in DEFAULTS[option].items()}
    assert changes(compose(*options), expected) == {}


def test_each_role_takes_a_profile_of_its_own(compose):
    roles = ("manager", "critic", "egocentric", "global")
    chosen = [f"backend/profile@backend.roles.{role}.profile=ollama" for role in roles]
    config = compose("backend=http", *chosen)
    for role in roles:
        assert config[f"backend.roles.{role}.profile.name"] == "ollama"
