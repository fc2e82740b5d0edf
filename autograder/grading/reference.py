"""What grading the reference solution teaches about each test, before any student is graded."""

from collections.abc import Mapping

from msgspec.structs import replace

from autograder.course.config import CONFIG_FILE
from autograder.course.model import Role
from autograder.course.results import CellResult, State
from autograder.engine.job import Outcome, Outcomes
from autograder.grading.baselines import Baseline, CellDenial
from autograder.grading.messages import denial_fix, denial_text
from autograder.grading.scoring import denials_in
from autograder.grading.seals import Trust
from autograder.grading.verdicts import Opinions, share_earned
from autograder.inlining.test_parts import parts_of
from autograder.intake.model import Sheet


def more_trust(sheet: Sheet, outcomes: Mapping[int, Outcomes], tried: Mapping[str, Baseline]) -> dict[str, Baseline]:
    """The tests that the reference might pass if the judge took more from the notebook, with the trust to try next."""
    found = {}
    for position, seen in outcomes.items():
        test = sheet.cells[position]
        trust, opinions = tried.get(test.grade_id, Baseline()).trust, Opinions(sheet.name, test, seen)
        if judged := opinions.judged():
            ordinary = share_earned(opinions.ordinary())
            # Where both fail, only the notebook's random stream could help.
            most = Trust.HELPERS if share_earned(judged) < ordinary else Trust.ANSWERS if ordinary else Trust.DATA
            most = Trust.ANSWERS if share_earned(judged) == 1 else most
        else:
            fails_checks = (checked := opinions.checked()) and checked.state is not State.PASSED
            most = Trust.DATA if fails_checks and not test.sealed else Trust.ANSWERS
        if trust < most:
            found[test.grade_id] = Baseline(trust=trust + 1)
    return found


def baselines_of(sheet: Sheet, outcomes: Mapping[int, Outcomes], tried: Mapping[str, Baseline]) -> dict[str, Baseline]:
    baselines = {}
    earlier: list[Outcome] = []
    denials: list[CellDenial] = []
    for position, seen in outcomes.items():
        cell = sheet.cells[position]
        denials += denials_in(cell, seen)
        if cell.role is Role.TEST:
            baseline = replace(tried.get(cell.grade_id, Baseline()), denials=tuple(denials))
            baselines[cell.grade_id] = _baseline(Opinions(sheet.name, cell, seen), baseline, earlier)
        else:
            earlier.append(seen.ordinary)
    return baselines


def _baseline(opinions: Opinions, baseline: Baseline, earlier: list[Outcome]) -> Baseline:
    seen, ordinary, judged, checked = opinions.outcomes, opinions.ordinary(), opinions.judged(), opinions.checked()
    outcome, result = seen.ordinary, ordinary
    if seen.judged and judged:
        report, lead = seen.judged.report, share_earned(judged) - share_earned(ordinary)
        baseline = replace(baseline, methods=report.methods, changed=report.changed, stderr=opinions.tests_stderr())
        baseline = replace(baseline, leaves_generators_alone=not report.drew and not report.failure)
        baseline = replace(baseline, fails_as_ordinary=lead > 0, fails_only_sealed=lead < 0)
        if lead:
            outcome, result = seen.judged, judged
    if seen.checked and checked and checked.state is not State.PASSED and not _has_failed(result, outcome):
        outcome, result = seen.checked, checked
    is_cut_short = result.state is State.PARTIAL and bool(baseline.denials)
    if not (_has_failed(result, outcome) or is_cut_short or baseline.fails_only_sealed):
        return baseline
    return replace(baseline, fault=_cause(opinions, baseline, [*earlier, outcome], result), methods=None)


def _has_failed(result: CellResult, outcome: Outcome) -> bool:
    return (result.score == 0 and result.state is not State.PASSED) or outcome.ending != "finished"


def _cause(opinions: Opinions, baseline: Baseline, outcomes: list[Outcome], result: CellResult) -> str:
    """The likeliest cause, and its fix. An early cell's failure usually explains the test's."""
    test, parts = opinions.test, parts_of(opinions.test)
    if baseline.fails_only_sealed:
        return (
            f"It passes as ordinary Python, but not in the judge ({(result.detail or result.message)[:300]}). "
            "The judge has its own folder, and holds copies of data and handles to other objects. "
            'Have the test look at what the answer returns, or remove the tag "sealed".'
        )
    if baseline.denials:
        denial = baseline.denials[-1]
        in_hidden_text = denial.cell == test.grade_id and (parts.hides or bool(parts.checks))
        return f"It {denial_text(denial.what)}. {denial_fix(denial.what, in_hidden_text=in_hidden_text)}."
    if any(outcome.ending in ("timed_out", "unreached") for outcome in outcomes):
        return f"It ran out of time. Raise c.ExecutePreprocessor.timeout in {CONFIG_FILE}."
    failures = [outcome.report.failure for outcome in outcomes if outcome.report.failure]
    failure = failures[0] if failures and failures[-1].kind == "NameError" else failures[-1] if failures else None
    what = f"{failure.kind}: {failure.text.strip()[:300]}".strip(": .") if failure else result.detail or result.message
    if failure and failure.kind == "FileNotFoundError":
        return f"{what}. Put the file in the assignment's source folder, where students get it too."
    if failure and failure.kind == "KeyError" and failure.text.strip("'").isupper():
        return f"{what}. If that is an environment variable, pass it in with c.Autograder.environment."
    return f"{what.rstrip('.')}. Correct the solution or the test in the source, and run `autograder build`."
