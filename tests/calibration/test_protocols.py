"""Cross-fitting and bounds per kind, from a file of scores to a stored run."""

import json

import numpy as np
import pytest

import tame3d
from tame3d.datasets.scored_questions import ScoredQuestions
from tame3d.errors import InputError, MismatchError
from tame3d.pipeline.config import Config
from tame3d.pipeline.storing import store_run
from tame3d.pipeline.storing.verification import find_problems

pytestmark = pytest.mark.filterwarnings("ignore::tame3d.errors.Tame3DWarning")


def log(rooms=40, name="room"):
    """Ten questions a room. The model is too sure of counts, and "rare" is in four rooms."""
    rng, rows = np.random.default_rng(0), []
    for n in range(10 * rooms):
        kind = "rare" if n % 100 == 0 else "count" if n % 4 == 1 else "colour"
        confidence = round(rng.uniform(0.5, 1), 3)
        is_correct = rng.random() < (confidence - 0.4 if kind == "count" else confidence + 0.1)
        ids = {"question_id": f"q{n}", "scene_id": f"{name} {n // 10}", "kind": kind}
        rows.append(ids | {"answer": "ab"[not is_correct], "confidence": confidence, "truth": "a"})
    return rows


def data_of(rows, folder, **settings):
    folder.mkdir(exist_ok=True)
    (path := folder / "model.jsonl").write_text("\n".join(map(json.dumps, rows)), "utf-8")
    return ScoredQuestions(path=path, **settings)


def decisions_of(outcome):
    return {each.question_id: each for each in outcome.decisions["test"]}


@pytest.fixture(scope="module")
def cross_fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cross_fit")
    data = data_of(log(), folder, protocol="cross_fit")
    return store_run(Config(data=data, report=False), folder / "run")


def test_cross_fitting_decides_every_question_and_verifies(cross_fitted):
    assert len(tame3d.load(cross_fitted.path).predictions) == 400
    assert cross_fitted.metrics()["cross_fit"]
    assert cross_fitted.metrics()["test"]["answer_rate"] > 0.3
    assert find_problems(cross_fitted) == []


def test_a_rooms_own_truths_never_change_its_decisions(cross_fitted, tmp_path):
    before = decisions_of(tame3d.run(Config.reusing(cross_fitted.path)))
    for room in ("room 0", "room 1", "room 2"):
        rows = [row | {"truth": "b"} if row["scene_id"] == room else row for row in log()]
        after = decisions_of(tame3d.run(Config(data=data_of(rows, tmp_path, protocol="cross_fit"))))
        changed = {before[q].scene_id for q in before if before[q] != after[q]}
        assert changed
        assert room not in changed


def test_reuse_cross_fits_a_run_that_was_split(cross_fitted, tmp_path):
    split = store_run(Config(data=data_of(log(), tmp_path), report=False), tmp_path / "split")
    config = Config.reusing(split.path, data={"protocol": "cross_fit"})
    reused = store_run(config, tmp_path / "reused")
    assert reused.metrics()["test"] == cross_fitted.metrics()["test"]
    assert find_problems(reused) == []


def test_a_cross_fitted_run_certifies_new_rooms_only(cross_fitted, tmp_path):
    def under_it(rows):
        return tame3d.run(Config(data=data_of(rows, tmp_path), calibration=cross_fitted.path))

    outcome = under_it(log(3, "new"))
    assert outcome.metrics["test"]["answer_rate"] > 0
    assert (outcome.decisions["test"].thresholds == outcome.calibration.limits()).all()
    for scenes in outcome.calibration.scenes.values():
        with pytest.raises(MismatchError, match="void the guarantee"):
            under_it([row for row in log() if row["scene_id"] == scenes[0]])


def test_too_few_rooms_to_cross_fit_are_told_how_many_it_takes(tmp_path):
    outcome = tame3d.run(Config(data=data_of(log(15), tmp_path, protocol="cross_fit")))
    assert "15 scenes are too few to cross-fit question_risk; 20" in outcome.metrics["notices"][0]


def test_per_kind_bounds_the_kind_that_the_average_hides(cross_fitted, tmp_path):
    assert cross_fitted.metrics()["by_kind"]["count"]["scene_joint_error"] > 0.15
    config = Config.reusing(cross_fitted.path, rule={"per_kind": True})
    metrics = (run := store_run(config, tmp_path / "run")).metrics()
    by_kind = metrics["by_kind"]
    assert 0 < by_kind["count"]["scene_joint_error"] <= 0.1
    assert by_kind["colour"]["answer_rate"] > 0.6
    assert by_kind["rare"]["answer_rate"] == 0
    assert any("10 are needed in each half: 'rare'" in each for each in metrics["notices"])
    assert "each kind of question separately" in metrics["guarantee"]
    assert find_problems(run) == []


def test_per_kind_needs_kinds(tmp_path):
    rows = [{key: value for key, value in row.items() if key != "kind"} for row in log()]
    with pytest.raises(InputError, match="needs each question's kind"):
        tame3d.run(Config(data=data_of(rows, tmp_path), rule={"per_kind": True}))


@pytest.mark.parametrize("rule", ["question_risk", "conformal_sets"])
def test_a_calibration_on_rounds_takes_shorter_logs_and_refuses_longer_ones(rule, tmp_path):
    def with_rounds(rows, count):
        return data_of([row | {"round": r} for row in rows for r in range(count)], tmp_path)

    config = Config(data=with_rounds(log(), 2), rule={"name": rule, "alpha": 0.9}, report=False)
    run, new = store_run(config, tmp_path / "run").path, log(2, "new")
    one, two = (tame3d.run(Config(data=with_rounds(new, n), calibration=run)) for n in (1, 2))
    answers = [each.answer for each in one.decisions["test"]]
    assert any(answers)
    assert answers == [each.answer for each in two.decisions["test"]]
    with pytest.raises(MismatchError, match="covers 2 round"):
        tame3d.run(Config(data=with_rounds(new, 3), calibration=run))
