"""The page as a reader uses it."""

import json
import math
import shutil
from itertools import combinations

import pytest

from tame3d.agents.acquisition import Acquisition
from tame3d.analysis.report import listing
from tame3d.analysis.report.page import write_report
from tame3d.backends.source import NoBackend
from tame3d.calibration.calibrate import Calibration
from tame3d.calibration.fusion import Fusion
from tame3d.calibration.rules import Rule
from tame3d.datasets.scored_questions import ScoredQuestions
from tame3d.geometry.frames import angle_between_deg
from tame3d.pipeline.config import Config
from tame3d.records.run_folder import RunFolder
from tame3d.records.storage import read_record
from tame3d.simulation.study import Simulation
from tests.analysis.report.reading import explained, listed
from tests.analysis.report.scripted import CHAIRS, MARKUP, POSE, SAMPLE, Cases, FixedGate, Script
from tests.helpers import STORED_RUNS

PLACE = "e => (m => [m.e, -m.f, Math.atan2(-m.b, m.a)])(e.transform.baseVal.consolidate().matrix)"


def test_the_result_comes_first_and_is_labelled(finished_run, open_report):
    page, metrics = open_report(finished_run), finished_run.metrics()
    assert "simulated" in page.inner_text(".evidence")
    assert all(caveat in page.inner_text(".notices") for caveat in metrics["caveats"])
    assert metrics["guarantee"] in page.inner_text("#guaranteed")
    assert f"{metrics['test']['answer_rate']:.1%}\nAnswer rate" in page.inner_text("#measured")
    assert page.locator("#rules-table code").all_inner_texts() == list(metrics["rules"])
    assert "12 test questions in 3 scenes" in page.inner_text("#rules-table caption")
    assert "± –" not in page.inner_text("main")


def test_the_table_and_the_question_give_a_threshold_on_one_scale(finished_run, open_report):
    page = open_report(finished_run)
    needed = f"{1 - finished_run.metrics()['rules']['conformal_sets']['thresholds'][0]:.3f}"
    assert page.inner_text("#rules-table .chosen .needed").startswith(needed)
    assert f"at least {needed}" in explained(page, listed(page)[0]).inner_text()


def test_each_rule_has_its_own_colour_and_shape_in_every_run(finished_run, cases, open_report):
    def marks(run):
        return open_report(run).eval_on_selector_all(
            "figure:has([aria-label^=Risk]) .key",
            """keys => Object.fromEntries(keys.map(key => [key.innerText.trim().split(' ')[0],
              [getComputedStyle(key.children[0]).color, key.querySelector('path').outerHTML]]))""",
        )

    few, many = marks(finished_run), marks(cases)
    assert few.items() < many.items()
    assert [len(set(looks)) for looks in zip(*many.values(), strict=True)] == [6, 6]
    assert "scene_risk (answers nothing)" in open_report(cases).inner_text("figcaption")


def test_filters_select_by_outcome_and_combine(cases, open_report):
    page = open_report(cases)
    for tags, wanted in {
        ("wrong",): ["markup", "wrong"],
        ("rescued",): ["rescued"],
        ("disagree",): ["disagree"],
        ("rejected", "right"): ["rejected"],
        ("abstained", "failed"): ["failed", "no plan"],
        ("unread", "withheld", "unplanned"): ["unread"],
    }.items():
        buttons = [page.locator(f"#filters [value={tag}]") for tag in tags]
        for button in buttons:
            button.dispatch_event("click")
        assert listed(page) == wanted
        for button in buttons:
            button.dispatch_event("click")


def test_search_needs_every_word_in_any_case_with_either_apostrophe(cases, open_report):
    page = open_report(cases)
    for words, wanted in {"LEFT what's": ["right"], "it’s": ["right"], "left zeppelin": []}.items():
        page.fill("#search", words)
        assert listed(page) == wanted


def test_it_says_which_question_or_picture_is_missing(run, open_report):
    shutil.rmtree(run.views_dir)
    page = open_report(run, "#q=999")
    assert "no question “999”" in page.inner_text("#unknown")
    first = explained(page, listed(page)[0]).locator(".round").first
    first.locator(".missing").nth(1).wait_for()
    assert all("views/" in text for text in first.locator(".missing").all_inner_texts())
    assert (first.locator("img").count(), page.is_visible("#unknown")) == (0, False)


def test_a_link_opens_an_incorrect_answer_to_its_cause(cases, open_report):
    page = open_report(cases)
    explanation = explained(page, "wrong")
    first = explanation.locator(".round").first
    said = "The far program gave “1” (correct), and its expert favoured “2” (incorrect) with 0.980"
    assert said in page.inner_text(".findings")
    assert first.locator(".passes").inner_text().split() == ["2", *["0.980"] * 4]
    assert first.locator(".threshold").first.get_attribute("style").startswith("left: 90")
    assert (first.locator(".expert").count(), first.locator(".steps").count()) == (3, 1)
    assert first.locator("img").evaluate("view => view.decode().then(() => view.naturalWidth)")
    assert (page.locator(".round[open]").count(), page.locator(".round.unused").count()) == (1, 2)


def test_each_case_is_put_into_words(cases, open_report):
    page = open_report(cases)
    for case, phrases in {
        "right": ["heading 0°", "single_vlm “2”"],
        "failed": ["The near expert failed: timed out", "The best guess is correct"],
        "no plan": ["the manager timed out"],
        "rejected": ["critic rejected", "has not observed", "critic passed"],
        "unread": ["could not read: “wobbly”", "withhold=true: A word was not understood."],
        "no pose": ["no pose was given"],
        "options": ["Options. “1”, “2”"],
        "second truth": ["“1” or “2”", "2 ✓ true"],
        "tolerance": ["within 100%", "2 ✓ true"],
        "other": ["never given as the answer, even when it is past the line"],
        "rounding": ["confidence 0.757", "0.757\t0.757\t0.757"],
    }.items():
        text = explained(page, case).inner_text()
        assert [phrase for phrase in phrases if phrase not in text] == [], text
    assert "true" not in explained(page, "unanswered").inner_text().lower()


def test_the_map_shows_the_poses_and_each_steps_objects_where_they_are(cases, open_report):
    drawn = explained(open_report(cases), "sampled pose").locator(".map").first
    middle = "e => (({x, y, width, height}) => [x + width / 2, -y - height / 2])(e.getBBox())"
    for mark, chair in zip(("cited", "named"), CHAIRS, strict=True):
        assert drawn.locator(f".object.{mark}").evaluate(middle) == pytest.approx(chair.center[:2])
    arrows = drawn.locator(".sampled, .observer").all()
    for arrow, pose in zip(arrows, (*SAMPLE, POSE), strict=True):
        x, y, heading_rad = arrow.evaluate(PLACE)
        assert (x, y) == pytest.approx((pose.x, pose.y), abs=1e-3)
        assert angle_between_deg(math.degrees(heading_rad), pose.heading_deg) < 0.5


def test_the_enlarged_map_labels_a_crowd_without_overlaps(cases, open_report):
    page = open_report(cases, width_px=390)
    explained(page, "right").locator(".enlarge").first.click()
    boxes = page.eval_on_selector_all(
        "dialog[open] text", "texts => texts.map(text => text.getBoundingClientRect().toJSON())"
    )
    assert len(boxes) >= 23
    assert min(box["height"] for box in boxes) > 10
    for a, b in combinations(boxes, 2):
        apart = (a["left"] - b["right"], b["left"] - a["right"])
        assert max(*apart, a["top"] - b["bottom"], b["top"] - a["bottom"]) > -3


def test_markup_in_questions_labels_and_replies_stays_text(cases, open_report):
    page = open_report(cases)
    explanation = explained(page, "markup")
    for place in (".notices", "#kinds", "#usage", "[data-id=markup] summary", ".in-view", ".map"):
        assert MARKUP in page.locator(place).first.text_content()
    assert explanation.locator(".expert").nth(1).text_content().count(MARKUP) >= 4
    assert page.evaluate("[window.ran, document.scripts.length]") == [None, 3]


def test_a_dark_phone_needs_no_sideways_scrolling(cases, open_report):
    page = open_report(cases, width_px=390, theme="dark")
    explained(page, "markup")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 24, 31)"
    right_edges = "cells => cells.map(cell => cell.getBoundingClientRect().right)"
    assert max(page.eval_on_selector_all("#rules-table td, #usage td", right_edges)) <= 390


def test_requests_poses_experts_and_baselines_are_shown(cases, open_report):
    page, metrics = open_report(cases), cases.metrics()
    assert "1,234" in page.inner_text("#usage")
    assert "1 m\t12.3%\t45.6%" in page.inner_text("#poses")
    assert f"far\t{metrics['experts']['far']['accuracy']:.1%}" in page.inner_text("#experts-alone")
    where_wrong = metrics["baselines"]["single_vlm"]["our_accuracy_where_wrong"]
    assert page.inner_text("#baselines").endswith(f"{where_wrong:.1%}")
    assert "its author’s claim" in page.inner_text("#guaranteed")


def test_a_truncated_run_without_answers_shows_decisions_and_no_figures(stored, open_report):
    settings = {"rule": FixedGate(), "fusion": Fusion(name="unscaled"), "withhold": True}
    run = stored(data=Cases(answered=False), backend=Script(), stop_at_acceptance=True, **settings)
    page = open_report(run)
    assert "Nothing was measured" in page.inner_text("#measured")
    assert page.inner_text(".question .badge") == "answered"
    rounds = explained(page, "rescued").locator(".round").all()
    assert [panel.locator(".passes").count() for panel in rounds] == [0, 1]
    assert "no probability can get it answered" in explained(page, "unread").inner_text()


def test_outside_experts_show_beside_ours_or_alone(finished_run, stored, open_report, tmp_path):
    silent, *others = (decision.question_id for decision in finished_run.decisions())
    answers = dict.fromkeys(finished_run.answer_key().answers, "zeppelin") | {silent: None}
    path = tmp_path / "theirs.jsonl"
    path.write_text(
        "\n".join(json.dumps({"question_id": q, "answer": a}) for q, a in answers.items())
    )
    page = open_report(stored(Config.reusing(finished_run.path, outside=[path])))
    scores = explained(page, others[0]).locator(".scores").first
    assert scores.locator("th").all_inner_texts()[1:] == ["Fused", "egocentric", "global", "theirs"]
    assert scores.locator("tr", has_text="zeppelin").locator(".unsaid").count() == 2
    assert "The theirs expert failed: it gave no answer" in explained(page, silent).inner_text()

    data = finished_run.manifest().config["data"]
    page = open_report(
        stored(data=Config().data.model_validate(data), backend=NoBackend(), outside=[path])
    )
    explanation = explained(page, others[0])
    assert "bare answer" in explanation.inner_text()
    assert explanation.locator("img, .map").count() == 0


def test_a_room_that_was_left_out_shows_its_own_threshold(scored, open_report):
    page, decisions = open_report(scored), scored.decisions()
    by_threshold = {decision.reason.split()[-1][:-1]: decision for decision in decisions}
    assert len(by_threshold) > 1
    for threshold, decision in list(by_threshold.items())[:2]:
        words = f"more than {threshold} (the red line, set by all the other scenes)"
        assert words in explained(page, decision.question_id).inner_text()


def test_every_rules_guarantee_is_visible_text(scored, open_report):
    visible = open_report(scored).inner_text("main")
    assert [rule["guarantee"] in visible for rule in scored.metrics()["rules"].values()] == [
        True
    ] * 4


def test_a_long_file_is_sampled_and_renamed_experts_show(
    scored, scores_file, stored, open_report, tmp_path, monkeypatch
):
    monkeypatch.setattr(listing, "MOST_LISTED", 40)
    path = tmp_path / "new_rooms.jsonl"
    path.write_text(scores_file.read_text().replace('"scene_id": "s', '"scene_id": "new'))
    rule = Rule(name="question_risk")
    page = open_report(stored(data=ScoredQuestions(path=path), calibration=scored.path, rule=rule))
    assert "40 of the 600 test questions" in page.inner_text("#sampled")
    by_scene = sorted(range(600), key=lambda n: str(n // 20))
    assert listed(page) == [f"q{n}" for n in by_scene[::15]]
    assert "my_model" in explained(page, "q15").locator(".scores").inner_text()


def test_the_simulation_shows_its_shifted_scenes_and_giving_up(stored, open_report):
    run = stored(
        data=Simulation(development=40, calibration=30, test=20, test_shifted=5),
        acquisition=Acquisition(give_up=True),
        rule=FixedGate(),
    )
    page = open_report(run, "#tags=gave_up")
    assert "shifted questions in 5 scenes" in page.inner_text("#rules_shifted-table caption")
    assert listed(page) == [d.question_id for d in run.decisions() if not d.answer and d.round < 2]
    floor = read_record(run.calibration_path, Calibration).give_up_floors["fixed_gate"][0]
    assert f"below {floor:.3f}, it gives up" in explained(page, listed(page)[0]).inner_text()


def test_a_run_of_format_1_gets_a_report(open_report, tmp_path):
    old = STORED_RUNS / "format_1"
    run = RunFolder(shutil.copytree(old, tmp_path / "old"))
    write_report(run, None, workers=1)
    page, decision = open_report(run), run.decisions()[-1]
    assert listed(page) == [each.question_id for each in run.decisions()]
    assert f"{decision.confidence:.3f}" in explained(page, decision.question_id).inner_text()


def test_fused_probabilities_are_as_fine_as_a_tiny_threshold(stored, open_report, tmp_path):
    rows = [
        {
            "question_id": n,
            "scene_id": f"s{n}",
            "answer": "yes",
            "confidence": 0.9996,
            "truth": "no",
        }
        for n in range(40)
    ]
    (path := tmp_path / "sure.jsonl").write_text("\n".join(map(json.dumps, rows)), "utf-8")
    page = open_report(
        stored(
            data=ScoredQuestions(path=path), fusion=Fusion(name="unscaled"), rule="conformal_sets"
        )
    )
    shown = explained(page, listed(page)[0])
    assert "at least 0.0004" in shown.inner_text()
    assert [text.strip() for text in shown.locator(".fused").all_inner_texts()] == [
        "0.9996",
        "0.0004",
    ]
