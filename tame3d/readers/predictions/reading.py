"""Read a model's predictions: as a dataset of their own, or as one more expert."""

import hashlib
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np

from tame3d.errors import InputError, warn
from tame3d.readers.predictions import advice
from tame3d.readers.predictions.forms import ANSWER_COLUMNS, CONFIDENCE_COLUMNS, read_distributions
from tame3d.readers.predictions.grades import (
    FACT_COLUMNS,
    Facts,
    build_answer_key,
    join_facts,
    read_facts,
    read_verdicts,
)
from tame3d.readers.predictions.layout import Layout
from tame3d.readers.predictions.settings import Names, PredictionFile, find_files
from tame3d.readers.predictions.table import Table, as_cells, read_table
from tame3d.records.hashes import digest, file_checksum
from tame3d.records.matching import Matching
from tame3d.records.questions import AnswerKey, Question
from tame3d.records.scores import Scores, Texts, is_text

_MAX_QUESTION_TEXTS = 100_000  # kept for the report and the tables
# Where benchmarks' own files, such as SQA3D's, ScanQA's and VSI-Bench's, keep our columns.
_BENCHMARK_COLUMNS = {
    "question_id": ["question_id", "id"],
    "scene_id": ["scene_id", "scene_name"],
    "truth": ["truth", "answers.0.answer", "answers", "ground_truth", "gt_answer"],
    "kind": ["kind", "question_type"],
}


@dataclass(frozen=True)
class Predictions:
    """One model's scores, and what its file says about the questions."""

    scores: Scores  # a scene id is None where an outside expert's file gives none
    key: AnswerKey
    questions: tuple[Question, ...] = ()


def read_predictions(
    file: PredictionFile,
    matching: Matching = "plain",
    join: PredictionFile | None = None,
    needs_grades: bool = True,
) -> Predictions:
    """Read predictions with their scenes, and with their truths or a judge's verdicts.

    Args:
        file: The predictions.
        matching: Decides which answers are the same.
        join: A second file, which gives by question id what the first lacks.
        needs_grades: Whether a file with neither truths nor verdicts is an error.

    Raises:
        InputError: A column is missing or a row is invalid. The message gives the fix.
    """
    names = file.columns.resolve(file.preset_columns)
    if names["scene_id"] == ("question_id",):
        names["scene_id"] = names["question_id"]
    table = _choose_grading(_read_columns(file, names), file, join)
    has_confidence = "confidence" in table or "logprob" in table
    if "correct" in table and has_confidence and "answer" in _missing_model_columns(table):
        table = _with_unlogged_answers(table)
    other = _read_second_file(join, table) if join else None
    given = {*table.cells, *(other.table.cells if other else ())}
    missing = _missing_model_columns(table) + ([] if "scene_id" in given else ["scene_id"])
    if needs_grades and given.isdisjoint({"truth", "correct"}):
        missing.append("truth")
    if missing:
        raise advice.missing_columns_error(table, missing, advice.data_override)
    _check_columns(table, file, advice.data_override, "tolerance")
    if table.sources.get("scene_id") == table.sources["question_id"]:
        warn(
            "Each question counts as its own scene. The guarantee holds only if the questions "
            "are independent, which those about one room, image or video are not."
        )

    layout = Layout.of(table)
    facts = read_facts(layout)
    if other:
        facts = join_facts(layout, facts, other, matching)
    has_scene = is_text(facts["scene_id"])
    table.require(has_scene[layout.question], lambda _: "scene_id is missing")
    key = build_answer_key(layout, facts, matching)
    scores, answers = _read_scores(layout, file.model_name, facts["scene_id"], key)
    if "correct" in table:
        verdicts = read_verdicts(layout, answers, facts["scene_id"])
        key = key.model_copy(update={"verdicts": verdicts})
    return Predictions(scores, key, _build_questions(layout, facts))


def read_expert(file: PredictionFile, key: AnswerKey) -> Predictions:
    """Read predictions on the questions of a dataset whose answer key is `key`."""
    if file.columns.correct:
        raise InputError(
            "outside: a verdict grades only that model's own answer, so outside experts are graded "
            "by the dataset's truths. To certify one model by its verdicts, use data=scores"
        )
    unread = ["correct", "tolerance", "kind", "question"]
    if not (file.columns.truth or "truth" in file.preset_columns):
        unread.append("truth")
    names = file.columns.resolve(file.preset_columns) | dict.fromkeys(unread, ())
    table = _read_columns(file, names)
    if missing := _missing_model_columns(table):
        raise advice.missing_columns_error(table, missing, advice.outside_override)
    _check_columns(table, file, advice.outside_override)
    layout = Layout.of(table)
    facts = read_facts(layout)
    scene_ids = facts.get("scene_id", np.full(len(layout.ids), None))
    scores, _ = _read_scores(layout, file.model_name, scene_ids, key)
    return Predictions(scores, build_answer_key(layout, facts, key.matching))


def source_checksum(file: PredictionFile) -> str:
    """Return a checksum of the predictions' content and of how they are read, but not of names."""
    if isinstance(file.path, Path):
        checksums = [file_checksum(path) for path in find_files(file.path)]
    else:
        checksums = [hashlib.sha256(file.path.to_csv().encode(errors="replace")).hexdigest()]
    reading = file.model_dump(include={"preset", "columns", "rows"}, exclude_defaults=True)
    return digest([checksums, reading]) if reading or checksums[1:] else checksums[0]


def _read_columns(file: PredictionFile, names: Names) -> Table:
    """Read a file, and refuse a stated name that it lacks."""
    stated = {column for column, each in file.columns.stated().items() if each and names[column]}
    if stated.intersection(CONFIDENCE_COLUMNS):
        names = names | {column: () for column in CONFIDENCE_COLUMNS if column not in stated}
    table = read_table(file.path, names, file.rows)
    for column in names:
        if column in stated and column not in table and "question_id" in {column, *table.cells}:
            raise advice.unknown_name_error(table, column, names[column])
    return table


def _choose_grading(table: Table, file: PredictionFile, join: PredictionFile | None) -> Table:
    """Keep the verdicts or the truths. Verdicts win, unless the user has mapped only a truth."""
    maps_truth = (
        file.columns.truth or "truth" in file.preset_columns or (join and join.columns.truth)
    )
    if "correct" not in table or (maps_truth and not file.columns.correct):
        return table.without("correct")
    if not file.columns.correct and ("truth" in table or join):
        warn(
            "Answers are graded by the column correct. To match them against the truths "
            "instead, add data.columns.correct=false"
        )
    return table.without("truth", "tolerance")


def _with_unlogged_answers(table: Table) -> Table:
    """Stand in for the answers that a file omits. Each round's differs, to keep its own verdict."""
    answers = np.full(len(table), "(not logged)", object)
    if "round" in table:
        answers = as_cells([f"(not logged, step {step})" for step in table.cells["round"]])
    return table.with_column("answer", answers, "answer")


def _read_second_file(join: PredictionFile, first: Table) -> Layout:
    defaults = _BENCHMARK_COLUMNS.copy()
    if "question_id" in first:
        defaults["question_id"] = [first.sources["question_id"], *defaults["question_id"]]
    names = join.columns.resolve(defaults)
    wanted = (*FACT_COLUMNS, "question_id", "answer")
    table = _read_columns(join, {c: names[c] if c in wanted else () for c in names})
    # Beside a truth, `answer` is some model's, and must not fill the truth's blanks.
    if "answer" in table and "truth" not in {*table.cells, *join.columns.stated()}:
        table = table.with_column("truth", table.cells["answer"], table.sources["answer"])
    if "question_id" not in table:
        raise advice.missing_columns_error(table, ["question_id"], advice.join_override)
    return Layout.of(table.without("truth", "tolerance") if "correct" in first else table)


def _missing_model_columns(table: Table) -> list[str]:
    has_answers = any(column in table for column in ANSWER_COLUMNS)
    present = {"question_id": "question_id" in table, "answer": has_answers}
    return [column for column in present if not present[column]]


def _check_columns(
    table: Table, file: PredictionFile, override: advice.Override, *optional: str
) -> None:
    if not file.columns.answer:
        advice.require_unambiguous_answer(table, override)
    if not any(column in table for column in CONFIDENCE_COLUMNS):
        optional += ("confidence", "logprob")
    unstated = [column for column in optional if column not in file.columns.stated()]
    advice.warn_of_unread_columns(table, unstated, override)


def _read_scores(
    layout: Layout, expert: str, scene_ids: Texts, key: AnswerKey
) -> tuple[Scores, Texts]:
    """Return the scores, and the likeliest answer of each row of the table, or None."""
    truths = set(key.answers.values())
    has_letters = not truths or any(len(truth) == 1 and truth.isalpha() for truth in truths)
    form, labels, probabilities = read_distributions(
        layout.table,
        key.matching,
        as_letters=has_letters,
        own_answer_only="correct" in layout.table,
    )
    scores = Scores.from_arrays(
        [expert], layout.ids, scene_ids, labels[layout.rows], probabilities[layout.rows, None]
    )
    failed = scores.other == 0
    if len(silent := layout.ids[failed.all(axis=1)]):
        warn(f"{expert} gives no answer to {len(silent):,} question(s), such as {silent[0]}.")
    answers = np.where(is_text(labels).sum(axis=1) > 1, labels[:, 0], np.array(None))
    return replace(scores, failed=failed[..., None], forms={expert: form}), answers


def _build_questions(layout: Layout, facts: Facts) -> tuple[Question, ...]:
    if "question" not in facts:
        return ()
    rows = zip(layout.ids, facts["scene_id"], facts["question"], strict=True)
    questions = (
        Question(question_id=q, scene_id=scene, text=text) for q, scene, text in rows if text
    )
    return tuple(islice(questions, _MAX_QUESTION_TEXTS))
