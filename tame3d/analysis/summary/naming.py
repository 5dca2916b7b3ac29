"""Short names for the runs that a summary compares."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from tame3d.analysis.summary.entries import RunEntry
from tame3d.analysis.summary.grouping import distinguishing_keys, setting_text

_LONGEST_LABEL = 60


def model_names(entries: Sequence[RunEntry]) -> dict[str, str]:
    """Name each run by its models, or else by the settings that differ, or else by its folder."""
    settings = [entry.setting for entry in entries]
    keys = distinguishing_keys(settings)
    labels = [", ".join(setting_text(k, each[k]) for k in keys if k in each) for each in settings]
    models, folders = [_models_of(entry) for entry in entries], [entry.run for entry in entries]
    if len(set(models)) == len(set(map(repr, settings))) > 1:
        names = models
    elif all(0 < len(label) <= _LONGEST_LABEL for label in labels):
        names = labels
    else:
        names = folders
    return {
        run: name if names.count(name) == 1 else f"{name} ({run})"
        for run, name in zip(folders, names, strict=True)
    }


def _models_of(entry: RunEntry) -> str:
    setting = entry.setting
    if setting["data.name"] == "scores":
        own = [setting.get("data.model") or _without_extensions(setting["data.path"])]
    elif setting["backend.name"] == "none":
        own = []
    else:
        own = [setting.get("backend.vision_model") or setting["backend.name"]]
    return " + ".join([*own, *map(_without_extensions, setting.get("outside", ()))])


def _without_extensions(source: object) -> str:
    """Drop `.jsonl` or `.json.gz` from a file's name, but not the `.5-7b` of a model's."""
    if isinstance(source, dict):
        return str(source.get("model") or _without_extensions(source["path"]))
    name = str(source).removesuffix(".gz")
    suffix = PurePosixPath(name).suffix
    return name.removesuffix(suffix) if suffix[1:].isalpha() else name
