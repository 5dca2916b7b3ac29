"""Computes features of each kind of object, for questions whose answer names an object."""

import numpy as np

from tame3d.backends.offline.experts.scope import Scope, mean
from tame3d.backends.offline.experts.subject_features import Columns
from tame3d.geometry.frames import Floats
from tame3d.language.meanings import meaning
from tame3d.programs.colors import COLOR_NAMES, color_distances
from tame3d.programs.labels import affinities
from tame3d.programs.relations import DIRECTION_TURNS_DEG, gap_m, heading, unit

FEATURES = (
    *("present", "instances", "picked", "fit", "fitting", "length", "height", "elevation"),
    *("closeness", "alignment", "ray", "first_on_ray", "supported", "colored", "named"),
    *("is_anchor", "adjacency", "centrality", "overlap", "rise", "side_by_axes", "side_by_sight"),
)
# Only for the order in which kinds are suggested; a scorer learns its own weights.
_RANKING_WEIGHTS = {
    "fit": 1.0,
    "adjacency": 1.0,
    "named": 1.0,
    "alignment": 0.5,
    "supported": 0.5,
    "colored": 0.5,
    "closeness": 0.3,
}
_RINGS, _RING_M = 50, 0.2


def describe(scope: Scope) -> tuple[list[str], Columns]:
    """Return a label for each kind, the likeliest first, and its likeliest instance's features."""
    boxes = scope.boxes
    features = _from_observer(scope) | _from_anchor(scope) | _from_words(scope)
    features |= {
        "present": scope.presence,
        "fit": scope.fit,
        "length": np.log1p(boxes.longer_side_m),
        "height": boxes.top - boxes.bottom,
        "elevation": boxes.bottom,
    }
    rank_score = 0.5 + sum(
        weight * features.get(name, 0.0) for name, weight in _RANKING_WEIGHTS.items()
    )
    rank_score = rank_score * scope.presence * (1 - scope.anchored) + 2 * scope.picked
    meanings = [meaning(label) for label in scope.labels]
    best: dict[str, int] = {}
    for index in np.argsort(-rank_score - affinities((), scope.labels), kind="stable").tolist():
        best.setdefault(meanings[index], index)
    chosen, alike = list(best.values()), np.array(list(best))[:, None] == np.array(meanings)
    columns = dict(zip(features, np.array(list(features.values()))[:, chosen], strict=True))
    columns |= {
        "instances": np.log1p(alike @ scope.presence),
        "picked": np.minimum(alike @ scope.picked, 1),
        "fitting": np.log1p(alike @ (scope.presence * scope.fit)),
        "is_anchor": np.minimum(alike @ scope.anchored, 1),
    }
    return [scope.labels[index] for index in chosen], (list(best), columns)


def _from_observer(scope: Scope) -> dict[str, Floats]:
    closeness = mean(np.exp(-scope.range_m / 1.5))
    if not scope.asked:
        return {"closeness": closeness}
    aside_m = np.abs((scope.offset * scope.asked.conjugate()).imag)
    across = 1j * scope.asked * scope.poses.forward
    miss_m = np.maximum(aside_m - scope.boxes.radius_along(across), 0)
    ray = np.exp(-miss_m / 0.4) * (scope.alignment > 0)
    standing = ray * scope.presence * affinities((), scope.labels) * (scope.range_m > 1e-6)
    return {
        "closeness": closeness,
        "alignment": mean(scope.alignment),
        "ray": mean(ray),
        "first_on_ray": mean(standing * np.exp(-_sum_of_nearer(standing, scope.range_m))),
    }


def _sum_of_nearer(values: Floats, range_m: Floats) -> Floats:
    """For each pose and object, sum `values` over the objects in nearer rings."""
    poses = np.arange(len(values))[:, None]
    ring = np.minimum(range_m / _RING_M, _RINGS - 1).astype(int)
    sums = np.bincount((ring + _RINGS * poses).ravel(), values.ravel(), _RINGS * len(values))
    sums = sums.reshape(-1, _RINGS)
    return np.asarray((sums.cumsum(axis=1) - sums)[poses, ring])


def _from_anchor(scope: Scope) -> dict[str, Floats]:
    if not scope.anchored.any():
        return {}
    boxes, subject = scope.boxes, scope.subject
    anchor = boxes[int(scope.anchored.argmax())]
    offsets = boxes.center - anchor.center
    features = {
        "adjacency": np.exp(-gap_m(boxes, anchor) / 0.5),
        "centrality": np.exp(-np.abs(offsets)),
        "overlap": np.exp(-np.abs(anchor.closest_to(boxes.center) - boxes.center) / 0.3),
        "rise": np.tanh(boxes.top + boxes.bottom - anchor.top - anchor.bottom),
    }
    turn_deg = DIRECTION_TURNS_DEG.get(subject.relation or "", -30.0 * (subject.relation_hour or 0))
    if subject.relation in DIRECTION_TURNS_DEG or subject.relation_hour:
        # "Left of the desk" may be meant along the observer's axes, or as seen facing the desk.
        turned = unit(offsets) * heading(-turn_deg)
        sight = unit(anchor.center - scope.poses.origin)
        features["side_by_axes"] = (turned * mean(scope.poses.forward).conj()).real
        features["side_by_sight"] = (turned * mean(sight).conj()).real
    return features


def _from_words(scope: Scope) -> dict[str, Floats]:
    boxes, subject, sentence = scope.boxes, scope.subject, scope.sentence
    hints = [token.value for token in sentence.tokens if token.tag in ("word", "noun")]
    anchors = [label for anchor in subject.anchors for label in anchor.labels]
    hints = [hint for hint in hints if len(hint) > 3 and hint not in (*anchors, subject.support)]
    named = np.array([any(hint in label for hint in hints) for label in scope.labels], dtype=float)
    if sentence.uses:
        named = np.maximum(named, affinities(sentence.uses, scope.labels))
    features = {"named": named}
    if subject.support:
        hanging = np.tanh(boxes.bottom / 0.6) * np.exp(-boxes.shorter_side_m)
        features["supported"] = (
            np.exp(-3 * boxes.bottom.clip(0)) if subject.support == "floor" else 2 * hanging
        )
    if subject.color:
        distances = color_distances(scope.rgb)[:, COLOR_NAMES.index(subject.color)]
        features["colored"] = np.nan_to_num(np.exp(-distances / 30))
    return features
