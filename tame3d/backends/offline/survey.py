"""What an expert makes of its own world: its program's draws, and measurements around them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from tame3d.backends.offline.grammar import Reading
from tame3d.backends.offline.meanings import meaning
from tame3d.backends.offline.mentions import Mention
from tame3d.backends.offline.noise import DRAWS, EDGE, perceive
from tame3d.geometry.frames import Floats, angle_between_deg
from tame3d.programs.colors import COLOR_NAMES, color_distances, opponent
from tame3d.programs.interpreter import evaluate, final_outcome
from tame3d.programs.labels import affinity, is_structure
from tame3d.programs.percept import Percept, exact_percept
from tame3d.programs.relations import DIRECTION_TURNS_DEG, degrees_off, gap_m, heading
from tame3d.programs.values import Objects, Outcome, Value
from tame3d.programs.world import World

# Of an answer's meaning. Those that do not apply to it are 0.
ANSWER_FEATURES = (
    *("share", "share_strict", "share_middle", "share_loose", "share_center", "share_edge"),
    *("aim", "aim_sharp", "aim_any", "aim_most"),
    *("color_fit", "color_rank"),
    *("count_above", "count_below", "is_room_count", "over_room_count", "is_near_count"),
    *("present", "instances", "picked", "fit", "closeness", "alignment", "adjacency"),
    *("length", "height", "elevation", "rise", "is_anchor", "plural_fit", "ray"),
)
# Of the question as a whole, and of the objects that it is about.
CONTEXT_FEATURES = (
    *("undefined", "unsettled", "coverage", "views", "agreement"),
    *("found", "members", "of_kind", "label_fit", "ambiguity", "subject_fit", "detector"),
    *("range", "ahead", "aside", "nearest_of_kind", "most_ahead", "most_behind", "most_asked"),
    *("length", "aspect", "height", "elevation", "lightness", "redness", "yellowness"),
    *("anchor_found", "anchor_fit"),
)
_COLUMN = {name: column for column, name in enumerate(ANSWER_FEATURES)}
_DIRECTIONS = np.array([heading(turn_deg) for turn_deg in DIRECTION_TURNS_DEG.values()])
_THIRD = np.arange(DRAWS) * 3 // DRAWS
_SUBSETS = np.array(
    [_THIRD >= 0, *(third == _THIRD for third in range(3)), EDGE[:, 0] == 0, EDGE[:, 0] > 0.5]
)
_DRAW_WEIGHTS = _SUBSETS / _SUBSETS.sum(axis=1, keepdims=True)
_BEARINGS_DEG = np.arange(5.0, 360.0, 10.0)
_NAMING_RULES = ("what_object", "which_named", "which_of_two", "other")


@dataclass(frozen=True)
class Survey:
    results: dict[str, float]  # the share of draws that gave each text, the largest first
    trust: float  # the chance that objects still unseen change nothing
    rows: dict[str, int]  # a meaning's row in `table`
    table: Floats  # (meanings + 1, ANSWER_FEATURES); the last row is for any other meaning
    context: Floats  # (CONTEXT_FEATURES,)
    suggestions: tuple[str, ...]  # answers that the world makes plausible


class _Table:
    def __init__(self) -> None:
        self.rows: dict[str, int] = {}
        self.values = np.zeros((96, len(ANSWER_FEATURES)))

    def put(self, meanings: Sequence[str], **features: Floats) -> None:
        rows = [self.rows.setdefault(name, len(self.rows)) for name in meanings]
        if len(self.rows) >= len(self.values):
            self.values = np.pad(self.values, ((0, len(self.rows)), (0, 0)))
        for name, column in features.items():
            self.values[rows, _COLUMN[name]] = column


def survey(reading: Reading, world: World, seed: int) -> Survey:
    table, subject = _Table(), reading.match.subject or Mention()
    context = {"undefined": 1.0, "views": len(world.sightings) + len(world.windows)}
    context["coverage"] = _coverage(world, _asked_turn_deg(reading, subject))
    results: dict[str, float] = {}
    suggestions: list[str] = []
    if reading.program and reading.match.node and world.objects:
        percept = perceive(world, np.random.default_rng(seed))
        values = evaluate(reading.program, percept)
        if reading.match.answered:
            outcome = final_outcome(reading.program, percept, values)
            results = _tally(outcome, table)
            context["undefined"] = 1 - sum(results.values())
            context["unsettled"] = float(((outcome.codes >= 0) & ~outcome.settled).mean())
            context["agreement"] = max(results.values(), default=0.0)
        found, anchor = _subject_and_anchor(reading, values)
        context |= _measure_subject(reading, subject, percept, found, anchor, table)
        if reading.rule in _NAMING_RULES:
            suggestions = _measure_kinds(reading, subject, percept, found, anchor, table)
    return Survey(
        results=results,
        trust=1 - context.get("unsettled", 0.0) * (1 - 0.8 * context["coverage"]),
        rows=table.rows,
        table=table.values[: len(table.rows) + 1].copy(),
        context=np.array([context.get(name, 0.0) for name in CONTEXT_FEATURES]),
        suggestions=tuple(suggestions),
    )


def _tally(outcome: Outcome, table: _Table) -> dict[str, float]:
    texts = [outcome.text(code) for code in outcome.codes.tolist()]
    counts = Counter(text for text in texts if text is not None)
    meant = np.array([meaning(text) if text else "" for text in texts])
    meanings = list(dict.fromkeys(map(meaning, counts)))
    shares = _DRAW_WEIGHTS @ (meant[:, None] == np.array(meanings, dtype=str))
    table.put(meanings, **dict(zip(ANSWER_FEATURES, shares, strict=False)))
    return {text: count / DRAWS for text, count in counts.most_common()}


def _subject_and_anchor(
    reading: Reading, values: Mapping[str, Value]
) -> tuple[Objects, Objects | None]:
    assert reading.program
    node = next(node for node in reading.program.nodes if node.id == reading.match.node)
    found, anchor = values[node.id], values.get(vars(node).get("anchor") or "")
    assert isinstance(found, Objects)
    return found, anchor if isinstance(anchor, Objects) else None


def _asked_turn_deg(reading: Reading, subject: Mention) -> float | None:
    """The direction in which the question looks, if it has one."""
    turn_deg = reading.sentence.turn_left_deg
    for mention in (subject, *subject.anchors[:1]):
        if mention.hour:
            return (turn_deg or 0.0) - 30.0 * mention.hour
        if mention.direction:
            return (turn_deg or 0.0) + DIRECTION_TURNS_DEG[mention.direction]
    return turn_deg or (0.0 if reading.rule in ("can_see", "clear_path") else None)


def _coverage(world: World, asked_deg: float | None) -> float:
    if world.complete:
        return 1.0
    taken_deg = tuple(sighting.turn_deg for sighting in world.sightings)
    return _covered_share(taken_deg, world.camera.fov_deg, asked_deg)


@lru_cache(maxsize=4096)
def _covered_share(taken_deg: tuple[float, ...], fov_deg: float, asked_deg: float | None) -> float:
    off_deg = angle_between_deg(np.array(taken_deg)[:, None], _BEARINGS_DEG)
    asked = angle_between_deg(_BEARINGS_DEG, asked_deg or 0) <= (180 if asked_deg is None else 60)
    return float((off_deg <= fov_deg / 2).any(axis=0)[asked].mean())


def _measure_subject(
    reading: Reading,
    subject: Mention,
    percept: Percept,
    found: Objects,
    anchor: Objects | None,
    table: _Table,
) -> dict[str, float]:
    """Where the objects in question are and what they are like, averaged over the draws."""
    exact = exact_percept(percept.world)
    boxes = exact.boxes[0]
    range_m = np.abs(boxes.closest_to(np.zeros(1, complex)))
    bearing = np.exp(1j * np.angle(boxes.center))
    presence = percept.present.mean(axis=0)
    fits = [
        max((affinity(w, o.label) for w in subject.labels), default=1.0)
        for o in percept.world.objects
    ]
    label_fit = np.array(fits) * presence
    of_kind = label_fit * (label_fit > 0.4)
    picked = found.members.mean(axis=0)
    context = {
        "found": float(found.found.mean()),
        "members": float(np.log1p(picked.sum())),
        "of_kind": float(np.log1p(of_kind.sum())),
        "label_fit": float(label_fit.max()),
        "nearest_of_kind": float((label_fit * np.exp(-range_m)).max()),
        "most_ahead": float((label_fit * (1 + bearing.real)).max()),
        "most_behind": float((label_fit * (1 - bearing.real)).max()),
    }
    if (asked_deg := _asked_turn_deg(reading, subject)) is not None:
        context["most_asked"] = float(
            (label_fit * (1 + (bearing * heading(-asked_deg)).real)).max()
        )
    if anchor:
        context["anchor_found"] = float(anchor.found.mean())
        context["anchor_fit"] = _mean_fit(anchor)
    if reading.rule in ("how_many", "count_parity"):
        _measure_counts(picked, presence * (np.array(fits) > 0.7), range_m, table)
    if not picked.any():
        return context
    weights = picked / picked.sum()
    height_m = boxes.top - boxes.bottom
    context |= {
        "ambiguity": 1 - float(picked.max()),
        "subject_fit": _mean_fit(found),
        "detector": float(weights @ presence),
        "range": float(np.log(0.3 + weights @ range_m)),
        "ahead": float(weights @ bearing.real),
        "aside": float(weights @ np.abs(bearing.imag)),
        "length": float(weights @ np.log(0.1 + boxes.longer_side_m)),
        "aspect": float(
            weights @ np.log((0.05 + boxes.longer_side_m) / (0.05 + boxes.shorter_side_m))
        ),
        "height": float(weights @ np.log(0.1 + height_m)),
        "elevation": float(weights @ boxes.bottom),
    }
    if reading.rule in ("which_way", "which_side"):
        cosines = (bearing[:, None] * _DIRECTIONS.conj()).real
        sharp = np.exp(3 * (cosines - 1))
        table.put(
            list(DIRECTION_TURNS_DEG),
            aim=weights @ cosines,
            aim_sharp=weights @ sharp,
            aim_any=(label_fit[:, None] * sharp).max(axis=0),
            aim_most=of_kind @ sharp / (of_kind.sum() + 0.1),
        )
    colored = ~np.isnan(exact.rgb[0, :, 0]) & (picked > 0)
    if reading.rule == "what_color" and colored.any():
        rgb, weights = exact.rgb[0, colored], picked[colored] / picked[colored].sum()
        shade = weights @ opponent(rgb) / (60, 25, 25)
        context |= dict(zip(("lightness", "redness", "yellowness"), shade.tolist(), strict=True))
        distances = color_distances(rgb)
        behind_best = distances - distances.min(axis=1, keepdims=True)
        table.put(
            COLOR_NAMES,
            color_fit=weights @ np.exp(-distances / 40),
            color_rank=weights @ np.exp(-behind_best / 20),
        )
    return context


def _mean_fit(objects: Objects) -> float:
    if objects.strain is None or not objects.members.any():
        return 0.0
    return float(np.exp(-objects.strain[objects.members]).mean())


def _measure_counts(picked: Floats, of_kind: Floats, range_m: Floats, table: _Table) -> None:
    counts = np.arange(min(int(picked.sum()) + 12, 64))
    excess = (counts - picked.sum()) / np.sqrt(1 + picked.sum())
    in_room, nearby = round(of_kind.sum()), round(picked @ (range_m < 2.0))
    table.put(
        [str(count) for count in counts],
        count_above=np.exp(-np.abs(excess)) * (excess >= 0),
        count_below=np.exp(-np.abs(excess)) * (excess < 0),
        is_room_count=1.0 * (counts == in_room),
        over_room_count=1.0 * (counts > in_room),
        is_near_count=1.0 * (counts == nearby),
    )
    parities = np.arange(2)
    table.put(
        ["even", "odd"],
        is_room_count=1.0 * (parities == in_room % 2),
        is_near_count=1.0 * (parities == nearby % 2),
    )


def _measure_kinds(
    reading: Reading,
    subject: Mention,
    percept: Percept,
    found: Objects,
    anchor: Objects | None,
    table: _Table,
) -> list[str]:
    """Describe each kind of object by its likeliest instance, and name the likeliest kinds."""
    objects, boxes = percept.world.objects, exact_percept(percept.world).boxes[0]
    closest = boxes.closest_to(np.zeros(1, complex))
    presence, picked = percept.present.mean(axis=0), found.members.mean(axis=0)
    zeros = np.zeros(len(objects))
    fit = zeros if found.strain is None else np.exp(-found.strain / 1.5).mean(axis=0)
    alignment, ray, adjacency, rise, is_anchor = zeros, zeros, zeros, zeros, zeros
    if (asked_deg := _asked_turn_deg(reading, subject)) is not None:
        off_deg = degrees_off(boxes.center, asked_deg)
        alignment = np.cos(np.radians(off_deg))
        aside_m = np.abs((boxes.center * heading(-asked_deg)).imag)
        miss_m = np.maximum(aside_m - boxes.radius_along(np.array(1j * heading(asked_deg))), 0)
        ray = np.exp(-miss_m / 0.4) * (off_deg < 90)
    if anchor and anchor.members.any():
        is_anchor = anchor.members.mean(axis=0)
        main = boxes[int(is_anchor.argmax())]
        adjacency = np.exp(-gap_m(boxes, main) / 0.5)
        rise = np.tanh((boxes.top + boxes.bottom - main.top - main.bottom) / 2)
    closeness = np.exp(-np.abs(closest) / 1.5)
    appeal = (
        presence * (0.5 + fit + 0.5 * alignment + adjacency + 0.3 * closeness) * (1 - is_anchor)
    )
    appeal += 2 * picked - np.array([is_structure(item.label) for item in objects])
    kinds = [meaning(item.label) for item in objects]
    best: dict[str, int] = {}
    for index in np.argsort(-appeal, kind="stable").tolist():
        best.setdefault(kinds[index], index)
    chosen = np.array(list(best.values()))
    alike = np.array(list(best))[:, None] == np.array(kinds)
    table.put(
        list(best),
        present=presence[chosen],
        instances=np.log1p(alike @ presence),
        picked=np.minimum(alike @ picked, 1),
        fit=fit[chosen],
        closeness=closeness[chosen],
        alignment=alignment[chosen],
        ray=ray[chosen],
        adjacency=adjacency[chosen],
        length=np.log1p(boxes.longer_side_m[chosen]),
        height=(boxes.top - boxes.bottom)[chosen],
        elevation=boxes.bottom[chosen],
        rise=rise[chosen],
        is_anchor=np.minimum(alike @ is_anchor, 1),
        plural_fit=np.log1p(alike @ (presence * fit)),
    )
    return [objects[index].label for index in chosen.tolist()]
