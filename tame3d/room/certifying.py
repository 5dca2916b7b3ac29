"""The calibration or checkpoint behind a `Room`, and whether it certifies a reply."""

from collections.abc import Sequence
from pathlib import Path

from tame3d.backends.recording import Responses
from tame3d.calibration.calibrate import Calibration, calibrate
from tame3d.calibration.fusion import Fusion
from tame3d.calibration.grading import grade
from tame3d.calibration.rules import Rule
from tame3d.datasets.copies import Signature
from tame3d.errors import InputError
from tame3d.geometry.rasters import geometry_kind
from tame3d.geometry.scene import Scene
from tame3d.pipeline.applicability import OWN_DATA, NewData, reasons_not_to_certify
from tame3d.pipeline.config import Agents
from tame3d.pipeline.defaults import complete_agents, stored_settings
from tame3d.pipeline.fingerprints import UNNAMED, policy_parts
from tame3d.pipeline.options import find_built_in_class
from tame3d.pipeline.rollout import scores_of
from tame3d.pipeline.stored_inputs import StoredInputs, open_calibration, open_checkpoint
from tame3d.records.checkpoint import Checkpoint
from tame3d.records.record import JsonObject
from tame3d.records.run_folder import RunFolder
from tame3d.settings import validate_settings

_NO_CALIBRATION = "Without a calibration, a best guess has no guarantee."
_SCOPE = "This covers only scenes and questions like those that calibrated it."
_ASSUMED = "You stated that this room is like them (assume_exchangeable)."


class RoomCertifier:
    """Opens a calibration or a checkpoint, and gives the settings under which it is asked."""

    def __init__(
        self,
        calibration: str | Path | None,
        checkpoint: str | Path | None,
        agents: Agents,
        assume_exchangeable: bool,
        seed: int,
    ) -> None:
        self._assume_exchangeable = assume_exchangeable
        self.has_stated_budget = "acquisition" in agents.model_fields_set
        self.agents, self._stored = _open(calibration, checkpoint, agents)
        self.checkpoint = self._stored.checkpoint or Checkpoint()
        run = self._stored.calibrated_by
        self._parts = (run.manifest() if run else self.checkpoint.provenance).fingerprint_parts
        self.policy = self.agents.policy(self._parts.get("matching", "plain"))
        if stored := self._stored.calibration:
            self._calibration = stored.withholding()
        else:
            empty = grade(scores_of([], self.policy))
            self._calibration = calibrate(empty, empty, Rule(), Fusion(), seed=seed, withhold=True)

    @property
    def is_calibrated(self) -> bool:
        return self._stored.calibrated_by is not None

    @property
    def depends_on_question(self) -> bool:
        """Whether the calibration depends on a question's kind, or on how many are asked."""
        calibration = self._calibration
        return bool(
            calibration.kinds or calibration.by_kind or calibration.terms().bounds_any_error
        )

    @property
    def was_made_from_text(self) -> bool:
        """Whether the calibration or checkpoint was made under `pose=text`."""
        return bool(self._parts.get("pose", {}).get("name") == "text")

    @property
    def has_localiser(self) -> bool:
        return self.was_made_from_text and self.checkpoint.path is not None

    def regimes(
        self, pose: str, instances: str, localiser: str | None, detector: str | None
    ) -> JsonObject:
        """Return the fingerprint's parts for the regimes that the user names."""
        if self.was_made_from_text and pose == "oracle":
            pose = "text"
        return {
            "pose": self._regime("pose", pose, localiser),
            "instances": self._regime("instances", instances, detector),
        }

    def describe(self, scene: Scene, signature: Signature, regimes: JsonObject) -> NewData:
        """Describe a room as `reasons` needs it. A `Room` counts as the user's own data."""
        parts = policy_parts(self.agents, self.policy.matching, geometry_kind(scene))
        return NewData(
            kind=OWN_DATA,
            fingerprint_parts=parts | regimes | {"development": self._parts.get("development")},
            scene_ids=[scene.scene_id],
            signatures={scene.scene_id: signature},
            assume_exchangeable=self._assume_exchangeable,
        )

    def reasons(self, data: NewData) -> list[str]:
        """Return the reasons why replies about `data` are not certified."""
        if not self._stored.calibrated_by:
            return [_NO_CALIBRATION]
        return reasons_not_to_certify(self._stored, data)

    def calibration(self, reasons: Sequence[str]) -> Calibration:
        """Return the calibration to decide with. With any reason, it accepts nothing."""
        return self._calibration.void(reasons) if reasons else self._calibration

    def guarantee(self, warnings: Sequence[str]) -> str:
        """Return what a certified reply promises, followed by the warnings that qualify it."""
        assumed = [_ASSUMED] if self._assume_exchangeable else []
        promise = self._calibration.terms().guarantee
        return " ".join([promise, _SCOPE, *assumed, *warnings, *self._stored.warnings])

    def open_responses(self) -> Responses:
        """Open the run's responses, which tell a server's backend which model it was made with."""
        run = self._stored.calibrated_by
        return Responses(earlier=[run.replay_dir] if run else [])

    def _regime(self, group: str, name: str, identity: str | None) -> JsonObject:
        """Return the calibration's settings if it has this regime, or else the name alone."""
        find_built_in_class(group, name)
        stored = self._parts.get(group, {})
        part = dict(stored) if stored.get("name") == name else {"name": name}
        return part | ({"identity": identity or f"{UNNAMED}input"} if "identity" in part else {})


def _open(
    calibration: str | Path | None, checkpoint: str | Path | None, given: Agents
) -> tuple[Agents, StoredInputs]:
    """Open what is named, and take the settings that `given` leaves unstated from it."""
    checkpoint = checkpoint or given.backend.checkpoint
    if calibration and checkpoint:
        raise InputError("a calibration brings its own checkpoint; name only one of them")
    if calibration:
        run = RunFolder.finished(calibration)
        parts = run.manifest().fingerprint_parts
        if "outside" in parts or not parts.keys() & {"backend", "simulation"}:
            raise InputError(
                f"{calibration} calibrates outside experts, which cannot be asked here"
            )
        agents = _inherit(given, stored_settings(run))
        return agents, open_calibration(calibration, agents.backend)
    if checkpoint:
        agents = _inherit(given, Checkpoint.open(checkpoint).provenance.config)
        return agents, open_checkpoint(checkpoint, agents.backend)
    return given, StoredInputs()


def _inherit(given: Agents, stored: JsonObject) -> Agents:
    stated = {key: getattr(given, key) for key in given.model_fields_set}
    return validate_settings(Agents, complete_agents(stated, stored))
