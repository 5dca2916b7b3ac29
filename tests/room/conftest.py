import pytest

BOXES = [
    ("floor", (3, 2, -0.02), (6, 4, 0.04), None),
    ("wall", (3, -0.05, 1.25), (6, 0.1, 2.5), None),
    ("wall", (3, 4.05, 1.25), (6, 0.1, 2.5), None),
    ("wall", (-0.05, 2, 1.25), (0.1, 4, 2.5), None),
    ("wall", (6.05, 2, 1.25), (0.1, 4, 2.5), None),
    ("sofa", (3, 0.5, 0.4), (2.2, 0.9, 0.8), None),
    ("tv", (3, 3.9, 1.2), (1.2, 0.1, 0.7), None),
    ("oven", (0.3, 2, 0.45), (0.6, 0.6, 0.9), None),
    ("desk", (5.65, 2, 0.375), (0.7, 1.4, 0.75), None),
    ("chair", (4.5, 3, 0.45), (0.5, 0.5, 0.9), (200, 30, 30)),
    ("chair", (1.5, 3, 0.45), (0.5, 0.5, 0.9), (40, 70, 200)),
]


@pytest.fixture
def lounge():
    """The objects of a room of 6 by 4 m, as dicts."""
    keys = ("label", "center", "size", "color")
    return [{"id": n, **dict(zip(keys, box, strict=True))} for n, box in enumerate(BOXES)]
