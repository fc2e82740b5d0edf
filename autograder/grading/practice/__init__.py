"""Practice hints: the public examples of a notebook's checks, which `autograder check` can try without the course.

- `data` is what a release carries, and how it is packed into a notebook's metadata.
- `cells` adds a test to a notebook for each check that the release carries.
- `judging` is what such a test does, in the engine's judge.

`authoring/practice.py` makes the data, and `selfcheck/practice.py` reports on it to the student.
"""
