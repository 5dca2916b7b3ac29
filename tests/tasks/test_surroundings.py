"""Names, text, consoles and processes as users have them."""

import os
import shutil
import subprocess
import sys
import time

import pytest

from tame3d.errors import Tame3DWarning
from tests.helpers import KITCHEN, ROOT, read

ASK = ("task=ask", f"task.scene='{KITCHEN}'")
TINY = ("data.development=1", "data.calibration=10", "data.test=1", "data.questions_per_room=1")


def test_a_scene_may_have_a_long_name_in_any_script(tame, tmp_path):
    name, scenes = "кухня" * 10, shutil.copytree(ROOT / "examples/scenes", tmp_path / "scenes")
    table = (scenes / "kitchen.json").rename(scenes / f"{name}.json")
    table.write_text(table.read_text("utf-8").replace('"kitchen"', f'"{name}"'), "utf-8")
    rows = (ROOT / "examples/questions.csv").read_text("utf-8").replace(",kitchen,", f",{name},")
    (tmp_path / "q.csv").write_text(rows, "utf-8")
    data = ("data=files", f"data.scenes='{scenes}'", f"data.questions='{tmp_path / 'q.csv'}'")
    run = tame(*data, "backend.learn=false", "acquisition=none")
    assert name in {line["scene_id"] for line in read(run, "data/questions.jsonl")}


@pytest.mark.parametrize("variable", ["${price}", "${oc.env:HOME}"])
def test_a_question_is_never_interpolated(tame, variable):
    assert "write it as \\${" in tame(*ASK, f"task.question='Is it {variable}?'", fails=True)
    folder = tame(*ASK, f"task.question='Is it \\{variable}?'")
    assert read(folder, "answer.json")["question"] == f"Is it {variable}?"


def test_an_unquoted_apostrophe_gets_the_quoting(tame):
    assert "'Where\\'s the sofa?'" in tame(*ASK, "task.question=Where's the sofa", fails=True)


def test_relative_inputs_are_found_when_hydra_changes_folder(tame, monkeypatch):
    monkeypatch.chdir(KITCHEN.parent)
    folder = tame("task=ask", "task.scene=kitchen.json", "task.question=hi", "hydra.job.chdir=true")
    assert read(folder, "answer.json")["question"] == "hi"


@pytest.mark.slow
def test_output_survives_a_code_page_without_greek(cli):
    arguments = (*TINY, "rule=selective_risk", "rule.epsilon=0.29", "report=false", "workers=1")
    done = cli(*arguments, env={"PYTHONUTF8": "0", "PYTHONIOENCODING": "ascii"})
    assert "Results:" in done.stdout


def test_an_alpha_that_the_rule_does_not_use_is_pointed_out(tame):
    with pytest.warns(Tame3DWarning) as shown:
        tame(*TINY, "rule=selective_risk", "rule.alpha=0.2", "backend.learn=false")
    assert any("its level is epsilon, here 0.3" in str(each.message) for each in shown)


def test_workers_end_with_a_parent_that_is_killed(tmp_path):
    (tmp_path / "job.py").write_text(
        "import os, time\n"
        "from tame3d.workers import map_in_processes\n"
        "def work(_):\n"
        "    os.getppid = lambda first=os.getppid(): first  # as on Windows\n"
        "    print(os.getpid(), flush=True)\n"
        "    time.sleep(60)\n"
        "list(map_in_processes(work, range(2), 2))\n",
        "utf-8",
    )
    command, env = [sys.executable, tmp_path / "job.py"], os.environ | {"PYTHONPATH": str(ROOT)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=env) as parent:
        assert parent.stdout.readline().strip().isdigit()
        parent.kill()
        started = time.monotonic()
        parent.stdout.read()  # which ends once no worker holds the pipe
    assert time.monotonic() - started < 50
