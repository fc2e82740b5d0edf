"""Runs a master's solution, to learn the values that its saved outputs do not spell out."""

import inspect
from contextlib import suppress

import msgspec

from autograder.course.model import Assignment, Cell, Files, Template
from autograder.course.private import PRIVATE
from autograder.course.setting_types import RunSettings
from autograder.grading.grader import Grader
from autograder.otter.convert import literals
from autograder.otter.convert.assertions import ReferenceValue, expression_to_run
from autograder.otter.convert.master import Master, OtterCase, OtterQuestion
from autograder.otter.convert.notebook import as_released, seed_hook


def reference_values(master: Master, files: Files, running: RunSettings) -> dict[OtterCase, ReferenceValue]:
    """The value of each doctest that needs a run. One that fails here is left out."""
    cases = [case for question in master.questions for case in question.cases]
    wanted = {case: parts for case in cases if (parts := expression_to_run(case))}
    if not wanted or master.setting("tests", "ok_format") is False:
        return {}
    sources = [f"from typing import Any\n{inspect.getsource(literals.print_value)}", seed_hook(master)]
    asking: dict[int, OtterCase] = {}  # By the position of the cell that prints its value.
    for part in master.parts:
        cells, cases = (part.cells, part.cases) if isinstance(part, OtterQuestion) else ([part], [])
        sources += [as_released(master, one.cell.source) for one in cells if one.cell.cell_type == "code"]
        for case in filter(wanted.__contains__, cases):
            asking[len(sources)] = case
            sources.append(f"print_value(*{wanted[case]!r}, globals())")
    template = Template(name="master", cells=tuple(Cell(kind="code", source=text) for text in sources), reference={})
    as_in_otter = {path.removeprefix(f"{PRIVATE}/"): content for path, content in files.items()}
    with Grader(
        Assignment(name="master", notebooks=(template,), files=as_in_otter), running, jobs=1, sandbox=None
    ) as grader:
        ran = grader.reference.notebooks[0].cells
    values = {}
    for position, case in asking.items():
        printed = "".join(output["text"] for output in ran[position].outputs if output.get("name") == "stdout")
        with suppress(msgspec.MsgspecError):
            values[case] = msgspec.json.decode(printed, type=ReferenceValue)
    return values
