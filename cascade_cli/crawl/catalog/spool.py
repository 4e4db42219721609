"""A shop's products while they wait for their source's check, in the temporary folder."""

import pickle
from array import array
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from cascade_cli.core.record import DEFAULT_CONFIDENCE, FIELDS, Record
from cascade_cli.core.verifier import kinds_of, spread
from cascade_cli.fetch.discover.ledger import Ledger
from cascade_cli.fetch.discover.products import Find

RANGES = " ranges"
"""Ends the name of the part of a source whose prices are the lowest of several. It has a check of its own."""
_NONE, _OPEN, _CONFLICT = "", "open", "conflict"


class Spool(Ledger):
    """In the order in which they came, each under the name of the source that vouches for its price."""

    _TABLE = "CREATE TABLE finds (url TEXT UNIQUE, source TEXT, price TEXT, kinds TEXT, find BLOB)"

    def __init__(self) -> None:
        super().__init__()
        self.given: dict[str, set[str]] = defaultdict(set)
        """For each source, the fields that some record of it has."""

    def put(self, find: Find) -> None:
        self._run("INSERT INTO finds VALUES (?, ?, ?, ?, ?)", (find.url, *self._columns(find)))
        self._count += 1

    def offer(self, find: Find) -> None:
        """Note a product that has come before. It fills in for no source, and two prices from one are a doubt."""
        row = (
            find.record and self._run("SELECT source, price FROM finds WHERE url = ?", (find.url,)).fetchone()
        )
        if not (row and find.record):
            return
        if row[0] == _NONE:
            update = "UPDATE finds SET (source, price, kinds, find) = (?, ?, ?, ?) WHERE url = ?"
            self._run(update, (*self._columns(find), find.url))
        elif row[0] == _source_of(find) and row[1] != _price_of(find.record):
            self._run("UPDATE finds SET source = ? WHERE url = ?", (_CONFLICT, find.url))

    def withdraw(self, source: str) -> None:
        """Let another source fill in for this one."""
        self._run("UPDATE finds SET source = ? WHERE source IN (?, ?)", (_NONE, source, source + RANGES))

    def count(self, source: str) -> int:
        return int(self._run("SELECT count(*) FROM finds WHERE source = ?", (source,)).fetchone()[0])

    def sample(self, source: str, size: int) -> Iterator[Find]:
        """Yield `size` products of every kind and from all over the source, then as many more to stand in."""
        rows, last_of_kind = array("q"), dict[str, int]()
        for row, kinds in self._run("SELECT rowid, kinds FROM finds WHERE source = ? ORDER BY 1", (source,)):
            rows.append(row)
            last_of_kind |= dict.fromkeys(kinds.split("|"), row)
        rare = [row for row in dict.fromkeys(last_of_kind.values()) if row != rows[-1]][: size // 2]
        places = (*spread(len(rows), size - len(rare)), *spread(len(rows), 2 * size))
        for row in list(dict.fromkeys([*rare, *(rows[at] for at in places)]))[: 2 * size]:
            yield pickle.loads(self._run("SELECT find FROM finds WHERE rowid = ?", (row,)).fetchone()[0])

    def __iter__(self) -> Iterator[Find]:
        for source, pickled in self._run("SELECT source, find FROM finds ORDER BY rowid"):
            find = pickle.loads(pickled)
            yield replace(find, doubt="the shop lists it at two prices") if source == _CONFLICT else find

    def _columns(self, find: Find) -> tuple[object, ...]:
        source, record = _source_of(find), find.record
        if record is None:
            return source, "", "", pickle.dumps(find)
        given = self.given[record.source]
        given.update(name for name in FIELDS if name not in given and has_field(record, name))
        kinds = {*kinds_of(record), str(record.currency), f"taxed: {record.tax_included}"}
        return source, _price_of(record), "|".join(sorted(kinds)), pickle.dumps(find)


def has_field(record: Record, name: str) -> bool:
    """Return whether it has a value for a field as `--fields` names it. A bulk source gives no custom one."""
    return getattr(record, name, None) not in (None, (), {})


def _source_of(find: Find) -> str:
    if find.record is None:
        return _NONE
    if find.doubt or find.record.confidence < DEFAULT_CONFIDENCE:
        return _OPEN
    return find.record.source + RANGES * find.is_range


def _price_of(record: Record) -> str:
    return "" if record.price is None else str(record.price.normalize())
