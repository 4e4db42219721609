"""`stored/` holds what release 0.1 wrote for the sample bookshop. Every later release must open it whole.

Never change those files. The outputs are of a crawl that stopped before the list's last line: an output and
its rejects are all the state that --resume has. The page store has every page, so no test needs a network.
"""

import csv
import gzip
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from cascade_cli import load_map
from cascade_cli.core.maps.files import dump_fingerprints, dump_map
from tests.files import SAMPLES, json_lines
from tests.loopback import Reply

STORED = Path(__file__).with_name("stored")
MAP = STORED / "maps" / "inkwell.example.json"
OUTPUTS = ["out.jsonl", "out.jsonl.gz", "out.csv", "out.sqlite"]
REPLAY = ("crawl", "urls.txt", "--frozen", "--store=.", "--offline")


@pytest.fixture(autouse=True)
def stored(tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    (tmp_path / "out.jsonl.gz").write_bytes(gzip.compress((STORED / "out.jsonl").read_bytes()))
    for dump in STORED.glob("*.sql"):
        with closing(sqlite3.connect(tmp_path / f"{dump.stem}.sqlite")) as database:
            database.executescript(dump.read_text(encoding="utf-8"))


def prices(rows):
    return {row["url"].rpartition("/")[2]: float(row["price"]) for row in rows}


def rows_in(path):
    if path.suffix == ".sqlite":
        with closing(sqlite3.connect(path)) as database:
            database.row_factory = sqlite3.Row
            return [dict(row) for row in database.execute("SELECT * FROM records")]
    text = (gzip.decompress if path.suffix == ".gz" else bytes)(path.read_bytes()).decode("utf-8-sig")
    return list(csv.DictReader(text.splitlines())) if path.suffix == ".csv" else json_lines(text)


def keys(row, above=""):
    """Each key's path, down to a field's provenance."""
    inner = {name: value for name, value in row.items() if name in ("record", "_meta", "fields", "price")}
    nested = (keys(value, f"{above}{name}.") for name, value in inner.items() if isinstance(value, dict))
    return {above + name for name in row if above != "_meta.fields."}.union(*nested)


FIRST = prices(json_lines(STORED / "out.jsonl"))
ALL = FIRST | {"small-engines": 9.95}


def test_a_map_and_its_fingerprints_lose_nothing():
    loaded = load_map(MAP)
    assert json.loads(dump_map(loaded)) == json.loads(MAP.read_bytes())
    assert json.loads(dump_fingerprints(loaded)) == json.loads(
        MAP.with_suffix(".fingerprints.json").read_bytes()
    )


@pytest.mark.parametrize("maps", ["maps", "flat"])
def test_a_map_reads_its_pages(cascade, maps):
    records = json_lines(cascade(*REPLAY, "--maps", maps).stdout)
    assert prices(records) == ALL and {each["source"] for each in records} == {"map"}
    assert all(each["extra"].get("publisher") for each in records) == (maps == "maps")


def test_fingerprints_heal_their_map(cascade):
    pages = sorted((SAMPLES / "inkwell-redesigned").glob("*.html"))[:3]
    assert "price: relocated by fingerprint" in cascade("heal", *pages, "--llm=never").stdout


def test_records_and_rejects_keep_their_keys(cascade, tmp_path):
    cascade(*REPLAY, "-o", "new.jsonl")
    for name in ("jsonl", "rejects.jsonl"):
        today = {row["url"]: row for row in json_lines(tmp_path / f"new.{name}")}
        for row in json_lines(STORED / f"out.{name}"):
            assert keys(row) <= keys(today[row["url"]])
            assert row.get("status") == today[row["url"]].get("status")


@pytest.mark.parametrize("name", OUTPUTS)
def test_a_crawl_is_resumed(cascade, tmp_path, name):
    before = rows_in(tmp_path / name)
    said = cascade(*REPLAY, "-o", name, "--resume").stderr
    after = rows_in(tmp_path / name)
    assert [{name: row[name] for name in before[0]} for row in after[:-1]] == before
    assert prices(after) == ALL and "4 inputs had been done before" in said
    rejects = json_lines(tmp_path / "out.rejects.jsonl")
    assert sorted(each["status"] for each in rejects) == ["disallowed", "gone", "review"]


@pytest.mark.parametrize("name", OUTPUTS)
def test_diff_reads_every_row(cascade, tmp_path, name):
    dearer = (row | {"price": row["price"] + 1} for row in json_lines(STORED / "out.jsonl"))
    (tmp_path / "new.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in dearer))
    done = cascade("diff", name, "new.jsonl", "--json", "--new-rejects", "out.rejects.jsonl")
    assert prices(each | {"price": each["old"]} for each in json_lines(done.stdout)) == FIRST


def test_a_database_takes_another_run(cascade, tmp_path):
    cascade(*REPLAY, "-o", "out.sqlite")
    with closing(sqlite3.connect(tmp_path / "out.sqlite")) as database:
        history = database.execute("SELECT run, count(*) FROM price_history GROUP BY run").fetchall()
        assert history == [(1, 2), (2, 3)]
        assert database.execute("SELECT count(*) FROM products WHERE run = 2").fetchone() == (3,)


@pytest.mark.parametrize("name", OUTPUTS)
def test_export_reads_every_row(cascade, tmp_path, name):
    cascade("export", name, "-o", "flat.csv")
    rows = rows_in(tmp_path / "flat.csv")
    assert prices(rows) == FIRST and {(row["kind"], row["publisher"]) for row in rows} == {
        ("product", "Gannet Press")
    }


def test_a_database_of_version_1_is_migrated_whole(cascade, tmp_path):
    variant = {"sku": "IW-1", "gtin": None, "options": {"Format": "Paperback"}, "price": 9.5}
    with closing(sqlite3.connect(tmp_path / "out.sqlite")) as database, database:
        database.execute("UPDATE records SET variants = ? WHERE price = 14.25", [json.dumps([variant])])
        database.execute("CREATE VIEW mine AS SELECT url FROM products")
    before = rows_in(tmp_path / "out.sqlite")
    cascade(*REPLAY, "-o", "out.sqlite")
    added = {"tax_included": None, "kind": "product", "input": None, "found_on": None}
    assert [list(row.items()) for row in rows_in(tmp_path / "out.sqlite")[:2]] == [
        list((row | added).items()) for row in before
    ]
    with closing(sqlite3.connect(tmp_path / "out.sqlite")) as database:
        assert database.execute("PRAGMA user_version").fetchall() == [(3,)]
        assert database.execute("SELECT run, sku, price FROM variants").fetchall() == [(1, "IW-1", 9.5)]
        kept = database.execute("SELECT url, status FROM rejects WHERE run = 1")
        assert set(kept) == {(row["url"], row["status"]) for row in json_lines(STORED / "out.rejects.jsonl")}
        assert database.execute("SELECT count(*) FROM mine JOIN current_products USING (url)").fetchone() == (
            3,
        )


def test_a_table_of_the_users_stops_the_migration_and_loses_nothing(cascade, tmp_path):
    with closing(sqlite3.connect(tmp_path / "out.sqlite")) as database:
        database.execute("CREATE TABLE variants (mine)")
    before = (tmp_path / "out.sqlite").read_bytes()
    assert "Rename yours" in cascade(*REPLAY, "-o", "out.sqlite", status=2).stderr
    assert (tmp_path / "out.sqlite").read_bytes() == before


def test_new_columns_come_after_the_released_ones(cascade, tmp_path):
    cascade(*REPLAY, "-o", "new.csv")
    released, today = (list(rows_in(tmp_path / name)[0]) for name in ("out.csv", "new.csv"))
    assert today == [*released, "tax_included", "kind", "input", "found_on"]


def test_a_page_store_is_revalidated(cascade, serve):
    proxy = serve(lambda asked: Reply(b"", 304) if asked.headers["If-None-Match"] else None)
    options = ("--frozen", "--store=.", "--delay=0", "--proxy", proxy.url)
    done = cascade("crawl", "-", *options, stdin="http://inkwell.example/small-engines")
    assert prices(json_lines(done.stdout)).items() < ALL.items()


def test_a_database_of_version_2_is_migrated_whole(cascade, tmp_path):
    cascade(*REPLAY, "-o", "out.sqlite")
    with closing(sqlite3.connect(tmp_path / "out.sqlite")) as database:
        database.executescript(
            """DROP VIEW current_products; DROP TABLE delisted; ALTER TABLE runs DROP COLUMN partial;
            CREATE VIEW current_products AS SELECT * FROM products; PRAGMA user_version = 2"""
        )
    before = rows_in(tmp_path / "out.sqlite")
    assert "Changes: none" in cascade("diff", "out.sqlite", "out.sqlite").stderr
    cascade(*REPLAY, "-o", "out.sqlite")
    assert rows_in(tmp_path / "out.sqlite")[: len(before)] == before
    with closing(sqlite3.connect(tmp_path / "out.sqlite")) as database:
        assert database.execute("SELECT run, partial FROM runs").fetchall() == [(1, 0), (2, 0), (3, 0)]
        assert database.execute("SELECT count(*) FROM current_products").fetchone() == (3,)
