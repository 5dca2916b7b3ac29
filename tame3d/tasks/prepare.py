"""`task=prepare`: make object tables from a clone of Transcrib3D, or from ScanNet scans."""

from functools import partial

from rich.console import Console
from rich.progress import track

from tame3d.datasets.sqa3d.prepare import Masks, prepare_tables
from tame3d.errors import InputError
from tame3d.tasks.command import Command
from tame3d.tasks.schema import PrepareTask


def prepare(command: Command) -> None:
    task = command.settings(PrepareTask, "task")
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
