import json
import shutil
import warnings

import pytest

from tame3d.backends.offline.source import OfflineSource
from tame3d.calibration.fusion import Fusion
from tame3d.calibration.rules import Rule
from tame3d.datasets.rooms.source import GeneratedRooms
from tame3d.datasets.scored_questions import ScoredQuestions
from tame3d.errors import Tame3DWarning
from tame3d.pipeline.config import Config
from tame3d.pipeline.storing import store_run
from tame3d.records.run_folder import RunFolder
from tests.analysis.report.scripted import Cases, FixedGate, Script


@pytest.fixture(scope="session")
def stored(tmp_path_factory):
    """Store the run of a config, or of its settings."""

    def store(config=None, **settings):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Tame3DWarning)
            folder = tmp_path_factory.mktemp("report") / "a run #1"
            return store_run(config or Config(workers=1, **settings), folder)

    return store


@pytest.fixture(scope="session")
def finished_run(stored):
    """Generated rooms and the offline experts, under conformal sets."""
    rooms = GeneratedRooms(development=1, calibration=10, test=3, questions_per_room=4)
    return stored(data=rooms, backend=OfflineSource(learn=False), rule=Rule(alpha=0.3))


@pytest.fixture(scope="session")
def cases(stored):
    """The scripted questions, under a gate at 0.9 on the mean of the experts' scores."""
    return stored(data=Cases(), backend=Script(), rule=FixedGate(), fusion=Fusion(name="unscaled"))


@pytest.fixture(scope="session")
def scores_file(tmp_path_factory):
    """600 answers in 30 scenes, right as often as their confidence says, with no texts."""
    path = tmp_path_factory.mktemp("scores") / "my_model.jsonl"
    rows = [
        {"question_id": f"q{n}", "scene_id": f"s{n // 20}", "confidence": 0.3 + n * 53 % 699 / 1000}
        for n in range(600)
    ]
    for n, row in enumerate(rows):
        row |= {"answer": "yes", "truth": "yes" if n * 37 % 101 < 100 * row["confidence"] else "no"}
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows), encoding="utf-8")
    return path


@pytest.fixture
def run(finished_run, tmp_path):
    """A copy that a test may change."""
    return RunFolder(shutil.copytree(finished_run.path, tmp_path / finished_run.path.name))


@pytest.fixture(scope="module")
def tab():
    """One for all the tests of a module, since opening one costs more than a test does."""
    sync_api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    quiet = ["background-networking", "component-update", "sync"]
    with sync_api.sync_playwright() as playwright:
        arguments = ["--no-first-run", *(f"--disable-{feature}" for feature in quiet)]
        browser = playwright.chromium.launch(executable_path=chromium, args=arguments)
        yield browser.new_page(offline=True)


@pytest.fixture
def open_report(tab):
    """Every page that it opens must raise no error, and ask for nothing but files."""
    faults = []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "request": lambda sent: sent.url.startswith("file:") or faults.append(sent.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def opened(run, fragment="", width_px=1280, theme="light"):
        tab.goto("about:blank")
        tab.set_viewport_size({"width": width_px, "height": 800})
        tab.emulate_media(color_scheme=theme)
        tab.goto(run.report_path.as_uri() + fragment)
        return tab

    yield opened
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert faults == []


@pytest.fixture(scope="session")
def scored(stored, scores_file):
    """The file's run, in which each room is left out in turn."""
    data = ScoredQuestions(path=scores_file, protocol="leave_one_out")
    return stored(data=data, rule=Rule(name="question_risk"))
