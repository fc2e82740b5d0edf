"""Runs jobs in a sandbox. It knows nothing of nbgrader, the course folder or the database.

A `pool` has a `runner` for each core. A runner drives a fork `server`, whose children run the code in `inside` and
`sealed` under the rules in `sandbox`, while a `watch` keeps their deadlines from outside. `schedule` decides which
`passes` through its notebooks a job needs.
"""
