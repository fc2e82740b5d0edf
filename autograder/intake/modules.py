"""Finds a student's version of each module, whatever they called it and wherever they put it."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from posixpath import basename, dirname, join

from msgspec.structs import replace

from autograder.code.lines import words_in
from autograder.code.statements import statements_of
from autograder.code.syntax import LONGEST_PARSED, UNPARSABLE, plain_python_error
from autograder.course.model import Assignment, Files, Role, Template
from autograder.course.modules import import_name, module_of
from autograder.course.setting_types import Options
from autograder.disk.contents import Content
from autograder.intake.limits import Budget
from autograder.intake.model import Sheet
from autograder.intake.reader import Unreadable
from autograder.words import listing

_PYTHON_FILE = re.compile(r"(?i)\.py\b|\.txt$")
_DEFINITION = re.compile(r"^(?:async +)?(?:def|class) +(\w+)", re.MULTILINE)
_COPY_SUFFIX = re.compile(r"(?i)(\.py|\.txt|[ _-]*(\(\d+\)|copy ?\d*)|-\d+)+$")


@dataclass
class FoundModule:
    """What a student handed in for one module."""

    path: str  # The assignment's.
    files: Files = field(default_factory=dict)  # To lay beside the notebooks: the module and any helpers of its.
    is_worked: bool = False  # Some version of it is more than the stub.
    is_broken: bool = False  # It has a syntax error, so importing it stops the rest of that cell.
    note: str = ""
    doubt: str = ""  # Why a person must decide on the tests that need it and lose points.


def find_modules(assignment: Assignment, files: Files, folders: list[str], options: Options) -> list[FoundModule]:
    """Choose the file to grade as each module. `folders` are those in which the student's notebooks were found."""
    if not assignment.modules:
        return []
    files = files | _zipped_files(assignment, files, options)
    versions: dict[str, Files] = {module: {} for module in assignment.modules}
    for path, data in files.items():
        if module := _module_meant(path, data, assignment, folders):
            versions[module][path] = data
    return [_choose(module, assignment.files[module], versions[module], files, folders) for module in versions]


def _zipped_files(assignment: Assignment, files: Files, options: Options) -> Files:
    """The members of the student's own zips, each zip as a folder of its name. A broken one has none."""
    from autograder.intake.archive import unpack

    members: Files = {}
    budget = Budget(options, assignment.files)
    for path, data in files.items():
        if path.lower().endswith(".zip") and path not in assignment.files:
            try:
                members |= {f"{path}/{name}": content for name, content in unpack(data, budget).items()}
            except Unreadable:
                continue
    return members


def _module_meant(path: str, data: Content, assignment: Assignment, folders: list[str]) -> str | None:
    """The module of which a file is a version, by its place, or else by its name and by what it defines."""
    name = basename(path)
    for module in assignment.modules:
        if path in _usual_places(module, folders):
            return module
    if name.startswith(".") or not _PYTHON_FILE.search(name):
        return None
    endings = (path.split("/", depth)[-1] for depth in range(path.count("/") + 1))
    if any(ending in assignment.files and ending not in assignment.modules for ending in endings):
        return None
    defined = _defined_in(data)
    claims = []
    for module in assignment.modules:
        asked = _defined_in(assignment.files[module])
        share = len(defined & asked) / len(asked) if asked else 0.0
        stem = basename(module).removesuffix(".py").casefold()
        is_python = ".py" in name.casefold()
        has_its_name = is_python and stem != "__init__" and _COPY_SUFFIX.sub("", name).casefold() == stem
        is_named_after_it = stem in name.casefold() and (share > 0 or (is_python and not asked))
        if has_its_name or is_named_after_it or (is_python and share > 0.5):
            claims.append((f"/{path}".endswith(f"/{module}"), has_its_name, share, module))
    return max(claims)[-1] if claims else None


def _usual_places(module: str, folders: list[str]) -> list[str]:
    """Where a module lies when nothing was moved: beside the notebooks, or else in the submission's own folder."""
    return [join(folder, module) for folder in (*folders, "")]


def _defined_in(data: Content) -> set[str]:
    """The top-level functions and classes of a file, even of one with a syntax error."""
    return set(_DEFINITION.findall(bytes(data).decode("utf-8-sig", errors="replace")))


def _work_in(data: Content) -> tuple[bytes, ...]:
    """A file's lines, less what an editor changes by itself."""
    return tuple(line.rstrip() for line in bytes(data).removeprefix(b"\xef\xbb\xbf").splitlines() if line.strip())


def _choose(module: str, stub: Content, versions: Files, files: Files, folders: list[str]) -> FoundModule:
    """Decide among the versions of one module. Stubs and copies have no claim, and the right name has the first."""
    if not versions:
        missing = f"{module} is missing: it was not among the files that were handed in."
        return FoundModule(module, note=missing, doubt=missing)
    usual = _usual_places(module, folders)
    ranked = sorted(versions, key=lambda path: (usual.index(path) if path in usual else len(usual), len(path), path))
    by_work: dict[tuple[bytes, ...], str] = {}
    for path in ranked:
        by_work.setdefault(_work_in(versions[path]), path)
    worked = [path for work, path in by_work.items() if work not in ((), _work_in(stub))]
    chosen, *rivals = worked or ranked[:1]
    found = FoundModule(module, {module: versions[chosen]}, is_worked=bool(worked))
    if rivals:
        found.note = found.doubt = f"There are different versions of {module}: {listing(list(map(repr, worked)))}."
        if chosen not in usual:
            found.files = {module: stub}
    elif chosen not in usual:
        found.note = f"Graded {chosen!r} as {module}."
        helpers = (path for path in files if dirname(path) == dirname(chosen) and path.endswith(".py"))
        found.files = {join(dirname(module), basename(path)): files[path] for path in helpers} | found.files
    if error := _syntax_error_in(found.files[module]):
        found.is_broken = True
        found.note = f"{found.note} {module} has a syntax error on line {error.lineno}: {error.msg}.".strip()
    return found


def _syntax_error_in(data: Content) -> SyntaxError | None:
    """A file's syntax error. One that is too long or too deep to read here is left for its import to report."""
    with suppress(*UNPARSABLE):
        if len(data) <= LONGEST_PARSED:
            return plain_python_error(bytes(data).decode("utf-8-sig", errors="replace"))
    return None


def with_modules(sheet: Sheet, template: Template, found: list[FoundModule], assignment: Assignment) -> Sheet:
    """A sheet with the doubts that its modules raise. It no longer counts as missing if a module of its came."""
    for module in found:
        if sheet.missing and module.is_worked and _tests_needing(module.path, sheet, template, assignment):
            why = f"{template.name}.ipynb was not handed in, but {module.path} was."
            has_answers = any(cell.role.is_answer for cell in template.cells)
            sheet = replace(sheet, missing=False, problem=why if has_answers else "")
    for module in found:
        if module.doubt and not sheet.missing:
            doubts = dict.fromkeys(_tests_needing(module.path, sheet, template, assignment), module.doubt)
            sheet = replace(sheet, doubts=sheet.doubts | doubts)
        if module.is_broken and _import_guards_other_code(module.path, template):
            why = f"{module.path} has a syntax error, which also stopped the rest of the cell that imports it."
            others = (one for one in template.questions if module_of(one.id) != module.path)
            sheet = replace(sheet, doubts=sheet.doubts | {test: why for one in others for test in one.tests})
    return sheet


def _import_guards_other_code(module: str, template: Template) -> bool:
    """Whether a given cell goes on after it has imported a module, with code that has nothing to do with it."""
    name = import_name(module)
    for cell in (cell for cell in template.cells if cell.kind == "code" and cell.role in (Role.PLAIN, Role.LOCKED)):
        mentions = [name in words_in(statement.source) for statement in statements_of(cell.source)]
        if True in mentions and False in mentions[mentions.index(True) :]:
            return True
    return False


def _tests_needing(module: str, sheet: Sheet, template: Template, assignment: Assignment) -> set[str]:
    """The ids of a notebook's tests that may fail for want of a module. Where that is unclear, it is all of them."""
    name = import_name(module)
    code = [cell for cell in sheet.cells if cell.kind == "code"]
    tests = [cell for cell in code if cell.role is Role.TEST]
    others = (data for path, data in assignment.files.items() if path.endswith(".py") and path != module)
    is_used_indirectly = _mention(name, (bytes(data).decode(errors="replace") for data in others))
    if not is_used_indirectly and not _mention(name, (cell.source for cell in code)):
        return set()
    affected = {
        test for question in template.questions if module_of(question.id) == module for test in question.affects
    }
    is_used_by_student = _mention(
        name, (cell.source for cell in code if cell not in tests and cell.source != cell.released)
    )
    fails_on_import = bool(re.search(rb"(?m)^raise\b", bytes(assignment.files[module])))
    if not affected or is_used_indirectly or is_used_by_student or fails_on_import:
        return {test.grade_id for test in tests}
    return affected | {test.grade_id for test in tests if _mention(name, [test.source])}


def _mention(name: str, texts: Iterable[str]) -> bool:
    return any(name in words_in(text) for text in texts)
