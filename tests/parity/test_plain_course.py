"""A course that was written for nbgrader, released by it, and has never seen `autograder build`."""

import pytest
from parity.both import exported, graded_both_ways, hand_in
from support import answer, code, graded, hidden, locked, markdown, notebook, run, save, task, written

pytestmark = pytest.mark.slow

CONFIG = """\
c = get_config()
c.CourseDirectory.source_directory = "masters"
c.CourseDirectory.release_directory = "handouts"
c.CourseDirectory.submitted_directory = "inbox"
c.CourseDirectory.autograded_directory = "marked"
c.CourseDirectory.directory_structure = "{nbgrader_step}/{assignment_id}/{student_id}"
c.CourseDirectory.db_url = "sqlite:///" + __file__.replace("nbgrader_config.py", "marks.sqlite")
c.CourseDirectory.ignore = [".ipynb_checkpoints", "__pycache__", "*.bak"]
c.CourseDirectory.student_id_exclude = "auditor"
c.IncludeHeaderFooter.header = "masters/header.ipynb"
c.Autograde.exclude_overwriting = {"weather": ["units.py"]}
c.AssignLatePenalties.plugin_class = "lateness.PerHour"
c.IgnorePattern.enabled = True
c.IgnorePattern.pattern = "^progress"
"""
PLUGIN = """\
from nbgrader.plugins import BasePlugin

class PerHour(BasePlugin):
    def late_submission_penalty(self, student_id, score, total_seconds_late):
        return total_seconds_late / 3600
"""
AUTOTESTS = """\
python3:
    setup: "from hashlib import sha1"
    hash: 'sha1({{snippet}}.encode() + b"{{salt}}").hexdigest()'
    dispatch: "type({{snippet}})"
    normalize: "str({{snippet}})"
    check: 'assert {{snippet}} == "{{value}}", "{{message}}"'
    success: "print('Right')"
    templates:
        default:
            - {test: "{{snippet}}", fail: "{{snippet}} is wrong"}
"""
RIGHT = {
    "mean": "def mean(values):\n    return sum(values) / len(values)",
    "warmest": "def warmest(values):\n    return max(values)",
    "summary": "Path('summary.txt').write_text(str(len(readings)))",
    "trend": "It gets warmer.",
}
WRONG = {
    "mean": "def mean(values):\n    return sum(values) / 3",
    "warmest": "def warmest(values):\n    return values[-1]",
    "summary": "Path('summary.txt').write_text(undefined)",
}
KELVIN = "def kelvin(celsius):\n    return celsius + 273"
ON_TIME, TWO_HOURS_LATE, A_DAY_LATE = "2030-03-01 11:00:00 UTC", "2030-03-01 14:00:00 UTC", "2030-03-02 12:00:00 UTC"


def solution(grade_id):
    return f"### BEGIN SOLUTION\n{RIGHT[grade_id]}\n### END SOLUTION"


def write_source(source):
    save(source.parent / "header.ipynb", notebook(markdown("Work alone."), code("FREEZING = 0")))
    save(source / "data/readings.txt", "4 9 5")
    statistics = notebook(
        locked("load", "from pathlib import Path\nreadings = list(map(int, open('data/readings.txt').read().split()))"),
        answer("mean", solution("mean")),
        graded("test_mean", "assert mean(readings) == 6\n" + hidden("assert mean([FREEZING, 2]) == 1"), 2),
        graded("test_mean_partly", hidden("1.5 * (mean([3, 3, 3]) == 3) + 2.5 * (mean([8]) == 8)"), 4),
        answer("warmest", solution("warmest")),
        graded("test_warmest", "### AUTOTEST warmest([1, 2])", 1),
        graded("test_warmest_hashed", hidden("### HASHED AUTOTEST warmest(readings)"), 3),
        answer("summary", solution("summary")),
        graded("test_summary", "text = !cat summary.txt\nassert text == ['3']", 1),
        written("trend", RIGHT["trend"], 2),
        task("sketch", "Sketch the readings.\n=== BEGIN MARK SCHEME ===\nAxes.\n=== END MARK SCHEME ===", 2),
    )
    surroundings = notebook(
        graded("test_own_module", "from units import kelvin\n" + hidden("assert kelvin(1) == 274"), 1),
        graded("test_variable", "import os\nassert os.environ.get('NBGRADER_EXECUTION') == 'autograde'", 1),
        graded("test_ignored_file", "assert not os.path.exists('old.bak')", 1),
        graded("test_ignored_output", "import sys\nprint('progress: 100%', file=sys.stderr)", 1),
    )
    save(source / "units.py", KELVIN)
    save(source / "statistics.ipynb", statistics)
    save(source / "surroundings.ipynb", surroundings)


@pytest.fixture(scope="module")
def grades(tmp_path_factory):
    course = tmp_path_factory.mktemp("plain") / "course"
    for name, text in {"nbgrader_config.py": CONFIG, "lateness.py": PLUGIN, "autotests.yml": AUTOTESTS}.items():
        save(course / name, text)
    write_source(course / "masters/weather")
    run(course, "nbgrader", "db", "assignment", "add", "weather", "--duedate=2030-03-01 12:00:00 UTC")
    run(course, "nbgrader", "generate_assignment", "weather")
    (course / "masters/weather/summary.txt").unlink()  # To expand AUTOTEST, nbgrader ran the source there.

    def submit(student, answers, time, files):
        folder = hand_in(course / "handouts/weather", course / "inbox/weather" / student, {"statistics": answers})
        for name, text in {"timestamp.txt": time, **files}.items():
            save(folder / name, text)
        return folder

    edited = {"load": "readings = [6]", "test_mean": "pass"}
    submit("right", RIGHT, ON_TIME, {"old.bak": "", "data/readings.txt": "0"})
    submit("wrong", WRONG | edited, A_DAY_LATE, {"units.py": "def kelvin(celsius):\n    return celsius"})
    submit("late", RIGHT, TWO_HOURS_LATE, {}).joinpath("surroundings.ipynb").unlink()
    submit("blank", {}, ON_TIME, {}).joinpath("surroundings.ipynb").unlink()
    submit("auditor", RIGHT, ON_TIME, {})
    return graded_both_ways(course, "weather")


def test_scores_agree_cell_by_cell(grades):
    stock, ours = grades
    assert ours.scores == stock.scores
    assert ours.totals == stock.totals == {"right": 15, "wrong": 5.5, "late": 11, "blank": 0}


def test_late_penalties_agree_and_never_pass_the_score(grades):
    stock, ours = grades
    assert ours.penalties == stock.penalties
    results = exported(ours.folder, "weather")
    assert {student: (result["score"], result["late_penalty"]) for student, result in results.items()} == {
        "right": (15, 0),
        "wrong": (0, 5.5),
        "late": (9, 2),
        "blank": (0, 0),
    }


def test_autograded_notebooks_lie_where_nbgrader_puts_them(grades):
    stock, ours = ({path.relative_to(side.folder) for path in side.folder.glob("marked/**/*.ipynb")} for side in grades)
    assert len(stock) == 6
    assert stock <= ours
