"""Fixtures for every test: the real command, and real servers on loopback."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import closing
from importlib.resources import files

import pytest
from hypothesis import HealthCheck, settings

from tests import forked
from tests.loopback import Server, refusing_port

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=60,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and every command under test would inherit that.
if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
    signal.signal(signal.SIGINT, lambda *_: None)


@pytest.fixture(scope="session")
def vocabulary(tmp_path_factory):
    """tiktoken's cache, filled from a package, so that nothing is downloaded."""
    source = next(files("tiktoken_ext").joinpath("data").iterdir()).with_name("cl100k_base.tiktoken")
    folder = tmp_path_factory.mktemp("tiktoken")
    shutil.copy(source, folder / "9b5ad71b2ce5302211f9c61530b329a4922fc6a4")
    return folder


@pytest.fixture(autouse=True)
def isolated(monkeypatch, vocabulary):
    """No setting of the user's reaches a test, and no test reaches a model server of theirs."""
    for name in list(os.environ):
        own = name.startswith("CASCADE_") and not name.startswith("CASCADE_TEST_")
        if own or name.lower().endswith("_proxy") or name == "FORCE_COLOR":
            monkeypatch.delenv(name)
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(vocabulary))
    monkeypatch.setenv("COLUMNS", "120")
    monkeypatch.setenv("CASCADE_PATIENCE", "0")  # else each lasting failure would cost a minute
    with refusing_port() as port:
        monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{port}")
        yield


@pytest.fixture(scope="session")
def forks():
    with closing(forked.Forked()) as parent:
        yield parent


@pytest.fixture
def cascade(tmp_path, forks):
    """Run the command in an empty directory. `status` is the exit status to insist on; None takes any.

    With `env`, even an empty one, or with CASCADE_TEST_COLD set, the run has a new interpreter, not a fork.
    """

    def run(*args, stdin="", env=None, status=0, timeout=180):
        args, given = [*map(str, args)], {"input": stdin, "cwd": tmp_path, "timeout": timeout}
        if env is None and forked.AVAILABLE and not os.environ.get("CASCADE_TEST_COLD"):
            done = forks.run(args, **given)
        else:
            command, variables = [sys.executable, "-m", "cascade_cli", *args], os.environ | (env or {})
            done = subprocess.run(command, env=variables, capture_output=True, encoding="utf-8", **given)
        assert "Traceback" not in done.stderr, done.stderr
        assert status in (None, done.returncode), done.stdout + done.stderr
        return done

    return run


@pytest.fixture
def serve():
    """Start a server from a dict of paths or a function of the request; each has its own port."""
    servers = []

    def start(routes, address="127.0.0.1"):
        servers.append(Server(routes, address))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()
