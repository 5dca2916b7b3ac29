"""No single request blocks a run for good, and a stop names its true cause."""

import pytest

from tame3d.backends.http.client.halt import Halt
from tame3d.backends.http.client.usage import usage
from tame3d.backends.recording import Responses
from tame3d.errors import RunStoppedError, Tame3DWarning
from tests.backends.http.room import play, source_for
from tests.backends.http.scripted import DROP, Raw, completion, sensible

pytestmark = [
    pytest.mark.filterwarnings("ignore:.*busy or down"),
    pytest.mark.filterwarnings("ignore:the server failed on some"),
]


def failing_the_global_expert(fault):
    return lambda seen: fault if "You are the global" in seen.system else None


@pytest.mark.parametrize(
    ("fault", "counted_as"),
    [
        (Raw(400, {"error": {"code": "data_inspection_failed"}}), "refused_or_empty"),
        (Raw(400, {"error": {"code": "1301", "message": "unsafe"}}), "server_faults"),
        (Raw(403, "your input was flagged"), "server_faults"),
        (Raw(429, "Request too large for tokens per min"), "server_faults"),
        (Raw(500, "the runner crashed"), "server_faults"),
        (Raw(503), "server_faults"),
        (Raw(200, {"choices": [{"finish_reason": "error"}]}), "server_faults"),
        (DROP, "server_faults"),
    ],
)
def test_a_prompt_that_always_fails_is_a_counted_failure(serve, tmp_path, fault, counted_as):
    server = serve(failing_the_global_expert(fault))
    source = source_for(server, max_failure_share=0.5, retries=2, samples=1)
    [played] = play(source, Responses(tmp_path))
    assert list(played.failures) == ["global"]
    assert usage(tmp_path)["roles"]["global"][counted_as] == 3


@pytest.mark.parametrize("retries", [0, 10])
@pytest.mark.parametrize("number", [0, 3], ids=["the first request", "a ballot with n"])
def test_a_seed_that_breaks_the_server_is_replaced_and_replayed(serve, tmp_path, number, retries):
    def script(seen):
        bad = server.seen[number].body["seed"] if seen.number >= number else None
        return Raw(500, "does not match the format") if seen.body["seed"] == bad else None

    server = serve(script)
    with pytest.warns(Tame3DWarning, match="failed on some requests"):
        played = play(source_for(server, retries=retries), Responses(tmp_path / "a"))
    assert not played[0].failures
    assert not any("could not be used" in seen.text for seen in server.seen)
    replaying = Responses(tmp_path / "b", earlier=[tmp_path / "a"], replaying=True)
    assert play(source_for(None), replaying) == played


def test_an_outage_that_ends_just_before_a_control_changes_no_result(serve):
    server = serve(lambda seen: Raw(500) if seen.number < 6 else None)
    assert play(source_for(server)) == play(source_for(serve()))


def test_many_such_failures_stop_the_run_and_are_asked_again_once_it_is_fixed(serve, tmp_path):
    short = serve(failing_the_global_expert(Raw(400, "exceeds the context size")))
    with pytest.raises(RunStoppedError, match=r"1 of 2 .*context size.*Serve a longer context"):
        play(source_for(short), Responses(tmp_path / "a"))
    fixed = play(source_for(serve()), Responses(tmp_path / "a"))
    assert fixed == play(source_for(serve()))
    replaying = Responses(tmp_path / "b", earlier=[tmp_path / "a"], replaying=True)
    assert play(source_for(None), replaying) == fixed


@pytest.mark.parametrize("finish_reason", [None, "stop"])
def test_a_reply_ended_for_repeating_itself_is_unusable_under_a_token_cap(serve, finish_reason):
    def script(seen):
        if seen.number == 0:
            nothing = {"prompt_tokens": 0, "completion_tokens": 0}
            return completion(
                seen, '{"reasoning": "a a', finish_reason=finish_reason, usage=nothing
            )
        return None

    assert not play(source_for(serve(script), max_tokens_total=10**9))[0].failures


GEMINI = "You exceeded your current quota, please check your plan and billing details."


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (Raw(429, {"error": {"code": "insufficient_quota"}}), "used up .insufficient_quota"),
        (Raw(429, [{"message": GEMINI * 9, "quotaId": "RequestsPerDayPerProject"}]), "up .PerDay"),
        (Raw(402, "pay"), "quota or credit is used up"),
        (Raw(400, [{"error": {"message": "API key not valid"}}]), "api_key_env"),
    ],
)
def test_what_no_retry_fixes_stops_at_once_with_its_cause(serve, fault, cause):
    server = serve(lambda seen: fault)
    with pytest.raises(RunStoppedError, match=cause):
        play(source_for(server))
    assert len(server.seen) <= 2


@pytest.mark.parametrize(
    ("body", "wait_s"),
    [
        ([{"error": {"message": GEMINI, "details": [{"retryDelay": "37s"}]}}], 37),
        ("Rate limit reached. Please try again in 1m2.5s.", 62.5),
        ("Please try again in 250ms", 0.25),
        ("Please retry after 6 seconds.", 6),
        ({"code": "insufficient_quota", "message": "Please try again in 20s"}, 20),
        ({"code": "insufficient_quota", "message": "Tokens per minute exceeded"}, 0),
        ("Limit of tokens per day reached. Please try again in 2m", 120),
    ],
)
def test_a_wait_in_the_body_is_honoured(serve, monkeypatch, body, wait_s):
    waits_s = []
    monkeypatch.setattr(Halt, "sleep", lambda self, seconds: waits_s.append(seconds))
    play(source_for(serve(lambda seen: None if seen.number else Raw(429, body)), samples=1))
    assert waits_s == [wait_s]


def test_a_rate_limit_is_never_taken_for_a_failed_reply(serve):
    server = serve(failing_the_global_expert(Raw(429, "slow down")))
    with pytest.raises(RunStoppedError, match=r"slow down.*lower backend\.concurrency"):
        play(source_for(server, retries=2))


def test_a_model_that_thinks_by_default_and_whose_thoughts_count_as_prompt_runs(serve):
    def ollama(seen):
        finished = seen.body["max_tokens"] > 300
        reply = completion(seen, sensible(seen) if finished else "")
        reply["choices"][0]["message"]["reasoning"] = "Let me see."
        reply["choices"][0]["finish_reason"] = "stop" if finished else "length"
        reply["usage"]["prompt_tokens"] += 300 * finished
        return reply

    profile = {"max_n": 1, "context_check": "padding"}
    with pytest.warns(Tame3DWarning, match="reasoning_tokens"):
        played = play(source_for(serve(ollama), profile=profile))
    assert played == play(source_for(serve()))
