"""Time and memory of a `data=scores` run, beside pandas and `Certifier` on the same file.

Usage: python scripts/benchmark_scores.py [--rows N ...] [--per-scene N ...] [--form FORM]
                                          [--override KEY=VALUE ...] [--write FILE]

The files hold a simulated model's answers. The run draws no report unless an override asks for it.
The peer is the script that a user would otherwise write; it reads the form `confidence` only.
`--write` only writes the first file. examples/answers.jsonl is `--rows 600 --per-scene 10`.
"""

import argparse
import compileall
import json
import math
import os
import random
import sys
import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from benchmark_runs import ROOT, measure, quoted

PEER = """
import sys, pandas, tame3d
rows = pandas.read_json(sys.argv[1], lines=True)
gate = tame3d.Certifier("question_risk")
gate.fit(rows.confidence, rows.answer == rows.truth, rows.scene_id)
rows["accepted"] = gate.accepts(rows.confidence)
rows.to_json(sys.argv[2], orient="records", lines=True)
"""
FORMS = ("answer", "confidence", "samples", "scores", "logprobs")
ANSWERS_BY_KIND = {
    "existence": ("yes", "no"),
    "direction": ("left", "right", "front", "behind"),
    "count": ("one", "two", "three", "four", "five"),
    "object": ("chair", "table", "sofa", "lamp", "bed", "sink"),
}


def generated_rows(count: int, per_scene: int, form: str) -> Iterator[dict[str, object]]:
    """An overconfident model's answers. A scene's questions share its difficulty."""
    rng, kinds, ease = random.Random(0), list(ANSWERS_BY_KIND.items()), 0.0
    for number in range(count):
        if number % per_scene == 0:
            ease = rng.gauss(1.6, 0.4)
        kind, answers = rng.choice(kinds)
        truth = rng.choice(answers)
        odds = {a: math.exp(2 * rng.gauss(ease * (a == truth), 1)) for a in answers}
        total = 1.02 * sum(odds.values())
        chances = {answer: each / total for answer, each in odds.items()}
        ids = {"question_id": f"q{number}", "scene_id": f"room{number // per_scene}"}
        yield ids | {"kind": kind, **in_form(chances, form, rng), "truth": truth}


def in_form(chances: dict[str, float], form: str, rng: random.Random) -> dict[str, object]:
    if form == "samples":
        return {"samples": rng.choices(list(chances), list(chances.values()), k=8)}
    if form == "scores":
        return {"scores": {answer: round(chance, 4) for answer, chance in chances.items()}}
    if form == "logprobs":
        return {"logprobs": {a: round(math.log(chance), 4) for a, chance in chances.items()}}
    best = max(chances, key=chances.__getitem__)
    return {"answer": best} | ({} if form == "answer" else {"confidence": round(chances[best], 3)})


def write_rows(path: Path, count: int, per_scene: int, form: str) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(json.dumps(row) + "\n" for row in generated_rows(count, per_scene, form))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rows", nargs="+", type=int, default=[200_000, 2_000_000])
    parser.add_argument("--per-scene", nargs="+", type=int, default=[50])
    parser.add_argument("--form", choices=FORMS, default="confidence")
    parser.add_argument("--override", nargs="+", default=[], help="such as report=true")
    parser.add_argument("--write", type=Path, metavar="FILE")
    options = parser.parse_args()
    if options.write:
        write_rows(options.write, options.rows[0], options.per_scene[0], options.form)
        return
    print("| Rows | Per scene | Figure | Run | Peer | Ratio |\n" + "| --- " * 6 + "|")
    compileall.compile_dir(ROOT / "tame3d", quiet=1)  # so that neither is timed while compiling
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    for count, per_scene in product(options.rows, options.per_scene):
        with tempfile.TemporaryDirectory() as scratch:
            path, folder = Path(scratch, "answers.jsonl"), Path(scratch, "run")
            write_rows(path, count, per_scene, options.form)
            command = [sys.executable, str(ROOT / "run.py"), "data=scores", "report=false"]
            command += [quoted("data.path", path), quoted("hydra.run.dir", folder)]
            ours = measure([*command, "rule=question_risk", *options.override], environment, ROOT)
            peer = dict.fromkeys(ours, math.nan)
            if options.form == "confidence":
                script = [sys.executable, "-c", PEER, str(path), str(Path(scratch, "out.jsonl"))]
                peer = measure(script, environment, ROOT)
        for figure, value in ours.items():
            cells = f"{value:.1f} | {peer[figure]:.1f} | {value / peer[figure]:.1f}"
            print(f"| {count:,} | {per_scene} | {figure} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
