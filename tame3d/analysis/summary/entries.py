"""One finished run as a summary holds it: what it was and its numbers, with no machine's paths."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PureWindowsPath

from tame3d.analysis.jobs import JobState, shortest_endings
from tame3d.records.hashes import OPERATIONAL_KEYS, digest, flatten, without_operational
from tame3d.records.manifest import Manifest
from tame3d.records.record import JsonObject, Record
from tame3d.records.trajectory import EXPERTS

_REASONS = {
    "missing": "missing: it never started, or its folder is gone",
    "running": "unfinished: still running, or killed",
    "unreadable": "its manifest.json was changed or cannot be read",
    "changed": "its metrics.json was changed or removed after it finished",
    "replaced": "its folder holds another run than the sweep planned",
}
# The folders of an absolute path, of either kind, within a sentence.
_FOLDERS = re.compile(r"""(?<![^\s'"=,(\[])(?:[A-Za-z]:)?[\\/](?:[^\s\\/'",]+[\\/])+""")


class RunEntry(Record):
    """A run's setting, its numbers, and what must be said beside them."""

    run: str  # its folder, from the one that was summarised
    config_hash: str
    seed: int
    split_seed: int
    # Everything else that can change a result: the config by dotted key, and the digests `code`,
    # `policy` and `inputs`.
    setting: JsonObject
    model: str = ""  # the names of its experts, with the backend's for our own
    evidence: str
    caveats: list[str]
    notices: list[str]
    versions: dict[str, str]
    values: dict[str, float | None]  # the numbers of metrics.json, by dotted key

    @classmethod
    def of(
        cls, job: JobState, metrics: JsonObject, names: Mapping[str, str] | None = None
    ) -> "RunEntry":
        """Describe a finished job. `names` are those that `file_names` gives its input files."""
        manifest = job.folder.manifest()
        config = flatten(without_operational(manifest.config))
        paths = _paths_in(config)
        return cls(
            run=job.name,
            config_hash=manifest.config_hash,
            seed=config.pop("seed"),
            split_seed=config.pop("data.split_seed"),
            setting={key: _portable(value, names) for key, value in config.items()}
            | _digests(manifest),
            model=_model_name(config, metrics),
            evidence=metrics["evidence"],
            caveats=[_without_folders(caveat, paths) for caveat in metrics["caveats"]],
            notices=metrics["notices"],
            versions=manifest.versions,
            values=numbers_of(metrics),
        )


class LeftOut(Record):
    """A job or a run that no table includes."""

    run: str
    overrides: list[str]
    status: str
    reason: str

    @classmethod
    def of(cls, job: JobState) -> "LeftOut":
        pairs = (override.partition("=") for override in job.overrides)
        overrides = [
            key + equals + _portable_override(value)
            for key, equals, value in pairs
            if key.lstrip("+").rpartition(".")[2] not in OPERATIONAL_KEYS
        ]
        reason = _REASONS.get(job.status, job.status)
        return cls(run=job.name, overrides=overrides, status=job.status, reason=reason)

    def describe(self, root: Path) -> str:
        """Name its folder, which is in or under `root`, with its overrides and the reason."""
        name = root.name if self.run == "." else self.run
        overrides = f" ({' '.join(self.overrides)})" if self.overrides else ""
        return f"{name}{overrides}: {self.reason}"


def numbers_of(metrics: JsonObject) -> dict[str, float | None]:
    """Collect every number or null outside a list, except intervals, which have no mean."""
    return {
        key: None if value is None else float(value)
        for key, value in flatten(metrics).items()
        if (value is None or isinstance(value, int | float))
        and not (".intervals." in key or key.endswith("_interval"))
    }


def _model_name(config: JsonObject, metrics: JsonObject) -> str:
    ours = config.get("backend.vision_model") or config["backend.name"]
    names = (ours if name in EXPERTS else name for name in metrics.get("experts", ()))
    return " + ".join(dict.fromkeys(names))


def _digests(manifest: Manifest) -> dict[str, str]:
    # The digests of generated rooms and of the development data, with its noise, follow the seed.
    # Whatever else decides them is in the config and the other inputs.
    inputs = {name: checksum for name, checksum in manifest.inputs.items() if name != "rooms"}
    parts = {k: v for k, v in manifest.fingerprint_parts.items() if k != "development"}
    code = [parts.pop("code"), manifest.versions["tame3d"]]
    taken_over = None
    if manifest.config["calibration"]:  # format 1 has only its copy, and does not list it as input
        taken_over = inputs.get("calibration", manifest.files["calibration.json"])
    facts = {"code": code, "policy": parts, "inputs": [inputs, taken_over]}
    return {name: digest(fact)[:8] for name, fact in facts.items()}


def file_names(manifests: Sequence[Manifest]) -> dict[str, str]:
    """Name the runs' input files by path, with the folders that tell equal names apart.

    Runs that read the same content get the same name, wherever each one's copy was.
    """
    first_paths: dict[tuple[str, str, str], str] = {}
    first_path_of = {}
    for manifest in manifests:
        inputs = _digests(manifest)["inputs"]
        for key, value in flatten(without_operational(manifest.config)).items():
            for place, path in enumerate(_paths_in(value)):
                same_file = (f"{key}.{place}", PureWindowsPath(path).name, inputs)
                first_path_of[path] = first_paths.setdefault(same_file, path)
    endings = shortest_endings(first_path_of.values())
    return {path: endings[first] for path, first in first_path_of.items()}


def _paths_in(value: object) -> list[str]:
    if isinstance(value, list | dict):
        parts = value.values() if isinstance(value, dict) else value
        return [path for part in parts for path in _paths_in(part)]
    return [value] if isinstance(value, str) and PureWindowsPath(value).root else []


def _portable(value: object, names: Mapping[str, str] | None = None) -> object:
    """Replace each POSIX or Windows absolute path by its entry in `names`, or its last name."""
    if isinstance(value, str) and (path := PureWindowsPath(value)).root:
        return (names or {}).get(value, path.name)
    if isinstance(value, dict):
        return {key: _portable(each, names) for key, each in value.items()}
    return [_portable(each, names) for each in value] if isinstance(value, list) else value


def _portable_override(value: str) -> str:
    if value.startswith("[") and value.endswith("]"):
        return f"[{','.join(map(_portable_override, value[1:-1].split(',')))}]"
    return str(_portable(value.strip("'\" ")))


def _without_folders(text: str, paths: Iterable[str]) -> str:
    """Cut each absolute path in `text` to its last name. The known `paths` may hold spaces."""
    for path in paths:
        text = text.replace(path, PureWindowsPath(path).name)
    return _FOLDERS.sub("", text)
