import csv
import gzip
import json
import sqlite3
from contextlib import closing

import pytest

from cascade_cli.crawl.outputs.text import json_line
from tests.crawl.shop import product_page, saved_list
from tests.files import json_lines


def query(path, sql):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(sql).fetchall()


def test_csv_opens_in_a_spreadsheet_and_runs_no_formula(cascade, tmp_path):
    listed = saved_list(tmp_path, 3)
    (tmp_path / "1.html").write_text(product_page(1, "=SUM(A1)"))
    (tmp_path / "2.html").write_text(product_page(2, 'Poêle, 12" wide'), encoding="utf-8")
    cascade("crawl", listed, "-o", "out.csv", "--frozen")
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbfurl,name,price,currency,")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = {row["price"]: (row["name"], row["gtin"]) for row in csv.DictReader(file)}
    assert rows == {"1.5": ("'=SUM(A1)", ""), "2.5": ('Poêle, 12" wide', ""), "3.5": ("Pan 3", "")}

    cascade("crawl", listed, "-o", "out.jsonl.gz", "--frozen")
    records = json_lines(gzip.decompress((tmp_path / "out.jsonl.gz").read_bytes()).decode())
    assert sorted(record["name"] for record in records) == ["=SUM(A1)", "Pan 3", 'Poêle, 12" wide']
    assert cascade("diff", "out.csv", "out.jsonl.gz").stdout == ""


def test_sqlite_keeps_a_price_history(cascade, tmp_path):
    listed, database = saved_list(tmp_path, 2), tmp_path / "prices.sqlite"
    cascade("crawl", listed, "-o", database, "--frozen")
    (tmp_path / "1.html").write_text(product_page(7, "Pan 1"))
    cascade("crawl", listed, "-o", database, "--frozen")
    history = query(database, "SELECT run, price FROM price_history WHERE url LIKE '%/1'")
    assert history == [(1, 1.5), (2, 7.5)]
    assert query(database, "SELECT run, price FROM products ORDER BY url") == [(2, 7.5), (2, 2.5)]
    [change] = json_lines(cascade("diff", f"{database}@-1", database, "--json").stdout)
    assert (change["change"], change["old"], change["new"]) == ("price", 1.5, 7.5)
    assert "no run -2" in cascade("diff", f"{database}@-2", database, status=2).stderr

    query(database, "PRAGMA user_version = 99")
    assert "later release" in cascade("crawl", listed, "-o", database, status=2).stderr


def test_another_programs_database_is_left_alone(cascade, tmp_path):
    query(tmp_path / "app.db", "CREATE TABLE records (x)")
    before = (tmp_path / "app.db").read_bytes()
    assert "another program" in cascade("crawl", saved_list(tmp_path, 1), "-o", "app.db", status=2).stderr
    assert (tmp_path / "app.db").read_bytes() == before


@pytest.mark.parametrize("text", ["\x1b[2J", "\x9b2J", "a\u2028b", "\ud83d"])
def test_a_json_line_is_one_line_that_a_terminal_does_not_obey(text):
    line = json_line({"name": text})
    assert line[:-1].isprintable()
    assert json.loads(line) == {"name": text}
