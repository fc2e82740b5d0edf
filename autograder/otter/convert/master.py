"""Reads an Otter Assign master notebook: its settings, its questions and their test cases."""

import ast
import re
from pathlib import Path
from typing import Any

import nbformat
import yaml
from msgspec import Struct, field
from otter.assign import blocks, solutions, tests_manager, utils
from otter.test_files import TestCase, TestFile

from autograder.code.syntax import UNPARSABLE
from autograder.errors import InputError

MOST_MB = 200
_OLD_FORMAT = re.compile(r"```\s*\nBEGIN (?:QUESTION|ASSIGNMENT)\b")
_PLUGIN = re.compile(r"^.*# BEGIN PLUGIN(?s:.*?)# END PLUGIN[ \t]*$\n?", re.MULTILINE)
_AS_OTTER_WOULD = "Correct it, as `otter assign` would need you to."


class MasterCell(Struct, eq=False):
    """A cell that Otter would release in some form."""

    where: str
    cell: Any  # In nbformat's form, less its ignored lines.
    block: str = ""  # "question", "prompt" or "solution", or nothing outside any question.


class OtterCase(Struct, kw_only=True, eq=False):
    """One test cell."""

    where: str
    code: str  # Without its settings.
    printed: str  # What it printed when the master was saved.
    shown: str  # The value that it displayed then.
    was_run: bool
    is_hidden: bool
    points: float | None
    failure_message: str
    success_message: str


class OtterQuestion(Struct, kw_only=True):
    """A question block. Each of its cases has its points worked out."""

    where: str
    name: str
    settings: dict[str, Any]
    cells: list[MasterCell] = field(default_factory=list)
    cases: list[OtterCase] = field(default_factory=list)


class Master(Struct):
    """A master notebook, as a series of questions and the cells between them."""

    path: Path
    notebook: Any
    settings: dict[str, Any] = field(default_factory=dict)
    parts: list[MasterCell | OtterQuestion] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # A sentence on each thing that cannot be carried over.

    @property
    def questions(self) -> list[OtterQuestion]:
        """The questions, in order."""
        return [part for part in self.parts if isinstance(part, OtterQuestion)]

    @property
    def cells(self) -> list[MasterCell]:
        """All the cells but the tests, in order."""
        return [cell for part in self.parts for cell in (part.cells if isinstance(part, OtterQuestion) else [part])]

    def setting(self, *path: str) -> Any:
        """A nested setting such as ("generate", "seed"), or None."""
        value: Any = self.settings
        for name in path:
            value = value.get(name) if isinstance(value, dict) else None
        return value


def read_master(path: Path) -> Master:
    """Read a master notebook. Raises InputError, with the cell, where Otter would refuse it too."""
    master = Master(path, _read_notebook(path))
    open_blocks: list[str] = []
    for number, whole in enumerate(master.notebook.cells, 1):
        where = f"cell {number}"
        try:
            for cell in blocks.extract_all_fenced_otter_cells([whole]):
                _take_cell(master, where, cell, open_blocks)
        except (AssertionError, utils.AssignNotebookFormatException, yaml.YAMLError, ValueError, TypeError) as error:
            cause = " ".join(str(error).partition(" in [")[0].split())[:300]
            raise InputError(f"{path}, {where}", f"Otter cannot read this cell: {cause}.", _AS_OTTER_WOULD) from None
    if open_blocks:
        cause = f"Its {open_blocks[-1]} block is never closed."
        raise InputError(
            f"{path}, {master.questions[-1].where}", cause, f'Add a raw cell "# END {open_blocks[-1].upper()}".'
        )
    if not master.questions:
        raise InputError(path, *_why_no_questions(master))
    for question in master.questions:
        _share_points(path, question)
    return master


def _read_notebook(path: Path) -> Any:
    if path.suffix.lower() in (".rmd", ".qmd"):
        raise InputError(path, "This is R Markdown, and autograder runs Python notebooks only.", "Keep it in Otter.")
    if path.stat().st_size > MOST_MB * 1_000_000:
        raise InputError(path, f"This file is larger than {MOST_MB} MB.", "Clear the outputs outside its tests.")
    try:
        notebook = nbformat.convert(nbformat.reader.reads(path.read_text("utf-8-sig")), 4)
        language = str(notebook.metadata.get("kernelspec", {}).get("language", "python"))
        if not all(isinstance(cell.source, str) and cell.cell_type for cell in notebook.cells):
            raise ValueError("a cell holds no text")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, nbformat.ValidationError) as error:
        cause = f"This is not a readable notebook ({' '.join(str(error).split())[:100]})."
        raise InputError(path, cause, "Name the master notebook that you give to `otter assign`.") from None
    if not language.lower().startswith("python"):
        raise InputError(path, f"This notebook is in {language}, and autograder runs Python only.", "Keep it in Otter.")
    return notebook


def _why_no_questions(master: Master) -> tuple[str, str]:
    text = "\n".join(cell.cell.source for cell in master.cells)
    if _OLD_FORMAT.search(text):
        return "This is Otter's old master format.", "Convert it with `python -m otter.assign.v0.convert` of Otter 4."
    if "otter.Notebook(" in text:
        return "This is a notebook that `otter assign` has made.", "Name the master that it was made from."
    return (
        'This notebook has no raw cell "# BEGIN QUESTION".',
        "Name the master notebook that you give to `otter assign`.",
    )


def _take_cell(master: Master, where: str, cell: Any, open_blocks: list[str]) -> None:
    """Add a cell to the master, or follow the block that it begins or ends."""
    cell.source = cell.source.replace("\r\n", "\n")
    if utils.is_ignore_cell(cell):
        return
    if blocks.is_assignment_config_cell(cell):
        _add_settings(master, _mapping(cell.source))
        return
    for kind in blocks.BlockType:
        if blocks.is_block_boundary_cell(cell, kind, end=True):
            if open_blocks[-1:] != [kind.value]:
                raise ValueError(f"it ends a {kind.value} block, which is not the one that is open")
            open_blocks.pop()
            return
        if blocks.is_block_boundary_cell(cell, kind):
            if open_blocks != ([] if kind.value == "question" else ["question"]):
                raise ValueError(f"a {kind.value} block cannot begin here")
            open_blocks.append(kind.value)
            if kind.value == "question":
                master.parts.append(_question(master, where, _mapping(cell.source)))
            return
    if open_blocks[-1:] == ["tests"]:
        master.questions[-1].cases += _cases_in(where, cell)
        return
    cell.source = "\n".join(solutions.remove_ignored_lines(cell.source.split("\n")))
    if _PLUGIN.search(cell.source):
        master.left_out.append(f"The call of a plug-in in {where}.")
        cell.source = _PLUGIN.sub("", cell.source)
    if cell.cell_type == "code":
        solutions.replace_solutions(cell.source.split("\n"), "python")  # Raises if its markers don't pair up.
    taken = MasterCell(where, cell, open_blocks[-1] if open_blocks else "")
    (master.questions[-1].cells if open_blocks else master.parts).append(taken)


def _mapping(text: str) -> dict[str, Any]:
    settings = yaml.safe_load(text) or {}
    if not isinstance(settings, dict):
        raise ValueError("its settings are not of the form `name: value`")
    return settings


def _add_settings(master: Master, settings: dict[str, Any]) -> None:
    """Add an assignment's settings, over those of the shared file that they name."""
    if shared := settings.get("config_file"):
        path = master.path.parent / str(shared)
        if not path.is_file():
            raise ValueError(f"its config_file, {path}, does not exist")
        master.settings = _merged(master.settings, _mapping(path.read_text("utf-8-sig")))
    master.settings = _merged(master.settings, settings)


def _merged(under: Any, over: Any) -> Any:
    if isinstance(under, dict) and isinstance(over, dict):
        return under | {name: _merged(under.get(name), value) for name, value in over.items()}
    return over


def _question(master: Master, where: str, settings: dict[str, Any]) -> OtterQuestion:
    if settings.get("name") is None:
        raise ValueError("this question has no name")
    name = str(settings["name"])
    if any(other.name == name for other in master.questions):
        raise ValueError(f"an earlier question is also called {name}")
    return OtterQuestion(where=where, name=name, settings=settings)


def _cases_in(where: str, cell: Any) -> list[OtterCase]:
    """The case in a cell of a tests block, if the cell holds any code."""
    if cell.cell_type != "code":
        raise ValueError("a tests block may hold only code cells")
    lines, settings = cell.source.split("\n"), {}
    if re.match(tests_manager.BEGIN_TEST_CONFIG_REGEX, lines[0], re.IGNORECASE):
        ends = (n for n, line in enumerate(lines) if re.match(tests_manager.END_TEST_CONFIG_REGEX, line, re.IGNORECASE))
        end = next(ends, len(lines))
        lines, settings = lines[end + 1 :], _mapping("\n".join(lines[1:end]))
    elif lines[0].lstrip().startswith("#") and re.search(r"\bhidden\b", lines[0], re.IGNORECASE):
        lines, settings = lines[1:], {"hidden": True}
    code = re.sub(r"(?m)[ \t]*# IGNORE$", "", "\n".join(lines)).strip()  # In a test, Otter runs those lines.
    try:
        ast.parse(code)
    except UNPARSABLE:
        raise ValueError("this test is not plain Python") from None
    outputs = cell.get("outputs", [])
    case = OtterCase(
        where=where,
        code=code or "pass",
        printed="".join(output.get("text", "") for output in outputs if output.get("name") != "stderr"),
        shown="".join(one.data.get("text/plain", "") for one in outputs if one.output_type == "execute_result"),
        was_run=bool(outputs or cell.get("execution_count")),
        is_hidden=bool(settings.get("hidden")),
        points=settings.get("points"),
        failure_message=str(settings.get("failure_message") or ""),
        success_message=str(settings.get("success_message") or ""),
    )
    return [case]


def _share_points(path: Path, question: OtterQuestion) -> None:
    """Give each case its points by Otter's rules."""
    points = question.settings.get("points")
    if isinstance(points, dict):
        points = points.get("each", 1) * len(question.cases)
    cases = [TestCase("", "", case.is_hidden, case.points, None, None) for case in question.cases]
    try:
        for case, resolved in zip(question.cases, TestFile.resolve_test_file_points(points, cases), strict=True):
            case.points = float(resolved.points)
    except (AssertionError, ValueError, TypeError) as error:
        raise InputError(
            f"{path}, {question.where}", f"The points of {question.name} don't add up: {error}.", _AS_OTTER_WOULD
        ) from None
