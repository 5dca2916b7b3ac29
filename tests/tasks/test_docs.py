import io
import re
import shlex
import shutil
import sys

import pytest

from tests.helpers import FEW_ROOMS, ROOT, run_main

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Such a command needs the reader's own data or server.
PLACEHOLDER = re.compile(r"DATA|DIR|URL|FILE|RUN|\$SERVER|\[task|\.\.\.|launcher=")
# The rest generate rooms, which are cut down to a few to save time.
OTHER_DATA = re.compile(r"data=|reuse=|replay|task=(?!train)|synthetic|--cfg")


def commands(page):
    lines = (line.strip() for line in page.read_text(encoding="utf-8").splitlines())
    shown = (line for line in lines if line.startswith(("python run.py", "python -m tame3d")))
    return [line for line in shown if not PLACEHOLDER.search(line)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.slow
def test_the_commands_and_python_that_the_docs_show_run(tmp_path, monkeypatch):
    for folder in ("examples", "outputs/synthetic_study"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "stdin", io.StringIO())  # a prompt ends at once
    shown = dict.fromkeys(command for page in PAGES for command in commands(page))
    assert len(shown) > 10
    errors = {}
    for command in shown:
        smaller = () if OTHER_DATA.search(command) else (*FEW_ROOMS, "workers=1")
        arguments = re.sub(r"^python (run\.py|-m tame3d)", "", command)
        errors[command] = run_main(*shlex.split(arguments, comments=True), *smaller)
    assert {command: error for command, error in errors.items() if error} == {}
    for page in PAGES:
        for code in re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.S):
            exec(code, {"__name__": "__main__"})
