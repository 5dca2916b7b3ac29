"""One question at a time, from Python or `task=ask`."""

import warnings
from collections.abc import Callable
from dataclasses import astuple, dataclass, field
from functools import cached_property
from pathlib import Path

from PIL.Image import Image
from pydantic import Field

from tame3d.agents.episode import Episode
from tame3d.backends.recording import Responses
from tame3d.calibration.calibrate import Calibration, calibrate
from tame3d.calibration.fusion import Fusion
from tame3d.calibration.rules import Rule
from tame3d.calibration.stopping import decide
from tame3d.datasets.cells import Text
from tame3d.datasets.instances import PredictedInstances, require_annotated
from tame3d.datasets.poses import notes_on_poses
from tame3d.datasets.scene_files import read_scene, warn_of
from tame3d.errors import InputError, Tame3DWarning
from tame3d.geometry.birds_eye import draw_floor_plan
from tame3d.geometry.frames import Pose
from tame3d.geometry.rasters import geometry_kind
from tame3d.geometry.scene import Scene
from tame3d.pipeline.episodes import Ending
from tame3d.pipeline.fingerprints import policy_parts
from tame3d.pipeline.inputs import calibration_caveats, open_calibrated, under_calibration
from tame3d.pipeline.job import OPTIONS, Agents, checked, option
from tame3d.records.decision import Decision
from tame3d.records.hashes import decisive, digest
from tame3d.records.matching import Matching
from tame3d.records.questions import AnswerKey, Question
from tame3d.records.record import JsonObject
from tame3d.records.run_folder import RunFolder
from tame3d.records.splits import room_of
from tame3d.records.storage import read_record
from tame3d.records.trajectory import EXPERTS, Trajectory
from tame3d.settings import Settings

_UNCERTIFIED = "Uncertified: without a calibration, a forced answer has no guarantee."
_SCOPE = "This covers only scenes and questions like those that calibrated it."


class _Asked(Settings):
    question: Text = Field(pattern=r"\S")
    situation: Text
    x: float
    y: float
    heading_deg: float


@dataclass(frozen=True)
class Reply:
    """`answer` is certified, or None. `forced_answer` is the best guess, and never certified."""

    answer: str | None
    forced_answer: str | None
    confidence: float
    reason: str
    guarantee: str | None  # None without a calibration
    decision: Decision = field(repr=False)
    trajectory: Trajectory = field(repr=False)  # each round's programs, evidence and scores
    _draw: Callable[[], dict[str, Image]] = field(repr=False)

    @property
    def certified(self) -> bool:
        return self.answer is not None

    @cached_property
    def pictures(self) -> dict[str, Image]:
        """What the experts observed, such as `egocentric_0` and `global_0`, drawn on first use."""
        return self._draw()

    def __str__(self) -> str:
        if self.certified:
            headline = f"Answer: {self.answer}"
        else:
            lead = "No answer. " if self.guarantee else ""
            headline = f"{lead}Forced answer (uncertified): {self.forced_answer or 'none'}"
        lines = [headline, self.reason, *([self.guarantee] if self.guarantee else [])]
        last = self.trajectory.rounds[-1]
        if last.unplanned:
            lines += ["", f"No program: {last.unplanned}"]
        for expert in EXPERTS:
            steps = last.evidence[expert].steps if expert in last.evidence else ()
            lines += ["", f"The {expert} expert:", *(f"  {s.text} -> {s.value}" for s in steps)]
            lines.append(f"  {last.failures.get(expert) or last.explanations.get(expert, '')}")
        return "\n".join(lines)


class Room:
    """A scene to ask questions in, under a finished run's calibration if one is given.

    `scene` is an object table, a labelled point cloud or a ScanNet scan's folder. `pose` and
    `instances` name the regimes that your poses and objects belong to, which must be the
    calibration's. `agents` is needed only to name a server; what it omits is the calibration's.
    """

    def __init__(
        self,
        scene: str | Path,
        calibration: str | Path | None = None,
        *,
        pose: str = "oracle",
        instances: str = "oracle",
        agents: Agents | None = None,
        seed: int = 17,
    ) -> None:
        self._run = open_calibrated(calibration) if calibration else None
        self._seed, self._agents = seed, _agents_under(self._run, agents or Agents())
        stored = self._run.manifest().fingerprint_parts if self._run else {}
        self._matching: Matching = stored.get("matching", "plain")
        regimes = {
            "pose": _regime("pose", pose, stored),
            "instances": _regime("instances", instances, stored),
        }
        path = Path(scene).expanduser()
        self.scene = _under_regime(read_scene(path), path, regimes["instances"])
        self._guarantee: str | None = None
        if self._run is None:
            no_answers = AnswerKey(matching="plain", answers={})
            rounds = self._agents.acquisition.budget + 1
            self._calibration = calibrate(
                [], [], no_answers, Rule(), Fusion(), rounds=rounds, seed=seed
            )
            return
        geometry = geometry_kind(self.scene)
        under_calibration(policy_parts(self._agents, self._matching, geometry) | regimes, self._run)
        self._calibration = read_record(self._run.calibration_path, Calibration)
        promise = self._calibration.chosen_rule.guarantee()
        self._guarantee = " ".join([promise, _SCOPE, *calibration_caveats(self._run)])
        for split, scene_ids in self._calibration.scenes.items():
            if room_of(self.scene.scene_id) in map(room_of, scene_ids):
                message = f"{self.scene.scene_id} is one of that run's {split} scenes"
                warnings.warn(f"{message}; the guarantee is for new ones", Tame3DWarning, 2)

    def floor_plan(self) -> Image:
        """A gridded plan with coordinates and headings, for choosing a pose."""
        return draw_floor_plan(self.scene)

    def ask(
        self, question: str, x: float, y: float, heading_deg: float, situation: str = ""
    ) -> Reply:
        """`x` and `y` are metres in the scene's frame; the heading is counter-clockwise from +x."""
        asked = self._question(
            question=question, situation=situation, x=x, y=y, heading_deg=heading_deg
        )
        run, source = self._run, self._agents.backend
        policy_dir = run.policy_dir if run and run.policy_dir.is_dir() else None
        # The run's responses tell a server's backend which model the calibration was made with.
        with source.open(policy_dir, Responses(earlier=[run.replay_dir] if run else [])) as backend:
            policy = self._agents.policy(self._matching)
            episode = Episode(self.scene, asked, backend, policy, self._seed)
            trajectory = Ending(stop_under=self._calibration).play(episode)
        [decision] = decide(self._calibration, [trajectory])
        if run is None:
            decision = decision.model_copy(update={"reason": _UNCERTIFIED, "prediction_set": None})
        return Reply(
            answer=decision.answer,
            forced_answer=decision.forced_answer,
            confidence=decision.confidence,
            reason=decision.reason,
            guarantee=self._guarantee,
            decision=decision,
            trajectory=trajectory,
            _draw=lambda: {
                f"{expert}_{index}": picture
                for expert in EXPERTS
                for index, picture in enumerate(episode.pictures(expert))
            },
        )

    def _question(self, **given: object) -> Question:
        asked = checked(_Asked, given)
        pose = Pose(asked.x, asked.y, asked.heading_deg % 360)
        warn_of(notes_on_poses(self.scene, {"the observer": pose}))
        return Question(
            # It seeds the episode, so the same question gets the same reply.
            question_id=digest([asked.question, asked.situation, *astuple(pose)])[:16],
            scene_id=self.scene.scene_id,
            text=asked.question,
            situation=asked.situation,
            pose=pose,
        )


def _agents_under(run: RunFolder | None, given: Agents) -> Agents:
    if run is None:
        return given
    config = decisive(run.manifest().config)  # without endpoints: those are the user's to name
    values = {group: config[group] for group in Agents.model_fields}
    if "backend" not in given.model_fields_set:
        values["backend"] = option("backend", config["backend"])
    stated = {group: getattr(given, group) for group in given.model_fields_set}
    return checked(Agents, values | stated)


def _regime(group: str, name: str, stored: JsonObject) -> JsonObject:
    """The calibration's settings if it has this regime, or else the name alone."""
    if name not in OPTIONS[group]:
        raise InputError(f"{group}={name} is not one of {', '.join(OPTIONS[group])}")
    return dict(stored[group]) if stored.get(group, {}).get("name") == name else {"name": name}


def _under_regime(scene: Scene, path: Path, instances: JsonObject) -> Scene:
    if instances["name"] == "predicted":
        return checked(PredictedInstances, instances | {"path": path}, "instances").filtered(scene)
    require_annotated(scene)
    return scene
