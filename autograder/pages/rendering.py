"""Renders the templates, and saves a page."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from autograder.course.layout import Layout
from autograder.course.results import StudentResult
from autograder.course.sharing import make_folder, share
from autograder.disk.replacing import write_whole
from autograder.gradebook.students import Person
from autograder.pages import diagnosis, safe_html
from autograder.pages.questions import is_overruled
from autograder.words import count


def points(value: float) -> str:
    """A score as a page shows it: with at most two decimals, and a real minus sign."""
    return f"{round(value, 2) + 0.0:.10g}".replace("-", "−")


def signed(value: float) -> str:
    """Points with their sign, such as "+1"."""
    return f"{'+' if value > 0 else ''}{points(value)}"


def full_name(student: StudentResult | Person) -> str:
    """The student's name, or nothing if the gradebook has none."""
    return f"{student.first_name} {student.last_name}".strip()


@cache
def templates(package: str = __package__) -> Environment:
    """A package's templates, which can also use ours, with the filters that make a student's text safe."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader(__package__)]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {"points": points, "signed": signed, "counted": count, "full_name": full_name}
    environment.filters |= {"diagnosis": diagnosis.as_html, "message": diagnosis.paragraphs}
    environment.filters |= {"prose": safe_html.prose, "code": safe_html.code, "plain": safe_html.plain}
    environment.tests["overruled"] = is_overruled
    return environment


def render(template: str, **values: Any) -> bytes:
    """A page, from the name of its template and the values that the template uses."""
    return templates().get_template(template).render(values).encode(errors="replace")


def save(layout: Layout, path: Path, content: bytes) -> None:
    """Write a file whole or not at all, since `nbgrader release_feedback` may be reading."""
    make_folder(layout, path.parent)
    write_whole(path, [content])
    share(layout, path)
