"""We rely on parts of nbgrader that it does not document. If an upgrade breaks one, the test here names it."""

import inspect

import nbformat
import pytest
from nbconvert.exporters import NotebookExporter
from nbgrader import api, converters, preprocessors
from nbgrader.apps.api import NbGraderAPI
from nbgrader.coursedir import CourseDirectory
from traitlets.config import Config

from autograder.gradebook import database as db


def broke(hook, user):
    return f"nbgrader's {hook} has changed, and autograder/{user} relies on it."


def test_an_exporter_lists_its_steps_in_order():
    exporter = NotebookExporter()
    exporter.register_preprocessor(preprocessors.ClearSolutions)
    exporter.register_preprocessor(preprocessors.ClearHiddenTests)
    steps = [type(step) for step in getattr(exporter, "_preprocessors", [])]
    expected = [preprocessors.ClearSolutions, preprocessors.ClearHiddenTests]
    assert steps[-2:] == expected, broke("list of steps, Exporter._preprocessors,", "stock/release.py")


def test_a_step_visits_each_cell_through_its_own_attribute():
    step, visited = preprocessors.LockCells(), []
    step.preprocess_cell = lambda cell, resources, index: (visited.append(index) or cell, resources)
    step(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(), nbformat.v4.new_code_cell()]), {})
    assert visited == [0, 1], broke("way of calling preprocess_cell", "stock/release.py")


def test_autotest_shows_its_marker_and_its_kernel():
    step = preprocessors.InstantiateTests()
    found = getattr(step, "autotest_delimiter", None), getattr(step, "kc", "absent")
    assert found == ("AUTOTEST", None), broke("InstantiateTests.autotest_delimiter or .kc", "stock/release.py")


@pytest.mark.parametrize("which", ["pre", "post"])
def test_a_converter_runs_the_courses_hook_when_asked(tmp_path, which):
    calls, config = [], Config()
    config.GenerateAssignment[f"{which}_convert_hook"] = lambda **arguments: calls.append(arguments["notebooks"])
    converter = converters.GenerateAssignment(coursedir=CourseDirectory(root=str(tmp_path)), config=config)
    converter.notebooks = ["hw.ipynb"]
    getattr(converter, f"run_{which}_convert_hook", lambda: None)()
    assert calls == [["hw.ipynb"]], broke(f"BaseConverter.run_{which}_convert_hook", "stock/release.py")


@pytest.mark.parametrize("button", ["generate_assignment", "autograde", "generate_feedback"])
def test_a_button_builds_the_exporter_before_it_converts(tmp_path, button):
    pressed = []

    class Spy(NotebookExporter):
        def __init__(self, *, parent, **options):
            super().__init__(parent=parent, **options)
            parent.convert_notebooks = lambda: pressed.append(type(parent.parent))

    for folder in ("source/hw", "submitted/ada/hw", "autograded/ada/hw"):
        (tmp_path / folder).mkdir(parents=True)
        nbformat.write(nbformat.v4.new_notebook(), tmp_path / folder / "hw.ipynb")
    config = Config({"BaseConverter": {"exporter_class": Spy}, "Exchange": {"root": str(tmp_path)}})
    formgrader = NbGraderAPI(CourseDirectory(root=str(tmp_path)), config=config)
    getattr(formgrader, button)(*(["hw"] if button == "generate_assignment" else ["hw", "ada"]))
    assert pressed == [NbGraderAPI], broke("order of work in BaseConverter.start", "stock/formgrader.py")


def test_the_late_penalty_plug_in_is_made_on_request():
    assigner = preprocessors.AssignLatePenalties(config=Config({"LateSubmissionPlugin": {"penalty_method": "zero"}}))
    message = broke("AssignLatePenalties.init_plugin or .plugin_inst", "stock/penalties.py")
    assert inspect.ismethod(getattr(assigner, "init_plugin", None)), message
    assigner.init_plugin()
    assert hasattr(assigner, "plugin_inst") and assigner.plugin_inst.late_submission_penalty("ada", 3, 60) == 3, message


def test_a_notebook_lists_its_cells_of_every_kind():
    notebook = api.Notebook(name="hw")
    cells = [kind(name="q", notebook=notebook) for kind in (api.GradeCell, api.SolutionCell, api.TaskCell)]
    assert list(getattr(notebook, "_base_cells", ())) == cells, broke("Notebook._base_cells", "stock/models.py")
    kinds = [cell.type for cell in cells]
    assert kinds == ["GradeCell", "SolutionCell", "TaskCell"], broke("base_cell.type", "gradebook/registered.py")


def test_each_column_that_we_reach_by_sql_is_in_nbgraders_schema():
    tables = [table for table in vars(db).values() if type(table) is type(db.grade)]
    ours = {(table.name, column.name) for table in tables for column in table.columns}
    theirs = {(table.name, column.name) for table in api.Base.metadata.tables.values() for column in table.columns}
    assert len(tables) > 10
    assert ours - theirs == set(), broke("database schema", "gradebook/database.py")
