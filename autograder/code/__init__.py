"""The one reader of a cell's code. It runs nothing.

    magics       turns IPython's own syntax into plain Python, line for line
    syntax       parses a cell, and finds its way around the tree
    lines        what the text alone shows, even of code that does not parse
    scopes       sorts the names of a tree into Python's scopes
    names        the global names that code sets and reads
    imports      the modules that code imports
    calls        the functions that code calls
    statements   a cell's top-level statements, and which of them a piece of code needs
    history      which of the cells that have run rest on which
    stateless    whether visible code is sure to be out of the reach of hidden lines
    rules        whether a function and its helpers use a loop, a library or a method. It rests on:
      constructs   the keywords, operators and library names that a rule can mention
      live         the code that can run, and the forms of expression that matter
      bindings     what each name stands for
      classes      the members, bases and instances of the student's classes
      program      a student's cells and modules, with the given statements marked
      reach        follows a name to all the code that it reaches

An Otter zip carries this folder, so it may use only the standard library of Python 3.10. Its answers are the same on
every version of Python that can parse the cell.
"""
