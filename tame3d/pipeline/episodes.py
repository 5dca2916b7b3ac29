"""Playing many episodes: scenes across processes, or questions across threads for a server."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain, groupby
from pathlib import Path
from typing import TypeAlias, TypeVar

import joblib

from tame3d.agents.backend import Backend
from tame3d.agents.episode import Episode, Policy
from tame3d.backends.recording import Responses
from tame3d.backends.source import BackendSource
from tame3d.calibration.calibrate import Calibration
from tame3d.calibration.stopping import decide
from tame3d.datasets.dataset import SceneStore
from tame3d.geometry.scene import Scene
from tame3d.pipeline.threads import episode_threads, result_of
from tame3d.records.questions import Question
from tame3d.records.trajectory import Trajectory

T = TypeVar("T")

# Each worker holds its own copy of the fitted experts, so many cost more than they save.
_MAX_DEFAULT_WORKERS = 8


def worker_count(requested: int | None) -> int:
    return requested or min(int(joblib.cpu_count()), _MAX_DEFAULT_WORKERS)


def by_scene(questions: Sequence[Question]) -> list[list[Question]]:
    ordered = sorted(questions, key=lambda question: question.scene_id)
    return [list(group) for _, group in groupby(ordered, key=lambda question: question.scene_id)]


def map_scenes(
    scenes: SceneStore,
    questions: Sequence[Question],
    workers: int,
    job: Callable[[Scene, Sequence[Question]], T],
) -> Iterator[T]:
    """Run `job` on each scene and its questions, in the order of the scenes' ids."""
    parallel = joblib.Parallel(workers, backend="loky", return_as="generator", max_nbytes=None)
    yield from parallel(
        joblib.delayed(_on_scene)(job, scenes, group) for group in by_scene(questions)
    )


def _on_scene(
    job: Callable[[Scene, Sequence[Question]], T], scenes: SceneStore, group: Sequence[Question]
) -> T:
    return job(scenes.load(group[0].scene_id), group)


@dataclass(frozen=True)
class Ending:
    """How a split's episodes end."""

    stop_under: Calibration | None = None  # stop at acceptance instead of playing every round
    with_baselines: bool = False

    def play(self, episode: Episode) -> Trajectory:
        question = episode.question
        record = partial(Trajectory, question_id=question.question_id, scene_id=question.scene_id)
        for _ in episode:
            if self.stop_under and len(episode.rounds) <= episode.policy.acquisition.budget:
                so_far = record(rounds=episode.rounds, truncated=True)
                if decide(self.stop_under, [so_far])[0].answer is not None:
                    return so_far
        baselines = episode.backend.baselines(episode.last_requests) if self.with_baselines else {}
        return record(rounds=episode.rounds, baselines=baselines)


Play: TypeAlias = Callable[[Sequence[Question], Ending], Iterator[Trajectory]]


@dataclass(frozen=True)
class Stage:
    """All that episodes need but their questions. It is small enough to send to workers."""

    source: BackendSource
    policy: Policy
    policy_dir: Path | None
    open_responses: Callable[[], Responses]
    seed: int

    @contextmanager
    def opened(self, scenes: SceneStore, workers: int) -> Iterator[Play]:
        """Yield a function that plays questions, giving trajectories in `by_scene` order."""
        if not self.source.remote:
            yield lambda questions, ending: chain.from_iterable(
                map_scenes(scenes, questions, workers, partial(self._play_scene, ending))
            )
            return
        responses = self.open_responses()
        # Unwinding drops the queued episodes, closes the backend, which wakes those at work,
        # and only then waits for them.
        with (
            episode_threads(self.source.episodes_at_once) as threads,
            self.source.open(self.policy_dir, responses) as backend,
        ):
            try:
                yield partial(self._play_in_threads, threads, backend, responses, scenes)
            finally:
                threads.shutdown(wait=False, cancel_futures=True)

    def _play_scene(
        self, ending: Ending, scene: Scene, questions: Sequence[Question]
    ) -> list[Trajectory]:
        with self.source.open(self.policy_dir, self.open_responses()) as backend:
            return [
                ending.play(Episode(scene, question, backend, self.policy, self.seed))
                for question in questions
            ]

    def _play_in_threads(
        self,
        threads: ThreadPoolExecutor,
        backend: Backend,
        responses: Responses,
        scenes: SceneStore,
        questions: Sequence[Question],
        ending: Ending,
    ) -> Iterator[Trajectory]:
        load = lru_cache(maxsize=2)(scenes.load)

        def play(question: Question) -> Trajectory:
            scene = load(question.scene_id)
            return ending.play(Episode(scene, question, backend, self.policy, self.seed))

        def collect() -> Trajectory:
            future, last_of_scene = queued.popleft()
            trajectory = result_of(future)
            if last_of_scene:
                responses.release(trajectory.scene_id)
            return trajectory

        # Long enough that one slow episode idles no thread, and bounded so that memory stays flat.
        backlog = 4 * self.source.episodes_at_once
        queued: deque[tuple[Future[Trajectory], bool]] = deque()
        for group in by_scene(questions):
            for question in group:
                queued.append((threads.submit(play, question), question is group[-1]))
                if len(queued) >= backlog:
                    yield collect()
        while queued:
            yield collect()
