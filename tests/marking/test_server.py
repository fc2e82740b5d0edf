"""The guards of `autograder mark`, over real HTTP, and how the command starts and ends."""

import json
import signal
import socket
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from classroom import Classroom, until
from marking.team import PATIENCE_SECONDS, RunningSite, graded_class
from support import run

from autograder.marking.holds import LEAVING_SECONDS, Holds
from autograder.marking.server import ACTIONS, PAGES

pytestmark = pytest.mark.slow
ROUTES = [*PAGES, "site.css", "mark.js", "file", "no/such/page", *(f"do/{action}" for action in ACTIONS)]
METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE", "PROPFIND"]
OPEN = json.dumps({"tab": "a" * 32})


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Cy had a link, but is no longer named."""
    room = graded_class(tmp_path_factory.mktemp("served"))
    with RunningSite(room, ["ada", "cy"]) as earlier:
        pass
    with RunningSite(room, ["ada"]) as site:
        site.former_path = earlier.path("cy")
        welcome = site.output
        yield site
        assert site.output == welcome


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    return graded_class(tmp_path_factory.mktemp("idle"))


def error_of(room, *arguments):
    message = run(room.root, "autograder", "mark", *arguments, status=1).stderr
    assert message.startswith("error: ")
    assert "Traceback" not in message
    return message


def test_without_a_graders_link_every_route_and_method_is_forbidden(site):
    right = site.path()
    for link in ("/", f"/{'0' * 32}/", site.former_path, f"{right[:-2]}/", f"{right[:-1]}0/", f"/?{right}"):
        statuses = {site.request(method, link + route, OPEN).status for route in ROUTES for method in METHODS}
        assert statuses == {403}, link
    assert site.request("POST", "/", "x", {"Content-Type": "multipart/form-data"}).status == 403
    assert site.request("POST", f"{right}do/open", OPEN).status == 200


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "rebound.invalid"}, 403),
        ({"Host": "127.0.0.1.rebound.invalid"}, 403),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),  # An SSH tunnel.
        ({"Host": "[::1]:9000"}, 200),
        ({"X-Forwarded-Host": "hub.invalid", "Origin": "https://hub.invalid"}, 200),
        ({"Origin": "http://other.invalid"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://["}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Content-Type": "text/plain"}, 403),
    ],
)
def test_a_request_must_be_for_this_host_and_from_our_page(site, headers, status):
    assert site.request("POST", f"{site.path()}do/open", OPEN, headers).status == status


def test_every_reply_has_the_content_policy_and_sets_no_cookie(site):
    for path in ("/", site.path()[:-1], *(site.path() + route for route in ROUTES)):
        headers = site.request("GET", path).headers
        policy = headers["Content-Security-Policy"]
        assert "default-src 'none'; script-src 'self';" in policy
        assert "unsafe" not in policy
        assert (headers["Referrer-Policy"], headers["Cache-Control"]) == ("no-referrer", "no-store")
        assert "Set-Cookie" not in headers


def test_malformed_requests_are_refused_and_nothing_is_logged(site):
    before = site.output
    bodies = [b"", b"{", b"[]", b"\xff", b'{"tab": 1}', b'{"tab": "\\ud800"}', b'{"x": ' + b"[" * 500_000]
    for action in ACTIONS:
        assert {site.request("POST", f"{site.path()}do/{action}", body).status for body in bodies} == {400}
    strange = ["answers", "answers?question=%ff", "file?number=1", "../links.json", "%2e%2e/site.py", "a" * 999 + ".js"]
    for route in strange:
        assert site.request("GET", site.path() + route).status in (400, 404), route
    assert site.request("POST", site.path(), "x", {"Content-Type": "multipart/form-data"}).status == 400
    assert site.request("DELETE", site.path()).status == 405
    assert site.request("GET", f"{site.path()}history?before={'9' * 99}").status == 200
    assert site.output == before


@pytest.mark.parametrize(
    "rest",
    [
        "HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000000",
        "HTTP/1.1\r\nHost: localhost\r\nContent-Length: -1",
        "HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\nfffffffff",
        "HTTP/1.1\r\nHost: a b",
        "NONSENSE",
    ],
)
def test_oversized_or_broken_http_is_refused_without_waiting_for_its_body(site, rest):
    before = site.output
    with socket.create_connection(("127.0.0.1", site.port), PATIENCE_SECONDS) as connection:
        connection.sendall(f"POST {site.path()}do/save {rest}\r\n\r\n".encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 400")
    assert site.output == before


def test_a_second_site_for_the_assignment_is_refused(site):
    assert "already running" in error_of(site.room, "hw", "--port", "0")


def test_a_port_in_use_is_an_error_if_it_was_named_and_is_otherwise_left(room):
    with RunningSite(room) as first:
        pass
    with socket.create_server(("127.0.0.1", first.port)):
        assert f"Port {first.port} is in use" in error_of(room, "hw", "--port", first.port)
        with RunningSite(room, graders=[]) as second:
            assert f"Port {first.port}, which earlier links name" in second.output
            assert second.request("GET", first.path("ben")).status == 200


@pytest.mark.parametrize(("option", "value"), [("--host", ""), ("--host", "a..b"), ("--grader", " ")])
def test_a_bad_option_is_named(room, option, value):
    assert option in error_of(room, "hw", "--port", "0", option, value)


def test_an_ungraded_or_unknown_assignment_is_an_error(tmp_path):
    room = Classroom(tmp_path)
    room.submit("ada")
    assert "Run `autograder grade hw` first" in error_of(room, "hw", "--port", "0")
    assert "hw2" in error_of(room, "hw2", "--port", "0")


def test_the_links_are_closed_to_other_users_and_a_damaged_file_admits_nobody(tmp_path):
    room, folder = graded_class(tmp_path, 1), tmp_path / ".autograder/marking/hw"
    folder.mkdir(parents=True)
    folder.chmod(0o755)
    with RunningSite(room):
        assert [stat.S_IMODE(path.stat().st_mode) for path in (folder, folder / "links.json")] == [0o700, 0o600]
    (folder / "links.json").write_text('{"graders": ["ada"], "secrets": {"ada": ""}}')
    assert "links.json" in error_of(room, "hw", "--port", "0")


def test_ctrl_c_ends_cleanly_at_once_or_during_a_request(room):
    with RunningSite(room) as site:
        site.process.send_signal(signal.SIGINT)
        assert site.process.wait(PATIENCE_SECONDS) == 0

        site.start()
        welcome = site.output
        with ThreadPoolExecutor(1) as pool, closing(sqlite3.connect(room.root / "gradebook.db")) as database:
            database.execute("begin exclusive")
            waiting = pool.submit(site.request, "GET", f"{site.path()}history")
            until(waiting.running)
            assert site.request("GET", f"{site.path()}site.css").status == 200
            site.process.send_signal(signal.SIGINT)
            waiting.exception(PATIENCE_SECONDS)
        assert site.process.wait(PATIENCE_SECONDS) == 0
        assert site.output == welcome


def test_holds_outlast_a_restart_unless_their_tab_was_closed(tmp_path):
    holds = Holds(tmp_path / "holds.json")
    holds.take("open", "ada", "why", ["first"])
    holds.take("closed", "ben", "why", ["second"])
    holds.let_go("closed", after=LEAVING_SECONDS)
    assert Holds(tmp_path / "holds.json").of_others("new") == {("why", "first"): "ada"}
