"""`task=summarize`: tables and figures for all the runs in or under a folder."""

import logging
from collections import Counter
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table as ConsoleTable

from tame3d.analysis.summary.markup import Table
from tame3d.analysis.summary.summary import Summary
from tame3d.analysis.summary.tables import caveats, left_out_table
from tame3d.analysis.summary.writing import write_summary
from tame3d.errors import warn
from tame3d.tasks.command import Command
from tame3d.tasks.schema import SummarizeTask

_CONSOLE_COLUMNS = 4  # of numbers; summary.md has the rest
_CONSOLE_NOTICES = 5
_LONGEST_UNBROKEN = 24  # characters of a setting such as rule=conformal_sets


def summarize(command: Command) -> None:
    task = command.settings(SummarizeTask, "task")
    folder = (task.output or task.path).expanduser().resolve()
    summarize_folder(task.path, folder).require_runs(task.path)


def summarize_folder(runs_dir: Path, folder: Path) -> Summary:
    """Write the summary, and show its first table."""
    logging.getLogger("fontTools").setLevel(logging.ERROR)  # or Hydra prints each font's subsetting
    summary, tables = write_summary(runs_dir, folder)
    console = Console(markup=False, emoji=False, highlight=False)
    results = (table for table in tables if table != left_out_table(summary))
    first = next(results, None)  # its note ends with the caveats
    console.print(_for_console(first) if first else caveats(summary))
    notices = Counter(notice for entry in summary.runs for notice in entry.notices)
    for notice, runs in notices.most_common(_CONSOLE_NOTICES):
        console.print(f"Note on {runs} of {len(summary.runs)} run(s): {notice}", soft_wrap=True)
    if len(notices) > _CONSOLE_NOTICES:
        console.print(f"The summary has {len(notices) - _CONSOLE_NOTICES} more note(s).")
    for job in summary.left_out:
        warn(f"the summary leaves out {job.describe(runs_dir)}")
    if (levels := folder / "figures" / "levels.pdf").exists():
        console.print(f"Error and answer rate at each level: {levels}", soft_wrap=True)
    console.print(f"Summary: {folder / 'summary.md'}", soft_wrap=True)
    return summary


def _for_console(table: Table) -> ConsoleTable:
    width = table.text_columns + 1 + _CONSOLE_COLUMNS
    shown = ConsoleTable(
        title=table.title, caption=table.note, box=box.SIMPLE_HEAD, padding=(0, 0, 0, 1)
    )
    for index, heading in enumerate(table.header[:width]):
        if heading == "Setting":
            words = (word for row in table.rows for word in row[index].split())
            longest = min(max(map(len, words), default=0), _LONGEST_UNBROKEN)
            shown.add_column(heading, overflow="fold", width=max(longest, len(heading)))
        else:
            numeric = index >= table.text_columns
            shown.add_column(heading, justify="right" if numeric else "left", overflow="fold")
    for row in table.rows:
        shown.add_row(*row[:width])
    return shown
