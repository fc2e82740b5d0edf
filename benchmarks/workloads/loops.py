"""The workload `loops`: a first-year course in plain Python, in which one student in fifty has an endless loop."""

import random
from collections.abc import Iterator
from itertools import count, cycle
from pathlib import Path
from textwrap import indent

from nbformat.v4 import new_code_cell, new_markdown_cell

from benchmarks.workloads.loops_questions import EXERCISES, GROWING, REPEATING, EndlessAnswer, Exercise
from benchmarks.workloads.notebooks import hand_in, hidden, marked_cell, write_course

ONE_IN = 50
GROWING_SHARE = 4 / 31  # Of the endless programs in the Refactory data, those that never come back to a state.
WRONG_SHARE = 0.2


def looping_students(students: int) -> range:
    """The numbers of the students who have an endless loop, spread evenly through a class."""
    return range(ONE_IN // 2, students + 1, ONE_IN)


def function(exercise: Exercise, body: str) -> str:
    """The exercise's function with this body."""
    return f"def {exercise.head}:\n{indent(body, '    ')}"


def write_source(root: Path, name: str) -> None:
    """Write the course. Each exercise has its task, an answer, a cell to try it in, and a test."""
    cells = []
    for key, exercise in EXERCISES.items():
        reference = function(exercise, f"### BEGIN SOLUTION\n{exercise.right[0]}\n### END SOLUTION")
        cells += [
            new_markdown_cell(f"## `{exercise.head}`\n\n{exercise.task}"),
            marked_cell(reference, key, solution=True),
            new_code_cell(f"# Try your function here.\n{exercise.trial}", id=f"try_{key}"),
            marked_cell(f"{exercise.visible}\n{hidden(exercise.hidden)}", f"test_{key}", points=2),
        ]
    write_course(root, name, cells)


def endless_answers() -> Iterator[EndlessAnswer]:
    """Endless answers without end, in which the growing kinds keep as near to their share as they can."""
    repeating, growing = cycle(REPEATING), cycle(GROWING)
    for so_far in count():
        is_due = round((so_far + 1) * GROWING_SHARE) > round(so_far * GROWING_SHARE)
        yield next(growing if is_due else repeating)


def submit(root: Path, name: str, students: int) -> None:
    """Hand in a class's work. Every other student tries their functions, and so does every other one who loops."""
    rng = random.Random(0)
    looping, endless = looping_students(students), endless_answers()
    for student in range(1, students + 1):
        bodies = {
            key: rng.choice(exercise.wrong if rng.random() < WRONG_SHARE else exercise.right)
            for key, exercise in EXERCISES.items()
        }
        turn = student
        if student in looping:
            answer = next(endless)
            bodies[answer.exercise] = answer.body
            turn = looping.index(student)
        sources = {key: function(EXERCISES[key], body) for key, body in bodies.items()}
        if turn % 2 == 0:
            sources |= {f"try_{key}": "# Try your function here." for key in EXERCISES}
        hand_in(root, name, student, sources)
