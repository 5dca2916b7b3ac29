"""Decides whether a stored calibration applies to the data at hand. Runs and `Room` both ask here.

The guarantees need the policy to be the calibration's, and the rooms to be new and exchangeable
with the calibration's. Each `_check` function tests one of those conditions.
"""

import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from tame3d.calibration.alarm import log_martingale, room_scores, rooms_until_alarm
from tame3d.calibration.calibrate import Calibration
from tame3d.calibration.grading import GradedScores
from tame3d.datasets.copies import find_copies
from tame3d.datasets.dataset import Dataset
from tame3d.errors import MismatchError, warn
from tame3d.pipeline.config import Config
from tame3d.pipeline.fingerprints import UNNAMED, fingerprint_parts
from tame3d.pipeline.stored_inputs import StoredInputs
from tame3d.records.checkpoint import Checkpoint
from tame3d.records.hashes import differences, flatten
from tame3d.records.history import UsedScenes
from tame3d.records.record import JsonObject
from tame3d.records.run_folder import RunFolder
from tame3d.records.seeds import rng_for
from tame3d.records.splits import room_of
from tame3d.records.sqa3d_scoring import QUESTION_TYPES

OWN_DATA = "your own files"
_DATA_KINDS = {"rooms": "generated rooms", "sqa3d": "SQA3D", "files": OWN_DATA, "scores": OWN_DATA}
_ASSUME = "If you know that they are alike, state it with assume_exchangeable=true."
_TOOLS = {"pose": "localiser", "instances": "detector"}
_MAX_POSE_DRIFT = 0.3  # in any share of poses within a limit; more means another localiser
_MIN_POSES = 20
_MAX_SHARE_OF_NEW_KINDS = 0.2  # a rare kind may be missing from the calibration by chance


@dataclass(frozen=True)
class NewData:
    """What is known of the questions that a stored calibration is to decide."""

    kind: str  # see `data_kind`
    fingerprint_parts: JsonObject
    scene_ids: Sequence[str]
    signatures: JsonObject  # by scene
    assume_exchangeable: bool
    room_of: Callable[[str], str] = room_of
    measurements: JsonObject = field(default_factory=dict)
    graded: GradedScores | None = None  # a whole run's scores, once its episodes are done
    seed: int = 17
    # How a pose was obtained, such as "given as coordinates", if not as the pose regime says.
    pose_source: str | None = None
    question_kind: str | None = None  # of a single question, by its first word


@dataclass(frozen=True)
class Reason:
    """Why a calibration does not apply, and what to do about it."""

    text: str
    is_error: bool = False  # the settings contradict the calibration's, so not even a guess is made


def reasons_not_to_certify(stored: StoredInputs, data: NewData) -> list[str]:
    """Return the reasons why the stored calibration does not apply. With none, it certifies.

    Raises:
        MismatchError: The settings contradict those that the calibration was made with.
    """
    run, calibration = stored.calibrated_by, stored.calibration
    assert run
    reasons = [
        *_check_policy(run, data),
        *_check_poses(run, data),
        *_check_question_kind(calibration, data),
        *_check_rooms_are_new(stored.used_scenes, data),
    ]
    if not data.assume_exchangeable:
        reasons += _check_kind_of_data(run, data)
        if calibration and data.graded is not None and not reasons:
            reasons += _check_for_shift(run, calibration, data.graded, data.seed)
    for reason in reasons:
        if reason.is_error:
            raise MismatchError(reason.text)
    return [reason.text for reason in reasons]


def check_run(
    config: Config, dataset: Dataset, stored: StoredInputs, graded: GradedScores | None = None
) -> list[str]:
    """Return and warn of the reasons why `calibration=` does not apply to a run's test split."""
    if not stored.calibrated_by:
        return []
    checkpoint = stored.checkpoint or Checkpoint()
    data = NewData(
        kind=data_kind(config.settings()["data"]),
        fingerprint_parts=fingerprint_parts(config, dataset, checkpoint, stored.episodes),
        scene_ids=dataset.splits.scenes["test"],
        signatures=dataset.signatures,
        assume_exchangeable=config.assume_exchangeable,
        room_of=dataset.splits.room_of,
        measurements=dataset.measurements,
        graded=graded,
        seed=config.seed,
    )
    reasons = reasons_not_to_certify(stored, data)
    for reason in reasons:
        warn(f"Uncertified. {reason}")
    return reasons


def data_kind(data: Mapping[str, object]) -> str:
    """Return the kind of data that the settings of the `data` group select."""
    kind = _DATA_KINDS.get(str(data["name"]), f"data={data['name']}")
    return f"hard {kind}" if data["name"] == "rooms" and data.get("hard") else kind


def find_used_rooms(
    used: UsedScenes, scene_ids: Sequence[str], signatures: JsonObject, group: Callable[[str], str]
) -> Iterator[str]:
    """Describe each scene that is among the `used` ones, by its room's name or by its boxes."""
    used_ids = set(used.scene_ids)
    used_rooms = set(map(group, used_ids))
    for scene_id in scene_ids:
        if group(scene_id) in used_rooms:
            yield f"{scene_id} is one of {used.description}"
    new = {name: signatures[name] for name in scene_ids if name in signatures}
    old = {name: boxes for name, boxes in used.signatures.items() if name in used_ids}
    for scene_id, original in find_copies(new, old):
        yield f"{scene_id} is a copy of {original}, one of {used.description}"


def _check_policy(run: RunFolder, data: NewData) -> Iterator[Reason]:
    """Compare the fingerprints. A change of code does not excuse any other difference."""
    theirs, ours = (
        flatten(each) for each in (run.manifest().fingerprint_parts, data.fingerprint_parts)
    )
    if run.manifest().fingerprint_parts["code"] != data.fingerprint_parts["code"]:
        yield Reason(_describe_rebuild(run))
        theirs, ours = _stated_by_user(theirs, ours), _stated_by_user(ours, theirs)
    for key in ("conventions", "map"):  # a `Room` chooses these, so a difference is no mistake
        if (old := theirs.get(key)) and (new := ours.get(key, old)) != old:
            ours[key] = old
            yield Reason(
                f"The calibration was made under {key}={old}, and this question is asked under "
                f"{key}={new}. Ask under the same, or calibrate under {key}={new}."
            )
    for group, tool in _TOOLS.items():
        key = f"{group}.identity"
        old, new = theirs.get(key), ours.get(key)
        if old and new and old != new and (old.startswith(UNNAMED) or new.startswith(UNNAMED)):
            ours[key] = old
            yield Reason(
                f"The files do not show that this {tool} is the calibration's ({old}). "
                f"If it is, state that with {key}={old}, or with {tool}= in `Room`."
            )
    if differing := differences(theirs, ours):
        more = f" and {len(differing) - 6} more" if len(differing) > 6 else ""
        yield Reason(
            f"the calibration in {run.path} has another fingerprint, so it does not apply. "
            f"It differs in {', '.join(differing[:6])}{more}",
            is_error=True,
        )


def _stated_by_user(parts: JsonObject, other: JsonObject) -> JsonObject:
    """Drop the dotted parts of a fingerprint that differ merely because the code has changed."""
    from_code = ("code.", "development", "backend.", "outside")
    return {
        key: value
        for key, value in parts.items()
        if key == "backend.name" or (key in other and not key.startswith(from_code))
    }


def _describe_rebuild(run: RunFolder) -> str:
    manifest = run.manifest()
    overrides = [word for word in manifest.overrides if not word.startswith("responses=")]
    if "usage" in manifest.measurements:  # pay only for the requests that have changed
        overrides.append(f"responses=[{run.path}]")
    first = " First rebuild the run that it names." if manifest.origin else ""
    return (
        f"The policy has changed since {run.path} was calibrated. "
        f"To rebuild it: {shlex.join(['python', 'run.py', *overrides])}{first}"
    )


def _check_poses(run: RunFolder, data: NewData) -> Iterator[Reason]:
    """Check that the poses come from the calibration's source, and are about as accurate."""
    manifest = run.manifest()
    if data.pose_source:
        yield Reason(
            f"This pose was {data.pose_source}, but the calibration was made with "
            f"pose={manifest.config['pose']['name']}. Give the pose as that run had it."
        )
    theirs, ours = (each.get("pose", {}) for each in (manifest.measurements, data.measurements))
    if min(theirs.get("questions", 0), ours.get("questions", 0)) < _MIN_POSES:
        return
    for name in sorted(theirs.keys() & ours.keys()):
        if name.startswith("acc@") and abs(theirs[name] - ours[name]) > _MAX_POSE_DRIFT:
            text = (
                f"The calibration in {run.path} was made with another localiser, or other "
                f"conventions: {name} is {theirs[name]:.0%} there and {ours[name]:.0%} here. "
                "Calibrate again with these poses."
            )
            # An unnamed localiser is uncertified anyway. A named one contradicts its name.
            identity = data.fingerprint_parts["pose"].get("identity", "")
            yield Reason(text, is_error=not identity.startswith(UNNAMED))
            return


def _check_question_kind(calibration: Calibration | None, data: NewData) -> Iterator[Reason]:
    """Check that a single question has its kind in the same way as the calibration's had."""
    kinds = {*calibration.kinds, *calibration.by_kind} if calibration else set()
    if data.question_kind and (own := sorted(kinds - set(QUESTION_TYPES))):
        yield Reason(
            f"The calibration depends on kinds of question such as {own[0]!r}, which a single "
            "question does not state. Calibrate on questions without a `kind` column."
        )


def _check_rooms_are_new(used_scenes: Sequence[UsedScenes], data: NewData) -> Iterator[Reason]:
    for used in used_scenes:
        for found in find_used_rooms(used, data.scene_ids, data.signatures, data.room_of):
            yield Reason(f"{found}, and the guarantee is for new rooms. Calibrate without it.")
            return


def _check_kind_of_data(run: RunFolder, data: NewData) -> Iterator[Reason]:
    kind = data_kind(run.manifest().config["data"])
    if kind != data.kind:
        yield Reason(
            f"The calibration was made on {kind}, and its guarantee does not carry over to "
            f"{data.kind}. Calibrate on rooms like these. {_ASSUME}"
        )


def _check_for_shift(
    run: RunFolder, calibration: Calibration, graded: GradedScores, seed: int
) -> Iterator[Reason]:
    """Look in the questions and their scores for evidence that the data is of another kind."""
    if calibration.kinds:
        known = set(run.answer_key().kinds.values())
        new = [kind for kind in graded.kinds if kind and kind not in known]
        if len(new) > _MAX_SHARE_OF_NEW_KINDS * len(graded):
            yield Reason(
                f"{len(new):,} questions are of kinds that the calibration has not seen, such as "
                f"{new[0]!r}; its own include {', '.join(sorted(known)[:5])}. {_ASSUME}"
            )
    if calibration.room_scores and len(graded) and graded.scores.reached.all():
        scores = room_scores(calibration.fused(graded))
        path = log_martingale(calibration.room_scores, scores, rng_for(seed, "alarm"))
        if rooms_until_alarm(path) is not None:
            yield Reason(
                "The shift alarm fired: the confidences in these rooms differ from those in the "
                f"calibration's. Calibrate on rooms like these. {_ASSUME}"
            )
