import base64
import io
import json
import zipfile

import pytest
from support import answer, code, graded, hidden, locked, markdown, save, task, written

from autograder.authoring.compile import compile_assignment
from autograder.authoring.leaks import leaks

BODY = "centred = v - np.sum(v) / len(v)\nreturn np.sum(centred * centred) / len(v)"
COPY = "def attempt(v):\n  centred=v-np.sum(v)/len(v)  # first try\n  return np.sum(centred*centred)/len(v)"
PICTURE = {"image/png": base64.b64encode(b"\x89PNG\xff\xfe").decode()}


def found(draft):
    course = draft.course
    return "\n".join(map(str, leaks(compile_assignment(course.sources, "hw"), course.sources)))


def printed(text):
    return [{"output_type": "stream", "name": "stdout", "text": text}]


def test_a_reformatted_copy_of_a_solution_in_a_scratch_cell_is_refused(draft):
    draft.write(code(COPY))
    assert found(draft).startswith("source/hw/one.ipynb, cell 4, line 3\n")
    assert "solution of source/hw/one.ipynb, cell 2 (spread), line 3" in found(draft)


def test_a_copy_in_another_notebook_is_refused_unless_the_answer_is_tagged_public(draft):
    draft.write(name="two", cells=[locked("given", COPY)])
    assert "two.ipynb, cell 1 (given)" in found(draft)
    cells = draft.cells()
    cells[1]["metadata"]["tags"] = ["public"]
    draft.write(cells=cells)
    assert found(draft) == ""


@pytest.mark.parametrize(
    ("secret", "shown"),
    [
        (answer("f", "def f(X, w, b):\n    return X @ w + b"), markdown("Hint: `return X @ w + b`.")),
        (answer("f", "def f(a, b):\n    return a + b"), code("def f(a, b):\n    return a + b")),
        (answer("w", "w = np.linalg.solve(X.T @ X, X.T @ y)"), code("w = np.linalg.solve(X.T @ X, X.T @ y)\nw")),
        (graded("t", hidden("assert f(41, 12) == 1234.5678")), code("assert f(41, 12) == 1234.5678")),
        (written("why", "The scaler saw the held-out rows."), markdown("Note: The scaler saw the held-out rows.")),
        (
            task("plot", "Plot it.\nBEGIN MARK SCHEME\nOne point for labelled axes with units\nEND MARK SCHEME"),
            markdown("One point for labelled axes with units"),
        ),
    ],
)
def test_each_kind_of_hidden_text_is_searched_for(draft, secret, shown):
    draft.write(secret, shown)
    assert found(draft).startswith("source/hw/one.ipynb, cell 5")


def test_common_lines_hints_and_visible_tests_raise_no_alarm(draft):
    draft.write(
        markdown("Start with `centred = v - np.sum(v) / len(v)`."),
        answer(
            "same", 'import numpy as np\ndef same(x):\n    """Return the argument, just as it came."""\n    return x'
        ),
        markdown('Write `def same(x):` with the docstring """Return the argument, just as it came."""'),
        code("import numpy as np\ndef other(x):\n    return x"),
        graded("test_same", "assert same([1, 2, 3]) == [1, 2, 3]\n" + hidden("assert same([1, 2, 3]) == [1, 2, 3]")),
        answer("counts", "table.rating.value_counts()"),
        code("plt.figure(figsize=(7, 7))\nplt.pie(table.rating.value_counts(), startangle=120)\nplt.show()"),
        written("which", "B"),
        written("unwritten", "YOUR ANSWER HERE"),
        answer("unsolved", "# YOUR CODE HERE\nraise NotImplementedError()"),
    )
    save(draft.source / "helpers.py", "import numpy as np\ndef centre(v):\n    centred = v - np.sum(v) / len(v)\n")
    save(draft.source / "README.md", "We write answers between BEGIN SOLUTION and END SOLUTION.\n")
    (draft.source / "broken.zip").write_bytes(b"PK\x03\x04 and no more")
    assert found(draft) == ""


def test_nearly_right_code_may_be_given_to_mend_but_not_left_in_a_scratch_cell(draft):
    steps = "\n".join(f"step_{n} = np.cumsum(step_{n - 1}) / len(step_{n - 1})" for n in range(1, 6))
    draft.write(locked("faulty", steps.replace("cumsum(step_4", "sum(step_4")), answer("mended", steps))
    assert found(draft) == ""
    draft.write(code(steps.replace("cumsum(step_4", "sum(step_4")), answer("mended", steps))
    assert "cell 4" in found(draft)


def test_outputs_are_cleared_and_matter_only_where_the_course_keeps_them(draft):
    cells = draft.cells(code("f()") | {"outputs": printed("\x1b[31mreturn\x1b[0m np.sum(centred * centred) / len(v)")})
    cells[0]["outputs"], cells[1]["outputs"] = printed("NumPy is ready"), printed("20.0")
    draft.write(cells=cells)
    assert found(draft) == ""
    draft.configure("c.ClearOutput.enabled = False")
    places = [line for line in found(draft).split("\n") if line.startswith("source")]
    assert places == ["source/hw/one.ipynb, cell 2 (spread)", "source/hw/one.ipynb, cell 4"]


def test_an_attachment_of_a_hidden_part_is_refused_and_a_shown_one_is_not(draft):
    text = "![](attachment:the%20question.png)\nBEGIN SOLUTION\n![](attachment:proof.png)\nEND SOLUTION"
    draft.write(written("why", text) | {"attachments": {"the question.png": PICTURE, "proof.png": PICTURE}})
    assert "cell 4 (why)\n  The attachment proof.png" in found(draft)
    assert "question" not in found(draft)


@pytest.mark.parametrize("data", [BODY, base64.b64encode(BODY.encode()).decode()])
def test_text_in_an_attachment_is_searched(draft, data):
    draft.write(markdown("[notes](attachment:notes.txt)") | {"attachments": {"notes.txt": {"text/plain": data}}})
    assert "cell 4\n  The attachment notes.txt" in found(draft)


@pytest.mark.parametrize(
    ("metadata", "cause"),
    [
        ({"widgets": {"state": {"a": {"value": BODY}}}}, "part of the solution"),
        ({"colab": {"history": ["assert spread(np.array([1.0, 5.0, 9.0, 13.0])) == 20"]}}, "part of the hidden tests"),
    ],
)
def test_notebook_metadata_is_searched(draft, metadata, cause):
    draft.write(metadata=metadata)
    assert cause in found(draft)


def test_widget_state_goes_with_the_outputs_that_it_belongs_to(draft):
    draft.write(metadata={"widgets": {"state": {"a": {"outputs": printed("The spread is 20.")}}}})
    assert found(draft) == ""
    assert b"The spread" not in compile_assignment(draft.course.sources, "hw").release["one.ipynb"]


def test_cell_metadata_is_searched(draft):
    draft.write(code("pass", original=BODY))
    assert "cell 4\n  This cell's metadata" in found(draft)


def zipped(text):
    """A zip whose first member is damaged, which must not end the search."""
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("notes.txt", "sound", zipfile.ZIP_STORED)
        archive.writestr("key.py", text)
    return content.getvalue().replace(b"sound", b"wrong")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("key.py", COPY.encode()),
        ("old/one.ipynb.bak", json.dumps({"source": BODY.splitlines(keepends=True)}, indent=1).encode()),
        ("one.html", BODY.replace("np", "<span>np</span>").replace("*", "&#42;").encode()),
        ("last-year.py", b"### BEGIN SOLUTION\nother = 1\n### END SOLUTION\n"),
        ("extras.zip", zipped(COPY)),
    ],
)
def test_a_support_file_with_an_answer_is_refused_unless_it_is_ignored(draft, name, content):
    (draft.source / name).parent.mkdir(exist_ok=True)
    (draft.source / name).write_bytes(content)
    assert found(draft).startswith(f"source/hw/{name}\n")
    draft.configure(f"c.CourseDirectory.ignore = [{name.split('/')[0]!r}]")
    assert found(draft) == ""


def test_a_stray_copy_is_refused_and_one_in_a_subfolder_is_never_released(draft):
    draft.write(name="../hw/.ipynb_checkpoints/one-checkpoint")
    draft.write(name="drafts/one")
    assert found(draft) == ""
    assert list(compile_assignment(draft.course.sources, "hw").release) == ["one.ipynb"]
    draft.write(name="one-Copy1")
    assert "stray copy of one.ipynb" in found(draft)


@pytest.mark.parametrize(("step", "place"), [("ClearHiddenTests", "3 (test_spread), line 3"), ("ClearSolutions", "2")])
def test_a_disabled_step_is_refused(draft, step, place):
    draft.configure(f"c.{step}.enabled = False")
    assert found(draft).startswith(f"source/hw/one.ipynb, cell {place}")


def test_a_disabled_step_is_refused_for_an_answer_without_markers_too(draft):
    draft.write(cells=[answer("x", "x = 42")])
    draft.configure("c.ClearSolutions.enabled = False")
    assert found(draft).startswith("source/hw/one.ipynb, cell 1 (x)")
