import json
import math

import pytest

from tame3d.backends.http.client.logprobs import (
    answer_probabilities,
    letter_probabilities,
    normalise_over,
)
from tame3d.backends.recording import Responses
from tame3d.errors import RunStoppedError
from tests.backends.http.room import play, source_for
from tests.backends.http.scripted import completion, logprobs, sensible


def token(text, **alternatives):
    top = [{"token": other, "logprob": math.log(p)} for other, p in alternatives.items()]
    return {"token": text, "logprob": math.log(0.05), "top_logprobs": top}


@pytest.mark.parametrize(
    ("tokens", "expected"),
    [
        ([token('{"choice": "'), token("B", A=0.2, B=0.7, Both=0.1), token('"}')], (0.2, 0.7)),
        (
            [token('{"choice":'), token('"B', **{'"A': 0.2, '"B': 0.7, "A": 0.1}), token('"')],
            (0.2, 0.7),
        ),
        ([token('{"choice": "'), token('B"}', **{'A"}': 0.1, "A": 0.1, 'B"}': 0.7})], (0.2, 0.7)),
        ([token('{"choice": "'), token("B", A=0.9), token('"}')], (0.9, 0.05)),
        (
            [
                *(token('<think>{"choice": "'), token("A", A=0.99), token('"}</think>')),
                *(token('{"choice": "'), token("B", A=0.2, B=0.7), token('"}')),
            ],
            (0.2, 0.7),
        ),
    ],
    ids=["alone", "after a quote", "before a quote", "not among the top", "after thoughts"],
)
def test_the_letters_are_read_from_the_token_that_holds_the_choice(tokens, expected):
    assert letter_probabilities(tokens) == pytest.approx(dict(zip("AB", expected, strict=True)))


@pytest.mark.parametrize("shift", [25.0, 1000.0])
def test_raw_logits_get_a_softmax(shift):
    chosen = token("B", A=0.2, B=0.8)
    for each in (chosen, *chosen["top_logprobs"]):
        each["logprob"] += shift
    letters = letter_probabilities([token('{"choice": "'), chosen, token('"}')])
    assert letters == pytest.approx({"A": 0.2, "B": 0.8})


def test_an_answers_probability_is_the_product_over_its_tokens():
    first, second = token("trash", trash=0.5, sink=0.3), token(" can", **{" can": 0.8})
    probability, words = answer_probabilities([token('{"answer": "'), first, second, token('"}')])
    assert probability == pytest.approx(0.4)
    assert words == pytest.approx({"trash": 0.5, "sink": 0.3})
    speculative = {"token": '{"answer": "sink"}', "logprob": 0.0, "top_logprobs": []}
    assert answer_probabilities([speculative]) == answer_probabilities([]) == (None, {})


def test_a_masked_or_unlisted_letter_is_unlikely_but_not_impossible():
    chosen = token("B", B=0.3, Z=0.5)
    chosen["top_logprobs"].append({"token": "A", "logprob": -9999})
    letters = normalise_over(
        letter_probabilities([token('{"choice": "'), chosen, token('"}')]), "ABC"
    )
    assert 0 < letters["A"] == letters["C"] < 1e-5
    assert sum(letters.values()) == pytest.approx(1)


def test_a_round_takes_eleven_requests_gives_the_servers_probabilities_and_replays(serve, tmp_path):
    server = serve()
    [played] = play(source_for(server, scoring="logprobs"), Responses(tmp_path / "a"))
    assert played.scores["global"] == pytest.approx([0.05, 0.85, 0.05, 0.05])
    assert len(server.seen) == 11
    assert {"logprobs" in seen.body for seen in server.of("ClaimReply")} == {False}
    replaying = Responses(tmp_path / "b", earlier=[tmp_path / "a"], replaying=True)
    assert play(source_for(None, scoring="logprobs"), replaying) == [played]


def without_logprobs(seen):
    return completion(seen, json.dumps(sensible(seen)))


def speculating(seen):
    reply = completion(seen)
    if seen.kind == "VoteReply":
        reply["choices"][0]["logprobs"] = logprobs(sensible(seen)["choice"], {})
    return reply


@pytest.mark.parametrize("script", [without_logprobs, speculating])
def test_a_server_that_gives_none_stops_the_run_which_resumes_unchanged(serve, tmp_path, script):
    with pytest.raises(RunStoppedError, match="gives no log-probabilities"):
        play(source_for(serve(script), scoring="logprobs"), Responses(tmp_path))
    working = source_for(serve(), scoring="logprobs")
    assert play(working, Responses(tmp_path)) == play(working)


def test_one_reply_without_them_is_asked_for_again(serve):
    server = serve(lambda seen: without_logprobs(seen) if seen.number == 6 else None)
    source = source_for(server, scoring="logprobs", profile={"context_check": "none"})
    assert not play(source)[0].failures
    assert len(server.of("VoteReply")) == 6 + 1
