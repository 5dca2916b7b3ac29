import json

import pytest

from tame3d.records.matching import OTHER, label_index, labels_for, matches, tidy_answer
from tame3d.records.sqa3d_scoring import exact_match, normalise, question_type, refined_match


@pytest.mark.parametrize(
    ("raw", "normalised"),
    [
        ("  The  Red Sofa. ", "red sofa"),
        ("4 o' clock", "four o'clock"),
        ("6 oclock", "six o'clock"),
        ("a tv", "TV"),
        ("None", "zero"),
        ("lamp3", "lamp"),
        ("lamp34", "lamp34"),
        ("Backwards", "backward"),
        ("rigth", "right"),
        ("1.2", "twelve"),
        ("22", "22"),
        ("23", "twenty-three"),
        ("an", "an"),
        ("右边", ""),
    ],
)
def test_normaliser_follows_each_rule(raw, normalised):
    assert normalise(raw) == normalised


def test_normaliser_matches_every_reference_pair(real_data):
    path = real_data.parent / "reference" / "normalizer_cases.json"
    if not path.exists():
        pytest.skip("no reference pairs beside the data")
    pairs = json.loads(path.read_text(encoding="utf-8"))
    assert {raw: normalise(raw) for raw in pairs} == pairs


def test_a_longer_answer_scores_refined_but_not_exact():
    assert not exact_match("brown chair", "brown")
    assert refined_match("brown chair", "brown")


@pytest.mark.parametrize("nothing", [None, "", "  ", "?!", "左边"])
def test_an_abstention_or_an_empty_answer_scores_neither(nothing):
    for truth in ("left", "右边"):
        assert not exact_match(nothing, truth)
        assert not refined_match(nothing, truth)


def test_question_type_is_the_first_matching_prefix():
    questions = [" What is it?", "Isn't it?", "HOW many?", "Can I?", "Which way?", "Are they?"]
    assert [question_type(q) for q in questions] == ["what", "is", "how", "can", "which", "others"]


@pytest.mark.parametrize("matching", ["plain", "sqa3d"])
def test_candidates_are_distinct_and_end_with_other(matching):
    candidates = ["2", "two", " Left", "left", "", "<other>"]
    assert labels_for(candidates, matching) == ["2", "Left", OTHER]


def test_an_unlisted_answer_maps_to_other_even_when_it_is_the_word_other():
    labels = ["two", "left", OTHER]
    assert [label_index(a, labels, "sqa3d") for a in ("2", "LEFT.", "other")] == [0, 1, 2]


def test_plain_matching_keeps_decimals_and_other_scripts():
    labels = labels_for(["1.5", "15", "左边", "右边"], "plain")
    assert label_index("右边 ", labels, "plain") == 3
    assert label_index("15", labels, "plain") == 1
    assert label_index("1.50 m", labels, "plain") == 0


@pytest.mark.parametrize("matching", ["plain", "sqa3d"])
@pytest.mark.parametrize(
    ("written", "truth"),
    [
        ("three,", "3"),
        ("3.0", "three"),
        ("Left.", "left"),
        ("(B).", "b"),
        ('**Answer:** "The sofa".', "sofa"),
        ("3 o\u2019clock", "three o'clock"),
    ],
)
def test_an_answer_matches_as_a_model_writes_it(written, truth, matching):
    assert matches(tidy_answer(written), truth, matching)


def test_tidying_is_no_part_of_the_official_score():
    assert not exact_match("three,", "three")
    assert not matches("three,", "three", "sqa3d")


def test_plain_matching_keeps_different_answers_apart():
    answers = ["1.5", "15", "1-5", "-1", "1", ".1", "1%", "C", "C++", "C#", "A", "A-"]
    answers += ["a or b", "or b", "chair 1", "chair 2", "5'", "5", "10\u00b2", "102", "?", "!"]
    assert labels_for(answers, "plain") == [*answers, OTHER]
    assert [a for a in answers if matches(a, "1", "plain")] == ["1"]


@pytest.mark.parametrize(
    ("answer", "truth", "tolerance", "right"),
    [
        ("1.8 m", "180 cm", None, True),
        ("1.80 Metres.", "1.8", None, True),
        ("1.8 m", "1.8 cm", 0.2, False),
        ("1.8 m", "180", 0.2, False),
        ("6 ft", "1.8m", 0.05, True),
        ("1.2", "1", 0.2, True),
        ("1", "1.25", 0.2, True),
        ("1.25", "1", 0.2, False),
        ("nine", "10", 0.1, True),
        ("Twenty-five", "25", None, True),
        ("twenty five", "20", None, False),
        ("ninety degrees", "90\u00b0", None, True),
        ("1,8 m", "180 cm", None, True),
        ("-1", "1", 0.5, False),
        ("-1.1", "\u22121", 0.2, True),
        ("0.01", "0", 0.5, False),
        ("3 o'clock", "3", 0.5, False),
        ("9 square m", "9.8", 0.2, True),
        ("100 sq ft", "9.8 m\u00b2", 0.1, True),
        ("9.8 m", "9.8 m2", 0.1, False),
        ("85 degrees", "90\u00b0", 0.1, True),
        ("left", "Left", 0.2, True),
    ],
)
def test_a_number_is_right_within_a_share_of_the_truth(answer, truth, tolerance, right):
    assert matches(answer, truth, "plain", tolerance) == right


def test_a_tolerance_is_not_misled_by_the_official_normaliser():
    assert matches("1.5", "15", "sqa3d")
    assert not matches("1.5", "15", "sqa3d", 0.2)
