"""A blocking job that the caller may stop waiting for."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


def in_background(job: Callable[[], T]) -> Future[T]:
    """Return a job's result to come. Unlike an executor's, its thread does not hold up the program's exit."""
    done: Future[T] = Future()
    done.set_running_or_notify_cancel()

    def run() -> None:
        try:
            done.set_result(job())
        except BaseException as error:  # noqa: BLE001 (raised again where the result is taken)
            done.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return done
