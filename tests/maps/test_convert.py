"""A map printed for parsel, Crawl4AI and ScrapingBee."""

import json
import subprocess
import sys

import pytest
from parsel import Selector

PAGE = """<html><head><meta property="og:image" content="/kettle.jpg">
<script type="application/ld+json">{"@graph": [{"@type": "Product", "offers": [{"price": 19.5}]}]}</script>
<script id="__NEXT_DATA__" type="application/json">{"props": {"cents": 1950}}</script>
<script>window.state = {"item": {"colour": "Teal"}};</script></head><body>
<h1>Kettle</h1><p class="usual">£25.00</p><p><del><b class="now">£30.00</b></del> <b class="now">£19.50</b></p>
<table><tr><th>Size:</th><td></td></tr><tr><th>Maker</th> <td>Tide Ltd</td></tr></table>
<p class="facts"><b>Made in:</b> Oban<br>Warranty: 2 years</p><p class="code">No. 77 of 100</p>
<ul class="tags"><li>tea</li><li>steel</li><li>tea</li></ul>
<ol><li><b>Ann</b><i data-stars="5"></i></li><li><i data-stars="3"></i></li></ol>
<table id="jobs"><tr class="job"><td><a href="/1">Deckhand</a></td></tr><tr><td class="pay">£21,000</td></tr>
<tr class="job"><td><a href="/2">Cook</a></td></tr><tr><td class="pay">£24,000</td></tr></table>
<a rel="next" href="?page=2">Next</a></body></html>"""
COMMON = {
    "fields": {
        "name": "h1",
        "price": [".gone", ".now", ".usual"],
        "image": {"blob": "opengraph", "path": '"og:image"'},
    },
    "extra": {
        "maker": {"css": "table", "label": "Maker"},
        "size": {"css": "table", "label": "Size"},
        "town": {"css": ".facts", "label": "Made in"},
        "tags": {"css": ".tags li", "all": True},
        "reviews": {"each": "ol li", "fields": {"author": "b", "stars": "i::attr(data-stars)"}},
    },
}
TEXTS = {"name": "Kettle", "price": "£19.50", "image": "/kettle.jpg", "maker": "Tide Ltd", "town": "Oban"}
ROWS = {
    "kind": "job",
    "rows": "tr.job",
    "fields": {"name": "> td a", "url": "a"},
    "extra": {"salary": {"css": "+ tr .pay", "type": "number"}},
}
JOBS = [
    {"name": "Deckhand", "url": "/1", "salary": "£21,000"},
    {"name": "Cook", "url": "/2", "salary": "£24,000"},
]


@pytest.fixture
def convert(cascade, tmp_path):
    def run(target, *templates, status=0, flags=()):
        (tmp_path / "map.json").write_text(json.dumps({"format": 3, "templates": templates}), "utf-8")
        return cascade("convert", "map.json", "--to", target, *flags, status=status)

    return run


def parsed(source, html=PAGE):
    names = {}
    exec(source, names)
    return names["parse"](html)


def test_the_parsel_module_runs_without_cascade(convert, tmp_path):
    (tmp_path / "shop.py").write_text(convert("parsel", COMMON).stdout, "utf-8")
    program = "import json, sys; sys.modules['cascade_cli'] = None; import shop\n"
    program += "print(json.dumps(shop.parse(sys.argv[1])))"
    done = subprocess.run(
        [sys.executable, "-c", program, PAGE], cwd=tmp_path, capture_output=True, check=True
    )
    reviews = [{"author": "Ann", "stars": "5"}, {"author": None, "stars": "3"}]
    assert json.loads(done.stdout) == TEXTS | {
        "size": None,
        "tags": ["tea", "steel", "tea"],
        "reviews": reviews,
    }


def test_the_parsel_module_reads_embedded_data_and_parts_of_lines(convert):
    extra = {
        "stated": {"blob": "json-ld", "path": "offers.price"},
        "cents": {"blob": "__NEXT_DATA__", "path": "props.cents", "scale": 100},
        "colour": {"blob": "state", "path": "item.colour"},
        "warranty": {"css": ".facts", "label": "Warranty", "regex": r"\d+"},
        "number": {"xpath": "//p/text()[contains(., 'No.')]", "regex": r"No\. (\d+)"},
        "several": ".tags li",
    }
    found = parsed(convert("parsel", {"extra": extra}).stdout)
    assert list(found.values()) == ["19.5", "19.5", "Teal", "2", "77", None]


def test_the_parsel_module_takes_the_template_that_fits(convert):
    other = {"name": "book", "fields": {"name": "h1", "price": ".cover-price"}}
    source = convert("parsel", other, {"fields": {"name": "h1", "price": ".now"}}).stdout
    assert parsed(source) == {"name": "Kettle", "price": "£19.50"}
    assert parsed(convert("parsel", ROWS | {"next": "a[rel=next]"}).stdout) == {
        "rows": JOBS,
        "next": "?page=2",
    }


TABLE = "<table><tr><th>Job</th><th>Salary</th></tr><tr class=job><td><a href=/2>Cook</a></td><td>£9</td></tr></table>"
COLUMNS = {
    "when": "body table th",
    "rows": ".job",
    "fields": {"url": {"css": "a::attr(href)", "label": "Job"}},
    "extra": {"pay": {"css": "td", "label": "Salary"}},
}


def test_a_column_is_found_by_its_heading(convert):
    assert parsed(convert("parsel", COLUMNS).stdout, TABLE)["rows"] == [{"url": "/2", "pay": "£9"}]
    assert "pay (td label=Salary) is left out" in convert("scrapingbee", COLUMNS, status=1).stderr


def test_the_parsel_module_leaves_out_headers_and_adverts(convert):
    template = {"rows": "tr", "fields": {"name": "a"}, "extra": {"pay": "td + td"}}
    html = """<table><tr><td>Job<td>Pay<tr class=ad-hoc><td><a>Cook</a><td>£9
        <tr><td colspan=2><a>Boots</a><tr class=sponsored><td><a>Hats</a></table>"""
    assert parsed(convert("parsel", template).stdout, html)["rows"] == [{"name": "Cook", "pay": "£9"}]


def test_a_selector_stays_data(convert):
    text = "\"\"\"'''\\\n); raise SystemExit # {0} \u2028"
    template = {
        "name": text,
        "extra": {text: {"value": text}, "b": {"css": '[title=\'"""\']', "label": text}},
    }
    assert parsed(convert("parsel", template).stdout) == {text: " ".join(text.split()), "b": None}


@pytest.mark.parametrize(
    ("target", "locator"),
    [
        ("parsel", {"blob": "__NUXT_DATA__", "path": "data.price"}),
        ("crawl4ai", {"xpath": "//b"}),
        ("crawl4ai", {"css": "b", "scale": 100}),
        ("scrapingbee", {"css": "b", "regex": r"\d+"}),
    ],
)
def test_what_a_target_cannot_express_is_named_and_left_out(convert, target, locator):
    done = convert(target, {"fields": {"name": "h1.own", "price": [locator, ".usual"]}}, status=1)
    assert "price (" in done.stderr
    assert "h1.own" in done.stdout
    assert ".usual" not in done.stdout


def test_one_template_of_several_can_be_chosen(convert):
    templates = (COMMON, ROWS | {"name": "jobs"})
    assert "--template jobs" in convert("crawl4ai", *templates, status=1).stderr
    chosen = convert("crawl4ai", *templates, flags=["--template", "jobs"])
    assert json.loads(chosen.stdout)["baseSelector"] == "tr.job"
    assert "has product, jobs" in convert("parsel", *templates, flags=["--template", "job"], status=2).stderr


def test_crawl4ai_reads_its_schema(convert):
    strategy = pytest.importorskip("crawl4ai", reason="Crawl4AI is not installed").JsonCssExtractionStrategy
    [item] = strategy(json.loads(convert("crawl4ai", COMMON).stdout)).extract("", PAGE)
    tags = [{"value": tag} for tag in ("tea", "steel", "tea")]
    assert item == TEXTS | {"tags": tags, "reviews": [{"author": "Ann", "stars": "5"}, {"stars": "3"}]}
    assert strategy(json.loads(convert("crawl4ai", ROWS).stdout)).extract("", PAGE) == JOBS
    columns = strategy(json.loads(convert("crawl4ai", COLUMNS).stdout))
    assert columns.extract("", TABLE) == [{"url": "/2", "pay": "£9"}]


def test_scrapingbees_rules_have_its_documented_keys_and_valid_selectors(convert):
    rules = json.loads(convert("scrapingbee", COMMON).stdout)
    stars = {"selector": "i", "selector_type": "css", "type": "item", "output": "@data-stars"}
    assert (rules["reviews"]["type"], rules["reviews"]["output"]["stars"]) == ("list", stars)
    page = Selector(text=PAGE)
    assert page.xpath(rules["maker"]["selector"]).xpath("string()").getall() == ["Tide Ltd"]
    assert page.xpath(rules["price"]["selector"]).xpath("string()").getall() == ["£19.50"]
    assert json.loads(convert("scrapingbee", ROWS).stdout)["rows"]["output"]["url"]["output"] == "@href"
