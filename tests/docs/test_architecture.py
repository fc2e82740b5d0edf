"""The package is as docs/architecture.md says."""

import ast
import re
import tomllib
from collections import Counter
from pathlib import Path
from pkgutil import resolve_name

import pytest

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "autograder"
PAGE = (ROOT / "docs/architecture.md").read_text()


def section(title):
    return PAGE.partition(f"# {title}\n")[2].partition("\n#")[0]


@pytest.mark.parametrize(
    "name",
    [
        "autograder.checks",
        "autograder.stock.inline.InlineKeys",
        "autograder.stock.formgrader.Handover",
        "autograder.course.settings.load_course",
        "autograder.course.database_url.locate",
        "autograder.demo.simulate.simulate_class",
    ],
)
def test_each_name_that_users_import_stays(name):
    assert resolve_name(name).__name__.endswith(name.rpartition(".")[2])
    assert f"`{name}`" in PAGE


def test_the_table_of_folders_is_the_order_that_is_enforced():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
    enforced = [sorted(layer.split(" | ")) for layer in contracts[0]["layers"] if layer != "__main__"]
    first_cells = re.findall(r"^\| (`.*?) \|", section("The folders"), re.MULTILINE)
    assert [sorted(re.findall(r"`(\w+)", cell)) for cell in first_cells] == enforced


def test_each_path_that_it_names_exists():
    paths = set(re.findall(r"`((?:\w+/)+(?:\w+\.py)?)`", PAGE)) - {"autograded/"}
    assert len(paths) > 30
    assert [path for path in paths if not (PACKAGE / path).exists() and not (ROOT / path).exists()] == []


def test_no_two_classes_share_a_name():
    nodes = (node for path in PACKAGE.rglob("*.py") for node in ast.walk(ast.parse(path.read_text())))
    names = Counter(node.name.lstrip("_") for node in nodes if isinstance(node, ast.ClassDef))
    assert len(names) > 100
    assert [name for name, count in names.items() if count > 1] == []
