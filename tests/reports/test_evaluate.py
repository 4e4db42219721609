import json

import pytest

from tests.crawl.shop import product_page, write_list
from tests.files import SAMPLES

TRUTHS = [
    {"price": ["1.5"], "name": ["PAN  1"], "sku": ["p1"], "availability": ["in_stock"], "brand": []},
    {"price": ["9.99", "2.50"], "name": [], "availability": ["out_of_stock"], "author": ["Ann"]},
    {"price": 4, "currency": "EUR"},
]


@pytest.fixture
def truth(tmp_path):
    rows = []
    for n, labels in enumerate(TRUTHS, 1):
        (tmp_path / f"{n}.html").write_text(product_page(n))
        rows.append(
            {"id": f"pan-{n}", "url": f"https://pans.example/{n}", "file": f"{n}.html", "truth": labels}
        )
    (tmp_path / "empty.html").write_text("<p>Hello</p>")
    rows += [{"file": "empty.html", "truth": {"price": ["5"]}}, {"file": "1.html", "kind": "not_product"}]
    return write_list(tmp_path, map(json.dumps, rows), "truth.jsonl")


def test_a_wrong_value_is_both_false_and_missed(cascade, truth):
    result = json.loads(cascade("eval", truth, "--json").stdout)
    assert result["fields"]["price"] == {"precision": 2 / 3, "recall": 2 / 4, "f1": 4 / 7, "support": 4}
    scores = {name: rates["f1"] for name, rates in result["fields"].items() if name != "price"}
    assert scores == {
        "name": 2 / 3,
        "sku": 0,
        "availability": 0.5,
        "out_of_stock": 0,
        "author": 0,
        "currency": 1,
    }
    assert list(result["delivery"].values()) == [4, 2, 1, 1, 1]


def test_one_of_several_labels_counts_for_recall(cascade, tmp_path):
    rows = [
        {"file": str(SAMPLES / "fernhollow/stoneware-mixing-bowl.html"), "truth": {"availability": labels}}
        for labels in (["out_of_stock"], ["discontinued", "out_of_stock"])
    ]
    truth = write_list(tmp_path, map(json.dumps, rows), "truth.jsonl")
    rates = json.loads(cascade("eval", truth, "--json").stdout)["fields"]["out_of_stock"]
    assert rates == {"precision": 1, "recall": 1, "f1": 1, "support": 2}


def test_misses_are_listed_and_a_floor_fails_the_run(cascade, truth):
    done = cascade("eval", truth, "--fail-under", "price=0.6", "--fail-under", "name=0.6", status=1)
    assert "pan-3: price: got 3.5, want '4'" in done.stdout
    assert "empty.html: price: got nothing, want '5' (not_product" in done.stdout
    assert "--fail-under: price 0.571 < 0.6." in done.stderr
    assert (
        "no page has a label for prise"
        in cascade("eval", truth, "--fail-under", "prise=0.6", status=2).stderr
    )


def test_records_of_another_kind_are_scored_and_exported(cascade, tmp_path):
    page = '<title>Welder</title><main><h1>Welder</h1><p class="firm">Acme</p><p class="pay">£30k a year</p></main>'
    (tmp_path / "job.html").write_text(page, encoding="utf-8")
    (tmp_path / "maps").mkdir()
    map_ = {"format": 2, "kind": "job", "name": "h1", "extra": {"company": ".firm", "price": ".pay"}}
    (tmp_path / "maps" / "jobs.example.json").write_text(json.dumps(map_))
    labels = {"name": ["Welder"], "company": ["ACME"], "price": ["£30k a year"]}
    row = {"url": "https://jobs.example/1", "file": "job.html", "kind": "job", "truth": labels}
    truth = write_list(tmp_path, [json.dumps(row)], "truth.jsonl")
    result = json.loads(cascade("eval", truth, "--json", "--fail-under", 1).stdout)
    assert result["fields"].keys() == labels.keys() and not any(result["delivery"].values())
    cascade("crawl", truth, "-o", "jobs.csv", "--frozen")
    cascade("export", "jobs.csv", "-o", "flat.csv")
    assert (tmp_path / "flat.csv").read_text("utf-8-sig").startswith("url,name,company,price,kind,")


@pytest.mark.parametrize(("kind", "said"), [(" Product", "1 right"), ("prodcut", "the label's is 'prodcut'")])
def test_a_kind_as_people_type_it(cascade, tmp_path, kind, said):
    row = {
        "file": str(SAMPLES / "inkwell" / "the-salt-road.html"),
        "kind": kind,
        "truth": {"price": ["14.25"]},
    }
    done = cascade("eval", write_list(tmp_path, [json.dumps(row)], "truth.jsonl"), "-v")
    assert said in " ".join((done.stdout + done.stderr).split())


def test_every_value_of_the_sample_shops_is_right(cascade):
    assert "0 wrong prices" in cascade("eval", SAMPLES, "--fail-under", 1).stdout


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"file": "9.html", "truth": {}}, "9.html does not exist"),
        ({"file": "1.html"}, 'no "truth"'),
        ({"file": "1.html", "kind": "listing"}, "product, not_product, blocked, or"),
        ({"file": "1.html", "truth": {"price": ["1,50"]}}, "plain number"),
    ],
)
def test_a_bad_label_is_named_by_its_line(cascade, truth, tmp_path, row, message):
    said = cascade("eval", write_list(tmp_path, ["# labels", json.dumps(row)]), status=2).stderr
    assert "line 2" in said
    assert message in said
