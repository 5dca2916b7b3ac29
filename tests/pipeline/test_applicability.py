"""An answer is certified only where the stored calibration's guarantee holds."""

import csv
import json
import warnings
from dataclasses import replace

import pytest

import tame3d
from tame3d import Config, Room, Tame3DError
from tame3d.datasets.rooms.source import GeneratedRooms
from tame3d.errors import Tame3DWarning
from tame3d.pipeline import fingerprints, migration
from tame3d.pipeline.loading import load_dataset
from tests.helpers import EXAMPLES, FEW_ROOMS, KITCHEN, read

SCENES = ("data=files", f"data.scenes='{EXAMPLES / 'scenes'}'")
QUICK = ("backend.learn=false", "acquisition=none")
ANSWERS = read(EXAMPLES / "answers.jsonl")


def answers(run):
    return [line["answer"] for line in read(run, "predictions.jsonl") if line["answer"]]


def why_uncertified(run):
    """Check that the run gives guesses and no certified answer, and return its reason."""
    metrics, predictions = read(run, "metrics.json"), read(run, "predictions.jsonl")
    assert not answers(run)
    assert any(line["forced_answer"] for line in predictions)
    assert metrics["guarantee"] in {line["reason"] for line in predictions}
    assert metrics["evidence"].endswith("uncertified")
    return metrics["guarantee"]


def write_rows(path, rows):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    """The examples' questions in two halves, and the second half with its poses turned around."""
    folder = tmp_path_factory.mktemp("tables")
    with (EXAMPLES / "questions.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    first = sorted({row["scene_id"] for row in rows})[:7]
    new = [row for row in rows if row["scene_id"] not in first]
    by_name = {
        "old": [row for row in rows if row["scene_id"] in first],
        "new": new,
        "turned": [row | {"heading_deg": float(row["heading_deg"]) + 180} for row in new],
        "unclear": [row | {"question": f"Why? {row['question']} Zorbly."} for row in new],
    }
    return {name: write_rows(folder / f"{name}.jsonl", table) for name, table in by_name.items()}


@pytest.fixture(scope="module")
def generated(tame):
    rooms = ("data.development=2", "data.calibration=9", "data.test=1")
    return tame(*rooms, *QUICK, "rule=question_risk", "rule.alpha=0.4")


@pytest.fixture(scope="module")
def own(tame, tables):
    return tame(*SCENES, *QUICK, f"data.questions='{tables['old']}'", "rule.alpha=0.5")


def test_another_kind_of_data_is_uncertified_unless_assumed_exchangeable(tame, generated, tables):
    new = (*SCENES, f"data.questions='{tables['new']}'", f"calibration='{generated}'")
    plain, assumed = tame(*new), tame(*new, "assume_exchangeable=true")
    assert "made on generated rooms" in why_uncertified(plain)
    assert why_uncertified(tame(f"reuse='{plain}'")) == why_uncertified(plain)
    assert answers(assumed)
    assert "assume_exchangeable=true" in read(assumed, "metrics.json")["evidence"]
    for run in (plain, assumed):
        tame("task=verify", f"task.path='{run}'")
    hard = tame("data=hard_rooms", *FEW_ROOMS, f"calibration='{generated}'")
    assert "hard generated rooms" in why_uncertified(hard)


def test_a_room_counts_as_the_user_s_own_data(generated, own):
    question = "Is there a fridge in the room?"
    reply = Room(KITCHEN, generated).ask(question)
    assert (reply.certified, reply.guarantee, reply.forced_answer) == (False, None, "yes")
    assert "assume_exchangeable" in reply.reason
    assert (
        "assume_exchangeable"
        in Room(KITCHEN, generated, assume_exchangeable=True).ask(question).guarantee
    )
    assert Room(EXAMPLES / "scenes" / "study.json", own).ask(question).guarantee


def test_a_room_uses_the_thresholds_of_its_question_s_kind(tame, own, generated):
    by_kind = tame(f"reuse='{own}'", "rule.per_kind=true")
    reply = Room(EXAMPLES / "scenes" / "study.json", by_kind).ask("Is there a desk in the room?")
    assert reply.answer == "yes"
    by_own_kinds = tame(f"reuse='{generated}'", "rule.per_kind=true")
    room = Room(KITCHEN, by_own_kinds, assume_exchangeable=True)
    assert "kinds of question" in room.ask("Is there a sink in the room?").reason


def test_a_rule_that_bounds_any_error_covers_only_so_many_questions(tame, generated):
    room = Room(KITCHEN, tame(f"reuse='{generated}'", "rule=scene_risk"), assume_exchangeable=True)
    replies = [room.ask("Is there a sink in the room?", 2, 1.7, h) for h in (0, 1, 2, 3, 4, 0)]
    assert [bool(reply.guarantee) for reply in replies] == [True] * 4 + [False, True]
    assert "question_risk" in replies[4].reason


def test_the_calibration_s_own_rooms_are_uncertified_under_any_name(own, tmp_path):
    used = read(own, "calibration.json")["scenes"]["calibration"]
    path = next(p for name in used if (p := EXAMPLES / "scenes" / f"{name}.json").exists())
    (copy := tmp_path / "new.json").write_text(json.dumps({"objects": read(path)["objects"]}))
    for scene in (path, copy):
        reply = Room(scene, own, assume_exchangeable=True).ask("Is there a bed in the room?")
        assert reply.guarantee is None
        assert "for new rooms" in reply.reason


def test_own_questions_are_withheld_under_any_calibration(tame, generated, tables):
    unclear = (*SCENES, f"data.questions='{tables['unclear']}'", "assume_exchangeable=true")
    run = tame(*unclear, f"calibration='{generated}'")
    stored, applied = (read(each, "calibration.json") for each in (generated, run))
    assert (stored["withhold"], applied["withhold"], answers(run)) == (False, True, [])
    assert applied["thresholds"] == (stored["withholding_thresholds"] or stored["thresholds"])


def test_a_localiser_must_be_named_and_as_accurate(tame, tables):
    def run(questions, poses, *overrides, fails=False):
        files = (f"data.questions='{tables[questions]}'", f"pose.path='{tables[poses]}'")
        return tame(*SCENES, *QUICK, "pose=predicted", *files, *overrides, fails=fails)

    named = f"calibration='{run('old', 'old', 'pose.identity=mine', 'rule.alpha=0.5')}'"
    assert answers(run("new", "new", named, "pose.identity=mine"))
    assert "pose.identity=mine" in why_uncertified(
        run("new", "new", named, "assume_exchangeable=true")
    )
    assert "another localiser" in why_uncertified(run("new", "turned", named))
    assert "mine there" in run("new", "new", named, "pose.identity=theirs", fails=True)
    assert "another localiser" in run("new", "turned", named, "pose.identity=mine", fails=True)


@pytest.mark.parametrize("part", ["fusion", "a new part"])
def test_a_new_version_certifies_nothing_and_still_checks_the_regime(
    tame, own, tables, monkeypatch, part
):
    monkeypatch.setitem(fingerprints.VERSIONS, part, 99)
    monkeypatch.setattr(migration, "is_outdated_offline", lambda run: False)
    new = (*SCENES, f"data.questions='{tables['new']}'", f"calibration='{own}'")
    assert "To rebuild it: python run.py" in why_uncertified(tame(*new, "assume_exchangeable=true"))
    assert "pose.name" in tame(*new, "pose=noisy", fails=True)
    with pytest.raises(Tame3DError, match=r"pose\.name"):
        Room(KITCHEN, own, pose="noisy")


def test_a_shift_in_the_confidences_is_uncertified(tame, tmp_path):
    run = tame("data=scores", f"data.path='{EXAMPLES / 'answers.jsonl'}'")
    rows = [
        row | {"scene_id": f"new {n // 10}", "confidence": 0.999} for n, row in enumerate(ANSWERS)
    ]
    path = write_rows(tmp_path / "new.jsonl", rows)
    applied = tame("data=scores", f"data.path='{path}'", f"calibration='{run}'")
    assert "shift alarm" in why_uncertified(applied)


def test_a_shift_in_rooms_without_true_answers_is_uncertified(tame, tmp_path):
    added = [
        {"question_id": f"new {n}", "scene_id": f"new {n // 10}", "kind": row["kind"]}
        | {"answer": row["answer"], "confidence": 0.999}
        for n, row in enumerate(ANSWERS)
    ]
    run = tame("data=scores", f"data.path='{write_rows(tmp_path / 'all.jsonl', ANSWERS + added)}'")
    assert "shift alarm" in why_uncertified(run)
    tame("task=verify", f"task.path='{run}'")
    assumed = tame(f"reuse='{run}'", "assume_exchangeable=true")
    assert answers(assumed)
    assert "assume_exchangeable=true" in read(assumed, "metrics.json")["evidence"]
    assert "Uncertified" not in str(read(assumed, "metrics.json"))


def test_another_model_s_file_is_uncertified(tame, tmp_path):
    def run(name, rows, *overrides):
        return tame("data=scores", f"data.path='{write_rows(tmp_path / name, rows)}'", *overrides)

    plain, named = run("strong.jsonl", ANSWERS), run("strong.jsonl", ANSWERS, "data.model=v1.5")
    tested = read(plain, "data/splits.json")["scenes"]["test"]
    same = [row for row in ANSWERS if row["scene_id"] in tested]
    other = [row | {"answer": "door"} for row in same]
    assert answers(run("same.jsonl", same, f"calibration='{plain}'"))
    weak = run("weak.jsonl", other, f"calibration='{plain}'", "assume_exchangeable=true")
    assert "is for the model strong" in why_uncertified(weak)
    assert answers(run("same.jsonl", same, f"calibration='{named}'", "data.model=v1.5"))
    assert why_uncertified(run("same.jsonl", same, f"calibration='{named}'", "data.model=v2"))


def test_an_earlier_release_s_bound_from_few_true_answers_is_not_issued_again(
    tame, tmp_path, monkeypatch
):
    rows = [row | {"truth": None} if n % 5 else row for n, row in enumerate(ANSWERS)]
    path = write_rows(tmp_path / "few.jsonl", rows)
    with monkeypatch.context() as earlier:
        earlier.setattr("tame3d.calibration.calibrate.require_labels", lambda *_: None)
        earlier.setitem(fingerprints.VERSIONS, "fusion", 0)
        run = tame("data=scores", f"data.path='{path}'", "rule=scene_risk")
    tame("task=verify", f"task.path='{run}'")
    assert "use rule=question_risk" in tame(f"reuse='{run}'", fails=True)


def test_seeds_under_one_calibration_are_summarised_together(tame, generated, tmp_path):
    new = (*FEW_ROOMS, f"calibration='{generated}'", "withhold=true")
    first, second = (tame(*new, f"seed={seed}") for seed in (1, 2))
    tame("task=summarize", f"task.path=['{first}','{second}']", f"task.output='{tmp_path / 's'}'")
    assert tame3d.load(tmp_path / "s").summary["metric"].is_unique


def test_a_used_room_is_recognised_in_another_spelling(own):
    used = read(own, "calibration.json")["scenes"]["calibration"][0]
    objects = read(KITCHEN)["objects"][1:]
    (path := own.parent / f"{used.upper()}.json").write_text(json.dumps({"objects": objects}))
    assert "for new rooms" in Room(path, own).ask("Is there a fridge in the room?").reason


def test_a_dataset_may_not_train_on_a_room_that_it_holds_out():
    class Leaky(GeneratedRooms):
        def load(self, seed):
            dataset = super().load(seed)
            return replace(dataset, training=tuple(dataset.questions_in("test")[:1]))

    with pytest.raises(Tame3DError, match="the data's own training rooms"):
        load_dataset(Config(data=Leaky(development=1, calibration=1, test=1)))


def test_a_baseline_is_not_scored_on_rooms_that_it_did_not_answer(tame):
    rooms = ("data.development=12", "data.calibration=2", "data.test=2")
    first = tame(*rooms, *QUICK, "data.protocol=leave_one_out")
    runs = (first, tame(f"reuse='{first}'", "data.protocol=cross_fit"))
    before, after = (read(run, "metrics.json")["baselines"]["blind"]["accuracy"] for run in runs)
    assert before == after > 0


def test_files_of_one_name_are_told_apart_by_their_folders(tame, tmp_path):
    def run(rooms, models, *overrides, fails=False):
        rows = [row | {"scene_id": f"{rooms} {row['scene_id']}"} for row in ANSWERS]
        (tmp_path / rooms).mkdir(exist_ok=True)
        files = [
            write_rows(
                tmp_path / rooms / model / "predictions.jsonl",
                [
                    row | {"answer": row["truth"] if model == "strong" and n % 9 else model}
                    for n, row in enumerate(rows)
                ],
            )
            for model in models
        ]
        data = write_rows(tmp_path / rooms / "answers.jsonl", rows)
        outside = f"outside=['{files[0]}','{files[1]}']"
        return tame("data=scores", f"data.path='{data}'", outside, *overrides, fails=fails)

    calibration = f"calibration='{run('old', ['strong', 'weak'])}'"
    assert answers(run("new", ["strong", "weak"], calibration))
    message = run("new", ["weak", "strong"], calibration, fails=True)
    assert "strong/predictions, weak/predictions, in that order" in message


def test_an_outside_run_keeps_what_it_withheld_and_its_regime(tame, tables):
    data = (*SCENES, f"data.questions='{tables['unclear']}'", "rule.alpha=0.9")
    first = tame(*data, *QUICK, "withhold=false")
    second = tame(*data, "backend=none", f"outside=['{first}']", "withhold=false")
    assert answers(second)
    for outside in (first, second):
        assert not answers(tame(*data, "backend=none", f"outside=['{outside}']"))
    noisy = tame(*data, *QUICK, "pose=noisy", f"outside=['{second}']")
    for run in (noisy, tame(f"reuse='{noisy}'")):
        assert "noisy pose" in read(run, "metrics.json")["evidence"]
        assert "true pose" in read(run, "metrics.json")["evidence"]


def test_rooms_that_trained_an_outside_run_are_never_held_out(tame, small_run):
    rooms = ("seed=0", "data.calibration=9", "backend=none")
    second = tame(*rooms, "data.development=20", "data.test=4", f"outside=['{small_run}']")
    for outside in (small_run, second, tame(f"reuse='{second}'")):
        overrides = ("data.development=2", "data.test=22", f"outside=['{outside}']")
        assert f"the training rooms of {small_run}" in tame(*rooms, *overrides, fails=True)


def test_warnings_are_on_the_result_whatever_the_filter():
    rooms = {"development": 1, "calibration": 1, "test": 1}
    config = Config(data=rooms, acquisition="none", workers=1)
    with pytest.warns(Tame3DWarning) as emitted:
        listed = tame3d.run(config).warnings
    assert [str(each.message) for each in emitted] == listed
    assert any("are needed" in warning for warning in listed)
    with warnings.catch_warnings(action="ignore"):
        assert tame3d.run(config).warnings == listed
    with warnings.catch_warnings(action="error"), pytest.raises(Tame3DWarning):
        tame3d.run(config)
