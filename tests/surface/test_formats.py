"""`stored/` has a folder of what each release really wrote for the sample shops. Every later one must open it whole.

Never change those files. `out.*` are of a crawl that stopped before the list's last line: an output and its rejects
are all the state that --resume has. The page store has every page, so no test needs a network. `saved.jsonl` is a
crawl of `saved.csv`, and `rows.jsonl` a catalogue that stopped at its --limit. Databases are kept as SQL.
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
from cascade_cli.core.maps.files import FORMAT, dump_fingerprints, dump_map
from cascade_cli.crawl.outputs.database import VERSION
from tests.files import SAMPLES, json_lines
from tests.loopback import Reply

STORED = Path(__file__).with_name("stored")
RELEASES = ["0.1", "0.2", "0.3"]
REPLAY = ("crawl", "urls.txt", "--frozen", "--store=.", "--offline")
each_release = pytest.mark.parametrize("release", RELEASES)


@pytest.fixture
def release():
    return "0.1-early"


@pytest.fixture(autouse=True)
def stored(tmp_path, release):
    shutil.copytree(STORED / release, tmp_path, dirs_exist_ok=True)
    (tmp_path / "out.jsonl.gz").write_bytes(gzip.compress((tmp_path / "out.jsonl").read_bytes()))
    for dump in tmp_path.glob("*.sql"):
        with closing(sqlite3.connect(dump.with_suffix(".sqlite"))) as database:
            database.executescript(dump.read_text(encoding="utf-8"))
    return STORED / release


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
    """Each key's path, down to a price's provenance or a host's counts."""
    followed = ("record", "_meta", "fields", "price", "hosts", "null_rates")
    inner = {name: value for name, value in row.items() if name in followed or above == "hosts."}
    nested = (keys(value, f"{above}{name}.") for name, value in inner.items() if isinstance(value, dict))
    return {above + name for name in row if not above.endswith("_meta.fields.")}.union(*nested)


def query(path, statement):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(statement).fetchall()


def read_json(path):
    return json.loads(path.read_bytes())


def all_prices(stored):
    """A page that no longer fits a learned locator was held before 0.3, and is now read as with no map."""
    return prices(json_lines(stored / "out.jsonl")) | {"small-engines": 9.95, "maps-of-nowhere": 18.4}


def test_every_version_of_every_format_has_an_example():
    files = {True: set(), False: set()}
    for path in STORED.glob("*/maps/*.json"):
        files["fingerprints" in path.name].add(read_json(path)["format"])
    assert files[True] == files[False] == set(range(1, FORMAT + 1))
    pragmas = {path.read_text(encoding="utf-8").splitlines()[1] for path in STORED.glob("*/out.sql")}
    assert pragmas == {f"PRAGMA user_version = {version};" for version in range(1, VERSION + 1)}


@pytest.mark.parametrize(
    "path", sorted(STORED.glob("*/maps/*.example.json")), ids=lambda path: path.parts[-3] + path.stem
)
def test_a_map_and_its_fingerprints_lose_nothing(path):
    loaded = load_map(path)
    assert json.loads(dump_map(loaded)) == read_json(path)
    assert json.loads(dump_fingerprints(loaded)) == read_json(path.with_suffix(".fingerprints.json"))


def test_a_flat_map_reads_its_pages(cascade, stored):
    records = json_lines(cascade(*REPLAY, "--maps", "flat").stdout)
    assert {each["source"] for each in records} == {"map"}
    assert prices(records) | {"maps-of-nowhere": 18.4} == all_prices(stored)


@pytest.mark.parametrize("release", ["0.1-early", *RELEASES])
def test_fingerprints_heal_their_map(cascade, tmp_path):
    pages = sorted((SAMPLES / "inkwell-redesigned").glob("*.html"))[:3]
    assert "relocated by fingerprint" in cascade("heal", *pages, "--llm=never").stdout
    assert {
        row["source"] for row in json_lines(cascade("crawl", "-", "--frozen", stdin=str(pages[0])).stdout)
    } == {"map"}


@each_release
def test_records_rejects_and_summaries_keep_their_keys(cascade, stored, tmp_path):
    cascade(*REPLAY, "-o", "new.jsonl", "--summary", "new.json")
    today = {
        row["url"]: row for name in ("new.jsonl", "new.rejects.jsonl") for row in json_lines(tmp_path / name)
    }
    for row in [*json_lines(stored / "out.jsonl"), *json_lines(stored / "out.rejects.jsonl")]:
        now = today[row["url"]]
        row = row["record"] if row.get("status") == "review" and "status" not in now else row
        assert keys(row) <= keys(now)
        assert [now.get(name) for name in ("status", "price", "extra")] == [
            row.get(name) for name in ("status", "price", "extra")
        ]
    summary = read_json(tmp_path / "new.json")
    assert keys(read_json(stored / "summary.json")) <= keys(summary) and summary["format"] == 1


@each_release
def test_maps_give_the_values_that_they_gave(cascade, stored, tmp_path):
    shutil.copytree(SAMPLES, tmp_path / "sample_pages")
    cascade("crawl", "saved.csv", "--frozen", "-o", "new.jsonl")
    assert cascade("diff", "saved.jsonl", "new.jsonl").stdout == ""
    assert len(json_lines(tmp_path / "new.jsonl")) == len(json_lines(stored / "saved.jsonl"))


@pytest.mark.parametrize(
    ("release", "name"),
    [
        ("0.1-early", "out.jsonl.gz"),
        *((each, f"out.{kind}") for each in RELEASES for kind in ("jsonl", "csv", "sqlite")),
    ],
)
def test_an_output_is_compared_exported_and_resumed(cascade, stored, tmp_path, name):
    first, before = json_lines(stored / "out.jsonl"), rows_in(tmp_path / name)
    (tmp_path / "new.jsonl").write_text("".join(json.dumps(row | {"price": 99}) + "\n" for row in first))
    changes = json_lines(
        cascade("diff", name, "new.jsonl", "--json", "--new-rejects", "out.rejects.jsonl").stdout
    )
    assert prices(each | {"price": each["old"]} for each in changes) == prices(first)

    cascade("export", name, "-o", "flat.csv")
    rows = rows_in(tmp_path / "flat.csv")
    assert prices(rows) == prices(first)
    assert [row["publisher"] for row in rows] == [row["extra"]["publisher"] or "" for row in first]

    said = cascade(*REPLAY, "-o", name, "--resume").stderr
    after = rows_in(tmp_path / name)
    assert [{name: row[name] for name in before[0]} for row in after[: len(before)]] == before
    assert "inputs had been done before" in said and prices(after)["small-engines"] == 9.95
    assert prices(after).items() <= all_prices(stored).items()
    outcomes = [*after, *json_lines(tmp_path / "out.rejects.jsonl")]
    assert sorted(row["url"] for row in outcomes) == sorted((stored / "urls.txt").read_text().split())


@pytest.mark.parametrize("release", ["0.3"])
def test_a_catalogue_that_was_cut_short_keeps_its_mark_and_its_keys(cascade, stored, tmp_path):
    page = SAMPLES / "crewlist" / "jobs.html"
    cascade("catalog", page, "-o", "all.jsonl", "--summary", "all.json")
    assert keys(read_json(stored / "rows.summary.json")) <= keys(read_json(tmp_path / "all.json"))
    changes = json_lines(cascade("diff", "all.jsonl", "rows.jsonl", "--json", status=None).stdout)
    assert {(each["change"], each["new"]) for each in changes if "change" in each} == {("unread", "gap")}


@each_release
def test_a_database_takes_another_run_and_keeps_the_first(cascade, stored, tmp_path):
    database = tmp_path / "out.sqlite"
    kept = {name: query(database, f"SELECT * FROM {name}") for name in ("price_history", "records")}
    cascade(*REPLAY, "-o", "out.sqlite")
    assert query(database, "PRAGMA user_version") == [(VERSION,)]
    assert query(database, "SELECT run, partial FROM runs") == [(1, 0), (2, 0)]
    for name, rows in kept.items():
        assert [row[: len(rows[0])] for row in query(database, f"SELECT * FROM {name} WHERE run = 1")] == rows
    rejects = {(row["url"], row["status"]) for row in json_lines(stored / "out.rejects.jsonl")}
    assert set(query(database, "SELECT url, status FROM rejects WHERE run = 1")) == rejects
    assert query(database, "SELECT price FROM current_products WHERE url LIKE '%engines'") == [(9.95,)]


def test_a_database_of_version_1_gains_its_variants_and_keeps_the_users_views(cascade, tmp_path):
    variant = {"sku": "IW-1", "gtin": None, "options": {"Format": "Paperback"}, "price": 9.5}
    with closing(sqlite3.connect(path := tmp_path / "out.sqlite")) as database, database:
        database.execute("UPDATE records SET variants = ? WHERE price = 14.25", [json.dumps([variant])])
        database.execute("CREATE VIEW mine AS SELECT url FROM products")
    before = rows_in(path)
    cascade(*REPLAY, "-o", "out.sqlite")
    added = {"tax_included": None, "kind": "product", "input": None, "found_on": None}
    assert [list(row.items()) for row in rows_in(path)[:2]] == [list((row | added).items()) for row in before]
    assert query(path, "SELECT run, sku, price FROM variants") == [(1, "IW-1", 9.5)]
    assert query(path, "SELECT count(*) FROM mine JOIN current_products USING (url)") == [(4,)]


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


@each_release
def test_a_page_store_is_revalidated(cascade, serve):
    proxy = serve(lambda asked: Reply(b"", 304) if asked.headers["If-None-Match"] else None)
    options = ("--frozen", "--store=.", "--delay=0", "--proxy", proxy.url)
    done = cascade("crawl", "-", *options, stdin="http://inkwell.example/small-engines")
    assert prices(json_lines(done.stdout)) == {"small-engines": 9.95}
