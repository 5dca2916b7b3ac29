import json
import warnings

import pytest

from tame3d.errors import InputError, MismatchError, Tame3DWarning
from tests.readers.predictions.files import credits, load, write_rows

# Rooms, a model's answers and the true ones.
FACTS = [("den", "left", "left"), ("hall", "up", "down"), ("loft", "2", "two"), ("den", "no", "no")]
CREDITS = {"0": 1, "1": 0, "2": 1, "3": 1}


def rows(make):
    return [make(n, *facts) for n, facts in enumerate(FACTS)]


LMMS_EVAL = rows(
    lambda n, room, answer, truth: {
        "doc_id": n,
        "doc": {"id": 3 - n, "scene_name": room, "question_type": "Route"},
        "target": truth,
        "filtered_resps": [answer],
        "score": {"MRA:.5:.95:.05": n / 4},
    }
)
LLAVA = rows(lambda n, room, answer, truth: {"question_id": n, "text": answer, "answer_id": "x"})
VLMEVALKIT = rows(
    lambda n, room, answer, truth: {
        "index": n,
        "scene_name": room,
        "answer": truth,
        "prediction": answer,
    }
)
BENCHMARK = rows(lambda n, room, answer, truth: {"id": n, "scene_name": room, "answers": [truth]})


@pytest.mark.parametrize(("preset", "log"), [("lmms-eval", LMMS_EVAL), ("vlmevalkit", VLMEVALKIT)])
def test_a_preset_reads_its_toolkits_log(path, preset, log):
    dataset = load(write_rows(path, log), preset=preset)
    assert credits(dataset) == CREDITS
    assert dataset.scores.scene_ids.tolist() == ["den", "den", "hall", "loft"]
    with pytest.raises(InputError, match=f"add data.preset={preset.replace('-', '_')}"):
        load(path)


def test_a_dotted_path_reaches_into_lists_and_keys_with_dots(path):
    columns = {"answer": "filtered_resps.0", "correct": ["score.accuracy", "score.MRA:.5:.95:.05"]}
    dataset = load(write_rows(path, LMMS_EVAL), preset="lmms_eval", columns=columns)
    assert credits(dataset) == {"0": 0, "1": 0.25, "2": 0.5, "3": 0.75}
    assert set(dataset.answer_key.kinds.values()) == {"route"}


def test_missing_columns_are_named_with_the_files_own_and_the_overrides(path):
    with pytest.raises(InputError) as refusal:
        load(write_rows(path, LLAVA))
    for part in ("question_id, text, answer_id", "data.columns.answer=text", "data.join=FILE"):
        assert part in str(refusal.value)
    with pytest.raises(InputError, match=r"no txet in any row.*columns are question_id, text"):
        load(path, columns={"answer": "txet"})


def test_a_column_that_is_mapped_is_not_also_read_under_its_own_name(path):
    columns = {"question_id": "index", "scene_id": "scene_name", "truth": "answer"}
    with pytest.raises(InputError, match=r"data.columns.answer=prediction"):
        load(write_rows(path, VLMEVALKIT), columns=columns)


def test_truths_and_scenes_are_joined_by_id(path, tmp_path):
    (benchmark := tmp_path / "val.json").write_text(json.dumps({"questions": BENCHMARK[::-1]}))
    dataset = load(write_rows(path, LLAVA), preset="llava", join=benchmark)
    assert credits(dataset) == CREDITS
    assert dataset.scores.scene_ids.tolist() == ["den", "den", "hall", "loft"]
    with pytest.raises(InputError, match="no row for 1 of the 4 questions"):
        load(path, preset="llava", join=write_rows(tmp_path / "part.csv", BENCHMARK[1:]))


def test_an_empty_reply_is_not_filled_from_a_column_called_answer(path):
    log = rows(lambda n, room, answer, truth: {"question_id": n, "scene_id": room, "answer": truth})
    log = [row | {"text": text} for row, text in zip(log, ["", "up", "2", "no"], strict=True)]
    with pytest.warns(Tame3DWarning, match="gives no answer to 1"):
        dataset = load(write_rows(path, log), preset="llava", join=path)
    assert credits(dataset) == CREDITS | {"0": 0}


def test_a_blank_truth_is_not_filled_from_another_models_answer(path, tmp_path):
    other = [
        row | {"answer": "theirs"} for row in [*BENCHMARK[:3], BENCHMARK[3] | {"answers": None}]
    ]
    join = write_rows(tmp_path / "other.jsonl", other)
    with warnings.catch_warnings(action="ignore"):
        key = load(write_rows(path, LLAVA), preset="llava", join=join).answer_key
    assert key.answers == {"0": "left", "1": "down", "2": "two"}


def test_an_answer_beside_a_prediction_is_not_taken_for_the_models(path):
    columns = {"question_id": "index", "scene_id": "scene_name"}
    write_rows(path, [row | {"correct": True} for row in VLMEVALKIT])
    with pytest.raises(InputError, match=r"may be the truth.*data.columns.answer=prediction"):
        load(path, columns=columns)
    dataset = load(path, columns=columns | {"answer": "prediction"})
    assert dataset.scores.labels[:, 0, 0].tolist() == ["left", "no", "up", "2"]


def test_rows_are_numbered_through_chunks_in_their_numeric_order(tmp_path):
    for n in range(12):
        write_rows(tmp_path / f"chunk{n}.jsonl", [{"scene_id": n, "answer": "a", "truth": "a"}])
    scores = load(tmp_path / "chunk*.jsonl", columns={"question_id": "row_number"}).scores
    assert scores.question_ids.tolist() == scores.scene_ids.tolist()


def test_a_log_probability_under_another_name_is_pointed_out(path):
    write_rows(path, [row | {"sum_logprob": -1} for row in VLMEVALKIT])
    with pytest.warns(Tame3DWarning, match="data.columns.logprob=sum_logprob"):
        load(path, preset="vlmevalkit")


def test_a_join_on_the_wrong_ids_is_refused(path, tmp_path):
    log = [{key: row[key] for key in ("doc_id", "target", "filtered_resps")} for row in LMMS_EVAL]
    renumbered = [row | {"id": 3 - row["id"]} for row in BENCHMARK]
    settings = {"preset": "lmms_eval", "join": write_rows(tmp_path / "val.jsonl", renumbered)}
    with pytest.raises(MismatchError, match=r"another truth to 4 of 4.*row_number"):
        load(write_rows(path, log), **settings)
    dataset = load(path, **settings, join_columns={"question_id": "row_number"})
    assert dataset.scores.scene_ids.tolist() == ["den", "den", "hall", "loft"]


def test_questions_count_as_independent_only_on_request_and_with_a_warning(path):
    write_rows(path, [row | {"scene_name": None} for row in VLMEVALKIT])
    with pytest.raises(InputError, match="no scene_id"):
        load(path, preset="vlmevalkit")
    with pytest.warns(Tame3DWarning, match="holds only if the questions are independent"):
        dataset = load(path, preset="vlmevalkit", columns={"scene_id": "question_id"})
    assert dataset.scores.scene_ids.tolist() == ["0", "1", "2", "3"]


@pytest.fixture
def native(real_data):
    if not (folder := real_data / "outside_models" / "native").exists():
        pytest.skip("no toolkits' logs beside the data")
    return folder


@pytest.mark.filterwarnings("ignore::tame3d.errors.Tame3DWarning")
@pytest.mark.parametrize(
    ("name", "columns", "questions", "accuracy"),
    [
        (
            "qwen2vl_7b_sqa3d_test",
            {"answer": "predicted_answer", "correct": "correct_contains"},
            3519,
            0.479,
        ),
        ("dspnet_scanqa", {"answer": "answer_top10.0", "truth": "gt_answer"}, 4675, 0.235),
    ],
)
def test_a_real_log_has_its_own_accuracy(native, name, columns, questions, accuracy):
    grades = credits(dataset := load(native / f"{name}.json", columns=columns))
    assert sum(map(dataset.answer_key.is_graded, grades)) == questions
    assert sum(grades.values()) / questions == pytest.approx(accuracy, abs=0.005)


@pytest.mark.filterwarnings("ignore::tame3d.errors.Tame3DWarning")
@pytest.mark.parametrize(
    ("name", "preset", "message"),
    [
        ("llava3d_scanqa_val_part.jsonl", "llava", "line 149 is corrupt"),
        ("lmms_eval_vsibench_smoke.json", "lmms_eval", "2 room"),
    ],
)
def test_a_real_log_that_cannot_be_used_gets_its_cause(native, name, preset, message):
    with pytest.raises(InputError, match=message):
        load(native / name, preset=preset)
