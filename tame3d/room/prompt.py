"""An interactive prompt that keeps one room loaded, and the pose between questions."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from PIL.Image import Image

from tame3d.errors import InputError, Tame3DError
from tame3d.geometry.frames import Pose
from tame3d.readers.scenes.cache import default_cache_dir
from tame3d.readers.scenes.checks import check_poses
from tame3d.readers.scenes.reading import select_storey
from tame3d.records.storage import replacing
from tame3d.room.observer import pose_from_coordinates
from tame3d.room.reply import Reply
from tame3d.room.room import Room
from tame3d.room.situation import split_situation

_HELP = """\
Type a question, or say where you are: I am on the sofa, facing the TV.
  /pose X Y HEADING   stand at these coordinates; /pose alone forgets the pose
  /plan               save a floor plan with coordinates
  /picture            save the picture of the last answer
  /details            show the programs and scores behind it
  /quit               leave, as Ctrl-D does"""
_COMMANDS = ("/pose", "/plan", "/picture", "/details", "/help", "/quit")


class Prompt:
    """Reads questions until the input ends, and prints each reply. Pictures go to `folder`."""

    def __init__(
        self, room: Room, folder: Path, pose: Pose | None, situation: str, storey: int | None
    ) -> None:
        self._storey = storey
        self._room, self._folder, self._pose, self._situation = room, folder, pose, situation
        self._last: Reply | None = None

    def run(self) -> None:
        scene = self._room.scene
        print(f"{scene.scene_id}: {len(scene.objects)} objects.\n{_HELP}\n")
        for line in filter(None, map(str.strip, self._read_lines())):
            if line.lower() in ("/quit", "/exit", "quit", "exit"):
                return
            try:
                print(self._respond(line), end="\n\n")
            except Tame3DError as error:
                print(error, end="\n\n")

    def _read_lines(self) -> Iterator[str]:
        if not sys.stdin.isatty():
            yield from sys.stdin
            return
        # These are slow to import, and only a terminal needs them.
        from prompt_toolkit import PromptSession
        from prompt_toolkit.completion import WordCompleter
        from prompt_toolkit.history import FileHistory, History, InMemoryHistory

        history: History = InMemoryHistory()
        with suppress(OSError):  # a read-only home
            (path := default_cache_dir() / "ask_history").parent.mkdir(parents=True, exist_ok=True)
            path.touch(mode=0o600)
            history = FileHistory(path)
        words = [*_COMMANDS, *sorted({item.label for item in self._room.scene.objects})]
        session = PromptSession[str](
            history=history, completer=WordCompleter(words, WORD=True), complete_while_typing=False
        )
        with suppress(EOFError):
            while True:
                with suppress(KeyboardInterrupt):  # Ctrl-C clears the line
                    yield session.prompt("> ")

    def _respond(self, line: str) -> str:
        if line.startswith("/") or line.lower() == "help":
            return self._run_command(*line.lower().replace(",", " ").split())
        situation, rest = split_situation(line)
        if situation:
            try:
                found = self._room.locate(situation, self._storey)
            except InputError:
                if not rest:  # otherwise it may be part of the question: "I am 1.8 m tall."
                    raise
            else:
                self._pose, self._situation, line = None, situation, rest
                if not line:
                    return _describe(found)
        place = asdict(self._pose) if self._pose else {}
        self._last = self._room.ask(line, **place, situation=self._situation, storey=self._storey)
        return str(self._last)

    def _run_command(self, command: str, *arguments: str) -> str:
        if command == "/pose":
            return self._set_pose(arguments)
        if command == "/plan":
            return self._save(self._room.floor_plan(self._storey), "floor_plan.png")
        if command not in ("/picture", "/details"):
            return _HELP
        if self._last is None:
            return "Ask a question first."
        if command == "/details":
            return self._last.details
        return self._save(self._last.picture, "answer.png")

    def _set_pose(self, arguments: tuple[str, ...]) -> str:
        pose = None
        if arguments:
            try:
                x, y, heading_deg = map(float, arguments)
            except ValueError:
                raise InputError("Give x, y and a heading in degrees: /pose 1.5 2 90") from None
            pose = pose_from_coordinates(x, y, heading_deg)
            assert pose
            check_poses(select_storey(self._room.scene, self._storey), {"the observer": pose})
        self._pose, self._situation = pose, ""
        return _describe(pose) if pose else "The pose is forgotten."

    def _save(self, picture: Image, name: str) -> str:
        with replacing(self._folder / name) as partial:
            picture.save(partial, "PNG")
        return f"Saved {self._folder / name}"


def _describe(pose: Pose) -> str:
    return f"You are at x={pose.x:g}, y={pose.y:g}, heading {pose.heading_deg:g}°."
