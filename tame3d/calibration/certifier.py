"""The stopping rules on plain arrays, for any model whose questions come in groups."""

import math
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, NonNegativeFloat, ValidationError

from tame3d.calibration import arrays
from tame3d.calibration.fusion import Fused
from tame3d.calibration.grading import rows_by_kind
from tame3d.calibration.rule_thresholds import with_infinities, with_nulls
from tame3d.calibration.rules import Rule
from tame3d.calibration.scene_sizes import describe_excess
from tame3d.calibration.stopping import stop
from tame3d.calibration.thresholds import gate_sequence
from tame3d.errors import InputError, MismatchError, invalid, warn
from tame3d.records.record import Record
from tame3d.records.scores import Bools
from tame3d.records.seeds import rng_for
from tame3d.records.splits import require_disjoint_rooms
from tame3d.records.storage import read_record, write_json


class _Fit(Record):
    thresholds: Annotated[list[NonNegativeFloat | None], Field(min_length=1)]  # null is infinite
    scene_sizes: list[int] = []


class _Saved(Record):
    rule: Rule
    threshold: NonNegativeFloat | None  # null is infinite, or stands for several
    scenes: int
    by_kind: dict[str, _Fit] = {}  # all under "", unless the rule is per kind
    rounds: int | None = None  # if it was fitted on trajectories
    partial_credit: bool = False
    single_precision: bool = False  # whether its confidences were rounded to that

    @property
    def fits(self) -> dict[str, _Fit]:
        return self.by_kind or {"": _Fit(thresholds=[self.threshold])}


class Certifier:
    """Accept a model's answers or abstain, with a guarantee for a new scene.

    It applies the stopping rules of a run to plain arrays. Confidences are compared in single
    precision, so float32 and float64 give the same decisions.

    Args:
        rule: `question_risk`, `scene_risk`, `conformal_sets` or `selective_risk`; see `Rule`.
        alpha: The bound of the first three; 0.1 by default.
        epsilon: The bound of `selective_risk`; 0.3 by default.
        delta: The chance that `selective_risk` misses its bound; 0.1 by default.
        per_kind: Keep the bound for each kind of question separately.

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
        per_kind: bool = False,
    ) -> None:
        levels = {"alpha": alpha, "epsilon": epsilon, "delta": delta}
        stated = {name: level for name, level in levels.items() if level is not None}
        try:
            self.rule = Rule(name=rule, per_kind=per_kind, **stated)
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
        kinds: ArrayLike | None = None,
        development: tuple[ArrayLike | None, ...] | None = None,
    ) -> Self:
        """Calibrate on N answers that the model was not trained or tuned on.

        Args:
            confidence: (N,), from 0 to 1. For an agent that answers anew in each of R rounds,
                (N, R); a shorter log, padded with NaN or not, repeats its last round.
            correct: In the same shape, whether each answer was correct, or a score from 0 to 1.
            scene_ids: (N,), groups answers that may depend on one another. Without it, each
                answer counts as an independent scene.
            kinds: (N,), each question's kind, under `per_kind`.
            development: The same arrays for other scenes, on which `selective_risk` chooses the
                thresholds to test. Without them it sets a quarter of the scenes aside.

        Returns:
            This certifier. If nothing can be certified, it warns and then accepts nothing.

        Raises:
            InputError: If the shapes differ, or a value is missing or out of range.
            MismatchError: If a scene is also in `development`.

        Example:
            >>> gate = Certifier("question_risk").fit(confidence, correct, scene_ids)
        """
        self._require_kinds(kinds)
        given = arrays.read_labelled(confidence, correct, scene_ids, kinds)
        earlier = arrays.read_labelled(*(development or ([], [])))
        require_disjoint_rooms({"development": earlier.rooms, "calibration": given.rooms}, str)
        fits = {}
        for kind, rows in (rows_by_kind(given.kinds) or {"": np.arange(0)}).items():
            of_kind = earlier.fused.subset(earlier.kinds == kind)
            fits[kind] = self._fit_kind(kind, given.fused.subset(rows), of_kind)
        [first, *others] = (each for fit in fits.values() for each in fit.thresholds)
        self._fit = _Saved(
            rule=self.rule,
            threshold=None if others or self.rule.per_kind else first,
            scenes=given.fused.room_count,
            by_kind=fits,
            rounds=given.rounds,
            partial_credit=bool((given.fused.credit % 1).any()),
            single_precision=True,
        )
        return self

    def accepts(
        self,
        confidence: ArrayLike,
        scene_ids: ArrayLike | None = None,
        *,
        kinds: ArrayLike | None = None,
    ) -> Bools:
        """Decide which new answers may be given.

        Args:
            confidence: From 0 to 1, in any shape. After a fit on rounds, a row for each question
                with the rounds that it has had so far.
            scene_ids: Each question's scene. `scene_risk` and `conformal_sets` hold only for
                scenes of about the calibration's size, which they check if this is given.
            kinds: Each question's kind, under `per_kind`. A kind that `fit` did not see is
                abstained on.

        Returns:
            True for each accepted answer, in the shape of `confidence`. A row of rounds is true
            only in the first round that is accepted: stop there, and give that round's answer.

        Raises:
            InputError: If `fit` has not been called, or a confidence is out of range.
            MismatchError: If there are more rounds, or more questions to a scene, than the
                guarantee covers.

        Example:
            >>> answers[gate.accepts(confidence)]
        """
        saved = self._fitted
        self._require_kinds(kinds)
        values = arrays.read_confidences(confidence, bool(saved.rounds), saved.single_precision)
        if saved.rounds and not (values.ndim == 2 and 0 < values.shape[1] <= saved.rounds):
            raise MismatchError(
                f"this Certifier was fitted on {saved.rounds} round(s), so it takes a row of at "
                f"most that many for each question; the shape of confidence is {values.shape}"
            )
        table = values if saved.rounds else values.reshape(-1, 1)
        room, _ = arrays.number_rooms(scene_ids, len(table))
        fused = arrays.fused_from_arrays(table, np.ones(table.shape), room)
        accepted, last_rounds = np.zeros(table.shape, bool), arrays.last_rounds(table)
        for kind, rows in rows_by_kind(arrays.read_kinds(kinds, len(table))).items():
            if (fit := saved.fits.get(kind)) is None:
                warn(f"The Certifier was not fitted on the kind {kind!r}, so it abstains on it.")
                continue
            of_kind = fused.subset(rows)
            if scene_ids is not None and self.rule.terms(1).bounds_any_error:
                sizes = np.bincount(of_kind.room).tolist()
                if excess := describe_excess(self.rule.name, fit.scene_sizes, sizes):
                    raise MismatchError(excess)
            stops = stop(self.rule.name, with_infinities(fit.thresholds[: table.shape[1]]), of_kind)
            accepted[rows, stops.at_stop(last_rounds[rows])] = stops.accepted
        return accepted.reshape(values.shape)

    @property
    def threshold(self) -> float:
        """The gate λ that a confidence must exceed, or q under `conformal_sets`; may be inf."""
        by_kind = self.thresholds
        if self.rule.per_kind or len(by_kind[""]) > 1:
            raise InputError(
                "this Certifier has a threshold for each kind or round; see thresholds"
            )
        return by_kind[""][0]

    @property
    def thresholds(self) -> dict[str, list[float]]:
        """By kind, or under "": the gate λ, or `conformal_sets`' q for each round."""
        return {kind: with_infinities(fit.thresholds) for kind, fit in self._fitted.fits.items()}

    @property
    def guarantee(self) -> str:
        """What the rule promises, in a sentence."""
        partial_credit = bool(self._fit and self._fit.partial_credit)
        return self.rule.terms(1).qualified(self.rule.per_kind, partial_credit).guarantee

    def save(self, path: str | Path) -> None:
        """Write the rule and its thresholds as JSON.

        Args:
            path: The file to write.

        Raises:
            InputError: If `fit` has not been called.

        Example:
            >>> gate.save("gate.json")
        """
        write_json(Path(path), self._fitted.model_dump(mode="json"))

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a certifier that `save` wrote, in this release or an earlier one.

        Args:
            path: The JSON file.

        Returns:
            The fitted certifier.

        Raises:
            InputError: If the file holds no certifier.

        Example:
            >>> Certifier.load("gate.json").accepts([0.97])
        """
        saved, certifier = read_record(Path(path), _Saved), cls()
        certifier.rule, certifier._fit = saved.rule, saved
        return certifier

    def __repr__(self) -> str:
        if self._fit is None:
            return f"<Certifier {self.rule.name}, not fitted>"
        values = [f"{each:.3g}" for thresholds in self.thresholds.values() for each in thresholds]
        state = f"threshold {', '.join(values)} from {self._fit.scenes} scenes"
        return f"<Certifier {self.rule.name}, {state}>"

    def _require_kinds(self, kinds: ArrayLike | None) -> None:
        if self.rule.per_kind != (kinds is not None):
            raise InputError("per_kind=True and kinds= go together; give both or neither")

    def _fit_kind(self, kind: str, fused: Fused, development: Fused) -> _Fit:
        """Compute the thresholds of one kind of question, and warn if they certify nothing."""
        rule, rooms, sizes = self.rule, fused.room_count, np.bincount(fused.room).tolist()
        needed, sequence = rule.terms(fused.reached.shape[1]).scenes_needed, list[float]()
        if rule.name == "selective_risk":
            rng = rng_for(0, "power")
            if not development.room_count:
                aside = (rng.permutation(rooms) < min(rooms // 4, rooms - needed))[fused.room]
                development, fused = fused.subset(aside), fused.subset(~aside)
            sequence = gate_sequence(development, fused.room_count, rule.epsilon, rule.delta, rng)
        thresholds = rule.thresholds(fused, sequence)
        if math.isinf(thresholds[0]):
            cause = f"they give too little evidence that the error is below {rule.epsilon:g}"
            cause = f"{needed} are needed" if rooms < needed else cause
            scope = f" for the kind {kind!r}" if kind else ""
            warn(f"{rooms} scenes certify nothing{scope} under {rule.name}: {cause}.")
        return _Fit(thresholds=with_nulls(thresholds), scene_sizes=sizes)

    @property
    def _fitted(self) -> _Saved:
        if self._fit is None:
            raise InputError("this Certifier is not fitted; call fit first")
        return self._fit
