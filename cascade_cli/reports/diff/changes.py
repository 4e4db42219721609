"""What changed for each product: its price, stock, variants and custom fields, and whether it is there at all."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from sqlite3 import Connection, Row
from typing import Any

from cascade_cli.core.maps.typed import in_words
from cascade_cli.core.record import EXTRA
from cascade_cli.reports.diff.items import IN_A_GAP
from cascade_cli.reports.diff.variants import paired_variants

WATCHED = ("price", "regular_price", "currency", "availability", "stock_count", "name")


@dataclass(frozen=True, slots=True)
class Change:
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
        return {key: value for key, value in asdict(self).items() if key != "variant" or value}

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


_CHANGED = f"""
    SELECT * FROM kept WHERE {" OR ".join(f"old_{name} IS NOT new_{name}" for name in WATCHED)}
        OR old_tax_included != new_tax_included OR old_variants != new_variants OR old_extra != new_extra
"""

# Only a 404 or 410 shows that a product is not there, or its absence from a crawl with no gap.
_ADDED = """
    SELECT 'added', url, new.name, NULL, new.price, new.currency FROM new LEFT JOIN old USING (url)
    WHERE new.status IS NULL AND ((old.url IS NULL AND new.host NOT IN old_gaps) OR old.status = 'gone')
"""
_LOST = f"""
    SELECT iif(fate = 'gone', 'removed', 'unread'), url, name, price, nullif(fate, 'gone'), currency FROM (
        SELECT old.*, coalesce(new.status, iif(old.host IN new_gaps, '{IN_A_GAP}', 'gone')) AS fate
        FROM old LEFT JOIN new USING (url)
        WHERE old.status IS NULL AND (new.url IS NULL OR new.status IS NOT NULL)
    )
"""


def changes(pairs: Connection) -> Iterator[Change]:
    for row in pairs.execute(_CHANGED):
        for what, old, new, variant in (*_field_changes(row), *_variant_changes(row)):
            yield Change(what, row["url"], row["new_name"], old, new, row["new_currency"], variant)
    for query in (_ADDED, _LOST):
        yield from (Change(*row) for row in pairs.execute(query))


def _field_changes(row: Row) -> Iterator[tuple[str, object, object, None]]:
    values = {name: (row[f"old_{name}"], row[f"new_{name}"]) for name in WATCHED}
    if None not in (taxed := (row["old_tax_included"], row["new_tax_included"])):
        values["tax_included"] = bool(taxed[0]), bool(taxed[1])
    if row["old_extra"] and row["new_extra"]:
        before, after = json.loads(row["old_extra"]), json.loads(row["new_extra"])
        values |= {EXTRA + name: (before.get(name), after.get(name)) for name in before | after}
    return ((name, old, new, None) for name, (old, new) in values.items() if old != new)


def _variant_changes(row: Row) -> Iterator[tuple[str, object, object, str]]:
    if not (row["old_variants"] and row["new_variants"]):
        return
    for variant, old, new in paired_variants(
        json.loads(row["old_variants"]), json.loads(row["new_variants"])
    ):
        if old and new:
            moved = (name for name in ("price", "availability") if old[name] != new[name])
            yield from ((f"variant_{name}", old[name], new[name], variant) for name in moved)
        else:
            yield (
                "variant_added" if new else "variant_removed",
                old and old["price"],
                new and new["price"],
                variant,
            )


def _amount(value: object) -> str:
    """12.5 as 12.50; a third decimal is kept."""
    if isinstance(value, float) and value == round(value, 2):
        return f"{value:.2f}"
    return "none" if value is None else str(value)
