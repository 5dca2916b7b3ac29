"""Digests of configs, policies and files."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Set
from pathlib import Path

from tame3d.errors import MismatchError
from tame3d.records.record import JsonObject

# Config keys, at any depth, that cannot change a result. Neither hash covers them.
OPERATIONAL_KEYS = frozenset(
    {
        "api_key_env",
        "base_url",
        "cache_dir",
        "concurrency",
        "context_check",
        "max_failure_share",
        "max_requests",
        "max_tokens_total",
        "report",
        "responses",
        "retries",
        "allow_uncertified",
        "timeout_s",
        "workers",
    }
)


def digest(value: object) -> str:
    """Compute the SHA-256 of a JSON value, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, allow_nan=False).encode()).hexdigest()


def file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def source_digest(paths: Iterable[Path]) -> str:
    """Hash text files, ignoring their paths and their line endings."""
    return digest(sorted(digest(path.read_text(encoding="utf-8")) for path in paths))


def path_checksum(path: Path) -> str:
    """Hash a file, or a folder's visible files with their names."""
    if path.is_file():
        return file_checksum(path)
    files = (file for file in path.rglob("[!.]*") if file.is_file())
    return digest({file.relative_to(path).as_posix(): file_checksum(file) for file in files})


def without_operational(
    config: Mapping[str, object], operational: Set[str] = OPERATIONAL_KEYS
) -> JsonObject:
    """Drop the keys that cannot change a result from a config."""
    return {
        key: without_operational(value, operational) if isinstance(value, Mapping) else value
        for key, value in config.items()
        if key not in operational
    }


def config_hash(config: Mapping[str, object], format_version: int = 2) -> str:
    """Hash the settings that can change a result. Format 1 counted `context_check` among them."""
    counted = {"context_check"} if format_version == 1 else set()
    return digest(without_operational(config, OPERATIONAL_KEYS - counted))[:16]


def fingerprint(parts: Mapping[str, object]) -> str:
    return digest(parts)[:16]


def flatten(nested: Mapping[str, object], prefix: str = "") -> JsonObject:
    """Turn `{"rule": {"alpha": 0.1}}` into `{"rule.alpha": 0.1}`."""
    flat: JsonObject = {}
    for key, value in nested.items():
        if isinstance(value, Mapping):
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def differences(stored: Mapping[str, object], wanted: Mapping[str, object]) -> list[str]:
    """List each dotted key whose values differ, with both values."""
    old, new = flatten(stored), flatten(wanted)
    return [
        f"{key} ({old.get(key)!s:.80} there, {new.get(key)!s:.80} here)"
        for key in sorted(old.keys() | new.keys())
        if old.get(key) != new.get(key)
    ]


def require_same(stored: Mapping[str, object], wanted: Mapping[str, object], refusal: str) -> None:
    """Refuse with `refusal`, followed by the first few parts that differ."""
    if differing := differences(stored, wanted):
        more = f" and {len(differing) - 6} more" if len(differing) > 6 else ""
        raise MismatchError(f"{refusal}. It differs in {', '.join(differing[:6])}{more}")
