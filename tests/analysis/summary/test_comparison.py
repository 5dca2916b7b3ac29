"""Models compared question by question."""

import json
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

import tame3d
from tame3d.analysis.summary import comparison
from tame3d.analysis.summary.outcomes import Outcomes, common_questions
from tame3d.analysis.summary.statistics import Spread
from tame3d.analysis.summary.tables import cell
from tame3d.analysis.summary.writing import write_summary
from tame3d.datasets.scored_questions import ScoredQuestions
from tame3d.pipeline.storing import store_run
from tests.helpers import read

pytestmark = pytest.mark.filterwarnings("ignore::tame3d.errors.Tame3DWarning")


def outcomes(credit, confidence=0.5, room="a", truth="yes", text=None):
    columns = {"room": room, "text": text, "truth": truth, "confidence": confidence}
    table = pd.DataFrame({"credit": credit, "accepted": True} | columns)
    table["truth"] = [frozenset(each.split("|")) for each in table["truth"]]
    return Outcomes(table.rename(index=str))


@pytest.fixture(scope="module", autouse=True)
def _few_resamples():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(comparison, "_RESAMPLES", 200)
        yield


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Store the run of a model that is correct with some chance, on 10 questions in each room."""
    home = tmp_path_factory.mktemp("models")

    def store(name, skill, rooms=range(40)):
        rng = np.random.default_rng(len(name))
        (path := home / name / "predictions.jsonl").parent.mkdir()
        with path.open("w", encoding="utf-8") as file:
            for n in (10 * room + n for room in rooms for n in range(10)):
                confidence = rng.random() ** (1 / skill - 1)
                answer = "yes" if rng.random() < confidence else "no"
                row = {"question_id": n, "scene_id": f"room{n // 10}", "truth": "yes"}
                print(json.dumps(row | {"answer": answer, "confidence": confidence}), file=file)
        data = ScoredQuestions(path=path, protocol="leave_one_out")
        config = tame3d.Config(data=data, rule={"name": "question_risk"}, report=False)
        return store_run(config, home / "runs" / f"{name}_run").path

    return store


@pytest.fixture(scope="module")
def pair(model):
    return model("weak", 0.55), model("strong", 0.85)


def test_the_command_compares_a_list_with_its_first_run(pair, tame, capsys):
    weak, strong = pair
    folder = tame("task=summarize", f"task.path=['{weak}','{strong}']")
    found = {each["metric"]: each for each in read(folder, "summary.json")["comparisons"]}
    for metric in ("forced_accuracy", "answer_rate"):
        theirs, ours = (read(run, "metrics.json")["test"][metric] for run in pair)
        assert found[metric]["difference"] == pytest.approx(ours - theirs)
        assert 0 < found[metric]["interval"][0] < ours - theirs < found[metric]["interval"][1]
    assert found["aurc"]["interval"][1] < 0
    assert (found["augrc"]["reference"], found["augrc"]["run"]) == ("weak_run", "strong_run")
    page = (folder / "summary.md").read_text("utf-8")
    assert "| strong/predictions | weak/predictions |" in page
    assert "± 0.0" not in page
    assert "strong/predictions" in capsys.readouterr().out
    assert (folder / "figures/risk_coverage.pdf").exists()
    tame("task=verify", f"task.path='{folder}'")
    assert tame3d.load(pair).comparisons.equals(tame3d.load(folder).comparisons)


def test_files_of_one_name_are_labelled_by_their_folders(pair):
    labels = set(tame3d.load(pair[0].parent).runs.label)
    assert {"weak/predictions", "strong/predictions"} <= labels


@pytest.mark.slow
def test_runs_on_other_questions_are_compared_on_the_common_ones(pair, model, tmp_path):
    partial, apart = model("partial", 0.7, range(20, 60)), model("apart", 0.7, range(60, 90))
    summary, _ = write_summary([pair[0], partial, apart], tmp_path)
    graded = tame3d.load([pair[0], partial]).predictions
    by_run = graded.pivot(index="question_id", columns="run", values="forced_correct").dropna()
    accuracy = summary.comparisons[0]
    assert {each.run for each in summary.comparisons} == {"partial_run"}
    assert accuracy.questions == len(by_run) > 0
    assert accuracy.value == pytest.approx(by_run.partial_run.mean())
    assert accuracy.reference_value == pytest.approx(by_run.weak_run.mean())
    page = (tmp_path / "summary.md").read_text("utf-8")
    assert f"compared on the {len(by_run)} that they have in common" in page
    assert "apart/predictions are not compared" in page


def test_a_missing_or_unfinished_run_in_a_list_is_named(pair, tame, tmp_path):
    assert "nowhere" in tame("task=summarize", f"task.path=['{pair[0]}',nowhere]", fails=True)
    assert "holds no run" in tame(
        "task=summarize", f"task.path=['{tmp_path}','{pair[0]}']", fails=True
    )


def test_the_areas_average_over_every_order_of_tied_answers():
    credit, confidence = np.array([1, 0, 0.5, 1, 0]), np.array([0.9, 0.5, 0.5, 0.5, 0.1])
    errors = np.array([(1 - credit[[0, *tied, 4]]).cumsum() for tied in permutations([1, 2, 3])])
    measured = outcomes(credit, confidence).measure()
    assert measured["aurc"] == pytest.approx((errors / np.arange(1, 6)).mean())
    assert measured["augrc"] == pytest.approx(np.trapezoid([0, *errors.mean(axis=0) / 5], dx=0.2))


def test_a_weight_counts_as_that_many_copies():
    credit, confidence = np.array([1, 0, 1, 0]), np.array([0.9, 0.8, 0.8, 0.2])
    copies = outcomes(credit.repeat([2, 0, 3, 1]), confidence.repeat([2, 0, 3, 1])).measure()
    assert outcomes(credit, confidence).measure(np.array([2.0, 0, 3, 1])) == pytest.approx(copies)


def test_rooms_are_resampled_whole_and_in_pairs():
    room = np.arange(40).repeat(25)
    rng = np.random.default_rng(0)
    shared, lead_by_room = rng.random(len(room)) / 2, rng.random(40) / 2
    draws = comparison._resample_differences(
        outcomes(shared), outcomes(shared + lead_by_room[room]), room
    )
    # Resampling questions would give a fifth of this, and resampling each run apart much more.
    assert draws.forced_accuracy.std() == pytest.approx(lead_by_room.std() / 40**0.5, rel=0.15)


def test_an_id_that_names_two_questions_is_not_common():
    ours = outcomes(np.ones(8), room=list("aaaabbbb"))
    assert len(common_questions([ours, outcomes(np.ones(8), room=list("aaaabbbc"))])) == 7
    assert len(common_questions([ours, outcomes(np.ones(8), room=list("01234567"))])) == 8
    other_dataset = outcomes(np.ones(8), room=list("aaaabbbb"), truth=["yes", "no"] * 4)
    assert not len(common_questions([ours, other_dataset]))


def test_a_lead_that_no_seed_changes_has_no_spread():
    assert cell(Spread.of([0.021, 0.021]), 2, sign="+") == "+2.1"


def test_truths_in_another_order_or_left_out_drop_no_question(tmp_path):
    def read_run(name, truths):
        rows = pd.DataFrame({"scene_id": range(12), "answer": "a", "truth": [truths] * 12})
        rows = pd.concat([rows, rows.assign(truth="a")]).assign(question_id=range(24))
        data = ScoredQuestions(path=rows, protocol="cross_fit")
        return Outcomes.read(store_run(tame3d.Config(data=data, report=False), tmp_path / name))

    runs = [read_run("ab", ["a", "b"]), read_run("ba", ["b", "a"]), read_run("none", [])]
    assert len(common_questions(runs)) == 24
