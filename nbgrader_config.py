"""Settings for both `autograder` and nbgrader. Our own go under c.Autograder.

Name classes as strings and import nothing heavy: every command loads this file.
"""

import re
import sys
from contextlib import suppress
from pathlib import Path

from jupyter_core.paths import jupyter_config_path

c = get_config()  # noqa: F821

# Students see this name. Courses that share an exchange each need their own.
c.CourseDirectory.course_id = "ml-week01"
c.CourseDirectory.solution_directory = "solutions"

# Releases carry the results and hints of the public examples, so that `autograder check` names a student's mistake
# before the deadline. Take this line out for an exam.
c.Autograder.practice_hints = True

# nbgrader's own release steps, and InlineKeys, which makes each hidden test self-contained.
c.GenerateAssignment.preprocessors = [
    "nbgrader.preprocessors.IncludeHeaderFooter",
    "nbgrader.preprocessors.InstantiateTests",
    "nbgrader.preprocessors.LockCells",
    "autograder.stock.inline.InlineKeys",
    "nbgrader.preprocessors.ClearSolutions",
    "nbgrader.preprocessors.ClearOutput",
    "nbgrader.preprocessors.CheckCellMetadata",
    "nbgrader.preprocessors.ComputeChecksums",
    "nbgrader.preprocessors.SaveCells",
    "nbgrader.preprocessors.ClearHiddenTests",
    "nbgrader.preprocessors.ClearMarkScheme",
    "nbgrader.preprocessors.ComputeChecksums",
    "nbgrader.preprocessors.CheckCellMetadata",
]

# The formgrader's buttons run `autograder build`, `grade` and `feedback`. So does `nbgrader generate_feedback`.
# Without these lines, submissions run outside the sandbox and feedback shows the hidden tests.
c.GenerateAssignment.exporter_class = "autograder.stock.formgrader.Handover"
c.Autograde.exporter_class = "autograder.stock.formgrader.Handover"
c.GenerateFeedback.exporter_class = "autograder.stock.formgrader.Handover"

# The exchange carries work to and from students. A hub or shared machine has one already: in nbgrader's usual
# place, or named in one of Jupyter's configuration folders. Anywhere else it is exchange/, beside this file.
this = Path(__file__).resolve()
others = {path.resolve() for folder in jupyter_config_path() for path in Path(folder).glob("nbgrader_config.py")}
named = any(re.search(rb"(?m)^[^#\n]*Exchange\.root", path.read_bytes()) for path in others - {this})
if not named and not Path("/usr/local/share/nbgrader/exchange").is_dir():
    c.Exchange.root = str(this.parent / "exchange")
    # The formgrader offers no Release button until the folder exists.
    if "nbgrader.server_extensions.formgrader" in sys.modules:
        with suppress(OSError):
            Path(c.Exchange.root).mkdir()

# nbgrader would read a `?` or a `%` in this folder's path as part of a URL, and look for its gradebook elsewhere.
if re.search("[?%]", str(this.parent)):
    from autograder.course.database_url import locate

    c.CourseDirectory.db_url = locate(this.parent)[0]
