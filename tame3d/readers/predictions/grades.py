"""Read what a file says about its questions: their scenes, kinds, truths and verdicts."""

from operator import itemgetter
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import numpy as np
import pandas as pd
from pydantic import AfterValidator, BeforeValidator

from tame3d.errors import InputError, MismatchError, warn
from tame3d.readers.cells import (
    Identifier,
    Kind,
    Share,
    Truths,
    reject_missing_cell,
    split_answers,
    split_at_bars,
    warn_of_joined_answers,
)
from tame3d.readers.limits import MAX_TEXT_CHARACTERS
from tame3d.readers.predictions.layout import Layout
from tame3d.readers.predictions.table import Cells
from tame3d.records.matching import OTHER, Matching, matches
from tame3d.records.questions import AnswerKey
from tame3d.records.scores import Bools, Texts, is_text
from tame3d.records.sqa3d_scoring import question_type
from tame3d.text import clean_text

# Some of `FACT_COLUMNS`, each with a value or None for every question.
Facts: TypeAlias = dict[str, Cells]

_VERDICT_WORDS = dict.fromkeys(("true", "yes", "correct"), 1) | dict.fromkeys(
    ("false", "no", "incorrect", "wrong"), 0
)
_MAX_COMPARED = 2_000
_JOIN_ADVICE = (
    "If its ids are in another column, add data.join_columns.question_id=NAME; "
    "lmms-eval's doc_id counts the benchmark's rows, so its NAME is row_number"
)


def _parse_verdict(cell: object) -> object:
    if isinstance(cell, str):
        return _VERDICT_WORDS.get(word := clean_text(cell).lower(), word)
    return cell


def _split_json_truth(cell: object) -> list[object]:
    """Split `a|b`, but keep the whole too: an answer that repeats the truth is always correct."""
    parts = split_at_bars(cell)
    return [*parts, cell] if isinstance(cell, str) and parts[1:] else parts


_NOT_MISSING = BeforeValidator(reject_missing_cell)
_Verdict = Annotated[Share, BeforeValidator(_parse_verdict)]
FACT_COLUMNS: dict[str, Any] = {
    "scene_id": Identifier,
    "truth": Annotated[Truths, BeforeValidator(_split_json_truth), _NOT_MISSING],
    "tolerance": Share,
    "kind": Kind,
    "question": Annotated[str, AfterValidator(lambda text: clean_text(text)[:MAX_TEXT_CHARACTERS])],
}


def read_facts(layout: Layout) -> Facts:
    """Parse those of `FACT_COLUMNS` that the table has."""
    table, kinds = layout.table, FACT_COLUMNS
    if table.has_text_cells:
        kinds = kinds | {"truth": Annotated[Truths, BeforeValidator(split_answers), _NOT_MISSING]}
    return {
        column: layout.by_question(column, table.parse(column, kind))
        for column, kind in kinds.items()
        if column in table
    }


def join_facts(layout: Layout, facts: Facts, other: Layout, matching: Matching) -> Facts:
    """Fill in `facts` from a second table, by question id."""
    name, other_name = layout.table.name, other.table.name
    rows = pd.Index(other.ids, dtype=object).get_indexer(pd.Index(layout.ids, dtype=object))
    if len(absent := layout.ids[rows < 0]):
        advice = "Add them there, or remove them here"
        if len(absent) > len(rows) / 2:
            advice = f"It has ids such as {other.ids[0]}. {_JOIN_ADVICE}"
        raise InputError(
            f"{other_name} has no row for {len(absent):,} of the {len(rows):,} questions of "
            f"{name}, such as {absent[0]}. {advice}"
        )
    joined = {column: values[rows] for column, values in read_facts(other).items()}
    for column in ("scene_id", "truth"):
        if column in facts and column in joined:
            both = np.flatnonzero(_is_given(facts[column]) & _is_given(joined[column]))[
                :_MAX_COMPARED
            ]
            differ = [q for q in both if not _agree(facts[column][q], joined[column][q], matching)]
            if len(differ) > len(both) / 10:  # a few truths may have been corrected since
                raise MismatchError(
                    f"{name} and {other_name} give another {column} to {len(differ):,} of "
                    f"{len(both):,} questions, such as {layout.ids[differ[0]]}. {_JOIN_ADVICE}"
                )
    return joined | {
        column: np.where(_is_given(values), values, joined.get(column, values))
        for column, values in facts.items()
    }


def _is_given(values: Cells) -> Bools:
    """Return which facts are neither blank nor an empty list of truths."""
    return np.fromiter((value not in (None, ()) for value in values), bool)


def _agree(ours: str | tuple[str, ...], theirs: str | tuple[str, ...], matching: Matching) -> bool:
    if isinstance(ours, str):
        return ours == theirs
    return any(matches(one, other, matching) for one in ours for other in theirs)


def build_answer_key(layout: Layout, facts: Facts, matching: Matching) -> AnswerKey:
    """Return the key with the truths, tolerances and kinds among `facts`."""

    def by_id(column: str) -> dict[str, Any]:
        if column not in facts:
            return {}
        given = is_text(facts[column])
        return dict(zip(layout.ids[given].tolist(), facts[column][given].tolist(), strict=True))

    truths = by_id("truth")
    if not all(truths.values()):
        missed = _count_empty_lists_as_missed(truths, by_id("scene_id"))
        truths = {asked: each for asked, each in truths.items() if each} | missed
    single = [each[0] for each in truths.values() if len(each) == 1]
    warn_of_joined_answers(Path(layout.table.name).name, single)
    kinds = {asked: question_type(text) for asked, text in by_id("question").items()}
    return AnswerKey.model_construct(  # every value has been validated
        matching=matching,
        answers=dict(zip(truths, map(itemgetter(0), truths.values()), strict=True)),
        further_answers={asked: [*each[1:]] for asked, each in truths.items() if len(each) > 1},
        tolerances=by_id("tolerance"),
        kinds=kinds | by_id("kind"),
    )


def _count_empty_lists_as_missed(
    truths: dict[str, tuple[str, ...]], scene_of: dict[str, str]
) -> dict[str, tuple[str, ...]]:
    """Give each empty list of truths in a labelled scene a truth that no answer matches.

    A classifier's log leaves out the truths that its vocabulary lacks. Skipping those questions
    would drop only mistakes, and so overstate both the accuracy and the guarantee.
    """
    labelled = {scene_of[asked] for asked, each in truths.items() if each and asked in scene_of}
    missed = [q for q, each in truths.items() if not each and scene_of.get(q) in labelled]
    if missed:
        warn(
            f"{len(missed):,} question(s), such as {missed[0]}, have an empty list of truths, so "
            "every answer to them counts as incorrect. Leave the truth null where it is unknown."
        )
    return dict.fromkeys(missed, (OTHER,))


def read_verdicts(layout: Layout, answers: Texts, scene_ids: Texts) -> dict[str, dict[str, float]]:
    """Return the verdict on each answer, by question id. `answers` has one for each row, or None.

    An answer that is judged in several rounds gets its lowest verdict. Judges skip empty answers,
    and to skip them here would drop only mistakes, so in a judged scene they count as incorrect.
    """
    table = layout.table
    advice = (
        ". A verdict is true, false or a score from 0 to 1. If this column is none, set "
        "data.columns.correct=false, or map it to data.columns.truth"
    )
    scores = table.parse("correct", _Verdict, advice)
    judged = is_text(scores)
    is_graded = np.bincount(layout.question, judged) > 0
    table.require(
        judged | ~is_text(answers) | ~is_graded[layout.question],
        lambda _: "it has no verdict, though another round of the question has one",
    )
    is_unanswered = np.bincount(layout.question, is_text(answers)) == 0
    is_graded |= is_unanswered & pd.Index(scene_ids, dtype=object).isin(set(scene_ids[is_graded]))
    verdicts: dict[str, dict[str, float]] = {asked: {} for asked in layout.ids[is_graded]}
    rows = judged & is_text(answers)
    for asked, answer, score in zip(
        layout.ids[layout.question[rows]], answers[rows], scores[rows], strict=True
    ):
        verdicts[asked][answer] = min(score, verdicts[asked].get(answer, 1.0))
    return verdicts
