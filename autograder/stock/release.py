"""Runs the preprocessors of `nbgrader generate_assignment` in memory, as the course configures them."""

import contextlib
import copy
import json
import logging
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat
from nbconvert.exporters import NotebookExporter
from nbgrader import preprocessors as stock
from nbgrader.converters import GenerateAssignment
from nbgrader.coursedir import CourseDirectory
from nbgrader.nbgraderformat import MetadataValidator, SchemaTooNewError, SchemaTooOldError, ValidationError
from nbgrader.utils import setenv
from traitlets import TraitError

from autograder.course.config import CONFIG_FILE
from autograder.course.prompts import with_prompts
from autograder.course.setting_types import Markers, SourceSettings
from autograder.disk.temporary import temporary_folder
from autograder.errors import InputError
from autograder.stock.inline import InlineKeys

Notebook = dict[str, Any]

# nbgrader logs a fault and then raises it; we report it once, with its place.
_SILENT = logging.Logger("autograder.release", logging.CRITICAL)


class StepFailed(Exception):
    """The failure of one preprocessor. `cell_id` is that of the cell that it was working on, if any."""

    def __init__(self, step: str, error: Exception, cell_id: str) -> None:
        self.step, self.error, self.cell_id = step, error, cell_id


@dataclass(frozen=True)
class Converted:
    """One notebook in the two forms that nbgrader's steps give it."""

    registered: Notebook  # As the gradebook holds it: answers blank, hidden tests still in.
    released: Notebook


class Pipeline:
    """The steps that turn one assignment's source notebooks into its release."""

    def __init__(self, settings: SourceSettings, assignment: str) -> None:
        self._settings, self._assignment = settings, assignment
        try:
            config = copy.deepcopy(settings.nbgrader_config)
            folders = CourseDirectory(
                config=config, root=str(settings.layout.root), assignment_id=assignment, student_id="."
            )
            self._converter = GenerateAssignment(coursedir=folders, config=config, log=_SILENT)
            steps = _steps(self._converter)
        except (TraitError, ImportError, TypeError) as error:
            cause = f"nbgrader cannot set up the release with these settings: {error}"
            raise InputError(CONFIG_FILE, cause, "Correct that setting.") from None
        # The caller adds the header and the footer, so that a fault in them is reported in their own files.
        frame = next((step for step in steps if type(step) is stock.IncludeHeaderFooter and step.enabled), None)
        self.header: list[Path] = [settings.layout.root / frame.header] if frame and frame.header else []
        self.footer: list[Path] = [settings.layout.root / frame.footer] if frame and frame.footer else []
        clearing = [step for step in steps if isinstance(step, stock.ClearSolutions) and step.enabled]
        self.stubs: list[str] = [stub for step in clearing for stub in (*step.code_stub.values(), step.text_stub)]
        self.file_mode = int(str(self._converter.permissions), 8)
        self._steps = [step for step in steps if step is not frame]

    def convert(self, name: str, notebook: Notebook, modules: dict[str, str]) -> Converted:
        """Run the steps on one source notebook, each of whose cells has an id. Raises StepFailed if one gives up."""
        book, registered = nbformat.from_dict(notebook), None
        names = {"student": ".", "assignment": self._assignment, "notebook": name, "db_url": self._settings.db_url}
        source = self._settings.layout.folder("source", self._assignment)
        resources: dict[str, Any] = {
            "unique_key": name,
            "nbgrader": names,
            "metadata": {"name": name, "path": str(source)},
        }
        resources["modules"] = modules  # For InlineKeys.
        with contextlib.chdir(self._settings.layout.root):
            for step in self._steps:
                if registered is None and isinstance(step, stock.SaveCells | stock.ClearHiddenTests):
                    registered = copy.deepcopy(book)
                if isinstance(step, stock.InstantiateTests):
                    with _kernel_for(step, book, resources):
                        book, resources = _apply(step, book, resources)
                elif isinstance(step, stock.ClearSolutions) and step.enabled:
                    with _prompts_in(book, self._settings.markers):
                        book, resources = _apply(step, book, resources)
                elif not isinstance(step, stock.SaveCells):
                    book, resources = _apply(step, book, resources)
        return Converted(registered or book, book)

    def run_hook(self, which: str) -> None:
        """Call the course's `pre` or `post` convert hook. As under nbgrader, its failure stops nothing."""
        self._converter.notebooks = list(map(str, self._settings.layout.notebooks(self._assignment)))
        with contextlib.chdir(self._settings.layout.root):
            getattr(self._converter, f"run_{which}_convert_hook")()


def _steps(converter: GenerateAssignment) -> list[Any]:
    """The converter's preprocessors in order, with InlineKeys among them."""
    exporter = NotebookExporter(parent=converter, config=converter.config, log=_SILENT)
    for step in converter.preprocessors:
        exporter.register_preprocessor(step)
    steps = list(exporter._preprocessors)
    if not any(isinstance(step, InlineKeys) for step in steps):
        # AUTOTEST runs the tests, so they must be whole by then.
        later = (n for n, step in enumerate(steps) if isinstance(step, stock.InstantiateTests | stock.ClearSolutions))
        steps.insert(next(later, 0), InlineKeys(parent=exporter))
    return steps


def _apply(step: Any, book: Any, resources: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Run one preprocessor. If it fails, StepFailed names the cell that it had reached."""
    current_cell_id = ""

    def tracked(cell: Any, *rest: Any) -> Any:
        nonlocal current_cell_id
        current_cell_id = cell.get("id", "")
        done = type(step).preprocess_cell(step, cell, *rest)
        current_cell_id = ""
        return done

    if hasattr(step, "preprocess_cell"):
        step.preprocess_cell = tracked
    try:
        book, resources = step(book, resources)
    except InputError:
        raise
    except Exception as error:
        raise StepFailed(type(step).__name__, error, current_cell_id) from error
    return book, resources


@contextlib.contextmanager
def _prompts_in(book: Any, markers: Markers) -> Iterator[None]:
    """Put the answers' prompts in place, and keep ClearSolutions from clearing a cell that then has no region left."""
    finished = []
    for cell in (cell for cell in book.cells if cell.metadata.get("nbgrader", {}).get("solution")):
        original, cell.source = cell.source, with_prompts(cell.source, markers)
        if cell.source != original and markers.solution[0] not in cell.source:
            finished.append((cell, cell.source))
    yield
    for cell, text in finished:
        cell.source = text


@contextlib.contextmanager
def _kernel_for(step: Any, book: Any, resources: dict[str, Any]) -> Iterator[None]:
    """Prepare for AUTOTEST, which runs the notebook: a copy of the source folder, and this environment's programs."""
    if not any(cell.cell_type == "code" and step.autotest_delimiter in cell.source for cell in book.cells):
        yield
        return
    source = resources["metadata"]["path"]
    path = os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])
    with temporary_folder() as scratch, setenv(PATH=path, PYTHONHASHSEED="0"):
        resources["metadata"]["path"] = str(shutil.copytree(source, scratch / "source"))
        try:
            yield
        finally:
            resources["metadata"]["path"] = source
            if step.kc:  # nbgrader leaves its kernel running after an error.
                step.kc.shutdown()
                step.kc.stop_channels()


def metadata_checker() -> Callable[[dict[str, Any]], tuple[str, str] | None]:
    """A function that gives the cause and the fix of what nbgrader would reject in a cell's metadata."""
    validator = MetadataValidator()
    validator.log = _SILENT

    def check(cell: dict[str, Any]) -> tuple[str, str] | None:
        try:
            validator.validate_cell(nbformat.from_dict({**cell, "source": ""}))
        except SchemaTooOldError:
            return "This cell's metadata is from an older nbgrader.", "Back up the course and run `nbgrader update .`."
        except SchemaTooNewError:
            return "This cell's metadata is from a newer nbgrader.", "Upgrade nbgrader."
        except (ValidationError, TypeError, AttributeError) as error:
            field = "".join(f"{key}: " for key in getattr(error, "path", ()))
            cause = (
                f"nbgrader rejects this cell's metadata ({field}{getattr(error, 'message', str(error)).strip(': ')})."
            )
            return cause, "Correct its type, id or points in JupyterLab's Create Assignment panel."
        return None

    return check


def notebook_bytes(notebook: Notebook) -> bytes:
    """The file as Jupyter saves it, whatever the platform."""
    text: str = nbformat.v4.writes(nbformat.from_dict(json.loads(json.dumps(notebook))))
    return f"{text}\n".encode(errors="replace")
