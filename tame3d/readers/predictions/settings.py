"""The settings that say where a model's predictions are, and which column holds what."""

import glob
import os
import re
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias

import yaml
from pydantic import (
    AfterValidator,
    BeforeValidator,
    PlainSerializer,
    PlainValidator,
    model_validator,
)

from tame3d.settings import Settings

# For each of our columns, the names or dotted paths under which a file may hold it.
Names: TypeAlias = dict[str, tuple[str, ...]]
_Column: TypeAlias = str | tuple[str, ...] | Literal[False] | None

# The columns that shape an answer's confidence, and so must not hold the truth or the verdict.
_MODEL_COLUMNS = ("answer", "confidence", "logprob", "samples", "scores", "logprobs", "kind")


class Columns(Settings):
    """The file's name for each of our columns.

    A value is a name, a dotted path such as `doc.scene_name` or `answer_top10.0`, a list of
    alternatives, or false to ignore the column. By default a column has its own name.
    """

    question_id: _Column = None
    scene_id: _Column = None
    answer: _Column = None
    confidence: _Column = None
    logprob: _Column = None
    samples: _Column = None
    scores: _Column = None
    logprobs: _Column = None
    round: _Column = None
    truth: _Column = None
    correct: _Column = None
    tolerance: _Column = None
    kind: _Column = None
    question: _Column = None

    @model_validator(mode="after")
    def _keep_grades_apart(self) -> Self:
        stated = self.stated()
        grades = {*stated.get("truth", ()), *stated.get("correct", ())}
        for column in _MODEL_COLUMNS:
            if shared := grades.intersection(stated.get(column, ())):
                raise ValueError(
                    f"{shared.pop()} grades the answers, so it cannot also be their {column}"
                )
        return self

    def stated(self) -> Names:
        """Return the columns that the user has mapped. An ignored one has no names."""
        return {
            column: (value,) if isinstance(value, str) else value or ()
            for column, value in self
            if value is not None
        }

    def resolve(self, defaults: Mapping[str, Sequence[str]]) -> Names:
        """Return every column's names: as stated, or else its `defaults` and then its own.

        A name that is in use for one column is not also read as another, unless it is an id.
        """
        stated = self.stated()
        taken = {name for names in stated.values() for name in names}
        reserved = {name for names in defaults.values() for name in names}
        if "answer" in defaults:  # beside a toolkit's own name for it, `answer` is the truth
            reserved.add("answer")
        resolved = {}
        for column in Columns.model_fields:
            names = (*defaults.get(column, ()), *(() if column in reserved else (column,)))
            resolved[column] = tuple(n for n in names if n not in taken or column.endswith("_id"))
        return resolved | stated


@cache
def load_presets() -> dict[str, dict[str, list[str]]]:
    """Return each toolkit's column names, by the name of its preset."""
    text = Path(__file__).with_name("presets.yaml").read_text(encoding="utf-8")
    return dict(yaml.safe_load(text))


def find_files(path: Path) -> list[Path]:
    """Return `path` if it exists, or else the files that it matches, chunk 2 before chunk 10."""
    if path.exists():
        return [path]
    names = glob.glob(str(path), recursive=True)  # noqa: PTH207
    names.sort(key=lambda name: (re.sub(r"\d+", lambda number: number[0].zfill(20), name), name))
    return [*map(Path, names)]


def _check_source(source: Any) -> Any:
    if (pandas := sys.modules.get("pandas")) and isinstance(source, pandas.DataFrame):
        return source
    if not isinstance(source, str | Path):
        raise ValueError(f"give a file, a glob or a DataFrame, not {source!r:.60}")
    if not find_files(path := Path(source).expanduser().resolve()):
        raise ValueError(f"{path} does not exist")
    return path


def _check_preset(preset: str) -> str:
    if (name := preset.lower().replace("-", "_")) not in load_presets():
        raise ValueError(f"there is no preset {preset}; choose from {', '.join(load_presets())}")
    return name


def describe_source(source: Any) -> str:
    """Return a source as messages and stored configs name it."""
    return str(source) if isinstance(source, Path) else "DataFrame"


# An absolute path, which may be a glob, or a pandas DataFrame.
Source = Annotated[
    Any, PlainValidator(_check_source), PlainSerializer(describe_source, when_used="json")
]


class PredictionFile(Settings):
    """A model's predictions: `data=scores`, or an entry of `outside`."""

    path: Source
    preset: Annotated[str, AfterValidator(_check_preset)] | None = None
    columns: Columns = Columns()
    rows: str | None = None  # the key or the sheet that holds the rows, if there are several
    model: str | None = None  # its name in tables; by default the file's

    @property
    def preset_columns(self) -> dict[str, list[str]]:
        return load_presets()[self.preset] if self.preset else {}

    @property
    def model_name(self) -> str:
        """The stated name, or else the file's without suffixes, or what its chunks' names share."""
        if self.model or not isinstance(self.path, Path):
            return self.model or "model"
        stems = [Path(file.name.removesuffix(".gz")).stem for file in find_files(self.path)]
        if len(stems) == 1:
            return stems[0]
        shared = os.path.commonprefix(stems)  # noqa: RUF071
        return re.sub(r"[-_. \d]*((chunk|part|rank|shard)[-_. \d]*)?$", "", shared) or "chunks"

    @property
    def run_folder(self) -> Path | None:
        """The path if it is a folder, as that of a run under `outside` is."""
        return self.path if isinstance(self.path, Path) and self.path.is_dir() else None


def _entry_from_path(entry: object) -> object:
    return entry if isinstance(entry, Mapping | PredictionFile) else {"path": entry}


def _entry_to_json(entry: PredictionFile) -> object:
    values = entry.model_dump(mode="json", exclude_defaults=True)
    return values if len(values) > 1 else values["path"]


# An entry of `outside`: a path alone, or `{path, preset, columns, rows, model}`.
OutsideEntry = Annotated[
    PredictionFile, BeforeValidator(_entry_from_path), PlainSerializer(_entry_to_json)
]
