"""Spares a test its fork, where the kernel can show that nothing which the test's checks use has changed since.

Checks run after a notebook's last cell, on the notebook as it stood at their test. A fork keeps that state, at several
times the cost of most checks. So the kernel first takes an *imprint*: a digest of all that the checked names can reach.
If the imprint is still the same when the checks are due, they run on the kernel itself.

- `needs.py`, in the judge, lists the names that a test's checks may ask for.
- `planning.py`, in the runner, decides whether an imprint is worth trying.
- `taking.py`, in the kernel, takes it. Whatever it does not understand has no imprint, and gets a fork.

A student who forges an imprint gains nothing: any process of theirs may answer a check as it likes.
"""
