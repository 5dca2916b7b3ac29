"""`task=summarize`: tables and figures for a folder of runs, or for a list of runs."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table as ConsoleTable

from tame3d.analysis.jobs import is_list_of_runs
from tame3d.analysis.summary.comparison_tables import MODELS_TITLE, comparison_lines
from tame3d.analysis.summary.markup import Table
from tame3d.analysis.summary.summary import Summary
from tame3d.analysis.summary.tables import caveats, left_out_table
from tame3d.analysis.summary.writing import write_summary
from tame3d.errors import warn
from tame3d.records.run_folder import RunFolder
from tame3d.tasks.command import Command
from tame3d.tasks.schema import SummarizeTask

_CONSOLE_COLUMNS = 4  # of numbers; summary.md has the rest
_CONSOLE_NOTICES = 5
_ANNOUNCED_FIGURES = {
    "levels": "Error and answer rate at each level",
    "risk_coverage": "Risk–coverage curves",
}
_LONGEST_UNBROKEN = 24  # characters of a setting such as rule=conformal_sets


def summarize(command: Command) -> None:
    task = command.settings(SummarizeTask, "task")
    beside_runs = task.path if isinstance(task.path, Path) else command.output_dir
    folder = (task.output or beside_runs).expanduser().resolve()
    if isinstance(task.path, Path):
        summarize_folder(task.path, folder).require_runs(task.path)
        return
    for path in task.path:  # or a broken first run would silently stop being the reference
        if is_list_of_runs([path]):
            RunFolder.finished(path).metrics()
    summarize_folder(task.path, folder).require_runs(task.path[0])


def summarize_folder(runs: Path | Sequence[Path], folder: Path) -> Summary:
    """Write the summary of a folder or a list of runs, and print its main results."""
    logging.getLogger("fontTools").setLevel(logging.ERROR)  # or Hydra prints each font's subsetting
    summary, tables = write_summary(runs, folder)
    console = Console(markup=False, emoji=False, highlight=False)
    results = (table for table in tables if table != left_out_table(summary))
    first = next(results, None)  # its note ends with the caveats
    console.print(_for_console(first) if first else caveats(summary))
    for line in comparison_lines(summary) if first and first.title == MODELS_TITLE else ():
        console.print(line, soft_wrap=True)
    for note in summary.comparison_notes:
        console.print(f"Note: {note}", soft_wrap=True)
    notices = Counter(notice for entry in summary.runs for notice in entry.notices)
    for notice, count in notices.most_common(_CONSOLE_NOTICES):
        console.print(f"Note on {count} of {len(summary.runs)} run(s): {notice}", soft_wrap=True)
    if len(notices) > _CONSOLE_NOTICES:
        console.print(f"The summary has {len(notices) - _CONSOLE_NOTICES} more note(s).")
    for job in summary.left_out:
        warn(f"the summary leaves out {job.describe(runs if isinstance(runs, Path) else folder)}")
    for name, title in _ANNOUNCED_FIGURES.items():
        if (figure := folder / "figures" / f"{name}.pdf").exists():
            console.print(f"{title}: {figure}", soft_wrap=True)
    console.print(f"Summary: {folder / 'summary.md'}", soft_wrap=True)
    return summary


def _for_console(table: Table) -> ConsoleTable:
    width = table.text_columns + 1 + _CONSOLE_COLUMNS
    shown = ConsoleTable(
        title=table.title, caption=table.note, box=box.SIMPLE_HEAD, padding=(0, 0, 0, 1)
    )
    for index, heading in enumerate(table.header[:width]):
        if index < table.text_columns:
            words = (word for row in table.rows for word in row[index].split())
            longest = min(max(map(len, words), default=0), _LONGEST_UNBROKEN)
            shown.add_column(heading, overflow="fold", width=max(longest, len(heading)))
        else:
            shown.add_column(heading, justify="right", overflow="fold")
    for row in table.rows:
        shown.add_row(*row[:width])
    return shown
