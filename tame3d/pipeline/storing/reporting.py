"""Adding a report to a run that has already finished."""

from tame3d.analysis.report.page import write_report
from tame3d.datasets.dataset import Dataset
from tame3d.errors import MismatchError
from tame3d.pipeline.config import Config
from tame3d.pipeline.storing.lifecycle import amend, checksums
from tame3d.records.run_folder import REPORT_FILES, RunFolder
from tame3d.workers import worker_count


def add_report(folder: RunFolder, config: Config, dataset: Dataset) -> None:
    """Check a finished run's files, and draw its report if it is wanted and incomplete.

    The manifest lists no report while one is being drawn, so the run stays valid if that fails.
    """
    changed = folder.changed_files()
    gone = [n for n in changed if n.startswith(REPORT_FILES) and not (folder.path / n).exists()]
    if damaged := [name for name in changed if name not in gone]:
        raise MismatchError(
            f"{folder.path / damaged[0]} was changed, added or removed after its run finished; "
            "restore it, or run into another folder"
        )
    listed, page = folder.manifest().files, folder.report_path.name
    if not config.report or (page in listed and not gone):
        return
    kept = {name: checksum for name, checksum in listed.items() if name not in (*gone, page)}
    amend(folder, files=kept)
    has_scenes = dataset.scores is None and config.instances.name == "oracle"
    write_report(folder, dataset.scenes.load if has_scenes else None, worker_count(config.workers))
    amend(folder, files=kept | checksums(folder, *REPORT_FILES))
