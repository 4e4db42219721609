"""Starting and stopping a worker's process, which answers on a pipe.

`multiprocessing` would either fork beside running threads, or run the main module of a program that embeds
cascade once more. A process has a group of its own, so that Ctrl-C is left for the crawl to handle.
"""

import gc
import logging
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from typing import IO, cast

from cascade_cli.crawl import serving

_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {serving.__name__} import serve; serve()"
_forked: list["Process"] = []


class _Fork:
    """What `Process` needs of a `Popen`, for a copy of this process."""

    def __init__(self) -> None:
        (questions, asking), (hearing, answers) = os.pipe(), os.pipe()
        gc.freeze()  # a collection would write to, and so copy, all the memory that the two share
        self._pid, self._status = os.fork(), cast("int | None", None)
        if not self._pid:
            try:
                os.setpgid(0, 0)
                os.dup2(questions, 0)
                os.dup2(answers, 1)
                os.closerange(3, max(questions, asking, hearing, answers) + 1)
                logging.disable(logging.INFO)
                serving.serve()
            finally:
                os._exit(1)
        os.close(questions)
        os.close(answers)
        self.stdin, self.stdout = os.fdopen(asking, "wb"), os.fdopen(hearing, "rb")

    def poll(self, *, block: bool = False) -> int | None:
        if self._status is None and (ended := os.waitpid(self._pid, 0 if block else os.WNOHANG))[0]:
            self._status = os.waitstatus_to_exitcode(ended[1])
        return self._status

    def wait(self) -> int:
        return self.poll(block=True) or 0

    def kill(self) -> None:
        if self._status is None:
            with suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGKILL)


class Process:
    """One that runs `serving.serve`."""

    def __init__(self, child: "subprocess.Popen[bytes] | _Fork") -> None:
        self._child, self.kill = child, child.kill
        self.questions, self.answers = cast(IO[bytes], child.stdin), cast(IO[bytes], child.stdout)
        if sys.platform == "linux":
            import fcntl

            with suppress(OSError):  # so that most pages go in one piece
                fcntl.fcntl(self.questions, fcntl.F_SETPIPE_SZ, 1 << 20)

    def has_ended(self) -> bool:
        return self._child.poll() is not None

    def stop(self) -> int:
        """Return its exit status."""
        self.kill()
        for pipe in (self.questions, self.answers):
            with suppress(OSError):  # a question that it never read
                pipe.close()
        return self._child.wait()


def fork_first_worker() -> None:
    """Have the next `launch` give a copy of this process, which saves importing everything twice.

    This is for a command to call, once it has imported what it needs and before it opens its files.
    """
    if sys.platform == "linux" and threading.active_count() == 1 and not _forked:
        _forked.append(Process(_Fork()))


def launch() -> Process:
    """Return the process that was forked ahead, or else a new interpreter."""
    if _forked:
        return _forked.pop()
    command, pipe = [sys.executable, "-c", _PROGRAM, *map(str, sys.path)], subprocess.PIPE
    if sys.platform == "win32":
        flags = subprocess.CREATE_NEW_PROCESS_GROUP
        return Process(subprocess.Popen(command, stdin=pipe, stdout=pipe, creationflags=flags))
    return Process(subprocess.Popen(command, stdin=pipe, stdout=pipe, process_group=0))
