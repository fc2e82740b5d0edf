"""Finds a course's gradebook, even in a folder whose name holds characters that mean something else in a URL."""

import re
from pathlib import Path
from urllib.parse import unquote, urlsplit


def locate(root: Path, configured: str = "") -> tuple[str, Path | None]:
    """The gradebook's URL, and its file if it is SQLite's. A relative path starts at the course folder."""
    url = configured or f"sqlite:///{root / 'gradebook.db'}"
    if not (parts := re.fullmatch(r"(sqlite[+\w]*):///(.+)", url, re.DOTALL)):
        return url, None
    driver, rest = parts.groups()
    if unquote(rest).startswith("file:"):
        from sqlalchemy import make_url

        return url, root / unquote(urlsplit(str(make_url(url).database)).path)
    # A configuration that builds the URL from its own folder does not escape that folder's name.
    name, _, options = rest.removeprefix(f"{root}/").partition("?")
    file = root / unquote(name)
    if not is_misread(file):
        return f"{driver}:///{file}{'?' if options else ''}{options}", file
    from sqlalchemy import URL

    # Only SQLite's own form of URL is read alike by SQLAlchemy 2.0 and 2.1.
    escaped = URL.create(driver, database=file.as_uri(), query={"uri": "true"}).render_as_string()
    return f"{escaped}{'&' if options else ''}{options}", file


def is_misread(path: Path) -> bool:
    """Whether this path would name another file if it were put in a URL unescaped."""
    return _as_url_reads(path) != path


def _as_url_reads(path: Path) -> Path:
    return Path(unquote(str(path).partition("?")[0]))


def misplaced(file: Path) -> Path | None:
    """The stray gradebook, if any, that nbgrader or release 0.1 made by misreading a `?` or a `%` in this path."""
    stray = _as_url_reads(file)
    if stray == file or file.exists() or not stray.is_file():
        return None
    with stray.open("rb") as stream:
        return stray if stream.read(13) == b"SQLite format" else None
