"""Plumbing for files and folders: writing them whole, locking them and clearing them away."""

MB = 2**20  # The unit of every limit on size.
