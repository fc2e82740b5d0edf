"""Lets `python -m autograder` stand for the command."""

from autograder.cli import main

main(prog_name="autograder")
