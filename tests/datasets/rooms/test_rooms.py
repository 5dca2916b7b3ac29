import hashlib
import json
from dataclasses import astuple

import numpy as np
import pytest

from tame3d.datasets.rooms.basic_questions import KINDS
from tame3d.datasets.rooms.source import GeneratedRooms
from tame3d.geometry.camera import Camera
from tame3d.geometry.frames import angle_between_deg, turn_to_face_deg
from tame3d.geometry.views import visible_shares

SIZES = {"development": 40, "calibration": 70, "test": 40, "questions_per_room": 6}


@pytest.fixture(scope="module")
def rooms():
    return GeneratedRooms(**SIZES).load(17)


def about_one_thing(rooms, kind):
    for question in rooms.questions:
        if rooms.answer_key.kinds[question.question_id] == kind:
            scene = rooms.scenes.load(question.scene_id)
            named = (item for item in scene.objects if f"the {item.label}" in question.text)
            item = max(named, key=lambda item: len(item.label))
            yield question, scene, item, rooms.answer_key.answers[question.question_id]


def test_rooms_depend_on_the_seed_and_not_on_the_split_seed(rooms):
    other = GeneratedRooms(**SIZES, split_seed=3).load(17)
    assert (other.questions, other.answer_key) == (rooms.questions, rooms.answer_key)
    assert rooms.splits != other.splits == rooms.splits.redrawn(3)
    few = GeneratedRooms(development=1, calibration=1, test=1, questions_per_room=100).load(18)
    assert len(few.questions) == 300
    assert not set(few.scene_ids) & set(rooms.scene_ids)


def test_the_released_rooms_and_questions_stay_as_they_are(rooms):
    key = rooms.answer_key
    texts = [(q, q.question_id, q.text, q.situation) for q in rooms.questions]
    questions = [
        (name, *words, *astuple(q.pose), key.answers[name], key.kinds[name])
        for q, name, *words in texts
    ]
    objects = [astuple(o)[:5] for name in rooms.scene_ids for o in rooms.scenes.load(name).objects]
    content = json.dumps([questions, objects]).encode()
    assert hashlib.sha256(content).hexdigest()[:16] == "4d70de5b4484a6c6"  # as version 0.1.0 gives


def test_every_room_has_its_questions_and_every_kind_occurs(rooms):
    assert len(rooms.questions) == 150 * 6
    assert set(rooms.answer_key.kinds.values()) == {kind.__name__ for kind in KINDS}


def test_nothing_interpenetrates(rooms):
    for scene_id in rooms.scene_ids:
        objects = rooms.scenes.load(scene_id).objects
        centers, sizes = np.array([(o.center, o.size) for o in objects]).swapaxes(0, 1)
        overlap = (sizes + sizes[:, None]) / 2 - np.abs(centers - centers[:, None])
        assert (overlap.min(axis=2) > 0.002).sum() == len(objects)


@pytest.mark.parametrize("kind", ["direction", "clock"])
def test_directions_agree_with_the_observer_frame(rooms, kind):
    sides = {"front": 0, "left": 90, "behind": 180, "right": -90}
    for question, _, item, answer in about_one_thing(rooms, kind):
        turn_deg = turn_to_face_deg(question.pose.world_to_observer(item.center))
        stated, slack = (-30 * int(answer[:-8]), 11) if kind == "clock" else (sides[answer], 39)
        assert angle_between_deg(turn_deg, stated) < slack


def test_what_can_be_seen_agrees_with_the_view(rooms):
    for question, scene, item, answer in about_one_thing(rooms, "sight"):
        pose = question.pose.turned(180 if "turn around" in question.text else 0)
        assert (item.id in visible_shares(scene, pose, Camera())) == (answer == "yes")
