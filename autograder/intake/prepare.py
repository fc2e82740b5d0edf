"""Turns the files that a student handed in into notebooks that are ready to run."""

from collections.abc import Iterable
from posixpath import basename, dirname, splitext

from msgspec.structs import replace

from autograder.course.model import Assignment, Files, Template
from autograder.course.setting_types import Options
from autograder.disk.contents import digest_of
from autograder.disk.folders import folders_of, parents
from autograder.intake.limits import Budget
from autograder.intake.model import PreparedSubmission, Sheet, Submission, opens_notebooks
from autograder.intake.modules import find_modules, with_modules
from autograder.intake.reader import Unreadable
from autograder.intake.receipt import NOT_WORK
from autograder.intake.versions import NotebookVersion, Pile, named_like
from autograder.words import listing

_CLUTTER = (".", "Thumbs.db", "desktop.ini")
_DOCUMENTS = (".pdf", ".html", ".htm", ".doc", ".docx", ".odt", ".rar", ".7z", ".tar", ".gz", ".tgz", ".url", ".lnk")


def prepare(assignment: Assignment, submission: Submission, options: Options) -> PreparedSubmission:
    """Find and repair each notebook of the assignment, and gather the files that lie beside them when they run."""
    files = dict(submission.files)
    notes = list(submission.notes)
    pile = Pile(assignment, options)
    pile.add(files)
    if not all(any(version.work for version in versions) for versions in pile.versions.values()):
        open_archives(pile, files)
    sheets, folders = [], []
    for template in assignment.notebooks:
        sheet, version = _choose_version(template, pile, files, submission, notes)
        sheets.append(sheet)
        if version:
            folders.append(dirname(version.path))
    for version in pile.all_versions():
        if not _is_notebook(version.path):
            del files[version.path]
    modules = find_modules(assignment, files, folders, options)
    sheets = [
        with_modules(sheet, template, modules, assignment)
        for sheet, template in zip(sheets, assignment.notebooks, strict=True)
    ]
    files = _lifted(files, folders)
    for module in modules:
        files = module.files | files
        if module.note and not all(sheet.missing or submission.refusal for sheet in sheets):
            notes.append(module.note)
    files |= {module.path: module.files[module.path] for module in modules if module.files}
    if not opens_notebooks(sheets):
        files = {path: data for path, data in files.items() if not _is_notebook(path)}
    beside = _lay_out(assignment, files, notes)
    return PreparedSubmission(student=submission.student, sheets=tuple(sheets), files=beside, notes=tuple(notes))


def _is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def open_archives(pile: Pile, files: Files) -> None:
    """Unpack the student's zips, each as a folder of its own name, and add their notebooks to the pile."""
    archives = [path for path in files if path.lower().endswith(".zip") and path not in pile.assignment.files]
    archives += [path for path, cause in pile.rejected.items() if cause.startswith("is a zip")]
    if not archives:
        return
    from autograder.intake.archive import unpack

    budget = Budget(pile.options, pile.assignment.files)
    for path in archives:
        try:
            members = {f"{path}/{name}": data for name, data in unpack(files[path], budget).items()}
        except Unreadable as cause:
            pile.rejected[path] = str(cause)
            continue
        pile.add(members)
        if any(version.path in members for version in pile.all_versions()):
            pile.rejected.pop(path, None)
            del files[path]
            files.update(members)


def _choose_version(
    template: Template, pile: Pile, files: Files, submission: Submission, notes: list[str]
) -> tuple[Sheet, NotebookVersion | None]:
    """Decide which file is graded as this notebook, and add to `notes` what a grader should know.

    Returns the sheet and the chosen version. If none can be chosen, the sheet says why.
    """

    def unusable(problem: str) -> tuple[Sheet, None]:
        if problem and problem not in notes:
            notes.append(problem)
        return Sheet(name=template.name, cells=template.cells, missing=not problem, problem=problem), None

    if submission.refusal:
        return unusable(submission.refusal)
    expected = f"{template.name}.ipynb"
    versions = pile.versions[template.name]
    if salvaged := _best_salvaged(template, pile):
        sheet, _ = unusable(f"{salvaged.path!r} {pile.rejected[salvaged.path]}.")
        notes.append(_note_on_salvage(salvaged, template))
        return replace(sheet, cells=salvaged.sheet.cells), None
    if not versions:
        return unusable(_why_not_found(template, pile, files, submission))
    rivals = _rivals(versions, expected)
    if len(rivals) > 1:
        paths = _quoted(version.path for version in rivals)
        return unusable(f"There are different versions of {expected}: {paths}. Keep one under that name.")
    chosen = rivals[0]
    if chosen.path != expected:
        notes.append(f"Graded {chosen.path!r} as {expected}.")
    notes += chosen.notes
    doubts = {}
    others = [version for version in versions if version is not chosen and version.work not in ((), chosen.work)]
    if others:
        notes.append(f"Did not grade {_quoted(other.path for other in others)}, which differs from {expected}.")
    for other in others:
        for question in template.questions:
            if question.id in other.answered and question.id not in chosen.answered:
                why = f"{template.name_of(question.id)} is blank in {chosen.path!r} but answered in {other.path!r}."
                doubts.update(dict.fromkeys(question.affects, why))
    if why := _unseen_work(template, chosen, pile, files, submission):
        if why not in notes:
            notes.append(why)
        doubts.update({cell.grade_id: why for cell in template.cells if cell.role.has_points})
    return replace(chosen.sheet, path=chosen.path, doubts=doubts | chosen.sheet.doubts), chosen


def _best_salvaged(template: Template, pile: Pile) -> NotebookVersion | None:
    """The damaged file in which the most of this notebook survives, unless a readable version has work in it.

    Beside a readable blank it must hold an answer, since a given cell that was cut short also looks like work.
    """
    readable = pile.versions[template.name]
    if not pile.damaged or any(version.work for version in readable):
        return None
    salvaged = (version for path in pile.damaged for version in pile.salvaged(path, template))
    worked = (version for version in salvaged if version.answered or (version.work and not readable))
    return max(worked, key=lambda version: (len(version.answered), len(version.work)), default=None)


def _note_on_salvage(salvaged: NotebookVersion, template: Template) -> str:
    """The note that tells a grader not to take a salvaged notebook for all of the work."""
    note = f"Graders see the cells that survive in {salvaged.path!r}. They were not run, and may be incomplete."
    lost = [cell.grade_id for cell in template.cells if cell.role.is_answer and cell.grade_id not in salvaged.answered]
    return f"{note} No answer survives for {listing(list(map(template.name_of, lost)))}." if lost else note


def _rivals(versions: list[NotebookVersion], expected: str) -> list[NotebookVersion]:
    """The versions with an equal claim to be graded. Blanks and copies have none."""
    if len(versions) == 1:
        return versions
    ranked = sorted(versions, key=lambda v: (v.path != expected, v.path.count("/"), len(v.path), v.path))
    worked = [v for v in ranked if v.answered] or [v for v in ranked if v.work] or ranked
    distinct = list({version.work: version for version in reversed(worked)}.values())
    distinct.sort(key=ranked.index)
    first = distinct[0]
    # The right name settles it, in the submission's folder or in one that holds all the rest.
    folder = first.path.removesuffix(expected)
    if basename(first.path) == expected and all(version.path.startswith(folder) for version in distinct):
        return [first]
    return distinct


def unread_files(template: Template, pile: Pile, submission: Submission) -> dict[str, str]:
    """A sentence on each file that was not read or not recognised, unless it is named like another notebook."""
    # Handed in alone, even a scratch notebook was most likely sent in place of the work.
    harmless = pile.scratch if any(pile.versions.values()) else set()
    causes = {path: f"{path!r} {cause}." for path, cause in pile.rejected.items() if path not in harmless}
    for path in submission.skipped:
        default = f"{path!r} was left out."
        causes[path] = next((note for note in submission.notes if note.startswith(repr(path))), default)
    templates = pile.assignment.notebooks
    return {
        path: cause
        for path, cause in causes.items()
        if path not in pile.assignment.files and named_like(path, templates) in (None, template)
    }


def _strays(pile: Pile, files: Files) -> list[str]:
    """The student's own files that are no notebook."""
    known = {version.path for version in pile.all_versions()}.union(pile.rejected)
    given = {basename(path) for path in pile.assignment.files}
    return [path for path in files if path not in known and basename(path) not in given and not _is_clutter(path)]


def own_files(pile: Pile, files: Files) -> Files:
    """The files that the student made or changed, less clutter and the readable versions of the notebooks."""
    versions, given = (
        {version.path for version in pile.all_versions()},
        set(map(digest_of, pile.assignment.files.values())),
    )
    return {
        path: data
        for path, data in files.items()
        if path not in versions and digest_of(data) not in given and not _is_clutter(path)
    }


def _is_clutter(path: str) -> bool:
    """Whether a file is one that the exchange or the student's computer put among their work."""
    return basename(path) in NOT_WORK or basename(path).startswith(_CLUTTER)


def _why_not_found(template: Template, pile: Pile, files: Files, submission: Submission) -> str:
    """The reason to suspect that a missing notebook was handed in after all. Empty if it plainly was not."""
    if unread := unread_files(template, pile, submission):
        return " ".join(list(unread.values())[:3])
    strays = _strays(pile, files)
    if any(pile.versions.values()):  # Then other files are most likely the helpers of the notebooks that were found.
        named = {path: named_like(path, pile.assignment.notebooks) for path in strays}
        documents = {path for path in strays if splitext(path)[1].lower() in _DOCUMENTS}
        strays = [path for path in strays if named[path] is template or (not named[path] and path in documents)]
    return f"{template.name}.ipynb was not found among the files: {_quoted(strays)}." if strays else ""


def _unseen_work(template: Template, chosen: NotebookVersion, pile: Pile, files: Files, submission: Submission) -> str:
    """Why the version that is graded may not be all of the student's work. Empty if nothing suggests so."""
    expected = f"{template.name}.ipynb"
    for path, cause in unread_files(template, pile, submission).items():
        stem = splitext(basename(path))[0]
        has_the_name = path == expected or (chosen.path != expected and named_like(path, [template]) is not None)
        is_used = path in submission.skipped and any(stem in text for text in chosen.work)
        if has_the_name or is_used or not chosen.answered:
            return cause
    if not chosen.answered:
        alike = [path for path in _strays(pile, files) if named_like(path, pile.assignment.notebooks) is template]
        if alike:
            return f"{chosen.path!r} has no answers, but {_quoted(alike)} may."
    return ""


def _lifted(files: Files, folders: list[str]) -> Files:
    """Bring the files beside a notebook in a subfolder to the top folder, where that notebook will run."""
    nested = [f"{folder}/" for folder in dict.fromkeys(folders) if folder]
    if not nested:
        return files
    alone = len(set(folders)) == 1  # Then that folder is the submission, and its files win over those outside.
    lifted = {path: data for path, data in files.items() if not (alone and path.startswith(nested[0]))}
    for prefix in nested:
        inner = {path.removeprefix(prefix): data for path, data in files.items() if path.startswith(prefix)}
        inner = {path: data for path, data in inner.items() if path.partition("/")[0] not in NOT_WORK}
        lifted = lifted | inner if alone else inner | lifted
    return lifted


def _lay_out(assignment: Assignment, students_files: Files, notes: list[str]) -> Files:
    """Combine the student's files with the instructor's, which win unless they are the student's to edit.

    The assignment's own notebooks are left out: they are put there when they run.
    """
    files = dict(assignment.files)
    reserved = {f"{template.name}.ipynb" for template in assignment.notebooks}
    folders = folders_of(files)
    for path, data in students_files.items():
        if path in assignment.files:
            if path in assignment.student_owned:
                files[path] = data
        elif path in reserved:
            continue
        elif path in folders or any(folder in files or folder in reserved for folder in parents(path)):
            notes.append(f"{path!r} was left out: a file and a folder cannot share a name.")
        else:
            files[path] = data
            folders.update(parents(path))
    return files


def _quoted(paths: Iterable[str]) -> str:
    return listing([repr(path) for path in paths])
