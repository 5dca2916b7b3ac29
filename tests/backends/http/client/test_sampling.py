import pytest
from hypothesis import given
from hypothesis import strategies as st

from tame3d.backends.http.client.settings import Sampling
from tame3d.backends.http.client.usage import usage
from tame3d.backends.http.roles.ballot import make_ballots
from tame3d.backends.recording import Responses
from tame3d.errors import RunStoppedError, Tame3DWarning
from tests.backends.http.room import play, source_for
from tests.backends.http.scripted import PLAN, Raw, completion, letter_of, sensible


def votes(scores, samples=8):
    return [round(score * (samples + 0.25 * len(scores)) - 0.25) for score in scores]


def ignoring_n(seen):
    return completion(seen, sensible(seen))


def rejecting_n(seen):
    return Raw(400, [{"error": {"message": "candidate count"}}]) if "n" in seen.body else None


def overdoing_n(seen):
    return completion(seen, *(sensible(seen, index) for index in range(11)))


@pytest.mark.parametrize("script", [ignoring_n, rejecting_n, overdoing_n])
def test_the_votes_are_the_same_whatever_the_server_does_with_n(serve, script):
    [expected] = play(source_for(serve(), sampling={"rotations": 1}))
    [played] = play(source_for(serve(script), sampling={"rotations": 1}))
    assert played.scores == expected.scores
    assert sum(votes(played.scores["global"])) == 8


@pytest.mark.parametrize("script", [ignoring_n, rejecting_n])
def test_each_topped_up_choice_has_its_own_seed(serve, script):
    server = serve(script)
    play(source_for(server))
    seeds = [seen.body["seed"] for seen in server.answered if seen.kind == "VoteReply"]
    assert len(seeds) == len(set(seeds)) == 16


def test_a_rejection_of_n_is_learned_once_for_each_expert_and_is_replayed(serve, tmp_path):
    server = serve(rejecting_n)
    played = play(source_for(server), Responses(tmp_path / "a"), rounds=2)
    assert sum("n" in seen.body for seen in server.seen) == 2
    assert usage(tmp_path / "a")["total"]["requests"] == len(server.seen)
    replaying = Responses(tmp_path / "b", earlier=[tmp_path / "a"], replaying=True)
    assert play(source_for(None), replaying, rounds=2) == played


def test_a_model_that_always_picks_one_letter_gets_flat_scores(serve):
    server = serve(lambda s: completion(s, {"choice": "B"}) if s.kind == "VoteReply" else None)
    with pytest.warns(Tame3DWarning) as caught:
        played = play(source_for(server), rounds=2)[0]
    assert any("goes to the letter B" in str(warning.message) for warning in caught)
    assert votes(played.scores["global"]) == [2, 2, 2, 2]
    assert not played.failures


@pytest.mark.parametrize("samples", [4, 8])
def test_a_run_in_which_every_ballot_is_unanimous_says_so(serve, samples):
    def greedy(seen):
        if seen.kind == "VoteReply":
            return completion(seen, *[{"choice": letter_of(seen, "two")}] * seen.body.get("n", 1))
        return None

    with pytest.warns(Tame3DWarning, match="expert is unanimous.*greedy"):
        play(source_for(serve(greedy), samples=samples), rounds=2)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scoring", ["samples", "logprobs"])
def test_a_good_server_gives_no_warning_from_a_run(serve, scoring):
    assert len(play(source_for(serve(), scoring=scoring), rounds=3)) == 3


def test_a_letter_is_mapped_back_to_its_label_in_every_rotation(serve):
    def script(seen):
        return (
            completion(seen, {"choice": letter_of(seen, "three")})
            if seen.kind == "VoteReply"
            else None
        )

    [played] = play(source_for(serve(script)))
    assert votes(played.scores["egocentric"]) == [0, 0, 8, 0]


@given(st.integers(1, 26), st.integers(1, 64), st.integers(1, 30), st.integers(0, 2**63))
def test_ballots_are_distinct_orders_that_share_out_every_sample(labels, samples, rotations, seed):
    made = make_ballots(labels, "samples", samples, Sampling(rotations=rotations), seed)
    indices = [b.first_sample + offset for b in made for offset in range(b.samples)]
    assert indices == list(range(samples))
    assert all(sorted(b.labels.values()) == list(range(labels)) for b in made)
    assert len({b.labels["A"] for b in made}) == len(made) == min(labels, samples, rotations)


def test_sampling_settings_are_sent_so_that_a_greedy_default_does_not_apply(serve):
    server = serve()
    play(source_for(server, profile={"extra_body": {"top_k": -1}}))
    sent = {
        (s.body["temperature"], s.body["top_p"], s.body["top_k"]) for s in server.of("VoteReply")
    }
    assert sent == {(1.0, 1.0, -1)}


def test_a_profile_omits_and_renames_the_fields_that_a_server_rejects(serve):
    def script(seen):
        if rejected := sorted({"seed", "temperature", "max_tokens"} & seen.body.keys()):
            return Raw(400, [{"error": {"message": f"Unknown name {rejected[0]}"}}])
        return None

    server = serve(script)
    with pytest.raises(RunStoppedError, match=r"Unknown name max_tokens.*backend\.profile\.omit"):
        play(source_for(server))
    assert len(server.seen) == 2  # the request, and its control
    profile = {"omit": ["seed", "temperature"], "token_limit_field": "max_completion_tokens"}
    [played] = play(source_for(server, profile=profile | {"reasoning_tokens": 1000}))
    assert not played.failures
    assert server.of("VoteReply")[0].body["max_completion_tokens"] == 1064


def test_samples_stay_separate_requests_when_no_seed_is_sent(serve, tmp_path):
    server = serve()
    play(source_for(server, profile={"omit": ["seed"], "max_n": 1}), Responses(tmp_path))
    assert len(server.of("VoteReply")) == 16


def test_a_second_image_that_is_refused_stops_the_run_until_views_are_tiled(serve):
    server = serve(lambda s: Raw(400, "At most 1 image") if len(s.image_urls) > 1 else None)
    with pytest.raises(RunStoppedError, match=r"At most 1 image.*max_images=1"):
        play(source_for(server), rounds=2)
    played = play(source_for(server, profile={"max_images": 1}), rounds=3)
    assert not any(past.failures for past in played)
    last = [seen for seen in server.of("ClaimReply") if "egocentric" in seen.system][-1]
    assert [image.size for image in last.images] == [(2 * 64 + 8, 2 * 48 + 8)]
    assert "Row 2, column 1: View 3" in last.text


def test_a_model_that_lists_the_most_candidates_gets_a_letter_for_each(serve):
    plan = PLAN | {"candidates": [f"thing {letter}x" for letter in "abcdefghijklmnopqrstuvwxy"]}
    server = serve(lambda seen: completion(seen, plan) if seen.kind == "PlanReply" else None)
    [played] = play(source_for(server))
    assert len(played.candidates) == 26
    assert not played.failures
