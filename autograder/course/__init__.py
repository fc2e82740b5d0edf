"""A course as plain types: its settings and folders, its assignments and questions, and the results of grading."""
