import ast
import sys
from itertools import islice

import pytest

from benchmarks.peers import Peers, read_scores
from benchmarks.timing import timed
from benchmarks.workloads import loops
from benchmarks.workloads.catalogue import Workload
from benchmarks.workloads.loops_questions import EXERCISES, GROWING, REPEATING
from benchmarks.workloads.notebooks import read_notebook
from benchmarks.workloads.own_names import with_own_names

MOST_LINES = 3000


class NoEnd(Exception):
    pass


def fate(key, body, code):
    """What comes of running code on one answer: "passes", "fails", "repeats" a state for ever, or "grows"."""
    names, states = {}, []
    for exercise in EXERCISES.values():
        exec(loops.function(exercise, exercise.right[0]), names)
    exec(with_own_names(loops.function(EXERCISES[key], body), 7), names)

    def trace(frame, event, _):
        if frame.f_code.co_name != key:
            return None
        states.append((frame.f_lineno, repr(frame.f_locals)))
        if len(states) > MOST_LINES:
            raise NoEnd
        return trace

    earlier = sys.gettrace()
    sys.settrace(trace)
    try:
        exec(code, names)
    except NoEnd:
        return "repeats" if states[-1] in states[:-1] else "grows"
    except (AssertionError, IndexError):
        return "fails"
    finally:
        sys.settrace(earlier)
    return "passes"


@pytest.mark.parametrize("key", EXERCISES)
def test_right_answers_pass_and_wrong_ones_fail(key):
    exercise = EXERCISES[key]
    test = f"{exercise.visible}\n{exercise.hidden}"
    assert {fate(key, body, test) for body in exercise.right} == {"passes"}
    assert {fate(key, body, test) for body in exercise.wrong} == {"fails"}


@pytest.mark.parametrize("answer", REPEATING + GROWING)
def test_each_endless_answer_is_of_its_kind_in_the_trial_and_in_the_test(answer):
    exercise = EXERCISES[answer.exercise]
    for code in (exercise.trial, f"{exercise.visible}\n{exercise.hidden}"):
        assert fate(answer.exercise, answer.body, code) == ("grows" if answer in GROWING else "repeats")


def test_endless_answers_come_in_the_proportions_of_real_classes():
    assert len(loops.looping_students(500)) == 10
    assert sum(answer in GROWING for answer in islice(loops.endless_answers(), 31)) == 4


@pytest.mark.parametrize(
    "source",
    [
        "found = 'C'",
        "def f(x, by=2):\n    x = x + 1\n    return x * by\nfound = f(x=1, by=3)",
        "def f(n):\n    step = 2\n    def g(i):\n        return i * step\n    return [g(i) for i in range(n)]\n"
        "found = f(3)",
        "def f():\n    global found\n    found = 5\nf()",
        "class A:\n    def f(self):\n        size = 2\n        self.size = size\n        return self\n"
        "found = A().f().size",
    ],
)
def test_own_names_change_the_tree_and_not_the_result(source):
    versions = [source, with_own_names(source, 1), with_own_names(source, 2)]
    assert len({ast.dump(ast.parse(version)) for version in versions}) == 3
    results = []
    for version in versions:
        exec(version, names := {})
        results.append(names["found"])
    assert results == [results[0]] * 3


@pytest.mark.slow
def test_notebooks_carry_their_pictures_and_a_score_that_differs_from_nbgraders_is_noticed(tmp_path):
    workload = Workload("plot", tmp_path, 2)
    root = workload.course(workload.students, "ours")
    picture = read_notebook(root / "submitted/sim-00002/plot/plot.ipynb")["cells"][-1]
    assert picture["execution_count"] > 1
    assert len(picture["outputs"][0]["data"]["image/png"]) > 5000

    timed(root, "autograder", "grade", "plot")
    peers = Peers(workload, read_scores(root) | {("sim-00002", "plot", "test_0"): 0.5})
    peers.nbgrader(workload.students)
    assert peers.differences == {"sim-00002/plot/test_0: nbgrader gave 1.0, and we gave 0.5."}
