"""Read what a model said in each row, in any of its forms, as probabilities of answers."""

import math
from dataclasses import dataclass, replace
from itertools import chain
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import AfterValidator, BeforeValidator, Field

from tame3d.readers.cells import boolean_to_word, parse_literal, reject_nan
from tame3d.readers.limits import MAX_TEXT_CHARACTERS
from tame3d.readers.predictions.table import Cells, Table, as_cells
from tame3d.records.matching import OTHER, Matching, canonical, option_letter, tidy_answer
from tame3d.records.precision import round_to_single
from tame3d.records.scores import BARE_ANSWER, Floats, Ints, Texts, is_text
from tame3d.text import after_thoughts

ANSWER_COLUMNS = ("answer", "samples", "scores", "logprobs")
CONFIDENCE_COLUMNS = ("confidence", "logprob", "samples", "scores", "logprobs")
MAX_ANSWERS = 10  # the likeliest of each row are kept; the rest count towards `<OTHER>`

_SMOOTHING = 0.25  # β, as for an expert's votes
_ROUNDING = 0.02  # by which several probabilities, written to two decimals, may exceed 1
_SINGLE_PRECISION = 1e-6  # and by which one may
# Log-probabilities are of whole sequences if, in this share of rows, the choices have this little.
_SEQUENCE_ROWS, _SEQUENCE_TOTAL = 0.05, 0.01
_FORM_NAMES = {BARE_ANSWER: "a bare answer", "confidence": "an answer with a confidence"}
_OTHER_USE = (
    ". If this column holds something else, map it to false; "
    "if it holds the answer's token log-probabilities, map it to logprob"
)
_ADVICE = "give probabilities from 0 to 1, not logits or percentages"


def _unwrap_answer(answer: object) -> object:
    """Read a list of one as its item, as batched decoding leaves it, and true as yes."""
    while isinstance(answer, list):
        if len(answer) > 1:
            raise ValueError(
                f"it lists {len(answer)} answers. If they are ranked, add .0 to the column's name "
                "to read the first; if they are sampled, map the column to samples"
            )
        answer = answer[0] if answer else ""
    return boolean_to_word(answer)


def _holds_printed_lists(table: Table) -> bool:
    """Return whether a spreadsheet's answers are all lists, and not a few replies that look so."""
    filled = filter(None, table.cells.get("answer", ()))
    return table.has_text_cells and all(
        str(cell).startswith(("['", '["', "[[", "[]")) for cell in filled
    )


def _extract_answer(reply: str) -> str:
    """Return the answer in a reply. One that rambles on is cut, and then matches nothing."""
    return tidy_answer(after_thoughts(reply))[:MAX_TEXT_CHARACTERS]


def _sum_tokens(cell: object) -> object:
    cell = parse_literal(cell)
    is_numbers = isinstance(cell, list) and all(isinstance(each, int | float) for each in cell)
    return (sum(cell) if cell else None) if isinstance(cell, list) and is_numbers else cell


_Reply = Annotated[str, AfterValidator(_extract_answer)]
_Answer = Annotated[_Reply, BeforeValidator(_unwrap_answer), AfterValidator(reject_nan)]
_Float = Annotated[float, Field(allow_inf_nan=True)]  # minus infinity marks a masked choice
_Logprob = Annotated[_Float | None, BeforeValidator(_sum_tokens)]
_SEVERAL = {
    "samples": Annotated[list[object], BeforeValidator(parse_literal)],
    "scores": Annotated[dict[str, float], BeforeValidator(parse_literal)],
    "logprobs": Annotated[dict[str, _Float], BeforeValidator(parse_literal)],
}


@dataclass(frozen=True)
class _Given:
    """Every answer that the rows name, one item for each."""

    form: str
    rows: Ints
    answers: Cells
    probabilities: Floats
    samples: int = 0  # in each row, if the form is samples


def read_distributions(
    table: Table, matching: Matching, *, as_letters: bool, own_answer_only: bool
) -> tuple[str, Texts, Floats]:
    """Return the table's form, and each row's labels and their probabilities.

    Args:
        table: A row holds one reply of the model. A row without an answer gets `<OTHER>` alone.
        matching: Decides which of a row's answers are the same.
        as_letters: Whether `B. left` is read as `B`.
        own_answer_only: Whether to keep only the row's `answer`, or else its likeliest one.

    Returns:
        The form's name, and two arrays of shape (rows, K) that are padded as `Scores` are.
    """
    listed = Annotated[_Answer, BeforeValidator(parse_literal)]
    answers = table.parse("answer", listed if _holds_printed_lists(table) else _Answer)
    given = _read_form(table, answers)
    if own_answer_only and given.form not in _FORM_NAMES:
        given = _with_own_answers_first(given, answers)
    candidates = _merge_candidates(given, matching, as_letters)
    if own_answer_only:
        is_first = ~candidates["row"].duplicated()
        candidates = candidates[is_first | ~is_text(answers)[candidates["row"]]]
    candidates = candidates.sort_values("probability", ascending=False, kind="stable")
    candidates["rank"] = candidates.groupby("row").cumcount()
    candidates = candidates[candidates["rank"] < (1 if own_answer_only else MAX_ANSWERS)]

    place = candidates["row"], candidates["rank"]
    other = np.bincount(candidates["row"], minlength=len(table))
    labels = np.full((len(table), other.max() + 1), None)
    probabilities = np.zeros(labels.shape)
    labels[place], probabilities[place] = candidates["answer"], candidates["probability"]
    last = np.arange(len(table)), other
    labels[last], probabilities[last] = OTHER, (1 - probabilities.sum(axis=1)).clip(min=0)
    if given.samples:
        probabilities += _SMOOTHING / given.samples * is_text(labels)
    return given.form, labels, probabilities / probabilities.sum(axis=1, keepdims=True)


def _read_form(table: Table, answers: Cells) -> _Given:
    confidence = _read_confidence(table)
    several = {column: table.parse(column, kind, _OTHER_USE) for column, kind in _SEVERAL.items()}
    filled = {column: cells.astype(bool) for column, cells in several.items()}
    table.require(
        np.sum([*filled.values()], axis=0) <= 1,
        lambda _: "give one of samples, scores and logprobs",
    )
    forms = np.full(len(table), None)
    forms[answers.astype(bool)] = BARE_ANSWER
    forms[answers.astype(bool) & ~np.isnan(confidence)] = "confidence"
    forms[filled["scores"]], forms[filled["logprobs"]] = "scores", "logprobs"
    samples = several["samples"][filled["samples"]]
    forms[filled["samples"]] = [f"{len(each)} samples" for each in samples]
    form, rows = _require_one_form(table, forms), np.flatnonzero(is_text(forms))
    if form in _FORM_NAMES:
        return _Given(form, rows, answers[rows], np.nan_to_num(confidence[rows], nan=1.0))

    column = form.split()[-1]
    cells = several[column][rows]
    rows = np.repeat(rows, [len(cell) for cell in cells])
    items = table.take(rows, **{column: as_cells([*chain.from_iterable(cells)])})
    if column == "samples":
        count = len(cells[0])
        return _Given(
            form, rows, items.parse(column, _Answer), np.full(len(rows), 1 / count), count
        )
    values = np.fromiter(chain.from_iterable(map(dict.values, cells)), float)
    given = _Given(form, rows, items.parse(column, _Reply), values)
    if column == "logprobs":
        items.require(values <= _ROUNDING, lambda item: _describe_bad_logprob(values[item]))
        given = _exponentiate(given)
    items.require(given.probabilities >= 0, lambda i: f"scores holds {values[i]:g}; {_ADVICE}")
    totals = np.bincount(rows, given.probabilities, len(table))
    table.require(
        totals <= 1 + _ROUNDING, lambda row: f"{column} add up to {totals[row]:.3g}; {_ADVICE}"
    )
    return replace(given, probabilities=round_to_single(given.probabilities))


def _read_confidence(table: Table) -> Floats:
    """Return each row's `confidence` or, without that column, its `logprob`'s; NaN if blank."""
    if "confidence" in table or "logprob" not in table:
        confidence = table.parse("confidence", float).astype(float)
        invalid = (confidence < 0) | (confidence > 1 + _SINGLE_PRECISION)
        table.require(~invalid, lambda row: f"confidence is {confidence[row]:g}; {_ADVICE}")
        return round_to_single(confidence)
    cells = table.parse("logprob", _Logprob)
    logprob = cells.astype(float)
    table.require(
        ~is_text(cells) | (logprob <= _ROUNDING), lambda row: _describe_bad_logprob(logprob[row])
    )
    return round_to_single(np.exp(logprob.clip(max=0)))


def _describe_bad_logprob(value: float) -> str:
    if math.isnan(value):
        return "a log-probability is NaN"
    return f"a log-probability cannot be positive, as {value:g} is; is it a logit or a probability?"


def _exponentiate(given: _Given) -> _Given:
    """Turn log-probabilities into probabilities.

    Those of first tokens leave the rest to unlisted answers. Those of whole sequences are tiny
    however sure the model is, so they are normalised over each row's choices.
    """
    by_row = pd.Series(given.probabilities).groupby(given.rows)
    best = by_row.transform("max").to_numpy()
    relative = np.exp(given.probabilities - np.where(np.isfinite(best), best, 0))
    totals = np.bincount(given.rows, relative)[given.rows]
    has_choices = (by_row.transform("size") > 1).to_numpy()
    is_tiny = (totals * np.exp(best))[has_choices] < _SEQUENCE_TOTAL
    if not has_choices.any() or is_tiny.mean() < _SEQUENCE_ROWS:
        return replace(given, probabilities=np.exp(given.probabilities))
    return replace(given, form="normalised logprobs", probabilities=relative / totals.clip(min=1))


def _require_one_form(table: Table, forms: Cells) -> str:
    answered = is_text(forms)
    form: str = forms[first := answered.argmax()] or BARE_ANSWER
    table.require(
        ~answered | (forms == form),
        lambda row: (
            f"it gives {_FORM_NAMES.get(forms[row], forms[row])}, but {table.places[first]} "
            f"{_FORM_NAMES.get(form, form)}; "
            "a calibration holds only if every question is scored in the same way"
        ),
    )
    return form


def _with_own_answers_first(given: _Given, answers: Cells) -> _Given:
    """Put each row's `answer` before its other ones, with no probability of its own."""
    rows = np.flatnonzero(is_text(answers))
    return replace(
        given,
        rows=np.concatenate([rows, given.rows]),
        answers=np.concatenate([answers[rows], given.answers]),
        probabilities=np.concatenate([np.zeros(len(rows)), given.probabilities]),
    )


def _merge_candidates(given: _Given, matching: Matching, as_letters: bool) -> pd.DataFrame:
    """Add up each row's equal answers under their first spelling, and drop the empty ones."""
    codes, spellings = pd.factorize(given.answers, use_na_sentinel=False)
    texts = [text if isinstance(text, str) and text.upper() != OTHER else "" for text in spellings]
    if as_letters:
        texts = [option_letter(text) or text for text in texts]
    keys, _ = pd.factorize(as_cells([canonical(text, matching).strip() or None for text in texts]))
    items = pd.DataFrame(
        {"row": given.rows, "key": keys[codes], "code": codes, "probability": given.probabilities}
    )
    merged = (
        items[items["key"] >= 0]
        .groupby(["row", "key"], sort=False, as_index=False)
        .agg(code=("code", "first"), probability=("probability", "sum"))
    )
    return merged.assign(answer=pd.Series(as_cells(texts)[merged["code"]], dtype=object))
