import csv
import gzip
import json

import pytest

from cascade_cli.core.record import Meta, Record
from cascade_cli.crawl.outputs.text import Csv
from tests.files import json_lines


def product(host, n, **changed):
    meta = Meta(content_hash=f"{host}-{n}", structure_hash="layout")
    record = Record(
        url=f"https://{host}.example/p/{n}", source="json-ld", confidence=0.99, meta=meta
    ).to_dict()
    record |= {"name": f"Pan {n}", "price": 10.5 + n, "currency": "EUR", "availability": "in_stock"}
    record |= {"sku": f"P{n}"}
    record["_meta"] |= {key: changed.pop(key) for key in list(changed) if key.endswith("_hash")}
    return record | changed


def shop(host, size=20, first=20, **changed):
    """The `first` products are changed; a value may be a function of the product's number."""
    return [
        product(host, n, **{k: v(n) if callable(v) else v for k, v in changed.items() if n < first})
        for n in range(size)
    ]


def reject(host, n, status):
    return {"url": f"https://{host}.example/p/{n}", "line": n, "status": status, "reason": "", "record": None}


@pytest.fixture
def save(tmp_path):
    def write(name, rows):
        (tmp_path / name).write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
        return name

    return write


FAULTS = {
    "currency": ({"first": 1, "currency": "USD"}, {"currency"}),
    "cents": ({"first": 1, "price": 1050}, {"price_scale"}),
    "thousands": ({"first": 1, "price": 0.0105}, {"price_scale"}),
    "zero": ({"first": 1, "price": 0}, {"price_scale"}),
    "halved": ({"size": 10}, {"item_count"}),
    "vanished": ({"size": 0}, {"item_count"}),
    "unpriced": ({"first": 10, "price": None}, {"fill_rate"}),
    "no-sku": ({"sku": None}, {"fill_rate"}),
    "free-shipping-from": ({"first": 8, "price": 49}, {"shared_price"}),
    "markup-gone": ({"source": "visible"}, {"source"}),
    "redesigned": ({"structure_hash": "other"}, {"structure"}),
    "cached": ({"first": 3, "content_hash": "one"}, {"identical_pages"}),
}
ORDINARY = {
    "sale": {
        "price": lambda n: (10.5 + n) / 4,
        "regular_price": lambda n: 10.5 + n,
        "structure_hash": "sale",
    },
    "all-at-one-price": {"price": 5, "regular_price": lambda n: 10.5 + n},
    "dearer": {"price": lambda n: 12 + n, "content_hash": lambda n: f"new-{n}"},
    "sold-out": {"first": 15, "availability": "out_of_stock", "price": None, "structure_hash": "sold"},
    "churn": {"size": 17},
    "grown": {"size": 60},
    "badges": {"first": 8, "structure_hash": "badge"},
    "two-unpriced": {"first": 2, "price": None},
}


def test_each_fault_raises_its_alarm_and_no_other(cascade, save):
    old = save("old.jsonl", [row for host in [*FAULTS, *ORDINARY] for row in shop(host)])
    changed = {host: how for host, (how, _) in FAULTS.items()} | ORDINARY
    new = save("new.jsonl", [row for host, how in changed.items() for row in shop(host, **how)])
    raised = {}
    for line in json_lines(cascade("diff", old, new, "--json", status=1).stdout):
        if "alarm" in line:
            raised.setdefault(line["host"].removesuffix(".example"), set()).add(line["alarm"])
    assert raised == {host: alarms for host, (_, alarms) in FAULTS.items()}
    shown = cascade("diff", old, new, status=1).stdout
    assert "ALARM price_scale: cents.example: the price went from 10.5 to 1050, a factor of 100" in shown


def test_small_and_uniform_shops_raise_nothing(cascade, save):
    old = shop("tiny", 4) + shop("one", 1) + shop("flat", price=5) + shop("learned", source="visible")
    old += shop("variants", name="Pan", price=5) + shop("sale-ends", regular_price=40)
    new = shop("tiny", 3, price=9, sku=None, source="visible", structure_hash="other")
    new += shop("flat", price=6) + shop("learned", source="map") + shop("sale-ends", price=40)
    new += shop("variants", name="Pan", price=5, content_hash="one")
    assert "Alarms: none" in cascade("diff", save("old.jsonl", old), save("new.jsonl", new)).stderr


def test_a_file_compared_with_itself_says_nothing(cascade, save):
    rows = shop("odd", price=0, content_hash="one") + [product("odd", 1, price=7), product("twice", 1)] * 2
    assert cascade("diff", save("out.jsonl", rows), "out.jsonl").stdout == ""


def test_changes_and_what_the_rejects_add(cascade, save):
    save("old.jsonl", shop("a", 30))
    save("old.rejects.jsonl", [reject("a", 30, "blocked"), reject("a", 31, "gone")])
    new = [product("a", 0, price=8.4), product("a", 1, availability="out_of_stock"), *shop("a", 33)[5:]]
    save("new.jsonl", reversed(new))
    bad_line = reject("a", 0, "bad_input") | {"url": None}
    save("kept.jsonl", [reject("a", 2, "blocked"), reject("a", 3, "gone"), reject("a", 5, "error"), bad_line])
    arguments = ("diff", "old.jsonl", "new.jsonl", "--new-rejects", "kept.jsonl")
    lines = json_lines(cascade(*arguments, "--json").stdout)
    assert {
        int(line["url"].split("/")[-1]): (line["change"], line["old"], line["new"]) for line in lines
    } == {
        0: ("price", 10.5, 8.4),
        1: ("availability", "in_stock", "out_of_stock"),
        2: ("unread", 12.5, "blocked"),
        3: ("removed", 13.5, None),
        4: ("removed", 14.5, None),
        31: ("added", None, 41.5),
        32: ("added", None, 42.5),
    }
    assert "10.50 -> 8.40 EUR (-20%)  Pan 0  https://a.example/p/0" in cascade(*arguments).stdout


def test_a_name_stays_text(cascade, save):
    new = save("new.jsonl", [product("a", 1, name="Pan\x1b[2J\nALARM [bold]")])
    shown = cascade("diff", save("old.jsonl", []), new).stdout
    assert "\x1b" not in shown
    assert shown.count("\n") == 1


def test_a_file_as_windows_saves_it_or_gzipped(cascade, save, tmp_path):
    text = (tmp_path / save("out.jsonl", shop("a"))).read_text()
    (tmp_path / "wide.jsonl").write_bytes(text.replace("\n", "\r\n\r\n").encode("utf-16"))
    (tmp_path / "small.jsonl.gz").write_bytes(gzip.compress(text.encode()))
    assert cascade("diff", "wide.jsonl", "small.jsonl.gz").stdout == ""


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"url": "https://a.example/1", "price": 1}\n{"url": "https://a.exa', "line 2: not a whole"),
        (b'{"url": "https://a.example/1", "file": "1.html"}', "line 1: neither a record nor a reject"),
        (b'{"url": "https://a.example/1", "price": "1,50"}', "price is '1,50'"),
        (b"\x89PNG", "not UTF-8"),
        (b"PK\x03\x04\x14\x00\x06\xff", "is a spreadsheet or a zip archive. Give what `cascade crawl` wrote"),
        (b'[\n{"url": "https://a.example/1", "price": 1}\n]', "jq -c '.[]'"),
        (b"url,price,source\nhttps://a.example/1,7,map\nTotal,7,\n", "line 3: the row is no record"),
        (b"PAR1\x15\xff", "is a Parquet file"),
        (b"name,price\nPan,10\n", "neither JSON Lines nor a CSV with a column `url`"),
        (b"url,our_sku\nhttps://a.example/1,7\n", "has no column `price`"),
        (b"url,price,product_price,variant_url\nhttps://a.example/1,7,7,\n", "has a row for each variant"),
    ],
)
def test_an_unreadable_file_is_named_with_the_cause(cascade, save, tmp_path, content, message):
    (tmp_path / "new.jsonl").write_bytes(content)
    done = cascade("diff", save("old.jsonl", shop("a")), "new.jsonl", status=2)
    assert "new.jsonl" in done.stderr
    assert message in done.stderr
    assert done.stdout == ""


def test_a_crawl_may_come_through_a_pipe(cascade, tmp_path):
    row = {"url": "https://pans.example/p/1", "name": "Pan", "price": 10}
    (tmp_path / "old.jsonl").write_text(json.dumps(row))
    done = cascade("diff", "old.jsonl", "/dev/stdin", stdin=json.dumps(row | {"price": 11}), env={})
    assert done.stdout.startswith("price")


def variant(sku, colour, price=20, availability="in_stock"):
    return {
        "sku": sku,
        "options": {"Colour": colour} if colour else {},
        "price": price,
        "availability": availability,
    }


VARIANTS = [
    (
        [variant("R", "Red"), variant("G", "Green"), variant("B", "Blue")],
        [variant("Y", "Yellow", 9), variant("G", "Green", 20, "out_of_stock"), variant("R", "Scarlet", 16)],
        {
            ("variant_price", "R", 20, 16),
            ("variant_availability", "G", "in_stock", "out_of_stock"),
            ("variant_added", "Y", None, 9),
            ("variant_removed", "B", 20, None),
        },
    ),
    (
        [variant("P", "Red"), variant("P", "Green", 30)],
        [variant("P", "Green", 31)],
        {("variant_removed", "Colour: Red", 20, None), ("variant_price", "Colour: Green", 30, 31)},
    ),
    (
        [variant(None, "Red"), variant(None, "Green", 5)],
        [variant("G", "Green", 5), variant(None, "Red")],
        set(),
    ),
    (
        [variant(None, None, 1), variant(None, None, 2)],
        [variant(None, None, 2), variant(None, None, 1)],
        set(),
    ),
    (
        [variant("A", "Red")],
        [variant("B", "Red")],
        {("variant_removed", "A", 20, None), ("variant_added", "B", None, 20)},
    ),
]


def test_variants_are_told_apart_by_sku_or_else_by_options(cascade, save):
    old, new = ([product("a", n, variants=case[side]) for n, case in enumerate(VARIANTS)] for side in (0, 1))
    arguments = ("diff", save("old.jsonl", old), save("new.jsonl", new))
    lines = json_lines(cascade(*arguments, "--json").stdout)
    for n, (*_, expected) in enumerate(VARIANTS):
        found = [line for line in lines if line["url"].endswith(f"/{n}")]
        assert {(line["change"], line["variant"], line["old"], line["new"]) for line in found} == expected
    assert "variant_price  20 -> 16 EUR (-20%)  Pan 0 [R]" in cascade(*arguments).stdout
    tiles = save("tiles.jsonl", [product("a", 0, source="listing")])
    assert cascade("diff", "old.jsonl", tiles, "--partial").stdout == ""


def test_a_partial_crawl_removes_only_what_is_gone(cascade, save):
    save("new.rejects.jsonl", [reject("a", 4, "gone")])
    old, new = save("old.jsonl", shop("a", 35) + shop("b")), save("new.jsonl", shop("a", 4, 1, price=9))
    lines = json_lines(cascade("diff", old, new, "--partial", "--json").stdout)
    assert [(line["change"], line["old"]) for line in lines] == [("price", 10.5), ("removed", 14.5)]
    assert "variant" not in lines[0]


def test_custom_fields_of_any_kind_of_record(cascade, save):
    job = {"kind": "job", "price": None, "currency": None, "availability": None}
    old = save("old.jsonl", shop("a", **job, extra={"company": "Acme", "skills": ["C"]}))
    new = shop("a", **job, extra=lambda n: {"company": "Acme" if n else "Apex", "skills": ["C"]})
    [line] = json_lines(cascade("diff", old, save("new.jsonl", new), "--json").stdout)
    assert (line["change"], line["old"], line["new"]) == ("extra.company", "Acme", "Apex")
    lost = save("lost.jsonl", shop("a", **job, extra={"company": "Acme", "skills": None}))
    assert (
        "extra.skills was filled on 20 records and is now on 0" in cascade("diff", old, lost, status=1).stdout
    )


def test_a_csv_that_a_spreadsheet_has_rearranged(cascade, save, tmp_path):
    rows = shop("a", 3, name="=Pan", variants=[variant("R", "Red")], extra={"by": "Ida"}, tax_included=True)
    written = (Csv.header.decode("utf-8-sig"), *map(Csv(None).encode, rows))
    with (tmp_path / "saved.csv").open("w", newline="") as file:
        table = [["my note", *reversed(row)] for row in csv.reader(written)]
        table[1] = [{"10.5": "9,95", "true": "TRUE"}.get(cell, cell) for cell in table[1]]
        csv.writer(file, delimiter=";").writerows([["Monday"], [], *table, [""] * 33])
    [line] = json_lines(cascade("diff", save("old.jsonl", rows), "saved.csv", "--json").stdout)
    assert (line["change"], line["new"]) == ("price", 9.95)


def test_a_column_that_a_csv_lacks_is_no_change(cascade, save, tmp_path):
    rows = shop("a", variants=[variant("R", "Red")], extra={"by": "Ida"})
    rows[0]["_meta"]["warnings"] = ["one", "two"]
    cascade("export", save("old.jsonl", rows), "-o", "flat.csv")
    assert cascade("diff", "old.jsonl", "flat.csv").stdout == ""
    lines = [f"{row['url']},{row['price'] + (row is rows[3])}" for row in rows]
    (tmp_path / "few.csv").write_text("\n".join(["URL,Price", *lines]))
    [line] = json_lines(cascade("diff", "old.jsonl", "few.csv", "--json").stdout)
    assert (line["change"], line["name"], line["old"], line["new"]) == ("price", "Pan 3", 13.5, 14.5)


def test_values_that_another_program_has_rewritten(cascade, save):
    old = [product("a", 1, sku="17", price=20, name="Pan ?"), product("a", 2, currency=None)]
    new = [product("a", 1, sku=17, price="20.0", name="Pan \ud83d"), product("a", 2, currency="")]
    assert cascade("diff", save("old.jsonl", old), save("new.jsonl", new)).stdout == ""
