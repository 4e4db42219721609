"""The page store: the last answer to each request, for revalidation and for replay with no network."""

import hashlib
import json
import logging
import sqlite3
import zlib
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from cascade_cli.core.errors import CascadeError
from cascade_cli.fetch.access import Route
from cascade_cli.fetch.messages import Request, Response

FORMAT = 1
FILE_NAME = "pages.sqlite"

_SCHEMA = f"""
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS answers (
    request BLOB PRIMARY KEY,  -- hashes, since a URL, a body or a header may hold a secret
    variant BLOB NOT NULL,
    status INTEGER NOT NULL,
    headers TEXT NOT NULL,
    fetched_at TEXT NOT NULL,
    body BLOB NOT NULL         -- zlib
);
PRAGMA user_version = {FORMAT};
"""
_VALIDATORS = {"etag": "if-none-match", "last-modified": "if-modified-since"}
_KEPT_HEADERS = (
    *("content-type", "location", "refresh", "access-control-allow-origin", "x-wp-total"),
    *_VALIDATORS,
)

log = logging.getLogger(__name__)


class PageStore:
    """Each hop of a redirect is an entry of its own."""

    def __init__(self, folder: Path, *, offline: bool) -> None:
        self._path = folder / FILE_NAME
        self._warned = False
        if offline and not self._path.exists():
            raise CascadeError(f"{folder} holds no page store. Fill it with a run that has no --offline.")
        if folder.is_file():
            raise CascadeError(f"--store {folder} is a file. Give a folder.")
        folder.mkdir(parents=True, exist_ok=True)
        try:
            self._db = sqlite3.connect(self._path, isolation_level=None, timeout=30)
            found = self._db.execute("PRAGMA user_version").fetchone()[0]
            if found > FORMAT:
                raise CascadeError(f"{self._path} has format {found}, from a later release. Upgrade cascade.")
            self._db.executescript(f"{'' if found else _SCHEMA} PRAGMA synchronous = NORMAL;")
        except sqlite3.Error as error:
            raise CascadeError(f"{self._path}: {error}. Give --store another folder.") from None

    def get(self, request: Request, variant: bytes | None = None) -> Response | None:
        """With `variant`, only an answer to the same headers and cookies, which may set the currency."""
        query = "SELECT variant, status, headers, fetched_at, body FROM answers WHERE request = ?"
        try:
            with closing(self._db.execute(query, [_key(request)])) as rows:
                row = rows.fetchone()
            if row is None or variant not in (None, row[0]):
                return None
            headers, body = json.loads(row[2]), zlib.decompress(row[4])
        except (sqlite3.DatabaseError, zlib.error, ValueError) as error:
            self._warn(error)
            return None
        return Response(request.url, row[1], headers, headers.get("content-type"), body, row[3])

    def put(self, request: Request, variant: bytes, response: Response) -> None:
        """A block or a server's fault says nothing of the page, so it never replaces an earlier answer."""
        conflict = "REPLACE" if response.status < 400 or response.status in (404, 410) else "IGNORE"
        headers = json.dumps(
            {name: response.headers[name] for name in _KEPT_HEADERS if name in response.headers}
        )
        row = (_key(request), variant, response.status, headers, response.fetched_at)
        try:
            self._db.execute(
                f"INSERT OR {conflict} INTO answers VALUES (?, ?, ?, ?, ?, ?)",
                (*row, zlib.compress(response.body, 1)),
            )
        except sqlite3.DatabaseError as error:
            self._warn(error)

    def _warn(self, error: Exception) -> None:
        if not self._warned:
            log.warning("%s: %s. The run goes on, but the store lacks some pages.", self._path, error)
        self._warned = True

    def close(self) -> None:
        self._db.close()


def variant_of(route: Route) -> bytes:
    return _hash(sorted(route.headers.items()), route.cookies)


def conditional(route: Route, stored: Response | None) -> Route:
    """The route, asking for the page only if it is no longer the stored one."""
    if stored is None or stored.status != 200 or route.via:
        return route
    asked = {ask: stored.headers[name] for name, ask in _VALIDATORS.items() if name in stored.headers}
    return replace(route, headers=route.headers | asked)


def _key(request: Request) -> bytes:
    return _hash(request.method, request.url, (request.body or b"").hex())


def _hash(*parts: object) -> bytes:
    return hashlib.sha256(json.dumps(parts).encode()).digest()
