"""Grades and feedback, written for other programs."""
