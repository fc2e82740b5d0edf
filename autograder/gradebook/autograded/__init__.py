"""The folder autograded/, which holds each student's notebooks as they were graded, with their outputs."""
