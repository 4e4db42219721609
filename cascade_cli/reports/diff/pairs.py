"""Two crawls side by side, in a temporary database on disk, so that their size costs no memory."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager

from cascade_cli.core.errors import CascadeError
from cascade_cli.reports.diff.items import IN_A_GAP, Item

_COMPARED = Item._fields[3:]

# NUMERIC gives 20 back for 20.0, as a record writes it.
_TABLE = f"""
    CREATE TABLE {{}} (url PRIMARY KEY, host, status,
        {", ".join(f"{name} NUMERIC" if name.endswith(("price", "count")) else name for name in _COMPARED)}
    ) WITHOUT ROWID
"""
# A URL may be listed twice. A record then stands for it, rather than a reject.
_INSERT = f"""
    INSERT INTO {{}} VALUES ({", ".join("?" * len(Item._fields))})
    ON CONFLICT (url) DO UPDATE SET ({", ".join(Item._fields)})
        = ({", ".join(f"excluded.{name}" for name in Item._fields)})
    WHERE status IS NOT NULL AND excluded.status IS NULL
"""
_KEPT = f"""
    CREATE VIEW kept AS SELECT url, old.host,
        {", ".join(f"old.{name} AS old_{name}, new.{name} AS new_{name}" for name in _COMPARED)}
    FROM old JOIN new USING (url) WHERE old.status IS NULL AND new.status IS NULL
"""
# A gap bears on its host and that one's subdomains. A shop that is down may also have sent us on to another host.
_WITH_GAPS = f"""
    CREATE TABLE {{0}}_gaps AS SELECT DISTINCT other.host
    FROM (SELECT DISTINCT host FROM {{1}}) AS other,
        (SELECT DISTINCT host FROM {{0}} WHERE status = '{IN_A_GAP}') AS gap
    WHERE gap.host IN ('', other.host) OR substr(other.host, -length(gap.host) - 1) = '.' || gap.host
        OR (other.host NOT IN (SELECT host FROM {{0}}) AND gap.host NOT IN (SELECT host FROM {{1}}))
"""


@contextmanager
def paired(old: Iterable[Item]) -> Iterator[sqlite3.Connection]:
    """The table `old`, an empty `new` for `add_new`, and the view `kept` of what is a record in both."""
    try:
        with closing(sqlite3.connect("")) as pairs:
            pairs.row_factory = sqlite3.Row
            for statement in (_TABLE.format("old"), _TABLE.format("new"), _KEPT):
                pairs.execute(statement)
            pairs.executemany(_INSERT.format("old"), old)
            yield pairs
    except sqlite3.OperationalError as error:
        raise CascadeError(f"The temporary file failed: {error}. Set TMPDIR to a folder with room.") from None


def add_new(pairs: sqlite3.Connection, new: Iterable[Item], *, partial: bool = False) -> None:
    """Fill `new`, and list in `old_gaps` and `new_gaps` the hosts of which that crawl may lack products.

    With `partial`, the URLs that the new crawl did not try are left out of the comparison.
    """
    pairs.executemany(_INSERT.format("new"), new)
    for sides in (("old", "new"), ("new", "old")):
        pairs.execute(_WITH_GAPS.format(*sides))
    if partial:
        pairs.execute("DELETE FROM old WHERE url NOT IN (SELECT url FROM new)")
