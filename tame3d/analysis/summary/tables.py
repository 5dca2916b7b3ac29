"""The tables of a summary. summary.csv has every number; these have the ones that papers quote."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from tame3d.analysis.summary.markup import Table
from tame3d.analysis.summary.statistics import Spread
from tame3d.analysis.summary.summary import Summary
from tame3d.records.record import JsonObject

HEADINGS = {
    "forced_accuracy": "Forced accuracy",
    "answer_rate": "Answer rate",
    "selective_accuracy": "Selective accuracy",
    "joint_error": "Joint error",
    "scene_error": "Scene error",
    "scene_joint_error": "Scene joint error",
    "scene_selective_error": "Scene selective error",
    "coverage": "Coverage",
    "set_size": "Set size",
    "acquisitions": "Acquisitions",
    "em": "EM",
    "em_refined": "EM-R",
    "blind_em": "Blind EM",
}
_COUNTS = ("set_size", "acquisitions")  # the rest are rates, shown in percent
_SECTIONS = {"test": "Test", "test_shifted": "Shifted test", "benchmark": "SQA3D benchmark"}
_BREAKDOWNS = {
    "by_kind": ("Test, by question kind", "Kind"),
    "benchmark.by_type": ("SQA3D benchmark, by question type", "Type"),
}
_MEANS = "Mean ± sample SD, rates in percent."
_DIFFERENCES = "Each setting less its reference, seed by seed: mean ± sample SD, rates in points."
_UNDEFINED = Spread.of([])


@dataclass(frozen=True)
class _Row:
    names: Sequence[str]
    runs: int
    metrics: Mapping[str, Spread]
    prefix: str

    def get(self, metric: str) -> Spread:
        return self.metrics.get(f"{self.prefix}.{metric}", _UNDEFINED)


def result_tables(summary: Summary, metrics: Mapping[str, JsonObject]) -> list[Table]:
    """Those for which some run has a number, the main ones first."""
    tables = [*_main_tables(summary), _baselines(summary, metrics), *_breakdowns(summary)]
    return [table for table in tables if table.rows]


def left_out_table(summary: Summary) -> Table:
    rows = [[job.run, " ".join(job.overrides), job.reason] for job in summary.left_out]
    title = "Left out" if summary.complete else "Incomplete: these jobs are in no table"
    return Table(title, ["Job", "Overrides", "Why"], rows, text_columns=3)


def provenance(summary: Summary) -> str:
    """What must travel with a table or a figure that is pasted elsewhere."""
    spread = _by_label({group.label: group.spread_over for group in summary.groups})
    evidence = _by_label({group.label: group.evidence for group in summary.groups})
    lacking = "" if summary.complete else f" Incomplete: {len(summary.unfinished)} job(s) lacking."
    common = f"Throughout: {', '.join(shared)}. " if (shared := _shared_rule(summary)) else ""
    return f"{common}Spread: {spread}. Evidence: {evidence}.{lacking}"


def cell(spread: Spread, runs: int, metric: str = "", sign: str = "") -> str:
    if spread.mean is None:
        return "–"
    scale, digits = (1, 2) if metric in _COUNTS else (100, 1)
    text = f"{scale * spread.mean:{sign}z.{digits}f}".replace("-", "−")
    if spread.sd is not None:
        text += f" ± {scale * spread.sd:.{digits}f}"
    return text if spread.n == runs else f"{text} ({spread.n} of {runs})"


def _shared_rule(summary: Summary) -> list[str]:
    """The fusion, rule and levels that no label shows, since all runs have them."""
    keys = ["fusion.name", "rule.name"]
    for entry in summary.runs:
        selective = entry.setting["rule.name"] == "selective_risk"
        keys += ["rule.epsilon", "rule.delta"] if selective else ["rule.alpha"]
    values = {key: {entry.setting[key] for entry in summary.runs} for key in keys}
    return [
        f"{key.removesuffix('.name')}={found.pop()}"
        for key, found in values.items()
        if len(found) == 1
    ]


def _main_tables(summary: Summary) -> Iterator[Table]:
    for prefix, title in _SECTIONS.items():
        rows = [_Row([g.label], len(g.runs), g.metrics, prefix) for g in summary.groups]
        yield _table(title, ["Setting"], rows, _note(_MEANS, summary))
        rows = [
            _Row([pair.label, pair.reference], len(pair.seeds), pair.metrics, prefix)
            for pair in summary.differences
        ]
        title, note = f"{title}: paired differences", _note(_DIFFERENCES, summary)
        yield _table(title, ["Setting", "Reference"], rows, note, sign="+")


def _breakdowns(summary: Summary) -> Iterator[Table]:
    for prefix, (title, heading) in _BREAKDOWNS.items():
        rows = [
            _Row([group.label, part], len(group.runs), group.metrics, f"{prefix}.{part}")
            for group in summary.groups
            for part in _parts(group.metrics, prefix)
        ]
        yield _table(title, ["Setting", heading], rows, _note(_MEANS, summary))


def _baselines(summary: Summary, metrics: Mapping[str, JsonObject]) -> Table:
    rows = []
    for group in summary.groups:
        for name in _parts(group.metrics, "baselines"):
            row = _Row([group.label, name], len(group.runs), group.metrics, f"baselines.{name}")
            found = (metrics[run].get("baselines", {}).get(name, {}) for run in group.runs)
            rows.append(
                [
                    *row.names,
                    str(row.runs),
                    *(cell(row.get(key), row.runs) for key in ("accuracy", "our_accuracy")),
                    cell(row.get("difference"), row.runs, sign="+"),
                    "; ".join(_interval(one.get("difference_interval")) for one in found),
                ]
            )
    header = ["Setting", "Baseline", "Runs", "Its accuracy", "Ours", "Lead", "Each run's interval"]
    method = "Forced answers at the last round; 95% intervals of the lead, resampling scenes."
    return Table("Baselines", header, rows, _note(f"{_MEANS} {method}", summary), text_columns=2)


def _interval(bounds: Sequence[float] | None) -> str:
    if bounds is None:
        return "–"
    return " to ".join(cell(Spread.of([bound]), 1, sign="+") for bound in bounds)


def _parts(metrics: Mapping[str, Spread], prefix: str) -> list[str]:
    """The names between `prefix` and a metric's own."""
    keys = (key.removeprefix(f"{prefix}.") for key in metrics if key.startswith(f"{prefix}."))
    return sorted({key.rpartition(".")[0] for key in keys})


def _table(
    title: str, names: Sequence[str], rows: Sequence[_Row], note: str, sign: str = ""
) -> Table:
    metrics = [metric for metric in HEADINGS if any(row.get(metric).n for row in rows)]
    rows = [row for row in rows if any(row.get(metric).n for metric in metrics)]
    if any(row.get(metric).n < row.runs for row in rows for metric in metrics):
        note += " A dash is undefined in every run; (k of n) is defined in only k."
    cells = [
        [*row.names, str(row.runs), *(cell(row.get(m), row.runs, m, sign) for m in metrics)]
        for row in rows
    ]
    header = [*names, "Runs", *(HEADINGS[metric] for metric in metrics)]
    return Table(title, header, cells, note, text_columns=len(names))


def _note(opening: str, summary: Summary) -> str:
    caveats = _by_label({group.label: " ".join(group.caveats) for group in summary.groups})
    return f"{opening} {provenance(summary)} {caveats}".strip()


def _by_label(texts: Mapping[str, str]) -> str:
    """One text if every label has the same, or else each with the labels that it holds for."""
    labels_of: dict[str, list[str]] = {}
    for label, text in texts.items():
        labels_of.setdefault(text, []).append(label)
    if len(labels_of) == 1:
        return next(iter(labels_of))
    return " / ".join(f"{text} ({'; '.join(names)})" for text, names in labels_of.items() if text)
