import pytest

from tests.maps.shop import UNCLEAR, map_path, marked_up, save, write_map
from tests.scripted_model import ScriptedModel

GOOD = {"name": "h1", "price": ".book-main .price", "sku": {"css": ".specs", "label": "Item number"}}
SALE = '<s class="was">£30.00</s><p class="price">£{price}</p>'


def test_a_good_map_passes_and_nothing_changes(cascade, tmp_path):
    write_map(tmp_path, GOOD)
    before = map_path(tmp_path).read_bytes()
    assert "json-ld" in cascade("audit", *save(tmp_path, head=marked_up())).stdout
    assert [path.read_bytes() for path in (tmp_path / "maps").iterdir()] == [before]


@pytest.mark.parametrize(
    ("change", "finding"),
    [
        ({"price": ".price"}, "structural audit: price"),
        ({"brand": ".maker"}, "structural audit: brand"),
        ({"price": ".was"}, "struck through"),
        ({"price": ".total"}, "value audit: price"),
        ({"price": ".tile:first-child .price"}, "value audit: price"),
        ({"name": "header a:first-child"}, "value audit: name"),
        ({"sku": {"css": ".specs", "label": "Type"}}, "audit: sku"),
        ({"rating": ".book-main .stars.Four"}, "one rating written into it"),
        ({"extra": {"pages": ".specs tr:nth-child(3) td"}}, "goes by position"),
    ],
)
def test_each_fault_is_a_finding(cascade, tmp_path, change, finding):
    write_map(tmp_path, GOOD | change)
    series = "<tr><th>Series</th><td>Atlas</td></tr>"
    pages = save(tmp_path, [0, 1], price=SALE) + save(tmp_path, [2], price=SALE, rows=series)
    assert finding in cascade("audit", *pages, status=1).stdout


def test_a_fault_on_every_page_is_shown_once(cascade, tmp_path):
    write_map(tmp_path, GOOD | {"price": ".renamed"})
    shown = cascade("audit", *save(tmp_path, [0, 1, 2]), status=1).stdout
    [line] = (line for line in shown.splitlines() if " audit: " in line)
    assert '".renamed" matches nothing on' in line and line.endswith("and 2 other pages")


def test_one_page_allows_no_cross_page_audit(cascade, tmp_path):
    write_map(tmp_path, GOOD)
    assert "no cross-page audit" in cascade("audit", *save(tmp_path, [0])).stderr


def test_markup_that_disagrees_is_reported(cascade, tmp_path):
    write_map(tmp_path, GOOD)
    done = cascade("audit", *save(tmp_path, head=marked_up("55.00")), status=1)
    assert "json-ld says 55.00" in done.stdout


@pytest.mark.parametrize(("said", "status"), [("£14.25", 0), ("£99.00", 1), ("£12.34", 0)])
def test_the_models_reading_counts_only_if_it_is_on_the_page(cascade, serve, tmp_path, said, status):
    write_map(tmp_path, {"name": "h1", "price": ".price.b"})
    model = serve(ScriptedModel({"name": "The Salt Road", "price": said}))
    flags = ("--llm", "always", "--llm-url", model.url)
    done = cascade("audit", *save(tmp_path, [0], price=UNCLEAR), *flags, status=status)
    assert ("the model says" in done.stdout + done.stderr) == bool(status)


def test_no_map_is_a_usage_error(cascade, tmp_path):
    assert "cascade genmap" in cascade("audit", *save(tmp_path), status=2).stderr
