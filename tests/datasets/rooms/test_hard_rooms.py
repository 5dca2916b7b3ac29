"""The generator's answers, worked out again from the turned boxes that an episode gets."""

import re

import numpy as np
import pytest

from tame3d.datasets.rooms.catalogue import catalogue
from tame3d.datasets.rooms.sampling import HARD_KINDS
from tame3d.datasets.rooms.source import GeneratedRooms
from tame3d.geometry.frames import Pose, angle_between_deg, turn_to_face_deg
from tame3d.geometry.overhead import footprints_world
from tame3d.units import read_measure

SIDES_DEG = {"front": 0, "left": 90, "behind": 180, "right": -90}


@pytest.fixture(scope="module")
def rooms():
    sizes = {"development": 20, "calibration": 10, "test": 10, "questions_per_room": 32}
    return GeneratedRooms(hard=True, **sizes).load(17)


@pytest.fixture(scope="module")
def asked(rooms):
    """Each question that fits a pattern, with its groups (labels as objects) and its answer."""
    scenes = {scene_id: rooms.scenes.load(scene_id) for scene_id in rooms.scene_ids}

    def matching(pattern):
        cases = []
        for question in rooms.questions:
            if match := re.fullmatch(pattern, question.text):
                scene = scenes[question.scene_id]
                named = {item.label: item for item in scene.objects}
                groups = {
                    k: named.get(v) if k[0] == "o" else v for k, v in match.groupdict().items()
                }
                if None not in groups.values():  # as with a typo
                    answer = rooms.answer_key.answers[question.question_id]
                    cases.append((question, scene, *groups.values(), answer))
        assert len(cases) >= 4
        return cases

    return matching


def lies(side, pose, item):
    turn_deg = turn_to_face_deg(pose.world_to_observer(item.center))
    return angle_between_deg(turn_deg, SIDES_DEG[side]) < 45


def test_every_kind_and_every_form_of_question_occurs(rooms):
    key = rooms.answer_key
    assert set(key.kinds.values()) == {kind.__name__ for kind in HARD_KINDS}
    assert {key.kinds[name] for name in key.tolerances} == {"distance", "dimension"}
    assert {key.kinds[name] for name in key.further_answers} == {"several"}
    offering = [question for question in rooms.questions if question.options]
    assert len(offering) > 10
    assert all(key.answers[q.question_id] in q.options for q in offering)
    unposed = [question for question in rooms.questions if question.pose is None]
    assert len(unposed) > 100
    assert not any(re.search(r"\b(me|my)\b", q.text) or q.situation for q in unposed)


def test_distances_between_centres(asked):
    for _, _, first, second, answer in asked(
        r".* centers of the (?P<o1>.+) and the (?P<o2>[^,]+).*\?"
    ):
        expected_m = np.linalg.norm(np.subtract(first.center, second.center))
        assert read_measure(answer).to("m") == pytest.approx(expected_m, abs=0.01)


def test_distances_between_nearest_points(asked):
    for _, scene, *pair, answer in asked(r".* points of the (?P<o1>.+) and the (?P<o2>[^,]+).*\?"):
        corners = footprints_world(scene)[[scene.objects.index(item) for item in pair]]
        first, second = np.linspace(corners, np.roll(corners, 1, axis=1), 100, axis=1)
        gap_m = np.linalg.norm(first.reshape(-1, 1, 2) - second.reshape(-1, 2), axis=-1).min()
        rise_m = (
            abs(pair[0].center[2] - pair[1].center[2]) - (pair[0].size[2] + pair[1].size[2]) / 2
        )
        expected_m = np.hypot(gap_m, max(rise_m, 0))
        assert read_measure(answer).to("m") == pytest.approx(expected_m, abs=0.03)


def test_negated_sides(asked):
    pattern = r"Is the (?P<o>.+) not .*(?P<side>front|left|right|behind).*"
    for question, _, item, side, answer in asked(pattern):
        assert lies(side, question.pose, item) == (answer == "no")


def test_imagined_walks(asked):
    pattern = (
        r"If I walk (?P<length>\S+ \S+) to my (?P<way>left|right), in which .* the (?P<o>.+)\?"
    )
    for question, _, length, way, item, answer in asked(pattern):
        if measure := read_measure(length):
            step = (measure.to("m") * (1 if way == "right" else -1), 0, 0)
            x, y, _ = question.pose.observer_to_world(step)
            assert lies(answer, Pose(x, y, question.pose.heading_deg), item)


def test_imagined_poses(asked):
    pattern = r"If I stand at the (?P<o1>.+) and face the (?P<o2>.+), .* is the (?P<o3>.+)\?"
    for _, _, base, faced, item, answer in asked(pattern):
        x, y, _ = np.subtract(faced.center, base.center)
        assert lies(answer, Pose(*base.center[:2], np.degrees(np.arctan2(y, x))), item)


def test_named_rooms(asked):
    for _, scene, things, name, answer in asked(r"How many (?P<t>.+)s are in the (?P<n>.+)\?"):
        inside = [item.label for item in scene.objects if item.section == name]
        if name in {item.section for item in scene.objects} and things in catalogue().things:
            assert inside.count(things) == int(answer)


def test_situations_are_true_and_most_fix_the_pose(rooms):
    posed = {q.pose: q for q in rooms.questions if q.pose}
    pattern = r"standing (?:next to|by|beside) the (.+), (?:facing|looking at) the ([^.]+)"
    fixed = [(q, match) for q in posed.values() if (match := re.search(pattern, q.situation))]
    assert len(fixed) > 0.8 * len(posed)
    for question, match in fixed[::4]:
        named = {item.label: item for item in rooms.scenes.load(question.scene_id).objects}
        near, faced = (question.pose.world_to_observer(named[n].center) for n in match.groups())
        assert np.hypot(*near[:2]) < 0.6 + np.hypot(*named[match[1]].size[:2]) / 2
        assert abs(turn_to_face_deg(faced)) < 15.1
