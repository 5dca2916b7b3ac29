import cmath
import math
from dataclasses import replace
from typing import get_args
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tame3d.backends.offline.noise import noisy_draws
from tame3d.geometry.camera import Camera, Sighting
from tame3d.geometry.frames import Pose
from tame3d.geometry.scene import SceneObject
from tame3d.programs.checker import check
from tame3d.programs.graph import Attribute, Comparison, Extreme, Program, Relation
from tame3d.programs.interpreter import evaluate, execute
from tame3d.programs.labels import SAME, SUBKIND, affinity
from tame3d.programs.world import World
from tests.programs.worlds import POSE, STUDY, scattered, whole


def program(*steps):
    """Each step works on the one before, unless it names its source. Ids are a, b, c, ..."""
    nodes = []
    for name, (op, arguments) in zip("abcdefgh", steps, strict=False):
        source = {} if op in ("detect", "transform") else {"source": nodes[-1]["id"]}
        nodes.append({"id": name, "op": op} | source | arguments)
    written = Program(nodes=nodes)
    assert check(written) == []
    return written


def detect(*labels):
    return "detect", {"labels": labels}


def relate(relation, **arguments):
    return "relate", {"relation": relation, **arguments}


def describe(attribute):
    return "describe", {"attribute": attribute}


COUNT, EXISTS, AROUND = ("count", {}), ("exists", {}), ("transform", {"turn_left_deg": 180})


def every_operation():
    for relation in get_args(Relation):
        hour = {"hour": 4} if relation == "clock" else {}
        for best in (False, True):
            anchored = relate(relation, anchor="a", best=best, **hour)
            yield program(detect("table"), detect(), anchored, COUNT)
            if relation != "between":
                yield program(detect(), relate(relation, best=best, **hour), COUNT)
    for attribute in get_args(Attribute):
        yield program(detect("chair"), ("nearest", {"farthest": True}), describe(attribute))
    for by in get_args(Comparison):
        yield program(detect("lamp"), detect("door"), ("compare", {"other": "a", "by": by}))
    for extreme in get_args(Extreme):
        yield program(detect(), ("select", {"extreme": extreme}))
    moved = ("transform", {"stand_at": "a", "face": "b"})
    yield program(detect("lamp"), detect("door"), moved, detect(), ("visible", {"frame": "c"}))
    yield program(detect(), ("select", {"color": "red"}), COUNT, ("parity", {}))


@pytest.mark.parametrize(
    ("steps", "result"),
    [
        ([detect("Chairs"), COUNT], "2"),
        ([detect("office chair"), COUNT], "1"),
        ([detect("sofa"), describe("color")], "blue"),
        ([detect(), COUNT], "13"),
        ([detect("chair"), COUNT, ("parity", {})], "even"),
        ([detect("chair"), ("select", {"color": "Red"})], "office chair"),
        ([detect("chair"), ("nearest", {"farthest": True}), describe("distance")], "2.5 m"),
        ([detect("desk"), detect(), relate("on", anchor="a")], "lamp"),
        ([detect("couch"), detect(), relate("on", anchor="a")], "pillow"),
        ([detect("desk"), detect(), relate("under", anchor="a")], "trash can"),
        ([detect("desk"), detect("picture"), relate("above", anchor="a"), EXISTS], "yes"),
        ([detect("desk"), detect("bookshelf"), relate("right", anchor="a"), EXISTS], "yes"),
        ([detect("door"), detect(), relate("between", anchor="a")], "plant"),
        ([detect("door"), detect(), relate("front", anchor="a", best=True)], "plant"),
        ([detect(), relate("within_reach"), COUNT], "1"),
        ([detect(), relate("clock", hour=8)], "sink"),
        ([detect("sink"), describe("clock")], "8 o'clock"),
        ([detect("door"), ("visible", {}), EXISTS], "no"),
        ([AROUND, detect("door"), ("visible", {"frame": "a"}), EXISTS], "yes"),
        ([detect(), relate("in_path"), EXISTS], "no"),
        ([detect("piano"), EXISTS], "no"),
        ([detect("piano"), describe("color")], None),
        ([detect("piano"), detect(), relate("on", anchor="a"), COUNT], None),
    ],
)
def test_a_program_gives_what_the_room_holds(steps, result):
    assert execute(program(*steps), whole()).result == result


def test_a_wall_hides_what_is_behind_it():
    wall = SceneObject("wall", "wall", (0, 1, 1.25), (4, 0.1, 2.5))
    sees_lamp = program(detect("lamp"), ("visible", {}), EXISTS)
    assert execute(sees_lamp, whole()).result == "yes"
    assert execute(sees_lamp, whole((*STUDY, wall))).result == "no"


def test_evidence_cites_the_result_and_its_anchor_and_shows_each_step():
    evidence = execute(program(detect("desk"), detect(), relate("on", anchor="a"), COUNT), whole())
    assert evidence.cited == ("0", "1")
    assert [(step.text, step.value) for step in evidence.steps[2:]] == [
        ("c = relate(b, on, anchor=a)", "lamp #1"),
        ("d = count(c)", "1"),
    ]


def test_an_unseen_object_is_unknown_rather_than_absent():
    view = Sighting(0.0, {"0": 0.2, "1": 0.01})
    seen = World(STUDY[:2], POSE, Camera(), complete=False, sightings=(view,))
    assert execute(program(detect("door"), EXISTS), seen).result is None
    assert execute(program(detect("lamp"), EXISTS), seen).result == "yes"
    counted = execute(program(detect("lamp"), COUNT), seen)
    assert (counted.result, counted.steps[-1].value) == (None, "at least 1")
    assert execute(program(detect("door"), ("visible", {}), EXISTS), seen).result == "no"


def test_an_object_without_a_colour_leaves_a_count_by_colour_open():
    red_chairs = program(detect("chair"), ("select", {"color": "red"}), COUNT)
    assert execute(red_chairs, whole([replace(o, color=None) for o in STUDY])).result is None


PROGRAMS = list(every_operation())


@given(scattered(), st.floats(0, 360), st.floats(-20, 20), st.floats(-20, 20))
def test_moving_scene_and_observer_together_changes_nothing(objects, turn_deg, x, y):
    def moved(item):
        place = complex(*item.center[:2]) * cmath.rect(1, math.radians(turn_deg)) + complex(x, y)
        center = (place.real, place.imag, item.center[2])
        return replace(item, center=center, yaw_deg=item.yaw_deg + turn_deg)

    here, there = whole(objects), whole(map(moved, objects), Pose(x, y, 90 + turn_deg))
    for written in PROGRAMS:
        before, after = execute(written, here), execute(written, there)
        assert (before.result, before.cited) == (after.result, after.cited)


@given(scattered())
def test_turning_around_swaps_left_and_right(objects):
    for side, other in (("left", "right"), ("front", "behind"), ("front_left", "back_right")):
        before = execute(program(detect(), relate(side)), whole(objects))
        turned = execute(program(detect(), relate(other)), whole(objects, POSE.turned(180)))
        supposed = execute(program(AROUND, detect(), relate(other, frame="a")), whole(objects))
        assert before.cited == turned.cited == supposed.cited
        assert supposed.frame == "a"


def test_labels_match_whatever_their_case_number_or_synonym():
    assert affinity("Mini_Fridges", "mini refrigerator") == affinity("shelves", "Shelf") == SAME
    assert affinity("chair", "armchair") == affinity("tables", "coffee table") == SUBKIND
    assert affinity("table", "table lamp") == affinity("椅子", "桌子") == 0


@given(scattered(), st.sampled_from(get_args(Relation)))
def test_pairing_objects_in_batches_changes_no_result(objects, relation):
    anchor = {"anchor": "a", "relation": relation} | ({"hour": 3} if relation == "clock" else {})
    tables, anything = ("detect", {"labels": ["table"]}), ("detect", {"labels": ["chair", "lamp"]})
    for last in (("relate", anchor), ("visible", {})):
        written = program(tables, anything, last)
        at_once = evaluate(written, noisy_draws(whole(objects)))["c"].members
        with mock.patch("tame3d.programs.picking._PAIRS_AT_ONCE", 1):
            assert (evaluate(written, noisy_draws(whole(objects)))["c"].members == at_once).all()
