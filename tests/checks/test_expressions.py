"""`check_expression`, mistakes in classes, and what a build says of a check that cannot work."""

import pytest
from checks.harness import IMPORT, failure, judge, question, release, student
from support import answer, graded, hidden, notebook

from autograder.course.notebook import cells_of
from autograder.course.questions import find_questions
from autograder.errors import InputError

MEAN = """
class Mean:
    def fit(self, y):
        self.centre = np.mean(y)
        return self

    def predict(self, n):
        return np.full(n, self.centre)
"""
TEST = """
@mistake("median", "That is the median.")
class Mean(Mean):
    def fit(self, y):
        self.centre = np.median(y)
        return self

check_expression(
    "Mean().fit(y).predict(n)", example={"y": [1, 2, 6], "n": 2}, hidden=lambda rng: [{"y": [7001, 7002, 9]}]
)
"""
MEDIAN = MEAN.replace("np.mean", "np.median")


def test_a_class_passes_whatever_it_calls_its_attributes():
    assert judge(MEAN, TEST, MEAN.replace("centre", "mu_"), "y = n = list = None") is None


def test_a_mistake_in_one_method_is_named_with_the_example():
    failed = judge(MEAN, TEST, MEDIAN)
    assert failed.mistakes == ("median",)
    assert failed.diagnosis.called == "Mean().fit(y).predict(n)\nwith y = [1, 2, 6]\nwith n = 2"
    assert (failed.diagnosis.returned, failed.diagnosis.expected) == ("[2.0, 2.0]", "[3.0, 3.0]")


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (MEAN.replace("return self\n", "pass\n"), "fit returned None, so .predict cannot follow it."),
        (MEAN.replace("def predict", "def forecast"), "Your Mean has no method or attribute called predict."),
        (MEAN.replace("self.centre = ", "centre = "), "Mean raised AttributeError."),
        (MEAN.replace("class Mean", "class Average"), "Mean is not defined."),
        (MEAN.replace("        return self\n", "        y.clear()\n        return self\n"), "changed its argument y"),
    ],
)
def test_the_fault_of_a_class_is_named(code, words):
    assert words in judge(MEAN, TEST, code).message


def test_without_an_example_neither_the_expression_nor_a_value_is_shown():
    failed = judge(MEAN, "check_expression('Mean().fit([7001, 7005, 7006]).predict(1)')", MEDIAN)
    assert failed.message == "On a hidden input, Mean returned a wrong value."


def test_given_data_is_the_instructors_and_a_name_that_the_expression_lacks_stays_with_the_test():
    test = """
    data = [3, 9]
    check_expression("top(data)", hidden=[{"right": 9}], valid=lambda result, right: result == right)
    """
    assert judge("top = max", test, "top = max", "data = [1]") is None
    assert judge("top = max", test, "top = lambda items: 1", "data = [1]")


def test_arguments_keep_their_links_to_each_other():
    test = """
    class Counter:
        def __init__(self, box):
            self.box = box
    box = [0]
    check_expression("bump(counter); box", example={"box": box, "counter": Counter(box)}, may_change_arguments=True)
    """
    right = "def bump(counter):\n    counter.box[0] += 1"
    assert judge(right, test, right) is None
    assert judge(right, test, "def bump(counter): pass").diagnosis.expected == "[1]"


@pytest.mark.parametrize(
    "later",
    [
        "class Shifted(Mean):\n    def predict(self, n):\n        return super().predict(n) + SHIFT",
        "class Shifted:\n    def fit(self, y):\n        self.inner = Mean().fit(y)\n        return self\n"
        "    def predict(self, n):\n        return self.inner.predict(n) + SHIFT",
    ],
    ids=["inherits", "holds one"],
)
def test_a_mistake_in_a_class_costs_once(later):
    test = "check_expression('Shifted().fit(y).predict(2)', example={'y': [1, 2, 9]})"
    cells = release(*question("mean", MEAN, TEST), *question("shifted", later.replace("SHIFT", "1"), test))
    assert failure(cells[-1], student(MEDIAN, later.replace("SHIFT", "1"))) is None
    assert failure(cells[-1], student(MEDIAN, later.replace("SHIFT", "2")))


def test_an_expression_over_two_answers_judges_the_later_one():
    total = "def total(values):\n    return values.sum()"
    test = "check_expression('total(Mean().fit(y).predict(2))', example={'y': [1, 2, 9]})"
    cells = release(*question("mean", MEAN, TEST), *question("total", total, test))
    assert failure(cells[-1], student(MEDIAN, total)) is None
    assert "of total is not right" in failure(cells[-1], student(MEDIAN, "total = len")).message


@pytest.mark.parametrize(
    ("test", "words"),
    [
        ("check_expression('np.mean([1])')", "uses no name that an answer sets, so every student would pass"),
        ("check_expression('Maen().fit([1])')", "Did you mean Mean"),
        ("check_expression(Mean())", 'as in check_expression\\("Mean\\(\\)"'),
        ("check_expression('m = Mean()')", "does not end in an expression"),
        ("check_expression('Mean(')", "is not Python"),
        ("def run():\n    return Mean().fit([1]).centre\ncheck_expression('run()')", "Write its statements in the"),
        ("check_function('Mean().fit([1]).predict(2)')", "For any other expression, use check_expression"),
        ("@mistake('a', 'b')\ndef fit(self, y): pass\ncheck_expression('Mean()')", "Decorate `class Mean\\(Mean\\):`"),
        ("check_source('Mean()', forbid=['for'])", "is not a name"),
        ("check_score('Mean()', max, {1: 1})\ncheck_score('Mean().fit([1])', max, {1: 1})", "two scores"),
    ],
)
def test_a_build_names_the_cause_and_the_way_to_write_it(test, words):
    with pytest.raises(InputError, match=words):
        release(*question("mean", MEAN, test))


@pytest.mark.parametrize(
    ("test", "words"),
    [
        ("check_expression('Mean().fit([1])')", "gives an object.*Check something that it gives"),
        ("check_expression('Mean().fit(y).centre')", "uses y, which neither the notebook nor every case sets"),
        ("check_expression('Mean().fit(y).centre', hidden=lambda rng: [([1],)])", "a case that is not a dict"),
        ("check_expression('Mean().fit([m.centre]).centre', example={'m': Mean().fit([1])})", "Make it in the expr"),
        ("check_function('Mean', hidden=lambda rng: [])", "has no case"),
        ("check_plot('Mean()')", "leaves no figure"),
        ("check_speed('Mean().fit([1]).centre', times=1)", "within the noise"),
        ("check_source('Mean', forbid=['numpy'])", "does not keep its own rules"),
        ("check_source('Mean', forbid=['no loops'])", "does not know the rule"),
        ("check_score('Mean().fit([1]).centre', float, {2: 1})", "The reference scores 1,"),
        ("check_score('Mean().fit([1]).centre', len, {2: 1})", "The metric fails on the reference's result"),
        ("check_score('Mean().fit([1]).centre', float, {0: 1, 1: 3, 2: 2})", "grow as the score gets better"),
    ],
)
def test_a_test_that_cannot_work_blames_itself(test, words):
    with pytest.raises(RuntimeError, match=f"This test is at fault.*{words}"):
        judge(MEAN, test, MEAN)


def test_a_fit_that_returns_nothing_is_named_through_a_variable():
    failed = judge(MEAN, "check_expression('m = Mean().fit([1]); m.centre')", MEAN.replace("return self\n", "pass\n"))
    assert failed.message.startswith("fit returned None")


def test_a_function_may_have_hidden_cases_alone():
    test = "check_function('top', hidden=lambda rng: [[1, 5]])"
    assert judge("top = lambda x: max(x)", test, "top = max") is None
    assert (
        judge("top = lambda x: max(x)", test, "top = min").message == "On a hidden input, top returned a wrong value."
    )


def test_an_example_may_use_what_the_visible_part_of_a_test_sets():
    test = graded(
        "test_top", "sample = [1, 5]\nassert top(sample)\n" + hidden(f"{IMPORT}\ncheck_function('top(sample)')")
    )
    cells = release(answer("top", "top = lambda x: max(x)"), test)
    assert failure(cells[-1], student("top = min")).diagnosis.expected == "5"


def test_a_check_that_an_earlier_region_imported_belongs_to_its_own_answer():
    first = graded("one", hidden(f"{IMPORT}\ncheck_values('a')"))
    cells = cells_of(
        notebook(answer("x", "a = 1"), answer("y", "b = 1"), first, graded("two", hidden("check_values('a')")))
    )
    assert [question.tests for question in find_questions(cells)] == [("one", "two"), ()]


def test_an_answer_outranks_an_earlier_hidden_name():
    cells = release(
        *question("first", "a = 1", "w = 5\ncheck_values('a')"),
        *question("weight", "w = 3", "check_expression('a * w')"),
    )
    assert failure(cells[-1], student("a, w = 1, 3")) is None
    assert failure(cells[-1], student("a, w = 1, -999"))


def test_code_below_a_score_is_refused():
    test = graded("test_mean", hidden(f"{IMPORT}\ncheck_score('a', float, {{1: 1}})") + "\nassert a")
    with pytest.raises(InputError, match="Move that region to the end"):
        release(answer("a", "a = 1"), test)
