"""From a folder of runs to the files of its summary."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from tame3d.analysis.jobs import require_jobs
from tame3d.analysis.study_tables import study_tables
from tame3d.analysis.summary import documents
from tame3d.analysis.summary.figures import FIGURES, write_figures
from tame3d.analysis.summary.markup import Table
from tame3d.analysis.summary.summary import SUMMARY_NAME, Summary, metrics_of
from tame3d.analysis.summary.tables import left_out_table, result_tables
from tame3d.errors import InputError, MismatchError
from tame3d.records.hashes import digest, file_checksum
from tame3d.records.manifest import seal_of
from tame3d.records.record import JsonObject
from tame3d.records.storage import read_record, write_json, write_text

_TEXTS = ("summary.md", "summary.tex", "summary.csv", "differences.csv")


def write_summary(runs_dir: Path, folder: Path) -> tuple[Summary, list[Table]]:
    """Replaces an earlier summary in `folder`, and nothing else."""
    jobs = require_jobs(runs_dir)
    _require_room_in(folder)
    metrics = metrics_of(jobs)
    summary = Summary.of_jobs(jobs, metrics).model_copy(update={"detached": folder != runs_dir})
    # First, so that a summary which is cut short is still known for ours, and can be made again.
    write_json(folder / SUMMARY_NAME, summary.model_dump(mode="json"))
    tables = [left_out_table(summary)] if summary.left_out else []
    results, study = result_tables(summary, metrics), _study_tables(summary, metrics)
    # An ablation on simulated scenes is about its settings, and a single setting about the study.
    tables += results + study if len(summary.groups) > 1 else study + results
    figures = write_figures(summary, metrics, folder / "figures")
    texts = (
        documents.markdown(summary, tables, figures),
        documents.latex(summary, tables),
        documents.means_csv(summary),
        documents.differences_csv(summary),
    )
    for name, text in zip(_TEXTS, texts, strict=True):
        write_text(folder / name, text)
    for name in _figure_files(*FIGURES.keys() - figures):
        (folder / name).unlink(missing_ok=True)
    files = {name: file_checksum(folder / name) for name in (*_TEXTS, *_figure_files(*figures))}
    content = summary.model_dump(mode="json") | {"files": files}
    write_json(folder / SUMMARY_NAME, content | {"seal": seal_of(content)})
    return summary, tables


def _study_tables(summary: Summary, metrics: Mapping[str, JsonObject]) -> list[Table]:
    """Once for all the groups that share a study, as those that differ in rule or fusion do."""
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
            note=table.note + lacking,
        )
        for key, labels in labels_of.items()
        for table in study_tables(*studies_of[key])
    ]


def _figure_files(*names: str) -> list[str]:
    return [f"figures/{name}.{kind}" for name in names for kind in ("png", "pdf")]


def _require_room_in(folder: Path) -> None:
    advice = "move it, or name another folder with task=summarize task.output=DIR"
    if (folder / SUMMARY_NAME).exists():
        try:
            read_record(folder / SUMMARY_NAME, Summary)
        except InputError:
            refusal = f"{folder / SUMMARY_NAME} is not a summary that Tame3D can read; {advice}"
            raise MismatchError(refusal) from None
        return
    for name in (*_TEXTS, *_figure_files(*FIGURES)):
        if (folder / name).exists():
            raise MismatchError(f"a summary would overwrite {folder / name}; {advice}")
