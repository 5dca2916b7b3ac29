"""Print a finished run's results in a few lines."""

from rich import box
from rich.console import Console
from rich.table import Table

from tame3d.analysis.notices import has_overall_bound, is_uncertified
from tame3d.records.record import JsonObject
from tame3d.records.run_folder import RunFolder
from tame3d.records.trajectory import EXPERTS


def print_results(folder: RunFolder, briefly: bool = False) -> None:
    # Labels and paths come from users, so nothing is read as markup.
    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    metrics = folder.metrics()
    if not briefly:
        console.print(f"Figures: {metrics['evidence']}")
        if metrics["test"]:
            console.print(_rules_table(metrics))
        if metrics.get("per_kind") and metrics.get("by_kind"):
            console.print(_kinds_table(metrics))
        for line in _findings(metrics):
            console.print(line)
        for note in (*metrics["notices"], *metrics["caveats"]):
            console.print(f"Note: {note}", style="yellow")
    console.print(f"Results: {folder.path}")


def _rules_table(metrics: JsonObject) -> Table:
    table = Table("Rule", box=box.SIMPLE_HEAD)
    for heading in ("Answered", "Correct when answered", "Bounded error", "Bound"):
        table.add_column(heading, justify="right")
    for name, scored in metrics["rules"].items():
        chosen = name == metrics["rule"]
        bound = [_percent(scored[key]) for key in (scored["bounded_metric"], "level")]
        if not has_overall_bound(metrics):
            bound = ["-", "by kind" if metrics.get("per_kind") else "-"]
        table.add_row(
            f"{name} *" if chosen else name,
            *(_percent(scored[key]) for key in ("answer_rate", "selective_accuracy")),
            *bound,
            style="bold" if chosen else None,
        )
    return table


def _kinds_table(metrics: JsonObject) -> Table:
    table, terms = Table("Kind", box=box.SIMPLE_HEAD), metrics["rules"][metrics["rule"]]
    for heading in ("Calibration scenes", "Answered", "Bounded error", "Bound"):
        table.add_column(heading, justify="right")
    for kind, scored in metrics["by_kind"].items():
        rates = (scored["answer_rate"], scored[terms["bounded_metric"]], terms["level"])
        table.add_row(kind, str(scored["calibration_scenes"]), *map(_percent, rates))
    return table


def _findings(metrics: JsonObject) -> list[str]:
    lines = []
    if test := metrics["test"]:
        caution = "" if is_uncertified(metrics) else " One run's test scenes may exceed the bound."
        lines += [
            f"* {metrics['guarantee']}{caution}",
            f"{test['questions']} test questions in {test['scenes']} scenes: "
            f"{test['answered_at_once']} answered at once, "
            f"{test['answered_after_acquiring']} after acquiring, {test['abstained']} abstained. "
            f"Forced accuracy {_percent(test['forced_accuracy'])}.",
        ]
    if repeated := metrics.get("repeated_splits"):
        means, bounded = repeated["rules"][metrics["rule"]], metrics["rules"][metrics["rule"]]
        lines.append(
            f"Mean over {repeated['splits']} splits of the same scenes: "
            f"{_percent(means['answer_rate'])} answered, "
            f"bounded error {_percent(means[bounded['bounded_metric']])}."
        )
    if benchmark := metrics.get("benchmark"):
        lines.append(
            f"Benchmark, {benchmark['questions']} questions: EM {_percent(benchmark['em'])}, "
            f"EM-R {_percent(benchmark['em_refined'])}."
        )
    if vsibench := metrics.get("vsibench"):
        lines.append(
            f"VSI-Bench, {vsibench['questions']} questions: score {_percent(vsibench['score'])}."
        )
        lines += [f"  {k}: {_percent(each['score'])}" for k, each in vsibench["by_kind"].items()]
    if subset := metrics.get("subset"):
        lines.append(f"Subset, {subset['questions']} questions: EM {_percent(subset['em'])}.")
        if decided := subset["test"]:
            lines.append(
                f"Of its test questions, {_percent(decided['answer_rate'])} are answered, and "
                f"{_percent(decided['selective_accuracy'])} of those answers are correct. "
                "The bound does not cover a subset."
            )
    experts = metrics.get("experts", {})
    if any(name not in EXPERTS for name in experts) and len(experts) > 1:
        alone = ", ".join(f"{name} {_percent(each['accuracy'])}" for name, each in experts.items())
        lines.append(f"Each expert alone, after the last round: {alone}.")
    lines += [
        f"Baseline {name}: {_percent(each['accuracy'])}, against our "
        f"{_percent(each['our_accuracy'])} after the last round."
        for name, each in metrics.get("baselines", {}).items()
    ]
    return lines


def _percent(rate: float | None) -> str:
    return "-" if rate is None else f"{rate:.1%}"
