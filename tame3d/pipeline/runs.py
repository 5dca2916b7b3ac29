"""The ways to fill a run's folder: play episodes, replay them, reuse them, or simulate."""

from itertools import zip_longest
from pathlib import Path
from typing import Literal

from tame3d.backends.http.options import BASELINES
from tame3d.backends.http.source import HttpSource
from tame3d.backends.http.usage import usage
from tame3d.errors import InputError, MismatchError
from tame3d.pipeline.conclusion import conclude
from tame3d.pipeline.fingerprints import simulation_parts
from tame3d.pipeline.inputs import Inputs, stamped, store_data
from tame3d.pipeline.job import Conclusion, Job
from tame3d.pipeline.lifecycle import Launch, amend, running
from tame3d.pipeline.playing import play_all
from tame3d.pipeline.sharing import EPISODE_FILES, copy_files, shared_episodes, take_over
from tame3d.records.hashes import decisive, digest, require_same
from tame3d.records.manifest import Origin
from tame3d.records.run_folder import RunFolder, replay_dirs_in
from tame3d.records.storage import write_json, write_lines
from tame3d.records.trajectory import Trajectory
from tame3d.simulation.study import Simulation


def run(job: Job, launch: Launch) -> None:
    """Play the job's episodes, or take them from a job of the same sweep, and score them."""
    if isinstance(job.data, Simulation):
        _simulate(job, job.data, launch)
        return
    inputs, folder = Inputs.load(job), launch.folder
    _require_enough_calibration(job, inputs)
    manifest = launch.manifest(
        inputs.fingerprint_parts(job),
        inputs.dataset.checksums,
        caveats=inputs.dataset.caveats,
        origin=_origin("calibration", inputs.calibrated) if inputs.calibrated else None,
    )
    with running(folder, manifest) as work_left:
        if work_left:
            _store_inputs(inputs, folder)
            _provide_episodes(job, inputs, launch)
            _finish(job, inputs, folder)


def replay(job: Job, source: RunFolder, launch: Launch) -> None:
    """Play the source's episodes again from its recorded responses alone."""
    stored, inputs, folder = source.manifest(), Inputs.load(job), launch.folder
    source.require_intact("policy/", "trajectories/")
    refusal = f"cannot replay {source.path}: its data has changed"
    require_same({"input": stored.inputs}, {"input": inputs.dataset.checksums}, refusal)
    # The code may have been edited since. That is harmless exactly if the scores come out the same.
    manifest = launch.manifest(
        stored.fingerprint_parts,
        stored.inputs,
        caveats=stored.caveats,
        origin=_origin("replay", source),
    )
    with running(folder, manifest) as work_left:
        if work_left:
            _store_inputs(inputs, folder)
            play_all(job, inputs, folder, replayed=source)
            _require_same_scores(source, folder)
            _finish(job, inputs, folder)


def reuse(settings: Conclusion, source: RunFolder, launch: Launch) -> None:
    """Decide the source's trajectories anew. Neither its data nor its backend is needed."""
    stored, folder = source.manifest(), launch.folder
    if stored.config["stop_at_acceptance"]:
        raise MismatchError(
            f"{source.path} stopped its test episodes at acceptance, so they cannot be decided "
            f"anew; run without stop_at_acceptance and with responses=[{source.path}]"
        )
    source.require_intact(*EPISODE_FILES, "data/", "calibration.json")
    splits, split_seed = source.splits(), launch.config["data"]["split_seed"]
    if split_seed != stored.config["data"]["split_seed"]:
        if not splits.redrawable:
            raise InputError(f"the splits of {source.path} are fixed; drop data.split_seed")
        splits = splits.redrawn(split_seed)
    manifest = launch.manifest(
        stored.fingerprint_parts,
        stored.inputs,
        caveats=stored.caveats,
        measurements=stored.measurements,
        origin=_origin("reuse", source),
    )
    with running(folder, manifest) as work_left:
        if work_left:
            copy_files(source, folder, "data/", "calibration.json")
            write_json(folder.splits_path, stamped(splits, manifest.config_hash))
            take_over(source, folder, splits)
            conclude(folder, settings)


def _simulate(job: Job, simulation: Simulation, launch: Launch) -> None:
    unused = ("backend", "critic", "camera", "pose", "instances", "calibration")
    defaults = Job()
    for name in (*unused, "stop_at_acceptance"):
        if getattr(job, name) != getattr(defaults, name):
            raise InputError(f"data=synthetic has its own estimators, so {name} has no effect")
    if job.acquisition.policy != defaults.acquisition.policy:
        raise InputError("data=synthetic has no headings, so acquisition.policy has no effect")
    folder, budget = launch.folder, job.acquisition.budget
    manifest = launch.manifest(simulation_parts(simulation, budget), inputs={})
    with running(folder, manifest) as work_left:
        if work_left:
            simulated = simulation.generate(job.seed, budget)
            store_data(folder, manifest.config_hash, simulated.splits, simulated.answer_key)
            for split, trajectories in simulated.trajectories.items():
                write_lines(folder.trajectories_path(split), trajectories, manifest.config_hash)
            conclude(folder, job)


def _require_enough_calibration(job: Job, inputs: Inputs) -> None:
    """Said before anything is paid for. Offline, the run goes on and says so at its end."""
    have, needed = inputs.calibration_rooms(), job.rule.scenes_needed(job.rounds)
    if job.backend.remote and have < needed and not (inputs.calibrated or job.allow_uncertified):
        raise InputError(
            f"{have} calibration scenes can certify nothing under rule={job.rule.name}: "
            f"{needed} are needed, or every question is abstained on. No request was made. "
            "Add scenes, loosen the rule, or go on with allow_uncertified=true"
        )


def _store_inputs(inputs: Inputs, folder: RunFolder) -> None:
    inputs.store(folder, folder.manifest().config_hash)
    if inputs.calibrated:
        copy_files(inputs.calibrated, folder, "calibration.json")


def _provide_episodes(job: Job, inputs: Inputs, launch: Launch) -> None:
    folder = launch.folder
    if launch.sweep_dir is None:
        play_all(job, inputs, folder, _paid_for(job, launch))
        return
    manifest = folder.manifest()
    key = digest(
        [
            manifest.fingerprint,
            manifest.inputs,
            job.seed,
            job.calibration and str(job.calibration),
            decisive(manifest.config["backend"]),
            inputs.content_digest(inputs.dataset.questions),
            inputs.development_digest(),
        ]
    )
    with shared_episodes(launch.sweep_dir, key[:16], folder) as shared:
        builder = shared.builder()
        if builder is None or (job.stop_at_acceptance and builder != folder):
            play_all(job, inputs, folder, _paid_for(job, launch))
            if not job.stop_at_acceptance:
                shared.offer()
        elif builder != folder:
            take_over(builder, folder, inputs.dataset.splits)
            amend(folder, origin=_origin("sweep", builder))


def _paid_for(job: Job, launch: Launch) -> list[Path]:
    """Other runs' responses that serve identical requests: those named, and the sweep's own."""
    if not job.backend.remote:
        return []
    places = filter(None, (*job.responses, launch.sweep_dir))
    found = dict.fromkeys(replay_dir for place in places for replay_dir in replay_dirs_in(place))
    return [replay_dir for replay_dir in found if replay_dir != launch.folder.replay_dir]


def _finish(job: Job, inputs: Inputs, folder: RunFolder) -> None:
    spent = {"usage": usage(folder.replay_dir)} if isinstance(job.backend, HttpSource) else {}
    amend(folder, measurements=inputs.dataset.measurements | spent)
    conclude(folder, job, inputs.dataset.scenes.load)


def _require_same_scores(source: RunFolder, folder: RunFolder) -> None:
    for split in source.splits().scenes:
        for old, new in zip_longest(source.trajectories(split), folder.trajectories(split)):
            if _outcome(old) != _outcome(new):
                raise MismatchError(
                    f"replaying question {(old or new).question_id} gives other scores than "
                    f"{source.path} holds; the policy's code or the records have changed"
                )


def _outcome(found: Trajectory | None) -> object:
    if found is None:
        return None
    served = {name: answer for name, answer in found.baselines.items() if name in BASELINES}
    return [(played.candidates, played.scores) for played in found.rounds], served


def _origin(kind: Literal["reuse", "sweep", "replay", "calibration"], source: RunFolder) -> Origin:
    return Origin(kind=kind, folder=str(source.path), config_hash=source.manifest().config_hash)
