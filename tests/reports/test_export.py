import csv
import json
import os
import signal
import subprocess
import sys
import time
from decimal import Decimal

import pytest
from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from cascade_cli.core.errors import CascadeError
from cascade_cli.core.record import Meta, Record, Variant
from cascade_cli.crawl.outputs import sink_for
from cascade_cli.reports.export import formats
from cascade_cli.reports.feeds import Feed

MARKUP = "<r></r></is><f>1+1</f><is><r></r>"
SIZES = (
    Variant("0071", "00012345678905", {"Size": "S"}, Decimal("0.07"), Decimal(5), "in_stock"),
    Variant(options={"Size": "L"}),
)
RECORDS = [
    {
        **{
            "name": "=1+1",
            "price": Decimal("1299.10"),
            "sku": "007",
            "gtin": "0012345678905",
            "variants": SIZES,
        },
        **{"extra": {"=by": ["Ida", "Jon"]}, "input": {"sku": "0042", "cost": "9.90"}, "tax_included": True},
    },
    {"name": MARKUP, "price": Decimal("1.255"), "brand": "{=A1}", "extra": {"late": "x"}, "stock_count": 3},
]


def write(path, records=RECORDS):
    sink = sink_for(path, None)
    sink.check()
    sink.open(resume=False)
    common = {"source": "json-ld", "confidence": 0.99}
    sink.write(
        [
            Record(url=f"https://a.example/{n}", meta=Meta(line=n), **common, **values).to_dict()
            for n, values in enumerate(records, 1)
        ]
    )
    sink.close()
    return path


def csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def cells(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


@pytest.mark.parametrize("name", ["out.jsonl", "out.jsonl.gz", "out.csv", "out.sqlite"])
def test_every_output_gives_the_same_rows(cascade, tmp_path, name):
    cascade("export", write(tmp_path / name), "-o", "flat.csv", "--variants")
    rows = csv_rows(tmp_path / "flat.csv")
    assert cells(rows, "name", "options", "price", "sku", "gtin", "product_sku", "tax_included") == [
        ("'=1+1", "Size: S", "0.07", "0071", "00012345678905", "007", "true"),
        ("'=1+1", "Size: L", "", "", "", "007", "true"),
        (MARKUP, "", "1.255", "", "", "", ""),
    ]
    assert cells(rows, "'=by", "late", "input_sku", "cost")[1:] == [
        ("Ida; Jon", "", "0042", "9.90"),
        ("", "x", "", ""),
    ]


def test_xlsx_has_numbers_and_text_and_no_formula(cascade, tmp_path):
    cascade("export", write(tmp_path / "out.jsonl"), "-o", "flat.xlsx")
    sheet = load_workbook(tmp_path / "flat.xlsx").active
    header, *values = sheet.values
    assert cells(
        [dict(zip(header, row, strict=True)) for row in values], "name", "price", "sku", "gtin", "brand"
    ) == [
        ("=1+1", 1299.1, "007", "0012345678905", None),
        (MARKUP, 1.255, None, None, "{=A1}"),
    ]
    assert "f" not in {cell.data_type for row in sheet for cell in row}
    assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("A2", sheet.dimensions)
    assert sheet.column_dimensions["A"].width > len("https://a.example/1")


def test_parquet_has_exact_prices(cascade, tmp_path):
    parquet = pytest.importorskip("pyarrow.parquet", reason="needs the extra `parquet`")
    cascade("export", write(tmp_path / "out.csv"), "-o", "flat.parquet")
    assert cells(
        parquet.read_table(tmp_path / "flat.parquet").to_pylist(), "price", "sku", "stock_count"
    ) == [
        (Decimal("1299.10"), "007", None),
        (Decimal("1.255"), None, 3),
    ]


def test_other_kinds_of_record_have_only_their_own_columns(cascade, tmp_path):
    job = {"name": "Welder", "kind": "job", "extra": {"company": "Acme", "category": "Trades"}}
    cascade("export", write(tmp_path / "jobs.jsonl", [job]), "-o", "flat.csv")
    [row] = csv_rows(tmp_path / "flat.csv")
    assert list(row) == ["url", "name", "company", "category", "kind", "source", "confidence"]


def test_variants_that_a_csv_had_to_cut_are_a_warning(cascade, tmp_path):
    feed = write(tmp_path / "out.csv", [{"name": "Bolt", "variants": SIZES * 200}])
    assert "Crawl to .jsonl" in cascade("export", feed, "-o", "flat.csv", "--variants").stderr
    assert cells(csv_rows(tmp_path / "flat.csv"), "name") == [("Bolt",)]


def test_more_rows_than_excel_holds_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "EXCEL_ROWS", 2)
    feed = Feed(write(tmp_path / "out.jsonl"))
    assert formats.export(feed, tmp_path / "fits.xlsx", by_variant=False) == 2
    with pytest.raises(CascadeError, match="limit is 3 rows"):
        formats.export(feed, tmp_path / "over.xlsx", by_variant=True)
    assert not (tmp_path / "over.xlsx").exists()


@pytest.mark.parametrize(
    ("feed", "out", "message"),
    [
        ("out.jsonl", "old.xls", ".csv, .xlsx, .parquet"),
        ("old.csv", "old.csv", "the feed"),
        ("rejects.jsonl", "old.csv", "holds rejects"),
        ("torn.jsonl", "old.csv", "line 3"),
        ("missing.jsonl", "old.csv", "missing.jsonl"),
    ],
)
def test_a_refusal_leaves_the_old_export(cascade, tmp_path, feed, out, message):
    (tmp_path / "torn.jsonl").write_text(write(tmp_path / "out.jsonl").read_text() + '{"url": "h')
    (tmp_path / "rejects.jsonl").write_text(json.dumps({"url": "x", "status": "gone"}))
    (tmp_path / out).write_text("yesterday")
    assert message in cascade("export", feed, "-o", out, status=2).stderr
    assert (tmp_path / out).read_text() == "yesterday"


@pytest.mark.parametrize("name", ["out.jsonl", "out.jsonl.gz", "out.csv", "out.sqlite"])
def test_too_many_records_are_refused_before_any_is_read(tmp_path, monkeypatch, name):
    monkeypatch.setattr(formats, "EXCEL_ROWS", 2)
    monkeypatch.delattr(Feed, "rows")
    with pytest.raises(CascadeError, match="does not fit in Excel"):
        formats.export(Feed(write(tmp_path / name, RECORDS * 2)), tmp_path / "over.xlsx", by_variant=False)


@pytest.mark.parametrize("out", ["flat.csv", "flat.xlsx"])
def test_any_text_comes_back_in_its_own_cell(cascade, tmp_path, out):
    names = ['a, "b"', " pad ", "A & <b>", "ünï\xa0文", "-1", "two\nlines", "Pan", None] * 60
    records = [
        {"name": name, "price": Decimal(n), "extra": {"n": n % 2 == 0}} for n, name in enumerate(names)
    ]
    cascade("export", write(tmp_path / "out.jsonl", records), "-o", out)
    if out == "flat.csv":
        changed = {"-1": "'-1", "two\nlines": "two lines", None: ""}
        expected = [
            (changed.get(name, name), str(n), str(n % 2 == 0).lower()) for n, name in enumerate(names)
        ]
        assert cells(csv_rows(tmp_path / out), "name", "price", "n") == expected
    else:
        header, *values = load_workbook(tmp_path / out).active.values
        rows = [dict(zip(header, row, strict=True)) for row in values]
        assert cells(rows, "name", "price", "n") == [(name, n, n % 2 == 0) for n, name in enumerate(names)]


def test_an_unfinished_run_is_a_warning(cascade, tmp_path):
    assert "warning" not in cascade("export", write(tmp_path / "out.jsonl"), "-o", "flat.csv").stderr
    (tmp_path / "out.jsonl.partial").touch()
    assert "--resume" in cascade("export", "out.jsonl", "-o", "flat.csv", "-q").stderr
    assert len(csv_rows(tmp_path / "flat.csv")) == 2


@pytest.mark.skipif(os.name != "posix", reason="needs SIGTERM")
def test_a_terminated_export_leaves_nothing(tmp_path):
    (tmp_path / "big.jsonl").write_bytes(write(tmp_path / "out.jsonl").read_bytes() * 20_000)
    (folder := tmp_path / "exports").mkdir()
    command = [sys.executable, "-m", "cascade_cli", "export", "big.jsonl", "-o", "exports/flat.xlsx"]
    with subprocess.Popen(command, cwd=tmp_path) as export:
        while not any(folder.glob(".export.*")) and export.poll() is None:
            time.sleep(0.005)
        export.terminate()
    assert (export.returncode, list(folder.iterdir())) == (-signal.SIGTERM, [])


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")  # noqa: PTH110
def test_a_full_disk_is_named_with_the_next_step(cascade):
    said = cascade("crawl", "-", "--summary", "/dev/full", status=2).stderr
    assert "/dev/full: No space left on device. Free some space in /dev" in said


def test_a_workbook_escapes_what_xml_cannot_hold(cascade, tmp_path):
    records = [{"name": "a\x00b", "brand": "_x0041_", "sku": "\uffff"}]
    cascade("export", write(tmp_path / "out.jsonl", records), "-o", "flat.xlsx")
    header, row = load_workbook(tmp_path / "flat.xlsx").active.values
    assert [unescape(row[header.index(name)]) for name in records[0]] == list(records[0].values())
