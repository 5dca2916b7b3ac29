import pytest

from tame3d.backends.offline.grammar import read
from tame3d.backends.offline.grammar.withholding import reason_to_withhold
from tame3d.geometry.scene import SceneObject
from tame3d.language.vocabulary import is_known_label
from tame3d.programs.pose_dependence import needs_pose
from tests.backends.offline.flat import FLAT, NAMED_FLAT, answer
from tests.programs.worlds import whole

NEGATION = {
    "Is the sofa not behind me?": "no",
    "Is there no elephant in the room?": "yes",
    "Is there nothing on the desk?": "yes",
    "Is it false that the sofa is blue?": "no",
    "The sofa isn't behind me, true or false?": "false",
    "The sofa is behind me, isn't it?": "yes",
    "Is the sofa behind me or not?": "yes",
    "Is the sofa out of reach?": "yes",
    "Can I not see the TV?": "no",
    "How many chairs aren't on my left?": "1",
    "How many things on the sofa are not cushions?": "0",
    "How many non-black chairs are there?": "1",
    "What colour is the chair that is not black?": "red",
}
QUANTIFIERS_AND_CONJUNCTIONS = {
    "Are all the chairs black?": "no",
    "Are all chairs on my left black?": "yes",
    "Are both cushions yellow?": "yes",
    "Are any of the chairs red?": "yes",
    "Are none of the chairs blue?": "yes",
    "Is one of the chairs black?": "yes",
    "Is exactly one of the chairs black?": "no",
    "Do all the chairs have the same colour?": "no",
    "Except for the gaming chair, are all chairs black?": "yes",
    "Is there anything other than the mug on the coffee table?": "no",
    "What is behind me besides the sofa?": "cushion",
    "Is the mug the only thing on the coffee table?": "yes",
    "Are there only cushions on the sofa?": "yes",
    "Is there only one window?": "no",
    "Are there at most three chairs?": "no",
    "Are there 3 or more chairs on my left?": "yes",
    "Are there two windows and two doors?": "no",
    "Are there more chairs than cushions?": "yes",
    "Are there as many pillows as cushions?": "yes",
    "How many more chairs than windows are there?": "2",
    "How many pillows and cushions are there?": "4",
    "How many chairs are red or black?": "4",
    "How many chairs are neither red nor blue?": "3",
    "Are both the sofa and the TV behind me?": "no",
    "Is either the sofa or the TV behind me?": "yes",
    "Is the sofa or the TV behind me?": "sofa",
    "Is the sofa behind me and the TV in front of me?": "yes",
    "Is the sofa blue but not behind me?": "no",
    "Is there no piano or bed?": "no",
    "Are there just chairs on my left?": "no",
    "Are there 3+ chairs?": "yes",
    "Are there a dozen chairs?": "no",
    "Are there more red chairs than black?": "no",
    "Are there more black chairs than red?": "yes",
    "What colour are the chairs on my left?": "black",
    "Is there a cup?": "yes",
    "What is on the bed, a pillow or a cushion?": "pillow",
    "What is on the sofa, a mug or a cushion?": "cushion",
    "Can I reach the sofa or the coffee table?": "yes",
}
MEASURES = {
    "How tall is the fridge?": "1.7 m",
    "What's the fridge's height in cm?": "170 cm",
    "How many feet long is the bed?": "6.89 ft",
    "How wide is the sofa?": "2.0 m",
    "How wide is the bed?": "1.4 m",
    "How high above the floor is the window?": "1.0 m",
    "What is the longest dimension (length, width or height) of the bookshelf?": "1.9 m",
    "What is the area of the sofa in square metres?": "2.0 square m",
    "How much taller is the fridge than the sofa?": "0.8 m",
    "How far am I from the sofa, in inches?": "78.7 in",
    "How far apart are the two windows?": "11.0 m",
    "What is the distance between the centres of the bed and the desk?": "4.0 m",
    "Measuring from their nearest points, how far is the bed from the desk?": "2.65 m",
    "How far is the desk from the wall?": "2.35 m",
    "Is the fridge taller than 5 ft 8 in?": "no",
    "Is the fridge over 5'6\" tall?": "yes",
    "Is the fridge between 1 and 2 m tall?": "yes",
    "Is the fridge taller than all the chairs?": "yes",
    "Is the distance between the sofa and the TV less than 3 m?": "no",
    "Are the sofa and the TV more than 4 m apart?": "yes",
    "Am I within two and a half metres of the sofa?": "yes",
    "How many chairs are more than 2 m away from me?": "3",
    "How many objects are taller than the fridge?": "3",
    "Is the fridge taller than 1 3/4 m?": "no",
    "Is the fridge taller than 1½ m?": "yes",
    "Is the mug shorter than ¼ of a metre?": "yes",
    "Is the fridge 1-2 m tall?": "yes",
    "Is the sofa 3 to 4 m away?": "no",
    "How far is the desk from the nearest chair?": "0.74 m",
    "Is the desk within 1 m of the nearest chair?": "yes",
}
MOVES_AND_ANCHORS = {
    "If I walk 2 meters to my right, can I reach the bookshelf?": "yes",
    "Can I reach the bookshelf after moving 3 feet to the right?": "no",
    "If I turn right and walk 2 m, can I reach the bookshelf?": "yes",
    "If I walk 1 m toward the sofa, how far is the sofa?": "1.0 m",
    "Turn 90 degrees clockwise. What's in front of me?": "bookshelf",
    "If I stand at the TV facing the sofa, is the plant on my left or right?": "left",
    "Standing by the bed and facing the desk, is the TV front-left, front-right or back-right?": (
        "back right"
    ),
    "If I look at the bookshelf, is the TV on my left?": "yes",
    "If I were 2 m to my right, could I reach the bookshelf?": "yes",
    "If I face away from the TV, what is in front of me?": "sofa",
    "If I walk to the fridge, what is the closest object?": "chair",
    "What is the closest object to the fridge?": "chair",
    "What is the second tallest object?": "door",
    "Which of the sofa, the bed and the plant is closest to the TV?": "plant",
    "Is the fridge left or right of the TV?": "left",
    "Is the wardrobe the tallest object?": "yes",
    "Is the mug on the floor?": "no",
    "Am I in the bedroom?": "no",
    "Am I on the coffee table?": "no",
    "Is there a mug with a table on it?": "no",
    "Is there a table with a mug on it?": "yes",
    "Does the gaming chair have a desk on it?": "no",
    "Does the coffee table have a mug on it?": "yes",
    "What is the second closest chair's colour?": "black",
    "If I turn around after walking 1 m, how far is the sofa?": "3.0 m",
    "If I walk 1 m after turning around, how far is the sofa?": "1.0 m",
    "If I walk 1 m and after that turn around, how far is the sofa?": "3.0 m",
}
TYPOS_AND_COURTESIES = {
    "wher is the bookshelf": "right",
    "how mnay chairs are on my left": "3",
    "what colr is the sofa": "blue",
    "is teh sofa nto behnid me": "no",
    "Hello! Could you please tell me whether the sofa is behind me? Thanks!": "yes",
    "Tell me the height of the desk. Answer in one word.": "0.7 m",
    "Where is the sofa? Something is behind me if I turn 135 degrees to face it.": "behind",
    "Count the gaming chairs.": "1",
}
ANSWERS = (
    NEGATION | QUANTIFIERS_AND_CONJUNCTIONS | MEASURES | MOVES_AND_ANCHORS | TYPOS_AND_COURTESIES
)

# Each with what the reason must name.
WITHHELD = {
    "Why is the fridge green?": '"why" (why or who)',
    "Who is sitting on the sofa?": '"who"',
    "Was the sofa behind me yesterday?": '"yesterday" (time)',
    "Is the sofa still behind me?": '"still" (time)',
    "Where is the sofa? Something is behind me if I turn 10 degrees to face it.": "not understood",
    "Isn't the sofa behind me?": "(negation)",
    "Are most chairs on my left?": '"most" (quantifier)',
    "If I take two steps back, can I reach the sofa?": '"two steps" (number or unit)',
    "If I walk to my right, can I reach the bookshelf?": '"walk" (movement)',
    "If I sit on the sofa, what is on my left?": '"sit"',
    "How many chairs are north of me?": '"north" (place)',
    "How many wooden chairs are there?": '"wooden"',
    "How many doors does the fridge have?": '"fridge"',
    "How many chairs and how many windows?": '"and"',
    "How far to the left is the fridge?": '"left"',
    "Is the sofa facing the TV?": '"facing"',
    "Is the sofa anywhere but behind me?": '"but"',
    "Is there a bottle in the fridge?": '"in"',
    "Which way should I go to get away from the sofa?": '"away"',
    "Which way is it to the sofa from the TV?": '"sofa"',
    "How can I clean the sofa?": '"clean"',
    "Do I have no more chairs than windows?": '"no"',
    "Is the sofa blue? Is the TV red?": '"red"',
    "How big is the room?": "No rule",
    "What colour is the piano?": 'no "piano"',
    "Is the piano not behind me?": 'no "piano"',
    "What colour is the armchair?": 'no "armchair"',
    "Is the red sofa behind me?": 'no red "sofa"',
    "What colour is the sofa on my left?": "fits the description",
    "Are both chairs black?": "not of 4",
    "Are there more pillows or cushions?": "equal",
    "How much taller is the sofa than the fridge?": "other way round",
    "How many windows are in the bedroom?": 'names no rooms, so "bedroom"',
    "Is the door open?": "does not say",
    "Is there a cable on the desk?": 'typo for "table"',
    "Is there a bd?": '"bd"',
    "How tall is the fridge in kcm?": '"kcm"',
    "many pillows and cushions the closest object? on my left": "not understood",
    "If I stand 1 m behind the sofa, how far is the TV?": '"1 m"',
    "If I turn left then turn back, where is the sofa?": '"turn"',
    "If I stand next to the sofa, how far is the sofa?": "imagined to stand",
    "If I stand at the sofa facing the sofa, where is the TV?": "imagined to stand",
    "What am I to the left of?": '"am"',
    "Which side of the sofa am I on?": '"am"',
    "In which direction am I from the sofa?": '"am"',
    "What is at the back of the room?": '"room"',
    "Is the sofa closer to me or to the TV?": '"or"',
    "Is there a desk with a chair on it?": '"with"',
    "Is the mug closer to me than to the TV?": '"than"',
    "Am I farther from the TV than the sofa is?": '"than"',
    "How many chairs are there except one?": '"except"',
    "Are there only black chairs on my left?": '"only"',
    "Is an elephant taller than the sofa?": 'no "elephant"',
    "Are there 3 % chairs?": '"%"',
    "How many chairs are left?": '"left"',
    "Are there any pillows left on the bed?": '"left"',
    "Could the mug be on the desk?": '"could"',
    "Which direction does the TV face?": '"face"',
    "What is the sofa facing?": '"facing"',
    "How long does the fridge last?": '"last"',
    "How many inches is the TV?": '"inches"',
    "Is the bed wider than the sofa?": '"wider"',
    "Is the sofa narrower than the bed?": '"narrower"',
    "Which is closer to the sofa, me or the TV?": '"or"',
    "Is the fridge taller than the sofa or the wardrobe?": '"or"',
    "If I turn left or right, is the sofa behind me?": '"turn"',
    "Is the sofa on my left or right?": "none of the directions",
    "Is the TV higher than the fridge?": "tops or centres",
    "What colour are the chairs?": '"black" and "red"',
    "Are the windows on my right?": "Several objects fit",
    "What objects are on my left?": "Several objects fit",
    "Which is brown, the desk or the wardrobe?": "Several objects fit",
    "Which is the tallest, the sofa, the fridge or the piano?": 'no "piano"',
    "Which chair is closest to the fridge?": "no other name",
    "Is there a pillow on the right side of the bed?": "beside it, or on top of it",
    "What is on the left side of the bed?": "beside it, or on top of it",
    "Is the bookshelf on the wall?": "hung on it, or standing against it",
    "Is the sofa " + "really " * 200 + "not behind me?": "120 words",
}


@pytest.mark.parametrize(("question", "expected"), ANSWERS.items())
def test_a_question_is_understood_and_answered(question, expected):
    assert answer(question) == expected


@pytest.mark.parametrize("question", WITHHELD, ids=lambda question: question[:50])
def test_a_question_that_is_not_understood_is_withheld_with_its_reason(question):
    assert WITHHELD[question] in reason_to_withhold(read(question), FLAT)


@pytest.mark.parametrize(
    ("question", "expected"),
    {
        "How many windows are in the guest room?": "1",
        "How many chairs are outside the lounge?": "1",
        "How many chairs are in this room?": "3",
        "Does the guest room have a TV?": "no",
        "Which room is the bed in?": "guest room",
        "If I walk 5 m to my right, am I in the living room?": "no",
        "Is there a bed in the lounge or the guest room?": "yes",
        "How many windows are in the kitchen?": None,
        "Is the door open or closed?": "open",
        "Is the door not shut?": "yes",
        "How many windows are not open?": None,
    }.items(),
)
def test_rooms_and_open_doors_are_answered_where_the_table_gives_them(question, expected):
    assert answer(question, NAMED_FLAT) == expected


@pytest.mark.parametrize(
    ("question", "options", "expected"),
    [
        ("Which is nearest to the TV?", ["A. the couch", "B. the plant"], "B. the plant"),
        ("Where is the sofa?", ["front", "back"], "back"),
        ("How many chairs are there?", ["three", "four"], "four"),
        ("How tall is the fridge?", ["3 ft", "6 ft"], "6 ft"),
        ("Is the sofa behind me?", ["True", "False"], "True"),
        ("What colour is the sofa?", ["red", "green"], None),
        ("Where is the sofa?", ["not behind me", "behind me"], "behind me"),
        ("Is the sofa behind me?", ["No, it isn't", "Yes, it is"], "Yes, it is"),
        ("How many pianos are there?", ["one", "none"], "none"),
        ("What is behind me?", ["sofa", "cushion"], None),
        ("What is on the sofa?", ["pillow", "cushion"], "cushion"),
        ("What is on the bed?", ["cushion", "pillow"], "pillow"),
        ("Which is closer to me?", ["pillow", "cushion"], "cushion"),
    ],
)
def test_the_result_is_one_of_the_options_or_none(question, options, expected):
    assert answer(question, options=options) == expected


def test_the_order_of_the_table_settles_no_tie():
    shelf = SceneObject("a", "shelf", (1, 1, 1), (1, 0.3, 2))
    room = whole([shelf, SceneObject("b", "door", (-1, 2, 1), (1, 0.1, 2))])
    assert "equally well" in reason_to_withhold(read("What is the tallest object?"), room)
    assert answer("How tall is the tallest object?", room) == "2.0 m"


def test_what_is_on_an_object_is_not_what_is_next_to_it():
    room = whole([*FLAT.objects, SceneObject("a", "nightstand", (7.1, 2, 0.25), (0.4, 0.4, 0.5))])
    assert answer("What is next to the bed?", room) == "nightstand"
    assert answer("Is the pillow right on the bed?", room) == "yes"


def test_a_place_of_two_meanings_is_answered_where_only_one_can_be_meant():
    assert answer("Is the plant on the right side of the TV?") == "yes"
    assert answer("Is the bookshelf against the wall?") == "yes"
    room = whole([*FLAT.objects, SceneObject("a", "lamp", (2.9, -1, 1.8), (0.1, 0.2, 0.2))])
    assert answer("Is the lamp on the wall?", room) == "yes"


def test_the_one_is_of_the_kind_that_was_named_and_not_of_its_synonym():
    assert answer("Is the cushion on the left bigger than the one on the right?") == "no"


def test_a_flat_box_has_no_thickness_to_give():
    room = whole([SceneObject("a", "door", (1, 1, 1), (1, 0, 2))])
    assert "does not give" in reason_to_withhold(read("How thick is the door?"), room)


def test_every_word_is_used_or_passed_over_or_unread():
    parse = read("Please, is the wooden chair not behind me now?")
    assert parse.used == ("chair", "not", "behind")
    assert parse.passed_over == ("please", "is", "the", "me", "now")
    assert parse.unread == ("wooden",)
    assert parse.negated
    assert parse.composed


def test_a_word_that_only_says_what_an_object_is_for_is_unread_but_withholds_nothing():
    question = "Which way should I go to dust the bookshelf?"
    assert (read(question).unread, answer(question)) == (("dust",), "right")


@pytest.mark.parametrize(
    ("question", "needed"),
    {
        "How tall is the fridge?": False,
        "How many chairs are within 2 m of the fridge?": False,
        "If I stand at the bed and face the desk, where is the TV?": False,
        "What colour is the cushion?": False,
        "What colour is the chair?": True,
        "If I stand at the bed, where is the TV?": True,
        "Is the plant to the right of the TV?": True,
        "How far is the sofa?": True,
        "What is the nearest object?": True,
    }.items(),
)
def test_a_pose_is_needed_only_where_it_can_change_the_result(question, needed):
    assert needs_pose(read(question).program, FLAT) == needed


def test_a_label_is_known_by_its_last_word():
    assert [is_known_label(label) for label in ("Gaming Chairs", "stuhl")] == [True, False]
