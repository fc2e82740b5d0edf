"""What a student is told about a test, and what a grader is told about a denial."""

from itertools import takewhile

from autograder.course.model import Cell
from autograder.course.settings import CONFIG_FILE
from autograder.diagnosis import Diagnosis
from autograder.engine.job import DISK, FILE, MEMORY, NETWORK, OBJECT, PROCESSES, Failure
from autograder.grading.jobs import test_text

DENIALS = {
    OBJECT: ("gave a function of a sealed test an object that it cannot compute with", ""),
    NETWORK: ("tried to use the network", "network = True"),
    MEMORY: ("ran out of memory", "memory_mb"),
    PROCESSES: ("started too many processes or threads, or opened too many files", "processes"),
    DISK: ("wrote more than its share of the disk", "disk_mb"),
}


def denial_text(denial: str, *, for_student: bool = False) -> str:
    """What the notebook did. A path is the notebook's own claim, so a hidden call could put its input there."""
    if denial in DENIALS:
        return DENIALS[denial][0]
    path = "" if for_student else denial.removeprefix(FILE)
    return f"was denied {path!r}, outside its folder" if path else "was denied something outside its folder"


def denial_fix(denial: str) -> str:
    setting = DENIALS[denial][1] if denial in DENIALS else "readable_paths"
    return (
        f"Set c.Autograder.{setting} in {CONFIG_FILE} to allow for that"
        if setting
        else "Remove the test's tag `sealed`"
    )


def visible_lines(test: Cell) -> list[str]:
    """The lines that run before any hidden one. A failure there can be shown in full."""
    lines, released = test_text(test.source).split("\n"), test_text(test.released).split("\n")
    if lines == released:
        return lines
    shared = [line for line, _ in takewhile(lambda pair: pair[0] == pair[1], zip(lines, released, strict=False))]
    code = (line for line in lines[len(shared) :] if line.strip() and not line.lstrip().startswith("#"))
    # Inside a loop or under a cell magic, a visible line may run after a hidden one.
    return [] if next(code, "").startswith((" ", "\t")) or lines[0].startswith("%%") else shared


def diagnose(test: Cell, failure: Failure, *, exposed: bool) -> Diagnosis:
    """Once an earlier test's hidden inputs may be within the notebook's reach, nothing that it says is passed on."""
    if (found := failure.diagnosis) and exposed:
        summary = "Your answer did not give the expected results."
        return Diagnosis(summary, mistakes=found.mistakes, hint=found.hint, behaviour=found.behaviour)
    if failure.diagnosis:
        return failure.diagnosis
    if failure.kind == "NotImplementedError":
        return Diagnosis("This is not answered yet: the code still raises NotImplementedError.", unanswered=True)
    own, visible = failure.student_line, visible_lines(test)
    if 0 < failure.line <= len(visible):
        text = "" if exposed else failure.text.strip()[:600]
        error = f"{failure.kind}: {text}" if text else failure.kind
        return Diagnosis("A visible test failed.", visible[failure.line - 1].strip(), error, student_line=own)
    which = "The test" if test.source == test.released else "A hidden test"
    if failure.kind == "AssertionError" and not own:
        what = "got a result that it did not expect. Check your answer on inputs of other sizes and signs."
    elif failure.kind == "NameError" and not own:
        what = "needs a name that is not defined. Check its spelling, and that its cell runs without an error."
    else:
        what = f"stopped with {failure.kind}."
    return Diagnosis(f"{which} {what}", student_line=own)
