"""`task=prepare`: make object tables from a clone of Transcrib3D, or from ScanNet scans."""

from functools import partial
from pathlib import Path
from typing import Literal

from rich.console import Console
from rich.progress import track

from tame3d.datasets.masks import LabelIds
from tame3d.datasets.prepare import Masks, prepare_tables
from tame3d.errors import InputError
from tame3d.settings import InputPath, Settings


class PrepareTask(Settings):
    name: Literal["prepare"] = "prepare"
    source: InputPath
    output: Path
    masks: InputPath | None = None
    labels: InputPath | None = None
    label_ids: LabelIds | None = None


def prepare(task: PrepareTask) -> None:
    masks = None
    if task.masks and task.labels and task.label_ids:
        masks = Masks(task.masks, task.labels, task.label_ids)
    elif task.masks or task.labels or task.label_ids:
        raise InputError(
            "masks need all of task.masks, their folder; task.labels, a table such as "
            "scannetv2-labels.combined.tsv; and task.label_ids: nyu40id for the 18-class "
            "benchmark, or id for ScanNet200"
        )
    output = task.output.expanduser()
    progress = partial(track, description="Scenes", console=Console(stderr=True))
    for kind, count in prepare_tables(task.source, output, masks, progress).items():
        print(f"{count:,} tables in {output / kind}")
