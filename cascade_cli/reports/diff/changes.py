"""What changed for each product: its price, stock, variants and custom fields, and whether it is there at all."""

from collections.abc import Iterator
from sqlite3 import Connection
from typing import Any, NamedTuple

from msgspec.json import Decoder

from cascade_cli.core.maps.typed import in_words
from cascade_cli.core.record import EXTRA
from cascade_cli.reports.diff.items import IN_A_GAP, Compared
from cascade_cli.reports.diff.variants import paired_variants

WATCHED = ("price", "regular_price", "currency", "availability", "stock_count", "name")


class Change(NamedTuple):
    change: str
    """`added`, `removed`, `unread`, a watched field, `extra.NAME`, or `variant_` and what befell one."""
    url: str
    name: str | None
    old: object
    new: object
    """For `added` and `removed`, these are the price; for `unread`, `new` is the reject's status, or `gap`."""
    currency: str | None
    variant: str | None = None

    @property
    def title(self) -> str:
        return " ".join(filter(None, (self.name, self.variant and f"[{self.variant}]")))

    def to_dict(self) -> dict[str, Any]:
        return {key: value for key, value in self._asdict().items() if key != "variant" or value}

    def in_words(self) -> str:
        if self.change == "unread":
            return "not reached" if self.new == IN_A_GAP else f"rejected as {self.new}"
        what = self.change.removeprefix("variant_")
        if what in ("added", "removed"):
            price = self.new if what == "added" else self.old
            return "" if price is None else self._money(price)
        if what not in ("price", "regular_price"):
            return " -> ".join(map(in_words, (self.old, self.new)))
        moved = f"{_amount(self.old)} -> {self._money(self.new)}"
        if self.old and isinstance(self.old, int | float) and isinstance(self.new, int | float):
            return f"{moved} ({self.new / self.old - 1:+,.0%})"
        return moved

    def _money(self, amount: object) -> str:
        return (
            f"{_amount(amount)} {self.currency}" if self.currency and amount is not None else _amount(amount)
        )


# Only a 404 or 410 shows that a product is not there, or its absence from a crawl with no gap.
_ADDED = """
    SELECT url, new.compared FROM new LEFT JOIN old USING (url)
    WHERE new.status = '' AND ((old.url IS NULL AND new.host NOT IN old_gaps) OR old.status = 'gone') ORDER BY +url
"""
_LOST = f"""
    SELECT url, old.compared, coalesce(new.status, iif(old.host IN new_gaps, '{IN_A_GAP}', 'gone'))
    FROM old LEFT JOIN new USING (url) WHERE old.status = '' AND new.status IS NOT '' ORDER BY +url
"""


def changes(pairs: Connection) -> Iterator[Change]:
    decode = Decoder(Compared).decode
    for url, *sides in pairs.execute("SELECT url, old_compared, new_compared FROM changed ORDER BY url"):
        old, new = map(decode, sides)
        for what, before, after, variant in (*_field_changes(old, new), *_variant_changes(old, new)):
            yield Change(what, url, new.name or old.name, before, after, new.currency, variant)
    for url, compared in pairs.execute(_ADDED):
        new = decode(compared)
        yield Change("added", url, new.name, None, new.price, new.currency)
    for url, compared, fate in pairs.execute(_LOST):
        old, (what, status) = decode(compared), ("removed", None) if fate == "gone" else ("unread", fate)
        yield Change(what, url, old.name, old.price, status, old.currency)


def _field_changes(old: Compared, new: Compared) -> Iterator[tuple[str, object, object, None]]:
    lacking = old.lacks + new.lacks
    values = {name: (getattr(old, name), getattr(new, name)) for name in WATCHED if name not in lacking}
    if old.tax_included is not None and new.tax_included is not None:
        values["tax_included"] = old.tax_included, new.tax_included
    if (before := old.extra) is not None and (after := new.extra) is not None:
        values |= {EXTRA + name: (before.get(name), after.get(name)) for name in before | after}
    return ((name, was, now, None) for name, (was, now) in values.items() if was != now)


def _variant_changes(old: Compared, new: Compared) -> Iterator[tuple[str, object, object, str]]:
    if old.variants is None or new.variants is None or old.variants == new.variants:
        return
    for name, was, now in paired_variants(old.variants, new.variants):
        if was and now:
            if was.price != now.price:
                yield "variant_price", was.price, now.price, name
            if was.availability != now.availability:
                yield "variant_availability", was.availability, now.availability, name
        else:
            yield "variant_added" if now else "variant_removed", was and was.price, now and now.price, name


def _amount(value: object) -> str:
    """12.5 as 12.50; a third decimal is kept."""
    if isinstance(value, float) and value == round(value, 2):
        return f"{value:.2f}"
    return "none" if value is None else str(value)
