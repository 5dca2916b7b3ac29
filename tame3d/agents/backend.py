"""The one protocol behind which the manager, both experts and the critic are played."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol, TypeAlias, runtime_checkable

from PIL.Image import Image

from tame3d.programs.evidence import Cause, Evidence
from tame3d.programs.graph import Program
from tame3d.programs.world import World
from tame3d.records.matching import Matching
from tame3d.records.questions import Question
from tame3d.records.trajectory import Claim, Expert, Round

# Draws one observation's picture. Every later round gets the same object, so it can key a cache.
Drawing: TypeAlias = Callable[[], Image]


class RoleFailedError(Exception):
    """A role gave nothing usable. The failure is recorded and counted, and the episode goes on.

    Example:
        >>> raise RoleFailedError("the reply was not valid JSON")
    """


@dataclass(frozen=True)
class Objection:
    """Why an earlier attempt was rejected, so that the role can repair it.

    Args:
        attempt: What was rejected, as JSON.
        reasons: The checker's or the critic's reasons.

    Example:
        >>> [reason for objection in request.objections for reason in objection.reasons]
    """

    attempt: str
    reasons: tuple[str, ...]


@dataclass(frozen=True)
class PlanRequest:
    """All that the manager may know in one round.

    Args:
        question: The question, without its answer.
        matching: How answers are compared.
        worlds: Each expert's objects.
        earlier: The rounds so far.
        seed: A seed for this scene, question, round and role.
        objections: Why this round's earlier plans were rejected.

    Example:
        >>> labels = {item.label for item in request.worlds["global"].objects}
    """

    question: Question
    matching: Matching
    worlds: Mapping[Expert, World]
    earlier: tuple[Round, ...]
    seed: int
    objections: tuple[Objection, ...] = ()


@dataclass(frozen=True)
class Plan:
    """The manager's programs, and the candidate answers that the experts will score.

    Args:
        candidates: The episode drops duplicates and appends `<OTHER>`.
        programs: A program for each expert.
        unplanned: Why there are no programs.
        unread: The words of the question that the manager could not read.
        withheld: Why the question counts as not understood.
        cause: The same, with its kind and the words or objects concerned.
        corrections: Each typo, and the word that it was read as.
        open_ended: Whether the experts' own answers join the candidates.

    Example:
        >>> Plan(("yes", "no"), unplanned="this backend writes no programs")
    """

    candidates: tuple[str, ...]
    programs: Mapping[Expert, Program] = field(default_factory=dict)
    unplanned: str | None = None
    unread: tuple[str, ...] = ()
    withheld: str | None = None
    cause: Cause | None = None
    corrections: tuple[tuple[str, str], ...] = ()
    open_ended: bool = False

    @classmethod
    def from_round(cls, previous: Round) -> "Plan":
        """Return the plan that an earlier round followed."""
        programs = {e: Program.model_validate(program) for e, program in previous.programs.items()}
        candidates = tuple(previous.candidates[:-1])
        remarks = ("unplanned", "unread", "withheld", "cause", "corrections")
        return cls(candidates, programs, **{name: getattr(previous, name) for name in remarks})


@dataclass(frozen=True)
class ExpertRequest:
    """All that one expert may know in one round.

    Args:
        question: The question, without its answer.
        matching: How answers are compared.
        expert: The expert's name.
        round: The round's number, from 0.
        world: The objects within the expert's reach.
        drawings: A function for each of its observations so far, which draws the picture.
        labels: The labels to score, with `<OTHER>` last.
        program: Its program, if the manager wrote one.
        evidence: What running that program gave.
        seed: A seed for this scene, question, round and role.
        objections: Why the critic rejected its earlier claims in this round.
        overview: Draws the whole map as it is known now, for an expert that has a map.

    Example:
        >>> pictures = [draw() for draw in request.drawings]
    """

    question: Question
    matching: Matching
    expert: Expert
    round: int
    world: World
    drawings: tuple[Drawing, ...]
    labels: tuple[str, ...]
    program: Program | None
    evidence: Evidence | None
    seed: int
    objections: tuple[Objection, ...] = ()
    overview: Drawing | None = None


@dataclass(frozen=True)
class Votes:
    """An expert's sampled choices, which the episode smooths into probabilities.

    Args:
        counts: One for each label. They sum to the configured number of samples.
        explanation: A sentence for the report.

    Example:
        >>> Votes((12, 3, 1))
    """

    counts: tuple[int, ...]
    explanation: str = ""


@dataclass(frozen=True)
class Probabilities:
    """An expert's probabilities, which are used without smoothing.

    Args:
        values: One for each label. They sum to 1.
        explanation: A sentence for the report.

    Example:
        >>> Probabilities((0.7, 0.25, 0.05))
    """

    values: tuple[float, ...]
    explanation: str = ""


class Backend(Protocol):
    """Plays the manager, the experts and the critic.

    Raises:
        RoleFailedError: From any method, if that role gave nothing usable.
        Tame3DError: From any method, to stop the run.

    Example:
        See "Adding a backend" in docs/models.md.
    """

    def plan(self, request: PlanRequest) -> Plan:
        """As the manager, write a program for each expert and candidates for all."""

    def claim(self, request: ExpertRequest) -> Claim:
        """As an expert, state an answer and the objects that it relies on."""

    def review(self, request: ExpertRequest, claim: Claim) -> list[str]:
        """As the critic, list any reasons to reject a claim that passed the mechanical checks."""

    def choose(self, request: ExpertRequest, claim: Claim) -> Votes | Probabilities:
        """As an expert, score the labels."""

    def note(self, played: Round) -> None:
        """Receive a finished round, with the checker's and the critic's verdicts."""

    def baselines(self, last: Mapping[Expert, ExpertRequest]) -> dict[str, str | None]:
        """Return simpler methods' answers by name, given a held-out episode's last round."""


@runtime_checkable
class IndependentExperts(Protocol):
    """What a backend also implements if it names `independent_experts`."""

    def join(self, finished: Round, last: Mapping[Expert, ExpertRequest], is_last: bool) -> Round:
        """Return the round with those experts' scores, and their answers among its candidates."""
