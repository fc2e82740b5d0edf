"""`autograder mark`: serves the site on which a team marks one assignment by hand."""

import errno
import os
import socket
import stat
from collections.abc import Callable, Sequence
from pathlib import Path

from tornado.netutil import bind_sockets

from autograder.commands.current_results import class_results
from autograder.course.locks import marking_lock
from autograder.course.settings import Course
from autograder.course.sharing import make_folder, share
from autograder.errors import InputError
from autograder.gradebook import database as db
from autograder.marking.links import Links, read_links, save_links
from autograder.marking.server import is_loopback, serve
from autograder.marking.site import Site
from autograder.marking.state import MarkingState

FIRST_PORT, PORTS_TRIED = 8765, 50


def mark(
    course: Course, name: str, *, graders: Sequence[str], host: str, port: int | None, say: Callable[[str], None]
) -> None:
    """Serve the site until the process is interrupted. `say` is given the graders' links once they work."""
    name = course.layout.require_assignment(name)
    class_results(course, name)
    folder = _private_folder(course, name)
    with marking_lock(course.layout, name):
        links = read_links(folder / "links.json")
        links.admit(graders)
        with db.transaction(course.gradebook, write=True) as connection:
            db.our_tables.create_all(connection)
        state = MarkingState(course.gradebook, course.sources, name)
        site = Site(state, course.options, folder / "holds.json", links.graders)
        sockets = _listen(host, port, last_port=links.port)
        last_port, links.port = links.port, sockets[0].getsockname()[1]
        save_links(course.layout, folder / "links.json", links)
        has_moved = not port and last_port not in (0, links.port)
        welcome = _welcome(name, links, host, taken_port=last_port if has_moved else None)
        serve(site, links, sockets, is_loopback_only=is_loopback(host), on_ready=lambda: say(welcome))


def _private_folder(course: Course, name: str) -> Path:
    """The folder for an assignment's links, which only the course's staff can open."""
    folder = course.layout.root / ".autograder" / "marking" / name
    make_folder(course.layout, folder)
    status = folder.stat()
    if status.st_mode & stat.S_IRWXO and status.st_uid == os.geteuid():
        folder.chmod(0o700)
        share(course.layout, folder)
    return folder


def _listen(host: str, port: int | None, *, last_port: int) -> list[socket.socket]:
    """Listen on the port that was asked for. With none or 0, it is that of last time, or else one that is free."""
    fix = "Name one of its own addresses, or leave the option out."
    if not host.strip():  # It would mean every address, and is more likely an unset variable.
        raise InputError("--host", "This is empty, so it names no address of this machine.", fix)
    others = range(FIRST_PORT, FIRST_PORT + PORTS_TRIED) if port is None else [0]
    ports = [port] if port else [*filter(None, [last_port]), *others]
    for candidate in ports:
        try:
            return bind_sockets(candidate, host)
        except (OSError, UnicodeError) as error:
            if getattr(error, "errno", None) not in (errno.EADDRINUSE, errno.EACCES):
                cause = f"This machine cannot listen on {host!r}: {getattr(error, 'strerror', error)}."
                raise InputError("--host", cause, fix) from None
    cause = f"Port {ports[-1]} is in use, or not open to you."
    raise InputError("--port", cause, "Name another, or leave the option out to get a free one.")


def _welcome(name: str, links: Links, host: str, *, taken_port: int | None) -> str:
    """The text that gives each grader their link."""
    shown = f"[{host}]" if ":" in host else host
    if host in ("0.0.0.0", "::"):
        shown = socket.gethostname()
    width = max(map(len, links.graders))
    lines = [f"Marking {name}. Each link is one grader's own, and lets anyone who has it change grades:"]
    lines += [f"  {one:<{width}}  http://{shown}:{links.port}/{links.secrets[one]}/" for one in links.graders]
    if taken_port:
        lines.append(f"Port {taken_port}, which earlier links name, is now in use. Put {links.port} in its place.")
    if not is_loopback(host):
        lines.append("warning: Links and marks cross the network unencrypted. An SSH tunnel or a TLS proxy is safer.")
    lines.append("Ctrl-C stops the site. Marks are saved as they are given, and the links work again after a restart.")
    return "\n".join(lines)
