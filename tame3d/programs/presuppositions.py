"""What a program takes for granted about a room, and whether that is so."""

from tame3d.programs.graph import Program
from tame3d.programs.interpreter import execute
from tame3d.programs.world import World


def failed_presupposition(program: Program, world: World) -> str | None:
    """One sentence on what a checked program presupposes and the whole room lacks, or None."""
    if execute(program, world).result is None:
        return "The room has no object that fits the description."
    return None
