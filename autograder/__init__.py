"""Autograded Jupyter assignments on nbgrader's course layout.

To follow one run, start at `commands/grade.py`. A submission goes through `intake`, `grading` and `engine`, and its
grades through `gradebook` to `pages` and `lms`. docs/architecture.md maps the folders and explains our words.
"""

__version__ = "0.2.0"
__all__ = ["__version__"]
