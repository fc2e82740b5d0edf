"""Finds pairs of students whose work shares what few others have.

- `authors` reads each student's work, and other people's, into parts that are compared with their like.
- `normal_form` undoes the usual disguises of code, and `features` sums up a part as sets of numbers.
- `evidence` weighs what two authors share, `ranking` finds the pairs worth weighing, and `page` shows them.
"""
