"""A team marks through all that can happen meanwhile, and from behind a proxy."""

import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import cycle

import pytest
from classroom import until
from marking.team import ITEMS, RunningSite, exported, graded_class, grader_at, own_server
from playwright.sync_api import expect
from support import run
from term.lab import jupyter_lab, signed_in

pytestmark = [pytest.mark.slow, pytest.mark.browser]
CLASS_SIZE = 14


@contextmanager
def grading_again_and_again(room):
    """Yields a list that grows with each finished run of `grade --force`."""
    runs, enough = [], threading.Event()

    def grade():
        while not enough.is_set():
            runs.append(room.grade("--force"))

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(grade)
        try:
            yield runs
        finally:
            enough.set()
        running.result()


class Team:
    """Two graders, and what they were handed and have entered."""

    def __init__(self, *graders):
        self.graders, self.items = graders, {}
        self._choices = cycle(["1", "12", "23", "123", "3"])

    def enter(self, grader):
        who = grader.student
        assert who not in self.items, "An answer was handed out twice."
        self.items[who] = next(self._choices)
        grader.press(*self.items[who], "c")
        grader.type(f"Well argued, {who}.")
        grader.press("Escape", "t")
        grader.type("Staff eyes only")

    def send_together(self):
        for grader in self.graders:
            self.enter(grader)
        for grader in self.graders:
            grader.page.keyboard.press("Control+Enter")

    def wait_until_acknowledged(self):
        for grader in self.graders:
            grader.wait()
            expect(grader["#status"]).to_contain_text("Gave")

    def mark_together(self):
        self.send_together()
        self.wait_until_acknowledged()


def in_formgrader(browser, room, home):
    """Each student's score and comment on the essay, as the formgrader's page shows them."""
    query = "select a.student_id, n.id from submitted_notebook n join submitted_assignment a on a.id = n.assignment_id"
    shown = {}
    with jupyter_lab(room.root, home) as server, signed_in(browser, *server) as page:
        for who, submission in room.query(query):
            page.goto(f"/formgrader/submissions/{submission}/?index=0")
            score, comment = page.locator("input#why"), page.locator("textarea#why-comment")
            expect(score).not_to_have_value("")
            expect(comment).not_to_have_value("")
            shown[who] = float(score.input_value()), comment.input_value()
    return shown


def test_no_acknowledged_mark_is_lost_to_grading_a_new_rubric_or_a_killed_server(browser, tmp_path):
    room = graded_class(tmp_path / "course", CLASS_SIZE)
    with (
        RunningSite(room) as site,
        grader_at(browser, site.links["ada"]) as ada,
        grader_at(browser, site.links["ben"]) as ben,
        grading_again_and_again(room) as runs,
    ):
        links, team = site.links, Team(ada.begin(), ben.begin())
        team.mark_together()
        until(lambda: runs)
        team.mark_together()

        ada.press("r", *["Shift+Tab"] * 12, "Control+a")
        ada.type("1,5")
        ada.press("Enter")
        expect(ada["#status"]).to_contain_text("Changed the rubric")
        team.mark_together()  # Ben still sees the old points.

        site.kill()
        team.send_together()
        expect(ben["#alert"]).to_contain_text("Not saved yet")
        site.start()
        team.wait_until_acknowledged()

        with closing(sqlite3.connect(room.root / "gradebook.db", timeout=60, isolation_level=None)) as database:
            database.execute("begin immediate")  # It keeps the saves under way.
            team.send_together()
            expect(ada["#status"]).to_have_text("Saving…")
            site.kill()
        site.start()
        team.wait_until_acknowledged()

        def kill_before_the_reply(route):
            assert route.fetch().ok
            site.kill()
            route.abort()

        ada.page.route("**/do/save", kill_before_the_reply, times=1)
        team.send_together()
        expect(ada["#alert"]).to_contain_text("Not saved yet")
        site.start()
        team.wait_until_acknowledged()

        assert site.links == links
        ben.reload()
        team.mark_together()
        expect(ada["#end"]).to_be_visible()
        ada.page.goto(f"{ada.link}history")
        expect(ada["#changes tbody tr"]).to_have_count(CLASS_SIZE + 1)

    points = {"1": 1.5, "2": 1, "3": 1}
    scores = {who: sum(points[item] for item in items) for who, items in team.items.items()}
    assert len(scores) == CLASS_SIZE
    assert exported(room.root) == scores
    run(room.root, "autograder", "feedback", "hw")
    for who, items in team.items.items():
        page = (room.root / f"feedback/{who}/hw/hw.html").read_text()
        assert f"Well argued, {who}." in page
        assert f"{scores[who]:g} / 4" in page
        assert "".join(str(number) for number, text in enumerate(ITEMS, 1) if text in page) == items
        assert "Staff eyes only" not in page
    expected = {who: (score, f"Well argued, {who}.") for who, score in scores.items()}
    assert in_formgrader(browser, room, tmp_path / "home") == expected


@pytest.mark.parametrize("strips_prefix", [True, False])
def test_the_site_works_behind_a_proxy_with_a_prefix(browser, tmp_path, strips_prefix):
    prefix, strays = f"/user/{'5e' * 16}/proxy/8765", []  # A user's name may look like a secret.

    def forward(request):
        if not request.path.startswith(f"{prefix}/"):
            strays.append(request.path)
            return 404, [], b""
        path = request.path.removeprefix(prefix) if strips_prefix else request.path
        headers = dict(request.headers) | {"Host": "hub.invalid", "X-Forwarded-Host": request.headers["Host"]}
        reply = site.request(request.command, path, request.body, headers)
        return reply.status, reply.getheaders(), reply.body

    with (
        RunningSite(graded_class(tmp_path)) as site,
        own_server(forward) as proxy,
        grader_at(browser, proxy + prefix + site.path().removesuffix("/")) as ada,
    ):
        assert ada.page.url == proxy + prefix + site.path()
        who = ada.begin().student
        expect(ada["#screen"]).to_have_css("display", "grid")
        ada.press("1", "Enter")
        ada.reload()
        assert site.scores() == {who: 2}
        ada.page.keyboard.press("l")
        expect(ada["#answers tbody tr"]).to_have_count(5)
        ada["text=History"].click()
        ada.page.wait_for_url("**/history")
        ada["button:text('Take back')"].click()
        expect(ada["#changes"]).to_contain_text("Taken back by ada")
        assert site.scores() == {}
        assert ada.page.url.startswith(proxy + prefix)
    assert strays == []
