"""What must hold however a question is put. Each test draws its cases from a fixed seed."""

import re
from dataclasses import replace
from itertools import product
from random import Random
from string import ascii_lowercase

from tame3d.backends.offline.grammar import read
from tame3d.backends.offline.grammar.withholding import reason_to_withhold
from tame3d.language.spelling import is_english
from tame3d.language.words import MAX_WORDS, split_words
from tame3d.programs.checker import check
from tame3d.units import METRES_PER_UNIT, UNIT_NAMES, read_measure
from tests.backends.offline.flat import FLAT, OBJECTS, answer
from tests.backends.offline.grammar.test_phrasings import ANSWERS
from tests.programs.worlds import whole

THINGS = ("sofa", "fridge", "bed", "plant", "mug", "bookshelf", "chair", "window")
PREDICATES = (
    *("behind me", "on my left", "in front of me", "at my 3 o'clock", "near me", "within reach"),
    *("on the sofa", "left of the TV", "between me and the TV", "visible", "blue"),
    *("taller than 1 m", "taller than the desk", "within 3 m of the door", "on the floor"),
)
MOVES = ("", "If I turn left, ", "If I walk 1 m back, ", "Standing at the desk facing the TV, ")
SIDES = {"left": "right", "right": "left"}


def sample(count, *choices):
    return Random(13).sample(list(product(*choices)), count)


def test_negating_flips_the_answer():
    for move, thing, predicate in sample(60, MOVES, THINGS, PREDICATES):
        for plain, negated in (
            (f"is the {thing} {predicate}?", f"is the {thing} not {predicate}?"),
            (f"is there a {thing} {predicate}?", f"is there no {thing} {predicate}?"),
        ):
            assert {answer(move + plain), answer(move + negated)} == {"yes", "no"}, move + negated


def test_those_that_fit_and_those_that_do_not_make_up_the_whole():
    for predicate in PREDICATES:
        counts = (answer(f"How many chairs are {word}{predicate}?") for word in ("", "not "))
        assert sum(map(int, counts)) == 4, predicate


def test_changing_units_keeps_the_answer():
    conditions = (
        "Is the {} taller than {}?",
        "Is the {} within {} of me?",
        "How many chairs are more than {1} from the {0}?",
        "If I walk {1} to my right, is the {0} on my left?",
    )
    for condition, thing, length_m, unit in sample(
        60, conditions, THINGS, (0.47, 1.33, 2.77), ("cm", "ft", "in", "yd")
    ):
        name = Random(condition + thing).choice([n for n in UNIT_NAMES[unit] if n.isalpha()])
        converted = condition.format(thing, f"{length_m / METRES_PER_UNIT[unit]:.3f} {name}")
        assert answer(converted) == answer(condition.format(thing, f"{length_m} m")), converted
        assert answer(converted) is not None, converted


def test_a_measure_is_the_same_in_any_unit():
    for thing, asked, unit in product(THINGS[:3], ("tall", "far"), ("cm", "feet", "inches")):
        plain, other = (answer(f"How {asked} is the {thing}{end}?") for end in ("", f" in {unit}"))
        assert abs(read_measure(other).to("m") - read_measure(plain).value) < 0.011


def test_politeness_keeps_the_answer():
    forms = ("Please, {}", "{} Thank you!", "Hi, could you tell me: {}", "Excuse me. {} Thanks.")
    for question, form in sample(80, ANSWERS, forms):
        assert answer(form.format(question)) == ANSWERS[question], form.format(question)


def with_a_typo(word, rng):
    at, letter = rng.randrange(len(word)), rng.choice(ascii_lowercase)
    head, tail = word[:at], word[at:]
    return rng.choice(
        [
            head + tail[1:],
            head + letter + tail,
            head + letter + tail[1:],
            head + tail[:2][::-1] + tail[2:],
        ]
    )


def test_one_typo_keeps_the_answer_or_withholds_it():
    """But for a typo that makes another word, and so perhaps another question."""
    rng, kept = Random(13), []
    for question in list(ANSWERS) * 3:
        word = rng.choice(list(re.finditer("[a-z]{2,}", question.lower())))
        if not is_english(typo := with_a_typo(word[0], rng)):
            mistyped = question[: word.start()] + typo + question[word.end() :]
            assert answer(mistyped) in (ANSWERS[question], None), mistyped
            kept.append(answer(mistyped) is not None)
    assert sum(kept) > 0.6 * len(kept)


def test_mirroring_the_room_exchanges_left_and_right():
    def mirrored(text):
        text = text and text.replace("counterclockwise", "").replace("clockwise", "to the right")
        return text and re.sub("left|right", lambda side: SIDES[side[0]], text)

    room = whole(replace(o, center=(-o.center[0], *o.center[1:])) for o in OBJECTS)
    forms = ("where is the {}?", "is the {} on my left?", "is the {} left or right of the TV?")
    asked = [
        move + form.format(thing) for move, form, thing in sample(60, MOVES, forms, THINGS[1:])
    ]
    for question in (*asked, *ANSWERS):
        assert answer(mirrored(question), room) == mirrored(answer(question)), question


def test_any_mixture_of_questions_gives_a_parse_that_accounts_for_itself():
    rng, pieces = Random(13), [question.split() for question in ANSWERS]
    for _ in range(250):
        runs = (words[rng.randrange(len(words)) :][:4] for words in rng.sample(pieces, 3))
        parse = read(" ".join(word for run in runs for word in run))
        assert parse.program is None or check(parse.program) == []
        assert reason_to_withhold(parse, FLAT) or parse.program


def test_the_work_on_a_text_is_bounded_by_the_words_that_are_read():
    for piece in (
        "the chair on ",
        "not ",
        "left or ",
        "9" * 50,
        "a" * 5000,
        "( ",
        "if i turn left ",
    ):
        text = piece * 20_000
        assert len(split_words(text)) <= MAX_WORDS
        assert reason_to_withhold(read(text), FLAT)
