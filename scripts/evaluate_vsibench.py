"""Answer VSI-Bench's questions on ARKitScenes with the offline grammar's plain results.

    python scripts/evaluate_vsibench.py DATA [--misses]

DATA holds questions.jsonl and scenes/. The benchmark's answers were computed from these very boxes,
so this tests language and geometry. It is no benchmark score: nothing is perceived.
"""

import argparse
import json
import statistics
import time
from collections import Counter, defaultdict
from pathlib import Path

from tame3d.backends.offline.grammar import read
from tame3d.backends.offline.grammar.withholding import reason_to_withhold
from tame3d.geometry.camera import Camera
from tame3d.geometry.frames import Pose
from tame3d.programs.interpreter import execute
from tame3d.programs.pose_dependence import needs_pose
from tame3d.programs.world import World
from tame3d.readers.scenes.files import read_scene
from tame3d.records.matching import matches

UNANSWERABLE = "room_size_estimation"  # no table has a floor


def answer(text: str, options: list[str], room: World) -> tuple[str | None, str | None]:
    """Return the result for a question without a pose, or else the reason why there is none."""
    parse = read(text, options=options, world=room)
    if (reason := reason_to_withhold(parse, room)) or parse.program is None:
        return None, reason
    if needs_pose(parse.program, room):
        return None, "It needs a pose."
    return execute(parse.program, room).result, None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--misses", action="store_true", help="print each question that is missed")
    arguments = parser.parse_args()
    rooms = {
        path.stem: World(
            read_scene(path).objects, Pose(0, 0, 0), Camera(), True, everyday=True, has_pose=False
        )
        for path in (arguments.data / "scenes").glob("*.json")
    }
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    times_s = []
    for line in (arguments.data / "questions.jsonl").read_text(encoding="utf-8").splitlines():
        row, start_s = json.loads(line), time.process_time()
        result, reason = answer(row["question"], row.get("options", []), rooms[row["scene_id"]])
        times_s.append(time.process_time() - start_s)
        correct = matches(result, row["answer"], "plain", row.get("tolerance"))
        outcome = "correct" if correct else "withheld" if result is None else "wrong"
        tallies[row["kind"]][outcome] += 1
        if row["kind"] != UNANSWERABLE:
            tallies["all answerable"][outcome] += 1
            if arguments.misses and not correct:
                print(f"{row['question']!r}: {result or reason} for {row['answer']}")
    for kind, tally in sorted(tallies.items()):
        print(
            f"{kind:28} {tally.total():5} questions {tally['correct'] / tally.total():7.1%} correct"
            f" {tally['wrong']:4} wrong {tally['withheld']:4} withheld"
        )
    print(f"Median CPU time of a question: {1000 * statistics.median(times_s):.1f} ms")


if __name__ == "__main__":
    main()
