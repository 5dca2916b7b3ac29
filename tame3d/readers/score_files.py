"""A file of a model's answers, in any of five forms, as one expert's scores."""

import math
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, ClassVar, Self, TypeVar

import numpy as np
from pydantic import AfterValidator, BeforeValidator, model_validator

from tame3d.errors import InputError, warn
from tame3d.readers.cells import Id, Text, boolean_in_words, structured
from tame3d.readers.tables import Row, by_column, notes_on_columns, stream_records
from tame3d.records.matching import OTHER, Matching, canonical, tidy_answer
from tame3d.records.record import JsonObject
from tame3d.records.scores import BARE_ANSWER, Scores, texts

MOST_ANSWERS = 10  # kept of each row, the likeliest; the rest count towards `<OTHER>`
_SMOOTHING = 0.25  # β, as for an expert's votes
_ROUNDING = 0.02  # by which several probabilities, written to two decimals, may exceed 1
_SINGLE_PRECISION = 1e-6  # and by which one may
_FORMS_IN_WORDS = {BARE_ANSWER: "a bare answer", "confidence": "an answer with a confidence"}
_QUOTED_LIST = re.compile(r"""\[['"].*['"]\]""")
_ADVICE = "give probabilities from 0 to 1, not logits or percentages"


def _not_nan(text: str) -> str:
    if text.lower() in ("nan", "inf", "-inf", "<na>"):
        raise ValueError(f"{text} marks a missing value; give one, or leave an answer empty")
    return text


def _one_answer(answer: object) -> object:
    """Read a list of one as its item, as batched decoding leaves it, and true as yes."""
    if isinstance(answer, str) and _QUOTED_LIST.fullmatch(answer):
        answer = structured(answer)
    if isinstance(answer, list):
        if len(answer) != 1:
            raise ValueError(f"it lists {len(answer)} answers; give one, or name them samples")
        [answer] = answer
    return boolean_in_words(answer)


Identifier = Annotated[Id, AfterValidator(_not_nan)]
_Answer = Annotated[
    Text, BeforeValidator(_one_answer), AfterValidator(tidy_answer), AfterValidator(_not_nan)
]
_Chances = Annotated[dict[str, float], BeforeValidator(structured)]


class ScoreRow(Row):
    """What a model said of one question. A row that says nothing is a failure of the model."""

    key = "question_id"
    max_rows: ClassVar[int] = 2_000_000
    max_bytes: ClassVar[int] = 1_000_000_000
    lookalikes: ClassVar = {
        "answer": ("prediction", "predicted", "pred", "response", "output"),
        "confidence": ("conf", "probability", "prob", "score"),
    }

    question_id: Identifier
    answer: _Answer | None = None
    confidence: float | None = None
    samples: Annotated[list[_Answer], BeforeValidator(structured)] | None = None
    scores: _Chances | None = None
    logprobs: _Chances | None = None

    @model_validator(mode="after")
    def _holds_probabilities(self) -> Self:
        if bool(self.samples) + bool(self.scores) + bool(self.logprobs) > 1:
            raise ValueError("give one of samples, scores and logprobs")
        if self.logprobs and max(self.logprobs.values()) > _ROUNDING:
            raise ValueError("logprobs cannot be positive; are they logits or probabilities?")
        if self.confidence is not None and not 0 <= self.confidence <= 1 + _SINGLE_PRECISION:
            raise ValueError(f"confidence is {self.confidence:g}; {_ADVICE}")
        if self.scores or self.logprobs:
            chances = [chance for _, chance in self.chances()]
            if min(chances) < 0:
                raise ValueError(f"scores holds {min(chances):g}; {_ADVICE}")
            if sum(chances) > 1 + _ROUNDING:
                raise ValueError(f"{self.form} add up to {sum(chances):.3g}; {_ADVICE}")
        return self

    @property
    def form(self) -> str | None:
        """Which form the row has. An `answer` beside a fuller one is passed over."""
        if self.samples:
            return f"{len(self.samples)} samples"
        if self.scores or self.logprobs:
            return "scores" if self.scores else "logprobs"
        if self.answer is None:
            return None
        return BARE_ANSWER if self.confidence is None else "confidence"

    def chances(self) -> list[tuple[str, float]]:
        """Each answer that it names, with its probability, or its share of the samples."""
        if self.samples:
            return [(answer, n / len(self.samples)) for answer, n in Counter(self.samples).items()]
        if self.scores:
            return list(self.scores.items())
        if self.logprobs:
            return [(answer, math.exp(logprob)) for answer, logprob in self.logprobs.items()]
        if self.answer is None:
            return []
        return [(self.answer, 1.0 if self.confidence is None else self.confidence)]


R = TypeVar("R", bound=ScoreRow)


def checked_rows(path: Path, kind: type[R]) -> Iterator[R]:
    """The file's rows, one at a time, refusing a repeated id or a change of form."""
    name, seen, first_form, first_place = str(path), set[str](), None, None
    filled: JsonObject = {}  # a value of each column that has any
    for place, record in stream_records(path, kind):
        filled |= (values := by_column(where := f"{name}, {place}", record))
        row = kind.of_columns(where, values)
        if row.question_id in seen:
            raise InputError(f"{where}: question_id {row.question_id} is repeated")
        seen.add(row.question_id)
        if (form := row.form) and form != first_form:
            if first_form:
                raise InputError(
                    f"{where} gives {_FORMS_IN_WORDS.get(form, form)}, but {first_place} "
                    f"{_FORMS_IN_WORDS.get(first_form, first_form)}; "
                    "a calibration holds only if every question is scored in the same way"
                )
            first_form, first_place = form, place
        yield row
    for note in notes_on_columns(path, [(name, filled)], kind):
        warn(note)
    if first_form is None:
        raise InputError(f"{name} has no answer, samples, scores or logprobs in any row")


def scores_of(rows: Iterable[ScoreRow], expert: str, matching: Matching) -> Scores:
    """One round of one expert. Until a dataset places them, its questions are their own scenes."""
    question_ids, labels, form = list[str](), list[str](), BARE_ANSWER
    widths, chances = array("q"), array("d")  # a quarter of a list's memory
    for row in rows:
        distribution = _distribution(row, matching)
        question_ids.append(row.question_id)
        widths.append(len(distribution))
        labels += distribution
        chances.extend(distribution.values())
        form = row.form or form
    present = (np.arange(max(widths)) < np.array(widths)[:, None])[:, None]
    table, probabilities = np.full(present.shape, None), np.zeros(present.shape)
    table[present], probabilities[present] = texts(labels), chances
    ids = texts(question_ids)
    scores = Scores.from_arrays([expert], ids, ids, table, probabilities[:, :, None])
    if len(silent := ids[scores.other[:, 0] == 0]):
        warn(f"{expert} gives no answer to {len(silent):,} question(s), such as {silent[0]}.")
    return replace(scores, failed=(scores.other == 0)[..., None], forms={expert: form})


def _distribution(row: ScoreRow, matching: Matching) -> dict[str, float]:
    """The row's distinct answers, the likeliest first, then `<OTHER>` with what is left."""
    spellings: dict[str, str] = {}
    merged: dict[str, float] = {}
    for text, chance in row.chances():
        answer = tidy_answer(text)
        if (key := canonical(answer, matching)).strip() and answer.upper() != OTHER:
            answer = spellings.setdefault(key, answer)
            merged[answer] = merged.get(answer, 0.0) + chance
    if len(merged) > 1:
        merged = dict(sorted(merged.items(), key=lambda pair: -pair[1])[:MOST_ANSWERS])
    merged[OTHER] = max(1 - sum(merged.values()), 0.0)
    added = _SMOOTHING / len(row.samples) if row.samples else 0.0
    total = sum(merged.values()) + added * len(merged)
    return {label: (chance + added) / total for label, chance in merged.items()}
