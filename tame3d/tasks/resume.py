"""The command that resumes an unfinished run or sweep."""

import os
import shlex
import sys
from pathlib import Path

from tame3d.tasks.aliases import override

# Set in the process that the user started, and so empty in a launcher's workers.
_folder_override: list[str] = []


def note_folder(key: str, folder: Path) -> None:
    """Remember the `hydra.run.dir` or `hydra.sweep.dir` that this command resolved to."""
    _folder_override[:] = [override(key, folder)]


def resume_command() -> str | None:
    if not _folder_override:
        return None
    key = _folder_override[0].partition("=")[0]
    program = [sys.argv[0]] if Path(sys.argv[0]).name == "run.py" else ["-m", "tame3d"]
    kept = [argument for argument in sys.argv[1:] if not argument.startswith(f"{key}=")]
    # Hydra's parser wants its overrides in one stretch, and flags may follow them.
    overrides = [i for i, word in enumerate(kept) if "=" in word and not word.startswith("-")]
    place = overrides[-1] + 1 if overrides else len(kept)
    words = [sys.executable, *program, *kept[:place], *_folder_override, *kept[place:]]
    if os.name == "nt":  # for PowerShell
        return " ".join(["&", *("'" + word.replace("'", "''") + "'" for word in words)])
    return shlex.join(words)


def announce_resume_command() -> None:
    if command := resume_command():
        print(f"To resume after a stop:\n  {command}", file=sys.stderr, flush=True)
