"""A calibration made with one localiser is not silently used with another."""

import csv

import pytest

from tests.helpers import ROOT, read

QUICK = ("backend.learn=false", "acquisition=none", "pose=predicted")
SCENES = ("data=files", f"data.scenes='{ROOT / 'examples/scenes'}'")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """The examples' rooms in two halves, with true poses and with poses turned around."""
    folder = tmp_path_factory.mktemp("localisers")
    with (ROOT / "examples/questions.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    first = sorted({row["scene_id"] for row in rows})[:7]
    new = [row for row in rows if row["scene_id"] not in first]
    turned = [row | {"heading_deg": float(row["heading_deg"]) + 180} for row in new]
    tables = {"old": [r for r in rows if r["scene_id"] in first], "new": new, "turned": turned}
    for name, table in tables.items():
        with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(table)
    return lambda questions, poses: (
        *SCENES,
        *QUICK,
        f"data.questions='{folder / questions}.csv'",
        f"pose.path='{folder / poses}.csv'",
    )


@pytest.fixture(scope="module")
def calibration(tame, files):
    return f"calibration='{tame(*files('old', 'old'), 'pose.identity=mine')}'"


def doubts(run):
    return [caveat for caveat in read(run, "metrics.json")["caveats"] if "localiser" in caveat]


def test_the_same_name_is_taken_at_its_word_and_another_is_refused(tame, files, calibration):
    assert not doubts(tame(*files("new", "new"), calibration, "pose.identity=mine"))
    message = tame(*files("new", "new"), calibration, "pose.identity=theirs", fails=True)
    assert "pose.identity (mine there, theirs here)" in message


def test_an_unnamed_localiser_leaves_a_caveat(tame, files, calibration):
    [caveat] = doubts(tame(*files("new", "new"), calibration))
    assert "pose.identity=mine" in caveat


def test_poses_that_are_far_less_accurate_are_refused_under_any_name(tame, files, calibration):
    message = tame(*files("new", "turned"), calibration, "pose.identity=mine", fails=True)
    assert "another localiser" in message
