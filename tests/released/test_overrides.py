"""Overrides that the released manual shows."""

import pytest
import yaml

from tame3d.records.hashes import flatten


@pytest.fixture
def compose(command, capsys):
    def composed(*overrides):
        command(*overrides, flags=("--cfg", "all"), quick=False)
        return flatten(yaml.safe_load(capsys.readouterr().out))

    return composed


def test_each_role_takes_a_profile_of_its_own(compose):
    roles = ("manager", "critic", "egocentric", "global")
    chosen = [f"backend/profile@backend.roles.{role}.profile=ollama" for role in roles]
    config = compose("backend=http", *chosen)
    for role in roles:
        assert config[f"backend.roles.{role}.profile.name"] == "ollama"
