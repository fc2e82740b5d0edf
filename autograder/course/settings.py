"""A course's nbgrader_config.py, read without the seconds that importing nbgrader takes.

The defaults repeat nbgrader's; a test compares the two.
"""

import glob
import os
import re
import sys
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any

import msgspec
from jupyter_core.paths import jupyter_config_path, jupyter_data_dir
from msgspec import Meta, Struct, field
from traitlets.config.loader import Config, LazyConfigValue

from autograder.course.config import add_files, read_config
from autograder.course.database_url import locate
from autograder.errors import InputError, suggest

Positive = Annotated[int, Meta(gt=0)]
CONFIG_FILE = "nbgrader_config.py"


class Options(Struct, frozen=True, kw_only=True):
    """Our own settings, `c.Autograder`. docs/reference.md describes each."""

    readable_paths: tuple[str, ...] = ()
    network: bool = False
    environment: dict[str, str] = field(default_factory=dict)
    notebook_seconds: Positive | None = None
    memory_mb: Positive = 2048
    processes: Positive = 128
    disk_mb: Positive = 512
    output_mb: Positive = 16
    max_notebook_mb: Positive = 50
    max_cells: Positive = 2000
    max_files: Positive = 2000
    max_submission_mb: Positive = 200


class Markers(Struct, frozen=True):
    """The begin and end marker of each kind of region."""

    solution: tuple[str, str] = ("BEGIN SOLUTION", "END SOLUTION")
    hidden_tests: tuple[str, str] = ("BEGIN HIDDEN TESTS", "END HIDDEN TESTS")
    mark_scheme: tuple[str, str] = ("BEGIN MARK SCHEME", "END MARK SCHEME")


class Course(Struct, frozen=True, kw_only=True):
    root: Path
    config: Config  # All of it, for nbgrader's own classes.
    options: Options
    markers: Markers
    course_id: str
    db_url: str
    structure: str
    steps: dict[str, str]  # The folder name of source, release, solution, submitted, autograded and feedback.
    ignore: tuple[str, ...]
    cell_seconds: int | None
    gradebook: Path | None = None  # The file that `db_url` names, if it is SQLite's.
    is_shared: bool = False  # With a group of graders.

    def setting(self, sections: str, name: str, default: Any, kind: Any = None) -> Any:
        """Any other setting of nbgrader's. `sections` lists a class and then its bases, apart by spaces."""
        return _setting(self.config, sections, name, default, kind)

    def folder(self, step: str, assignment: str, student: str = ".") -> Path:
        """Such as `folder("submitted", "week01", "ada")` or `folder("source", "week01")`."""
        return self.root / self.structure.format(
            nbgrader_step=self.steps[step], student_id=student, assignment_id=assignment
        )

    def assignments(self) -> list[str]:
        """The names of the source folders that hold a notebook."""
        names = _matches(self.folder("source", _WILD))
        return [name for name in names if not name.startswith(".") and self.notebooks(name)]

    def notebooks(self, name: str) -> list[Path]:
        """An assignment's source notebooks, without the hidden files that editors and macOS leave beside them."""
        return sorted(self.folder("source", name).glob("[!.]*.ipynb"))

    def students(self, step: str, assignment: str) -> list[str]:
        """Who has a folder for this assignment in this step."""
        names = _matches(self.folder(step, assignment, _WILD))
        clutter = (*self.ignore, *_CLUTTER)
        return [name for name in names if not name.startswith(".") or not any(fnmatchcase(name, it) for it in clutter)]

    def excluded_students(self) -> set[str]:
        return set(self.setting("CourseDirectory", "student_id_exclude", "").split(","))

    def require_assignment(self, name: str) -> str:
        """The assignment's name, which may be typed as its folder (`source/week01/`)."""
        known, name = self.assignments(), Path(name).name
        if name not in known:
            where = self.shown(self.folder("source", name))
            raise InputError(where, f"There is no assignment called {name}.", suggest(name, known))
        return name

    def shown(self, path: Path) -> Path:
        """The path as a message should give it."""
        return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path

    def private_paths(self) -> tuple[str, ...]:
        """Where answers, submissions, grades and secrets lie."""
        exchange = self.setting("Exchange", "root", "/usr/local/share/nbgrader/exchange")
        cache = self.setting("Exchange", "cache", "") or os.path.join(jupyter_data_dir(), "nbgrader_cache")
        paths = [self.root, Path.cwd(), exchange, cache, jupyter_data_dir(), *jupyter_config_path()]
        paths += [self.root / name for name in self.steps.values()]
        if self.gradebook:
            paths += [f"{self.gradebook}{ending}" for ending in ("", "-journal", "-wal")]
        return tuple(os.path.realpath(self.root / path) for path in paths)


_WILD = "<any>"
# Hidden folders that are no student's.
_CLUTTER = (".ipynb_checkpoints", ".git", ".Trash*", ".snapshot*", ".AppleDouble", ".*.moving")


def _matches(pattern: Path) -> list[str]:
    before, _, after = str(pattern).partition(_WILD)
    name = re.compile(f"{re.escape(before)}([^/]+){re.escape(after).replace(_WILD, '[^/]+')}/", re.DOTALL)
    found = glob.glob(glob.escape(f"{pattern}/").replace(_WILD, "*"), include_hidden=True)
    return sorted(match[1] for path in found if (match := name.fullmatch(path)))


def _setting(config: Config, sections: str, name: str, default: Any, kind: Any = None) -> Any:
    for section in sections.split():
        if section in config and name in config[section]:
            value = config[section][name]
            if isinstance(value, LazyConfigValue):
                value = value.get_value(list(default) if isinstance(default, tuple) else default)
            try:
                return msgspec.convert(msgspec.to_builtins(value, enc_hook=os.fspath), kind or type(default))
            except (msgspec.ValidationError, TypeError) as error:
                cause = f"c.{section}.{name} cannot be {value!r}: {error}."
                raise InputError(CONFIG_FILE, cause, "Correct that setting.") from None
    return default


def _options(config: Config) -> Options:
    defaults, fields = Options(), {item.name: item.type for item in msgspec.structs.fields(Options)}
    for name in config.get("Autograder", {}):
        if name not in fields:
            raise InputError(CONFIG_FILE, f"c.Autograder.{name} is not a setting.", suggest(name, fields))
    return Options(
        **{name: _setting(config, "Autograder", name, getattr(defaults, name), kind) for name, kind in fields.items()}
    )


def read_markers(config: Config) -> Markers:
    def pair(section: str, word: str, default: tuple[str, str]) -> tuple[str, str]:
        begin, end = default
        return (
            _setting(config, section, f"begin_{word}_delimeter", begin),
            _setting(config, section, f"end_{word}_delimeter", end),
        )

    stock = Markers()
    return Markers(
        pair("ClearSolutions", "solution", stock.solution),
        pair("ClearHiddenTests", "test", stock.hidden_tests),
        pair("ClearMarkScheme", "mark_scheme", stock.mark_scheme),
    )


def load_course(folder: Path) -> Course:
    """The course in this folder, with Jupyter's own configuration folders beneath it as in nbgrader."""
    folder = folder.absolute()
    if str(folder) not in sys.path:
        sys.path.append(str(folder))  # A configuration may name a plug-in that lies beside it.
    config = read_config(folder)
    root = Path(os.path.normpath(folder / _setting(config, "CourseDirectory", "root", "")))
    if root != folder:
        add_files(config, root, "nbgrader_config")

    def directory(name: str, default: Any, kind: Any = None) -> Any:
        return _setting(config, "CourseDirectory", name, default, kind)

    steps = {step: step for step in ("source", "release", "submitted", "autograded", "feedback")}
    seconds = _setting(config, "Execute ExecutePreprocessor NotebookClient", "timeout", 30, int | None)
    db_url, gradebook = locate(root, directory("db_url", ""))
    course = Course(
        root=root,
        config=config,
        options=_options(config),
        markers=read_markers(config),
        course_id=directory("course_id", "").strip(),
        db_url=db_url,
        gradebook=gradebook,
        is_shared=directory("groupshared", False),
        structure=directory("directory_structure", "{nbgrader_step}/{student_id}/{assignment_id}"),
        steps={
            step: directory(f"{step}_directory", name) for step, name in (steps | {"solution": "solutions"}).items()
        },
        ignore=directory("ignore", (".ipynb_checkpoints", "*.pyc", "__pycache__", "feedback"), tuple[str, ...]),
        cell_seconds=seconds if seconds and seconds > 0 else None,
    )
    try:
        has_assignments = bool(course.assignments())
    except (LookupError, ValueError) as error:
        cause = f"c.CourseDirectory.directory_structure is malformed ({error})."
        raise InputError(CONFIG_FILE, cause, "Use {nbgrader_step}, {student_id} and {assignment_id}.") from None
    submitted = course.folder("submitted", "a", "b").resolve()
    for step in ("autograded", "feedback"):
        if course.folder(step, "a", "b").resolve() == submitted:
            cause = f"The {step} folder is the submitted one, so writing it would destroy students' work."
            raise InputError(CONFIG_FILE, cause, f"Change c.CourseDirectory.{step}_directory.")
    if not has_assignments and not (root / CONFIG_FILE).exists():
        cause = f"This is not a course folder: it has no {CONFIG_FILE} and no {course.steps['source']}/ notebooks."
        raise InputError(root, cause, "Change to your course folder, or start one with `autograder init DIR`.")
    return course
