"""Simulations of the bounds for kinds, rounds, fractional verdicts and cross-fitting.

Each runs the method and a plausible shortcut on the same draws. The shortcut must break the bound,
which shows that the simulation can fail.
"""

import numpy as np
import pytest

from tame3d import Certifier
from tame3d.calibration import protocols
from tame3d.calibration.deciding import decide
from tame3d.calibration.fusion import Fusion
from tame3d.calibration.rules import Rule
from tame3d.records.splits import Splits
from tests.calibration.made_up import judged

pytestmark = pytest.mark.filterwarnings("ignore::tame3d.errors.Tame3DWarning")

DRAWS, ROOMS, SIZE = 60, 60, 4
SCENES = np.arange(ROOMS).repeat(SIZE)
NEW_ROOMS = 400
GATES = ["scene_risk", "question_risk", pytest.param("selective_risk", marks=pytest.mark.slow)]


def risk(name, accepted, losses):
    """What the rule bounds, over new rooms. Both arrays have a row for each room."""
    errors, answers = (accepted * losses).sum(axis=1), accepted.sum(axis=1)
    if name == "selective_risk":
        return (errors / answers.clip(min=1)).sum() / max((answers > 0).sum(), 1)
    return errors.mean() / accepted.shape[1] if name == "question_risk" else (errors > 0).mean()


def keeps_bound(name, risks):
    """Whether the mean over the draws is within three standard errors of the level."""
    losses = np.array(risks) > 0.3 if name == "selective_risk" else np.array(risks)
    return losses.mean() <= 0.1 + 3 * losses.std() / np.sqrt(len(losses))


def check(name, outcomes):
    """`outcomes` has, for each draw, the method's risk, its answer rate and the shortcut's risk."""
    risks, answer_rates, shortcut_risks = np.transpose(outcomes)
    assert keeps_bound(name, risks)
    assert answer_rates.mean() > 0.02
    assert not keeps_bound(name, shortcut_risks)


@pytest.mark.parametrize("name", GATES)
def test_each_kind_keeps_its_bound_where_one_threshold_for_all_does_not(name):
    rng = np.random.default_rng(0)

    def draw(is_hard):
        confidence = rng.random(is_hard.shape)
        return confidence, rng.random(is_hard.shape) < np.where(is_hard, confidence**2, 1)

    outcomes = []
    for _ in range(DRAWS):
        scenes = np.arange(4 * ROOMS).repeat(SIZE)
        is_hard = scenes < ROOMS  # the other rooms lack this kind, and must not count for it
        kinds, new = np.where(is_hard, "hard", "easy"), draw(np.ones((NEW_ROOMS, SIZE), bool))
        arrays = (*draw(is_hard), scenes)
        gate = Certifier(name, per_kind=True).fit(*arrays, kinds=kinds)
        accepted = gate.accepts(new[0], kinds=["hard"] * new[0].size)
        pooled = Certifier(name).fit(*arrays).accepts(new[0])
        outcomes.append(
            [risk(name, accepted, ~new[1]), accepted.mean(), risk(name, pooled, ~new[1])]
        )
    check(name, outcomes)


@pytest.mark.parametrize("name", ["conformal_sets", *GATES])
def test_stopping_keeps_its_bound_where_calibrating_the_last_round_does_not(name):
    rng = np.random.default_rng(0)

    def draw(rooms):
        """Three rounds, of which the early ones are too sure. A tenth of the logs end early."""
        confidence = rng.random((rooms * SIZE, 3)) ** 0.3
        correct = rng.random(confidence.shape) < confidence ** [5, 3, 0.1]
        confidence[::10, 2], correct[::10, 2] = np.nan, correct[::10, 1]
        return confidence, correct

    def risk_of(first_accepted, correct):
        losses = (first_accepted & ~correct).any(axis=1).reshape(-1, SIZE)
        return risk(name, first_accepted.any(axis=1).reshape(-1, SIZE), losses)

    outcomes = []
    for _ in range(DRAWS):
        (confidence, correct), (new, new_correct) = draw(ROOMS), draw(NEW_ROOMS)
        accepted = Certifier(name).fit(confidence, correct, SCENES).accepts(new)
        assert accepted.sum(axis=1).max() <= 1
        last = np.where(np.isnan(confidence[:, 2]), confidence[:, 1], confidence[:, 2])
        each = Certifier(name).fit(last, correct[:, 2], SCENES).accepts(np.nan_to_num(new))
        first = each & (each.cumsum(axis=1) == 1)
        rate = accepted.any(axis=1).mean()
        outcomes.append([risk_of(accepted, new_correct), rate, risk_of(first, new_correct)])
    check(name, outcomes)


@pytest.mark.parametrize("name", GATES)
def test_fractional_scores_keep_the_bound_where_rounding_them_does_not(name):
    rng = np.random.default_rng(0)

    def draw(shape):
        confidence = rng.random(shape)
        return confidence, np.where(rng.random(shape) < (confidence / 0.9) ** 4, 1, 0.51)

    outcomes = []
    for _ in range(DRAWS):
        (confidence, score), (new, new_score) = draw(len(SCENES)), draw((NEW_ROOMS, SIZE))
        accepted, rounded = (
            Certifier(name).fit(confidence, each, SCENES).accepts(new)
            for each in (score, score.round())
        )
        losses = 1 - new_score
        outcomes.append(
            [risk(name, accepted, losses), accepted.mean(), risk(name, rounded, losses)]
        )
    check(name, outcomes)


@pytest.mark.slow
def test_cross_fitting_keeps_its_bound_where_fitting_on_the_calibration_rooms_does_not(monkeypatch):
    rng, rule = np.random.default_rng(0), Rule(name="question_risk")

    def draw(name):
        """Answers that say nothing of their verdicts, but are rare enough to be memorised."""
        answers, verdicts = rng.integers(50, size=(600, 1)), rng.integers(2, size=(600, 1))
        return judged([[f"thing {n}"] for [n] in answers], verdicts.tolist(), name)

    def error_on(graded, calibration):
        decisions = decide(calibration, graded)
        return (decisions.stops.accepted & ~decisions.fused.right[:, 0]).mean()

    def cross_fit(graded):
        scenes = {"development": [], "calibration": [], "test": graded.rooms.tolist()}
        splits = Splits(scenes=scenes).cross_fitting(seed=0)
        return protocols.calibrate_splits(graded, splits, rule, Fusion(), seed=0)

    outcomes = []
    for _ in range(25):
        own, new = draw("own"), draw("new")
        calibration = cross_fit(own)
        assert error_on(own, calibration) <= 0.1
        with monkeypatch.context() as patch:
            patch.setattr("tame3d.calibration.calibrate.require_disjoint_rooms", lambda *_: None)
            patch.setattr(protocols, "_split_in_halves", lambda graded, _: (graded, graded))
            leaky = cross_fit(own)
        rate = decide(calibration, own).stops.accepted.mean()
        outcomes.append([error_on(new, calibration), rate, error_on(new, leaky)])
    check("question_risk", outcomes)
