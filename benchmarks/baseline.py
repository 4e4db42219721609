"""What extruct with price-parser gets from labelled pages, scored as `cascade eval` scores.

    python benchmarks/baseline.py CORPUS/wild

Each folder holds a truth.jsonl. A field comes from the first Product of JSON-LD or microdata, else from OpenGraph.
"""

import argparse
import html
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import extruct
from labels import html_of
from price_parser import Price
from w3lib.encoding import html_to_unicode

from cascade_cli import Record
from cascade_cli.core.record import Meta
from cascade_cli.core.values import parse_availability
from cascade_cli.reports.evaluate import Evaluation, read_truth

Data = dict[str, Any]
FIELDS = ("price", "currency", "availability", "name", "sku")


def objects_in(data: object) -> Iterator[Data]:
    if isinstance(data, dict):
        yield data
    for inner in data.values() if isinstance(data, dict) else data if isinstance(data, list) else ():
        yield from objects_in(inner)


def first(objects: list[Data], *keys: str) -> str | None:
    values = (each.get(key) for each in objects for key in keys)
    values = (value[0] if value and isinstance(value, list) else value for value in values)
    found = next((value for value in values if value and isinstance(value, str | int | float)), None)
    return None if found is None else html.unescape(str(found)).strip()


def record_of(url: str, body: bytes) -> Record:
    syntaxes = ["json-ld", "microdata", "opengraph"]
    data = extruct.extract(html_to_unicode(None, body)[1], syntaxes=syntaxes, uniform=True, errors="ignore")
    product = [each for each in objects_in(data) if "Product" in str(each.get("@type"))][:1]
    offers, graph = list(objects_in(product)), data.get("opengraph", [])

    def offered(keys: str, tag: str) -> str | None:
        return first(offers, *keys.split()) or first(graph, f"product:{tag}", f"og:{tag}")

    return Record(
        url=url,
        name=first(product, "name") or first(graph, "og:title"),
        price=Price.fromstring(offered("price lowPrice", "price:amount")).amount or None,
        currency=offered("priceCurrency", "price:currency"),
        availability=parse_availability(offered("availability", "availability") or ""),
        sku=first(offers, "sku"),
        source="json-ld",
        confidence=1,
        meta=Meta(),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    for folder in parser.parse_args().folders:
        scored = Evaluation()
        for page in read_truth(folder / "truth.jsonl"):
            record = record_of(page.url or "", html_of({"file": page.file or ""}))
            scored.add(page, record, record)
        rates, got = scored.rates(), scored.delivery
        print(
            f"{folder.name}: {got.right_prices} right and {got.wrong_prices} wrong of {got.priced_pages} prices"
        )
        print("  F1 " + ", ".join(f"{name} {rates[name]['f1']:.3f}" for name in FIELDS if name in rates))


if __name__ == "__main__":
    main()
