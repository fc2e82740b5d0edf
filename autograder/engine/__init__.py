"""Runs notebooks and their tests in a sandbox. It knows nothing of nbgrader, the course folder or the database.

A `Job` (one submission) goes in, and a `Run` (how each cell ended) comes out. From the top down:

- `job` defines both.
- `pool` has a `runner` for each core, and `cluster` has a pool on each of many machines.
- `schedule` decides which passes through its notebooks a job needs. `pass_kinds` lists them, and `notebook_pass`
  takes any of them to the last cell, whatever the cells do.
- `running_kernel` runs one cell or one sealed test, and `judges` keeps a judge ready for the latter.
- `messenger` sends the messages of `wire` to those processes, while `watchdog` holds them to their limits.
- `server` starts the fork server and asks it for children. `folders` fills and reads their folders.

All of that runs in the grader's process. The fork server and its two kinds of child, a notebook's kernel and the
judge, run the code in `inside/` and `sealed/`, under the rules in `sandbox/`.
"""
