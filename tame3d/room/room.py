"""Ask one question at a time about one room, from Python or `task=ask`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple
from functools import lru_cache
from os import PathLike
from pathlib import Path

from PIL.Image import Image
from pydantic import Field

from tame3d.agents.exploring import Map
from tame3d.backends.offline.source import OfflineSource
from tame3d.datasets.copies import room_signature
from tame3d.errors import InputError, collect_warnings
from tame3d.geometry.birds_eye import draw_floor_plan
from tame3d.geometry.frames import Pose
from tame3d.geometry.scene import Scene
from tame3d.language.situation import find_nouns
from tame3d.language.vocabulary import is_known_label
from tame3d.pipeline.config import Agents
from tame3d.programs.labels import SUBKIND, affinity
from tame3d.readers.cells import Options, Text
from tame3d.readers.frames.placing import SceneFrames
from tame3d.readers.scenes.checks import check_poses, check_scene, warn_unknown_labels
from tame3d.readers.scenes.files import SceneFile, require_instances
from tame3d.readers.scenes.object_tables import scene_from_dicts
from tame3d.readers.scenes.reading import (
    SceneReading,
    lower_scene,
    select_storey,
    shift_floor_to_zero,
)
from tame3d.records.hashes import digest
from tame3d.records.questions import Question
from tame3d.regimes.instances import PredictedInstances, require_annotated
from tame3d.room.answering import Answerer
from tame3d.room.certifying import RoomCertifier
from tame3d.room.observer import Placement, PoseFinder, pose_from_coordinates
from tame3d.room.reply import Reply
from tame3d.room.robot import Look, RobotCamera
from tame3d.room.situation import split_situation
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
        complete: False if the objects are only those seen so far. The list may then be empty, and
            `ask` takes a `look` function.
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
        complete: bool = True,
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
        agents, self._complete = agents or Agents(), complete
        if not complete:
            if frames:
                raise InputError("frames need a complete room; a look function can return images")
            agents = agents.model_copy(update={"map": Map(name="explored")})
        certifier = RoomCertifier(calibration, checkpoint, agents, assume_exchangeable, seed)
        if pose == "text" and not certifier.was_made_from_text:
            raise InputError("pose=text needs a calibration or checkpoint that was made with it")
        locates = certifier.has_localiser and pose in ("oracle", "text")
        self._finder = PoseFinder(certifier.checkpoint.path if locates else None)
        self._storey = lru_cache(maxsize=8)(select_storey)
        with collect_warnings() as warnings:
            reading = _read(scene, complete)
            given, self._floor_z = reading.scene, reading.floor_z
            has_scores = any(item.score not in (None, 1) for item in given.objects)
            instances = instances or ("predicted" if has_scores else "oracle")
            regimes = certifier.regimes(pose, instances, localiser, detector)
            self._instances = regimes["instances"]
            self.scene = _apply_regime(given, self._instances)
            if frames:
                self.scene = SceneFrames.open(Path(frames).expanduser(), reading).attach(self.scene)
            if isinstance(certifier.agents.backend, OfflineSource):
                warn_unknown_labels((item.label for item in self.scene.objects), is_known_label)
        data = certifier.describe(self.scene, room_signature(given), regimes)
        self._answerer, self._camera = (
            Answerer(certifier, data, warnings, seed),
            certifier.policy.camera,
        )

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
        look: Look | None = None,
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
            look: In a room that is not complete, a function `look(x, y, heading_deg)` that
                returns the objects seen from there, as dicts in the room's frame. Equal ids are
                one object. It may instead return a dict with `objects`, an `image` and the `pose`
                that it reached. It is called until the question is settled.

        Returns:
            The reply. Its `answer` is None unless it is certified; see `forced_answer`.

        Raises:
            Tame3DError: If the question is empty, the pose is incomplete or outside the room, or
                `look` fails. The room keeps what it has seen.

        Example:
            >>> room = Room("examples/scenes/kitchen.json")
            >>> reply = room.ask("What is on my left?", situation="I am at the sink.")
        """
        given = {"question": question, "situation": situation, "options": options}
        asked = validate_settings(_AskArguments, given)
        pose = pose_from_coordinates(x, y, heading_deg)
        is_placed = pose or asked.situation or storey is not None
        scene = self._storey(self.scene, storey) if is_placed else self.scene
        if pose and self._complete:
            check_poses(scene, {"the observer": pose})
        placement = self._finder.place(scene, pose, asked.situation, asked.question)
        notes = []
        if scene is not self.scene and storey is None:
            notes.append("This is about the lowest storey; give storey to choose another.")
        if look is not None and self._complete:
            raise InputError("look needs a room that was opened with complete=False")
        if look is not None and not placement.pose:
            raise InputError(f"look needs a pose. {placement.problem}")
        robot = (
            None if look is None else RobotCamera(look, self.scene, self._camera, self._select_seen)
        )
        try:
            reply = self._answerer.reply(
                scene,
                _make_question(scene, asked, placement),
                placement,
                notes,
                complete=self._complete,
                robot=robot,
            )
        finally:
            if robot:
                self.scene = robot.known
        if not is_placed and reply.cause and reply.cause.kind == "needs_pose":
            said, rest = split_situation(asked.question)
            if said and rest:
                return self.ask(rest, situation=said, options=options)
            if (storey := _storey_named(scene, asked.question)) is not None:
                return self.ask(question, options=options, storey=storey)
        return reply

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

    def _select_seen(self, seen: Scene) -> Scene:
        """Move a look's boxes as the room's were, and drop weak and duplicate detections."""
        seen = lower_scene(seen, self._floor_z)
        if not any(item.score is not None for item in seen.objects):
            return seen
        is_predicted = self._instances["name"] == "predicted"
        return _apply_regime(seen, self._instances if is_predicted else {"name": "predicted"})


def _read(scene: str | Path | Iterable[Mapping[str, object]], complete: bool) -> SceneReading:
    if isinstance(scene, str | PathLike):
        reading = SceneFile.at(Path(scene).expanduser()).read(cache_dir=None)
        require_instances(reading.scene)
        return reading
    if isinstance(scene, Mapping) or not isinstance(scene, Iterable):
        raise InputError(f"a room is a path or a list of objects; got {scene!r:.60}")
    reading = SceneReading(scene_from_dicts("room", scene))
    if not complete:  # too little may be known to check, and later looks share its frame
        return reading
    if not reading.scene.objects:
        raise InputError("the list has no objects; to start from nothing, say complete=False")
    check_scene(reading.scene, "the list of objects")
    return shift_floor_to_zero(reading)


def _apply_regime(scene: Scene, instances: Mapping[str, object]) -> Scene:
    """Drop a detector's weak and duplicate boxes, or check that the objects are annotations."""
    if instances["name"] != "predicted":
        if scene.objects:
            require_annotated(scene)
        return scene
    settings = {**instances, "path": Path()}
    return validate_settings(PredictedInstances, settings, "instances").filtered(scene)


def _storey_named(scene: Scene, question: str) -> int | None:
    """Return the storey of "the sofa", if all that the question names is on that one alone."""
    if len({item.storey for item in scene.objects}) < 2:
        return None
    nouns = find_nouns(question, frozenset(item.label for item in scene.objects))
    storeys = {
        item.storey
        for item in scene.objects
        if any(affinity(each.noun.value, item.label) >= SUBKIND for each in nouns)
    }
    return storeys.pop() if len(storeys) == 1 else None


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
