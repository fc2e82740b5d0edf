"""The site over HTTP, with all its guards.

A grader's secret is part of every address, and no cookie is used. So another site cannot make a browser act for a
grader, and neither can another server on the same host. All addresses in the pages are relative, and anything may come
before the secret, so a proxy may add a prefix and may or may not take it off again.
"""

import asyncio
import ipaddress
import logging
import signal
import socket
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from typing import Any, NamedTuple, NoReturn, TypeVar, get_type_hints

import msgspec
from msgspec.structs import replace
from tornado.httpserver import HTTPServer
from tornado.web import Application, Finish, HTTPError, RequestHandler

from autograder.course.marks import BadMark
from autograder.disk import MB
from autograder.errors import InputError
from autograder.gradebook.marking.changes import StaleView
from autograder.marking.links import SECRET, Links
from autograder.marking.screens import render_part
from autograder.marking.site import Site

MAX_REQUEST_MB = 4
PAGES = {"": Site.home, "mark": Site.mark, "answers": Site.answers, "history": Site.history}
ACTIONS = ("open", "save", "apart", "rubric", "undo", "preview", "hold", "notebook")
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_SCRIPTS = {script.name: script for script in (files(__package__) / "static").iterdir()}
_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-Ip")
_NO_LINK = "This is not a grader's link. Open the one that `autograder mark` printed for you."
_NO_PAGE = "There is no such page. Go back to your own link."
_Result = TypeVar("_Result")


class _Shared(NamedTuple):
    """What all requests share."""

    site: Site
    links: Links
    is_loopback_only: bool
    worker: ThreadPoolExecutor  # One thread does all the site's work, so that needs no locks.


def is_loopback(host: str) -> bool:
    """Whether this name or address can only mean the machine itself."""
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class _Guarded(RequestHandler):
    """Refuses a request unless it has a grader's secret, and is meant for this host."""

    def initialize(self, shared: _Shared) -> None:
        """Take what all requests share, and find the grader."""
        self.shared = shared
        self.grader = shared.links.grader_in(self.request.path)

    def set_default_headers(self) -> None:
        """Send the content policy with every reply, errors too."""
        for name, value in HEADERS.items():
            self.set_header(name, value)

    def prepare(self) -> None:
        """Refuse a request that may not come in."""
        is_proxied = any(name in self.request.headers for name in _PROXY_HEADERS)
        if self.shared.is_loopback_only and not is_proxied and not is_loopback(self.request.host_name):
            self.refuse(403, "This site answers only on loopback. A proxy must send X-Forwarded-Host or the like.")
        if not self.grader:
            self.refuse(403, _NO_LINK)

    def refuse(self, status: int, why: str) -> NoReturn:
        """End the request with a sentence of plain text."""
        self._write_plain(status, why)
        raise Finish

    def write_error(self, status_code: int, **_: Any) -> None:
        """Answer a request that failed, or that Tornado refused before `prepare` saw it."""
        if not self.grader:
            self._write_plain(403, _NO_LINK)
        elif status_code < 500:
            self._write_plain(status_code, "This request cannot be used.")
        else:
            self._write_plain(status_code, "The site has failed. The terminal that runs `autograder mark` says why.")

    def _write_plain(self, status: int, sentence: str) -> None:
        self.set_status(status)
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.write(sentence.encode(errors="replace"))

    async def work(self, do: Callable[[], _Result]) -> _Result:
        """Do some of the site's work on its thread. If the gradebook cannot be used, say why."""
        try:
            return await asyncio.get_running_loop().run_in_executor(self.shared.worker, do)
        except (InputError, OSError) as error:
            self.refuse(503, str(error))

    def log_exception(self, *failure: Any) -> None:
        """Log a fault of ours without the address, which holds a secret."""
        if not isinstance(failure[1], HTTPError):
            logging.getLogger(__name__).error("A request failed.", exc_info=failure[1])

    def compute_etag(self) -> None:
        """Give no tag, as nothing may be cached."""


class _UnknownHandler(_Guarded):
    """Serves every address that the site does not have."""

    def prepare(self) -> None:
        """Refuse, whatever the method."""
        super().prepare()
        self.refuse(404, _NO_PAGE)


class _PageHandler(_Guarded):
    """Serves the pages, their scripts and style sheet, and a submission's files."""

    async def get(self, secret: str, name: str | None) -> None:
        """Reply with the page or the file of this name."""
        site, query = self.shared.site, {key: self.get_query_argument(key) for key in self.request.query_arguments}
        if name is None:
            self.redirect(f"{secret}/")
        elif name in PAGES and (page := await self.work(lambda: PAGES[name](site, self.grader, query))):
            self.write(page.encode(errors="replace"))
        elif name == "site.css":
            self.set_header("Content-Type", "text/css; charset=utf-8")
            self.write(render_part("site.css"))
        elif name in _SCRIPTS:
            self.set_header("Content-Type", "text/javascript; charset=utf-8")
            self.write(_SCRIPTS[name].read_bytes())
        elif name == "file" and (found := await self.work(lambda: site.file(query))):
            self.set_header("Content-Type", "application/octet-stream")
            self.set_header("Content-Disposition", f'attachment; filename="{found[0]}"')
            self.write(found[1])
        else:
            self.refuse(404, _NO_PAGE)


class _ActionHandler(_Guarded):
    """Serves the marking page's script: JSON in, and JSON out."""

    async def post(self, secret: str, name: str) -> None:
        """Do one of the desk's actions. A refusal for a stale view comes with the screen as it is now."""
        if not self._is_from_our_page():
            self.refuse(403, "This request came from another site.")
        desk = self.shared.site.desk
        action = getattr(desk, name)
        try:
            request = msgspec.json.decode(self.request.body, type=get_type_hints(action)["request"])
        except (msgspec.MsgspecError, ValueError, RecursionError) as error:
            self.refuse(400, f"This request cannot be used: {error}.")
        try:
            reply = await self.work(lambda: action(self.grader, request))
        except BadMark as error:
            self.refuse(422, str(error))
        except StaleView as error:
            self.set_status(409)
            screen = await self.work(lambda: desk.open(self.grader, replace(request, move="stay")))
            reply = replace(screen, said=str(error))
        self.set_header("Content-Type", "application/json")
        self.write(msgspec.json.encode(reply))

    def _is_from_our_page(self) -> bool:
        """Whether no other site sent this. One can send JSON only with our consent, which we never give."""
        headers = self.request.headers
        if headers.get("Content-Type", "").partition(";")[0].strip() != "application/json":
            return False
        if "Sec-Fetch-Site" in headers:
            return bool(headers["Sec-Fetch-Site"] == "same-origin")
        hosts = (self.request.host, headers.get("X-Forwarded-Host"))
        return "Origin" not in headers or headers["Origin"].partition("://")[2] in hosts


def serve(
    site: Site, links: Links, sockets: list[socket.socket], *, is_loopback_only: bool, on_ready: Callable[[], None]
) -> None:
    """Serve the site on these sockets until the process is interrupted or told to end."""
    with ThreadPoolExecutor(1) as worker:
        asyncio.run(_serve(_Shared(site, links, is_loopback_only, worker), sockets, on_ready))


async def _serve(shared: _Shared, sockets: list[socket.socket], on_ready: Callable[[], None]) -> None:
    secret, values = rf".*/(?P<secret>{SECRET})", {"shared": shared}
    application = Application(
        [
            (rf"{secret}/do/(?P<name>{'|'.join(ACTIONS)})", _ActionHandler, values),
            (rf"{secret}(?:/(?P<name>[a-z]*(?:\.[a-z]+)?))?", _PageHandler, values),
        ],
        default_handler_class=_UnknownHandler,
        default_handler_args=values,
        log_function=lambda _: None,  # An address holds a secret.
    )
    server = HTTPServer(application, max_body_size=MAX_REQUEST_MB * MB)
    server.add_sockets(sockets)
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    on_ready()
    await stop.wait()
    server.stop()
    await server.close_all_connections()
    # Requests that are under way end first, since Tornado logs a traceback for each one that is cancelled.
    await asyncio.gather(*(asyncio.all_tasks() - {asyncio.current_task()}), return_exceptions=True)
