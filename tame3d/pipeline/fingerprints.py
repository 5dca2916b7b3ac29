"""What decides the scores, part by part, so that a refusal can name what differs."""

import inspect
from pathlib import Path

from pydantic_core import to_json

from tame3d.backends.http.client.settings import MODEL_ROLE
from tame3d.backends.source import BackendSource
from tame3d.datasets.dataset import Dataset, Regime
from tame3d.pipeline.config import Agents, Config
from tame3d.records.checkpoint import Checkpoint
from tame3d.records.hashes import digest, source_digest, without_operational
from tame3d.records.matching import Matching
from tame3d.records.record import JsonObject
from tame3d.records.run_folder import RunFolder
from tame3d.regimes import localisation
from tame3d.simulation.study import Simulation

# Raise a part's version when a change to it can change a score. Stored calibrations and
# checkpoints then no longer apply. tests/pipeline/test_golden.py fails until you do.
VERSIONS = {
    "agents": 2,
    "geometry": 2,
    "programs": 2,
    "language": 1,
    "readers": 2,  # of scenes
    "regimes": 2,
    "localiser": localisation.VERSION,
    "predictions": 1,  # the reader of prediction files
    "matching": 2,
    "fusion": 1,  # with the confidence of bare answers, and the stopping rules
}
_PARTS_WITHOUT_EPISODES = ("predictions", "matching", "fusion")
UNNAMED = "unnamed-"


def code_versions(backend: BackendSource | None) -> JsonObject:
    """Return the version of each part of the policy that a run with this backend uses.

    A backend that has no version of its own is identified by its source text.
    """
    if backend is None:
        return {part: VERSIONS[part] for part in _PARTS_WITHOUT_EPISODES}
    # Only a local part is fitted, so its checkpoints serve with any server or with none.
    backend = backend.local_part or backend
    own = str(backend.version)
    if "version" not in vars(kind := type(backend)):
        own += " " + source_digest([Path(inspect.getfile(kind))])[:16]
    return VERSIONS | {"backend": f"{backend.name} {own}"}


def is_current(run: RunFolder, backend: BackendSource) -> bool:
    """Return whether today's code, with this backend, has the versions that `run` was made with."""
    stored = run.manifest().fingerprint_parts
    return bool(stored["code"] == code_versions(backend if "backend" in stored else None))


def policy_parts(agents: Agents, matching: Matching, geometry: str) -> JsonObject:
    """Return the parts of a fingerprint that need no dataset."""
    return {
        "backend": agents.backend.fingerprint(),
        "critic": agents.critic.model_dump(mode="json"),
        "acquisition": agents.acquisition.model_dump(mode="json", exclude={"give_up"}),
        "camera": agents.camera.model_dump(mode="json"),
        "map": agents.map.name,
        "conventions": agents.conventions,
        "matching": matching,
        "geometry": geometry,
        "code": code_versions(agents.backend),
    }


def fingerprint_parts(
    config: Config, dataset: Dataset, checkpoint: Checkpoint, source: RunFolder | None = None
) -> JsonObject:
    """Return a run's fingerprint by part. `source` is the run whose episodes it uses, if any."""
    if source:
        parts = {k: v for k, v in source.manifest().fingerprint_parts.items() if k != "outside"}
    elif isinstance(config.data, Simulation):
        parts = {
            "simulation": config.data.model_dump(mode="json", exclude={"split_seed"}),
            "acquisition": {"budget": config.acquisition.budget},
            "code": {"simulation": Simulation.version, "fusion": VERSIONS["fusion"]},
        }
    elif not config.needs_episodes(dataset):
        parts = {"matching": dataset.answer_key.matching, "code": code_versions(None)}
    else:
        parts = policy_parts(config, dataset.answer_key.matching, dataset.scenes.geometry) | {
            "pose": _regime_part(config.pose, dataset.checksums.get("pose.path")),
            "instances": _regime_part(config.instances, dataset.checksums.get("instances.path")),
            "development": checkpoint.provenance.fingerprint_parts.get("development"),
        }
    given = [*([] if dataset.scores is None else [dataset.scores]), *dataset.outside]
    own = [MODEL_ROLE] if parts.get("backend", {}).get("name") == "hybrid" else []
    forms = [form for scores in given for expert, form in scores.forms.items() if expert not in own]
    return parts | ({"outside": forms} if forms else {})


def development_digest(dataset: Dataset) -> str:
    """Return a digest of the questions, answers and scenes that a fit may learn from."""
    questions = [*dataset.answered_in("development"), *dataset.training, *dataset.training_texts]
    scenes = sorted({q.scene_id for q in (*dataset.answered_in("development"), *dataset.training)})
    content = (
        [*questions, *dataset.training_situations],
        [dataset.answer_key.truths(question.question_id) for question in questions],
        [dataset.scenes.load(scene_id).objects for scene_id in scenes],
    )
    return digest(to_json(content).decode())[:16]


def _regime_part(regime: Regime, checksum: str | None) -> JsonObject:
    """Return a regime's settings. An unnamed localiser or detector is identified by its output."""
    files = {name for name, value in regime if isinstance(value, Path) or value is None}
    has_identity = "identity" in type(regime).model_fields
    unnamed = {"identity": UNNAMED + (checksum or "unknown")[:12]} if has_identity else {}
    return unnamed | without_operational(regime.model_dump(mode="json", exclude=files))
