import math
import shutil

import pytest

from tame3d.analysis.report.page import write_report
from tame3d.geometry.frames import angle_between_deg
from tame3d.records.storage import read_json, write_json, write_lines
from tests.report.rewriting import UNSURE, YES, one_of_each, rejection, rewrite, scored

MARKUP = "</script><script>window.ran = 1</script><!--<script><img src=x onerror='window.ran = 1'>"


def listed(page):
    return page.locator(".question").evaluate_all("rows => rows.map(row => row.dataset.id)")


def opened_first(page):
    page.locator(".question > summary").first.click()
    page.wait_for_selector(".scores")
    return page.locator(".account")


def test_the_result_comes_first_and_is_labelled(finished_run, open_report):
    page, metrics = open_report(finished_run), finished_run.metrics()
    assert "simulated" in page.inner_text(".evidence")
    assert metrics["caveats"][0] in page.inner_text(".notices")
    assert metrics["guarantee"] in page.inner_text("#guaranteed")
    assert f"{metrics['test']['answer_rate']:.1%}\nAnswer rate" in page.inner_text("#measured")
    assert page.locator("#rules-table code").all_inner_texts() == list(metrics["rules"])
    assert metrics["rules"]["selective_risk"]["guarantee"] in page.inner_text("#resplits")
    assert page.locator(".chart").count() == 2


def test_filters_select_by_outcome_and_combine(run, open_report):
    ids, page = one_of_each(run), open_report(run)
    for tags, names in {
        ("wrong",): ["wrong"],
        ("abstained",): ["disagree", "failed"],
        ("rescued",): ["rescued"],
        ("disagree",): ["disagree"],
        ("rejected",): ["right"],
        ("abstained", "failed"): ["failed"],
    }.items():
        page.reload()
        for tag in tags:
            page.click(f"#filters [value={tag}]")
        assert listed(page) == [ids[name] for name in names]


def test_search_needs_every_word_in_any_case(finished_run, open_report):
    page, wanted = open_report(finished_run), finished_run.decisions()[5].question_id
    text = next(q.text for q in finished_run.questions() if q.question_id == wanted)
    page.fill("#search", f"{text.upper()} {wanted}")
    assert listed(page) == [wanted]
    page.fill("#search", f"{wanted} zeppelin")
    assert page.inner_text("#count") == "0 of 12 questions"


def test_a_link_opens_a_wrong_answer_to_its_cause(run, open_report):
    page = open_report(run, f"#q={one_of_each(run)['wrong']}")
    first = page.locator(".round").first
    assert "favoured “no” (0.98) over the truth (0.01)" in page.inner_text(".findings")
    assert first.locator(".passes").inner_text().split() == ["no", "0.980", "0.980", "0.980"]
    assert first.locator(".threshold").first.get_attribute("style").startswith("left: 30")
    assert first.locator(".steps").count() == 2
    assert first.locator("img").evaluate("view => view.decode().then(() => view.naturalWidth)")
    assert (page.locator(".round[open]").count(), page.locator(".round.unused").count()) == (1, 2)


def test_the_map_shows_the_observer_and_the_cited_objects_where_they_are(run, open_report):
    found = next(t for t in run.trajectories("test") if t.rounds[0].evidence["global"].cited)
    pose = next(q.pose for q in run.questions() if q.question_id == found.question_id)
    cited = found.rounds[0].evidence["global"].cited[0]
    item = next(item for item in run.scene(found.scene_id).objects if item.id == cited)
    drawn = open_report(run, f"#q={found.question_id}").locator(".map").first
    footprint = drawn.locator(".object.cited", has_text=f"{item.id} {item.label}").first
    middle = "e => (({x, y, width, height}) => [x + width / 2, -y - height / 2])(e.getBBox())"
    assert footprint.evaluate(middle) == pytest.approx(item.center[:2], abs=0.01)
    placing = (
        "e => (m => [m.e, -m.f, Math.atan2(-m.b, m.a)])(e.transform.baseVal.consolidate().matrix)"
    )
    x, y, heading_rad = drawn.locator(".observer").evaluate(placing)
    assert (x, y) == pytest.approx((pose.x, pose.y), abs=1e-3)
    assert angle_between_deg(math.degrees(heading_rad), pose.heading_deg) < 0.01


def test_markup_in_questions_labels_and_replies_stays_text(run, open_report):
    found = next(run.trajectories("test"))
    asked = [q.model_copy(update={"text": MARKUP, "situation": MARKUP}) for q in run.questions()]
    write_lines(run.questions_path, asked, "")
    scene = read_json(run.scene_path(found.scene_id))
    scene["objects"] = [item | {"label": MARKUP} for item in scene["objects"]]
    write_json(run.scene_path(found.scene_id), scene)
    write_json(
        run.answers_path, read_json(run.answers_path) | {"kinds": {found.question_id: MARKUP}}
    )
    write_json(run.manifest_path, read_json(run.manifest_path) | {"caveats": [MARKUP]})
    replies = {"verdicts": rejection(MARKUP), "explanations": {"global": f"{MARKUP}\n\u2028"}}
    found = scored(found, *[(YES, YES)] * 3, candidates=[MARKUP, "no", "<OTHER>"], **replies)
    rewrite(run, [found], {found.question_id: "no"})
    page = open_report(run)
    opened_first(page)
    for place in (".notices", "#kinds", ".question summary", "figcaption:has(span:not(.key))"):
        assert MARKUP in page.locator(place).first.text_content()
    assert page.locator(".expert").nth(1).text_content().count(MARKUP) >= 4
    assert page.evaluate("[window.ran, document.scripts.length]") == [None, 3]


def test_a_run_without_answers_shows_decisions_and_no_figures(run, open_report):
    rewrite(run, [scored(next(run.trajectories("test")), *[(YES, YES)] * 3)], {})
    page = open_report(run)
    assert "Nothing was measured" in page.inner_text("#measured")
    assert page.inner_text(".question .badge") == "answered"
    assert "true" not in opened_first(page).locator(".scores").first.inner_text()


def test_a_truncated_run_under_a_gate_shows_its_own_rule_and_rounds(run, open_report):
    found = scored(next(run.trajectories("test")), (UNSURE, UNSURE), (YES, YES))
    rewrite(run, [found], {found.question_id: "yes"}, "scene_risk", [0.9])
    page = open_report(run)
    assert page.locator("#rules-table code").all_inner_texts() == ["scene_risk"]
    rounds = opened_first(page).locator(".round").all()
    assert [panel.locator(".passes").count() for panel in rounds] == [0, 1]


def test_an_infinite_threshold_is_named_and_not_drawn(run, open_report):
    found = scored(next(run.trajectories("test")), *[(YES, YES)] * 3)
    rewrite(run, [found], {found.question_id: "yes"}, thresholds=[None] * 3)
    account = opened_first(open_report(run))
    assert "The forced answer is right" in account.inner_text()
    assert "The threshold is infinite" in account.inner_text()
    assert account.locator(".threshold").count() == 0


def test_questions_without_text_open_to_their_scores(run, open_report):
    shutil.rmtree(run.views_dir)
    run.questions_path.write_text("", encoding="utf-8")
    write_report(run, None, workers=1)
    account = opened_first(open_report(run))
    assert (account.locator(".scores").count(), account.locator("img").count()) == (3, 0)


def test_a_phone_needs_no_sideways_scrolling(finished_run, open_report):
    page = open_report(finished_run)
    page.set_viewport_size({"width": 375, "height": 700})
    opened_first(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
