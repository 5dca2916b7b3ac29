from pathlib import Path

import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser

from tame3d.tasks.aliases import expand_alias


def test_overrides_may_stand_on_both_sides_of_the_options():
    expanded = expand_alias(["reproduce-synthetic", "seed=1", "--output", "out", "data.test=9"])
    assert expanded[2:] == ["hydra.sweep.dir=out", "seed=1", "data.test=9"]


@pytest.mark.parametrize("folder", ["out", "007", "1e3", "null", "True", "NaN", "a, b's", "~/out"])
def test_hydra_reads_the_folder_that_was_named(folder):
    parsed = OverridesParser.create().parse_override(expand_alias(["demo", "--output", folder])[1])
    assert parsed.value() == str(Path(folder).expanduser())


@pytest.mark.parametrize("alias", ["demo", "reproduce-synthetic"])
def test_an_alias_has_its_own_help(alias, capsys):
    with pytest.raises(SystemExit):
        expand_alias([alias, "--help"])
    assert "--output DIR" in capsys.readouterr().out
