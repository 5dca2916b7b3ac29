"""From a folder of runs to the files of its summary."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tame3d.analysis.jobs import JobState, is_list_of_runs, listed_jobs, require_jobs
from tame3d.analysis.study_tables import study_tables
from tame3d.analysis.summary import documents
from tame3d.analysis.summary.comparison_tables import comparison_tables
from tame3d.analysis.summary.figures import FIGURES, write_figures
from tame3d.analysis.summary.levels import LevelCurves, level_curves
from tame3d.analysis.summary.looks import LookPoint, can_vary_budget, look_points
from tame3d.analysis.summary.markup import Table
from tame3d.analysis.summary.summary import SUMMARY_NAME, Summary, metrics_of
from tame3d.analysis.summary.tables import caveats, left_out_table, result_tables
from tame3d.errors import InputError, MismatchError, warn
from tame3d.records.hashes import digest, file_checksum
from tame3d.records.manifest import seal_of
from tame3d.records.record import JsonObject
from tame3d.records.storage import read_record, write_json, write_text

# All that a summary may write beside summary.json.
_FILES = (
    *("summary.md", "summary.tex", "summary.csv", "differences.csv"),
    *("comparisons.csv", "levels.csv", "looks.csv"),
    *(f"figures/{name}.{kind}" for name in FIGURES for kind in ("png", "pdf")),
)


def write_summary(runs: Path | Sequence[Path], folder: Path) -> tuple[Summary, list[Table]]:
    """Summarise a folder of runs, or a list of them, into `folder`, replacing a summary there.

    A single run is also recalibrated at several levels, which is too slow for a sweep.
    """
    jobs = require_jobs(runs) if isinstance(runs, Path) else listed_jobs(runs)
    _require_room_in(folder)
    metrics = metrics_of(jobs)
    summary, compared = Summary.of_jobs(jobs, metrics).compare(jobs, is_list_of_runs(runs))
    summary = summary.model_copy(update={"detached": folder != runs})
    # First, so that an interrupted summary is still recognised as ours and can be made again.
    write_json(folder / SUMMARY_NAME, summary.model_dump(mode="json"))
    tables = [left_out_table(summary)] if summary.left_out else []
    results, study = result_tables(summary, metrics), _study_tables(summary, metrics)
    # An ablation on simulated scenes is about its settings, and a single setting about the study.
    by_seed = results + study if len(summary.groups) > 1 else study + results
    by_question = list(comparison_tables(summary, compared))
    tables += by_question + by_seed if compared.outcomes else by_seed + by_question
    curves = _curves_of_single_run(jobs)
    looks = _looks_of_single_run(jobs)
    captions = write_figures(summary, metrics, curves, looks, compared, folder / "figures")
    texts = {
        "summary.md": documents.markdown(summary, tables, captions),
        "summary.tex": documents.latex(summary, tables, captions),
        "summary.csv": documents.means_csv(summary),
        "differences.csv": documents.differences_csv(summary),
    }
    if summary.comparisons:
        texts["comparisons.csv"] = documents.comparisons_csv(summary)
    if curves:
        texts["levels.csv"] = documents.levels_csv(summary, curves)
    if looks:
        texts["looks.csv"] = documents.looks_csv(summary, looks)
    for name, text in texts.items():
        write_text(folder / name, text)
    files = {}
    for name in _FILES:
        if name in texts or (name.startswith("figures/") and Path(name).stem in captions):
            files[name] = file_checksum(folder / name)
        else:
            (folder / name).unlink(missing_ok=True)
    content = summary.model_dump(mode="json") | {"files": files}
    write_json(folder / SUMMARY_NAME, content | {"seal": seal_of(content)})
    return summary, tables


def _curves_of_single_run(jobs: Sequence[JobState]) -> LevelCurves | None:
    if len(jobs) > 1 or not jobs[0].complete:
        return None
    try:
        return level_curves(jobs[0].folder)
    except (InputError, MismatchError) as error:  # the rest of a summary needs no scores
        warn(f"the summary has no figure of levels: {error}")
        return None


def _looks_of_single_run(jobs: Sequence[JobState]) -> list[LookPoint]:
    if len(jobs) > 1 or not jobs[0].complete or not can_vary_budget(jobs[0].folder):
        return []
    return look_points(jobs[0].folder)


def _study_tables(summary: Summary, metrics: Mapping[str, JsonObject]) -> list[Table]:
    """Build the study's tables, once for all the groups that share them."""
    labels_of: dict[str, list[str]] = {}
    studies_of = {}
    for group in summary.groups:
        if all("study" in metrics[run] for run in group.runs):
            studies = [metrics[run]["study"] for run in group.runs]
            independent = len(set(group.seeds)) == len(group.seeds)
            studies_of[key := digest(studies)] = (studies, independent)
            labels_of.setdefault(key, []).append(group.label)
    lacking = "" if summary.complete else " Incomplete: some jobs are lacking."
    return [
        replace(
            table,
            title=table.title + (f" ({'; '.join(labels)})" if len(labels_of) > 1 else ""),
            note=f"{table.note}{lacking} {caveats(summary)}".strip(),
        )
        for key, labels in labels_of.items()
        for table in study_tables(*studies_of[key])
    ]


def _require_room_in(folder: Path) -> None:
    """Refuse to overwrite a file that no summary wrote."""
    advice = "move it, or name another folder with task=summarize task.output=DIR"
    ours: Collection[str] = ()
    if (folder / SUMMARY_NAME).exists():
        try:  # one that was cut short lists no files
            ours = read_record(folder / SUMMARY_NAME, Summary).files or _FILES
        except InputError:
            refusal = f"{folder / SUMMARY_NAME} is not a summary that Tame3D can read; {advice}"
            raise MismatchError(refusal) from None
    for name in _FILES:
        if name not in ours and (folder / name).exists():
            raise MismatchError(f"a summary would overwrite {folder / name}; {advice}")
