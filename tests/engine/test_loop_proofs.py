"""A loop is called endless only if it is. These tests look at real running code, in this process."""

import ctypes
import functools
import gc
import linecache
import multiprocessing
import random
import signal
import sys
import threading
import time
import warnings
from contextlib import redirect_stdout
from io import StringIO
from itertools import count
from textwrap import indent

import numpy as np
import pytest

from autograder.engine.inside.loops.look import Look
from autograder.engine.inside.loops.state import layout_of_set
from autograder.engine.job import cell_filename

NUMBERS = count(1)
EFFORT = 3000
PATIENCE = 120  # Seconds.


class Over(BaseException):
    """Ends the code that is being looked at."""


def alone(test):
    """Run a test in a fork, which has none of the threads that other tests have left, and can be ended if it hangs."""

    @functools.wraps(test)
    def in_a_fork(*arguments, **keywords):
        def run():
            gc.freeze()  # As in a kernel. Or else each proof would search all that other tests have loaded.
            signal.alarm(0)
            for number in signal.valid_signals():
                if callable(signal.getsignal(number)):
                    signal.signal(number, signal.SIG_DFL)
            warnings.resetwarnings()
            test(*arguments, **keywords)

        fork = multiprocessing.get_context("fork").Process(target=run)
        with warnings.catch_warnings(action="ignore"):
            fork.start()
        fork.join(PATIENCE)
        fork.kill()
        assert fork.exitcode == 0

    return in_a_fork


def sightings_of(source, *, looks=1, folder="/nowhere/", **names):
    """Run a cell, in which `look()` starts a look. Returns what was seen, which is nothing if the code ended first."""
    filename, seen = cell_filename(next(NUMBERS)), []
    linecache.cache[filename] = len(source), None, source.splitlines(keepends=True), filename

    def send(sighting):
        seen.append(sighting)
        if sighting.is_endless or len(seen) == looks:
            raise Over

    class Repeated(Look):
        def stop(self):
            frame = self._turns.frame if self._turns else None
            super().stop()
            if frame and 0 < len(seen) < looks:
                Repeated(folder, EFFORT, send).start(frame)

    def look():
        Repeated(folder, EFFORT, send).start(sys._getframe(1))

    try:
        with redirect_stdout(StringIO()):
            exec(compile(source, filename, "exec"), {"look": look, "np": np, "__name__": "__main__", **names})
    except Over:
        pass
    finally:
        sys.settrace(None)
    return seen


def cell(setup, loop, *, in_function):
    code = f"{setup}\nlook()\n{loop}\n"
    return f"def answer():\n{indent(code, '    ')}answer()\n" if in_function else code


def is_proved(source, **options):
    return any(sighting.is_endless for sighting in sightings_of(source, **options))


POINT = """
class Point:
    def __init__(self, x):
        self.x, self.next = x, self
    def moved(self, step):
        return Point(self.x + step)
    @property
    def size(self):
        return abs(self.x)
"""
ENDLESS = {
    "nothing": ("", "while True:\n    pass"),
    "one line": ("i = 0", "while i < 3: j = i + 1"),
    "no step": ("i, xs = 0, [1, 2]", "while i < len(xs):\n    if xs[i] > 5:\n        break"),
    "continue": ("i = 0", "while i < 9:\n    if i == 4:\n        continue\n    i += 1"),
    "long condition": ("i = 0", "while (i < 3\n       and i > -3):\n    i = -i"),
    "bisection": ("lo, hi = 0, 9", "while lo < hi:\n    mid = (lo + hi) // 2\n    lo = mid"),
    "period": ("n = -17", "while n != 1:\n    n = n // 2 if n % 2 == 0 else 3 * n + 1"),
    "nan": ("x = float('nan')", "while x != 0:\n    x = x + 1"),
    "string": ("s = 'a  b'", "while '  ' in s:\n    s.replace('  ', ' ')"),
    "dict": ("d, k = {1: 2, 2: 1}, 1", "while k in d:\n    k = d[k]"),
    "set": ("seen, todo = set(), [1]", "while todo:\n    x = todo.pop()\n    seen.add(x)\n    todo.append(x)"),
    "array": ("w = np.ones(3)", "while np.linalg.norm(w) > 1e-3:\n    w = w - 2 * w"),
    "view": ("X = np.eye(4)[1:]; w = np.zeros(4)", "while np.mean(X @ w) < 1:\n    w -= 0 * X.sum(axis=0)"),
    "class": (f"{POINT}p = Point(1)", "while p.size < 5:\n    p = p.next.moved(0)"),
    "slots": ("class A:\n    __slots__ = ('x', 'y')\na = A(); a.x = 1", "while a.x:\n    a.x = -a.x"),
    "data class": (
        "import dataclasses\n@dataclasses.dataclass\nclass A:\n    x: int\na = A(1)",
        "while a != A(2):\n    a = A(a.x)",
    ),
    "collections": (
        "import collections as c\nq, n, P = c.deque([1]), c.Counter('aa'), c.namedtuple('P', 'x')",
        "while q and n['a']:\n    q.append(P(q.popleft()).x)",
    ),
    "helper": ("import math\ndef half(x):\n    return math.ceil(x / 2)\nn = 9", "while n > 0:\n    n = half(n)"),
    "inner loops": ("n = 3", "while n:\n    k = sum(j for j in range(n))\n    while k:\n        k -= 1"),
    "caught": ("", "while True:\n    try:\n        int('x')\n        break\n    except ValueError:\n        pass"),
    "print": ("i = 0", "while i < 3:\n    print('at', i)"),
    "sum": ("i, total, x = 0, 0, [0.5]", "while i < 1:\n    total += x[i]"),
    "NumPy sum": ("i, total, x = 0, 0, np.ones((2, 2))", "while i < 2:\n    total = total + x[i]"),
    "append": ("i, out = 0, []", "while i < 3:\n    out.append(i * i)"),
    "product": ("n, result = 5, 1", "while n > 1:\n    result *= n"),
    "steps": (
        "lo, hi, steps = 0, 1, 0",
        "while lo < hi:\n    steps += 1\n    print(f'step {steps}')\n    if lo > 5:\n        lo = steps",
    ),
    "wrong way": ("i, total = 0, 0", "while i < 10:\n    total += i * i\n    i -= 1"),
    "stepped over": ("n = 7", "while n != 0:\n    n = n - 2"),
    "float stepped over": ("x = 0.0", "while x != 1.0:\n    x += 0.1"),
}


@pytest.mark.parametrize("in_function", [True, False])
@pytest.mark.parametrize("name", ENDLESS)
@alone
def test_an_endless_loop_is_proved(name, in_function):
    assert is_proved(cell(*ENDLESS[name], in_function=in_function))


COUNTDOWN = "def tick(left=[60]):\n    left[0] -= 1\n    return left[0]"
# Each of these ends, although its plain variables are the same in many turns.
ENDING = {
    "iterator": ("it = iter([0] * 60 + [1])", "while not next(it):\n    pass"),
    "generator": ("it = (n // 60 for n in range(99))", "while not next(it):\n    pass"),
    "outer for": ("i = 0", "for _ in range(60):\n    i = 2\n    while i:\n        i -= 1"),
    "inner for": ("", "while True:\n    for _ in range(60):\n        pass\n    break"),
    "comprehension": ("go = True", "while go: go = not [0 for _ in range(60)]"),
    "time": ("import time\nend = time.time() + 0.01", "while time.time() < end:\n    pass"),
    "import": (
        "",
        "while True:\n    from random import random\n    if random() < 0.01:\n        break\n    del random",
    ),
    "chance": ("import random\nrandom.seed(1)", "while random.random() > 0.01:\n    pass"),
    "NumPy's chance": ("np.random.seed(1)", "while np.random.rand() > 0.01:\n    pass"),
    "generator of chance": ("rng = np.random.default_rng(1)", "while rng.random() > 0.01:\n    pass"),
    "file": ("import io\nf = io.StringIO('\\n' * 60)", "while f.readline():\n    pass"),
    "bound method": ("take = ([1] + [0] * 60).pop", "while not take():\n    pass"),
    "default": (COUNTDOWN, "while tick():\n    pass"),
    "closure": (
        "def make(n=60):\n    def tick():\n        nonlocal n\n        n -= 1\n        return n\n    return tick\n"
        "f = make()",
        "while f():\n    pass",
    ),
    "global": ("def tick():\n    global g\n    g -= 1\n    return g\nglobals()['g'] = 60", "while tick():\n    pass"),
    "function's attribute": ("def f(): pass\nf.n = 60", "while f.n:\n    f.n -= 1"),
    "class's attribute": ("class A:\n    n = 60\na = A()", "while a.n:\n    type(a).n -= 1"),
    "slot": ("class A:\n    __slots__ = ('n',)\na = A(); a.n = 60", "while a.n:\n    a.n -= 1"),
    "special method": (f"{COUNTDOWN}\nclass A:\n    __bool__ = lambda _: tick() > 0\na = A()", "while a:\n    pass"),
    "printing": (
        f"{COUNTDOWN}\nclass A:\n    __repr__ = lambda _: str(1 / tick())\na = A()",
        "try:\n    while True:\n        print(a)\nexcept ZeroDivisionError:\n    pass",
    ),
    "equal items": ("node = None\nfor _ in range(60):\n    node = [node]", "while node:\n    node = node[0]"),
    "alias": ("a = [[0], [0], [0], [0]]; b = a[0]; a.append(a.pop(0))", "while a[0] is not b:\n    a.append(a.pop(0))"),
    "signed zero": (
        "import math\nz = [0.0] * 60",
        "while math.copysign(1, z[0]) > 0:\n    z = [*z[1:], -0.0]",
    ),
    "type": ("z = [1] * 60", "while type(z[0]) is int:\n    z = [*z[1:], True]"),
    "order": (
        "d = dict.fromkeys(range(60))",
        "while next(iter(d)) != 59:\n    d[next(iter(d))] = d.pop(next(iter(d)))",
    ),
    "set's next item": ("s = set(range(60))", "while s.pop() != 59:\n    s.update(range(60))"),
    "array's base": ("v = np.zeros(60)[:1]", "while v.base[-1] < 60:\n    v.base[-1] += 1"),
    "large array": ("a = np.zeros(5000)", "while a[2500] < 60:\n    a[2500] += 1"),
    "cache": (
        "import functools\n@functools.cache\ndef f(): pass",
        "while f.cache_info().hits < 60:\n    f()",
    ),
    "counter that is tested": ("steps = 0", "while True:\n    steps += 1\n    if steps > 60:\n        break"),
    "counter that nears": ("i = 0", "while i < 60:\n    i += 1"),
    "counter that nears from above": ("i = 60", "while 0 != i:\n    i -= 1"),
    "counter in two minds": ("i, s = 0, 1", "while i < 60:\n    s = -s\n    i += 1 + 2 * s"),
    "bound that nears": ("i, j = 0, 120", "while i < j:\n    i -= 1\n    j -= 3"),
    "step that turns": ("y, v = 1, 30", "while y > 0:\n    y += v\n    v -= 1"),
    "index": (
        "i, x = 0, [0] * 60",
        "try:\n    while i < 1:\n        x[i]\n        i -= 1\nexcept IndexError:\n    pass",
    ),
    "tally with an alias": ("out = []; same = out", "while len(same) < 60:\n    out.append(0)"),
    "tally with a view": ("a = np.zeros(2); b = a[:1]", "while a[0] < 60:\n    b += 1"),
    "tally that a helper reads": ("n = 0\ndef done():\n    return n > 60", "while not done():\n    n += 1"),
    "tally that an operator reads": (
        "class A:\n    def __radd__(self, n):\n        return n + 1 + 0 // (60 - n)\nn, a = 0, A()",
        "try:\n    while True:\n        n += a\nexcept ZeroDivisionError:\n    pass",
    ),
    "tally too long to print": (
        "n = 1",
        "try:\n    while True:\n        n *= 10**50\n        print(n)\nexcept ValueError:\n    pass",
    ),
    "tally that overflows": (
        "x = np.float64(1)",
        "try:\n    np.seterr(over='raise')\n    while True:\n        x *= 1e5\nexcept ArithmeticError:\n    pass",
    ),
    "counter that overflows": (
        "x, i = np.int8(0), 0",
        "try:\n    while True:\n        i += 1\n        x += i\nexcept OverflowError:\n    pass",
    ),
    "finaliser": (
        "done = []\nclass A:\n    def __del__(self):\n        done.append(1)\na = A(); a.a = a; del a",
        "while not done:\n    c = []; c.append(c)",
    ),
}


@pytest.mark.parametrize("in_function", [True, False])
@pytest.mark.parametrize("name", ENDING)
@alone
def test_a_loop_that_ends_is_not_called_endless(name, in_function):
    assert not is_proved(cell(*ENDING[name], in_function=in_function), looks=10**6)


WAIT = "look()\nwhile not done:\n    pass"


@alone
def test_a_thread_may_end_a_loop():
    done = []
    thread = threading.Timer(0.05, done.append, [1])
    thread.start()
    assert not is_proved(WAIT, done=done)
    thread.join()


@pytest.mark.parametrize("number", [signal.SIGALRM, signal.SIGUSR1])
@alone
def test_a_signal_may_end_a_loop(number):
    previous = signal.signal(number, lambda *_: None)
    signal.alarm(99 if number == signal.SIGALRM else 0)
    try:
        assert not is_proved(WAIT, done=[])
    finally:
        signal.alarm(0)
        signal.signal(number, previous)


@alone
def test_a_stream_of_the_tests_own_may_end_a_loop():
    class Guard(StringIO):
        pass

    source = "with redirect(stream):\n    look()\n    while True:\n        print(1)"
    assert is_proved(source, redirect=redirect_stdout, stream=StringIO())
    assert not is_proved(source, redirect=redirect_stdout, stream=Guard())


@alone
def test_a_students_own_tracer_stays():
    kept = []
    source = "import sys\nsys.settrace(mine)\nlook()\nwhile not kept:\n    kept.append(sys.gettrace())"
    sightings_of(source, mine=(mine := lambda *_: None), kept=kept)
    assert kept == [mine]


@alone
def test_a_module_is_read_only_if_its_text_is_what_was_imported(tmp_path):
    path, names = tmp_path / "mine.py", {}
    text = (
        "def spin(look, i=0):\n    look()\n    while i < 3:\n        i *= 1\n        if i is None:\n            return"
    )
    path.write_text(text)
    exec(compile(text, str(path), "exec"), names)
    assert is_proved("spin(look)", folder=f"{tmp_path}/", spin=names["spin"])
    ending = text.replace("i *= 1", "i += 1").replace("i < 3", "i > -1").replace("i is None", "i == 60")
    exec(compile(ending, str(path), "exec"), names)
    assert not sightings_of("spin(look)", folder=f"{tmp_path}/", spin=names["spin"])


@pytest.mark.parametrize(
    ("name", "unchanged", "receding"),
    [("no step", ("i", "xs"), ()), ("period", (), ()), ("wrong way", (), ("i",)), ("nothing", (), ())],
)
@alone
def test_a_proof_says_what_became_of_the_conditions_variables(name, unchanged, receding):
    (seen,) = sightings_of(cell(*ENDLESS[name], in_function=True))
    assert (seen.line, seen.unchanged, seen.receding) == (ENDLESS[name][1].split("\n")[0], unchanged, receding)


@pytest.mark.parametrize(
    ("setup", "loop", "is_adrift", "is_closed"),
    [
        ("i = 0", "while i * i != -1:\n    i += 1", True, True),
        ("i = 0", "while True:\n    i += 1\n    if i == -1:\n        return i", True, True),
        ("i, xs = 0, [0]", "while i < len(xs):\n    xs.append(xs[i])\n    i += 1", True, True),
        ("i, total = 0, 0", "while i < 3:\n    total += random.random()", True, False),
        ("n = 5", "while n != 1:\n    n = 3 * n + 1", True, True),
        ("i, n = 2, 10**30", "while i * i < n:\n    i += 1", False, True),
        (
            "i, found = 0, False",
            "while not found:\n    i += 1\n    if i % 10**9 == 0:\n        found = True",
            False,
            True,
        ),
        ("i, k = 0, 0", "while k < 1:\n    i += 1\n    k += i == 10**9", False, True),
        ("y, v = 1, 10**9", "while y > 0:\n    y += v\n    v -= 1", False, True),
        ("i = 1", "while i != 0:\n    i = (i + 1) % 10**9", False, True),
        ("q = [1]", "while len(q) > 0:\n    if q.pop() < 10**9:\n        q += [len(q), len(q)]", False, True),
        ("", "while random.random() > 1e-15:\n    pass", False, False),
        (
            "i = 0",
            "while True:\n    i += 1\n    if i % 10**9 == 0:\n        time.sleep(1)\n        return",
            False,
            False,
        ),
        (
            "i = 0",
            "try:\n    while True:\n        i += 1\n        1 / (i - 10**9)\nexcept Exception:\n    pass",
            False,
            True,
        ),
    ],
)
@alone
def test_what_is_seen_of_a_loop_without_a_proof(setup, loop, is_adrift, is_closed):
    seen = sightings_of(cell(setup, loop, in_function=True), looks=4, random=random, time=time)
    assert [sighting.is_new for sighting in seen] == [True, False, False, False]
    assert seen[-1].is_adrift == is_adrift
    assert not seen[-1].is_closed or is_closed
    assert seen[-1].is_closed or not is_closed or "append" in loop or "q +=" in loop  # These have grown too large.


def random_loop(rng):
    """A small loop over a few numbers and two lists, which may be one and the same."""

    def number():
        name = rng.choice("abc")
        return rng.choice([name, name, "1", "2", "-1", "0", "len(xs)", f"{name} % 3", f"{name} * b", f"half({name})"])

    def condition():
        left, right = rng.choice(["a", "a", "b", number()]), rng.choice([number(), "40", "-40"])
        return f"{left} {rng.choice(['<', '<=', '>', '!='])} {right}"

    def statement():
        name = rng.choice("abc")
        simple = [
            *[f"{name} {rng.choice('+-')}= {number()}"] * 4,
            f"{name} = {number()}",
            f"{name} = -{name}",
            f"{rng.choice(['xs', 'ys'])}.append({number()})",
            "xs = xs[1:]",
            f"print({name})",
        ]
        leaving = rng.choice(["break", "continue", rng.choice(simple)])
        return rng.choice([*simple, *[f"if {condition()}:\n    {leaving}"] * 2])

    start = ", ".join(str(rng.randint(-9, 9)) for _ in "abc")
    setup = f"half = lambda n: n // 2\na, b, c = {start}\nxs = [0]\nys = {rng.choice(['xs', '[]'])}"
    test = rng.choice([condition(), condition(), f"{condition()} and {condition()}", f"{condition()} or {condition()}"])
    return setup, f"while {test}:", indent("\n".join(statement() for _ in range(rng.randint(1, 4))), "    ")


def ends(setup, header, body, *, turns):
    """Whether a loop ends within this many turns. None if its numbers grow too large to tell."""
    guard = f"    turn += 1\n    if turn > {turns} or abs(a) + abs(b) + abs(c) > 10**30:\n        raise Over\n"
    names = {"Over": Over, "turn": 0, "print": lambda _: None}
    try:
        exec(f"{setup}\n{header}\n{guard}{body}", names)
    except Over:
        return False if names["turn"] > turns else None
    return True


@pytest.mark.slow
@alone
def test_no_random_loop_that_ends_is_called_endless():
    rng, proved, lasting = random.Random(0), 0, 0
    for _ in range(600):
        setup, header, body = random_loop(rng)
        has_ended = ends(setup, header, body, turns=1000)
        if has_ended is None:
            continue
        is_endless = is_proved(cell(setup, f"{header}\n{body}", in_function=rng.random() < 0.5))
        assert not (is_endless and has_ended), f"{setup}\n{header}\n{body}"
        proved, lasting = proved + is_endless, lasting + (not has_ended)
    assert proved > lasting / 2 > 100


def test_a_sets_layout_shows_where_pop_will_look():
    items = {1, 2, 3}
    before = layout_of_set(items)
    assert layout_of_set(items) == before
    assert ctypes.c_ssize_t.from_buffer_copy(before, ctypes.sizeof(ctypes.c_ssize_t)).value == len(items)
    items.add(items.pop())
    assert layout_of_set(items) != before
