"""Cells, and what code/ must make of each. Run as a script, it prints what this interpreter makes of them.

It imports only code/ and the standard library, so that an interpreter with no packages can run it.
"""

import json
import sys

from autograder.code.imports import possible_modules
from autograder.code.magics import without_magics
from autograder.code.names import names_of
from autograder.code.statements import statements_of
from autograder.code.syntax import compiles

# A cell, and the same as plain Python.
MAGICS = [
    ("%matplotlib inline\nx = 1", "pass\nx = 1"),
    ("!pip install a\n!!ls", "pass\npass"),
    ("if a:\n    !ls \nb = 1", "if a:\n    pass\nb = 1"),
    ("%%time\nx = 1", "pass\nx = 1"),
    ("%%writefile a.py\nimport b", "pass\nimport b"),
    ("%time x = 1", "x = 1"),
    ("%time x = f(a\n% b)", "x = f(a\n% b)"),
    ("%timeit x = 1", "pass"),
    ("x = !ls", "x = __magic_result__"),
    ("a, b = %timeit -o f(1", "a, b = __magic_result__"),
    ("x = %time f(y)", "x = f(y)"),
    ("f?\nnp.linalg.norm??\n?f\nnp.*load*?", "pass\npass\npass\npass"),
    ("!echo it's (open\n%ls", "pass\npass"),
    ("!pip install a \\\n    b\nx = 1", "pass\n\nx = 1"),
    ("%ls\r\nf?\r\nx = 1\r\n", "pass\npass\nx = 1\r\n"),
    ("%ls\nx = (a\n     % b)", "pass\nx = (a\n     % b)"),
    ("%ls\nx = [a\n!= b]", "pass\nx = [a\n!= b]"),
    ("%ls\nx = a \\\n    % b", "pass\nx = a \\\n    % b"),
    ("%ls\nx %= 2\ny = a != b", "pass\nx %= 2\ny = a != b"),
    ("s = '''\n%ls\n!ls'''\n%ls", "s = '''\n%ls\n!ls'''\npass"),
    ('s = """a\\"""\n%ls"""\n%ls', 's = """a\\"""\n%ls"""\npass'),
    ("s = 'x = !ls ('\n%ls", "s = 'x = !ls ('\npass"),
    ("# it's x = !ls (\n%ls", "# it's x = !ls (\npass"),
]

# A cell, the names that it binds, those that it needs at once, and those that its functions need.
NAMES = [
    ("x = y + 1\nz = x", "x z", "y", ""),
    ("import a.b, c as d\nfrom e import f, g as h\nfrom i import *", "a d f h", "", ""),
    ("for i in r:\n    with o() as (f, g):\n        del z", "i f g z", "r o", ""),
    ("try:\n    a()\nexcept E as error:\n    b(error)", "error", "a E b", ""),
    ("@deco\ndef f(a: A, *b, c=d, **e) -> R:\n    g = a\n    return g + h + f()", "f", "deco A d R", "h"),
    ("def f():\n    a = 1\n    def g():\n        nonlocal a\n        a = a + b", "f", "", "b"),
    ("def f():\n    global n\n    n += 1", "f", "", "n"),
    ("def f(n):\n    def g():\n        global n\n        return n", "f", "", "n"),
    ("f = lambda a, b=c: a + d", "f", "c", "d"),
    ("def top(a):\n    return a", "top", "", ""),
    ("s = f'{a!r:{width}}'", "s", "a width", ""),
    # Magics
    ("%matplotlib inline\nx = y", "x", "y", ""),
    ("%%time\nx = y", "x", "y", ""),
    ("%time x = f(y)", "x", "f y", ""),
    ("x = !ls\nn = len(x)", "x n", "len", ""),
    ("f?\nx = y", "x", "y", ""),
    ("x = (a\n     % b)", "x", "a b", ""),
    ("!ls\nx = (a\n     != b)", "x", "a b", ""),
    ("%ls\ns = '''\n%time x = 1\n!'''", "s", "", ""),
    # Top-level await
    ("x = await f()", "x", "f", ""),
    ("async with a as b:\n    c = [d async for d in b]", "b c", "a", ""),
    # Comprehensions and walrus
    ("a = [f(v) for v in values if v > low]", "a", "f values low", ""),
    ("a = {k: w for k in keys for w in g(k)}", "a", "keys g", ""),
    ("a = {v for v in v}", "a", "v", ""),
    ("a = [v for v in b] + [v for _ in b]", "a", "b v", ""),
    ("a = sum(v * k for v in b)", "a", "sum k b", ""),
    ("def f(b):\n    return [v for v in b], v", "f", "", "v"),
    ("a = [lambda: v + k for v in b]", "a", "b", "k"),
    ("if (n := len(a)) > 1:\n    pass", "n", "len a", ""),
    ("a = [[last := v for v in row] for row in b]", "a last", "b", ""),
    ("def f(b):\n    return [last := v for v in b], last", "f", "", ""),
    # Class bodies
    ("class A(B, metaclass=M):\n    n = size\n    m = n", "A", "B M size", ""),
    ("class A:\n    n = 1\n    def f(self):\n        return n", "A", "", "n"),
    ("class A:\n    n = 1\n    m = [n for _ in r]", "A", "n r", ""),
    ("def f(n):\n    class A:\n        m = n + k", "f", "", "k"),
    # match
    ("match p:\n    case [a, *b] | (a, b) if c:\n        pass", "a b", "p c", ""),
    ("match p:\n    case {K.k: P(x=a) as b, **c}:\n        pass\n    case _:\n        pass", "a b c", "p K P", ""),
    # Not Python
    ("def f(:\n    pass\nx = ___ ___\ny == 1", "f x", "", ""),
    ("%%bash\nfor f in *; do echo $f; done", "", "", ""),
]

# The same for syntax that Python has from 3.12 on, and then what an earlier one can still tell that the cell binds.
NEWER_NAMES = [
    ("def f[T: B](a: T) -> list[T]:\n    return g(T)", "f", "B list", "g", "f"),
    ("class A[T, *U, **P](B[T]):\n    def f(self) -> U:\n        return P, k", "A", "B", "k", "A"),
    ("type Pair[T] = tuple[T, K]", "Pair", "", "tuple K", ""),
]

# A cell, and what it imports.
IMPORTS = [
    ("import a.b as c, d", "a.b d"),
    ("from a import (\n    b,\n    c as d,\n)", "a a.b a.c"),
    ("from a import *\nfrom . import b\nfrom .c import d", "a"),
    ("def f():\n    import a\nimport b; import c", "a b c"),
    ("%matplotlib inline\nimport a  # import b", "a"),
    ("'''\nimport a\n'''", ""),
    ("import a\ndef f():\n    from b import c\n    x = ___ ___", "a b b.c"),
]

CELLS = [row[0] for row in (*MAGICS, *NAMES, *IMPORTS)]


def names_in_words(cell):
    names = names_of(cell)
    return [sorted(names.binds), sorted(names.reads), sorted(names.reads_later)]


def reading(cell):
    """All that code/ says about a cell, as JSON."""
    statements = [
        [*map(sorted, (one.reads, one.binds, one.replaces, one.alters, one.alters_when_called)), one.needs_ipython]
        for one in statements_of(cell)
    ]
    return [without_magics(cell), compiles(cell), names_in_words(cell), statements, possible_modules(cell)]


if __name__ == "__main__":
    newer = [names_in_words(row[0]) for row in NEWER_NAMES]
    json.dump({"version": sys.version_info[:2], "cells": list(map(reading, CELLS)), "newer": newer}, sys.stdout)
