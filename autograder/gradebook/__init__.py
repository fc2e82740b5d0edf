"""Every read and write of nbgrader's gradebook and of autograded/. No function that reads ever writes.

- `database` has the tables and transactions, and `records` the JSON in our own tables.
- `register` records an assignment's cells at a build, and `registered` reads them back.
- `writer` stores grades, `marks` finds the manual marks that new work reopens, and `penalties` charges for lateness.
- `reader` gives each student's result as it stands, and `earlier_runs` tells `grade` what it may skip.
- `automatic` gives the results before any mark, and `marking/` reads and writes for `autograder mark`.
- `autograded/` holds the graded notebooks that the formgrader shows.
"""
