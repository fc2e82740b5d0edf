"""Runners, and the parts of a build, read code in threads of their own."""

import gc
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

from autograder.code.syntax import parse


class Litter:
    """Garbage that gives other threads a turn when it is collected, which may be in the middle of a parse."""

    def __init__(self):
        self.cycle = self

    def __del__(self):
        time.sleep(0.0001)


def test_threads_parse_side_by_side_and_leave_the_filters_of_warnings_alone():
    def statements_parsed(depth):
        if depth:
            return statements_parsed(depth - 1)
        Litter()
        return len(parse("x = [f(1)]\n" * 200).body)

    filters = list(warnings.filters)
    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(statements_parsed, range(60))) == {200}
    gc.collect()
    assert warnings.filters == filters
