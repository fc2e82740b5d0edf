"""Prints the seconds that one student's cells take with no grader: in one warm process, figures drawn to PNG."""

import contextlib
import io
import json
import os
import sys
import time
from pathlib import Path

import matplotlib.pyplot as plt


def show(*_: object, **__: object) -> None:
    """Stand in for `plt.show`: draw each open figure to a PNG in memory, and close it."""
    for number in plt.get_fignums():
        plt.figure(number).savefig(io.BytesIO(), format="png", bbox_inches="tight")
    plt.close("all")


def run(folder: Path) -> float:
    """Run the code cells of every notebook in a folder. Returns the seconds that they took."""
    os.chdir(folder)
    notebooks = [json.loads(path.read_bytes())["cells"] for path in sorted(folder.glob("*.ipynb"))]
    started = time.perf_counter()
    for cells in notebooks:
        names: dict[str, object] = {}
        sources = ("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
        # Checks are left out: an autograded notebook has them as their author wrote them, which is not how they run.
        for source in (source for source in sources if "autograder.checks" not in source):
            with contextlib.suppress(Exception), contextlib.redirect_stdout(io.StringIO()):
                exec(source, names)
            show()
    return time.perf_counter() - started


if __name__ == "__main__":
    plt.switch_backend("agg")
    plt.show = show
    folders = [Path(folder) for folder in sys.argv[1:]]
    run(folders[0])  # Not counted: this run imports the libraries.
    print(sum(map(run, folders)) / len(folders))
