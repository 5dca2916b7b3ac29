import pytest
import yaml

from tame3d.settings import config_dir
from tests.backends.http.scripted import ScriptedServer
from tests.helpers import contents, read, run_main
from tests.tasks.sweeps.sizes import SMALL_ROOMS, SMALL_STUDY

# For each ablation: how many settings it compares, and how many of them play episodes.
ABLATIONS = {
    "ablate_fusion": (5, 1),
    "ablate_rule": (4, 1),
    "ablate_alpha": (4, 1),
    "ablate_acquisition": (4, 4),
    "ablate_policy": (2, 2),
    "ablate_critic": (2, 2),
    "ablate_pose": (2, 2),
    "ablate_instances": (2, 2),
}
SEEDS = [17, 29, 43, 71, 101]


def test_every_experiment_is_a_sweep_and_is_tested_here():
    paths = list((config_dir() / "experiment").glob("*.yaml"))
    assert {path.stem for path in paths} == {
        *ABLATIONS,
        "five_seeds",
        "synthetic_study",
        "baselines",
        "looks",  # in tests/agents/test_exploring.py
    }
    for path in paths:
        assert yaml.safe_load(path.read_text("utf-8"))["hydra"]["mode"] == "MULTIRUN"


@pytest.mark.slow
@pytest.mark.parametrize("name", ABLATIONS)
def test_an_ablation_compares_each_setting_with_the_first(tmp_path, name):
    settings, played = ABLATIONS[name]
    assert not run_main(f"experiment={name}", "seed=0", *SMALL_ROOMS, f"hydra.sweep.dir={tmp_path}")
    summary = read(tmp_path / "summary.json")
    first, *others = (group["label"] for group in summary["groups"])
    assert len(others) + 1 == settings
    pairs = [(pair["label"], pair["reference"]) for pair in summary["differences"]]
    assert pairs == [(label, first) for label in others]
    origins = [read(path)["origin"] for path in tmp_path.glob("*/manifest.json")]
    assert origins.count(None) == played


@pytest.mark.slow
def test_baselines_are_tabled_and_the_resume_command_comes_first(cli, tmp_path):
    rooms = ("data.development=1", "data.calibration=1", "data.test=2", "data.questions_per_room=1")
    with ScriptedServer() as server:
        done = cli(
            "experiment=baselines",
            *(f"backend.base_url={server.url}", "backend.text_model=m", "backend.vision_model=m"),
            *("backend.samples=2", "allow_uncertified=true", "report=false", *rooms),
            f"hydra.sweep.dir={tmp_path}",
        )
    assert done.stderr.startswith("To resume")
    page = (tmp_path / "summary.md").read_text("utf-8")
    for baseline in ("model_blind", "single_vlm", "self_consistency"):
        assert f"| {baseline} | 1 |" in page


@pytest.mark.slow
def test_the_published_command_makes_the_study_and_verifies_it(cli, tmp_path):
    folder = tmp_path / "my study, v2"
    cli("reproduce-synthetic", "--output", folder, *SMALL_STUDY[1:])
    assert [group["seeds"] for group in read(folder / "summary.json")["groups"]] == [SEEDS]
    assert "ublished" in (folder / "summary.md").read_text("utf-8")
    assert (folder / "figures" / "clean_and_shifted.pdf").exists()
    before = contents(folder)
    done = cli("reproduce-synthetic", "--output", folder, "--verify-only")
    assert "Verified 5 run(s)" in done.stdout
    assert contents(folder) == before


@pytest.mark.slow
def test_the_demo_is_the_default_run(tmp_path):
    assert not run_main("demo", "--output", tmp_path, *SMALL_ROOMS, "report=false")
    manifest = read(tmp_path / "manifest.json")
    assert (manifest["status"], manifest["config"]["backend"]["name"]) == ("complete", "offline")
