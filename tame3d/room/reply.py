"""The reply to one question: its answer, evidence and picture, as text or in a notebook."""

import base64
import html
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from PIL.Image import Image

from tame3d.agents.episode import Episode
from tame3d.geometry.frames import Pose
from tame3d.geometry.scene import Scene, SceneObject
from tame3d.programs.evidence import Cause, Evidence
from tame3d.readers.scenes.reading import select_storey
from tame3d.records.decision import Decision
from tame3d.records.matching import canonical, label_index
from tame3d.records.trajectory import Trajectory
from tame3d.room.picture import draw_answer
from tame3d.text import clean_text


@dataclass(frozen=True, repr=False, eq=False)
class Reply:
    """The answer to one question, or the reason why there is none. `Room.ask` returns it.

    Printing it gives the answer and one sentence of evidence. A notebook also shows `picture`.

    Attributes:
        decision: The stopping rule's record, from which `answer` and `reason` come.
        guarantee: What the calibration promises, or None if no calibration applies.
        cause: Why there is not even a best guess, if there is none.
        pose: The pose that was given or found, if any.
        notes: What was assumed, such as a spelling correction or the storey.
        trajectory: Each round's programs, evidence, verdicts and scores.

    Example:
        >>> from tame3d import Room
        >>> reply = Room("examples/scenes/kitchen.json").ask("How many stoves are there?")
        >>> reply.forced_answer, reply.certified
        ('1', False)
    """

    decision: Decision
    guarantee: str | None
    cause: Cause | None
    pose: Pose | None
    notes: tuple[str, ...]
    trajectory: Trajectory
    _scene: Scene
    _episode: Episode
    _photographed: Sequence[int]  # the rounds whose look returned a photograph
    _suggest: Callable[[Cause], str | None]

    @property
    def question(self) -> str:
        return self._episode.question.text

    @property
    def answer(self) -> str | None:
        """The certified answer, or None."""
        return self.decision.answer

    @property
    def certified(self) -> bool:
        """Whether there is an answer that the calibration's guarantee covers."""
        return self.answer is not None

    @property
    def forced_answer(self) -> str | None:
        """The best guess, certified or not. None if the question cannot be answered at all."""
        return self.decision.forced_answer

    @property
    def confidence(self) -> float:
        """The probability that the experts give to `forced_answer`."""
        return self.decision.confidence

    @property
    def reason(self) -> str:
        """Why the reply is certified, uncertified or without an answer."""
        return self.decision.reason

    @property
    def unread(self) -> tuple[str, ...]:
        """The words of the question that were not understood."""
        return self.trajectory.rounds[-1].unread

    @property
    def explanation(self) -> str:
        """One sentence of evidence, such as the two lengths that were compared. It may be empty."""
        if self._evidence or self.forced_answer is None:
            return self._evidence.sentence if self._evidence else ""
        last, policy = self.trajectory.rounds[-1], self._episode.policy
        index = label_index(self.forced_answer, last.candidates, policy.matching)
        agreeing = [e for e in policy.independent_experts if index not in last.unlisted.get(e, ())]
        return " ".join(last.explanations.get(expert, "") for expert in agreeing)

    @property
    def objects(self) -> tuple[SceneObject, ...]:
        """The objects that the answer rests on or, if the question is ambiguous, may mean."""
        ids = (
            self._evidence.cited if self._evidence else self.cause.candidates if self.cause else ()
        )
        return tuple(item for item in self._scene.objects if item.id in ids)

    @cached_property
    def suggestion(self) -> str | None:
        """If there is no answer, a similar question that has one in this room."""
        return self._suggest(self.cause) if self.cause else None

    @cached_property
    def picture(self) -> Image:
        """The floor plan with the observer, `objects` and the measurement, drawn on first use."""
        lines = self._evidence.lines if self._evidence else ()
        caption = (self.question, *self._paragraphs()[:2])
        meant = {item.id for item in self.objects}
        storey = select_storey(self._scene, self.objects[0].storey if self.objects else None)
        return draw_answer(storey, self.pose, meant, lines, caption)

    @cached_property
    def photograph(self) -> Image | None:
        """The marked photograph that shows most of `objects`, if the looks returned any."""
        if not self._photographed:
            return None
        ids = {item.id for item in self.objects}
        sightings = self._episode.last_requests["egocentric"].world.sightings
        shown = [[each.shares[i] for i in ids & each.shares.keys()] for each in sightings]
        best = max(self._photographed, key=lambda r: (len(shown[r]), sum(shown[r])))
        return self._episode.pictures("egocentric")[best]

    @cached_property
    def pictures(self) -> dict[str, Image]:
        """What the experts observed, such as `egocentric_0` and `global_0`, drawn on first use."""
        return {
            f"{expert}_{index}": picture
            for expert in self._episode.policy.experts
            for index, picture in enumerate(self._episode.pictures(expert))
        }

    @property
    def details(self) -> str:
        """The reason, the guarantee, and each expert's program and scores in the last round."""
        last = self.trajectory.rounds[-1]
        lines = [self.reason, *filter(None, [self.guarantee])]
        if last.unread:
            lines.append(f"Words that were not read: {', '.join(last.unread)}.")
        for expert, scores in last.scores.items():
            steps = last.evidence[expert].steps if expert in last.evidence else ()
            best = sorted(zip(scores, last.candidates, strict=True), reverse=True)[:3]
            lines += ["", f"The {expert} expert:", *(f"  {s.text} -> {s.value}" for s in steps)]
            if remark := last.failures.get(expert) or last.explanations.get(expert):
                lines.append(f"  {remark}")
            lines.append(f"  Scores: {', '.join(f'{label} {p:.2f}' for p, label in best)}")
        return "\n".join(lines)

    def __str__(self) -> str:
        headline, *rest = self._paragraphs()
        return f"{headline} " + "\n".join(rest) if self.cause else "\n".join([headline, *rest])

    def __repr__(self) -> str:
        names = ("answer", "forced_answer", "confidence", "reason")
        return f"Reply({', '.join(f'{name}={getattr(self, name)!r}' for name in names)})"

    def _repr_html_(self) -> str:
        # Labels, questions and a model's words are other people's text. MathJax would read "$".
        headline, *rest = map(html.escape, self._paragraphs())
        pictures = {"Floor plan": self.picture, "Photograph": self.photograph}
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{headline}</b></p>'
            + "".join(f"<p>{paragraph}</p>" for paragraph in rest)
            + "".join(_image_tag(image, name) for name, image in pictures.items() if image)
            + f"<details><summary>Details</summary><pre>{html.escape(self.details)}</pre></details>"
            "</div>"
        )

    @cached_property
    def _evidence(self) -> Evidence | None:
        """The evidence whose result is the answer. Any other would explain a different one."""
        if self.forced_answer is None:
            return None
        by_expert, matching = self.trajectory.rounds[-1].evidence, self._episode.policy.matching
        wanted = canonical(self.forced_answer, matching)
        for expert in sorted(by_expert, key=lambda expert: expert != "global"):
            if (result := by_expert[expert].result) and canonical(result, matching) == wanted:
                return by_expert[expert]
        return None

    def _paragraphs(self) -> list[str]:
        if self.forced_answer is None:
            advice = f'Try: "{self.suggestion}"' if self.suggestion else ""
            paragraphs = ["No answer.", self.reason, *self.notes, advice]
        elif self.certified:
            paragraphs = [
                f"{self.answer} (certified)",
                self.explanation,
                *self.notes,
                self.guarantee or "",
            ]
        else:
            headline = f"{self.forced_answer} (uncertified)"
            paragraphs = [headline, self.explanation, *self.notes]
        return [clean_text(paragraph) for paragraph in paragraphs if paragraph]


def _image_tag(image: Image, name: str) -> str:
    png = io.BytesIO()
    image.save(png, "PNG")
    source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    return f'<img alt="{name}" style="max-width: min(100%, 640px)" src="{source}">'
