import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tame3d.errors import InputError, Tame3DWarning
from tame3d.readers.predictions.forms import MAX_ANSWERS
from tame3d.readers.predictions.reading import read_expert
from tame3d.readers.predictions.settings import PredictionFile
from tame3d.records.matching import OTHER
from tame3d.records.questions import AnswerKey
from tests.readers.predictions.files import credits, load_rows, write_rows


def distributions(path, *rows, matching="plain"):
    write_rows(path, [{"question_id": n} | row for n, row in enumerate(rows)])
    scores = read_expert(PredictionFile(path=path), AnswerKey(matching=matching, answers={})).scores
    return [
        {label: p for label, p in zip(labels[0], chances[0, 0], strict=True) if label is not None}
        for labels, chances in zip(scores.labels, scores.probabilities, strict=True)
    ]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ({"answer": "Left."}, {"Left": 1, OTHER: 0}),
        ({"answer": 3.0, "confidence": 0.8}, {"3": 0.8, OTHER: 0.2}),
        ({"answer": "no", "confidence": 1.0000001}, {"no": 1, OTHER: 0}),
        ({"samples": ["a", "three,", "3"]}, {"three": 0.6, "a": 1 / 3, OTHER: 1 / 15}),
        ({"scores": {"left": 0.7, "right": 0.2}}, {"left": 0.7, "right": 0.2, OTHER: 0.1}),
        ({"scores": {"Left": 0.3, " left": 0.3, OTHER: 0.4}}, {"Left": 0.6, OTHER: 0.4}),
        ({"scores": {"a": 0.51, "b": 0.51}}, {"a": 0.5, "b": 0.5, OTHER: 0}),
        ({"answer": "no", "logprob": math.log(0.8)}, {"no": 0.8, OTHER: 0.2}),
        ({"answer": "no", "logprob": [math.log(0.8), math.log(0.5)]}, {"no": 0.4, OTHER: 0.6}),
        ({"logprobs": {"a": -900, "b": -900 - math.log(3)}}, {"a": 0.75, "b": 0.25, OTHER: 0}),
        ({"logprobs": {"a": -100, "b": -math.inf}}, {"a": 1, "b": 0, OTHER: 0}),
        ({"logprobs": {"a": -7}}, {"a": math.exp(-7), OTHER: 1 - math.exp(-7)}),
        (
            {"scores": {"B. left": 0.5, "(B)": 0.25, "A) up": 0.25}},
            {"B": 0.75, "A": 0.25, OTHER: 0},
        ),
        ({"samples": ["1,000", "1000", "1e3"]}, {"1,000": 13 / 14, OTHER: 1 / 14}),
        ({"logprobs": {"left": math.log(0.7), "up": -9999}}, {"left": 0.7, "up": 0, OTHER: 0.3}),
    ],
)
def test_each_form_is_read_as_a_distribution(path, row, expected):
    assert distributions(path, row) == [pytest.approx(expected)]


@pytest.mark.parametrize(
    ("good", "bad", "message"),
    [
        ({"answer": "a"}, {"question_id": None}, "question_id is missing"),
        ({"answer": "a"}, {"question_id": 0}, "question_id 0 is repeated"),
        ({"answer": "a"}, {"question_id": math.nan}, "missing value"),
        ({"answer": "a"}, {"answer": math.nan}, "missing value"),
        ({"answer": ["a"]}, {"answer": ["a", "b"]}, "lists 2 answers.*samples"),
        ({"answer": "a"}, {"confidence": 0.5}, "with a confidence, but line . a bare answer"),
        ({"answer": "a", "confidence": 0.5}, {"confidence": None}, "gives a bare answer"),
        ({"answer": "a", "confidence": 0.5}, {"confidence": math.nan}, "finite"),
        ({"answer": "a", "confidence": 0.5}, {"confidence": 80}, "is 80.*percentages"),
        ({"answer": "a", "confidence": 0.5}, {"confidence": "80%"}, "number"),
        ({"answer": "a", "confidence": 0.5}, {"confidence": -0.2}, "logits"),
        ({"samples": ["a", "b"]}, {"samples": ["a"] * 3}, "3 samples, but line . 2 samples"),
        ({"samples": ["a", "b"]}, {"scores": {"a": 1}}, "give one of"),
        ({"scores": {"a": 1}}, {"scores": {"a": 2.1, "b": -1.3}}, "logits"),
        ({"scores": {"a": 1}}, {"scores": {"a": 70, "b": 30}}, "add up to 100"),
        ({"scores": {"a": 1}}, {"scores": {"a": math.nan}}, "scores"),
        ({"scores": {"a": 1}}, {"scores": [0.7, 0.3]}, "dictionary"),
        ({"answer": "a", "logprob": -1}, {"logprob": 0.7}, "cannot be positive"),
        ({"answer": "a", "logprob": -1}, {"logprob": math.nan}, "NaN"),
        ({"logprobs": {"a": -1}}, {"logprobs": {"a": 0.7}}, "cannot be positive"),
        ({"logprobs": {"a": -1}}, {"logprobs": {"a": -0.1, "b": -0.2}}, "add up to 1.72"),
    ],
)
def test_a_bad_row_is_refused_by_its_line(path, good, bad, message):
    with pytest.raises(InputError, match=f"line {2 + (path.suffix == '.csv')}.*{message}"):
        distributions(path, good, good | bad)


def test_a_row_without_an_answer_is_a_failure_of_the_model(path):
    with pytest.warns(Tame3DWarning, match="no answer to 1 question.*such as 1"):
        assert distributions(path, {"answer": "a"}, {"answer": ""})[1] == {OTHER: 1}


@given(st.dictionaries(st.text(max_size=6), st.floats(0, 0.05), max_size=20), st.booleans())
@pytest.mark.filterwarnings("ignore::tame3d.errors.Tame3DWarning")
def test_any_answers_give_a_short_distribution_that_ends_in_other(tmp_path_factory, scores, sqa3d):
    path, matching = tmp_path_factory.getbasetemp() / "any.jsonl", "sqa3d" if sqa3d else "plain"
    read, _ = distributions(path, {"scores": scores}, {"scores": {"a": 1}}, matching=matching)
    *chances, _ = read.values()
    assert list(read)[-1] == OTHER
    assert sum(read.values()) == pytest.approx(1)
    assert chances == sorted(chances, reverse=True)[:MAX_ANSWERS]


def test_a_truth_may_be_one_several_near_enough_or_none(path):
    rows = [{"truth": 3}, {"truth": ["sofa", "couch"]}, {"truth": "2 m", "tolerance": 0.1}, {}]
    dataset = load_rows(path, rows)
    given = {"0": "three,", "1": "Couch.", "2": "190 cm"}
    assert all(dataset.answer_key.is_correct(*pair) for pair in given.items())
    assert "room 3" in dataset.splits.scenes["test"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"scene_id": None}, "scene_id"),
        ({"scene_id": math.nan}, "line.*scene_id.*missing value"),
        ({"truth": math.nan}, "line.*truth.*missing value"),
        ({"truth": None}, "no truth in any row"),
    ],
)
def test_a_file_without_scenes_or_truths_is_refused(path, row, message):
    with pytest.raises(InputError, match=message):
        load_rows(path, [{"truth": "a"} | row] * 3)


@pytest.mark.parametrize(
    "answer",
    [
        ["left"],
        "left</s>",
        "<s> left.<|im_end|>",
        "So: <answer> left </answer>",
        r"\boxed{left}",
        r"<think>Is it \boxed{right}? <answer>right</answer></think> left",
        f"<think>{'Hmm. ' * 500}</think>\n\nleft",
        "up?</think> <think>down?</think>left",
        "The sofa is near, so the answer is **left**.",
    ],
    ids=lambda answer: str(answer)[:30],
)
def test_an_answer_is_read_out_of_what_decoding_leaves_around_it(path, answer):
    assert distributions(path, {"answer": answer}) == [{"left": 1, OTHER: 0}]


@pytest.mark.parametrize("matching", ["plain", "sqa3d"])
@pytest.mark.parametrize("text", ["1,8 m", "true", True, "3.0", "(B)", "Left."])
def test_an_answer_that_is_written_as_its_truth_is_correct(path, text, matching):
    dataset = load_rows(path, [{"answer": text, "truth": text}] * 3, matching=matching)
    assert dataset.answer_key.is_correct("0", dataset.scores.labels[0, 0, 0])


def graded(change):
    """200 rows, of which the more confident half are correct, with what `change` makes of each."""
    rows = [{"truth": "xy"[n % 2], "confidence": 0.9 - n % 2 / 2} for n in range(200)]
    return [row | change(n, row) for n, row in enumerate(rows)]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda n, row: {"answer": "B"}, "correct in 0 of 200.*question_id 0 has 'B' for 'x'"),
        (lambda n, row: {"answer": row["truth"]}, "200 of 200.*true answers in place of"),
        (
            lambda n, row: {"confidence": 1 - row["confidence"]},
            "more confident of its incorrect answers",
        ),
        (lambda n, row: {"truth": "x; z"} if n == 1 else {}, "1 truth.*'x; z'.*separate them by"),
        (lambda n, row: {"truth_2": "z"} if n == 9 else {}, "truth_2 is ignored; only truth"),
        (
            lambda n, row: {"tol": 0.1} if n == 9 else {},
            "tol is ignored.*data.columns.tolerance=tol",
        ),
        (
            lambda n, row: {"scene_id": "Room 1"} if n == 9 else {},
            "Room 1 and room 1, count as one",
        ),
        (lambda n, row: {"scene_id": "room 01"} if n == 9 else {}, "room 01 and room 1, count"),
    ],
)
def test_a_file_that_may_mean_something_else_is_pointed_out(path, change, message):
    with pytest.warns(Tame3DWarning, match=message) as warned:
        load_rows(path, graded(change))
    assert len(warned) == 1


def test_a_sound_file_draws_no_warning(path, recwarn):
    load_rows(path, graded(lambda n, row: {"response": "It is x."}))
    assert not recwarn.list


@pytest.mark.filterwarnings("ignore:.*gives no answer")
def test_a_draft_in_unfinished_thoughts_is_no_answer(path):
    rows = {"answer": "a"}, {"answer": r"<think>Perhaps \boxed{left}"}
    assert distributions(path, *rows)[1] == {OTHER: 1}


def test_a_reply_of_any_length_is_read(path):
    [read] = distributions(path, {"answer": "left and " * 20_000})
    assert [len(label) for label in read] == [2_000, len(OTHER)]


@pytest.mark.parametrize(
    "answer",
    [
        *("B. left", "(B) left", "**B.** left", "The correct answer is (B).", "Answer: $B$"),
        *(r"\boxed{\text{B}}", r"$\boxed{\textbf{B. left}}$", "Option B", "B\n\nIt is left of me."),
    ],
)
def test_an_option_is_read_as_its_letter(path, answer):
    dataset = load_rows(path, [{"answer": answer, "truth": truth} for truth in "BAB"])
    assert dataset.scores.labels[0, 0, 0] == "B"
    assert credits(dataset) == {"0": 1, "1": 0, "2": 1}


def test_an_option_is_matched_by_its_text_where_the_truths_are_no_letters(path):
    pairs = [("B. left", "left"), ("E. coli", "E. faecalis"), ("B", "B. left"), ("A. up", "left")]
    dataset = load_rows(path, [{"answer": answer, "truth": truth} for answer, truth in pairs])
    assert [*credits(dataset).values()] == [1, 0, 1, 0]


def test_numbers_match_however_they_are_written(path):
    pairs = [
        ("1,000", 1000),
        ("1e-05", "0.00001"),
        ("0.00001", 1e-05),
        ("1,000", 1),
        ("0,125", 125),
    ]
    dataset = load_rows(path, [{"answer": answer, "truth": truth} for answer, truth in pairs])
    assert [*credits(dataset).values()] == [1, 1, 1, 0, 0]


@pytest.mark.filterwarnings("ignore:.*are read as one answer")
@pytest.mark.parametrize("truth", ["P(A|B)", "[0, 1]", '["a", "b"]', "{x | x > 0}", "|x|", "['a']"])
def test_a_json_string_is_one_truth(tmp_path, truth):
    dataset = load_rows(tmp_path / "model.jsonl", [{"answer": truth, "truth": truth}] * 3)
    assert len(dataset.answer_key.truths("0")) == 1
    assert credits(dataset)["0"] == 1


def test_a_kind_is_one_however_it_is_typed(path):
    kinds = ["côté", "CÔTÉ", "co\u0302te\u0301", "\uff43ôté ", "\x1b[1mcôté\x1b[0m"]
    dataset = load_rows(path, [{"truth": "x", "kind": kind} for kind in kinds])
    assert set(dataset.answer_key.kinds.values()) == {"côté"}


def test_a_single_precision_confidence_ties_with_a_double(path):
    rows = [{"answer": "a", "confidence": each} for each in (0.9, 0.8999999761581421)]
    first, second = distributions(path, *rows)
    assert first == second


def test_an_empty_list_of_truths_is_a_mistake_unless_its_room_has_no_truths(path):
    rows = [{"truth": ["x"]}] * 3 + [{"truth": [], "scene_id": "room 0"}, {"truth": []}]
    with pytest.warns(Tame3DWarning, match="1 question.*such as 3.*counts as incorrect"):
        key = load_rows(path, rows).answer_key
    assert (key.is_graded("3"), key.credit("3", "x"), key.is_graded("4")) == (True, 0, False)


def test_a_reply_that_looks_like_a_list_is_text(path):
    assert next(iter(distributions(path, {"answer": "a"}, {"answer": '["b", "c'})[1])) == '["b", "c'


@pytest.mark.parametrize(
    "reply",
    [
        "Answer:1000",
        r"\boxed{1{,}000}",
        "Not 7. <|begin_of_box|>1000<|end_of_box|>",
        '{"reason": "not 7", "answer": 1000}',
        '```json\n{\n  "answer": "1000"\n}\n```',
        "<answer>1000<|im_end|></answer>",
    ],
)
def test_an_answer_is_read_out_of_a_box_or_a_json_reply(path, reply):
    assert set(credits(load_rows(path, [{"answer": reply, "truth": "1000"}] * 3)).values()) == {1}
