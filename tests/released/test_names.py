"""The released Python names that the manual describes without a whole program."""

import json
import pkgutil
import re
from pathlib import Path

import pytest
from PIL.Image import Image

import tame3d
from tame3d import units
from tame3d.agents.backend import ExpertRequest, Objection, Plan, PlanRequest
from tame3d.analysis.study_published import published
from tame3d.analysis.study_tables import study_tables
from tame3d.backends.http.source import HttpSource
from tame3d.backends.offline.source import OfflineSource
from tame3d.backends.recording import Responses
from tame3d.calibration.deciding import decide
from tame3d.calibration.fusion import Fused
from tame3d.geometry.camera import Camera
from tame3d.geometry.frames import Pose
from tame3d.geometry.rasters import geometry_kind
from tame3d.geometry.scene import SceneObject
from tame3d.pipeline.calibrating import calibrate_rooms, grade_experts
from tame3d.pipeline.config import Agents
from tame3d.pipeline.fitting import fit
from tame3d.pipeline.loading import load_dataset
from tame3d.pipeline.rollout import roll_out
from tame3d.pipeline.storing import store_run
from tame3d.programs.checker import check
from tame3d.programs.graph import Program
from tame3d.programs.interpreter import execute
from tame3d.programs.world import World
from tame3d.records.questions import Question
from tests.helpers import KITCHEN, decisions, read

RELEASED = {
    "": "Certifier Config Room Reply Tame3DError load run units errors.RunStoppedError",
    "pipeline.": """loading.load_dataset fitting.fit rollout.roll_out calibrating.grade_experts
        calibrating.calibrate_rooms storing.store_run config.Agents""",
    "calibration.": "rules.Rule calibrate.calibrate grading.grade deciding.decide fusion.Fused",
    "analysis.": "evaluation.evaluate study_tables.study_tables study_published.published",
    "datasets.": "dataset.DataSource rooms.source.GeneratedRooms",
    "records.": "splits.Splits trajectory.Claim",
    "agents.backend.": """Backend ExpertRequest Objection Plan PlanRequest Probabilities
        RoleFailedError Votes""",
    "backends.": """recording.Responses.fetch source.BackendSource offline.source.OfflineSource
        offline.grammar.read http.source.HttpSource""",
    "programs.": "checker.check graph.Program interpreter.execute",
    "geometry.": "rasters.geometry_kind",
}
WORLD = World(
    (
        SceneObject("1", "desk", (0.0, -2.0, 0.4), (1.4, 0.7, 0.8), (120, 80, 40)),
        SceneObject("2", "lamp", (0.0, -2.0, 0.95), (0.2, 0.2, 0.3), (200, 20, 20)),
    ),
    Pose(0.0, 0.0, 90.0),
    Camera(),
    True,
)


def test_every_released_name_exists_and_a_program_here_uses_it():
    files = (path for path in Path(__file__).parent.iterdir() if path.suffix in (".py", ".md"))
    code = "\n".join(path.read_text("utf-8") for path in files)
    uses = re.sub(r"^RELEASED = .*?^}|^from [^\n]*", "", code, flags=re.S | re.M)
    for package, names in RELEASED.items():
        for name in names.split():
            pkgutil.resolve_name(f"tame3d.{package}{name}")
            assert re.search(rf"\b{name.rpartition('.')[2]}\b", uses), name


def test_a_room_replies_under_a_calibration(small_run):
    agents = Agents(backend=OfflineSource(folds=2))
    room = tame3d.Room(
        str(KITCHEN), str(small_run), pose="oracle", instances="oracle", agents=agents, seed=17
    )
    reply = room.ask("Is there a table in front of me?", 2.08, 1.71, 211, "I am in the kitchen.")
    assert isinstance(reply, tame3d.Reply)
    assert (reply.forced_answer, reply.certified) == ("yes", reply.answer is not None)
    assert 0.5 < reply.confidence <= 1
    assert reply.reason in str(reply)
    assert reply.trajectory.rounds[-1].evidence["global"].result == "yes"
    pictures = (reply.pictures["egocentric_0"], reply.pictures["global_0"], room.floor_plan())
    assert all(isinstance(picture, Image) for picture in pictures)
    assert geometry_kind(room.scene) == "boxes"
    with pytest.raises(tame3d.Tame3DError):
        room.ask(" ", x=0, y=0, heading_deg=90)


def test_the_stages_decide_a_reused_run_as_store_run_does(small_run, tmp_path):
    config = tame3d.Config.reusing(small_run, workers=1, report=False)
    dataset, checkpoint = fit(config, load_dataset(config))
    graded, _ = grade_experts(dataset, roll_out(config, dataset, checkpoint).scores)
    calibration, graded = calibrate_rooms(config, dataset, graded)
    test = graded.in_scenes(dataset.splits.scenes["test"])
    assert isinstance(calibration.fused(test), Fused)
    stored = store_run(config, tmp_path / "run")
    assert list(decide(calibration, test)) == stored.decisions()
    assert decisions(stored.path) == decisions(small_run)


def test_lengths_are_read_and_written():
    assert units.write_measure(units.read_measure("5 ft 3 in").to("m")) == "1.6 m"


def test_agents_name_a_server():
    source = HttpSource(base_url="http://localhost:8000/v1", text_model="a", vision_model="b")
    assert Agents(backend=source).backend.vision_model == "b"
    assert (source.remote, source.samples, source.smoothing) == (True, 16, 0.25)


def test_tables_keep_their_columns(small_run):
    results = tame3d.load(str(small_run))
    for table, columns in read(Path(__file__).parent, "tables.json").items():
        assert set(columns.split()) <= set(getattr(results, table).columns), table


def test_a_runs_folder_is_read_from_python(small_run):
    results = tame3d.load(small_run)
    name = results.runs.run[0]
    folder = results.folder(run=name)
    assert folder.manifest().config["rule"]["name"] == "conformal_sets"
    assert folder.metrics() == read(small_run, "metrics.json")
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


def test_a_backend_receives_the_released_requests():
    question = Question(question_id="q", scene_id="s", text="What is on the desk?", pose=WORLD.pose)
    worlds = {"egocentric": WORLD, "global": WORLD}
    with OfflineSource().open(None, Responses()) as backend:
        plan = backend.plan(PlanRequest(question, "plain", worlds, (), 0, (Objection("{}", ()),)))
        assert isinstance(plan, Plan)
        labels, program = (*plan.candidates, "<OTHER>"), plan.programs["global"]
        request = ExpertRequest(
            question, "plain", "global", 0, WORLD, (), labels, program, execute(program, WORLD), 0
        )
        claim = backend.claim(request)
        assert (claim.statement, backend.review(request, claim)) == ("lamp", [])


def test_the_studys_tables_stand_beside_the_published_figures(tame):
    sizes = (f"data.{split}=40" for split in ("development", "calibration", "test", "test_shifted"))
    study = read(tame("data=synthetic", *sizes), "metrics.json")["study"]
    tables = study_tables([study], independent=True)
    assert tables
    assert all(table.title and len(table.rows[0]) == len(table.header) for table in tables)
    key = "test.aligned_fusion.forced_accuracy"
    assert dict(published()[key]).keys() >= {"mean", "sd", "n"}
