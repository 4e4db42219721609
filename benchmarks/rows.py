"""Make a row map of each labelled listing from its first row's name and price, and count the prices that it reads.

    python benchmarks/rows.py CORPUS/listings [--half held-out] [--no-expect] [--errors]

A record is matched to a labelled tile by its URL. A price is *right* only if the map's own locator gave it; one
that the tile reader gave in its place is counted apart. Any other value than the label's is *wrong*.
"""

import argparse
import logging
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from urllib.parse import unquote, urlsplit

from labels import Row, html_of, labelled_pages

from cascade_cli import Record, extract_listing, load_map
from cascade_cli.core.errors import Refused
from cascade_cli.core.page import Document
from cascade_cli.core.pipeline import Analysis
from cascade_cli.engine.rows import genmap_rows
from cascade_cli.engine.store import MapStore
from cascade_cli.learn.templates import LearnOptions


def tile_of(url: str, items: list[Row]) -> Row | None:
    """The one labelled tile with this path and query, else with this path, else with its last step."""
    for parts in (3, 2, 1):
        if (
            len(found := [item for item in items if _address(item["url"])[:parts] == _address(url)[:parts]])
            == 1
        ):
            return found[0]
    return None


def verdicts(row: Row, *, with_examples: bool) -> Iterator[tuple[str, str]]:
    """One for each priced tile and each stray record, with a line that says what happened."""
    items = row["listing"]["items"]
    first = next((item for item in items if item.get("price") and item.get("name")), None)
    expected = {"name": first["name"], "price": first["price"]} if first and with_examples else {}
    html, outcomes, why = html_of(row), [], "no record"
    with tempfile.TemporaryDirectory() as folder:
        try:
            page = Analysis(Document(row["url"], html, row["url"]))
            genmap_rows(MapStore(Path(folder)), "shop", page, "product", expected, LearnOptions())
            outcomes = extract_listing(html, url=row["url"], map=load_map(Path(folder, "shop.json")))
        except Refused as error:
            why = str(error)
    others, found = {_address(url)[1] for url in row["listing"].get("others", [])}, {}
    for outcome in outcomes:
        if item := tile_of(outcome.url or "", items):
            found.setdefault(item["url"], outcome)
        elif isinstance(outcome, Record) and _address(outcome.url or "")[1] not in others:
            yield "stray", str(outcome.url)
    for item in items:
        outcome = found.get(item["url"])
        accepted = {Decimal(price) for price in (item.get("price"), *item.get("price_alts", [])) if price}
        if isinstance(outcome, Record) and outcome.price is not None and "price" in item:
            by = "right" if outcome.meta.fields["price"].source == "map" else "right, by the tile reader"
            yield (
                by if outcome.price in accepted else "wrong",
                f"{outcome.price}, want {item['price']}: {item['url']}",
            )
        elif item.get("price"):
            yield "missed", getattr(outcome, "reason", "no price" if outcome else why)


def _address(url: str) -> tuple[str, str, str]:
    parts = urlsplit(url)
    path = unquote(parts.path).rstrip("/")
    return path.rpartition("/")[2], path, unquote(parts.query)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--half", choices=("tuned", "held-out"), help="one half of the shops")
    parser.add_argument("--only", default="", help="the pages that have this in their id")
    parser.add_argument("--no-expect", action="store_true", help="leave it all to the tile reader")
    parser.add_argument("--errors", action="store_true")
    args = parser.parse_args()
    logging.disable()
    total: Counter[str] = Counter()
    for row in labelled_pages(args.folders):
        half = "held-out" if zlib.crc32(row["site"].encode()) % 2 else "tuned"
        if "listing" in row and args.half in (None, half) and args.only in row["id"]:
            found = list(verdicts(row, with_examples=not args.no_expect))
            counts = Counter(verdict for verdict, _ in found)
            total += counts + Counter(priced=sum(bool(item.get("price")) for item in row["listing"]["items"]))
            for verdict in counts.keys() - {"right"} if args.errors else ():
                print(
                    f"{row['id']}: {counts[verdict]} {verdict}: {dict(reversed(found))[verdict]:.200}",
                    flush=True,
                )
    priced = total.pop("priced")
    print(
        f"{priced} prices: "
        + "; ".join(f"{count} {name} ({count / priced:.1%})" for name, count in total.most_common())
    )


if __name__ == "__main__":
    main()
