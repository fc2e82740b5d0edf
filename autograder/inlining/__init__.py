"""Makes each hidden test that uses `autograder.checks` self-contained, and takes such a test apart again."""
