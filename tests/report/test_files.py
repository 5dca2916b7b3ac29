import shutil

from PIL import Image

from tame3d.analysis.benchmark import sqa3d_scores
from tame3d.analysis.report.page import write_report
from tame3d.analysis.report.weighing import criteria, weigh
from tame3d.calibration.calibrate import Calibration
from tame3d.records.storage import read_record, write_json


def test_the_page_and_every_picture_carry_the_config_hash(finished_run):
    config_hash = finished_run.manifest().config_hash
    page = finished_run.report_path.read_text(encoding="utf-8")
    assert f'<meta name="config_hash" content="{config_hash}">' in page
    stamps = set()
    for path in finished_run.views_dir.iterdir():
        with Image.open(path) as picture:
            stamps.add(picture.info["config_hash"])
    assert stamps == {config_hash}


def test_questions_share_their_views(finished_run):
    poses = {question.question_id: question.pose for question in finished_run.questions()}
    looks = {
        (found.scene_id, poses[found.question_id], played.observation.turn_deg % 360)
        for found in finished_run.trajectories("test")
        for played in found.rounds
    }
    assert len(list(finished_run.views_dir.iterdir())) == len(looks) + 3  # a map for each scene


def test_only_what_is_missing_is_drawn(run):
    first, *others = sorted(run.views_dir.iterdir())
    original, page = first.read_bytes(), run.report_path.read_bytes()
    stamps = [path.stat().st_mtime_ns for path in others]
    first.unlink()
    write_report(run, None, workers=1)
    assert (first.read_bytes(), run.report_path.read_bytes()) == (original, page)
    assert [path.stat().st_mtime_ns for path in others] == stamps


def test_a_missing_map_is_drawn_although_its_views_are_there(run):
    path = next(run.views_dir.glob("*_map.png"))
    path.unlink()
    write_report(run, None, workers=1)
    assert path.is_file()


def test_questions_without_text_get_no_pictures(run):
    shutil.rmtree(run.views_dir)
    run.questions_path.write_text("", encoding="utf-8")
    write_report(run, None, workers=1)
    assert not run.views_dir.exists()


def test_the_sets_shown_are_the_sets_decided_on(finished_run):
    calibration = read_record(finished_run.calibration_path, Calibration)
    trajectories = list(finished_run.trajectories("test"))
    weighings = weigh(calibration, trajectories)
    for found, rounds, decision in zip(
        trajectories, weighings, finished_run.decisions(), strict=True
    ):
        labels, shown = found.rounds[decision.round].candidates, rounds[decision.round]
        members = [label for label, passes in zip(labels, shown.passing, strict=True) if passes]
        assert members == decision.prediction_set
    needs = [need for need, _ in criteria(calibration)]
    assert needs == [1 - threshold for threshold in calibration.thresholds]


def test_benchmark_scores_pose_accuracy_and_requests_are_shown(run):
    key = run.answer_key()
    asked = {"requests": 1234, "retries": 0, "prompt_tokens": 9, "completion_tokens": 1}
    asked |= {"latency_s": {"median": 0.5}, "models": ["<b>tiny</b>"]}
    further = {
        "benchmark": sqa3d_scores(dict(key.answers), key),
        "pose": {"questions": 12, "acc@1m": 0.123},
        "usage": {"total": asked, "roles": {"manager": asked}},
    }
    write_json(run.metrics_path, run.metrics() | further)
    write_report(run, None, workers=1)
    page = run.report_path.read_text(encoding="utf-8")
    assert f"<td>All</td><td>{len(key.answers)}</td><td>100.0%</td>" in page
    assert "<b>12.3%</b>acc@1m" in page
    assert "<td>1,234</td>" in page
    assert "&lt;b&gt;tiny&lt;/b&gt;" in page
