"""Every expert's probabilities as arrays: Q questions, R rounds, E experts, K labels."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic_core import to_json

from tame3d.errors import InputError
from tame3d.records.matching import OTHER
from tame3d.records.record import JsonObject
from tame3d.records.trajectory import Trajectory

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]
Texts: TypeAlias = NDArray[np.object_]  # of str or None

BARE_ANSWER = "answer"  # the form of an outside expert that gives no confidence
RUN_FORM = "run "  # with its fingerprint, the form of an outside expert that is a run


@dataclass(frozen=True, eq=False)
class Scores:
    """The probabilities that episodes, the simulation or other models give each question's labels.

    They are calibration's only input besides the true answers. Each round lists its
    candidates, then `<OTHER>`; the rest of its K places are padding, with probability 0.
    """

    experts: tuple[str, ...]
    question_ids: Texts  # (Q,)
    scene_ids: Texts  # (Q,)
    labels: Texts  # (Q, R, K)
    other: Ints  # (Q, R), where `<OTHER>` stands, and so the number of candidates
    probabilities: Floats  # (Q, R, E, K), unscaled
    listed: Bools  # (Q, R, E, K), the labels that each expert itself was asked about or gave
    failed: Bools  # (Q, R, E); every expert fails a round that was not reached
    rejections: Ints  # (Q, R, E), of claims by the critic
    reached: Bools  # (Q, R); false once an episode has stopped early
    unplanned: Bools  # (Q, R), whether the manager wrote no program
    withheld: Texts  # (Q, R), why the question counts as not understood
    baselines: Mapping[str, Texts] = field(default_factory=dict)  # forced answers, (Q,) each
    forms: Mapping[str, str] = field(default_factory=dict)  # what each outside expert gave

    def __len__(self) -> int:
        return len(self.question_ids)

    @property
    def rounds(self) -> int:
        return int(self.other.shape[1])

    @classmethod
    def from_arrays(
        cls,
        experts: Sequence[str],
        question_ids: Sequence[str] | Texts,
        scene_ids: Sequence[str] | Texts,
        labels: Texts,
        probabilities: Floats,
    ) -> "Scores":
        """Build scores in which every round was reached, and nothing failed or was withheld."""
        present = is_text(labels)
        return cls(
            experts=tuple(experts),
            question_ids=texts(question_ids),
            scene_ids=texts(scene_ids),
            labels=labels,
            other=present.sum(axis=-1) - 1,
            probabilities=probabilities,
            listed=np.broadcast_to(present[:, :, None], probabilities.shape),
            failed=np.zeros(probabilities.shape[:3], bool),
            rejections=np.zeros(probabilities.shape[:3], np.int64),
            reached=np.ones(labels.shape[:2], bool),
            unplanned=np.zeros(labels.shape[:2], bool),
            withheld=np.full(labels.shape[:2], None),
        )

    @classmethod
    def from_trajectories(
        cls, trajectories: Sequence[Trajectory], rounds: int, experts: Sequence[str]
    ) -> "Scores":
        """Collect the scores of trajectories that have up to `rounds` rounds of `experts`."""
        reached = np.arange(rounds) < np.array([len(t.rounds) for t in trajectories], int)[:, None]
        steps = [step for trajectory in trajectories for step in trajectory.rounds]
        if len(steps) > reached.sum() or any(step.scores.keys() != {*experts} for step in steps):
            raise InputError(f"expected up to {rounds} round(s) of scores by {', '.join(experts)}")
        widths = np.ones(reached.shape, np.int64)
        widths[reached] = [len(step.candidates) for step in steps]
        present = reached[..., None] & (np.arange(widths.max(initial=1)) < widths[..., None])
        labels = np.full(present.shape, None)
        probabilities = np.zeros((*reached.shape, len(experts), present.shape[-1]))
        labels[..., 0], probabilities[..., 0] = OTHER, 1.0  # all that an unreached round holds
        labels[present] = texts([label for step in steps for label in step.candidates])
        for e, expert in enumerate(experts):
            probabilities[:, :, e][present] = [p for step in steps for p in step.scores[expert]]
        ids = [t.question_id for t in trajectories], [t.scene_id for t in trajectories]
        scores = cls.from_arrays(experts, *ids, labels, probabilities)
        scores.failed[~reached] = True
        scores.unplanned[reached] = [step.unplanned is not None for step in steps]
        scores.withheld[reached] = texts([step.withheld for step in steps])
        for e, expert in enumerate(experts):
            scores.failed[reached, e] = [expert in step.failures for step in steps]
            scores.rejections[reached, e] = [
                sum(not verdict.accepted for verdict in step.verdicts.get(expert, ()))
                for step in steps
            ]
        names = sorted({name for trajectory in trajectories for name in trajectory.baselines})
        baselines = {name: texts([t.baselines.get(name) for t in trajectories]) for name in names}
        listed = scores.listed.copy()
        for (q, r), step in zip(np.argwhere(reached).tolist(), steps, strict=True):
            for expert, indices in step.unlisted.items():
                listed[q, r, experts.index(expert), indices] = False
        forms = {expert: form for step in steps for expert, form in step.forms.items()}
        return replace(scores, reached=reached, listed=listed, baselines=baselines, forms=forms)

    @classmethod
    def concatenate(cls, parts: Sequence["Scores"]) -> "Scores":
        """Join the questions of one or more parts that have the same experts and rounds."""
        width = max(part.labels.shape[-1] for part in parts)
        padding = {"labels": None, "probabilities": 0.0, "listed": False}
        arrays: JsonObject = {}
        for name in parts[0].arrays():
            each = [getattr(part, name) for part in parts]
            if name in padding:
                each = [_pad(array, width, padding[name]) for array in each]
            arrays[name] = np.concatenate(each)
        baselines = {
            name: np.concatenate([p.baselines.get(name, np.full(len(p), None)) for p in parts])
            for name in sorted({name for part in parts for name in part.baselines})
        }
        forms = {expert: form for part in parts for expert, form in part.forms.items()}
        return replace(parts[0], **arrays, baselines=baselines, forms=forms)

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Return the fields that hold a row for each question, by name."""
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return {name: value for name, value in values.items() if isinstance(value, np.ndarray)}

    def subset(self, questions: Bools | Ints) -> "Scores":
        """Return the questions that a mask or a list of rows selects."""
        arrays: JsonObject = {name: array[questions] for name, array in self.arrays().items()}
        baselines = {name: answers[questions] for name, answers in self.baselines.items()}
        return replace(self, **arrays, baselines=baselines)

    def in_scenes(self, scene_ids: Sequence[str]) -> Bools:
        """Return a mask of the questions that belong to these scenes."""
        wanted = set(scene_ids)
        return np.fromiter(map(wanted.__contains__, self.scene_ids.tolist()), bool, len(self))

    def renamed(self, experts: Sequence[str]) -> "Scores":
        """Return the same scores with new names for the experts."""
        names = dict(zip(self.experts, experts, strict=True))
        forms = {names[expert]: form for expert, form in self.forms.items()}
        return replace(self, experts=tuple(experts), forms=forms)

    def trajectories(self) -> Iterator[bytes]:
        """Yield each question's trajectory as JSON, for scores that no episode made."""
        arrays = self.question_ids, self.scene_ids, self.labels, self.probabilities, self.other + 1
        for start in range(0, len(self), _CHUNK):  # Python's lists are far quicker to walk
            chunk = (array[start : start + _CHUNK].tolist() for array in arrays)
            for question_id, scene_id, labels, scores, widths in zip(*chunk, strict=True):
                rounds = b",".join(map(self._round_json, labels, scores, widths))
                yield _TRAJECTORY_JSON % (to_json(question_id), to_json(scene_id), rounds)

    def _round_json(self, labels: list[str], scores: list[list[float]], width: int) -> bytes:
        if width < len(labels):
            labels, scores = labels[:width], [each[:width] for each in scores]
        return _ROUND_JSON % (
            to_json(labels),
            to_json(dict(zip(self.experts, scores, strict=True))),
        )


_CHUNK = 1_000
_TRAJECTORY_JSON = (
    b'{"question_id":%b,"scene_id":%b,"rounds":[%b],"truncated":false,"baselines":{}}'
)
_ROUND_JSON = (
    b'{"candidates":%b,"scores":%b,"observation":null,"unplanned":null,"programs":{},'
    b'"evidence":{},"verdicts":{},"explanations":{},"failures":{}}'
)


def texts(values: Sequence[object] | Texts | None) -> Texts:
    """Return an array of Python strings. NumPy's own would pad each to the longest."""
    return np.asarray(values, dtype=object)


def is_text(values: Texts) -> Bools:
    """Return a mask of the items that are not None."""
    return np.asarray(values != None)  # noqa: E711


def pick(values: NDArray[Any], index: Ints) -> NDArray[Any]:
    """Return `values[..., index]`, with one index for each row."""
    return np.take_along_axis(values, index[..., None], axis=-1)[..., 0]


def _pad(array: NDArray[Any], width: int, padding: object) -> NDArray[Any]:
    wide = np.full((*array.shape[:-1], width), padding, array.dtype)
    wide[..., : array.shape[-1]] = array
    return wide
