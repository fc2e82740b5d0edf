"""The modules that code imports."""

import ast

from .lines import IMPORT_STARTS, code_lines
from .syntax import LONGEST_PARSED, all_nodes, try_parse


def possible_modules(source: str) -> list[str]:
    """Whatever a cell or a module imports that may be a module, in written order and at any depth.

    `from scipy import stats` gives "scipy" and "scipy.stats", since only importing it can tell whether `stats` is a
    module. Relative imports are left out.
    """
    modules = []
    for node in _imports_in(source):
        if isinstance(node, ast.Import):
            modules += modules_named(node)
        elif not node.level:
            members = [f"{node.module}.{alias.name}" for alias in node.names if alias.name != "*"]
            modules += [*modules_named(node), *members]
    return modules


def modules_named(node: ast.AST | None) -> list[str]:
    """The modules that one statement names: `a.b` in both `import a.b` and `from a.b import c`."""
    if isinstance(node, ast.ImportFrom):
        return [node.module or ""]
    return [alias.name for alias in node.names] if isinstance(node, ast.Import) else []


def module_name(path: str) -> str:
    """The name by which a file is imported: "tools.metrics" for `tools/metrics.py`."""
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def does_more_than_import(source: str) -> bool:
    """Whether a cell holds any code besides imports."""
    lines = code_lines(source)
    if lines and not lines[0].startswith(IMPORT_STARTS):
        return True  # The usual case, known without parsing.
    parsed = try_parse(source)
    return parsed is None or not all(isinstance(node, ast.Import | ast.ImportFrom) for node in parsed.body)


def _imports_in(source: str) -> list[ast.Import | ast.ImportFrom]:
    """The import statements. Code that doesn't parse, such as a blank to fill in, is read a line at a time."""
    if "import" not in source:
        return []
    parsed = try_parse(source) if len(source) <= LONGEST_PARSED else None
    if parsed:
        imports = [node for node in all_nodes(*parsed.body) if isinstance(node, ast.Import | ast.ImportFrom)]
        return sorted(imports, key=lambda node: (node.lineno, node.col_offset))
    lines = filter(None, (try_parse(line) for line in code_lines(source) if line.startswith(IMPORT_STARTS)))
    return [node for line in lines for node in line.body if isinstance(node, ast.Import | ast.ImportFrom)]
