"""Prediction files for the tests."""

import csv
import json

from tame3d.datasets.scored_questions import ScoredQuestions


def write_rows(path, rows):
    """Write JSON Lines or, by the suffix, CSV with lists and mappings as pandas writes them."""
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            writer = csv.DictWriter(file, list({name: 0 for row in rows for name in row}))
            writer.writeheader()
            writer.writerows(rows)
        else:
            file.writelines(json.dumps(row) + "\n" for row in rows)
    return path


def load_rows(path, rows, **settings):
    """Load rows as a dataset. By default each answers `x` about a room of its own."""
    ids = ({"question_id": n, "scene_id": f"room {n}", "answer": "x"} for n in range(len(rows)))
    rows = [each | row for each, row in zip(ids, rows, strict=True)]
    return load(write_rows(path, rows), **settings)


def load(path, **settings):
    return ScoredQuestions(path=path, **settings).load(seed=0)


def credits(dataset):
    """Return the grade of each question's likeliest answer in the last round, by id."""
    scores = dataset.scores
    answers = zip(scores.question_ids, scores.labels[:, -1, 0], strict=True)
    return {asked: dataset.answer_key.credit(asked, answer) for asked, answer in answers}
