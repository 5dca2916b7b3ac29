import json
import math
import runpy

import numpy as np
import pytest

from tame3d import Room, Tame3DError
from tame3d.pipeline.config import Agents
from tests.helpers import EXAMPLES, SMALL

POSE = {"x": 3, "y": 2, "heading_deg": 90}


class Camera:
    """Sees what is within 50 degrees of its heading, and records the headings."""

    def __init__(self, objects):
        self.objects, self.headings = objects[5:], []

    def __call__(self, x, y, heading_deg):
        self.headings.append(heading_deg)
        heading_rad = math.radians(heading_deg)
        bearings = (math.atan2(o["center"][1] - y, o["center"][0] - x) for o in self.objects)
        ahead = (math.cos(each - heading_rad) > math.cos(math.radians(50)) for each in bearings)
        return [item for item, is_ahead in zip(self.objects, ahead, strict=True) if is_ahead]


def labels(room):
    return {item.label for item in room.scene.objects}


def test_a_sofa_behind_the_robot_is_unknown_until_it_has_looked(lounge):
    camera = Camera(lounge)
    room = Room(camera(**POSE), complete=False)
    assert room.ask("Is there a sofa?", **POSE).forced_answer is None
    reply = room.ask("Is there a sofa?", **POSE, look=camera)
    assert (reply.forced_answer, reply.certified) == ("yes", False)
    assert room.ask("Which way is the sofa?", **POSE).forced_answer == "behind"


def test_it_stops_looking_once_the_question_is_settled(lounge):
    camera = Camera(lounge)
    reply = Room([], complete=False).ask("Is there a TV?", **POSE, look=camera)
    assert (reply.forced_answer, camera.headings) == ("yes", [90])


def test_a_full_turn_counts_what_was_seen_but_proves_no_absence(lounge):
    camera, room = Camera(lounge), Room([], complete=False)
    reply = room.ask("How many chairs are there?", **POSE, look=camera)
    assert reply.forced_answer == "2"
    assert sorted(camera.headings) == [0, 90, 180, 270]
    assert "may still be hidden" in str(reply)
    for question in ("Is there a bed?", "Are there more chairs than beds?"):
        assert room.ask(question, **POSE, look=camera).forced_answer is None


@pytest.mark.parametrize(("fov_deg", "looks"), [(35, 11), (70, 6), (90, 5)])
def test_a_narrow_camera_also_turns_all_the_way_round(lounge, fov_deg, looks):
    room = Room([], complete=False, agents=Agents(camera={"fov_deg": fov_deg}))
    reply = room.ask("How many chairs are there?", **POSE, look=(camera := Camera(lounge)))
    assert (reply.forced_answer, len(camera.headings)) == ("2", looks)


@pytest.mark.parametrize(("score", "noise_m"), [(None, 0), (np.float32(0.9), 0.01)])
def test_a_box_that_is_seen_again_under_a_new_id_is_one_object(lounge, score, noise_m):
    ids = iter(np.arange(99))

    def camera(x, y, heading_deg):
        noise = noise_m * heading_deg / 90
        chairs = (item | {"center": np.add(item["center"], noise)} for item in lounge[9:])
        return [item | {"id": next(ids), "score": score} for item in chairs]

    reply = Room([], complete=False).ask("How many chairs are there?", **POSE, look=camera)
    assert reply.forced_answer == "2"


def test_looks_are_in_the_frame_of_the_file_that_the_room_began_with(lounge, tmp_path):
    raised = [item | {"center": np.add(item["center"], (0, 0, 1.5)).tolist()} for item in lounge]
    (path := tmp_path / "room.json").write_text(json.dumps(raised[:6]))
    room = Room(path, complete=False)
    room.ask("Is there a TV?", **POSE, look=Camera(raised))
    heights = {item.label: item.center[2] for item in room.scene.objects}
    assert heights["tv"] - heights["sofa"] == pytest.approx(0.8)


def test_a_stated_budget_limits_the_looks(lounge):
    camera, room = Camera(lounge), Room([], complete=False, agents=Agents(acquisition="one"))
    assert room.ask("Is there a bed?", **POSE, look=camera).forced_answer is None
    assert len(camera.headings) == 2


def test_a_later_report_of_an_id_replaces_the_earlier_one(lounge):
    room, moved = Room([lounge[5]], complete=False), lounge[5] | {"center": np.array([3, 3.5, 0.4])}
    reply = room.ask("Which way is the sofa?", **POSE, look=lambda *pose: [lounge[5], moved])
    assert (reply.forced_answer, len(room.scene.objects)) == ("front", 1)


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: None, "must return a list of objects"),
        (lambda: {"things": []}, "must return a list of objects"),
        (lambda: {"objects": [], "depth": 1}, "got the keys .*depth"),
        (lambda: [{"id": 6, "label": "bed", "center": [3, 0, 0], "size": [1] * 3}], 'was "tv"'),
        (lambda: {"objects": [], "pose": (3000, 2000, 0)}, "cannot be in metres"),
        (lambda: {"objects": [], "image": np.zeros((0, 0, 3), np.uint8)}, "is empty"),
        (lambda: [{"id": 1, "label": "bed"}], "center: Field required"),
        (lambda: [{"id": 1, "label": "bed", "center": [0, 0, 30], "size": [200] * 3}], "metres"),
        (lambda: {"objects": [], "pose": (1, 2)}, "pose must be"),
        (lambda: {"objects": [], "image": 7.5}, "image must be"),
    ],
)
def test_a_failed_look_names_its_cause_and_loses_nothing(lounge, second, cause):
    def camera(x, y, heading_deg):
        return [lounge[6]] if heading_deg == 90 else second()

    room = Room([], complete=False)
    with pytest.raises(Tame3DError, match=rf"look\(3, 2, \d+\).*{cause}"):
        room.ask("Is there a sofa?", **POSE, look=camera)
    assert labels(room) == {"tv"}


def test_a_look_may_return_a_photograph_and_the_pose_that_it_reached(lounge):
    def camera(x, y, heading_deg):
        image = np.full((48, 64, 3), (0, 200, 0), np.uint8)
        return {"objects": [lounge[6]], "image": image, "pose": (x, y, heading_deg + 10)}

    reply = Room([], complete=False).ask("Is there a TV?", **POSE, look=camera)
    assert reply.trajectory.rounds[0].observation.turn_deg == 10
    is_untouched = (np.asarray(reply.photograph) == (0, 200, 0)).all(axis=-1)
    assert 0.5 < is_untouched.mean() < 1  # the TV is marked on it


def test_look_needs_an_incomplete_room_and_a_pose(lounge):
    with pytest.raises(Tame3DError, match="complete=False"):
        Room(lounge).ask("Is there a TV?", **POSE, look=Camera(lounge))
    with pytest.raises(Tame3DError, match="needs a pose"):
        Room([], complete=False).ask("Is there a TV?", look=Camera(lounge))


@pytest.mark.slow
def test_only_a_calibration_of_an_explored_map_certifies(lounge, tame, small_run):
    def ask(run, look):
        room = Room([], run, complete=False, assume_exchangeable=True)
        return room.ask("Is there a TV?", **POSE, look=look)

    lenient = ("rule=question_risk", "rule.alpha=0.5")
    known = ask(tame(f"reuse='{small_run}'", *lenient), Camera(lounge))
    assert (known.answer, known.forced_answer) == (None, "yes")
    assert "map" in known.reason
    explored = tame(*SMALL, "map=explored", *lenient)
    assert ask(explored, Camera(lounge)).answer == "yes"
    moved = ask(explored, lambda x, y, h: {"objects": [lounge[6]], "pose": (x, y + 1, h)})
    assert (moved.answer, moved.forced_answer) == (None, "yes")
    whole = Room(lounge, explored, assume_exchangeable=True)
    assert whole.ask("Is there a TV?", **POSE).certified
    assert "from a pose" in whole.ask("Is there a TV?").reason


def test_the_example_runs(capsys):
    runpy.run_path(str(EXAMPLES / "robot.py"))
    assert "behind (uncertified)" in capsys.readouterr().out
