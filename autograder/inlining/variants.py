"""Writes each named mistake or alternative into the text of its answer cell or module."""

import ast
from collections.abc import Mapping, Sequence

from autograder.checks.answer_key import Variant
from autograder.code.statements import as_statement
from autograder.code.syntax import first_line, parse, text_of
from autograder.errors import suggest
from autograder.inlining.declarations import DeclaredVariant, RegionFault
from autograder.inlining.regions import CheckedRegion, first_undefined


def as_variant(
    declared: DeclaredVariant, region: CheckedRegion, modules: Mapping[str, str], earlier: Sequence[Variant]
) -> Variant:
    """Write a mistake or an alternative into its cell or module. A mistake may take its explanation from `earlier`."""
    title = f"The mistake {declared.id}" if declared.id else "An alternative"
    answer, *others = {_answer_to_replace(name, region, modules, title) for name in declared.replacements}
    if others:
        raise RegionFault(f"{title} sets names of several answer cells.", "Write one for each cell.")
    path = answer.rpartition(":")[0]
    reference = as_statement(modules[path]) if path else next(one for one in region.notebook if one.answer == answer)
    source = _rewritten(reference.source, declared.replacements)
    changed = as_statement(source)
    if unknown := first_undefined(changed.reads - changed.binds - reference.reads, [] if path else region.notebook):
        cause = f"{title} uses {unknown}, which a student's {'module' if path else 'answer cell'} would not have."
        raise RegionFault(cause, "Define or import it inside the function.")
    other_forms = (form for form in earlier if (form.answer, form.id) == (answer, declared.id))
    explanation = declared.explanation or next((form.explanation for form in other_forms), "")
    if declared.id and not explanation:
        raise RegionFault(f"{title} has no explanation.", "Give one after the id, the first time that the id appears.")
    return Variant(answer, declared.id, explanation, source)


def _answer_to_replace(name: str, region: CheckedRegion, modules: Mapping[str, str], title: str) -> str:
    """The answer that defines a name: one that the region judges, or else the last cell or any module that does."""
    in_cells = [statement.answer for statement in region.notebook if statement.answer and name in statement.binds]
    in_modules = [f"{path}:{name}" for path, text in modules.items() if name in as_statement(text).binds]
    judged = [answer for answer in in_modules if answer in region.answers.values()]
    if candidates := judged or in_cells[::-1] or in_modules:
        return candidates[0]
    classes = [
        node.name
        for statement in region.notebook
        for node in (parse(statement.source).body if statement.answer else ())
        if isinstance(node, ast.ClassDef) and any(getattr(item, "name", "") == name for item in node.body)
    ]
    if classes:
        fix = f"Decorate `class {classes[-1]}({classes[-1]}):` instead, with the wrong {name} inside it."
        raise RegionFault(f"{title} defines {name}, which is a method of {classes[-1]}.", fix)
    known = {name for statement in region.notebook if statement.answer for name in statement.binds}
    raise RegionFault(f"No answer cell above this test sets {name}.", suggest(name, known))


def _rewritten(reference: str, replacements: dict[str, str]) -> str:
    """An answer cell with other statements in place of those that last set these names, or else after them."""
    for name, statement in replacements.items():
        reference = _with_replacement(reference, name, statement)
    return reference


def _with_replacement(cell: str, name: str, replacement: str) -> str:
    """Put a statement in place of the last one that sets a name, or after it if that one is still needed."""
    body = parse(cell).body
    statements = [(node, as_statement(text_of(cell, node))) for node in body]
    node, old = [(node, old) for node, old in statements if name in old.binds | old.alters][-1]
    start, end = first_line(node) - 1, node.end_lineno or node.lineno
    on_those_lines = [other for other in body if start < other.lineno <= end]
    sets_nothing_else = old.replaces == {name} and len(on_those_lines) == 1
    new = as_statement(replacement)
    is_subclass = isinstance(new.node, ast.ClassDef) and name in map(ast.unparse, new.node.bases)
    builds_on_old = is_subclass or (replacement.startswith(f"{name} =") and name in new.reads)
    lines = cell.split("\n")
    if sets_nothing_else and not builds_on_old:
        lines[start:end] = [replacement]
    else:
        lines.insert(end, replacement)
    return "\n".join(lines)
