"""Run folders with chosen configs and numbers, which no episode was run for."""

from tame3d.pipeline.storing.lifecycle import new_manifest, running
from tame3d.records.hashes import flatten
from tame3d.records.run_folder import RunFolder
from tame3d.records.storage import write_json

CONFIG = {
    "backend.name": "offline",
    "acquisition.name": "two",
    "acquisition.budget": 2,
    "fusion.name": "aligned",
    "rule.name": "conformal_sets",
    "rule.alpha": 0.1,
    "rule.epsilon": 0.3,
    "rule.delta": 0.1,
    "data.name": "rooms",
    "pose.name": "oracle",
    "calibration": None,
    "outside": [],
    "workers": None,
    "report": False,
}


def make_run(
    path, seed=1, config=(), *, parts=(), inputs=(), caveats=(), notices=(), study=None, **test
):
    """`config` is by dotted key, and `test` holds the run's metrics."""
    nested = {}
    for key, value in ({**CONFIG, "seed": seed, "data.split_seed": seed} | dict(config)).items():
        group, _, name = key.rpartition(".")
        (nested.setdefault(group, {}) if group else nested)[name] = value
    folder = RunFolder(path)
    overrides = tuple(f"{key}={value}" for key, value in flatten(dict(config)).items())
    all_parts = {"code": {"agents": "a"}, "development": f"of seed {seed}"} | dict(parts)
    manifest = new_manifest(nested, overrides, all_parts, dict(inputs))
    metrics = {"evidence": "made up", "caveats": list(caveats), "notices": list(notices)}
    metrics |= {"calibration_scenes": 0} | ({"study": study} if study else {})
    with running(folder, manifest):
        write_json(folder.metrics_path, metrics | {"test": {"answer_rate": 0.5} | test})
    return folder
