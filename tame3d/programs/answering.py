"""The primitives that give counts, yes or no, and text."""

import numpy as np

from tame3d.programs import relations
from tame3d.programs.colors import COLOR_NAMES, color_index
from tame3d.programs.draws import Indices, Mask, WorldDraws
from tame3d.programs.graph import CheckCount, Compare, Describe
from tame3d.programs.picking import MEASURES, closest_member
from tame3d.programs.values import NO_YES, Objects, Outcome, Viewpoint, of_member

_SQUARE_ASPECT = 1.25
_SAME_SIZE_RATIO = 1.25
_HOURS = tuple(f"{hour or 12} o'clock" for hour in range(12))


def count(source: Objects) -> Outcome:
    codes = np.where(source.defined, source.members.sum(axis=1), -1)
    return Outcome(codes, source.defined & source.whole)


def exists(source: Objects) -> Outcome:
    found = source.nonempty
    return _truth(found, source.defined, found | source.whole)


def parity(counted: Outcome) -> Outcome:
    codes = np.where(counted.codes < 0, -1, counted.codes % 2)
    return Outcome(codes, counted.settled, ("even", "odd"))


def check_count(node: CheckCount, counted: Outcome) -> Outcome:
    """A count that unseen objects could only raise still settles some tests."""
    seen = counted.codes
    match node.test:
        case "equal_to":
            holds, final = seen == node.number, seen > node.number
        case "more_than":
            holds = final = seen > node.number
        case "fewer_than":
            holds, final = seen < node.number, seen >= node.number
        case "divisible_by":
            holds, final = seen % node.number == 0, counted.settled
    return _truth(holds, seen >= 0, counted.settled | final)


def describe(node: Describe, draws: WorldDraws, source: Objects, viewpoint: Viewpoint) -> Outcome:
    single = closest_member(draws, source, viewpoint.frame)
    found = source.nonempty & viewpoint.defined
    if not found.any():
        return Outcome(np.full(len(found), -1), found)
    offset = (draws.offsets(viewpoint.frame) * single).sum(axis=1)
    words: tuple[str, ...]
    match node.attribute:
        case "label":
            words, codes = draws.labels, single.argmax(axis=1)
        case "color":
            words, codes = COLOR_NAMES, _color(draws, single)
        case "shape":
            aspect = draws.boxes.longer_side_m / (draws.boxes.shorter_side_m + 1e-6)
            oblong = of_member(aspect, single) > _SQUARE_ASPECT * draws.slack[:, 0] ** 0.25
            words, codes = ("square", "rectangular"), oblong.astype(np.intp)
        case "direction":
            among = node.directions or ("front", "left", "behind", "right")
            off = [relations.degrees_off(offset, relations.DIRECTION_TURNS_DEG[d]) for d in among]
            words = tuple(direction.replace("_", " ") for direction in among)
            codes = np.round(off, 5).argmin(axis=0)
        case "clock":
            words, codes = _HOURS, np.rint(-np.angle(offset, deg=True) / 30).astype(np.intp) % 12
        case "distance":
            words = tuple(f"{metres:.1f} m" for metres in np.abs(offset))
            codes = np.arange(len(offset))
    return Outcome(np.where(found, codes, -1), found & (codes >= 0), words)


def compare(
    node: Compare, draws: WorldDraws, source: Objects, other: Objects, viewpoint: Viewpoint
) -> Outcome:
    if node.by == "more":
        holds = source.members.sum(axis=1) > other.members.sum(axis=1)
        settled = np.full(len(holds), source.whole and other.whole)
        return _truth(holds, source.defined & other.defined, settled)
    first = closest_member(draws, source, viewpoint.frame)
    # A set compared with itself, as in "are the tables the same size", yields two of its members.
    rest = Objects(other.members & ~first, other.whole, other.defined)
    second = closest_member(draws, rest, viewpoint.frame)
    found = source.nonempty & rest.nonempty & viewpoint.defined
    if not found.any():
        return _truth(found, found, found)
    if node.by == "same_color":
        colors = _color(draws, first), _color(draws, second)
        holds, found = colors[0] == colors[1], found & (np.minimum(*colors) >= 0)
    elif node.by == "same_size":
        side = np.log(draws.boxes.volume + 1e-6) / 3
        apart = np.abs(of_member(side, first) - of_member(side, second))
        holds = apart <= np.log(_SAME_SIZE_RATIO) * draws.slack[:, 0] / 2
    else:
        if node.by == "nearer":
            measure = -np.abs(draws.offsets(viewpoint.frame))
        else:
            measure = np.log(MEASURES[node.by](draws.boxes).clip(1e-6)) + 0.2 * draws.salience
        holds = of_member(measure, first) > of_member(measure, second) + 1e-7
    return _truth(holds, found, found)


def _color(draws: WorldDraws, single: Mask) -> Indices:
    return color_index(draws.rgb[np.arange(len(single)), single.argmax(axis=1)])


def _truth(holds: Mask, defined: Mask, settled: Mask) -> Outcome:
    return Outcome(np.where(defined, holds, -1), defined & settled, NO_YES)
