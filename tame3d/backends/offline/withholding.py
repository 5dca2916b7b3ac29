"""When a question counts as not understood, so that no answer to it may be certified."""

from tame3d.backends.offline.grammar import Parse
from tame3d.programs.presuppositions import failed_presupposition
from tame3d.programs.world import World


def reason_to_withhold(parse: Parse, room: World) -> str | None:
    """One sentence that says why, or None if the question is understood. `room` is complete."""
    if parse.program is None:
        return "No rule can answer it from labelled boxes."
    return failed_presupposition(parse.program, room)
