import pytest

from tame3d.datasets.rooms.source import GeneratedRooms
from tame3d.errors import InputError
from tame3d.geometry.frames import Pose
from tame3d.regimes.poses import with_poses


def test_a_scored_question_never_falls_back_on_its_true_pose():
    dataset = GeneratedRooms(development=1, calibration=1, test=1).load(0)
    for missing in (dataset.questions[0], dataset.questions[-1]):
        poses = {q.question_id: Pose(0, 0, 0) for q in dataset.questions if q is not missing}
        with pytest.raises(InputError, match=f"no pose was predicted .* {missing.question_id}"):
            with_poses(dataset, poses)
