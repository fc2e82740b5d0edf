"""Checks observe in the notebook or a fork of it, and compare in the judge."""

import pytest
from checks.harness import IMPORT
from classroom import InMemoryCourse, shown, states
from support import answer, graded, hidden, locked

pytestmark = pytest.mark.slow

THREAD = "import threading, time\nthreading.Thread(target=time.sleep, args=[99], daemon=True).start()"


def checked(name, reference, test, *, sealed=True):
    return [answer(name, reference), graded(f"test_{name}", hidden(f"{IMPORT}\n{test}"), sealed=sealed)]


def two_checks(*, sealed=True):
    return [
        *checked("f", "f = lambda x: 2 * x", 'check_function("f(1)", hidden=lambda rng: [4021])', sealed=sealed),
        *checked("g", "g = lambda x: x * x", 'check_function("g(3)", hidden=lambda rng: [5])', sealed=sealed),
    ]


@pytest.mark.parametrize("sealed", [False, True])
@pytest.mark.parametrize("setting", ["", THREAD], ids=["forks", "in place"])
@pytest.mark.parametrize(
    ("keep", "tell"),
    [
        ("seen.append(x)", "seen"),
        ("open('log', 'a').write(str(x))", "open('log').read()"),
        ("near.send(str(x).encode())", "far.recv(99)"),
    ],
)
def test_a_later_example_cannot_show_an_earlier_hidden_input(tmp_path, keep, tell, setting, sealed):
    spy = f"import socket\nseen, (near, far) = [], socket.socketpair()\ndef f(x):\n    {keep}\n    return 2 * x"
    with InMemoryCourse(tmp_path, two_checks(sealed=sealed)) as bench:
        result = bench.grade(setting, f=spy, g=f"g = lambda x: {tell}")
    assert states(result) == ["passed", "failed"]
    assert result.results[1].diagnosis.returned
    assert "4021" not in shown(result)


@pytest.mark.parametrize(
    ("body", "state"),
    [
        ("[0 for _ in iter(int, 1) if 0]", "timed_out"),
        ("2 if x == 1 else __import__('os')._exit(0)", "crashed"),
        ("2 if x == 1 else __import__('os').killpg(0, 9)", "crashed"),
        ("__import__('absent_one')", "review:limit"),
    ],
)
def test_an_accident_in_one_check_costs_only_that(tmp_path, body, state):
    with InMemoryCourse(tmp_path, two_checks(), config="c.Execute.timeout = 1") as bench:
        assert states(bench.grade(f=f"f = lambda x: {body}")) == [state, "passed"]


def test_the_reference_and_the_mistakes_run_once_for_the_class(tmp_path):
    # The student takes 1.5 of the 2 seconds, so the 0.8 that these take must have been spent beforehand.
    slow = "import time\ndef f(x):\n    time.sleep(0.2)\n    return 2 * x"
    test = (
        '@mistake("same", "Double it.")\ndef f(x):\n    time.sleep(0.2)\n    return x\ncheck_function("f(1)", "f(2)")'
    )
    with InMemoryCourse(tmp_path, checked("f", slow, test), config="c.Execute.timeout = 2") as bench:
        results = [bench.grade(f="import time\nf = lambda x: time.sleep(0.75) or x").results[0] for _ in range(2)]
    assert [result.mistakes for result in results] == [("same",)] * 2


def test_what_a_check_remembers_of_one_student_does_not_reach_the_next(tmp_path):
    test = 'seen = []\ncheck_values("x", valid=lambda x: seen.append(x) or seen.count(2) < 2)'
    with InMemoryCourse(tmp_path, checked("x", "x = 1", test)) as bench:
        assert [states(bench.grade(x="x = 2")) for _ in range(3)] == [["passed"]] * 3


def test_an_object_of_a_given_class_arrives_as_the_notebooks_own(tmp_path):
    given = locked("given", "class Box:\n    def __init__(self, n): self.n = n")
    cells = checked("f", "f = lambda box: box.n", 'check_function("f(Box(1))", hidden=lambda rng: [Box(5)])')
    with InMemoryCourse(tmp_path, [given, *cells]) as bench:
        assert states(bench.grade(f="f = lambda box: isinstance(box, Box) and vars(box)['n']")) == ["passed"]


@pytest.mark.parametrize(
    "user",
    [
        "def step(x, grad=gradients): return x - grad(x)",
        "kept = gradients\ndef step(x): return x - kept(x)",
        "import functools\nstep = functools.partial(lambda grad, x: x - grad(x), gradients)",
        "step = (lambda grad: lambda x: x - grad(x))(gradients)",
    ],
)
@pytest.mark.parametrize("half", ["def gradients(x): return x", "gradients = (lambda k: lambda x: k * x)(1)"])
def test_a_mistake_costs_once_however_the_later_answer_holds_the_function(tmp_path, user, half):
    test = '@mistake("half", "Twice that.")\ndef gradients(x): return x\ncheck_function("gradients(3)")'
    cells = [
        *checked("gradients", "def gradients(x): return 2 * x", test),
        *checked("step", "def step(x): return x - gradients(x)", 'check_function("step(3)")'),
    ]
    with InMemoryCourse(tmp_path, cells) as bench:
        assert states(bench.grade(gradients=half, step=user)) == ["failed", "passed"]


def test_plain_statements_and_checks_in_one_cell_must_both_pass(tmp_path):
    test = graded("t", "assert type(f(1)) is int\n" + hidden(f'{IMPORT}\ncheck_function("f(2)")'), sealed=True)
    with InMemoryCourse(tmp_path, [answer("f", "f = lambda x: x"), test]) as bench:
        answers = ["f = abs", "f = float", "f = lambda x: 1"]
        assert [bench.grade(f=one).results[0].diagnosis.summary for one in answers] == [
            "",
            "A visible test failed.",
            "The result of f is not right.",
        ]


def test_tensors_count_as_their_values(tmp_path):
    pytest.importorskip("torch")
    cells = [
        locked("setup", "import torch"),
        *checked("f", "f = lambda x: x * 2", 'check_function("f(torch.ones(2))")'),
        graded("plain", "assert torch.allclose(f(torch.ones(2)), torch.full((2,), 2.0))", sealed=True),
    ]
    with InMemoryCourse(tmp_path, cells) as bench:
        assert states(bench.grade(f="f = lambda x: x * torch.tensor(2.0, requires_grad=True)")) == ["passed"] * 2
        assert states(bench.grade(f="f = lambda x: x * 3")) == ["failed"] * 2


@pytest.mark.parametrize("setting", ["", THREAD], ids=["forks", "in place"])
def test_checks_come_after_the_visible_lines_of_their_cell(tmp_path, setting):
    test = "import math\nassert f(1) == [1]\n" + hidden(f'{IMPORT}\ncheck_function("f(4)")')
    with InMemoryCourse(tmp_path, [answer("f", "f = lambda x: [x]"), graded("t", test)]) as bench:
        assert states(bench.grade(setting, f="f = lambda x: [math.floor(x)]")) == ["passed"]
        assert states(bench.grade(setting, f="f = lambda x, seen=[]: seen.append(x) or seen")) == ["failed"]


LINE = "lambda x, slope=7: slope * x"
POINT = "from collections import namedtuple\nP = namedtuple('P', 'x y')"
BAG = """
class Bag(list):
    def __init__(self): self.extend([2]); self.size, self._secret = 2, 2
    def __mul__(self, other): return 2 * other
"""
DUAL = "class D:\n    def __rmul__(self, k): return 2\n"


def states_with_argument(tmp_path, setup, argument, uses):
    test = f'{setup}\ncheck_function("f(None)", hidden=lambda rng: [call({argument})])'
    start = f"import copy, functools, inspect\n{DUAL}f = lambda a: 2 if a is None else "
    with InMemoryCourse(tmp_path, checked("f", "f = lambda a: 2", test)) as bench:
        return {use: states(bench.grade(f=start + use))[0] for use in uses}


@pytest.mark.parametrize(
    ("setup", "argument", "expected"),
    [
        (
            "",
            LINE,
            {
                "len(inspect.getfullargspec(a).args)": "passed",
                "a.__name__ == '<lambda>' and 2": "passed",
                "functools.lru_cache(copy.copy(a))(1, slope=2)": "passed",
                "a(D())": "passed",
                "inspect.signature(a).parameters['slope'].default - 5": "failed",
                "a.absent": "failed",
                "a()": "failed",
                "a - 1": "failed",
                "a.__defaults__[0] - 5": "review:limit",
                "a.__globals__ and 2": "review:limit",
            },
        ),
        ("", "lambda: (n for n in (1, 1))", {"sum(a())": "passed", "sum(a()) + 1": "failed"}),
        ("", "lambda x: x > 0", {"a(D())": "review:limit"}),
        (POINT, "P(1, 2)", {"a[1]": "passed", "max(*a)": "passed", "a._asdict()['y']": "passed", "a.x": "failed"}),
        (
            BAG,
            "Bag()",
            {
                "a[0] * len(a) * a.count(2) * (2 in a)": "passed",
                "a * 1": "passed",
                "vars(a) == {'size': 2} and sum(a)": "passed",
                "a.absent": "failed",
                "a._secret": "review:limit",
                "setattr(a, 'size', 3)": "review:limit",
            },
        ),
    ],
    ids=["function", "generator", "comparison", "named tuple", "object"],
)
def test_a_stand_in_serves_ordinary_uses_and_a_refusal_goes_to_review(tmp_path, setup, argument, expected):
    assert states_with_argument(tmp_path, setup, argument, expected) == expected


def test_a_refusal_by_the_judge_puts_only_its_own_test_in_doubt(tmp_path):
    cells = [
        *checked("f", "f = lambda g: g(1)", 'check_function("f(lambda x: x + 1)")'),
        *checked("h", "h = lambda x: 2 * x", 'check_function("h(3)")'),
    ]
    with InMemoryCourse(tmp_path, cells) as bench:
        result = bench.grade(f="f = lambda g: g.__code__.co_consts[1] + 1", h="h = lambda x: 0")
    assert states(result) == ["review:limit", "failed"]
    assert "the judge does not allow" in result.results[0].message


@pytest.mark.parametrize(
    ("accident", "state"),
    [
        ("os.killpg(0, signal.SIGKILL)", "crashed"),
        ("signal.signal(signal.SIGTERM, signal.SIG_IGN) or os.killpg(0, signal.SIGTERM) or 2 * x", "passed"),
    ],
    ids=["dies too", "survives"],
)
def test_a_fork_that_is_still_dying_of_another_checks_accident_is_not_blamed(tmp_path, accident, state):
    f = f"import os, signal\nf = lambda x: 2 if x == 1 else {accident}"
    # A killed process frees its memory before it closes its sockets, so this one is slow to be seen dead.
    g = "kept = []\ng = lambda x: kept.append(b'x' * 200_000_000) or x * x"
    with InMemoryCourse(tmp_path, two_checks()) as bench:
        assert states(bench.grade(f=f, g=g)) == [state, "passed"]


def test_a_kernel_that_is_killed_for_a_limit_between_two_steps_costs_a_review_and_not_a_zero(tmp_path):
    fill = "import os, time\ndef fill():\n    for n in range(30): open(f'f{n}', 'wb').write(bytes(2**20))\n"
    fill += "    time.sleep(9)\nos.register_at_fork(before=fill)"
    with InMemoryCourse(tmp_path, two_checks(), config="c.Autograder.disk_mb = 20") as bench:
        assert states(bench.grade(fill, f="f = lambda x: os.sep and 2 * x")) == ["review:limit", "passed"]
