"""`autograder report`: one page that tells an instructor what to reteach."""

import statistics
from collections import defaultdict
from pathlib import Path

from autograder.commands.current_results import class_results, is_graded
from autograder.course.settings import Course
from autograder.intake.timestamp import exchange_zone
from autograder.pages.evidence import Evidence
from autograder.pages.findings import Findings, histogram
from autograder.pages.questions import Outline, read_outlines
from autograder.pages.rendering import render, save
from autograder.pages.timing import TimingWords

MAX_ALIKE = 20


def write_report(course: Course, name: str, *, output: Path | None = None) -> Path:
    """Write the class report, by default to reports/ASSIGNMENT.html."""
    name = course.layout.require_assignment(name)
    course.layout.require_staff_only(output)
    everyone, evidence = class_results(course, name), Evidence(course.layout, name)
    handed_in = [student for student in everyone if student.status != "missing"]
    outlines = read_outlines(course.sources, name)
    findings = Findings(map(evidence.with_errors, handed_in), outlines)
    scores = [student.score or 0.0 for student in handed_in if student.has_score]
    alike, max_score = findings.alike, everyone[0].max_score
    notes = defaultdict(list)
    for student in filter(is_graded, everyone):
        for note in dict.fromkeys(student.notes):
            notes[note].append(student.student)
    page = render(
        "report.html",
        course=course.course_id,
        assignment=name,
        handed_in=handed_in,
        missing=[student.student for student in everyone if student.status == "missing"],
        people={student.student: student for student in everyone},
        outline=lambda notebook: outlines.get(notebook) or Outline(title=notebook),
        max_score=max_score,
        median=statistics.median(scores or [0]),
        mean=statistics.fmean(scores or [0]),
        bars=histogram(scores, max_score),
        whole_scores=all(score == int(score) for score in scores),
        findings=findings,
        alike=[(group, evidence.sample(group)) for group in alike[:MAX_ALIKE]],
        more_alike=len(alike[MAX_ALIKE:]),
        timing=TimingWords(course.gradebook.late_rule, exchange_zone(course.clock)),
        late=[student for student in handed_in if student.lateness and student.lateness.days],
        earlier_counts=[student for student in handed_in if student.attempt.earlier],
        notes=notes,
        untimed=[student.student for student in handed_in if student.awaits_time],
    )
    path = output or course.layout.root / "reports" / f"{name}.html"
    save(course.layout, path, page)
    return path
