"""Situated question answering in 3D rooms that knows when not to answer.

`Certifier` puts a guarantee on any model's answers. `Room` answers one question at a time.
`run(Config(...))` is the whole method, and `load` opens a stored run or sweep as tables.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tame3d.analysis.loading import load
    from tame3d.calibration.certifier import Certifier
    from tame3d.errors import Tame3DError
    from tame3d.pipeline.config import Config
    from tame3d.pipeline.method import run
    from tame3d.room.reply import Reply
    from tame3d.room.room import Room

__all__ = ["Certifier", "Config", "Reply", "Room", "Tame3DError", "load", "run"]
__version__ = "0.3.0"

_HOMES = {
    "Certifier": "calibration.certifier",
    "Config": "pipeline.config",
    "Reply": "room.reply",
    "Room": "room.room",
    "Tame3DError": "errors",
    "load": "analysis.loading",
    "run": "pipeline.method",
}


def __getattr__(name: str) -> object:
    """Import on first use, so that asking one question does not wait for pandas."""
    if name not in _HOMES:
        raise AttributeError(f"module 'tame3d' has no attribute {name!r}")
    return getattr(import_module(f"tame3d.{_HOMES[name]}"), name)
