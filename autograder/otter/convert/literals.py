"""Writes values down as Python text, and compares them. Each function is copied into a notebook, so stands alone."""

from typing import Any


def same_value(actual, expected):  # type: ignore[no-untyped-def]
    """Whether two values agree. Numbers may differ by rounding, and an array counts as a list."""
    if hasattr(actual, "tolist"):
        actual = actual.tolist()
    if isinstance(expected, dict):
        has_the_keys = isinstance(actual, dict) and actual.keys() == expected.keys()
        return has_the_keys and all(same_value(actual[key], expected[key]) for key in expected)
    if isinstance(expected, (list, tuple)):
        has_the_length = isinstance(actual, type(expected)) and len(actual) == len(expected)
        return has_the_length and all(map(same_value, actual, expected))
    if isinstance(expected, float) and isinstance(actual, (int, float)):
        both_are_nan = actual != actual and expected != expected
        return both_are_nan or actual == expected or abs(actual - expected) <= 1e-9 * min(abs(expected), 1e300) + 1e-12
    return bool(actual == expected)


def print_value(statements: str, expression: str, names: dict[str, Any]) -> None:
    """Run a test case on a copy of the notebook's names, and print as JSON what its last expression comes to.

    `view` is how to take plain data from that value, and `literal` is that data as text, if it can be written.
    """
    import contextlib
    import io
    import json

    def written(value: Any) -> str:
        value = value.tolist() if type(value).__module__ == "numpy" and hasattr(value, "tolist") else value
        if type(value) is dict:
            return "{" + ", ".join(f"{written(key)}: {written(item)}" for key, item in value.items()) + "}"
        if type(value) in (list, tuple, set):
            items = ", ".join(sorted(map(written, value)) if type(value) is set else map(written, value))
            if type(value) is set:
                return f"{{{items}}}" if value else "set()"
            return f"[{items}]" if type(value) is list else f"({items}{',' * (len(value) == 1)})"
        if type(value) is float and repr(value) in ("nan", "inf", "-inf"):
            return f'float("{value}")'
        if value is None or type(value) in (bool, int, float, complex, str, bytes):
            return repr(value)
        raise TypeError

    names = dict(names)
    with contextlib.redirect_stdout(io.StringIO()):
        exec(statements, names)
        value = eval(expression, names)
    views = {"DataFrame": '{}.to_dict("split")', "Series": "list({}.items())", "Index": "{}.tolist()"}
    is_of_pandas = type(value).__module__.startswith("pandas")
    view = next((views[kind.__name__] for kind in type(value).__mro__ if is_of_pandas and kind.__name__ in views), "{}")
    literal = ""
    with contextlib.suppress(TypeError):
        literal = written(eval(view.format("value"), {"value": value}))
    print(json.dumps({"view": view, "literal": literal, "shown": repr(value)}))
