import cmath
import math
from dataclasses import replace
from itertools import cycle, product
from typing import get_args
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tame3d.backends.offline.experts.noise import noisy_draws
from tame3d.geometry.camera import Camera, Sighting
from tame3d.geometry.frames import Pose
from tame3d.geometry.scene import SceneObject
from tame3d.programs.checker import check
from tame3d.programs.draws import Frame, exact_draw
from tame3d.programs.graph import (
    Attribute,
    Between,
    Comparison,
    Extreme,
    Program,
    Quantity,
    Relation,
)
from tame3d.programs.interpreter import evaluate, execute, final_outcome
from tame3d.programs.labels import SAME, SUBKIND, affinity
from tame3d.programs.relations import heading
from tame3d.programs.world import World
from tests.programs.worlds import POSE, STUDY, scattered, whole

WITHOUT_A_SOURCE = ("detect", "transform", "fit", "blocking", "travel", "route", "measure_room")


def program(*steps):
    """Each step works on the one before, unless it names its source. Ids are a, b, c, ..."""
    nodes = []
    for name, (op, arguments) in zip("abcdefgh", steps, strict=False):
        source = {} if op in WITHOUT_A_SOURCE else {"source": nodes[-1]["id"]}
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


LABEL = describe("label")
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
        yield program(detect(), ("select", {"extreme": extreme}), LABEL)
    moved = ("transform", {"stand_at": "a", "face": "b"})
    yield program(detect("lamp"), detect("door"), moved, detect(), ("visible", {"frame": "c"}))
    yield program(detect(), ("select", {"color": "red"}), COUNT, ("parity", {}))
    yield program(detect(), ("visible", {}), COUNT)
    walked = ("transform", {"turn_left_deg": 30, "forward_m": 1, "left_m": -2})
    yield program(walked, detect(), relate("left", frame="a"), COUNT)
    for quantity in get_args(Quantity):
        yield program(detect("lamp"), ("measure", {"quantity": quantity, "unit": "ft"}))
    for between, anchor in product((None, *get_args(Between)), (None, "a")):
        distance = {"between": between, "anchor": anchor}
        near = {"quantity": "distance", "test": "less_than", "metres": 2, **distance}
        yield program(detect("door"), detect(), ("limit", near), COUNT)
        yield program(detect("door"), detect(), ("nearest", {"rank": 2, **distance}), LABEL)
    left = ("every", {"source": "a", "other": "b"})
    either = ("connect", {"second": "c", "by": "or"})
    yield program(detect("lamp"), relate("left"), left, ("not", {}), either)
    joined = ("join", {"other": "a"})
    yield program(detect("lamp"), detect("door"), joined, ("in_room", {}), COUNT)
    lamp = (detect("lamp"), ("nearest", {}))
    yield program(detect("lamp", "chair"), ("list", {"skip_resting": True}))
    yield program(*lamp, ("clearance", {"side": "below"}))
    yield program(*lamp, ("blocking", {"target": "b"}), COUNT)
    yield program(("travel", {"width_m": 0.3}))
    for where in ("through", "under", "on", "in"):
        yield program(*lamp, detect("door"), ("fit", {"where": where, "place": "c", "item": "b"}))


@pytest.mark.parametrize(
    ("steps", "result"),
    [
        ([detect("Chairs"), COUNT], "2"),
        ([detect("office chair"), COUNT], "1"),
        ([detect("sofa"), describe("color")], "blue"),
        ([detect(), COUNT], "13"),
        ([detect("chair"), COUNT, ("parity", {})], "even"),
        ([detect("chair"), ("select", {"color": "Red"}), LABEL], "office chair"),
        ([detect("chair"), ("nearest", {"farthest": True}), describe("distance")], "2.5 m"),
        ([detect("desk"), detect(), relate("on", anchor="a"), LABEL], "lamp"),
        ([detect("couch"), detect(), relate("on", anchor="a"), LABEL], "pillow"),
        ([detect("desk"), detect(), relate("under", anchor="a"), LABEL], "trash can"),
        ([detect("desk"), detect("picture"), relate("above", anchor="a"), EXISTS], "yes"),
        ([detect("desk"), detect("bookshelf"), relate("right", anchor="a"), EXISTS], "yes"),
        ([detect("door"), detect(), relate("between", anchor="a"), LABEL], "plant"),
        ([detect("door"), detect(), relate("front", anchor="a", best=True), LABEL], "plant"),
        ([detect(), relate("within_reach"), COUNT], "1"),
        ([detect(), relate("clock", hour=8), LABEL], "sink"),
        ([detect("sink"), describe("clock")], "8 o'clock"),
        ([detect("door"), ("visible", {}), EXISTS], "no"),
        ([AROUND, detect("door"), ("visible", {"frame": "a"}), EXISTS], "yes"),
        ([detect(), relate("in_path"), EXISTS], "no"),
        ([detect("couch", "pillow")], None),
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


@settings(max_examples=25)
@given(scattered(), st.floats(0, 360), st.floats(-20, 20), st.floats(-20, 20), st.booleans())
def test_moving_scene_and_observer_together_changes_nothing(objects, turn_deg, x, y, everyday):
    def moved(item):
        place = complex(*item.center[:2]) * cmath.rect(1, math.radians(turn_deg)) + complex(x, y)
        center = (place.real, place.imag, item.center[2])
        return replace(item, center=center, yaw_deg=item.yaw_deg + turn_deg)

    here, there = whole(objects), whole(map(moved, objects), Pose(x, y, 90 + turn_deg))
    here, there = (replace(world, everyday=everyday) for world in (here, there))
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


def test_each_draw_is_answered_from_its_own_observer():
    poses = [Pose(0, 0, 90), Pose(1.3, -0.4, 200), Pose(-2.1, 1.7, 335)]
    labels = cycle(["chair", "table", "lamp", "door"])
    objects = [replace(o, label=next(labels), section=f"room {o.center[0] > 0}") for o in STUDY]
    exact = exact_draw(whole(objects))
    draws = replace(
        exact,
        observer=Frame(
            origin=np.array([[complex(pose.y, -pose.x)] for pose in poses]),
            forward=np.array([[heading(pose.heading_deg - 90)] for pose in poses]),
        ),
        present=exact.present.repeat(3, axis=0),
        rgb=exact.rgb.repeat(3, axis=0),
        slack=np.ones((3, 1)),
    )
    worlds = [whole(objects, pose) for pose in poses]
    for each in PROGRAMS:
        outcome = final_outcome(each, draws, evaluate(each, draws))
        expected = [execute(each, world).result for world in worlds]
        assert [outcome.text(code) for code in outcome.codes] == expected, each


def test_a_view_that_was_taken_says_nothing_of_a_draw_that_faces_elsewhere():
    world = World(STUDY, POSE, Camera(), complete=False, sightings=(Sighting(0.0, {"0": 1.0}),))
    turned = Frame(np.zeros((2, 1), complex), np.array([[1], [-1]], dtype=complex))
    draws = replace(exact_draw(world), observer=turned, present=np.ones((2, len(STUDY)), bool))
    seen = evaluate(program(detect("desk", "plant"), ("visible", {})), draws)["b"].members
    assert [[STUDY[i].label for i in np.flatnonzero(row)] for row in seen] == [["desk"], ["plant"]]


@pytest.mark.parametrize(("yaw_deg", "gap"), [(0, "2.0 m"), (45, "1.79 m")])
def test_closest_points_are_those_of_the_turned_boxes(yaw_deg, gap):
    desk = SceneObject("0", "desk", (0, 0, 0.5), (1, 1, 1))
    bed = SceneObject("1", "bed", (3, 0, 0.5), (1, 1, 1), yaw_deg=yaw_deg)
    distance = {"quantity": "distance", "anchor": "a", "between": "closest_points"}
    measured = program(detect("desk"), detect("bed"), ("measure", distance))
    assert execute(measured, whole([desk, bed])).result == gap


def test_a_denial_of_what_the_table_leaves_open_has_no_result():
    colorless = [replace(item, color=None) for item in STUDY]
    others = ("select", {"source": "a", "without": "b"})
    not_red = program(detect("chair"), ("select", {"color": "red"}), others, EXISTS)
    assert execute(not_red, whole()).result == "yes"
    assert execute(not_red, whole(colorless)).result is None
