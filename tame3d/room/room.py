"""One question at a time, from Python or `task=ask`."""

from dataclasses import astuple, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from PIL.Image import Image
from pydantic import Field

from tame3d.agents.episode import Episode
from tame3d.calibration.deciding import decide
from tame3d.calibration.grading import grade
from tame3d.datasets.copies import room_signature
from tame3d.errors import InputError, collect_warnings
from tame3d.geometry.birds_eye import draw_floor_plan
from tame3d.geometry.frames import Pose, WeightedPose
from tame3d.language.vocabulary import is_known_label
from tame3d.pipeline.config import Agents
from tame3d.pipeline.rollout import finish_episode, scores_of
from tame3d.readers.cells import Options, Text
from tame3d.readers.scenes.checks import check_poses, warn_unknown_labels
from tame3d.readers.scenes.files import read_scene
from tame3d.records.decision import Decision
from tame3d.records.hashes import digest
from tame3d.records.matching import label_index
from tame3d.records.questions import Question
from tame3d.records.record import JsonObject
from tame3d.records.trajectory import Round
from tame3d.regimes.instances import PredictedInstances, require_annotated
from tame3d.room.certifying import RoomCertifier
from tame3d.room.reply import Reply
from tame3d.settings import Settings, validate_settings

if TYPE_CHECKING:
    from tame3d.regimes.localisation.localiser import SceneLocaliser


class _AskArguments(Settings):
    question: Text = Field(pattern=r"\S")
    situation: Text
    options: Options
    x: float | None
    y: float | None
    heading_deg: float | None


class Room:
    """A scene to ask questions in, under a finished run's calibration if one is given.

    `scene` is an object table, a RoomPlan export, a labelled point cloud or a ScanNet scan's
    folder. `checkpoint` gives fitted experts without a calibration. `pose` and `instances` name
    the regimes that your poses and objects belong to, which must be the calibration's; `localiser`
    and `detector` are their identities. `agents` is needed only to name a server; what it omits is
    the calibration's.
    """

    def __init__(
        self,
        scene: str | Path,
        calibration: str | Path | None = None,
        *,
        checkpoint: str | Path | None = None,
        pose: str = "oracle",
        instances: str = "oracle",
        localiser: str | None = None,
        detector: str | None = None,
        agents: Agents | None = None,
        assume_exchangeable: bool = False,
        seed: int = 17,
    ) -> None:
        self._seed = seed
        self._certifier = RoomCertifier(
            calibration, checkpoint, agents or Agents(), assume_exchangeable, seed
        )
        self._agents, self._policy = self._certifier.agents, self._certifier.policy
        self._checkpoint = self._certifier.checkpoint
        self._locates = self._certifier.has_localiser and pose in ("oracle", "text")
        if pose == "text" and not self._certifier.was_made_from_text:
            raise InputError("pose=text needs a calibration or checkpoint that was made with it")
        regimes = self._certifier.regimes(pose, instances, localiser, detector)
        with collect_warnings() as self._warnings:
            self._open_scene(Path(scene).expanduser(), regimes["instances"])
        self._data = self._certifier.describe(self.scene, self._signature, regimes)
        self._reasons = self._certifier.reasons(self._data)

    def floor_plan(self) -> Image:
        """Draw a gridded plan with coordinates and headings, for choosing a pose."""
        return draw_floor_plan(self.scene)

    def ask(
        self,
        question: str,
        x: float | None = None,
        y: float | None = None,
        heading_deg: float | None = None,
        situation: str = "",
        *,
        options: list[str] | tuple[str, ...] = (),
    ) -> Reply:
        """Answer a question, or say why not.

        `x` and `y` are metres in the scene's frame, and the heading is counter-clockwise from +x.
        Without them the pose is found from `situation`, if the calibration or checkpoint has a
        localiser; many questions need none. With `options`, the answer is one of them.
        """
        given = {"question": question, "situation": situation, "options": options}
        asked = self._question(
            validate_settings(_AskArguments, given | {"x": x, "y": y, "heading_deg": heading_deg})
        )
        reasons = self._reasons
        if self._locates and x is not None:
            reasons = self._certifier.reasons(
                replace(self._data, pose_source="given as coordinates")
            )
        calibration = self._certifier.calibration(reasons)
        responses = self._certifier.open_responses()
        with self._agents.backend.open(self._checkpoint.policy_dir, responses) as backend:
            episode = Episode(self.scene, asked, backend, self._policy, self._seed)
            trajectory = finish_episode(episode, None if reasons else calibration)
        decision = decide(calibration, grade(scores_of([trajectory], self._policy)))[0]
        if reasons:
            last = trajectory.rounds[-1]
            decision = self._without_certificate(decision, last, calibration.why_uncertified)
        guarantee = None if reasons else self._certifier.guarantee(self._warnings)
        return Reply.of(episode, trajectory, decision, guarantee)

    @cached_property
    def _locator(self) -> "SceneLocaliser":
        from tame3d.regimes.localisation.localiser import Localiser  # slow to import

        assert self._checkpoint.path
        return Localiser.load(self._checkpoint.path).in_scene(self.scene)

    def _open_scene(self, path: Path, instances: JsonObject) -> None:
        self.scene = read_scene(path)
        self._signature = room_signature(self.scene)
        if instances["name"] == "predicted":
            regime = validate_settings(PredictedInstances, instances | {"path": path}, "instances")
            self.scene = regime.filtered(self.scene)
        else:
            require_annotated(self.scene)
        if self._agents.backend.name == "offline":
            warn_unknown_labels((item.label for item in self.scene.objects), is_known_label)

    def _question(self, asked: _AskArguments) -> Question:
        place, pose, sample = (
            (asked.x, asked.y, asked.heading_deg),
            None,
            tuple[WeightedPose, ...](),
        )
        if asked.x is not None and asked.y is not None and asked.heading_deg is not None:
            pose = Pose(asked.x, asked.y, asked.heading_deg % 360)
            check_poses(self.scene, {"the observer": pose})
        elif place != (None, None, None):
            raise InputError("a pose needs all of x, y and heading_deg")
        elif self._locates and self._locator.landmarks(asked.situation):
            posterior = self._locator.posterior(asked.situation, asked.question)
            pose, sample = posterior.guesses()[0], posterior.sample()
        return Question(
            # It seeds the episode, so the same question gets the same reply.
            question_id=digest([asked.question, asked.situation, *(astuple(pose) if pose else ())])[
                :16
            ],
            scene_id=self.scene.scene_id,
            text=asked.question,
            situation=asked.situation,
            pose=pose,
            pose_sample=sample,
            options=asked.options,
        )

    def _without_certificate(self, decision: Decision, last: Round, why: str) -> Decision:
        """Unfitted offline experts would only guess beyond their program, so its result stands."""
        forced, confidence, reason = (
            decision.forced_answer,
            decision.confidence,
            last.withheld or why,
        )
        if self._agents.backend.name == "offline" and not self._checkpoint.policy_dir:
            evidence = last.evidence.get("global")
            forced = evidence.result if evidence and not last.withheld else None
            confidence = 0.0
            if forced:
                label = label_index(forced, last.candidates, self._policy.matching)
                confidence = last.scores["global"][label]
            elif not last.withheld:
                reason = "The program has no result in this room."
        changes = {"forced_answer": forced, "confidence": confidence, "reason": reason}
        return decision.model_copy(update=changes | {"prediction_set": None})
