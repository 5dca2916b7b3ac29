"""The options of the `task` group, and `backend=replay`, which only the command line has."""

from pathlib import Path
from typing import Literal

from tame3d.settings import InputPath, Settings


class RunTask(Settings):
    name: Literal["run"] = "run"


class ProbeTask(Settings):
    name: Literal["probe"] = "probe"


class VerifyTask(Settings):
    name: Literal["verify"] = "verify"
    path: InputPath
    runs: InputPath | None = None


class SummarizeTask(Settings):
    name: Literal["summarize"] = "summarize"
    path: InputPath
    output: Path | None = None


class AskTask(Settings):
    name: Literal["ask"] = "ask"
    scene: InputPath
    question: str | None = None
    situation: str = ""
    x: float | None = None
    y: float | None = None
    heading_deg: float | None = None
    floor_plan: bool = False


class Replay(Settings):
    name: Literal["replay"] = "replay"
    source: InputPath
