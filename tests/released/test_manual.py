"""The programs and commands of the released manual and notebooks still run."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from tests.helpers import EXAMPLES, FEW_ROOMS, ROOT, STORED_RUNS, read, run_main

MANUAL = Path(__file__).with_name("manual.md").read_text("utf-8")
SECTIONS = dict(section.split("\n", 1) for section in MANUAL.split("\n## ")[1:])
PROGRAMS = {
    title: programs
    for title, text in SECTIONS.items()
    if (programs := re.findall(r"```python\n(?!# \S+\.py)(.*?)```", text, re.S))
}
COMMANDS = re.findall(r"^python (?:run\.py|-m tame3d) (.*)", SECTIONS["Commands"], re.M)
NEEDS_USERS_DATA = re.compile(r"DIR|URL|FILE|RUN")
# tests/tasks/sweeps runs the experiments and the study, so here they are only composed.
RUN_ELSEWHERE = re.compile(r"experiment=|reproduce-synthetic|outputs/study")
GENERATES_NO_ROOMS = re.compile(r"data=|reuse=|replay|task=(?!train)")
SLOW_PROGRAMS = ("ablations.ipynb", "stages.ipynb", "trajectory.ipynb")


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """A working folder with the files that the manual assumes."""
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    shutil.copytree(ROOT / "outputs/synthetic_study", tmp_path / "outputs/synthetic_study")
    (tmp_path / "notebooks").mkdir()
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    "title",
    [pytest.param(t, marks=pytest.mark.slow) if t in SLOW_PROGRAMS else t for t in PROGRAMS],
)
def test_a_program_runs(title, checkout, monkeypatch):
    shutil.copytree(STORED_RUNS / "format_2", checkout / "outputs/fusion/0")
    if title.endswith(".ipynb"):
        pytest.importorskip("IPython")
        monkeypatch.chdir("notebooks")
    for program in PROGRAMS[title]:
        exec(program, {})


@pytest.mark.slow
def test_the_commands_run(checkout):
    for command in COMMANDS:
        arguments = shlex.split(command)
        if NEEDS_USERS_DATA.search(command) or RUN_ELSEWHERE.search(command):
            if arguments[0] == "reproduce-synthetic":
                continue
            arguments = [*(word for word in arguments if word != "-m"), "--cfg", "job"]
            arguments = [re.sub(r"^([\w.]+=\w+),.*", r"\1", word) for word in arguments]
        elif "--cfg" not in arguments:
            arguments += ["workers=1", "report=false"]
            arguments += [] if GENERATES_NO_ROOMS.search(command) else FEW_ROOMS
        assert run_main(*arguments) is None, command


@pytest.mark.slow
@pytest.mark.parametrize(
    ("overrides", "group", "name"),
    [
        (["data=flats"], "data", "Flats"),
        (["backend=with_literalist", "fusion=log_pool", *FEW_ROOMS], "backend", "with_literalist"),
        (["data=scores", "data.path=examples/answers.jsonl", "rule=cautious"], "rule", "cautious"),
    ],
)
def test_an_extension_runs(overrides, group, name, checkout, tame, monkeypatch):
    for file, text in re.findall(r"```\w+\n# (\S+\.(?:py|yaml))\n(.*?)```", MANUAL, re.S):
        path = checkout / file.replace("DIR", "my_conf")
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8") as module:
            module.write(text)
    monkeypatch.syspath_prepend(checkout)
    with pytest.MonkeyPatch.context() as patch:  # today's manual uses the same module names
        for module in ("my_package", "my_rules"):
            patch.setitem(sys.modules, module, None)
            del sys.modules[module]
        run = tame(*overrides, flags=("--config-dir", checkout / "my_conf"))
    assert read(run, "manifest.json")["config"][group]["name"] == name
