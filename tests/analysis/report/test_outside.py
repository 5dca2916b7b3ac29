"""Other models beside our experts: what each said, and what they changed."""

import json
import re

import pytest

from tame3d.backends.offline.source import OfflineSource
from tame3d.calibration.calibrate import Calibration
from tame3d.calibration.fusion import Fusion
from tame3d.calibration.grading import grade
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
    column = (
        explained(page, ids[0])
        .locator(".scores")
        .first.locator("tr:not(.weights) [data-label=weak]")
    )
    assert [text for text in column.all_text_contents() if text != "–"] == ["answered"]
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


@pytest.mark.filterwarnings("ignore:invalid value")  # of the padding
def test_the_pulls_shown_add_up_to_the_fused_odds(fused, open_report):
    calibration = read_record(fused.calibration_path, Calibration)
    scores = grade(fused.scores(), fused.answer_key()).in_scenes(fused.splits().scenes["test"])
    model = calibration.pair_model
    constant = model.model_copy(update={"weights": {"constant": model.weights["constant"]}})
    page, labels = open_report(fused), scores.scores.labels[0, 0].tolist()
    figure = explained(page, scores.scores.question_ids[0]).locator("figure:has(.scores)").first
    pulls = [float(text) for text in figure.locator(".weights td").all_inner_texts()[2:]]
    named = re.search("log-odds of “(.*)” against “(.*)”", figure.inner_text()).groups()
    best, rival = (model.logits(scores) - constant.logits(scores))[
        0, 0, [*map(labels.index, named)]
    ]
    assert (len(pulls), sum(pulls)) == (4, pytest.approx(best - rival, abs=0.02))


def test_without_outside_models_each_round_shows_its_weights(alone, stored, open_report):
    run = stored(Config.reusing(alone.path, report=True))
    page, weights = open_report(run), read_record(run.calibration_path, Calibration).weights
    cells = explained(page, listed(page)[0]).locator(".weights").last.locator("td")
    shown = [float(text) for text in cells.all_text_contents()[2:]]
    assert shown == pytest.approx([each[-1] for each in weights.values()], abs=0.005)


@pytest.mark.parametrize("width_px", [320, 700, 1020, 1400])
def test_nothing_is_cut_off_with_four_experts_and_a_wide_font(fused, open_report, width_px):
    page = open_report(fused, width_px=width_px)
    explained(page, listed(page)[0])
    assert cut_off(page) == []
    page.add_style_tag(content=WIDE_FONT)
    assert cut_off(page) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width_px
