"""A summary as text files. Each names the config hashes of the runs behind it."""

from collections.abc import Sequence

from tame3d.analysis.summary.markup import (
    Table,
    csv_text,
    latex_table,
    markdown_table,
    markdown_text,
)
from tame3d.analysis.summary.summary import Summary


def markdown(summary: Summary, tables: Sequence[Table], figures: Sequence[str]) -> str:
    pictures = [f"![{name.replace('_', ' ')}](figures/{name}.png)" for name in figures]
    parts = ["# Summary", *map(markdown_table, tables)]
    parts += ["## Figures", *pictures] if pictures else []
    parts += ["## The runs"] if summary.groups else []
    versions = {entry.run: entry.versions for entry in summary.runs}
    for group in summary.groups:
        libraries = ", ".join(" ".join(pair) for pair in versions[group.runs[0]].items())
        hashes = (f"{run}: {h}" for run, h in zip(group.runs, group.config_hashes, strict=True))
        facts = [
            f"Evidence: {group.evidence}.",
            f"Spread: {group.spread_over}.",
            *group.caveats,
            *group.notices,
            f"Runs and config hashes: {', '.join(hashes)}.",
            f"Versions: {libraries}.",
        ]
        parts += [
            f"### {markdown_text(group.label)}",
            "\n".join(f"- {markdown_text(fact)}" for fact in facts),
        ]
    return "\n\n".join(parts) + "\n"


def latex(summary: Summary, tables: Sequence[Table]) -> str:
    comments = [
        r"Needs \usepackage{booktabs,graphicx}.",
        f"config_hash: {' '.join(summary.config_hashes)}",
        *(f"{group.label}: {notice}" for group in summary.groups for notice in group.notices),
    ]
    preamble = "\n".join(f"% {' '.join(comment.split())}" for comment in comments)
    return "\n\n".join([preamble, *map(latex_table, tables)]) + "\n"


def means_csv(summary: Summary) -> str:
    """`n` of the `runs` define the metric; `complete` is false if the sweep lacks a job."""
    header = "label metric mean sd n runs complete spread_over evidence config_hash"
    return csv_text(
        header.split(),
        (
            [
                *(group.label, metric, spread.mean, spread.sd, spread.n, len(group.runs)),
                *(summary.complete, group.spread_over, group.evidence),
                " ".join(group.config_hashes),
            ]
            for group in summary.groups
            for metric, spread in group.metrics.items()
        ),
    )


def differences_csv(summary: Summary) -> str:
    return csv_text(
        ["label", "reference", "metric", "mean", "sd", "n", "pairs", "config_hash"],
        (
            [
                *(pair.label, pair.reference, metric, spread.mean, spread.sd, spread.n),
                *(len(pair.seeds), " ".join(pair.config_hashes)),
            ]
            for pair in summary.differences
            for metric, spread in pair.metrics.items()
        ),
    )
