"""Why a question was answered or not, as the data from which the page's scripts show it."""

from collections.abc import Iterator

from tame3d.analysis.report.listing import Listing
from tame3d.analysis.report.pictures import view_name
from tame3d.analysis.report.thresholds import needed_probability, probability_text
from tame3d.records.record import JsonObject

FILTERS = {
    "wrong": "Wrong and accepted",
    "right": "Right and accepted",
    "abstained": "Abstained",
    "rescued": "Answered after another look",
    "gave_up": "Gave up early",
    "disagree": "Experts disagree",
    "rejected": "Critic rejected",
    "failed": "An expert failed",
    "unplanned": "No program",
    "withheld": "Not understood",
    "unread": "Unread words",
    "unlisted": "Truth not a candidate",
}

_TRACED = ("observation", "unplanned", "evidence", "verdicts", "explanations", "failures")


class Explanation:
    """The question in row `q` of a listing."""

    def __init__(self, listing: Listing, q: int) -> None:
        self.listing, self.q = listing, q
        self.scores, self.decision = listing.decisions.scores, listing.decisions[q]
        self.id, self.stop = self.decision.question_id, self.decision.round
        self.question = listing.questions.get(self.id)
        trajectory = listing.trajectories.get(self.id)
        self.traces = trajectory.rounds if trajectory else []  # of the run's own experts
        self.truths = listing.answer_key.truths(self.id)
        self.other = int(self.scores.other[q, self.stop])
        self.forced_is_right = listing.answer_key.is_correct(self.id, self.decision.forced_answer)

    def summary(self) -> JsonObject:
        """What the list shows, searches and filters."""
        return {
            "id": self.id,
            "scene_id": self.decision.scene_id,
            "text": self.question.text if self.question else "",
            "situation": self.question.situation if self.question else "",
            "kind": self.listing.answer_key.kinds.get(self.id),
            "truths": self.truths,
            "answer": self.decision.answer,
            "forced": self.decision.forced_answer,
            "outcome": self._outcome(),
            "tags": self._tags(),
        }

    def details(self) -> JsonObject:
        """What opening the question shows."""
        rounds = [self._round(r) for r in range(self.scores.reached[self.q].sum())]
        baselines = {name: answers[self.q] for name, answers in self.scores.baselines.items()}
        details = {
            "options": self.question.options if self.question else (),
            "tolerance": self.listing.answer_key.tolerances.get(self.id),
            "baselines": {name: answer for name, answer in baselines.items() if answer},
            "stop": self.stop,
            "reason": self.decision.reason,
            "findings": [*self._faults(), *self._causes_of_a_miss()],
            "rounds": rounds,
        }
        if not (self.question and self.traces):
            return details
        for shown, trace, pose in zip(
            rounds, self.traces, self.listing.view_poses(self.id), strict=True
        ):
            shown["trace"] = {name: getattr(trace, name) for name in _TRACED}
            shown["view"] = view_name(self.decision.scene_id, pose)
        return details | {
            "pose": self.listing.viewpoint(self.id),
            "has_pose": self.question.pose is not None,
            "pose_sample": [
                (round(each.x, 2), round(each.y, 2), round(each.heading_deg), round(each.weight, 3))
                for each in self.question.pose_sample
            ],
        }

    def _outcome(self) -> str:
        if self.decision.answer is None:
            return "abstained"
        if not self.truths:
            return "answered"
        return "right" if self.forced_is_right else "wrong"

    def _tags(self) -> list[str]:
        scores, q, stop, outcome = self.scores, self.q, self.stop, self._outcome()
        heard = self.listing.probabilities[q, stop][~scores.failed[q, stop]]
        favourites = heard == heard.max(axis=-1, keepdims=True)
        holds = {
            outcome: True,
            "rescued": outcome != "abstained" and stop > 0,
            "gave_up": self.listing.decisions.gave_up[q],
            "disagree": not favourites.all(axis=0).any(),
            "rejected": scores.rejections[q, : stop + 1].any(),
            "failed": scores.failed[q, : stop + 1].any(),
            "unplanned": scores.unplanned[q, stop],
            "withheld": scores.withheld[q, stop],
            "unread": self.traces and self.traces[stop].unread,
            "unlisted": self.listing.correct[q, stop, self.other],
        }
        return [tag for tag, is_so in holds.items() if is_so]

    def _faults(self) -> Iterator[str]:
        """What went wrong in the stopping round, earliest stage first."""
        trace = self.traces[self.stop] if self.traces else None
        if trace and trace.unread:
            yield f"Words that the manager could not read: {_quoted(*trace.unread)}."
        withheld = self.scores.withheld[self.q, self.stop]
        if withheld and withheld != self.decision.reason:
            yield f"Not understood, which stops an answer only with withhold=true: {withheld}"
        if trace and trace.unplanned:
            yield f"The manager wrote no program: {trace.unplanned}"
        failures = zip(self.scores.experts, self.scores.failed[self.q, self.stop], strict=True)
        for expert in (expert for expert, failed in failures if failed):
            cause = trace.failures.get(expert) if trace else None
            yield f"The {expert} expert failed: {cause or 'it gave no answer'}"

    def _causes_of_a_miss(self) -> Iterator[str]:
        """Where a known answer that was not given got lost."""
        if not self.truths or self._outcome() == "right" or not self.other:
            return
        if self.listing.correct[self.q, self.stop, self.other]:
            yield f"No candidate is a true answer ({_quoted(*self.truths)})."
        for e, failed in enumerate(self.scores.failed[self.q, self.stop]):
            if not failed:
                yield self._leaning(e)
        if self.forced_is_right:
            yield "The best candidate is right, but the rule could not certify it."

    def _leaning(self, e: int) -> str:
        """What one expert favoured in the stopping round, and what its program gave."""
        expert, place = self.scores.experts[e], (self.q, self.stop)
        probabilities, correct = self.listing.probabilities[place][e], self.listing.correct[place]
        best = probabilities.argmax()
        leaning = f"favoured {_quoted(self.scores.labels[place][best])} ({probabilities[best]:.3f})"
        if not correct[best] and not correct[self.other]:
            leaning += f" over the truth ({probabilities[correct].max():.3f})"
        evidence = self.traces[self.stop].evidence.get(expert) if self.traces else None
        if evidence is None:
            return f"The {expert} expert {leaning}."
        if evidence.result is None:
            return f"The {expert} program had no result; its expert {leaning}."
        key, gave = self.listing.answer_key, f"gave {_quoted(evidence.result)}"
        # A dataset's own scorer has judged the candidates and nothing else.
        if key.accepted is None or evidence.result in self.scores.labels[place]:
            gave += f", which is {'right' if key.is_correct(self.id, evidence.result) else 'wrong'}"
        return f"The {expert} program {gave}; its expert {leaning}."

    def _round(self, r: int) -> JsonObject:
        """A round's labels, likeliest first, against the threshold that this question met."""
        decisions, calibration, q = self.listing.decisions, self.listing.calibration, self.q
        fused, sets = decisions.fused, decisions.stops.sets
        threshold = float(decisions.thresholds[q, 0 if sets is None else r])
        order = (-fused.probabilities[q, r, : fused.other[q, r] + 1]).argsort(kind="stable")
        if sets is None:
            passing = (order == fused.best[q, r]) & (fused.confidence[q, r] > threshold)
        else:
            passing = sets[q, r, order]
        needed = needed_probability(calibration.rule, threshold)
        floors = calibration.give_up_floors.get(calibration.rule, [])
        # Beside a threshold such as 0.0006, three decimals would not show which labels pass.
        fused_text = probability_text if needed and needed < 0.001 else "{:.3f}".format
        return {
            "labels": self.scores.labels[q, r, order].tolist(),
            "scores": [_texts(row) for row in self.listing.probabilities[q, r][:, order].tolist()],
            "listed": self.scores.listed[q, r][:, order].tolist(),
            "failed": self.scores.failed[q, r].tolist(),
            "fused": [fused_text(each) for each in fused.probabilities[q, r, order].tolist()],
            "passing": passing.tolist(),
            "correct": self.listing.correct[q, r, order].tolist(),
            "withheld": bool(fused.withheld[q, r]),
            "needed": None if needed is None else probability_text(needed),
            "floor": probability_text(floors[r]) if r < len(floors) and floors[r] else None,
        }


def _texts(probabilities: list[float]) -> list[str]:
    """Rounded here, and once, so that they agree with the figures in a decision's reason."""
    return [f"{probability:.3f}" for probability in probabilities]


def _quoted(*texts: str) -> str:
    return ", ".join(f"“{text}”" for text in texts)
