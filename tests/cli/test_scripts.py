"""What a script or a coding agent relies on: JSON on standard output, and exit statuses."""

import csv
import io
import json

import pytest

from tests.crawl.shop import product_page, unclear_page
from tests.files import SAMPLES
from tests.loopback import Reply

BOOKS, REDESIGNED = (
    [SAMPLES / shop / f"{name}.html" for name in ("the-salt-road", "small-engines", "winter-bread")]
    for shop in ("inkwell", "inkwell-redesigned")
)


@pytest.fixture
def ask(cascade):
    return lambda *args, **how: json.loads(cascade(*args, "--json", **how).stdout)


def test_a_map_is_drafted_audited_and_healed(ask, tmp_path):
    drafted = ask("genmap", *BOOKS, "--llm=never", "--dry-run")
    (change,), (template,) = drafted["changes"], drafted["templates"]
    assert not change["written"] and not (tmp_path / "maps").exists()
    assert len(set(template["fields"]["price"]["values"])) == 3

    assert ask("genmap", *BOOKS, "--llm=never")["changes"] == [change | {"written": True}]
    assert json.loads((tmp_path / change["path"]).read_text()) == change["map"]
    assert ask("audit", *BOOKS)["findings"] == []

    failed = ask("audit", *REDESIGNED, status=1)
    assert failed["error"]["status"] == "refused" and "price" in {
        each["field"] for each in failed["findings"]
    }
    healed = ask("heal", *REDESIGNED, "--llm=never", "--dry-run")
    (repair,) = (each for each in healed["repairs"] if each["field"] == "price")
    assert repair["old"] == template["fields"]["price"]["locator"] != repair["new"]
    assert json.loads((tmp_path / change["path"]).read_text()) == change["map"]
    assert ask("heal", *REDESIGNED, "--llm=never")["changes"] == [healed["changes"][0] | {"written": True}]


def test_a_script_goes_from_probe_to_a_checked_feed(ask, cascade, serve, tmp_path):
    shop = serve({f"/{n}": unclear_page(n) for n in (11, 12, 13)})
    urls = [shop.url + path for path in shop.routes]
    crawl = ("crawl", "-", "--frozen", "--delay=0", "--min-coverage=1")
    probed = ask("probe", urls[0], "--delay=0")
    assert probed["site"]["robots"]["allowed"] and probed["reject"]["status"] == "review"
    cascade(*crawl, "-o", "out.jsonl", stdin="\n".join(urls), status=1)

    (question,) = ask("review", "out.jsonl", "--delay=0")["questions"]
    assert sorted(question["pages"]) == urls
    value = next(each["value"] for each in question["candidates"] if each["value"].endswith(".90"))
    answer = f"url,{question['field']}\n{question['url']},{value}\n"
    settled = ask("review", "out.jsonl", "--delay=0", "--answers=-", stdin=answer)
    assert settled["questions"] == [] and settled["changes"][0]["written"]

    assert ask("audit", *urls, "--delay=0")["ok"]
    records = cascade(*crawl, stdin="\n".join(urls)).stdout
    table = cascade("export", "-", "-o", "-", stdin=records).stdout
    feed = {row["url"]: row["price"] for row in csv.DictReader(io.StringIO(table))}
    assert feed == dict(zip(urls, ("11.9", "12.9", "13.9"), strict=True))


@pytest.mark.parametrize(
    ("args", "status"),
    [
        (["probe", "{shop}/lost"], "gone"),
        (["genmap", "{shop}/teapot"], "fetch_error"),
        (["probe", "missing.html"], "bad_input"),
        (["heal", BOOKS[0]], "bad_input"),
        (["diff", "a.jsonl", "b.jsonl"], "bad_input"),
        (["audit", "--no-such-option"], "usage"),
    ],
)
def test_a_failure_is_json_too(ask, serve, args, status):
    shop = serve({"/teapot": Reply("", 418)}).url.replace("//", "//me:hush@")
    told = ask(*(str(each).format(shop=shop) for each in args), status=2)
    assert list(told) == ["error"] and told["error"]["status"] == status
    assert told["error"]["reason"] and "hush" not in str(told)


def test_exported_columns_differ_by_more_than_case(cascade, tmp_path):
    (tmp_path / "1.html").write_text(product_page(1))
    (tmp_path / "list.csv").write_text("url,SKU,Price\n1.html,mine,2\n")
    records = cascade("crawl", "list.csv", "--frozen", "--keep=SKU", "--keep=Price").stdout
    (row,) = csv.DictReader(io.StringIO(cascade("export", "-", "-o", "-", stdin=records).stdout))
    assert (row["input_SKU"], row["input_Price"], row["price"]) == ("mine", "2", "1.5")
    assert len({name.lower() for name in row}) == len(row)
