"""Against a real server. The model may be tiny, so nothing here depends on its being correct."""

import json
import os

import pytest

from tame3d.records.run_folder import RunFolder
from tests.backends.http.command_line import into, replay, results, rooms, run, server
from tests.helpers import KITCHEN

URL = os.environ.get("TAME3D_SERVER_URL")

pytestmark = pytest.mark.skipif(not URL, reason="set TAME3D_SERVER_URL and TAME3D_SERVER_MODEL")


def live(backend):
    return [
        *server(URL, os.environ["TAME3D_SERVER_MODEL"], backend),
        f"backend/profile={os.environ.get('TAME3D_SERVER_PROFILE', 'ollama')}",
        # What keeps this to minutes on two cores, and within a tiny model's powers.
        "backend.manager=offline",
        "acquisition=none",
        "backend.profile.context_check=usage",
        "backend.concurrency=1",
        "backend.timeout_s=900",
    ]


def live_experts():
    cheap = ["backend.sampling.logprob_rotations=2", "backend.sampling.repairs=1", "critic=none"]
    return [*live("http"), "backend.scoring=logprobs", *cheap]


def test_a_real_model_joins_the_offline_experts_on_one_question(tmp_path):
    question = [f"task.scene='{KITCHEN.as_posix()}'", "task.question='Is there a fridge?'"]
    run("task=ask", *question, *live("hybrid"), into(tmp_path / "ask"))
    (played,) = json.loads((tmp_path / "ask/answer.json").read_text(encoding="utf-8"))["rounds"]
    assert played["forms"] == {"model": "logprobs"}
    assert list(played["scores"]) == ["egocentric", "global", "model"]
    assert 0 < max(played["scores"]["model"]) < 1
    assert len(played["unlisted"]["model"]) < len(played["candidates"]) - 1


def test_a_hybrid_run_on_a_real_model_is_replayed(tmp_path):
    run(*live("hybrid"), *rooms(1, 1, 1), "allow_uncertified=true", into(tmp_path / "run"))
    folder = RunFolder.finished(tmp_path / "run")
    assert 3 <= folder.metrics()["usage"]["total"]["requests"] <= 3 * 3
    assert folder.scores().forms == {"model": "logprobs"}
    assert replay(folder.path, tmp_path / "replay") == results(folder.path)


def test_a_complete_run_on_a_real_model_is_replayed_and_fused_with_the_offline_experts(tmp_path):
    tolerant = ["backend.max_failure_share=0.5", "allow_uncertified=true"]
    run(*live_experts(), *rooms(1, 1, 1), *tolerant, into(tmp_path / "run"))
    folder = RunFolder.finished(tmp_path / "run")
    rounds = [
        played
        for split in ("development", "calibration", "test")
        for trajectory in folder.trajectories(split)
        for played in trajectory.rounds
    ]
    assert len(rounds) == 3
    for expert in ("egocentric", "global"):
        assert any(len(set(played.scores[expert])) > 1 for played in rounds)
        assert folder.metrics()["usage"]["roles"][expert]["prompt_tokens"] > 0
    assert replay(folder.path, tmp_path / "replay") == results(folder.path)
    outside = f"outside=['{folder.path.as_posix()}']"
    run(*rooms(1, 1, 1), "acquisition=none", "workers=1", outside, into(tmp_path / "fused"))
    assert len(RunFolder.finished(tmp_path / "fused").scores().experts) == 4
