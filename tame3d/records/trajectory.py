"""The record of an episode. It holds no answer label."""

from typing import Self, TypeAlias

from pydantic import Field, model_validator

from tame3d.geometry.camera import Window
from tame3d.programs.evidence import Cause, Evidence
from tame3d.records.matching import OTHER
from tame3d.records.record import JsonObject, Record

Expert: TypeAlias = str  # its name
EXPERTS: tuple[Expert, ...] = ("egocentric", "global")  # those of the built-in backends

_SUM_TOLERANCE = 1e-4  # wide enough for single precision


class Observation(Record):
    """What a round acquired."""

    turn_deg: float  # the egocentric view, to the left of the observer's heading
    visible: tuple[str, ...]  # ids of the objects in that view
    window: Window | None  # the bird's-eye view; None is the whole room
    reason: str
    photograph: str | None = None  # its name, if the view is a real frame


class Claim(Record):
    """What an expert asserts before it is scored, for the critic to check.

    Args:
        statement: Its best answer, or None if it cannot tell.
        program_result: What it says that its program gave.
        cited: The ids of the objects that it relies on.
        frame: The frame in which its directions are meant.
        rationale: Its reasons, in words.

    Example:
        >>> Claim(statement="2", program_result="2", cited=("3", "7"), frame="observer")
    """

    statement: str | None
    program_result: str | None
    cited: tuple[str, ...]
    frame: str
    rationale: str = ""


class Verdict(Record):
    """The critic's view of one claim. A rejected claim is followed by its repair's verdict."""

    claim: Claim
    accepted: bool
    reasons: tuple[str, ...] = ()


class Round(Record):
    """One pass of acquiring, planning, executing, criticising and scoring."""

    candidates: list[str]  # `<OTHER>` last
    scores: dict[Expert, list[float]]  # unscaled probabilities, one per candidate
    observation: Observation | None = None
    unplanned: str | None = None  # why the manager wrote no program
    unread: tuple[str, ...] = ()  # words of the question that the manager could not read
    withheld: str | None = None  # why the question counts as not understood
    cause: Cause | None = None  # the same, with its kind and the words or objects concerned
    corrections: tuple[tuple[str, str], ...] = ()  # each typo, and the word it was read as
    programs: dict[Expert, JsonObject] = Field(default_factory=dict)
    evidence: dict[Expert, Evidence] = Field(default_factory=dict)
    verdicts: dict[Expert, list[Verdict]] = Field(default_factory=dict)
    explanations: dict[Expert, str] = Field(default_factory=dict)  # how it came to its scores
    failures: dict[Expert, str] = Field(default_factory=dict)  # why its scores are uniform
    # With an independent expert: how it was scored, and the candidates that each did not list.
    forms: dict[Expert, str] = Field(default_factory=dict)
    unlisted: dict[Expert, list[int]] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _scores_fit_candidates(self) -> Self:
        if self.candidates[-1:] != [OTHER]:
            raise ValueError(f"the last candidate must be {OTHER}")
        for expert, scores in self.scores.items():
            if len(scores) != len(self.candidates):
                raise ValueError(f"expert {expert} needs one score per candidate")
            if min(scores) < 0 or abs(sum(scores) - 1) > _SUM_TOLERANCE:
                raise ValueError(
                    f"the scores of expert {expert} must be probabilities that sum to 1, "
                    f"not logits or counts: {scores!s:.80}"
                )
        return self


class Trajectory(Record):
    """One question's rounds."""

    question_id: str
    scene_id: str
    rounds: list[Round] = Field(min_length=1)
    truncated: bool = False  # stopped once decided, so only the rule that stopped it applies
    baselines: dict[str, str | None] = Field(default_factory=dict)  # forced answers, by baseline
