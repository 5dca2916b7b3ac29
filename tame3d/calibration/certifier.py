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
from tame3d.calibration.stopping import stop
from tame3d.calibration.thresholds import gate_sequence
from tame3d.errors import InputError, invalid, warn
from tame3d.records.record import Record
from tame3d.records.scores import Bools, Floats, Ints
from tame3d.records.seeds import rng_for
from tame3d.records.splits import require_disjoint_rooms, room_of, warn_of_like_names
from tame3d.records.storage import read_record, write_json


class _Saved(Record):
    rule: Rule
    threshold: NonNegativeFloat | None  # null is infinite
    scenes: int


class Certifier:
    """Accept a model's answers or abstain, with a guarantee for a new scene.

    `rule` and its levels are those of a run, whose code this calls. For example:

        gate = Certifier("question_risk", alpha=0.1).fit(confidence, correct, scene_ids)
        gate.accepts(new_confidence)
    """

    def __init__(
        self,
        rule: str = "question_risk",
        alpha: float = 0.1,
        epsilon: float = 0.3,
        delta: float = 0.1,
    ) -> None:
        try:
            self.rule = Rule(name=rule, alpha=alpha, epsilon=epsilon, delta=delta)
        except ValidationError as error:
            raise invalid("Certifier", error) from None
        self.rule.warn_of_unused_alpha()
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

        `confidence` (N,) lies in [0, 1], and `correct` (N,) says which answers were right.
        `scene_ids` (N,) groups answers that may depend on one another; without it, each is alone.
        `development` holds the same three arrays for other scenes. With it `selective_risk`
        chooses where its walk starts, and answers more than from the usual start of 0.9.
        """
        fused, names = _graded(confidence, correct, scene_ids)
        earlier, earlier_names = _graded(*(development or ([], [], [])))
        require_disjoint_rooms({"development": earlier_names, "calibration": names}, str)
        warn_of_like_names([*earlier_names, *names])
        rooms, levels = fused.room_count, (self.rule.epsilon, self.rule.delta)
        sequence = gate_sequence(earlier, rooms, *levels, rng_for(0, "power"))
        [threshold] = self.rule.thresholds(fused, sequence)
        if math.isinf(threshold):
            needed = self.rule.terms(1).scenes_needed
            cause = f"{needed} are needed" if rooms < needed else "they hold too many mistakes"
            warn(f"{rooms} scenes certify nothing under {self.rule.name}: {cause}.")
        finite = None if math.isinf(threshold) else threshold
        self._fit = _Saved(rule=self.rule, threshold=finite, scenes=rooms)
        return self

    def accepts(self, confidence: ArrayLike) -> Bools:
        """Which new answers may be given, in the shape of `confidence`."""
        values = _confidences(confidence)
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
        """The certifier that `save` wrote."""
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


def _confidences(confidence: ArrayLike) -> Floats:
    try:
        values = np.asarray(confidence, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"confidence must hold numbers: {error}") from None
    if len(strays := np.flatnonzero(~((values >= 0) & (values <= 1)))):
        raise InputError(
            f"confidence[{strays[0]}] is {values.flat[strays[0]]:g}, which is not in [0, 1]; "
            "give probabilities, not logits or percentages"
        )
    return values.round(DECIMALS)


def _graded(
    confidence: ArrayLike, correct: ArrayLike, scene_ids: ArrayLike | None
) -> tuple[Fused, list[str]]:
    """The checked arrays as the rules take them, and the rooms' names, if any are given."""
    values, marks = _confidences(confidence), np.asarray(correct, dtype=object)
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
    if scene_ids is None:
        return _one_round(values, marks.astype(bool), np.arange(values.size)), []
    names = [room_of(str(scene_id).strip()) for scene_id in ids]
    if missing := [row for row, name in enumerate(names) if name in ("", "None", "nan", "<NA>")]:
        raise InputError(f"scene_ids[{missing[0]}] is missing")
    rooms, room = np.unique(names, return_inverse=True)
    return _one_round(values, marks.astype(bool), room), rooms.tolist()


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
    """A single round, whose two labels are the model's answer and `<OTHER>`."""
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
