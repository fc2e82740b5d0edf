"""Asks the course's own nbgrader plug-in for a late penalty."""

import logging
from functools import cached_property

from nbgrader.api import Gradebook
from nbgrader.preprocessors import AssignLatePenalties as StockAssigner

from autograder.course.config import CONFIG_FILE
from autograder.course.setting_types import GradebookSettings
from autograder.errors import InputError


class _Assigner(StockAssigner):  # type: ignore[misc]
    """nbgrader's preprocessor for penalties, which a plug-in reaches as `self.parent` and may ask for anything."""

    @cached_property
    def gradebook(self) -> Gradebook:
        """The gradebook, which is opened only if a plug-in asks for it."""
        return Gradebook(self.db_url)


def late_penalty(
    settings: GradebookSettings, assignment: str, notebook: str, student: str, score: float, seconds_late: float
) -> float | None:
    """One notebook's late penalty. As in nbgrader, it lies between zero and the notebook's score."""
    assigner = None
    try:
        assigner = _Assigner(config=settings.late_rule.nbgrader_config, log=logging.getLogger(__name__))
        assigner.assignment_id, assigner.notebook_id, assigner.student_id = assignment, notebook, student
        assigner.db_url = settings.url
        assigner.init_plugin()
        penalty = assigner.plugin_inst.late_submission_penalty(student, score, seconds_late)
        return None if penalty is None else max(0.0, min(float(penalty), score))
    except Exception as error:
        cause = f"The late penalty failed for {student}: {type(error).__name__}: {error}"
        fix = "Correct c.AssignLatePenalties.plugin_class or c.LateSubmissionPlugin, and grade again."
        raise InputError(CONFIG_FILE, cause, fix) from None
    finally:
        if assigner and "gradebook" in vars(assigner):
            assigner.gradebook.close()
