"""Turns submissions into jobs for the engine, and what the engine saw into grades. It touches no folder or database.

Start at `grader`. On the way in, `steps`, `seals` and `jobs` make the job. On the way out, `verdicts` says what each
test found, and `scoring` says whether the student is to blame, against the `baselines` that `reference` learnt.
"""
