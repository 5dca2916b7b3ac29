"""Each test question as the page tells it: a line for the list, and its rounds."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

import numpy as np

from tame3d.analysis.report.pictures import view_name
from tame3d.analysis.report.weighing import Weighing
from tame3d.geometry.frames import Pose
from tame3d.records.decision import Decision
from tame3d.records.matching import Matching, label_index, matches
from tame3d.records.questions import Question
from tame3d.records.record import JsonObject
from tame3d.records.trajectory import EXPERTS, Expert, Round, Trajectory

FILTERS = {
    "wrong": "Wrong and accepted",
    "right": "Right and accepted",
    "abstained": "Abstained",
    "rescued": "Rescued by acquisition",
    "disagree": "Experts disagree",
    "rejected": "Critic rejected",
    "failed": "An expert failed",
    "unplanned": "No program",
    "unlisted": "Truth not a candidate",
}


@dataclass(frozen=True)
class Story:
    question: Question | None  # the simulation's have no text, pose or scene
    trajectory: Trajectory
    decision: Decision
    weighings: Sequence[Weighing]
    truth: str | None
    kind: str | None
    matching: Matching

    def entry(self) -> JsonObject:
        """What the list shows, searches and filters."""
        return {
            "id": self.decision.question_id,
            "scene_id": self.decision.scene_id,
            "text": self.question.text if self.question else "",
            "situation": self.question.situation if self.question else "",
            "kind": self.kind,
            "truth": self.truth,
            "answer": self.decision.answer,
            "forced": self.decision.forced_answer,
            "outcome": self._outcome(),
            "tags": self._tags(),
        }

    def account(self) -> JsonObject:
        """What opening the question shows."""
        return {
            "pose": asdict(self.question.pose) if self.question and self.question.pose else None,
            "stop": self.decision.round,
            "reason": self.decision.reason,
            "findings": list(self._findings()),
            "rounds": [self._round(number) for number in range(len(self.trajectory.rounds))],
        }

    def view_pose(self, played: Round) -> Pose | None:
        if self.question and self.question.pose and played.observation:
            return self.question.pose.turned(played.observation.turn_deg)
        return None

    @property
    def _last(self) -> Round:
        return self.trajectory.rounds[self.decision.round]

    def _is_true(self, answer: str | None) -> bool:
        return self.truth is not None and matches(answer, self.truth, self.matching)

    def _truth_index(self, played: Round) -> int | None:
        if self.truth is None:
            return None
        return label_index(self.truth, played.candidates, self.matching)

    def _outcome(self) -> str:
        if self.decision.answer is None:
            return "abstained"
        if self.truth is None:
            return "answered"
        return "right" if self._is_true(self.decision.answer) else "wrong"

    def _tags(self) -> list[str]:
        outcome, last = self._outcome(), self._last
        used = self.trajectory.rounds[: self.decision.round + 1]
        verdicts = [v for played in used for given in played.verdicts.values() for v in given]
        holds = {
            outcome: True,
            "rescued": outcome in ("right", "answered") and self.decision.round > 0,
            "disagree": _experts_disagree(last),
            "rejected": not all(verdict.accepted for verdict in verdicts),
            "failed": any(played.failures for played in used),
            "unplanned": bool(last.unplanned),
            "unlisted": self._truth_index(last) == len(last.candidates) - 1,
        }
        return [tag for tag, is_so in holds.items() if is_so]

    def _findings(self) -> Iterator[str]:
        """Facts of the stopping round that point to the cause of a miss, earliest stage first."""
        last, truth = self._last, self._truth_index(self._last)
        if last.unplanned:
            yield f"The manager wrote no program: {last.unplanned}"
        for expert, failure in last.failures.items():
            yield f"The {expert} expert failed: {failure}"
        if truth is None or self._outcome() == "right":
            return
        if truth == len(last.candidates) - 1:
            yield f"The true answer, “{self.truth}”, was not among the candidates."
        for expert in EXPERTS:
            if expert not in last.failures:
                yield self._expert_finding(last, expert, truth)
        if self._is_true(self.decision.forced_answer):
            yield "The forced answer is right, but the rule could not certify it."

    def _expert_finding(self, last: Round, expert: Expert, truth: int) -> str:
        scores = last.scores[expert]
        best = int(np.argmax(scores))
        leaning = f"favoured “{last.candidates[best]}” ({scores[best]:.2f})"
        if best != truth:
            leaning += f" over the truth ({scores[truth]:.2f})"
        if expert not in last.evidence:
            return f"The {expert} expert {leaning}."
        result = last.evidence[expert].result
        verdict = "right" if self._is_true(result) else "wrong"
        gave = "had no result" if result is None else f"gave “{result}”, which is {verdict}"
        return f"The {expert} program {gave}; its expert {leaning}."

    def _round(self, number: int) -> JsonObject:
        played, weighing = self.trajectory.rounds[number], self.weighings[number]
        pose = self.view_pose(played)
        return played.model_dump(exclude={"programs", "scores"}) | {
            "number": number,
            "scores": {expert: _rounded(played.scores[expert]) for expert in EXPERTS},
            "fused": weighing.fused,
            "passing": weighing.passing,
            "truth": self._truth_index(played),
            "view": view_name(self.decision.scene_id, pose) if pose else None,
        }


def _experts_disagree(played: Round) -> bool:
    """No label is a favourite of both. Uniform scores favour every label."""
    first, second = (played.scores[expert] for expert in EXPERTS)
    return (max(first), max(second)) not in zip(first, second, strict=True)


def _rounded(scores: Sequence[float]) -> list[float]:
    return [round(score, 4) for score in scores]
