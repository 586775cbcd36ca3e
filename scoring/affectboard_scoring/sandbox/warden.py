"""Process 1 of every container: it starts the program, watches it, and reports on it.

Its source is sent to the image's own Python, so it must run on a bare 3.8, and imports little.
The report is a series of messages, each a line `KIND LENGTH` and then that many bytes.

The program cannot write to the report. It inherits no way to it, the kernel drops the signals that
it sends to process 1, and /proc closes a process that cannot be dumped even to its own user.
"""

from __future__ import annotations

import ctypes
import os
import select
import signal
import stat
import time
from collections.abc import Callable

_SET_DUMPABLE = 4
_PIECE = 1 << 16
_BEAT = 0.25
_LONGEST_PATH = 200


def _send(kind: str, content: bytes = b"") -> None:
    unsent = b"%s %d\n%s" % (kind.encode(), len(content), content)
    while unsent:
        unsent = unsent[os.write(1, unsent) :]


class _Log:
    """The first half of what is allowed goes out at each beat. Of the rest, the end is kept."""

    def __init__(self, most: int) -> None:
        self.source, self.sink = os.pipe()
        os.set_blocking(self.source, False)
        self._half = self._room = most // 2
        self._unsent, self._end = bytearray(), bytearray()
        self._left_out = 0

    def take(self) -> bool:
        try:
            piece = os.read(self.source, _PIECE)
        except BlockingIOError:
            return False
        self._unsent += piece[: self._room]
        self._end += piece[self._room :]
        self._room = max(self._room - len(piece), 0)
        surplus = max(len(self._end) - self._half, 0)
        self._left_out += surplus
        del self._end[:surplus]
        return True

    def beat(self) -> None:
        _send("log", bytes(self._unsent))
        self._unsent.clear()

    def finish(self) -> None:
        while self.take():
            pass
        self.beat()
        if self._left_out:
            _note(f"{self._left_out:,} bytes of the log are left out here.")
        _send("log", bytes(self._end))


def _note(text: str) -> None:
    _send("log", f"\n[{text}]\n".encode(errors="replace"))


def _start(command: list[str], environment: dict[str, str], workdir: str, log: int) -> int:
    libc = ctypes.CDLL(None)
    if libc.prctl(_SET_DUMPABLE, 0, 0, 0, 0):
        raise OSError("The warden cannot shield itself.")
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Engines hand on their machine's proxies, whose addresses may hold passwords.
    given = {name: text for name, text in os.environ.items() if name[-6:].lower() != "_proxy"}
    _send("started")
    if child := os.fork():
        return child
    try:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(log, 1)
        os.dup2(log, 2)
        os.setsid()
        for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these
            signal.signal(number, signal.SIG_DFL)
        libc.prctl(_SET_DUMPABLE, 1, 0, 0, 0)
        with open("/proc/self/oom_score_adj", "w") as preference:
            preference.write("1000")  # when memory runs out, the warden is the last to go
        os.chdir(workdir)
        os.execvpe(command[0], command, {**given, **environment})
    except (OSError, ValueError) as error:
        os.write(2, f"{command[0]} cannot be started: {error}\n".encode(errors="replace"))
    finally:
        os._exit(127)


def _exit_code(child: int) -> int | None:
    """As a shell gives it. Orphans are reaped on the way."""
    while True:
        process, status = os.waitpid(-1, os.WNOHANG)
        if process == child:
            return os.WEXITSTATUS(status) if os.WIFEXITED(status) else 128 + os.WTERMSIG(status)
        if not process:
            return None


def _wait(child: int, log: _Log, until: float, killed: Callable[[], bool]) -> int | None:
    """None if the program must be stopped."""
    woken, waker = os.pipe2(os.O_NONBLOCK)
    signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    next_beat = 0.0
    while (code := _exit_code(child)) is None:
        now = time.monotonic()
        if now >= until:
            break
        if now >= next_beat:
            if killed():
                break
            log.beat()
            next_beat = now + _BEAT
        ready, _, _ = select.select([0, woken, log.source], [], [], min(next_beat, until) - now)
        if 0 in ready:
            os._exit(0)  # whoever ordered the run is gone, and the container ends with process 1
        if woken in ready:
            os.read(woken, _PIECE)
        log.take()
    return code


def _end_all() -> None:
    try:
        while True:
            os.kill(-1, signal.SIGKILL)
            os.wait()
    except (ProcessLookupError, ChildProcessError):
        pass


def _plain_files(folder: str, most_bytes: int, most_files: int) -> list[str] | None:
    """None if there is too much. Sizes count as they are stated, since a file may have holes."""
    files: list[str] = []
    odd, folders = [], [folder]
    if not os.statvfs(folder).f_bavail:
        return None
    while folders:
        for entry in os.scandir(folders.pop()):
            found = entry.stat(follow_symlinks=False)
            is_folder, is_file = stat.S_ISDIR(found.st_mode), stat.S_ISREG(found.st_mode)
            most_files -= 1
            most_bytes -= found.st_size if is_file else 0
            if most_files < 0 or most_bytes < 0:
                return None
            is_named_well = entry.name.isprintable() and not set(entry.name) & set("\\:")
            if (is_folder or is_file) and is_named_well and len(os.fsencode(entry)) < _LONGEST_PATH:
                os.chmod(entry, 0o700)
                (folders if is_folder else files).append(entry.path)
            else:
                odd.append(entry.path)
    if odd:
        _note(f"Left out, as no plain files with plain names: {repr(odd[:5])[1:-1]}")
    return files


def guard(
    command: list[str],
    environment: dict[str, str],
    workdir: str,
    output: str,
    seconds: float,
    most_log: int,
    most_output: int,
    most_files: int,
    broken: list[str],
    killed_for_memory: Callable[[], bool],
) -> None:
    """Run the command, unless any limit is `broken`."""
    if broken:
        _send("refused", "; ".join(broken).encode())
        return
    log = _Log(most_log)
    child = _start(command, environment, workdir, log.sink)
    began = time.monotonic()
    code = _wait(child, log, began + seconds, killed_for_memory)
    taken = time.monotonic() - began
    _end_all()  # from here on, nothing changes the output
    log.finish()
    files = _plain_files(output, most_output, most_files)
    if killed_for_memory():
        status = "out_of_memory"
    elif files is None:
        status = "too_much_output"
    elif code is None:
        status = "out_of_time"
    else:
        status = "crashed" if code else "finished"
    for path in files if files and status == "finished" else []:
        _send("file", os.fsencode(path[len(output) + 1 :]))
        with open(path, "rb") as file:
            while piece := file.read(_PIECE):
                _send("data", piece)
    _send("ended", f"{status} {taken} {'' if code is None else code}".encode())
