"""The costly half of a run: fit the experts, then write every split's trajectories."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from tame3d.backends.recording import Responses
from tame3d.backends.source import Development
from tame3d.pipeline.blind import blind_answers
from tame3d.pipeline.conclusion import calibration_of
from tame3d.pipeline.episodes import Ending, Stage, map_scenes, worker_count
from tame3d.pipeline.inputs import Inputs
from tame3d.pipeline.job import Job
from tame3d.pipeline.sharing import copy_files
from tame3d.records.run_folder import RunFolder
from tame3d.records.storage import write_lines
from tame3d.records.trajectory import Trajectory


def play_all(
    job: Job,
    inputs: Inputs,
    folder: RunFolder,
    earlier: Sequence[Path] = (),
    replayed: RunFolder | None = None,
) -> None:
    """`earlier` are folders of responses that serve identical requests."""
    dataset, config_hash = inputs.dataset, folder.manifest().config_hash
    policy, workers = job.policy(dataset.answer_key.matching), worker_count(job.workers)
    earlier = [replayed.replay_dir] if replayed else earlier
    responses = partial(Responses, folder.replay_dir, config_hash, earlier, replayed is not None)
    console = Console(stderr=True)

    with console.status("Fitting on the development split"):
        fitted = _provide_policy(job, inputs, folder, replayed or inputs.calibrated)
        held_out = inputs.questions("calibration") + inputs.questions("test")
        blind = blind_answers(inputs.answered("development"), dataset.answer_key, held_out)

    stage = Stage(job.backend, policy, folder.policy_dir if fitted else None, responses, job.seed)
    progress = Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console)
    with progress, stage.opened(dataset.scenes, workers) as play:
        bar = progress.add_task("Episodes", total=len(dataset.questions))

        def finished(trajectories: Iterable[Trajectory]) -> Iterator[Trajectory]:
            for trajectory in trajectories:
                if guess := blind.get(trajectory.question_id):
                    baselines = {"blind": guess, **trajectory.baselines}
                    trajectory = trajectory.model_copy(update={"baselines": baselines})
                progress.advance(bar)
                yield trajectory

        for split in ("development", "calibration", "test"):
            stopping = split == "test" and job.stop_at_acceptance
            ending = Ending(
                stop_under=calibration_of(folder, job) if stopping else None,
                with_baselines=split != "development",
            )
            trajectories = finished(play(inputs.questions(split), ending))
            write_lines(folder.trajectories_path(split), trajectories, config_hash)


def _provide_policy(job: Job, inputs: Inputs, folder: RunFolder, donor: RunFolder | None) -> bool:
    """Fill `policy/` from a donor or by fitting. Returns whether there is anything in it."""
    questions, key = inputs.answered("development"), inputs.dataset.answer_key
    if donor:
        copy_files(donor, folder, "policy/")
    elif job.backend.learns and questions:
        workers = worker_count(job.workers)
        development = Development(
            questions=questions,
            answers={q.question_id: key.answers[q.question_id] for q in questions},
            matching=key.matching,
            policy=job.policy(key.matching),
            seed=job.seed,
            workers=workers,
            map_scenes=partial(map_scenes, inputs.dataset.scenes, questions, workers),
        )
        job.backend.fit(development, folder.policy_dir, folder.manifest().config_hash)
    return folder.policy_dir.is_dir()
