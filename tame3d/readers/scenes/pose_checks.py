from tame3d.readers.scenes.checks import FAR_OUTSIDE_M as ASTRAY_M
from tame3d.readers.scenes.checks import OUTSIDE_M, distances_outside_m

__all__ = ["ASTRAY_M", "OUTSIDE_M", "distances_outside_m"]
