import pytest
from pydantic import ValidationError

from tame3d.programs.checker import check
from tame3d.programs.graph import Program

CHAIRS = {"id": "chairs", "op": "detect", "labels": ["chair"]}
COUNT = {"id": "n", "op": "count", "source": "chairs"}
TURNED = {"id": "turned", "op": "transform", "turn_left_deg": 180}
LEFT = {"id": "left", "op": "relate", "source": "chairs", "relation": "left"}


def test_a_sound_program_has_no_faults():
    assert check(Program(nodes=[CHAIRS, TURNED, LEFT | {"frame": "turned"}, COUNT])) == []


@pytest.mark.parametrize(
    ("nodes", "fault"),
    [
        ([], "has 0 nodes"),
        ([COUNT], "'chairs' is not the id of any node"),
        ([CHAIRS, CHAIRS], "already taken"),
        ([CHAIRS | {"id": "observer"}], "already taken"),
        ([LEFT | {"source": "left"}], "cycles are not allowed"),
        ([LEFT, LEFT | {"id": "chairs", "source": "left"}], "cycles are not allowed"),
        ([CHAIRS, COUNT, LEFT | {"source": "n"}], "must be objects, but 'n' is a count"),
        ([CHAIRS, {"id": "p", "op": "parity", "source": "chairs"}], "must be a count"),
        ([CHAIRS, LEFT | {"frame": "world"}], "neither 'observer' nor the id of a transform"),
        ([CHAIRS, LEFT | {"frame": "chairs"}], "frame must be a frame"),
        ([CHAIRS, TURNED, LEFT | {"anchor": "turned"}], "anchor must be objects"),
        ([TURNED], "no result"),
        ([CHAIRS, LEFT | {"relation": "clock"}], "needs an hour"),
        ([CHAIRS, LEFT | {"relation": "between"}], "needs an anchor"),
        ([CHAIRS, LEFT | {"second_anchor": "chairs"}], "only the relation between"),
        ([CHAIRS, {"id": "s", "op": "select", "source": "chairs"}], "select needs"),
        ([CHAIRS | {"id": f"n{number}"} for number in range(10_000)], "has 10000 nodes"),
    ],
)
def test_a_fault_is_named(nodes, fault):
    assert any(fault in found for found in check(Program(nodes=nodes)))


@pytest.mark.parametrize(
    "written", ["__import__('os')", {"nodes": [{"id": "a", "op": "__import__('os')"}]}]
)
def test_code_is_no_program(written):
    with pytest.raises(ValidationError):
        Program.model_validate(written)
