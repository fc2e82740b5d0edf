"""The courses that are timed, each with a simulated class."""
