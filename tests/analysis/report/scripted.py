"""A room, questions and experts that are written out, so that a run holds one of each outcome."""

from contextlib import nullcontext
from dataclasses import replace
from typing import ClassVar

import numpy as np

from tame3d.agents.backend import Plan, Probabilities, RoleFailedError
from tame3d.backends.source import BackendSource
from tame3d.calibration.rules import Rule, Terms
from tame3d.datasets.dataset import Dataset, DataSource
from tame3d.geometry.frames import Pose, WeightedPose
from tame3d.geometry.scene import PointCloud, Scene, SceneObject
from tame3d.programs.graph import Count, Detect, Nearest, Program
from tame3d.records.questions import AnswerKey, Question
from tame3d.records.splits import Splits
from tame3d.records.trajectory import Claim

MARKUP = "</script><script>window.ran = 1</script><!--<script><img src=x onerror='window.ran = 1'>"
EXPERTS = {"near": "egocentric", "far": "global", "constructor": "global"}
POSE = Pose(1.0, 0.5, 359.8)
SAMPLE = (WeightedPose(1.0, 0.5, 359.8, 0.7), WeightedPose(3.0, 2.0, 90.0, 0.3))
CHAIRS = [SceneObject(f"c{n}", "chair", (2 + n, 1, 0.4), (0.5, 0.5, 0.8)) for n in range(2)]
CUPS = [SceneObject(f"{n}", "cup", (3 + n / 50, 3, 0.8), (0.1, 0.1, 0.1)) for n in range(20)]
NEAREST_CHAIR = Program(
    nodes=(
        Detect(id="n1", labels=("chair",)),
        Nearest(id="n2", source="n1"),
        Count(id="n3", source="n2"),
    )
)

# Over "1", which is true, "2" and <OTHER>.
RIGHT, WRONG, UNSURE = (0.98, 0.01, 0.01), (0.01, 0.98, 0.01), (0.49, 0.49, 0.02)
SCORES = {
    "wrong": WRONG,
    "second truth": WRONG,
    "tolerance": WRONG,
    "other": (0.02, 0.02, 0.96),
    "rounding": (0.75749, 0.2, 0.04251),
}
CHANGES = {
    "right": {"text": "What’s on my left? It's near."},
    "no pose": {"pose": None},
    "sampled pose": {"pose_sample": SAMPLE},
    "options": {"options": ("1", "2")},
    "markup": {"text": MARKUP, "situation": MARKUP},
}
OTHERS = ("rescued", "disagree", "failed", "no plan", "rejected", "unread", "unanswered")
CASES = (*CHANGES, *SCORES, *OTHERS)

_USED = {"requests": 1234, "retries": 0, "prompt_tokens": 9, "completion_tokens": 1}
_USED |= {"latency_s": {"median": 0.5}, "models": [MARKUP]}


class Rooms:
    geometry = "boxes"

    def load(self, scene_id):
        odd = SceneObject("odd", MARKUP, (3, 0.5, 1), (0.5, 0.5, 2))
        return Scene(scene_id, (*CHAIRS, *CUPS, odd))


class Cases(DataSource):
    """The test room's questions have the cases' names as their ids."""

    name: str = "cases"
    answered: bool = True

    def load(self, seed):
        places = [("d", "development"), ("c", "calibration"), *((case, "test") for case in CASES)]
        questions = [
            Question(
                question_id=case,
                scene_id=room,
                **{"text": f"Is it {case}?", "pose": POSE} | CHANGES.get(case, {}),
            )
            for case, room in places
        ]
        known = [case for case, room in places if self.answered or room != "test"]
        key = AnswerKey(
            matching="plain",
            answers={case: "1" for case in known if case != "unanswered"},
            further_answers={"second truth": ["2"]},
            tolerances={"tolerance": 1.0},
            kinds={"markup": MARKUP, "right": "plain", "wrong": "plain"},
        )
        splits = Splits(scenes={room: [room] for _, room in places})
        caveats = (MARKUP, "/a/long/path" + "/that/cannot/break".replace("/", "_") * 8)
        poses = {"questions": 12, "acc@1m": 0.123, "best_of_three_acc@1m": 0.456}
        return Dataset(tuple(questions), key, splits, Rooms(), {}, caveats, {"pose": poses})


MAGENTA = (255, 0, 255)


class Scans(Rooms):
    geometry = "points"

    def load(self, scene_id):
        floor = np.random.default_rng(0).random((500, 3), np.float32) * np.float32([4, 4, 0])
        points = PointCloud(floor, np.full((500, 3), MAGENTA, np.uint8), np.full(500, -1, np.int32))
        return replace(super().load(scene_id), points=points)


class ScannedCases(Cases):
    def load(self, seed):
        return replace(super().load(seed), scenes=Scans())


class Script(BackendSource):
    """Three experts, who answer by the question's id."""

    version: ClassVar[int] = 1
    name: str = "script"

    @property
    def experts(self):
        return EXPERTS

    def measurements(self, replay_dir):
        return {"usage": {"total": _USED, "roles": {"manager": _USED}}}

    def open(self, policy_dir, responses):
        return nullcontext(Roles())


class Roles:
    def plan(self, request):
        case = request.question.question_id
        if case == "no plan":
            raise RoleFailedError("the manager timed out")
        if case == "unread":
            return Plan(("1", "2"), {}, "no rule fits", ("wobbly",), "A word was not understood.")
        if case in ("markup", "no pose"):
            return Plan((MARKUP if case == "markup" else "1", "2"))
        return Plan(("1", "2"), {"far": NEAREST_CHAIR})

    def claim(self, request):
        case, evidence = request.question.question_id, request.evidence
        if (case, request.expert) == ("failed", "near"):
            raise RoleFailedError("timed out")
        invents = case in ("rejected", "markup") and not request.objections
        return Claim(
            statement="1",
            program_result=evidence and evidence.result,
            cited=(MARKUP,)
            if invents
            else ("odd",) * (case == "markup" and request.world.complete),
            frame="observer",
            rationale=MARKUP * (case == "markup"),
        )

    def review(self, request, claim):
        return []

    def choose(self, request, claim):
        case = request.question.question_id
        if (case, request.round) == ("rescued", 0):
            return Probabilities(UNSURE)
        if (case, request.expert) == ("disagree", "far"):
            return Probabilities(WRONG)
        return Probabilities(SCORES.get(case, RIGHT), MARKUP * (case == "markup"))

    def note(self, finished):
        pass

    def baselines(self, last):
        return {"single_vlm": "2"}


class FixedGate(Rule):
    name: str = "fixed_gate"

    def terms(self, rounds):
        return Terms(guarantee="None.", bounded_metric="joint_error", level=0.1, scenes_needed=1)

    def thresholds(self, calibration, gate_sequence=()):
        return [0.9]
