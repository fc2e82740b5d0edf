"""What `autograder mark` reads and writes. Scores and comments go into nbgrader's own columns.

- `standings` reads how each student stands on a question, and `entries` writes what people entered for it.
- `changes` gives a mark, changes a rubric or takes either back, and `history` keeps the record of that.
"""
