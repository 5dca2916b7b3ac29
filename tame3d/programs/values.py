"""What nodes evaluate to, in every draw at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from tame3d.geometry.frames import Floats
from tame3d.programs.draws import Frame, Indices, Mask
from tame3d.programs.evidence import Line

NO_YES = ("no", "yes")


@dataclass(frozen=True)
class Note:
    """What a value rests on or, if there is no value, why not."""

    sentence: str = ""
    lines: tuple[Line, ...] = ()


@dataclass(frozen=True)
class Objects:
    """A set of objects in each draw."""

    members: Mask  # (draws, objects)
    whole: bool  # nothing unseen could belong to it
    defined: Mask  # (draws,): whatever it was described by, such as an anchor, exists
    deviation: Floats | None = None  # (draws, objects), of the relation that picked the members
    note: Note = Note()  # on the first draw
    is_named: bool = False  # it is "the door", which names one object

    @property
    def nonempty(self) -> Mask:
        return np.asarray(self.members.any(axis=1))


@dataclass(frozen=True)
class Viewpoint:
    """The frame that a transform gives, or the observer's own."""

    frame: Frame
    defined: Mask  # (draws,)
    turn_deg: float | None  # set if it is only a turn of the observer


@dataclass(frozen=True)
class Outcome:
    """A count, or an index into `words`; −1 where there is none. All of shape (draws,)."""

    codes: Indices
    settled: Mask  # no unseen object could change it
    words: Sequence[str] | None = None
    note: Note = Note()  # on the first draw

    def text(self, code: int) -> str | None:
        if code < 0:
            return None
        return str(code) if self.words is None else self.words[code]


Value: TypeAlias = Objects | Viewpoint | Outcome


def truth(holds: Mask, defined: Mask, settled: Mask) -> Outcome:
    """Yes or no in each draw where it is defined."""
    return Outcome(np.where(defined, holds, -1), defined & settled, NO_YES)


def least(cost: Floats, among: Mask, rank: int = 1) -> Mask:
    """Keep each draw's member of least cost, or the `rank`-th least. Ties: the first."""
    if not among.size:
        return among
    for _ in range(rank - 1):
        among = among & ~least(cost, among)
    # Rounded, or the last bit of a rotation would decide between equals.
    first = np.where(among, cost.round(7), np.inf).argmin(axis=1)
    return np.asarray(among & (np.arange(among.shape[1]) == first[:, None]))


def of_member(values: Floats, single: Mask) -> Floats:
    """Return the value of each draw's one member, or 0 without one."""
    return np.asarray(np.where(single, values, 0).sum(axis=1))
