import json

import pytest
from jsonschema import Draft202012Validator

from cascade_cli import MapError, load_map
from schemas.generate import schemas
from tests.files import ROOT, SAMPLES, json_lines


def validator(name):
    schema = json.loads((ROOT / "schemas" / f"{name}.schema.json").read_text(encoding="utf-8"))
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


def test_the_published_schemas_are_current():
    published = {file.name: file.read_text(encoding="utf-8") for file in ROOT.glob("schemas/*.json")}
    assert published == schemas(), "run: python schemas/generate.py"


def test_what_a_crawl_writes_is_valid(cascade, tmp_path):
    cascade("crawl", SAMPLES / "urls.txt", "-o", "out.jsonl", "--min-confidence", "0.99")
    records, rejects = json_lines(tmp_path / "out.jsonl"), json_lines(tmp_path / "out.rejects.jsonl")
    assert {reject["record"] is None for reject in rejects} == {True, False}
    for record in records:
        validator("record").validate(record)
    for reject in rejects:
        validator("reject").validate(reject)
    for file in [*tmp_path.glob("maps/*.json"), *ROOT.glob("maps/*.json")]:
        if not file.name.endswith(".fingerprints.json"):
            validator("map").validate(json.loads(file.read_text(encoding="utf-8")))
    assert not validator("record").is_valid(records[0] | {"price": "19.99"})
    assert not validator("record").is_valid({k: v for k, v in records[0].items() if k != "gtin"})
    assert validator("record").is_valid(records[0] | {"a_later_key": 1})


@pytest.mark.parametrize(
    ("map_", "valid"),
    [
        ({"name": "h1", "price": ".price"}, True),
        ({"host": "shop.example", "when": ".book", "price": ".price", "extra": {"author": ".by"}}, True),
        ({"fields": {"rating": {"css": ".stars", "attr": "class"}}}, True),
        ({"format": 1, "templates": [{"fields": {"price": {"blob": "json-ld", "path": "a.b"}}}]}, True),
        ({"prize": ".price"}, False),
        ({"price": {"selector": ".price"}}, False),
        ({"format": 4, "templates": [{"fields": {"price": "b"}}]}, False),
        ({"price": [".sale", {"css": ".usual"}]}, True),
        ({"price": []}, False),
        ({"rows": "tr.job", "next": "a.next", "name": "a", "url": "a::attr(href)"}, True),
        ({"extra": {"reviews": {"each": "li", "fields": {"stars": {"css": "b", "type": "number"}}}}}, True),
        ({"templates": []}, False),
    ],
)
def test_the_schema_and_the_loader_agree_on_a_map(tmp_path, map_, valid):
    assert validator("map").is_valid(map_) == valid
    (tmp_path / "map.json").write_text(json.dumps(map_))
    if valid:
        assert load_map(tmp_path / "map.json").templates
    else:
        with pytest.raises(MapError):
            load_map(tmp_path / "map.json")
