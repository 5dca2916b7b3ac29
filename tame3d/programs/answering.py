"""The primitives that give counts, yes or no, and text."""

from functools import cache

import numpy as np

from tame3d.programs import relations
from tame3d.programs.colors import COLOR_NAMES, color_index
from tame3d.programs.draws import Indices, Mask, WorldDraws, exact_draw
from tame3d.programs.floor_plan.layout import layout_of
from tame3d.programs.graph import CheckCount, Compare, Connect, Describe, MatchOption
from tame3d.programs.labels import BROADER, affinity, singular
from tame3d.programs.picking import MEASURES, closest_member, open_codes
from tame3d.programs.sections import section_codes, section_names
from tame3d.programs.values import Objects, Outcome, Viewpoint, of_member, truth
from tame3d.units import read_measure

SQUARE_ASPECT = 1.25
SAME_SIZE_RATIO = 1.25
SAME_SIDE_SHARE = 0.1  # by which any side may differ, under the everyday conventions
SHAPE_NAMES = ("square", "rectangular")
OPTION_SHARE = 0.25  # how far a measure may be from the option that is closest to it
_HOURS = tuple(f"{hour or 12} o'clock" for hour in range(12))


def count(source: Objects, minus: Objects | None) -> Outcome:
    counts, defined = source.members.sum(axis=1), source.defined
    if minus:  # unseen objects could also lower this, so it is no lower bound
        counts = counts - minus.members.sum(axis=1)
        defined = defined & minus.defined & (counts >= 0) & (source.whole and minus.whole)
    return Outcome(np.where(defined, counts, -1), defined & source.whole)


def exists(source: Objects) -> Outcome:
    known = source.nonempty
    return truth(known, source.defined, known | source.whole)


def every(source: Objects, other: Objects, complete: bool) -> Outcome:
    """Test that `source` is within `other`. One certain exception settles the answer."""
    holds = np.asarray(~(source.members & ~other.members).any(axis=1))
    defined = source.nonempty & source.defined & other.defined
    return truth(holds, defined, np.where(holds, source.whole, other.whole or not complete))


def negate(test: Outcome) -> Outcome:
    return truth(test.codes == 0, test.codes >= 0, test.settled)


def connect(node: Connect, first: Outcome, second: Outcome) -> Outcome:
    """Return one settled no settles an `and`, and one settled yes an `or`."""
    decisive = int(node.by == "or")
    decided = (first.codes == decisive) | (second.codes == decisive)
    final = (first.settled & (first.codes == decisive)) | (
        second.settled & (second.codes == decisive)
    )
    defined = decided | ((first.codes >= 0) & (second.codes >= 0))
    return truth(decided == decisive, defined, final | (first.settled & second.settled))


def match_option(node: MatchOption, source: Outcome) -> Outcome:
    meanings = node.meanings or node.options
    results = source.codes.tolist()
    chosen = {code: _option_index(source.text(code), meanings) for code in set(results)}
    codes = np.array([chosen[code] for code in results], dtype=np.intp)
    return Outcome(codes, source.settled & (codes >= 0), node.options)


def _option_index(result: str | None, meanings: tuple[str, ...]) -> int:
    """Return the meaning that fits a result best, or −1."""
    if result is None:
        return -1
    fits = [_fit(result, meant) for meant in meanings]
    return int(np.argmax(fits)) if max(fits) > 0 else -1


def _fit(result: str, meant: str) -> float:
    measured, offered = read_measure(result), read_measure(meant)
    if measured and offered:
        unit = measured.unit or "m"
        allowed = OPTION_SHARE * measured.value if measured.unit else 0.0
        return allowed + 1e-9 - abs(offered.to(unit) - measured.value)
    fit = affinity(meant, result)
    verbatim = singular(meant.casefold()) == singular(result)  # which outranks a synonym
    return fit + verbatim if fit > BROADER else 0.0


def parity(counted: Outcome) -> Outcome:
    codes = np.where(counted.codes < 0, -1, counted.codes % 2)
    return Outcome(codes, counted.settled, ("even", "odd"))


def check_count(node: CheckCount, counted: Outcome) -> Outcome:
    """Test a count. One that unseen objects could only raise still settles some tests."""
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
    return truth(holds, seen >= 0, counted.settled | final)


def describe(node: Describe, draws: WorldDraws, source: Objects, viewpoint: Viewpoint) -> Outcome:
    single = closest_member(draws, source, viewpoint.frame)
    known = source.nonempty & viewpoint.defined
    if not known.any():
        return Outcome(np.full(len(known), -1), known)
    offset = (draws.offsets(viewpoint.frame) * single).sum(axis=1)
    words: tuple[str, ...]
    match node.attribute:
        case "label":
            words, codes = draws.labels, single.argmax(axis=1)
        case "color":
            words, codes = COLOR_NAMES, _color(draws, single)
        case "shape":
            aspect = draws.boxes.longer_side_m / (draws.boxes.shorter_side_m + 1e-6)
            oblong = of_member(aspect, single) > SQUARE_ASPECT * draws.slack[:, 0] ** 0.25
            words, codes = SHAPE_NAMES, oblong.astype(np.intp)
        case "direction":
            among = node.directions or ("front", "left", "behind", "right")
            off = [relations.degrees_off(offset, relations.DIRECTION_TURNS_DEG[d]) for d in among]
            words = tuple(direction.replace("_", " ") for direction in among)
            codes = np.round(off, 5).argmin(axis=0)
        case "clock":
            words, codes = _HOURS, np.rint(-np.angle(offset, deg=True) / 30).astype(np.intp) % 12
        case "state":
            words, codes = ("closed", "open"), open_codes(draws.world)[single.argmax(axis=1)]
        case "room":
            words = section_names(draws.world)
            codes = section_codes(draws.world)[single.argmax(axis=1)]
        case "support":
            layout = layout_of(draws.world.objects)
            names = list(map(cache(layout.support_name), single.argmax(axis=1).tolist()))
            if not draws.world.complete:  # it may stand on something that has not been seen
                names = [None if name == "wall" else name for name in names]
            words = tuple(dict.fromkeys(filter(None, names)))
            codes = np.array([words.index(name) if name else -1 for name in names])
        case "distance":
            words = tuple(f"{metres:.1f} m" for metres in np.abs(offset))
            codes = np.arange(len(offset))
    return Outcome(np.where(known, codes, -1), known & (codes >= 0), words)


def compare(
    node: Compare, draws: WorldDraws, source: Objects, other: Objects, viewpoint: Viewpoint
) -> Outcome:
    if node.by in ("more", "same_count"):
        excess = source.members.sum(axis=1) - other.members.sum(axis=1)
        holds = excess > 0 if node.by == "more" else excess == 0
        settled = np.full(len(holds), source.whole and other.whole)
        return truth(holds, source.defined & other.defined, settled)
    first = closest_member(draws, source, viewpoint.frame)
    # A set compared with itself, as in "are the tables the same size", yields two of its members.
    rest = Objects(other.members & ~first, other.whole, other.defined)
    second = closest_member(draws, rest, viewpoint.frame)
    known = source.nonempty & rest.nonempty & viewpoint.defined
    if not known.any():
        return truth(known, known, known)
    others = rest.members if node.each else second
    if node.by == "same_color":
        colors = np.full(others.shape, -1)
        colors[others] = color_index(draws.rgb[others])
        own = _color(draws, first)
        holds = np.asarray(~(others & (colors != own[:, None])).any(axis=1))
        known = known & (own >= 0) & ~(others & (colors < 0)).any(axis=1)
    elif node.by == "same_size" and draws.world.everyday:
        boxes = exact_draw(draws.world).boxes
        unlike = np.zeros_like(others)
        for side_m in (boxes.longer_side_m, boxes.shorter_side_m, boxes.height_m):
            own_m = of_member(side_m, first)[:, None]
            allowed_m = SAME_SIDE_SHARE * np.maximum(own_m, side_m) * draws.slack + 0.01
            unlike = unlike | (np.abs(own_m - side_m) > allowed_m)
        holds = np.asarray(~(others & unlike).any(axis=1))
    elif node.by == "same_size":
        side = np.log(draws.boxes.volume + 1e-6) / 3
        apart = np.abs(of_member(side, first)[:, None] - side)
        holds = np.asarray(
            ~(others & (apart > np.log(SAME_SIZE_RATIO) * draws.slack / 2)).any(axis=1)
        )
    else:
        if node.by == "nearer":
            measure = -np.abs(draws.offsets(viewpoint.frame))
        else:
            measure = np.log(MEASURES[node.by](draws).clip(1e-6)) + 0.2 * draws.salience
        holds = of_member(measure, first) > of_member(measure, second) + 1e-7
    return truth(holds, known, known)


def _color(draws: WorldDraws, single: Mask) -> Indices:
    return color_index(draws.rgb[np.arange(len(single)), single.argmax(axis=1)])
