"""SQLite: every run's records, variants and rejects in one file, which makes a price history."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from cascade_cli.core.addresses import tile_key
from cascade_cli.core.errors import CascadeError
from cascade_cli.core.record import GAP, SHORTFALL
from cascade_cli.crawl.outputs.sink import COLUMNS, FIRST_COLUMNS, Covers, Row, flat, rejects_beside
from cascade_cli.crawl.outputs.text import JsonLines

VERSION = 3
APPLICATION_ID = int.from_bytes(b"CSCD")

_REJECT_COLUMNS = ("url", "line", "status", "reason", "record", "input", "file")
_VARIANT_KEYS = ("sku", "gtin", "options", "price", "regular_price", "availability", "url")
_VARIANT_COLUMNS = ("url", "line", "currency", *_VARIANT_KEYS[:-1], "variant_url")
_RUN = "run INTEGER NOT NULL REFERENCES runs"

# A new file is made as version 1 and then brought up to date, so that there is one way to each version.
_VERSION_1 = (
    """CREATE TABLE runs (
        run INTEGER PRIMARY KEY AUTOINCREMENT,
        started_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ'))
    )""",
    f"CREATE TABLE records ({_RUN}, {', '.join(FIRST_COLUMNS)}, UNIQUE (run, line))",
    "CREATE INDEX records_by_url ON records (url, run)",
    """CREATE VIEW price_history AS
        SELECT DISTINCT url, run, started_at, price, currency, regular_price, availability
        FROM records JOIN runs USING (run) ORDER BY url, run""",
    f"PRAGMA application_id = {APPLICATION_ID}",
    "PRAGMA user_version = 1",
)
_VERSION_2 = (
    "DROP VIEW IF EXISTS products",
    *(
        f"ALTER TABLE records ADD COLUMN {column}"
        for column in ("tax_included", "kind DEFAULT 'product'", "input", "found_on")
    ),
    f"CREATE TABLE rejects ({_RUN}, {', '.join(_REJECT_COLUMNS)}, UNIQUE (run, line))",
    "CREATE INDEX rejects_by_url ON rejects (url, run)",
    f"CREATE TABLE variants ({_RUN}, {', '.join(_VARIANT_COLUMNS)})",
    "CREATE INDEX variants_by_url ON variants (url, run)",
    f"CREATE VIEW products AS SELECT max(run) AS run, {', '.join(COLUMNS)} FROM records GROUP BY url",
    """CREATE VIEW current_products AS SELECT * FROM products WHERE NOT EXISTS (
        SELECT 1 FROM rejects WHERE rejects.url = products.url AND rejects.run > products.run AND status = 'gone'
    )""",
    "PRAGMA user_version = 2",
)
_VERSION_3 = (
    "ALTER TABLE runs ADD COLUMN partial NOT NULL DEFAULT 0",
    f"CREATE TABLE delisted ({_RUN}, url, PRIMARY KEY (url, run))",
    "DROP VIEW IF EXISTS current_products",
    """CREATE VIEW current_products AS SELECT * FROM products WHERE NOT EXISTS (
        SELECT 1 FROM rejects WHERE rejects.url = products.url AND rejects.run > products.run AND status = 'gone'
    ) AND NOT EXISTS (SELECT 1 FROM delisted WHERE delisted.url = products.url AND delisted.run > products.run)""",
    "PRAGMA user_version = 3",
)
_DELIST = """
    WITH present AS (
        SELECT key_of(url) AS key FROM records WHERE run = :run AND url NOTNULL
        UNION SELECT key_of(url) FROM rejects WHERE run = :run AND url NOTNULL AND status != 'gone'
    )
    INSERT OR IGNORE INTO delisted SELECT :run, url FROM current_products
    WHERE run < :run AND url NOTNULL AND is_covered(url, found_on)
        AND key_of(url) NOT IN present AND key_of(coalesce(final_url, url)) NOT IN present
"""


class Database:
    def __init__(self, path: Path | None) -> None:
        if path is None or path.suffix.lower() == ".gz":
            raise CascadeError("SQLite needs a plain file. Give one, such as -o prices.sqlite.")
        self.path = path
        self._run: int | None = None
        with self._explained():
            self._db = sqlite3.connect(path, timeout=60, check_same_thread=False)

    def check(self) -> None:
        with self._explained():
            with self._db:
                self._db.execute("BEGIN IMMEDIATE")
                if not self._value("SELECT count(*) FROM sqlite_master"):
                    self._execute(_VERSION_1)
                if self._value("PRAGMA application_id") != APPLICATION_ID:
                    raise CascadeError(f"{self.path} is another program's database. Give -o a new file.")
                version = known_version(self._db, self.path)
                self._run = self._value("SELECT max(run) FROM runs")
                if version == 1:
                    self._migrate()
                if version < 3:
                    self._add(_VERSION_3)
            self._db.execute("PRAGMA journal_mode = WAL")  # so that a query by hand does not stop the crawl

    def written(self) -> Iterator[Row]:
        with self._explained():
            for row in self._db.execute(
                f"SELECT {', '.join(COLUMNS)} FROM records WHERE run = ?", [self._run]
            ):
                yield dict(zip(COLUMNS, row, strict=True))

    def open(self, *, resume: bool) -> None:
        with self._explained(), self._db:
            if not resume or self._run is None:
                self._run = self._db.execute("INSERT INTO runs DEFAULT VALUES").lastrowid
            self._db.execute("UPDATE runs SET partial = 1 WHERE run = ?", [self._run])
            gaps = "DELETE FROM rejects WHERE run = ? AND (instr(reason, ?) = 1 OR instr(reason, ?) = 1)"
            self._db.execute(gaps, [self._run, GAP, SHORTFALL])  # a resumed run finds its own

    def finish(self, *, is_partial: bool, covers: Sequence[Covers]) -> None:
        """Note that the run has ended, and which earlier products its complete catalogues lack."""
        self._db.create_function("key_of", 1, tile_key, deterministic=True)
        self._db.create_function("is_covered", 2, lambda *product: any(each(*product) for each in covers))
        with self._explained(), self._db:
            self._db.execute("UPDATE runs SET partial = ? WHERE run = ?", [is_partial, self._run])
            if covers:
                self._db.execute(_DELIST, {"run": self._run})

    def write(self, rows: Sequence[Row]) -> None:
        with self._explained(), self._db:
            self._insert("records", COLUMNS, ([self._run, *flat(row)] for row in rows))
            self._add_variants(row | {"run": self._run} for row in rows)
            lines = ((self._run, row["_meta"]["line"]) for row in rows)
            self._db.executemany("DELETE FROM rejects WHERE run = ? AND line = ?", lines)

    def note_rejects(self, rejects: Sequence[Row]) -> None:
        with self._explained(), self._db:
            self._add_rejects(rejects)

    def close(self) -> None:
        self._db.close()

    def _add(self, version: Sequence[str]) -> None:
        try:
            self._execute(version)
        except sqlite3.OperationalError as error:
            if "already exists" not in str(error) and "duplicate column" not in str(error):
                raise
            raise CascadeError(
                f"{self.path}: {error}, and cascade now needs that name. Rename yours."
            ) from None

    def _migrate(self) -> None:
        """Version 1 has its variants only as JSON, and its last run's rejects in the file beside it."""
        self._add(_VERSION_2)
        columns = ("run", "url", "line", "currency", "variants")
        found = self._db.execute(f"SELECT {', '.join(columns)} FROM records WHERE variants NOTNULL")
        rows = (dict(zip(columns, values, strict=True)) for values in found)
        self._add_variants(row | {"variants": json.loads(row["variants"])} for row in rows)
        if self._run and (beside := rejects_beside(self.path)) and beside.is_file():
            with suppress(CascadeError):  # a damaged file gives the rejects before the damage
                self._add_rejects(row for row in JsonLines(beside).written() if "status" in row)
            self._db.execute("DELETE FROM rejects WHERE (run, line) IN (SELECT run, line FROM records)")

    def _add_variants(self, records: Iterable[Row]) -> None:
        rows = (
            [*flat(record, ("run", "url", "line", "currency")), *flat(variant, _VARIANT_KEYS)]
            for record in records
            for variant in record["variants"]
        )
        self._insert("variants", _VARIANT_COLUMNS, rows)

    def _add_rejects(self, rejects: Iterable[Row]) -> None:
        rows = ([self._run, *flat(reject, _REJECT_COLUMNS)] for reject in rejects)
        self._insert("rejects", _REJECT_COLUMNS, rows, verb="REPLACE")

    def _insert(
        self, table: str, columns: Sequence[str], rows: Iterable[Sequence[object]], verb: str = "INSERT"
    ) -> None:
        """Each row is a run's number, then the columns."""
        self._db.executemany(
            f"{verb} INTO {table} (run, {', '.join(columns)}) VALUES (?{', ?' * len(columns)})", rows
        )

    def _execute(self, statements: Sequence[str]) -> None:
        """One by one, since `executescript` would commit the open transaction."""
        for statement in statements:
            self._db.execute(statement)

    def _value(self, query: str) -> int | None:
        value: int | None = self._db.execute(query).fetchone()[0]
        return value

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise OSError(None, str(error), str(self.path)) from None


def known_version(database: sqlite3.Connection, path: Path) -> int:
    """The version of a crawl's database. A later one than this release knows is refused."""
    version: int = database.execute("PRAGMA user_version").fetchone()[0]
    if version > VERSION:
        raise CascadeError(f"{path} was written by a later release. Upgrade cascade.")
    return version
