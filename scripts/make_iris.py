"""Writes source/week01_evidence/iris.csv from the copy of Iris that scikit-learn ships.

Usage: python scripts/make_iris.py [FILE]
"""

import csv
import sys
from pathlib import Path

from sklearn.datasets import load_iris

DEFAULT = Path(__file__).parent.parent / "source" / "week01_evidence" / "iris.csv"


def write_iris(path: Path) -> None:
    """Write a CSV file with each flower's four measurements and its species."""
    iris = load_iris()
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["sepal_length", "sepal_width", "petal_length", "petal_width", "species"])
        for lengths, species in zip(iris.data.tolist(), iris.target_names[iris.target], strict=True):
            table.writerow([*lengths, species])


if __name__ == "__main__":
    write_iris(Path(sys.argv[1]) if len(sys.argv) > 1 else DEFAULT)
