"""The judge reads which classes a submission defines from its code, and not from text that looks like code."""

import pytest

from autograder.engine.sealed.judge import _classes_in


@pytest.mark.parametrize(
    ("source", "classes"),
    [
        ("class Model: pass", ["Model"]),
        ("def make():\n    class Inner: pass", ["Inner"]),
        ("%%time\n!ls\nclass Model: pass", ["Model"]),
        ("files = !ls\nclass Model: pass", ["Model"]),
        ("def f():\n    '''Predict the\n    class Label of a row.'''", []),
        ("class Model:", []),
        ("class Model: x = '\0'", []),
        (f"class Model: x = {'-' * 50_000}1", []),
    ],
    ids=range(8),
)
def test_only_real_definitions_count(source, classes):
    assert _classes_in(source) == classes
