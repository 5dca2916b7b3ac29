"""An explicit value comes first, then a stored run's, then the default for the kind of data."""

import pytest

from tame3d import Config, Tame3DError
from tame3d.agents.acquisition import Acquisition
from tame3d.calibration.rules import Rule
from tame3d.pipeline.options import read_preset
from tame3d.settings import config_dir
from tests.helpers import EXAMPLES, FEW_ROOMS, read

ANSWERS = EXAMPLES / "answers.jsonl"
FILES = {"name": "files", "scenes": EXAMPLES / "scenes", "questions": EXAMPLES / "questions.csv"}
SCORES = {"name": "scores", "path": ANSWERS}


def decision_settings(config):
    config = config if isinstance(config, dict) else config.settings()
    return config["rule"]["name"], config["fusion"]["name"], config["withhold"]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, ("conformal_sets", "aligned", False)),
        ({"data": "hard_rooms"}, ("conformal_sets", "aligned", False)),
        ({"data": "synthetic"}, ("conformal_sets", "aligned", False)),
        ({"outside": [ANSWERS]}, ("conformal_sets", "log_pool", False)),
        ({"data": {"name": "sqa3d", "root": EXAMPLES}}, ("question_risk", "log_pool", False)),
        ({"data": FILES}, ("question_risk", "log_pool", True)),
        ({"data": SCORES, "rule": Rule(alpha=0.2)}, ("question_risk", "log_pool", True)),
        (
            {"data": FILES, "rule": "conformal_sets", "fusion": "aligned", "withhold": False},
            ("conformal_sets", "aligned", False),
        ),
    ],
)
def test_the_defaults_depend_on_the_data(given, expected):
    assert decision_settings(Config(**given)) == expected


def test_the_command_line_and_python_give_the_same_config(tame):
    run = tame("data=scores", f"data.path='{ANSWERS}'", "seed=3", "rule.alpha=0.2")
    config = Config(data=SCORES, seed=3, rule={"alpha": 0.2}, workers=1, report=False)
    assert read(run, "manifest.json")["config"] == config.settings()
    assert config.data.split_seed == 3


def test_a_stored_run_comes_between_an_override_and_the_defaults(tame):
    scores = ("data=scores", f"data.path='{ANSWERS}'")
    run = tame(*scores, "rule=scene_risk", "rule.alpha=0.3", "fusion=aligned", "withhold=false")
    assert decision_settings(Config.reusing(run)) == ("scene_risk", "aligned", False)
    changed = Config.reusing(run, rule="question_risk")
    assert (changed.rule.name, changed.rule.alpha) == ("question_risk", 0.3)
    assert Config.reusing(run, outside=[ANSWERS]).fusion.name == "log_pool"
    assert Config.reusing(run, outside=[ANSWERS], fusion="aligned").fusion.name == "aligned"
    applied = Config(data=SCORES, calibration=run)
    assert decision_settings(applied) == ("scene_risk", "aligned", True)
    assert not Config(data=SCORES, calibration=run, withhold=False).withhold
    with pytest.raises(Tame3DError, match="drop rule=question_risk"):
        Config(data=SCORES, calibration=run, rule="question_risk")


@pytest.mark.parametrize(
    "change", [{"acquisition": "none"}, {"pose": "noisy"}, {"seed": 3}, {"data": {"test": 5}}]
)
def test_python_refuses_the_changes_to_a_reuse_that_the_command_line_does(small_run, change):
    with pytest.raises(Tame3DError, match=f"fixes these settings; drop {next(iter(change))}"):
        Config.reusing(small_run, **change)


def test_a_calibration_gives_its_answer_matching(tame):
    run = tame("data=scores", f"data.path='{ANSWERS}'", "data.matching=sqa3d")
    assert Config(data=SCORES, calibration=run).data.matching == "sqa3d"


@pytest.mark.parametrize("option", [file.stem for file in (config_dir() / "acquisition").iterdir()])
def test_an_option_s_name_selects_all_its_values(option):
    budget = read_preset("acquisition", option)["budget"]
    for given in (option, {"name": option}, Acquisition(name=option)):
        assert Config(acquisition=given).acquisition.budget == budget


def test_a_preset_selects_its_class_and_its_values():
    assert (Config(data="hard_rooms").data.hard, Config(pose="noisy").pose.name) == (True, "noisy")
    with pytest.raises(Tame3DError, match="acquisition=three is not one of"):
        Config(acquisition="three")


@pytest.mark.parametrize(
    ("overrides", "fix"),
    [
        (["acquisition.name=none"], "acquisition=none"),
        (["backend.name=http"], "backend=http"),
        (["backend=http", "backend.profile.name=ollama"], "backend/profile=ollama"),
    ],
)
def test_renaming_an_option_is_refused(tame, overrides, fix):
    assert f"write {fix}" in tame(*FEW_ROOMS, *overrides, fails=True)
