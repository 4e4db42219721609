import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cascade_cli.core.errors import CascadeError
from cascade_cli.crawl.inputs import Entry, read_list

A, B = "https://a.example/p/1", "https://b.example/p?ids=1,2;3"
BAD = "bad_input"


@pytest.fixture
def read(tmp_path):
    (tmp_path / "saved.example").mkdir()
    for name in ("one.html", "saved.example/two.html"):
        (tmp_path / name).write_text("<p>")

    def lines(content, name="list.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return [
            (
                each.line,
                (each.file or each.url).removeprefix(f"{tmp_path}/") if isinstance(each, Entry) else BAD,
            )
            for each in read_list(str(tmp_path / name))
        ]

    return lines


@pytest.mark.parametrize(
    ("line", "page"),
    [
        (f" \t{A}\xa0\u200b ", A),
        (B, B),
        (f'"{B}"', B),
        (f"{A}  # the pan", A),
        *((line, A) for line in (f"{A},", f"{A} ;", f'"{A}",', f"{A},  # the pan", f'{{"url": "{A}"}},')),
        (f"{A}#blue", f"{A}#blue"),
        ("HTTPS://A.example/P", "HTTPS://A.example/P"),
        ("a.example/p/1", A),
        ("//a.example/p/1", A),
        ("a.example/p/1.html", A + ".html"),
        ("a.example/out?to=https://b.example", "https://a.example/out?to=https://b.example"),
        ("127.0.0.1:8000/p", "http://127.0.0.1:8000/p"),
        ("localhost:8000/p", "http://localhost:8000/p"),
        ("one.html", "one.html"),
        ("saved.example/two.html", "saved.example/two.html"),
        (f'{{"url": "{A}", "file": "one.html", "truth": {{}}}}', "one.html"),
        ('{"url": "a.example/p/1"}', A),
        *(
            (line, BAD)
            for line in ("missing.html", "missing.html.gz", "saved.example/3.html", "no such thing")
        ),
        *((line, BAD) for line in ("file:///etc/hostname", "ftp://a.example/1", "https://", "http://a:b/")),
        *((line, BAD) for line in (f"{A} {A}", "{", "{}", '{"url": 1}', '{"file": "3.html"}', "x" * 9000)),
    ],
)
def test_one_line(read, line, page):
    assert read(f"{A}\n{line}\n") == [(1, A), (2, page)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_encodings_and_line_endings(read, encoding, ending):
    text = ending.join(["# shops", "", A, "  ", B + "ü", A])
    assert read(text.encode(encoding)) == [(3, A), (5, B + "ü"), (6, A)]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (f'url\n{A}\n"{B}"\n', (2, 3)),
        (f'name,url\nPan,{A}\n"Pot, big","{B}"\n', (2, 3)),
        (f'Product URLs;;\n;;\nName;Image URL;Product URL\nPan;{B[:17]};{A}\n;;\nPot;;"{B}"\n', (4, 6)),
        (f'sep=;\nURL;Preis\n{A};1,50\n"{B}";2,50', (3, 4)),
        (f"sku\tlink\n1\t{A}\n2\t{B}\n", (2, 3)),
        (f'Nom;Adresse\nPoêle;{A}\nPot;"{B}"\n', (2, 3)),
        (f'Pan,{A}\nPot,"{B}"\n', (1, 2)),
        (f'name,url\n"Pan\nin two lines",{A}\nPot,"{B}"\n', (2, 4)),
        (f'name;url\n"Pan;{A}\nPot;"{B}"\n', (2, 3)),
        (f'name,url\nPan,a.example/p/1\nPot,"{B}"\n', (2, 3)),
    ],
)
@pytest.mark.parametrize("name", ["list.csv", "list.txt"])
def test_tables(read, text, lines, name):
    assert read(text, name) == list(zip(lines, (A, B), strict=True))


def test_a_bad_first_line_is_a_reject_in_a_list_and_a_title_in_a_table(read):
    assert read(f"Monday\n{A}\n") == [(1, BAD), (2, A)]
    assert read(f"Monday\n{A}\n", "list.csv") == [(2, A)]
    assert read(f"a bad link\n{A}\n") == [(1, BAD), (2, A)]


def test_a_row_with_no_url_is_a_reject(read):
    assert read(f"name,url\nPan,\nPot\nLid,{A}\n") == [(2, BAD), (3, BAD), (4, A)]


def test_other_encodings_spoil_only_their_own_lines(read):
    assert read(f"name;url\nPoêle;{A}\nPot;{A}é\n".encode("cp1252")) == [(2, A), (3, BAD)]


def test_gzip_and_an_endless_line(read):
    assert read(gzip.compress(f"{'x' * 3_000_000}\n{A}".encode()), "list.gz") == [(1, BAD), (2, A)]


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (b"PK\x03\x04\x14", "Save it as CSV"),
        ("\n<!DOCTYPE html>", "cascade probe"),
        ("<?xml version='1.0'?>", "cascade discover"),
        (A.encode("utf-16-le"), "UTF-8"),
        (f'[\n  "{A}"\n]', "JSON array"),
        (f"old url,new url\n{A},{A}", "Name one `url`"),
    ],
)
def test_what_is_no_list_is_refused(read, content, advice):
    with pytest.raises(CascadeError, match=advice):
        read(content)


@given(
    st.lists(st.text(st.sampled_from('ab.:/{}"#,;\t []@-1') | st.characters(min_codepoint=33, codec="utf-8")))
)
def test_every_line_of_a_plain_list_is_one_input(tmp_path_factory, lines):
    path = tmp_path_factory.getbasetemp() / "any.txt"
    path.write_text("\n".join([A, *(f"x{line}" for line in lines)]), encoding="utf-8")
    assert [each.line for each in read_list(str(path))] == list(range(1, len(lines) + 2))


MUG, POT = "https://a.example/p/mug,id,41.html", "https://a.example/p/pot,id,42.html"


@pytest.mark.parametrize(
    ("text", "pages"),
    [
        (f"{MUG}\n{POT}\n", [MUG, POT]),
        (f"{MUG},\n{POT},\n", [MUG, POT]),
        (f"{B}\n{A}\n", [B, A]),
        (f"{A},,\n{A},,\n", [A, A]),
        (f'"{MUG}"\n{A}\n', [MUG, A]),
        (f'"{MUG}",M1\n{A},P1\n', [MUG, A]),
        (f"{A},Pan\n{A},Big pan\n{A}\n", [A, A, A]),
        (f"{A}.html,P1\n", [f"{A}.html"]),
        (f"{MUG};M1\n{POT};P1\n", [MUG, POT]),
        (f"{A},{A}.jpg\n", [A]),
    ],
)
def test_a_csv_with_no_header_keeps_the_commas_of_its_urls(read, caplog, text, pages):
    assert read(text, "list.csv") == list(enumerate(pages, 1))
    assert not caplog.text


def test_commas_that_may_be_either_are_columns_with_a_warning(read, caplog):
    assert read(f"{A},P1\n{A},P2\n", "list.csv") == [(1, A), (2, A)]
    assert "add a first line: url" in caplog.text


@pytest.mark.parametrize(
    "text",
    [
        f"our sku,url,cost\n007,{A},19.90\n,no url\n",
        f'Rivals;;\n\nCost;Our_SKU ;Link\n19.90;"007";{A}\n;;no url\n',
        f"Adresse\tour sku\tcost\n{A}\t007\t19.90\nno url\n",
        f'{{"url": "{A}", "our sku": "007", "cost": 19.90}}\n{{"our sku": null}}\n',
    ],
)
def test_kept_columns_are_text_on_entries_and_rejects(tmp_path, text):
    (tmp_path / "list.csv").write_text(text)
    entry, reject = read_list(str(tmp_path / "list.csv"), ["our sku", "cost"])
    assert (entry.url, entry.input) == (A, {"our sku": "007", "cost": "19.90"})
    assert (reject.status, reject.input) == (BAD, {"our sku": "", "cost": ""})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"name,url\nPan,{A}", "no column sku. Its columns are: name, url"),
        (f'{{"url": "{A}"}}\n{{"url": "{A}", "id": 1}}', "Its columns are: url, id"),
        (f"{A}\n", "a CSV with a header"),
        (f"SKU,url,Sku\n1,{A},2", "2 columns called sku"),
    ],
)
def test_a_column_that_cannot_be_kept_is_refused_at_once(tmp_path, text, message):
    (tmp_path / "list.csv").write_text(text)
    with pytest.raises(CascadeError, match=message):
        read_list(str(tmp_path / "list.csv"), ["sku"])
