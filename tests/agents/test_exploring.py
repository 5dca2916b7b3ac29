"""Under `map=explored`, an object that no look has shown changes nothing."""

import pandas as pd
import pytest

from tame3d import Config, Tame3DError
from tame3d.agents.acquisition import Acquisition
from tame3d.agents.episode import Episode, Policy
from tame3d.backends.offline.source import OfflineSource
from tame3d.backends.recording import Responses
from tame3d.datasets.rooms.source import GeneratedRooms
from tame3d.geometry.scene import Scene, SceneObject
from tame3d.pipeline.loading import load_dataset
from tests.helpers import SMALL, read

ROOMS = GeneratedRooms(development=1, calibration=1, test=1, questions_per_room=6).load(5)


@pytest.fixture(scope="module")
def sweep(tame, tmp_path_factory):
    folder = tmp_path_factory.mktemp("looks")
    tame("experiment=looks", *SMALL, f"hydra.sweep.dir='{folder}'", flags=["-m"])
    return folder


def play(scene, question, policy_dir, explored):
    """Return all that an episode produced, its pictures included, and the ids that it saw."""
    policy = Policy(acquisition=Acquisition(name="one"), explored=explored)
    with OfflineSource().open(policy_dir, Responses()) as backend:
        episode = Episode(scene, question, backend, policy, seed=0)
        rounds = list(episode)
    pictures = [each.tobytes() for expert in policy.experts for each in episode.pictures(expert)]
    return (rounds, pictures), {name for each in rounds for name in each.observation.visible}


def test_unseen_objects_change_no_round_and_no_picture(sweep):
    policy_dir, changed_known = sweep / "0" / "policy", 0
    for question in ROOMS.questions[::2]:
        scene = ROOMS.scenes.load(question.scene_id)
        played, seen = play(scene, question, policy_dir, explored=True)
        # Every unseen object goes, and a copy of each seen one is buried out of sight.
        kept = [item for item in scene.objects if item.id in seen]
        buried = [SceneObject(f"x{o.id}", o.label, (500, 0, -400), (0.1,) * 3) for o in kept]
        other = Scene(scene.scene_id, (*kept, *buried))
        assert play(other, question, policy_dir, explored=True)[0] == played
        known = [play(each, question, policy_dir, explored=False)[0][0] for each in (scene, other)]
        changed_known += known[0] != known[1]
    assert changed_known > 4


def test_the_regime_is_in_the_fingerprint_and_the_label(sweep):
    assert read(sweep, "0/manifest.json")["fingerprint_parts"]["map"] == "explored"
    assert "explored map" in read(sweep, "0/metrics.json")["evidence"]


def test_the_experiment_compares_adaptive_stopping_with_fixed_budgets(sweep):
    points = pd.read_csv(sweep / "looks.csv").set_index(["stopping", "budget"])
    assert list(points.loc["fixed", "mean_looks"]) == [0, 1]
    assert points.loc[("adaptive", 1), "mean_looks"] < 1
    own, measured = points.loc[("adaptive, giving up", 1)], read(sweep, "0/metrics.json")["test"]
    assert own["answer_rate"] == pytest.approx(measured["answer_rate"])
    assert own["mean_looks"] == pytest.approx(measured["acquisitions"])
    assert (sweep / "figures" / "looks.png").exists()


def test_what_would_leak_the_whole_room_is_refused(sweep, tame):
    for regime in ({"pose": "text"}, {"instances": "degraded"}):
        with pytest.raises(ValueError, match="leak"):
            Config(map="explored", **regime)
    assert "whole room" in tame(f"reuse='{sweep / '0'}'", f"outside=['{sweep / '0'}']", fails=True)
    with pytest.raises(Tame3DError, match="has no pose"):
        load_dataset(
            Config(map="explored", data={"hard": True, "development": 1, "calibration": 9})
        )
