"""From a folder of runs to the files of its summary."""

from pathlib import Path

from tame3d.analysis.jobs import require_jobs
from tame3d.analysis.summary import documents
from tame3d.analysis.summary.figures import FIGURES, write_figures
from tame3d.analysis.summary.markup import Table
from tame3d.analysis.summary.summary import SUMMARY_NAME, Summary, metrics_of
from tame3d.analysis.summary.tables import left_out_table, result_tables
from tame3d.errors import InputError, MismatchError
from tame3d.records.hashes import file_checksum
from tame3d.records.manifest import seal_of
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
    tables += result_tables(summary, metrics)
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
