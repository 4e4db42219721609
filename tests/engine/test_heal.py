"""`cascade heal`, always on other products than those that the map was learned from."""

import json

import pytest

from cascade_cli import extract
from tests.engine.bookshop import AUTHORS, HOST, book, map_files, saved, templates, write_map
from tests.files import SAMPLES
from tests.scripted_model import ScriptedModel, pick

NEW = (21, 22, 23)


def read(folder, design, n=34):
    record = extract(book(n, design), url=f"https://{HOST}/p/{n}", map=folder / "maps" / f"{HOST}.json")
    assert (record.price, record.source) == (n + 0.5, "map"), record
    return record


def test_renamed_classes_are_found_by_fingerprint(cascade, tmp_path, learned):
    listed, before = saved(tmp_path, "renamed", NEW), map_files(tmp_path)
    tried = cascade("heal", "--pages", listed, "--dry-run")
    assert map_files(tmp_path) == before
    done = cascade("heal", "--pages", listed)
    assert done.stdout == tried.stdout
    (template,) = templates(tmp_path)
    assert "price: relocated by fingerprint\n- .offer .price -> matches nothing\n" in done.stdout
    assert f"+ {template['fields']['price']} -> 21.50" in done.stdout
    assert " " in template["fields"]["price"], "it is still scoped"
    assert template["fields"]["name"] == "main > h1"
    assert "name:" not in done.stdout
    assert template["extra"]["author"]["about"] == "the author"
    record = read(tmp_path, "renamed")
    assert (record.sku, record.extra, record.meta.warnings) == ("BK-0034", {"author": AUTHORS[4]}, ())


@pytest.mark.parametrize("design", ["was-price", "postage"])
def test_a_selector_that_still_matches_but_reads_the_wrong_thing(cascade, tmp_path, learned, design):
    (old,) = templates(tmp_path)
    cascade("heal", "--pages", saved(tmp_path, design, NEW))
    (new,) = templates(tmp_path)
    assert new["fields"].pop("price") in (".offer .now", [".offer .current", "main .offer"])
    del old["fields"]["price"]
    assert (new["fields"], new["extra"]) == (old["fields"], old["extra"])
    read(tmp_path, design)


def test_a_hand_written_selector_that_meets_a_strip(cascade, tmp_path):
    write_map(tmp_path, {"name": "h1", "price": "main .price"})
    done = cascade("heal", "--pages", saved(tmp_path, "strip", NEW))
    assert "matches 4 different values" in done.stdout
    assert "relearned from the page's other claims" in done.stdout
    read(tmp_path, "strip")


@pytest.mark.parametrize("numbers", [NEW, NEW[:1]])
def test_a_removed_price_is_refused_whatever_the_model_says(cascade, serve, tmp_path, learned, numbers):
    model, before = ScriptedModel(pick("4.00")), map_files(tmp_path)
    listed = saved(tmp_path, "no price", numbers)
    done = cascade("heal", "--pages", listed, "--llm-url", serve(model).url, status=1)
    assert "not healed: price" in done.stderr
    assert map_files(tmp_path) == before


def test_one_page_needs_independent_agreement(cascade, tmp_path, learned):
    alone = cascade("heal", "--pages", saved(tmp_path, "rebuilt", [21]), status=1)
    assert "one page is too few" in alone.stderr
    done = cascade("heal", "--pages", saved(tmp_path, "rebuilt", [22], "marked.jsonl", json_ld=True))
    assert "no cross-page audit" in done.stderr
    assert "left as it was: author" in done.stderr
    read(tmp_path, "rebuilt")


def test_the_model_comes_last_and_its_word_alone_leaves_the_price_unverified(cascade, serve, tmp_path):
    write_map(tmp_path, {"name": "h1", "price": ".price"})
    listed, model = saved(tmp_path, "two amounts", NEW), ScriptedModel(pick("21.50"))
    cascade("heal", "--pages", listed, "--llm", "never", status=1)
    done = cascade("heal", "--pages", listed, "--llm-url", serve(model).url)
    assert "price: chosen by the model" in done.stdout
    assert templates(tmp_path)[0]["unverified"] == ["price"]


def test_a_hand_written_map_gets_fingerprints_and_keeps_its_bytes(cascade, tmp_path):
    write_map(tmp_path, {"name": "h1", "price": ".offer .price"})
    before = map_files(tmp_path)
    done = cascade("heal", "--pages", saved(tmp_path, "first", (11, 12)))
    assert "nothing is broken" in done.stderr
    after = map_files(tmp_path)
    notes = json.loads(after.pop(f"{HOST}.fingerprints.json"))["templates"]["product"]
    assert after == before
    assert notes["price"]["chosen_by"] == "user"
    done = cascade("heal", "--pages", saved(tmp_path, "renamed", [21], "new.jsonl"))
    assert "price: relocated by fingerprint" in done.stdout


def test_a_layout_that_is_still_in_use_is_not_evicted(cascade, tmp_path, learned):
    saved(tmp_path, "first", (14, 15))
    saved(tmp_path, "sold out", [16])
    done = cascade(
        "heal",
        "--pages",
        saved(tmp_path, "renamed", NEW),
        SAMPLES / "walled/challenge.html",
        "--url",
        f"https://{HOST}/",
    )
    assert "added beside product" in done.stdout
    assert "challenge.html is left out" in done.stderr
    assert len(templates(tmp_path)) == 2
    assert read(tmp_path, "first").extra == read(tmp_path, "renamed").extra == {"author": AUTHORS[4]}


def test_a_damaged_fingerprint_is_only_a_lost_hint(cascade, tmp_path, learned):
    path = tmp_path / "maps" / f"{HOST}.fingerprints.json"
    data = json.loads(path.read_text())
    data["templates"]["product"]["price"]["fingerprint"]["places"][0] |= {"before": [], "below_title": "x"}
    path.write_text(json.dumps(data))
    cascade("heal", "--pages", saved(tmp_path, "renamed", NEW))
    read(tmp_path, "renamed")


def test_with_no_map_it_says_what_to_do(cascade, tmp_path):
    assert "cascade genmap" in cascade("heal", "--pages", saved(tmp_path, "first", [1]), status=2).stderr
