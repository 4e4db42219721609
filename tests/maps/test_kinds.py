"""Maps for pages that are not products, and custom fields from a description or one example."""

import json
import subprocess
import sys

import pytest

from tests.files import ROOT, SAMPLES
from tests.maps.shop import crawl, map_path, templates

HOST = "reel.example"
BOARD = SAMPLES / "tideboard"
JOB = ("--kind", "job", "--llm", "never", "--field", "company=the hiring company", "--field", "salary")
JOB += ("--field", "location=where the job is", "--field", "skills", "--field", "date_posted")
FILMS = [
    {"name": "Low Tide", "who": "Ines Varga", "other": "Ines Varga", "year": 1994, "month": "June"},
    {"name": "The Long Thaw", "who": "Tom Okafor", "other": "Una Reyes", "year": 2003, "month": "May"},
    {"name": "Paper Harbour", "who": "Mei Lund", "other": "Olaf Brandt", "year": 2011, "month": "April"},
    {"name": "Night Ferry", "who": "Ravi Dorn", "other": "Pia Kessler", "year": 2019, "month": "March"},
]


def films(folder, *markups, heading="<h1>{name}</h1>"):
    """Four pages, with one markup for all or with one each."""
    paths = [folder / f"film{number}.html" for number in range(len(FILMS))]
    for path, film, markup in zip(paths, FILMS, markups * len(FILMS), strict=False):
        page = f"""<title>{{name}} - Reel</title><link rel=canonical href="https://{HOST}/{path.name}">
        <nav><a href="/d">Director</a> <a href="/w">Writers</a></nav>
        <main>{heading}<p class="blurb">A film of {{year}}.</p>{markup}</main>
        <footer><p>Director: Reel Ltd</p></footer>"""
        path.write_text(page.format(**film), encoding="utf-8")
    return paths


def fourth(cascade, pages, *flags, status=0):
    cascade("genmap", *pages[:3], "--kind", "film", "--llm", "never", *flags, status=status)
    return crawl(cascade, pages[3:])[0]


def test_the_checked_in_map_is_what_genmap_writes(cascade, tmp_path):
    done = cascade("genmap", *sorted(BOARD.glob("*.html")), *JOB)
    assert "index.html is left out" in " ".join(done.stderr.split())
    written = map_path(tmp_path, "tideboard.example")
    assert written.read_bytes() == (ROOT / "maps" / written.name).read_bytes()


def test_a_job_board_is_crawled_and_audited(cascade, tmp_path):
    pages = [tmp_path / name for name in ("ferry-cook.html", "index.html", "wall.html", "gone.html")]
    for page in pages[:2]:
        page.write_bytes((BOARD / page.name).read_bytes())
    own = '<link rel="canonical" href="https://tideboard.example/jobs/9.html">'
    pages[2].write_text(own + (SAMPLES / "walled" / "challenge.html").read_text("utf-8"), "utf-8")
    pages[3].write_text(f"{own}<title>Page not found</title><h1>Page not found</h1>", "utf-8")
    maps = ("--maps", ROOT / "maps")
    job, *rejects = crawl(cascade, pages, *maps)
    assert (job["kind"], job["name"], job["price"]) == ("job", "Ferry Cook", None)
    assert job["extra"] == {
        "company": "Skerry Line",
        "salary": None,
        "location": "Port Ellery",
        "skills": ["Baking", "Stock keeping"],
        "date_posted": "9 March 2026",
    }
    assert all("status" in reject for reject in rejects)
    assert rejects[1]["status"] == "blocked"
    cascade("audit", *BOARD.glob("*-*.html"), *maps)


def test_audit_and_heal_blame_a_list_of_jobs_and_not_the_map(cascade):
    cascade("genmap", *BOARD.glob("*-*.html"), *JOB)
    found = cascade("audit", *BOARD.glob("*.html"), status=1).stdout
    assert [line for line in found.splitlines() if " audit: " in line] == [
        f"structural audit: kind: none of the fields of a job is found on {BOARD / 'index.html'}"
    ]
    said = " ".join(cascade("heal", *BOARD.glob("*.html"), "--llm", "never", status=1).stderr.split())
    assert "index.html does not fit the map, though other pages do. If it is no job, leave it out" in said


@pytest.mark.parametrize("more", ["", "<p><b>Location:</b> <i>Anywhere</i></p>"])
def test_a_crawl_does_not_repair_the_map_to_fit_a_list_of_jobs(cascade, tmp_path, more):
    cascade("genmap", *BOARD.glob("*-*.html"), *JOB)
    index = (BOARD / "index.html").read_text("utf-8").replace("</main>", f"{more}</main>")
    (tmp_path / "index.html").write_text(index, "utf-8")
    assert cascade("crawl", "-", "--llm", "never", stdin="index.html", status=None).stdout == ""
    assert len(templates(tmp_path, "tideboard.example")) == 1


def test_one_url_finds_pages_of_its_own_layout(cascade, serve):
    board = serve({f"/jobs/{page.name}": page.read_bytes() for page in BOARD.iterdir()})
    done = cascade("genmap", f"{board.url}/jobs/harbour-pilot.html", *JOB, "--delay", "0")
    assert "Value on 4 pages" in done.stdout
    assert "Work by the sea" not in done.stdout
    assert "/login" not in board.paths


def test_a_wall_is_no_sample(cascade, tmp_path):
    wall = SAMPLES / "walled" / "challenge.html"
    assert "no job page" in cascade("genmap", wall, "--url", f"https://{HOST}/", *JOB, status=1).stderr
    assert not (tmp_path / "maps").exists()


LD = '<script type="application/ld+json">{{"@type": "Movie", %s}}</script>'


@pytest.mark.parametrize(
    ("markup", "value"),
    [
        ("<p><b>Director:</b> {who}<br><b>Writer:</b> {other}</p>", "Ravi Dorn"),
        ("<p>Writer: {other}</p><p>Director: {who}</p>", "Ravi Dorn"),
        ("<h4>Writer</h4><p>{other}</p><h4>Director</h4><p>{who}</p>", "Ravi Dorn"),
        ("<table><tr><th>Year<th>Director<th>Writer<tr><td>{year}<td>{who}<td>{other}</table>", "Ravi Dorn"),
        ("<p>Directed by {who}</p>", "Ravi Dorn"),
        ("<p>Year: {year} | Director: {who} | Writer: {other}</p>", "Ravi Dorn"),
        ("<p><i>{other}</i> (Writer), <i>{who}</i> (Director)</p>", "Ravi Dorn"),
        ('<p class="film-writer">{other}</p><p class="film-director">{who}</p>', "Ravi Dorn"),
        (
            '<p itemscope itemtype="https://schema.org/Movie"><i itemprop="director">{who}</i></p>',
            "Ravi Dorn",
        ),
        ('<p class="hero__writer">{other}</p><p class="hero__director">{who}</p>', "Ravi Dorn"),
        ("<ul><li>Writer</li><li>{other}</li><li>Director</li><li>{who}</li></ul>", "Ravi Dorn"),
        ('<meta name="director" content="{who}">', "Ravi Dorn"),
        (LD % '"director": {{"@type": "Person", "name": "{who}"}}', "Ravi Dorn"),
        (LD % '"director": [{{"name": "{who}"}}, {{"name": "Al {month}"}}]', ["Ravi Dorn", "Al March"]),
        ('<p>Director: <a href="/1">{who}</a>, <a href="/2">Al {month}</a></p>', ["Ravi Dorn", "Al March"]),
    ],
)
@pytest.mark.parametrize("example", [(), ("--expect", "director=Ines Varga")], ids=["described", "example"])
def test_a_field_is_found_by_its_description_or_one_example(cascade, tmp_path, markup, value, example):
    record = fourth(cascade, films(tmp_path, markup), "--field", "director=the film's director", *example)
    assert (record["name"], record["extra"]) == ("Night Ferry", {"director": value})


@pytest.mark.parametrize(
    "markup",
    [
        "<p>{who}</p>",
        "<p>Director of photography: {who}</p>",
        "<p>Art director: {who}</p><p>Casting director: {other}</p>",
        LD % '"trailer": {{"director": {{"name": "{who}"}}}}',
    ],
)
def test_a_description_that_fits_nothing_clearly_writes_nothing(cascade, tmp_path, markup):
    assert fourth(cascade, films(tmp_path, markup), "--field", "director", status=1)["extra"] == {}


@pytest.mark.parametrize(
    ("field", "extra"),
    [("director=the director or maker", {"director": "Ravi Dorn"}), ("role=star or maker", {})],
)
def test_a_description_may_give_another_word_for_the_name(cascade, tmp_path, field, extra):
    assert (
        fourth(cascade, films(tmp_path, "<p>Maker: {who}</p>"), "--field", field, status=0 if extra else 1)[
            "extra"
        ]
        == extra
    )


@pytest.mark.parametrize(
    ("markup", "example", "value"),
    [
        ("<p>{who} {month} {year}</p>", "Ines Varga", "Ravi Dorn"),
        ("<p>{other}, {who}</p>", "Ines Varga", "Pia Kessler"),
        ("<div>{month} Street<br>{year} Quay<br>Stromwick</div>", "1994 Quay", "2019 Quay"),
        ('<time datetime="{year}-01-02">long ago</time>', "1994-01-02", "2019-01-02"),
        ('<a class="more" href="/t/{year}.mp4">Watch</a>', f"https://{HOST}/t/1994.mp4", "/t/2019.mp4"),
    ],
)
def test_a_value_may_be_a_part_of_a_line_or_an_attribute(cascade, tmp_path, markup, example, value):
    record = fourth(cascade, films(tmp_path, markup), "--field", "it", "--expect", f"it={example}")
    assert record["extra"] == {"it": value}


def test_a_field_that_most_samples_lack_is_learned_by_its_label(cascade, tmp_path):
    full, short = (
        "<ul><li>Award: {month} Prize</li><li>Year: {year}</li></ul>",
        "<ul><li>Year: {year}</li></ul>",
    )
    pages = films(tmp_path, full, short, short, full)
    flags = ("--field", "won", "--expect", "won=June Prize")
    assert fourth(cascade, pages, *flags)["extra"] == {"won": "March Prize"}


def test_a_number_is_known_by_its_shape_where_lines_come_and_go(cascade, tmp_path):
    lines = "<div class=contact>{month} Street<br>%s(555) 010-{year}</div>"
    pages = films(tmp_path, *[lines % ""] * 3, lines % "Flat 2<br>")
    flags = ("--field", "phone", "--expect", "phone=(555) 010-1994")
    assert fourth(cascade, pages, *flags)["extra"] == {"phone": "(555) 010-2019"}


def test_a_label_is_read_in_the_plural_too(cascade, tmp_path):
    one = '<p><b>Director:</b> <a href="/1">{who}</a></p>'
    two = '<p><b>Directors:</b> <a href="/1">{who}</a> and <a href="/2">{other}</a></p>'
    record = fourth(cascade, films(tmp_path, one, one, one, two), "--field", "director")
    assert record["extra"] == {"director": ["Ravi Dorn", "Pia Kessler"]}


@pytest.mark.parametrize("heading", ["<h1>Reel</h1><div><b>{name}</b></div>", "<h1>Reel</h1>"])
def test_the_name_is_the_title_and_never_the_logo(cascade, tmp_path, heading):
    pages = films(tmp_path, "<p>Year: {year}</p>", heading=heading)
    assert fourth(cascade, pages, "--field", "year")["name"] == "Night Ferry"


def test_another_name_and_fields_called_as_a_products_are(cascade, tmp_path):
    pages = films(tmp_path, '<p class="who">{who}</p><p>Rating: {month}</p>')
    record = fourth(cascade, pages, "--expect", "name=Ines Varga", "--field", "rating")
    assert (record["name"], record["rating"], record["extra"]) == ("Ravi Dorn", None, {"rating": "March"})


@pytest.mark.parametrize(
    ("locator", "finding"),
    [
        (".who", "the same element and value as director"),
        ({"css": ".studio", "regex": "^(.+?)(?: June|$)"}, "seeks 'June'"),
        ({"css": "main", "label": "Ines Varga"}, "one page's value"),
    ],
)
def test_the_audit_finds_one_pages_words_and_a_shared_place(cascade, tmp_path, locator, finding):
    markup = '<div><b class="who">{who}</b> <i>{year}</i></div><p class="studio">Knot {month} {year}</p>'
    pages = films(tmp_path, markup)
    written = {"kind": "film", "name": "h1", "extra": {"director": ".who", "studio": locator}}
    (tmp_path / "maps").mkdir()
    map_path(tmp_path, HOST).write_text(json.dumps(written), encoding="utf-8")
    assert finding in cascade("audit", *pages, status=1).stdout


def test_a_second_kind_is_a_second_template(cascade, tmp_path):
    pages = films(tmp_path, "<p>Year: {year}</p>")
    for kind in ("film", "play", "film"):
        cascade("genmap", *pages, "--kind", kind, "--field", f"year=the {kind}'s year")
    assert [template["kind"] for template in templates(tmp_path, HOST)] == ["film", "play"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [(["--kind", "a job"], "one word"), (["--kind", "job", "--expect", "price=1"], "--field price")],
)
def test_a_slip_in_the_options_is_named(cascade, flags, words):
    assert words in cascade("genmap", BOARD / "ferry-cook.html", *flags, status=2).stderr


def test_the_benchmark_tells_right_from_wrong_and_unwritten(tmp_path):
    about = {"kind": "film", "site": HOST, "fields": {"director": "", "year": "", "studio": ""}}
    pages = films(tmp_path, "<p>Director: {who}</p><p>Year: {year}</p>")
    truth = {"director": ["Ravi Dorn"], "year": ["1066"], "studio": ["Knot"]}
    rows = (
        about | {"url": f"https://{HOST}/{page.name}", "file": page.name, "truth": truth} for page in pages
    )
    (tmp_path / "truth.jsonl").write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    command = [sys.executable, ROOT / "benchmarks" / "descriptions.py", tmp_path]
    shown = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "| all | 1 | 1 | 0 | 0 | 1 | 0 | 0 | 3 | 1 | 1 |" in shown
