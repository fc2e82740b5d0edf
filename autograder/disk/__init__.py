"""Plumbing for files and folders: writing them whole, clearing them away, and reading zips."""

MB = 2**20  # The unit of every limit on size.
