"""Ask one question at a time about one room, from Python or `task=ask`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, replace
from functools import lru_cache, partial
from os import PathLike
from pathlib import Path

from PIL.Image import Image
from pydantic import Field

from tame3d.agents.episode import Episode
from tame3d.backends.offline.source import OfflineSource
from tame3d.backends.recording import Responses
from tame3d.calibration.deciding import decide
from tame3d.calibration.grading import grade
from tame3d.datasets.copies import room_signature
from tame3d.errors import InputError, collect_warnings
from tame3d.geometry.birds_eye import draw_floor_plan
from tame3d.geometry.frames import Pose
from tame3d.geometry.scene import Scene
from tame3d.language.vocabulary import is_known_label
from tame3d.pipeline.config import Agents
from tame3d.pipeline.rollout import finish_episode, scores_of
from tame3d.programs.evidence import Cause
from tame3d.readers.cells import Options, Text
from tame3d.readers.frames.placing import SceneFrames
from tame3d.readers.scenes.checks import check_poses, warn_unknown_labels
from tame3d.readers.scenes.files import SceneFile, require_instances
from tame3d.readers.scenes.object_tables import scene_from_dicts
from tame3d.readers.scenes.reading import SceneReading, select_storey
from tame3d.records.hashes import digest
from tame3d.records.questions import Question
from tame3d.records.trajectory import Trajectory
from tame3d.regimes.instances import PredictedInstances, require_annotated
from tame3d.room.certifying import RoomCertifier
from tame3d.room.guessing import drop_guess, find_cause, program_guess
from tame3d.room.observer import Placement, PoseFinder, pose_from_coordinates
from tame3d.room.reply import Reply
from tame3d.room.suggestions import suggest_question
from tame3d.settings import Settings, validate_settings


class _AskArguments(Settings):
    question: Text = Field(pattern=r"\S")
    situation: Text
    options: Options


class Room:
    """A room to ask questions about, under a finished run's calibration if one is given.

    Args:
        scene: The path of an object table, a RoomPlan export, a labelled point cloud or a ScanNet
            scan's folder; or a list of objects, as dicts with the keys of an object table.
        calibration: A finished run. Its trained experts answer, and its thresholds certify.
        frames: A folder of posed RGB-D frames of the scene. A look then returns a photograph.
        checkpoint: Trained experts without a calibration, so that no reply is certified.
        pose: The regime that your poses belong to, such as `predicted`.
        instances: `oracle` for annotated objects or `predicted` for a detector's. By default,
            objects with scores are a detector's.
        localiser: The name of your localiser, as the calibration's `pose.identity` gives it.
        detector: The name of your detector, as the calibration's `instances.identity` gives it.
        agents: Settings such as a model server. What it omits is the calibration's.
        assume_exchangeable: State that this room is like the calibration's rooms, although they
            are another kind of data.
        seed: Seeds every random choice, so that a question always gets the same reply.

    Attributes:
        scene: The objects that are known.

    Raises:
        Tame3DError: If a file cannot be read, or the settings contradict the calibration's.

    Example:
        >>> room = Room("examples/scenes/kitchen.json")
        >>> room.ask("How many stoves are there?").forced_answer
        '1'
    """

    def __init__(
        self,
        scene: str | Path | Iterable[Mapping[str, object]],
        calibration: str | Path | None = None,
        *,
        frames: str | Path | None = None,
        checkpoint: str | Path | None = None,
        pose: str = "oracle",
        instances: str | None = None,
        localiser: str | None = None,
        detector: str | None = None,
        agents: Agents | None = None,
        assume_exchangeable: bool = False,
        seed: int = 17,
    ) -> None:
        self._seed = seed
        self._certifier = certifier = RoomCertifier(
            calibration, checkpoint, agents or Agents(), assume_exchangeable, seed
        )
        if pose == "text" and not certifier.was_made_from_text:
            raise InputError("pose=text needs a calibration or checkpoint that was made with it")
        locates = certifier.has_localiser and pose in ("oracle", "text")
        self._finder = PoseFinder(certifier.checkpoint.path if locates else None)
        self._storey = lru_cache(maxsize=8)(select_storey)
        with collect_warnings() as self._warnings:
            reading = _read(scene)
            given = reading.scene
            require_instances(given)
            has_scores = any(item.score not in (None, 1) for item in given.objects)
            instances = instances or ("predicted" if has_scores else "oracle")
            regimes = certifier.regimes(pose, instances, localiser, detector)
            self.scene = _apply_regime(given, regimes["instances"])
            if frames:
                self.scene = SceneFrames.open(Path(frames).expanduser(), reading).attach(self.scene)
            if isinstance(certifier.agents.backend, OfflineSource):
                warn_unknown_labels((item.label for item in self.scene.objects), is_known_label)
        self._data = certifier.describe(self.scene, room_signature(given), regimes)
        self._reasons = certifier.reasons(self._data)

    def ask(
        self,
        question: str,
        x: float | None = None,
        y: float | None = None,
        heading_deg: float | None = None,
        situation: str = "",
        *,
        options: Sequence[str] = (),
        storey: int | None = None,
    ) -> Reply:
        """Answer a question, or say why there is no answer.

        Args:
            question: The question, in English unless a model server is the backend.
            x: The observer's position in metres, in the scene's frame. Many questions need none.
            y: The other coordinate of that position.
            heading_deg: The direction that the observer faces, counter-clockwise from +x.
            situation: A sentence in place of coordinates, such as "I am on the sofa, facing the
                TV". Without a trained localiser, the reply is then uncertified.
            options: If given, the answer is one of them.
            storey: The storey to ask about. By default an observer is on the lowest, and a
                question without a pose is about the whole building.

        Returns:
            The reply. Its `answer` is None unless it is certified; see `forced_answer`.

        Raises:
            Tame3DError: If the question is empty, or the pose is incomplete or outside the room.

        Example:
            >>> room = Room("examples/scenes/kitchen.json")
            >>> reply = room.ask("What is on my left?", situation="I am at the sink.")
        """
        given = {"question": question, "situation": situation, "options": options}
        asked = validate_settings(_AskArguments, given)
        pose = pose_from_coordinates(x, y, heading_deg)
        is_placed = pose or asked.situation or storey is not None
        scene = self._storey(self.scene, storey) if is_placed else self.scene
        if pose:
            check_poses(scene, {"the observer": pose})
        placement = self._finder.place(scene, pose, asked.situation, asked.question)
        notes = []
        if scene is not self.scene and storey is None:
            notes.append("This is about the lowest storey; give storey to choose another.")
        return self._reply(scene, _make_question(scene, asked, placement), placement, notes)

    def locate(self, situation: str, storey: int | None = None) -> Pose:
        """Return the pose that `ask` takes from a situation.

        Args:
            situation: A sentence such as "I am on the sofa, facing the TV".
            storey: The observer's storey, by default the lowest.

        Returns:
            The position in metres and the heading in degrees.

        Raises:
            Tame3DError: If the sentence does not settle the pose. The message says why.

        Example:
            >>> pose = Room("examples/scenes/kitchen.json").locate("I am at the sink.")
        """
        placement = self._finder.place(self._storey(self.scene, storey), None, situation, "")
        if placement.pose is None:
            raise InputError(placement.problem)
        return placement.pose

    def floor_plan(self, storey: int | None = None) -> Image:
        """Draw the room on a grid of coordinates, for choosing a pose.

        Args:
            storey: The storey to draw, by default the lowest.

        Returns:
            A Pillow image.

        Raises:
            Tame3DError: If there is no such storey.

        Example:
            >>> Room("examples/scenes/kitchen.json").floor_plan().size
            (1000, 1000)
        """
        return draw_floor_plan(self._storey(self.scene, storey))

    def _reply(
        self, scene: Scene, question: Question, placement: Placement, notes: list[str]
    ) -> Reply:
        certifier, reasons = self._certifier, self._reasons
        source, policy, policy_dir = (
            certifier.agents.backend,
            certifier.policy,
            certifier.checkpoint.policy_dir,
        )
        if placement.source:
            reasons = certifier.reasons(replace(self._data, pose_source=placement.source))
        calibration = certifier.calibration(reasons)
        is_untrained = source.name == "offline" and not policy_dir
        with source.open(policy_dir, certifier.open_responses()) as backend:
            episode = Episode(scene, question, backend, policy, self._seed)
            if is_untrained and reasons and not scene.photographs:  # no look can change the result
                ids = question.model_dump(include={"question_id", "scene_id"})
                trajectory = Trajectory(**ids, rounds=[next(iter(episode))], truncated=True)
            else:
                trajectory = finish_episode(episode, None if reasons else calibration)
        last = trajectory.rounds[-1]
        decision = decide(calibration, grade(scores_of([trajectory], policy)))[0]
        if reasons:
            uncertified = {"prediction_set": None, "reason": calibration.why_uncertified}
            decision = decision.model_copy(update=uncertified)
        # Without a calibration, nothing says how far to trust a model against plain geometry.
        if reasons and (
            source.name == "offline" or (source.local_part and not certifier.is_calibrated)
        ):
            plain = program_guess(decision, last, policy.matching)
            # Untrained experts add only noise, and a learned prior never overrides plain geometry.
            if is_untrained or (plain.forced_answer and policy.conventions == "everyday"):
                decision = plain
        if cause := find_cause(decision, last):
            if cause.kind == "needs_pose":
                cause = replace(cause, message=f"{cause.message} {placement.problem}")
            decision = drop_guess(decision, cause)
        elif certifier.is_calibrated and decision.answer is None:
            notes.append(decision.reason)
        return Reply(
            decision,
            guarantee=None if reasons else certifier.guarantee(self._warnings),
            cause=cause,
            pose=placement.pose,
            notes=(*(f'Read "{typed}" as "{read}".' for typed, read in last.corrections), *notes),
            trajectory=trajectory,
            _episode=episode,
            _suggest=partial(self._suggest, scene, question),
        )

    def _suggest(self, scene: Scene, question: Question, cause: Cause) -> str | None:
        """Try rewordings with the offline grammar, so that no server or camera is called."""

        def is_answered(text: str) -> bool:
            reworded = question.model_copy(update={"text": text, "options": ()})
            with OfflineSource().open(None, Responses()) as backend:
                episode = Episode(scene, reworded, backend, self._certifier.policy, self._seed)
                first = next(iter(episode))
            evidence = first.evidence.get("global")
            return bool(evidence and evidence.result and not first.withheld)

        return suggest_question(question.text, cause, scene, is_answered)


def _read(scene: str | Path | Iterable[Mapping[str, object]]) -> SceneReading:
    if isinstance(scene, str | PathLike):
        return SceneFile.at(Path(scene).expanduser()).read(cache_dir=None)
    return SceneReading(scene_from_dicts("objects", scene))


def _apply_regime(scene: Scene, instances: Mapping[str, object]) -> Scene:
    """Drop a detector's weak and duplicate boxes, or check that the objects are annotations."""
    if instances["name"] != "predicted":
        require_annotated(scene)
        return scene
    settings = {**instances, "path": Path()}
    return validate_settings(PredictedInstances, settings, "instances").filtered(scene)


def _make_question(scene: Scene, asked: _AskArguments, placement: Placement) -> Question:
    place = astuple(placement.pose) if placement.pose else ()
    return Question(
        question_id=digest([asked.question, asked.situation, *place])[:16],  # it seeds the episode
        scene_id=scene.scene_id,
        text=asked.question,
        situation=asked.situation,
        pose=placement.pose,
        pose_sample=placement.sample,
        options=asked.options,
    )
