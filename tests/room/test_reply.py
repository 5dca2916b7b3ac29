import numpy as np
import pytest

from tame3d import Room


def count_pixels(picture, rgb):
    return int((np.asarray(picture) == rgb).all(axis=-1).sum())


def test_a_reply_leads_with_the_answer_and_keeps_programs_for_the_details(lounge):
    reply = Room(lounge).ask("Is the sofa longer than the desk?")
    headline, evidence = str(reply).splitlines()
    assert headline == "yes (uncertified)"
    assert "2.2" in evidence
    assert "1.4" in evidence
    assert {item.label for item in reply.objects} == {"sofa", "desk"}
    assert "The global expert:" in reply.details


def test_the_picture_shows_the_observer_the_objects_meant_and_the_measurement(lounge):
    blue, amber, red = (24, 100, 210), (255, 196, 72), (200, 32, 48)
    room = Room(lounge)
    measured = room.ask("How wide is the gap between the oven and the desk?", 3, 1.3, 90).picture
    assert min(count_pixels(measured, rgb) for rgb in (blue, amber, red)) > 50
    unanswered = room.ask("Why is the sky blue?").picture
    assert [count_pixels(unanswered, rgb) for rgb in (blue, amber, red)] == [0, 0, 0]


@pytest.mark.filterwarnings("ignore:.*matches no known")
def test_a_notebook_gets_the_picture_and_text_that_stays_text(lounge):
    lounge[6]["label"] = "<script>alert</script>"
    page = Room(lounge).ask("What is in front of me?", 3, 3, 90)._repr_html_()
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert page.count("data:image/png;base64,") == 1


@pytest.mark.parametrize(
    ("question", "kind", "named", "suggested"),
    [
        ("How heavy is the sofa?", "not_understood", "heavy", "sofa"),
        ("How tall is the bathtub?", "missing", "bathtub", "How"),
        ("Where are my keys?", "not_listed", "key", "Where"),
        ("How far is the chair from the oven?", "ambiguous", "chair", "red chair"),
        ("Is the oven on my left?", "needs_pose", "heading_deg", "oven"),
        ("沙发是什么颜色的\N{FULLWIDTH QUESTION MARK}", "other_language", "model server", "the"),
    ],
)
def test_no_answer_names_the_cause_and_suggests_a_question_that_works(
    lounge, question, kind, named, suggested
):
    room = Room(lounge)
    reply = room.ask(question)
    assert (reply.forced_answer, reply.cause.kind) == (None, kind)
    assert named in reply.reason
    assert suggested in reply.suggestion
    assert reply.suggestion in str(reply)
    assert room.ask(reply.suggestion).forced_answer


def test_a_spelling_correction_is_shown(lounge):
    reply = Room(lounge).ask("How tall is the sofaa?")
    assert reply.forced_answer == "0.8 m"
    assert '"sofaa" as "sofa"' in str(reply)


def test_an_observer_is_on_one_storey(lounge):
    floor = {"id": "up", "label": "floor", "center": (3, 2, 2.8), "size": (6, 4, 0), "storey": 1}
    bed = {"id": "bed", "label": "bed", "center": (3, 2.5, 3.1), "size": (1.6, 2, 0.6), "storey": 1}
    house, question = Room([*lounge, floor, bed]), "What is in front of me?"
    downstairs = house.ask(question, 3, 1.2, 90)
    assert "bed" not in downstairs.forced_answer
    assert "lowest storey" in str(downstairs)
    assert house.ask(question, 3, 1.2, 90, storey=1).forced_answer == "bed"
    assert house.ask("How many beds are there?").forced_answer == "1"


def test_objects_with_scores_are_a_detectors(lounge):
    detected = [item | {"score": 0.01 if item["id"] == 10 else 0.9} for item in lounge]
    assert Room(detected).ask("How many chairs are there?").forced_answer == "1"
