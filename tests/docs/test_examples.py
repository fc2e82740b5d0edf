"""The tutorial and the examples of the checks page do what they say."""

import json
import re
import subprocess
from html import unescape

import pytest
from checks.harness import failure, judge, release, student
from support import REPOSITORY, answer, graded, run


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (REPOSITORY / "docs" / page).read_text(), re.DOTALL | re.MULTILINE)


def block_with(page, language, text):
    return next(block for block in blocks(page, language) if text in block)


def without_times(output):
    return re.sub(r"in [\d.]+ s", "in some seconds", output)


def without_blank_lines(source):
    return [line for line in source.splitlines() if line]


@pytest.mark.slow
def test_the_tutorial_goes_from_an_empty_folder_to_exported_grades(tmp_path):
    steps = "".join(blocks("tutorial.md", "sh"))
    assert steps.startswith("autograder init ")
    done = subprocess.run(["bash", "-ec", steps], cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    message = block_with("tutorial.md", "text", "Hint:")
    for output in blocks("tutorial.md", "text"):
        if output != message:
            assert without_times(output) in without_times(done.stdout)

    course = tmp_path / "stats101"
    assert 'course_id = "stats101"' in (course / "nbgrader_config.py").read_text()
    cells_of_script = json.loads((course / "source/lab1/spread.ipynb").read_text())["cells"]
    for cell, typed in zip(cells_of_script, blocks("tutorial.md", "python"), strict=True):
        assert without_blank_lines("".join(cell["source"])) == without_blank_lines(typed)

    export = json.loads(run(course, "autograder", "export", "lab1", "--format", "json").stdout)
    test = export["submissions"][0]["cells"][-1]
    assert (test["score"], test["mistakes"], test["message"]) == (0, ["population"], message.strip())
    page = unescape((course / "feedback/ada/lab1/spread.html").read_text())
    assert "What do you divide by for a sample?" in page
    assert "ddof" not in page + (course / "release/lab1/spread.ipynb").read_text()


def test_the_first_example_of_the_checks_page_gives_its_message():
    reference, test, *_ = blocks("checks.md", "python")
    cells = release(answer("mse", reference), graded("test_mse", test))
    assert failure(cells[-1], student("mse = lambda r: r @ r")).message == blocks("checks.md", "text")[0].strip()


@pytest.mark.parametrize(("name", "right", "wrong"), [("best_split", "'b'", "'a'"), ("slope", "2.0", "0.5")])
def test_the_examples_of_a_choice_and_a_value_give_their_messages(name, right, wrong):
    failed = judge(f"{name} = {right}", block_with("checks.md", "python", name), f"{name} = {wrong}")
    assert failed.message == block_with("checks.md", "text", name).strip()


@pytest.mark.parametrize(
    ("name", "right"),
    [
        ("predict", "def predict(x, w, b):\n    return w * x + b"),
        ("derivative", "def derivative(f, x):\n    return (f(x + 1e-4) - f(x - 1e-4)) / 2e-4"),
    ],
)
def test_the_examples_of_check_function_tell_right_from_wrong(name, right):
    test = block_with("checks.md", "python", f'"{name}(')
    assert judge(right, test, right) is None
    assert judge(right, test, f"{right} + 1") is not None


@pytest.mark.parametrize(
    ("reference", "result", "is_same"),
    [
        ("0.5", "np.float32(0.5)", True),
        ("0.5", "np.array(0.5)", True),
        ("0.5", "Fraction(1, 2)", True),
        ("0.5", "np.array([[0.5]])", False),
        ("np.array([1, 2])", "[1, 2]", True),
        ("np.array([1, 2])", "(1, 2)", True),
        ("np.array([1, 2])", 'pd.Series([1, 2], index=["a", "b"])', True),
        ("pd.Series([1, 2])", "np.array([1, 2])", False),
    ],
)
def test_the_table_of_results_that_count_as_the_same_is_right(reference, result, is_same):
    page = (REPOSITORY / "docs/checks.md").read_text()
    verdict = re.search(rf"(?m)^\| `{re.escape(reference)}` \|[^|]*`{re.escape(result)}`[^|]*\| (Yes|No)", page)[1]
    assert (verdict == "Yes") == is_same
    function = "import pandas as pd\nfrom fractions import Fraction\ndef f():\n    return "
    assert (judge(function + reference, 'check_function("f()")', function + result) is None) == is_same
