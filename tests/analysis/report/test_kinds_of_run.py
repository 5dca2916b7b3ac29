"""The page explains each kind of run in its own terms."""

import json
import re
from dataclasses import asdict, replace

import pytest

from tame3d.backends.http.source import HttpSource
from tame3d.backends.hybrid.source import HybridSource
from tame3d.backends.offline.source import OfflineSource
from tame3d.calibration.rules import Rule
from tame3d.datasets.files import UserFiles
from tame3d.datasets.rooms.source import GeneratedRooms
from tame3d.datasets.scored_questions import ScoredQuestions
from tame3d.geometry.overhead import is_shell
from tame3d.pipeline.config import Config
from tame3d.records.storage import write_json
from tests.analysis.report.reading import cut_off, explained, listed
from tests.analysis.report.scripted import FixedGate, ScannedCases, Script
from tests.backends.http.scripted import ScriptedServer
from tests.helpers import EXAMPLES, read
from tests.perception.capture import FURNITURE, write_frames

TINY = GeneratedRooms(development=1, calibration=1, test=1, questions_per_room=3)


def rewritten(scores_file, path, change):
    rows = (change(n, row) for n, row in enumerate(read(scores_file)))
    path.write_text("\n".join(map(json.dumps, rows)), "utf-8")
    return path


def test_a_judges_verdicts(scores_file, stored, open_report, tmp_path):
    def judge(n, row):
        return {"correct": 0.5 if n % 7 == 0 else float(row.pop("truth") == "yes")} | row

    run = stored(data=ScoredQuestions(path=rewritten(scores_file, tmp_path / "m.jsonl", judge)))
    page = open_report(run, "#tags=partly")
    assert "A judge’s verdicts" in page.inner_text("#measured")
    assert all(int(name[1:]) % 7 == 0 for name in listed(page))
    text = explained(page, listed(page)[0]).inner_text()
    assert "Partly correct, with a score of 0.5" in text
    assert "✓" not in text
    assert "Truth not a candidate" not in open_report(run).inner_text("#filters")


def test_bounds_by_kind(scores_file, stored, open_report, tmp_path):
    def with_kind(n, row):
        return row | {"kind": "rare" if n % 100 == 0 else "common"}

    path = rewritten(scores_file, tmp_path / "m.jsonl", with_kind)
    data = ScoredQuestions(path=path, protocol="leave_one_out")
    run = stored(data=data, rule=Rule(name="question_risk", per_kind=True))
    page = open_report(run, "#kind=common")
    common, rare = page.locator("#bounds-by-kind tr:has(td)").all_inner_texts()
    assert f"{run.metrics()['by_kind']['common']['thresholds'][0]:.3f}" in common
    assert ("too few" in rare, "∞" in rare, "∞" in page.inner_text("#rules-table")) == (1, 1, 0)
    assert "set for this kind of question" in explained(page, listed(page)[0]).inner_text()


def test_cross_fitting(scores_file, stored, open_report):
    run = stored(data=ScoredQuestions(path=scores_file, protocol="cross_fit"))
    page = open_report(run)
    assert "fitted on the other half" in page.inner_text("#guaranteed")
    assert page.inner_text("#count") == "600 of 600 questions"
    for decision in run.decisions()[::150]:
        text = explained(page, decision.question_id).inner_text()
        assert decision.reason in text
        assert "set by the other scenes of this half" in text


@pytest.mark.slow
@pytest.mark.parametrize("assumed", [False, True])
def test_a_calibration_from_other_data(finished_run, stored, open_report, assumed):
    source = stored(Config.reusing(finished_run.path, rule="question_risk", report=False))
    data = UserFiles(scenes=EXAMPLES / "scenes", questions=EXAMPLES / "questions.csv")
    run = stored(data=data, calibration=source.path, assume_exchangeable=assumed)
    card = open_report(run).inner_text("#guaranteed")
    assert card.startswith("Guaranteed" if assumed else "Not certified")
    assert ("cannot check" in card, "assume_exchangeable=true" in card) == (assumed, True)


def test_an_explored_map(stored, open_report):
    run = stored(data=TINY, backend=OfflineSource(learn=False), map="explored")
    trajectory, seen = next(run.trajectories("test")), set()
    rounds = explained(open_report(run), trajectory.question_id).locator(".round").all()
    things = [item for item in run.scene(trajectory.scene_id).objects if not is_shell(item)]
    for panel, played in zip(rounds, trajectory.rounds, strict=True):
        added = set(played.observation.visible) - seen
        seen |= added
        assert set(re.findall(r"#([^,.]+)", panel.locator("p.added").text_content())) == added
        assert panel.locator(".unseen").count() == sum(item.id not in seen for item in things)


@pytest.mark.slow
@pytest.mark.parametrize("source", [HttpSource, HybridSource])
def test_a_model_server(stored, open_report, source):
    with ScriptedServer() as server:
        backend = source(base_url=server.url, text_model="m", vision_model="m", samples=2)
        run = stored(data=TINY, backend=backend, allow_uncertified=True)
    page = open_report(run, width_px=390)
    assert f"{run.metrics()['usage']['total']['requests']:,}" in page.inner_text("#usage")
    first = explained(page, listed(page)[0]).locator(".round").first
    experts = first.locator(".scores th").all_text_contents()[2:]
    assert experts == ["egocentric", "global", *(["model"] if source is HybridSource else [])]
    assert first.locator(".expert").count() == len(experts)
    assert cut_off(page) == []


def test_a_scan(stored, open_report):
    run = stored(data=ScannedCases(), backend=Script(), rule=FixedGate())
    first = explained(open_report(run), "right").locator(".round").first
    assert first.locator("img").evaluate("view => view.decode().then(() => view.naturalWidth)")
    assert first.locator(".missing").count() == 0


@pytest.mark.slow
def test_photographs(stored, open_report, tmp_path):
    questions = ["question_id,scene_id,question,answer,x,y,heading_deg"]
    for n in range(3):
        objects = [replace(item, id=str(i)) for i, item in enumerate(FURNITURE) if i != n]
        write_json(tmp_path / f"scenes/room{n}.json", {"objects": [*map(asdict, objects)]})
        (frames := tmp_path / f"frames/room{n}").mkdir(parents=True)
        write_frames(frames)
        questions.append(f"{n},room{n},Is there a refrigerator?,yes,0,0,0")
    (tmp_path / "questions.csv").write_text("\n".join(questions), "utf-8")
    paths = {name: tmp_path / name for name in ("scenes", "frames")}
    run = stored(data=UserFiles(questions=tmp_path / "questions.csv", **paths))
    trajectory = next(run.trajectories("test"))
    first = explained(open_report(run), trajectory.question_id).locator(".round").first
    assert f"Photograph {trajectory.rounds[0].observation.photograph}" in first.inner_text()
    assert first.locator("img").evaluate("view => view.decode().then(() => view.naturalWidth)")
