"""Modules: the `.py` files with solution markers, which students complete and hand in."""

import re
from pathlib import Path, PurePosixPath

from traitlets.config.loader import Config

from autograder.course.config import read_setting
from autograder.course.layout import shown
from autograder.course.model import Files
from autograder.course.setting_types import Markers
from autograder.errors import InputError

_USUAL_STUB = "# YOUR CODE HERE\nraise NotImplementedError()"
_JUPYTEXT_HEADER = re.compile(r"^#\s+jupytext:", re.MULTILINE)
_CELL_BREAK = re.compile(r"^# ?(%%|\+( |$)|In ?\[)", re.MULTILINE)  # As Jupytext and nbconvert write them.


def modules_among(files: Files, source: Path, markers: Markers) -> dict[str, str]:
    """The text of each module among the files of this source folder, by its path."""
    modules = {}
    for path, content in files.items():
        if not path.endswith(".py"):
            continue
        text = bytes(content).decode(errors="replace")
        if not _has_solution_marker(text, markers) or is_notebook_as_script(path, text, source):
            continue
        try:
            modules[path] = bytes(content).decode("utf-8-sig").replace("\r\n", "\n")
        except UnicodeDecodeError:
            cause = "This file has solution markers, and it is not in UTF-8."
            raise InputError(shown(source / path), cause, "Save it as UTF-8.") from None
    return modules


def _has_solution_marker(text: str, markers: Markers) -> bool:
    """Whether a line or a comment starts with a solution marker. Prose and strings about markers don't count."""
    present = (re.escape(marker) for marker in markers.solution if marker in text)
    return any(re.search(rf"(?m)(^|#)[^\w\"'\n]*{marker}", text) for marker in present)


def is_notebook_as_script(path: str, text: str, source: Path) -> bool:
    """Whether a `.py` file is another form of a notebook, as Jupytext pairs them or nbconvert exports them."""
    has_its_name = (source / f"{PurePosixPath(path).stem}.ipynb").exists()
    return bool(_JUPYTEXT_HEADER.search(text) or (has_its_name and _CELL_BREAK.search(text)))


def code_stub(config: Config) -> str:
    """What the course puts in place of a solution region of Python code."""
    stubs = read_setting(config, "ClearSolutions", "code_stub", {"python": _USUAL_STUB}, dict[str, str] | str)
    return stubs if isinstance(stubs, str) else str(stubs.get("python", _USUAL_STUB))


def stub_of(text: str, markers: Markers, stub: str) -> str:
    """Code with the stub in place of each solution region, as nbgrader's ClearSolutions makes it of a cell."""
    begin, end = markers.solution
    lines = []
    is_hidden = False
    for line in text.split("\n"):
        if begin in line:
            is_hidden = True
            indent = line.removesuffix(line.lstrip())
            lines += [indent + stub_line for stub_line in stub.split("\n")]
        elif end in line:
            is_hidden = False
        elif not is_hidden:
            lines.append(line)
    return "\n".join(lines)


def module_of(answer: str) -> str:
    """The path in an answer's id, such as `metrics.py` in "metrics.py:precision". Any other id is returned whole."""
    return answer.rpartition(":")[0] or answer


def import_name(path: str) -> str:
    """The word by which code imports a module: `metrics` for "tools/metrics.py" and for "metrics/__init__.py"."""
    file = PurePosixPath(path)
    return file.parent.name if file.stem == "__init__" else file.stem
