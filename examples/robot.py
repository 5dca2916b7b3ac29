"""A robot that knows nothing about its room, and looks around only until it can answer.

Run it from the project's root with `python examples/robot.py`. To use a real robot, replace
`camera` with a function that turns it, runs your detector and returns boxes in the room's frame.
"""

import json
import math
from pathlib import Path

from tame3d import Room

FIELD_OF_VIEW_DEG = 100
TABLE = Path(__file__).parent / "scenes" / "lounge.json"
HIDDEN_ROOM = json.loads(TABLE.read_text(encoding="utf-8"))["objects"]


def camera(x: float, y: float, heading_deg: float) -> list[dict[str, object]]:
    """Return the objects whose centres are in the field of view."""
    seen = []
    for item in HIDDEN_ROOM:
        bearing_deg = math.degrees(math.atan2(item["center"][1] - y, item["center"][0] - x))
        if abs((bearing_deg - heading_deg + 180) % 360 - 180) <= FIELD_OF_VIEW_DEG / 2:
            seen.append(item)
    print(f"  looking towards {heading_deg:g} degrees: {len(seen)} objects")
    return seen


room = Room([], complete=False)
for question in (
    "Is there a TV?",
    "Where is the sofa?",
    "How many armchairs are there?",
    "Is there a bed?",
):
    print(question)
    print(room.ask(question, x=0, y=0, heading_deg=90, look=camera), end="\n\n")
print(f"The robot now knows {len(room.scene.objects)} objects.")
