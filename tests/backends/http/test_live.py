"""Against a real server. The model may be tiny, so nothing here depends on its being correct."""

import json
import os

import pytest

from tame3d.records.run_folder import RunFolder
from tests.backends.http.command_line import into, replay, results, rooms, run, server
from tests.helpers import KITCHEN

URL = os.environ.get("TAME3D_SERVER_URL")

pytestmark = pytest.mark.skipif(not URL, reason="set TAME3D_SERVER_URL and TAME3D_SERVER_MODEL")


def live_experts():
    return [
        *server(URL, os.environ["TAME3D_SERVER_MODEL"]),
        f"backend/profile={os.environ.get('TAME3D_SERVER_PROFILE', 'ollama')}",
        # What keeps this to minutes on two cores, and within a tiny model's powers.
        "backend.manager=offline",
        "critic=none",
        "acquisition=none",
        "backend.scoring=logprobs",
        "backend.sampling.logprob_rotations=2",
        "backend.sampling.repairs=1",
        "backend.profile.context_check=usage",
        "backend.concurrency=1",
        "backend.timeout_s=900",
    ]


def test_a_real_model_scores_one_question_as_both_experts(tmp_path):
    question = [f"task.scene='{KITCHEN.as_posix()}'", "task.question='Is there a fridge?'"]
    run("task=ask", *question, *live_experts(), into(tmp_path / "ask"))
    (played,) = json.loads((tmp_path / "ask/answer.json").read_text(encoding="utf-8"))["rounds"]
    for expert in ("egocentric", "global"):
        assert len(set(played["scores"][expert])) > 1
        assert sum(played["scores"][expert]) == pytest.approx(1)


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
