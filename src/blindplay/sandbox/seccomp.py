"""The system calls that the guest may make: computing, threads, and plain work on files.

A list of what is allowed, so that a call which a later kernel adds is closed from the start.
"""

import errno
import os
import socket
import tempfile
from collections.abc import Iterator

_ALLOWED = """
    brk mmap munmap mremap mprotect madvise msync mincore membarrier
    futex set_robust_list set_tid_address rseq exit exit_group restart_syscall arch_prctl
    sched_yield sched_getaffinity getcpu getrandom uname sysinfo getrusage getrlimit times
    getpid getppid gettid getuid geteuid getgid getegid getgroups getpgrp
    clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday time
    alarm setitimer getitimer pause sigaltstack
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait
    read write readv writev pread64 pwrite64 preadv pwritev lseek sendfile close dup dup2 dup3
    stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2
    readlink readlinkat getdents getdents64 getcwd chdir fchdir fadvise64
    ftruncate fsync fdatasync flock rename renameat unlink unlinkat rmdir
    pipe pipe2 eventfd2 poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait
    sendto recvfrom getsockname
"""
_NEW_PROCESSES = "fork vfork"
_REFUSED = "socket connect bind execve execveat ptrace link linkat symlink symlinkat mknod mknodat"
# Landlock does not guard these. They report success and do nothing, so that shutil.copy works.
_IGNORED = "chmod fchmod fchmodat utimensat listxattr llistxattr flistxattr"

_CLONE_THREAD = 0x10000
_SOCKET_TYPE_MASK = 0xF
_OWNER_RIGHTS = 0o700

type _Condition = tuple[int, int, int]  # an argument's position, a mask, and the masked value
_WHOLE = 2**64 - 1


def program(pid: int, *, isolated: bool) -> bytes:
    """The filter for a guest that knows itself as `pid`. Unisolated, it only stops processes."""
    try:
        import pyseccomp as seccomp
    except (ImportError, RuntimeError) as error:
        raise OSError("libseccomp is not installed") from error

    refuse, absent = seccomp.ERRNO(errno.EPERM), seccomp.ERRNO(errno.ENOSYS)
    # "Not implemented" makes the C library fall back on an older call, as from clone3 to clone,
    # whose flags a filter can read.
    rules = seccomp.SyscallFilter(absent if isolated else seccomp.ALLOW)

    def add(action: int, names: str, *conditions: _Condition) -> None:
        tests = [seccomp.Arg(at, seccomp.MASKED_EQ, mask, value) for at, mask, value in conditions]
        for name in names.split():
            # A negative number is a call that this processor, or this libseccomp, does not have.
            if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) >= 0:
                rules.add_rule(action, name, *tests)

    add(refuse, _NEW_PROCESSES)
    add(refuse, "clone", (0, _CLONE_THREAD, 0))
    if isolated:
        add(seccomp.ALLOW, _ALLOWED)
        add(refuse, _REFUSED)
        add(seccomp.ERRNO(0), _IGNORED)
        for names, *conditions in _allowed_with_conditions(pid):
            add(seccomp.ALLOW, names, *conditions)
        for name in ("kill", "tgkill"):
            rules.add_rule(refuse, name, seccomp.Arg(0, seccomp.NE, pid))
    else:
        add(absent, "clone3")
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()


def _allowed_with_conditions(pid: int) -> Iterator[tuple[str, *tuple[_Condition, ...]]]:
    import fcntl
    import termios

    yield "clone", (0, _CLONE_THREAD, _CLONE_THREAD)
    yield "kill tgkill", (0, _WHOLE, pid)
    # Its own limits, and only to read them.
    yield "prlimit64", (0, _WHOLE, 0), (2, _WHOLE, 0)
    # asyncio wakes itself through a pair. A stream, unlike a datagram, cannot be sent elsewhere.
    yield "socketpair", (0, _WHOLE, socket.AF_UNIX), (1, _SOCKET_TYPE_MASK, socket.SOCK_STREAM)
    # No folder may shut out the disk meter.
    yield "mkdir", (1, _OWNER_RIGHTS, _OWNER_RIGHTS)
    yield "mkdirat", (2, _OWNER_RIGHTS, _OWNER_RIGHTS)
    yield "umask", (0, _OWNER_RIGHTS, 0)
    yield "renameat2", (4, _WHOLE, 0)
    # Before its third ABI, Landlock lets a file that is opened for reading be truncated.
    for name, flags in (("open", 1), ("openat", 2)):
        yield name, (flags, os.O_TRUNC, 0)
        for mode in (os.O_WRONLY, os.O_RDWR):
            yield name, (flags, os.O_ACCMODE, mode)
    # Among the other commands are some that signal another process.
    descriptors = (fcntl.F_DUPFD, fcntl.F_DUPFD_CLOEXEC, fcntl.F_GETFD, fcntl.F_SETFD)
    for command in (*descriptors, fcntl.F_GETFL, fcntl.F_SETFL, fcntl.F_GETLK, fcntl.F_SETLK):
        yield "fcntl", (1, _WHOLE, command)
    for command in (termios.FIONBIO, termios.FIOCLEX, termios.FIONCLEX):
        yield "ioctl", (1, _WHOLE, command)
