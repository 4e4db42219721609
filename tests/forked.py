"""Runs the real `main()` in a fork of a process that has loaded the package, which saves a second a run.

Each run has its own process, folder, environment, standard streams and exit status. The `cli` package reads
the environment as it is imported, so it is left for each run to import. A run's first worker is a fork too.
"""

import atexit
import gc
import os
import pickle
import pkgutil
import runpy
import signal
import socket
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib import import_module

AVAILABLE = sys.platform == "linux"
LIBRARIES = ["typer", "rich.console", "rich.progress", "rich.table", "curl_cffi", "httpx", "parsel"]
LIBRARIES += ["filelock", "protego"]
TILE = '<li><a href="/products/mug-{0}"><img src="/{0}.jpg"><h3>Mug {0}</h3></a><p>€{0}.50</p><p>In stock</p>'
PAGE = """<title>Mug</title><nav class="breadcrumb"><a href="/">Home</a> <a href="/m">Mugs</a></nav>
<main itemscope itemtype="https://schema.org/Product"><h1 itemprop="name">Mug</h1><s>€14.00</s>
<p class="price">€12.50</p><p>In stock</p><p>SKU: M-1</p><p>4 reviews</p><button>Add to cart</button></main>"""


class Forked:
    """The tests' end. The parent starts on first use, and ends when the channel closes."""

    def __init__(self):
        self._parent = None

    def run(self, args, *, input, cwd, timeout):
        """As `subprocess.run`, with text on pipes."""
        self._parent = self._parent or self._start()
        theirs, ours = zip(os.pipe(), os.pipe()[::-1], os.pipe()[::-1], strict=True)
        socket.send_fds(self._channel, [b"."], theirs)
        for each in theirs:
            os.close(each)
        self._channel.sendall(pickle.dumps((args, cwd, dict(os.environ))))
        pid = pickle.load(self._answers)
        with ThreadPoolExecutor(4) as threads:
            threads.submit(_write, ours[0], input)
            waits = [
                threads.submit(pickle.load, self._answers),
                *(threads.submit(_read, fd) for fd in ours[1:]),
            ]
            try:
                return subprocess.CompletedProcess(args, *(each.result(timeout) for each in waits))
            finally:
                if not waits[0].done():
                    os.kill(pid, signal.SIGKILL)

    def close(self):
        if self._parent:
            self._answers.close()
            self._channel.close()
            self._parent.wait()

    def _start(self):
        """`-P` and the folder keep the checkout off the path, so that the installed package is what runs."""
        self._channel, theirs = socket.socketpair()
        self._answers = self._channel.makefile("rb")
        with theirs:
            parent = subprocess.Popen(
                [sys.executable, "-P", __file__, str(theirs.fileno())],
                cwd=tempfile.gettempdir(),
                pass_fds=[theirs.fileno()],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
        assert self._answers.read(1), "the installed package could not be loaded: see standard error"
        return parent


def _write(fd, text):
    with suppress(BrokenPipeError), os.fdopen(fd, "w", encoding="utf-8") as pipe:
        pipe.write(text)


def _read(fd):
    with os.fdopen(fd, encoding="utf-8") as pipe:
        return pipe.read()


def _load():
    package = import_module("cascade_cli")
    for part in ("core", "fetch", "learn", "engine", "crawl", "reports"):
        for module in pkgutil.walk_packages(
            import_module(f"cascade_cli.{part}").__path__, f"cascade_cli.{part}."
        ):
            with suppress(ImportError):  # an extra that is not installed
                import_module(module.name)
    for name in LIBRARIES:
        import_module(name)
    package.extract(PAGE, url="https://shop.example/p/1")
    listing = f"<h1>Mugs</h1><p>9 products</p><ul>{''.join(map(TILE.format, range(1, 5)))}</ul>"
    package.extract_listing(listing, url="https://shop.example/mugs")
    import_module("typer").main.get_command(_sample_app()).main(["--count=1"], standalone_mode=False)
    gc.freeze()


def _sample_app():
    """The first command that typer runs pays for its checks of types."""
    app = import_module("typer").Typer()

    @app.command()
    def sample(count: int = 0, share: float = 0, name: str | None = None, flag: bool = False):
        pass

    return app


def _serve(channel):
    """Returns only in a fork, with that run's arguments."""
    channel.sendall(b".")
    while fds := socket.recv_fds(channel, 1, 3)[1]:
        with channel.makefile("rb") as request:
            args, folder, environment = pickle.load(request)
        if not (pid := os.fork()):
            channel.close()
            for standard, fd in enumerate(fds):
                os.dup2(fd, standard)
                os.close(fd)
            os.chdir(folder)
            os.environ.clear()
            os.environ.update(environment)
            return args
        for fd in fds:
            os.close(fd)
        channel.sendall(pickle.dumps(pid))
        channel.sendall(pickle.dumps(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])))
    sys.exit()


def _leave(status):
    """Once threads have ended and the streams are written, taking all modules apart would only copy their memory."""
    with suppress(OSError, IndexError):
        sys.stdout.flush()
        os._exit(status[0])


if __name__ == "__main__":
    status = []
    atexit.register(_leave, status)  # the first in is the last to run
    _load()
    sys.argv[1:] = _serve(socket.socket(fileno=int(sys.argv[1])))
    sys.stdin, sys.stdout = os.fdopen(0, closefd=False), os.fdopen(1, "w", closefd=False)
    sys.stderr = os.fdopen(2, "w", buffering=1, errors="backslashreplace", closefd=False)
    import_module("cascade_cli.crawl.processes").fork_first_worker()
    try:
        runpy.run_module("cascade_cli", run_name="__main__")
    except SystemExit as ending:
        status += [ending.code or 0] if isinstance(ending.code, int | None) else []
        raise
