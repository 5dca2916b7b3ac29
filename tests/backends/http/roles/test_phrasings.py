import pytest

from tame3d.backends.http.roles.phrasings import group_by_meaning, read_phrasings
from tame3d.backends.recording import Responses
from tame3d.backends.source import Development
from tests.backends.http.room import QUESTION, episode, policy_for, source_for
from tests.backends.http.scripted import completion, letter_of, logprobs

WHERE = QUESTION.model_copy(update={"text": "Where is the piano?"})


def fitted(folder, answers_by_scene):
    answers = [(scene, answer) for scene, some in answers_by_scene.items() for answer in some]
    questions = [
        WHERE.model_copy(update={"question_id": str(index), "scene_id": scene})
        for index, (scene, _) in enumerate(answers)
    ]
    truths = {str(index): answer for index, (_, answer) in enumerate(answers)}
    source = source_for(None)
    source.fit(Development(questions, truths, "sqa3d", policy_for(source), 0, 1, None), folder, "")
    return read_phrasings(folder)


def test_a_room_never_uses_its_own_answers_or_those_of_its_other_scans(tmp_path):
    phrasings = fitted(tmp_path, {"scene0001_00": ["backward"] * 9, "scene0001_01": ["left"]})

    def candidates(scene_id):
        question = WHERE.model_copy(update={"scene_id": scene_id})
        return phrasings.candidates(["behind", "left"], question, "sqa3d")

    assert candidates("scene0002_00") == ("behind", "left", "backward")
    assert candidates("scene0001_00") == candidates("scene0001_01") == ("behind", "left")


def test_unfitted_the_managers_candidates_stand():
    assert read_phrasings(None).candidates(["behind", "left"], WHERE, "sqa3d") == ("behind", "left")


def test_the_questions_own_phrasing_is_kept(tmp_path):
    phrasings = fitted(tmp_path, {"elsewhere": ["yes"] * 99 + ["true", "backward", "backward"] * 9})
    asked = WHERE.model_copy(update={"text": "The door is open; true or false?"})
    assert phrasings.candidates(["true", "false"], asked, "sqa3d") == ("true", "false")
    both, _ = phrasings.groups(["yes", "true", "<OTHER>"], asked, "sqa3d")
    assert both.shares == pytest.approx((0, 1), abs=1e-4)
    assert [phrasings.rephrase(answer, asked, "sqa3d") for answer in ("true", "yes")] == [
        "true"
    ] * 2
    assert phrasings.rephrase("behind", WHERE, "sqa3d") == "backward"


def test_synonyms_share_a_group_unless_the_question_tells_them_apart():
    candidates = ["grey", "red", "silver"]
    assert group_by_meaning(candidates, WHERE) == [(0, 2), (1,)]
    asked = WHERE.model_copy(update={"text": "Is the lamp grey or silver?"})
    assert group_by_meaning(candidates, asked) == [(0,), (1,), (2,)]


@pytest.mark.parametrize("scoring", ["samples", "logprobs"])
def test_a_meaning_has_one_letter_and_its_score_goes_to_the_more_common_phrasing(
    serve, tmp_path, scoring
):
    def script(seen):
        if seen.kind == "PlanReply":
            return completion(
                seen, {"global_program": [], "candidates": ["behind", "left", "behind me"]}
            )
        if seen.kind == "VoteReply":
            letter = letter_of(seen, "behind")
            reply = completion(seen, {"choice": letter})
            reply["choices"][0]["logprobs"] = logprobs(letter, {letter: 0.999})
            return reply
        return None

    fitted(tmp_path, {"elsewhere": ["backward"] * 30 + ["behind"] * 10})
    server = serve(script)
    source = source_for(server, scoring=scoring)
    with source.open(tmp_path, Responses()) as backend:
        [played] = episode(backend, source, question=WHERE)
    assert played.candidates == ["behind", "left", "behind me", "backward", "<OTHER>"]
    assert played.scores["global"] == pytest.approx([0.25, 0, 0, 0.75, 0], abs=0.08)
    assert server.of("VoteReply")[0].schema["properties"]["choice"]["enum"] == list("ABC")
