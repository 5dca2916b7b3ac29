"""What a reader does with the page."""

from urllib.parse import urlencode


def listed(page):
    return page.locator(".question").evaluate_all("rows => rows.map(row => row.dataset.id)")


def explained(page, question_id):
    """Follow a link to the question, and return its explanation."""
    page.goto(f"{page.url.split('#')[0]}#{urlencode({'q': question_id})}")
    explanation = page.locator(f'.question[data-id="{question_id}"] .explanation')
    explanation.wait_for()
    return explanation


def cut_off(page):
    """List the visible elements that reach past the window, or past a box that scrolls."""
    return page.evaluate(
        """async () => {
          for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
          const limit = (e) => (e.closest(".scrolls, .round, .card") ?? document.documentElement);
          const right = (e) => e.getBoundingClientRect().right;
          return [...document.querySelectorAll("main *:not(svg *), header *")]
            .filter((e) => e.checkVisibility() && right(e) > right(limit(e.parentElement)) + 1)
            .map((e) => e.outerHTML.slice(0, 80));
        }"""
    )
