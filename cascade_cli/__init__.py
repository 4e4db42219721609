"""Turn shop pages into product records. These eight names and `integrations` are the public API."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cascade_cli.core.errors import MapError
    from cascade_cli.core.maps import Map
    from cascade_cli.core.record import Record, Reject
    from cascade_cli.engine.library import Extractor, extract, extract_listing
    from cascade_cli.engine.store import load_map

__all__ = ["Extractor", "Map", "MapError", "Record", "Reject", "extract", "extract_listing", "load_map"]

_HOMES = {
    "Extractor": "engine.library",
    "Map": "core.maps",
    "MapError": "core.errors",
    "Record": "core.record",
    "Reject": "core.record",
    "extract": "engine.library",
    "extract_listing": "engine.library",
    "load_map": "engine.store",
}


def __getattr__(name: str) -> object:
    """Each name is imported on first use, so that the command starts quickly."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
