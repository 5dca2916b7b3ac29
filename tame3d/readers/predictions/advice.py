"""Tell the user which columns are missing or ignored, and the overrides that would read them."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeAlias

from tame3d.errors import InputError, warn
from tame3d.readers.csv_files import column_name
from tame3d.readers.predictions.settings import load_presets
from tame3d.readers.predictions.table import ROW_NUMBER, Table

# Writes a setting, such as `columns.answer` and its value, as the user would type it.
Override: TypeAlias = Callable[[str, str], str]

# What people call each column, as a pattern for the last part of a name.
_USUAL_NAMES = {
    "question_id": r"(question_|sample_|doc_|q|u|uu)?(id|idx|index)",
    "scene_id": r"(scene|scan|room|video|image)(_?(id|name))?",
    "answer": (
        r"(\w+_)?(pred\w*|response|output|text|completion)|filtered_resps|(model_)?answer_top\d+"
    ),
    "truth": r"(gt|gold|true|correct|reference)(_answers?)?|ground_truth|target|label|answers",
    "confidence": r"(\w+_)?(conf|confidence|prob|probability)|score",
    "logprob": r"\w*log_?(probs?|likelihood)",
    "correct": r"is_correct|hit|verdict|acc|exact_match",
    "tolerance": r"tol",
}
_PREDICTION = re.compile(r"pred(iction|icted)?(_answer)?|model_answer")
_MAX_LISTED = 40


def data_override(key: str, value: str) -> str:
    return f"data.{key}={value}"


def join_override(key: str, value: str) -> str:
    return f"data.join_{key}={value}"


def outside_override(key: str, value: str) -> str:
    group, _, column = key.partition(".")
    setting = f"{group}:{{{column}:{value}}}" if column else f"{key}:{value}"
    return f'"outside=[{{path:FILE,{setting}}}]"'


def missing_columns_error(table: Table, missing: Sequence[str], override: Override) -> InputError:
    """Return an error that lists the file's columns and the override for each missing one."""
    lines = [f"{table.name} has no {' and no '.join(missing)} in any row. {_list_columns(table)}"]
    if "answer" in missing or "question_id" in missing:
        for preset in _matching_presets(table):
            lines.append(f"  If it comes from {preset}, add {override('preset', preset)}")
    for column in missing:
        guess = next(_guess_names(table, column), "NAME")
        others = _alternatives(table, column) if override is data_override else ""
        lines.append(f"  For the {column}, add {override(f'columns.{column}', guess)}{others}")
    return InputError("\n".join(lines))


def unknown_name_error(table: Table, column: str, names: Sequence[str]) -> InputError:
    """Return an error for a name that the user has mapped, but that no row fills."""
    return InputError(
        f"{table.name} has no {' or '.join(names)} in any row, which is given as the {column}. "
        f"{_list_columns(table)}"
    )


def require_unambiguous_answer(table: Table, override: Override) -> None:
    """Refuse to read `answer` as the model's where it may be the truth beside a prediction."""
    names = {column_name(name): name for name in table.available}
    if table.sources.get("answer") != "answer" or "truth" in {*names, *table.cells}:
        return
    if prediction := next((names[name] for name in names if _PREDICTION.fullmatch(name)), None):
        raise InputError(
            f"{table.name} has both answer and {prediction}, so its answer may be the truth. "
            f"Name the model's column, as in {override('columns.answer', prediction)}"
        )


def warn_of_unread_columns(table: Table, columns: Iterable[str], override: Override) -> None:
    """Warn of unread columns that look like one of `columns`, or continue one that is read."""
    for column in columns:
        if column not in table and (name := next(_guess_names(table, column), None)):
            warn(
                f"{name} is ignored; if it holds the {column}, "
                f"add {override(f'columns.{column}', name)}"
            )
    for column, source in table.sources.items():
        series = re.compile(rf"{re.escape(source)}_?\d+")
        if column in ("answer", "truth") and any(
            found := [*filter(series.fullmatch, table.available)]
        ):
            warn(f"{found[0]} is ignored; only {source} is read.")
    verdicts = [name for name in table.available if name.startswith("correct_")]
    if verdicts and "correct" in table and table.sources["correct"] == "correct":
        warn(
            f"The verdicts are those in correct. The file also has {', '.join(verdicts):.200}; "
            f"to use one of those, add {override('columns.correct', 'NAME')}"
        )


def _list_columns(table: Table) -> str:
    more = ", ..." if table.available[_MAX_LISTED:] else ""
    return (
        f"Its columns are {', '.join(name[:60] for name in table.available[:_MAX_LISTED])}{more}."
    )


def _matching_presets(table: Table) -> list[str]:
    """Return the presets whose id and answer the file has."""
    available = set(map(column_name, table.available))
    return [
        name
        for name, columns in load_presets().items()
        if {columns.get("question_id", ["question_id"])[0], columns["answer"][0]} <= available
    ]


def _guess_names(table: Table, column: str) -> Iterator[str]:
    for name in table.available:
        last = column_name(name.rpartition(".")[2])
        if name not in (column, *table.sources.values()) and re.fullmatch(
            _USUAL_NAMES[column], last
        ):
            yield f"{name}.0" if re.search(r"top\d+$", name) else name


def _alternatives(table: Table, column: str) -> str:
    verdict = next(_guess_names(table, "correct"), "NAME")
    return {
        "question_id": f", or data.columns.question_id={ROW_NUMBER} if there is none",
        "scene_id": (
            ", or take it from the benchmark's own file with data.join=FILE. Only if no two "
            "questions share a room, image or video, use data.columns.scene_id=question_id"
        ),
        "truth": (
            f", or data.join=FILE, or a judge's verdict with data.columns.correct={verdict}. "
            "To decide new answers, which need no truth, add calibration=RUN_DIR"
        ),
    }.get(column, "")
