"""The likely cause of an incorrect best guess.

The question's program is run again with one input at a time set to the truth. The input that
makes it give the true answer is the cause. If none does, an error that bears on the answer is
named as part of the cause.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product

from pydantic import ValidationError

from tame3d.analysis.report.detections import DetectionErrors
from tame3d.analysis.report.listing import Listing
from tame3d.analysis.report.wording import means_truth, quoted
from tame3d.geometry.frames import Pose, angle_between_deg
from tame3d.geometry.scene import SceneObject
from tame3d.language.meanings import meaning
from tame3d.programs.checker import check
from tame3d.programs.evidence import Evidence
from tame3d.programs.graph import Detect, Program
from tame3d.programs.interpreter import execute
from tame3d.programs.labels import BROADER, affinity
from tame3d.programs.world import World
from tame3d.records.decision import Decision

CAUSES = {
    "pose": "Wrong pose",
    "unseen": "Not yet seen",
    "missed": "Missed object",
    "spurious": "Spurious object",
    "mislabelled": "Mislabelled object",
    "boxes": "Several or inexact detections",
    "wording": "Same meaning, other word",
    "overruled": "Correct program overruled",
    "program": "Program gives another answer",
    "no_result": "No program or no result",
}
_MOST_NAMED = 4
_FAR_M, _FAR_DEG = 1.0, 30.0  # beyond which SQA3D counts a pose as wrong


@dataclass(frozen=True)
class Cause:
    """Why a best guess is incorrect."""

    tags: tuple[str, ...]  # keys of `CAUSES`
    sentence: str
    object_ids: tuple[str, ...] = ()  # of the objects that the sentence names


@dataclass(frozen=True)
class _Repair:
    """A scene's objects with one kind of error corrected."""

    tag: str
    objects: tuple[SceneObject, ...]
    changed: Mapping[SceneObject, str]  # with their names
    phrase: str  # `{}` stands for the names of the changed objects that matter

    def describe(self, blamed: Iterable[SceneObject]) -> tuple[str, tuple[str, ...]]:
        """Return a sentence on the first few of some changed objects, and their ids."""
        named = list(blamed)[:_MOST_NAMED]
        names = ", ".join(dict.fromkeys(self.changed[item] for item in named))
        return self.phrase.format(names), tuple(item.id for item in named)


def pose_error(used: Pose, true: Pose) -> str:
    """Say how far one pose is from another."""
    return "{:.2f} m and {:.0f}°".format(*_offsets(used, true))


def _offsets(used: Pose, true: Pose) -> tuple[float, float]:
    off_deg = float(angle_between_deg(used.heading_deg, true.heading_deg))
    return math.hypot(used.x - true.x, used.y - true.y), off_deg


def find_cause(listing: Listing, q: int) -> Cause | None:
    """Explain the best guess in row `q`, if it is incorrect and the run recorded enough."""
    decision, key = listing.decisions[q], listing.answer_key
    asked, guess = decision.question_id, decision.forced_answer
    if not key.truths(asked) or key.is_correct(asked, guess):
        return None
    if means_truth(key, asked, guess):
        wanted = f"the benchmark wants {quoted(*key.truths(asked))}"
        return Cause(("wording",), f"{quoted(guess)} has the correct meaning, but {wanted}.")
    if asked not in listing.trajectories:
        return None
    trace = listing.trajectories[asked].rounds[decision.round]
    if not trace.evidence:
        return Cause(
            ("no_result",), "There is no program, so the experts had no geometry to go by."
        )
    expert = "global" if "global" in trace.evidence else next(iter(trace.evidence))
    if means_truth(key, asked, trace.evidence[expert].result):
        return Cause(
            ("overruled",), "The program was correct, but the scores favoured another answer."
        )
    try:
        program = Program.model_validate(trace.programs.get(expert))
    except ValidationError:  # an earlier release wrote it
        return None
    if check(program):
        return None
    case = _Case(listing, decision, program, trace.evidence[expert])
    return case.sufficient_cause() or case.partial_cause() or case.remaining_cause()


class _Case:
    """A question whose program missed the true answer, to be run again on corrected inputs."""

    def __init__(
        self, listing: Listing, decision: Decision, program: Program, recorded: Evidence
    ) -> None:
        self.listing, self.decision, self.program, self.recorded = (
            listing,
            decision,
            program,
            recorded,
        )
        self.pose = listing.viewpoint(decision.question_id)
        self.true_pose = listing.true_poses.get(decision.question_id)
        self.objects = listing.scenes[decision.scene_id].objects
        errors = listing.detections.get(decision.scene_id)
        self.repairs = list(_repairs(self.objects, errors)) if errors else []
        # On an explored map, this differs from what was recorded.
        self.on_whole_room = self._run(self.objects, self.pose)
        self.of_pose = (
            f"The pose is {pose_error(self.pose, self.true_pose)} off." if self.true_pose else ""
        )

    def sufficient_cause(self) -> Cause | None:
        """Find the smallest correction of the pose and the objects that gives the true answer."""
        if gives := self._gives_truth(self.on_whole_room):
            if not self.listing.is_explored:  # the interpreter has changed since the run
                return None
            return Cause(("unseen",), f"The looks had not shown enough. On the whole room {gives}")
        if self.true_pose and (gives := self._gives_truth(self._run(self.objects, self.true_pose))):
            return Cause(("pose",), f"{self.of_pose} From the true pose {gives}")
        for pose, repair in product(filter(None, (self.pose, self.true_pose)), self.repairs):
            evidence = self._run(repair.objects, pose)
            if gives := self._gives_truth(evidence):
                cited = {*self.on_whole_room.cited, *evidence.cited}
                blamed = [item for item in repair.changed if item.id in cited]
                text, ids = repair.describe(blamed or self._asked_about(repair) or repair.changed)
                if pose == self.pose:
                    return Cause((repair.tag,), f"{text} With that corrected, {gives}", ids)
                return Cause(
                    ("pose", repair.tag), f"{self.of_pose} {text} With both corrected, {gives}", ids
                )
        return None

    def partial_cause(self) -> Cause | None:
        """Find an error that bears on the answer, although correcting it is not enough."""
        if self.true_pose:
            off_m, off_deg = _offsets(self.pose, self.true_pose)
            result = self._run(self.objects, self.true_pose).result
            if (off_m > _FAR_M or off_deg > _FAR_DEG) and result != self.on_whole_room.result:
                return Cause(("pose",), f"{self.of_pose} {_not_enough(result)}")
        for repair in self.repairs:
            if blamed := self._asked_about(repair):
                result = self._run(repair.objects, self.pose).result
                if result != self.on_whole_room.result or repair.tag == self._miscount():
                    text, ids = repair.describe(blamed)
                    return Cause((repair.tag,), f"{text} {_not_enough(result)}", ids)
        return None

    def remaining_cause(self) -> Cause:
        known = {
            "the whole room": self.listing.is_explored,
            "the true pose": self.true_pose,
            "the annotated objects": self.repairs,
        }
        tried = " and ".join(name for name, value in known.items() if value)
        even = f", and misses the true answer even with {tried}" if tried else ""
        if self.recorded.result is None:
            return Cause(("no_result",), f"The program had no result{even}.")
        return Cause(
            ("program",),
            f"The program gave {quoted(self.recorded.result)}{even}. "
            "It may misread the question, or boxes may not show the answer.",
        )

    def _run(self, objects: tuple[SceneObject, ...], pose: Pose) -> Evidence:
        world = World(
            objects, pose, self.listing.camera, complete=True, everyday=self.listing.everyday
        )
        return execute(self.program, world)

    def _gives_truth(self, evidence: Evidence) -> str | None:
        """Say that the program gives the true answer, if it does."""
        if means_truth(self.listing.answer_key, self.decision.question_id, evidence.result):
            return f"the program gives {quoted(evidence.result)}."
        return None

    def _asked_about(self, repair: _Repair) -> list[SceneObject]:
        """Select the changed objects that are of a kind that the program looks for."""
        detects = (node for node in self.program.nodes if isinstance(node, Detect))
        wanted = [label for node in detects for label in node.labels]
        return [
            item
            for item in repair.changed
            if any(affinity(label, item.label) >= BROADER for label in wanted)
        ]

    def _miscount(self) -> str | None:
        """Name the kind of error that would move a count from the truth to the best guess."""
        truth = self.listing.answer_key.answers[self.decision.question_id]
        guessed, true = (meaning(each or "?") for each in (self.decision.forced_answer, truth))
        if guessed.isdecimal() and true.isdecimal():
            return "missed" if int(guessed) < int(true) else "spurious"
        return None


def _not_enough(result: str | None) -> str:
    gives = "has no result" if result is None else f"gives {quoted(result)}"
    return f"That is only part of the cause: with it corrected, the program {gives}."


def _repairs(objects: tuple[SceneObject, ...], errors: DetectionErrors) -> Iterator[_Repair]:
    """Yield the detections with each kind of error corrected, and last the annotations."""
    if errors.missed:
        names = {item: f"the {item.label}" for item in errors.missed}
        yield _Repair("missed", (*objects, *errors.missed), names, "The detector missed {}.")
    if errors.spurious:
        names = {item: f"{item.label} #{item.id}" for item in errors.spurious}
        real = tuple(item for item in objects if item not in names)
        yield _Repair("spurious", real, names, "The annotations have nothing for {}.")
    if labels := errors.true_labels:
        names = {
            item: f"the {labels[item.id]} for {item.label} #{item.id}"
            for item in objects
            if item.id in labels
        }
        relabelled = tuple(replace(item, label=labels.get(item.id, item.label)) for item in objects)
        yield _Repair("mislabelled", relabelled, names, "The detector took {}.")
    phrase = "The detections differ from the annotations in shape, in colour, or in several ways."
    yield _Repair("boxes", errors.annotated, {}, phrase)
