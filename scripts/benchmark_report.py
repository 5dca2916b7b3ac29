"""What the report costs with as many questions as SQA3D's test split.

    python run.py hydra.run.dir=RUN
    python scripts/benchmark_report.py RUN [--questions 3519] [--workers 2]

The run's test questions are repeated, five to each new pose, so that as many views are drawn as for
real questions. Opening the page needs the `browser` extra and Chromium.
"""

import argparse
import shutil
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

from tame3d.analysis.report.page import write_report
from tame3d.records.run_folder import RunFolder
from tame3d.records.storage import write_json, write_lines

QUESTIONS_PER_POSE = 5
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
]


def inflate(run, count):
    questions = {question.question_id: question for question in run.questions()}
    key, by_scene = run.answer_key(), defaultdict(list)
    for trajectory, decision in zip(run.trajectories("test"), run.decisions(), strict=True):
        by_scene[decision.scene_id].append((questions[decision.question_id], trajectory, decision))
    scenes, rows = cycle([cycle(found) for found in by_scene.values()]), []
    for number in range(count):
        if number % QUESTIONS_PER_POSE == 0:
            scene, pose = next(scenes), None
        question, trajectory, decision = next(scene)
        pose = pose or replace(question.pose, x=question.pose.x + number * 1e-6)
        for table in (key.answers, key.kinds):
            table[str(number)] = table[question.question_id]
        records = (question.model_copy(update={"pose": pose}), trajectory, decision)
        rows.append([record.model_copy(update={"question_id": str(number)}) for record in records])
    paths = (run.questions_path, run.trajectories_path("test"), run.predictions_path())
    for path, records in zip(paths, zip(*rows, strict=True), strict=True):
        write_lines(path, records, run.manifest().config_hash)
    write_json(run.answers_path, key.model_dump(mode="json"))


def cpu_s():
    this = psutil.Process()
    return sum(sum(process.cpu_times()[:2]) for process in (this, *this.children(recursive=True)))


def time_writing(run, workers):
    shutil.rmtree(run.views_dir, ignore_errors=True)
    wall, cpu = time.perf_counter(), cpu_s()
    write_report(run, None, workers)
    print(
        f"{len(run.decisions()):,} questions, {len(list(run.views_dir.iterdir())):,} pictures: "
        f"{time.perf_counter() - wall:.1f} s on {workers} workers, {cpu_s() - cpu:.1f} s of CPU, "
        f"{run.report_path.stat().st_size / 1e6:.1f} MB of HTML"
    )


def time_opening(run):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page()
        start = time.perf_counter()
        page.goto(run.report_path.as_uri())
        page.wait_for_selector(".question")
        opened = time.perf_counter()
        page.click(".question summary")
        page.wait_for_selector(".scores")
        print(
            f"Opens in {opened - start:.2f} s; a question in {time.perf_counter() - opened:.2f} s"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("run")
    parser.add_argument("--questions", type=int, default=3519)
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        run = RunFolder(shutil.copytree(RunFolder.finished(options.run).path, Path(scratch, "run")))
        time_writing(run, options.workers)
        inflate(run, options.questions)
        time_writing(run, options.workers)
        time_opening(run)


if __name__ == "__main__":
    main()
