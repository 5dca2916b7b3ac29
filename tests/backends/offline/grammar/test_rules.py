import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tame3d.backends.offline.experts.geometry_features import geometry_features
from tame3d.backends.offline.grammar import read
from tame3d.geometry.scene import SceneObject
from tame3d.language.meanings import meaning
from tame3d.language.vocabulary import lexicon
from tame3d.programs.checker import check
from tame3d.programs.interpreter import execute
from tests.programs.worlds import whole

ANSWERS = {
    "How many chairs are on my left?": "2",
    "how many CHAIRS are there to my right": "0",
    "How many red chairs are in the room?": "1",
    "If I turn around, how many chairs are on my right?": "2",
    "How many cushions are on the sofa?": "1",
    "How many theremins are there?": "1",
    "Is the number of chairs odd or even?": "even",
    "Is the number of chairs odd?": "no",
    "Can the number of chairs be divided by two?": "yes",
    "Is there more than one chair?": "yes",
    "Are there at least three chairs?": "no",
    "Are there more chairs than doors?": "yes",
    "Are there more chairs on my right or on my left?": "left",
    "What colour is the couch?": "blue",
    "What color is the chiar farthest from me?": "blue",
    "What color is the chair closest to the sink?": "blue",
    "What color is the theremin next to me?": "red",
    "Is the couch red or blue?": "blue",
    "Is the couch red?": "no",
    "Is the desk square or rectangular?": "rectangular",
    "How far is the door?": "4.0 m",
    "Which way should I go to wash my hands?": "left",
    "Which direction should I go if I want to leave the room?": "behind",
    "Which way do I go to throw away this paper?": "front",
    "Where is the bookshlef?": "front",
    "In which clock direction is the sink?": "8 o'clock",
    "Is the couch on my left or my right?": "right",
    "If I turn right, will the door be on my left or right?": "right",
    "If I turn 90 degrees to the left, where is the desk?": "right",
    "If I face the door, where is the couch?": "left",
    "Should I turn left or right to get to the sink?": "left",
    "Which is closer to me, the door or the desk?": "desk",
    "Which is closer to the door, the desk or the plant?": "plant",
    "What is farther from me between the plant behind me and the couch on my right?": "couch",
    "Is the plant closer to the door than the desk?": "yes",
    "Is the bookshelf taller than the desk?": "yes",
    "Is the couch the same color as the desk?": "no",
    "Can I see the lamp?": "yes",
    "Can I see the door without turning around?": "no",
    "Can I see the door if I turn around?": "yes",
    "Can I reach the office chair?": "yes",
    "Can I turn on the lamp from where I am?": "no",
    "Can I walk forward?": "yes",
    "Can I step to my left?": "no",
    "Can I walk straight to the door?": "no",
    "Is the plant between me and the door?": "yes",
    "Is there a lamp on the desk?": "yes",
    "Is there a kazoo on the desk?": "no",
    "There is a door behind me; true or false?": "true",
    "Am I in the bedroom?": "no",
    "What is on top of the desk in front of me?": "lamp",
    "What is under the desk?": "trash can",
    "What is the lamp standing on?": "desk",
    "What is to the right of the desk?": "bookshelf",
    "What is at my 8 o'clock?": "sink",
    "What is the farthest object behind me?": "door",
    "What is the nearest object?": "office chair",
    "What on my right can I sit on?": "couch",
    "Which is behind me, the couch or the plant?": "plant",
}


@pytest.mark.parametrize(("question", "answer"), ANSWERS.items())
def test_a_question_gets_a_program_that_answers_it(question, answer):
    assert execute(read(question).program, whole()).result == answer


def test_the_situation_tells_which_object_is_meant():
    question, objects = "What color is the chair?", whole().objects
    furnished = (*objects, SceneObject("20", "chair", (2, 0, 0.4), (0.5,) * 3, (240,) * 3))
    assert execute(read(question).program, whole(furnished)).result == "red"
    reading = read(question, "I am facing the desk and there is a chair on my right.")
    assert execute(reading.program, whole(furnished)).result == "white"


@pytest.mark.parametrize(
    "question",
    [
        "What is the desk made of?",
        "How many legs does the desk have?",
        "我左边有几把椅子",
        "?",
        "",
    ],
)
def test_what_boxes_cannot_tell_gets_no_program(question):
    assert read(question).program is None


def test_spellings_of_one_answer_share_a_meaning():
    assert {meaning(a) for a in ("backward", "behind me", "turn around")} == {"behind"}
    assert meaning("two") == meaning("2") != meaning("2 o'clock")
    assert meaning("Fridges") == meaning("the refrigerator")


PHRASES = sorted({*lexicon(), *(word for q in ANSWERS for word in q.split())})
WORD_SALAD = st.lists(st.sampled_from(PHRASES), max_size=14).map(" ".join)


@settings(max_examples=300)
@given(st.one_of(WORD_SALAD, st.text()), WORD_SALAD)
def test_any_text_is_read_and_any_program_passes_the_checker(question, situation):
    reading = read(question, situation)
    assert reading.program is None or check(reading.program) == []
    assert sum(geometry_features(reading, whole()).results.values()) <= 1 + 1e-9
