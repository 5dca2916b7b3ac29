import numpy as np
import pytest

from tame3d.calibration.alarm import log_martingale, room_scores, rooms_until_alarm
from tests.calibration.made_up import calibrated, fused_under, key_of, question


def alarm_rate(draw_reference, draw_test, runs):
    rng = np.random.default_rng(0)
    paths = (log_martingale(draw_reference(rng).tolist(), draw_test(rng), rng) for _ in range(runs))
    return np.mean([rooms_until_alarm(path) is not None for path in paths])


@pytest.mark.parametrize(("values", "reference"), [(1, 34), (3, 34), (10**9, 34), (10**9, 5)])
def test_false_alarms_stay_within_five_percent(values, reference):
    # Ties, sorted test rooms and a small reference set are what break a careless alarm.
    rate = alarm_rate(
        lambda rng: rng.integers(values, size=reference) / values,
        lambda rng: np.sort(rng.integers(values, size=150) / values),
        runs=1000,
    )
    assert rate <= 0.05


@pytest.mark.parametrize("shift", [-1, 1])
def test_a_shift_in_either_direction_is_noticed(shift):
    rate = alarm_rate(lambda rng: rng.normal(size=200), lambda rng: rng.normal(shift, 1, 100), 100)
    assert rate > 0.95


def test_the_alarm_names_the_first_room_at_which_the_wealth_reaches_twenty():
    assert rooms_until_alarm(np.log([1, 19.9, 20, 3, 50])) == 3
    assert rooms_until_alarm(np.log([1, 19.9])) is None


def test_a_room_is_scored_by_its_mean_confidence_over_scans_questions_and_rounds():
    asked = [
        question("one", [0.2, 0.8], [0.4, 0.6], scene="scene0001_00"),
        question("two", [0.6, 0.4], [0.8, 0.2], scene="scene0001_01"),
        question("three", [0.9, 0.1], [0.9, 0.1], scene="scene0002_00"),
    ]
    assert room_scores(fused_under(calibrated(asked), asked)).tolist() == [0.5, 0.9]


def test_a_calibration_room_is_scored_like_a_test_room_whichever_questions_have_answers():
    known = question("known", [0.9, 0.1], scene="room")
    asked = [known, question("unknown", [0.5, 0.5], scene="room"), question("apart", [0.6, 0.4])]
    calibration = calibrated(asked, key_of([known]), name="question_risk", alpha=0.5)
    assert calibration.room_scores == [0.7]
    assert calibration.thresholds == [0.0]
