"""Alarms for wrong values that each page's own validation cannot see.

To add one, write a function of the paired crawls and list it in `ALARMS`.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from sqlite3 import Connection
from typing import Any

from cascade_cli.core.record import EXTRA
from cascade_cli.reports.diff.items import EXPECTED_FIELDS

LIMITS = {
    "factor": 50,  # a lost separator moves a price 100 or 1,000 times; a sale at the same time may halve that
    "few": 5,  # fewer products than this are chance, whatever their share of a small shop
    "share": 0.3,  # of a host's products
    "most": 0.6,  # for page structure, which a badge or a new review changes too
    "distinct": 3,  # how many different things must have become one
}


@dataclass(frozen=True, slots=True)
class Alarm:
    alarm: str
    host: str
    url: str | None
    """The product, or one example of many; None when the alarm is about the host as a whole."""
    reason: str


def currency_changed(pairs: Connection) -> Iterator[Alarm]:
    query = "SELECT host, url, old_currency, new_currency FROM changed WHERE old_currency != new_currency"
    for host, url, old, new in pairs.execute(query):
        yield Alarm("currency", host, url, f"the currency changed from {old} to {new}")


def price_rescaled(pairs: Connection) -> Iterator[Alarm]:
    """Cents read as units, or a decimal separator read as a thousands one."""
    query = """
        SELECT host, url, old_price, new_price FROM changed
        WHERE old_price > 0 AND (new_price >= old_price * :factor OR old_price >= new_price * :factor)
    """
    for host, url, old, new in pairs.execute(query, LIMITS):
        factor = f", a factor of {max(old / new, new / old):,.0f}" if new > 0 else ""
        yield Alarm("price_scale", host, url, f"the price went from {old} to {new}{factor}")


def count_fell(pairs: Connection) -> Iterator[Alarm]:
    """Rejected pages count as lost: the products may still be on sale, but the feed lacks them."""
    query = """
        SELECT host, old.records AS before, coalesce(new.records, 0) AS after, new.rejects
        FROM old_hosts AS old LEFT JOIN new_hosts AS new USING (host)
        WHERE before - after >= max(:few, before * :share) OR (after = 0 AND before >= :distinct)
    """
    for host, before, after, rejected in pairs.execute(query, LIMITS):
        cause = f"; {rejected:,} pages were rejected" if rejected else ""
        yield Alarm("item_count", host, None, f"the records fell from {before:,} to {after:,}{cause}")


def fill_rate_fell(pairs: Connection) -> Iterator[Alarm]:
    """Measured on the same products, since new ones may simply have no brand or rating."""
    query = """
        SELECT host, sum((old_filled >> :bit & 1) - (new_filled >> :bit & 1)) AS lost FROM changed
        WHERE old_filled != new_filled AND NOT instr(old_lacks || new_lacks, json_quote(:field))
        GROUP BY host HAVING lost >= :few
    """
    for bit, field in enumerate(EXPECTED_FIELDS):
        losses = pairs.execute(query, LIMITS | {"bit": bit, "field": field})
        for before, host, lost in _many(pairs, losses, f"old_filled >> {bit} & 1"):
            yield _fill_rate_alarm(host, field, before, lost)


def custom_field_lost(pairs: Connection) -> Iterator[Alarm]:
    query = """
        SELECT host, count(*) AS lost, was.key FROM changed, json_each(old_extra) AS was
        WHERE old_extra != new_extra AND was.value NOTNULL AND NOT EXISTS (
            SELECT 1 FROM json_each(new_extra) AS now WHERE now.key = was.key AND now.value NOTNULL
        ) GROUP BY host, was.key HAVING lost >= :few ORDER BY was.key
    """
    had = "new_extra NOTNULL AND EXISTS (SELECT 1 FROM json_each(old_extra) WHERE key = ? AND value NOTNULL)"
    for field, losses in groupby(pairs.execute(query, LIMITS), itemgetter(2)):
        for before, host, lost, _ in _many(pairs, losses, had, field):
            yield _fill_rate_alarm(host, EXTRA + field, before, lost)


def _fill_rate_alarm(host: str, field: str, before: int, lost: int) -> Alarm:
    return Alarm(
        "fill_rate", host, None, f"{field} was filled on {before:,} records and is now on {before - lost:,}"
    )


def price_shared(pairs: Connection) -> Iterator[Alarm]:
    """A shipping threshold or a neighbour's price, read on every page.

    In a sale at one price, each product keeps its former price as the regular one.
    """
    query = """
        SELECT host, count(*), min(url), new_price, count(DISTINCT old_price) AS prices FROM changed
        WHERE old_price != new_price AND new_regular_price IS NOT old_price
            AND old_regular_price IS NOT new_price
        GROUP BY host, new_price HAVING prices >= :distinct AND count(*) >= :few
    """
    moves = pairs.execute(query, LIMITS)
    for priced, host, count, url, price, prices in _many(
        pairs, moves, "old_price NOTNULL AND new_price NOTNULL"
    ):
        reason = f"{count:,} of {priced:,} products moved to {price} from {prices:,} different prices"
        yield Alarm("shared_price", host, url, reason)


def source_shifted(pairs: Connection) -> Iterator[Alarm]:
    """A move from `visible` to `map` is no shift: a crawl has learned where the same value stands."""
    among = "old_source NOTNULL AND new_source NOTNULL AND (old_price IS NULL) = (new_price IS NULL)"
    query = f"""
        SELECT host, count(*), min(url), group_concat(DISTINCT old_source || ' to ' || new_source) FROM changed
        WHERE old_source != new_source AND (old_source, new_source) != ('visible', 'map') AND {among}
        GROUP BY host HAVING count(*) >= :few
    """
    for total, host, moved, url, moves in _many(pairs, pairs.execute(query, LIMITS), among):
        yield Alarm("source", host, url, f"{moved:,} of {total:,} records changed source: {moves}")


def structure_shifted(pairs: Connection) -> Iterator[Alarm]:
    """Products that went on or off sale, or in or out of stock, are expected to look different."""
    among = """
        old_structure_hash NOTNULL AND new_structure_hash NOTNULL AND old_availability IS new_availability
        AND (old_regular_price IS NULL) = (new_regular_price IS NULL) AND NOT coalesce(new_price < old_price, 0)
    """
    query = f"""
        SELECT host, count(*), min(url) FROM changed WHERE old_structure_hash != new_structure_hash AND {among}
        GROUP BY host HAVING count(*) >= :few
    """
    for total, host, moved, url in _many(pairs, pairs.execute(query, LIMITS), among, share=LIMITS["most"]):
        yield Alarm("structure", host, url, f"{moved:,} of {total:,} pages changed their structure")


def pages_identical(pairs: Connection) -> Iterator[Alarm]:
    """One page served for many products. A page that is the same as yesterday's is ordinary."""
    repeated = (
        "SELECT content_hash FROM new WHERE content_hash NOTNULL GROUP BY 1 HAVING count(*) >= :distinct"
    )
    query = f"""
        SELECT host, min(url), count(*) FROM kept WHERE new_content_hash IN ({repeated})
        GROUP BY host, new_content_hash
        HAVING count(DISTINCT old_content_hash) >= :distinct
            AND count(DISTINCT json_array(old_name, old_price)) >= :distinct
    """
    for host, url, count in pairs.execute(query, LIMITS):
        reason = f"{count:,} pages that used to differ came back identical: a stale cache or a soft block"
        yield Alarm("identical_pages", host, url, reason)


ALARMS = (
    currency_changed,
    price_rescaled,
    count_fell,
    fill_rate_fell,
    custom_field_lost,
    price_shared,
    source_shifted,
    structure_shifted,
    pages_identical,
)


def alarms(pairs: Connection) -> Iterator[Alarm]:
    for check in ALARMS:
        yield from check(pairs)


def _many(
    pairs: Connection, found: Iterable[Any], among: str, *values: str, share: float = LIMITS["share"]
) -> Iterator[Any]:
    """Yield each `(host, count, ...)` whose count is that share of the host's products `among`, after their number.

    The number takes a pass over every product, so it is counted only if there is something to compare with it.
    """
    totals = None
    for host, count, *rest in found:
        if totals is None:
            totals = dict(
                pairs.execute(f"SELECT host, count(*) FROM kept WHERE {among} GROUP BY host", values)
            )
        if count >= totals[host] * share:
            yield totals[host], host, count, *rest
