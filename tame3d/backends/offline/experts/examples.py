"""Extracts the features of the training questions, once for all fits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from tame3d.agents.backend import ExpertRequest, Plan, PlanRequest, Votes
from tame3d.agents.critic import Critic
from tame3d.agents.episode import Episode, Policy, whole_room
from tame3d.backends.offline.backend import OfflineBackend, parse_of
from tame3d.backends.offline.experts.fits import Fits
from tame3d.backends.offline.experts.geometry_features import GeometryFeatures, geometry_features
from tame3d.backends.offline.experts.question_types import question_types
from tame3d.backends.offline.experts.text_features import QuestionCues
from tame3d.backends.recording import Responses
from tame3d.geometry.scene import Scene
from tame3d.programs.world import World
from tame3d.records.questions import Question
from tame3d.records.seeds import derive_seed
from tame3d.records.trajectory import Claim


@dataclass(frozen=True)
class Observed:
    """What the experts saw in one episode. It does not depend on any fit."""

    question_id: str
    scene_id: str
    cues: QuestionCues
    options: tuple[str, ...]
    views: tuple[GeometryFeatures, ...]  # the global expert's, then any others

    @cached_property
    def question_types(self) -> frozenset[str]:
        return question_types(self.cues.parse, self.views[0])


def observe(
    policy: Policy, seed: int, scene: Scene, questions: Sequence[Question]
) -> list[Observed]:
    """Describe each question by the whole room and, for half of them, by one egocentric round.

    Under `map=explored` a random round stands in for the whole room.
    One scorer serves both experts, and rounds are so alike that more of them would add little.
    """
    observed = []
    policy = replace(policy, critic=Critic(name="none"))
    for question in questions:
        worlds = _sample_worlds(policy, seed, scene, question)
        parse = parse_of(question, worlds[0])
        cues = QuestionCues(parse, question.situation)
        views = tuple(geometry_features(parse, world) for world in worlds)
        observed.append(
            Observed(question.question_id, question.scene_id, cues, question.options, views)
        )
    return observed


def observe_truth(
    policy: Policy, scene: Scene, questions: Sequence[Question]
) -> dict[str, GeometryFeatures]:
    """Describe each question from its true pose, if it has one, in a detected or annotated room.

    These views are further examples for the scorer. They show what its features mean more
    clearly than detected boxes and an estimated pose can.
    """
    worlds = ((q, whole_room(scene, q, policy)) for q in questions if q.pose)
    return {q.question_id: geometry_features(parse_of(q, room), room) for q, room in worlds}


def _sample_worlds(policy: Policy, seed: int, scene: Scene, question: Question) -> list[World]:
    """Return the world that gives the candidates and, for half of the questions, another."""
    draw, is_single = divmod(derive_seed(seed, question.question_id), 2)
    if is_single and not policy.explored:
        return [whole_room(scene, question, policy)]
    earlier, looks = divmod(draw, policy.acquisition.budget + 1)
    episode = Episode(scene, question, _Abstaining(policy.samples), policy, seed)
    seen = [episode.last_requests["egocentric"].world for _ in islice(episode, 1 + looks)]
    if not policy.explored:
        return [whole_room(scene, question, policy), seen[-1]]
    return [seen[-1]] if is_single or not looks else [seen[-1], seen[earlier % looks]]


class _Abstaining(OfflineBackend):
    """Writes the same programs, and so gets the same views, without candidates or votes."""

    def __init__(self, samples: int) -> None:
        super().__init__(Fits(None), Responses(), samples)

    def plan(self, request: PlanRequest) -> Plan:
        program = parse_of(request.question, request.worlds["global"]).program
        return Plan((), dict.fromkeys(request.worlds, program) if program else {})

    def choose(self, request: ExpertRequest, claim: Claim) -> Votes:
        return Votes((0,) * (len(request.labels) - 1) + (self.samples,))
