"""The manual's dataset and expert, copied into a package outside the checkout."""

import re

import pytest

import tame3d
from tests.helpers import ROOT, read

MANUAL = (ROOT / "docs/extending.md").read_text("utf-8")
TINY = ("data.development=2", "data.calibration=9", "data.test=2", "data.questions_per_room=2")


@pytest.fixture
def mine(tame, tmp_path, monkeypatch):
    code = re.findall(r"```python\n# my_package.py\n(.*?)```", MANUAL, re.S)
    (tmp_path / "my_package.py").write_text("\n".join(code), "utf-8")
    for name, option in re.findall(r"```yaml\n# DIR/(\S+)\n(.*?)```", MANUAL, re.S):
        (tmp_path / "conf" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "conf" / name).write_text(option, "utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    return lambda *overrides, **how: tame(
        *overrides, flags=("--config-dir", tmp_path / "conf"), **how
    )


def test_a_dataset_owns_its_scorer_and_grouping(mine, tame):
    run = mine("data=flats", "rule=question_risk", "rule.alpha=0.3")
    metrics, key = read(run, "metrics.json"), read(run, "data/answers.json")
    assert (metrics["calibration_scenes"], metrics["test"]["scenes"]) == (5, 2)
    assert len(read(run, "calibration.json")["scenes"]["calibration"]) == 10
    assert all(a[0] == key["answers"][q][0] for q, each in key["accepted"].items() for a in each)
    assert any(len(each) > 1 for each in key["accepted"].values())
    applied = tame(f"calibration='{run}'", "seed=3", *TINY)
    assert any("Flats's own scorer" in each for each in read(applied, "metrics.json")["caveats"])
    # Neither needs the package.
    assert read(tame(f"reuse='{run}'"), "metrics.json")["test"] == metrics["test"]
    tame("task=verify", f"task.path='{run}'")


def test_a_third_expert_is_fused_reported_and_replayed(mine):
    run = mine("backend=with_literalist", "fusion=log_pool", "report=true", *TINY)
    experts = {"egocentric", "global", "literalist"}
    assert read(run, "calibration.json")["weights"].keys() == experts
    assert read(run, "metrics.json")["experts"].keys() == experts
    assert experts <= set(tame3d.load(run).scores.columns)
    assert "literalist" in (run / "report.html").read_text("utf-8")
    replayed = mine("backend=replay", f"backend.source='{run}'")
    assert read(replayed, "metrics.json") == read(run, "metrics.json")


def test_the_method_needs_no_folder(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", MANUAL, re.S)[1])
    assert "round" in capsys.readouterr().out
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("option", "advice"),
    [
        ("flats: 8", "needs a _target_"),
        ("_target_: elsewhere.Flats", "on PYTHONPATH"),
        ("_target_: my_package.Literalist", "must subclass DataSource"),
    ],
)
def test_a_faulty_option_is_told_how_to_mend(mine, tmp_path, option, advice):
    (tmp_path / "conf/data/faulty.yaml").write_text(option, "utf-8")
    assert advice in mine("data=faulty", fails=True)


def test_a_reuse_asks_for_the_folder_of_its_rule(tame, tmp_path, monkeypatch, capsys):
    page = (ROOT / "docs/method.md").read_text("utf-8")
    (tmp_path / "rule").mkdir()
    for name, file in {
        "my_rules.py": "my_rules.py",
        "my_conf/rule/cautious.yaml": "rule/cautious.yaml",
    }.items():
        (tmp_path / file).write_text(re.search(rf"# {name}\n(.*?)```", page, re.S)[1], "utf-8")
    (tmp_path / "rule/broken.yaml").write_text("_target_: pathlib.Path", "utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    scores, flags = f"data.path='{ROOT / 'examples/answers.jsonl'}'", ("--config-dir", tmp_path)
    run = tame("data=scores", scores, "rule=cautious", flags=flags)
    assert "--config-dir" in tame(f"reuse='{run}'", fails=True)
    assert read(tame(f"reuse='{run}'", flags=flags), "calibration.json")["rule"] == "cautious"
    capsys.readouterr()
    tame("task=verify", f"task.path='{run}'")
    assert ": checksums and hashes agree." in capsys.readouterr().out
