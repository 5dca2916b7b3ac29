import threading
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest
from PIL import Image

from tame3d.backends.http.client.halt import Halt
from tame3d.backends.http.client.monitors import TruncationMonitor
from tame3d.backends.http.client.pictures import Picture, Png
from tame3d.backends.http.client.prompts import Prompt
from tame3d.backends.http.client.usage import usage
from tame3d.backends.recording import Responses, SweepLedger
from tame3d.errors import MismatchError, RunStoppedError, Tame3DWarning
from tests.backends.http.room import QUESTION, episode, play, source_for
from tests.backends.http.scripted import DROP, HANG, TRICKLE, Raw, completion

pytestmark = pytest.mark.filterwarnings("ignore:.*busy or down")


def questions(count):
    return [QUESTION.model_copy(update={"question_id": str(index)}) for index in range(count)]


def play_many(source, responses, count):
    with (
        ThreadPoolExecutor(source.episodes_at_once) as threads,
        source.open(None, responses) as backend,
    ):
        return list(
            threads.map(lambda q: list(episode(backend, source, question=q)), questions(count))
        )


@pytest.mark.parametrize(
    "fault",
    [
        Raw(429),
        Raw(500),
        Raw(503, "<html>"),
        Raw(200, "<html>"),
        Raw(200, {"error": 1}),
        Raw(200, {"choices": [], "error": {"message": "upstream failed"}}),
        Raw(200, {"choices": [{"message": {"content": "{"}, "finish_reason": "abort"}]}),
        Raw(200, {"choices": [{"message": {"content": ""}, "finish_reason": "error"}]}),
        DROP,
        HANG,
        TRICKLE,
    ],
)
def test_a_transient_fault_is_retried_and_never_stored(serve, tmp_path, fault):
    server = serve(lambda seen: fault if seen.number == 2 else None)
    source = source_for(server, timeout_s=0.5 if fault in (HANG, TRICKLE) else 60)
    assert play(source, Responses(tmp_path)) == play(source_for(serve()))
    total = usage(tmp_path)["total"]
    assert total["requests"] == 13
    assert total["retries"] == len(server.seen) - 13 >= 1


@pytest.mark.parametrize(
    ("headers", "wait_s"),
    [
        (lambda: {"Retry-After": "30"}, 30),
        (lambda: {"retry-after-ms": "2500", "Retry-After": "3"}, 2.5),
        (lambda: {"Retry-After": formatdate(time.time() + 600, usegmt=True)}, 600),
        (lambda: {"Retry-After": "soon"}, 0),
    ],
)
def test_retry_after_is_honoured(serve, monkeypatch, headers, wait_s):
    waits_s = []
    monkeypatch.setattr(Halt, "sleep", lambda self, seconds: waits_s.append(seconds))
    play(source_for(serve(lambda seen: None if seen.number else Raw(429, [], headers()))))
    assert waits_s == [pytest.approx(wait_s, rel=0.02)]


def test_a_wait_of_hours_stops_the_run_instead(serve):
    server = serve(lambda seen: Raw(429, "quota", {"Retry-After": "86400"}))
    with pytest.raises(RunStoppedError, match=r"wait 86400 s.*quota"):
        play(source_for(server))


@pytest.mark.parametrize(
    ("status", "advice"), [(401, "api_key_env"), (403, "may use"), (404, "/v1"), (301, "base_url")]
)
def test_an_error_of_configuration_stops_every_thread_with_its_cause(serve, status, advice):
    server = serve(lambda seen: Raw(status, {"detail": "the cause"}))
    with pytest.raises(RunStoppedError, match=rf"HTTP {status}.*the cause.*{advice}"):
        play_many(source_for(server, concurrency=4), Responses(), 20)
    assert len(server.seen) <= 2 * 4  # those in flight, and their controls


def test_a_server_that_is_down_for_good_stops_the_run_which_resumes_elsewhere(serve, tmp_path):
    first = serve(lambda seen: DROP if seen.number >= 5 else None)
    with pytest.warns(Tame3DWarning, match="down"), pytest.raises(RunStoppedError, match="6 att"):
        play(source_for(first, retries=5), Responses(tmp_path))
    second, fresh = serve(), serve()
    assert play(source_for(second), Responses(tmp_path)) == play(source_for(fresh))
    assert len(second.seen) == len(fresh.seen) - 5


def test_a_url_where_nothing_listens_is_given_up_early(serve):
    server = serve()
    server.close()
    with pytest.raises(RunStoppedError, match=r"4 attempts \(ConnectError"):
        play(source_for(server))


def test_leaving_wakes_waiting_threads_and_still_records_what_arrives(serve, tmp_path):
    both_sent, left = threading.Barrier(3), threading.Event()

    def script(seen):
        both_sent.wait(30)
        if seen.number == 0:
            return Raw(429, "", {"Retry-After": "600"})
        left.wait(30)
        return None

    server = serve(script)
    source = source_for(server, concurrency=2, max_failure_share=1)
    with ThreadPoolExecutor(3) as threads:
        with source.open(None, Responses(tmp_path)) as backend:
            futures = [
                threads.submit(list, episode(backend, source, question=q)) for q in questions(3)
            ]
            both_sent.wait(30)
        left.set()
        assert all(isinstance(future.exception(30), RunStoppedError) for future in futures)
    assert len(server.seen) == 2
    assert usage(tmp_path)["total"]["requests"] == 1


def test_no_more_requests_are_in_flight_than_the_concurrency(serve):
    at_work, peaks = [], []

    def script(seen):
        at_work.append(seen)
        peaks.append(len(at_work))
        time.sleep(0.03)
        at_work.remove(seen)

    play_many(source_for(serve(script), concurrency=4, samples=1), Responses(), 5)
    assert 1 < max(peaks) <= 4


def test_a_request_cap_holds_across_resumes_and_loses_nothing(serve, tmp_path):
    server = serve()
    for cap in (10, 10, 25):
        with pytest.raises(RunStoppedError, match=f"max_requests={cap}"):
            play_many(source_for(server, max_requests=cap), Responses(tmp_path), 4)
        assert len(server.seen) == usage(tmp_path)["total"]["requests"] == cap
    play_many(source_for(server, max_requests=4 * 13), Responses(tmp_path), 4)
    assert len(server.seen) == 4 * 13


def test_responses_taken_from_another_run_do_not_count_towards_a_cap(serve, tmp_path):
    play(source_for(serve()), Responses(tmp_path / "a", "a"))
    server = serve()
    for cap in (3, 5):
        responses = Responses(tmp_path / "b", "b", [tmp_path / "a"])
        with pytest.raises(RunStoppedError, match=f"max_requests={cap}"):
            play(source_for(server, max_requests=cap), responses, rounds=2)
        assert len(server.seen) == cap


@pytest.mark.parametrize("cap", [{"max_requests": 1}, {"max_tokens_total": 1}])
def test_a_stop_does_not_lose_a_response_that_awaits_its_test_for_a_cut(serve, tmp_path, cap):
    source = source_for(server := serve(), profile={"context_check": "padding"}, **cap)
    with pytest.raises(RunStoppedError, match="reached"):
        play(source, Responses(tmp_path))
    total = usage(tmp_path)["total"]
    assert (total["choices"], total["requests"]) == (1, 2)
    assert total["prompt_tokens"] == sum(seen.tokens for seen in server.seen) + 7


def test_a_token_cap_stops_at_the_first_request_past_it(serve, tmp_path):
    server = serve()
    for _ in range(2):
        with pytest.raises(RunStoppedError, match="max_tokens_total=4000"):
            play(source_for(server, max_tokens_total=4000), Responses(tmp_path))
    tokens = [seen.tokens + 7 * seen.body.get("n", 1) for seen in server.seen]
    assert sum(tokens[:-1]) < 4000 <= sum(tokens)


def test_a_token_cap_holds_by_estimates_when_the_server_counts_nothing(serve, tmp_path):
    server = serve(lambda seen: completion(seen, usage=None))
    for _ in ("at first", "on resuming"):
        with pytest.raises(RunStoppedError, match="max_tokens_total=9000"):
            play(source_for(server, max_tokens_total=9000), Responses(tmp_path))
    assert sum(seen.tokens for seen in server.seen) == pytest.approx(9000, rel=0.4)


def test_a_cap_holds_for_the_parallel_jobs_of_a_sweep(serve, tmp_path):
    server, ledger = serve(), SweepLedger(tmp_path / "spending.json", paid_jobs=3)

    def job(seed):
        responses = Responses(tmp_path / str(seed), str(seed), ledger=ledger)
        with pytest.raises(RunStoppedError, match=r"the sweep reached backend\.max_requests=12"):
            play(source_for(server, max_requests=12), responses, seed=seed)

    for _ in ("at first", "on resuming"):
        with ThreadPoolExecutor(3) as threads:
            list(threads.map(job, range(3)))
        assert len(server.seen) == 12


def test_an_estimate_over_the_cap_stops_before_any_request(serve, tmp_path, capsys):
    server = serve()

    def check(questions, **responses):
        def sample(backend):
            list(episode(backend, source))
            return questions

        source.check_cost(None, Responses(tmp_path, **responses), sample)

    source = source_for(server)
    check(100)
    assert "about 1,500 requests" in capsys.readouterr().err
    with pytest.raises(RunStoppedError, match=r"run needs.*add backend\.max_tokens_total=\d+"):
        check(10_000)
    with pytest.raises(RunStoppedError, match="the sweep needs"):
        check(100, ledger=SweepLedger(tmp_path / "spending.json", paid_jobs=100))
    assert not server.seen
    assert usage(tmp_path) == {}
    play(source, Responses(tmp_path))
    check(10_000)  # what is recorded costs nothing
    assert "about 0 requests" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("kind", "reply", "reason"),
    [("PlanReply", "", "empty"), ("ReviewReply", {"supported": False}, "the critic")],
)
def test_too_many_failed_experts_stop_the_run_early(serve, tmp_path, kind, reply, reason):
    server = serve(lambda seen: completion(seen, reply) if seen.kind == kind else None)
    with pytest.raises(RunStoppedError, match=rf"11 of 11 .*max_failure_share=0.2.*{reason}"):
        play_many(source_for(server, concurrency=1), Responses(tmp_path), 100)
    assert len(server.seen) <= 6 * 9


def test_the_failure_share_of_a_short_run_is_judged_at_its_end(serve, tmp_path):
    server = serve(
        lambda seen: completion(seen, "") if "You are the global" in seen.system else None
    )
    with pytest.raises(RunStoppedError, match="2 of 4 experts' turns failed"):
        play_many(source_for(server, max_failure_share=0.49), Responses(tmp_path), 2)
    assert len(play_many(source_for(server, max_failure_share=0.5), Responses(tmp_path), 2)) == 2


def test_another_model_stops_the_run_and_its_responses_are_not_kept(serve, tmp_path):
    def reporting(version):
        return lambda seen: completion(seen, model=f"{seen.body['model']}-{version(seen)}")

    changing = serve(reporting(lambda seen: "old" if seen.number < 4 else "new"))
    for _ in ("mid-run", "on resuming"):
        with pytest.raises(RunStoppedError, match=r"text-new.*text-old.*no longer frozen"):
            play(source_for(changing), Responses(tmp_path / "a"))
    with pytest.raises(RunStoppedError, match="no longer frozen"):
        play(source_for(changing), Responses(tmp_path / "b", earlier=[tmp_path / "a"]), seed=1)
    play(source_for(serve(reporting(lambda seen: "old"))), Responses(tmp_path / "a"))
    assert usage(tmp_path / "a")["total"]["models"] == ["text-old", "vision-old"]


def test_a_server_that_ignores_the_models_name_gives_a_warning(serve):
    with pytest.warns(Tame3DWarning, match="but the server reports 'other'"):
        play(source_for(serve(lambda seen: completion(seen, model="other"))))


def counting(tokens):
    return lambda seen: completion(seen, usage={"prompt_tokens": tokens(seen)})


@pytest.mark.parametrize(
    ("tokens", "check"),
    [
        (lambda seen: min(seen.tokens, 300), "usage"),
        (lambda seen: min(seen.tokens, 4096), "usage"),
        (lambda seen: min(seen.tokens, 2047), "usage"),
        (lambda seen: min(seen.tokens, 2050), "usage"),
        (lambda seen: min(seen.tokens, 3000), "padding"),
    ],
)
def test_a_prompt_that_is_silently_cut_stops_the_run_unrecorded(serve, tmp_path, tokens, check):
    server = serve(counting(tokens))
    with pytest.raises(RunStoppedError, match="silently cuts prompts"):
        play(source_for(server, profile={"context_check": check}), Responses(tmp_path))
    assert usage(tmp_path) == {}
    assert not play(source_for(server, profile={"context_check": "none"}))[0].failures


def test_any_count_that_stays_put_while_prompts_differ_stops_the_run(serve):
    source = source_for(serve(counting(lambda seen: min(seen.tokens, 3000))))
    with source.open(None, Responses()) as backend:
        list(episode(backend, source))
        longer = QUESTION.model_copy(update={"text": "How many chairs are there in this room?"})
        with pytest.raises(RunStoppedError, match="silently cuts prompts: it counted 3000"):
            list(episode(backend, source, question=longer))


def test_fewer_words_beside_a_larger_picture_are_tested_for_a_cut_too():
    def prompt(words, side_px):
        return Prompt(
            "", (Picture("", Png.from_image(Image.new("RGB", (side_px, side_px)))),), "a " * words
        )

    endpoint = source_for(None, profile={"context_check": "padding"}).endpoints()["global"]
    monitor = TruncationMonitor()
    monitor.check(endpoint, prompt(500, 8), 900, lambda padded: 900 + 128)
    monitor.check(endpoint, prompt(400, 8), 800, lambda padded: pytest.fail("already cleared"))
    with pytest.raises(RunStoppedError, match="silently cuts"):
        monitor.check(endpoint, prompt(400, 16), 1100, lambda padded: 1100)


def test_a_count_that_only_looks_like_a_context_size_costs_one_request(serve):
    server = serve(counting(lambda seen: 4096 if seen.number == 0 else seen.tokens))
    assert not play(source_for(server))[0].failures
    assert len(server.seen) == 13 + 1


def test_a_replay_needs_no_server_or_key_and_fails_on_a_missing_record(serve, tmp_path):
    played = play(source_for(serve()), Responses(tmp_path / "a"), rounds=2)
    source = source_for(None, api_key_env="TAME3D_UNSET_KEY")
    assert play(source, Responses(tmp_path / "b", "", [tmp_path / "a"], True), rounds=2) == played
    assert usage(tmp_path / "b") == usage(tmp_path / "a")
    with pytest.raises(MismatchError, match="has no response"):
        play(source, Responses(tmp_path / "c", "", [tmp_path / "a"], True), rounds=3)


def test_usage_is_per_role_and_the_same_in_any_order_of_lines(serve, tmp_path):
    server = serve()
    play(source_for(server), Responses(tmp_path))
    spent = usage(tmp_path)
    requests = {role: each["requests"] for role, each in spent["roles"].items()}
    assert requests == {"critic": 2, "egocentric": 5, "global": 5, "manager": 1}
    assert spent["total"]["prompt_tokens"] == sum(seen.tokens for seen in server.seen)
    assert spent["total"]["latency_s"]["mean"] > 0
    path = tmp_path / "room.jsonl"
    path.write_bytes(b"".join(reversed(path.read_bytes().splitlines(keepends=True))))
    assert usage(tmp_path) == spent
