"""Reads a cell's code without running it. It needs only Python 3.10, so that an Otter zip can carry it."""
