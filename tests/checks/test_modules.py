"""Checks and named mistakes on the functions and classes of a module that students complete."""

import pytest
from checks.harness import IMPORT
from parity.both import exported
from support import answer, graded, hidden, locked, notebook, run, save

pytestmark = pytest.mark.slow

MODULE = """\
class Scaler:
    def fit(self, x):
        ### BEGIN SOLUTION
        self.top = {top}
        ### END SOLUTION
        return self


def scaled(x):
    ### BEGIN SOLUTION
    return {scaled}
    ### END SOLUTION
"""
RIGHT = {"top": "max(x)", "scaled": "[item / Scaler().fit(x).top for item in x]"}
SCALER = """
@mistake("last", "The last value need not be the largest.")
class Scaler(Scaler):
    def fit(self, x):
        self.top = x[-1]
        return self
check_expression("scaling.Scaler().fit(x).top", example={"x": [4, 2]})
"""
SCALED = """
check_function("scaled([4, 2])", hidden=lambda rng: [[1, 8, 2]])
check_source("scaled", forbid=["sorted"])
"""
STUDENTS = {
    "right": ({}, [1, 1], ""),
    "mistaken": ({"top": "x[-1]"}, [0, 1], "The last value need not be the largest."),
    "twice": ({"top": "x[-1]", "scaled": "[Scaler().fit(x).top for item in x]"}, [0, 0], "put right"),
    "sorts": ({"scaled": "[item / sorted(x)[-1] for item in x]"}, [1, 0], "Your line:  return [item / sorted(x)[-1]"),
    "unnamed": ({"top": "sum(x)"}, [0, 0], "Your scaling.Scaler fails too"),
    "raises": ({"scaled": "x / 2"}, [1, 0], "Your line: return x / 2"),
}


def test_a_mistake_in_a_module_of_a_package_is_named_and_costs_once(tmp_path):
    save(tmp_path / "nbgrader_config.py", "c = get_config()")
    save(tmp_path / "source/hw/tools/__init__.py", "from .scaling import scaled")
    save(tmp_path / "source/hw/tools/scaling.py", MODULE.format(**RIGHT))
    given = locked("setup", "from tools import scaling\nfrom tools.scaling import scaled")
    tests = [graded(name, hidden(IMPORT + text)) for name, text in (("test_scaler", SCALER), ("test_scaled", SCALED))]
    apart = answer("apart", "def apart():\n    ### BEGIN SOLUTION\n    return 1\n    ### END SOLUTION")
    last = graded("test_apart", hidden(f"{IMPORT}\ncheck_function('apart()')"))
    save(tmp_path / "source/hw/hw.ipynb", notebook(given, *tests, apart, last))
    run(tmp_path, "autograder", "build")
    handed_in = (tmp_path / "release/hw/hw.ipynb").read_text().replace("raise NotImplementedError()", "return 2")
    for student, (changes, _, _) in STUDENTS.items():
        save(tmp_path / f"submitted/{student}/hw/hw.ipynb", handed_in)
        save(tmp_path / f"submitted/{student}/hw/tools/scaling.py", MODULE.format(**RIGHT | changes))
    run(tmp_path, "autograder", "grade", "hw")
    for student, result in exported(tmp_path, "hw").items():
        _, scores, words = STUDENTS[student]
        assert [cell["score"] for cell in result["cells"]] == [*scores, 0], result
        assert "Note" not in result["cells"][-1]["message"]  # That answer does not use the module.
        assert words in "\n".join(cell["message"] for cell in result["cells"])
