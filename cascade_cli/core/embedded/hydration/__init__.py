"""The state that frameworks and platforms leave in a page. To add a format, add its reader to `FORMATS`."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from cascade_cli.core.embedded.blob import Blob, Found, searched
from cascade_cli.core.embedded.hydration import devalue, flight, generic, turbo_stream
from cascade_cli.core.embedded.hydration.scripts import Piece, Search, scripts_of, stable_name
from cascade_cli.core.embedded.products.cursors import gather
from cascade_cli.core.embedded.products.identity import Identity
from cascade_cli.core.embedded.references import has_cache, has_inner_json, open_strings, opened

__all__ = ["Hydration", "stable_name"]

FORMATS: tuple[Callable[[Search], Iterable[Piece]], ...] = (
    flight.pieces,
    devalue.pieces,
    turbo_stream.pieces,
    generic.sveltekit,
    generic.remix_deferred,
    generic.json_scripts,
    generic.viewed_items,
    generic.parsed_strings,
    generic.variables,
    generic.attributes,
    generic.islands,
)
"""Each takes the scripts that it knows out of the search, so the general ones come last."""


class Hydration:
    """A page's hydration state. Each blob is kept, so that a map and the readers share one decoding."""

    def __init__(self, identity: Identity) -> None:
        self.identity = identity
        self._scripts = scripts_of(identity.page)
        self._blobs: dict[tuple[str, int], Blob] = {}

    def blobs(self, *, named: str | None = None, holding: Callable[[str], bool] | None = None) -> list[Blob]:
        """Return all the blobs, or the one `named`, or those whose source text passes the test `holding`."""
        return [self._blob(name, own) for name, own in self.pieces(named=named, holding=holding).items()]

    def pieces(
        self, *, named: str | None = None, holding: Callable[[str], bool] | None = None
    ) -> dict[str, list[Piece]]:
        """Return the source of those blobs, by name."""
        search = Search(self.identity.page, self._scripts, named, holding)
        by_name: dict[str, list[Piece]] = {}
        for read in FORMATS:
            for piece in read(search):
                if named in (None, piece.name):
                    by_name.setdefault(piece.name, []).append(piece)
        return by_name

    def _blob(self, name: str, pieces: list[Piece]) -> Blob:
        size = sum(len(piece.text) for piece in pieces)
        if (name, size) not in self._blobs:
            later = any(has_inner_json(piece.text) for piece in pieces)
            later = later and not any(has_cache(piece.text) for piece in pieces)
            read, finish = partial(_read, self.identity, pieces, later), open_strings if later else None
            self._blobs[name, size] = Blob(name, pieces[0].kind, size, read, finish=finish)
        return self._blobs[name, size]


def _read(identity: Identity, pieces: list[Piece], unopened: bool) -> Found:
    decoded = (piece.decode() if unopened else opened(piece.decode(), piece.text) for piece in pieces)
    values = list(filter(None, decoded))
    return searched(
        identity, _joined(values) if len(values) > 1 else next(iter(values), None), unopened=unopened
    )


def _joined(values: list[Any]) -> Any:
    """Pieces of one name, such as Magento's many script tags or the pushes to a `dataLayer`."""
    if all(isinstance(value, dict) for value in values):
        return gather(pair for value in values for pair in value.items())
    return [each for value in values for each in (value if isinstance(value, list) else [value])]
