"""A crawl that learns and repairs as it goes."""

import json
import threading

from tests.crawl.shop import line_count, products, start, wait_until, write_list
from tests.engine.bookshop import HOST, book, by_map, map_files, results, saved, templates, write_map
from tests.files import SAMPLES, json_lines
from tests.scripted_model import ScriptedModel, hang, pick

OUT = ("-o", "out.jsonl", "--summary", "summary.json", "--delay", "0")


def summary(folder):
    return json.loads((folder / "summary.json").read_text())


def test_a_cold_crawl_maps_only_the_shop_that_needs_it_and_a_second_reuses_that(cascade, serve, tmp_path):
    marked, model = serve(products), serve(ScriptedModel(pick("£")))
    plain = serve({f"/p/{n}": book(n) for n in range(11, 21)})
    urls = [f"{marked.url}/p/{n}" for n in range(1, 6)] + [f"{plain.url}/p/{n}" for n in range(11, 22)]
    command = ("crawl", write_list(tmp_path, urls), *OUT, "--llm-url", model.url)
    expected = {n: (n + 0.5, "json-ld") for n in range(1, 6)} | by_map(range(11, 21)) | {21: "gone"}
    cascade(*command)
    assert results(tmp_path) == expected
    first, counts = map_files(tmp_path), summary(tmp_path)
    assert set(first) == {f"{plain.host}.json", f"{plain.host}.fingerprints.json"}
    own = counts["hosts"][plain.host]
    assert (own["inputs"], own["by_source"], own["maps_written"], own["heals"]) == (11, {"map": 10}, 1, 0)
    assert counts["records"] + counts["rejects"] == counts["inputs"] == len(urls)
    cascade(*command)
    assert (results(tmp_path), map_files(tmp_path)) == (expected, first)
    assert (summary(tmp_path)["maps_written"], model.log) == (0, [])


def test_a_redesign_in_mid_crawl_costs_one_repair_and_no_page(cascade, serve, tmp_path):
    shop = serve({f"/p/{n}": book(n, "first" if n < 15 else "renamed") for n in range(1, 61)})
    cascade("crawl", write_list(tmp_path, (f"{shop.url}/p/{n}" for n in range(1, 61))), *OUT)
    assert results(tmp_path) == by_map(range(1, 61))
    assert (summary(tmp_path)["heals"], summary(tmp_path)["fallback_rate"]) == (1, 0)
    assert len(shop.paths) == len(set(shop.paths)), "a waiting page is not fetched again"


def test_layouts_side_by_side_become_templates_and_a_persons_locator_stays(cascade, tmp_path):
    fields = {"name": "h1", "price": "main .offer > .price"}
    write_map(tmp_path, fields)
    for n in range(1, 25):
        listed = saved(tmp_path, ("first", "renamed", "rebuilt")[n % 3], [n])
    cascade("crawl", listed, *OUT)
    assert results(tmp_path) == by_map(range(1, 25))
    assert [each["fields"] == fields for each in templates(tmp_path)] == [True, False, False]
    before = map_files(tmp_path)
    cascade("crawl", listed, *OUT)
    assert (results(tmp_path), map_files(tmp_path)) == (by_map(range(1, 25)), before)


def test_a_sold_out_page_and_a_block_page_are_not_drift(cascade, tmp_path, learned):
    listed, before = saved(tmp_path, "sold out", (1, 2, 3)), map_files(tmp_path)
    with (tmp_path / listed).open("a") as file:
        print(
            json.dumps({"url": f"https://{HOST}/4", "file": str(SAMPLES / "walled/challenge.html")}),
            file=file,
        )
    cascade("crawl", listed, *OUT)
    assert results(tmp_path) == dict.fromkeys((1, 2, 3), (None, "map")) | {4: "blocked"}
    assert (map_files(tmp_path), summary(tmp_path)["fallbacks"]) == (before, 0)


def test_frozen_changes_nothing_and_delivers_a_sure_price_with_a_warning(cascade, tmp_path, learned):
    saved(tmp_path, "renamed", (1, 2))
    saved(tmp_path, "first", (5, 6), host="other.example")
    listed, before = saved(tmp_path, "renamed", (3, 4), json_ld=True), map_files(tmp_path)
    done = cascade("crawl", listed, *OUT, "--frozen", "-q")
    assert f"did not fit 4 pages of {HOST}. Run `cascade heal`" in done.stderr
    confirmed = {3: (3.5, "json-ld"), 4: (4.5, "json-ld"), 5: (5.5, "visible"), 6: (6.5, "visible")}
    assert results(tmp_path) == {1: (1.5, "visible"), 2: (2.5, "visible")} | confirmed
    drifted = [row for row in json_lines(tmp_path / "out.jsonl") if HOST in row["url"]]
    assert all(any("drift: price" in each for each in row["_meta"]["warnings"]) for row in drifted)
    assert (map_files(tmp_path), summary(tmp_path)["hosts"][HOST]["fallback_rate"]) == (before, 1)


def test_a_removed_price_gives_no_other_number_and_the_repair_is_not_tried_on_every_page(
    cascade, tmp_path, learned
):
    listed, before = saved(tmp_path, "no price", range(1, 61)), map_files(tmp_path)
    done = cascade("crawl", listed, *OUT, "-v", status=1)
    assert results(tmp_path) == dict.fromkeys(range(1, 61), "review")
    assert 1 <= done.stderr.count("not repaired") <= 4
    assert map_files(tmp_path) == before


def test_the_model_has_a_budget_and_is_not_asked_again_after_it_failed(cascade, serve, tmp_path):
    model = ScriptedModel("not JSON")
    for host in ("a.example", "b.example", "c.example"):
        write_map(tmp_path, {"name": "h1", "price": ".price"}, host)
        listed = saved(tmp_path, "two amounts", range(1, 21), host=host)
    cascade(
        "crawl",
        listed,
        *OUT,
        "--llm-url",
        serve(model).url,
        "--max-repairs",
        1,
        "--model-budget",
        5,
        status=1,
    )
    counts = summary(tmp_path)
    assert sorted(each["model_calls"] for each in counts["hosts"].values()) == [1, 2, 2]
    assert (len(model.questions), counts["model_tokens"], counts["by_status"]) == (5, 550, {"review": 60})


def test_a_model_that_hangs_under_always_fails_the_crawl_and_loses_no_page(cascade, serve, tmp_path):
    flags = ("--llm", "always", "--llm-timeout", "0.5", "--llm-url", serve(ScriptedModel(hang)).url)
    done = cascade("crawl", saved(tmp_path, "first", range(1, 5)), *OUT, *flags, status=2)
    assert "--llm-timeout" in done.stderr
    assert summary(tmp_path)["records"] == 4


def test_other_hosts_go_on_and_learn_while_the_model_thinks(serve, tmp_path):
    asked, release = threading.Event(), threading.Event()

    def think(question):
        asked.set()
        release.wait(90)
        return pick("£1.50", "£2.50", "£3.50", "£4.50")(question)

    def later(request):
        asked.wait(90)
        return book(int(request.path.removeprefix("/p/")))

    shop = serve({f"/p/{n}": later for n in range(11, 17)})
    listed = saved(tmp_path, "two amounts", range(1, 5))
    with (tmp_path / listed).open("a") as file:
        file.writelines(f"{shop.url}/p/{n}\n" for n in range(11, 17))
    with start(tmp_path, listed, *OUT, "--llm-url", serve(ScriptedModel(think)).url) as crawl:
        try:
            wait_until(lambda: line_count(tmp_path / "out.jsonl") == 6)
            assert line_count(tmp_path / "out.rejects.jsonl") == 0
            release.set()
            crawl.wait(90)
        finally:
            crawl.kill()
    assert crawl.returncode == 0
    assert results(tmp_path) == by_map(range(11, 17)) | dict.fromkeys(range(1, 5), "review")
    assert templates(tmp_path)[0]["unverified"] == ["price"]


def test_a_hand_written_map_gets_its_fingerprints_from_a_page_that_names_its_own_host(cascade, tmp_path):
    write_map(tmp_path, {"name": "h1", "price": ".book-main .price"}, "inkwell.example")
    before = map_files(tmp_path)
    cascade("crawl", write_list(tmp_path, [SAMPLES / "inkwell/winter-bread.html"]), *OUT)
    assert json_lines(tmp_path / "out.jsonl")[0]["source"] == "map"
    after = map_files(tmp_path)
    assert b'"chosen_by": "user"' in after.pop("inkwell.example.fingerprints.json")
    assert after == before


def test_one_page_makes_no_map_and_a_folder_that_cannot_be_made_loses_no_page(cascade, tmp_path):
    saved(tmp_path, "first", [1], host="lone.example")
    listed = saved(tmp_path, "first", (2, 3, 4))
    done = cascade("crawl", listed, *OUT, "--maps", f"{listed}/maps")
    assert results(tmp_path) == {1: (1.5, "visible")} | by_map((2, 3, 4))
    assert "Maps cannot be saved" in done.stderr
