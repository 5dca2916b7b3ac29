"""Where the first release had `Agents`."""

from tame3d.pipeline.config import Agents

__all__ = ["Agents"]
