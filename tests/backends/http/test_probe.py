import json

import pytest

from tame3d.backends.http.probe.run import probe
from tame3d.backends.recording import Responses
from tests.backends.http.room import QUESTION, SCENE, episode, play, policy_for, source_for
from tests.backends.http.scripted import Raw, completion, sensible


def probed(server, question=QUESTION, rounds=3, **settings):
    source = source_for(server, text_model="vision", **settings)

    def estimate_cost(measured):
        def sample(backend):
            list(episode(backend, measured, rounds))
            return 100

        return measured.estimate_cost(None, Responses(), sample)

    policy = policy_for(source, rounds)
    return probe(source, sample=(SCENE, question), policy=policy, estimate_cost=estimate_cost)


@pytest.mark.parametrize(
    ("script", "scoring"),
    [
        (lambda seen: None, "samples"),
        (lambda s: completion(s, sensible(s)), "samples"),
        (lambda seen: None, "logprobs"),
    ],
)
def test_a_few_requests_estimate_what_the_run_needs(serve, script, scoring):
    server, real = serve(script), serve(script)
    report = json.loads(json.dumps(probed(server, scoring=scoring)))
    assert report["ok"]
    assert len(server.seen) < 30
    play(source_for(real, scoring=scoring, profile={"context_check": "none"}), rounds=3)
    assert report["estimate"]["requests"] == pytest.approx(100 * len(real.seen), rel=0.25)
    tokens = 100 * sum(seen.tokens for seen in real.seen)
    assert report["estimate"]["tokens"] == pytest.approx(tokens, rel=0.35)


def test_a_good_server_gives_no_warning(serve):
    assert probed(serve())["warnings"] == []


def on(kind, reply):
    return lambda seen: completion(seen, reply(seen)) if seen.kind == kind else None


@pytest.mark.filterwarnings("ignore:asked for the model")
@pytest.mark.parametrize(
    ("script", "check", "ok"),
    [
        (on("_Word", lambda seen: {"word": "same"}), "diversity", True),
        (on("_Word", lambda seen: {"word": str(seen.number)}), "seed", True),
        (lambda s: Raw(400, "no n") if "n" in s.body else None, "n", True),
        (lambda s: completion(s, "Apple.") if "fruit" in s.text else None, "schema", True),
        (lambda s: completion(s, model="other"), "model", True),
        (on("_TwoColors", lambda seen: {"first": "red", "second": "red"}), "two_images", True),
        (lambda s: Raw(400, "one only") if len(s.image_urls) > 1 else None, "two_images", False),
        (lambda s: Raw(400, "two only") if len(s.image_urls) > 2 else None, "round", False),
        (on("_OneColor", lambda seen: {"color": "white"}), "image", False),
        (lambda s: Raw(404, "no such model"), "model", False),
        (lambda s: completion(s, "", finish_reason="length"), "model", False),
        (on("PlanReply", lambda seen: "I cannot plan."), "round", False),
        (lambda s: completion(s, usage={"prompt_tokens": min(s.tokens, 3000)}), "round", False),
    ],
)
def test_the_probe_says_what_is_wrong(serve, script, check, ok):
    report = probed(serve(script))
    assert any(warning.startswith(f"{check}: ") for warning in report["warnings"])
    assert report["ok"] is ok
    assert (report["estimate"] is not None) is ok


@pytest.mark.parametrize(
    "script",
    [
        lambda s: completion(s, json.dumps(sensible(s))),
        lambda s: Raw(400, 'Unknown name "logprobs"') if "logprobs" in s.body else None,
    ],
)
def test_a_server_without_log_probabilities_fails_the_probe(serve, script):
    report = probed(serve(script), scoring="logprobs")
    assert not report["ok"]
    assert "backend.scoring=samples" in report["warnings"][-1]


@pytest.mark.parametrize("least", [2, 20])
def test_a_server_that_refuses_a_tiny_token_limit_passes(serve, least):
    def script(seen):
        return Raw(400, "output limit was reached") if seen.body["max_tokens"] < least else None

    assert probed(serve(script))["warnings"] == []


def test_a_question_that_needs_a_pose_and_has_none_fails_the_probe_with_that_cause(serve):
    question = QUESTION.model_copy(update={"text": "What is on my left?", "pose": None})
    report = probed(serve(), question, rounds=1, manager="offline")
    assert "no pose" in report["warnings"][-1]


def test_the_probe_tries_the_baselines_too(serve):
    limited = serve(lambda seen: Raw(400, "three only") if len(seen.image_urls) > 3 else None)
    assert probed(limited)["ok"]
    assert not probed(limited, baselines=True)["ok"]
    [warning] = probed(serve(on("AnswerReply", lambda seen: "")), baselines=True)["warnings"]
    assert "no usable answer from model_blind" in warning
