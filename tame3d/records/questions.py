"""Questions and their answers, as separate types so that an episode cannot see an answer."""

from tame3d.geometry.frames import Pose
from tame3d.records.matching import Matching
from tame3d.records.record import Record
from tame3d.records.splits import Split


class Question(Record):
    question_id: str
    scene_id: str
    text: str
    situation: str = ""
    pose: Pose  # as the pose regime gives it, which need not be the true one


class AnswerKey(Record):
    """What only fitting, calibration and scoring may know. Keyed by question id."""

    matching: Matching
    answers: dict[str, str]  # a question without an answer is left out
    kinds: dict[str, str] = {}  # for breaking results down
    benchmark_splits: tuple[Split, ...] = ()  # those that make up SQA3D's test split
