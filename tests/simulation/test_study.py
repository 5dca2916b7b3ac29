import copy
import json

import numpy as np
import pytest
from scipy import stats

from tame3d.analysis.evaluation import evaluate
from tame3d.analysis.study import study_metrics
from tame3d.analysis.study_published import differs, published, verdict
from tame3d.analysis.study_tables import study_tables
from tame3d.analysis.summary.statistics import Spread
from tame3d.analysis.summary.writing import write_summary
from tame3d.calibration.calibrate import calibrate
from tame3d.calibration.fusion import Fusion
from tame3d.calibration.grading import grade
from tame3d.calibration.rules import RULE_NAMES, Rule
from tame3d.errors import MismatchError
from tame3d.records.hashes import flatten
from tame3d.simulation.study import Simulation
from tests.analysis.summary.made_up import make_run


def study_of(simulated, **rule):
    graded = grade(simulated.scores, simulated.answer_key)
    return study_metrics(graded, simulated.splits, Rule(**rule), Fusion(), seed=1)


def parts(simulated, *splits):
    graded = grade(simulated.scores, simulated.answer_key)
    return [graded.in_scenes(simulated.splits.scenes[split]) for split in splits]


@pytest.fixture(scope="module")
def simulated():
    return Simulation(development=200, calibration=200, test=400, test_shifted=400).load(1, 2)


@pytest.fixture(scope="module")
def study(simulated):
    return study_of(simulated)


@pytest.mark.parametrize("method", ["aligned", "log_pool", "give_up"])
def test_the_study_agrees_with_an_ordinary_run(simulated, study, method):
    key, learnt_from = simulated.answer_key, parts(simulated, "development", "calibration")
    fusion = Fusion(name="log_pool" if method == "log_pool" else "aligned")
    calibration = calibrate(*learnt_from, Rule(), fusion, seed=1, give_up=method == "give_up")
    metrics = evaluate(calibration, grade(simulated.scores, key), simulated.splits, key, seed=1)
    for condition, suffix in (("test", ""), ("shift", "_shifted")):
        ours, first_round = study[condition], metrics[f"by_round{suffix}"]["0"]
        for rule in RULE_NAMES:
            assert ours["rules"][method][rule].items() <= metrics[f"rules{suffix}"][rule].items()
        assert ours["global"]["forced_accuracy"] == first_round["global"]
        if method == "aligned":
            assert ours["fixed_0"]["forced_accuracy"] == first_round["fused"]
            assert ours["adaptive"]["coverage"] == metrics[f"test{suffix}"]["coverage"]
            counts = metrics[f"by_kind{suffix}"]["count"]
            assert ours["adaptive"]["count"] == counts["forced_accuracy"]


def test_a_fixed_rule_spends_all_of_alpha_on_its_round(simulated, study):
    learnt_from = parts(simulated, "development", "calibration")
    calibration = calibrate(*learnt_from, Rule(), Fusion(), seed=1)

    def scores(split):
        fused = calibration.fused(*parts(simulated, split))
        return 1 - fused.probabilities[np.arange(len(fused.room)), 2, fused.mapped[:, 2]]

    threshold = np.sort(scores("calibration"))[181 - 1]  # ⌈201 × 0.9⌉
    assert study["test"]["fixed_2"]["coverage"] == (scores("test") <= threshold).mean()
    assert study["test"]["fixed_2"]["acquisitions"] == 2


def test_the_study_repeats_itself_whichever_rule_the_run_chose(simulated, study):
    assert study_of(simulated, name="question_risk") == study


def test_every_published_figure_has_a_counterpart(study):
    assert len(published()) == 57
    assert published().keys() <= flatten(study).keys()
    assert published()["test.adaptive.answer_rate"].mean == pytest.approx(0.836)
    assert published()["test.adaptive.acquisitions"].mean == 1.064


def test_matched_rows_answer_as_often_as_the_adaptive_rule(study):
    rates = [row["answer_rate"] for row in study["test"]["matched"].values()]
    assert rates == pytest.approx([study["test"]["adaptive"]["answer_rate"]] * 5, abs=0.01)


def test_larger_scenes_cost_answers_or_else_scene_error(study):
    one, fifty = (study["questions_per_scene"][size] for size in ("1", "50"))
    assert 0 < fifty["scene_risk"]["answer_rate"] < one["scene_risk"]["answer_rate"] - 0.1
    assert fifty["scene_risk"]["scene_error"] < 0.2
    assert fifty["question_risk"]["scene_error"] > 0.9
    assert fifty["question_risk"]["scene_joint_error"] < 0.11


def test_giving_up_has_its_rows_and_saves_acquisitions(study):
    [table] = (table for table in study_tables([study]) if table.title == "Study: every rule")
    looks = {tuple(row[:3]): float(row[-1]) for row in table.rows}
    assert (
        looks["clean", "aligned, giving up", "scene_risk"] < looks["clean", "aligned", "scene_risk"]
    )


def test_the_alarm_tells_shifted_scenes_from_clean_ones(study):
    assert study["shift"]["alarm"]["fired_share"] == 1
    assert study["shift"]["alarm"]["median_scenes"] < 100
    assert study["test"]["alarm"]["fired_share"] < 0.5


def test_a_study_too_small_to_certify_abstains_and_still_gives_tables():
    tiny = Simulation(development=1, calibration=1, test=1, test_shifted=1).load(1, 0)
    study = json.loads(json.dumps(study_of(tiny), allow_nan=False))
    assert study["test"]["adaptive"]["answer_rate"] == 0
    assert study["test"]["adaptive"]["selective_accuracy"] is None
    tables = study_tables([study])
    assert all(len(row) == len(table.header) for table in tables for row in table.rows)


def test_findings_follow_the_figures(study):
    def verdicts(gains):
        seeds = [copy.deepcopy(study) for _ in gains]
        for seed, gain in zip(seeds, gains, strict=True):
            seed["test"]["unscaled_fusion"]["forced_accuracy"] = 0.7
            seed["test"]["aligned_fusion"]["forced_accuracy"] = 0.7 + gain
        return {row[0]: row[1] for row in study_tables(seeds)[0].rows}["Alignment helps"]

    assert verdicts([0.02, 0.021, 0.019]) == "replicates"
    assert verdicts([-0.02, -0.021, -0.019]) == "not replicated: reversed"
    assert verdicts([0.02, -0.01, 0.01]) == "not replicated: no clear difference"
    assert verdicts([0.02]) == "needs two seeds"


def test_only_cells_that_differ_from_the_paper_are_marked(study):
    seeds = [copy.deepcopy(study) for _ in range(3)]
    for seed, jitter in zip(seeds, (-0.01, 0, 0.01), strict=True):
        seed["test"]["egocentric"]["forced_accuracy"] = 0.69 + jitter
        seed["test"]["global"]["forced_accuracy"] = 0.80 + jitter
    table = study_tables(seeds)[1]
    assert [row[:3] for row in table.rows[:4]] == [
        ["Egocentric", "simulated", "69.0 ± 1.0"],
        ["Egocentric", "published", "68.8 ± 1.0"],
        ["Global", "simulated", "80.0 ± 1.0 †"],
        ["Global", "published", "72.3 ± 0.9"],
    ]


def test_the_comparisons_are_t_tests():
    rng = np.random.default_rng(0)
    for a, b in rng.normal([[1], [0]], [[1], [0.3]], (100, 2, 5)):
        assert differs(Spread.of(a), Spread.of(b)) == (
            stats.ttest_ind(a, b, equal_var=False).pvalue < 0.05
        )
        assert (verdict(Spread.of(a)) == "replicates") == (
            stats.ttest_1samp(a, 0, alternative="greater").pvalue < 0.025
        )


def test_another_alpha_is_not_set_beside_the_paper_nor_averaged_with_it(study):
    other = study | {"setting": study["setting"] | {"alpha": 0.2}}
    assert not any("published" in row for table in study_tables([other]) for row in table.rows)
    with pytest.raises(MismatchError, match="differ"):
        study_tables([study, other])


def test_splits_of_one_seed_are_not_tested_as_if_they_were_seeds(study, tmp_path):
    for split_seed in (1, 2, 3):
        config = {"data.split_seed": split_seed}
        make_run(tmp_path / str(split_seed), 1, config, caveats=["Mind this."], study=study)
    findings, *others = write_summary(tmp_path, tmp_path)[1]
    assert {row[1] for row in findings.rows} == {"needs two seeds"}
    assert "3 splits of one seed's scenes" in findings.note
    assert findings.note.endswith("Mind this.")
    assert "200 calibration, 400 clean" in findings.note
    assert not any("†" in cell for table in others for row in table.rows for cell in row)
