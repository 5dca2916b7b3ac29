"""The stopping rules on plain arrays, for any model whose questions come in groups."""

import math
from collections.abc import Iterable
from numbers import Real
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import NonNegativeFloat, ValidationError

from tame3d.calibration.fusion import DECIMALS, Fused
from tame3d.calibration.rules import Rule
from tame3d.calibration.scene_sizes import describe_excess
from tame3d.calibration.stopping import stop
from tame3d.calibration.thresholds import gate_sequence
from tame3d.errors import InputError, MismatchError, invalid, warn
from tame3d.records.precision import round_to_single
from tame3d.records.record import Record
from tame3d.records.scores import Bools, Floats, Ints
from tame3d.records.seeds import rng_for
from tame3d.records.splits import group_spellings, require_disjoint_rooms, room_of
from tame3d.records.storage import read_record, write_json


class _Saved(Record):
    rule: Rule
    threshold: NonNegativeFloat | None  # null is infinite
    scenes: int
    scene_sizes: list[int] = []
    single_precision: bool = False  # whether its confidences were rounded to that


class Certifier:
    """Accept a model's answers or abstain, with a guarantee for a new scene.

    It applies the stopping rules of a run to plain arrays. Confidences are compared in single
    precision, so float32 and float64 give the same decisions.

    Args:
        rule: `question_risk`, `scene_risk`, `conformal_sets` or `selective_risk`; see `Rule`.
        alpha: The bound of the first three; 0.1 by default.
        epsilon: The bound of `selective_risk`; 0.3 by default.
        delta: The chance that `selective_risk` misses its bound; 0.1 by default.

    Raises:
        InputError: If the rule is unknown, or a level is not between 0 and 1.

    Example:
        >>> gate = Certifier("question_risk", alpha=0.1).fit(confidence, correct, scene_ids)
        >>> gate.accepts([0.55, 0.97])
        array([False,  True])
    """

    def __init__(
        self,
        rule: str = "question_risk",
        alpha: float | None = None,
        epsilon: float | None = None,
        delta: float | None = None,
    ) -> None:
        levels = {"alpha": alpha, "epsilon": epsilon, "delta": delta}
        stated = {name: level for name, level in levels.items() if level is not None}
        try:
            self.rule = Rule(name=rule, **stated)
        except ValidationError as error:
            raise invalid("Certifier", error) from None
        self.rule.warn_of_unused_levels(stated)
        self._fit: _Saved | None = None

    def fit(
        self,
        confidence: ArrayLike,
        correct: ArrayLike,
        scene_ids: ArrayLike | None = None,
        *,
        development: tuple[ArrayLike, ArrayLike, ArrayLike | None] | None = None,
    ) -> Self:
        """Calibrate on N answers that the model was not trained or tuned on.

        Args:
            confidence: (N,), from 0 to 1.
            correct: (N,), whether each answer was correct.
            scene_ids: (N,), groups answers that may depend on one another. Without it, each
                answer counts as an independent scene.
            development: The same three arrays for other scenes, on which `selective_risk` chooses
                the thresholds to test. Without them it sets a quarter of the scenes aside.

        Returns:
            This certifier. If nothing can be certified, it warns and then accepts nothing.

        Raises:
            InputError: If the shapes differ, or a value is missing or out of range.
            MismatchError: If a scene is also in `development`.
        """
        fused, names = _fuse_arrays(confidence, correct, scene_ids)
        earlier, earlier_names = _fuse_arrays(*(development or ([], [], [])))
        require_disjoint_rooms({"development": earlier_names, "calibration": names}, str)
        rule, rooms, needed = self.rule, fused.room_count, self.rule.terms(1).scenes_needed
        sequence, sizes = list[float](), np.bincount(fused.room).tolist()
        if rule.name == "selective_risk":
            rng = rng_for(0, "power")
            if not earlier.room_count:
                aside = (rng.permutation(rooms) < min(rooms // 4, rooms - needed))[fused.room]
                earlier, fused = fused.subset(aside), fused.subset(~aside)
            sequence = gate_sequence(earlier, fused.room_count, rule.epsilon, rule.delta, rng)
        [threshold] = rule.thresholds(fused, sequence)
        if math.isinf(threshold):
            cause = f"they give too little evidence that the error is below {rule.epsilon:g}"
            cause = f"{needed} are needed" if rooms < needed else cause
            warn(f"{rooms} scenes certify nothing under {rule.name}: {cause}.")
        finite = None if math.isinf(threshold) else threshold
        self._fit = _Saved(
            rule=rule, threshold=finite, scenes=rooms, scene_sizes=sizes, single_precision=True
        )
        return self

    def accepts(self, confidence: ArrayLike, scene_ids: ArrayLike | None = None) -> Bools:
        """Decide which new answers may be given.

        Args:
            confidence: From 0 to 1, in any shape.
            scene_ids: Each answer's scene. `scene_risk` and `conformal_sets` hold only for scenes
                of about the calibration's size, which they check if this is given.

        Returns:
            True for each accepted answer, in the shape of `confidence`.

        Raises:
            InputError: If `fit` has not been called, or a confidence is out of range.
            MismatchError: If the scenes have more questions than the guarantee covers.
        """
        values = _read_confidences(confidence, self._fitted.single_precision)
        if scene_ids is not None and self.rule.terms(1).bounds_any_error:
            sizes = np.bincount(_number_rooms(scene_ids)[0]).tolist()
            if excess := describe_excess(self.rule.name, self._fitted.scene_sizes, sizes):
                raise MismatchError(excess)
        fused = _one_round(values.ravel(), np.ones(values.size, bool), np.arange(values.size))
        return stop(self.rule.name, [self.threshold], fused).accepted.reshape(values.shape)

    @property
    def threshold(self) -> float:
        """The gate λ that a confidence must exceed, or q under `conformal_sets`; may be inf."""
        return math.inf if self._fitted.threshold is None else self._fitted.threshold

    @property
    def guarantee(self) -> str:
        """What the rule promises, in a sentence."""
        return self.rule.terms(1).guarantee

    def save(self, path: str | Path) -> None:
        """Write the rule and its threshold as JSON."""
        write_json(Path(path), self._fitted.model_dump(mode="json"))

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a certifier that `save` wrote."""
        saved, certifier = read_record(Path(path), _Saved), cls()
        certifier.rule, certifier._fit = saved.rule, saved
        return certifier

    def __repr__(self) -> str:
        if self._fit is None:
            return f"<Certifier {self.rule.name}, not fitted>"
        state = f"threshold {self.threshold:.3g} from {self._fit.scenes} scenes"
        return f"<Certifier {self.rule.name}, {state}>"

    @property
    def _fitted(self) -> _Saved:
        if self._fit is None:
            raise InputError("this Certifier is not fitted; call fit first")
        return self._fit


def _read_confidences(confidence: ArrayLike, single_precision: bool = True) -> Floats:
    try:
        values = np.asarray(confidence, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"confidence must hold numbers: {error}") from None
    if len(strays := np.flatnonzero(~((values >= 0) & (values <= 1)))):
        raise InputError(
            f"confidence[{strays[0]}] is {values.flat[strays[0]]:g}, which is not in [0, 1]; "
            "give probabilities, not logits or percentages"
        )
    return (round_to_single(confidence) if single_precision else values).round(DECIMALS)


def _fuse_arrays(
    confidence: ArrayLike, correct: ArrayLike, scene_ids: ArrayLike | None
) -> tuple[Fused, list[str]]:
    """Check the arrays, and return them as the rules take them, with the rooms' names if any."""
    values, marks = _read_confidences(confidence), np.asarray(correct, dtype=object)
    ids = np.arange(values.size) if scene_ids is None else np.asarray(scene_ids, dtype=object)
    if values.ndim != 1 or not values.shape == marks.shape == ids.shape:
        raise InputError(
            "confidence, correct and scene_ids need one value for each answer; "
            f"their shapes are {values.shape}, {marks.shape} and {ids.shape}"
        )
    _require_same_order(confidence, correct, scene_ids)
    for row, mark in enumerate(marks):
        if not (isinstance(mark, Real | np.bool_) and mark in (0, 1)):
            raise InputError(f"correct[{row}] is {mark!r}, not true or false")
    room, names = (ids, []) if scene_ids is None else _number_rooms(ids)
    return _one_round(values, marks.astype(bool), room), names


def _number_rooms(scene_ids: ArrayLike) -> tuple[Ints, list[str]]:
    """Return each answer's room as a number, and the rooms' names."""
    ids = [str(scene_id).strip() for scene_id in np.asarray(scene_ids, dtype=object).flat]
    scenes, first_rows, scene = np.unique(ids, return_index=True, return_inverse=True)
    if len(missing := first_rows[np.isin(scenes, ("", "None", "nan", "<NA>"))]):
        raise InputError(f"scene_ids[{missing.min()}] is missing")
    groups = group_spellings(names := scenes.tolist())
    rooms, room = np.unique([groups.get(n) or room_of(n) for n in names], return_inverse=True)
    return room[scene], rooms.tolist()


def _require_same_order(*columns: ArrayLike | None) -> None:
    """Refuse pandas columns of which one was sorted apart: pandas would align them, NumPy not."""
    indexes = (getattr(column, "index", None) for column in columns)
    labels = [list(index) for index in indexes if isinstance(index, Iterable)]
    if any(each != labels[0] and set(each) == set(labels[0]) for each in labels[1:]):
        raise InputError(
            "confidence, correct and scene_ids are paired by position, but their indexes are in "
            "different orders; take all three from one table"
        )


def _one_round(confidence: Floats, correct: Bools, room: Ints) -> Fused:
    """Build a single round, whose two labels are the model's answer and `<OTHER>`."""
    zeros = np.zeros((len(confidence), 1), np.int64)
    return Fused(
        probabilities=np.stack([confidence, 1 - confidence], axis=-1).round(DECIMALS)[:, None],
        best=zeros,
        confidence=confidence[:, None],
        other=zeros + 1,
        mapped=zeros + ~correct[:, None],
        reached=np.ones(zeros.shape, bool),
        withheld=np.zeros(zeros.shape, bool),
        room=room,
    )
