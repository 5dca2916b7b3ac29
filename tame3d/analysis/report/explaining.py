"""Why a question was answered or not, as the data from which the page's scripts show it."""

from collections.abc import Iterator

import numpy as np

from tame3d.analysis.report.causes import find_cause, pose_error
from tame3d.analysis.report.listing import Listing
from tame3d.analysis.report.pictures import view_name
from tame3d.analysis.report.wording import (
    decimals_to_separate,
    means_truth,
    needed_probability,
    quoted,
)
from tame3d.records.matching import canonical
from tame3d.records.record import JsonObject
from tame3d.records.scores import BARE_ANSWER, Bools

# The keys stand in addresses that readers have shared, so they cannot change.
FILTERS = {
    "wrong": "Answered incorrectly",
    "partly": "Partly correct",
    "right": "Answered correctly",
    "abstained": "Abstained",
    "rescued": "Answered after another look",
    "gave_up": "Gave up early",
    "disagree": "Experts disagree",
    "changed": "Changed by outside models",
    "fixed": "Changed to correct",
    "spoiled": "Changed to incorrect",
    "rejected": "Critic rejected",
    "failed": "An expert failed",
    "unplanned": "No program",
    "withheld": "Not understood",
    "unread": "Unread words",
    "unlisted": "Truth not a candidate",
}

_TRACED = {"observation", "unplanned", "evidence", "verdicts", "explanations", "failures"}


class Explanation:
    """The question in row `q` of a listing."""

    def __init__(self, listing: Listing, q: int) -> None:
        self.listing, self.q, self.key = listing, q, listing.answer_key
        self.scores, self.decision = listing.decisions.scores, listing.decisions[q]
        self.id, self.stop = self.decision.question_id, self.decision.round
        self.question = listing.questions.get(self.id)
        trajectory = listing.trajectories.get(self.id)
        self.traces = trajectory.rounds if trajectory else []  # of the run's own experts
        self.truths = self.key.truths(self.id)
        self.other = int(self.scores.other[q, self.stop])
        self.credit = self.key.credit(self.id, self.decision.forced_answer)
        self.before = listing.before[q] if listing.before else None
        self.cause = find_cause(listing, q)

    def summary(self) -> JsonObject:
        """Return what the list shows, searches and filters."""
        summary = {
            "id": self.id,
            "scene_id": self.decision.scene_id,
            "text": self.question.text if self.question else "",
            "situation": self.question.situation if self.question else "",
            "kind": self.key.kinds.get(self.id),
            "truths": self.truths,
            "answer": self.decision.answer,
            "forced": self.decision.forced_answer,
            "outcome": self._outcome(),
            "tags": self._tags(),
        }
        if self.before and self._is_changed():
            summary["before"] = self.before.forced_answer or "no candidate"
        return summary

    def details(self) -> JsonObject:
        """Return what opening the question shows."""
        rounds = [self._round(r) for r in range(self.scores.reached[self.q].sum())]
        baselines = {name: answers[self.q] for name, answers in self.scores.baselines.items()}
        details = {
            "options": self.question.options if self.question else (),
            "tolerance": self.key.tolerances.get(self.id),
            "verdict": self.credit if self.id in self.key.verdicts else None,
            "baselines": {name: answer for name, answer in baselines.items() if answer},
            "stop": self.stop,
            "reason": self.decision.reason,
            "cause": self.cause,
            "findings": [*self._change(), *self._problems(), *self._expert_answers()],
            "rounds": rounds,
        }
        if not (self.question and self.traces):
            return details
        for shown, trace, source in zip(
            rounds, self.traces, self.listing.view_sources(self.id), strict=True
        ):
            shown["trace"] = trace.model_dump(mode="json", include=_TRACED)
            shown["view"] = view_name(self.decision.scene_id, source)
        pose, true_pose = self.listing.viewpoint(self.id), self.listing.true_poses.get(self.id)
        return details | {
            "pose": pose,
            "has_pose": self.question.pose is not None,
            "true_pose": true_pose,
            "pose_error": true_pose and pose_error(pose, true_pose),
            "pose_sample": [
                (round(each.x, 2), round(each.y, 2), round(each.heading_deg), round(each.weight, 3))
                for each in self.question.pose_sample
            ],
        }

    def _outcome(self) -> str:
        if self.decision.answer is None:
            return "abstained"
        if not self.key.is_graded(self.id):
            return "answered"
        return {0.0: "incorrect", 1.0: "correct"}.get(self.credit, "partial")

    def _is_changed(self) -> bool:
        """Tell whether the outside experts changed the best guess."""
        if self.before is None:
            return False
        guesses = (self.before.forced_answer, self.decision.forced_answer)
        return len({canonical(guess or "", self.key.matching) for guess in guesses}) > 1

    def _favourites(self) -> Bools:
        """Mark, in (E, K), each expert's best candidates among those that it named itself."""
        place = self.q, self.stop
        named = self.scores.listed[place] & ~self.scores.failed[place][:, None]
        named[:, self.other :] = False
        own = np.where(named, self.scores.probabilities[place], -1)
        return np.asarray(named & (own == own.max(axis=-1, keepdims=True)))

    def _tags(self) -> list[str]:
        scores, q, stop, outcome = self.scores, self.q, self.stop, self._outcome()
        favourites = [row for row in self._favourites() if row.any()]
        was_correct = self.before and self.key.is_correct(self.id, self.before.forced_answer)
        holds = {
            "wrong": outcome == "incorrect",
            "partly": outcome == "partial",
            "right": outcome == "correct",
            "abstained": outcome == "abstained",
            "rescued": outcome != "abstained" and stop > 0,
            "gave_up": self.listing.decisions.gave_up[q],
            "disagree": not np.all(favourites, axis=0).any(),
            "changed": self._is_changed(),
            "fixed": self.before and self.credit == 1 and not was_correct,
            "spoiled": was_correct and self.credit < 1,
            "rejected": scores.rejections[q, : stop + 1].any(),
            "failed": scores.failed[q, : stop + 1].any(),
            "unplanned": scores.unplanned[q, stop],
            "withheld": scores.withheld[q, stop],
            "unread": self.traces and self.traces[stop].unread,
            "unlisted": self.truths and self.listing.correct[q, stop, self.other],
        }
        return [tag for tag, is_so in holds.items() if is_so] + [
            *(self.cause.tags if self.cause else ())
        ]

    def _change(self) -> Iterator[str]:
        if self.before and self._is_changed():
            old, new = (self._graded(each.forced_answer) for each in (self.before, self.decision))
            yield f"The outside models changed the best guess from {old} to {new}."

    def _graded(self, answer: str | None) -> str:
        """Quote an answer, with its verdict if the answer key can give one."""
        if answer is None:
            return "none"
        if self.key.is_correct(self.id, answer):
            return f"{quoted(answer)} (correct)"
        if means_truth(self.key, self.id, answer):
            wanted = quoted(*self.truths)
            return f"{quoted(answer)} (the correct meaning, but the benchmark wants {wanted})"
        # A dataset's own scorer has judged the candidates and nothing else.
        judged = self.key.accepted is None or answer in self.scores.labels[self.q]
        return f"{quoted(answer)} (incorrect)" if self.truths and judged else quoted(answer)

    def _problems(self) -> Iterator[str]:
        """Say what went wrong in the stopping round, earliest stage first."""
        trace = self.traces[self.stop] if self.traces else None
        if trace and trace.unread:
            yield f"Words that the manager could not read: {', '.join(map(quoted, trace.unread))}."
        withheld = self.scores.withheld[self.q, self.stop]
        if withheld and withheld != self.decision.reason:
            yield f"Not understood, which stops an answer only with withhold=true: {withheld}"
        if trace and trace.unplanned:
            yield f"The manager wrote no program: {trace.unplanned}"
        failures = zip(self.scores.experts, self.scores.failed[self.q, self.stop], strict=True)
        for expert in (expert for expert, failed in failures if failed):
            cause = trace.failures.get(expert) if trace else None
            yield f"The {expert} expert failed: {cause or 'it gave no answer'}"
        if self.truths and self.other and self.listing.correct[self.q, self.stop, self.other]:
            yield f"No candidate is the true answer, {quoted(*self.truths)}."
        if self.credit == 1 and self.decision.answer is None:
            yield "The best guess is correct, but the rule could not certify it."

    def _expert_answers(self) -> Iterator[str]:
        """Say what each expert itself answered in the stopping round, and what its program gave."""
        place = self.q, self.stop
        for e, favourites in enumerate(self._favourites()):
            expert, labels = self.scores.experts[e], self.scores.labels[place][favourites]
            if not len(labels):
                continue
            probability = self.listing.probabilities[place][e][favourites][0]
            if self.scores.forms.get(expert) == BARE_ANSWER:
                said = f"answered {self._graded(labels[0])}"
            elif len(labels) > 1:
                said = f"could not choose among {len(labels)} candidates, each at {probability:.3f}"
            else:
                said = f"favoured {self._graded(labels[0])} with {probability:.3f}"
            evidence = self.traces[self.stop].evidence.get(expert) if self.traces else None
            if evidence is None:
                yield f"The {expert} expert {said}."
            elif evidence.result is None:
                yield f"The {expert} program had no result, and its expert {said}."
            else:
                result = self._graded(evidence.result)
                yield f"The {expert} program gave {result}, and its expert {said}."

    def _round(self, r: int) -> JsonObject:
        """Return a round's labels, likeliest first, and the threshold that this question met."""
        decisions, calibration, q = self.listing.decisions, self.listing.calibration, self.q
        fused, sets, influence = decisions.fused, decisions.stops.sets, self.listing.influence
        threshold = float(decisions.thresholds[q, 0 if sets is None else r])
        order = (-fused.probabilities[q, r, : fused.other[q, r] + 1]).argsort(kind="stable")
        if sets is None:
            passing = (order == fused.best[q, r]) & (fused.confidence[q, r] > threshold)
        else:
            passing = sets[q, r, order]
        needed = needed_probability(calibration.rule, threshold)
        floors = calibration.give_up_floors.get(calibration.rule, [])
        floor = floors[r] if r < len(floors) and floors[r] else None
        best = fused.best[q, r]
        values = fused.probabilities[q, r, order].tolist()
        decimals = max(
            decimals_to_separate(values, needed),
            decimals_to_separate([fused.confidence[q, r]], floor),
        )
        return {
            "labels": self.scores.labels[q, r, order].tolist(),
            "scores": [
                self._own_scores(r, e, order.tolist()) for e in range(len(self.scores.experts))
            ],
            "failed": self.scores.failed[q, r].tolist(),
            "influence": influence and influence.values[q, r].round(2).tolist(),
            "best": self.scores.labels[q, r, best] if best >= 0 else None,
            "fused": [f"{value:.{decimals}f}" for value in values],
            "passing": passing.tolist(),
            "correct": self.listing.correct[q, r, order].tolist(),
            "withheld": bool(fused.withheld[q, r]),
            "needed": None if needed is None else f"{needed:.{decimals}f}",
            "floor": floor and f"{floor:.{decimals}f}",
        }

    def _own_scores(self, r: int, e: int, order: list[int]) -> list[str | None]:
        """Format an expert's probabilities, with None for the labels that it did not name.

        The fusion shares the expert's `<OTHER>` among those labels; this undoes that.
        """
        if self.scores.failed[self.q, r, e]:
            return [None] * len(order)
        listed, other = self.scores.listed[self.q, r, e], self.scores.other[self.q, r]
        own = self.listing.probabilities[self.q, r, e].copy()
        if self.scores.forms.get(self.scores.experts[e]) == BARE_ANSWER:
            uses_confidence = not self.listing.calibration.pair_model
            said = (f"answered, {own[k]:.3f}" if uses_confidence else "answered" for k in order)
            return [
                text if listed[k] and k != other else None
                for text, k in zip(said, order, strict=True)
            ]
        own[other] += own[:other][~listed[:other]].sum()
        return [f"{own[k]:.3f}" if listed[k] else None for k in order]
