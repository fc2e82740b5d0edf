"""Puts a source notebook together from a master's cells."""

import inspect
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell

from autograder.code.lines import code_lines, words_in
from autograder.code.names import names_of
from autograder.course.model import SKIP
from autograder.course.private import PRIVATE
from autograder.course.setting_types import Markers
from autograder.errors import InputError
from autograder.intake.cells.otter_release import id_for
from autograder.otter.convert import assertions, literals
from autograder.otter.convert.assertions import ReferenceValue
from autograder.otter.convert.files import private_paths
from autograder.otter.convert.master import Master, MasterCell, OtterCase, OtterQuestion
from autograder.otter.convert.solutions import DEFAULT_PROMPT, code_answer, has_markers, written_answer
from autograder.words import count

_USES_OTTER = re.compile(r"^(?:import otter|grader = otter\.Notebook\(.*\)|grader\.\w+\(.*\))[ \t]*$\n?", re.MULTILINE)
_SEED_HOOK = '''def _seed(_cell):
    """Seeds each cell anew while it is graded, as Otter does."""
{body}


get_ipython().events.register("pre_run_cell", _seed)'''


def seed_hook(master: Master) -> str:
    """The code that gives every later cell the grader's seed. Empty if the master sets none."""
    variable = master.setting("seed", "variable") or master.setting("generate", "seed_variable")
    seed = master.setting("seed", "autograder_value")
    seed = master.setting("generate", "seed") if seed is None else seed
    if not isinstance(seed, int):
        return ""
    if variable:
        return _SEED_HOOK.format(body=f"    globals()[{str(variable)!r}] = {seed}")
    return _SEED_HOOK.format(body=f"    import numpy, random\n\n    numpy.random.seed({seed})\n    random.seed({seed})")


def as_released(master: Master, code: str) -> str:
    """A cell's code less any use of Otter, and with the students' seed in the place of the grader's."""
    variable, seed = master.setting("seed", "variable"), master.setting("seed", "student_value")
    if variable:
        code = re.sub(rf"(?m)^(\s*{re.escape(str(variable))}\s*=(?!=)).*", rf"\g<1> {seed}", code)
    return _USES_OTTER.sub("", code)


class SourceWriter:
    """Makes the source notebook of one master. `values` has those that only a run of the reference could tell."""

    def __init__(self, master: Master, values: Mapping[OtterCase, ReferenceValue], markers: Markers) -> None:
        self._master, self._values, self._markers = master, values, markers
        code = [one.cell.source for one in master.cells if one.cell.cell_type == "code"]
        self._names = frozenset().union(*(names_of(text).binds for text in code))
        if "*" in self._names:
            self._names |= words_in("\n".join(code))
        self._ids: set[str] = set()
        self.remarks: dict[str, list[str]] = defaultdict(list)  # For each warning, the cells that it is about.

    def notebook(self) -> Any:
        """The whole notebook, with every test that could be forged tagged `sealed`."""
        cells = []
        for part in self._master.parts:
            cells += self._question(part) if isinstance(part, OtterQuestion) else self._given(part)
        if any("same_value(" in cell.source for cell in cells):
            helper = re.sub(r" *# type:.*", "", inspect.getsource(literals.same_value)).strip()
            cells.insert(0, self._marked(new_code_cell(helper), "same_value", locked=True))
        if hook := seed_hook(self._master):
            seeding = new_code_cell(f"# This cell seeds the random numbers for grading.\n{self._hidden(hook)}")
            cells.insert(0, self._marked(seeding, "seed", grade=True, locked=True, points=0))
        metadata = {name: value for name, value in self._master.notebook.metadata.items() if name != "otter"}
        metadata["kernelspec"] = {"name": "python3", "display_name": "Python 3", "language": "python"}
        # The master's own ids stay, since students' copies of Otter's release have them.
        own, taken = {one.cell.get("id") for one in self._master.cells}, set()
        for number, cell in enumerate(cells, 1):
            if cell.get("id") not in own - {None} or cell.id in taken:
                cell.id = f"converted-{number}"
            taken.add(cell.id)
        return nbformat.from_dict({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5})

    def _given(self, given: MasterCell) -> list[Any]:
        """A cell that is no answer of any question. Code with markers is still hidden."""
        cell = self._copy(given)
        if cell.cell_type == "code" and has_markers(cell.source):
            if not self._master.setting("strip_solutions_from_all_cells") and given.block != "solution":
                self.remarks["Otter released this solution, which is in no solution block."].append(given.where)
            return [self._code_answer(cell, "answer")]
        is_otters_own = cell.cell_type == "code" and code_lines(given.cell.source) and not code_lines(cell.source)
        return [] if is_otters_own else [cell]

    def _copy(self, given: MasterCell) -> Any:
        """A cell with no outputs, and none of Otter's or nbgrader's metadata."""
        cell = nbformat.from_dict(given.cell)
        tags = [SKIP if tag == "otter_ignore" else tag for tag in cell.metadata.get("tags", [])]
        tags = [tag for tag in tags if not tag.startswith("otter_")]
        cell.metadata = {"tags": tags} if tags else {}
        if cell.cell_type == "code":
            cell.update(source=as_released(self._master, cell.source), outputs=[], execution_count=None)
        return cell

    def _code_answer(self, cell: Any, wanted_id: str) -> Any:
        cell.source = code_answer(cell.source, self._markers)
        return self._marked(cell, wanted_id, solution=True) if self._markers.solution[0] in cell.source else cell

    def _question(self, question: OtterQuestion) -> list[Any]:
        name, cells = id_for(question.name), list(self._answers_and_text(question))
        answers = [cell for cell in cells if "nbgrader" in cell.metadata]
        if question.settings.get("manual"):
            points = self._manual_points(question)
            if len(answers) == 1:
                answers[0].metadata.nbgrader.update(grade=True, points=points)
            else:  # Its work is in several cells, or in none that holds a solution.
                task = new_markdown_cell(f"*This question is marked by hand, and is worth {count(points, 'point')}.*")
                place = cells.index(answers[0]) if answers else len(cells)
                cells.insert(place, self._marked(task, f"{name}_marks", task=True, locked=True, points=points))
        elif not question.cases:
            self.remarks["This question has no tests and is not manual, so it earns nothing."].append(question.where)
        return [*cells, *self._tests(question)]

    def _manual_points(self, question: OtterQuestion) -> float:
        points = question.settings.get("points")
        if question.cases or not isinstance(points, int | float):
            why = "Its tests have all its points" if question.cases else "It has no points in the master"
            self.remarks[f"{why}, so marking this question by hand gives none until you set some."].append(
                question.where
            )
            return 0.0
        return float(points)

    def _answers_and_text(self, question: OtterQuestion) -> Iterator[Any]:
        """A question's cells. Its Markdown solutions become one answer, which is released as its Markdown prompt."""
        name = id_for(question.name)

        def texts(block: str) -> list[MasterCell]:
            prose = (one for one in question.cells if one.block == block and one.cell.cell_type != "code")
            return [one for one in prose if "otter_include" not in one.cell.metadata.get("tags", [])]

        solution, prompt = texts("solution"), texts("prompt")[-1:]
        has_written_answer = bool(solution) and bool(prompt or question.settings.get("manual"))
        for given in question.cells:
            if has_written_answer and given is (prompt or solution)[0]:
                model = "\n\n".join(one.cell.source for one in solution)
                cell = self._copy(given)
                cell.update(
                    cell_type="markdown",
                    source=written_answer(cell.source if prompt else DEFAULT_PROMPT, model, self._markers),
                )
                yield self._marked(cell, name, solution=True, grade=True, points=0.0)
            elif given in solution:
                if not has_written_answer:
                    self.remarks["This text of a solution has no place in a tested answer."].append(given.where)
            elif given.block == "solution" and given.cell.cell_type == "code":
                yield self._code_answer(self._copy(given), name)
            else:
                yield from self._given(given)

    def _tests(self, question: OtterQuestion) -> Iterator[Any]:
        """A test for each case, or one for them all if the question is all or nothing."""
        together = question.settings.get("all_or_nothing") and question.cases
        for number, cases in enumerate([question.cases] if together else [[case] for case in question.cases], 1):
            points = sum(case.points or 0.0 for case in cases)
            public, hidden = (
                [self._code_of(one) for one in cases if one.is_hidden is wanted] for wanted in (False, True)
            )
            worth = f", worth {count(round(points, 2), 'point')}" if points else ""
            parts = [*public, self._hidden("\n\n".join(hidden))] if hidden else public
            heading = f"# {'Test' if public else 'Hidden test'} of {question.name}{worth}\n"
            cell = new_code_cell(heading + "\n\n".join(parts), metadata={"tags": ["sealed"]} if points else {})
            yield self._marked(cell, f"{id_for(question.name)}_test_{number}", grade=True, locked=True, points=points)

    def _code_of(self, case: OtterCase) -> str:
        if self._master.setting("tests", "ok_format") is False:
            rewritten = assertions.from_function(case, self._names)
        else:
            rewritten = assertions.from_doctest(case, self._values.get(case), self._names)
        if rewritten is None:
            cause = "With `ok_format: false`, a test must begin with a function."
            raise InputError(
                f"{self._master.path}, {case.where}", cause, "Correct it, as `otter assign` would need you to."
            )
        for remark in rewritten.remarks:
            self.remarks[remark].append(case.where)
        code = rewritten.code
        for path in private_paths(self._master):
            code = re.sub(rf"""(["'])(?:\./)?(?={re.escape(path)}(?:/|\1))""", rf"\1{PRIVATE}/", code)
        return code

    def _hidden(self, code: str) -> str:
        begin, end = (
            marker.lstrip("# ") if marker.startswith("### ") else marker for marker in self._markers.hidden_tests
        )
        return f"### {begin}\n{code}\n### {end}"

    def _marked(self, cell: Any, wanted_id: str, **flags: Any) -> Any:
        """The cell with nbgrader's metadata, under this id or, if that is taken, the first free one like it."""
        candidates = (wanted_id, *(f"{wanted_id}_part_{number}" for number in range(2, len(self._ids) + 3)))
        grade_id = next(one for one in candidates if one not in self._ids)
        self._ids.add(grade_id)
        unset = {"grade": False, "solution": False, "locked": False, "task": False}
        cell.metadata["nbgrader"] = nbformat.from_dict({"schema_version": 3, "grade_id": grade_id, **unset, **flags})
        return cell
