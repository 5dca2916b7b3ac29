"""The five-seed study as tables, beside the published figures."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from tame3d.analysis.study_published import (
    FINDINGS,
    PUBLISHED_SETTING,
    differs,
    published,
    verdict,
)
from tame3d.analysis.study_scene_size import CALIBRATION_SCENES, QUESTIONS_PER_SCENE, TEST_SCENES
from tame3d.analysis.summary.markup import Table
from tame3d.analysis.summary.statistics import Spread
from tame3d.analysis.summary.tables import HEADINGS, cell
from tame3d.calibration.rules import RULE_NAMES
from tame3d.errors import MismatchError
from tame3d.records.hashes import flatten
from tame3d.records.record import JsonObject

_CONDITIONS = {"test": "clean", "shift": "shifted"}
_FORCED_ROWS = {
    "egocentric": "Egocentric",
    "global": "Global",
    "unscaled_fusion": "Unscaled fusion",
    "aligned_fusion": "Aligned fusion",
    "log_pool": "log_pool (ours)",
}
_METHODS = {"aligned": "aligned", "log_pool": "log_pool", "give_up": "aligned, giving up"}
_ANSWERING = ("answer_rate", "selective_accuracy", "joint_error", "acquisitions")
_PAPERS_COLUMNS = ("forced_accuracy", "coverage", "set_size", *_ANSWERING, "all_round_coverage")
_KINDS = ("count", "direction", "nearest")
_HEADINGS = HEADINGS | {kind: kind.title() for kind in _KINDS}
_HEADINGS["all_round_coverage"] = "All-round coverage"


@dataclass(frozen=True)
class _Study:
    seeds: Sequence[JsonObject]  # each seed's figures, by dotted key
    paper: Mapping[str, Spread]  # empty if the paper's setting was another
    budget: int
    independent: bool
    basis: str  # what the spread is over

    def spread(self, key: str) -> Spread:
        return Spread.of(seed.get(key) for seed in self.seeds)

    def differs(self, key: str) -> bool:
        return self.independent and key in self.paper and differs(self.spread(key), self.paper[key])

    def cells(self, prefix: str, metrics: Sequence[str]) -> list[str]:
        keys = {metric: f"{prefix}.{metric}" for metric in metrics}
        return [
            cell(self.spread(key), len(self.seeds), metric) + " †" * self.differs(key)
            for metric, key in keys.items()
        ]

    def stopping_rows(self) -> dict[str, str]:
        fixed = {f"fixed_{r}": f"Fixed at round {r}" for r in range(self.budget + 1)}
        return fixed | {"adaptive": "Adaptive"}

    def note(self, text: str) -> str:
        return f"Simulated: mean ± sample SD over {self.basis}; rates in percent. {text}"


def study_tables(studies: Sequence[JsonObject], independent: bool = True) -> list[Table]:
    """Build the tables of the five-seed study.

    Args:
        studies: `metrics["study"]` of each run. The runs must differ only in their seed.
        independent: False for several splits of one seed's scenes, which get no t-test.

    Returns:
        The tables, each with a `title`, a `header`, `rows` of text and a `note`.

    Raises:
        MismatchError: If the runs differ in their budget, levels or sizes.

    Example:
        >>> study_tables([tame3d.load("outputs/study/0").folder().metrics()["study"]])
    """
    setting, scenes = studies[0]["setting"], studies[0]["scenes"]
    if any((study["setting"], study["scenes"]) != (setting, scenes) for study in studies):
        raise MismatchError("these runs of the study differ in their budget, levels or sizes")
    runs = "seed(s)" if independent else "splits of one seed's scenes (no standard error)"
    basis = (
        "{} {}, each with {development:,} development, {calibration:,} calibration, {test:,} clean "
        "and {test_shifted:,} shifted scenes"
    ).format(len(studies), runs, **scenes)
    comparable = PUBLISHED_SETTING.items() <= setting.items()
    seeds = [flatten(study) for study in studies]
    study = _Study(seeds, published() if comparable else {}, setting["budget"], independent, basis)
    return [
        *([_findings(study)] if comparable else []),
        *_papers_rows(study),
        _rules(study, setting),
        _matched(study),
        _scene_sizes(study),
        _alarm(study),
    ]


def _findings(study: _Study) -> Table:
    rows = []
    for finding in FINDINGS:
        metric = finding.higher.rpartition(".")[2]
        gap = Spread.of(seed[finding.higher] - seed[finding.lower] for seed in study.seeds)
        higher, lower = (study.paper[key].mean or 0.0 for key in (finding.higher, finding.lower))
        figures = [cell(each, each.n, metric, "+") for each in (gap, Spread.of([higher - lower]))]
        outcome = verdict(gap) if study.independent else "needs two seeds"
        rows.append([finding.claim, outcome, finding.comparison, *figures])
    note = study.note(
        "A finding replicates if the 95% t-interval of its gap, paired by seed, lies above 0."
    )
    if study.independent and len(study.seeds) > 1:
        note += (
            f" Of the {len(study.paper)} figures published by Qiang et al., "
            f"{sum(map(study.differs, study.paper))} differ from ours; the next tables mark them."
        )
    header = ["Finding", "Verdict", "Gap", "Simulated", "Published"]
    return Table("Study: the paper's findings", header, rows, note, text_columns=3)


def _papers_rows(study: _Study) -> Iterator[Table]:
    legend = (
        "Published rows are those of Qiang et al., whose noise levels are unknown. † differs from "
        "the published figure (Welch's t-test at 5% over seeds, uncorrected for the many cells)."
        if study.paper
        else "The published figures are for a budget of 2 and α = 0.1, so they are left out."
    )
    for condition, name in _CONDITIONS.items():
        key = f"{condition}.candidate_recall"
        recall = f"Candidate recall: {study.cells(condition, ['candidate_recall'])[0]}"
        if study.paper:
            recall += f", published {cell(study.paper[key], study.paper[key].n)}"
        note = f"Rows without a stopping rule are of round 0. {recall}. {legend}"
        yield _beside_published(study, f"Study: {name} scenes", condition, _PAPERS_COLUMNS, note)
    for condition, name in _CONDITIONS.items():
        title = f"Study: forced accuracy by question kind, {name} scenes"
        yield _beside_published(study, title, condition, _KINDS, legend)


def _beside_published(
    study: _Study, title: str, condition: str, metrics: Sequence[str], note: str
) -> Table:
    rows = []
    for row, name in (_FORCED_ROWS | study.stopping_rows()).items():
        rows.append([name, "simulated", *study.cells(f"{condition}.{row}", metrics)])
        theirs = {m: study.paper.get(f"{condition}.{row}.{m}", Spread.of([])) for m in metrics}
        if any(spread.n for spread in theirs.values()):
            rows.append([name, "published", *(cell(s, s.n, m) for m, s in theirs.items())])
    return _table(title, ["Method", "Source"], metrics, rows, study.note(note))


def _rules(study: _Study, setting: JsonObject) -> Table:
    metrics = ("forced_accuracy", *_ANSWERING)
    rows = [
        [name, method, rule, *study.cells(f"{condition}.rules.{key}.{rule}", metrics)]
        for condition, name in _CONDITIONS.items()
        for key, method in _METHODS.items()
        if f"{condition}.rules.{key}.{RULE_NAMES[0]}.answer_rate" in study.seeds[0]
        for rule in RULE_NAMES
    ]
    note = study.note(
        "α = {alpha:g}, ε = {epsilon:g}, δ = {delta:g}. With one question to a scene, scene_risk "
        "and question_risk coincide. Giving up is acquisition.give_up=true. No guarantee holds "
        "under shift.".format(**setting)
    )
    return _table("Study: every rule", ["Scenes", "Fusion", "Rule"], metrics, rows, note)


def _matched(study: _Study) -> Table:
    methods = study.stopping_rows() | {"adaptive_gate": "Adaptive, by confidence"}
    rows = [
        [name, method, *study.cells(f"{condition}.matched.{row}", _ANSWERING)]
        for condition, name in _CONDITIONS.items()
        for row, method in methods.items()
    ]
    note = study.note(
        "Adaptive is the paper's rule. Each other row is a confidence gate, set on the test scenes "
        "to answer as often as it does, ties apart; such a gate carries no guarantee."
    )
    title = "Study: early stopping at a matched answer rate"
    return _table(title, ["Scenes", "Stopping"], _ANSWERING, rows, note)


def _scene_sizes(study: _Study) -> Table:
    metrics = ("answer_rate", "scene_error", "scene_joint_error", "scene_selective_error")
    rows = [
        [rule, str(size), *study.cells(f"questions_per_scene.{size}.{rule}", metrics)]
        for rule in RULE_NAMES
        for size in QUESTIONS_PER_SCENE
    ]
    note = study.note(
        f"{CALIBRATION_SCENES} calibration and {TEST_SCENES} test scenes are composed of clean "
        "held-out questions drawn with replacement, so a scene's questions share no errors."
    )
    return _table("Study: questions per scene", ["Rule", "Questions"], metrics, rows, note)


def _alarm(study: _Study) -> Table:
    rows = []
    for condition, name in _CONDITIONS.items():
        delay = study.spread(f"{condition}.alarm.median_scenes")  # shown as a count, not a rate
        fired = study.cells(f"{condition}.alarm", ["fired_share"])
        rows.append([name, *fired, cell(delay, len(study.seeds), "acquisitions")])
    note = study.note(
        "Each seed's test scenes are fed in several random orders, and the median is over those in "
        "which the alarm fires. On clean scenes an alarm is false; its 5% bound is an average over "
        "calibration and test draws."
    )
    header = ["Scenes", "Orders in which it fires", "Median scenes until it does"]
    return Table("Study: the shift alarm", header, rows, note)


def _table(
    title: str, names: Sequence[str], metrics: Sequence[str], rows: list[list[str]], note: str
) -> Table:
    header = [*names, *(_HEADINGS[metric] for metric in metrics)]
    return Table(title, header, rows, note, text_columns=len(names))
