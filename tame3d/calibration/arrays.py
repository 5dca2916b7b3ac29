"""Checking a user's arrays of confidences, verdicts, scenes and kinds, for `Certifier`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tame3d.calibration.fusion import DECIMALS, Fused
from tame3d.errors import InputError
from tame3d.records.precision import round_to_single
from tame3d.records.scores import Floats, Ints, Texts, texts
from tame3d.records.splits import group_spellings, room_of


@dataclass(frozen=True, eq=False)
class LabelledArrays:
    """N graded answers, as the rules take them."""

    fused: Fused
    rooms: list[str]  # empty if no scene was named
    kinds: Texts  # (N,); "" if none were given
    rounds: int | None  # None if the arrays had no axis of rounds


def read_labelled(
    confidence: ArrayLike,
    correct: ArrayLike,
    scene_ids: ArrayLike | None = None,
    kinds: ArrayLike | None = None,
) -> LabelledArrays:
    """Check the arguments of `Certifier.fit`."""
    values, marks = read_confidences(confidence, has_rounds=None), _as_array(correct)
    shapes = [
        values.shape,
        marks.shape,
        *(np.shape(x) for x in (scene_ids, kinds) if x is not None),
    ]
    expected = [values.shape] * 2 + [values.shape[:1]] * (len(shapes) - 2)
    if values.ndim not in (1, 2) or shapes != expected or 0 in values.shape[1:]:
        raise InputError(
            "confidence and correct need one value for each answer, or a row of rounds, and "
            f"scene_ids and kinds one value; their shapes are {', '.join(map(str, shapes))}"
        )
    _require_same_order(confidence, correct, scene_ids, kinds)
    rounds, credit = values.shape[1] if values.ndim == 2 else None, _read_credit(marks, values)
    values, credit = (each.reshape(len(values), rounds or 1) for each in (values, credit))
    room, names = number_rooms(scene_ids, len(values))
    fused = fused_from_arrays(values, credit, room)
    return LabelledArrays(fused, names, read_kinds(kinds, len(values)), rounds)


def read_confidences(
    confidence: ArrayLike, has_rounds: bool | None, single_precision: bool = True
) -> Floats:
    """Check confidences. In a table of rounds, NaN stands for the rounds after a log's end.

    If `has_rounds` is None, any table is one of rounds.
    """
    given = _as_array(confidence)
    try:
        values = given.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"confidence must hold numbers: {error}") from None
    is_valid = (values >= 0) & (values <= 1)
    if values.ndim == 2 and has_rounds is not False:
        is_valid[:, 1:] |= np.logical_and.accumulate(np.isnan(values)[:, :0:-1], axis=1)[:, ::-1]
    if not is_valid.all():
        place = tuple(np.argwhere(~is_valid)[0].tolist())
        raise InputError(
            f"confidence{list(place)} is {values[place]:g}, which is not in [0, 1]; "
            "give probabilities, not logits or percentages"
        )
    return (round_to_single(given) if single_precision else values).round(DECIMALS)


def last_rounds(confidence: Floats) -> Ints:
    """Return, in the shape of `confidence`, each round or else the last before its log ended."""
    return np.asarray(np.cumsum(~np.isnan(confidence), axis=1) - 1)


def fused_from_arrays(confidence: Floats, credit: Floats, room: Ints) -> Fused:
    """Build rounds whose labels are the answer and `<OTHER>`. A short log repeats its last."""
    repeated = last_rounds(confidence)
    confidence, credit = (np.take_along_axis(each, repeated, 1) for each in (confidence, credit))
    zeros = np.zeros(confidence.shape, np.int64)
    return Fused(
        probabilities=np.stack([confidence, 1 - confidence], axis=-1).round(DECIMALS),
        best=zeros,
        confidence=confidence,
        other=zeros + 1,
        mapped=zeros + (credit < 1),
        reached=np.ones(zeros.shape, bool),
        withheld=np.zeros(zeros.shape, bool),
        room=room,
        credit=credit,
    )


def number_rooms(scene_ids: ArrayLike | None, count: int) -> tuple[Ints, list[str]]:
    """Return each answer's room as a number, and the rooms' names. Without ids, each is alone."""
    if scene_ids is None:
        return np.arange(count), []
    scenes, scene = np.unique(_read_names(scene_ids, "scene_ids", count), return_inverse=True)
    groups = group_spellings(names := scenes.tolist())
    rooms, room = np.unique([groups.get(n) or room_of(n) for n in names], return_inverse=True)
    return room[scene], rooms.tolist()


def read_kinds(kinds: ArrayLike | None, count: int) -> Texts:
    return texts([""] * count if kinds is None else _read_names(kinds, "kinds", count))


def _read_names(values: ArrayLike, argument: str, count: int) -> list[str]:
    names = [str(value).strip() for value in np.asarray(values, dtype=object).flat]
    if len(names) != count:
        raise InputError(f"{argument} has {len(names):,} values for {count:,} answers")
    if missing := {"", "None", "nan", "<NA>"}.intersection(names):
        raise InputError(f"{argument}[{min(map(names.index, missing))}] is missing")
    return names


def _read_credit(marks: NDArray[Any], confidence: Floats) -> Floats:
    """Check the verdicts, which may be missing only after a log's end."""
    credit = marks
    if marks.dtype.kind not in "biuf":
        numbers = [m if isinstance(m, Real | np.bool_) else np.nan for m in marks.flat]
        credit = np.array(numbers, float).reshape(marks.shape)
    if len(strays := np.argwhere(~((credit >= 0) & (credit <= 1) | np.isnan(confidence)))):
        place = strays[0].tolist()
        raise InputError(
            f"correct{place} is {marks.item(*place)!r}, not true, false or a score from 0 to 1"
        )
    return round_to_single(credit)


def _as_array(values: ArrayLike) -> NDArray[Any]:
    """Convert to an array. Rows of different lengths are padded with NaN."""
    try:
        return np.asarray(values)
    except ValueError:
        rows: Sequence[Any] = list(values)  # type: ignore[arg-type]
        return np.transpose(list(zip_longest(*map(np.atleast_1d, rows), fillvalue=np.nan)))


def _require_same_order(*columns: ArrayLike | None) -> None:
    """Refuse pandas columns of which one was sorted apart: pandas would align them, NumPy not."""
    indexes = (getattr(column, "index", None) for column in columns)
    labels = [list(index) for index in indexes if isinstance(index, Iterable)]
    if any(each != labels[0] and set(each) == set(labels[0]) for each in labels[1:]):
        raise InputError(
            "confidence, correct and scene_ids are paired by position, but their indexes are in "
            "different orders; take them all from one table"
        )
