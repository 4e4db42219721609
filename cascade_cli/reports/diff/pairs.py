"""Two crawls side by side, in a temporary database on disk, so that their size costs no memory."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from cascade_cli.disk import temporary_database
from cascade_cli.reports.diff.items import IN_A_GAP, Compared, Item

_TABLE = "CREATE TABLE {} (url PRIMARY KEY, host, status, content_hash, compared)"
# A URL may be listed twice. A record then stands for it, rather than a reject.
_INSERT = """
    INSERT INTO {} VALUES (?, ?, ?, ?, ?) ON CONFLICT (url) DO UPDATE
    SET (host, status, content_hash, compared) = (excluded.host, '', excluded.content_hash, excluded.compared)
    WHERE status != '' AND excluded.status = ''
"""
_FIELDS = (
    f"json_extract({side}.compared, '$[{at}]') AS {side}_{name}"
    for side in ("old", "new")
    for at, name in enumerate(Compared.__struct_fields__[:-1])
)
_KEPT = f"""
    CREATE VIEW kept AS SELECT url, old.host, {", ".join(_FIELDS)},
        old.content_hash AS old_content_hash, new.content_hash AS new_content_hash,
        old.compared AS old_compared, new.compared AS new_compared
    FROM new CROSS JOIN old USING (url) WHERE old.status = '' AND new.status = ''
"""
_HOSTS = f"""
    CREATE TABLE {{0}}_hosts AS SELECT host, sum(status = '') AS records, sum(status != '') AS rejects,
        max(status = '{IN_A_GAP}') AS has_gap FROM {{0}} GROUP BY host
"""
# A gap bears on its host and that one's subdomains. A shop that is down may also have sent us on to another host.
_WITH_GAPS = """
    CREATE TABLE {0}_gaps AS SELECT DISTINCT other.host FROM {0}_hosts AS gap CROSS JOIN {1}_hosts AS other
    WHERE gap.has_gap AND (
        gap.host IN ('', other.host) OR substr(other.host, -length(gap.host) - 1) = '.' || gap.host
        OR (other.host NOT IN (SELECT host FROM {0}_hosts) AND gap.host NOT IN (SELECT host FROM {1}_hosts))
    )
"""


@contextmanager
def paired(old: Iterable[Item]) -> Iterator[sqlite3.Connection]:
    """Yield the table `old`, an empty `new` for `add_new`, and the view `kept` of what is a record in both."""
    with temporary_database() as pairs:
        for statement in ("PRAGMA cache_size = -16000", _TABLE.format("old"), _TABLE.format("new"), _KEPT):
            pairs.execute(statement)
        pairs.executemany(_INSERT.format("old"), old)
        yield pairs


def add_new(pairs: sqlite3.Connection, new: Iterable[Item], *, partial: bool = False) -> None:
    """Fill `new`, and `changed` with the rows of `kept` that differ.

    `old_hosts` and `new_hosts` count each crawl's rows, and `old_gaps` and `new_gaps` list the hosts of which it
    may lack products. With `partial`, the URLs that the new crawl did not try are left out of the comparison.
    """
    pairs.executemany(_INSERT.format("new"), new)
    if partial:
        pairs.execute(f"DELETE FROM old WHERE status != '{IN_A_GAP}' AND url NOT IN (SELECT url FROM new)")
    for statement in (_HOSTS, _WITH_GAPS):
        pairs.execute(statement.format("old", "new"))
        pairs.execute(statement.format("new", "old"))
    pairs.execute("CREATE TABLE changed AS SELECT * FROM kept WHERE old_compared != new_compared")
