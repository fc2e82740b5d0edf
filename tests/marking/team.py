"""A small class, the real `autograder mark` serving it, and graders who use that in a browser."""

import json
import re
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

from classroom import Classroom, two_questions, until
from playwright.sync_api import expect
from support import markdown, notebook, run, save, written

PATIENCE_SECONDS = 60
ITEMS = {"Names the cause": 2, "Gives an example": 1, "Is brief": 1}
GUIDE = "It overfits.\n\n" + "\n".join(f"- {points}: {text}" for text, points in ITEMS.items())
WRONG_SQUARES = ["x + x + 1", "2 * x + 1", "1 + x * 2"]  # The first three students go wrong in one way.

expect.set_options(timeout=PATIENCE_SECONDS * 1000)


def student(number):
    return f"pupil{number:02}"


def course_with_guide(root):
    """`Classroom`, whose essay has a marking guide."""
    room = Classroom(root)
    cells = [*two_questions(sealed=True), markdown("Why is the test error high?"), written("why", GUIDE, 4)]
    save(room.source, notebook(*cells))
    room.build()
    return room


def graded_class(root, size=5):
    """Each essay gives its student's number."""
    room = course_with_guide(root)
    for number in range(size):
        wrong = {"square": f"def square(x):\n    return {WRONG_SQUARES[number]}"} if number < 3 else {}
        room.submit(student(number), why=f"Essay number {number}.", **wrong)
    room.grade()
    return room


def exported(root, grade_id="why"):
    """Each student's score on one cell, in the JSON export."""
    submissions = json.loads(run(root, "autograder", "export", "hw", "--format", "json").stdout)["submissions"]
    return {
        one["student"]: cell["score"] for one in submissions for cell in one["cells"] if cell["grade_id"] == grade_id
    }


class RunningSite:
    """`autograder mark hw` as a process. It may be started again with the same command line."""

    def __init__(self, room, graders=("ada", "ben"), options=("--port", "0")):
        self.room, self._log = room, room.root / "mark.log"
        self._arguments = [*options, *(word for name in graders for word in ("--grader", name))]

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        assert "Traceback" not in self.output, self.output

    @property
    def output(self):
        return self._log.read_text()

    def start(self):
        command = [Path(sys.executable).parent / "autograder", "mark", "hw", *self._arguments]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(command, cwd=self.room.root, stdout=log, stderr=log)
        until(lambda: "Ctrl-C" in self.output or self.process.poll() is not None)
        self.links = dict(re.findall(r"(\S+) +(http://\S+)", self.output))
        assert self.links, self.output
        self.port = urlsplit(next(iter(self.links.values()))).port

    def kill(self):
        self.process.kill()
        self.process.wait()

    def path(self, grader="ada"):
        return urlsplit(self.links[grader]).path

    def request(self, method, path, body=None, headers=None):
        """The reply, with its content as `body`."""
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_SECONDS)) as connection:
            connection.request(method, path, body, {"Content-Type": "application/json"} | (headers or {}))
            reply = connection.getresponse()
            reply.body = reply.read()
            return reply

    def scores(self, grade_id="why"):
        """The manual scores of one cell in nbgrader's own column, by student."""
        return self._column("grade", "manual_score", grade_id)

    def comments(self):
        return self._column("comment", "manual_comment", "why")

    def _column(self, table, column, grade_id):
        rows = self.room.query(
            f"select a.student_id, t.{column} from {table} t join base_cell c on c.id = t.cell_id "
            "join submitted_notebook n on n.id = t.notebook_id join submitted_assignment a on a.id = n.assignment_id "
            f"where c.name = '{grade_id}' and t.{column} is not null"
        )
        return dict(rows)


class Grader:
    """Someone at a browser of their own."""

    def __init__(self, page, link):
        self.page, self.link = page, link
        page.goto(link)

    def __getitem__(self, selector):
        return self.page.locator(selector)

    def wait(self):
        """Until the marking page has the server's reply."""
        self["body[aria-busy=false]"].wait_for(state="attached")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.wait()

    def type(self, text):
        """Type without waiting for the server. A tab in the text moves to the next field."""
        for position, part in enumerate(text.split("\t")):
            if position:
                self.page.keyboard.press("Tab")
            self.page.keyboard.type(part)

    def begin(self):
        """From the home page to the first essay."""
        expect(self["a.primary"]).to_be_focused()
        self.press("Enter")
        return self

    def open(self, selector):
        """Follow a link of the home page."""
        self.page.goto(self.link)
        self[selector].press("Enter")
        self.wait()
        return self

    def reload(self):
        self.page.reload()
        self.wait()

    @property
    def student(self):
        """Whose essay is on the screen."""
        return student(int(re.search(r"Essay number (\d+)", self["#work"].inner_text())[1]))

    @property
    def ticked(self):
        return [number for number, box in enumerate(self["#items input"].all(), 1) if box.is_checked()]


@contextmanager
def grader_at(browser, link, **options):
    """A grader on their home page. It is a failure if the site's script raises an error."""
    errors = []
    with browser.new_context(**options) as context:
        context.set_default_timeout(PATIENCE_SECONDS * 1000)
        context.on("weberror", lambda failure: errors.append(failure.error))
        yield Grader(context.new_page(), link)
    assert errors == []


@contextmanager
def own_server(answer):
    """The address of a server on loopback. `answer` turns a request into a status, headers and content."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, headers, content = answer(self)
            self.send_response_only(status)
            for name, value in headers:
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        do_POST = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
