"""One question at a time, from Python or `task=ask`."""

from dataclasses import astuple
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from PIL.Image import Image
from pydantic import Field

from tame3d.agents.episode import Episode
from tame3d.backends.recording import Responses
from tame3d.calibration.calibrate import Calibration, calibrate
from tame3d.calibration.deciding import decide
from tame3d.calibration.fusion import Fusion
from tame3d.calibration.grading import grade
from tame3d.calibration.rules import Rule
from tame3d.datasets.copies import find_copies, room_signature
from tame3d.datasets.stored_run import signatures_of
from tame3d.errors import InputError, MismatchError, collect_warnings, warn
from tame3d.geometry.birds_eye import draw_floor_plan
from tame3d.geometry.frames import Pose, WeightedPose
from tame3d.geometry.rasters import geometry_kind
from tame3d.language.vocabulary import is_known_label
from tame3d.pipeline.config import OPTIONS, Agents, checked, option
from tame3d.pipeline.fingerprints import UNNAMED, code_versions, policy_parts
from tame3d.pipeline.rollout import finish_episode, scores_of
from tame3d.pipeline.storing.renewal import renewed
from tame3d.pipeline.transfer import (
    calibration_caveats,
    calibration_of,
    is_current,
    renewal_advice,
    require_applicable,
)
from tame3d.readers.cells import Options, Text
from tame3d.readers.scenes.checks import check_poses, warn_unknown_labels
from tame3d.readers.scenes.files import read_scene
from tame3d.records.checkpoint import Checkpoint
from tame3d.records.decision import Decision
from tame3d.records.hashes import digest, without_operational
from tame3d.records.matching import label_index
from tame3d.records.questions import Question
from tame3d.records.record import JsonObject
from tame3d.records.run_folder import RunFolder
from tame3d.records.splits import room_of
from tame3d.records.trajectory import Round
from tame3d.regimes.instances import PredictedInstances, require_annotated
from tame3d.room.reply import Reply
from tame3d.settings import Settings

if TYPE_CHECKING:
    from tame3d.regimes.localisation.localiser import SceneLocaliser

_UNCALIBRATED = "Uncertified: without a calibration, a forced answer has no guarantee."
_OTHER_REGIME = "Uncertified: the calibration is for poses found from text, not for coordinates."
_SCOPE = "This covers only scenes and questions like those that calibrated it."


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
        seed: int = 17,
    ) -> None:
        checkpoint = checkpoint or (agents.backend.checkpoint if agents else None)
        if calibration and checkpoint:
            raise InputError("a calibration brings its own checkpoint; name only one of them")
        self._seed, self._run = seed, renewed(calibration) if calibration else None
        self._checkpoint = Checkpoint.open(checkpoint) if checkpoint else Checkpoint()
        origin = self._run.manifest() if self._run else self._checkpoint.provenance
        stored = origin.fingerprint_parts
        if self._run and ("outside" in stored or "backend" not in stored):
            raise InputError(
                f"{calibration} calibrates outside experts, which cannot be asked here"
            )
        self._agents = _agents_under(origin.config, agents or Agents())
        if checkpoint and stored.get("code") != code_versions(self._agents.backend):
            raise MismatchError(
                f"{checkpoint} was fitted by another backend or version; train again"
            )
        self._policy = self._agents.policy(stored.get("matching", "plain"))
        self._locates = stored.get("pose", {}).get("name") == "text" and pose in ("oracle", "text")
        if pose == "text" and not self._locates:
            raise InputError("pose=text needs a calibration or checkpoint that was made with it")
        regimes = {
            "pose": _regime("pose", "text" if self._locates else pose, localiser, stored),
            "instances": _regime("instances", instances, detector, stored),
        }
        with collect_warnings() as doubts:
            self._open_scene(Path(scene).expanduser(), regimes["instances"])
            nothing = grade(scores_of([], self._policy))
            self._unsure = calibrate(nothing, nothing, Rule(), Fusion(), seed=seed, withhold=True)
            self._calibration, self._uncertified = self._unsure, _UNCALIBRATED
            if self._run:
                parts = policy_parts(self._agents, self._policy.matching, geometry_kind(self.scene))
                self._take_over(self._run, parts | regimes | {"development": stored["development"]})
        caveats = calibration_caveats(self._run) if self._run else []
        self._guarantee = " ".join([self._calibration.terms().guarantee, _SCOPE, *doubts, *caveats])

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
            checked(_AskArguments, given | {"x": x, "y": y, "heading_deg": heading_deg})
        )
        uncertified = self._uncertified or (
            _OTHER_REGIME if self._locates and x is not None else ""
        )
        calibration = self._calibration.void() if uncertified else self._calibration
        # The run's responses tell a server's backend which model the calibration was made with.
        responses = Responses(earlier=[self._run.replay_dir] if self._run else [])
        with self._agents.backend.open(self._checkpoint.policy_dir, responses) as backend:
            episode = Episode(self.scene, asked, backend, self._policy, self._seed)
            trajectory = finish_episode(episode, None if uncertified else calibration)
        decision = decide(calibration, grade(scores_of([trajectory], self._policy)))[0]
        if uncertified:
            decision = self._without_certificate(decision, trajectory.rounds[-1], uncertified)
        return Reply.of(episode, trajectory, decision, None if uncertified else self._guarantee)

    @cached_property
    def _locator(self) -> "SceneLocaliser":
        from tame3d.regimes.localisation.localiser import Localiser  # slow to import

        assert self._checkpoint.path
        return Localiser.load(self._checkpoint.path).in_scene(self.scene)

    def _open_scene(self, path: Path, instances: JsonObject) -> None:
        self.scene = read_scene(path)
        self._signature = {self.scene.scene_id: room_signature(self.scene)}
        if instances["name"] == "predicted":
            regime = checked(PredictedInstances, instances | {"path": path}, "instances")
            self.scene = regime.filtered(self.scene)
        else:
            require_annotated(self.scene)
        if self._agents.backend.name == "offline":
            warn_unknown_labels((item.label for item in self.scene.objects), is_known_label)

    def _take_over(self, run: RunFolder, parts: JsonObject) -> None:
        require_applicable(run, parts)
        if not is_current(run, self._agents.backend):
            self._uncertified, self._locates = f"Uncertified. {renewal_advice(run)}", False
            return
        self._checkpoint, self._uncertified = Checkpoint.of_run(run), ""
        calibration: Calibration = calibration_of(run)
        self._calibration = calibration.withholding()
        signatures = signatures_of(run) | self._checkpoint.provenance.signatures
        names = {
            self.scene.scene_id,
            *(name for _, name in find_copies(self._signature, signatures)),
        }
        used = [("training", self._checkpoint.scenes), *calibration.scenes.items()]
        for split, scene_ids in reversed(used):
            if set(map(room_of, names)).intersection(map(room_of, scene_ids)):
                warn(
                    f"{self.scene.scene_id} is one of that run's {split} scenes; "
                    "the guarantee is for new ones."
                )
                break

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


def _agents_under(stored: JsonObject, given: Agents) -> Agents:
    """The agents of a stored config, if there is one, but for what the user has stated."""
    if not stored:
        return given
    config = without_operational(stored)  # without endpoints: those are the user's to name
    values = {group: config[group] for group in Agents.model_fields}
    if "backend" not in given.model_fields_set:
        values["backend"] = option("backend", config["backend"] | {"checkpoint": None})
    return checked(
        Agents, values | {group: getattr(given, group) for group in given.model_fields_set}
    )


def _regime(group: str, name: str, identity: str | None, stored: JsonObject) -> JsonObject:
    """The calibration's settings if it has this regime, or else the name alone."""
    if name not in OPTIONS[group]:
        raise InputError(f"{group}={name} is not one of {', '.join(OPTIONS[group])}")
    part = dict(stored[group]) if stored.get(group, {}).get("name") == name else {"name": name}
    return part | ({"identity": identity or f"{UNNAMED}input"} if "identity" in part else {})
