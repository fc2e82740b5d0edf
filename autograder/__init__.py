"""Autograded Jupyter assignments on nbgrader's course layout.

Data flows one way through the folders:

    course, lms -> intake -> engine -> grading -> gradebook -> pages, export

`checks` is what hidden tests import, `authoring` builds and audits a course, and only `stock` imports nbgrader.
"""

__version__ = "0.2.0"
__all__ = ["__version__"]
