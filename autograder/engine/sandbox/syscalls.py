"""Which system calls a child may make, enforced by seccomp. Whatever is not listed fails."""

import ctypes
import errno
import fcntl
import os
import socket
import struct
import tempfile
import termios

import pyseccomp
from pyseccomp import ALLOW, EQ, ERRNO, MASKED_EQ, NOTIFY, Arg

ALLOWED = """
    read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 close close_range lseek dup dup2 dup3
    stat fstat lstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat getdents getdents64
    getcwd chdir fchdir creat mkdir mkdirat rmdir rename renameat renameat2 link linkat unlink unlinkat symlink
    symlinkat mknod mknodat ftruncate fsync fdatasync flock fadvise64 sendfile copy_file_range splice umask
    getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr
    mmap munmap mremap mprotect madvise msync mincore brk membarrier mbind get_mempolicy
    pipe pipe2 poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait epoll_pwait2
    eventfd eventfd2 timerfd_create timerfd_settime timerfd_gettime signalfd signalfd4
    sendto recvfrom sendmsg recvmsg shutdown getsockname getpeername getsockopt setsockopt
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait sigaltstack restart_syscall
    pause alarm getitimer setitimer timer_create timer_settime timer_gettime timer_getoverrun timer_delete
    nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times
    futex futex_waitv set_robust_list set_tid_address rseq arch_prctl execve execveat exit exit_group wait4 waitid
    pidfd_open getpid getppid gettid getpgid getpgrp getsid getuid geteuid getgid getegid getresuid getresgid getgroups
    getrlimit setrlimit getrusage getpriority capget uname sysinfo getrandom getcpu sched_yield sched_getaffinity
    sched_getparam sched_getscheduler sched_get_priority_max sched_get_priority_min
"""
NETWORK = "connect bind listen accept accept4 sendmmsg recvmmsg"
# These report success and do nothing, so that `shutil.copy` and `start_new_session=True` work. Landlock does not
# cover a file's mode, owner or times, and a process that stays in its group can always be found and ended.
IGNORED = """
    chmod fchmod fchmodat fchmodat2 chown fchown lchown fchownat utime utimes utimensat futimesat
    setsid setpgid setpriority sched_setaffinity
"""
UNSUPPORTED = "setxattr lsetxattr fsetxattr fallocate"
ASKED = "clone fork vfork kill tkill tgkill"  # The runner decides: see `syscall_supervisor`.
IOCTLS = (termios.TCGETS, termios.TIOCGWINSZ, termios.FIONREAD, termios.FIONBIO, termios.FIOCLEX, termios.FIONCLEX)
FCNTLS = "DUPFD DUPFD_CLOEXEC GETFD SETFD GETFL SETFL GETLK SETLK SETLKW GETPIPE_SZ"  # Not SETOWN, which signals.
PR_SET_NAME, PR_GET_NAME = 15, 16
NAMESPACES = 0x7E020000  # Every CLONE_NEW* flag of clone().
CLONE_PARENT = 0x8000
SET_MODE_FILTER, NEW_LISTENER = 1, 8  # From linux/seccomp.h.
INT = 0xFFFFFFFF  # The bits of an argument that count for a C int.

libc = ctypes.CDLL(None, use_errno=True)


def _filter(*, network: bool) -> pyseccomp.SyscallFilter:
    """Build the seccomp filter from the lists above, and the rules that depend on a call's arguments."""
    # "No such call" makes the C library fall back from calls that seccomp cannot inspect, such as clone3 and openat2.
    rules = pyseccomp.SyscallFilter(ERRNO(errno.ENOSYS))
    rules.set_attr(pyseccomp.Attr.CTL_OPTIMIZE, 2)  # A tree, not a list: Linux tries every call on each new filter.

    def add(action: int, names: str, *conditions: Arg) -> None:
        for name in names.split():
            if pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, name) >= 0:
                rules.add_rule(action, name, *conditions)

    def equals(position: int, value: int, mask: int = INT) -> Arg:
        return Arg(position, MASKED_EQ, mask, value)

    add(ALLOW, ALLOWED)
    add(ERRNO(0), IGNORED)
    add(ERRNO(errno.ENOTSUP), UNSUPPORTED)
    add(NOTIFY, ASKED.removeprefix("clone"))
    add(NOTIFY, "clone", equals(0, 0, NAMESPACES | CLONE_PARENT))
    for name, position in (("open", 1), ("openat", 2)):
        # Before Linux 6.2, Landlock lets O_RDONLY | O_TRUNC empty a file that may only be read.
        add(ALLOW, name, equals(position, 0, os.O_TRUNC))
        for mode in (os.O_WRONLY, os.O_RDWR):
            add(ALLOW, name, equals(position, os.O_TRUNC | mode, os.O_TRUNC | os.O_ACCMODE))
    for request in IOCTLS:
        add(ALLOW, "ioctl", equals(1, request))
    for command in FCNTLS.split():
        add(ALLOW, "fcntl", equals(1, getattr(fcntl, f"F_{command}")))
    for option in (PR_SET_NAME, PR_GET_NAME):
        add(ALLOW, "prctl", equals(0, option))
    add(ALLOW, "prlimit64", Arg(0, EQ, 0))
    # A datagram pair could be pointed at any named socket on the machine.
    add(ALLOW, "socketpair", equals(0, socket.AF_UNIX), equals(1, socket.SOCK_STREAM, 0xF))
    for family in (socket.AF_INET, socket.AF_INET6):
        add(ALLOW if network else NOTIFY, "socket", equals(0, family))
    add(NOTIFY, "socket", equals(0, socket.AF_UNIX))
    if network:
        add(ALLOW, NETWORK)
    return rules


class ListenerTaken(Exception):
    """The filter cannot be installed, because whatever started this process holds its one seccomp listener."""


class SyscallRules:
    """The seccomp filter, compiled once in the fork server for each child to `apply`."""

    def __init__(self, *, network: bool) -> None:
        with tempfile.TemporaryFile() as file:
            _filter(network=network).export_bpf(file)
            file.seek(0)
            code = file.read()
        self._code = ctypes.create_string_buffer(code)
        # A `sock_fprog`: the number of instructions, which have 8 bytes each, and their address.
        self._program = struct.pack("HP", len(code) // 8, ctypes.addressof(self._code))
        self._seccomp = pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, "seccomp")
        # The names of the calls that the runner is asked about, by number.
        self.asked: dict[int, str] = {
            pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, name): name for name in (*ASKED.split(), "socket")
        }

    def apply(self) -> int:
        """Confine this process. Returns the descriptor on which its questions arrive, for the runner alone."""
        listener: int = libc.syscall(self._seccomp, SET_MODE_FILTER, NEW_LISTENER, self._program)
        if listener < 0 and ctypes.get_errno() == errno.EBUSY:
            raise ListenerTaken
        if listener < 0:
            raise OSError(ctypes.get_errno(), f"seccomp: {os.strerror(ctypes.get_errno())}")
        return listener
