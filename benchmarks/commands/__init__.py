"""Times the commands other than the grading of a class."""
