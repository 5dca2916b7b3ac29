import shutil

import pytest

from tame3d.records.run_folder import RunFolder


@pytest.fixture(scope="session")
def finished_run(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report") / "a run #1"
    cli(
        *("data.development=1", "data.calibration=10", "data.test=3", "data.questions_per_room=4"),
        *("backend.learn=false", "rule.alpha=0.3", "workers=1", f"hydra.run.dir='{folder}'"),
    )
    return RunFolder(folder)


@pytest.fixture
def run(finished_run, tmp_path):
    """A copy that a test may change."""
    return RunFolder(shutil.copytree(finished_run.path, tmp_path / finished_run.path.name))


@pytest.fixture(scope="module")
def browser():
    sync_api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    quiet = ["background-networking", "component-update", "sync"]
    with sync_api.sync_playwright() as playwright:
        arguments = ["--no-first-run", *(f"--disable-{feature}" for feature in quiet)]
        yield playwright.chromium.launch(executable_path=chromium, args=arguments)


@pytest.fixture
def open_report(browser):
    """Every page that it opens must raise no error, and load nothing but files that exist."""
    page, faults = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("requestfailed", lambda request: faults.append(request.url))
    page.on("request", lambda sent: sent.url.startswith("file:") or faults.append(sent.url))

    def opened(run, fragment=""):
        page.goto(run.report_path.as_uri() + fragment)
        return page

    yield opened
    page.close()
    assert faults == []
