"""Bringing experts that were asked apart onto one list of labels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tame3d.records.matching import OTHER, Matching, canonical
from tame3d.records.scores import Ints, Scores, Texts, is_text, pick


def combine(own: Scores, outside: Sequence[Scores], matching: Matching) -> Scores:
    """All the experts on `own`'s questions and rounds, with every label that any of them lists.

    An expert's probability of `<OTHER>` is shared evenly between `<OTHER>` and the labels that it
    did not list. An outside expert with fewer rounds repeats its last.
    """
    if not outside:
        return own
    parts = [own, *(_aligned(part, own) for part in outside)]
    labels, columns = _shared_labels(parts, matching)
    experts = [expert for part in parts for expert in part.experts]
    shape = (*labels.shape[:2], len(experts), labels.shape[-1])
    combined = Scores.from_arrays(experts, own.question_ids, own.scene_ids, labels, np.zeros(shape))
    listed, first = np.zeros(shape, bool), 0
    for part, column in zip(parts, columns, strict=True):
        q, r, k = np.nonzero(column >= 0)
        for e in range(len(part.experts)):
            probabilities = combined.probabilities[:, :, first + e]
            np.add.at(probabilities, (q, r, column[q, r, k]), part.probabilities[q, r, e, k])
            listed[q, r, first + e, column[q, r, k]] = True
            rest = is_text(labels) & ~listed[:, :, first + e]
            share = pick(part.probabilities[:, :, e], part.other) / rest.sum(axis=-1)
            probabilities += rest * share[..., None]
        first += len(part.experts)
    return replace(
        own,
        experts=combined.experts,
        labels=labels,
        other=combined.other,
        probabilities=combined.probabilities,
        listed=listed | (np.arange(shape[-1]) == combined.other[..., None, None]),
        failed=np.concatenate([part.failed for part in parts], axis=-1),
        rejections=np.concatenate([part.rejections for part in parts], axis=-1),
        forms={expert: form for part in parts for expert, form in part.forms.items()},
    )


def _aligned(part: Scores, own: Scores) -> Scores:
    rows = {question_id: row for row, question_id in enumerate(part.question_ids)}
    part = part.subset(np.array([rows[question_id] for question_id in own.question_ids], np.int64))
    rounds = np.arange(own.rounds).clip(max=part.rounds - 1)
    by_round = {name: array[:, rounds] for name, array in part.arrays().items() if array.ndim > 1}
    return replace(part, **by_round)  # type: ignore[arg-type]


def _shared_labels(parts: Sequence[Scores], matching: Matching) -> tuple[Texts, list[Ints]]:
    """The labels of all parts, and where each part's candidates stand among them; −1 pads."""
    columns = [np.full(part.labels.shape, -1) for part in parts]
    widest = sum(part.labels.shape[-1] - 1 for part in parts) + 1
    labels, width = np.full((*parts[0].other.shape, widest), None), 1
    for place in np.ndindex(parts[0].other.shape):
        spellings: list[str] = []
        column_of: dict[str, int] = {}
        for part, column in zip(parts, columns, strict=True):
            candidates, placed = part.labels[place][: part.other[place]].tolist(), []
            for label in candidates:
                placed.append(column_of.setdefault(canonical(label, matching), len(spellings)))
                if placed[-1] == len(spellings):
                    spellings.append(label)
            column[place][: len(placed)] = placed
        labels[place][: len(spellings) + 1] = [*spellings, OTHER]
        width = max(width, len(spellings) + 1)
    return labels[..., :width], columns
