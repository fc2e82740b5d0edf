"""Looks, from inside a kernel, at the `while` loop that it is running, and proves it endless if it can.

The proof is that the loop comes back to the same state, and can reach nothing that lies outside that state.

- `spotter` starts a look when the runner asks for one, and sends what it found.
- `look` traces the running code for a moment, and picks the loop to follow.
- `turns` compares that loop's turns, and holds the proof.
- `state` takes down all that the loop can reach, and `pure` says what library code that may include.
- `tallies` finds the variables that only accumulate, which the state may leave out.
- `exits` measures whether a loop that is not proved endless gets any nearer to its end.
- `shape` and `mentions` read a loop's text and its bytecode, and `variables` its function's variables.

`engine/lookout.py` is the runner's side.
"""
