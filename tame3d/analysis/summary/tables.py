"""The tables of a summary. summary.csv has every number; these have the ones that papers quote."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from tame3d.analysis.summary.grouping import setting_text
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
_SECTIONS = {"test": "Test", "test_shifted": "Shifted test", "benchmark": "Benchmark"}
_BREAKDOWNS = {
    "by_kind": ("Test, by question kind", "Kind"),
    "benchmark.by_type": ("Benchmark, by question type", "Type"),
}
_RIVALS = {"experts": ("Each expert alone", "Expert"), "baselines": ("Baselines", "Baseline")}
_MEANS = "Mean ± sample SD, rates in percent."
_DIFFERENCES = "Each setting minus its reference, seed by seed: mean ± sample SD, rates in points."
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
    """Build the tables for which some run has a number, the main ones first."""
    leads = (_leads(summary, metrics, block) for block in _RIVALS)
    tables = [*_main_tables(summary), *leads, *_breakdowns(summary)]
    return [table for table in tables if table.rows]


def left_out_table(summary: Summary) -> Table:
    """List the jobs and runs that no table includes, with the reasons."""
    rows = [[job.run, " ".join(job.overrides), job.reason] for job in summary.left_out]
    title = "Left out" if summary.complete else "Incomplete: these jobs are in no table"
    return Table(title, ["Job", "Overrides", "Why"], rows, text_columns=3)


def provenance(summary: Summary, of_all_rules: bool = False, with_spread: bool = True) -> str:
    """Describe the shared settings, the spread and the evidence, for a caption.

    A figure `of_all_rules` has its own rules, levels and spread, so those are left out.
    """
    spread = _by_label({group.label: group.spread_over for group in summary.groups})
    evidence = _by_label({group.label: group.evidence for group in summary.groups})
    lacking = "" if summary.complete else f" Incomplete: {len(summary.unfinished)} job(s) lacking."
    shared = [s for s in _shared_settings(summary) if not (of_all_rules and s.startswith("rule"))]
    common = f"Throughout: {', '.join(shared)}. " if shared else ""
    if with_spread and not of_all_rules:
        common += f"Spread: {spread}. "
    return f"{common}Evidence: {evidence}.{lacking}"


def caveats(summary: Summary) -> str:
    """Join the runs' caveats, and name the settings of any that does not apply to all."""
    texts = []
    for caveat in dict.fromkeys(caveat for group in summary.groups for caveat in group.caveats):
        labels = [group.label for group in summary.groups if caveat in group.caveats]
        applies_to_all = len(labels) == len(summary.groups)
        texts.append(caveat if applies_to_all else f"{caveat} ({'; '.join(labels)})")
    return " ".join(texts)


def cell(spread: Spread, runs: int, metric: str = "", sign: str = "") -> str:
    """Format mean ± SD, in percent unless `metric` is a count, noting undefined runs."""
    if spread.mean is None:
        return "–"
    scale, digits = (1, 2) if metric in _COUNTS else (100, 1)
    text = f"{scale * spread.mean:{sign}z.{digits}f}".replace("-", "−")
    # A difference that no seed changes is one measurement, and "± 0.0" would claim certainty.
    if spread.sd is not None and not (sign and round(scale * spread.sd, digits) == 0):
        text += f" ± {scale * spread.sd:.{digits}f}"
    return text if spread.n == runs else f"{text} ({spread.n} of {runs})"


def _shared_settings(summary: Summary) -> list[str]:
    """List the decision settings that all runs share, and that no label therefore shows."""
    keys = ["fusion.name", "rule.name"]
    for entry in summary.runs:
        selective = entry.setting["rule.name"] == "selective_risk"
        keys += ["rule.epsilon", "rule.delta"] if selective else ["rule.alpha"]
    keys += [
        "rule.per_kind",
        "assume_exchangeable",
        "withhold",
        "acquisition.give_up",
        "data.protocol",
    ]
    values = {key: {entry.setting.get(key) for entry in summary.runs} for key in keys}
    shared = {key: each.pop() for key, each in values.items() if len(each) == 1}
    return [setting_text(key, value) for key, value in shared.items() if value]


def _main_tables(summary: Summary) -> Iterator[Table]:
    for prefix, title in _SECTIONS.items():
        rows = [_Row([g.label], len(g.runs), g.metrics, prefix) for g in summary.groups]
        yield _table(title, ["Setting"], rows, _note(_MEANS, summary))
        rows = [
            _Row([pair.label, pair.reference], len(pair.seeds), pair.metrics, prefix)
            for pair in summary.differences
            if len(pair.seeds) > 1 or prefix != "test" or not summary.comparisons
        ]
        title, note = f"{title}: differences by seed", _note(_DIFFERENCES, summary)
        yield _table(title, ["Setting", "Reference"], rows, note, sign="+")


def _breakdowns(summary: Summary) -> Iterator[Table]:
    for prefix, (title, heading) in _BREAKDOWNS.items():
        rows = [
            _Row([group.label, part], len(group.runs), group.metrics, f"{prefix}.{part}")
            for group in summary.groups
            for part in _parts(group.metrics, prefix)
        ]
        yield _table(title, ["Setting", heading], rows, _note(_MEANS, summary))


def _leads(summary: Summary, metrics: Mapping[str, JsonObject], block: str) -> Table:
    """Tabulate the fusion's lead over each of the `experts`, or of the `baselines`."""
    rows = []
    for group in summary.groups:
        for name in _parts(group.metrics, block):
            row = _Row([group.label, name], len(group.runs), group.metrics, f"{block}.{name}")
            leads = (metrics[run].get(block, {}).get(name, {}) for run in group.runs)
            rows.append(
                [
                    *row.names,
                    str(row.runs),
                    *(cell(row.get(key), row.runs) for key in ("accuracy", "our_accuracy")),
                    cell(row.get("difference"), row.runs, sign="+"),
                    "; ".join(_interval(one.get("difference_interval")) for one in leads),
                ]
            )
    title, rival = _RIVALS[block]
    header = ["Setting", rival, "Runs", "Its accuracy", "Ours", "Lead", "Each run's interval"]
    method = "Forced answers at the last round; 95% intervals of the lead, resampling scenes."
    return Table(title, header, rows, _note(f"{_MEANS} {method}", summary), text_columns=2)


def _interval(bounds: Sequence[float] | None) -> str:
    if bounds is None:
        return "–"
    return " to ".join(cell(Spread.of([bound]), 1, sign="+") for bound in bounds)


def _parts(metrics: Mapping[str, Spread], prefix: str) -> list[str]:
    """List the names between `prefix` and a metric's own."""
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
    return f"{opening} {provenance(summary)} {caveats(summary)}".strip()


def _by_label(texts: Mapping[str, str]) -> str:
    """Join distinct texts, each with its labels unless there is only one."""
    labels_of: dict[str, list[str]] = {}
    for label, text in texts.items():
        labels_of.setdefault(text, []).append(label)
    if len(labels_of) == 1:
        return next(iter(labels_of))
    return " / ".join(f"{text} ({'; '.join(names)})" for text, names in labels_of.items() if text)
