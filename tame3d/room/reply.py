"""What `Room.ask` gives."""

from dataclasses import dataclass, field
from functools import cached_property

from PIL.Image import Image

from tame3d.agents.episode import Episode
from tame3d.records.decision import Decision
from tame3d.records.trajectory import Trajectory


@dataclass(frozen=True)
class Reply:
    """One question's answer or abstention, with its reason and evidence."""

    answer: str | None  # certified, or None
    forced_answer: str | None  # the best guess, which is never certified
    confidence: float
    reason: str
    guarantee: str | None  # None where no calibration applies
    decision: Decision = field(repr=False)
    trajectory: Trajectory = field(repr=False)  # each round's programs, evidence and scores
    _episode: Episode = field(repr=False)

    @classmethod
    def of(
        cls, episode: Episode, trajectory: Trajectory, decision: Decision, guarantee: str | None
    ) -> "Reply":
        said = (decision.answer, decision.forced_answer, decision.confidence, decision.reason)
        return cls(*said, guarantee, decision, trajectory, episode)

    @property
    def certified(self) -> bool:
        return self.answer is not None

    @property
    def unread(self) -> tuple[str, ...]:
        """The words of the question that were not understood."""
        return self.trajectory.rounds[-1].unread

    @cached_property
    def pictures(self) -> dict[str, Image]:
        """What the experts observed, such as `egocentric_0` and `global_0`, drawn on first use."""
        return {
            f"{expert}_{index}": picture
            for expert in self._episode.policy.experts
            for index, picture in enumerate(self._episode.pictures(expert))
        }

    def __str__(self) -> str:
        last = self.trajectory.rounds[-1]
        if self.certified:
            headline = f"Answer: {self.answer}"
        elif last.withheld or self.forced_answer is None:
            return f"No answer. {self.reason}"
        else:
            lead = "No answer. " if self.guarantee else ""
            headline = f"{lead}Forced answer (uncertified): {self.forced_answer}"
        lines = [headline, self.reason, *([self.guarantee] if self.guarantee else [])]
        if last.unread:
            lines.append(f"Words not read: {', '.join(last.unread)}.")
        for expert in last.scores:
            steps = last.evidence[expert].steps if expert in last.evidence else ()
            lines += ["", f"The {expert} expert:", *(f"  {s.text} -> {s.value}" for s in steps)]
            lines.append(f"  {last.failures.get(expert) or last.explanations.get(expert, '')}")
        return "\n".join(lines)
