"""Computes features of one world: the program's results under noise, and measured objects."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from tame3d.backends.offline.experts import object_features, subject_features
from tame3d.backends.offline.experts.detections import revise_detections
from tame3d.backends.offline.experts.noise import (
    DRAWS,
    EDGE,
    LEAST_AFFINITY,
    noisy_draws,
    pose_draws,
)
from tame3d.backends.offline.experts.pooling import asks_for_measure, pool_measures
from tame3d.backends.offline.experts.scope import Scope, asked_turn_deg, mean
from tame3d.backends.offline.experts.subject_features import Columns
from tame3d.backends.offline.grammar.parsing import Parse
from tame3d.geometry.frames import Floats, angle_between_deg
from tame3d.language.meanings import meaning
from tame3d.programs.interpreter import evaluate, execute, final_outcome
from tame3d.programs.world import World

# An answer's share is taken in all draws, and in those that read words in one way or another,
# so that a scorer can learn which reading people mean.
_QUARTER = np.arange(DRAWS) * 4 // DRAWS
_SUBSETS = {
    "share": _QUARTER >= 0,
    **{f"share_at_slack_{quarter}": quarter == _QUARTER for quarter in range(4)},
    "share_by_center": EDGE[:, 0] == 0,
    "share_by_edge": EDGE[:, 0] > 0.5,
    "share_same_label": LEAST_AFFINITY[:, 0] > 0.8,
    "share_similar_label": LEAST_AFFINITY[:, 0] < 0.5,
}
_SUBSET_WEIGHTS = np.array([subset / subset.sum() for subset in _SUBSETS.values()])
ANSWER_FEATURES = (
    *_SUBSETS,
    "is_result",
    *subject_features.ANSWER_FEATURES,
    *object_features.FEATURES,
)
CONTEXT_FEATURES = (
    *("undefined", "unsettled", "agreement", "coverage", "views", "complete"),
    *("position_spread", "heading_spread"),
    *subject_features.SUBJECT_FEATURES,
)
_COLUMN = {name: column for column, name in enumerate(ANSWER_FEATURES)}
_BEARINGS_DEG = np.arange(5.0, 360.0, 10.0)
_NAMING_RULES = ("what_for", "what_by_anchor", "what_object", "which_named", "other")
_VIVID_CHROMA = 3.0  # in the features' units; few objects in scans have as much


@dataclass(frozen=True)
class GeometryFeatures:
    """One world's evidence on one question, whatever the candidates."""

    results: dict[str, float]  # the share of draws that gave each text, the largest first
    complete: bool  # the world is the whole object table
    trust: float  # the probability that objects still unseen change nothing
    rows: dict[str, int]  # a meaning's row in `table`
    table: NDArray[np.float32]  # (meanings + 1, ANSWER_FEATURES); the last row is all zeros
    context: Floats  # (CONTEXT_FEATURES,)
    suggestions: tuple[str, ...]  # labels of objects that may be the answer, the likeliest first
    plain_result: str | None  # under the everyday conventions, what no prior may override
    vivid: bool  # the question asks for a colour, and no lighting could explain its subject's


def geometry_features(parse: Parse, world: World) -> GeometryFeatures:
    """Run the question's program on noisy draws of `world`, and measure the objects it concerns."""
    context = _world_features(parse, world)
    results: dict[str, float] = {}
    plain_result = None
    described: list[Columns] = []
    suggestions: list[str] = []
    draws = noisy_draws(revise_detections(parse, world), parse.situation)
    values = evaluate(parse.draft, draws) if parse.draft else {}
    if parse.program:
        outcome = final_outcome(parse.program, draws, values)
        result = execute(parse.program, world).result
        texts = [outcome.text(code) for code in outcome.codes.tolist()]
        results, shares = _tally(pool_measures(texts, result) if asks_for_measure(parse) else texts)
        described.append(shares)
        if result:
            described.append(([meaning(result)], {"is_result": np.ones(1)}))
        if result and world.everyday:
            # The draws allow for an uncertain pose or detection, which the plain result does not.
            is_uncertain = world.pose_sample or not draws.present.all()
            plain_result = next(iter(results), result) if is_uncertain else result
            results = {plain_result: 0.0} | results  # so that it is the first candidate
        context["unsettled"] = np.count_nonzero((outcome.codes >= 0) & ~outcome.settled) / DRAWS
    context |= {"undefined": 1 - sum(results.values()), "agreement": max([0, *results.values()])}
    if values and world.objects and parse.match.node:
        scope = Scope.of(parse, draws, values)
        weights = subject_features.subject_weights(scope)
        context |= subject_features.subject(scope, weights)
        if parse.rule in ("which_way", "which_side"):
            described.append(subject_features.directions(scope, weights))
        elif parse.rule in ("how_many", "count_parity"):
            described.append(subject_features.counts(scope))
        elif parse.rule == "what_color":
            shade, colors = subject_features.colors(scope, weights)
            context |= shade
            described.append(colors)
        elif parse.rule in _NAMING_RULES:
            suggestions, columns = object_features.describe(scope)
            described.append(columns)
    rows, table = _tabulate(described)
    return GeometryFeatures(
        results=results,
        complete=world.complete,
        # Even a direction that was looked at may hide something.
        trust=1 - context.get("unsettled", 0.0) * (1 - 0.8 * context["coverage"]),
        rows=rows,
        table=table,
        context=np.array([context.get(name, 0.0) for name in CONTEXT_FEATURES]),
        suggestions=tuple(suggestions),
        plain_result=plain_result,
        vivid=math.hypot(context.get("redness", 0), context.get("yellowness", 0)) >= _VIVID_CHROMA,
    )


def _world_features(parse: Parse, world: World) -> dict[str, float]:
    features = {"coverage": 1.0, "complete": 1.0}
    if not world.complete:
        taken_deg = tuple(sighting.turn_deg for sighting in world.sightings)
        covered = _covered_share(taken_deg, world.camera.fov_deg, asked_turn_deg(parse))
        features = {"coverage": covered, "views": len(taken_deg) / 2}
    if world.pose_sample:
        poses = pose_draws(world)
        features["position_spread"] = np.log1p(mean(np.abs(poses.origin))[0])
        features["heading_spread"] = 1 - mean(poses.forward.real)[0]
    return features


def _tally(texts: list[str | None]) -> tuple[dict[str, float], Columns]:
    """Return each text's share of the draws, and each meaning's share of each subset of them."""
    results = {text: count / DRAWS for text, count in Counter(texts).most_common() if text}
    meanings = list(dict.fromkeys(map(meaning, results)))
    column = {text: meanings.index(meaning(text)) for text in results}
    gave = np.array([column.get(text or "", -1) for text in texts])
    shares = _SUBSET_WEIGHTS @ (gave[:, None] == np.arange(len(meanings)))
    return results, (meanings, dict(zip(_SUBSETS, shares, strict=True)))


def _tabulate(described: list[Columns]) -> tuple[dict[str, int], NDArray[np.float32]]:
    everything = dict.fromkeys(meant for meanings, _ in described for meant in meanings)
    rows = {meant: row for row, meant in enumerate(everything)}
    table = np.zeros((len(rows) + 1, len(ANSWER_FEATURES)), dtype=np.float32)
    for meanings, columns in described:
        if meanings:
            down = np.array([rows[meant] for meant in meanings])
            across = np.array([_COLUMN[name] for name in columns])
            table[down, across[:, None]] = list(columns.values())
    return rows, table


@lru_cache(maxsize=4096)
def _covered_share(taken_deg: tuple[float, ...], fov_deg: float, asked_deg: float | None) -> float:
    """Return the share of the relevant directions that the views have covered."""
    off_deg = angle_between_deg(np.array(taken_deg)[:, None], _BEARINGS_DEG)
    asked = angle_between_deg(_BEARINGS_DEG, asked_deg or 0) <= (180 if asked_deg is None else 60)
    return float(np.mean(np.any(off_deg <= fov_deg / 2, axis=0), where=asked))
