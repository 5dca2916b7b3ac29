"""Situated question answering in 3D rooms that knows when not to answer.

`Room` answers one question at a time, and `load` opens a run or a sweep as tables.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tame3d.analysis.loading import load
    from tame3d.errors import Tame3DError
    from tame3d.pipeline.asking import Reply, Room

__all__ = ["Reply", "Room", "Tame3DError", "load"]
__version__ = "0.1.0"

_HOMES = {
    "Reply": "pipeline.asking",
    "Room": "pipeline.asking",
    "Tame3DError": "errors",
    "load": "analysis.loading",
}


def __getattr__(name: str) -> object:
    """Import on first use, so that asking one question does not wait for pandas."""
    if name not in _HOMES:
        raise AttributeError(f"module 'tame3d' has no attribute {name!r}")
    return getattr(import_module(f"tame3d.{_HOMES[name]}"), name)
