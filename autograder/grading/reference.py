"""What grading the reference solution teaches about each test, before any student is graded."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from msgspec.structs import replace

from autograder.code.lines import cached_words_in, code_lines
from autograder.course.config import CONFIG_FILE
from autograder.course.model import Cell, Files, Role
from autograder.course.private import PRIVATE, WHO_READS_IT, reads_private
from autograder.course.results import CellResult, State
from autograder.engine.job import Outcome, Outcomes
from autograder.grading.baselines import Baseline, CellDenial
from autograder.grading.messages import denial_fix, denial_text, loop_text
from autograder.grading.scoring import denials_in
from autograder.grading.seals import Trust
from autograder.grading.verdicts import Opinions, share_earned
from autograder.inlining.test_parts import parts_of
from autograder.intake.model import Sheet

_NAMES_PRIVATE = re.compile(rf"\b{PRIVATE}[/'\"]")
_PLACE_IN_ENGINE = re.compile(r" \([^()]*, line \d+\)$")  # A syntax error counts code cells only.
_SYNTAX_ERRORS = ("SyntaxError", "IndentationError", "TabError")


class _Ran(NamedTuple):
    """A cell of the reference, and how it ended."""

    cell: Cell
    outcome: Outcome


def more_trust(
    sheet: Sheet, outcomes: Mapping[int, Outcomes], tried: Mapping[str, Baseline], private: Files
) -> dict[str, Baseline]:
    """The tests that the reference might pass if the judge took more from the notebook, with the trust to try next."""
    raised = {}
    for position, test_outcomes in outcomes.items():
        test = sheet.cells[position]
        trust = tried.get(test.grade_id, Baseline()).trust
        if trust < _most_useful_trust(Opinions(sheet.name, test, test_outcomes), private):
            raised[test.grade_id] = Baseline(trust=trust + 1)
    return raised


def _most_useful_trust(opinions: Opinions, private: Files) -> Trust:
    """The highest trust that is worth trying for a test, given how the reference has just fared on it."""
    judged = opinions.judged()
    if reads_private(opinions.test.authored or opinions.test.source, private):  # Only the judge can run it.
        return Trust.HELPERS if judged and share_earned(judged) < 1 else Trust.ANSWERS
    if judged is None:
        checked = opinions.checked()
        fails_checks = checked is not None and checked.state is not State.PASSED
        may_work_in_the_kernel = not opinions.test.sealed and not _NAMES_PRIVATE.search(opinions.test.source)
        return Trust.DATA if fails_checks and may_work_in_the_kernel else Trust.ANSWERS
    in_the_judge, as_ordinary = share_earned(judged), share_earned(opinions.ordinary())
    if in_the_judge == 1:
        return Trust.ANSWERS
    if in_the_judge < as_ordinary:
        return Trust.HELPERS
    if as_ordinary == 0:  # Where both fail, only the notebook's random stream could help.
        return Trust.DATA
    return Trust.ANSWERS


def baselines_of(
    sheet: Sheet, outcomes: Mapping[int, Outcomes], tried: Mapping[str, Baseline], private: Files
) -> dict[str, Baseline]:
    """The baseline of each test in one notebook of the reference. `tried` has the trust that each ran with."""
    baselines = {}
    earlier: list[_Ran] = []
    denials: list[CellDenial] = []
    for position, seen in outcomes.items():
        cell = sheet.cells[position]
        denials += denials_in(cell, seen)
        if cell.role is Role.TEST:
            baseline = replace(tried.get(cell.grade_id, Baseline()), denials=tuple(denials))
            if seen.judged and reads_private(parts_of(cell).plain, private):
                # Without its files, the test shows nothing as ordinary Python, even if it passes there.
                seen = replace(seen, ordinary=seen.judged)
                baseline = replace(baseline, fails_as_ordinary=True)
            baselines[cell.grade_id] = _baseline(Opinions(sheet.name, cell, seen), baseline, earlier)
        else:
            earlier.append(_Ran(cell, seen.ordinary))
    return baselines


def _baseline(opinions: Opinions, baseline: Baseline, earlier: list[_Ran]) -> Baseline:
    """One test's baseline, completed from its outcomes. `earlier` holds those of the cells above it."""
    outcomes, judged, checked = opinions.outcomes, opinions.judged(), opinions.checked()
    # `outcome` and `result` end up as those of the run that best shows whether the reference failed the test.
    outcome, result = outcomes.ordinary, opinions.ordinary()
    explained_by = outcomes.judged if outcomes.judged and parts_of(opinions.test).hides else outcome
    baseline = replace(baseline, seen=explained_by.report.seen)
    if outcomes.judged and judged:
        report = outcomes.judged.report
        in_the_judge, as_ordinary = share_earned(judged), share_earned(result)
        baseline = replace(
            baseline,
            methods=report.methods,
            changed=report.changed,
            stderr=opinions.tests_stderr(),
            leaves_generators_alone=not report.drew and not report.failure,
            fails_as_ordinary=baseline.fails_as_ordinary or as_ordinary < in_the_judge,
            fails_only_sealed=in_the_judge < as_ordinary,
        )
        if in_the_judge != as_ordinary:
            outcome, result = outcomes.judged, judged
    if outcomes.checked and checked and checked.state is not State.PASSED and not _has_failed(result, outcome):
        outcome, result = outcomes.checked, checked
    is_cut_short = result.state is State.PARTIAL and bool(baseline.denials)
    if _has_failed(result, outcome) or is_cut_short or baseline.fails_only_sealed:
        return replace(
            baseline,
            fault=_explain_fault(opinions.test, baseline, [*earlier, _Ran(opinions.test, outcome)], result),
            methods=None,
        )
    return baseline


def _has_failed(result: CellResult, outcome: Outcome) -> bool:
    return (result.score == 0 and result.state is not State.PASSED) or outcome.ending != "finished"


def _explain_fault(test: Cell, baseline: Baseline, ran: list[_Ran], result: CellResult) -> str:
    """The likeliest reason why the reference fails a test, and its fix. `ran` ends with the test itself."""
    if baseline.fails_only_sealed:
        return (
            f"It passes as ordinary Python, but not in the judge ({(result.detail or result.message)[:300]}). "
            "The judge has its own folder, and holds copies of data and handles to other objects. "
            'Have the test look at what the answer returns, or remove the tag "sealed".'
        )
    root = _root_of_failure(ran)
    failure = root.outcome.report.failure
    if failure and failure.doubt == "test":  # The check has given the cause and the fix itself.
        return failure.text
    if baseline.denials and not (failure and failure.kind in _SYNTAX_ERRORS):
        in_root = [denial for denial in baseline.denials if denial.what in root.outcome.report.denials]
        denial, parts = (in_root or baseline.denials)[-1], parts_of(test)
        in_hidden_text = denial.cell == test.grade_id and (parts.hides or bool(parts.checks))
        denied = f"{denial_text(denial.what)}. {denial_fix(denial.what, in_hidden_text=in_hidden_text)}."
        if failure and not in_root:  # The denial may or may not be behind it.
            return f"{error_text(failure.kind, failure.text)}. Before that, it {denied}"
        return f"It {denied}"
    if endless := [loop for one in ran if (loop := one.outcome.loop) and loop.is_endless]:
        return f"It {loop_text(endless[0]).rstrip('.')}. Correct that loop in the source, and run `autograder build`."
    if any(one.outcome.ending in ("timed_out", "unreached") for one in ran):
        return f"It ran out of time. Raise c.ExecutePreprocessor.timeout in {CONFIG_FILE}."
    if failure and failure.diagnosis and parts_of(test).checks:
        return (
            f"{failure.diagnosis.summary} The check ran your solution in the notebook and in the judge, and the "
            "results differ. A function from a hidden region gets only copies of what an expression passes to it, "
            "so write its statements in the expression, or move it to a read-only cell. Otherwise, make the solution "
            "repeatable, and let no later cell above the test change what it uses."
        )
    what = error_text(failure.kind, failure.text) if failure else result.detail or result.message
    if root.cell is not test:
        what += f", in the cell that starts with `{next(iter(code_lines(root.cell.source)), '')[:50]}`"
    if failure and failure.kind == "FileNotFoundError" and _NAMES_PRIVATE.search(failure.text):
        return f"{what}. Check that it is in the source, and not in c.CourseDirectory.ignore. {WHO_READS_IT}."
    if failure and failure.kind == "FileNotFoundError":
        return f"{what}. Put the file in the assignment's source folder, where students get it too."
    if failure and failure.kind == "KeyError" and failure.text.strip("'").isupper():
        return f"{what}. If that is an environment variable, pass it in with c.Autograder.environment."
    return f"{what.rstrip('.')}. Correct the solution or the test in the source, and run `autograder build`."


def error_text(kind: str, text: str) -> str:
    """An exception of the reference's, in a few words."""
    text = _PLACE_IN_ENGINE.sub("", text) if kind in _SYNTAX_ERRORS else text
    return f"{kind}: {text.strip()[:300]}".strip(": .")


def _root_of_failure(ran: list[_Ran]) -> _Ran:
    """The cell whose exception explains the failure of the last one.

    That is the last to raise, unless it missed a name. Then it is the cell that stopped before it could set that name.
    """
    failed = [(one, failure) for one in ran if (failure := one.outcome.report.failure)]
    if not failed:
        return ran[-1]
    root, failure = failed.pop()
    while failure.kind == "NameError" and failed:
        missed = set(re.findall(r"'(\w+)'", failure.text)[:1])
        naming = (number for number, (one, _) in enumerate(failed) if missed & cached_words_in(one.cell.source))
        number = next(naming, 0)
        (root, failure), failed = failed[number], failed[:number]
    return root
