"""Marks a few essays in nbgrader's formgrader, by its shortcuts and by mouse, and measures it."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Page

from benchmarks.marking_browser import MarkGiven, open_page, press
from benchmarks.marking_class import EARNING, ESSAY, GradedClass
from tests.term.lab import jupyter_lab

MOST_MARKS = 6  # Of each kind: by keys and by mouse.
SCORE_BOX = f"input#{ESSAY}"
CELL = f".nbgrader_cell:has({SCORE_BOX})"

# The formgrader's shortcuts and its scrolling wait for MathJax, which it takes from the internet. This stand-in is
# done at once, which flatters it. `usable` gives the milliseconds from the last key or click on the page before until
# the scores have come and a box has the focus. The half second for which it then scrolls is not counted.
STOPWATCH = """
window.MathJax = { Hub: { Startup: { signal: { Interest: (listener) => setTimeout(listener, 0, "End") } } } };
const now = () => performance.timeOrigin + performance.now();
const started = Number(sessionStorage.getItem("started"));
for (const kind of ["keydown", "click"]) addEventListener(kind, () => sessionStorage.setItem("started", now()), true);
window.usable = (async () => {
  while (!(window.formgrader?.grades?.loaded && MathJax.loaded)) await nextFrame();
  return now() - started;
})();
"""
IN_VIEW = """(cell) => ({
  answer: areInView(cell.querySelectorAll(".panel-body, .score")),
  question: areInView([cell.closest(".cell").previousElementSibling]),
  plot: areInView([...document.querySelectorAll(".output_area img")].slice(-1)),
})"""
SCREENS_DOWN = "(cell) => (cell.getBoundingClientRect().top + scrollY) / innerHeight"


@dataclass(frozen=True)
class FormgraderFigures:
    """What was measured of the formgrader."""

    by_keys: list[MarkGiven]
    by_mouse: list[MarkGiven]
    screens_down: float  # From the top of the page to the essay.


def _mark(page: Page, graded: GradedClass, *, by_mouse: bool) -> MarkGiven:
    """Give the open essay its score in the fewest steps, and go on to the next."""
    page.wait_for_function("!$('body, html').is(':animated')")
    in_view = page.locator(CELL).evaluate(IN_VIEW)
    notebook = page.evaluate("submission_id")
    student = graded.notebook_ids()[notebook]
    score = len(graded.deserved[student])
    button = {0: ".no-credit", len(EARNING): ".full-credit"}.get(score)
    keys, clicks = [str(score), "Control+."], []
    if by_mouse:
        keys = [] if button else [str(score)]
        clicks = [f"{CELL} {button}"] if button else []
        clicks.append("li.next a")
    if keys and not page.locator(SCORE_BOX).evaluate("(box) => box === document.activeElement"):
        clicks.insert(0, SCORE_BOX)
        page.click(SCORE_BOX)
    press(page, *keys)
    for target in clicks:
        if target != SCORE_BOX:
            page.click(target)
    # The shortcut saves twice and asks for the next page after each, so the first request may be given up.
    page.wait_for_function("(last) => window.submission_id && submission_id !== last", arg=notebook)
    return MarkGiven(student, len(keys), in_view, page.evaluate("usable"), len(clicks))


def measure_formgrader(graded: GradedClass) -> FormgraderFigures:
    """Mark the first few submissions. Finding the essay in the first of them is not counted against it."""
    graded.reset()
    notebooks = sorted(graded.notebook_ids())
    marks = min(MOST_MARKS, (len(notebooks) - 1) // 2)
    with (
        tempfile.TemporaryDirectory() as home,
        jupyter_lab(graded.root, Path(home)) as (address, token),
        open_page(STOPWATCH) as page,
    ):
        page.goto(f"{address}/api/status?token={token}")
        page.goto(f"{address}/formgrader/submissions/{notebooks[0]}/")
        page.evaluate("usable")
        screens_down = page.locator(CELL).evaluate(SCREENS_DOWN)
        page.focus(SCORE_BOX)
        by_keys = [_mark(page, graded, by_mouse=False) for _ in range(marks)]
        by_mouse = [_mark(page, graded, by_mouse=True) for _ in range(marks)]
    graded.require_scores({(mark.student, ESSAY): len(graded.deserved[mark.student]) for mark in by_keys + by_mouse})
    return FormgraderFigures(by_keys, by_mouse[1:], screens_down)  # The first by mouse was reached by a shortcut.
