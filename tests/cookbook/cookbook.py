"""Makes an assignment of docs/cookbook.md, going by the sentence above each block of code."""

import re
import subprocess
import sys

from support import REPOSITORY, answer, graded, locked, markdown, notebook, save

PAGE = (REPOSITORY / "docs/cookbook.md").read_text()
_BLOCK = re.compile(r"\n\n((?:.+\n)+)\n```python\n((?s:.*?))\n```")


def write_cookbook(root, *, sealed):
    """Write the course's configuration and the assignment `cookbook`."""
    folder = root / "source/cookbook"
    save(root / "nbgrader_config.py", "c = get_config()")
    folder.mkdir(parents=True)
    cells = []
    for section in PAGE.split("\n## "):
        cells.append(markdown("\n".join([f"## {section.splitlines()[0]}", *re.findall(r"(?m)^> (.*)", section)])))
        question = "metrics"
        for label, source in _BLOCK.findall(section):
            if named := re.match(r"Answer cell `(\w+)`", label):
                question = named[1]
                cells.append(answer(question, source))
            elif points := re.match(r"Test cell, (\d) point", label):
                subject = re.search(r'"metrics\.(\w+)\(', source)
                cells.append(
                    graded(f"test_{subject[1] if subject else question}", source, int(points[1]), sealed=sealed)
                )
            elif path := re.match(r"The file `(.+?)`", label):
                save(folder / path[1], f"{source}\n")
            elif label.startswith("Run this once"):
                subprocess.run([sys.executable, "-c", source], cwd=folder, check=True)
            else:
                cells.append(locked(f"given{len(cells)}", source))
    save(folder / "cookbook.ipynb", notebook(*cells))
