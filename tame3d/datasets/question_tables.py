"""Read a user's questions from a table with a row for each."""

import re
from pathlib import Path
from typing import ClassVar, Self

from pydantic import model_validator

from tame3d.errors import warn
from tame3d.geometry.scene import Scene
from tame3d.readers.cells import (
    LETTERED,
    LETTERS,
    Answers,
    Id,
    Kind,
    ListedAnswers,
    Options,
    Share,
    Text,
    split_at_bars,
    warn_of_joined_answers,
)
from tame3d.readers.pose_rows import PoseRow
from tame3d.readers.tables import (
    JSON_SUFFIXES,
    by_column,
    parse_rows,
    stream_records,
    warn_of_ignored_columns,
)
from tame3d.records.matching import canonical, matches, read_quantity
from tame3d.records.questions import Question
from tame3d.records.record import JsonObject
from tame3d.text import clean_label

_SERIES_COLUMN = re.compile(r"(answer|option)_?(\d+|(?<=_)[a-z])")


class QuestionRow(PoseRow):
    lookalikes: ClassVar = {
        "answer": ("gt", "truth"),
        "situation": ("context",),
        "options": ("choices", "candidates"),
        "tolerance": ("tol", "margin"),
        "heading_deg": ("heading", "yaw", "pos", "position", "pose", "rotation"),
    }
    scene_id: Id
    question: Text
    situation: Text = ""
    answer: Answers = ()
    answers: ListedAnswers = ()
    options: Options = ()
    tolerance: Share | None = None
    kind: Kind | None = None

    @model_validator(mode="after")
    def _check_options(self) -> Self:
        if not self.question:
            raise ValueError("the question is empty")
        if len(self.options) == 1:
            raise ValueError("options has one item; separate them by |, as in left|right")
        if len({canonical(option, "plain") for option in self.options}) < len(self.options):
            raise ValueError("options has the same answer twice")
        for answer in (*self.answer, *self.answers):
            self._resolve_option(answer)
        return self

    @property
    def truths(self) -> list[str]:
        """Every true answer, spelt as its option is if there are options."""
        return list(dict.fromkeys(map(self._resolve_option, (*self.answer, *self.answers))))

    def _resolve_option(self, answer: str) -> str:
        """Return the option that an answer names, by its text, its letter or both."""
        if not self.options:
            return answer
        text = lettered[2] if (lettered := LETTERED.fullmatch(answer)) else answer
        for spelling in (answer, text):
            alike = [option for option in self.options if matches(option, spelling, "plain")]
            if alike[1:] and spelling not in alike:
                raise ValueError(f"the answer {answer!r:.60} fits several options; copy one")
            if alike:
                return spelling if spelling in alike else alike[0]
        by_letter = dict(zip(LETTERS, self.options, strict=False))
        if option := by_letter.get(answer.strip("()").upper(), ""):
            return option
        raise ValueError(f"the answer {answer!r:.60} is none of the options, nor the letter of one")

    def to_question(self, scene: Scene) -> tuple[Question, list[str]]:
        """Return the question and its true answers, with labels read as the scene's are.

        An answer `chair_7` becomes `chair`, unless that would make two options the same.
        """
        labels = {item.label for item in scene.objects}
        kinds = {
            text: kind if (kind := clean_label(text)) in labels and not _is_count(text) else text
            for text in (*self.options, *self.truths)
        }
        if len({kinds[option] for option in self.options}) < len(self.options):
            kinds = {text: text for text in kinds}
        question = Question(
            question_id=self.question_id,
            scene_id=self.scene_id,
            text=self.question,
            situation=self.situation,
            pose=self.pose,
            options=tuple(kinds[option] for option in self.options),
        )
        return question, list(dict.fromkeys(kinds[truth] for truth in self.truths))


def read_questions(path: Path) -> list[QuestionRow]:
    """Read a table of questions, and warn of cells that may have been meant otherwise."""
    records = [
        (place, _join_series(by_column(f"{path}, {place}", record)))
        for place, record in stream_records(path, QuestionRow)
    ]
    if path.suffix.lower() in JSON_SUFFIXES:  # its strings are not lists in disguise
        records = [
            (at, each | {"answer": split_at_bars(each.get("answer"))} if "answer" in each else each)
            for at, each in records
        ]
    rows = parse_rows(path, records, QuestionRow)
    warn_of_ignored_columns(path, records, QuestionRow)
    single = (row.answer[0] for row in rows if len(row.answer) == 1 and not row.options)
    warn_of_joined_answers(path.name, single)
    inexact = (truth for row in rows if row.tolerance for truth in row.truths)
    if unread := [t for t in inexact if re.search(r"\d", t) and not read_quantity(t)]:
        warn(
            f"{path.name}: {len(unread):,} answer(s) such as {unread[0]!r:.40} are not numbers "
            "with a known unit, so their tolerance does not apply."
        )
    return rows


def _join_series(record: JsonObject) -> JsonObject:
    """Gather columns such as `answer_2` into `answers`, and `option_a` into `options`."""
    series: dict[str, list[object]] = {}
    joined = {}
    for column in sorted(record, key=lambda column: (len(column), column)):
        if (member := _SERIES_COLUMN.fullmatch(column)) and f"{member[1]}s" not in record:
            series.setdefault(f"{member[1]}s", []).append(record[column])
        else:
            joined[column] = record[column]
    return joined | series


def _is_count(answer: str) -> bool:
    return bool(re.match(r"\d+ ", answer))
