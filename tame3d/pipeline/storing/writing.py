"""Writes a run's files from the results of its stages."""

from pathlib import Path

from tame3d.analysis.benchmark import last_forced_answers
from tame3d.analysis.evaluation import compared
from tame3d.calibration.examples import constructed_examples
from tame3d.pipeline.config import Config
from tame3d.pipeline.method import RunOutcome
from tame3d.records.history import OUTSIDE_RUNS_FILE, OutsideRun, OutsideRuns, evidence_of
from tame3d.records.manifest import Manifest
from tame3d.records.record import JsonObject, Record
from tame3d.records.run_folder import RunFolder, StoredScene
from tame3d.records.score_storage import write_scores
from tame3d.records.storage import stamped, write_json, write_lines

_SCENES = {
    "rooms": "generated rooms (simulated)",
    "sqa3d": "real data (SQA3D)",
    "scanqa": "real data (ScanQA)",
    "vsibench": "real data (VSI-Bench)",
}


def write_episodes(folder: RunFolder, outcome: RunOutcome) -> None:
    """Write the questions, scenes, checkpoint and trajectories: all that a reuse takes over."""
    dataset, rollouts, stamp = outcome.dataset, outcome.rollouts, folder.manifest().config_hash
    write_lines(folder.questions_path, dataset.questions, stamp)
    signatures = {n: dataset.signatures[n] for n in dataset.scene_ids if n in dataset.signatures}
    write_json(folder.signatures_path, stamped({"scenes": signatures}, stamp), indent=None)
    for scene_id in dataset.scene_ids if rollouts.traces else ():
        scene = dataset.scenes.load(scene_id)
        table = StoredScene(scene_id=scene_id, objects=scene.objects, classes=scene.listed_labels)
        write_json(folder.scene_path(scene_id), stamped(table, stamp))
    outcome.checkpoint.save(folder.policy_dir)
    scores = rollouts.scores if rollouts.scores.experts else outcome.graded.scores
    for split, scene_ids in dataset.splits.scenes.items():
        of_split = scores.subset(scores.in_scenes(scene_ids))
        traces = map(rollouts.traces.__getitem__, of_split.question_ids)
        lines = traces if rollouts.traces else of_split.trajectories()
        write_lines(folder.trajectories_path(split), lines, stamp)


def write_results(folder: RunFolder, outcome: RunOutcome, outside_runs: list[OutsideRun]) -> None:
    """Write the scores, the splits and answers that they were judged by, and all that follows."""
    manifest, dataset, scores = folder.manifest(), outcome.dataset, outcome.graded.scores
    stamp, key = manifest.config_hash, dataset.answer_key_for(scores)
    for number, part in enumerate((outcome.rollouts.scores, *dataset.outside)):
        if not folder.scores_path(number).exists():
            write_scores(folder.scores_path(number), part, stamp)
    if dataset.training or dataset.training_texts:
        key = key.only(set(scores.question_ids))
    indent = 1 if len(scores) < 100_000 else None
    documents: dict[Path, Record | JsonObject] = {
        folder.splits_path: dataset.splits,
        folder.answers_path: key,
        folder.examples_path: constructed_examples(),
    }
    if outside_runs:
        documents[folder.path / OUTSIDE_RUNS_FILE] = OutsideRuns(runs=outside_runs)
    labelled = _label_figures(manifest, outcome, outside_runs)
    documents |= documents_of(folder, manifest.model_copy(update={"evidence": labelled}), outcome)
    for path, content in documents.items():
        write_json(path, stamped(content, stamp), indent=indent)
    for split, decisions in outcome.decisions.items():
        write_lines(folder.predictions_path(split), decisions, stamp)


def documents_of(
    folder: RunFolder, manifest: Manifest, outcome: RunOutcome
) -> dict[Path, JsonObject]:
    """Return the content of each JSON file that follows from the scores, to write or to verify."""
    dataset, graded = outcome.dataset, outcome.graded
    labels = {"evidence": manifest.evidence, "caveats": manifest.caveats}
    documents = {
        folder.metrics_path: labels | outcome.metrics | manifest.measurements,
        folder.calibration_path: {"fingerprint": manifest.fingerprint}
        | outcome.calibration.model_dump(mode="json"),
    }
    if "benchmark" in outcome.metrics:
        tested = compared(graded, dataset.splits, dataset.answer_key)
        answers = last_forced_answers(tested, outcome.calibration)
        documents[folder.benchmark_answers_path] = {"answers": answers}
    return documents


def _label_figures(manifest: Manifest, outcome: RunOutcome, outside_runs: list[OutsideRun]) -> str:
    """Return all that must be said of how the figures were made, as one label."""
    labels = [manifest.evidence]
    if outside := [expert for part in outcome.dataset.outside for expert in part.experts]:
        labels.append(f"outside experts {', '.join(outside)}")
    labels += (f"{run.name} is {run.evidence}" for run in outside_runs)
    if manifest.config.get("assume_exchangeable"):
        labels.append("assumed to be like the calibration's data (assume_exchangeable=true)")
    if outcome.calibration.uncertified:
        labels.append("uncertified")
    return "; ".join(labels)


def evidence_label(config: Config, source: RunFolder | None, measurements: JsonObject) -> str:
    """Describe the evidence that a run's own experts give, to be quoted beside its figures."""
    if source:
        return evidence_of(source)
    data, pose, instances = config.data.name, config.pose.name, config.instances.name
    if data == "synthetic":
        return "simulated: geometric estimators on random centroids"
    if data == "scores":
        return "a file of a model's answers"
    scenes = _SCENES.get(data, "your own data")
    if not config.backend.experts:
        return f"other models' answers on {scenes}"
    boxes = "annotated" if instances == "oracle" else instances
    posed = {"oracle": "true pose", "text": "pose from text"}.get(pose, f"{pose} pose")
    if data in ("scanqa", "vsibench"):
        posed = "no pose"
    explored = ", explored map" if config.map.name == "explored" else ""
    backend = config.backend.describe()
    reported = measurements.get("usage", {}).get("total", {}).get("models", ())
    if renamed := [name for name in reported if name not in backend]:
        backend += f", reported as {', '.join(renamed)},"
    return f"{backend} on {scenes}; {boxes} boxes, {posed}{explored}"
