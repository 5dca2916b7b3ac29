"""Run one question's episode for as long as looking helps, and turn it into a reply."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from tame3d.agents.acquisition import FullTurn, covers_all_directions
from tame3d.agents.episode import Episode
from tame3d.agents.exploring import LiveCamera
from tame3d.backends.offline.source import OfflineSource
from tame3d.backends.recording import Responses
from tame3d.geometry.scene import Scene
from tame3d.pipeline.applicability import NewData
from tame3d.pipeline.rollout import decide_one, finish_episode
from tame3d.programs.evidence import Cause
from tame3d.records.decision import Decision
from tame3d.records.questions import Question
from tame3d.records.sqa3d_scoring import question_type
from tame3d.records.trajectory import Round, Trajectory
from tame3d.room.certifying import RoomCertifier
from tame3d.room.guessing import drop_guess, find_cause, program_guess, program_result
from tame3d.room.observer import Placement
from tame3d.room.reply import Reply
from tame3d.room.robot import RobotCamera, recall
from tame3d.room.suggestions import suggest_question

_NO_POSE = "The calibration was made by looking around from a pose, so give one."
_NO_CAMERA = "The calibration was made by looking around, so give look= as well."
_MOVED = "The camera moved to another place, and the calibration's only turned."
_PHOTOGRAPHS = "The model was shown photographs, and the calibration's were renderings."
_SCORED = "The camera's objects have scores, and the calibration's were annotations."
_SEEN_SO_FAR = "This rests on what was seen from here; something may still be hidden."
_NOT_SEEN = "What has been seen so far does not settle it."


class Answerer:
    """Answers questions with a room's backend, under its calibration where that applies."""

    def __init__(
        self, certifier: RoomCertifier, data: NewData, warnings: Sequence[str], seed: int
    ) -> None:
        self._certifier, self._data, self._warnings, self._seed = certifier, data, warnings, seed
        self._reasons = certifier.reasons(data)
        self._source, self._policy = certifier.agents.backend, certifier.policy
        self._policy_dir = certifier.checkpoint.policy_dir
        self._responses = certifier.open_responses()
        self._is_offline = self._source.name == "offline"
        self._numbers: dict[str, int] = {}  # of the distinct questions so far, by id

    def reply(
        self,
        scene: Scene,
        question: Question,
        placement: Placement,
        notes: list[str],
        *,
        complete: bool,
        robot: RobotCamera | None,
    ) -> Reply:
        """Answer a question about `scene`, which is all that is known if it is not `complete`."""
        certifier, reasons = self._certifier, self._reasons
        number = self._numbers.setdefault(question.question_id, len(self._numbers) + 1)
        if placement.source or (certifier.depends_on_question and not reasons):
            data = replace(
                self._data,
                pose_source=placement.source,
                question_kind=question_type(question.text),
                question_number=number,
            )
            reasons = certifier.reasons(data)
        if not (complete or robot or reasons):
            reasons = [_NO_CAMERA]
        if self._policy.explored and not (placement.pose or reasons):
            reasons = [_NO_POSE]
        episode, rounds = self._run(scene, question, complete, robot, may_certify=not reasons)
        if robot:
            scene, reasons = robot.known, reasons or self._reasons_after_looking(robot)
            if reasons and (closing := self._conclude_from_seen(scene, question, rounds)):
                rounds, notes = [*rounds[:-1], closing], [*notes, _SEEN_SO_FAR]
        trajectory, last = self._record(question, rounds), rounds[-1]
        decision = self._decide(question, rounds, reasons, complete)
        if cause := find_cause(decision, last):
            if cause.kind == "needs_pose":
                cause = replace(cause, message=f"{cause.message} {placement.problem}")
            elif not complete and cause.kind in ("missing", "no_result"):
                cause = replace(cause, message=_NOT_SEEN)
            decision = drop_guess(decision, cause)
        elif certifier.is_calibrated and decision.answer is None:
            notes = [*notes, decision.reason]
        return Reply(
            decision,
            guarantee=None if reasons else certifier.guarantee(self._warnings),
            cause=cause,
            pose=placement.pose,
            notes=(*_describe_corrections(last, cause), *notes),
            trajectory=trajectory,
            _scene=scene,
            _episode=episode,
            _photographed=robot.photographed
            if robot
            else range(len(rounds) if scene.photographs else 0),
            _suggest=partial(self._suggest, scene, question, complete),
        )

    def _run(
        self,
        scene: Scene,
        question: Question,
        complete: bool,
        robot: RobotCamera | None,
        may_certify: bool,
    ) -> tuple[Episode, list[Round]]:
        policy, camera = self._policy, robot or self._stand_in_camera(scene, complete)
        if robot and may_certify:  # the calibration's episodes began with an empty map
            scene = replace(scene, objects=())
        elif robot:
            # The spare looks are for a camera that misses the heading that it is asked for.
            settings = {"budget": FullTurn.count_views(policy.camera) + 1}
            if self._certifier.has_stated_budget:
                settings = policy.acquisition.model_dump()
            policy = replace(policy, acquisition=FullTurn.model_validate(settings))
        only_programs = self._is_offline and not (self._policy_dir or policy.explored)
        with self._source.open(self._policy_dir, self._responses) as backend:
            episode = Episode(scene, question, backend, policy, self._seed, camera)
            if may_certify:
                finish_episode(
                    episode, self._certifier.calibration(()), question_type(question.text)
                )
            elif robot:
                _run_until(episode, self._is_done_looking)
            elif not complete or (only_programs and not scene.photographs):
                next(iter(episode))  # no further look can change the result
            else:
                finish_episode(episode)
        return episode, episode.rounds

    def _stand_in_camera(self, scene: Scene, complete: bool) -> LiveCamera | None:
        return None if complete else partial(recall, scene, self._policy.camera)

    def _is_done_looking(self, rounds: Sequence[Round]) -> bool:
        last = rounds[-1]
        is_hopeless = self._is_offline and not last.programs
        is_ambiguous = bool(last.cause and last.cause.kind == "ambiguous")
        return bool(program_result(last)) or is_hopeless or is_ambiguous or self._saw_all(rounds)

    def _saw_all(self, rounds: Sequence[Round]) -> bool:
        turns_deg = [each.observation.turn_deg for each in rounds if each.observation]
        return covers_all_directions(turns_deg, self._policy.camera)

    def _conclude_from_seen(
        self, scene: Scene, question: Question, rounds: Sequence[Round]
    ) -> Round | None:
        """After a full turn, count and rank what was seen. An absence is still not concluded."""
        if not self._is_offline or program_result(rounds[-1]) or not self._saw_all(rounds):
            return None
        closing = self._try_offline(replace(scene, listed_labels=()), question, complete=True)
        if program_result(closing) in (None, "no", "0") or not closing.evidence["global"].cited:
            return None
        return closing.model_copy(update={"observation": rounds[-1].observation})

    def _reasons_after_looking(self, robot: RobotCamera) -> list[str]:
        """Return the ways in which the looks differed from those of the calibration."""
        is_scored = any(item.score not in (None, 1) for item in robot.known.objects)
        differences = {
            _MOVED: robot.has_moved,
            _PHOTOGRAPHS: self._source.remote and robot.photographed,
            _SCORED: is_scored and self._data.fingerprint_parts["instances"]["name"] != "predicted",
        }
        return [reason for reason, applies in differences.items() if applies]

    def _decide(
        self, question: Question, rounds: list[Round], reasons: Sequence[str], complete: bool
    ) -> Decision:
        calibration, policy = self._certifier.calibration(reasons), self._policy
        # An uncertified robot may have looked more often than the calibration allows for.
        scored = self._record(question, rounds[-policy.acquisition.budget - 1 :])
        decision = decide_one(calibration, scored, policy, question_type(question.text))[0]
        if not reasons:
            return decision
        uncertified = {"prediction_set": None, "reason": calibration.why_uncertified}
        decision = decision.model_copy(update=uncertified | {"round": len(rounds) - 1})
        plain = program_guess(decision, rounds[-1], policy.matching)
        if self._is_offline and not (self._policy_dir and complete):
            return plain  # beyond their program, these experts would only guess
        # Neither a learned prior nor an uncalibrated model overrides plain geometry.
        is_hybrid = self._source.local_part and not self._certifier.is_calibrated
        is_plain = plain.forced_answer and policy.conventions == "everyday"
        return plain if is_plain and (self._is_offline or is_hybrid) else decision

    def _record(self, question: Question, rounds: list[Round]) -> Trajectory:
        return Trajectory(
            question_id=question.question_id,
            scene_id=question.scene_id,
            rounds=rounds,
            truncated=len(rounds) <= self._policy.acquisition.budget,
        )

    def _try_offline(self, scene: Scene, question: Question, complete: bool) -> Round:
        """Run one round with the offline grammar, which calls no server and no camera."""
        policy = replace(self._policy, explored=False, independent_experts=())
        camera = self._stand_in_camera(scene, complete)
        with OfflineSource().open(None, Responses()) as backend:
            return next(iter(Episode(scene, question, backend, policy, self._seed, camera)))

    def _suggest(
        self, scene: Scene, question: Question, complete: bool, cause: Cause
    ) -> str | None:
        def is_answered(text: str) -> bool:
            reworded = question.model_copy(update={"text": text, "options": ()})
            return bool(program_result(self._try_offline(scene, reworded, complete)))

        return suggest_question(question.text, cause, scene, is_answered)


def _describe_corrections(last: Round, cause: Cause | None) -> list[str]:
    """Describe each spelling correction, unless doubt about it is why there is no answer."""
    made = [pair for pair in last.corrections if not (cause and f'"{pair[0]}"' in cause.message)]
    return [f'Read "{typed}" as "{read}".' for typed, read in made]


def _run_until(episode: Episode, is_done: Callable[[Sequence[Round]], bool]) -> None:
    for _ in episode:
        if is_done(episode.rounds):
            return
