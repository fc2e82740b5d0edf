"""The one reader of a cell's code, and that its answers don't depend on the version of Python.

AUTOGRADER_TEST_PYTHONS lists the interpreters to compare, apart by spaces.
"""

import json
import os
import runpy
import subprocess
import sys
import time
import warnings
from pathlib import Path

import pytest

import autograder
from autograder.code.imports import does_more_than_import, possible_modules
from autograder.code.magics import without_magics, written_module
from autograder.code.names import names_of
from autograder.code.statements import needed, statements_of
from autograder.code.syntax import LONGEST_PARSED, compiles, parse

PYTHONS = os.environ.get("AUTOGRADER_TEST_PYTHONS", "").split() or [sys.executable]
SCRIPT = Path(__file__).with_name("cell_tables.py")
TABLES = runpy.run_path(str(SCRIPT))


def words(*texts):
    return [sorted(text.split()) for text in texts]


@pytest.mark.parametrize(("cell", "python"), TABLES["MAGICS"])
def test_magics_become_plain_python_on_the_same_lines(cell, python):
    assert without_magics(cell) == parse(cell).python == python
    assert compiles(cell)


@pytest.mark.parametrize(("cell", "binds", "reads", "reads_later"), TABLES["NAMES"])
def test_a_cells_names(cell, binds, reads, reads_later):
    assert TABLES["names_in_words"](cell) == words(binds, reads, reads_later)
    if statements := statements_of(cell):
        assert {name for statement in statements for name in statement.binds} - {"*"} == set(binds.split())


@pytest.mark.parametrize(("cell", "modules"), TABLES["IMPORTS"])
def test_a_cells_imports(cell, modules):
    assert possible_modules(cell) == modules.split()


@pytest.mark.parametrize("python", PYTHONS)
def test_every_python_reads_the_cells_alike_without_any_package(python):
    environment = os.environ | {"PYTHONPATH": str(Path(autograder.__file__).parents[1])}
    theirs = json.loads(subprocess.check_output([python, "-B", "-S", SCRIPT], env=environment))
    cells = TABLES["CELLS"]
    assert dict(zip(cells, theirs["cells"], strict=True)) == {cell: TABLES["reading"](cell) for cell in cells}
    for names, (_, binds, reads, reads_later, skimmed) in zip(theirs["newer"], TABLES["NEWER_NAMES"], strict=True):
        assert names == (words(binds, reads, reads_later) if theirs["version"] >= [3, 12] else words(skimmed, "", ""))


@pytest.mark.parametrize(
    ("cell", "sound"),
    [("await f()", True), ("return 1", False), ("  x = 1", False), ("What is the mean?", False), ("x = 1\0", False)],
)
def test_what_compiles(cell, sound):
    assert compiles(cell) is sound


def test_only_imports_are_told_from_other_code():
    assert not any(map(does_more_than_import, ["", "# a", "import a  # b", "from a import (\n    b,\n)"]))
    assert all(map(does_more_than_import, ["import a; assert a.b", "import a\n%run b", "import a\nassert (", "a"]))


def test_a_written_module_is_found():
    assert written_module("%%writefile lib/a.py\nx = 1\n") == ("lib/a.py", "x = 1\n")
    assert written_module("%%writefile a.txt\nx") is None


def test_a_statement_that_uses_a_magics_result_says_so():
    listing, counting = statements_of("files = !ls\nn = len(files)")
    assert (listing.needs_ipython, listing.reads, counting.needs_ipython) == (True, frozenset(), False)


def test_only_the_statements_that_give_a_name_its_value_are_needed():
    cell = "a = 0\na = []\nb = 2\ndef fill():\n    a.append(d)\nfill()\nprint(b)\nc = a"
    assert needed(statements_of(cell), ["c"]) == ([1, 3, 4, 6], {"d"})


def test_reading_warns_of_nothing():
    with warnings.catch_warnings(action="error"):
        assert compiles("x = '\\d' is 1") and names_of("y = '\\d'").binds == {"y"}


@pytest.mark.parametrize(
    "piece", ["(", "'", "'''\\", "= ", "=!", "%a\\\n", " ", "a", "a.", "-", "+a", "lambda:", "f(x)\n"]
)
def test_a_hostile_cell_is_read_quickly(piece):
    cell = "%ls\nx = 1\n" + piece * ((LONGEST_PARSED - 10) // len(piece))
    start = time.process_time()
    assert "x" in names_of(cell).binds
    assert "x" in names_of(cell * 2).binds and not compiles(cell * 2)
    assert time.process_time() - start < 2
