"""Decides whether a stored calibration applies to the data at hand. Runs and `Room` both ask here.

The guarantees need the policy to be the calibration's, and the rooms to be new and exchangeable
with the calibration's. Each `_check` function tests one of those conditions.
"""

import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from tame3d.calibration.alarm import log_martingale, room_scores, rooms_until_alarm
from tame3d.calibration.calibrate import Calibration
from tame3d.calibration.grading import GradedScores, grade
from tame3d.calibration.traits import top_answers
from tame3d.datasets.copies import find_copies
from tame3d.datasets.dataset import Dataset
from tame3d.errors import MismatchError
from tame3d.pipeline.config import Config
from tame3d.pipeline.fingerprints import UNNAMED, fingerprint_parts
from tame3d.pipeline.stored_inputs import StoredInputs
from tame3d.records.checkpoint import Checkpoint
from tame3d.records.hashes import flatten, require_same
from tame3d.records.history import UsedScenes
from tame3d.records.record import JsonObject
from tame3d.records.run_folder import RunFolder
from tame3d.records.scores import RUN_FORM
from tame3d.records.seeds import rng_for
from tame3d.records.splits import Splits, normalise_room_name, room_of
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
    question_number: int = 1  # how many distinct questions the room has been asked, with this one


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
        *_check_single_question(calibration, data),
        *_check_rooms_are_new(stored.used_scenes, data),
    ]
    if calibration and calibration.uncertified:
        reasons.append(f"{run.path} is uncertified itself; run it again without its new rooms.")
    if not data.assume_exchangeable:
        reasons += _check_kind_of_data(run, data)
    if calibration and data.graded is not None:
        graded = calibration.matched(data.graded)
        reasons += _check_models(run, data.graded.scores.experts, graded)
        if not (reasons or data.assume_exchangeable):
            reasons += _check_kinds_are_known(run, calibration, graded)
            reasons += _check_for_shift(calibration, graded, data.seed)
    return reasons


def check_run(
    config: Config, dataset: Dataset, stored: StoredInputs, graded: GradedScores | None = None
) -> list[str]:
    """Return the reasons why `calibration=` does not apply to a run's test split."""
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
    return reasons_not_to_certify(stored, data)


def check_own_test_rooms(
    config: Config, splits: Splits, calibration: Calibration, graded: GradedScores
) -> list[str]:
    """Return the reasons why a run's own calibration does not apply to its test split.

    Rooms that were split at random are exchangeable. Those of a fixed split, or that are tested
    because they have no true answers, may not be.
    """
    is_random = splits.redrawable or "test_shifted" in splits.scenes  # as the simulation's is
    if is_random or config.assume_exchangeable:
        return []
    new = set(splits.scenes["test"]).difference(*calibration.scenes.values())
    return [*_check_for_shift(calibration, graded.in_scenes([*new]), config.seed)]


def data_kind(data: Mapping[str, object]) -> str:
    """Return the kind of data that the settings of the `data` group select."""
    kind = _DATA_KINDS.get(str(data["name"]), f"data={data['name']}")
    return f"hard {kind}" if data["name"] == "rooms" and data.get("hard") else kind


def find_used_rooms(
    used: UsedScenes, scene_ids: Sequence[str], signatures: JsonObject, group: Callable[[str], str]
) -> Iterator[str]:
    """Describe each scene that is among the `used` ones, by its room's name or by its boxes."""
    used_ids = set(used.scene_ids)
    used_rooms = {normalise_room_name(group(scene_id)) for scene_id in used_ids}
    for scene_id in scene_ids:
        if normalise_room_name(group(scene_id)) in used_rooms:
            yield f"{scene_id} is one of {used.description}"
    new = {name: signatures[name] for name in scene_ids if name in signatures}
    old = {name: boxes for name, boxes in used.signatures.items() if name in used_ids}
    for scene_id, original in find_copies(new, old):
        yield f"{scene_id} is a copy of {original}, one of {used.description}"


def _check_policy(run: RunFolder, data: NewData) -> Iterator[str]:
    """Compare the fingerprints. A change of code does not excuse any other difference."""
    theirs, ours = (
        flatten(each) for each in (run.manifest().fingerprint_parts, data.fingerprint_parts)
    )
    if run.manifest().fingerprint_parts["code"] != data.fingerprint_parts["code"]:
        yield _describe_rebuild(run)
        theirs, ours = _stated_by_user(theirs, ours), _stated_by_user(ours, theirs)
    for key in ("conventions", "map"):  # a `Room` chooses these, so a difference is no mistake
        if (old := theirs.get(key)) and (new := ours.get(key, old)) != old:
            ours[key] = old
            yield (
                f"The calibration was made under {key}={old}, and does not cover "
                f"{key}={new}. State {key}={old}, or calibrate under {key}={new}."
            )
    for group, tool in _TOOLS.items():
        key = f"{group}.identity"
        old, new = theirs.get(key), ours.get(key)
        if old and new and old != new and (old.startswith(UNNAMED) or new.startswith(UNNAMED)):
            ours[key] = old
            yield (
                f"The files do not show that this {tool} is the calibration's ({old}). "
                f"If it is, state that with {key}={old}, or with {tool}= in `Room`."
            )
    refusal = f"the calibration in {run.path} has another fingerprint, so it does not apply"
    require_same(theirs, ours, refusal)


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
    changed = f"The policy has changed since {run.path} was calibrated."
    if not overrides:  # as for a run that was made from Python
        return f"{changed} To rebuild it, run the command or program that made it again."
    if "usage" in manifest.measurements:  # pay only for the requests that have changed
        overrides.append(f"responses=[{run.path}]")
    first = ", rebuild the run that it builds on, and then" if manifest.origin else ""
    return f"{changed} To rebuild it{first}: {shlex.join(['python', 'run.py', *overrides])}"


def _check_poses(run: RunFolder, data: NewData) -> Iterator[str]:
    """Check that the poses come from the calibration's source, and are about as accurate."""
    manifest = run.manifest()
    if data.pose_source:
        yield (
            f"This pose was {data.pose_source}, but the calibration was made with "
            f"pose={manifest.config['pose']['name']}. Give the pose as that run had it."
        )
    theirs, ours = (each.get("pose", {}) for each in (manifest.measurements, data.measurements))
    if min(theirs.get("questions", 0), ours.get("questions", 0)) < _MIN_POSES:
        return
    for name in sorted(theirs.keys() & ours.keys()):
        if name.startswith("acc@") and abs(theirs[name] - ours[name]) > _MAX_POSE_DRIFT:
            reason = (
                f"The calibration in {run.path} was made with another localiser, or other "
                f"conventions: {name} is {theirs[name]:.0%} there and {ours[name]:.0%} here. "
                "Calibrate again with these poses."
            )
            # An unnamed localiser is uncertified anyway. A named one contradicts its name.
            if not data.fingerprint_parts["pose"].get("identity", "").startswith(UNNAMED):
                raise MismatchError(reason)
            yield reason
            return


def _check_single_question(calibration: Calibration | None, data: NewData) -> Iterator[str]:
    """Check that a single question is not one too many, and has a kind like the calibration's."""
    if calibration and (excess := calibration.size_mismatch([data.question_number])):
        yield excess
    kinds = {*calibration.kinds, *calibration.by_kind} if calibration else set()
    if data.question_kind and (own := sorted(kinds - set(QUESTION_TYPES))):
        yield (
            f"The calibration depends on kinds of question such as {own[0]!r}, which a single "
            "question does not state. Calibrate on questions without a `kind` column."
        )


def _check_rooms_are_new(used_scenes: Sequence[UsedScenes], data: NewData) -> Iterator[str]:
    for used in used_scenes:
        for found in find_used_rooms(used, data.scene_ids, data.signatures, data.room_of):
            yield f"{found}, and the guarantee is for new rooms. Calibrate without it."
            return


def _check_kind_of_data(run: RunFolder, data: NewData) -> Iterator[str]:
    kind = data_kind(run.manifest().config["data"])
    if kind != data.kind:
        yield (
            f"The calibration was made on {kind}, and its guarantee does not carry over to "
            f"{data.kind}. Calibrate on rooms like these. {_ASSUME}"
        )


def _check_models(run: RunFolder, names: Sequence[str], graded: GradedScores) -> Iterator[str]:
    """Look for evidence that a file under a new name is from another model.

    `names` are the experts' own, and `graded` has them named as in the calibration.
    """
    config, scores = run.manifest().config, graded.scores
    files = (config["data"], *config.get("outside", ()))
    stated = {str(file.get("model")).replace(".", "_") for file in files if isinstance(file, dict)}
    for old, new in zip(scores.experts, names, strict=True):
        if old == new or scores.forms.get(old, RUN_FORM).startswith(RUN_FORM):
            continue
        if old in stated or _has_other_answers(run, graded, old):
            yield (
                f"The calibration is for the model {old}, and these answers are from {new}. "
                f"Calibrate on its own answers or, if it is the same model, name it {old} with "
                "data.model, or with `model` in its outside entry."
            )


def _has_other_answers(run: RunFolder, graded: GradedScores, expert: str) -> bool:
    """Return whether `run` holds another answer by this expert to one of these questions."""
    if set(run.splits().scenes["test"]).isdisjoint(graded.scores.scene_ids):
        return False

    def first_answers(each: GradedScores) -> dict[tuple[str, str], str]:
        asked = zip(each.scores.scene_ids, each.scores.question_ids, strict=True)
        return dict(zip(asked, top_answers(each, expert)[:, 0], strict=True))

    old = first_answers(grade(run.scores()))
    return any(old.get(asked, answer) != answer for asked, answer in first_answers(graded).items())


def _check_kinds_are_known(
    run: RunFolder, calibration: Calibration, graded: GradedScores
) -> Iterator[str]:
    if calibration.kinds:
        known = set(run.answer_key().kinds.values())
        new = [kind for kind in graded.kinds if kind and kind not in known]
        if len(new) > _MAX_SHARE_OF_NEW_KINDS * len(graded):
            yield (
                f"{len(new):,} questions are of kinds that the calibration has not seen, such as "
                f"{new[0]!r}; its own include {', '.join(sorted(known)[:5])}. {_ASSUME}"
            )


def _check_for_shift(calibration: Calibration, graded: GradedScores, seed: int) -> Iterator[str]:
    if calibration.room_scores and len(graded) and graded.scores.reached.all():
        scores = room_scores(calibration.fused(graded))
        path = log_martingale(calibration.room_scores, scores, rng_for(seed, "alarm"))
        if rooms_until_alarm(path) is not None:
            yield (
                "The shift alarm fired: the confidences in these rooms differ from those in the "
                f"calibration's. Calibrate on rooms like these. {_ASSUME}"
            )
