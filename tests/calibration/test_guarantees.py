"""Each rule keeps its own bound, and loses it if questions are pooled as though independent.

Calibration rooms are drawn independently from a fixed population, so the risk of a threshold on a
new room is known exactly: it is the metric over that population.
"""

from dataclasses import fields, replace
from functools import cache

import numpy as np
import pytest

from tame3d.analysis.metrics import measure
from tame3d.calibration.fusion import Fused
from tame3d.calibration.rules import RULE_NAMES, Rule
from tame3d.calibration.stopping import stop
from tame3d.calibration.thresholds import gate_sequence
from tame3d.records.questions import AnswerKey
from tests.calibration.made_up import calibrated, fused_under, rooms

DRAWS, SCENES = 800, 40


@cache
def made_up(name):
    return rooms(name, *{"new": (200, 1), "development": (60, 2)}[name], largest=20)


def population_of(name, several_answers=False, **options):
    trajectories, answers = made_up(name)
    further = {each: ["b"] for each in list(answers)[::3]} if several_answers else {}
    key = AnswerKey(matching="plain", answers=answers, further_answers=further)
    return fused_under(calibrated(trajectories[:1], key, options=options), trajectories, key)


@pytest.fixture(scope="module")
def population():
    return population_of("new")


@pytest.fixture(scope="module")
def development():
    return population_of("development")


@pytest.fixture(scope="module")
def sequence(development):
    return gate_sequence(development, SCENES, 0.3, 0.1, np.random.default_rng(0))


def over_draws(rule, population, sequence, draws=DRAWS, pooled=False):
    """The bounded metric and the answer rate on a new room, for each calibration draw."""

    @cache
    def on_a_new_room(thresholds):
        measured = measure(population, stop(rule.name, thresholds, population))
        return measured[rule.terms(3).bounded_metric] or 0.0, measured["answer_rate"]

    members = [np.flatnonzero(population.room == room) for room in range(population.room_count)]
    rng, outcomes = np.random.default_rng(3), []
    for _ in range(draws):
        drawn = [members[room] for room in rng.integers(len(members), size=SCENES)]
        rows = np.concatenate(drawn)
        room = np.arange(SCENES).repeat([len(questions) for questions in drawn])
        calibration = Fused(*(getattr(population, field.name)[rows] for field in fields(Fused)))
        calibration = replace(calibration, room=np.arange(len(rows)) if pooled else room)
        outcomes.append(on_a_new_room(tuple(rule.thresholds(calibration, sequence))))
    return np.transpose(outcomes)


def keeps_its_bound(rule, risks):
    """Up to three standard errors of the mean over the draws."""
    selective = rule.name == "selective_risk"
    losses, level = (risks > rule.epsilon, rule.delta) if selective else (risks, rule.alpha)
    return losses.mean() <= level + 3 * losses.std() / np.sqrt(len(losses))


@pytest.mark.parametrize("name", RULE_NAMES)
def test_a_rule_keeps_its_bound_and_still_answers(name, population, sequence):
    rule = Rule(name=name)
    risks, answer_rates = over_draws(rule, population, sequence)
    assert keeps_its_bound(rule, risks)
    assert answer_rates.mean() > 0.01


@pytest.mark.parametrize("name", RULE_NAMES)
def test_a_rule_keeps_its_bound_when_it_gives_up_withholds_and_has_several_answers(name, sequence):
    altered = population_of("new", several_answers=True, withhold=True).giving_up([0.5, 0.6])
    assert altered.withheld.any()
    assert not altered.reached.all()
    risks, answer_rates = over_draws(Rule(name=name), altered, sequence, draws=300)
    assert keeps_its_bound(Rule(name=name), risks)
    assert answer_rates.mean() > 0.01


@pytest.mark.parametrize("name", RULE_NAMES)
def test_pooling_questions_breaks_the_bound(name, population, sequence):
    # In one round, since the slack of a union bound over rounds can hide the fault.
    rule, last = Rule(name=name), population.at_round(2)
    assert keeps_its_bound(rule, over_draws(rule, last, sequence, draws=200)[0])
    assert not keeps_its_bound(rule, over_draws(rule, last, sequence, draws=100, pooled=True)[0])


def test_the_start_chosen_on_development_is_nearly_the_best(population, sequence):
    def answer_rate(gates):
        return over_draws(Rule(name="selective_risk"), population, gates, draws=100)[1].mean()

    grid = np.linspace(0.98, 0, 50).tolist()
    by_start = [answer_rate(grid[start:]) for start in (0, 2, 4, 6, 9, 14)]
    assert answer_rate(sequence) > 0.85 * max(by_start)
    assert answer_rate(sequence) > 2 * max(by_start[0], by_start[-1])
