"""Instance predictions in the ScanNet benchmark's format: scored vertex masks for each scan."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator

from tame3d.errors import InputError
from tame3d.readers.cells import Label
from tame3d.readers.limits import MAX_OBJECTS, require_at_most
from tame3d.readers.tables import Row, read_rows, read_text

LabelIds: TypeAlias = Literal["id", "nyu40id"]


class _RawCategory(Row):
    key = None  # several spellings share an id, the commonest first
    id: int
    raw_category: Label


class _Nyu40Class(Row):
    key = None
    nyu40id: int
    nyu40class: Label


class _Line(Row):
    key = None
    mask: str
    label_id: Annotated[int, BeforeValidator(float)]  # NumPy writes 5 as 5.000000e+00
    score: float


@dataclass(frozen=True)
class Mask:
    path: Path
    label: str
    score: float

    def members(self, vertices: int) -> NDArray[np.intp]:
        try:
            values = np.array(read_text(self.path).split(), dtype=float)
        except ValueError as error:
            raise InputError(f"{self.path} must hold one number a line: {error}") from error
        if len(values) != vertices:
            raise InputError(
                f"{self.path} has {len(values):,} lines, but the scan has {vertices:,} vertices"
            )
        if len(soft := np.flatnonzero(values != values.round())):
            raise InputError(
                f"{self.path}, line {soft[0] + 1}: {values[soft[0]]} is neither inside nor "
                "outside; threshold the mask to 0 and 1"
            )
        return np.flatnonzero(values)


def read_label_table(path: Path, label_ids: LabelIds) -> dict[int, str]:
    if label_ids == "id":
        return {row.id: row.raw_category for row in reversed(read_rows(path, _RawCategory))}
    return {row.nyu40id: row.nyu40class for row in reversed(read_rows(path, _Nyu40Class))}


def read_mask_list(path: Path, labels: dict[int, str]) -> list[Mask]:
    lines = read_text(path).splitlines()
    require_at_most(MAX_OBJECTS, sum(map(bool, map(str.strip, lines))), "objects", path)
    masks = []
    for number, text in enumerate(lines, start=1):
        if cells := text.strip().rsplit(maxsplit=2):
            where = f"{path}, line {number}"
            line = _Line.parse(where, dict(zip(_Line.model_fields, cells, strict=False)))
            if line.label_id <= 0:  # unlabelled, which ScanNet's evaluator also skips
                continue
            if line.label_id not in labels:
                raise InputError(
                    f"{where}: label_id {line.label_id} is not in the label table; "
                    "check instances.labels and instances.label_ids"
                )
            if not 0 <= line.score <= 1.1:  # some detectors' scores exceed 1 slightly
                raise InputError(
                    f"{where}: the score {line.score:g} is not a probability; convert percentages "
                    "or logits, since instances.min_score is applied to it"
                )
            mask_path = path.parent / line.mask.replace("\\", "/")
            if not mask_path.is_file():
                raise InputError(f"{where}: the mask {mask_path} is missing")
            masks.append(Mask(mask_path, labels[line.label_id], min(line.score, 1.0)))
    return masks
