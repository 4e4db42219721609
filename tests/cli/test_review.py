import json
import os
import subprocess
import sys

import pytest

from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.page import Document
from cascade_cli.core.pipeline import Analysis
from cascade_cli.engine import review
from cascade_cli.engine.store import MemoryStore
from tests.core.platforms.test_opencart import page as opencart_page
from tests.crawl.shop import product_page, unclear_page, write_list
from tests.files import json_lines

QUICK = ("--frozen", "--delay=0")


def unpriced_page(n, price='<p class="price"></p>'):
    """It sells, and its price is left for a script to draw."""
    return (
        f"<main><h1>Vase {n}</h1>{price}<p>In stock</p><button>Add to cart</button></main><script></script>"
    )


class Shop:
    def __init__(self, cascade, serve, folder, pages):
        self.cascade, self.folder, self.pages, self.server = cascade, folder, pages, serve(pages)
        self.map = folder / "maps" / f"{self.server.host}.json"

    def crawl(self, *options):
        """Each path's price or status."""
        listed = write_list(self.folder, [self.server.url + path for path in self.pages])
        self.cascade("crawl", listed, "-o", "out.jsonl", *(options or QUICK), status=None)
        rows = [*json_lines(self.folder / "out.jsonl"), *json_lines(self.folder / "out.rejects.jsonl")]
        return {row["url"].removeprefix(self.server.url): row.get("status") or row["price"] for row in rows}

    def review(self, *options, **how):
        return self.cascade("review", "out.rejects.jsonl", "--delay=0", *options, **how)

    def answer(self, *rows, status=0, options=()):
        lines = ["URL;Price", *(f"{self.server.url}{path};{text}" for path, text in rows)]
        return self.review(
            "--answers", write_list(self.folder, lines, "answers.csv"), *options, status=status
        )


@pytest.fixture
def shop_of(cascade, serve, tmp_path):
    return lambda pages: Shop(cascade, serve, tmp_path, pages)


@pytest.fixture
def jars(shop_of):
    shop = shop_of({f"/{n}": unclear_page(n) for n in (11, 12, 13)})
    assert set(shop.crawl().values()) == {"review"}
    return shop


def test_one_answer_settles_a_shop_and_becomes_a_label(cascade, jars):
    done = jars.answer(("/12", "12,9"), ("/13", "13.90"), options=("--truth", "truth.jsonl"))
    assert (
        "11.90 EUR" in done.stdout and done.stdout.count("Saved in") == 1 and "3 pages settled" in done.stderr
    )
    jars.pages["/14"] = unclear_page(14)
    assert jars.crawl() == jars.crawl("--delay=0") == {"/11": 11.9, "/12": 12.9, "/13": 13.9, "/14": 14.9}
    jars.pages.clear()
    assert "2 right and 0 wrong" in cascade("eval", "truth.jsonl").stdout


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_in_a_terminal_a_wrong_answer_is_asked_again(jars, tmp_path):
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "cascade_cli", "review", "out.rejects.jsonl", "--delay=0"]
    with subprocess.Popen(
        command, cwd=tmp_path, stdin=theirs, stdout=subprocess.PIPE, stderr=theirs
    ) as process:
        os.write(ours, b"77.77\n2\n")
        screen = process.communicate(timeout=90)[0].decode()
    said = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    assert process.returncode == 0 and "Nothing is changed" in said and said.count("price?") == 2
    assert "3 pages held alike" in screen and "Why: price" in screen
    second = next(line for line in screen.splitlines() if line.strip().startswith("2)"))
    assert "Stoneware" in second and float(second.split()[1]) in jars.crawl().values()


def test_an_answer_that_cannot_be_carried_changes_nothing(jars):
    assert "does not show it" in jars.answer(("/11", "99.99"), status=1).stderr
    assert "no `review` reject" in jars.answer(("/99", "9.99"), status=1).stderr
    jars.review(stdin="skip\n")
    assert "give --answers FILE" in jars.review(status=2).stderr
    assert not jars.map.exists()
    assert "both it and the answer for" in jars.answer(("/11", "11.10"), ("/12", "12.90"), status=1).stderr
    assert jars.crawl() == jars.crawl("--delay=0") == {"/11": 11.1, "/12": "review", "/13": 13.1}
    jars.answer(("/12", "12.10"))
    assert jars.crawl() == {"/11": 11.1, "/12": 12.1, "/13": 13.1}


def test_another_pages_answer_gives_no_other_price_to_a_page_whose_answer_was_refused(jars):
    jars.answer(("/12", "60.60"), ("/11", "11.90"), status=1)
    assert jars.crawl() == {"/11": 11.9, "/12": "review", "/13": 13.9}


def test_a_candidate_that_was_worked_out_is_accepted_until_it_changes(shop_of):
    pan, cup = opencart_page(["Small (+$14.00)"], 98), unclear_page(11)
    shop = shop_of({"/pan": pan, "/cup": cup})
    assert set(shop.crawl().values()) == {"review"}
    assert "this page alone" in shop.answer(("/pan", "134")).stdout
    assert shop.crawl()["/pan"] == 134
    shop.pages["/pan"] = pan.replace("$14.00", "$16.00")
    assert shop.crawl()["/pan"] == "review"


def test_no_price_does_not_reach_pages_that_show_other_amounts(jars):
    jars.answer(("/11", "no price"))
    assert jars.crawl() == {"/11": None, "/12": "review", "/13": "review"}


def test_a_marked_amount_is_delivered_once_a_person_accepts_it(jars):
    jars.answer(("/11", "11.90"))
    jars.pages |= {f"/{n}": unclear_page(n).replace(".90", ".90/month") for n in (12, 13)}
    assert jars.crawl() == {"/11": 11.9, "/12": "review", "/13": "review"}
    jars.answer(("/12", "12.90"))
    assert jars.crawl() == {"/11": 11.9, "/12": 12.9, "/13": 13.9}


def test_answers_for_single_pages_read_each_page_a_fixed_number_of_times(monkeypatch):
    read, extract_page = [], review.extract_page
    monkeypatch.setattr(
        review, "extract_page", lambda page, *more: read.append(page) or extract_page(page, *more)
    )
    urls = [f"https://jars.example/{n}" for n in range(11, 51)]
    pages = [Analysis(Document(url, unclear_page(url[-2:]).encode(), url)) for url in urls]
    job = review.Review("jars.example", pages, [], MemoryStore(), Thresholds())
    for page in pages:
        job.settle(page, review.Answer(dismissal="no_price", alike=False))
    assert not job.questions() and len(read) <= 3 * len(pages)


def test_no_price_and_not_a_product_stick_until_the_page_changes(shop_of):
    shop = shop_of(
        {"/1": unpriced_page(1), "/2": unpriced_page(2), "/3": unclear_page(3), "/4": unclear_page(4)}
    )
    assert set(shop.crawl().values()) == {"review"}
    shop.answer(("/1", "No price"), ("/3", "not a product, here"))
    assert json.loads(shop.map.read_text())["format"] == 2
    assert shop.crawl() == {"/1": None, "/2": None, "/3": "not_product", "/4": "review"}
    shop.answer(("/4", "4.90"))
    shop.pages |= {"/1": unpriced_page(1, '<p class="price b">€25.00</p>'), "/5": unpriced_page(5)}
    assert shop.crawl("--delay=0") == {"/1": 25, "/2": None, "/3": "not_product", "/4": 4.9, "/5": None}


def test_pages_that_were_records_stay_as_they_were(shop_of):
    plain = '<main><h1>Cup {0}</h1><p class="cost">Price: €{0}.00</p><button>Add to cart</button></main>'
    shop = shop_of(
        {"/1": unclear_page(1), "/5": plain.format(5), "/6": plain.format(6), "/7": product_page(7)}
    )
    before = shop.crawl()
    assert before == {"/1": "review", "/5": 5, "/6": 6, "/7": 7.5}
    shop.answer(("/1", "1.90"))
    assert shop.crawl() == before | {"/1": 1.9}


def test_an_answer_confirms_a_models_locator(jars):
    jars.map.parent.mkdir()
    jars.map.write_text(json.dumps({"name": "h1", "price": ".b", "unverified": ["price"]}))
    assert set(jars.crawl().values()) == {"review"}
    jars.review(stdin="1\n")
    assert jars.crawl() == {"/11": 11.9, "/12": 12.9, "/13": 13.9}


def test_stored_pages_need_no_request(jars):
    jars.crawl(*QUICK, "--store=store")
    jars.server.log.clear()
    jars.answer(("/11", "€11.90"), options=["--store=store"])
    assert jars.map.exists() and not jars.server.log


def test_saved_pages_are_found_from_a_database(cascade, serve, tmp_path):
    server = serve({})
    (tmp_path / "saved").mkdir()
    for n in (1, 2):
        (tmp_path / "saved" / f"{n}.html").write_text(unclear_page(n), encoding="utf-8")
    rows = (json.dumps({"url": f"{server.url}/{n}", "file": f"{n}.html"}) for n in (1, 2))
    crawl = ("crawl", write_list(tmp_path, rows, "saved/list.jsonl"), "--frozen")
    cascade(*crawl, "-o", "prices.sqlite", status=1)
    write_list(tmp_path, ["url,prise", f"{server.url}/1,1.90"], "answers.csv")
    assert (
        "Did you mean price" in cascade("review", "prices.sqlite", "--answers=answers.csv", status=2).stderr
    )
    write_list(
        tmp_path, ["Note,url,price", f"checked,{server.url}/1,1.90", f",{server.url}/2,"], "answers.csv"
    )
    assert "Note is no field" in cascade("review", "prices.sqlite", "--answers=answers.csv").stderr
    assert sorted(row["price"] for row in json_lines(cascade(*crawl).stdout)) == [1.9, 2.9] and not server.log
