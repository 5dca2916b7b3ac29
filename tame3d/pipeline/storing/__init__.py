"""Running the method into a folder: locks, resuming, sharing, verification and migration."""

from tame3d.pipeline.storing.store import store_run

__all__ = ["store_run"]
