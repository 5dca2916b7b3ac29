"""Write examples/models/: a simulated benchmark, and simulated models' logs in toolkits' layouts.

Usage: python scripts/simulate_toolkit_logs.py [FOLDER]

No model and no real room is involved. Each simulated model knows some kinds of question better
than others, and a room's questions share its difficulty.
"""

import csv
import json
import math
import random
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

ROOMS, QUESTIONS_PER_ROOM = 80, 6
THINGS = ("chair", "table", "sofa", "lamp", "bed", "sink")
KINDS = {
    "existence": ("Is there a {}?", ("yes", "no")),
    "direction": ("Where is the {}?", ("left", "right", "front", "behind")),
    "count": ("How many {}s are there?", ("1", "2", "3", "4", "5")),
}


def simulate_questions(rng: random.Random) -> list[dict[str, Any]]:
    questions = []
    for number in range(ROOMS * QUESTIONS_PER_ROOM):
        kind, (wording, answers) = rng.choice(list(KINDS.items()))
        questions.append(
            {
                "question_id": number,
                "scene_id": f"room{number // QUESTIONS_PER_ROOM}",
                "question_type": kind,
                "question": wording.format(rng.choice(THINGS)),
                "answer": rng.choice(answers),
            }
        )
    return questions


def simulate_answer(
    question: Mapping[str, Any], skill: Mapping[str, float], rng: random.Random
) -> tuple[str, float]:
    """Return a model's answer and its probability."""
    kind, truth = question["question_type"], question["answer"]
    signal = skill[kind] + random.Random(question["scene_id"]).gauss(0, 0.3)
    odds = {a: math.exp(2 * rng.gauss(signal * (a == truth), 1)) for a in KINDS[kind][1]}
    best = max(odds, key=odds.__getitem__)
    return best, odds[best] / sum(odds.values())


def write_lines(path: Path, rows: Iterable[object]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8", newline="\n")


def main(folder: Path) -> None:
    rng = random.Random(0)
    questions = simulate_questions(rng)
    write_lines(folder / "benchmark.jsonl", questions)

    skill, samples = {"existence": 2.4, "direction": 1.9, "count": 1.4}, []
    for question in questions:
        answer, probability = simulate_answer(question, skill, rng)
        samples.append(
            {
                "doc_id": question["question_id"],
                "target": question["answer"],
                "filtered_resps": [f"<think>Let me look.</think> {answer}"],
                "logprob": round(math.log(probability), 4),
            }
        )
    write_lines(folder / "thinker_samples.jsonl", samples)

    skill = {"existence": 2.4, "direction": 0.8, "count": 2.4}
    replies = [
        {
            "question_id": question["question_id"],
            "prompt": question["question"],
            "text": f"{simulate_answer(question, skill, rng)[0].capitalize()}.",
        }
        for question in questions
    ]
    for chunk in (0, 1):
        write_lines(folder / f"counter_chunk{chunk}.jsonl", replies[chunk::2])

    skill = {"existence": 2.6, "direction": 1.2, "count": 0.6}
    with (folder / "talker.tsv").open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, delimiter="\t", lineterminator="\n")
        table.writerow(["index", "scene_id", "category", "answer", "prediction", "hit"])
        for question in questions:
            answer, truth = simulate_answer(question, skill, rng)[0], question["answer"]
            facts = [question[column] for column in ("question_id", "scene_id", "question_type")]
            table.writerow([*facts, truth, f"I would say {answer}.", int(answer == truth)])


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "examples" / "models")
