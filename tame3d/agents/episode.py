"""One question, round by round: acquire, plan, execute, criticise, score."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from PIL.Image import Image

from tame3d.agents.acquisition import Acquisition
from tame3d.agents.backend import Backend, Drawing, ExpertRequest, PlanRequest
from tame3d.agents.critic import Critic
from tame3d.agents.experts import consult
from tame3d.agents.manager import checked_plan
from tame3d.geometry.birds_eye import draw_birds_eye
from tame3d.geometry.camera import Camera, Sighting
from tame3d.geometry.scene import Scene
from tame3d.geometry.views import draw_view, visible_shares
from tame3d.programs.interpreter import execute
from tame3d.programs.world import World
from tame3d.records.matching import Matching, labels_for
from tame3d.records.questions import Question
from tame3d.records.seeds import derive_seed
from tame3d.records.trajectory import EXPERTS, Expert, Observation, Round


@dataclass(frozen=True)
class Policy:
    """Everything but the backend that decides an episode's course."""

    camera: Camera = field(default_factory=Camera)
    acquisition: Acquisition = field(default_factory=Acquisition)
    critic: Critic = field(default_factory=Critic)
    matching: Matching = "plain"
    samples: int = 256
    smoothing: float = 0.25


class Episode:
    """Iterating yields one round at a time, and does no work beyond where its caller stops."""

    def __init__(
        self, scene: Scene, question: Question, backend: Backend, policy: Policy, seed: int
    ) -> None:
        self.scene = scene
        self.question = question
        self.backend = backend
        self.policy = policy
        self.seed = seed
        self.rounds: list[Round] = []
        self.last_requests: dict[Expert, ExpertRequest] = {}
        self._worlds: dict[Expert, World] = {
            "egocentric": World((), question.pose, policy.camera, complete=False),
            "global": World(scene.objects, question.pose, policy.camera, complete=True),
        }
        self._drawings: dict[Expert, list[Drawing]] = {expert: [] for expert in EXPERTS}

    def __iter__(self) -> Iterator[Round]:
        while len(self.rounds) <= self.policy.acquisition.budget:
            self.rounds.append(self._play_round())
            self.backend.note(self.rounds[-1])
            yield self.rounds[-1]

    def pictures(self, expert: Expert) -> list[Image]:
        """One picture for each of the expert's observations so far."""
        return [draw() for draw in self._drawings[expert]]

    def _play_round(self) -> Round:
        observation = self._acquire()
        plan, plan_failure = checked_plan(
            self.backend,
            PlanRequest(
                self.question,
                self.policy.matching,
                self._worlds,
                tuple(self.rounds),
                self._seed("manager"),
            ),
        )
        labels = labels_for(plan.candidates, self.policy.matching)
        evidence = {
            expert: execute(program, self._worlds[expert])
            for expert, program in plan.programs.items()
        }
        self.last_requests = {
            expert: ExpertRequest(
                question=self.question,
                matching=self.policy.matching,
                expert=expert,
                round=len(self.rounds),
                world=self._worlds[expert],
                drawings=tuple(self._drawings[expert]),
                labels=tuple(labels),
                program=plan.programs.get(expert),
                evidence=evidence.get(expert),
                seed=self._seed(expert),
            )
            for expert in EXPERTS
        }
        opinions = {
            expert: consult(
                self.backend, self.policy.critic, request, self.policy.samples, plan_failure
            )
            for expert, request in self.last_requests.items()
        }
        return Round(
            candidates=labels,
            scores={e: opinion.scores(self.policy.smoothing) for e, opinion in opinions.items()},
            observation=observation,
            unplanned=plan.unplanned,
            unread=plan.unread,
            withheld=plan.withheld,
            programs={e: p.model_dump(mode="json") for e, p in plan.programs.items()},
            evidence=evidence,
            verdicts={e: opinion.verdicts for e, opinion in opinions.items()},
            explanations={e: o.votes.explanation for e, o in opinions.items() if not o.failure},
            failures={e: opinion.failure for e, opinion in opinions.items() if opinion.failure},
        )

    def _acquire(self) -> Observation:
        """Take this round's look, and widen each expert's world by it."""
        pose, camera = self.question.pose, self.policy.camera
        look = self.policy.acquisition.next_look(self._worlds, self.last_requests)
        turned = pose.turned(look.turn_deg)
        shares = visible_shares(self.scene, turned, camera)
        sightings = (*self._worlds["egocentric"].sightings, Sighting(look.turn_deg, shares))
        windows = self._worlds["global"].windows + ((look.window,) if look.window else ())
        seen_ids = {object_id for sighting in sightings for object_id in sighting.shares}
        seen = tuple(item for item in self.scene.objects if item.id in seen_ids)
        sample = self.question.pose_sample
        self._worlds = {
            "egocentric": World(seen, pose, camera, False, sightings, (), sample),
            "global": World(self.scene.objects, pose, camera, True, (), windows, sample),
        }
        turns_deg = [sighting.turn_deg for sighting in sightings]
        self._drawings["egocentric"].append(partial(draw_view, self.scene, turned, camera))
        self._drawings["global"].append(
            partial(draw_birds_eye, self.scene, pose, camera, turns_deg, look.window)
        )
        return Observation(
            turn_deg=look.turn_deg, visible=tuple(shares), window=look.window, reason=look.reason
        )

    def _seed(self, role: str) -> int:
        question = self.question
        return derive_seed(
            self.seed, question.scene_id, question.question_id, len(self.rounds), role
        )
