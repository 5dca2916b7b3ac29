"""Relates the objects of one world to one question."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tame3d.backends.offline.experts.noise import pose_draws, stated_turn_deg
from tame3d.backends.offline.grammar.mentions import Mention
from tame3d.backends.offline.grammar.parsing import Parse
from tame3d.backends.offline.grammar.sentence import Sentence
from tame3d.geometry.frames import Floats
from tame3d.programs.draws import BoxDraws, Frame, Points, WorldDraws, exact_draw
from tame3d.programs.labels import affinities
from tame3d.programs.relations import heading
from tame3d.programs.values import Objects, Value


@dataclass(frozen=True)
class Scope:
    """Arrays are (objects,), or (poses, objects) where they depend on the observer.

    A known pose is one pose; a pose sample has one for each draw. Shares are over the draws.
    """

    subject: Mention
    sentence: Sentence
    labels: tuple[str, ...]
    boxes: BoxDraws
    rgb: Floats
    poses: Frame
    range_m: Floats  # (poses, objects), to the closest point
    offset: Points  # (poses, objects), of the centre: forward + i·left
    bearing: Points  # (poses, objects), a unit direction
    asked: complex | None  # the unit direction in which the question looks
    presence: Floats  # the probability that the object exists
    kinship: Floats  # how well the label fits the subject's, times presence
    picked_by_pose: Floats  # (poses, objects): the share in which it is taken for the subject
    picked: Floats
    fit: Floats  # from 0 to 1, to the relation that describes the subject
    anchored: Floats  # the share in which it is that relation's anchor
    anchor_fit: float

    @cached_property
    def alignment(self) -> Floats:
        """The cosine between each bearing and the direction asked about, (poses, objects)."""
        return (self.bearing * (self.asked or 0j).conjugate()).real

    @classmethod
    def of(cls, parse: Parse, draws: WorldDraws, values: Mapping[str, Value]) -> "Scope":
        """Build it from the values of `parse.draft`'s nodes in `draws`."""
        nodes = parse.draft.nodes if parse.draft else ()
        node = next(node for node in nodes if node.id == parse.match.node)
        value, anchor = values[node.id], values.get(vars(node).get("anchor") or "")
        exact, subject = exact_draw(draws.world), parse.match.subject or Mention()
        presence, asked_deg = mean(draws.present), asked_turn_deg(parse)
        picked, fit = _membership(value, presence)
        anchored, anchor_fit = _membership(anchor, presence)
        poses = pose_draws(draws.world)
        offset = (exact.boxes.center - poses.origin) * poses.forward.conj()
        by_draw = draws.world.pose_sample and isinstance(value, Objects)
        return cls(
            subject=subject,
            sentence=parse.sentence,
            labels=draws.labels,
            boxes=exact.boxes[0],
            rgb=exact.rgb[0],
            poses=poses,
            range_m=np.abs(exact.closest(poses) - poses.origin),
            offset=offset,
            bearing=offset / (np.abs(offset) + 1e-9),
            asked=None if asked_deg is None else heading(asked_deg),
            presence=presence,
            kinship=affinities(subject.labels, draws.labels) * presence,
            picked_by_pose=vars(value)["members"] * 1.0 if by_draw else picked[None],
            picked=picked,
            fit=fit,
            anchored=anchored,
            anchor_fit=float(anchored @ anchor_fit / (anchored.sum() + 0.01)),
        )


def asked_turn_deg(parse: Parse) -> float | None:
    """Return the direction in which the question looks, if it has one."""
    turn_deg, subject = parse.sentence.turn_left_deg, parse.match.subject
    for mention in (subject, *subject.anchors[:1]) if subject else ():
        if (stated_deg := stated_turn_deg(mention)) is not None:
            return (turn_deg or 0.0) + stated_deg
    return turn_deg or (0.0 if parse.rule in ("can_see", "clear_path") else None)


def mean(values: NDArray[Any]) -> NDArray[Any]:
    """Average over the first axis, without the overhead that `np.mean` has on small arrays."""
    if len(values) == 1:
        return np.asarray(values[0] * 1.0)
    return np.asarray(np.add.reduce(values, axis=0) / len(values))


def _membership(value: Value | None, presence: Floats) -> tuple[Floats, Floats]:
    nothing = np.zeros(len(presence))
    if not isinstance(value, Objects):
        return nothing, nothing
    fit = nothing if value.deviation is None else mean(np.exp(-value.deviation / 1.5))
    return mean(value.members), fit
