"""What a run stores for its report, and adding a report to a finished run."""

from tame3d.analysis.report.page import write_report
from tame3d.datasets.dataset import Dataset, NoScenes
from tame3d.errors import MismatchError
from tame3d.pipeline.config import Config
from tame3d.pipeline.storing.lifecycle import amend, checksums
from tame3d.records.run_folder import REPORT_FILES, Annotations, RunFolder
from tame3d.records.storage import stamped, write_json
from tame3d.regimes.photographs import with_photographs
from tame3d.workers import worker_count


def write_annotations(folder: RunFolder, given: Dataset, seen: Dataset) -> None:
    """Store the true poses and annotated objects of `given` that the regimes changed in `seen`."""
    used = {question.question_id: question.pose for question in seen.questions}
    poses = {
        q.question_id: q.pose for q in given.questions if q.pose and q.pose != used[q.question_id]
    }
    objects = {}
    as_annotated = folder.manifest().config["instances"]["name"] == "oracle"
    for scene_id in () if as_annotated or isinstance(given.scenes, NoScenes) else given.scene_ids:
        boxes = given.scenes.load(scene_id).objects
        # Without annotations, the data's own scenes are bare scans, or the detections themselves.
        if boxes and all(item.score in (None, 1) for item in boxes):
            objects[scene_id] = boxes
    if poses or objects:
        annotations = Annotations(poses=poses, objects=objects)
        content = stamped(annotations, folder.manifest().config_hash)
        write_json(folder.annotations_path, content, indent=None)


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
    load_scene = with_photographs(dataset).scenes.load if has_scenes else None
    write_report(folder, load_scene, worker_count(config.workers))
    amend(folder, files=kept | checksums(folder, *REPORT_FILES))
