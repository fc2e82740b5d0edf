from pathlib import Path

import pytest

from autograder.authoring.faults import Place
from autograder.authoring.markers import marker_fault, unmarked
from autograder.course.setting_types import Markers

PLACE = Place(Path("one.ipynb"), 3, "fit")


def fault(text, markers=None):
    return str(marker_fault(text, markers or Markers(), PLACE) or "")


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("### BEGIN HIDDEN TEST", "BEGIN HIDDEN TESTS"),
        ("### END HIDDEN TEST", "END HIDDEN TESTS"),
        ("### BEGIN HIDEN TESTS (edge cases)", "BEGIN HIDDEN TESTS"),
        ("### BEGIN HIDDEN", "BEGIN HIDDEN TESTS"),
        ("### BEGIN_HIDDEN_TESTS", "BEGIN HIDDEN TESTS"),
        ("### HIDDEN TESTS BEGIN", "BEGIN HIDDEN TESTS"),
        ("# Begin Hidden Tests", "BEGIN HIDDEN TESTS"),
        ("# begin hidden test", "BEGIN HIDDEN TESTS"),
        ("### Start hidden tests", "BEGIN HIDDEN TESTS"),
        ("    ### begin solution", "BEGIN SOLUTION"),
        ("### BEGIN Solution", "BEGIN SOLUTION"),
        ("### Begin solution here", "BEGIN SOLUTION"),
        ("### BEGIN  SOLUTION", "BEGIN SOLUTION"),
        ("### BEGIN\tSOLUTION", "BEGIN SOLUTION"),
        ("### BEGIN\xa0SOLUTION", "BEGIN SOLUTION"),
        ("### BEGIN SOLU\u200bTION", "BEGIN SOLUTION"),
        ("### BEGINSOLUTION", "BEGIN SOLUTION"),
        ("### BEGN SOLUTION", "BEGIN SOLUTION"),
        ("### BEING SOLUTION", "BEGIN SOLUTION"),
        ("### BEGIN SOLUTOIN", "BEGIN SOLUTION"),
        ("### BEGIN S0LUTION", "BEGIN SOLUTION"),
        ("### START SOLUTION", "BEGIN SOLUTION"),
        ("### END OF SOLUTION", "END SOLUTION"),
        ("### EDN SOLUTION", "END SOLUTION"),
        ("x = 1  # end solution", "END SOLUTION"),
        ("<!-- begin solution -->", "BEGIN SOLUTION"),
        ("=== BEGIN MARKING SCHEME ===", "BEGIN MARK SCHEME"),
        ("=== end markscheme ===", "END MARK SCHEME"),
    ],
)
def test_a_near_miss_is_refused_with_its_line_and_the_right_spelling(line, meant):
    message = fault(f"first\n{line}\nlast")
    assert "one.ipynb, cell 3 (fit), line 2" in message
    assert f'Write "{meant}"' in message


@pytest.mark.parametrize(
    "line",
    [
        "## Solution",
        "### HIDDEN TESTS",
        "# Hidden tests follow, and begin with an empty list.",
        "Begin your solution by sorting the list.",
        "# begin solution of the system by elimination",
        "# Find solution",
        "# send solution",
        "## 2nd solution",
        "### BAD SOLUTION",
        "### PROBLEM AND SOLUTION",
        "# start solution",
        "### BEGIN TESTS",
        "# end hidden state",
        "### BEGIN EVOLUTION",
        "### END RESOLUTION",
        "end_solution = solve(a, b)",
        "    begin_solution()",
        "end = solution",
        "    end, solution",
        "end(solutions[0])",
        "At the end, solutions are published.",
        "",
    ],
)
def test_prose_and_code_raise_no_alarm(line):
    assert fault(line) == ""


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("a\n### BEGIN SOLUTION\nb", 2, "never closed"),
        ("a\nb\n### END SOLUTION", 3, "never began"),
        ("# BEGIN HIDDEN TESTS\n# END HIDDEN TESTS\nb\n# END HIDDEN TESTS", 4, "never began"),
        ("# BEGIN SOLUTION\n# BEGIN SOLUTION\n# END SOLUTION\n# END SOLUTION", 2, "begins inside"),
        ("# BEGIN SOLUTION\nBEGIN MARK SCHEME\n# END SOLUTION\nEND MARK SCHEME", 3, "still open"),
        ("# BEGIN SOLUTION\na\n# END HIDDEN TESTS", 3, "never began"),
    ],
)
def test_markers_that_do_not_pair_are_refused(text, line, cause):
    assert f"line {line}\n" in fault(text)
    assert cause in fault(text)


def test_a_marking_guide_may_lie_inside_a_solution_and_stays_out_of_the_worked_answer():
    text = "BEGIN SOLUTION\nIt overfits.\nBEGIN MARK SCHEME\n1 for that\nEND MARK SCHEME\nEND SOLUTION"
    assert fault(text) == ""
    assert unmarked(text, Markers()) == "It overfits."


def test_code_on_a_marker_line_stays_in_the_worked_answer():
    assert unmarked("a = 1  ### BEGIN SOLUTION\nb = 2\n### END SOLUTION", Markers()) == "a = 1\nb = 2"


def test_in_a_course_with_its_own_markers_the_usual_ones_hide_nothing():
    own = Markers(solution=("<answer>", "</answer>"))
    assert fault("# <answer>\nx = 1\n# </answer>\n# Answer", own) == ""
    assert 'Write "<answer>"' in fault("# <Answer>\nx = 1\n# </Answer>", own)
    assert 'Write "<answer>"' in fault("### BEGIN SOLUTION\nx = 1\n### END SOLUTION", own)
