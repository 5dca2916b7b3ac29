"""`report.html`: one file beside `views/`, which needs no server and fetches nothing."""

import base64
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from pydantic_core import to_json

from tame3d.analysis.report.causes import CAUSES
from tame3d.analysis.report.charts import reliability_chart, risk_chart
from tame3d.analysis.report.explaining import FILTERS, Explanation
from tame3d.analysis.report.listing import Listing, read_listing
from tame3d.analysis.report.pictures import ViewSource, draw_missing, map_of
from tame3d.analysis.report.wording import needed_probability, probability_text
from tame3d.calibration.calibrate import Calibration
from tame3d.geometry.scene import Scene
from tame3d.records.record import JsonObject
from tame3d.records.run_folder import RunFolder
from tame3d.records.storage import read_record, write_text

_TEMPLATES = Path(__file__).with_name("templates")
_QUESTIONS_PER_BLOCK = 50


def _script_json(value: object) -> Markup:
    """Serialise a value as one line of JSON that cannot end the script element that holds it."""
    return Markup(to_json(value).decode().replace("<", "\\u003c"))


def _percent(rate: float | None) -> str:
    return "–" if rate is None else f"{rate:.1%}"


def _counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


_environment = Environment(
    loader=FileSystemLoader(_TEMPLATES),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_environment.filters.update(
    script_json=_script_json,
    percent=_percent,
    probability=probability_text,
    thousands="{:,}".format,
    counted=_counted,
)
_environment.globals.update(
    inlined=lambda name: Markup((_TEMPLATES / name).read_text("utf-8")),
    needed_probability=needed_probability,
    risk_chart=risk_chart,
    reliability_chart=reliability_chart,
)


def write_report(run: RunFolder, load_scene: Callable[[str], Scene] | None, workers: int) -> None:
    """Write `report.html`, and the pictures that `views/` lacks.

    Without `load_scene` they are drawn from the stored boxes, even where the run had scans.
    """
    manifest, metrics = run.manifest(), run.metrics()
    calibration = read_record(run.checked(run.calibration_path), Calibration)
    listing = read_listing(run, calibration)
    draw_missing(run, _view_sources(listing), load_scene or listing.scenes.__getitem__, workers)
    explanations = [Explanation(listing, q) for q in range(len(listing.decisions))]
    summaries = [explanation.summary() for explanation in explanations]
    scanned = manifest.fingerprint_parts.get("geometry", "boxes") != "boxes"
    page = _environment.get_template("report.html.j2").render(
        manifest=manifest,
        metrics=metrics,
        calibration=calibration,
        listing=listing,
        filters=FILTERS,
        causes=CAUSES,
        counts=Counter(tag for summary in summaries for tag in summary["tags"]),
        kinds=sorted({summary["kind"] for summary in summaries} - {None, ""}),
        scan_missing=scanned and load_scene is None,
        run={
            "questions": summaries,
            "scenes": {
                name: map_of(run, scene, listing.detections.get(name))
                for name, scene in listing.scenes.items()
            },
            "experts": listing.decisions.scores.experts,
            "forms": listing.decisions.scores.forms,
            "sets": listing.decisions.stops.sets is not None,
            "threshold_source": _threshold_source(metrics),
            "block_size": _QUESTIONS_PER_BLOCK,
            "fov_deg": listing.camera.fov_deg,
            "judged": bool(listing.answer_key.verdicts),
            "influence": listing.influence and listing.influence.kind,
            "explored": listing.is_explored,
        },
        blocks=_detail_blocks(explanations),
    )
    write_text(run.report_path, page)


def _threshold_source(metrics: JsonObject) -> str:
    """Say which questions set a threshold, where they are not simply the calibration split's."""
    source = " for this kind of question" if metrics.get("per_kind") else ""
    if metrics.get("cross_fit"):
        source += " by the other scenes of this half"
    elif metrics.get("leave_one_out"):
        source += " by all the other scenes"
    return f", set{source}" if source else ""


def _view_sources(listing: Listing) -> dict[str, list[ViewSource]]:
    sources: dict[str, list[ViewSource]] = {scene_id: [] for scene_id in listing.scenes}
    for question_id, trajectory in listing.trajectories.items():
        sources[trajectory.scene_id] += listing.view_sources(question_id)
    return sources


def _detail_blocks(explanations: Sequence[Explanation]) -> Iterator[str]:
    """Deflate the questions' details, since a browser takes seconds to read them as JSON."""
    for start in range(0, len(explanations), _QUESTIONS_PER_BLOCK):
        details = [each.details() for each in explanations[start : start + _QUESTIONS_PER_BLOCK]]
        yield base64.b64encode(zlib.compress(to_json(details))).decode()
