"""Which files a child may touch, enforced by Landlock."""

import ctypes
import glob
import os
import site
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress

from landlock import FSAccess, Ruleset

import autograder
from autograder.engine.job import Policy

# /etc is listed piece by piece: it holds secrets that a grader who runs as root could read.
SYSTEM = """
    /usr /bin /sbin /lib* /nix/store /var/cache/fontconfig /sys/devices/system /sys/fs/cgroup /dev/*random /dev/zero
    /etc/ld.so.* /etc/passwd /etc/group /etc/nsswitch.conf /etc/localtime /etc/timezone /etc/locale.alias
    /etc/host.conf /etc/hosts /etc/resolv.conf /etc/gai.conf /etc/services /etc/protocols /etc/*-release
    /etc/ssl/certs /etc/ssl/cert.pem /etc/ssl/openssl.cnf /etc/pki/tls/certs /etc/pki/ca-trust /etc/crypto-policies
    /etc/alternatives /etc/fonts /etc/mime.types /etc/magic /etc/matplotlibrc /etc/python3* /etc/texmf /etc/java*
"""
PROC = ("/proc/self", "/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/proc/loadavg", "/proc/uptime")
READ = FSAccess.READ_FILE | FSAccess.READ_DIR | FSAccess.EXECUTE
PACKAGE = os.path.dirname(autograder.__file__)


def beneath(path: str, folder: str) -> bool:
    """Whether a path is this folder, or lies inside it."""
    return (path + "/").startswith(folder.rstrip("/") + "/")


def _libraries() -> set[str]:
    """The folders of installed packages. The rest of sys.path may hold a repository, with its answers."""
    named = [path for path in sys.path if path.endswith(("site-packages", "dist-packages"))]
    return {os.path.realpath(path) for path in (*site.getsitepackages(), *named, os.path.dirname(os.__file__))}


def _paths_around(path: str, closed: list[str]) -> Iterator[str]:
    """Yield paths that cover all of `path` except what is closed.

    Landlock can only allow, so a folder with something closed inside is allowed piece by piece around that.
    """
    inside = [other for other in closed if beneath(other, path)]
    if not inside:
        yield path
    elif path not in inside:
        with suppress(OSError), os.scandir(path) as entries:
            for entry in entries:
                if not entry.is_symlink():  # A link may lead anywhere; a target that is readable has its own rule.
                    yield from _paths_around(entry.path, inside)


def readable_paths(policy: Policy, base: str) -> list[str]:
    """The paths that a child may read: the system, Python and what the policy opens, less all that is private."""
    libraries = _libraries()
    prefixes = {sys.prefix, sys.base_prefix, sys.exec_prefix, sys.base_exec_prefix}
    environment = {f"{prefix}/{part}" for prefix in prefixes for part in ("bin", "lib", "lib64", "share", "ssl")}
    environment |= {f"{sys.prefix}/pyvenv.cfg", PACKAGE, *libraries}
    bundled = [f"{PACKAGE}/bundled", *(f"{library}/autograder/bundled" for library in libraries)]
    packaged = [path for path in bundled if os.path.exists(path)]
    closed = [os.path.realpath(path) for path in (*policy.private, *packaged, base, "/usr/local/etc", "/usr/src")]
    closed += glob.glob("/usr/local/share/nbgrader") + glob.glob(os.path.dirname(base) + "/autograder-*")
    system = [path for pattern in SYSTEM.split() for path in glob.glob(pattern)]
    roots = {os.path.realpath(path) for path in (*system, *environment, *policy.readable) if os.path.exists(path)}
    return sorted({path for root in roots for path in _paths_around(root, closed)})


def _forget_errno() -> None:
    """Clear the errno that ctypes keeps. The landlock library takes any value there, however old, for a failure."""
    ctypes.set_errno(0)


def _ruleset(rules: Iterable[tuple[str, FSAccess]]) -> Ruleset:
    """A Landlock ruleset that allows each of these paths its access. Paths that cannot be opened are left out."""
    _forget_errno()
    ruleset = Ruleset()
    for path, access in rules:
        with suppress(FileNotFoundError, PermissionError):
            ruleset.allow(path, rules=access if os.path.isdir(path) else access & FSAccess.all_file())
    return ruleset


class FileRules:
    """The Landlock rules for children that work in `folder`: write there, and only read the rest.

    They are built once, in the fork server.
    """

    def __init__(self, readable: list[str], folder: str) -> None:
        _forget_errno()
        self._all = FSAccess.all()
        in_own_folder = self._all & ~(FSAccess.MAKE_CHAR | FSAccess.MAKE_BLOCK | FSAccess.MAKE_SOCK)
        self._shared = _ruleset(
            [
                *((path, READ) for path in (*readable, "/proc")),
                *((library, FSAccess.READ_DIR) for library in (*_libraries(), PACKAGE)),  # Imports list them.
                ("/dev/null", FSAccess.all_file()),
                (folder, in_own_folder),
            ]
        )
        self._top_folders = {"/" + path.split("/")[1] for path in (*readable, folder, "/dev")} - {"/proc"}

    def apply(self) -> None:
        """Confine this process.

        A second layer narrows /proc to the process's own entry, which did not exist when the server built the first.
        """
        _forget_errno()
        self._shared.apply()
        _ruleset((path, self._all) for path in (*self._top_folders, *PROC)).apply()
