"""A crawl that repairs custom and lesser fields and templates of other kinds, within a limit of CPU time."""

import json
import logging
from collections import defaultdict

from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.page import Document
from cascade_cli.crawl.workers import Workers
from cascade_cli.engine import mender
from cascade_cli.engine.settings import Settings
from cascade_cli.engine.store import MemoryStore
from cascade_cli.engine.waiting import Need
from tests.engine.bookshop import AUTHORS, HOST, book, map_files, templates
from tests.files import json_lines

FILM = """<title>Film {n} - Reel</title><nav><a href="/">Reel</a></nav><main><{h}>Film {n}</{h}><p>Now showing</p>
<p>A film by <b class="{by}">{who}</b></p><p>Tickets at the door</p><p>Shot in <i class="{on}">19{n}</i></p></main>"""


def listed(folder, pages, host=HOST):
    with (folder / "pages.jsonl").open("w", encoding="utf-8") as lines:
        for n, html in pages.items():
            (folder / f"{n}.html").write_text(html, encoding="utf-8")
            print(json.dumps({"url": f"https://{host}/p/{n}", "file": f"{n}.html"}), file=lines)
    return "pages.jsonl"


def crawl(cascade, folder, pages):
    cascade("crawl", listed(folder, pages), "-o", "out.jsonl", "--llm", "never")
    return {int(row["url"].rpartition("/")[2]): row for row in json_lines(folder / "out.jsonl")}


def test_a_custom_and_a_lesser_field_are_repaired_though_the_price_still_fits(cascade, tmp_path, learned):
    pages = {n: book(n).replace('"author"', '"writer"').replace('"stock"', '"level"') for n in range(1, 9)}
    pages = {n: html.replace('"byline"', '"credit"') for n, html in pages.items()}
    records = crawl(cascade, tmp_path, pages)
    assert {n: row["extra"]["author"] for n, row in records.items()} == {n: AUTHORS[n % 5] for n in pages}
    assert {row["_meta"]["fields"]["availability"]["source"] for row in records.values()} == {"map"}
    assert len(templates(tmp_path)) == 2


def test_a_custom_field_that_some_products_lack_is_not_repaired(cascade, tmp_path, learned):
    before, byline = map_files(tmp_path), '<p class="byline">by <span class="author">{}</span></p>'
    pages = {n: book(n).replace(byline.format(AUTHORS[n % 5]), "") for n in range(1, 7)} | {7: book(7)}
    authors = {n: row["extra"]["author"] for n, row in crawl(cascade, tmp_path, pages).items()}
    assert (authors, map_files(tmp_path)) == (dict.fromkeys(range(1, 7)) | {7: AUTHORS[2]}, before)


def films(numbers, h="h1", by="director", on="year"):
    return {n: FILM.format(n=n, who=AUTHORS[n % 5], h=h, by=by, on=on) for n in numbers}


def test_a_template_of_another_kind_is_repaired_and_an_index_stays_a_reject(cascade, tmp_path):
    fields = (
        "--field",
        "director",
        "--field",
        "year",
        "--expect",
        "director=Bo Marsh",
        "--expect",
        "year=1911",
    )
    cascade(
        "genmap",
        "--pages",
        listed(tmp_path, films((11, 12, 13))),
        "--kind",
        "film",
        "--llm",
        "never",
        *fields,
    )
    pages = films(range(31, 35), h="h2", by="b1", on="b2")
    indexes = {n: f"<title>Films</title><h3>Page {n}</h3><a href=/p/1>Film 1</a>" for n in range(41, 45)}
    records = crawl(cascade, tmp_path, pages | indexes)
    assert {n: (row["name"], row["extra"]) for n, row in records.items()} == {
        n: (f"Film {n}", {"director": AUTHORS[n % 5], "year": f"19{n}"}) for n in pages
    }


def test_learning_that_runs_out_of_time_costs_only_the_map(monkeypatch, caplog):
    monkeypatch.setattr(mender, "CPU_SECONDS", 0.01)
    monkeypatch.setattr("cascade_cli.crawl.workers.WALL_FACTOR", 10_000)
    documents = [Document(url := f"https://{HOST}/p/{n}", book(n).encode(), url) for n in (1, 2, 3)]
    store = MemoryStore()
    with Workers(1, Thresholds()) as workers, caplog.at_level(logging.WARNING):
        mending = mender.Mender(Settings(), store, defaultdict(mender.HostWork), workers.submit)
        assert not mending.mend(Need(HOST), documents)
    assert "took over 0.01 s of CPU time" in caplog.text
    assert store.get(HOST) is None
