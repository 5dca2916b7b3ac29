import json

import pytest

from tame3d.backends.http.client.prompts import render
from tame3d.backends.http.client.schemas import PlanReply, strict_schema
from tame3d.backends.http.roles.manager import example_plans, system_prompt
from tame3d.backends.http.roles.program_reference import language_facts, language_reference
from tame3d.programs import relations
from tame3d.programs.checker import check
from tame3d.programs.colors import COLOR_NAMES
from tame3d.programs.graph import Program
from tests.backends.http.room import QUESTION, play, source_for
from tests.backends.http.scripted import PLAN, completion

SCHEMA = strict_schema(PlanReply, False)["properties"]
FIELDS = {
    node["properties"]["op"]["enum"][0]: list(node["properties"])
    for node in SCHEMA["global_program"]["items"]["anyOf"]
}


def planning(**changes):
    return lambda seen: completion(seen, PLAN | changes) if seen.kind == "PlanReply" else None


def test_the_examples_pass_the_checker_and_give_every_field_in_the_schemas_order():
    assert example_plans()
    for reply in (example["reply"] for example in example_plans()):
        assert check(Program(nodes=reply["global_program"])) == []
        assert list(reply) == list(SCHEMA)
        assert all(list(node) == FIELDS[node["op"]] for node in reply["global_program"])


def test_the_manager_is_shown_every_operation_and_field_of_the_schema():
    entries = {entry.partition(":")[0]: entry for entry in language_reference().split("\n\n")}
    for op, (_, _, *fields) in FIELDS.items():
        assert all(f"\n  {field}: " in entries[op] for field in fields)
    assert "source: id of a node giving a count" in entries["parity"]


def test_the_words_are_defined_by_the_interpreters_own_limits(monkeypatch):
    assert language_facts() in system_prompt()
    assert all(color in language_facts() for color in COLOR_NAMES)
    monkeypatch.setattr(relations, "SECTOR_DEG", 37.0)
    assert "within 37° to either side" in language_facts()


def test_a_plan_that_worked_is_not_asked_for_again(serve):
    server = serve()
    first, second = play(source_for(server, scoring="logprobs"), rounds=2)
    assert len(server.of("PlanReply")) == 1
    assert (second.candidates, second.programs) == (first.candidates, first.programs)


def test_an_experts_own_answer_joins_the_candidates_of_both(serve):
    [played] = play(source_for(serve(planning(candidates=["five", "six"]))))
    assert played.candidates == ["five", "six", "2", "<OTHER>"]
    assert max(played.scores["global"]) == played.scores["global"][2]


def test_a_ballot_with_one_option_is_not_sent(serve):
    server = serve(planning(global_program=[], candidates=[""]))
    [played] = play(source_for(server))
    assert (played.candidates, played.failures) == (["<OTHER>"], {})
    assert not server.of("VoteReply")


def test_a_plan_without_a_result_is_shown_to_the_manager_again(serve):
    program = [
        {"op": "detect", "id": "sofas", "labels": ["elephant"]},
        {"op": "describe", "id": "colour", "source": "sofas", "attribute": "color"},
    ]
    server = serve(planning(global_program=program, candidates=["red", "blue"]))
    play(source_for(server), rounds=2)
    assert 'had the candidates ["red", "blue"]' in server.of("PlanReply")[1].text


def test_words_that_the_manager_cannot_read_withhold_the_answer_in_every_round(serve):
    question = QUESTION.model_copy(update={"text": "How many florby chairs are there?"})
    source = source_for(serve(planning(unread=["florby", "none", ""])))
    for played in play(source, question=question, rounds=2):
        assert played.unread == ("florby",)
        assert "florby" in played.withheld
    assert play(source)[0].withheld is None


def test_a_program_that_presupposes_a_missing_object_withholds_the_answer(serve):
    program = [
        {"op": "detect", "id": "sofas", "labels": ["elephant"]},
        {"op": "describe", "id": "colour", "source": "sofas", "attribute": "color"},
    ]
    [played] = play(source_for(serve(planning(global_program=program))))
    assert "elephant" in played.withheld


def test_the_offline_manager_stands_in_without_a_request(serve):
    server = serve()
    [played] = play(source_for(server, manager="offline"))
    assert not server.of("PlanReply")
    assert played.evidence["global"].result in ("2", "two")
    assert not played.failures


@pytest.mark.parametrize("manager", ["model", "offline"])
def test_options_are_shown_to_every_role_and_are_the_candidates(serve, manager):
    server, options = serve(), ("grey", "silver", "2")
    question = QUESTION.model_copy(update={"options": options})
    [played] = play(source_for(server, manager=manager), question=question)
    assert played.candidates == [*options, "<OTHER>"]
    assert all(json.dumps(options) in seen.text for seen in server.seen)
    assert server.of("VoteReply")[0].schema["properties"]["choice"]["enum"] == list("ABCD")


def test_a_question_without_a_pose_says_that_the_viewpoint_is_arbitrary():
    assert "arbitrary" not in render("question", question=QUESTION)
    assert "arbitrary" in render("question", question=QUESTION.model_copy(update={"pose": None}))
