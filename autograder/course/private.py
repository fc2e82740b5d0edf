"""The folder `private/` of an assignment's source, which only the judge can read."""

from collections.abc import Iterable

from autograder.code.imports import possible_modules
from autograder.code.syntax import strings_in, try_parse
from autograder.course.model import Cell, Files

PRIVATE = "private"
WHO_READS_IT = (
    f"Only the judge has {PRIVATE}/. Read it in a check, or in the hidden region of a test with the tag "
    '"sealed". If students need the file, move it to a folder with another name'
)


def is_private(path: str) -> bool:
    """Whether a path in a source folder lies in the private folder."""
    return path.startswith(f"{PRIVATE}/")


def is_nearly_private(path: str) -> bool:
    """Whether a path lies in a folder that was surely meant to be the private one, such as `Private`."""
    folder, slash, _ = path.partition("/")
    return bool(slash) and folder != PRIVATE and folder.strip().casefold() == PRIVATE


def reads_private(code: str, private: Files) -> bool:
    """Whether code names one of these private files or their folder, as a path or in an import."""
    parsed = try_parse(code) if private and PRIVATE in code else None
    if parsed is None:
        return False
    texts = {text.removeprefix("./") for text in strings_in(*parsed.body)}
    if any(map(is_private, texts)):
        return True
    names = {name for path in private for name in path.split("/")[1:]}
    is_joined = PRIVATE in texts and not names.isdisjoint(texts)  # As in `Path("private") / "labels.csv"`.
    return is_joined or any(module.partition(".")[0] == PRIVATE for module in possible_modules(code))


def may_hold_private(cells: Iterable[Cell], private: Files) -> set[str]:
    """The ids of the sealed tests that read a private file, and of the later ones, which share their names."""
    tests: set[str] = set()
    for cell in cells if private else ():
        if cell.sealed and (tests or reads_private(cell.authored or cell.source, private)):
            tests.add(cell.grade_id)
    return tests
