"""Writes tests/upgrade/format_1/: a small course that release 0.1 built, imported, graded and marked.

    PYTHONPATH=tests python tests/upgrade/write_format_1.py PATH/TO/THE/OLD/autograder

The students are made up. `export.json` is what that release exported at the end.
"""

import json
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path

from nbgrader.api import Gradebook
from support import answer, cell_named, graded, hidden, notebook, save, written

FIXTURE = Path(__file__).parent / "format_1"
CHECKED = """from autograder.checks import check_function, mistake
@mistake("squared", "This squares. What does doubling do?")
def double(x):
    return x * x
check_function("double(3)", hidden=lambda rng: [5, -7], hint="Try it by hand.")"""
CHOSEN = 'from autograder.checks import check_choice\ncheck_choice("pick", why={"b": "B: is too small."})'
VISIBLE = "assert half(4) == 2, 'Half of 4 is 2.\\nHint: divide.'"


def solution(head: str, body: str) -> str:
    indent = "    " if head else ""
    return f"{head}\n{indent}### BEGIN SOLUTION\n{indent}{body}\n{indent}### END SOLUTION".strip()


SUMS = [
    answer("double", solution("def double(x):", "return 2 * x")),
    graded("test_double", hidden(CHECKED), 2, sealed=True),
    answer("half", solution("def half(x):", "return x / 2")),
    graded("test_half", f"{VISIBLE}\n{hidden('assert half(-3) == -1.5')}", 1),
    answer("pick", solution("", "pick = 'a'")),
    graded("test_pick", hidden(CHOSEN), 1, sealed=True),
    written("why", "Because.", 3),
    written("how", "Like so.", 3),
]
RIGHT = {"double": "def double(x):\n    return x + x", "half": "def half(x):\n    return x / 2", "pick": "pick = 'a'"}
WORDS = {"why": "It adds up.", "how": "By adding."}
CLASS = {
    "11": RIGHT | WORDS,
    "12": WORDS | {"double": "double = lambda x: x * x", "half": "half = lambda x: x", "pick": "pick = 'b'"},
    "13": RIGHT | WORDS | {"double": "double = lambda x: x + 1", "half": "def half(x):\n    return x.half"},
    "14": {},
}


def write_course(root: Path, program: str) -> str:
    def old(*arguments: str) -> str:
        return subprocess.run([program, *arguments], cwd=root, check=True, stdout=subprocess.PIPE, text=True).stdout

    def build(*cells: dict) -> None:
        save(root / "source/hw/sums.ipynb", notebook(*cells))
        old("build", "hw")

    def hand_in(work: dict[str, dict[str, str]], number: int) -> None:
        with zipfile.ZipFile(root / "download.zip", "w") as download:
            for student, answers in work.items():
                book = json.loads((root / "release/hw/sums.ipynb").read_text())
                for name, source in answers.items():
                    cell_named(book, name)["source"] = source
                late, title = ("LATE_", "My sums") if student == "12" else ("", "sums")
                download.writestr(f"student_{late}{student}_{number}{student}_{title}.ipynb", json.dumps(book))
        old("import", "hw", "download.zip")
        old("grade", "hw")
        (root / "download.zip").unlink()

    old("init", ".")
    shutil.rmtree(root / "source")
    build(*SUMS, written("bonus", "More.", 1))
    hand_in(CLASS, 100)
    with Gradebook(f"sqlite:///{root}/gradebook.db") as book:
        marks = [(student, name, 2.5) for student in ("11", "12", "13") for name in WORDS]
        for student, name, score in [*marks, ("11", "bonus", 1), ("12", "test_half", 0.5)]:
            grade = book.find_grade(name, "sums", "hw", student)
            grade.manual_score, grade.needs_manual_grade = score, False
        book.find_comment("why", "sums", "hw", "11").manual_comment = "Say what adds up."
        book.find_comment("double", "sums", "hw", "12").manual_comment = "This squares."
        book.db.commit()
    build(*SUMS)  # Shelves the mark of `bonus`.
    hand_in({"13": CLASS["13"] | {"why": "It really adds up."}}, 200)  # Reopens that student's marks.
    return old("export", "hw", "--format", "json")


def main(program: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        exported = write_course(root, program)
        shutil.rmtree(FIXTURE, ignore_errors=True)
        left_out = shutil.ignore_patterns("gradebook.db", ".gitignore", "*.lock", "__pycache__", "earlier")
        shutil.copytree(root, FIXTURE / "course", ignore=left_out)
        for path in FIXTURE.glob("course/autograded/*/hw/*.ipynb"):  # Tracebacks name the installation's folder.
            text = re.sub(r'(?<=File \\")/[^"]*?/(?=autograder/)', "", path.read_text())
            path.unlink()
            save(path, text)
        with closing(sqlite3.connect(root / "gradebook.db")) as database:
            save(FIXTURE / "gradebook.sql", "\n".join(database.iterdump()) + "\n")
    save(FIXTURE / "export.json", exported)


if __name__ == "__main__":
    main(sys.argv[1])
