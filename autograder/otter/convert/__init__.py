"""Turns an Otter Assign master notebook into a source notebook of ours.

- `master` reads the notebook's blocks and settings, with Otter's own parser, and `files` gathers what lies beside it.
- `solutions` rewrites the markers of an answer, and `assertions` a test case. `literals` writes values down for it.
- `notebook` puts the source together, and `trial` runs it, to learn values and to see which tests work sealed.
"""
