"""What running a program shows, and why a question may have no answer."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Step:
    """One node in readable form, such as `n2 = count(n1)`, and its value."""

    text: str
    value: str


@dataclass(frozen=True)
class Line:
    """A measured segment, a path or an outline, to draw on the floor plan."""

    points: tuple[tuple[float, float], ...]  # x and y in the world frame
    label: str = ""


@dataclass(frozen=True)
class Evidence:
    steps: tuple[Step, ...]
    result: str | None  # None when it cannot be known from this world
    cited: tuple[str, ...]  # ids of the objects that the result rests on
    frame: str  # what directions in the result are relative to; "observer" unless transformed
    sentence: str = ""  # what the result rests on; only under the everyday conventions
    lines: tuple[Line, ...] = ()


@dataclass(frozen=True)
class Cause:
    """Why a question gets no answer."""

    kind: Literal[
        "not_understood",
        "other_language",
        "missing",  # the room has no such object
        "not_listed",  # the scan would not have listed it
        "ambiguous",
        "needs_pose",
        "no_result",
    ]
    message: str  # one sentence for the user
    words: tuple[str, ...] = ()  # the words or labels at fault
    candidates: tuple[str, ...] = ()  # ids of the objects that may be meant
