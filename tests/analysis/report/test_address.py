"""The address is the page's whole state, and Back undoes the last step."""

import random

import pytest

from tests.analysis.report.reading import explained, listed

SHOWN = """async () => {
  await Promise.all(run.questions.map((question) => question.filling));
  await new Promise((done) => setTimeout(done));
  const all = (selector, value) => [...document.querySelectorAll(selector)].map(value);
  return {
    address: location.hash.slice(1),
    rows: all(".question", (row) => [row.dataset.id, row.open]),
    rounds: all(".question[open] .round", (round) => round.open),
    filters: all("input, select, [aria-pressed=true]", (control) => control.value),
    enlarged: document.querySelector("dialog").open,
  };
}"""
CONTROLS = (".question > summary", ".question[open] .round > summary", "nav a", "#more", "#earlier")
CONTROLS += (".filters button:enabled", "#clear", ".question[open] .round[open] .enlarge")


def focused_question(page):
    return page.evaluate("document.activeElement.closest('.question')?.dataset.id")


def take_a_step(page, rng):
    if page.is_visible("dialog"):
        page.evaluate("document.querySelector('dialog').close()")
        page.wait_for_function("!location.hash.includes('map=')")
        return
    offered = [each for name in CONTROLS if (each := page.locator(f"{name}:visible")).count()]
    controls = rng.choice(offered)
    controls.nth(rng.randrange(controls.count())).dispatch_event("click")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["cases", "scored"])
def test_any_steps_are_undone_by_back_and_repeated_by_their_address(name, request, open_report):
    run, rng = request.getfixturevalue(name), random.Random(1)
    page = open_report(run)
    states = [page.evaluate(SHOWN)]
    for _ in range(24):
        take_a_step(page, rng)
        if (state := page.evaluate(SHOWN)) != states[-1]:
            states.append(state)
    assert len(states) > 12
    for state in states[-2::-1]:
        page.go_back()
        assert page.evaluate(SHOWN) == state
    for state in states[3::4]:
        assert open_report(run, f"#{state['address']}").evaluate(SHOWN) == state


def test_closing_one_of_two_rows_leaves_the_other_in_the_address(cases, open_report):
    page = open_report(cases)
    for case in ("right", "wrong", "wrong"):
        page.click(f"[data-id={case}] > summary")
    assert page.url.endswith("#q=right")


def test_a_section_is_shown_again_after_a_reload(cases, open_report):
    page = open_report(cases, "#q=wrong")
    page.wait_for_selector(".explanation")
    page.click("nav >> text=Experts")
    page.reload()
    page.wait_for_function("document.activeElement.id === 'experts'")
    assert abs(page.locator("#experts").bounding_box()["y"]) < 2
    assert page.is_visible("[data-id=wrong] .explanation")


def test_back_closes_the_row_and_then_undoes_the_search(cases, open_report):
    page = open_report(cases)
    page.locator("#search").press_sequentially("wrong")
    page.click(".question > summary")
    page.go_back()
    assert (listed(page), page.locator(".question[open]").count()) == (["wrong"], 0)
    page.go_back()
    assert (page.input_value("#search"), len(listed(page))) == ("", len(cases.decisions()))


@pytest.mark.parametrize("fragment", ["#tags=rejected", "#tags=misspelt", "#kind=none"])
def test_a_filter_that_nothing_meets_lists_nothing(scored, open_report, fragment):
    page = open_report(scored, fragment)
    assert (listed(page), page.inner_text("#count")[:4]) == ([], "0 of")
    page.click("#clear")
    assert len(listed(page)) == 50


def test_the_address_holds_the_filters_and_the_open_question(cases, open_report):
    page = open_report(cases)
    page.fill("#search", "is it")
    page.select_option("#kind", "plain")
    page.click("#filters [value=wrong]")
    page.click("nav a")
    page.click(".question > summary")
    page.wait_for_selector(".explanation")
    assert page.url.endswith("#q=wrong&search=is+it&kind=plain&tags=wrong")
    page.click(".explanation a")
    page.wait_for_selector("[data-id=right]")
    for step in (page.go_back, page.reload):
        step()
        page.wait_for_selector("[data-id=right]", state="detached")
        page.wait_for_selector(".explanation")
        assert (listed(page), page.input_value("#search")) == (["wrong"], "is it")


def test_focus_follows_a_link_and_each_further_page(scored, open_report):
    ids, page = [decision.question_id for decision in scored.decisions()], open_report(scored)
    explained(page, ids[210])
    page.keyboard.press("Tab")
    assert (focused_question(page), listed(page)) == (ids[210], ids[200:250])
    page.click("#more")
    assert focused_question(page) == ids[250]
    page.click("#earlier")
    assert (focused_question(page), listed(page)) == (ids[199], ids[150:300])
