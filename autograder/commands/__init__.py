"""The use cases, one to a file. Each joins the folders beneath it to do what one `autograder` command does.

A command takes the whole `Course`, and hands each folder only the settings that it needs.
"""
