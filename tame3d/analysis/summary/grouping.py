"""Which runs may be averaged, what to call each group, and which groups to compare."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from tame3d.analysis.summary.entries import LeftOut, RunEntry
from tame3d.records.hashes import digest
from tame3d.records.record import JsonObject

T = TypeVar("T")

_FOLLOWS = "seed"  # as a split seed: each run's is its own seed
_REPEATS = "varied"  # as a split seed: one seed's scenes, split in several ways

# The keys that say which model answered, and how its file was read.
_OF_MODEL = (
    *(f"data.{key}" for key in ("path", "model", "preset", "columns", "rows", "join")),
    *("outside", "backend.name", "backend.vision_model", "inputs", "policy"),
)
# A digest or a default that only changes along with these keys tells a reader nothing new.
_DECIDED_BY = {
    "inputs": ("data.", "pose.", "instances.", "calibration", "outside", "backend.checkpoint"),
    "code": ("data.name", "backend.name"),
    "conventions": ("data.name",),
    "withhold": ("data.name",),
    "policy": (
        "data.",
        "backend.",
        "critic.",
        "acquisition.",
        "camera.",
        "pose.",
        "instances.",
        "outside",
    ),
}


@dataclass(frozen=True)
class Group:
    """Runs that differ in nothing but their seeds."""

    entries: list[RunEntry]
    setting: JsonObject
    distinction: JsonObject  # the part of the setting that tells it from the other groups
    label: str

    @property
    def spread(self) -> str:
        """What the standard deviation varies over."""
        first, split_seed = self.entries[0], self.setting["data.split_seed"]
        if split_seed == _REPEATS:
            splits = ", ".join(str(entry.split_seed) for entry in self.entries)
            return (
                f"split seeds {splits} at seed {first.seed}; these are repeated splits of the "
                "same scenes, so the spread is no standard error"
            )
        if len(self.entries) == 1:
            return f"one run (seed {first.seed}, split seed {first.split_seed}), so no spread"
        seeds = "seeds " + ", ".join(str(entry.seed) for entry in self.entries)
        split = (
            "the split follows the seed" if split_seed == _FOLLOWS else f"split seed {split_seed}"
        )
        if self.setting["data.name"] in ("rooms", "synthetic"):
            return f"{seeds}, each with newly generated scenes; {split}"
        return f"{seeds}; {split}; the scenes are the same, so the spread is no standard error"


def setting_text(key: str, value: object) -> str:
    """Format a setting as it would be typed: `fusion=aligned`, `outside=[a.jsonl,b.jsonl]`."""
    if isinstance(value, list):
        items = (each.get("path", each) if isinstance(each, dict) else each for each in value)
        value = f"[{','.join(map(str, items))}]"
    elif isinstance(value, bool):
        value = str(value).lower()
    return f"{key.removesuffix('.name')}={value}"


def group_runs(entries: Iterable[RunEntry]) -> tuple[list[Group], list[LeftOut]]:
    """Group runs by their setting, and list the runs that only repeat another."""
    members, settings, repeats = [], [], []
    for alike in _group_by(entries, lambda entry: digest(entry.setting)).values():
        copies = _group_by(alike, lambda entry: (entry.seed, entry.split_seed)).values()
        repeats += [_repeat(entry, first) for first, *others in copies for entry in others]
        for split_seed, runs in _by_split_seed([first for first, *_ in copies]).items():
            members.append(runs)
            settings.append(runs[0].setting | {"data.split_seed": split_seed})
    keys = distinguishing_keys(settings)
    labels = label_settings(settings, [runs[0].model for runs in members])
    groups = [
        Group(runs, setting, {key: setting[key] for key in keys if key in setting}, label)
        for runs, setting, label in zip(members, settings, labels, strict=True)
    ]
    return groups, repeats


def label_settings(settings: Sequence[JsonObject], models: Sequence[str]) -> list[str]:
    """Label each setting by what sets it apart. Models' names stand in for how they were read."""
    keys = distinguishing_keys(settings)

    def texts(setting: JsonObject, shown: Iterable[str]) -> list[str]:
        return [setting_text(key, setting[key]) for key in shown if key in setting]

    others = [key for key in keys if not key.startswith(_OF_MODEL)]
    named = [", ".join([m, *texts(s, others)]) for s, m in zip(settings, models, strict=True)]
    if all(models) and len(set(models)) > 1 and len(set(named)) == len(named):
        return named
    return [", ".join(texts(each, keys) or texts(each, ["data.name"])) for each in settings]


def distinguishing_keys(settings: Sequence[JsonObject]) -> list[str]:
    """Find the keys whose values vary among the settings that have them."""
    keys = list(dict.fromkeys(key for setting in settings for key in setting))
    varying = [key for key in keys if len({repr(s[key]) for s in settings if key in s}) > 1]
    shown = [key for key in varying if not _explained(key, settings)]
    if len(_group_by(settings, lambda s: repr([s.get(key) for key in shown]))) < len(settings):
        return [key for key in keys if len({repr(s.get(key)) for s in settings}) > 1]
    return shown


def pair_groups(groups: Sequence[Group]) -> list[tuple[Group, Group]]:
    """Pair each group with the first one that differs from it in a single config group."""
    pairs = []
    for index, group in enumerate(groups):
        references: dict[frozenset[str], Group] = {}
        for earlier in groups[:index]:
            ours, theirs = group.distinction, earlier.distinction
            changed = frozenset(key for key in ours.keys() & theirs if ours[key] != theirs[key])
            if len({key.split(".")[0] for key in changed}) == 1 and "data.name" not in changed:
                references.setdefault(changed, earlier)
        pairs += [
            (group, reference)
            for changed, reference in references.items()
            if not any(other < changed for other in references)
        ]
    return pairs


def _by_split_seed(entries: list[RunEntry]) -> dict[int | str, list[RunEntry]]:
    """Partition the runs so that one seed varies in each part, never a grid of both."""
    fixed = {entry.split_seed for entry in entries if entry.split_seed != entry.seed}
    if len(entries) > 1 and len({entry.seed for entry in entries}) == 1:
        return {_REPEATS: entries}
    parts: dict[int | str, list[RunEntry]] = defaultdict(list)
    for entry in entries:
        parts[entry.split_seed if entry.split_seed in fixed else _FOLLOWS].append(entry)
    return parts


def _explained(key: str, settings: Sequence[JsonObject]) -> bool:
    if not (causes := _DECIDED_BY.get(key)):
        return False
    alike = _group_by(settings, lambda s: digest({k: s[k] for k in s if k.startswith(causes)}))
    return all(len({setting[key] for setting in same}) == 1 for same in alike.values())


def _repeat(entry: RunEntry, first: RunEntry) -> LeftOut:
    # What a server's answers cost differs from one time to the next.
    keys = (key for key in entry.values.keys() & first.values if not key.startswith("usage."))
    same = all(entry.values[key] == first.values[key] for key in keys)
    outcome = "the same results" if same else "but its results differ"
    reason = f"a repeat of run {first.run}: the same config and seed, {outcome}"
    return LeftOut(run=entry.run, overrides=[f"seed={entry.seed}"], status="repeat", reason=reason)


def _group_by(items: Iterable[T], key: Callable[[T], Hashable]) -> dict[Hashable, list[T]]:
    parts = defaultdict(list)
    for item in items:
        parts[key(item)].append(item)
    return parts
