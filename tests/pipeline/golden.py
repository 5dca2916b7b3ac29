"""What each part of the policy does on fixed inputs. Run this module to renew golden.json."""

import json
import sys
import warnings
from dataclasses import astuple
from pathlib import Path

import numpy as np

from tame3d.backends.offline.source import OfflineSource
from tame3d.datasets.rooms.source import GeneratedRooms
from tame3d.geometry.camera import Camera
from tame3d.geometry.frames import Pose
from tame3d.geometry.views import visible_shares
from tame3d.pipeline.config import Config
from tame3d.pipeline.fingerprints import code_versions
from tame3d.pipeline.fitting import fit
from tame3d.pipeline.loading import load_dataset
from tame3d.pipeline.rollout import roll_out
from tame3d.readers.scenes.files import read_scene
from tame3d.records.matching import canonical
from tame3d.regimes.instances import DegradedInstances
from tame3d.regimes.poses import NoisyPose
from tame3d.regimes.text_pose import TextPose
from tame3d.simulation.study import Simulation

PATH = Path(__file__).with_name("golden.json")
SCENES = Path(__file__).parents[2] / "examples" / "scenes"
ANSWERS = ("Left.", "3", "The chairs", "front-left", "1.5", "TV", "true", "none", "180 cm")
TOLERANCE = 0.03  # a fit amplifies the last bits of another machine's arithmetic


def versions():
    return code_versions(OfflineSource()) | {"simulation": Simulation.version}


def behaviour():
    rooms = GeneratedRooms(development=12, calibration=1, test=2, questions_per_room=8, hard=True)
    config = Config(
        data=rooms, backend=OfflineSource(folds=2), acquisition={"budget": 1}, workers=1
    )
    dataset = load_dataset(config)
    rollouts = roll_out(config, *fit(config, dataset))
    tested = [question.question_id for question in dataset.questions_in("test")]
    rounds = [step for name in tested for step in rollouts.trajectory(name).rounds]
    kitchen, office = read_scene(SCENES / "kitchen.json"), read_scene(SCENES / "office.csv")
    noisy = NoisyPose().apply(dataset, 0).questions[:3]
    few = GeneratedRooms(development=4, calibration=1, test=1, questions_per_room=4, hard=True)
    located = Config(
        data=few, pose=TextPose(folds=2, epochs=1), backend=OfflineSource(learn=False), workers=1
    )
    samples = [q.pose_sample for q in fit(located, load_dataset(located))[0].questions[-3:]]
    simulated = Simulation(development=1, calibration=1, test=1, test_shifted=1).load(0)
    parts = {
        "readers": [astuple(item)[:9] for item in (*kitchen.objects[:6], *office.objects[:6])],
        "geometry": [visible_shares(kitchen, Pose(2, 1.7, h), Camera()) for h in (0, 120, 240)],
        "matching": [canonical(a, matching) for a in ANSWERS for matching in ("plain", "sqa3d")],
        "regimes": [
            [q.pose and astuple(q.pose) for q in noisy],
            [astuple(item)[:9] for item in DegradedInstances().degrade(kitchen, 0).objects[-4:]],
        ],
        "localiser": [[sum(p.weight * p.x for p in sample) / 10] for sample in samples],
        "agents": [(step.observation.turn_deg, step.withheld is None) for step in rounds],
        "programs": [[each.result for each in step.evidence.values()] for step in rounds],
        "backend": [
            {e: dict(zip(step.candidates, p, strict=True)) for e, p in step.scores.items()}
            for step in rounds
        ],
        "simulation": simulated.scores.probabilities[:, -1].tolist(),
    }
    return json.loads(json.dumps(parts), parse_float=lambda text: round(float(text), 4))


def agree(old, new):
    if isinstance(old, dict) and isinstance(new, dict):
        return old.keys() == new.keys() and all(agree(old[key], new[key]) for key in old)
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(agree, old, new))
    numbers = isinstance(old, float) and isinstance(new, float)
    return bool(np.isclose(old, new, rtol=0, atol=TOLERANCE)) if numbers else old == new


def changed_parts(golden, current):
    return [part for part in current if not agree(golden.get(part), current[part])]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    current = behaviour()
    if PATH.exists():
        golden = json.loads(PATH.read_text("utf-8"))
        changed = changed_parts(golden["behaviour"], current)
        if changed and golden["versions"] == versions():
            sys.exit(f"{', '.join(changed)} changed; raise the version of the part that you edited")
    lines = [f"{json.dumps(part)}: {json.dumps(values)}" for part, values in current.items()]
    body = ",\n".join(lines)
    PATH.write_text(
        f'{{"versions": {json.dumps(versions())},\n"behaviour": {{\n{body}\n}}}}\n', "utf-8"
    )
