"""What a stored run's scores and thresholds were learnt from, through any depth of other runs."""

from pathlib import Path

from tame3d.errors import MismatchError
from tame3d.records.checkpoint import Checkpoint
from tame3d.records.record import JsonObject, Record
from tame3d.records.run_folder import RunFolder
from tame3d.records.scores import RUN_FORM
from tame3d.records.storage import read_record

OUTSIDE_RUNS_FILE = "data/outside_runs.json"


class UsedScenes(Record):
    """Scenes that something was trained or calibrated on, and that are therefore not new to it."""

    description: str  # such as "the training rooms of outputs/first"
    scene_ids: list[str]
    signatures: JsonObject = {}  # by scene, to recognise one under another name


class OutsideRun(Record):
    """A run whose experts joined another run through `outside=`."""

    name: str
    evidence: str  # its backend, its data and its regimes
    code: JsonObject  # the versions of its policy
    training: UsedScenes


class OutsideRuns(Record):
    """The content of `data/outside_runs.json`."""

    runs: list[OutsideRun] = []


def training_scenes(checkpoint: Checkpoint, where: object) -> UsedScenes:
    """Return the scenes that a checkpoint was trained on."""
    return UsedScenes(
        description=f"the training rooms of {where}",
        scene_ids=checkpoint.scenes,
        signatures=checkpoint.provenance.signatures,
    )


def evidence_of(run: RunFolder) -> str:
    """Return the label of a run's own experts. Format 1 has it only in its metrics."""
    return run.manifest().evidence or str(run.metrics()["evidence"])


def as_outside_runs(run: RunFolder) -> list[OutsideRun]:
    """Describe `run` as an outside expert, followed by every run that had joined it."""
    own = OutsideRun(
        name=run.path.name,
        evidence=evidence_of(run),
        code=run.manifest().fingerprint_parts["code"],
        training=training_scenes(Checkpoint.of_run(run), run.path),
    )
    return [own, *outside_runs_of(run)]


def outside_runs_of(run: RunFolder) -> list[OutsideRun]:
    """Return every run that joined `run` as an outside expert, at any depth.

    Raises:
        MismatchError: `run` does not record them, and one of their folders is gone.
    """
    manifest = run.manifest()
    if OUTSIDE_RUNS_FILE in manifest.files:
        return read_record(run.checked(run.path / OUTSIDE_RUNS_FILE), OutsideRuns).runs
    forms = manifest.fingerprint_parts.get("outside", ())
    if not any(form.startswith(RUN_FORM) for form in forms):
        return []
    # Format 2 has only their paths and their fingerprints.
    joined: list[OutsideRun] = []
    for path, scores in zip(manifest.config["outside"], run.score_parts()[1:], strict=True):
        if any(form.startswith(RUN_FORM) for form in scores.forms.values()):
            if not isinstance(path, str) or not RunFolder(Path(path)).manifest_path.exists():
                raise MismatchError(
                    f"{run.path} does not record which rooms trained its outside expert {path}, "
                    "and that run is gone; put it back, or run the command again"
                )
            joined += as_outside_runs(RunFolder.finished(path))
    return joined
