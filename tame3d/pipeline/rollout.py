"""The third stage, and the costly one: an episode for every question."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeAlias, TypeVar

import numpy as np
from pydantic_core import to_json
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from tame3d.agents.backend import Backend
from tame3d.agents.episode import Episode, Policy
from tame3d.backends.recording import Responses
from tame3d.backends.source import BackendSource
from tame3d.calibration.calibrate import Calibration
from tame3d.calibration.deciding import Decisions, decide
from tame3d.calibration.grading import grade
from tame3d.datasets.dataset import Dataset, SceneStore
from tame3d.geometry.scene import Scene
from tame3d.pipeline.blind import blind_answers
from tame3d.pipeline.config import Config
from tame3d.pipeline.threads import episode_threads, map_in_threads
from tame3d.records.checkpoint import Checkpoint
from tame3d.records.matching import OTHER
from tame3d.records.questions import AnswerKey, Question
from tame3d.records.scores import Scores
from tame3d.records.trajectory import Trajectory
from tame3d.workers import map_in_processes, worker_count

T = TypeVar("T")

_SAMPLE_SIZE = 24  # questions from which a run's cost is estimated


@dataclass(frozen=True)
class Rollouts:
    """Every question's scores and, where episodes gave them, its trajectory."""

    scores: Scores
    traces: dict[str, bytes] = field(default_factory=dict)  # as JSON, a tenth the size in memory

    def trajectory(self, question_id: str) -> Trajectory:
        return Trajectory.model_validate_json(self.traces[question_id])


def roll_out(
    config: Config,
    dataset: Dataset,
    checkpoint: Checkpoint,
    responses: Callable[[], Responses] = Responses,
    calibrate_on: Callable[[Scores], Calibration] | None = None,
) -> Rollouts:
    """Run an episode for each question. Data that comes scored is returned as it is.

    Args:
        config: The run's settings.
        dataset: The dataset that `fit` returned.
        checkpoint: The fitted experts that `fit` returned.
        responses: Opens the store in which the backend's responses are recorded.
        calibrate_on: Calibrates on the scores of the other splits. If it is given, each test
            episode stops once it is decided.

    Returns:
        The scores and the trajectory of every question.

    Raises:
        RunStoppedError: A server cannot be reached, or a spending cap is reached.

    Example:
        >>> rollouts = roll_out(config, *fit(config, dataset))  # doctest: +SKIP
    """
    if dataset.scores is not None:
        return Rollouts(dataset.scores)
    if not config.backend.experts:
        return Rollouts(_empty_scores(dataset.questions))
    key, policy = dataset.answer_key, config.policy(dataset.answer_key.matching)
    held_out = dataset.questions_in("calibration") + dataset.questions_in("test")
    blind = blind_answers(dataset.answered_in("development"), key, held_out)
    runner = _EpisodeRunner(config.backend, checkpoint.policy_dir, responses, policy, config.seed)
    config.backend.check_cost(
        checkpoint.policy_dir, responses(), partial(play_sample, config, dataset)
    )
    columns, parts = (*Progress.get_default_columns(), MofNCompleteColumn()), list[Rollouts]()
    with (
        Progress(*columns, console=Console(stderr=True)) as progress,
        runner.open(dataset.scenes, worker_count(config.workers)) as by_scene,
    ):
        bar = progress.add_task("Episodes", total=len(dataset.questions))
        for split in ("development", "calibration", "test"):
            if split == "calibration":
                runner = replace(runner, baselines=blind)
            if split == "test" and calibrate_on:
                calibration = calibrate_on(_join(parts, runner).scores)
                runner = replace(runner, stop_under=calibration, kinds=key.kinds)
            for part in by_scene(runner, dataset.questions_in(split)):
                parts.append(part)
                progress.advance(bar, len(part.scores))
    return _join(parts, runner)


def play_sample(config: Config, dataset: Dataset, backend: Backend) -> float:
    """Run evenly spaced questions' episodes, and return how many questions each stands for."""
    policy, questions = config.policy(dataset.answer_key.matching), dataset.questions
    sample = questions[:: len(questions) // _SAMPLE_SIZE + 1]
    for question in sample:
        scene = dataset.scenes.load(question.scene_id)
        finish_episode(episode := Episode(scene, question, backend, policy, config.seed))
        if question.scene_id not in dataset.splits.scenes["development"]:
            backend.baselines(episode.last_requests)
    return len(questions) / max(len(sample), 1)


def finish_episode(
    episode: Episode, stop_under: Calibration | None = None, kind: str = ""
) -> Trajectory:
    """Take an episode through all its rounds or, under a calibration, until it is decided."""
    question, policy = episode.question, episode.policy
    record = partial(Trajectory, question_id=question.question_id, scene_id=question.scene_id)
    for _ in episode:
        if stop_under and len(episode.rounds) <= policy.acquisition.budget:
            so_far = record(rounds=episode.rounds, truncated=True)
            decisions = decide_one(stop_under, so_far, policy, kind)
            if decisions.stops.accepted[0] or decisions.gave_up[0]:
                return so_far
    return record(rounds=episode.rounds)


def decide_one(
    calibration: Calibration, trajectory: Trajectory, policy: Policy, kind: str
) -> Decisions:
    """Decide one episode. The fusion and the thresholds may depend on the `kind` of question."""
    key = AnswerKey(matching=policy.matching, answers={}, kinds={trajectory.question_id: kind})
    return decide(calibration, grade(scores_of([trajectory], policy), key))


def scores_of(trajectories: Sequence[Trajectory], policy: Policy) -> Scores:
    experts = [*policy.experts, *policy.independent_experts]
    return Scores.from_trajectories(trajectories, policy.acquisition.budget + 1, experts)


def map_scenes(
    scenes: SceneStore,
    questions: Sequence[Question],
    workers: int,
    job: Callable[[Scene, Sequence[Question]], T],
) -> Iterator[T]:
    """Run `job` on each scene and its questions in worker processes, in the order of their ids."""
    return map_in_processes(partial(_on_scene, job, scenes), _group_by_scene(questions), workers)


def _on_scene(
    job: Callable[[Scene, Sequence[Question]], T], scenes: SceneStore, group: list[Question]
) -> T:
    return job(scenes.load(group[0].scene_id), group)


def _group_by_scene(questions: Sequence[Question]) -> list[list[Question]]:
    ordered = sorted(questions, key=lambda question: question.scene_id)
    return [list(group) for _, group in groupby(ordered, key=lambda question: question.scene_id)]


_ByScene: TypeAlias = Callable[["_EpisodeRunner", Sequence[Question]], Iterator[Rollouts]]


@dataclass(frozen=True)
class _EpisodeRunner:
    """All that episodes need but their questions. It is small enough to send to workers."""

    source: BackendSource
    policy_dir: Path | None
    responses: Callable[[], Responses]
    policy: Policy
    seed: int
    baselines: Mapping[str, str] | None = None  # the blind answers, once rooms are held out
    stop_under: Calibration | None = None
    kinds: Mapping[str, str] = field(default_factory=dict)  # by question, for `stop_under`

    @contextmanager
    def open(self, scenes: SceneStore, workers: int) -> Iterator[_ByScene]:
        """Yield a function that rolls out scenes in processes or, for a server, in threads."""
        if not self.source.remote:
            yield lambda runner, questions: map_scenes(scenes, questions, workers, runner.of_scene)
            return
        responses, at_once = self.responses(), self.source.episodes_at_once
        scratch = TemporaryDirectory()
        if self.source.local_part and not responses.folder:
            responses = replace(responses, folder=Path(scratch.name))

        def in_threads(runner: _EpisodeRunner, questions: Sequence[Question]) -> Iterator[Rollouts]:
            runner.record_local_part(scenes, questions, workers, responses.local)
            groups = (
                (scenes.load(group[0].scene_id), group) for group in _group_by_scene(questions)
            )
            asked = ((backend, scene, question) for scene, group in groups for question in group)
            # Long enough that one slow episode idles no thread, and bounded to keep memory flat.
            trajectories = map_in_threads(threads, runner.trajectory, asked, 4 * at_once)
            for scene_id, of_scene in groupby(trajectories, lambda each: each.scene_id):
                yield runner.rollouts(list(of_scene))
                responses.release(scene_id)

        # Unwinding drops the queued episodes, closes the backend, which wakes those at work,
        # and only then waits for them.
        with (
            scratch,
            episode_threads(at_once) as threads,
            self.source.open(self.policy_dir, responses) as backend,
        ):
            try:
                yield in_threads
            finally:
                threads.shutdown(wait=False, cancel_futures=True)

    def record_local_part(
        self, scenes: SceneStore, questions: Sequence[Question], workers: int, records: Responses
    ) -> None:
        """Run the part that needs no server in processes, so that the threads only read it."""
        if source := self.source.local_part:
            reopen = partial(
                Responses, records.folder, records.config_hash, records.earlier, records.replaying
            )
            policy = replace(self.policy, independent_experts=())
            local = _EpisodeRunner(source, self.policy_dir, reopen, policy, self.seed)
            deque(map_scenes(scenes, questions, workers, local.of_scene), maxlen=0)

    def of_scene(self, scene: Scene, questions: Sequence[Question]) -> Rollouts:
        with self.source.open(self.policy_dir, self.responses()) as backend:
            return self.rollouts([self.trajectory(backend, scene, each) for each in questions])

    def trajectory(self, backend: Backend, scene: Scene, question: Question) -> Trajectory:
        episode = Episode(scene, question, backend, self.policy, self.seed)
        trajectory = finish_episode(
            episode, self.stop_under, self.kinds.get(question.question_id, "")
        )
        if self.baselines is None:
            return trajectory
        blind = {"blind": guess} if (guess := self.baselines.get(question.question_id)) else {}
        own = {} if trajectory.truncated else backend.baselines(episode.last_requests)
        return trajectory.model_copy(update={"baselines": blind | own})

    def rollouts(self, trajectories: Sequence[Trajectory]) -> Rollouts:
        traces = {trajectory.question_id: to_json(trajectory) for trajectory in trajectories}
        return Rollouts(scores_of(trajectories, self.policy), traces)


def _join(parts: Sequence[Rollouts], runner: _EpisodeRunner) -> Rollouts:
    """Join the scenes in the order of their ids, which does not depend on how they were split."""
    ordered = sorted(parts, key=lambda part: part.scores.scene_ids[0])
    scores = Scores.concatenate([scores_of([], runner.policy), *(part.scores for part in ordered)])
    return Rollouts(scores, {name: line for part in parts for name, line in part.traces.items()})


def _empty_scores(questions: Sequence[Question]) -> Scores:
    """Return one round with no expert and no candidate, for outside experts to join."""
    ids = [q.question_id for q in questions], [q.scene_id for q in questions]
    labels = np.full((len(questions), 1, 1), OTHER, object)
    return Scores.from_arrays([], *ids, labels, np.zeros((len(questions), 1, 0, 1)))
