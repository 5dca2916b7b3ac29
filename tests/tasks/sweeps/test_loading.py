import shutil

import pytest
from PIL import Image

import tame3d
from tame3d.errors import InputError, MismatchError, Tame3DWarning
from tame3d.records.run_folder import RunFolder
from tests.helpers import read


@pytest.fixture(scope="module")
def results(serial_sweep):
    return tame3d.load(serial_sweep)


def test_a_sweep_loads_with_a_row_for_each_run(results):
    assert results.runs[["run", "label", "seed", "fusion.name"]].to_numpy().tolist() == [
        ["0", "fusion=aligned", 1, "aligned"],
        ["1", "fusion=aligned", 2, "aligned"],
        ["2", "fusion=global", 1, "global"],
        ["3", "fusion=global", 2, "global"],
    ]
    assert results.left_out.empty
    assert set(results.differences.reference) == {"fusion=aligned"}


def test_pandas_gets_the_summarys_figures_from_the_metrics(results):
    rows = results.metrics.query("metric == 'test.forced_accuracy'")
    expected = results.summary.query("metric == 'test.forced_accuracy'")
    ours = rows.groupby("label").value.agg(["mean", "std"])
    assert ours.to_numpy() == pytest.approx(expected[["mean", "sd"]].to_numpy())


def test_the_predictions_give_the_runs_own_metrics(results, serial_sweep):
    for run, rows in results.predictions.groupby("run"):
        test = read(serial_sweep / run / "metrics.json")["test"]
        assert rows.question.str.len().min() > 0
        assert rows.forced_correct.mean() == pytest.approx(test["forced_accuracy"])
        assert rows.accepted.mean() == pytest.approx(test["answer_rate"])
        assert rows.correct.mean() == pytest.approx(test["selective_accuracy"])


def test_one_run_gives_its_rounds_scores_and_trajectories(serial_sweep):
    run = tame3d.load(serial_sweep / "0")
    question_id = run.predictions.question_id[0]
    last = run.trajectory(question_id).rounds[-1]
    scores = run.scores.query("question_id == @question_id and round == 2")
    assert scores.candidate.tolist() == last.candidates
    assert scores["global"].tolist() == last.scores["global"]
    assert len(run.rounds.query("question_id == @question_id")) == 3 * 2
    with pytest.raises(InputError, match="no question"):
        run.trajectory("nothing")


def test_trajectories_are_read_only_when_asked_for_and_only_if_intact(sweep):
    (sweep / "0" / "trajectories" / "test.jsonl").write_bytes(b"")
    (sweep / "0" / "scores" / "own.npz").write_bytes(b"")
    results = tame3d.load(sweep)
    assert len(results.predictions)
    with pytest.raises(MismatchError, match=r"own\.npz"):
        _ = results.scores
    with pytest.raises(MismatchError, match=r"test\.jsonl"):
        results.trajectory(results.predictions.question_id[0], "0")


def test_a_summary_without_its_runs_loads_only_if_intact(serial_sweep, tmp_path):
    path = tmp_path / "summary.json"
    shutil.copy(serial_sweep / "summary.json", path)
    assert len(tame3d.load(tmp_path).runs) == 4
    path.write_text(path.read_text("utf-8").replace('"n": 2', '"n": 3', 1), "utf-8")
    with pytest.raises(MismatchError, match=r"summary\.json was changed"):
        tame3d.load(tmp_path)


def test_a_missing_job_is_warned_of(sweep):
    shutil.rmtree(sweep / "1")
    with pytest.warns(Tame3DWarning, match=r"leave out 1 \(.+\): missing"):
        assert tame3d.load(sweep).runs.run.tolist() == ["0", "2", "3"]


def test_a_single_run_that_was_changed_is_refused_with_the_cause(sweep):
    (sweep / "1" / "metrics.json").unlink()
    with pytest.raises(InputError, match=r"unchanged run; 1 \(.+\): its metrics.json was changed"):
        tame3d.load(sweep / "1")


def test_every_file_of_a_summary_names_every_config_hash(results, serial_sweep):
    names = ["summary.json", *read(serial_sweep / "summary.json")["files"]]
    assert len(names) == 6 + 3 * 2
    for name in names:
        if name.endswith(".png"):
            with Image.open(serial_sweep / name) as image:
                content = image.text["config_hash"].encode()
        else:
            content = (serial_sweep / name).read_bytes()
        assert all(stamp.encode() in content for stamp in results.runs.config_hash), name


def test_another_program_s_manifest_is_not_taken_for_a_later_format(tmp_path):
    (tmp_path / "manifest.json").write_text('{"name": "app"}', encoding="utf-8")
    with pytest.raises(InputError, match="not a run's manifest"):
        RunFolder.finished(tmp_path)
