from dataclasses import replace
from itertools import compress

import numpy as np
from PIL import Image

from tame3d.analysis.report.explaining import Explanation
from tame3d.analysis.report.listing import read_listing
from tame3d.analysis.report.page import write_report
from tame3d.calibration.calibrate import Calibration
from tame3d.records.storage import read_record
from tests.analysis.report.scripted import CASES, Cases, FixedGate, ScannedCases, Script


class BenchmarkCases(Cases):
    def load(self, seed):
        dataset, both = super().load(seed), {"benchmark_splits": ("calibration", "test")}
        return replace(dataset, answer_key=dataset.answer_key.model_copy(update=both))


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
        (trajectory.scene_id, poses[trajectory.question_id], each.observation.turn_deg % 360)
        for trajectory in finished_run.trajectories("test")
        for each in trajectory.rounds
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


def test_the_decisions_shown_are_the_stored_ones(finished_run):
    calibration = read_record(finished_run.calibration_path, Calibration)
    listing = read_listing(finished_run, calibration)
    assert list(listing.decisions) == finished_run.decisions()
    for q, decision in enumerate(finished_run.decisions()):
        shown = Explanation(listing, q).details()["rounds"][decision.round]
        assert {*compress(shown["labels"], shown["passing"])} == {*decision.prediction_set}


def test_a_scan_is_drawn_while_it_is_at_hand_and_missed_after(stored):
    run = stored(data=ScannedCases(), backend=Script(), rule=FixedGate())
    with Image.open(run.views_dir / "test_map.png") as picture:
        assert (np.asarray(picture, int) @ (1, -1, 1)).max() > 450  # magenta, as no box is
    assert "without the scans" not in run.report_path.read_text(encoding="utf-8")
    write_report(run, None, workers=1)
    assert "without the scans" in run.report_path.read_text(encoding="utf-8")


def test_a_benchmarks_tables_say_that_they_hold_more_than_the_test_questions(stored):
    run = stored(data=BenchmarkCases(), backend=Script(), rule="question_risk")
    page = run.report_path.read_text(encoding="utf-8")
    tested = len(CASES) - 1  # one has no answer
    assert f"<td>All</td><td>{tested + 1}</td>" in page
    scope = f"On {tested + 1} questions: those of the calibration scenes as well as the {tested} of"
    assert page.count(scope) == 3  # the benchmark's scores, the experts and the baselines
    assert "The threshold is infinite" in page
