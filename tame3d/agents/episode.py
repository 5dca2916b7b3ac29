"""One question, round by round: acquire, plan, execute, criticise, score."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal, TypeAlias

from PIL.Image import Image
from pydantic import ValidationError

from tame3d.agents.acquisition import Acquisition
from tame3d.agents.backend import (
    Backend,
    Drawing,
    ExpertRequest,
    IndependentExperts,
    PlanRequest,
    Probabilities,
    Votes,
)
from tame3d.agents.critic import Critic
from tame3d.agents.experts import Opinion, consult
from tame3d.agents.exploring import LiveCamera, LiveView, hide_unseen
from tame3d.agents.manager import checked_plan
from tame3d.errors import invalid
from tame3d.geometry.birds_eye import draw_birds_eye
from tame3d.geometry.camera import Camera, Sighting
from tame3d.geometry.frames import Pose
from tame3d.geometry.scene import Scene
from tame3d.geometry.views import nominal_viewpoint, take_view
from tame3d.programs.evidence import Cause
from tame3d.programs.interpreter import execute
from tame3d.programs.pose_dependence import needs_pose
from tame3d.programs.world import Conventions, World
from tame3d.records.matching import Matching, labels_for
from tame3d.records.questions import Question
from tame3d.records.seeds import derive_seed
from tame3d.records.trajectory import Expert, Observation, Round

# What an expert's world holds: the objects seen so far, or the whole object table.
Reach: TypeAlias = Literal["egocentric", "global"]
USUAL_EXPERTS: Mapping[Expert, Reach] = {"egocentric": "egocentric", "global": "global"}

NO_POSE = "The answer depends on where you stand or face, and the question has no pose."


@dataclass(frozen=True)
class Policy:
    """Everything but the backend that decides an episode's course."""

    camera: Camera = field(default_factory=Camera)
    acquisition: Acquisition = field(default_factory=Acquisition)
    critic: Critic = field(default_factory=Critic)
    matching: Matching = "plain"
    samples: int = 256
    smoothing: float = 0.25
    experts: Mapping[Expert, Reach] = field(default_factory=lambda: dict(USUAL_EXPERTS))
    independent_experts: tuple[Expert, ...] = ()  # they answer on their own, after each round
    conventions: Conventions = "everyday"
    explored: bool = False  # every role knows only what the looks so far have shown


def whole_room(scene: Scene, question: Question, policy: Policy) -> World:
    """Return the world of the whole object table, from the question's pose or a nominal one."""
    return World(
        scene.objects,
        question.pose or nominal_viewpoint(scene),
        policy.camera,
        complete=True,
        pose_sample=question.pose_sample,
        everyday=policy.conventions == "everyday",
        listed_labels=scene.listed_labels,
        rejected=scene.rejected,
        has_pose=question.pose is not None,
    )


class Episode:
    """One question's rounds. Iterating yields one at a time, and does no work beyond it.

    Views are taken of `scene`. With a `live_camera` they come from that instead, and `scene` holds
    the objects that are known beforehand.
    """

    def __init__(
        self,
        scene: Scene,
        question: Question,
        backend: Backend,
        policy: Policy,
        seed: int,
        live_camera: LiveCamera | None = None,
    ) -> None:
        self.scene = scene
        self.question = question
        self.backend = backend
        self.policy = policy
        self.seed = seed
        self.rounds: list[Round] = []
        self._planned_rounds: list[Round] = []  # before the independent experts joined
        self.last_requests: dict[Expert, ExpertRequest] = {}
        room = whole_room(scene, question, policy)
        self._pose = room.pose
        self._live_camera = live_camera
        self._is_explored = policy.explored or live_camera is not None
        seen = replace(
            room, objects=scene.objects if live_camera else (), complete=False, rejected=()
        )
        self._worlds: dict[str, World] = {
            "egocentric": seen,
            "global": seen if self._is_explored else room,
        }
        self._overview: Drawing | None = None
        self._drawings: dict[str, list[Drawing]] = {reach: [] for reach in self._worlds}

    def __iter__(self) -> Iterator[Round]:
        while len(self.rounds) <= self.policy.acquisition.budget:
            finished = self._next_round()
            self._planned_rounds.append(finished)
            if self.policy.independent_experts and isinstance(self.backend, IndependentExperts):
                is_last = len(self.rounds) == self.policy.acquisition.budget
                finished = self.backend.join(finished, self.last_requests, is_last)
            self.rounds.append(finished)
            self.backend.note(finished)
            yield finished

    def pictures(self, expert: Expert) -> list[Image]:
        """Draw a picture for each of the expert's observations so far."""
        return [draw() for draw in self._drawings[self.policy.experts[expert]]]

    def _next_round(self) -> Round:
        observation, policy = self._acquire(), self.policy
        worlds = self._worlds | {e: self._worlds[reach] for e, reach in policy.experts.items()}
        plan, plan_failure = checked_plan(
            self.backend,
            PlanRequest(
                self.question,
                policy.matching,
                worlds,
                tuple(self._planned_rounds),
                self._seed("manager"),
            ),
        )
        programs = {e: program for e, program in plan.programs.items() if e in policy.experts}
        unanswerable = self.question.pose is None and any(
            needs_pose(program, self._worlds["global"]) for program in programs.values()
        )
        candidates = () if unanswerable else self.question.options or plan.candidates
        labels = labels_for(candidates, policy.matching)
        evidence = {
            e: execute(program, worlds[e]) for e, program in programs.items() if not unanswerable
        }
        self.last_requests = {
            expert: ExpertRequest(
                question=self.question,
                matching=policy.matching,
                expert=expert,
                round=len(self.rounds),
                world=worlds[expert],
                drawings=tuple(self._drawings[reach]),
                labels=tuple(labels),
                program=programs.get(expert),
                evidence=evidence.get(expert),
                seed=self._seed(expert),
                overview=self._overview if reach == "global" else None,
            )
            for expert, reach in policy.experts.items()
        }
        if unanswerable:
            opinions = dict.fromkeys(policy.experts, Opinion(Probabilities((1.0,)), []))
        elif plan_failure:
            no_votes = Votes((0,) * len(labels))
            opinions = dict.fromkeys(policy.experts, Opinion(no_votes, [], plan_failure))
        else:
            self.last_requests, opinions = consult(
                self.backend, policy.critic, self.last_requests, policy.samples, plan.open_ended
            )
            labels = list(next(iter(self.last_requests.values())).labels)
        try:
            return Round(
                candidates=labels,
                scores={e: opinion.scores(policy.smoothing) for e, opinion in opinions.items()},
                observation=observation,
                unplanned=plan.unplanned,
                unread=plan.unread,
                withheld=NO_POSE if unanswerable else plan.withheld,
                cause=Cause("needs_pose", NO_POSE) if unanswerable else plan.cause,
                corrections=plan.corrections,
                programs={e: program.model_dump(mode="json") for e, program in programs.items()},
                evidence=evidence,
                verdicts={e: opinion.verdicts for e, opinion in opinions.items()},
                explanations={e: o.votes.explanation for e, o in opinions.items() if not o.failure},
                failures={e: o.failure for e, o in opinions.items() if o.failure},
            )
        except ValidationError as error:
            raise invalid(f"the backend's reply to {self.question.question_id}", error) from None

    def _acquire(self) -> Observation:
        """Take this round's look, and widen each world by it."""
        camera, seen, room = self.policy.camera, self._worlds["egocentric"], self._worlds["global"]
        look = self.policy.acquisition.next_look(self._worlds, self.last_requests)
        taken = self._look(self._pose.turned(look.turn_deg))
        view, turn_deg = taken.view, look.turn_deg
        if taken.pose:
            turn_deg = (taken.pose.heading_deg - self._pose.heading_deg) % 360
        photograph = view.photograph
        sighting = Sighting(turn_deg, view.shares, photograph.pose if photograph else None)
        sightings = (*seen.sightings, sighting)
        by_id = {item.id: item for item in (*seen.objects, *taken.objects)}
        # In the scene's order, so that the order of the looks changes no result.
        ordered = {item.id: item for item in self.scene.objects if item.id in by_id} | by_id
        seen = replace(seen, objects=tuple(ordered.values()), sightings=sightings)
        windows = (*room.windows, look.window) if look.window else room.windows
        room = replace(seen if self._is_explored else room, windows=windows)
        self._worlds = {"egocentric": seen, "global": room}

        mapped = Scene(self.scene.scene_id, room.objects) if self._is_explored else self.scene
        turns_deg = [sighting.turn_deg for sighting in sightings]
        self._drawings["egocentric"].append(view.draw)
        self._overview = partial(draw_birds_eye, mapped, self._pose, camera, turns_deg)
        self._drawings["global"].append(partial(self._overview, look.window))
        return Observation(
            turn_deg=turn_deg,
            visible=tuple(view.shares),
            window=look.window,
            reason=look.reason,
            photograph=photograph.name if photograph else None,
        )

    def _look(self, pose: Pose) -> LiveView:
        """Take a view from `pose`, with the live camera or else of the scene."""
        if self._live_camera:
            return self._live_camera(pose)
        camera = self.policy.camera
        used = [each.observation.photograph for each in self.rounds if each.observation]
        if self._is_explored:  # whatever is cited has been seen, and would draw every look back
            view = take_view(self.scene, pose, camera, taken=used)
            view = hide_unseen(view, self.scene, pose, camera)
        else:
            view = take_view(self.scene, pose, camera, self._find_targets(), used)
        return LiveView(view, tuple(item for item in self.scene.objects if item.id in view.shares))

    def _find_targets(self) -> set[str]:
        """Return the cited ids that are unseen, or else all: a glimpse is worth a better view."""
        evidence = [request.evidence for request in self.last_requests.values() if request.evidence]
        cited_ids = {object_id for each in evidence for object_id in each.cited}
        return cited_ids - {item.id for item in self._worlds["egocentric"].objects} or cited_ids

    def _seed(self, role: str) -> int:
        question = self.question
        return derive_seed(
            self.seed, question.scene_id, question.question_id, len(self.rounds), role
        )
