"""Other models beside our experts: what each said, and what they changed."""

import json

import pytest

from tame3d.analysis.report.listing import read_listing
from tame3d.backends.offline.source import OfflineSource
from tame3d.calibration.calibrate import Calibration
from tame3d.calibration.fusion import Fusion
from tame3d.datasets.rooms.source import GeneratedRooms
from tame3d.pipeline.config import Config
from tame3d.records.storage import read_record
from tests.analysis.report.reading import cut_off, explained, listed

WIDE_FONT = "body, table, code { font-family: monospace !important; letter-spacing: 0.08em }"


@pytest.fixture(scope="module")
def alone(stored):
    data = GeneratedRooms(development=6, calibration=10, test=3, questions_per_room=4)
    return stored(
        data=data, backend=OfflineSource(learn=False), fusion=Fusion(name="log_pool"), report=False
    )


@pytest.fixture(scope="module")
def fused(alone, stored, tmp_path_factory):
    """Four experts. One model is nearly always correct, and the other nearly never."""
    home, truths = tmp_path_factory.mktemp("models"), alone.answer_key().answers
    tested = [decision.question_id for decision in alone.decisions()]
    models = {
        "a_strong_model_with_a_long_name": truths | dict.fromkeys(tested[::2], "zeppelin"),
        "weak": dict.fromkeys(truths, "banana") | {tested[1]: truths[tested[1]]},
    }
    for name, answers in models.items():
        rows = (json.dumps({"question_id": q, "answer": answer}) for q, answer in answers.items())
        (home / f"{name}.jsonl").write_text("\n".join(rows), "utf-8")
    return stored(Config.reusing(alone.path, outside=sorted(home.iterdir()), report=True))


def test_a_model_of_low_confidence_is_quoted_with_its_own_answer(fused, open_report):
    page, ids = open_report(fused), [decision.question_id for decision in fused.decisions()]
    assert "The weak expert answered “banana” (incorrect)." in explained(page, ids[0]).inner_text()
    column = explained(page, ids[0]).locator(".scores").first.locator("td[data-label=weak]")
    named = [float(text) for text in column.all_inner_texts()[:-1] if text != "–"]
    assert (len(named), sum(named)) == (2, pytest.approx(1, abs=0.002))  # with <OTHER>
    assert fused.decisions()[1].forced_answer == fused.answer_key().answers[ids[1]]
    disagreeing = listed(open_report(fused, "#tags=disagree"))
    assert (ids[0] in disagreeing, ids[1] in disagreeing) == (True, False)


def test_changed_answers_are_listed_with_both_answers(alone, fused, open_report):
    pairs = zip(alone.decisions(), fused.decisions(), strict=True)
    changed = {
        new.question_id: (old.forced_answer, new.forced_answer)
        for old, new in pairs
        if old.forced_answer != new.forced_answer
    }
    page = open_report(fused)
    assert f"changed {len(changed)} best guess" in page.inner_text("#changes")
    page.click("#changes a")
    assert listed(page) == list(changed) != []
    for question_id, (old, new) in changed.items():
        row = page.inner_text(f'[data-id="{question_id}"] summary')
        assert f"{new} · was: {old}" in row


def test_the_weights_shown_are_those_that_the_question_got(fused, open_report):
    decision = fused.decisions()[0]
    row = explained(open_report(fused), decision.question_id).locator(".weights").first
    shown = [float(text) for text in row.locator("td").all_inner_texts()[2:]]
    calibration = read_record(fused.calibration_path, Calibration)
    assert shown == pytest.approx(read_listing(fused, calibration).weights[0, 0], abs=0.005)
    assert len(shown) == 4


@pytest.mark.parametrize("width_px", [320, 700, 1020, 1400])
def test_nothing_is_cut_off_with_four_experts_and_a_wide_font(fused, open_report, width_px):
    page = open_report(fused, width_px=width_px)
    explained(page, listed(page)[0])
    assert cut_off(page) == []
    page.add_style_tag(content=WIDE_FONT)
    assert cut_off(page) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width_px
