import shutil

import pytest

from tame3d.records.hashes import file_checksum
from tame3d.records.manifest import seal_of
from tame3d.records.storage import write_json
from tests.helpers import FEW_ROOMS, ROOT, SMALL, contents, read, unstamped

EXAMPLE = ("data=files", f"data.scenes='{ROOT / 'examples/scenes'}'")
EXAMPLE_QUESTIONS = f"data.questions='{ROOT / 'examples/questions.csv'}'"
UNCALLED_SERVER = ("backend=http", "backend.text_model=m", "backend.vision_model=m")
TRAJECTORIES = [f"trajectories/{split}.jsonl" for split in ("development", "calibration", "test")]


def test_every_file_is_listed_and_stamped(small_run):
    manifest = read(small_run, "manifest.json")
    assert (manifest["status"], manifest["config"]["seed"]) == ("complete", 0)
    assert {"calibration.json", "metrics.json", *TRAJECTORIES} <= manifest["files"].keys()
    for name in (name for name in manifest["files"] if not name.endswith((".npz", ".safetensors"))):
        content = read(small_run, name)
        records = content if isinstance(content, list) else [content]
        assert {record["config_hash"] for record in records} == {manifest["config_hash"]}, name
    assert None not in read(small_run, "calibration.json")["thresholds"]


def test_a_run_says_when_too_few_questions_fit_the_experts(small_run, tame):
    few = tame(*SMALL, "data.development=11", "data.calibration=1", "data.test=1")
    for run, unfitted in ((small_run, False), (few, True)):
        caveats = read(run, "metrics.json")["caveats"]
        assert any("Too few questions to fit" in caveat for caveat in caveats) == unfitted


def test_constructed_examples_show_three_outcomes_apart_from_the_results(small_run):
    constructed = read(small_run, "constructed_examples.json")
    decisions = [example["decision"] for example in constructed["examples"]]
    assert [(d["answer"], d["round"]) for d in decisions] == [("left", 0), ("left", 1), (None, 2)]
    assert constructed["constructed"]
    assert read(small_run, "metrics.json")["test"]["questions"] == 16


@pytest.mark.slow
def test_another_process_with_more_workers_writes_the_same_bytes(small_run, cli, tmp_path):
    cli(*SMALL, "workers=2", "report=false", "hydra.run.dir='a b'", cwd=tmp_path)
    files = [read(run, "manifest.json")["files"] for run in (small_run, tmp_path / "a b")]
    assert files[0] == files[1]


def test_a_replay_writes_the_same_bytes(small_run, tame):
    replayed = tame("backend=replay", f"backend.source='{small_run}'")
    assert read(replayed, "manifest.json")["files"] == read(small_run, "manifest.json")["files"]


def test_a_reuse_gives_what_a_fresh_run_would(small_run, tame):
    changes = ("rule=question_risk", "fusion=log_pool", "data.split_seed=5")
    reused, fresh = tame(f"reuse='{small_run}'", *changes), tame(*SMALL, *changes)
    assert read(reused, "predictions.jsonl") == read(fresh, "predictions.jsonl")
    assert read(reused, "metrics.json") == read(fresh, "metrics.json")
    producer = read(small_run, "manifest.json")["config_hash"]
    assert read(reused, "manifest.json")["origin"]["config_hash"] == producer
    assert read(reused, TRAJECTORIES[0])[0]["config_hash"] == producer


@pytest.mark.parametrize("conflict", ["seed=17", "pose=noisy", "acquisition=two", "data.test=5"])
def test_a_reuse_refuses_overrides_of_the_policy_even_with_default_values(
    small_run, tame, conflict
):
    assert conflict in tame(f"reuse='{small_run}'", conflict, fails=True)


def test_a_folder_with_another_run_is_refused_and_left_whole(small_run, tame):
    before = contents(small_run)
    assert "seed" in tame(*SMALL, "seed=1", into=small_run, fails=True)
    tame(*SMALL, into=small_run)
    assert contents(small_run) == before


def test_a_folder_with_a_users_own_files_is_refused(tame, tmp_path):
    (tmp_path / "metrics.json").write_text("mine", encoding="utf-8")
    assert "metrics.json" in tame(*SMALL, into=tmp_path, fails=True)
    assert list(contents(tmp_path).values()) == [b"mine"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["rule.alhpa=0.2"], "rule.alhpa"),
        (["+rule.alhpa=0.2"], "rule.alhpa"),
        (["rule.alpha=10"], "rule.alpha"),
        (["rule=nope"], "rule/nope'. Available options in 'rule': auto"),
        (["seed=first"], "seed=first: Value 'first' of type 'str' could not be converted"),
        (["seed=1,2"], "add -m"),
        (["data=sqa3d"], "data.root="),
        (["data=sqa3d", "data.root=nowhere", "data.scenes=."], "nowhere does not exist"),
        (["backend=http"], "model"),
        ([*UNCALLED_SERVER, "backend.baselines=true", "stop_at_acceptance=true"], "last round"),
        (["reuse=nowhere"], "not a run's folder"),
        (["data=synthetic", "pose=noisy"], "no effect"),
        (["task=ask", "task.scene=.", "task.question=true"], "quote it"),
    ],
)
def test_bad_settings_get_one_message_before_any_work(tame, tmp_path, arguments, cause):
    message = tame(*arguments, into=tmp_path / "out", fails=True)
    assert cause in message
    assert not contents(tmp_path)


def test_stopping_at_acceptance_decides_alike_and_is_not_reused(small_run, tame):
    stopped = tame(*SMALL, "stop_at_acceptance=true")
    assert unstamped(stopped, "predictions.jsonl") == unstamped(small_run, "predictions.jsonl")
    assert list(read(stopped, "metrics.json")["rules"]) == ["conformal_sets"]
    assert "at acceptance" in tame(f"reuse='{stopped}'", fails=True)


def test_a_stored_calibration_decides_new_rooms(small_run, tame):
    applied = tame(*FEW_ROOMS, "data.test=5", "seed=1", f"calibration='{small_run}'")
    assert read(applied, "calibration.json") == read(small_run, "calibration.json")
    assert read(applied, "metrics.json")["test"]["scenes"] == 5
    assert "Of the calibration: The rooms" in " ".join(read(applied, "metrics.json")["caveats"])
    assert "repeated_splits" not in read(applied, "metrics.json")
    tame("task=verify", f"task.path='{applied}'")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([*EXAMPLE, EXAMPLE_QUESTIONS, "pose=noisy"], "pose.name"),
        ([*EXAMPLE, EXAMPLE_QUESTIONS, "backend.samples=8"], "backend.samples"),
        ([*EXAMPLE, EXAMPLE_QUESTIONS, "rule=scene_risk"], "rule=scene_risk"),
        ([*SMALL, "data.split_seed=5"], "development and calibration rooms"),
    ],
)
def test_a_stored_calibration_is_refused_where_it_does_not_hold(small_run, tame, arguments, cause):
    assert cause in tame(*arguments, f"calibration='{small_run}'", fails=True)


@pytest.mark.parametrize("regime", ["instances=oracle", "instances=degraded"])
def test_a_stored_calibration_refuses_its_own_rooms_under_new_names(tame, tmp_path, regime):
    source = tame(*EXAMPLE, EXAMPLE_QUESTIONS, "backend.learn=false", "acquisition=none", regime)
    used = read(source, "calibration.json")["scenes"]["calibration"]
    original = next(name for name in used if (ROOT / f"examples/scenes/{name}.json").exists())
    objects = read(ROOT, f"examples/scenes/{original}.json")["objects"]
    write_json(tmp_path / "scenes" / "new.json", {"objects": objects[::-1]})
    rows = "question_id,scene_id,question,x,y,heading_deg\n1,new,What is here?,0,0,0\n"
    (tmp_path / "q.csv").write_text(rows, encoding="utf-8")
    data = (f"data.scenes='{tmp_path / 'scenes'}'", f"data.questions='{tmp_path / 'q.csv'}'")
    message = tame("data=files", *data, regime, f"calibration='{source}'", fails=True)
    assert f"copy of {original}" in message


def test_verify_recomputes_what_checksums_alone_would_pass(small_run, tame, tmp_path):
    run = shutil.copytree(small_run, tmp_path / "run")
    tame("task=verify", f"task.path='{run}'")
    metrics, manifest = read(run, "metrics.json"), read(run, "manifest.json")
    metrics["test"]["joint_error"] += 0.001
    write_json(run / "metrics.json", metrics)
    assert "metrics.json" in tame("task=verify", f"task.path='{run}'", fails=True)
    manifest["files"]["metrics.json"] = file_checksum(run / "metrics.json")
    write_json(run / "manifest.json", manifest)
    assert "manifest.json" in tame("task=verify", f"task.path='{run}'", fails=True)
    write_json(run / "manifest.json", manifest | {"seal": seal_of(manifest)})
    assert "test.joint_error" in tame("task=verify", f"task.path='{run}'", fails=True)


@pytest.mark.parametrize(
    "regimes", [("acquisition=none", "pose=noisy"), ("acquisition=four", "instances=degraded")]
)
def test_budgets_and_regimes_run_and_too_few_scenes_abstain(tame, regimes):
    run = tame("data.development=2", "data.calibration=2", "data.test=1", *regimes)
    rounds = len(read(run, TRAJECTORIES[2])[0]["rounds"])
    assert read(run, "calibration.json")["thresholds"] == [None] * rounds
    assert f"{10 * rounds - 1} are needed" in read(run, "metrics.json")["notices"][0]
    assert {line["answer"] for line in read(run, "predictions.jsonl")} == {None}
