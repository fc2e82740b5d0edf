"""What the reader's callers make of cells with magics and other rare syntax."""

from types import SimpleNamespace

import pytest
from support import answer, code, graded, hidden, locked, notebook

from autograder.authoring.faults import Place
from autograder.authoring.mutants import mutants
from autograder.authoring.verify import idle_assertions
from autograder.course.notebook import cells_of, make_template
from autograder.course.setting_types import Markers
from autograder.grading.bases import bases_of
from autograder.grading.seals import Seals, Trust
from autograder.inlining.keys import CellFault, inline_keys


def template_of(*cells):
    cells = cells_of(notebook(*cells))
    return make_template("hw", source=cells, registered=cells, markers=Markers(), kernelspec={})


def test_the_judge_makes_what_stands_beside_a_magics_result_but_borrows_that():
    template = template_of(
        locked("given", "files = !ls\nlimit = 3"), graded("test", "assert len(files) < limit", sealed=True)
    )
    seal = Seals(template).seal("test", after="", trust=Trust.ANSWERS)
    assert (seal.given, seal.borrowed) == ((("limit = 3", ("limit",)),), {"files"})


def test_a_check_that_needs_a_magics_result_is_refused_with_its_cell():
    check = hidden("from autograder.checks import check_function\ncheck_function('f(files)')")
    cells = cells_of(notebook(code("files = !ls"), answer("f", "def f(x):\n    return x"), graded("test", check)))
    with pytest.raises(CellFault, match="An example uses files") as refused:
        inline_keys(cells, Markers(), "hw.ipynb")
    assert refused.value.position == 2


@pytest.mark.parametrize(("magic", "faults"), [("%matplotlib inline", 1), ("%%bash", 0)])
def test_a_line_magic_does_not_hide_a_check_that_cannot_fail(magic, faults):
    test = graded("test", f"{magic}\na < b\nc")
    cells = cells_of(notebook(test))
    source = SimpleNamespace(cells=cells, places={cells[0].cell_id: Place("hw.ipynb", 1)})
    assignment = SimpleNamespace(notebooks=[template_of(test)])
    assert len(list(idle_assertions(SimpleNamespace(assignment=assignment, sources={"hw": source})))) == faults


def test_mutants_leave_lines_with_magics_alone():
    assert {mutant.line for mutant in mutants("%time a = b + 1\nc = !ls\nd = (a\n     % b)", Markers())} == {3}


@pytest.mark.parametrize(
    ("added", "counts"),
    [
        ("k = 1", True),
        ("%matplotlib inline\n%time k = 1", True),
        ("%%writefile a.py\nk = 1", True),
        ("k = (7\n     % 2)", True),
        ("%ls\nk = (7\n     % 2)", True),
        ("k = 1\nfiles = !ls", True),
        ("k = 1\nlen?", True),
        ("k = 1\ndef f(a, a): pass", True),
        ("[k := v for v in (1, 2)]", True),
        ("j = k", False),
        ("[k for k in (1, 2)]", False),
    ],
)
def test_an_added_cell_goes_into_a_basis_if_it_sets_a_name_that_the_answer_uses(added, counts):
    template = template_of(answer("x", "x = k"))
    with_added = cells_of(notebook(code(added), answer("x", "x = k")))
    assert (bases_of(template, with_added, {}) != bases_of(template, template.cells, {})) is counts
