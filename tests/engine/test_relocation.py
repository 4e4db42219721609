"""Healing where the redesign blinds the readers too, and for lists and pages that are no products'."""

import json
import re
import zlib

import pytest

from cascade_cli import Record, extract
from cascade_cli.learn.draft.selectors import first_of
from tests.engine.bookshop import map_files, templates, write_map

HOST = "tools.example"
NAMES = (
    "Ash Mallet",
    "Brass Plumb Line",
    "Cork Float",
    "Drawknife",
    "Elm Square",
    "Froe",
    "Gimlet",
    "Hand Adze",
)
OLD, NEW, UNSEEN = (0, 1, 2), (3, 4, 5), 6
TOWNS = ("Leeds", "Porto", "Ghent", "Turku", "Basel", "Split", "Cork", "Lyon")


def page(body):
    frame = '<div class="top"><a href="/">Home</a> <a href="/help">Help</a></div>'
    return (
        f'<html lang="en"><title>Welcome</title><body>{frame}{body}<div class="end">Since 1921</div></html>'
    )


def tool(n, offer='<span id="price">${price}</span>', heading="h1", more=""):
    offer = offer.format(price=f"{20 + n}.50", was=f"{40 + n}.00")
    return page(
        f'<div class="item"><{heading} class="product-title">{NAMES[n]}</{heading}>'
        '<div class="maker">Made by hand</div>'
        f'<div class="deal">{offer}</div><div class="note">Ships from our workshop</div>'
        f'<div class="care">Delivery <span class="fee">${n + 3}.00</span></div>'
        f"<button>Add to cart</button>{more}</div>"
    )


def renamed(html):
    def hashed(found):
        return (
            f'{found[1]}="' + " ".join(f"x{zlib.crc32(name.encode()):x}" for name in found[2].split()) + '"'
        )

    return re.sub(r'(class|id)="([^"]*)"', hashed, html)


@pytest.fixture
def heal(cascade, tmp_path):
    def run(pages, status=0):
        for number, html in enumerate(pages):
            (tmp_path / f"{number}.html").write_text(html, encoding="utf-8")
        rows = ({"url": f"https://{HOST}/p/{n}", "file": f"{n}.html"} for n in range(len(pages)))
        (tmp_path / "pages.jsonl").write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
        return cascade("heal", "--pages", "pages.jsonl", "--llm", "never", status=status)

    return run


@pytest.fixture
def mapped(heal, tmp_path):
    """Writes a map, and has it fingerprinted on the old pages."""

    def run(make, fields=None, **rest):
        fields = fields or {"name": ".product-title", "price": "#price"}
        write_map(tmp_path, {"format": 2, "templates": [{"name": "main", "fields": fields, **rest}]}, HOST)
        assert "nothing is broken" in heal([make(n) for n in OLD]).stderr

    return run


@pytest.fixture
def read(tmp_path):
    return lambda html: extract(html, url=f"https://{HOST}/p/9", map=tmp_path / "maps" / f"{HOST}.json")


def price_of(outcome):
    return outcome.price if isinstance(outcome, Record) else None


@pytest.mark.parametrize(
    "form",
    [
        {"heading": "div"},
        {"offer": '<span id="price">{price}</span>'},
        {"heading": "div", "offer": '<span id="price">{price}</span>'},
        {"offer": '<span class="old-price">${was}</span> <span id="price">${price}</span>'},
    ],
    ids=["no heading", "no sign", "neither", "former price by class"],
)
def test_what_only_a_class_or_an_id_marked(heal, mapped, read, tmp_path, form):
    mapped(lambda n: tool(n, **form))
    before = map_files(tmp_path)
    gone = form | {"offer": re.sub(r'<span id="price">.*', "", form.get("offer", ""))}
    removed = [renamed(tool(n, **gone)) for n in NEW]
    assert price_of(read(removed[0])) is None
    heal(removed, status=1)
    assert map_files(tmp_path) == before
    heal([renamed(tool(n, **form)) for n in NEW])
    record = read(renamed(tool(UNSEEN, **form)))
    assert (record.name, record.price, record.source) == (NAMES[UNSEEN], 26.5, "map")
    assert "old-price" in form.get("offer", "") or price_of(read(renamed(tool(UNSEEN, **gone)))) is None


def test_a_former_price_that_nothing_marks_does_not_replace_a_healed_price(heal, mapped, read):
    former = '<span class="old-price">${was}</span>'
    sale = former + ' <span id="price">${price}</span>'
    mapped(lambda n: tool(n, sale))
    heal([renamed(tool(n, sale)) for n in NEW])
    assert price_of(read(renamed(tool(UNSEEN, former)))) is None


def test_a_healed_selector_fails_where_it_could_misread(heal, mapped, read):
    mapped(tool)
    heal([renamed(tool(n, '<b class="now">${price}</b>')) for n in NEW])
    assert read(renamed(tool(UNSEEN, '<b class="now">${price}</b>'))).price == 26.5
    assert getattr(read(renamed(tool(UNSEEN, '<b class="deposit">$5.00</b>'))), "source", None) != "map"


@pytest.mark.xfail(
    strict=True, reason="the judge is sure enough of a lone, unlabelled amount to replace the locator"
)
def test_a_lone_amount_under_another_class_does_not_replace_a_healed_price(heal, mapped, read):
    mapped(tool)
    heal([renamed(tool(n, '<b class="now">${price}</b>')) for n in NEW])
    assert price_of(read(renamed(tool(UNSEEN, '<b class="deposit">$5.00</b>')))) is None


def test_the_first_of_several_offers_stays_the_first(heal, mapped, read, tmp_path):
    def with_bundles(n):
        bundle = '<p>Bundle with a case</p><div class="deal"><span class="sum">$9{}.00</span></div>'
        return tool(
            n, '<span class="sum">${price}</span>', more="".join(map(bundle.format, range(1 + n % 2)))
        )

    mapped(with_bundles, {"name": "h1", "price": {"xpath": first_of("deal")}})
    heal([renamed(with_bundles(n)) for n in NEW])
    assert templates(tmp_path, HOST)[0]["fields"]["price"] == {"xpath": first_of(f"x{zlib.crc32(b'deal'):x}")}
    assert read(renamed(with_bundles(UNSEEN))).price == 26.5


def test_the_first_offer_is_free_and_only_a_class_said_so(heal, mapped, read):
    def offers(n):
        own = '<p class="price">' + ("Free" if n % 2 == 0 else "${price}") + "</p><a href=/get>Get it now</a>"
        hire = f'<h2>Or hire it</h2><div class="deal"><p class="price">$1{n}.00 per month</p></div>'
        return tool(n, own, more=hire)

    mapped(offers, {"name": "h1", "price": {"xpath": first_of("deal")}})
    heal([renamed(offers(n)) for n in NEW])
    assert [read(renamed(offers(n))).price for n in (UNSEEN, 7)] == [0, 27.5]


def test_a_price_that_has_moved(heal, mapped, read):
    def moved(n):
        return renamed(
            re.sub(r'(<div class="deal">.*?</div>)(<div class="note">.*?</div>)', r"\2\1", tool(n))
        )

    mapped(tool)
    heal(list(map(moved, NEW)))
    assert read(moved(UNSEEN)).price == 26.5


def test_a_price_that_has_changed_places_with_another_amount(heal, mapped, read):
    price, credit = '<p id="price">${price}</p>', "<p>or 12 payments of $3.10</p>"
    more = "<p>Sharpened</p><p>Oiled</p><p>Boxed</p>"
    mapped(lambda n: tool(n, price + credit + more))
    heal([renamed(tool(n, credit + more)) for n in NEW], status=1)
    heal([renamed(tool(n, credit + price + more)) for n in NEW])
    assert read(renamed(tool(UNSEEN, credit + price + more))).price == 26.5


@pytest.mark.parametrize("former", ["<del>${was}</del>", '<span class="old-price">${was}</span>'])
def test_a_map_of_sale_pages_heals_on_ordinary_ones(heal, mapped, read, former):
    mapped(
        lambda n: tool(n, former + ' <b class="special">${price}</b>'), {"name": "h1", "price": ".special"}
    )
    heal([tool(n, "<span>${price}</span>") for n in NEW])
    record = read(tool(UNSEEN, "<span>${price}</span>"))
    assert (record.price, record.source) == (26.5, "map")


def with_lists(n, link='class="manual"'):
    count = 1 + n % 3
    manuals = "".join(
        f'<li><a {link} href="/m/{n}-{k}.pdf">{NAMES[n]} guide {k}</a></li>' for k in range(count)
    )
    pictures = "".join(f'<img class="thumb" src="/img/{n}-{k}.jpg">' for k in range(count + 1))
    return tool(
        n,
        more=f'<img class="badge" src="/icons/eco.png"><div class="gallery">{pictures}</div>'
        f'<p>Downloads</p><ul class="files">{manuals}</ul>'
        '<p>Need help?</p><ul><li><a href="/faq">Questions</a></li></ul>',
    )


@pytest.mark.parametrize(("link", "css"), [('class="manual"', "a.manual"), ("", ".files a")])
def test_lists_and_galleries_heal_whole(heal, mapped, read, link, css):
    extra = {
        "guides": {"css": css, "all": True},
        "files": {"css": css, "attr": "href", "all": True},
        "gallery": {"css": ".gallery img", "attr": "src", "all": True},
    }
    mapped(lambda n: with_lists(n, link), extra=extra)
    whole = read(with_lists(5, link)).extra
    assert [len(values) for values in whole.values()] == [3, 3, 4]
    heal([renamed(with_lists(n, link)) for n in (3, 4, 7)])
    assert read(renamed(with_lists(5, link))).extra == whole


def job(n, heading="h1", salary=True):
    pay = f'<p><b>Salary:</b> <span class="pay">{30 + n},000 a year</span></p>' * salary
    return page(
        f'<div class="job"><{heading} class="role">{NAMES[n]} Maker</{heading}><p class="firm">{TOWNS[-n]} Works</p>'
        f'{pay}<p><b>Place:</b> <span class="town">{TOWNS[n]}</span></p><p>Apply today</p></div>'
    )


@pytest.fixture
def jobs(mapped):
    return lambda name: mapped(
        job, {"name": name}, kind="job", extra={"firm": ".firm", "pay": ".pay", "town": ".town"}
    )


@pytest.mark.parametrize(("name", "heading"), [("h1", "h1"), (".role", "div")])
def test_a_template_of_another_kind(heal, jobs, read, name, heading):
    jobs(name)
    heal([renamed(job(n, heading)) for n in NEW])
    record = read(renamed(job(UNSEEN, heading)))
    assert (record.kind, record.name) == ("job", "Gimlet Maker")
    assert record.extra == {"firm": "Ghent Works", "pay": "36,000 a year", "town": "Cork"}


def test_one_custom_field_is_repaired_and_an_absent_one_is_left(heal, jobs, read, tmp_path):
    jobs("h1")
    heal([job(n, salary=False).replace('"town"', '"city"') for n in NEW])
    assert templates(tmp_path, HOST)[0]["extra"]["pay"] == ".pay"
    assert read(job(UNSEEN).replace('"town"', '"city"')).extra["town"] == "Cork"


def test_a_custom_field_whose_words_changed_is_found_by_its_name(heal, jobs, read):
    def rebuilt(n):
        rows = f"<tr><th>Town</th><td>{TOWNS[n]}</td></tr><tr><th>Firm</th><td>{TOWNS[-n]} Works</td></tr>"
        return f"<html><title>Jobs</title><h1>{NAMES[n]} Maker</h1><p>The facts</p><table>{rows}</table><p>Bye</p>"

    jobs("h1")
    done = heal(list(map(rebuilt, NEW)))
    assert "left as it was: pay" in done.stderr
    assert read(rebuilt(UNSEEN)).extra == {"firm": "Ghent Works", "pay": None, "town": "Cork"}


def as_version_1(folder, **changes):
    """Rewrite the fingerprints as the first format had them: a list ended at its first entry."""
    path = folder / "maps" / f"{HOST}.fingerprints.json"
    stored = json.loads(path.read_bytes())
    for key, note in stored["templates"]["main"].items():
        known = {"element": note["fingerprint"]["element"], "places": []}
        for place in note["fingerprint"]["places"]:
            after = ["Froe guide 0"] if note["locator"].get("all") else place["after"][:3]
            kept = {name: place[name] for name in ("text", "element", "below_title")}
            known["places"].append(kept | {"before": place["before"][:3], "after": after})
        kept = {name: note[name] for name in ("locator", "chosen_by", "agreed", "confidence")}
        stored["templates"]["main"][key] = kept | {"fingerprint": known} | changes
    path.write_text(json.dumps(stored | {"format": 1}), encoding="utf-8")


def test_fingerprints_of_version_1_heal_a_whole_list(heal, mapped, read, tmp_path):
    mapped(with_lists, extra={"guides": {"css": "a.manual", "all": True}})
    whole = read(with_lists(5)).extra
    as_version_1(tmp_path)
    heal([renamed(with_lists(n)) for n in (3, 4, 7)])
    assert read(renamed(with_lists(5))).extra == whole


def test_an_expected_price_of_format_1_stays_pinned(mapped, read, tmp_path):
    def two(n):
        return tool(n, '<b class="price">${price}</b> <p>Shop: <span id="price">${was}</span></p>')

    mapped(two)
    as_version_1(tmp_path, chosen_by="draft", agreed=[])
    assert read(two(UNSEEN)).price == 46
