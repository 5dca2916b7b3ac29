"""Adding a report to a run that has already finished."""

from tame3d.analysis.report.page import write_report
from tame3d.datasets.dataset import Dataset
from tame3d.errors import MismatchError
from tame3d.pipeline.config import Config
from tame3d.pipeline.storing.lifecycle import amend, checksums
from tame3d.records.run_folder import RunFolder
from tame3d.workers import worker_count

_REPORT_FILES = ("report.html", "views/")


def add_report(folder: RunFolder, config: Config, dataset: Dataset) -> None:
    """Refuse a finished run whose files were changed, and draw its report if that is missing."""
    changed = folder.changed_files()
    gone = [n for n in changed if n.startswith(_REPORT_FILES) and not (folder.path / n).exists()]
    if changed != gone:
        name = next(name for name in changed if name not in gone)
        raise MismatchError(
            f"{folder.path / name} was changed, added or removed after its run finished; "
            "restore it, or run into another folder"
        )
    if config.report and (gone or not folder.report_path.exists()):
        kept = {name: value for name, value in folder.manifest().files.items() if name not in gone}
        as_read = dataset.scores is None and config.instances.name == "oracle"
        try:
            write_report(
                folder, dataset.scenes.load if as_read else None, worker_count(config.workers)
            )
        finally:
            amend(folder, files=kept | checksums(folder, *_REPORT_FILES))
