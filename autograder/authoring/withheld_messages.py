"""Warns of the messages of hidden assertions that students will not be shown."""

from collections.abc import Iterator
from textwrap import shorten

from autograder.authoring.compile import Compiled
from autograder.course.model import Role
from autograder.grading.instructor_messages import messages_of
from autograder.inlining.test_parts import parts_of


def withheld_messages(compiled: Compiled) -> Iterator[str]:
    """One warning for each test with a message that would give away a hidden input or expected value."""
    for template in compiled.assignment.notebooks:
        for test in (cell for cell in template.cells if cell.role is Role.TEST and parts_of(cell).hides):
            withheld = [message for message in messages_of(template, test).values() if message.repeats]
            if withheld:
                place = compiled.sources[template.name].place_of(test.grade_id)
                first, others = withheld[0], f" and {len(withheld) - 1} more" if len(withheld) > 1 else ""
                yield (
                    f'{place}: students will not see the message "{shorten(first.text, 80)}"{others}, because '
                    f"{first.repeats!r} may be a hidden value. Word it without the value."
                )
