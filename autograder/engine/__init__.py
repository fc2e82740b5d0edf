"""Runs notebooks and their tests in a sandbox. It knows nothing of nbgrader, the course folder or the database.

A `Job` (one submission) goes in, and a `Run` (how each cell ended) comes out. From the top down:

- `job` defines both.
- `dispatch` feeds jobs to a `pool`, which has a `runner` for each core. `cluster` has a pool on each of many machines,
  to which `parcels` carries large files.
- `schedule` decides which passes through its notebooks a job needs. `pass_kinds` and `shown_pass` define them, and
  `notebook_pass` takes any of them to the last cell, whatever the cells do. `imprints/` spares a check its fork, and
  `pictures` draws the figures at the end.
- `running_kernel` runs one cell or one sealed test, and `judges` keeps a judge ready for the latter. `lookout` stops
  a step that is stuck in a loop.
- `messenger` sends the messages of `wire` to those processes, while `watchdog` holds them to their limits.
- `server` starts the fork server and asks it for children. `folders` fills and reads their folders.

All of that runs in the grader's process. The fork server and its two kinds of child, a notebook's kernel and the
judge, run the code in `inside/` and `sealed/`, under the rules in `sandbox/`.
"""
