"""What is fuzzed. A target takes any bytes, and returns or raises `CascadeError`; all else is a finding."""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path

import orjson

from cascade_cli.core.embedded.products.reader import product_claims
from cascade_cli.core.maps.files import dump_map, parse_map
from cascade_cli.core.maps.queries import path_query
from cascade_cli.core.page import Document
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.record import plain
from cascade_cli.core.values import find_amounts, machine_price, parse_count, parse_price, parse_rating
from cascade_cli.crawl.inputs import read_list

URL = "https://shop.example/milk-pan?variant=4001"
Target = Callable[[bytes], None]


def in_script(template: str, *, quoted: bool = False) -> Target:
    """From the script tag to claims, each of which must be fit to write and have a path that leads somewhere."""

    def target(data: bytes) -> None:
        text = data.decode(errors="replace")
        script = template.replace("%", json.dumps(text) if quoted else text)
        page = Analysis(Document(URL, f"<h1>Milk Pan</h1>{script}</script>".encode(), URL))
        for blob in page.embedded.blobs():
            view = blob.data
            for claim in product_claims(blob):
                orjson.dumps(plain(claim.value))
                assert path_query(claim.locator.path or "").search(view) is not None, claim.locator
                assert "price" not in claim.field or claim.value > 0, claim.value

    return target


def prices(data: bytes) -> None:
    text = data.decode(errors="replace")
    found = [
        machine_price(text),
        parse_price(text),
        parse_price(text, decimal=",", currency="KWD", lang="de"),
    ]
    found += [amount.value for amount in find_amounts(text, currency="CLP")]
    for price in filter(None, found):
        assert price.is_finite() and price > 0, price
        orjson.dumps(plain(price))
    assert 0 <= (parse_rating(text) or 0) <= 5
    orjson.dumps(parse_count(text))


def lists(data: bytes) -> None:
    """No line is read twice, and each that is read can be written."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "list.txt")
        path.write_bytes(data)
        entries = list(read_list(str(path)))
    lines = [entry.line or 0 for entry in entries]
    assert lines == sorted(set(lines)), lines
    orjson.dumps(entries)


def maps(data: bytes) -> None:
    """A map that is read can be saved, and is the same when read again."""
    saved = dump_map(parse_map(data.decode(errors="replace"), "map.json"))
    try:
        again = dump_map(parse_map(saved, "saved.json"))
    except Exception as error:
        raise AssertionError(saved) from error
    assert again == saved


TARGETS: dict[str, Target] = {
    "flight": in_script("<script>self.__next_f.push([1,%])", quoted=True),
    "devalue": in_script('<script id="__NUXT_DATA__" type="application/json">%'),
    "turbo-stream": in_script("<script>window.__remixContext.streamController.enqueue(%)", quoted=True),
    "literals": in_script("<script>window.state = %"),
    "json-ld": in_script('<script type="application/ld+json">%'),
    "prices": prices,
    "lists": lists,
    "maps": maps,
}
