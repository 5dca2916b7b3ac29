import json
import math
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from tame3d import Room
from tame3d.agents.episode import Episode
from tame3d.backends.http.client.usage import usage
from tame3d.backends.hybrid.source import HybridSource
from tame3d.backends.offline.source import OfflineSource
from tame3d.backends.recording import Responses
from tame3d.errors import RunStoppedError
from tame3d.geometry.photograph import Intrinsics, Photograph
from tame3d.geometry.scene import Scene, SceneObject
from tame3d.pipeline.config import Agents
from tame3d.pipeline.rollout import scores_of
from tame3d.records.combining import combine
from tame3d.records.scores import Scores, texts
from tame3d.records.trajectory import Trajectory
from tests.backends.http.room import QUESTION, SCENE, play, policy_for
from tests.backends.http.scripted import PLAN, Raw, completion
from tests.helpers import KITCHEN

# Every look shows another lamp.
RING = Scene(
    "room",
    tuple(
        SceneObject(str(i), "lamp", (3 * math.cos(i / 4), 3 * math.sin(i / 4), 1), (0.3,) * 3)
        for i in range(25)
    ),
)


def hybrid(server, **settings):
    return HybridSource(base_url=server and server.url, vision_model="vision", **settings)


def asking(text, **changes):
    return QUESTION.model_copy(update={"text": text, **changes})


def saying(*answers):
    """A server with no log-probabilities, which gives this many choices whatever `n` is."""

    def script(seen):
        if seen.kind == "BareAnswerReply":
            return completion(seen, *({"answer": answer} for answer in answers))
        return None

    return script


def with_logprobs(seen):
    reply = completion(seen, {"answer": "two"})
    chances = {"two": 0.6, "three": 0.25, "Two": 0.1, "thr": 0.02}
    top = [{"token": word, "logprob": math.log(p)} for word, p in chances.items()]
    tokens = [{"token": '{"answer": "', "logprob": -1}, top[0] | {"top_logprobs": top}]
    reply["choices"][0]["logprobs"] = {"content": [*tokens, {"token": '"}', "logprob": -1}]}
    return reply


def plainly_with_logprobs(seen):
    reply = completion(seen, "<think>hm</think>Two.")
    top = [{"token": "Two", "logprob": math.log(0.6)}, {"token": "One", "logprob": math.log(0.3)}]
    tokens = [{"token": "<think>hm</think>", "logprob": -9}, top[0] | {"top_logprobs": top}]
    reply["choices"][0]["logprobs"] = {"content": [*tokens, {"token": ".", "logprob": -1}]}
    return reply


def rejecting_logprobs(seen):
    time.sleep(0.05)
    return Raw(400, "unknown field") if "logprobs" in seen.body else None


def model_scores(played):
    listed = set(range(len(played.candidates) - 1)) - set(played.unlisted["model"])
    return {played.candidates[i]: played.scores["model"][i] for i in listed}


@pytest.mark.parametrize(
    ("script", "form", "expected"),
    [
        (with_logprobs, "logprobs", {"2": 0.7, "3": 0.25}),
        (saying("two", "2", "Two.", "three"), "samples", {"2": 3.25 / 4.75, "3": 1.25 / 4.75}),
        (plainly_with_logprobs, "logprobs", {"2": 0.6, "1": 0.3}),
        (lambda seen: completion(seen, "2", "**two**"), "samples", {"2": 0.9}),
    ],
)
def test_the_model_is_scored_by_the_best_that_the_server_offers(serve, script, form, expected):
    server = serve(script)
    [played] = play(hybrid(server))
    assert played.forms == {"model": form}
    assert model_scores(played) == pytest.approx(expected)
    assert len(server.seen) == 1


def test_a_server_that_ignores_both_fields_gives_its_likeliest_answer(serve, tmp_path):
    server = serve(lambda seen: completion(seen, "two" if seen.body["temperature"] < 1 else "six"))
    rounds = play(hybrid(server), Responses(tmp_path), rounds=2, scene=RING)
    assert all(each.forms == {"model": "answer"} for each in rounds)
    assert all(model_scores(each) == {"2": 1} for each in rounds)
    assert len(server.seen) == usage(tmp_path)["total"]["requests"] == 1 + 2


def test_questions_that_start_together_test_the_servers_fields_once(serve, tmp_path):
    source = hybrid(server := serve(rejecting_logprobs))
    with source.open(None, Responses(tmp_path)) as backend, ThreadPoolExecutor(4) as threads:
        episodes = [Episode(SCENE, QUESTION, backend, policy_for(source), i) for i in range(4)]
        list(threads.map(list, episodes))
    assert len(server.seen) == usage(tmp_path)["total"]["requests"] == 2 + 4


def test_a_rooms_questions_share_the_tests_of_its_server_and_one_cap(serve):
    server = serve(rejecting_logprobs)
    source = hybrid(server, profile={"context_check": "padding"}, max_requests=5)
    room = Room(KITCHEN, agents=Agents(backend=source, acquisition={"budget": 0}))
    room.ask("Is there a fridge?")
    assert len(server.seen) == 4  # two rejections, the answer, and its padded copy
    room.ask("Is there a stove?")
    with pytest.raises(RunStoppedError, match="max_requests=5"):
        room.ask("Is there a sink?")
    assert len(server.seen) == 5


def test_the_models_remark_explains_only_an_answer_that_it_gave(serve):
    agents = Agents(backend=hybrid(serve(saying("steel", "steel"))), acquisition={"budget": 0})
    reply = Room(KITCHEN, agents=agents).ask("Is there a fridge?")

    def explain(answer):
        decision = reply.decision.model_copy(update={"forced_answer": answer})
        return replace(reply, decision=decision).explanation

    assert "the model answered" in explain("steel")
    assert explain("no") == ""


def test_rejected_fields_are_dropped_once_and_the_run_replays(serve, tmp_path):
    server = serve(lambda s: Raw(400, "unknown") if {"n", "logprobs"} & s.body.keys() else None)
    played = play(hybrid(server), Responses(tmp_path / "a"), rounds=3, scene=RING)
    assert (len(server.seen), len(server.answered)) == (6, 3)
    assert played[-1].forms == {"model": "answer"}
    replaying = Responses(tmp_path / "b", earlier=[tmp_path / "a"], replaying=True)
    assert play(hybrid(None), replaying, rounds=3, scene=RING) == played


def test_a_server_that_changes_its_scoring_stops_the_run(serve, tmp_path):
    play(hybrid(serve(with_logprobs)), Responses(tmp_path))
    with pytest.raises(RunStoppedError, match="scored by logprobs, but would now be scored by ans"):
        play(hybrid(serve(saying("two"))), Responses(earlier=[tmp_path]), seed=1)
    with pytest.raises(RunStoppedError, match="gives no log-probabilities"):
        play(hybrid(serve(saying("two")), scoring="logprobs"))


def test_samples_are_topped_up_on_a_server_without_n(serve):
    server = serve(saying("two"))
    [played] = play(hybrid(server, scoring="samples"))
    assert played.forms == {"model": "samples"}
    assert len({seen.body["seed"] for seen in server.seen}) == 4


def test_the_model_is_fused_exactly_as_an_outside_expert_would_be(serve):
    def scores(source):
        rounds = play(source, rounds=2)
        trajectory = Trajectory(question_id="q", scene_id="room", rounds=rounds)
        return scores_of([trajectory], policy_for(source, rounds=2))

    labels, bare = texts([[["a dozen", "<OTHER>"]]]), np.array([[[[1.0, 0.0]]]])
    outside = Scores.from_arrays(["model"], ["q"], ["room"], labels, bare)
    outside = replace(outside, forms={"model": "answer"})
    expected = combine(scores(OfflineSource()), [outside], "plain")
    joined = scores(hybrid(serve(saying("a dozen"))))
    assert (joined.experts, joined.forms) == (expected.experts, expected.forms)
    for name, array in expected.arrays().items():
        assert np.array_equal(getattr(joined, name), array), name


def test_the_request_does_not_depend_on_the_offline_result(serve, monkeypatch):
    server = serve()
    [first] = play(hybrid(server))
    other = replace(first.evidence["global"], result="9")
    for module in ("episode", "critic"):
        monkeypatch.setattr(f"tame3d.agents.{module}.execute", lambda *_: other)
    [second] = play(hybrid(server))
    assert second.evidence["global"].result == "9"
    assert server.seen[0].body == server.seen[1].body
    assert "program" not in server.seen[0].text + server.seen[0].system


def test_three_requests_are_the_most_and_the_last_is_kept_for_the_last_look(serve):
    server = serve()
    play(hybrid(server), rounds=5, scene=RING)
    assert [len(seen.image_urls) for seen in server.seen] == [2, 3, 6]


def test_in_an_explored_room_the_model_sees_only_what_the_looks_have_shown(serve):
    def requests(scene):
        server = serve()
        source = hybrid(server)
        policy = replace(policy_for(source, rounds=3), explored=True)
        with source.open(None, Responses()) as backend:
            list(Episode(scene, QUESTION, backend, policy, 0))
        return server.seen

    first, *_, last = requests(SCENE)
    assert first.body == requests(Scene("room", SCENE.objects[:2]))[0].body
    assert "piano" in last.text
    assert last.image_urls[-1] != first.image_urls[-1]


def test_a_photograph_is_sent_once_and_says_where_it_was_taken(serve):
    # Taken from 1 m to the observer's right, facing the same way.
    camera_to_world = np.array([[1, 0, 0, 1], [0, 0, 1, 0], [0, -1, 0, 1], [0, 0, 0, 1.0]])
    lens = Intrinsics((30, 30), (32, 24), (64, 48))
    color, depth_m = Image.new("RGB", (64, 48), "green"), np.full((48, 64), 2.4, np.float32)
    photograph = Photograph("0", camera_to_world, lens, lens, color.copy, depth_m.copy)
    server = serve()
    play(hybrid(server), rounds=2, scene=replace(SCENE, photographs=(photograph,)))
    [seen] = server.seen
    assert (
        "photograph, taken from 1 m to the observer's right and 0 m ahead, towards 12" in seen.text
    )
    assert seen.images[0].getpixel((0, 0)) == color.getpixel((0, 0))


def test_a_look_that_shows_nothing_new_costs_nothing(serve):
    server = serve()
    rounds = play(hybrid(server), rounds=3, scene=Scene("room", SCENE.objects[:2]))
    assert len(server.seen) == 1
    assert model_scores(rounds[0]) == model_scores(rounds[2])


@pytest.mark.parametrize("reply", ["I cannot say.", {"answer": ""}, {"answer": "word " * 50}])
def test_unusable_replies_count_towards_the_three(serve, reply):
    server = serve(lambda seen: completion(seen, reply))
    rounds = play(hybrid(server, scoring="answer"), rounds=3, scene=RING)
    assert len(server.seen) == 3
    assert all(list(played.failures) == ["model"] for played in rounds)
    assert "could not be used" in server.seen[1].text


def test_an_earlier_answer_stands_when_a_later_request_fails(serve):
    server = serve(lambda seen: completion(seen, "" if seen.number else {"answer": "two"}))
    *_, last = play(hybrid(server, scoring="answer"), rounds=3, scene=RING)
    assert (model_scores(last), last.failures) == ({"2": 1}, {})


def test_the_model_answers_within_a_questions_options(serve):
    question = asking("How many chairs are there?", options=("1", "2"))
    [played] = play(hybrid(serve(saying("two", "seven"))), question=question)
    assert played.candidates == ["1", "2", "<OTHER>"]
    assert list(model_scores(played)) == ["2"]


def test_the_model_plans_only_what_the_grammar_cannot_read(serve):
    server = serve()
    play(hybrid(server), rounds=3)
    assert not server.of("PlanReply")
    server.seen.clear()
    french = asking("Combien de chaises y a-t-il ?")
    *_, last = play(hybrid(server), rounds=3, question=french)
    assert [seen.kind for seen in server.seen] == ["PlanReply", *["BareAnswerReply"] * 2]
    assert (last.withheld, last.evidence["global"].result) == (None, "2")
    assert last.candidates[np.argmax(last.scores["global"])] == "2"
    assert play(hybrid(server, manager="offline"), question=french)[0].withheld


@pytest.mark.parametrize("program", ["rm -rf", [{"op": "count", "id": "a", "source": "a"}]])
def test_a_bad_plan_is_not_repaired_and_the_question_stays_withheld(serve, program):
    plan = json.dumps(PLAN | {"global_program": program})
    server = serve(lambda seen: completion(seen, plan) if seen.kind == "PlanReply" else None)
    [played] = play(hybrid(server), question=asking("Combien de chaises y a-t-il ?"))
    assert len(server.of("PlanReply")) == 1
    assert played.withheld


def test_a_question_that_lacks_its_pose_costs_nothing(serve):
    server = serve()
    [played] = play(hybrid(server), question=asking("What is on my left?", pose=None))
    assert "no pose" in played.withheld
    assert not server.seen


def test_another_runs_offline_votes_are_not_taken_over(serve, tmp_path):
    server = serve()
    play(hybrid(server), Responses(tmp_path / "a", "a"))
    play(hybrid(server), Responses(tmp_path / "b", "b", [tmp_path / "a"]))
    assert len(server.seen) == 1
    lines = (tmp_path / "b/offline/room.jsonl").read_text(encoding="utf-8").splitlines()
    assert {json.loads(line)["config_hash"] for line in lines} == {"b"}


@pytest.mark.parametrize(
    "change",
    [{"scoring": "answer"}, {"model_samples": 8}, {"folds": 2}, {"text_model": "other"}],
)
def test_the_fingerprint_covers_both_parts(change):
    assert hybrid(None, **change).fingerprint() != hybrid(None).fingerprint()
