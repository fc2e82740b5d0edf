import json
import shutil
from importlib.resources import files

import nbformat
import pytest
from support import (
    answer,
    cell_named,
    code,
    graded,
    hidden,
    locked,
    markdown,
    marks,
    notebook,
    run,
    save,
    task,
    written,
)

from autograder.authoring.compile import compile_assignment
from autograder.disk.folders import read_folder
from autograder.errors import InputError

CHECKED = """from autograder.checks import check_function
check_function("spread(np.ones(2))", hidden=lambda rng: [rng.normal(size=4)])"""


def refusal(draft):
    with pytest.raises(InputError) as raised:
        compile_assignment(draft.course.sources, "hw")
    return str(raised.value)


def text_of(content, grade_id):
    return "".join(cell_named(json.loads(content), grade_id)["source"])


def test_the_release_is_stock_nbgraders_under_the_courses_own_settings(draft, monkeypatch):
    save(draft.root / "source/header.ipynb", notebook(markdown("Name:") | {"id": "head"}))
    save(draft.root / "source/footer.ipynb", notebook(locked("bye", "print('bye')") | {"id": "foot"}))
    save(draft.source / "data/table.csv", "1,2\n")
    shutil.copy(files("nbgrader") / "docs/source/user_guide/autotests.yml", draft.root)
    draft.configure(
        "c.IncludeHeaderFooter.header = 'source/header.ipynb'",
        "c.IncludeHeaderFooter.footer = 'source/footer.ipynb'",
        "c.ClearSolutions.code_stub = {'python': '...'}",
        "c.ClearSolutions.text_stub = 'Écrivez ici'",
        "c.ClearSolutions.begin_solution_delimeter = 'DÉBUT'",
        "c.ClearSolutions.end_solution_delimeter = 'FIN'",
    )
    draft.write(
        written("why", "Because."),
        task("plot", "Plot it.\nBEGIN MARK SCHEME\nAxes.\nEND MARK SCHEME"),
        code("open('scribble.txt', 'w').close()"),
        solution="def spread(v):\n    # DÉBUT\n    return len(v)\n    # FIN",
        test="### AUTOTEST spread([1])\n" + hidden("### HASHED AUTOTEST spread([1, 2])"),
    )
    before = draft.snapshot()
    with monkeypatch.context() as unactivated:
        unactivated.setenv("PATH", "/usr/bin:/bin")
        compiled = compile_assignment(draft.course.sources, "hw")
    assert draft.snapshot() == before
    run(draft.root, "nbgrader", "generate_assignment", "hw")
    stock, ours = read_folder(draft.root / "release/hw"), dict(compiled.release)
    book = json.loads(ours.pop("one.ipynb"))
    assert book["metadata"].pop("autograder") == {"cells": ["setup", "spread", "test_spread", "why", "plot", "bye"]}
    assert book == json.loads(stock.pop("one.ipynb"))
    assert ours == stock != {}
    assert "sha1(" in compiled.assignment.notebooks[0].cells[3].source


def test_a_worked_notebook_has_the_answers_and_nothing_else_that_is_hidden(draft):
    draft.write(written("why", "Because.\nBEGIN MARK SCHEME\nAny reason.\nEND MARK SCHEME"))
    worked = compile_assignment(draft.course.sources, "hw").solutions["one.ipynb"]
    assert text_of(worked, "spread").startswith("def spread(v):\n    centred = v")
    assert text_of(worked, "why") == "Because."
    assert not [word for word in (b"BEGIN", b"13.0", b"Any reason") if word in worked]


@pytest.mark.parametrize("minor", [2, 5])
def test_missing_and_repeated_cell_ids_and_line_endings_change_no_byte_between_runs(draft, minor):
    book = notebook(*draft.cells(markdown("a\nb"), markdown("c"))) | {"nbformat_minor": minor}
    del book["cells"][0]["id"]
    book["cells"][3]["id"] = book["cells"][4]["id"]
    save(draft.source / "one.ipynb", book)
    first = compile_assignment(draft.course.sources, "hw")
    for cell in book["cells"]:
        cell["source"] = cell["source"].replace("\n", "\r\n")
    save(draft.source / "one.ipynb", book)
    second = compile_assignment(draft.course.sources, "hw")
    assert (first.release, first.solutions) == (second.release, second.solutions)
    assert list(nbformat.validator.iter_validate(json.loads(first.release["one.ipynb"]))) == []


def test_a_courses_own_steps_run_and_keys_are_inlined_though_its_list_omits_them(draft):
    plugin = "from nbgrader.preprocessors import NbGraderPreprocessor\nclass Sign(NbGraderPreprocessor):\n"
    plugin += (
        "    def preprocess(self, nb, resources):\n        nb.metadata.signed = True\n        return nb, resources\n"
    )
    save(draft.root / "signing_step.py", plugin)
    draft.configure("c.GenerateAssignment.preprocessors.append('signing_step.Sign')")
    draft.write(test=hidden(CHECKED))
    compiled = compile_assignment(draft.course.sources, "hw")
    assert json.loads(compiled.release["one.ipynb"])["metadata"]["signed"]
    assert "centred" in compiled.assignment.notebooks[0].cells[2].source
    assert b"centred" not in compiled.release["one.ipynb"]


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        (answer("spread", "x = 1"), "also that of source/hw/one.ipynb, cell 2"),
        (answer("two words", "x = 1"), "grade_id"),
        (graded("t", "pass", -1), "points"),
        (graded("t", "pass", "many"), "points"),
        (code("pass", nbgrader=marks("t", grade=True)), "does not have points"),
        (code("pass", nbgrader=marks("", solution=True)), "grade_id is empty"),
        (code("pass", nbgrader=marks("t", schema_version=1)), "nbgrader update"),
        (code("pass", nbgrader=marks("t", schema_version=9)), "newer nbgrader"),
        (markdown("x", nbgrader=marks("t", solution=True)), "not marked as a grade cell"),
        (markdown("x", nbgrader=marks("t", locked=True)) | {"cell_type": "raw"}, "raw cell"),
        (code("x", nbgrader=marks("t", grade=True, points=1), tags=["seald"]), "would run unsealed"),
        (code("x = 1\n### BEGIN SOLUTION\n### END SOLUTION"), "line 2\n  A solution region belongs in an answer cell"),
        (locked("t", hidden("pass")), "belongs in a test cell"),
        (graded("t", "### BEGIN HIDDEN TEST\npass\n### END HIDDEN TEST"), "line 1"),
        (graded("t", hidden(CHECKED.replace("spread", "sprad"))), "Did you mean spread?"),
    ],
)
def test_a_faulty_cell_is_named_by_its_number_in_its_own_file(draft, cell, cause):
    save(draft.root / "source/header.ipynb", notebook(markdown("Name:")))
    draft.configure("c.IncludeHeaderFooter.header = 'source/header.ipynb'")
    draft.write(cell)
    assert refusal(draft).startswith("source/hw/one.ipynb, cell 4")
    assert cause in refusal(draft)


def test_the_faults_of_every_notebook_are_listed_at_once(draft):
    draft.write(code("### END SOLUTION"), code("### begin solution"))
    save(draft.source / "two.ipynb", '{"cells": [')
    assert [line.removeprefix("error: ") for line in refusal(draft).split("\n") if not line.startswith(" ")] == [
        "source/hw/one.ipynb, cell 4, line 1",
        "source/hw/one.ipynb, cell 5, line 1",
        "source/hw/two.ipynb",
    ]


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("c.GenerateAssignment.preprocessors = ['no.such.Step']", "nbgrader_config.py"),
        ("c.ClearSolutions.text_stub = 3", "text_stub"),
        ("c.ClearSolutions.code_stub = {'R': ''}", "ClearSolutions step failed"),
        ("c.IncludeHeaderFooter.header = 'source/none.ipynb'", "source/none.ipynb"),
    ],
)
def test_a_bad_setting_is_named(draft, setting, cause):
    draft.configure(setting)
    assert cause in refusal(draft)


def test_a_reference_that_raises_under_autotest_is_named_by_its_cell(draft):
    shutil.copy(files("nbgrader") / "docs/source/user_guide/autotests.yml", draft.root)
    draft.write(solution="1 / 0", test="### AUTOTEST spread([1])")
    assert refusal(draft).startswith("source/hw/one.ipynb, cell 2 (spread)\n")
    assert "ZeroDivisionError: division by zero" in refusal(draft)
