"""Computes features of a question's subject, and of the directions, colours and counts near it.

Each function describes either the question's subject, by name and value, or some possible answers,
by a list of meanings and a column of values for each feature. All are means over the poses.
"""

import math
from typing import TypeAlias

import numpy as np

from tame3d.backends.offline.experts.scope import Scope, mean
from tame3d.geometry.frames import Floats
from tame3d.programs.colors import COLOR_NAMES, color_distances, opponent
from tame3d.programs.draws import Mask
from tame3d.programs.relations import DIRECTION_TURNS_DEG, heading, within_footprint

Columns: TypeAlias = tuple[list[str], dict[str, Floats]]

SUBJECT_FEATURES = (
    *("members", "of_kind", "kinship", "nearest_of_kind", "most_ahead", "most_behind"),
    *("most_asked", "anchor_found", "anchor_fit", "ambiguity", "subject_fit", "detector"),
    *("range", "ahead", "aside", "length", "width", "aspect", "height", "elevation", "clutter"),
    *("lightness", "contrast", "redness", "yellowness"),
)
ANSWER_FEATURES = (
    *("aim", "aim_sharp", "aim_any", "aim_most", "aim_distant", "aim_largest"),
    *("color_fit", "color_rank", "color_relit"),
    *("count_above", "count_below", "is_room_count", "over_room_count", "is_near_count"),
    *("is_half_count", "is_sure_count"),
)
_DIRECTIONS = np.array([heading(turn_deg) for turn_deg in DIRECTION_TURNS_DEG.values()])
_ROOM_LIGHTNESS = 115.0  # of a scanned room's objects, on average


def subject_weights(scope: Scope) -> Floats:
    """Weigh each object as the question's subject. The shape is (poses, objects).

    Where the program picked nothing, objects of the named kind in the asked direction share it.
    """
    guess = scope.kinship * np.exp(2 * scope.alignment - scope.range_m / 2)
    return _normalise(scope.picked_by_pose + 0.02 * _normalise(guess, 1e-9), 1e-9)


def subject(scope: Scope, by_pose: Floats) -> dict[str, float]:
    """Describe the subject's position and size, and how many other objects it may be."""
    kinship, bearing, boxes = scope.kinship, scope.bearing, scope.boxes
    nearness = [np.exp(-scope.range_m), 1 + bearing.real, 1 - bearing.real, 1 + scope.alignment]
    nearest, ahead, behind, asked = mean((kinship * nearness).max(axis=2).T).tolist()
    features = {
        "members": math.log1p(scope.picked.sum()),
        "of_kind": math.log1p(kinship @ (kinship > 0.4)),
        "kinship": kinship.max(),
        "nearest_of_kind": nearest,
        "most_ahead": ahead,
        "most_behind": behind,
        "most_asked": asked if scope.asked else 0.0,
        "anchor_found": min(scope.anchored.sum(), 1.0),
        "anchor_fit": scope.anchor_fit,
    }
    weights = mean(by_pose)
    if not weights.any():
        return features
    main = boxes[int(weights.argmax())]
    inside = within_footprint(boxes, main)
    length, width = np.log(0.05 + boxes.longer_side_m), np.log(0.05 + boxes.shorter_side_m)
    averaged = {
        "subject_fit": scope.fit,
        "detector": scope.presence,
        "length": length,
        "width": width,
        "aspect": length - width,
        "height": np.log(0.1 + boxes.top - boxes.bottom),
        "elevation": boxes.bottom,
    }
    features |= zip(averaged, (np.array(list(averaged.values())) @ weights).tolist(), strict=True)
    placed = np.array([np.log(0.3 + scope.range_m), bearing.real, np.abs(bearing.imag)])
    means = placed.reshape(3, -1) @ by_pose.ravel() / len(by_pose)
    features |= zip(("range", "ahead", "aside"), means.tolist(), strict=True)
    features["ambiguity"] = 1 - weights.max()
    features["clutter"] = math.log1p(scope.presence @ (inside & (boxes.bottom > main.bottom + 0.1)))
    return features


def directions(scope: Scope, by_pose: Floats) -> Columns:
    """Score how well each direction points at the subject, under several choices of subject.

    Of several doors, people often ask the way to one that is not at hand.
    """
    relevant = np.flatnonzero(scope.kinship + scope.picked)
    cosines = (scope.bearing[:, relevant, None] * _DIRECTIONS.conj()).real
    sharp, kinship = np.exp(3 * (cosines - 1)), scope.kinship[relevant] ** 2
    distant = kinship * (1.02 - sharp[..., 0]) * np.minimum(scope.range_m[:, relevant], 1.0)
    large = kinship * scope.boxes.volume[relevant]

    def aimed(weights: Floats, values: Floats = sharp) -> Floats:
        return mean((weights[..., None] * values).sum(axis=1))

    return list(DIRECTION_TURNS_DEG), {
        "aim": aimed(by_pose[:, relevant], cosines),
        "aim_sharp": aimed(by_pose[:, relevant]),
        "aim_any": mean((kinship[:, None] * sharp).max(axis=1, initial=0)),
        "aim_most": aimed(_normalise(kinship, 0.1)),
        "aim_distant": aimed(_normalise(distant, 0.05)),
        "aim_largest": aimed(_normalise(large, 1e-3)),
    }


def colors(scope: Scope, by_pose: Floats) -> tuple[dict[str, float], Columns]:
    """Describe the subject's shade and its fit to each colour, as scanned and in average light."""
    colored = ~np.isnan(scope.rgb[:, 0])
    weights = mean(by_pose) * colored
    if not weights.any():
        return {}, ([], {})
    rgb, weights = scope.rgb[weights > 0], weights[weights > 0] / weights.sum()
    light, red, yellow = weights @ opponent(rgb)
    room = mean(scope.rgb[colored]) + 1
    distances, relit = color_distances(np.stack([rgb, rgb * (_ROOM_LIGHTNESS / room) ** 0.5]))
    shade = {
        "lightness": (light - _ROOM_LIGHTNESS) / 40,
        "contrast": (light - room.mean()) / 40,
        "redness": red / 20,
        "yellowness": yellow / 20,
    }
    return shade, (
        list(COLOR_NAMES),
        {
            "color_fit": weights @ np.exp(-distances / 40),
            "color_rank": weights @ np.exp((distances.min(axis=1, keepdims=True) - distances) / 20),
            "color_relit": weights @ np.exp((relit.min(axis=1, keepdims=True) - relit) / 20),
        },
    )


def counts(scope: Scope) -> Columns:
    """Compare each number, and each parity, with several ways of counting."""
    expected, of_kind = scope.picked.sum(), scope.kinship > 0.4
    numbers = np.arange(max(int(expected) - 12, 0), int(expected) + 12)
    excess = np.append((numbers - expected) / math.sqrt(1 + expected), [np.inf, np.inf])

    def counted(members: Mask) -> Floats:
        count = np.atleast_2d(members).sum(axis=1, keepdims=True)
        return mean(np.hstack([numbers == count, count % 2 == (0, 1)]))

    return [*map(str, numbers), "even", "odd"], {
        "count_above": np.exp(-np.abs(excess)) * (excess >= 0),
        "count_below": np.exp(-np.abs(excess)) * (excess < 0),
        "is_room_count": counted(of_kind),
        "over_room_count": np.append(numbers > of_kind.sum(), [0.0, 0.0]),
        "is_near_count": counted((scope.picked_by_pose > 0.3) & (scope.range_m < 1.5)),
        "is_half_count": counted(of_kind & (scope.alignment >= 0)),
        "is_sure_count": counted(scope.picked > 0.55),
    }


def _normalise(weights: Floats, spare: float) -> Floats:
    return np.asarray(weights / (weights.sum(axis=-1, keepdims=True) + spare))
