"""Adds the lines to a course's configuration without which nbgrader's formgrader would get that course wrong."""

from pathlib import Path

from traitlets.config.loader import Config

from autograder.course.config import CONFIG_FILE, read_setting
from autograder.course.database_url import is_misread
from autograder.course.layout import Layout, shown
from autograder.course.model import Assignment

_CONVERTERS = ("GenerateAssignment", "Autograde", "GenerateFeedback")
_BUTTONS = """\
# The formgrader's buttons run `autograder build`, `grade` and `feedback`. So does `nbgrader generate_feedback`.
# Without these lines, submissions run outside the sandbox and feedback shows the hidden tests.
"""
_GRADEBOOK = """\
# nbgrader would read a `?` or a `%` in this folder's path as part of a URL, and look for its gradebook elsewhere.
from pathlib import Path
from autograder.course.database_url import locate
c.CourseDirectory.db_url = locate(Path(__file__).parent)[0]
"""


def needs_handover(assignment: Assignment) -> bool:
    """Whether an assignment has checks, sealed tests, modules or private files, of which nbgrader knows nothing."""
    if assignment.modules or assignment.private:
        return True
    return any(cell.sealed or cell.authored for notebook in assignment.notebooks for cell in notebook.cells)


def connect_formgrader(layout: Layout, config: Config, *, hand_over: bool) -> str:
    """Add the lines that are missing, and return what to tell the instructor. Their own settings are left alone."""
    lines = _for_buttons(config) if hand_over else ""
    lines += _for_gradebook(layout, config)
    if not lines:
        return ""
    path = layout.root / CONFIG_FILE
    # The formgrader reads the file in the folder where it starts. A file that is a link may serve other courses.
    if layout.root.samefile(Path.cwd()) and not path.is_symlink():
        try:
            with path.open("a", encoding="utf-8") as file:
                file.write(f"\n\n{lines}")
        except OSError:
            pass
        else:
            return f"The formgrader needs these lines, so they were added to {CONFIG_FILE}:\n\n{lines}".rstrip()
    return f"Warning: before you use the formgrader, add these lines to {shown(path)}:\n\n{lines}".rstrip()


def _for_buttons(config: Config) -> str:
    """The lines that hand the formgrader's buttons to us, for each whose exporter the instructor has not chosen."""
    chosen = {name for name in (*_CONVERTERS, "BaseConverter") if "exporter_class" in config.get(name, {})}
    unset = [name for name in _CONVERTERS if chosen.isdisjoint({name, "BaseConverter"})]
    lines = "".join(f'c.{name}.exporter_class = "autograder.stock.formgrader.Handover"\n' for name in unset)
    return _BUTTONS + lines if lines else ""


def _for_gradebook(layout: Layout, config: Config) -> str:
    """The lines that lead nbgrader to the gradebook, if it would misread the course's path."""
    is_default = not read_setting(config, "CourseDirectory", "db_url", "")
    return _GRADEBOOK if is_default and is_misread(layout.root) else ""
