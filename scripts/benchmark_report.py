"""What the report costs with as many questions as SQA3D's test split.

    python run.py hydra.run.dir=RUN
    python scripts/benchmark_report.py RUN [--questions 3519] [--per-pose 5] [--workers 2]

The run's test questions are repeated at new poses, so that as many views are drawn as for real
questions: about five share a true pose, and under `pose=text` each has its own. Opening the page
needs the `browser` extra and Chromium.
"""

import argparse
import shutil
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import sync_playwright

from tame3d.analysis.report.page import write_report
from tame3d.pipeline.storing.lifecycle import amend
from tame3d.records.run_folder import RunFolder
from tame3d.records.score_storage import write_scores
from tame3d.records.scores import texts
from tame3d.records.storage import write_json, write_lines

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
]


def inflate(run, count, per_pose):
    """Repeat the test questions until there are `count`, with `per_pose` at each new pose."""
    questions = {question.question_id: question for question in run.questions()}
    key, scores, by_scene = run.answer_key(), run.scores(), defaultdict(list)
    for trajectory in run.trajectories("test"):
        by_scene[trajectory.scene_id].append((questions[trajectory.question_id], trajectory))
    scenes, copies = cycle([cycle(asked) for asked in by_scene.values()]), []
    for number in range(count):
        if number % per_pose == 0:
            scene, pose = next(scenes), None
        question, trajectory = next(scene)
        pose = pose or replace(question.pose, x=question.pose.x + number * 1e-6)
        for table in (key.answers, key.kinds):
            table[str(number)] = table[question.question_id]
        copies.append((question.model_copy(update={"pose": pose}), trajectory))
    ids = [str(number) for number in range(count)]
    paths = (run.questions_path, run.trajectories_path("test"))
    for path, records in zip(paths, zip(*copies, strict=True), strict=True):
        renamed = (
            r.model_copy(update={"question_id": i}) for r, i in zip(records, ids, strict=True)
        )
        write_lines(path, renamed, "")
    row_of = {question_id: row for row, question_id in enumerate(scores.question_ids)}
    scores = scores.subset(np.array([row_of[question.question_id] for question, _ in copies]))
    write_scores(run.scores_path(0), replace(scores, question_ids=texts(ids)), "")
    write_json(run.answers_path, key.model_dump(mode="json"))


def cpu_s():
    this = psutil.Process()
    return sum(sum(process.cpu_times()[:2]) for process in (this, *this.children(recursive=True)))


def time_writing(run, questions, workers):
    shutil.rmtree(run.views_dir, ignore_errors=True)
    wall, cpu = time.perf_counter(), cpu_s()
    write_report(run, None, workers)
    print(
        f"{questions:,} questions, {len(list(run.views_dir.iterdir())):,} pictures: "
        f"{time.perf_counter() - wall:.1f} s on {workers} workers, {cpu_s() - cpu:.1f} s of CPU, "
        f"{run.report_path.stat().st_size / 1e6:.1f} MB of HTML"
    )


def time_opening(run, last_id):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page()
        start = time.perf_counter()
        page.goto(run.report_path.as_uri())
        page.wait_for_selector(".question")
        opened = time.perf_counter()
        page.goto(f"{run.report_path.as_uri()}#q={last_id}")
        page.wait_for_selector(".scores")
        print(
            f"Opens in {opened - start:.2f} s; "
            f"its last question in {time.perf_counter() - opened:.2f} s"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("run")
    parser.add_argument("--questions", type=int, default=3519)
    parser.add_argument("--per-pose", type=int, default=5)
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        run = RunFolder(shutil.copytree(RunFolder.finished(options.run).path, Path(scratch, "run")))
        amend(run, status="running")  # as when a run writes its report, and so free to change
        inflate(run, options.questions, options.per_pose)
        time_writing(run, options.questions, options.workers)
        time_opening(run, options.questions - 1)


if __name__ == "__main__":
    main()
