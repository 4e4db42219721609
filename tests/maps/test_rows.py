"""Row templates: `genmap --rows`, then `catalog`, `extract_listing`, `audit` and `heal`, on invented listings."""

import json
from decimal import Decimal

import pytest

from cascade_cli import extract_listing
from tests.files import ROOT, SAMPLES, json_lines

URL = "https://board.example/jobs"
JOBS = [
    ("Deckhand", "Tide Ltd", "£21,000", "Oban"),
    ("Harbour Pilot", "Quay and Sons", "£48,500", "Stromwick"),
    ("Ferry Cook", "Tide Ltd", None, "Port Ellery"),
    ("Net Mender", "Gull Works", "£19,250", "Oban"),
    ("Tide Analyst", "Chart House", "£39,000", "Cape Orran"),
    ("Buoy Painter", "Gull Works", "£23,400", "Stromwick"),
]
CARD = """<li class="job"><h2><a href="/jobs/{n}">{name}</a></h2><p class="firm">{firm}</p>{pay}
<p class="town">{town}</p></li>"""
LAYOUTS = {
    "cards": (
        '<ul class="jobs">{}</ul>',
        CARD,
        '<p class="pay">{}</p>',
        '<li class="job sponsored"><h2><a href="/ad">Boots for less</a></h2></li>',
    ),
    "table": (
        "<table><tr><th>Job</th><th>Company</th><th>Salary</th><th>Town</th></tr>{}</table>",
        '<tr><td><a href="/jobs/{n}">{name}</a></td><td>{firm}</td><td>{pay}</td><td>{town}</td></tr>',
        "{}",
        '<tr><td colspan="4"><a href="/ad">Boots for less</a></td></tr>',
    ),
    "two rows": (
        "<table>{}</table>",
        """<tr class="head"><td><a class="title" href="/jobs/{n}">{name}</a></td></tr>
<tr><td><span class="firm">{firm}</span> {pay} <span class="town">{town}</span></td></tr>""",
        '<span class="pay">{}</span>',
        '<tr><td><a href="/ad">Boots for less</a></td></tr>',
    ),
    "terms": (
        "<dl>{}</dl>",
        '<dt><a href="/jobs/{n}">{name}</a></dt><dd><b>{firm}</b> {pay} <i>{town}</i></dd>',
        "<em>{}</em>",
        "",
    ),
}
FIELDS = ("--kind=job", "--field=company", "--field=salary", "--field=town")
FIRST = (
    "--expect=name=Deckhand",
    "--expect=company=Tide Ltd",
    "--expect=salary=£21,000",
    "--expect=town=Oban",
)


def framed(title, body):
    menu = "".join(
        f'<li><a href="/{word}">{word}</a></li>' for word in ("Home", "Employers", "Advice", "Help")
    )
    return f"""<!doctype html><html lang="en-GB"><meta charset="utf-8"><title>{title}</title><body>
<nav><ul>{menu}</ul></nav><main><h1>{title}</h1>{body}</main><footer>Since 1920</footer>"""


def board(layout="cards", numbers=range(6), after=""):
    frame, row, pay, advert = LAYOUTS[layout]
    jobs = ((n, *JOBS[n]) for n in numbers)
    rows = [row.format(n=n, name=a, firm=b, pay=pay.format(c) if c else "", town=d) for n, a, b, c, d in jobs]
    return framed("Jobs by the sea", frame.format("".join([*rows[:2], advert, *rows[2:]])) + after)


def values(records):
    rows = (each if isinstance(each, dict) else each.to_dict() for each in records)
    return [(row["name"], *map(row["extra"].get, ("company", "salary", "town"))) for row in rows]


@pytest.fixture
def run(cascade, tmp_path):
    def command(name, html, *flags, status=0, url=URL):
        (tmp_path / "page.html").write_text(html, encoding="utf-8")
        model = ["--llm=never"] * (name != "catalog")
        return cascade(name, "page.html", "--url", url, *model, *flags, status=status)

    return command


@pytest.fixture
def read(tmp_path):
    return lambda html: extract_listing(html, url=URL, map=tmp_path / "maps" / "board.example.json")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_first_rows_values_give_every_row(run, read, layout):
    run("genmap", board(layout), "--rows", *FIELDS, *FIRST)
    records = read(board(layout))
    assert values(records) == JOBS
    assert [(each.url, each.kind, each.source) for each in records] == [
        (f"{URL}/{n}", "job", "map") for n in range(6)
    ]
    assert values(read(board(layout, (5, 2, 3)))) == [JOBS[n] for n in (5, 2, 3)]


@pytest.mark.parametrize("layout", ["cards", "table"])
def test_descriptions_alone_find_the_rows_and_their_fields(run, read, layout):
    fields = ("--field=company=the firm", "--field=salary:number=the pay", "--field=town")
    run("genmap", board(layout), "--rows", "--kind=job", *fields)
    assert values(read(board(layout)))[1:3] == [
        ("Harbour Pilot", "Quay and Sons", 48500, "Stromwick"),
        JOBS[2],
    ]


def test_a_card_is_the_row_and_not_its_heading_with_the_next_line(run, read):
    card = "<div class=job><h3><a href=/{0}>{0}</a></h3><p>{1} of {3}</p><i class=town>{3}</i></div>"
    cards = [card.format(*job) for job in JOBS]
    advert = '<div class="job promo"><h3><a href=/ad>Boots for less, this week</a></h3><p>From Welly Works</p></div>'
    html = framed("Jobs by the sea", "".join([*cards[:2], advert, *cards[2:]]))
    run("genmap", html, "--rows", "--kind=job", "--field=town", "--expect=name=Deckhand")
    assert [each.extra["town"] for each in read(html)] == [job[3] for job in JOBS]


def test_a_column_is_known_by_its_heading(run, read):
    run("genmap", board("table"), "--rows", *FIELDS, *FIRST)
    wider = (
        board("table")
        .replace("<tr><th>", "<tr><th>Ref</th><th>")
        .replace("<tr><td><a", "<tr><td>A1</td><td><a")
    )
    assert values(read(wider)) == JOBS


def test_a_position_that_has_shifted_gives_no_other_fields_value(run, read):
    bare = board().replace(' class="firm"', "").replace(' class="pay"', "").replace(' class="town"', "")
    run("genmap", bare, "--rows", *FIELDS, *FIRST)
    assert values(read(bare)) == JOBS
    shifted = values(read(bare.replace("</h2>", "</h2><p>New</p>", 1)))[0]
    assert all(value in (None, true) for value, true in zip(shifted, JOBS[0], strict=True))


def test_catalog_follows_the_pages_and_resumes(cascade, serve, tmp_path):
    link = '<p class="pager"><a href="/jobs?p={}">{}</a></p>'.format
    pages = {
        "/jobs": board(numbers=(0, 1, 2), after=link(2, "Next")),
        "/jobs?p=2": board(numbers=(0, 3, 4), after=link(1, "Previous") + link(3, "Next")),
        "/jobs?p=3": board(numbers=(5,), after=link(2, "Previous")),
    }
    server = serve(pages)
    cascade("genmap", f"{server.url}/jobs", "--rows", "--delay=0", "--llm=never", *FIELDS, *FIRST)
    command = ("catalog", f"{server.url}/jobs", "--delay=0", "-o", "out.jsonl")
    cascade(*command, "--limit=4")
    cascade(*command, "--resume")
    assert values(json_lines(tmp_path / "out.jsonl")) == JOBS
    pages["/jobs?p=2"] = framed("Jobs by the sea", "<p>Our new design is here</p>")
    cascade(*command, status=None)
    (reject,) = json_lines(tmp_path / "out.rejects.jsonl")
    assert reject["url"].endswith("p=2") and "drift: rows" in reject["reason"]


def test_a_repeated_page_of_rows_is_a_gap_and_the_rest_is_read(cascade, serve, tmp_path):
    link = '<a href="/jobs?p={}">Next</a>'.format
    pages = {"/jobs": board(numbers=(0, 1, 2), after=link(2)), "/jobs?p=3": board(numbers=(5,))}
    server = serve(pages | {"/jobs?p=2": pages["/jobs"]})
    cascade("genmap", f"{server.url}/jobs", "--rows", "--delay=0", "--llm=never", *FIELDS, *FIRST)
    summary = cascade("catalog", f"{server.url}/jobs", "--delay=0", "-o", "out.jsonl", "--summary=-").stdout
    assert values(json_lines(tmp_path / "out.jsonl")) == [*JOBS[:3], JOBS[5]]
    (gap,) = json_lines(tmp_path / "out.rejects.jsonl")
    assert "repeats an earlier page" in gap["reason"] and not json.loads(summary)["complete"]


def test_rows_with_no_link_are_all_written(run):
    plain = (
        board("table")
        .replace("<a href=", "<b title=")
        .replace("</a>", "</b>")
        .replace("Net Mender", "Deckhand")
    )
    run("genmap", plain, "--rows", *FIELDS, *FIRST)
    records = json_lines(run("catalog", plain).stdout)
    assert len({record["url"] for record in records}) == len(JOBS)


def redesigned(html):
    for old, new in (
        ("jobs", "results"),
        ("job", "hit"),
        ("firm", "who"),
        ("pay", "wage"),
        ("town", "where"),
    ):
        html = html.replace(f'class="{old}"', f'class="{new}"')
    return html.replace('"job sponsored"', '"hit sponsored"')


@pytest.mark.parametrize(
    "numbers", [range(6), range(1, 6)], ids=["the example's row is there", "it has gone"]
)
def test_no_rows_is_drift_which_audit_finds_and_heal_repairs(run, read, numbers):
    run("genmap", board(), "--rows", *FIELDS, *FIRST)
    assert "passes" in run("audit", board()).stderr and "nothing is broken" in run("heal", board()).stderr
    new = redesigned(board(numbers=numbers))
    (reject,) = read(new)
    assert reject.status == "review" and "drift: rows" in reject.reason
    assert "rows:" in run("audit", new, status=1).stdout
    assert "rows:" in run("heal", new).stdout
    assert values(read(new)) == [JOBS[n] for n in numbers]


def test_heal_does_not_take_a_menu_for_the_rows(run, tmp_path):
    run("genmap", board(), "--rows", *FIELDS, *FIRST)
    before = (tmp_path / "maps" / "board.example.json").read_bytes()
    run("heal", framed("Jobs by the sea", "<p>Nothing this week</p>"), status=1)
    assert (tmp_path / "maps" / "board.example.json").read_bytes() == before


def test_a_field_that_no_row_has_is_named_and_the_rest_is_written(run, read):
    done = run("genmap", board(), "--rows", *FIELDS, *FIRST, "--field=closing=the closing date", status=1)
    assert "closing" in done.stderr and values(read(board())) == JOBS


def test_a_listing_without_the_flag_is_told_of_it(run):
    assert "--rows" in run("genmap", board(), *FIELDS, *FIRST, status=1).stderr
    assert "--rows" in run("genmap", board(), "--kind=job", status=None).stderr
    assert "--rows" in run("genmap", shelf(), status=1, url=SHELF).stderr


SHELF = "https://board.example/collections/pans"
NOW, SALE = '<span class="price">£{n}.50</span>', '<s class="price">£{n}9.00</s> <b class="sale">£{n}.50</b>'


def shelf(offers=(NOW, SALE, NOW, NOW, SALE, NOW), more=""):
    tile = (
        '<li class="tile"><a href="/products/pan-{n}"><img src="/{n}.jpg"><h3>Copper Pan {n}</h3></a>%s</li>'
    )
    tiles = "".join((tile % (offer + more)).format(n=n) for n, offer in enumerate(offers, 11))
    return framed("Pans", f'<ul class="grid">{tiles}</ul>')


def prices(outcomes):
    return [getattr(each, "status", None) or each.price for each in outcomes]


@pytest.mark.parametrize("told", [(), ("--expect=name=Copper Pan 11", "--expect=price=11.50")])
def test_products_need_no_example_and_a_sale_gives_the_price_to_pay(run, read, tmp_path, told):
    run("genmap", shelf(), "--rows", *told, url=SHELF)
    records = read(shelf())
    assert prices(records) == [Decimal(f"{n}.50") for n in range(11, 17)]
    assert {each.meta.fields["price"].source for each in records} == {"map"}
    assert (records[1].regular_price, records[1].currency) == (129, "GBP")
    (template,) = json.loads((tmp_path / "maps" / "board.example.json").read_text())["templates"]
    assert template["example"] == {"url": SHELF, "name": "Copper Pan 11", "price": 11.5}


@pytest.mark.parametrize("shown", ["£1.10/month", "Save £4.00", "Members £9.00", "<s>£19.00</s>"])
def test_a_rows_price_goes_through_the_same_marks(run, read, shown):
    run("genmap", shelf(), "--rows", "--expect=price=11.50", url=SHELF)
    changed = shelf((NOW, f'<span class="price">{shown}</span>', "<p>Sold out</p>", NOW))
    assert prices(read(changed)) == [Decimal("11.50"), "review", None, Decimal("14.50")]


def test_the_example_chooses_between_two_prices_in_every_row(run, read):
    both = shelf([NOW] * 5, '<p class="net">£{n}.00 ex VAT</p>')
    run("genmap", both, "--rows", "--expect=name=Copper Pan 11", "--expect=price=11.00", url=SHELF)
    assert prices(read(both)) == [11, 12, 13, 14, 15]
    assert prices(read(shelf([NOW] * 3))) == ["review"] * 3


def test_the_checked_in_map_is_what_genmap_writes(cascade, tmp_path):
    page, name = SAMPLES / "crewlist" / "jobs.html", "crewlist.example.json"
    fields = (
        "--field=company",
        "--field=salary:number",
        "--expect=name=Deckhand",
        "--expect=company=Tide Ltd",
    )
    cascade("genmap", page, "--rows", "--kind=job", "--llm=never", *fields)
    records = json_lines(cascade("catalog", page).stdout)
    assert [record["extra"]["salary"] for record in records] == [21000, 52000, None, 19250, 23400]
    assert (tmp_path / "maps" / name).read_bytes() == (ROOT / "maps" / name).read_bytes()


def test_a_redesigned_shelf_is_read_from_its_tiles_with_a_warning_until_it_is_healed(run, read):
    run("genmap", shelf(), "--rows", url=SHELF)
    new = shelf().replace('"tile"', '"card"').replace('"grid"', '"cards"').replace('"price"', '"cost"')
    new = new.replace("li", "div").replace("ul", "section").replace("Copper Pan 11", "Copper Pot 11")
    assert {(each.source, "drift: rows" in each.meta.warnings[-1]) for each in read(new)} == {
        ("listing", True)
    }
    run("heal", new, url=SHELF)
    assert [(each.price, each.meta.fields["price"].source) for each in read(new)][:2] == [
        (11.5, "map"),
        (12.5, "map"),
    ]


def test_a_list_and_a_grid_of_the_same_products_give_each_once(run, read):
    twice = shelf().replace("</main>", shelf().partition("</h1>")[2].partition("</main>")[0] + "</main>")
    run("genmap", twice, "--rows", url=SHELF)
    assert [each.url.rpartition("-")[2] for each in read(twice)] == [str(n) for n in range(11, 17)]
