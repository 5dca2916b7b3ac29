"""Giving a finished run other trajectories or answers, and concluding it anew."""

from tame3d.analysis.evaluation import evaluate
from tame3d.analysis.report.page import write_report
from tame3d.calibration.calibrate import Calibration
from tame3d.records.storage import read_record, write_json, write_lines
from tame3d.records.trajectory import EXPERTS, Claim, Verdict

YES, NO, UNSURE = [0.98, 0.01, 0.01], [0.01, 0.98, 0.01], [0.49, 0.49, 0.02]


def rewrite(run, trajectories, answers, rule="conformal_sets", thresholds=(0.7, 0.7, 0.7)):
    stored = read_record(run.calibration_path, Calibration)
    changes = {"rule": rule, "thresholds": list(thresholds)}
    calibration = stored.model_copy(update=changes | {"temperatures": dict.fromkeys(EXPERTS, 1.0)})
    key = run.answer_key().model_copy(update={"answers": answers})
    evaluation = evaluate(calibration, {"test": trajectories}, key, seed=0)
    write_json(run.calibration_path, calibration.model_dump(mode="json"))
    write_json(run.answers_path, key.model_dump(mode="json"))
    write_json(run.metrics_path, {"evidence": "constructed"} | evaluation.metrics)
    write_lines(run.trajectories_path("test"), trajectories, "")
    write_lines(run.predictions_path(), evaluation.decisions["test"], "")
    write_report(run, None, workers=1)


def scored(trajectory, *scores, **changes):
    """A yes-or-no question with the given egocentric and global scores in each round."""
    changes = {"candidates": ["yes", "no", "<OTHER>"], "verdicts": {}} | changes
    rounds = [
        played.model_copy(update=changes | {"scores": dict(zip(EXPERTS, pair, strict=True))})
        for played, pair in zip(trajectory.rounds, scores, strict=False)
    ]
    return trajectory.model_copy(update={"rounds": rounds, "truncated": len(rounds) < 3})


def rejection(text):
    claim = Claim(statement=text, program_result=None, cited=(text,), frame="", rationale=text)
    return {"global": [Verdict(claim=claim, accepted=False, reasons=(text,))]}


def one_of_each(run):
    """Five questions whose answer is yes. Returns their ids, by what became of them."""
    stored = run.trajectories("test")
    cases = {
        "right": scored(next(stored), *[(YES, YES)] * 3, verdicts=rejection("no grounds")),
        "wrong": scored(next(stored), *[(NO, NO)] * 3),
        "rescued": scored(next(stored), (UNSURE, UNSURE), (YES, YES), (YES, YES)),
        "disagree": scored(next(stored), *[(YES, NO)] * 3),
        "failed": scored(
            next(stored), *[([1 / 3] * 3,) * 2] * 3, failures=dict.fromkeys(EXPERTS, "timed out")
        ),
    }
    rewrite(run, list(cases.values()), {found.question_id: "yes" for found in cases.values()})
    return {name: found.question_id for name, found in cases.items()}
