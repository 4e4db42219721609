"""Custom fields with types, lists and lists of objects: each is right, or it is absent."""

import csv
import json
import sqlite3
from contextlib import closing

import jsonschema
import pytest

from cascade_cli import extract
from tests.files import ROOT, SAMPLES, json_lines
from tests.maps.shop import map_path

HOST = "quay.example"
SHOP = sorted((SAMPLES / "copperkin").glob("*.html"))
ASKED = [
    "weight:number",
    "released:date",
    "tags[]",
    "reviews[].author",
    "reviews[].stars:number",
    "reviews[].date:date",
]
FIELDS = [f"--field={each}" for each in ASKED]
JOBS = [
    {
        "name": "Deckhand",
        "firm": "Tide Ltd",
        "pay": "21,000",
        "town": "Oban",
        "day": "04/03/2026",
        "year": 2019,
    },
    {
        "name": "Ferry Cook",
        "firm": "Gull and Sons",
        "pay": "24,500",
        "town": "Wick",
        "day": "25/03/2026",
        "year": 2004,
    },
    {
        "name": "Harbour Pilot",
        "firm": "Skerry Marine",
        "pay": "48,000",
        "town": "Leith",
        "day": "01/02/2026",
        "year": 1998,
    },
    {
        "name": "Net Mender",
        "firm": "Kelp Works",
        "pay": "19,250",
        "town": "Fort William",
        "day": "05/06/2026",
        "year": 2011,
    },
]
LINE = '<p class="meta"><span>{firm}</span> <span>£{pay}</span> <span>{town}</span></p>'


def page(number, markup):
    head = (
        f'<html lang="en"><title>{{name}} - Quay</title><link rel=canonical href="https://{HOST}/{number}">'
    )
    body = f"<nav><a href=/>Quay</a></nav><main><h1>{{name}}</h1>{markup}<p>About the {{name}}.</p></main>"
    return (head + body).format(**JOBS[number])


@pytest.fixture
def learn(cascade, tmp_path):
    """Make a map from three pages. Give a function from the fourth page's markup to its record."""

    def run(markup, *flags, status=0):
        for number in range(3):
            own = markup if isinstance(markup, str) else markup[number]
            (tmp_path / f"{number}.html").write_text(page(number, own), "utf-8")
        done = cascade(
            "genmap", "0.html", "1.html", "2.html", "--kind=job", "--llm=never", *flags, status=status
        )
        run.said = " ".join(done.stderr.split())
        return lambda fourth=markup: extract(page(3, fourth), map=map_path(tmp_path, HOST))

    return run


@pytest.mark.parametrize(
    ("markup", "flags", "value"),
    [
        ("<p>Salary: £{pay} a year</p>", ["--field=salary:number"], 19250),
        ("<p>Salary: £{pay} a year</p>", ["--field=salary:money"], {"amount": 19250, "currency": "GBP"}),
        (LINE, ["--field=salary:number", "--expect=salary=21000"], 19250),
        (LINE, ["--field=salary:money", "--expect=salary=£21,000"], {"amount": 19250, "currency": "GBP"}),
        (
            "<p class=x>{town}, £{pay} for {year} hours</p>",
            ["--field=salary:number", "--expect=salary=21000"],
            19250,
        ),
        ("<p>Posted: {day}</p>", ["--field=posted:date"], "2026-06-05"),
        (
            "<p class=x>On 4 May {year}</p>",
            ["--field=posted:date", "--expect=posted=2019-05-04"],
            "2011-05-04",
        ),
        ("<p class=x>04/03/{year}</p>", ["--field=posted:date", "--expect=posted=2019-04-03"], "2011-04-03"),
        ('<p><a href="/to/{year}">Apply</a></p>', ["--field=apply:url"], f"https://{HOST}/to/2011"),
        (
            '<p><a href="/to/{year}">Go</a></p>',
            ["--field=form:url", "--expect=form=/to/2019"],
            f"https://{HOST}/to/2011",
        ),
        ("<p>Town: {town}</p><p>Remote: No</p>", ["--field=remote:boolean"], False),
        ("<p>Town: {town}</p><p>Remote: No</p>", ["--field=remote:boolean", "--expect=remote=false"], False),
        ("<p>Tags: sea, {town}, sea</p>", ["--field=tags[]"], ["sea", "Fort William", "sea"]),
        ("<p>Tags: {town}, sea</p>", ["--field=tags[]", "--expect=tags[]=Oban"], ["Fort William", "sea"]),
        (
            "<div><p class=tag>{town}</p><p class=tag>sea</p></div>",
            ["--field=tags[]"],
            ["Fort William", "sea"],
        ),
        ("<ul class=crew><li>{year}</li><li>7</li><li>7</li></ul>", ["--field=crew[]:number"], [2011, 7, 7]),
        ("<p class=tags><a>sea</a> <a>{town}</a></p>", ["--field=tags[]"], ["sea", "Fort William"]),
        ("<p>Posted <time datetime={year}-03-04>today</time></p>", ["--field=posted:date"], "2011-03-04"),
        ("<p>ISBN: 030726{year} / 978030726{year}</p>", ["--field=isbn_13"], "9780307262011"),
        ("<p>Format: Paperback, {year} pages</p>", ["--field=format"], "Paperback"),
        ("<p>Published: {firm}, 3 May {year}</p>", ["--field=published"], "3 May 2011"),
        ("<p>Town: {town}</p>", ["--field=town[]"], ["Fort William"]),
        (LINE, ["--field=company", "--expect=company=Tide Ltd"], "Kelp Works"),
        (LINE.replace("span", "a"), ["--field=company", "--expect=company=Tide Ltd"], "Kelp Works"),
        (
            "<ul class=x><li>{firm}</li><li>{town}</li></ul>",
            ["--field=company", "--expect=company=Tide Ltd"],
            "Kelp Works",
        ),
        ("<p>Employer: <a href=/e>{firm}</a></p>", ["--field=company"], "Kelp Works"),
    ],
)
def test_a_field_comes_as_it_was_asked_for(learn, markup, flags, value):
    assert repr(list(learn(markup, *flags)().extra.values())) == repr([value])


@pytest.mark.parametrize(
    "line",
    [
        "{firm} (May {year})",
        "{firm}; 2nd edition (3 May {year})",
        "{firm}, {year}",
        "{firm} May {year}",
        "<a href=/p>{firm}</a> on 5/3/{year}",
        "{firm} / {year} / Paperback",
        "{firm} - Hardcover",
        "{firm} (Audio CD)",
        "Paperback, {firm}, {year}",
        "{firm} · {town}",
        "{firm}, 312 pages",
        "{firm} [Paperback]",
        "{firm}, ISBN 978030726{year}",
        "{firm}. Hardcover. 312 p.",
        "By {firm}",
    ],
)
def test_a_described_publisher_comes_without_the_rest_of_its_line(learn, line):
    read = learn(f"<p><b>Publisher:</b> {line}</p>", "--field=publisher=the publisher")
    assert read().extra == {"publisher": "Kelp Works"}


@pytest.mark.parametrize(
    ("markup", "field", "why"),
    [
        ("<p>Posted: 04/03/{year}</p>", "posted:date", "can be read in only one way"),
        ("<p>Salary: see {firm}</p>", "salary:number", "holds a number"),
        (
            "<form id=reviews><p class=author>Name {year}</p></form>",
            "reviews[].author",
            "no repeated element",
        ),
        ("<p>Publisher: {firm}, {town}, {year}</p>", "publisher", "holds more than the field"),
        ("<p>Publisher: {firm}, {town}</p>", "publisher", "holds more than the field"),
        ("<p>Studio: {firm} 2000 Pictures</p>", "studio", "holds more than the field"),
        ("<p>Author / Publisher: {name} / {firm}</p>", "publisher", "clearly says publisher"),
        (
            "<div><div>Role</div><div>Pay</div><div>Firm</div></div>"
            "<div><div>{name}</div><div>{pay}</div><div>{firm}</div></div>",
            "firm",
            "clearly says firm",
        ),
        ("<p>Publisher: 3 May {year}</p>", "publisher", "clearly says publisher"),
        ("<table><tr><th>Reviews<td>{year}</table>", "reviews=what customers say", "clearly says reviews"),
        (
            "<table><tr><th>Reviews<td>{year}</table>",
            "reviews=customer reviews with author, rating and text",
            "--field 'reviews[].author'",
        ),
        ("<table class=reviews><tr><th>Reviews<td>{year}</table>", "reviews[].author", "no repeated element"),
    ],
)
def test_a_field_that_is_not_found_is_not_written_but_the_others_are(learn, markup, field, why):
    read = learn(markup + "<p>Town: {town}</p>", f"--field={field}", "--field=town", status=1)
    assert why in learn.said
    assert read().extra == {"town": "Fort William"}


@pytest.mark.parametrize(
    ("fourth", "kept"),
    [
        (LINE, ["company", "salary", "town"]),
        (LINE.replace("<span>£{pay}</span>", ""), []),
        (LINE.replace("<span>{firm}", "<span>New</span> <span>{firm}"), []),
        (LINE.replace("</p>", "<span>Full time</span></p>"), ["company", "salary"]),
    ],
)
def test_a_position_that_has_shifted_gives_nothing(learn, fourth, kept):
    given = {"company": "Tide Ltd", "salary": "£21,000", "town": "Oban"}
    read = learn(
        LINE, *(flag for name in given for flag in (f"--field={name}", f"--expect={name}={given[name]}"))
    )
    outcome = read(fourth)
    record = getattr(outcome, "record", outcome)
    right = {"company": "Kelp Works", "salary": "£19,250", "town": "Fort William"}
    assert record.extra == {name: right[name] if name in kept else None for name in right}
    assert bool(record.meta.warnings) == (len(kept) < 3)


@pytest.mark.parametrize("before", ["<span>{firm}", "<span>{town}"])
def test_a_position_that_is_reached_from_a_label_may_shift_too(learn, before):
    markup = f"<article>{LINE}<dl><dt>Posted</dt><dd>{{year}}</dd></dl></article>".replace(
        ' class="meta"', ""
    )
    read = learn(markup, "--field=town", "--expect=town=Oban")
    assert read().extra == {"town": "Fort William"}
    outcome = read(markup.replace(before, f"<span>Full time</span> {before}"))
    assert getattr(outcome, "record", outcome).extra["town"] in (None, "Fort William")


PAY, TOWN = ["--field=pay", "--expect=pay=£21,000"], ["--field=town", "--expect=town=Oban"]


@pytest.mark.parametrize(
    ("markup", "flags", "fourth"),
    [
        ("<p class=m>{firm} | £{pay} | {town}", PAY, "<p class=m>{firm} | {town} | Full time"),
        ("<p class=m>{firm} · £{pay} · {town}", TOWN, "<p class=m>{firm} · £{pay} · Remote · {town}"),
        ("<p class=m>{firm}<br>£{pay}<br>{town}", PAY, "<p class=m>{firm}<br>{town}"),
        ("<p>Publisher: {firm}", ["--field=publisher"], "<p>Publisher: {firm} (3 May {year})"),
        ("<p>Publisher: {firm}, 3 May {year}", ["--field=publisher"], "<p>Publisher: 3 May {year}"),
    ],
)
def test_a_line_of_text_that_is_unlike_the_samples_gives_nothing(learn, markup, flags, fourth):
    read = learn(markup, *flags)
    assert all(read().extra.values())
    outcome = read(fourth)
    assert not any(getattr(outcome, "record", outcome).extra.values())


def test_a_value_that_does_not_parse_is_drift_and_never_a_string(learn, cascade, tmp_path):
    read = learn("<p>Salary: £{pay}</p><p>Town: {town}</p>", "--field=salary:number", "--field=town")
    odd = "<p>Salary: Competitive</p><p>Town: {town}</p>"
    assert read(odd).extra["salary"] is None
    assert 'reads "Competitive", which is no single number' in read(odd).meta.warnings[0]
    (tmp_path / "3.html").write_text(page(3, odd), "utf-8")
    done = cascade("audit", "0.html", "1.html", "3.html", status=1)
    assert "Competitive" in done.stdout + done.stderr
    assert "has not moved" in " ".join(cascade("heal", "0.html", "1.html", "3.html", status=1).stderr.split())


def notes(entry, around="<h2>Reviews</h2><div class=list>{}</div>", between=""):
    said = [
        ("Ann {town}", 5, "Fine work at {firm}, all told."),
        ("Bo {town}", 5, "Long days."),
        ("Cy {town}", 2, "Wet."),
    ]
    return around.format(
        between.join(
            entry.format(who=who, n=n, stars="★" * n + "☆" * (5 - n), text=text) for who, n, text in said
        )
    )


EXAMPLE = [
    "--expect=reviews[].author=Ann Oban",
    "--expect=reviews[].stars=5",
    "--expect=reviews[].text=Fine work at Tide Ltd, all told.",
]


@pytest.mark.parametrize(
    ("markup", "flags"),
    [
        (notes("<div class=r><i class=who>{who}</i><i class=stars>{n}</i><p>{text}</p></div>"), []),
        (
            notes(
                "<div><p class=byline>{who} - 3 May 2020</p><p class=text>Fit {n}</p><p>{text}</p>"
                "<meta itemprop=bestRating content=5><meta itemprop=ratingValue content={n}></div>"
            ),
            [],
        ),
        (
            notes(
                "<div class=r><cite>By {who}</cite><i>{stars}</i><p>{text}</p></div>",
                between="<div class=ad><p>Buy!</p></div>",
            ),
            [],
        ),
        (
            notes(
                '<article><b itemprop=author>{who}</b><i class="stars-{n}"></i><div class=body>{text}</div></article>'
            ),
            [],
        ),
        (
            notes(
                "<tr><td>{who}<td>{n}<td>{text}",
                "<h2>Reviews</h2><table><tr><th>Author<th>Rating<th>Comment{}</table>",
            ),
            [],
        ),
        (
            notes(
                "<li><span>{who}</span><span>{n} / 5</span><span>{text}</span></li>", "<ul class=x>{}</ul>"
            ),
            EXAMPLE,
        ),
        (
            notes(
                '<div class=c><b>From {who} today</b><i title="{n} stars"></i><q>{text}</q></div>',
                "<div>{}</div>",
            ),
            EXAMPLE,
        ),
    ],
)
def test_a_list_of_objects_keeps_its_order_and_its_repeats(learn, markup, flags):
    keys = ["--field=reviews[].author", "--field=reviews[].stars:number", "--field=reviews[].text"]
    assert learn(markup, *keys, *flags)().extra["reviews"] == [
        {"author": "Ann Fort William", "stars": 5, "text": "Fine work at Kelp Works, all told."},
        {"author": "Bo Fort William", "stars": 5, "text": "Long days."},
        {"author": "Cy Fort William", "stars": 2, "text": "Wet."},
    ]


@pytest.mark.parametrize("given", [{"author": "Ann Oban"}, {"author": "Ann Oban", "date:date": "2020-05-05"}])
def test_a_bare_list_is_told_from_the_next_by_its_heading(learn, given):
    other = "<h2>Related</h2><ol><li><b>Rope</b> <span>£3</span></li></ol>"
    markup = notes(
        "<li><b>{who}</b> <span>{n} May 2020</span></li>", "<h2>People say</h2><ol>{}</ol>" + other
    )
    flags = [f"--field=reviews[].{key}" for key in given]
    flags += [f"--expect=reviews[].{key.partition(':')[0]}={value}" for key, value in given.items()]
    authors = [entry["author"] for entry in learn(markup, *flags)().extra["reviews"]]
    assert authors == ["Ann Fort William", "Bo Fort William", "Cy Fort William"]


def test_an_entry_that_lacks_a_part_is_not_read_out_of_line(learn):
    markup = notes("<li><span>{who}</span><span>{n}</span><span>{text}</span></li>", "<ul class=x>{}</ul>")
    read = learn(
        markup,
        "--field=reviews[].author",
        "--field=reviews[].stars:number",
        "--field=reviews[].text",
        *EXAMPLE,
    )
    record = read(markup.replace("<span>Bo {town}</span>", ""))
    assert [entry["author"] for entry in record.extra["reviews"]] == ["Ann Fort William", "Cy Fort William"]
    assert "Long days" in record.meta.warnings[0]


def test_a_long_list_is_whole_and_an_unreadable_key_is_null(learn):
    entry = "<div class=r><i class=who>{who}</i><i class=stars>{n}</i></div>"
    read = learn(notes(entry), "--field=reviews[].author", "--field=reviews[].stars:number")
    record = read(f"<div class=list>{entry.format(who='Di', n='great') * 100}</div>")
    assert record.extra["reviews"] == [{"author": "Di", "stars": None}] * 100
    assert "great" in record.meta.warnings[0]


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        (["--field=pay:float"], "Use text, number, money"),
        (["--field=a[].b[].c"], "one-word name"),
        (["--field=a[]:number", "--field=a[].b"], "only its keys have types"),
        (["--field=a[].stars", "--expect=a[].star=5"], "Did you mean a[].stars?"),
    ],
)
def test_a_slip_in_a_field_is_explained(learn, flags, advice):
    learn(LINE, *flags, status=2)
    assert advice in learn.said


def test_a_type_can_be_added_to_a_field_that_the_map_has(learn):
    learn(LINE, "--field=salary", "--expect=salary=£21,000")
    assert learn(LINE, "--field=salary:number", "--expect=salary=21000")().extra == {"salary": 19250}


def test_the_checked_in_map_is_what_genmap_writes(cascade, tmp_path):
    cascade("genmap", *SHOP, *FIELDS, "--llm=never")
    written = map_path(tmp_path, "copperkin.example")
    assert written.read_bytes() == (ROOT / "maps" / written.name).read_bytes()
    cascade("audit", *SHOP)


def test_typed_values_go_through_every_output(cascade, tmp_path):
    cascade("genmap", *SHOP, *FIELDS, "--llm=never")
    data = json.loads(map_path(tmp_path, "copperkin.example").read_bytes())
    data["templates"][0]["extra"]["cost"] = {"css": ".price", "type": "money"}
    map_path(tmp_path, "copperkin.example").write_text(json.dumps(data), "utf-8")
    (tmp_path / "p.html").write_bytes(SHOP[1].read_bytes())
    for name in ("a.jsonl", "a.csv", "a.sqlite"):
        cascade("crawl", "-", "--frozen", "-o", name, stdin="p.html\n")
    [record] = json_lines(tmp_path / "a.jsonl")
    jsonschema.validate(record, json.loads((ROOT / "schemas" / "record.schema.json").read_bytes()))
    assert record["extra"]["reviews"][2] == {"author": "Mei Lund", "stars": 3, "date": None}
    with closing(sqlite3.connect(tmp_path / "a.sqlite")) as database:
        assert database.execute(
            "SELECT json_extract(extra, '$.reviews[1].stars') FROM records"
        ).fetchall() == [(5,)]
    cascade("export", "a.csv", "-o", "flat.csv")
    [row] = csv.DictReader((tmp_path / "flat.csv").read_text("utf-8-sig").splitlines())
    assert (row["weight"], row["cost"], row["cost.currency"]) == ("1.2", "34", "GBP")
    assert json.loads(row["reviews"]) == record["extra"]["reviews"]
    cascade("export", "a.sqlite", "-o", "flat.xlsx")
    (tmp_path / "p.html").write_text(SHOP[1].read_text("utf-8").replace("3 out of", "4 out of"), "utf-8")
    cascade("crawl", "-", "--frozen", "-o", "b.jsonl", stdin="p.html\n")
    for old in ("a.csv", "a.sqlite"):
        [change] = json_lines(cascade("diff", old, "b.jsonl", "--json").stdout)
        assert (change["change"], change["new"][2]["stars"]) == ("extra.reviews", 4)


@pytest.mark.parametrize(
    "changes",
    [
        {"facts": "k1", "review": "k2", "author": "k3", "stars": "k4", "Reviews": "Opinions"},
        {
            "<dl": "<div",
            "</dl": "</div",
            "<dt>": "<p><b>",
            "</dt><dd>": ":</b> ",
            "</dd>": "</p>",
            '"product"': '"item"',
        },
        {'"author"': '"reviewer"'},
    ],
    ids=["classes", "markup", "one key"],
)
def test_a_repair_keeps_types_and_lists(cascade, tmp_path, changes):
    cascade("genmap", *SHOP, *FIELDS, "--llm=never")
    path = map_path(tmp_path, "copperkin.example")
    before = [extract(each.read_bytes(), map=path).extra for each in SHOP]
    for each in SHOP:
        html = each.read_text("utf-8")
        for old, new in changes.items():
            html = html.replace(old, new)
        (tmp_path / each.name).write_text(html, "utf-8")
    names = [each.name for each in SHOP]
    cascade("audit", *names, status=1)
    cascade("heal", *names, "--llm=never")
    assert [extract((tmp_path / name).read_bytes(), map=path).extra for name in names] == before
