"""Programs that use the released Python names."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL.Image import Image

import tame3d
from tame3d.agents.acquisition import Acquisition
from tame3d.agents.backend import ExpertRequest, Objection, Plan, PlanRequest, Votes
from tame3d.agents.critic import Critic
from tame3d.analysis.study_published import published
from tame3d.analysis.study_tables import study_tables
from tame3d.backends.http.source import HttpSource
from tame3d.backends.offline.backend import sample_votes
from tame3d.backends.offline.grammar.parsing import read as read_question
from tame3d.backends.offline.source import OfflineSource
from tame3d.backends.recording import Responses
from tame3d.errors import RunStoppedError
from tame3d.geometry.camera import Camera
from tame3d.geometry.frames import Pose
from tame3d.geometry.scene import SceneObject
from tame3d.pipeline.config import Agents
from tame3d.programs.checker import check
from tame3d.programs.graph import Program
from tame3d.programs.interpreter import execute
from tame3d.programs.world import World
from tame3d.records import matching, sqa3d_scoring
from tame3d.records.decision import Decision
from tame3d.records.questions import Question
from tame3d.records.trajectory import Round, Trajectory
from tests.released.commands import KITCHEN, ROOT, read

WORLD = World(
    (
        SceneObject("1", "desk", (0.0, -2.0, 0.4), (1.4, 0.7, 0.8), (120, 80, 40)),
        SceneObject("2", "lamp", (0.0, -2.0, 0.95), (0.2, 0.2, 0.3), (200, 20, 20)),
    ),
    Pose(0.0, 0.0, 90.0),
    Camera(),
    True,
)


def test_a_room_answers_under_a_calibration(fitted_run):
    assert {"Reply", "Room", "Tame3DError", "load"} <= set(tame3d.__all__)
    agents = Agents(backend=OfflineSource(folds=2))
    room = tame3d.Room(
        str(KITCHEN), str(fitted_run), pose="oracle", instances="oracle", agents=agents, seed=17
    )
    reply = room.ask("Is there a table in front of me?", 2.08, 1.71, 211, "I am in the kitchen.")
    assert isinstance(reply, tame3d.Reply)
    assert (reply.answer, reply.forced_answer, reply.certified) == ("yes", "yes", True)
    assert 0.5 < reply.confidence <= 1
    assert reply.reason in str(reply)
    assert reply.guarantee in str(reply)
    assert isinstance(reply.decision, Decision)
    assert isinstance(reply.trajectory, Trajectory)
    assert reply.trajectory.rounds[-1].evidence["global"].result == "yes"
    pictures = (reply.pictures["egocentric_0"], reply.pictures["global_0"], room.floor_plan())
    assert all(isinstance(picture, Image) for picture in pictures)
    assert "sink" in {item.label for item in room.scene.objects}
    with pytest.raises(tame3d.Tame3DError):
        room.ask(" ", x=0, y=0, heading_deg=90)


def test_a_room_without_a_calibration_certifies_nothing():
    agents = Agents(
        critic=Critic(name="none"),
        acquisition=Acquisition(name="none", budget=0),
        camera=Camera(width=64, height=48),
    )
    reply = tame3d.Room(scene=KITCHEN, agents=agents).ask(
        question="Is there a table in front of me?", x=2.08, y=1.71, heading_deg=211
    )
    assert (reply.answer, reply.guarantee, reply.forced_answer) == (None, None, "yes")
    assert len(reply.trajectory.rounds) == 1
    assert reply.pictures["egocentric_0"].size == (64, 48)


def test_agents_name_a_server():
    source = HttpSource(base_url="http://localhost:8000/v1", text_model="a", vision_model="b")
    assert Agents(backend=source).backend.vision_model == "b"
    assert (source.remote, source.samples, source.smoothing) == (True, 16, 0.25)


def test_tables_keep_their_columns(fitted_run):
    results = tame3d.load(str(fitted_run))
    for table, columns in read(Path(__file__).parent, "tables.json").items():
        assert set(columns.split()) <= set(getattr(results, table).columns), table


def test_a_runs_folder_is_read_from_python(fitted_run):
    results = tame3d.load(fitted_run)
    name = results.runs.run[0]
    folder = results.folder(run=name)
    assert folder.manifest().config["rule"]["name"] == "question_risk"
    assert folder.metrics() == read(fitted_run, "metrics.json")
    assert folder.changed_files() == []
    assert folder.files()["calibration.json"] == folder.calibration_path
    decision, trajectory = folder.decisions()[0], next(iter(folder.trajectories("test")))
    assert results.trajectory(question_id=decision.question_id, run=name) == trajectory
    assert decision.scene_id in folder.splits().scenes["test"]
    assert folder.scene(decision.scene_id).objects
    assert {each.question_id for each in folder.questions()} == folder.answer_key().answers.keys()
    stopped = trajectory.rounds[decision.round]
    assert decision.forced_answer in stopped.candidates
    assert all(step.text and step.value for step in stopped.evidence["global"].steps)


def test_a_program_is_checked_and_executed():
    nodes = [
        {"id": "desks", "op": "detect", "labels": ["desk"]},
        {"id": "desk", "op": "relate", "source": "desks", "relation": "behind", "best": True},
        {"id": "things", "op": "detect"},
        {"id": "on_it", "op": "relate", "source": "things", "relation": "on", "anchor": "desk"},
        {"id": "result", "op": "describe", "source": "on_it", "attribute": "color"},
    ]
    program = Program.model_validate_json(json.dumps({"nodes": nodes}))
    assert check(program) == []
    assert check(Program.model_validate({"nodes": nodes[1:]}))
    evidence = execute(program, WORLD)
    assert (evidence.result, evidence.frame, len(evidence.steps)) == ("red", "observer", 5)
    assert "2" in evidence.cited
    reading = read_question("What is on the desk?", "There is a desk behind me.")
    assert isinstance(reading.rule, str)
    assert execute(reading.program, WORLD).result == "lamp"


def test_the_offline_backend_can_be_driven_by_hand():
    question = Question(question_id="q", scene_id="s", text="What is on the desk?", pose=WORLD.pose)
    worlds = {"egocentric": WORLD, "global": WORLD}
    with OfflineSource(samples=32).open(None, Responses()) as backend:
        plan = backend.plan(PlanRequest(question, "plain", worlds, (), 0, (Objection("{}", ()),)))
        assert isinstance(plan, Plan)
        labels = tuple(matching.labels_for(plan.candidates, "plain"))
        program = plan.programs["global"]
        evidence = execute(program, WORLD)
        request = ExpertRequest(
            question, "plain", "global", 0, WORLD, (), labels, program, evidence, 0
        )
        claim = backend.claim(request)
        assert (claim.statement, backend.review(request, claim)) == ("lamp", [])
        votes = backend.choose(request, claim)
    assert isinstance(votes, Votes)
    assert (sum(votes.counts), labels[np.argmax(votes.counts)]) == (32, "lamp")


def test_a_backends_helpers(tmp_path):
    assert sample_votes(np.array([0.75, 0.25]), 8, np.random.default_rng(0)) == [6, 2]
    responses = Responses(tmp_path, "hash")
    assert responses.fetch("scene", "key", lambda: {"n": 1}) == {"n": 1}
    assert Responses(tmp_path, "hash").fetch("scene", "key", lambda: {"n": 2}) == {"n": 1}
    scores = {"egocentric": [0.5, 0.5], "global": [0.9, 0.1]}
    assert Round(candidates=["yes", matching.OTHER], scores=scores).scores == scores
    assert issubclass(RunStoppedError, tame3d.Tame3DError)


def test_answers_are_matched_and_scored():
    assert matching.canonical(" 2 ", "plain") == "two"
    labels = matching.labels_for(["The chair", "chair", "table"], "sqa3d")
    assert labels == ["The chair", "table", "<OTHER>"]
    assert [matching.label_index(each, labels, "sqa3d") for each in ("chair", "sofa")] == [0, 2]
    assert sqa3d_scoring.normalise("The 2 Chairs.") == "two chairs"
    assert sqa3d_scoring.exact_match("a chair", "chair")
    assert not sqa3d_scoring.exact_match(None, "chair")
    assert sqa3d_scoring.refined_match("office chair", "chair")
    assert sqa3d_scoring.question_type("Where am I?") == sqa3d_scoring.QUESTION_TYPES[-1]


def test_the_studys_tables_stand_beside_the_published_figures(command):
    sizes = (f"data.{split}=40" for split in ("development", "calibration", "test", "test_shifted"))
    study = read(command("data=synthetic", *sizes), "metrics.json")["study"]
    tables = study_tables([study], independent=True)
    assert tables
    assert all(table.title and len(table.rows[0]) == len(table.header) for table in tables)
    key = "test.aligned_fusion.forced_accuracy"
    assert dict(published()[key]).keys() >= {"mean", "sd", "n"}
    summary = tame3d.load(ROOT / "outputs" / "synthetic_study").summary.set_index("metric")
    assert summary.n[f"study.{key}"] == published()[key].n == 5
