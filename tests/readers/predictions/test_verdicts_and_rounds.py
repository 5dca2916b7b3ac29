import numpy as np
import pytest

from tame3d.errors import InputError, Tame3DWarning
from tests.readers.predictions.files import credits, load, load_rows, write_rows


def test_a_verdict_is_a_boolean_a_word_or_a_score(path):
    verdicts = [True, False, "TRUE", "no", 1, 0.0, 0.25, "50%", None]
    dataset = load_rows(path, [{"answer": "It is left.", "correct": each} for each in verdicts])
    assert [*credits(dataset).values()] == [1, 0, 1, 0, 1, 0, 0.25, 0.5, 0]
    assert not dataset.answer_key.is_graded("8")
    assert "room 8" in dataset.splits.scenes["test"]


@pytest.mark.parametrize("verdict", [4, -1, "B"])
def test_any_other_verdict_is_refused(path, verdict):
    with pytest.raises(InputError, match=r"line.*correct.*from 0 to 1"):
        load_rows(path, [{"correct": verdict}] * 3)


def test_a_verdict_replaces_a_truth_unless_the_truth_is_mapped(path):
    rows = [{"truth": "x", "correct": False}] * 3
    with pytest.warns(Tame3DWarning, match="graded by the column correct"):
        assert set(credits(load_rows(path, rows)).values()) == {0}
    for columns in ({"truth": "truth"}, {"correct": False}):
        assert set(credits(load_rows(path, rows, columns=columns)).values()) == {1}


def test_a_verdict_grades_only_the_models_own_answer(path):
    row = {"scores": {"left": 0.3, "right": 0.6}, "correct": True}
    dataset = load_rows(path, [row | {"answer": "Left."}, row | {"answer": None}, row])
    assert dataset.scores.labels[:2, 0, :-1].tolist() == [["Left"], ["right"]]
    assert dataset.scores.probabilities[:2, 0, 0, 0] == pytest.approx([0.3, 0.6])
    assert not dataset.answer_key.is_correct("0", "right")


def test_confidences_and_verdicts_are_enough(path):
    dataset = load_rows(
        path, [{"answer": None, "confidence": 0.5, "correct": n % 2} for n in range(3)]
    )
    assert credits(dataset) == {"0": 0, "1": 1, "2": 0}


def test_the_verdicts_reach_neither_the_scores_nor_the_kinds(path):
    def inputs(verdict):
        rows = [{"question": "Is it?", "correct": verdict, "correct_score": verdict}] * 3
        dataset = load_rows(path, rows)
        arrays = {name: array.tolist() for name, array in dataset.scores.arrays().items()}
        return arrays, dataset.answer_key.kinds, dataset.questions

    assert inputs(True) == inputs(False)
    for column in ("confidence", "kind"):
        with pytest.raises(ValueError, match="hit grades the answers"):
            load(path, columns={"correct": "hit", column: "hit"})


def steps(*logs):
    return [
        {"question_id": q, "scene_id": f"room{q}", "round": number, "answer": answer} | more
        for q, log in enumerate(logs)
        for number, answer, more in log
    ]


def test_rounds_are_put_in_order_and_a_shorter_log_repeats_its_last(path):
    truth = {"truth": "c"}
    rows = steps(
        [(10, "c", {}), (1, "a", truth), (2, "b", {})],
        [(1, "c", truth)],
        [(0, "a", truth), (5, "b", truth)],
    )
    dataset = load(write_rows(path, rows))
    assert dataset.scores.labels[..., 0].tolist() == [[*"abc"], [*"ccc"], [*"abb"]]
    assert np.all(dataset.scores.reached)
    assert credits(dataset) == {"0": 1, "1": 1, "2": 0}


def test_each_round_has_its_own_verdict(path):
    log = [(0, "a", {"correct": 0}), (1, "b", {"correct": 1}), (2, "a", {"correct": 0.5})]
    key = load(write_rows(path, steps(log, log, log))).answer_key
    assert key.verdicts["0"] == {"a": 0, "b": 1}


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({"round": 0}, "round 0 of this question is repeated"),
        ({"round": None}, "round is missing"),
        ({"round": "last"}, "integer"),
        ({"scene_id": "hall"}, "scene_id differs"),
        ({"correct": None}, "no verdict, though another round"),
    ],
)
def test_rounds_that_contradict_each_other_are_refused(path, second, message):
    log = [(0, "a", {"correct": 1}), (1, "b", {"correct": 1} | second)]
    with pytest.raises(InputError, match=message):
        load(write_rows(path, steps(log, log, log)))


def test_rounds_without_answers_keep_their_own_verdicts(path):
    log = [(n, None, {"confidence": 0.5, "correct": n % 2}) for n in range(4)]
    dataset = load(write_rows(path, steps(log, log, log)))
    answers = dataset.scores.labels[0, :, 0]
    assert [dataset.answer_key.credit("0", answer) for answer in answers] == [0, 1, 0, 1]


def test_an_empty_answer_that_the_judge_skipped_is_incorrect(path):
    skipped = {"answer": "", "correct": None}
    rows = [*[{"correct": True}] * 3, skipped | {"scene_id": "room 0"}, skipped]
    with pytest.warns(Tame3DWarning, match="gives no answer to 2"):
        dataset = load_rows(path, rows)
    assert (dataset.answer_key.is_graded("3"), credits(dataset)["3"]) == (True, 0)
    assert not dataset.answer_key.is_graded("4")  # nothing in its room was judged


def test_other_judges_columns_are_pointed_out(path):
    with pytest.warns(Tame3DWarning, match="also has correct_contains"):
        load_rows(path, [{"correct": False, "correct_contains": True}] * 3)
