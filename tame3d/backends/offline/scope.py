"""The objects of one world, as they bear on one question."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tame3d.backends.offline.grammar import Parse
from tame3d.backends.offline.mentions import Mention
from tame3d.backends.offline.sentence import Sentence
from tame3d.geometry.frames import Floats
from tame3d.programs.draws import BoxDraws, Points, WorldDraws, exact_draw
from tame3d.programs.labels import affinities
from tame3d.programs.relations import DIRECTION_TURNS_DEG, heading, unit
from tame3d.programs.values import Objects, Value


@dataclass(frozen=True)
class Scope:
    """Arrays have one entry an object. Shares are over the noise draws."""

    subject: Mention
    sentence: Sentence
    labels: tuple[str, ...]
    boxes: BoxDraws
    rgb: Floats
    range_m: Floats  # to the closest point
    bearing: Points  # a unit direction
    asked: complex | None  # the unit direction in which the question looks
    presence: Floats  # a detector's doubt lowers it
    kinship: Floats  # how well the label fits the subject's, times presence
    picked: Floats  # the share in which the program takes it for the subject
    fit: Floats  # from 0 to 1, to the relation that describes the subject
    anchored: Floats  # the share in which it is that relation's anchor
    anchor_fit: float

    @property
    def alignment(self) -> Floats:
        """The cosine between each object's bearing and the direction asked about."""
        return (self.bearing * (self.asked or 0j).conjugate()).real

    @classmethod
    def of(cls, reading: Parse, draws: WorldDraws, values: Mapping[str, Value]) -> "Scope":
        nodes = reading.draft.nodes if reading.draft else ()
        node = next(node for node in nodes if node.id == reading.match.node)
        found, anchor = values[node.id], values.get(vars(node).get("anchor") or "")
        exact, subject = exact_draw(draws.world), reading.match.subject or Mention()
        presence, asked_deg = _shares(draws.present), asked_turn_deg(reading)
        picked, fit = _membership(found, presence)
        anchored, anchor_fit = _membership(anchor, presence)
        return cls(
            subject=subject,
            sentence=reading.sentence,
            labels=draws.labels,
            boxes=exact.boxes[0],
            rgb=exact.rgb[0],
            range_m=np.abs(exact.closest(exact.observer)[0]),
            bearing=unit(exact.boxes.center[0]),
            asked=None if asked_deg is None else heading(asked_deg),
            presence=presence,
            kinship=affinities(subject.labels, draws.labels) * presence,
            picked=picked,
            fit=fit,
            anchored=anchored,
            anchor_fit=float(anchored @ anchor_fit / (anchored.sum() + 0.01)),
        )


def asked_turn_deg(reading: Parse) -> float | None:
    """The direction in which the question looks, if it has one."""
    turn_deg, subject = reading.sentence.turn_left_deg, reading.match.subject
    for mention in (subject, *subject.anchors[:1]) if subject else ():
        if mention.hour:
            return (turn_deg or 0.0) - 30.0 * mention.hour
        if mention.direction:
            return (turn_deg or 0.0) + DIRECTION_TURNS_DEG[mention.direction]
    return turn_deg or (0.0 if reading.rule in ("can_see", "clear_path") else None)


def _membership(value: Value | None, presence: Floats) -> tuple[Floats, Floats]:
    nothing = np.zeros_like(presence)
    if not isinstance(value, Objects):
        return nothing, nothing
    fit = nothing if value.deviation is None else _shares(np.exp(-value.deviation / 1.5))
    return _shares(value.members), fit


def _shares(draws: NDArray[Any]) -> Floats:
    return np.asarray(draws.sum(axis=0) / len(draws))
