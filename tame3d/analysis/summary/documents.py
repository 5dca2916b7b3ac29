"""A summary as text files. Each names the config hashes of the runs behind it."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, fields

from tame3d.analysis.summary.comparison import Comparison
from tame3d.analysis.summary.levels import LevelCurves
from tame3d.analysis.summary.looks import LookPoint
from tame3d.analysis.summary.markup import (
    Table,
    csv_text,
    latex_figure,
    latex_table,
    markdown_table,
    markdown_text,
)
from tame3d.analysis.summary.summary import Summary
from tame3d.analysis.summary.tables import caveats


def markdown(summary: Summary, tables: Sequence[Table], captions: Mapping[str, str]) -> str:
    """Render summary.md: the tables, the figures with their `captions`, and the runs."""
    pictures = [
        f"![{name.replace('_', ' ')}](figures/{name}.png)\n\n"
        f"{markdown_text(caption)} ([PDF](figures/{name}.pdf))"
        for name, caption in captions.items()
    ]
    parts = ["# Summary", *map(markdown_table, tables)]
    parts += [] if summary.comparisons else map(markdown_text, summary.comparison_notes)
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


def latex(summary: Summary, tables: Sequence[Table], captions: Mapping[str, str]) -> str:
    """Render summary.tex, with each table and figure as a float with its caption."""
    comments = [
        r"Needs \usepackage{booktabs,graphicx}.",
        f"config_hash: {' '.join(summary.config_hashes)}",
        *(f"{group.label}: {notice}" for group in summary.groups for notice in group.notices),
    ]
    preamble = "\n".join(f"% {' '.join(comment.split())}" for comment in comments)
    figures = (latex_figure(f"figures/{name}.pdf", caption) for name, caption in captions.items())
    return "\n\n".join([preamble, *map(latex_table, tables), *figures]) + "\n"


def means_csv(summary: Summary) -> str:
    """Render summary.csv, in which `n` of the `runs` define each metric."""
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


def levels_csv(summary: Summary, curves: LevelCurves) -> str:
    """levels.csv: a row for each rule and level, with means and SDs over the `splits`."""
    metrics = ("bounded_error", "answer_rate", "selective_accuracy", "acquisitions")
    header = ["rule", "level", "bounded_metric", *(m + end for m in metrics for end in ("", "_sd"))]
    [group] = summary.groups
    return csv_text(
        [*header, "splits", "splits_answering", "evidence", "caveats", "config_hash"],
        (
            [
                *(point.rule, point.level, point.bounded_metric),
                *(x for m in metrics for x in (getattr(point, m).mean, getattr(point, m).sd)),
                *(point.answer_rate.n, point.selective_accuracy.n),
                *(group.evidence, caveats(summary), *group.config_hashes),
            ]
            for point in curves.points
        ),
    )


def looks_csv(summary: Summary, points: Sequence[LookPoint]) -> str:
    """Render looks.csv: a row for each way of stopping and each budget."""
    [group] = summary.groups
    header = [*(field.name for field in fields(LookPoint)), "evidence", "caveats", "config_hash"]
    labels = (group.evidence, caveats(summary), *group.config_hashes)
    return csv_text(header, ([*astuple(point), *labels] for point in points))


def differences_csv(summary: Summary) -> str:
    """Render differences.csv: a row for each pair of settings and metric."""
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


def comparisons_csv(summary: Summary) -> str:
    """Render comparisons.csv: a row for each pair of runs and metric."""
    hashes = {entry.run: entry.config_hash for entry in summary.runs}
    names = [name for name in Comparison.model_fields if name != "interval"]
    return csv_text(
        [*names, "interval_low", "interval_high", "config_hash"],
        (
            [
                *(getattr(each, name) for name in names),
                *(each.interval or (None, None)),
                f"{hashes[each.reference]} {hashes[each.run]}",
            ]
            for each in summary.comparisons
        ),
    )
