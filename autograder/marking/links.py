"""The graders' secret links, which are kept so that they still work after a restart."""

import getpass
import re
import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from autograder.course.layout import Layout, shown
from autograder.course.sharing import share
from autograder.disk.replacing import write_whole
from autograder.errors import InputError

MOST_LETTERS = 64  # Of a grader's name.
SECRET = "[0-9a-f]{32}"  # A pattern.


class Links(Struct, kw_only=True):
    """Who may mark one assignment, and where."""

    port: Annotated[int, Meta(ge=0, le=65535)] = 0  # The one that was last used.
    graders: list[str] = []  # Those who were named last. Only their links work.
    secrets: dict[str, Annotated[str, Meta(pattern=rf"^{SECRET}\Z")]] = {}  # Of everyone who was ever named.

    def admit(self, named: Sequence[str]) -> None:
        """Admit these graders alone. With none named, it is those of last time, or else the user."""
        for name in named:
            if not name.strip() or not name.isprintable() or len(name) > MOST_LETTERS:
                fix = f"Give a name of at most {MOST_LETTERS} letters, such as `--grader ada`."
                raise InputError("--grader", f"{name[:80]!r} cannot be a grader's name.", fix)
        self.graders = list(dict.fromkeys(name.strip() for name in named)) or self.graders or [getpass.getuser()]
        for name in self.graders:
            self.secrets.setdefault(name, secrets.token_hex(16))

    def grader_in(self, path: str) -> str:
        """The grader whose secret is the last one in the path of an address. Empty if there is none."""
        secret = next((part for part in reversed(path.split("/")) if re.fullmatch(SECRET, part)), "")
        return next((name for name in self.graders if secrets.compare_digest(self.secrets[name], secret)), "")


def read_links(path: Path) -> Links:
    """The links in this file, or none if there is no such file."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=Links)
    except FileNotFoundError:
        return Links()
    except msgspec.MsgspecError:
        raise InputError(shown(path), "This file is damaged.", "Delete it. Each grader then gets a new link.") from None


def save_links(layout: Layout, path: Path, links: Links) -> None:
    """Store the links. Their folder is closed to other users."""
    write_whole(path, [msgspec.json.format(msgspec.json.encode(links))])
    path.chmod(0o600)
    share(layout, path)
