"""`extract`, `Extractor` and `extract_listing`, for programs that fetch their own pages."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path

from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.errors import CascadeError, LimitExceeded, MapError
from cascade_cli.core.extract import extract_document
from cascade_cli.core.fast import FastReader
from cascade_cli.core.listing.alone import read_alone
from cascade_cli.core.maps import Map
from cascade_cli.core.page import Document, Page
from cascade_cli.core.record import Record, Reject, only_fields, parse_fields
from cascade_cli.core.verifier import CHECK_EVERY
from cascade_cli.engine.store import MapStore, load_map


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
    try:
        return extract_document(document, _loaded(map), thresholds).outcome
    except LimitExceeded as error:
        return Reject(url, None, "error", str(error))


class Extractor:
    """`extract` for many pages. It remembers each host's layouts, and reads the pages of a known one faster.

    `maps` is a folder of maps, which is only read. `fields` are those wanted; the others are None or empty.
    One page in `verify_every` of each layout is also read in full, and 1 reads them all so. Give each thread its own.
    """

    def __init__(
        self,
        *,
        maps: str | PathLike[str] | None = None,
        fields: Iterable[str] | None = None,
        min_confidence: float | Mapping[str, float] | None = None,
        verify_every: int = CHECK_EVERY,
    ) -> None:
        if not isinstance(verify_every, int) or verify_every < 1:
            raise ValueError(f"verify_every={verify_every!r}: give a whole number from 1 up.")
        if maps is not None and not Path(maps).is_dir():
            raise MapError(f"{maps} is not a folder. Give the folder that holds the maps.")
        self._maps = None if maps is None else MapStore.checked(Path(maps))
        self._fields = _fields(fields)
        thresholds = _thresholds(min_confidence)
        self._reader = FastReader(thresholds, thresholds.to_read(self._fields), verify_every)

    def extract(self, html: bytes | str, *, url: str | None = None) -> Record | Reject:
        """Read one page, as `extract` would with its host's map."""
        document = _document(html, url)
        try:
            map = self._maps.get(Page(document).host) if self._maps else None
            return only_fields(self._reader.read(document, map).outcome, self._fields)
        except LimitExceeded as error:
            return Reject(url, None, "error", str(error))


def extract_listing(
    html: bytes | str,
    *,
    url: str | None = None,
    map: Map | str | PathLike[str] | None = None,
    min_confidence: float | Mapping[str, float] | None = None,
) -> list[Record | Reject]:
    """A record or a reject for each product that a listing shows, or one reject if it shows none.

    The arguments are those of `extract`. The page is read alone, so no price is checked against a product's page.
    With a `map` that has a row template, the listing may be of any kind.
    """
    try:
        return read_alone(_document(html, url), _loaded(map), _thresholds(min_confidence))
    except LimitExceeded as error:
        return [Reject(url, None, "error", str(error))]


def _loaded(map: Map | str | PathLike[str] | None) -> Map | None:
    return map if map is None or isinstance(map, Map) else load_map(map)


def _fields(fields: Iterable[str] | None) -> frozenset[str] | None:
    try:
        return parse_fields([fields] if isinstance(fields, str) else list(fields or ()))
    except CascadeError as error:
        raise ValueError(str(error).replace("--fields", "fields")) from None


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
