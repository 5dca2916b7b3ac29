"""Runs an operation on footprints once for each distinct case among the draws.

Footprints are those of the object table. Draws differ only in which objects are meant and in where
the observer is.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TypeAlias, TypeVar

import numpy as np

from tame3d.programs.draws import Frame, WorldDraws
from tame3d.programs.evidence import Line
from tame3d.programs.floor_plan.layout import Layout, layout_of
from tame3d.programs.relations import heading
from tame3d.programs.values import NO_YES, Note, Objects, Outcome, Viewpoint
from tame3d.programs.world import World

T = TypeVar("T")
Members: TypeAlias = tuple[int, ...]  # indices of objects


@dataclass(frozen=True)
class Case:
    layout: Layout
    sets: tuple[Members, ...]
    origin: complex  # x + iy in the world frame
    forward: complex


@dataclass(frozen=True)
class Finding:
    """The result of one case. Without a result, the sentence says why."""

    result: str | bool | None
    sentence: str
    lines: tuple[Line, ...] = ()
    final: bool = False  # no unseen object could change it


def to_world(world: World, frame: Frame) -> Frame:
    turn = heading(world.pose.heading_deg)
    return Frame(complex(world.pose.x, world.pose.y) + frame.origin * turn, frame.forward * turn)


def for_each_draw(
    find: Callable[[Case], T],
    draws: WorldDraws,
    sets: Sequence[Objects | None],
    viewpoint: Viewpoint | None = None,
) -> list[T | None]:
    """Apply `find` to each draw, or give None where a set is empty. A set of None counts as ()."""
    count, layout = len(draws.slack), layout_of(draws.world.objects)
    defined, poses = np.ones(count, dtype=bool), np.zeros((count, 2), dtype=complex)
    if viewpoint:
        frame = to_world(draws.world, viewpoint.frame)
        defined, poses[:, :1], poses[:, 1:] = (
            defined & viewpoint.defined,
            frame.origin,
            frame.forward,
        )
    columns: list[list[Members]] = []
    for objects in sets:
        if objects:
            defined = defined & objects.defined & objects.nonempty
        rows = objects.members if objects else np.zeros((1, 0))
        members = [tuple(row.nonzero()[0].tolist()) for row in rows]
        columns.append(members * (count // len(members)))
    find_once = cache(find)
    return [
        find_once(Case(layout, tuple(column[draw] for column in columns), *poses[draw].tolist()))
        if defined[draw]
        else None
        for draw in range(count)
    ]


def outcome_of(findings: Sequence[Finding | None], whole: bool) -> Outcome:
    """Gather the draws' findings. `whole` says that nothing relevant is unseen."""
    results = [finding and finding.result for finding in findings]
    texts = [NO_YES[result] if isinstance(result, bool) else result for result in results]
    words = tuple(dict.fromkeys([*NO_YES, *(text for text in texts if isinstance(text, str))]))
    codes = np.array([words.index(text) if text in words else -1 for text in texts], dtype=np.intp)
    settled = np.array([whole or bool(finding and finding.final) for finding in findings])
    note = Note(findings[0].sentence, findings[0].lines) if findings[0] else Note()
    return Outcome(codes, settled & (codes >= 0), words, note)


def as_sentence(text: str) -> str:
    """Add the capital and the full stop, and make `is` agree with a label such as `shoes`."""
    text = re.sub(r"(?<=[^isu\W]s) is\b", " are", re.sub(r"\btv\b", "TV", text))
    return f"{text[:1].upper()}{text[1:]}."
