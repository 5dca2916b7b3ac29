"""A flat of two rooms. The observer stands at the origin and faces +y, so +x is to the right."""

from dataclasses import replace

from tame3d.backends.offline.grammar import read
from tame3d.backends.offline.grammar.withholding import reason_to_withhold
from tame3d.geometry.scene import SceneObject
from tame3d.programs.interpreter import execute
from tests.programs.worlds import BLUE, BROWN, RED, WHITE, whole

BLACK, GREEN, YELLOW = (20, 20, 20), (55, 150, 70), (235, 210, 55)

OBJECTS = tuple(
    SceneObject(str(number), *details)
    for number, details in enumerate(
        [
            ("wall", (3, 0, 1.3), (0.1, 6, 2.6), WHITE),
            ("door", (2.97, -2, 1), (0.05, 0.8, 2), WHITE),
            ("tv", (0.1, 2.5, 1), (1.1, 0.1, 0.6), BLACK),
            ("coffee table", (0.1, 0.9, 0.2), (0.9, 0.5, 0.4), BROWN),
            ("mug", (0.3, 0.95, 0.45), (0.1, 0.1, 0.1), RED),
            ("sofa", (0, -2, 0.45), (2, 1, 0.9), BLUE),
            ("cushion", (-0.5, -2, 0.65), (0.4, 0.2, 0.4), YELLOW),
            ("cushion", (0.6, -2, 0.65), (0.4, 0.2, 0.4), YELLOW),
            ("chair", (-1.5, 0.2, 0.4), (0.5, 0.5, 0.8), BLACK),
            ("chair", (-2.6, 1.2, 0.4), (0.5, 0.5, 0.8), BLACK),
            ("chair", (-2.7, -0.9, 0.4), (0.5, 0.5, 0.8), BLACK),
            ("fridge", (-2.9, 2.4, 0.85), (0.6, 0.6, 1.7), WHITE),
            ("window", (-3.5, 0, 1.5), (0.1, 1, 1), WHITE),
            ("bookshelf", (2.7, 0.3, 0.95), (0.4, 1, 1.9), BROWN),
            ("plant", (2, 2.6, 0.3), (0.3, 0.3, 0.6), GREEN),
            ("bed", (6, 1.5, 0.3), (1.4, 2.1, 0.6), GREEN),
            ("pillow", (5.7, 2.2, 0.67), (0.5, 0.4, 0.14), WHITE),
            ("pillow", (6.3, 2.2, 0.67), (0.5, 0.4, 0.14), WHITE),
            ("wardrobe", (4.2, 2.4, 1.15), (1, 0.6, 2.3), BROWN),
            ("desk", (6, -2.5, 0.35), (1.2, 0.6, 0.7), BROWN),
            ("gaming chair", (6, -1.8, 0.6), (0.6, 0.6, 1.2), RED),
            ("window", (7.5, 0, 1.5), (0.1, 1, 1), WHITE),
        ]
    )
)
FLAT = whole(OBJECTS)
NAMED_FLAT = whole(
    replace(
        item,
        section="guest room" if item.center[0] > 3 else "living room",
        is_open=True if item.label == "door" else None,
    )
    for item in OBJECTS
)


def answer(question, room=FLAT, options=()):
    """The plain result, or None if it is withheld."""
    parse = read(question, options=options)
    return None if reason_to_withhold(parse, room) else execute(parse.program, room).result
