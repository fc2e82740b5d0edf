"""Reads the configuration files that nbgrader would, in its order, and the single settings in them."""

import os
import sys
import traceback
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import msgspec
from jupyter_core.paths import jupyter_config_path
from traitlets.config.loader import Config, JSONFileConfigLoader, LazyConfigValue, PyFileConfigLoader

from autograder.course.setting_types import Markers
from autograder.errors import InputError

CONFIG_FILE = "nbgrader_config.py"

_FOLDERS = ("source", "release", "submitted", "autograded", "feedback", "solution")
_OF_THE_COURSE = ("course_id", "db_url", "directory_structure", "ignore", *(f"{step}_directory" for step in _FOLDERS))
_OLD_SECTIONS = dict.fromkeys(("NbGraderConfig", "BasicConfig", "BaseNbGraderApp", "BaseApp"), "NbGrader") | {
    "BaseNbConvertApp": "BaseConverter"
}
_OLD_SETTINGS = {f"NbGrader.{name}": f"CourseDirectory.{name}" for name in _OF_THE_COURSE} | {
    "NbGrader.course_directory": "CourseDirectory.root",
    "Exchange.course_id": "CourseDirectory.course_id",
    "TransferApp.timezone": "Exchange.timezone",
    "TransferApp.timestamp_format": "Exchange.timestamp_format",
    "TransferApp.exchange_directory": "Exchange.root",
    "TransferApp.cache_directory": "Exchange.cache",
}


def read_config(folder: Path) -> Config:
    """The configuration that applies in a folder.

    The folder's own nbgrader_config overrides those in Jupyter's folders, which override jupyter_config.
    """
    config, shared = Config(), [Path(path) for path in reversed(jupyter_config_path())]
    for place in shared:
        try:
            add_files(config, place, "jupyter_config")
        except InputError as error:  # It serves every Jupyter program, and may need another environment.
            where, cause, _ = error.args
            print(f"warning: {where} is left out, as it is by nbgrader. {cause}", file=sys.stderr)
    for place in [*shared, folder]:
        add_files(config, place, "nbgrader_config")
    return config


def add_files(config: Config, folder: Path, stem: str) -> None:
    """Merge a folder's Python and JSON files of this name into the configuration."""
    for loader, name in ((PyFileConfigLoader, f"{stem}.py"), (JSONFileConfigLoader, f"{stem}.json")):
        path = os.path.join(folder, name)
        if not os.path.isfile(path):
            continue
        try:
            with redirect_stdout(sys.stderr):  # What it prints must not land in an export.
                config.merge(_with_present_names(loader(name, path=str(folder)).load_config()))
        except (Exception, SystemExit) as error:
            lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path]
            line = lines[-1] if lines else getattr(error, "lineno", None)
            cause = f"This file cannot be loaded: {type(error).__name__}: {getattr(error, 'msg', error)}."
            raise InputError(f"{path}, line {line}" if line else path, cause, "Correct that line.") from None


def _with_present_names(config: Config) -> Config:
    """The configuration, with each setting that nbgrader has renamed under its present name."""
    for old, present in _OLD_SECTIONS.items():
        if config.get(old):
            config[present].merge(config.pop(old))
    for old, present in _OLD_SETTINGS.items():
        (old_section, old_name), (section, name) = old.split("."), present.split(".")
        if old_name in config.get(old_section, {}):
            config[section][name] = config[old_section].pop(old_name)
    return config


def read_setting(config: Config, sections: str, name: str, default: Any, kind: Any = None) -> Any:
    """One setting, checked against `kind`, or else against the type of its default.

    `sections` names a class and then its bases, as in "Autograde BaseConverter". The first that has the setting wins.
    """
    for section in sections.split():
        if section in config and name in config[section]:
            value = config[section][name]
            if isinstance(value, LazyConfigValue):  # Such as `c.CourseDirectory.ignore.append("*.bak")`.
                value = value.get_value(list(default) if isinstance(default, tuple) else default)
            try:
                return msgspec.convert(msgspec.to_builtins(value, enc_hook=os.fspath), kind or type(default))
            except (msgspec.ValidationError, TypeError) as error:
                cause = f"c.{section}.{name} cannot be {value!r}: {error}."
                raise InputError(CONFIG_FILE, cause, "Correct that setting.") from None
    return default


def read_markers(config: Config) -> Markers:
    """The markers that the course has chosen, or else nbgrader's."""

    def pair(section: str, word: str, default: tuple[str, str]) -> tuple[str, str]:
        begin, end = default
        return (
            read_setting(config, section, f"begin_{word}_delimeter", begin),
            read_setting(config, section, f"end_{word}_delimeter", end),
        )

    stock = Markers()
    return Markers(
        pair("ClearSolutions", "solution", stock.solution),
        pair("ClearHiddenTests", "test", stock.hidden_tests),
        pair("ClearMarkScheme", "mark_scheme", stock.mark_scheme),
    )
