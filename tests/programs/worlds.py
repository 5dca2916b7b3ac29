"""Small rooms for tests. The observer stands at the origin and faces +y, so +x is to the right."""

from hypothesis import strategies as st

from tame3d.geometry.camera import Camera
from tame3d.geometry.frames import Pose
from tame3d.geometry.scene import SceneObject
from tame3d.programs.world import World

POSE = Pose(0.0, 0.0, 90.0)
RED, BLUE, WHITE, BROWN = (195, 45, 42), (52, 92, 195), (238, 238, 235), (125, 82, 48)

STUDY = tuple(
    SceneObject(str(number), *details)
    for number, details in enumerate(
        [
            ("desk", (0, 2, 0.375), (1.6, 0.7, 0.75), BROWN),
            ("lamp", (-0.5, 2, 0.95), (0.2, 0.2, 0.4), BLUE),
            ("trash can", (0.4, 2, 0.15), (0.3, 0.3, 0.3), WHITE),
            ("picture", (0.4, 2.38, 1.6), (0.6, 0.03, 0.5), RED),
            ("office chair", (-0.7, 0, 0.45), (0.5, 0.5, 0.9), RED),
            ("chair", (-2.5, 0.3, 0.45), (0.5, 0.5, 0.9), BLUE),
            ("couch", (3, 0, 0.4), (0.9, 2, 0.8), BLUE),
            ("pillow", (3, 0.4, 0.6), (0.3, 0.4, 0.3), WHITE),
            ("door", (0, -4, 1), (0.9, 0.05, 2), WHITE),
            ("plant", (0, -2, 0.4), (0.4, 0.4, 0.8), (58, 145, 72)),
            ("sink", (-2.8, -1.6, 0.45), (0.5, 0.5, 0.9), WHITE),
            ("bookshelf", (1.5, 2.1, 0.9), (0.8, 0.3, 1.8), BROWN),
            ("theremin", (1.5, -0.6, 0.5), (0.3, 0.3, 1.0), RED),
            ("floor", (0, 0, -0.05), (9, 9, 0.1), BROWN),
        ]
    )
)


def whole(objects=STUDY, pose=POSE):
    return World(tuple(objects), pose, Camera(), complete=True)


@st.composite
def scattered(draw):
    """Objects in general position, so that no result hangs on the last bit of a rotation."""
    rng = draw(st.randoms(use_true_random=True))
    return tuple(
        SceneObject(
            id=str(number),
            label=rng.choice(["chair", "table", "lamp", "door"]),
            center=(rng.uniform(-3, 3), rng.uniform(-3, 3), rng.uniform(0.3, 1.2)),
            size=(rng.uniform(0.2, 1.5), rng.uniform(0.2, 1.5), rng.uniform(0.2, 1.4)),
            color=rng.choice([RED, BLUE, WHITE, None]),
            yaw_deg=rng.uniform(0, 360),
        )
        for number in range(draw(st.integers(0, 14)))
    )
