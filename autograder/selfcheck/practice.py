"""What `autograder check` tells a student about the public examples that their notebook carries."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from textwrap import wrap

from autograder.code.history import History, PastCell
from autograder.course.model import Role, Template
from autograder.course.modules import import_name, module_of
from autograder.course.results import GradedNotebook
from autograder.diagnosis import Diagnosis
from autograder.grading.practice.cells import Finding, findings_in
from autograder.grading.practice.data import PracticeCheck
from autograder.selfcheck.handout import Handout
from autograder.words import listing

# Of an answer's several checks, the one to report is that whose finding comes first here.
_MOST_NEWS_FIRST = (Finding.WRONG, Finding.BLANK, Finding.NOT_RUN, Finding.UNCLEAR, Finding.RIGHT)
_WORDS = {Finding.RIGHT: "right", Finding.WRONG: "WRONG", Finding.BLANK: "WRONG"}


@dataclass(frozen=True)
class Practised:
    """How one answer fared on its public examples."""

    name: str  # Of its function or class.
    answer: str  # Its grade_id.
    finding: Finding
    diagnosis: Diagnosis
    verdict: str  # The word that stands before its name.

    @property
    def needs_work(self) -> bool:
        """Whether something is sure to be wrong, in this answer or in one that it uses."""
        return self.finding in (Finding.WRONG, Finding.BLANK)

    def lines(self) -> Iterator[str]:
        """The diagnosis, with its sentences wrapped for a terminal."""
        yield from wrap(self.diagnosis.summary, 88)
        for label, value in self.diagnosis.evidence:
            yield from f"{label + ':':<12}{value}".replace("\n", f"\n{'':12}").split("\n")
        for label, sentence in self.diagnosis.advice:
            yield from wrap(sentence, 88, initial_indent=f"{label + ':':<12}", subsequent_indent=" " * 12)


def practised(handout: Handout, graded: GradedNotebook) -> list[Practised]:
    """How each answer that has been written fared, in the notebook's order."""
    by_name: dict[tuple[str, str], list[tuple[PracticeCheck, Finding, Diagnosis]]] = {}
    for check, (finding, diagnosis) in zip(handout.practice, findings_in(graded, handout.practice), strict=True):
        by_name.setdefault((check.answer, check.names[0]), []).append((check, finding, diagnosis))
    answers: list[Practised] = []
    for (answer, name), tried in by_name.items():
        check, finding, diagnosis = min(tried, key=lambda one: (_MOST_NEWS_FIRST.index(one[1]), not one[2].mistakes))
        if finding is Finding.BLANK and (answer in handout.unanswered or diagnosis.unanswered):
            continue
        if finding is Finding.NOT_RUN:
            diagnosis = Diagnosis(f"Its example could not be run to the end. {diagnosis.summary}")
        result = Practised(name, answer, finding, _with_doubts(diagnosis), _WORDS.get(finding, "unclear"))
        if finding is Finding.WRONG:
            result = _beside_earlier(result, _earlier_used(check, handout), answers, handout.template)
        answers.append(result)
    return answers


def _with_doubts(diagnosis: Diagnosis) -> Diagnosis:
    """The diagnosis, with a note if it names mistakes that the examples can't tell apart."""
    if len(diagnosis.mistakes) < 2:
        return diagnosis
    note = f"These {len(diagnosis.mistakes)} mistakes look alike on the example, so not every hint need apply to you."
    return replace(diagnosis, note=note)


def _beside_earlier(
    result: Practised, used: Sequence[str], above: Sequence[Practised], template: Template
) -> Practised:
    """Allow for the earlier answers that a wrong one uses: a named mistake in those costs nothing here."""
    if failing := [one.name for one in above if one.needs_work and one.answer in used]:
        summary = f"It uses your {listing(failing)}, so put that right first, and then check again."
        return replace(result, finding=Finding.UNCLEAR, verdict="waits", diagnosis=Diagnosis(summary))
    if not used:
        return result
    names = listing([answer.rpartition(":")[2] if ":" in answer else template.name_of(answer) for answer in used])
    note = f"The cause may also lie in your answer to {names}, which this one uses. {result.diagnosis.note}"
    return replace(result, verdict="DIFFERS", diagnosis=replace(result.diagnosis, note=note.strip()))


def _earlier_used(check: PracticeCheck, handout: Handout) -> list[str]:
    """The earlier answers with named mistakes on which the student's answer may rest. In doubt, it does."""
    cells = [cell for cell in handout.sheet.cells if cell.kind == "code" and cell.role is not Role.TEST]
    roots = (name.partition(".")[0] for name in (*check.names, *check.uses))
    used = History([cell.source for cell in cells]).used_by(roots)
    sets = {cell.grade_id: set(PastCell(cell.source).binds) for cell in cells if cell.grade_id in check.earlier}
    for answer in (answer for answer in check.earlier if module_of(answer) != answer):
        # Any name of a module may lead to another in it, so the module and each of its answers count alike.
        neighbours = (other for other in check.earlier if module_of(other) == module_of(answer))
        sets[answer] = {import_name(module_of(answer)), *(other.rpartition(":")[2] for other in neighbours)}
    return [answer for answer in check.earlier if used is None or not sets.get(answer) or sets[answer] & used]
