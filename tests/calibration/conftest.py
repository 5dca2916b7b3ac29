import pytest

from tame3d.records.questions import AnswerKey
from tests.calibration.made_up import rooms


@pytest.fixture(scope="session")
def study():
    """Trajectories by split, and their answer key."""
    trajectories, answers = {}, {}
    for seed, (split, count) in enumerate(
        {"development": 40, "calibration": 60, "test": 30}.items()
    ):
        trajectories[split], truths = rooms(split, count, seed)
        answers |= truths
    kinds = {name: "how" if name.endswith("0") else "what" for name in answers}
    return trajectories, AnswerKey(matching="plain", answers=answers, kinds=kinds)
