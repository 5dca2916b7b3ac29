"""`backend=hybrid` through the stages of a run, a sweep and `Room`."""

import pytest

from tame3d import Config, Room
from tame3d import run as run_method
from tame3d.errors import RunStoppedError
from tame3d.pipeline.config import Agents
from tame3d.records.run_folder import RunFolder
from tests.backends.http.command_line import into, replay, results, rooms, run, server
from tests.backends.http.scripted import Raw, ScriptedServer, completion
from tests.helpers import KITCHEN

pytestmark = pytest.mark.slow

SMALL = [
    *rooms(2, 3, 2),
    *("camera.width=64", "camera.height=48", "rule=question_risk", "rule.alpha=0.7"),
    *("data.protocol=leave_one_out", "workers=1"),
]
QUESTIONS = 7


def hybrid(served):
    return [*server(served.url, "model", "hybrid"), *SMALL]


def renaming(seen):
    return completion(seen, model="model-2027")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder, served = tmp_path_factory.mktemp("hybrid"), ScriptedServer(renaming)
    try:
        said = run(*hybrid(served), into(folder))
    finally:
        served.close()
    return RunFolder(folder), served.seen, said


def test_a_run_prints_its_estimate_and_pools_three_experts(finished):
    folder, seen, said = finished
    assert QUESTIONS <= len(seen) <= 3 * QUESTIONS
    assert f"about {len(seen)} requests" in said
    assert folder.scores().experts == ("egocentric", "global", "model")
    assert folder.manifest().config["fusion"]["name"] == "log_pool"
    assert "model-2027" in folder.manifest().evidence
    assert folder.metrics()["usage"]["total"]["requests"] == len(seen)


def test_it_is_replayed_reused_and_verified_without_a_server(finished, tmp_path):
    folder = finished[0]
    assert replay(folder.path, tmp_path / "replay") == results(folder.path)
    run(f"reuse='{folder.path}'", "report=true", into(tmp_path / "reused"))
    assert RunFolder(tmp_path / "reused").manifest().fingerprint == folder.manifest().fingerprint
    run("task=verify", f"task.path='{folder.path}'")


def test_a_stopped_run_resumes_and_nothing_is_paid_twice(finished, serve, tmp_path):
    folder, seen, _ = finished
    served = serve(lambda request: Raw(402, "pay") if request.number >= 5 else None)
    run(*hybrid(served), into(tmp_path / "a"), succeeds=False)
    served.script = lambda request: None
    run(*hybrid(served), into(tmp_path / "a"))
    assert results(tmp_path / "a") == results(folder.path)
    earlier = f"responses=['{tmp_path / 'a'}']"
    run(*hybrid(served), earlier, "backend.max_tokens_total=1", into(tmp_path / "b"))
    assert len(served.answered) == len(seen)


def test_a_sweep_that_would_exceed_its_cap_spends_nothing(finished, serve, tmp_path):
    served, requests = serve(), len(finished[1])
    sweep = ["-m", *hybrid(served), "seed=17,18,19", f"hydra.sweep.dir='{tmp_path}'"]
    said = run(*sweep, f"backend.max_requests={requests + 4}", succeeds=False)
    assert "the sweep needs about" in said
    assert not served.seen


def test_a_room_asks_the_calibrations_model_and_refuses_another(finished, serve):
    def ask(served):
        agents = Agents(backend={"name": "hybrid", "base_url": served.url, "vision_model": "model"})
        room = Room(KITCHEN, finished[0].path, agents=agents, assume_exchangeable=True)
        return room.ask("Is there a fridge?", x=0, y=0, heading_deg=90)

    agreeing = serve(
        lambda seen: completion(seen, *[{"answer": "yes"}] * seen.body["n"], model="model-2027")
    )
    reply = ask(agreeing)
    assert reply.guarantee
    assert "“yes”" in reply.trajectory.rounds[-1].explanations["model"]
    assert 1 <= len(agreeing.seen) <= 3
    with pytest.raises(RunStoppedError, match="no longer frozen"):
        ask(serve(lambda seen: completion(seen, model="model-2")))


def test_without_a_calibration_the_model_answers_what_no_program_can(serve):
    def script(seen):
        return completion(seen, {"answer": "steel", "global_program": [], "candidates": ["wood"]})

    backend = {"name": "hybrid", "base_url": serve(script).url, "vision_model": "model"}
    room = Room(KITCHEN, agents=Agents(backend=backend))
    reply = room.ask("What is the fridge made of?")
    assert (reply.forced_answer, reply.certified) == ("steel", False)
    assert "the model answered" in reply.explanation
    assert room.ask("How many stoves are there?").forced_answer == "1"
    assert str(room.ask("How tall is the piano?")).startswith("No answer")


def test_a_run_in_memory_scores_as_a_stored_one(finished, serve):
    stored = finished[0].manifest().config
    backend = stored["backend"] | {"base_url": serve().url}
    outcome = run_method(Config(**stored | {"backend": backend}))
    assert (outcome.rollouts.scores.probabilities == finished[0].scores().probabilities).all()
