"""Only development answers may shape an episode, and only through the fit."""

import json

import pytest

from tests.helpers import decisions, read, trajectories


@pytest.fixture(scope="module")
def run_with_wrong_answers(tame, small_run, tmp_path_factory):
    """Run on generated rooms as a user's files, with wrong answers in the given scenes."""
    answers = read(small_run, "data/answers.json")["answers"]
    questions = read(small_run, "data/questions.jsonl")
    scene_ids = sorted({question["scene_id"] for question in questions})[:24]

    def run(wrong_in):
        path = tmp_path_factory.mktemp("questions") / "questions.jsonl"
        with path.open("w", encoding="utf-8") as file:
            for question in questions:
                if question["scene_id"] not in scene_ids:
                    continue
                answer = answers[question["question_id"]]
                if question["scene_id"] in wrong_in:
                    answer = "no" if answer == "yes" else "yes"
                row = {key: question[key] for key in ("question_id", "scene_id", "situation")}
                row |= question["pose"] | {"question": question["text"], "answer": answer}
                print(json.dumps(row), file=file)
        return tame(
            *("data=files", f"data.scenes='{small_run}/data/scenes'", f"data.questions='{path}'"),
            *("data.development_share=0.84", "data.calibration_share=0.08"),
            *("backend.folds=2", "acquisition=one"),
        )

    return run


@pytest.fixture(scope="module")
def true_run(run_with_wrong_answers):
    return run_with_wrong_answers([])


@pytest.mark.parametrize("split", [pytest.param("calibration", marks=pytest.mark.slow), "test"])
def test_held_out_answers_change_no_trajectory(run_with_wrong_answers, true_run, split):
    changed = run_with_wrong_answers(read(true_run, "data/splits.json")["scenes"][split])
    assert trajectories(changed) == trajectories(true_run)
    if split == "test":
        before, after = (read(run, "metrics.json")["test"] for run in (true_run, changed))
        assert after["forced_accuracy"] < before["forced_accuracy"]
        assert decisions(changed) == decisions(true_run)
        old, new = (read(run, "calibration.json") for run in (true_run, changed))
        assert old | {"config_hash": None} == new | {"config_hash": None}


@pytest.mark.slow
def test_a_development_rooms_answers_train_other_rooms_but_not_itself(
    run_with_wrong_answers, true_run
):
    """This also shows that the experts of the test above are fitted."""
    room = read(true_run, "data/splits.json")["scenes"]["development"][0]
    before, after = trajectories(true_run), trajectories(run_with_wrong_answers([room]))
    assert after["test"] != before["test"]
    own_before, own_after = (
        [line for line in run["development"] if line["scene_id"] == room] for run in (before, after)
    )
    assert own_before
    assert own_after == own_before
