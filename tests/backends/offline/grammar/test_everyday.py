from dataclasses import replace
from random import Random

import pytest

from tame3d.backends.offline.grammar import read
from tame3d.geometry.frames import Pose
from tame3d.language.paraphrases import paraphrase
from tame3d.programs.checker import check
from tame3d.programs.interpreter import execute
from tests.backends.offline.home import HOME, OBJECTS, UNPOSED, answer, box, cause_of, evidence_of

WITHOUT_A_POSE = {
    # Lists and places
    "What's on the desk?": "2 books, lamp",
    "Tell me all the things on the nightstand": "clock",
    "What is hanging above the desk?": "mirror",
    "What's under the desk?": "box",
    "What is between the beds?": "nightstand",
    "What's in front of the sofa?": "coffee table",
    "What's on the walls?": "mirror, tv",
    "List the furniture in the bedroom": "2 beds, nightstand, wardrobe",
    "List everything in the bedroom": "2 beds, clock, nightstand, wardrobe",
    "I want to buy curtains. How wide is the wardrobe?": "1.5 m",
    "Name one thing on the coffee table.": "mug",
    "where did i leave my mug": "on the coffee table",
    "I can't find the box": "under the desk",
    "What is the TV on?": "wall",
    "Does the bedroom have a desk?": "no",
    "Do we have enough chairs for three people?": "no",
    "Have I got a dishwasher?": "no",
    # Sizes
    "desk dimensions in cm?": "140 x 70 x 74 cm",
    "How big is the TV?": "1.2 x 0.7 m",
    "How wide is the coffee table?": "1.1 m",
    "How deep is the coffee table?": "0.6 m",
    "How wide is the bed?": "0.9 m",
    "How wide is the narrowest door?": "0.8 m",
    "At what height is the TV mounted?": "1.1 m",
    "How high off the floor is the desk?": "0.74 m",
    "What is the area of the TV?": "0.84 square m",
    "And the wardrobe? How tall is that?": "2.2 m",
    "Which is wider, the bed or the desk?": "desk",
    "Are both beds the same size?": "yes",
    "Are the doors the same size?": "no",
    "How many square metres is my flat?": "35.0 square m",
    "How big is the bedroom?": "14.5 square m",
    "How long is the room?": "7.0 m",
    "What's the ceiling height?": "2.6 m",
    # Clearances
    "How much legroom is there between the sofa and the coffee table?": "0.4 m",
    "How much room is above the wardrobe?": "0.4 m",
    "How much space is there in front of the wardrobe?": "2.4 m",
    # Fitting
    "Will a 90 cm wide washing machine go through every door?": "no",
    "Will a 90 cm wide washing machine go through any door?": "yes",
    "Can I get the wardrobe through the doors?": "yes",
    "Can the wardrobe go through the doors upright?": "no",
    "My robot is 35 cm wide. Can it pass between the sofa and the coffee table?": "yes",
    "Is the gap between the beds wide enough for a wheelchair (3 ft)?": "no",
    "Would a 1.2 m wide, 40 cm deep dresser fit between the beds?": "no",
    "Does the box fit under the coffee table?": "yes",
    "Would a 50 cm tall suitcase fit on top of the wardrobe?": "no",
    "Will a 70 inch TV fit on the desk?": "no",
    "Is the bed long enough for someone who's 6 ft 2?": "yes",
    "Is there room for a 2 x 1.5 m table in the bedroom?": "yes",
    "Would a 2.7 m Christmas tree fit in here?": "no",
    "Is an 85 cm wide cart too wide to get through the narrowest door?": "yes",
    "I'm 2.05 m tall, do I have to duck to get through the widest door?": "no",
    "Is there space for a 1.5 x 1 m rug?": "yes",
    "Is there room for a 2.8 by 2.8 m table in the bedroom?": "no",
    "Can a 70 cm wheelchair get from the sofa to the wardrobe?": "yes",
    "Can a 90 cm wheelchair get from the sofa into the bedroom?": "no",
}
WITH_A_POSE = {
    "Where is the sofa?": "behind",
    "Where is my mug?": "on the coffee table",
    "Is the path to the sofa clear?": "no",
    "Can I walk straight to the TV?": "yes",
    "If I drive backwards, what will I hit first?": "coffee table",
    "How far can I go to my right before I bump into something?": "1.4 m",
    "If I walk 1 m forward, will I hit anything?": "no",
    "If I walk to the sofa, will I run into anything?": "yes",
    "What is blocking the way to the sofa?": "coffee table",
    "Can I get to the wardrobe?": "yes",
    "Is there a chair on my left?": "yes",
    "Is the TV on my right?": "yes",  # it is 32 degrees off straight ahead
    "Is the TV in front of me?": "yes",
    "Is the way behind me clear for 2 m?": "no",
    "How long is the wall behind me?": "7.0 m",
}
WITHHELD = {
    "Is the chair on my left?": "ambiguous",
    "How wide is the door?": "ambiguous",
    "Is the TV next to the desk?": "ambiguous",
    "How many plates are on the desk?": "not_listed",
    "Is there anything on the wardrobe?": "not_listed",
    "Where are my keys?": "not_listed",
    "Is there an Xbox?": "not_listed",
    "How tall is the lampshade?": "not_listed",
    "How tall is the fridge?": "missing",
    "Will a 2 m sofa fit through the doors?": "no_result",
    "Will an 80 cm wide cart fit through every door?": "no_result",
    "Will a 10 cm tall robot fit under the sofa?": "no_result",
    "How much room is there under the desk?": "no_result",
    "Will a piano fit through the door?": "not_understood",
    "Will two 30 cm boxes fit between the beds?": "not_understood",
    "If I move the coffee table, will a 1 m rug fit next to the sofa?": "not_understood",
    "Would a 1 m wide cart struggle to fit through the doors?": "not_understood",
    "Will a 1 m wide cart have trouble going through the doors?": "not_understood",
    "Is there room for a 2.9 m pole?": "no_result",
    "Is the TV blocked?": "not_understood",
    "Is the bed made?": "not_understood",
    "Quelle est la hauteur du lit ?": "other_language",
    "床有多长": "other_language",
}


@pytest.mark.parametrize(("question", "expected"), WITHOUT_A_POSE.items())
def test_a_question_is_answered_without_a_pose(question, expected):
    assert answer(question) == expected
    assert evidence_of(question).sentence.endswith(".")


@pytest.mark.parametrize(("question", "expected"), WITH_A_POSE.items())
def test_a_question_is_answered_from_the_pose(question, expected):
    assert answer(question, HOME) == expected


@pytest.mark.parametrize(("question", "kind"), WITHHELD.items())
def test_a_question_is_withheld_with_its_cause(question, kind):
    assert cause_of(question, HOME).kind == kind


def test_an_ambiguous_object_comes_with_its_candidates():
    chairs = tuple(item.id for item in OBJECTS if item.label == "chair")
    assert cause_of("Is the chair on my right?", HOME).candidates == chairs
    assert answer("Is the chair on my right?", replace(HOME, everyday=False)) == "yes"


def test_the_evidence_gives_the_margin_and_the_tightest_place():
    evidence = evidence_of("Will a 90 cm wide cart fit through all the doors?")
    assert "0.8 m wide" in evidence.sentence
    assert "0.1 m too much" in evidence.sentence
    assert sorted(evidence.lines[0].points) == [(4.05, 2.0), (4.05, 2.8)]
    assert "0.8 m wide, in a doorway" in evidence_of("Can I get to the wardrobe?", HOME).sentence


def test_a_label_in_the_room_is_never_corrected():
    world = replace(UNPOSED, objects=(*OBJECTS, box("xbox", (2, 2.3), (1.5, 1.8), (0.45, 0.5))))
    assert answer("How tall is the Xbox?", world) == "0.05 m"
    assert read("How tall is the wardobe?", world=world).sentence.corrections == (
        ("wardobe", "wardrobe"),
    )


def test_absence_counts_only_for_what_the_source_would_have_listed():
    scan = replace(UNPOSED, listed_labels=("bed", "plate"))
    assert answer("Is there a plate?", scan) == "no"
    assert cause_of("Is there a dishwasher?", scan).kind == "not_listed"


def test_stated_sides_and_outlines_are_used():
    oven = replace(box("oven", (3, 3.6), (4, 4.7), (0, 0.9)), is_oriented=True)
    floor = replace(OBJECTS[0], outline=((0, 0), (7, 0), (7, 2), (4, 2), (4, 5), (0, 5)))
    world = replace(UNPOSED, objects=(floor, oven))
    assert answer("What is the width of the oven?", world) == "0.6 m"
    assert answer("What is the floor area?", world) == "26.0 square m"


def test_a_thing_is_not_also_on_what_it_overhangs():
    objects = (
        box("stool", (0, 0.5), (0, 0.5), (0, 0.5)),
        box("bed", (0.5, 2.5), (0, 2), (0, 0.5)),
        box("lamp", (0.3, 0.55), (0.1, 0.35), (0.5, 0.9)),
    )
    world = replace(UNPOSED, objects=objects)
    assert answer("Where is the lamp?", world) == "on the stool"
    assert answer("Is the lamp on the bed?", world) == "no"


def test_the_one_in_the_observers_room_is_meant():
    world = replace(HOME, objects=(*OBJECTS, box("desk", (6.4, 7), (1, 2), (0, 0.9))))
    assert answer("How tall is the desk?", world) == "0.74 m"
    assert cause_of("How tall is the desk?", replace(world, has_pose=False)).kind == "ambiguous"


def test_ones_own_seat_is_not_behind_one():
    seated = replace(HOME, pose=Pose(3.65, 3.5, 270))
    assert answer("What is the nearest thing behind me?", seated) == "tv"


def test_the_wall_behind_is_the_long_one_although_its_centre_is_to_the_side():
    walls = (box("wall", (0, 9), (-0.1, 0), (0, 2)), box("wall", (1, 1.5), (-3, -2.9), (0, 2)))
    world = replace(HOME, objects=walls, pose=Pose(1, 1, 90))
    assert answer("How long is the wall behind me?", world) == "9.0 m"


@pytest.mark.parametrize(
    "question",
    [
        "How tall is the desk?",
        "What is on the coffee table?",
        "What is the tallest object?",
        "Is the path to the sofa clear?",
        "Can I get to the sofa?",
        "Will a 30 cm cart fit between the sofa and the coffee table?",
        "How much room is above the sofa?",
    ],
)
def test_what_is_out_of_view_is_unknown(question):
    seen = tuple(item for item in OBJECTS if item.label in ("sofa", "coffee table", "mug"))
    world = replace(HOME, objects=seen, complete=False, pose=Pose(0.5, 0.5, 0))
    assert execute(read(question, world=HOME).program, world).result is None


def test_politeness_keeps_the_answer():
    for question in Random(5).sample(sorted(WITHOUT_A_POSE), 25):
        assert answer(f"Hi, please: {question} Thanks!") == WITHOUT_A_POSE[question], question


def test_any_mixture_of_questions_is_answered_or_has_a_cause():
    rng, pieces = Random(13), [q.split() for q in (*WITHOUT_A_POSE, *WITH_A_POSE, *WITHHELD)]
    answered = 0
    for _ in range(200):
        first, second = rng.sample(pieces, 2)
        question = " ".join(first[: rng.randint(1, len(first))] + second[rng.randint(1, 5) :])
        program = read(question, world=HOME).program
        assert program is None or check(program) == []
        if not cause_of(question, HOME):
            answered += 1
            assert execute(program, HOME).result, question
    assert answered > 10


def test_a_rewrite_applies_where_its_label_takes_no_part():
    words = ["where", "is", "the", "bath"]
    assert paraphrase(words, frozenset()) == ["where", "is", "the", "bathtub"]
