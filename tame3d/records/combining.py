"""Put experts that answered separately onto one list of labels."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from tame3d.records.matching import OTHER, Matching, canonical
from tame3d.records.scores import RUN_FORM, Bools, Floats, Ints, Scores, Texts, is_text, pick


def combine(own: Scores, outside: Sequence[Scores], matching: Matching) -> Scores:
    """Join all experts on `own`'s questions and rounds, with every label that any of them lists.

    An expert's probability of `<OTHER>` is shared evenly between `<OTHER>` and the labels that it
    did not list. A failed expert stays uniform. An expert with fewer rounds repeats its last.
    Episodes fix the number of rounds; without them it is that of the longest log in a file.
    """
    if not outside:
        return own
    rounds = own.rounds
    if own.forms or not own.experts:
        files = (p for p in outside if not any(f.startswith(RUN_FORM) for f in p.forms.values()))
        rounds = max([rounds, *(part.rounds for part in files)])
    own = _with_rounds(own, rounds)
    parts = [own, *(_with_rounds(_in_order_of(own, part), rounds) for part in outside)]
    labels, columns = _merge_labels(parts, matching)
    present = is_text(labels)
    placed = [_place(part, column, present) for part, column in zip(parts, columns, strict=True)]
    return replace(
        own,
        experts=tuple(expert for part in parts for expert in part.experts),
        labels=labels,
        other=present.sum(axis=-1) - 1,
        probabilities=np.concatenate([probabilities for probabilities, _ in placed], axis=2),
        listed=np.concatenate([listed for _, listed in placed], axis=2),
        failed=np.concatenate([part.failed for part in parts], axis=2),
        rejections=np.concatenate([part.rejections for part in parts], axis=2),
        withheld=reduce(_first_text, (part.withheld for part in parts)),
        forms={expert: form for part in parts for expert, form in part.forms.items()},
    )


def _first_text(first: Texts, second: Texts) -> Texts:
    return np.where(is_text(first), first, second)


def _place(part: Scores, columns: Ints, present: Bools) -> tuple[Floats, Bools]:
    """Move a part's `probabilities` and `listed` to its `columns` among the `present` labels."""
    shape = (*part.failed.shape, present.shape[-1])
    probabilities, listed, rest = np.zeros(shape), np.zeros(shape, bool), present.copy()
    q, r, k = np.nonzero(columns >= 0)
    column = columns[q, r, k]
    np.add.at(probabilities.swapaxes(2, 3), (q, r, column), part.probabilities[q, r, :, k])
    np.logical_or.at(listed.swapaxes(2, 3), (q, r, column), part.listed[q, r, :, k])
    listed |= np.arange(shape[-1]) == present.sum(axis=-1)[..., None, None] - 1
    rest[q, r, column] = False
    unlisted = pick(part.probabilities, part.other[..., None])
    probabilities += unlisted[..., None] * _uniform(rest)
    return np.where(part.failed[..., None], _uniform(present), probabilities), listed


def _uniform(labels: Bools) -> Floats:
    """Return equal shares for the labels marked in (Q, R, K), as (Q, R, 1, K)."""
    return np.asarray(labels / labels.sum(axis=-1, keepdims=True))[:, :, None]


def _in_order_of(own: Scores, part: Scores) -> Scores:
    rows = {question_id: row for row, question_id in enumerate(part.question_ids)}
    return part.subset(np.array([rows[question_id] for question_id in own.question_ids], np.int64))


def _with_rounds(part: Scores, count: int) -> Scores:
    """Return `part` with its last round repeated, or its further rounds dropped."""
    rounds = np.arange(count).clip(max=part.rounds - 1)
    by_round = {name: array[:, rounds] for name, array in part.arrays().items() if array.ndim > 1}
    return replace(part, **by_round)  # type: ignore[arg-type]


def _merge_labels(parts: Sequence[Scores], matching: Matching) -> tuple[Texts, list[Ints]]:
    """Return all parts' labels, and each part's candidates as indices into them; −1 pads."""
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
