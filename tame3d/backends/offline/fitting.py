"""Fitting the experts on development rooms, once on all and once without each fold of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path

import joblib
from threadpoolctl import threadpool_limits

from tame3d.agents.backend import ExpertRequest, Plan, PlanRequest, Votes
from tame3d.agents.critic import Critic
from tame3d.agents.episode import Episode, Policy
from tame3d.backends.offline.backend import OfflineBackend
from tame3d.backends.offline.candidates import propose
from tame3d.backends.offline.features import Rows, rows, wording
from tame3d.backends.offline.fitted import INDEX, UNFITTED, WHOLE, Fit, Fits, write_fit
from tame3d.backends.offline.grammar import Parse, read
from tame3d.backends.offline.prior import Prior, contexts, count_room, pooled
from tame3d.backends.offline.scorer import train
from tame3d.backends.offline.survey import Survey, survey
from tame3d.backends.recording import Responses
from tame3d.backends.source import Development
from tame3d.geometry.scene import Scene
from tame3d.records.matching import OTHER, Matching, canonical, label_index
from tame3d.records.questions import Question
from tame3d.records.seeds import derive_seed
from tame3d.records.splits import room_of
from tame3d.records.storage import write_json
from tame3d.records.trajectory import EXPERTS, Claim, Expert

LEAST_QUESTIONS = 40  # with fewer, the program's draws are a better guide than a fit


@dataclass(frozen=True)
class Observed:
    """What the manager and the experts saw in one episode. It does not depend on any fit."""

    question: Question
    room: Survey  # the manager's
    surveys: dict[Expert, list[Survey]]  # by round

    @property
    def reading(self) -> Parse:
        return read(self.question.text, self.question.situation)


def fit_policy(development: Development, folds: int, policy_dir: Path, config_hash: str) -> None:
    job = partial(observe, development.policy, development.seed)
    observed = list(chain.from_iterable(development.map_scenes(job)))
    fit_without = deal_folds(observed, folds)
    training = {
        name: [o for o in observed if fit_without[room_of(o.question.scene_id)] != name]
        for name in [WHOLE, *sorted(set(fit_without.values()))]
    }
    # All learn or none does, or the temperatures would belong to other experts than those tested.
    fits = [UNFITTED] * len(training)
    if min(map(len, training.values())) >= LEAST_QUESTIONS:
        shared = (development.answers, development.matching, development.seed)
        fits = joblib.Parallel(development.workers, backend="loky", max_nbytes=None)(
            joblib.delayed(fit_experts)(kept, *shared) for kept in training.values()
        )
    checksums = {
        name: write_fit(policy_dir, name, fit, config_hash)
        for name, fit in zip(training, fits, strict=True)
    }
    index = {"config_hash": config_hash, "fit_without": fit_without, "checksums": checksums}
    write_json(policy_dir / INDEX, index)


def deal_folds(observed: Sequence[Observed], folds: int) -> dict[str, str]:
    rooms = sorted({room_of(episode.question.scene_id) for episode in observed})
    return {room: f"without_fold_{index % folds}" for index, room in enumerate(rooms)}


def fit_experts(
    observed: Sequence[Observed], answers: Mapping[str, str], matching: Matching, seed: int
) -> Fit:
    by_room: dict[str, list[tuple[Observed, str]]] = {}
    for episode in observed:
        answer = canonical(answers[episode.question.question_id], matching)
        by_room.setdefault(room_of(episode.question.scene_id), []).append((episode, answer))
    counts = {
        room: count_room((contexts(episode.reading), answer) for episode, answer in episodes)
        for room, episodes in by_room.items()
    }
    total = pooled(counts.values())
    examples: dict[Expert, list[tuple[Rows, int]]] = {expert: [] for expert in EXPERTS}
    for room, episodes in by_room.items():
        # A new room is never part of the prior, so the scorers learn from one that lacks this room.
        prior = Prior(total, left_out=counts[room])
        for episode, answer in episodes:
            candidates = propose(episode.reading, episode.room, prior, matching)
            words = wording(episode.reading, candidates, prior, matching)
            truth = label_index(answer, [*candidates, OTHER], matching)
            for expert, surveys in episode.surveys.items():
                examples[expert] += [(rows(words, seen), truth) for seen in surveys]
    with threadpool_limits(1):  # sums over threads depend on how many there are
        scorers = {
            e: train(examples[e], len(observed), derive_seed(seed, "fit", e)) for e in EXPERTS
        }
    return Fit(Prior(total), scorers)


def observe(
    policy: Policy, seed: int, scene: Scene, questions: Sequence[Question]
) -> list[Observed]:
    """Play the episodes for their views, which depend on programs and evidence alone."""
    observed = []
    policy = replace(policy, critic=Critic(name="none"))
    for question in questions:
        episode = Episode(scene, question, _Abstaining(policy.samples), policy, seed)
        worlds = [{e: r.world for e, r in episode.last_requests.items()} for _ in episode]
        # Rounds are so alike that two teach as much as all: the last, and one before it.
        earlier = derive_seed(seed, question.question_id) % max(len(worlds) - 1, 1)
        reading = read(question.text, question.situation)
        rounds: dict[Expert, list[int]] = {"egocentric": [earlier, -1], "global": [0]}
        surveys = {e: [survey(reading, worlds[r][e]) for r in rounds[e]] for e in EXPERTS}
        observed.append(Observed(question, surveys["global"][0], surveys))
    return observed


class _Abstaining(OfflineBackend):
    """Writes the same programs, but spends nothing on candidates or votes."""

    def __init__(self, samples: int) -> None:
        super().__init__(Fits(None), Responses(), samples)

    def plan(self, request: PlanRequest) -> Plan:
        program = read(request.question.text, request.question.situation).program
        return Plan((), dict.fromkeys(EXPERTS, program) if program else {})

    def choose(self, request: ExpertRequest, claim: Claim) -> Votes:
        return Votes((self.samples,))
