"""The stopping rules on plain arrays, for any model whose questions come in groups."""

import math
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import ValidationError

from tame3d.calibration.fusion import DECIMALS, Fused
from tame3d.calibration.rules import Rule
from tame3d.calibration.stopping import stop
from tame3d.calibration.thresholds import gate_sequence
from tame3d.errors import InputError, invalid, warn
from tame3d.records.record import Record
from tame3d.records.scores import Bools, Floats
from tame3d.records.seeds import rng_for
from tame3d.records.splits import require_disjoint_rooms, room_of
from tame3d.records.storage import read_record, write_json


class _Saved(Record):
    rule: Rule
    threshold: float | None  # null is infinite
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
        self._fit: _Saved | None = None

    def fit(
        self,
        confidence: ArrayLike,
        correct: ArrayLike,
        scene_ids: ArrayLike | None = None,
        *,
        development: tuple[ArrayLike, ArrayLike, ArrayLike] | None = None,
    ) -> Self:
        """Calibrate on N answers that the model was not trained or tuned on.

        `confidence` (N,) lies in [0, 1], and `correct` (N,) says which answers were right.
        `scene_ids` (N,) groups answers that may depend on one another; without it, each is alone.
        `development` holds the same three arrays for other scenes. With it `selective_risk`
        chooses where its walk starts, and answers more than from the usual start of 0.9.
        """
        fused, rooms = _graded(confidence, correct, scene_ids)
        earlier, earlier_rooms = _graded(*(development or ([], [], [])))
        require_disjoint_rooms({"development": earlier_rooms, "calibration": rooms}, str)
        levels = (self.rule.epsilon, self.rule.delta)
        sequence = gate_sequence(earlier, len(rooms), *levels, rng_for(0, "power"))
        [threshold] = self.rule.thresholds(fused, sequence)
        if math.isinf(threshold):
            needed = self.rule.terms(1).scenes_needed
            cause = f"{needed} are needed" if len(rooms) < needed else "they hold too many mistakes"
            warn(f"{len(rooms)} scenes certify nothing under {self.rule.name}: {cause}.")
        finite = None if math.isinf(threshold) else threshold
        self._fit = _Saved(rule=self.rule, threshold=finite, scenes=len(rooms))
        return self

    def accepts(self, confidence: ArrayLike) -> Bools:
        """Which new answers may be given, in the shape of `confidence`."""
        values = _confidences(confidence)
        fused, _ = _graded(values.ravel(), np.ones(values.size), np.zeros(values.size))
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
        state = (
            f"threshold {self.threshold:.3g} from {self._fit.scenes} scenes" if self._fit else ""
        )
        return f"<Certifier {self.rule.name}, {state or 'not fitted'}>"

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
    """One round whose labels are the model's answer and `<OTHER>`, and its rooms' names."""
    values, marks = _confidences(confidence), np.asarray(correct, dtype=object)
    ids = np.arange(values.size) if scene_ids is None else np.asarray(scene_ids, dtype=object)
    if values.ndim != 1 or not values.shape == marks.shape == ids.shape:
        raise InputError(
            "confidence, correct and scene_ids need one value for each answer; "
            f"their shapes are {values.shape}, {marks.shape} and {ids.shape}"
        )
    if strays := [row for row, mark in enumerate(marks) if mark not in {0, 1}]:
        raise InputError(f"correct[{strays[0]}] is {marks[strays[0]]!r}, not true or false")
    names = [room_of(str(scene_id)) for scene_id in ids]
    if missing := [row for row, name in enumerate(names) if name in ("", "None", "nan", "<NA>")]:
        raise InputError(f"scene_ids[{missing[0]}] is missing")
    rooms, room = np.unique(names, return_inverse=True)
    first = np.zeros((len(values), 1), np.int64)
    fused = Fused(
        probabilities=np.stack([values, 1 - values], axis=-1).round(DECIMALS)[:, None],
        best=first,
        confidence=values[:, None],
        other=first + 1,
        mapped=first + ~marks.astype(bool)[:, None],
        reached=first == 0,
        withheld=first != 0,
        room=room,
    )
    return fused, rooms.tolist()
