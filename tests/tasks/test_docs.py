import re
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.helpers import FEW_ROOMS, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Such a command needs the reader's own data or server.
PLACEHOLDER = re.compile(r"DATA|DIR|URL|FILE|\$SERVER|\[task|\.\.\.|launcher=")
# The rest generate rooms, which are cut down to a few to save time.
OTHER_DATA = re.compile(r"data=|reuse=|replay|task=(?!train)|synthetic|--cfg")


def commands(page):
    lines = (line.strip() for line in page.read_text(encoding="utf-8").splitlines())
    shown = (line for line in lines if line.startswith(("python run.py", "python -m tame3d")))
    return [line for line in shown if not PLACEHOLDER.search(line)]


def python(*arguments, cwd):
    done = subprocess.run([sys.executable, *arguments], cwd=cwd, capture_output=True, input=b"")
    assert done.returncode == 0, (arguments, done.stderr.decode(errors="replace"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.slow
def test_the_commands_and_python_that_the_docs_show_run(tmp_path):
    for folder in ("examples", "outputs/synthetic_study"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "run.py", tmp_path)
    shown = dict.fromkeys(command for page in PAGES for command in commands(page))
    assert len(shown) > 10
    for command in shown:
        smaller = () if OTHER_DATA.search(command) else (*FEW_ROOMS, "workers=1")
        python(*shlex.split(command, comments=True)[1:], *smaller, cwd=tmp_path)
    for page in PAGES:
        for code in re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.S):
            python("-c", code, cwd=tmp_path)
