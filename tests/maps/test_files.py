import json

import pytest

from cascade_cli import MapError, load_map
from cascade_cli.core.maps.files import dump_map
from tests.maps.shop import HOST, map_path, save, write_map


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"name": "h1", "prise": ".p"}', "prise: unknown key. Did you mean price"),
        ('{"price": ".p["}', "price: css: not a CSS selector"),
        ('{"price": {"xpath": "//p["}}', "price: xpath: not an XPath"),
        ('{"price": {"blob": "x", "path": "a..b"}}', "price: path: not a JMESPath"),
        ('{"price": {"css": ".p", "regex": "("}}', "price: regex: not a regular expression"),
        ('{"price": {"css": ".p", "xpath": "//p"}}', "price: a locator has exactly one"),
        ('{"price": {"css": ".p", "atr": "x"}}', "Did you mean attr"),
        ('{"price": 5}', "price: expected a CSS selector"),
        ('{"price": ".a", "price": ".b"}', "price is given twice"),
        ('{"price": ".p",}', "not JSON"),
        ('{"price": [".a", ".b["]}', "price: alternative 2: css: not a CSS selector"),
        ('{"price": []}', "price: "),
        ('{"price": ".p", "next": "a.next"}', 'Give its "rows" too'),
        ('{"price": {"css": ".p", "type": "number"}}', "type and each are for custom fields"),
        ('{"extra": {"pay": {"css": ".p", "type": "float"}}}', "'number', 'money'"),
        ('{"extra": {"reviews": {"each": "li"}}}', "each with fields"),
        ("[]", "a map is a JSON object"),
        ("{}", "no fields"),
        ('{"format": 4, "templates": []}', "later release"),
    ],
)
def test_a_malformed_map_names_the_file_the_field_and_the_cause(tmp_path, text, words):
    write_map(tmp_path, text)
    with pytest.raises(MapError) as raised:
        load_map(map_path(tmp_path))
    assert f"{HOST}.json" in str(raised.value)
    assert words in str(raised.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_map_saved_on_windows_reads_the_same(tmp_path, encoding):
    text = json.dumps({"name": "h1", "price": ".größe"}, indent=1, ensure_ascii=False)
    write_map(tmp_path, text)
    clean = load_map(map_path(tmp_path))
    map_path(tmp_path).write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert load_map(map_path(tmp_path)) == clean


@pytest.mark.parametrize("command", ["crawl", "genmap", "audit", "heal", "probe"])
def test_a_malformed_map_is_refused_before_any_request(cascade, serve, tmp_path, command):
    shop = serve({})
    (tmp_path / "maps").mkdir()
    map_path(tmp_path, shop.host).write_text('{"prise": ".p"}')
    done = cascade(command, "-" if command == "crawl" else f"{shop.url}/p", stdin=f"{shop.url}/p\n", status=2)
    assert "prise" in done.stderr
    assert shop.paths == []


def test_a_later_format_is_never_overwritten(cascade, tmp_path):
    write_map(tmp_path, '{"format": 4}')
    assert "Upgrade" in cascade("genmap", *save(tmp_path), status=2).stderr
    assert map_path(tmp_path).read_text() == '{"format": 4}'


FORMAT_3 = {
    "format": 3,
    "host": HOST,
    "templates": [
        {
            "name": "jobs",
            "kind": "job",
            "rows": "table.jobs tr.job",
            "next": "a[rel=next]",
            "fields": {"name": "a.title", "url": "a.title::attr(href)"},
            "extra": {"company": "+ tr .firm", "salary": {"css": ".pay", "type": "number"}},
            "example": {"url": "https://jobs.example/jobs", "name": "Deckhand", "salary": 21000},
        },
        {
            "name": "product",
            "fields": {"name": "h1", "price": [".sale", {"css": ".usual", "attr": "content"}]},
            "extra": {
                "reviews": {"each": "#reviews li", "fields": {"stars": {"css": "b", "type": "number"}}}
            },
        },
    ],
}


def test_format_3_is_written_as_it_was_read(tmp_path):
    write_map(tmp_path, FORMAT_3)
    assert json.loads(dump_map(load_map(map_path(tmp_path)))) == FORMAT_3
