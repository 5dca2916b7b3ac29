"""The built-in options of each config group: their classes, and their presets under `conf/`."""

from collections.abc import Callable
from typing import TypeAlias

import yaml

from tame3d.backends.http.source import HttpSource
from tame3d.backends.hybrid.source import HybridSource
from tame3d.backends.offline.source import OfflineSource
from tame3d.backends.source import NoBackend
from tame3d.calibration.rules import RULE_NAMES, Rule
from tame3d.datasets.benchmarks import ScanQa, VsiBench
from tame3d.datasets.files import UserFiles
from tame3d.datasets.rooms.source import GeneratedRooms
from tame3d.datasets.scored_questions import ScoredQuestions
from tame3d.datasets.sqa3d.source import Sqa3d
from tame3d.errors import InputError
from tame3d.records.record import JsonObject
from tame3d.regimes.instances import DegradedInstances, OracleInstances, PredictedInstances
from tame3d.regimes.poses import NoisyPose, OraclePose, PredictedPose
from tame3d.regimes.text_pose import TextPose
from tame3d.settings import Settings, config_dir
from tame3d.simulation.study import Simulation

# Given a group and an option's name, returns the option's class.
ClassFinder: TypeAlias = Callable[[str, str], type[Settings]]


def by_name(*options: type[Settings]) -> dict[str, type[Settings]]:
    return {option.model_fields["name"].default: option for option in options}


# The groups whose options are classes, default first. A stored config names its options, and is
# opened through this table: a run's folder never gets to say which code is imported.
OPTIONS = {
    "data": by_name(
        GeneratedRooms, Sqa3d, ScanQa, VsiBench, UserFiles, ScoredQuestions, Simulation
    ),
    "backend": by_name(OfflineSource, HybridSource, HttpSource, NoBackend),
    "pose": by_name(OraclePose, NoisyPose, PredictedPose, TextPose),
    "instances": by_name(OracleInstances, DegradedInstances, PredictedInstances),
}
BUILT_IN_CLASSES = OPTIONS | {"rule": dict.fromkeys(RULE_NAMES, Rule)}


def find_built_in_class(group: str, name: str) -> type[Settings]:
    """Return the class of a built-in option."""
    if name not in BUILT_IN_CLASSES[group]:
        raise InputError(
            f"{group}={name} is not one of {', '.join(BUILT_IN_CLASSES[group])}; "
            "if it is your own, pass an instance of its class"
        )
    return BUILT_IN_CLASSES[group][name]


def read_preset(group: str, option: str) -> JsonObject:
    """Return the values that `GROUP=OPTION` selects on the command line."""
    files = {file.stem: file for file in sorted((config_dir() / group).glob("*.yaml"))}
    if option not in files:
        raise InputError(f"{group}={option} is not one of {', '.join(files)}")
    content = yaml.safe_load(files[option].read_bytes())
    values: JsonObject = {}
    for entry in content.pop("defaults", ()):
        if isinstance(entry, str) and entry.startswith(f"/schema/{group}/"):
            values["name"] = entry.removeprefix(f"/schema/{group}/").partition("@")[0]
        elif isinstance(entry, str) and entry in files:
            values |= read_preset(group, entry)
    # Hydra's placeholders and variables leave a key to its class's default.
    return values | {k: v for k, v in content.items() if not str(v).startswith(("???", "${"))}
