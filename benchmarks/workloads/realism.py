"""Makes simulated notebooks like real ones: no two students write the same code, and the outputs are saved."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from autograder.engine.pool import cores
from benchmarks.timing import timed
from benchmarks.workloads.notebooks import Notebook, read_notebook, save_notebook
from benchmarks.workloads.own_names import with_own_names


def make_realistic(root: Path, name: str) -> None:
    """Rewrite every submitted notebook with its student's own names, and the outputs of the worked notebook."""
    worked = sorted((root / "solutions" / name).glob("*.ipynb"))
    with ThreadPoolExecutor(cores()) as pool:
        runs = list(pool.map(_executed, worked))
    students = sorted((root / "submitted").iterdir())
    for path, run in zip(worked, runs, strict=True):
        released = read_notebook(root / "release" / name / path.name)
        for number, student in enumerate(students, start=1):
            notebook = read_notebook(student / name / path.name)
            for cell, blank, executed in zip(notebook["cells"], released["cells"], run["cells"], strict=True):
                if cell["cell_type"] != "code":
                    continue
                source = "".join(cell["source"])
                is_answer = cell["metadata"].get("nbgrader", {}).get("solution")
                if is_answer and source != "".join(blank["source"]):
                    cell["source"] = with_own_names(source, number)
                cell |= {"outputs": executed["outputs"], "execution_count": executed["execution_count"]}
            notebook["metadata"]["language_info"] = run["metadata"]["language_info"]
            save_notebook(student / name / path.name, notebook)


def _executed(path: Path) -> Notebook:
    """A notebook as Jupyter saves it after running every cell."""
    with TemporaryDirectory() as folder:
        output = Path(folder) / path.name
        timed(path.parent, "jupyter-execute", path.name, f"--output={output}")
        return read_notebook(output)
