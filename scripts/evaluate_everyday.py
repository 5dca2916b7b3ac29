"""Ask everyday questions of `Room`, without a calibration, and score its best guesses.

    python scripts/evaluate_everyday.py QUESTIONS.jsonl [--rooms DIR ...] [--all]

Each line has a `room` (a file beside QUESTIONS, or in a folder given by --rooms), a `question`, a
`kind`, and `truths`, which is null where no answer is correct. It may have `x`, `y`, `heading_deg`,
`situation`, `options` and a `tolerance` in the truth's unit. Commas make a list, whose order and
counts are compared only if the truth has counts. A place such as "on the desk" matches "desk".
"""

import argparse
import json
import re
import statistics
import time
import warnings
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

from tame3d import Room
from tame3d.programs.labels import kind_of
from tame3d.records.matching import matches, read_quantity

_PLACE = re.compile(r"(?:on|next to|near|under|above|at) the (.+?)(?: in the (.+))?|in the (.+)")


def is_correct(answer: str, truth: str, tolerance: float | None) -> bool:
    answers, truths = _measures(answer), _measures(truth)
    if truths:
        share = [(tolerance or 0) / (read_quantity(each) or (1,))[0] for each in truths]
        pairs = zip(answers, truths, share, strict=False)
        return len(answers) == len(truths) and all(matches(a, t, "plain", s) for a, t, s in pairs)
    if (place := _PLACE.fullmatch(answer)) and kind_of(truth) in {
        kind_of(part) for part in place.groups() if part
    }:
        return True
    counted = any(map(str.isdigit, truth))
    return matches(answer, truth, "plain") or _items(answer, counted) == _items(truth, counted)


def _measures(text: str) -> list[str]:
    """Split `2.0 x 1.6 m` into its lengths. Any text that is no measure gives none."""
    *numbers, last = text.split(" x ")
    quantity = read_quantity(last)
    unit = last.partition(" ")[2]
    return [*(f"{n} {unit}" for n in numbers), last] if quantity and quantity.value and unit else []


def _items(text: str, counted: bool) -> set[str]:
    return {kind_of(item if counted else re.sub(r"^\d+ ", "", item)) for item in text.split(", ")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--rooms", type=Path, nargs="*", default=[])
    parser.add_argument("--all", action="store_true", help="print correct answers too")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")

    @cache
    def open_room(name: str) -> Room:
        paths = [folder / name for folder in (arguments.questions.parent, *arguments.rooms)]
        return Room(next((path for path in paths if path.exists()), paths[0]))

    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    times_s = []
    for line in arguments.questions.read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        room, truths = open_room(row["room"]), row["truths"] or []
        given = {key: row.get(key) for key in ("x", "y", "heading_deg", "situation", "options")}
        start_s = time.process_time()
        reply = room.ask(row["question"], **{k: v for k, v in given.items() if v is not None})
        times_s.append(time.process_time() - start_s)
        outcome, answer = "withheld", reply.forced_answer
        if answer is not None:
            correct = any(is_correct(answer, truth, row.get("tolerance")) for truth in truths)
            outcome = "correct" if correct else "wrong"
        for kind in {row["kind"], "all answerable" if truths else "all unanswerable"}:
            tallies[kind][outcome] += 1
        if arguments.all or outcome != ("correct" if truths else "withheld"):
            print(f"{outcome}: {row['question']!r} gave {answer or reply.reason!r}, for {truths}")
    for kind, tally in sorted(tallies.items()):
        counts = (f"{tally[name]:4} {name}" for name in ("correct", "wrong", "withheld"))
        print(f"{kind:18}{tally.total():4} questions {' '.join(counts)}")
    print(f"Median CPU time of Room.ask: {1000 * statistics.median(times_s):.1f} ms")


if __name__ == "__main__":
    main()
