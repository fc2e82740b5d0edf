"""Prints Markdown tables, a row at a time."""

import click


def _formatted(cell: object) -> str:
    """A table cell as text. A larger float gets fewer decimals, and None is an empty cell."""
    if cell is None:
        return ""
    if not isinstance(cell, float):
        return str(cell)
    if cell >= 100:
        return f"{cell:,.0f}"
    return f"{cell:.1f}" if cell >= 1 else f"{cell:.2f}"


def print_row(*cells: object) -> None:
    """Print one row."""
    click.echo(f"| {' | '.join(map(_formatted, cells))} |")


def print_heading(*titles: str) -> None:
    """Print the titles of the columns, and the line below them."""
    print_row(*titles)
    print_row(*["---"] * len(titles))
