"""Times the commands that work on a graded class, at each size of class."""

import html
import json
import re
import shutil
import time
from collections.abc import Iterator
from urllib.request import ProxyHandler, Request, build_opener
from uuid import uuid4

from benchmarks.commands.bench import Bench, Row
from benchmarks.marking_server import served
from benchmarks.timing import timed

TERM_ASSIGNMENTS = 4


def first_run(command: str, bench: Bench) -> Iterator[Row]:
    """Time the first run of a command after grading. For `grade`, that is a run with nothing to do."""
    for graded in map(bench.graded, bench.sizes):
        what = "`grade` with nothing changed" if command == "grade" else f"`{command}`"
        yield graded.row(what, timed(graded.root, "autograder", command, bench.name))


def mark(bench: Bench) -> Iterator[Row]:
    """Time `mark` until it prints its links, and from then until it has served its home page and a first answer."""
    for graded in map(bench.graded, bench.sizes):
        started = time.perf_counter()
        with served(graded.root, bench.name) as (_, links):
            printed = time.perf_counter()
            _fetch_first_answer(links[0])
            answered = time.perf_counter()
        yield graded.row("`mark` prints its links", printed - started)
        yield graded.row("It then serves the first answer", answered - printed)


def _fetch_first_answer(link: str) -> None:
    """Ask the site what a browser asks for a grader who opens the first question with something to mark."""
    opener = build_opener(ProxyHandler({}))  # The site is on this machine, where a proxy would not find it.
    with opener.open(link) as home:
        questions = re.findall(r'href="mark\?question=([^"]+)"', home.read().decode())
    for question in questions:
        body = json.dumps({"tab": uuid4().hex, "question": html.unescape(question)}).encode()
        with opener.open(Request(f"{link}do/open", body, {"Content-Type": "application/json"})) as screen:
            if json.load(screen)["answer"]:
                return
    raise SystemExit("Nobody in this class has an answer to mark. Ask for more students.")


def term(bench: Bench) -> Iterator[Row]:
    """Time the export of a term's table, in which every assignment is a copy of the workload's."""
    copies = [f"{bench.name}_{number}" for number in range(2, TERM_ASSIGNMENTS + 1)]
    for graded in map(bench.graded, bench.sizes):
        root = shutil.copytree(graded.root, bench.new_folder() / "term")
        for folder in [root / "source", *(root / "submitted").iterdir()]:
            for copy in copies:
                shutil.copytree(folder / bench.name, folder / copy)
        timed(root, "autograder", "build", *copies)
        grading = graded.seconds + sum(timed(root, "autograder", "grade", copy) for copy in copies)
        seconds = timed(root, "autograder", "export")
        yield graded._replace(seconds=grading).row(f"`export` of a term of {TERM_ASSIGNMENTS} assignments", seconds)
