"""Runs a sealed test in the judge, a process apart from the student's, so that the student can't read or rig it.

The test's code runs in the judge, and the student's code in the notebook's process. The two talk over a socket:

    the judge                                            the notebook (its kernel, or a fork of that)
    judge.py            runs a test, and reports
    judge_globals.py    a plain test's global names
    remote_notebook.py  what a check asks to observe
    judge_side.py       <------ calls.py ------>         notebook_side.py
    handles.py          for the student's objects        stand_ins.py, for the test's objects
    stand_in_access.py  what a stand-in may reach

Take the test `assert double([1]) == [2]`. The judge has no name `double`, so it asks the notebook, and gets a *handle*
to the student's function. Calling the handle sends a copy of `[1]`. The notebook makes the real call and sends back a
copy of the result, and the judge does the comparing.

- Plain data crosses as a copy: `encoding.py`, with `library_values.py` for pandas, SymPy, SciPy and PyTorch.
  `shared_objects.py` keeps the two copies of a list, a dict or an array in step. All three run on both sides.
- Any other object of the student's stays in the notebook, and the test holds a handle to it.
- The test's own functions and objects stay in the judge, and the notebook holds a *stand-in* for each. A library's
  object is sent as a pickle. Pickles go only that way: the judge never loads one.

A test made of checks (see `autograder.checks`) needs less of this. The judge sends the inputs, the notebook observes
its own objects, and plain data comes back.
"""
