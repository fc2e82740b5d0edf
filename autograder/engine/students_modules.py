"""How the judge knows the modules that students write, which a plain test must import in the notebook."""

import os
import sys
from collections.abc import Collection
from pathlib import Path

from autograder.disk.contents import Files

STUDENTS_MODULE = "<the student's module>"
# However an import reaches this file, even through a given one, it fails in a way that the judge recognises.
_PLACEHOLDER = f"raise ModuleNotFoundError(f'Only the notebook can import {{__name__}}', name={STUDENTS_MODULE!r})"
_LIST = ".students-modules"


def placeholders(paths: Collection[str]) -> Files:
    """The files that the judge has in place of these modules, with a list of their top-level names."""
    if not paths:
        return {}
    names = "\n".join(path.partition("/")[0].removesuffix(".py") for path in paths)
    return {**dict.fromkeys(paths, _PLACEHOLDER.encode()), _LIST: names.encode()}


def students_packages() -> frozenset[str]:
    """In the judge, the top-level modules and packages that hold a student's code."""
    listed = Path(_LIST)
    return frozenset(listed.read_text(encoding="utf-8").split("\n") if listed.exists() else ())


def forget_given_modules() -> None:
    """Have the judge import the files in its folder afresh, since a check may have tied one to the reference."""
    folder = os.path.join(os.getcwd(), "")
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(folder):
            del sys.modules[name]
