"""What a stopping rule made of a trajectory."""

from tame3d.records.record import Record


class Decision(Record):
    question_id: str
    scene_id: str
    answer: str | None  # None on abstaining
    forced_answer: str | None  # best ordinary candidate at the stopping round; never certified
    round: int  # where it stopped
    prediction_set: list[str] | None  # None under a confidence gate
    confidence: float  # fused probability of the forced answer
    reason: str  # why it stopped, in one plain sentence
