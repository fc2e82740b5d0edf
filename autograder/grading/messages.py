"""What a student is told about a test, and what a grader is told about a denial."""

from autograder.course.config import CONFIG_FILE
from autograder.engine.job import Denial, Denied, Loop
from autograder.words import listing

AWAITS = "A grader will look at it."
VISIBLE_TEST_FAILED = "A visible test failed."
NOT_HANDED_IN = "This notebook was not handed in."


def _allow_with(name: str) -> str:
    return f"Set c.Autograder.{name} in {CONFIG_FILE} to allow for that"


# What the notebook did, and what an instructor can do about it.
DENIALS = {
    Denied.NETWORK: ("tried to use the network", _allow_with("network = True")),
    Denied.MEMORY: ("ran out of memory", _allow_with("memory_mb")),
    Denied.PROCESSES: ("started too many processes or threads, or opened too many files", _allow_with("processes")),
    Denied.DISK: ("wrote more than its share of the disk", _allow_with("disk_mb")),
    Denied.KEYBOARD: ("waited for someone to type", "Have the test stand in for `input`"),
    Denied.SCREEN: ("needed a screen", "Use `%matplotlib inline`"),
    Denied.GPU: ("needed a GPU", "Let it fall back on the CPU"),
    Denied.MAGIC: ("used a magic that this machine lacks", "Load its extension first"),
    Denied.PROGRAM: ("ran a program that this machine lacks", "Install it"),
    Denied.IMPORT: ("imported something that this machine's version of a library lacks", "Install the right version"),
    Denied.STAND_IN: (
        "did something with a function or an object of the test's that the judge does not allow",
        "Pass plain data, or define the class in a given cell",
    ),
}


def loop_text(loop: Loop) -> str:
    """What some code did that stayed in this loop, in words that follow "Your code"."""
    where = f"ran out of time in the loop `{loop.line}`"
    if not loop.is_endless:
        return f"{where}. Check that each turn brings it nearer to its end."
    if loop.receding:
        why = f"{_quoted(loop.receding)} moves away from the value that would end it"
    elif loop.unchanged:
        why = f"{_quoted(loop.unchanged)} {'stays' if len(loop.unchanged) == 1 else 'stay'} the same from turn to turn"
    else:
        why = "it repeats the same steps, and none of them leads out"
    return f"{where}, which never ends: {why}."


def _quoted(names: tuple[str, ...]) -> str:
    return listing([f"`{name}`" for name in names])


def denial_text(denial: Denial, *, own_code: str | None = None) -> str:
    """What the notebook did, in words that follow "The notebook".

    A name or a path is the notebook's own claim, so a hidden call could put its input there. For a student, pass
    `own_code`: a name is then repeated only if it stands in that code.
    """
    if denial.kind in DENIALS:
        return DENIALS[denial.kind][0]
    name = denial.name if own_code is None or denial.name in own_code else ""
    if denial.kind is Denied.LIBRARY:
        return f"imported {name or 'a library'}, which is not installed here"
    if denial.kind is Denied.ELSEWHERE:
        return f"needed {repr(name) if name else 'a file'}, which is not on this machine"
    return f"was denied {name!r}, outside its folder" if name else "was denied something outside its folder"


def denial_fix(denial: Denial, *, in_hidden_text: bool) -> str:
    """What an instructor can do about a denial to the reference solution."""
    if denial.kind in DENIALS:
        return DENIALS[denial.kind][1]
    if denial.kind is Denied.LIBRARY:
        return "Install it in this Python environment, or add its folder to c.Autograder.readable_paths"
    if in_hidden_text and denial.kind in (Denied.FILE, Denied.ELSEWHERE):
        return (
            "To keep this file from students, put it in the folder private/ beside the source notebooks, and read it "
            'as "private/..." in a check or in the hidden region of a sealed test'
        )
    if denial.kind is Denied.ELSEWHERE:
        return "Put the file in the assignment's source folder, and name it from there"
    return f"{_allow_with('readable_paths')}, if every student may read it"
