"""`extract` and `extract_listing`, for programs that fetch their own pages."""

from collections.abc import Mapping
from os import PathLike

from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.errors import CascadeError, LimitExceeded
from cascade_cli.core.extract import extract_document
from cascade_cli.core.listing.alone import read_alone
from cascade_cli.core.maps import Map
from cascade_cli.core.page import Document
from cascade_cli.core.record import Record, Reject
from cascade_cli.engine.store import load_map


def extract(
    html: bytes | str,
    *,
    url: str | None = None,
    map: Map | str | PathLike[str] | None = None,
    min_confidence: float | Mapping[str, float] | None = None,
) -> Record | Reject:
    """Read one page. Nothing is fetched, learned or written, and no model is called.

    `url` says where the page came from. `map` is one from `load_map`, or its path. `min_confidence` is a
    number from 0 to 1, or one for each of some fields; any other raises ValueError.
    """
    thresholds, document = _thresholds(min_confidence), _document(html, url)
    loaded = map if map is None or isinstance(map, Map) else load_map(map)
    try:
        return extract_document(document, loaded, thresholds).outcome
    except LimitExceeded as error:
        return Reject(url, None, "error", str(error))


def extract_listing(
    html: bytes | str, *, url: str | None = None, min_confidence: float | Mapping[str, float] | None = None
) -> list[Record | Reject]:
    """A record or a reject for each product that a listing shows, or one reject if it shows none.

    The arguments are those of `extract`. The page is read alone, so no price is checked against a product's page.
    """
    try:
        return read_alone(_document(html, url), None, _thresholds(min_confidence))
    except LimitExceeded as error:
        return [Reject(url, None, "error", str(error))]


def _thresholds(min_confidence: float | Mapping[str, float] | None) -> Thresholds:
    limits = min_confidence if isinstance(min_confidence, Mapping) else {"": min_confidence}
    try:
        return Thresholds.parse(f"{key}={limit}" for key, limit in limits.items() if limit is not None)
    except CascadeError as error:
        raise ValueError(str(error).replace("--min-confidence ", "min_confidence")) from None


def _document(html: bytes | str, url: str | None) -> Document:
    if isinstance(html, str):
        return Document(url, html.encode(errors="replace"), url, "text/html; charset=utf-8")
    return Document(url, bytes(html), url)
