"""Master notebooks in Otter Assign's format."""

from support import KERNEL, code, markdown, save


def raw(source):
    return {"cell_type": "raw", "source": source, "metadata": {}}


def case(source, shown="", printed="", **settings):
    if settings:
        lines = "".join(f"{name}: {value}\n" for name, value in settings.items())
        source = f'""" # BEGIN TEST CONFIG\n{lines}""" # END TEST CONFIG\n{source}'
    outputs = [{"output_type": "stream", "name": "stdout", "text": printed}] * bool(printed)
    result = {"output_type": "execute_result", "data": {"text/plain": shown}, "metadata": {}, "execution_count": 1}
    return code(source) | {"execution_count": 1, "outputs": outputs + [result] * bool(shown)}


def block(kind, *cells):
    return [raw(f"# BEGIN {kind}"), *cells, raw(f"# END {kind}")] if cells else []


def question(name, *solution, tests=(), prompt=(), settings=""):
    solution = [code(cell) if isinstance(cell, str) else cell for cell in solution]
    inside = [*block("PROMPT", *prompt), *block("SOLUTION", *solution), *block("TESTS", *tests)]
    return [raw(f"# BEGIN QUESTION\nname: {name}\n{settings}"), markdown(f"Do {name}."), *inside, raw("# END QUESTION")]


def master(path, config, *parts):
    """Save a master in format 4.4, whose cells have no ids to help with matching."""
    cells = [raw(f"# ASSIGNMENT CONFIG\n{config}")]
    for part in parts:
        cells += part if isinstance(part, list) else [part]
    return save(path, {"nbformat": 4, "nbformat_minor": 4, "metadata": {"kernelspec": KERNEL}, "cells": cells})
