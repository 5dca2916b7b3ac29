"""What a scorer is told about a world, beside the program's result.

Each function describes either the question's subject, by name and value, or some possible answers,
by a list of meanings and a column of values for each feature.
"""

import math
from typing import TypeAlias

import numpy as np

from tame3d.backends.offline.scope import Scope
from tame3d.geometry.frames import Floats
from tame3d.programs.colors import COLOR_NAMES, color_distances, opponent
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
    """The program's pick or, where it found nothing, whatever of the kind lies that way."""
    guess = scope.kinship * np.exp(2 * scope.alignment - scope.range_m / 2)
    weights = scope.picked + 0.02 * guess / (guess.sum() + 1e-9)
    return np.asarray(weights / (weights.sum() + 1e-9))


def subject(scope: Scope, weights: Floats) -> dict[str, float]:
    kinship, bearing, boxes = scope.kinship, scope.bearing, scope.boxes
    features = {
        "members": math.log1p(scope.picked.sum()),
        "of_kind": math.log1p(kinship @ (kinship > 0.4)),
        "kinship": kinship.max(),
        "nearest_of_kind": (kinship * np.exp(-scope.range_m)).max(),
        "most_ahead": (kinship * (1 + bearing.real)).max(),
        "most_behind": (kinship * (1 - bearing.real)).max(),
        "most_asked": (kinship * (1 + scope.alignment)).max() if scope.asked else 0.0,
        "anchor_found": min(scope.anchored.sum(), 1.0),
        "anchor_fit": scope.anchor_fit,
    }
    if not weights.any():
        return features
    main = boxes[int(weights.argmax())]
    inside = within_footprint(boxes, main)
    length, width = np.log(0.05 + boxes.longer_side_m), np.log(0.05 + boxes.shorter_side_m)
    averaged = {
        "subject_fit": scope.fit,
        "detector": scope.presence,
        "range": np.log(0.3 + scope.range_m),
        "ahead": bearing.real,
        "aside": np.abs(bearing.imag),
        "length": length,
        "width": width,
        "aspect": length - width,
        "height": np.log(0.1 + boxes.top - boxes.bottom),
        "elevation": boxes.bottom,
    }
    features |= zip(averaged, (np.array(list(averaged.values())) @ weights).tolist(), strict=True)
    features["ambiguity"] = 1 - weights.max()
    features["clutter"] = math.log1p(scope.presence @ (inside & (boxes.bottom > main.bottom + 0.1)))
    return features


def directions(scope: Scope, weights: Floats) -> Columns:
    """Of several doors, people often ask the way to one that is not at hand."""
    cosines = (scope.bearing[:, None] * _DIRECTIONS.conj()).real
    sharp, kinship = np.exp(3 * (cosines - 1)), scope.kinship**2
    distant = kinship * (1.02 - sharp[:, 0]) * np.minimum(scope.range_m, 1.0)
    large = kinship * scope.boxes.volume
    return list(DIRECTION_TURNS_DEG), {
        "aim": weights @ cosines,
        "aim_sharp": weights @ sharp,
        "aim_any": (kinship[:, None] * sharp).max(axis=0),
        "aim_most": kinship @ sharp / (kinship.sum() + 0.1),
        "aim_distant": distant @ sharp / (distant.sum() + 0.05),
        "aim_largest": large @ sharp / (large.sum() + 1e-3),
    }


def colors(scope: Scope, weights: Floats) -> tuple[dict[str, float], Columns]:
    """The subject's shade, also as it would be if the room were lit like most."""
    colored = ~np.isnan(scope.rgb[:, 0])
    if not weights[colored].any():
        return {}, ([], {})
    rgb, weights = scope.rgb[colored], weights[colored] / weights[colored].sum()
    light, red, yellow = weights @ opponent(rgb)
    room = rgb.mean(axis=0) + 1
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
    """How each number, and each parity, stands to other ways of counting."""
    expected, of_kind = scope.picked.sum(), scope.kinship > 0.4
    numbers = np.arange(max(int(expected) - 12, 0), int(expected) + 12)
    excess = np.append((numbers - expected) / math.sqrt(1 + expected), [np.inf, np.inf])

    def equal_to(count: int) -> Floats:
        return np.append(numbers == count, [count % 2 == 0, count % 2 == 1]).astype(float)

    return [*map(str, numbers), "even", "odd"], {
        "count_above": np.exp(-np.abs(excess)) * (excess >= 0),
        "count_below": np.exp(-np.abs(excess)) * (excess < 0),
        "is_room_count": equal_to(of_kind.sum()),
        "over_room_count": np.append(numbers > of_kind.sum(), [0.0, 0.0]),
        "is_near_count": equal_to(((scope.picked > 0.3) & (scope.range_m < 1.5)).sum()),
        "is_half_count": equal_to((of_kind & (scope.alignment >= 0)).sum()),
        "is_sure_count": equal_to((scope.picked > 0.55).sum()),
    }
