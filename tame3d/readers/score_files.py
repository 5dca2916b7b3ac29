"""Read a file of a model's answers, in any of five forms, as one expert's scores."""

import re
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np
import pandas as pd
from pydantic import AfterValidator, BeforeValidator

from tame3d.errors import InputError, warn
from tame3d.readers.cells import (
    Id,
    Name,
    Share,
    Text,
    Truths,
    boolean_to_word,
    parse_literal,
    warn_of_joined_answers,
)
from tame3d.readers.columns import Cells, Table, as_cells, read_table
from tame3d.readers.tables import Row
from tame3d.records.matching import OTHER, Matching, canonical, tidy_answer
from tame3d.records.questions import AnswerKey, Question
from tame3d.records.scores import BARE_ANSWER, Floats, Ints, Scores, is_text
from tame3d.records.sqa3d_scoring import question_type

MAX_ANSWERS = 10  # the likeliest of each row are kept; the rest count towards `<OTHER>`
_MAX_QUESTION_TEXTS = 100_000  # kept for the report and the tables
_SMOOTHING = 0.25  # β, as for an expert's votes
_ROUNDING = 0.02  # by which several probabilities, written to two decimals, may exceed 1
_SINGLE_PRECISION = 1e-6  # and by which one may
_FORM_NAMES = {BARE_ANSWER: "a bare answer", "confidence": "an answer with a confidence"}
_QUOTED_LIST = re.compile(r"""\[['"].*['"]\]""")
_ADVICE = "give probabilities from 0 to 1, not logits or percentages"


def _reject_nan(text: str) -> str:
    if text.lower() in ("nan", "inf", "-inf", "<na>"):
        raise ValueError(f"{text} marks a missing value; give one, or leave an answer empty")
    return text


def _unwrap_answer(answer: object) -> object:
    """Read a list of one as its item, as batched decoding leaves it, and true as yes."""
    if isinstance(answer, str) and _QUOTED_LIST.fullmatch(answer):
        answer = parse_literal(answer)
    if isinstance(answer, list):
        if len(answer) != 1:
            raise ValueError(f"it lists {len(answer)} answers; give one, or name them samples")
        [answer] = answer
    return boolean_to_word(answer)


_Id = Annotated[Id, AfterValidator(_reject_nan)]
_Answer = Annotated[
    Text, BeforeValidator(_unwrap_answer), AfterValidator(tidy_answer), AfterValidator(_reject_nan)
]
_Samples = Annotated[list[object], BeforeValidator(parse_literal)]
_ByAnswer = Annotated[dict[str, float], BeforeValidator(parse_literal)]


class _ScoreRow(Row):
    """The columns of a file of answers."""

    max_rows: ClassVar[int] = 2_000_000
    max_bytes: ClassVar[int] = 1_000_000_000
    lookalikes: ClassVar = {
        "answer": ("prediction", "predicted", "pred", "response", "output"),
        "confidence": ("conf", "probability", "prob", "score"),
    }
    question_id: object
    scene_id: object = None
    answer: object = None
    confidence: object = None
    samples: object = None
    scores: object = None
    logprobs: object = None


class _GradedRow(_ScoreRow):
    lookalikes: ClassVar = _ScoreRow.lookalikes | {
        "truth": ("gt", "label", "target", "gold", "true"),
        "tolerance": ("tol",),
    }
    truth: object = None
    tolerance: object = None
    question: object = None
    kind: object = None


def read_answers(path: Path, expert: str, matching: Matching) -> Scores:
    """Read a file as one round of one expert. A scene id is None if the file gives none."""
    return _read_scores(read_table(path, _ScoreRow), expert, matching)


def read_graded_answers(
    path: Path, expert: str, matching: Matching
) -> tuple[Scores, AnswerKey, list[Question]]:
    """Read a file that also gives each question's scene and, optionally, its truth and text."""
    table = read_table(path, _GradedRow)
    scores = _read_scores(table, expert, matching)
    ids, scene_ids = scores.question_ids, scores.scene_ids
    table.require(is_text(scene_ids), lambda _: "scene_id is missing")

    def by_id(column: str, kind: object) -> dict[str, Any]:
        values = table.parse(column, kind)
        return dict(zip(ids[is_text(values)], values[is_text(values)], strict=True))

    truths, texts = by_id("truth", Truths), by_id("question", Text)
    key = AnswerKey(
        matching=matching,
        answers={asked: each[0] for asked, each in truths.items() if each},
        further_answers={asked: each[1:] for asked, each in truths.items() if each[1:]},
        tolerances=by_id("tolerance", Share),
        kinds={asked: question_type(text) for asked, text in texts.items()} | by_id("kind", Name),
    )
    warn_of_joined_answers(path.name, (each[0] for each in truths.values() if len(each) == 1))
    questions = (
        Question(question_id=asked, scene_id=scene_id, text=texts[asked])
        for asked, scene_id in zip(ids, scene_ids, strict=True)
        if asked in texts
    )
    return scores, key, list(islice(questions, _MAX_QUESTION_TEXTS))


def _read_scores(table: Table, expert: str, matching: Matching) -> Scores:
    ids = table.parse("question_id", _Id)
    table.require(is_text(ids), lambda _: "question_id is missing")
    table.require(~pd.Index(ids).duplicated(), lambda row: f"question_id {ids[row]} is repeated")
    form, rows, answers, weights = _read_form(table)
    samples = int(form.split()[0]) if form.endswith("samples") else 0
    candidates = _merge_candidates(rows, answers, weights / (samples or 1), matching)

    row, rank = candidates["row"], candidates["rank"]
    other = np.bincount(row, minlength=len(ids))
    labels = np.full((len(ids), other.max() + 1), None)
    probabilities = np.zeros(labels.shape)
    labels[row, rank], probabilities[row, rank] = candidates["answer"], candidates["probability"]
    last = np.arange(len(ids)), other
    labels[last], probabilities[last] = OTHER, (1 - probabilities.sum(axis=1)).clip(min=0)
    if samples:
        probabilities += _SMOOTHING / samples * is_text(labels)
    probabilities /= probabilities.sum(axis=1, keepdims=True)

    if len(failed := ids[other == 0]):
        warn(f"{expert} gives no answer to {len(failed):,} question(s), such as {failed[0]}.")
    scene_ids = table.parse("scene_id", _Id)
    scores = Scores.from_arrays(
        [expert], ids, scene_ids, labels[:, None], probabilities[:, None, None]
    )
    return replace(scores, failed=(scores.other == 0)[..., None], forms={expert: form})


def _read_form(table: Table) -> tuple[str, Ints, Cells, Floats]:
    """Return the table's form, then the row, text and weight of every answer that it gives."""
    answers, confidence = table.parse("answer", _Answer), table.parse("confidence", float)
    kinds = {"samples": _Samples, "scores": _ByAnswer, "logprobs": _ByAnswer}
    several = {column: table.parse(column, kind) for column, kind in kinds.items()}
    filled = {column: cells.astype(bool) for column, cells in several.items()}
    table.require(
        np.sum([*filled.values()], axis=0) <= 1,
        lambda _: "give one of samples, scores and logprobs",
    )
    forms = np.full(len(table), None)
    forms[is_text(answers)] = BARE_ANSWER
    forms[is_text(answers) & is_text(confidence)] = "confidence"
    forms[filled["scores"]], forms[filled["logprobs"]] = "scores", "logprobs"
    samples = several["samples"][filled["samples"]]
    forms[filled["samples"]] = [f"{len(each)} samples" for each in samples]
    form, rows = _require_one_form(table, forms), np.flatnonzero(is_text(forms))

    if form in _FORM_NAMES:
        weights = np.where(is_text(confidence), confidence, 1).astype(float)
        valid = (weights >= 0) & (weights <= 1 + _SINGLE_PRECISION)
        table.require(valid, lambda row: f"confidence is {weights[row]:g}; {_ADVICE}")
        return form, rows, answers[rows], weights[rows]
    column = form.split()[-1]
    cells = several[column][rows]
    rows = np.repeat(rows, [len(cell) for cell in cells])
    listed = table.take(rows, **{column: as_cells([*chain.from_iterable(cells)])})
    if column == "samples":
        return form, rows, listed.parse(column, _Answer), np.ones(len(rows))
    weights = np.fromiter(chain.from_iterable(map(dict.values, cells)), float)
    if column == "logprobs":
        complaint = "logprobs cannot be positive; are they logits or probabilities?"
        listed.require(weights <= _ROUNDING, lambda _: complaint)
        weights = np.exp(weights)
    listed.require(weights >= 0, lambda item: f"scores holds {weights[item]:g}; {_ADVICE}")
    totals = np.bincount(rows, weights, len(table))
    table.require(
        totals <= 1 + _ROUNDING, lambda row: f"{column} add up to {totals[row]:.3g}; {_ADVICE}"
    )
    return form, rows, listed.parse(column, Annotated[str, AfterValidator(tidy_answer)]), weights


def _require_one_form(table: Table, forms: Cells) -> str:
    if not (answered := is_text(forms)).any():
        raise InputError(f"{table.name} has no answer, samples, scores or logprobs in any row")
    form: str = forms[first := answered.argmax()]
    table.require(
        ~answered | (forms == form),
        lambda row: (
            f"it gives {_FORM_NAMES.get(forms[row], forms[row])}, but {table.places[first]} "
            f"{_FORM_NAMES.get(form, form)}; "
            "a calibration holds only if every question is scored in the same way"
        ),
    )
    return form


def _merge_candidates(
    rows: Ints, answers: Cells, probabilities: Floats, matching: Matching
) -> pd.DataFrame:
    """Add up each row's equal answers, and rank the likeliest few."""
    given = pd.DataFrame({"row": rows, "probability": probabilities})
    given["answer"] = pd.Series(answers, dtype=object)
    given["key"] = given["answer"].map(partial(_comparison_key, matching), na_action="ignore")
    merged = given.groupby(["row", "key"], sort=False, as_index=False).agg(
        answer=("answer", "first"), probability=("probability", "sum")
    )
    ranked = merged.sort_values("probability", ascending=False, kind="stable")
    ranked["rank"] = ranked.groupby("row").cumcount()
    return ranked[ranked["rank"] < MAX_ANSWERS]


def _comparison_key(matching: Matching, answer: str) -> str | None:
    key = canonical(answer, matching)
    return key if key.strip() and answer.upper() != OTHER else None
