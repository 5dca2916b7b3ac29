"""`report.html`: one file beside `views/`, which needs no server and fetches nothing."""

import base64
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from pydantic_core import to_json

from tame3d.analysis.report.charts import charts_of
from tame3d.analysis.report.pictures import draw_missing, map_of
from tame3d.analysis.report.stories import FILTERS, Story
from tame3d.analysis.report.weighing import criteria, weigh
from tame3d.calibration.calibrate import Calibration
from tame3d.calibration.grading import grade
from tame3d.geometry.frames import Pose
from tame3d.geometry.scene import Scene
from tame3d.records.record import JsonObject
from tame3d.records.run_folder import RunFolder
from tame3d.records.storage import read_record, write_text

_TEMPLATES = Path(__file__).with_name("templates")
_ACCOUNTS_PER_BLOCK = 50


def _script_json(value: object) -> Markup:
    """One line of JSON that cannot end the script element that holds it."""
    return Markup(to_json(value).decode().replace("<", "\\u003c"))


def _percent(rate: float | None) -> str:
    return "–" if rate is None else f"{rate:.1%}"


_environment = Environment(
    loader=FileSystemLoader(_TEMPLATES),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_environment.filters.update(script_json=_script_json, percent=_percent)
_environment.globals["inlined"] = lambda name: Markup((_TEMPLATES / name).read_text("utf-8"))


def write_report(run: RunFolder, load_scene: Callable[[str], Scene] | None, workers: int) -> None:
    """Without `load_scene`, the pictures that `views/` lacks are drawn from the stored boxes."""
    manifest, metrics = run.manifest(), run.metrics()
    calibration = read_record(run.calibration_path, Calibration)
    stories = _stories(run, calibration)
    page = _environment.get_template("report.html.j2").render(
        manifest=manifest,
        metrics=metrics,
        calibration=calibration,
        charts=charts_of(metrics),
        filters=FILTERS,
        kinds=sorted({story.kind for story in stories if story.kind}),
        scan_missing=load_scene is None
        and manifest.fingerprint_parts.get("geometry") in ("points", "mesh"),
        run={
            "entries": [story.entry() for story in stories],
            "scenes": _pictured_scenes(run, stories, load_scene or run.scene, workers),
            "block_size": _ACCOUNTS_PER_BLOCK,
            "criteria": criteria(calibration),
            "fov_deg": manifest.config["camera"]["fov_deg"],
        },
        blocks=_account_blocks(stories),
    )
    write_text(run.report_path, page)


def _stories(run: RunFolder, calibration: Calibration) -> list[Story]:
    key, trajectories = run.answer_key(), list(run.trajectories("test"))
    questions = {question.question_id: question for question in run.questions()}
    splits = run.splits()
    graded = grade(run.scores(), key, splits.room_of).in_scenes(splits.scenes["test"])
    decisions = {decision.question_id: decision for decision in run.decisions()}
    return [
        Story(
            question=questions.get(trajectory.question_id),
            trajectory=trajectory,
            decision=decisions[trajectory.question_id],
            weighings=weighings,
            truth=key.answers.get(trajectory.question_id),
            kind=key.kinds.get(trajectory.question_id),
            matching=key.matching,
        )
        for trajectory, weighings in zip(trajectories, weigh(calibration, graded), strict=True)
    ]


def _account_blocks(stories: Sequence[Story]) -> Iterator[str]:
    """Deflated, since a browser takes seconds to read thousands of accounts as plain text."""
    for start in range(0, len(stories), _ACCOUNTS_PER_BLOCK):
        accounts = [story.account() for story in stories[start : start + _ACCOUNTS_PER_BLOCK]]
        yield base64.b64encode(zlib.compress(to_json(accounts))).decode()


def _pictured_scenes(
    run: RunFolder, stories: Sequence[Story], load_scene: Callable[[str], Scene], workers: int
) -> JsonObject:
    poses: defaultdict[str, list[Pose]] = defaultdict(list)
    for story in stories:
        for pose in filter(None, map(story.view_pose, story.trajectory.rounds)):
            poses[story.trajectory.scene_id].append(pose)
    draw_missing(run, poses, load_scene, workers)
    return {scene_id: map_of(run, scene_id) for scene_id in poses}
