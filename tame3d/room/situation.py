"""Work out a pose from a sentence such as "I am on the sofa, facing the TV", with no training."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import shapely

from tame3d.backends.offline.grammar.situation import read_situation
from tame3d.geometry.frames import Floats, Pose, angle_between_deg
from tame3d.geometry.scene import Scene, SceneObject
from tame3d.language.situation import NounContext, find_nouns
from tame3d.programs.colors import COLOR_NAMES, color_index
from tame3d.programs.floor_plan.layout import layout_of
from tame3d.programs.labels import SUBKIND, affinity, is_structure, names_room
from tame3d.programs.relations import DIRECTION_TURNS_DEG

_STAND_OFF_M = 0.35  # from the edge of what the observer stands at
_AGAINST_WALL_M = 0.45
_SIDE_TOLERANCE_DEG = 60.0
_SAME_HEADING_DEG = 50.0
_HEADINGS_DEG = np.arange(0.0, 360.0, 15.0)
_MAX_MATCHES = 20  # a word that fits more objects than this settles nothing
_EXAMPLE = 'Say where you are and what you face, as in "I am on the sofa, facing the TV".'
_ASKING = r"(?:what|which|where|how)"
_OPENING = re.compile(
    rf"((?:i am|i['’]?m|i sit|i stand|sitting|standing|lying)\b(?:(?!\b{_ASKING})[^.?!])*?)"
    rf"(?:(?:[.!]|,(?= (?:{_ASKING}|is |are |can )))\s*(.*)|$)",
    re.IGNORECASE,
)


class UnsettledPoseError(Exception):
    """The situation does not determine one pose. The message says what is missing."""


@dataclass(frozen=True)
class _Clue:
    """What a situation says about one noun."""

    text: str
    matches: list[int]  # indices of the objects that it may mean
    relation: str  # "on", "at", "near", "between", or "" for a direction
    turn_deg: float = 0.0  # the direction, as a left turn from the observer's heading


@dataclass(frozen=True)
class _Spot:
    """A place where the observer may be."""

    xy: Floats
    anchors: tuple[int, ...] = ()
    natural_heading_deg: float | None = None  # such as towards the oven, or out of the sofa


def split_situation(text: str) -> tuple[str, str]:
    """Split off a first sentence about the speaker, as in "I am in bed. Where is the door?"."""
    said = _OPENING.fullmatch(text.strip())
    return (said[1], said[2] or "") if said else ("", text)


def pose_from_situation(scene: Scene, situation: str) -> Pose:
    """Return the pose that the objects named in a situation determine.

    Raises:
        UnsettledPoseError: If no pose fits, or if clearly different ones do.
    """
    plan, clues = _Plan(scene), list(_read_clues(scene, situation))
    places = [clue for clue in clues if clue.relation]
    directions = [clue for clue in clues if not clue.relation]
    if places:
        spots = plan.spots(places)
    elif {"middle", "centre", "center"} & set(situation.lower().split()) and plan.is_one_room:
        spots = [_Spot(shapely.get_coordinates(plan.floor.centroid)[0])]
    else:
        raise UnsettledPoseError(f"The situation does not say where you are. {_EXAMPLE}")

    fits = sorted(
        (fit for spot in spots for fit in plan.fit_headings(spot, directions)), key=lambda f: f[0]
    )
    if not fits:
        raise UnsettledPoseError("No place in this room fits all of the situation.")
    best_cost, spot, heading_deg = fits[0]
    rivals = [fit for fit in fits if fit[0] <= best_cost + 20]
    if any(other.anchors != spot.anchors for _, other, _ in rivals):
        raise UnsettledPoseError(f'The situation does not say which "{places[0].text}" is meant.')
    if any(angle_between_deg(other, heading_deg) > _SAME_HEADING_DEG for _, _, other in rivals):
        raise UnsettledPoseError(f"The situation does not settle which way you face. {_EXAMPLE}")
    x, y = spot.xy.round(2).tolist()
    return Pose(x, y, round(heading_deg) % 360)


def _read_clues(scene: Scene, situation: str) -> Iterator[_Clue]:
    labels, previous = frozenset(item.label for item in scene.objects), None
    mentions = read_situation(situation, labels)
    for mention, context in zip(mentions, find_nouns(situation, labels), strict=True):
        words = {token.text for token in context.before}
        tags = {token.tag for token in context.before}
        relation, turn_deg = "", 0.0
        if "negation" in tags:
            continue
        if mention.hour:
            turn_deg = -30.0 * mention.hour
        elif mention.direction:
            turn_deg = 180.0 if "away" in words else DIRECTION_TURNS_DEG[mention.direction]
        elif previous and not tags & {"me", "boundary", "and"} and not previous.relation:
            continue  # "the lamp on the table" describes the lamp
        elif not (relation := _read_relation(context, previous)):
            continue
        yield (previous := _Clue(mention.text, _find_matches(scene, context), relation, turn_deg))


def _read_relation(context: NounContext, previous: _Clue | None) -> str:
    """Return where the observer is relative to a noun, from the last preposition before it."""
    said = [token for token in context.before if token.tag in ("relation", "direction")]
    if not said:
        return "between" if previous and previous.relation == "between" else ""
    if said[-1].text == "at" or said[-1].value == "front":
        return "at"
    return said[-1].value if said[-1].value in ("on", "between") else "near"


def _find_matches(scene: Scene, context: NounContext) -> list[int]:
    """Return the objects that a noun and the adjectives just before it may mean."""
    noun, objects = context.noun, scene.objects
    found = [i for i, item in enumerate(objects) if affinity(noun.value, item.label) >= SUBKIND]
    if not found and noun.text == "doorway":
        found = [i for i, item in enumerate(objects) if item.label == "door"]
    for token in context.before:
        if token.tag == "room":
            found = [i for i in found if names_room(token.value, objects[i].section or "")] or found
        elif token.tag == "color":
            found = [i for i in found if _color_name(objects[i]) == token.value] or found
        elif token.value in ("largest", "smallest"):
            found.sort(key=lambda i: np.prod(objects[i].size), reverse=token.value == "largest")
            found = found[:1]
    if not found:
        raise UnsettledPoseError(f'The situation names a "{noun.text}", and the room lists none.')
    if len(found) > _MAX_MATCHES:
        raise UnsettledPoseError(f'The situation does not say which "{noun.text}" is meant.')
    return found


def _color_name(item: SceneObject) -> str | None:
    return item.color and COLOR_NAMES[int(color_index(np.array(item.color, dtype=float)))]


def _heading_deg(vector: Floats) -> float:
    return float(np.degrees(np.arctan2(vector[1], vector[0])))


class _Plan:
    """A scene's footprints, with the places and headings that fit a clue."""

    def __init__(self, scene: Scene) -> None:
        self._objects = objects = scene.objects
        self._centers = np.array([item.center[:2] for item in objects]).reshape(-1, 2)
        layout = layout_of(objects)
        self._shapes, self._walls = layout.footprints, layout.footprints[layout.is_wall]
        hull = shapely.convex_hull(shapely.GeometryCollection(list(self._shapes))).buffer(1.0)
        self.floor = hull if layout.floor.is_empty else layout.floor
        self._obstacles = self._shapes[np.array(list(map(_is_obstacle, objects)), bool)]

    @property
    def is_one_room(self) -> bool:
        return not shapely.intersects(self._walls, self.floor.buffer(-0.6)).any()

    def spots(self, places: Sequence[_Clue]) -> list[_Spot]:
        """Return the spots that fit the first clue and are nearest to what the others name."""
        first, *others = places
        if first.relation == "between" and others:
            pairs = product(first.matches, others.pop(0).matches)
            spots = [_Spot(self._centers[[a, b]].mean(axis=0), (a, b)) for a, b in pairs if a != b]
        elif first.relation == "between":  # "between the beds"
            spots = [_Spot(self._centers[first.matches].mean(axis=0))]
        else:
            spots = [spot for i in first.matches for spot in self._spots_at(i, first.relation)]
        for clue in others:
            shapes = self._shapes[clue.matches]
            gaps_m = [shapely.distance(shapes, shapely.Point(spot.xy)).min() for spot in spots]
            spots = [s for s, gap in zip(spots, gaps_m, strict=True) if gap < min(gaps_m) + 0.3]
        return spots

    def fit_headings(
        self, spot: _Spot, directions: Sequence[_Clue]
    ) -> Iterator[tuple[float, _Spot, float]]:
        """Yield each heading that fits from a spot, with the spot and a cost in degrees."""
        bearings = [self._bearings_deg(spot, clue) - clue.turn_deg for clue in directions]
        aimed = [b for b, clue in zip(bearings, directions, strict=True) if clue.turn_deg == 0]
        natural = [] if spot.natural_heading_deg is None else [spot.natural_heading_deg]
        choices = (aimed[0],) if aimed else (natural, _HEADINGS_DEG)
        for headings_deg in choices:  # any heading will do only if the natural one does not fit
            fits = []
            for heading_deg in headings_deg:
                errors = [angle_between_deg(b, heading_deg).min(initial=180) for b in bearings]
                if max(errors, default=0) <= _SIDE_TOLERANCE_DEG:
                    fits.append((float(sum(errors)), spot, float(heading_deg)))
            if fits:
                yield from fits
                return

    def _bearings_deg(self, spot: _Spot, clue: _Clue) -> Floats:
        """Return the headings towards the clue's objects, but for those behind a wall."""
        matches = [index for index in clue.matches if index not in spot.anchors]
        in_sight = [i for i in matches if not self._is_walled_off(spot.xy, self._centers[i])]
        return np.array([_heading_deg(self._centers[i] - spot.xy) for i in in_sight or matches])

    def _spots_at(self, index: int, relation: str) -> list[_Spot]:
        item, center = self._objects[index], self._centers[index]
        sides = []  # the outward direction of each, and the distance of its face from the centre
        for quarter in range(4):
            angle = np.radians(item.yaw_deg + 90 * quarter)
            sides.append((np.array([np.cos(angle), np.sin(angle)]), item.size[quarter % 2] / 2))
        fronts = [
            quarter
            for quarter, (outward, half_m) in enumerate(sides)
            if quarter % 2 in _depth_axes(item)
            and self._is_blocked(center, center - outward * (half_m + _AGAINST_WALL_M))
        ]
        if relation == "on":
            heading_deg = _heading_deg(sides[fronts[0]][0]) if len(fronts) == 1 else None
            return [_Spot(center, (index,), heading_deg)]
        spots = {}
        for quarter, (outward, half_m) in enumerate(sides):
            xy = center + outward * (half_m + _STAND_OFF_M)
            is_taken = shapely.intersects(self._obstacles, shapely.Point(xy)).any()
            if not (is_taken or self._is_blocked(center + outward * half_m * 0.5, xy)):
                heading_deg = _heading_deg(-outward) if relation == "at" else None
                spots[quarter] = _Spot(xy, (index,), heading_deg)
        return [spots[quarter] for quarter in fronts if quarter in spots] or list(spots.values())

    def _is_blocked(self, start: Floats, end: Floats) -> bool:
        """Return whether `end` is off the floor, or beyond a wall that `start` is clear of."""
        walls = self._walls[shapely.distance(self._walls, shapely.Point(start)) > 0.05]
        crosses = shapely.intersects(walls, shapely.LineString([start, end])).any()
        return bool(crosses or not self.floor.intersects(shapely.Point(end)))

    def _is_walled_off(self, start: Floats, end: Floats) -> bool:
        walls = self._walls[shapely.distance(self._walls, shapely.Point(end)) > 0.2]
        return bool(shapely.intersects(walls, shapely.LineString([start, end])).any())


def _depth_axes(item: SceneObject) -> tuple[int, ...]:
    """Return the horizontal axes of its box that may run from its back to its front."""
    if item.is_oriented:
        return (1,)
    shorter = int(item.size[1] < item.size[0])
    if item.size[1 - shorter] < 1.2 * item.size[shorter]:
        return (0, 1)
    is_deep = any(affinity(kind, item.label) >= SUBKIND for kind in ("bed", "toilet"))
    return (1 - shorter if is_deep else shorter,)


def _is_obstacle(item: SceneObject) -> bool:
    """Return whether a person cannot be where it is. One can sit on a chair."""
    is_seat = any(affinity(kind, item.label) >= SUBKIND for kind in ("chair", "stool"))
    stands = item.center[2] - item.size[2] / 2 < 0.5 and item.size[2] > 0.3
    return stands and not (is_seat or is_structure(item.label))
