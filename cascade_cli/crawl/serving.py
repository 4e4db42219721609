"""What runs inside a worker process. Every worker imports this, so it imports little."""

import gc
import logging
import os
import pickle
import signal
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NoReturn, cast

from cascade_cli.core.errors import CascadeError

if TYPE_CHECKING:
    from cascade_cli.core.assemble import Thresholds
    from cascade_cli.core.extract import Extraction
    from cascade_cli.core.fast import FastReader
    from cascade_cli.core.maps import Map
    from cascade_cli.core.page import Document
    from cascade_cli.core.verifier import Disagreement

log = logging.getLogger(__name__)

Options = tuple["Thresholds", frozenset[str] | None, int]
"""The arguments of `FastReader`."""

MAPS_KEPT = 256
OBJECTS_PER_COLLECTION = 10_000
"""Reading a page makes no reference cycle, so Python's default of 700 would only waste time."""


def read(document: "Document", packed_map: bytes, options: Options) -> "Extraction":
    """Return what becomes of a page, given its map as a pickle."""
    return _reader(options).read(document, _unpacked(packed_map))


def drop(options: Options, plan: bytes, why: "Disagreement") -> None:
    _reader(options).drop(plan, why)


@cache
def _reader(options: Options) -> "FastReader":
    """Return this process's reader, which keeps its plans from job to job."""
    from cascade_cli.core.fast import FastReader

    return FastReader(*options)


@lru_cache(MAPS_KEPT)
def _unpacked(packed_map: bytes) -> "Map | None":
    return cast("Map | None", pickle.loads(packed_map))


def serve() -> NoReturn:
    """A worker's life. It ends when the crawl's end of the pipe closes, however that comes about."""
    questions, answers = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # what a library prints must not pass for an answer
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    import cascade_cli.core.fast  # noqa: F401 (now, while the first page is being fetched)

    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            job, args, cpu_seconds = pickle.load(questions)
            answers.write(_answer(job, args, cpu_seconds))
            answers.flush()
    os._exit(0)


def _answer(job: Callable[..., object], args: tuple[object, ...], cpu_seconds: float) -> bytes:
    if sys.platform != "win32":  # with no handler the signal ends the process, even inside C code
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
    try:
        return pickle.dumps((job(*args), None, ""))
    except Exception as error:  # noqa: BLE001 (the one broad catch: a fault costs only its page)
        told = error if isinstance(error, CascadeError) else CascadeError(reason_for(error))
        return pickle.dumps((None, told, traceback.format_exc()))


def reason_for(error: BaseException) -> str:
    """An exception as a reject's reason."""
    if isinstance(error, CascadeError):
        return str(error)
    log.debug("%s", "".join(traceback.format_exception(error)))
    return f"a fault in cascade: {type(error).__name__}: {str(error)[:200]}"
