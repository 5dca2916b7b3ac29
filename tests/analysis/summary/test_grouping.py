import itertools

import pytest

from tame3d.analysis.jobs import find_jobs
from tame3d.analysis.summary.summary import Summary, metrics_of
from tests.analysis.summary.made_up import make_run


@pytest.fixture
def add(tmp_path):
    numbers = itertools.count()
    return lambda *args, **kwargs: make_run(tmp_path / str(next(numbers)), *args, **kwargs)


@pytest.fixture
def summary(tmp_path):
    return lambda: Summary.of_jobs(jobs := find_jobs(tmp_path), metrics_of(jobs))


def seeds_by_label(summary):
    return {group.label: group.seeds for group in summary.groups}


def test_seeds_are_averaged_with_the_sample_deviation(add, summary):
    for seed, rate in enumerate([0.2, 0.4, 0.9]):
        add(seed, {"workers": seed + 1}, inputs={"rooms": f"of seed {seed}"}, answer_rate=rate)
    (group,) = summary().groups
    spread = group.metrics["test.answer_rate"]
    assert (spread.mean, spread.sd, spread.n) == pytest.approx((0.5, 0.13**0.5, 3))
    assert group.spread_over.startswith("seeds 0, 1, 2, each with newly generated scenes")


def test_one_run_has_no_deviation(add, summary):
    add()
    assert summary().groups[0].metrics["test.answer_rate"].sd is None


def test_a_null_is_left_out_and_counted_not_taken_for_zero(add, summary):
    add(1, selective_accuracy=0.8, coverage=None)
    add(2, selective_accuracy=None, coverage=None)
    metrics = summary().groups[0].metrics
    assert metrics["test.selective_accuracy"].model_dump() == {"mean": 0.8, "sd": None, "n": 1}
    assert metrics["test.coverage"].model_dump() == {"mean": None, "sd": None, "n": 0}


@pytest.mark.parametrize(
    ("change", "shown"),
    [
        ({"config": {"rule.alpha": 0.2}}, "rule.alpha=0.2"),
        ({"config": {"rule.added_later": 3}}, "rule.added_later=3"),
        ({"config": {"data.split_seed": 7}}, "data.split_seed=7"),
        ({"parts": {"code": {"agents": "edited"}}}, "code="),
        ({"parts": {"backend": {"prompts": "edited"}}}, "policy="),
        ({"inputs": {"questions": "edited"}}, "inputs="),
    ],
)
def test_runs_that_differ_in_more_than_the_seed_stay_apart(add, summary, change, shown):
    add(1)
    add(2, **change)
    first, second = summary().groups
    assert (first.seeds, second.seeds) == ([1], [2])
    assert shown in second.label
    assert first.label != second.label


def test_data_that_only_moved_is_the_same_data(add, summary):
    add(1, {"data.root": "/one/place/sqa_task"}, inputs={"questions": "q"})
    add(2, {"data.root": "D:\\another\\sqa_task"}, inputs={"questions": "q"})
    assert [group.seeds for group in summary().groups] == [[1, 2]]


def test_a_fixed_split_seed_may_equal_one_of_the_seeds(add, summary):
    for seed in (17, 29):
        add(seed, {"data.split_seed": 17})
    (group,) = summary().groups
    assert "seeds 17, 29" in group.spread_over
    assert "split seed 17" in group.spread_over


def test_repeated_splits_are_said_to_give_no_standard_error(add, summary):
    for split_seed in (1, 2, 3):
        add(1, {"data.split_seed": split_seed})
    (group,) = summary().groups
    assert "split seeds 1, 2, 3" in group.spread_over
    assert "no standard error" in group.spread_over


def test_a_grid_of_seeds_and_splits_is_not_pooled(add, summary):
    for seed, split_seed in itertools.product((1, 2), (1, 2)):
        add(seed, {"data.split_seed": split_seed})
    assert seeds_by_label(summary()) == {"data.split_seed=1": [1, 2], "data.split_seed=2": [1, 2]}


@pytest.mark.parametrize(("rate", "said"), [(0.5, "the same results"), (0.6, "results differ")])
def test_the_same_seed_counts_once(add, summary, rate, said):
    add(1), add(2), add(1, answer_rate=rate)
    summarised = summary()
    assert summarised.groups[0].metrics["test.answer_rate"].n == 2
    assert [job.run for job in summarised.left_out] == ["2"]
    assert said in summarised.left_out[0].reason
    assert summarised.complete


def test_differences_are_paired_by_seed_over_the_seeds_that_both_have(add, summary):
    for seed, rate in {1: 0.1, 2: 0.5, 3: 0.9}.items():
        add(seed, answer_rate=rate)
    for seed, rate in {2: 0.6, 1: 0.3, 4: 0.0}.items():
        add(seed, {"fusion.name": "unscaled"}, answer_rate=rate)
    (pair,) = summary().differences
    assert (pair.label, pair.reference, pair.seeds) == ("fusion=unscaled", "fusion=aligned", [2, 1])
    spread = pair.metrics["test.answer_rate"]
    assert (spread.mean, spread.sd) == pytest.approx((0.15, 0.005**0.5))


def test_a_grid_is_compared_one_factor_at_a_time(add, summary):
    for rule, alpha in itertools.product("ab", (0.1, 0.2)):
        add(1, {"rule.name": rule, "rule.alpha": alpha})
    assert sorted((pair.label, pair.reference) for pair in summary().differences) == [
        ("rule=a, rule.alpha=0.2", "rule=a, rule.alpha=0.1"),
        ("rule=b, rule.alpha=0.1", "rule=a, rule.alpha=0.1"),
        ("rule=b, rule.alpha=0.2", "rule=a, rule.alpha=0.2"),
        ("rule=b, rule.alpha=0.2", "rule=b, rule.alpha=0.1"),
    ]


def test_a_change_of_code_is_not_credited_to_the_ablated_setting(add, summary):
    add(1)
    add(1, {"fusion.name": "unscaled"}, parts={"code": {"agents": "edited"}})
    assert "code=" in summary().groups[1].label
    assert summary().differences == []


def test_changed_metrics_are_named_and_not_averaged(add, summary):
    add(1)
    path = add(2).metrics_path
    path.write_text(path.read_text("utf-8").replace("0.5", "0.9"), "utf-8")
    summarised = summary()
    assert [(job.run, job.status) for job in summarised.left_out] == [("1", "changed")]
    assert summarised.groups[0].seeds == [1]
    assert not summarised.complete


def test_a_caveat_of_some_runs_names_them(add, summary):
    add(1, caveats=["All."])
    add(2, caveats=["All.", "Some."])
    assert summary().groups[0].caveats == ["All.", "Run 1: Some."]
