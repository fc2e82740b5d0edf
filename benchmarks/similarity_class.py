"""The classes that the similarity benchmark searches: real solutions from Refactory's data, with planted copies.

Solutions that differ only in comments, docstrings and spacing count once. The data also holds several attempts by one
student, and doesn't say whose they are. Near-duplicates therefore stay: honest answers do look alike, and dropping them
would make the search too easy. So two students may get attempts by one author, which counts as a false alarm if found.
"""

import ast
import json
import random
import re
from dataclasses import dataclass
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

from autograder.authoring.compile import compile_assignment
from autograder.commands.build import publish
from autograder.course.settings import load_course
from benchmarks.similarity_disguises import disguised, with_syntax_error

ASSIGNMENT = "hw"
WHOLE_COPIES, PARTIAL_COPIES, ANSWERS_IN_A_PARTIAL_COPY = 10, 10, 2
PLANTED = WHOLE_COPIES + PARTIAL_COPIES

Answers = dict[str, dict[str, str]]  # By student and question. A question that is left out was not answered.
Pair = frozenset[str]


@dataclass(frozen=True)
class Exercise:
    """One of Refactory's questions."""

    name: str
    setup: str
    stub: str
    solutions: list[str]


@dataclass(frozen=True)
class PlantedClass:
    """A class in which some students have copied, and the pairs that a search should find."""

    answers: Answers
    whole: set[Pair]
    partial: set[Pair]


def _bare_program(source: str) -> str:
    """A program without its comments, docstrings and spacing."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef) and ast.get_docstring(node) is not None:
            del node.body[0]
    return ast.unparse(tree)


def _distinct_solutions(folder: Path) -> list[str]:
    kept: dict[str, str] = {}
    for path in sorted(folder.glob("*.py")):
        source = path.read_text(encoding="utf-8")
        kept.setdefault(_bare_program(source), source)
    return list(kept.values())


def read_exercise(folder: Path) -> Exercise:
    """Read one of the data's `question_N` folders. The stub holds the heads of the reference's functions."""
    setup = folder / "code/global.py"
    reference = min((folder / "code/reference").glob("*.py")).read_text(encoding="utf-8")
    heads = re.findall(r"(?m)^def .*:", reference)
    return Exercise(
        name=folder.name,
        setup=setup.read_text(encoding="utf-8") if setup.exists() else "",
        stub="\n\n".join(f"{head}\n    pass" for head in heads),
        solutions=_distinct_solutions(folder / "code/correct"),
    )


def honest_class(exercises: list[Exercise], students: int, rng: random.Random) -> Answers:
    """A class in which no solution is used twice. If a question's solutions run out, the rest leave it blank."""
    answers: Answers = {f"s{number:05}": {} for number in range(students)}
    for exercise in exercises:
        count = min(students, len(exercise.solutions))
        for student, solution in zip(
            rng.sample(list(answers), count), rng.sample(exercise.solutions, count), strict=True
        ):
            answers[student][exercise.name] = solution
    return answers


def large_class(exercises: list[Exercise], students: int, rng: random.Random) -> Answers:
    """A class for timing, which reuses solutions under different disguises."""
    return {
        f"s{number:05}": disguised({exercise.name: rng.choice(exercise.solutions) for exercise in exercises}, rng)
        for number in range(students)
    }


def plant_copies(honest: Answers, rng: random.Random) -> PlantedClass:
    """The same class after some have copied from others. One copy of each kind has a syntax error in one answer."""
    questions = sorted({question for work in honest.values() for question in work})
    authors = rng.sample([student for student, work in honest.items() if len(work) == len(questions)], PLANTED)
    copiers = rng.sample([student for student in honest if student not in authors], PLANTED)
    planted = PlantedClass(dict(honest), whole=set(), partial=set())
    for author, copier in zip(authors, copiers, strict=True):
        if len(planted.whole) < WHOLE_COPIES:
            pairs, copied = planted.whole, questions
        else:
            pairs, copied = planted.partial, rng.sample(questions, ANSWERS_IN_A_PARTIAL_COPY)
        copies = disguised({question: honest[author][question] for question in copied}, rng)
        if not pairs:
            broken = rng.choice(copied)
            copies[broken] = with_syntax_error(copies[broken], rng)
        planted.answers[copier] = honest[copier] | copies
        pairs.add(frozenset((author, copier)))
    return planted


def _cell(source: str, grade_id: str, *, solution: bool) -> nbformat.NotebookNode:
    marks = {"schema_version": 3, "grade_id": grade_id, "grade": solution, "solution": solution, "task": False}
    marks |= {"locked": False, "points": 1} if solution else {"locked": True}
    return new_code_cell(source, metadata={"nbgrader": marks})


def write_course(root: Path, exercises: list[Exercise], answers: Answers) -> None:
    """Publish an assignment with one answer cell for each exercise, and hand in these answers."""
    cells = [_cell("\n".join(exercise.setup for exercise in exercises), "setup", solution=False)]
    for exercise in exercises:
        source = exercise.stub.replace("    pass", "    ### BEGIN SOLUTION\n    pass\n    ### END SOLUTION")
        cells.append(_cell(source, exercise.name, solution=True))
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = Path(ASSIGNMENT, f"{ASSIGNMENT}.ipynb")
    (root / "source" / ASSIGNMENT).mkdir(parents=True)
    (root / "nbgrader_config.py").write_text("c = get_config()\n")
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), root / "source" / notebook)
    course = load_course(root)
    publish(course, [compile_assignment(course.sources, ASSIGNMENT)])
    released = (root / "release" / notebook).read_bytes()
    for student, work in answers.items():
        book = json.loads(released)
        for cell in book["cells"]:
            cell["source"] = work.get(cell["metadata"].get("nbgrader", {}).get("grade_id"), cell["source"])
        path = root / "submitted" / student / notebook
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(book))
