"""Whole runs. Those that are killed or interrupted need a process of their own."""

import json
import os
import random
import shlex
import signal
import subprocess
import threading
from collections import Counter

import pytest

from tame3d.records.run_folder import RunFolder
from tests.backends.http.command_line import RUN, into, replay, results, rooms, run, server
from tests.backends.http.scripted import DROP, Raw, ScriptedServer, completion, letter_of, sensible

KEY = "sk-made-up-0123456789abcdefghij"
SMALL = [
    *rooms(1, 2, 2),
    *("acquisition=one", "camera.width=64", "camera.height=48", "rule=question_risk"),
    *("rule.alpha=0.7", "backend.samples=4", "backend.concurrency=3"),
]


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder, served = tmp_path_factory.mktemp("undisturbed"), ScriptedServer()
    try:
        run(*server(served.url, "model"), *SMALL, into(folder))
    finally:
        served.close()
    return folder, len(served.seen)


def flaky(kill_at, victims):
    """Fails a fifth of the requests, and kills the client on the way."""
    rng = random.Random(0)
    faults = [Raw(429, "", {"Retry-After": "0.01"}), Raw(500), Raw(503), DROP]

    def script(seen):
        if seen.number == kill_at:
            victims[-1].kill()
        return rng.choice(faults) if rng.random() < 0.2 else None

    return script


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="reads the resume command as a POSIX shell does")
def test_faults_and_two_kills_change_nothing(serve, undisturbed, tmp_path):
    expected, needed = undisturbed
    victims, answered, command = [], Counter(), None
    for kill_at in (25, 45, None):
        served = serve(flaky(kill_at, victims))
        first = [*RUN, *server(served.url, "model"), *SMALL, into(tmp_path)]
        words = [*command, f"backend.base_url='{served.url}'"] if command else first
        victims.append(subprocess.Popen(words, stderr=subprocess.PIPE, encoding="utf-8"))
        said = victims[-1].communicate()[1]
        assert (victims[-1].returncode == 0) is (kill_at is None), said
        command = command or shlex.split(said.partition("To resume")[2].splitlines()[1])
        answered.update(seen.identity for seen in served.answered)
        if kill_at:
            with min((tmp_path / "replay").iterdir()).open("ab") as file:
                file.write(b'{"key":"half a li')
    assert results(tmp_path) == results(expected)
    assert len(answered) == needed
    assert answered.total() - needed <= 2 * 3  # those in flight at each kill


def test_a_replay_with_no_server_is_identical(undisturbed, tmp_path):
    source, requests = undisturbed
    assert replay(source, tmp_path) == results(source)
    spent = RunFolder(source).metrics()["usage"]
    assert RunFolder(tmp_path).metrics()["usage"] == spent
    assert spent["total"]["requests"] == requests


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="sends SIGINT")
@pytest.mark.usefixtures("interruptible")
def test_ctrl_c_keeps_the_responses_in_flight(serve, undisturbed, tmp_path):
    def script(seen):
        if seen.number == 10:
            client.send_signal(signal.SIGINT)
            threading.Event().wait(1)

    served = serve(script)
    overrides = [*server(served.url, "model"), *SMALL, into(tmp_path)]
    client = subprocess.Popen([*RUN, *overrides], stderr=subprocess.PIPE)
    client.communicate()
    assert (client.returncode, RunFolder(tmp_path).manifest().status) == (130, "interrupted")
    run(*overrides)
    assert (results(tmp_path), len(served.seen)) == (results(undisturbed[0]), undisturbed[1])


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="sends SIGINT")
@pytest.mark.usefixtures("interruptible")
def test_a_second_ctrl_c_gives_up_a_request_that_hangs(serve, tmp_path):
    asked, released = threading.Event(), threading.Event()

    def script(seen):
        asked.set()
        released.wait(120)
        released.set()  # a run that goes on must fail the test, not hang at every request

    overrides = [*server(serve(script).url, "model"), *SMALL, into(tmp_path)]
    with subprocess.Popen([*RUN, *overrides], stderr=subprocess.PIPE, encoding="utf-8") as client:
        try:
            asked.wait(60)
            client.send_signal(signal.SIGINT)
            assert any("in flight" in line for line in client.stderr)
            client.send_signal(signal.SIGINT)
            assert client.wait(60) == 130
        finally:
            released.set()


@pytest.mark.slow
def test_a_sweep_pays_for_each_request_once_and_stores_no_key(
    serve, undisturbed, tmp_path, monkeypatch
):
    monkeypatch.setenv("TEST_KEY", KEY)
    served = serve(lambda seen: Raw(401, f"bad {seen.authorization}"))
    small = [override for override in SMALL if override != "acquisition=one"]
    overrides = [*server(served.url, "model"), *small, "backend.api_key_env=TEST_KEY"]
    said = run(*overrides, into(tmp_path / "refused"), succeeds=False)
    assert "bad Bearer [key]" in said
    served.seen.clear()
    served.script = lambda seen: completion(seen, system_fingerprint=seen.authorization)
    sweep = (tmp_path / "sweep").as_posix()
    jobs = ("acquisition=none,one", "data.split_seed=1,2")
    said += run("-m", *overrides, *jobs, f"hydra.sweep.dir='{sweep}'")
    run(*overrides, "acquisition=one", f"responses=['{sweep}']", into(tmp_path / "later"))
    assert results(tmp_path / "later") == results(undisturbed[0])
    assert len(served.seen) == undisturbed[1]
    stored = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert any(b"TEST_KEY" in content for content in stored)
    assert not any(KEY.encode() in content for content in [said.encode(), *stored])


@pytest.mark.slow
def test_stopping_at_acceptance_saves_requests_and_decides_the_same(serve, undisturbed, tmp_path):
    known = RunFolder(undisturbed[0])
    [easy] = [q for q in known.questions() if q.question_id == known.decisions()[0].question_id]

    def script(seen):
        """Sure of one test question, and of nothing else."""
        if seen.kind != "VoteReply":
            return None
        sure = easy.text in seen.text and easy.situation in seen.text
        other = seen.text.partition(". None of these")[0][-1]
        return completion(seen, {"choice": letter_of(seen, "two") if sure else other})

    complete, saving = serve(script), serve(script)
    run(*server(complete.url, "model"), *SMALL, into(tmp_path / "a"))
    run(*server(saving.url, "model"), *SMALL, "stop_at_acceptance=true", into(tmp_path / "b"))
    assert RunFolder(tmp_path / "a").decisions() == RunFolder(tmp_path / "b").decisions()
    assert len(saving.seen) < len(complete.seen)


@pytest.mark.slow
def test_baselines_are_added_to_an_earlier_run_for_their_own_cost(serve, undisturbed, tmp_path):
    served, earlier = serve(), f"responses=['{undisturbed[0].as_posix()}']"
    run(*server(served.url, "model"), *SMALL, "backend.baselines=true", earlier, into(tmp_path))
    assert {seen.kind for seen in served.seen} == {"AnswerReply"}
    compared = RunFolder(tmp_path).metrics()["baselines"]
    assert {"model_blind", "single_vlm", "self_consistency"} <= compared.keys()


@pytest.mark.slow
def test_too_few_calibration_scenes_stop_before_any_request(serve, tmp_path):
    served = serve()
    said = run(*server(served.url, "model"), *rooms(1, 28, 1), into(tmp_path), succeeds=False)
    assert "29 are needed" in said
    assert not served.seen


@pytest.mark.slow
def test_the_probe_takes_a_profile_for_one_role(serve, tmp_path):
    served = serve(lambda seen: completion(seen, sensible(seen)))
    profiles = ["backend/profile=gemini", "backend/profile@backend.roles.critic.profile=openai"]
    said = run("task=probe", *server(served.url, "model"), *SMALL, *profiles, into(tmp_path))
    assert "5 questions need about" in said
    assert json.loads((tmp_path / "probe.json").read_bytes())["estimate"]["questions"] == 5
    assert "max_completion_tokens" in served.of("ReviewReply")[0].body
    assert "seed" not in served.of("ClaimReply")[0].body
