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
    """A role gave nothing usable. It is recorded and counted, and the episode goes on."""


@dataclass(frozen=True)
class Objection:
    """Why an earlier attempt was rejected, for its repair."""

    attempt: str  # what was rejected, as JSON
    reasons: tuple[str, ...]


@dataclass(frozen=True)
class PlanRequest:
    question: Question
    matching: Matching
    worlds: Mapping[Expert, World]
    earlier: tuple[Round, ...]
    seed: int  # derived for this scene, question, round and role
    objections: tuple[Objection, ...] = ()


@dataclass(frozen=True)
class Plan:
    candidates: tuple[str, ...]  # the episode drops duplicates and appends `<OTHER>`
    programs: Mapping[Expert, Program] = field(default_factory=dict)
    unplanned: str | None = None  # why there are no programs
    unread: tuple[str, ...] = ()  # words of the question that the manager could not read
    withheld: str | None = None  # why the question counts as not understood
    cause: Cause | None = None  # the same, with its kind and the words or objects concerned
    corrections: tuple[tuple[str, str], ...] = ()  # each typo, and the word it was read as
    open_ended: bool = False  # whether the experts' own answers join the candidates

    @classmethod
    def from_round(cls, previous: Round) -> "Plan":
        """Return the plan that an earlier round followed."""
        programs = {e: Program.model_validate(program) for e, program in previous.programs.items()}
        candidates = tuple(previous.candidates[:-1])
        remarks = ("unplanned", "unread", "withheld", "cause", "corrections")
        return cls(candidates, programs, **{name: getattr(previous, name) for name in remarks})


@dataclass(frozen=True)
class ExpertRequest:
    """All that one expert may know in one round."""

    question: Question
    matching: Matching
    expert: Expert
    round: int
    world: World
    drawings: tuple[Drawing, ...]  # of its observations so far
    labels: tuple[str, ...]  # `<OTHER>` last
    program: Program | None
    evidence: Evidence | None
    seed: int  # derived for this scene, question, round and role
    objections: tuple[Objection, ...] = ()
    overview: Drawing | None = None  # the whole map as it is known now, for an expert with a map


@dataclass(frozen=True)
class Votes:
    counts: tuple[int, ...]  # one per label; they sum to the configured number of samples
    explanation: str = ""


@dataclass(frozen=True)
class Probabilities:
    values: tuple[float, ...]  # one per label; they sum to 1, and are not smoothed
    explanation: str = ""


class Backend(Protocol):
    """Each method may raise `RoleFailedError`; any `Tame3DError` stops the run."""

    def plan(self, request: PlanRequest) -> Plan:
        """As the manager: a program for each expert, and candidates for both."""

    def claim(self, request: ExpertRequest) -> Claim:
        """As an expert: what it asserts, and on which objects."""

    def review(self, request: ExpertRequest, claim: Claim) -> list[str]:
        """As the critic, once the mechanical checks pass: reasons to reject, if any."""

    def choose(self, request: ExpertRequest, claim: Claim) -> Votes | Probabilities:
        """As an expert: its sampled choices among the labels, or its probability for each."""

    def note(self, played: Round) -> None:
        """Receive a finished round, with the checker's and the critic's verdicts."""

    def baselines(self, last: Mapping[Expert, ExpertRequest]) -> dict[str, str | None]:
        """Forced answers of simpler methods, by name, given a held-out episode's last round."""


@runtime_checkable
class IndependentExperts(Protocol):
    """What a backend also implements if it names `independent_experts`."""

    def join(self, finished: Round, last: Mapping[Expert, ExpertRequest], is_last: bool) -> Round:
        """Return the round with those experts' scores, and their answers among its candidates."""
