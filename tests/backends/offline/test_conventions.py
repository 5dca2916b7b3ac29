from dataclasses import replace

import pytest

from tame3d import Config, Room
from tame3d.pipeline.config import Agents
from tests.backends.offline.fitting import CHAIRS, ONE_ROUND, fit, rounds
from tests.helpers import KITCHEN, SMALL

WAY = "Which way is the door?"


def best_answer(last):
    scores = last.scores["global"]
    return last.candidates[scores.index(max(scores))]


def test_only_sqa3d_defaults_to_its_own_conventions(tmp_path):
    sqa3d = {"name": "sqa3d", "root": tmp_path, "scenes": tmp_path}
    assert Config(data=sqa3d).conventions == "sqa3d"
    assert Config(data=sqa3d, conventions="everyday").conventions == "everyday"
    assert Config().conventions == Agents().conventions == "everyday"


def test_a_prior_overrides_plain_geometry_only_under_the_conventions_of_sqa3d(tmp_path):
    biased = fit(tmp_path, lambda asked: "left" if asked.text == WAY else "2", texts=(WAY, CHAIRS))
    for conventions, expected in (("everyday", "behind"), ("sqa3d", "left")):
        policy = replace(ONE_ROUND, conventions=conventions)
        assert best_answer(rounds(WAY, policy=policy, policy_dir=biased)[0]) == expected


def test_a_similar_object_does_not_stand_in_for_one_that_is_out_of_view():
    [first] = rounds("How tall is the couch?", policy=ONE_ROUND)
    assert first.evidence["egocentric"].result is None
    assert first.evidence["global"].result == "0.8 m"


@pytest.mark.slow
def test_a_reply_is_certified_only_under_the_calibrations_conventions(tame):
    run = tame(*SMALL, "conventions=sqa3d", "rule=question_risk", "rule.alpha=0.5")
    question = "How many refrigerators are there?"
    reply = Room(KITCHEN, run, assume_exchangeable=True).ask(question)
    assert (reply.answer, reply.forced_answer) == (None, "1")
    assert "conventions=sqa3d" in reply.reason
    stated = Room(KITCHEN, run, assume_exchangeable=True, agents=Agents(conventions="sqa3d"))
    assert stated.ask(question).answer == "1"
