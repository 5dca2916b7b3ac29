from dataclasses import replace

import pytest

from tame3d.agents.acquisition import Acquisition
from tame3d.agents.backend import Plan, RoleFailedError, Votes
from tame3d.agents.critic import Critic
from tame3d.agents.episode import Episode, Policy
from tame3d.errors import InputError
from tame3d.geometry.frames import Pose
from tame3d.geometry.scene import Scene, SceneObject
from tame3d.programs.graph import Count, Detect, Program
from tame3d.records.questions import Question
from tame3d.records.trajectory import EXPERTS, Claim

SCENE = Scene(
    "den",
    (
        SceneObject("ahead", "chair", (2.0, 0.0, 0.5), (0.5, 0.5, 1.0)),
        SceneObject("behind", "chair", (-2.0, 0.5, 0.5), (0.5, 0.5, 1.0)),
    ),
)
QUESTION = Question(question_id="q", scene_id="den", text="How many chairs?", pose=Pose(0, 0, 0))
COUNTING = Program(nodes=(Detect(id="a", labels=("chair",)), Count(id="b", source="a")))
CYCLE = Program(nodes=(Count(id="a", source="a"),))
POLICY = Policy(samples=8, smoothing=0.25)


class Scripted:
    """Counts chairs, reports its evidence faithfully, and always votes for the first label."""

    def __init__(self):
        self.plans, self.claims = [], []

    def plan(self, request):
        self.plans.append(request)
        return Plan(("2", "two", "1"), dict.fromkeys(EXPERTS, COUNTING))

    def claim(self, request):
        self.claims.append(request)
        found = request.evidence
        return Claim(
            statement=found.result,
            program_result=found.result,
            cited=found.cited,
            frame=found.frame,
        )

    def review(self, request, claim):
        return []

    def choose(self, request, claim):
        return Votes((8,) + (0,) * (len(request.labels) - 1))

    def note(self, played):
        pass


def first_round(backend, policy=POLICY):
    return next(iter(Episode(SCENE, QUESTION, backend, policy, seed=0)))


def claiming(repairs_itself=False, **lie):
    class Liar(Scripted):
        def claim(self, request):
            honest = super().claim(request)
            if request.expert == "global" or (repairs_itself and request.objections):
                return honest
            return honest.model_copy(update=lie)

    return Liar()


def test_scores_are_smoothed_votes_over_distinct_candidates():
    played = first_round(Scripted())
    assert played.candidates == ["2", "1", "<OTHER>"]
    assert played.scores["global"] == pytest.approx([8.25 / 8.75, 0.25 / 8.75, 0.25 / 8.75])


@pytest.mark.parametrize("budget", [0, 1, 2, 4])
def test_each_round_gives_each_expert_one_more_observation(budget):
    policy = replace(POLICY, acquisition=Acquisition(budget=budget))
    episode = Episode(SCENE, QUESTION, Scripted(), policy, seed=0)
    assert len(list(episode)) == budget + 1
    assert [len(episode.pictures(expert)) for expert in EXPERTS] == [budget + 1] * 2


def test_the_egocentric_expert_reaches_only_what_it_saw_and_no_later_round_is_played():
    backend = Scripted()
    played = first_round(backend)
    reach = {r.expert: [item.id for item in r.world.objects] for r in backend.claims}
    assert reach == {"egocentric": ["ahead"], "global": ["ahead", "behind"]}
    assert [played.evidence[expert].result for expert in EXPERTS] == [None, "2"]
    assert len(backend.plans) == 1


@pytest.mark.parametrize(
    ("lie", "reason"),
    [
        ({"cited": ("behind",)}, "has not observed: behind"),
        ({"cited": ("ghost",)}, "has not observed: ghost"),
        ({"frame": "world"}, "frame"),
        ({"program_result": "nine"}, "running it again"),
    ],
)
def test_a_claim_that_stays_rejected_gets_the_uniform_vector(lie, reason):
    played = first_round(claiming(**lie))
    assert [verdict.accepted for verdict in played.verdicts["egocentric"]] == [False, False]
    assert reason in played.failures["egocentric"]
    assert played.scores["egocentric"] == pytest.approx([1 / 3] * 3)
    assert "global" not in played.failures


def test_a_rejected_expert_is_told_why_and_may_repair():
    backend = claiming(repairs_itself=True, cited=("ghost",))
    played = first_round(backend)
    assert "ghost" in backend.claims[1].objections[0].reasons[0]
    assert [verdict.accepted for verdict in played.verdicts["egocentric"]] == [False, True]
    assert not played.failures


def test_without_a_critic_nothing_is_rejected():
    played = first_round(claiming(cited=("ghost",)), replace(POLICY, critic=Critic(name="none")))
    assert not played.failures


def test_a_manager_that_keeps_writing_cycles_fails_both_experts_after_bounded_repair():
    class Looping(Scripted):
        def plan(self, request):
            return replace(super().plan(request), programs={"global": CYCLE})

    backend = Looping()
    played = first_round(backend)
    assert [len(request.objections) for request in backend.plans] == [0, 1, 2]
    assert played.candidates == ["<OTHER>"]
    assert set(played.failures) == set(EXPERTS)


def test_a_failed_expert_is_recorded_and_the_episode_goes_on():
    class Mute(Scripted):
        def choose(self, request, claim):
            raise RoleFailedError("refused")

    rounds = list(Episode(SCENE, QUESTION, Mute(), POLICY, seed=0))
    assert [played.failures["global"] for played in rounds] == ["refused"] * 3


def test_a_backend_that_miscounts_its_votes_is_a_bug_and_not_a_result():
    with pytest.raises(InputError, match="16 votes"):
        first_round(Scripted(), replace(POLICY, samples=16))
