"""The cheap half of a run: from stored trajectories to decisions, metrics and the report."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tame3d.analysis.evaluation import evaluate
from tame3d.analysis.report.page import write_report
from tame3d.analysis.study import study_metrics
from tame3d.calibration.calibrate import Calibration, calibrate
from tame3d.calibration.examples import constructed_examples
from tame3d.geometry.scene import Scene
from tame3d.pipeline.episodes import worker_count
from tame3d.pipeline.inputs import stamped
from tame3d.pipeline.job import Conclusion
from tame3d.records.decision import Decision
from tame3d.records.manifest import Manifest
from tame3d.records.record import JsonObject
from tame3d.records.run_folder import RunFolder
from tame3d.records.splits import Split
from tame3d.records.storage import read_record, write_json, write_lines
from tame3d.records.trajectory import Trajectory


@dataclass(frozen=True)
class Results:
    """The content of each file that follows from the trajectories."""

    documents: dict[Path, JsonObject]
    decisions: dict[Path, list[Decision]]


def calibration_of(
    folder: RunFolder,
    settings: Conclusion,
    trajectories: Mapping[Split, Sequence[Trajectory]] | None = None,
) -> Calibration:
    """The calibration that this run took over, or else the one that its own trajectories give."""
    config = folder.manifest().config
    if config["calibration"]:
        return read_record(folder.calibration_path, Calibration)
    trajectories = trajectories or _read(folder, ["development", "calibration"])
    return calibrate(
        trajectories["development"],
        trajectories["calibration"],
        folder.answer_key(),
        settings.rule,
        settings.fusion,
        rounds=config["acquisition"]["budget"] + 1,
        seed=settings.seed,
    )


def results_of(folder: RunFolder, settings: Conclusion) -> Results:
    """Computed from the folder alone, both to write the results and to verify them."""
    manifest, answer_key = folder.manifest(), folder.answer_key()
    trajectories = _read(folder, list(folder.splits().scenes))
    calibration = calibration_of(folder, settings, trajectories)
    evaluation = evaluate(calibration, trajectories, answer_key, seed=settings.seed)
    metrics: JsonObject = {"evidence": evidence_label(manifest), "caveats": manifest.caveats}
    metrics |= evaluation.metrics | manifest.measurements
    if manifest.config["data"]["name"] == "synthetic":
        metrics["study"] = study_metrics(
            trajectories, answer_key, settings.rule, seed=settings.seed
        )
    documents: dict[Path, JsonObject] = {folder.metrics_path: metrics}
    if not manifest.config["calibration"]:
        content = calibration.model_dump(mode="json")
        documents[folder.calibration_path] = {"fingerprint": manifest.fingerprint, **content}
    if evaluation.benchmark_answers is not None:
        documents[folder.benchmark_answers_path] = {"answers": evaluation.benchmark_answers}
    return Results(
        {path: stamped(content, manifest.config_hash) for path, content in documents.items()},
        {folder.predictions_path(split): found for split, found in evaluation.decisions.items()},
    )


def conclude(
    folder: RunFolder, settings: Conclusion, load_scene: Callable[[str], Scene] | None = None
) -> None:
    config_hash, results = folder.manifest().config_hash, results_of(folder, settings)
    for path, content in results.documents.items():
        write_json(path, content)
    for path, decisions in results.decisions.items():
        write_lines(path, decisions, config_hash)
    write_json(folder.examples_path, stamped(constructed_examples(), config_hash))
    if settings.report:
        write_report(folder, load_scene, worker_count(settings.workers))


def evidence_label(manifest: Manifest) -> str:
    """What kind of evidence a run's figures are, to be quoted beside them."""
    data, backend, pose, instances = (
        manifest.config[group]["name"] for group in ("data", "backend", "pose", "instances")
    )
    if data == "synthetic":
        return "simulated: geometric estimators on random centroids"
    player = backend
    if backend == "http":
        settings = manifest.config["backend"]
        overridden = (role["model"] for role in settings["roles"].values())
        models = filter(None, (settings["text_model"], settings["vision_model"], *overridden))
        stand_in = " with the offline manager" if settings["manager"] == "offline" else ""
        player = f"model server ({', '.join(dict.fromkeys(models))}){stand_in}"
    scenes = {"rooms": "generated rooms (simulated)", "sqa3d": "real data (SQA3D)"}
    boxes = "annotated" if instances == "oracle" else instances
    return (
        f"{player} on {scenes.get(data, 'your own data')}; "
        f"{boxes} boxes, {'true' if pose == 'oracle' else pose} pose"
    )


def _read(folder: RunFolder, splits: Sequence[Split]) -> dict[Split, list[Trajectory]]:
    return {split: list(folder.trajectories(split)) for split in splits}
