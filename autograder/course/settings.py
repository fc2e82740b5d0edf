"""Loads a course from its nbgrader_config.py, without the seconds that importing nbgrader takes."""

import os
import re
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from jupyter_core.paths import jupyter_config_path, jupyter_data_dir
from traitlets.config.loader import Config

from autograder.course.config import CONFIG_FILE, add_files, read_config, read_markers, read_setting
from autograder.course.database_url import locate
from autograder.course.layout import Layout
from autograder.course.setting_types import (
    DEFAULT_CELL_SECONDS,
    ExchangeClock,
    GradebookSettings,
    LateRule,
    Markers,
    Options,
    RunSettings,
    SourceSettings,
    TermRules,
)
from autograder.errors import InputError, suggest

_FOLDER_NAMES = {
    "source": "source",
    "release": "release",
    "submitted": "submitted",
    "autograded": "autograded",
    "feedback": "feedback",
    "solution": "solutions",
}
_SPARE_SOLUTION_FOLDER = "worked_solutions"  # For a course that has another use for solutions/.
_Group = TypeVar("_Group", Options, TermRules)
_IGNORED_NAMES = (".ipynb_checkpoints", "*.pyc", "__pycache__", "feedback")


class NoCourse(InputError):
    """The folder is not a course's."""


@dataclass(frozen=True, kw_only=True)
class Course:
    """All of a course's settings. Only commands hold one.

    Most groups are read on first use, so a fault in a setting stops only the commands that need it.
    """

    config: Config
    layout: Layout
    options: Options
    term: TermRules
    markers: Markers

    def _setting(self, sections: str, name: str, default: Any, kind: Any = None) -> Any:
        return read_setting(self.config, sections, name, default, kind)

    @cached_property
    def course_id(self) -> str:
        """The course's name in the exchange, which may be empty."""
        return str(self._setting("CourseDirectory", "course_id", "")).strip()

    @cached_property
    def gradebook(self) -> GradebookSettings:
        """The settings for the gradebook and autograded/."""
        url, file = locate(self.layout.root, self._setting("CourseDirectory", "db_url", ""))
        late_rule = self._late_rule()
        return GradebookSettings(
            layout=self.layout, url=url, file=file, course_id=self.course_id, late_rule=late_rule, clock=self.clock
        )

    def _late_rule(self) -> LateRule:
        method = self._setting("LateSubmissionPlugin", "penalty_method", "")
        has_own_plugin = "plugin_class" in self.config.get("AssignLatePenalties", {})
        is_nbgraders = has_own_plugin or method not in ("", "none")
        ours = [name for name in ("late_percent_per_day", "grace_minutes", "slip_days") if getattr(self.term, name)]
        if is_nbgraders and ours:
            theirs = "c.AssignLatePenalties.plugin_class" if has_own_plugin else "c.LateSubmissionPlugin.penalty_method"
            cause = f"c.Autograder.{ours[0]} and {theirs} are two kinds of rule for late work, and both are set."
            raise InputError(CONFIG_FILE, cause, "Remove one of them.")
        return LateRule(
            term=self.term,
            is_nbgraders=is_nbgraders,
            earns_zero=method == "zero" and not has_own_plugin,
            is_waived=method == "none" and not has_own_plugin,
            nbgrader_config=self.config,
        )

    @cached_property
    def sources(self) -> SourceSettings:
        """The settings for reading and compiling source/."""
        return SourceSettings(
            layout=self.layout,
            markers=self.markers,
            student_owned=self._setting("Autograde", "exclude_overwriting", {}, dict[str, list[str]]),
            nbgrader_config=self.config,
            db_url=self.gradebook.url,
        )

    @cached_property
    def running(self) -> RunSettings:
        """The settings for running and scoring notebooks."""
        sections, private = "Execute ExecutePreprocessor NotebookClient", self._private_paths()
        seconds = self._setting(sections, "timeout", DEFAULT_CELL_SECONDS, int | None)
        return RunSettings(
            options=self.options,
            cell_seconds=seconds if seconds and seconds > 0 else None,
            readable=tuple(self._readable_path(path, private) for path in self.options.readable_paths),
            private=private,
            ignored_stderr=self._ignored_stderr(),
        )

    @cached_property
    def _exchange(self) -> Path:
        return self.layout.root / str(
            self._setting("ExchangeCollect Exchange", "root", "/usr/local/share/nbgrader/exchange")
        )

    @cached_property
    def inbound(self) -> Path:
        """The folder of nbgrader's exchange that receives this course's submissions."""
        return self._exchange / self.course_id / "inbound"

    def _private_paths(self) -> tuple[str, ...]:
        root = self.layout.root
        cache = self._setting("Exchange", "cache", "") or os.path.join(jupyter_data_dir(), "nbgrader_cache")
        paths = [root, Path.cwd(), self._exchange, cache, jupyter_data_dir(), *jupyter_config_path()]
        paths += [root / name for name in self.layout.steps.values()]
        if self.gradebook.file:
            paths += [f"{self.gradebook.file}{ending}" for ending in ("", "-journal", "-wal")]
        return tuple(os.path.realpath(root / path) for path in paths)

    def _readable_path(self, configured: str, private: tuple[str, ...]) -> str:
        path = os.path.realpath(self.layout.root / os.path.expanduser(configured))
        if not os.path.exists(path):
            cause = f"c.Autograder.readable_paths names {path}, which does not exist."
            raise InputError(CONFIG_FILE, cause, "Correct the path; a relative one starts at the course folder.")
        if path in private:
            cause = f"c.Autograder.readable_paths names {path}, which holds answers, submissions or grades."
            raise InputError(CONFIG_FILE, cause, "Move the data to a folder of its own, and name that.")
        return path

    def _ignored_stderr(self) -> str:
        if not self._setting("IgnorePattern", "enabled", False):
            return ""
        pattern: str = self._setting("IgnorePattern", "pattern", "")
        try:
            re.compile(pattern)
        except re.error as error:
            raise InputError(CONFIG_FILE, f"c.IgnorePattern.pattern is malformed: {error}.", "Correct it.") from None
        return pattern

    @cached_property
    def clock(self) -> ExchangeClock:
        """How the exchange writes the time of a submission."""
        sections, usual = "ExchangeSubmit Exchange", ExchangeClock()
        zone = self._setting(sections, "timezone", usual.zone)
        return ExchangeClock(zone, self._setting(sections, "timestamp_format", usual.format))

    @cached_property
    def autograded_file_mode(self) -> int:
        """The permissions of the files under autograded/."""
        digits = self._setting("Autograde BaseConverter", "permissions", 664 if self.layout.is_shared else 444)
        if not re.fullmatch("[0-7]{1,4}", str(digits)):
            cause = f"c.Autograde.permissions cannot be {digits}."
            raise InputError(CONFIG_FILE, cause, "Use octal digits, such as 444.")
        return int(str(digits), 8)

    @cached_property
    def grades_unenrolled(self) -> bool:
        """Whether work from someone whom the gradebook lacks is graded, which enrols them."""
        return bool(self._setting("Autograde", "create_student", True))


def load_course(folder: Path) -> Course:
    """The course in this folder. As in nbgrader, the configuration in Jupyter's own folders counts too."""
    folder = folder.absolute()
    if str(folder) not in sys.path:
        sys.path.append(str(folder))  # A configuration may name a plug-in that lies beside it.
    config = read_config(folder)
    root = Path(os.path.normpath(folder / read_setting(config, "CourseDirectory", "root", "")))
    if root != folder:
        add_files(config, root, "nbgrader_config")
    layout = _read_layout(config, root)
    course = Course(
        config=config,
        layout=layout,
        options=_read_own(config, Options),
        term=_read_own(config, TermRules),
        markers=read_markers(config),
    )
    _check_layout(layout)
    return course


def _read_layout(config: Config, root: Path) -> Layout:
    def setting(name: str, default: Any, kind: Any = None) -> Any:
        return read_setting(config, "CourseDirectory", name, default, kind)

    steps = {step: setting(f"{step}_directory", name) for step, name in _FOLDER_NAMES.items()}
    taken = [(root / name).resolve() for step, name in steps.items() if step != "solution"]
    is_taken = any(folder.is_relative_to((root / steps["solution"]).resolve()) for folder in taken)
    if is_taken and not setting("solution_directory", ""):
        steps["solution"] = _SPARE_SOLUTION_FOLDER
    return Layout(
        root=root,
        structure=setting("directory_structure", "{nbgrader_step}/{student_id}/{assignment_id}"),
        steps=steps,
        ignore=setting("ignore", _IGNORED_NAMES, tuple[str, ...]),
        excluded_students=frozenset(setting("student_id_exclude", "").split(",")),
        is_shared=setting("groupshared", False),
    )


def _check_layout(layout: Layout) -> None:
    """Refuse a layout that is malformed or would overwrite students' work, and a folder that is no course."""
    try:
        has_assignments = bool(layout.assignments())
    except (LookupError, ValueError) as error:
        cause = f"c.CourseDirectory.directory_structure is malformed ({error})."
        raise InputError(CONFIG_FILE, cause, "Use {nbgrader_step}, {student_id} and {assignment_id}.") from None
    submitted = layout.folder("submitted", "a", "b").resolve()
    for step in ("autograded", "feedback"):
        if layout.folder(step, "a", "b").resolve() == submitted:
            cause = f"The {step} folder is the submitted one, so writing it would destroy students' work."
            raise InputError(CONFIG_FILE, cause, f"Change c.CourseDirectory.{step}_directory.")
    if not has_assignments and not (layout.root / CONFIG_FILE).exists() and not layout.near_assignments():
        cause = f"This is not a course folder: it has no {CONFIG_FILE} and no {layout.steps['source']}/ notebooks."
        raise NoCourse(layout.root, cause, "Change to your course folder, or start one with `autograder init DIR`.")


def _read_own(config: Config, group: type[_Group]) -> _Group:
    """One of the two groups of our own settings."""
    known = Options.__struct_fields__ + TermRules.__struct_fields__
    for name in config.get("Autograder", {}):
        if name not in known:
            raise InputError(CONFIG_FILE, f"c.Autograder.{name} is not a setting.", suggest(name, known))
    defaults, kinds = group(), {item.name: item.type for item in msgspec.structs.fields(group)}
    values = {name: read_setting(config, "Autograder", name, getattr(defaults, name), kinds[name]) for name in kinds}
    return group(**values)
