"""Marks a class in `autograder mark` with scripted graders, and measures the site."""

import re
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from threading import Barrier
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import Page

from autograder.marking.answers import AnswerGroup, Attention, Board
from benchmarks.marking_browser import MarkGiven, open_page, press
from benchmarks.marking_class import ASSIGNMENT, EARNING, ESSAY, GradedClass, Items
from benchmarks.marking_server import served

GROUP_REPEATS = 20
CHANGED_POINTS = 0.5  # What the rubric's first item is worth after the change. Every item starts at 1.

# `drawn` gives the milliseconds from the latest key, or else from the start of loading, to the next screen drawn.
STOPWATCH = """
let started, finish;
function start(time) {
  started = time;
  window.drawn = new Promise((resolve, reject) => {
    finish = resolve;
    setTimeout(() => reject(new Error("No new screen came.")), 120_000);
  });
}
start(0);
addEventListener("keydown", (event) => start(event.timeStamp), true);
new MutationObserver(async (changes) => {
  if (!changes.some(({ target }) => ["answer", "end"].includes(target.id))) return;
  await Promise.allSettled([...document.querySelectorAll("#answer img")].map((picture) => picture.decode()));
  await nextFrame();
  finish(performance.now() - started);
}).observe(document, { childList: true, subtree: true });
"""
FIRST_PAINT = """new Promise((resolve) => new PerformanceObserver((list) => {
  for (const entry of list.getEntriesByName("first-contentful-paint")) resolve(entry.startTime);
}).observe({ type: "paint", buffered: true }))"""
IN_VIEW = """({
  answer: areInView(document.querySelectorAll("#work")),
  rubric: areInView(document.querySelectorAll("#items .item")),
  question: areInView(document.querySelectorAll("#question > :not(h2)")),
  model: areInView(document.querySelectorAll("#model > :not(h2)")),
  plot: areInView([...document.querySelectorAll("#nearby img")].slice(0, 1)),
})"""


@dataclass(frozen=True)
class SiteFigures:
    """What was measured of our site. Times are in milliseconds."""

    alone: list[MarkGiven]
    together: list[MarkGiven]  # Of both graders.
    group_size: int
    group_times: list[float]
    links: float
    home: float
    first_answer: float
    rescored: int
    rubric_change: float
    megabytes: float


def fewest_keys(items: Items, last: Items | None) -> list[str]:
    """The shortest way to enter these items on an unmarked answer, less the final Enter."""
    starts = [([], frozenset()), (["f"], frozenset(range(len(EARNING))))]
    if last is not None:
        starts.append((["s"], last))
    ways = [keys + [str(item + 1) for item in sorted(items ^ entered)] for keys, entered in starts]
    return min(ways, key=len) or ["0"]


class ScriptedGrader:
    """A grader who gives each essay the items that it deserves."""

    def __init__(self, page: Page, link: str, graded: GradedClass, board: Board) -> None:
        self.page, self._link, self._graded, self._board = page, link, graded, board

    def open(self, question: str, answer: str = "") -> float:
        """Load the marking page, and return the milliseconds until its answer is drawn."""
        self.page.goto(f"{self._link}mark?question={question}&answer={answer}")
        return self.page.evaluate("drawn")

    def timed_keys(self, *keys: str) -> float:
        """Press keys, and return the milliseconds from the last one to the screen that it brings."""
        press(self.page, *keys)
        milliseconds = self.page.evaluate("drawn")
        if self.page.is_visible("#alert"):
            raise SystemExit(f"The site says: {self.page.inner_text('#alert')}")
        return milliseconds

    def mark(self, turns: Iterator[int]) -> list[MarkGiven]:
        """Mark one essay for each turn, while any is left. Two graders can share their turns."""
        marks: list[MarkGiven] = []
        last = None
        while (student := self._student()) and next(turns, None) is not None:
            items, in_view = self._graded.deserved[student], self.page.evaluate(IN_VIEW)
            keys = [*fewest_keys(items, last), "Enter"]
            milliseconds = self.timed_keys(*keys)
            marks.append(MarkGiven(student, len(keys), in_view, milliseconds if self._student() else None))
            last = items
        return marks

    def _student(self) -> str:
        """Whose essay is open, if any is."""
        query = parse_qs(urlsplit(self.page.evaluate("location.href")).query)
        return self._board.answers[query["answer"][0]].standing.student if "answer" in query else ""


def _peak_megabytes(process: int) -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[0]) / 1024


def _largest_wrong_group(boards: dict[str, Board]) -> AnswerGroup:
    groups = [group for board in boards.values() for group in board.groups() if group.first.need is Attention.WRONG]
    if not groups:
        raise SystemExit("Nobody in this class has a wrong answer. Ask for more students.")
    return max(groups, key=lambda group: len(group.members))


def _mark_together(first: ScriptedGrader, link: str, graded: GradedClass, board: Board, most: int) -> list[MarkGiven]:
    """Mark essays while a second grader, in another browser, marks as fast."""
    ready, turns = Barrier(2, timeout=240), iter(range(most))

    def second_grader() -> list[MarkGiven]:
        with open_page(STOPWATCH) as page:
            second = ScriptedGrader(page, link, graded, board)
            second.open(board.brief.id)
            ready.wait()
            return second.mark(turns)

    with ThreadPoolExecutor(1) as pool:
        theirs = pool.submit(second_grader)
        ready.wait()
        return first.mark(turns) + theirs.result()


def _mark_group(grader: ScriptedGrader, group: AnswerGroup) -> list[float]:
    """Give a group full marks several times, taking back all but the last. Returns the times to the next screen."""
    grader.open(group.brief.id, group.first.id)
    times = [grader.timed_keys("f", "Enter")]
    while len(times) < GROUP_REPEATS:
        grader.timed_keys("u")
        times.append(grader.timed_keys("f", "Enter"))
    return times


def _change_rubric(grader: ScriptedGrader, board: Board) -> float:
    """Change the points of the first item, and return the milliseconds until the page shows the result."""
    grader.open(board.brief.id, next(iter(board.answers)))
    press(grader.page, "r")
    grader.page.locator("#rubric-rows [name=points]").first.fill(str(CHANGED_POINTS))
    return grader.timed_keys("Enter")


def _require_marks(graded: GradedClass, students: list[str], group: AnswerGroup) -> None:
    """Exit unless these students have just the items and scores that they deserve, and the group has full marks."""
    deserved = {student: graded.deserved[student] for student in students}
    board = graded.boards()[ESSAY]
    positions = {item.id: position for position, item in enumerate(board.rubric.items)}
    marked = (answer for answer in board.answers.values() if answer.mark.is_scored)
    found = {answer.standing.student: {positions[item] for item in answer.mark.items} for answer in marked}
    if found != deserved or len(deserved) != len(students):
        raise SystemExit("The gradebook does not hold the deserved items, or an essay was handed out twice.")
    scores = {
        (student, ESSAY): sum(CHANGED_POINTS if item == 0 else 1 for item in items)
        for student, items in deserved.items()
    }
    for answer in group.members:
        scores |= {(answer.standing.student, test.grade_id): test.max_score for test in answer.wrong}
    graded.require_scores(scores)


def measure_site(graded: GradedClass, marks: int) -> SiteFigures:
    """Mark half of the essays alone and half with a second grader, then wrong code, and then change the rubric."""
    graded.reset()
    boards = graded.boards()
    board, group = boards[ESSAY], _largest_wrong_group(boards)
    with open_page(STOPWATCH) as page:
        started = time.perf_counter()
        with served(graded.root, ASSIGNMENT) as (server, (link, second_link)):
            links = 1000 * (time.perf_counter() - started)
            page.goto(link)
            home = page.evaluate(FIRST_PAINT)
            grader = ScriptedGrader(page, link, graded, board)
            first_answer = grader.open(board.brief.id)
            alone = grader.mark(iter(range(marks // 2)))
            together = _mark_together(grader, second_link, graded, board, marks - len(alone))
            group_times = _mark_group(grader, group)
            rubric_change = _change_rubric(grader, board)
            megabytes = _peak_megabytes(server)
    students = [mark.student for mark in alone + together]
    _require_marks(graded, students, group)
    return SiteFigures(
        alone=alone,
        together=together,
        group_size=len(group.members),
        group_times=group_times,
        links=links,
        home=home,
        first_answer=first_answer,
        rescored=sum(0 in graded.deserved[student] for student in students),
        rubric_change=rubric_change,
        megabytes=megabytes,
    )
