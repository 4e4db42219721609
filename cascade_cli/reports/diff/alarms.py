"""Alarms for wrong values that each page's own validation cannot see.

To add one, write a function of the paired crawls and list it in `ALARMS`.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from sqlite3 import Connection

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
    query = "SELECT host, url, old_currency, new_currency FROM kept WHERE old_currency != new_currency"
    for host, url, old, new in pairs.execute(query):
        yield Alarm("currency", host, url, f"the currency changed from {old} to {new}")


def price_rescaled(pairs: Connection) -> Iterator[Alarm]:
    """Cents read as units, or a decimal separator read as a thousands one."""
    query = """
        SELECT host, url, old_price, new_price FROM kept
        WHERE old_price > 0 AND (new_price >= old_price * :factor OR old_price >= new_price * :factor)
    """
    for host, url, old, new in pairs.execute(query, LIMITS):
        factor = f", a factor of {max(old / new, new / old):,.0f}" if new > 0 else ""
        yield Alarm("price_scale", host, url, f"the price went from {old} to {new}{factor}")


def count_fell(pairs: Connection) -> Iterator[Alarm]:
    """Rejected pages count as lost: the products may still be on sale, but the feed lacks them."""
    query = """
        SELECT host, sum(was) AS before, sum(is_now) AS after, sum(rejected) FROM (
            SELECT host, status IS NULL AS was, 0 AS is_now, 0 AS rejected FROM old
            UNION ALL SELECT host, 0, status IS NULL, status IS NOT NULL FROM new
        ) GROUP BY host
        HAVING before - after >= max(:few, before * :share) OR (after = 0 AND before >= :distinct)
    """
    for host, before, after, rejected in pairs.execute(query, LIMITS):
        cause = f"; {rejected:,} pages were rejected" if rejected else ""
        yield Alarm("item_count", host, None, f"the records fell from {before:,} to {after:,}{cause}")


def fill_rate_fell(pairs: Connection) -> Iterator[Alarm]:
    """Measured on the same products, since new ones may simply have no brand or rating."""
    counts = ", ".join(
        f"sum(old_filled >> {bit} & 1), sum(new_filled >> {bit} & 1)" for bit in range(len(EXPECTED_FIELDS))
    )
    for host, *sums in pairs.execute(f"SELECT host, {counts} FROM kept GROUP BY host"):
        for field, before, after in zip(EXPECTED_FIELDS, sums[::2], sums[1::2], strict=True):
            yield from _fill_rate_alarm(host, field, before, after)


def custom_field_lost(pairs: Connection) -> Iterator[Alarm]:
    query = """
        SELECT host, was.key, count(*), sum(EXISTS (
            SELECT 1 FROM json_each(new_extra) AS now WHERE now.key = was.key AND now.value NOTNULL
        )) FROM kept, json_each(old_extra) AS was
        WHERE was.value NOTNULL AND new_extra NOTNULL GROUP BY host, was.key
    """
    for host, field, before, after in pairs.execute(query):
        yield from _fill_rate_alarm(host, EXTRA + field, before, after)


def _fill_rate_alarm(host: str, field: str, before: int, after: int) -> Iterator[Alarm]:
    if _is_many(before - after, before):
        yield Alarm(
            "fill_rate", host, None, f"{field} was filled on {before:,} records and is now on {after:,}"
        )


def price_shared(pairs: Connection) -> Iterator[Alarm]:
    """A shipping threshold or a neighbour's price, read on every page.

    In a sale at one price, each product keeps its former price as the regular one.
    """
    query = """
        SELECT host, min(url), new_price, count(*), count(DISTINCT old_price) AS prices, priced
        FROM kept JOIN (
            SELECT host, count(*) AS priced FROM kept
            WHERE old_price NOTNULL AND new_price NOTNULL GROUP BY host
        ) USING (host)
        WHERE old_price != new_price AND new_regular_price IS NOT old_price
            AND old_regular_price IS NOT new_price
        GROUP BY host, new_price HAVING prices >= :distinct
    """
    for host, url, price, count, prices, priced in pairs.execute(query, LIMITS):
        if _is_many(count, priced):
            reason = f"{count:,} of {priced:,} products moved to {price} from {prices:,} different prices"
            yield Alarm("shared_price", host, url, reason)


def source_shifted(pairs: Connection) -> Iterator[Alarm]:
    """A move from `visible` to `map` is no shift: a crawl has learned where the same value stands."""
    query = """
        SELECT host, min(url) FILTER (WHERE moved), sum(moved), count(*),
            group_concat(DISTINCT old_source || ' to ' || new_source) FILTER (WHERE moved)
        FROM (
            SELECT *, old_source != new_source AND (old_source, new_source) != ('visible', 'map') AS moved
            FROM kept WHERE old_source NOTNULL AND new_source NOTNULL
                AND (old_price IS NULL) = (new_price IS NULL)
        ) GROUP BY host
    """
    for host, url, moved, total, moves in pairs.execute(query):
        if _is_many(moved, total):
            yield Alarm("source", host, url, f"{moved:,} of {total:,} records changed source: {moves}")


def structure_shifted(pairs: Connection) -> Iterator[Alarm]:
    """Products that went on or off sale, or in or out of stock, are expected to look different."""
    query = """
        SELECT host, min(url) FILTER (WHERE moved), sum(moved), count(*) FROM (
            SELECT host, url, old_structure_hash != new_structure_hash AS moved FROM kept
            WHERE old_structure_hash NOTNULL AND new_structure_hash NOTNULL
                AND old_availability IS new_availability
                AND (old_regular_price IS NULL) = (new_regular_price IS NULL)
                AND NOT coalesce(new_price < old_price, 0)
        ) GROUP BY host
    """
    for host, url, moved, total in pairs.execute(query):
        if _is_many(moved, total, LIMITS["most"]):
            yield Alarm("structure", host, url, f"{moved:,} of {total:,} pages changed their structure")


def pages_identical(pairs: Connection) -> Iterator[Alarm]:
    """One page served for many products. A page that is the same as yesterday's is ordinary."""
    query = """
        SELECT host, min(url), count(*) FROM kept WHERE new_content_hash NOTNULL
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


def _is_many(count: int, total: int, share: float = LIMITS["share"]) -> bool:
    return count >= max(LIMITS["few"], total * share)
