"""From a copied command to a request for any product."""

import json
import re
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cascade_cli.core.errors import CascadeError
from cascade_cli.core.page import Document
from cascade_cli.core.pipeline import Analysis
from cascade_cli.core.request import Call, fill, is_own_secret, secret_variable
from cascade_cli.learn.api.curl import parse_curl, read_curl
from cascade_cli.learn.api.template import generalise

URL = "https://shop.example/graphql?a=1&b[]=%20"
BODY = '{"query":"{ p(n: \\"Bob\'s é 100%!\\") }\\n"}'
FORMS = {
    "chrome": r"""curl 'https://shop.example/graphql?a=1&b\[\]=%20' \
  -H 'content-type: application/json' \
  -b 'a="1"; b=2' \
  --data-raw $'{"query":"{ p(n: \\"Bob\'s é 100%\u0021\\") }\\n"}'""",
    "chrome on Windows": r"""curl ^"https://shop.example/graphql?a=1^&b^\[^\]=^%^20^" ^
  -H ^"content-type: application/json^" ^
  -b ^"a=^\^"1^\^"; b=2^" ^
  --data-raw ^"^{^\^"query^\^":^\^"^{ p(n: ^\^\^\^"Bob's ^é 100^%^!^\^\^\^") ^}^\^\n^\^"^}^"
""",
    "firefox": f"curl '{URL}' --globoff --compressed -X POST -H 'Content-Type: application/json' "
    f"""-H 'Cookie: a="1"; b=2' --data-raw {shlex.quote(BODY)}""",
    "by hand": f"""# the product\n$ curl -sS --max-time 5 --json {shlex.quote(BODY)} -b 'a="1"; b=2' --url '{URL}'""",
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", " \r\n")]
)
def test_each_browsers_form_as_editors_save_it(tmp_path, form, encoding, newline):
    (path := tmp_path / "request.txt").write_bytes(FORMS[form].replace("\n", newline).encode(encoding))
    call = read_curl(path)
    assert (call.method, call.url, call.body) == ("POST", URL, BODY)
    assert call.headers == {"content-type": "application/json", "cookie": 'a="1"; b=2'}


@pytest.mark.parametrize(
    "quoted",
    [
        r'^"^{^\^"query^\^":^\^"query(\$id: ID^!) \`a\\\$\`^\^"^}^"',
        r'"{\"query\":\"query(\$id: ID!) \`a\\\$\`\"}"',
        r'"{""query"":""query(\$id: ID!) \`a\\\$\`""}"',
    ],
)
def test_firefox_on_windows_guards_dollars_and_backticks(quoted):
    call = parse_curl(f'curl "https://shop.example/graphql" --data-raw {quoted}')
    assert call.body == r'{"query":"query($id: ID!) `a\$`"}'


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "does not start with `curl`"),
        ('fetch("https://shop.example/")', "Copy as cURL"),
        ("curl 'https://shop.example/a", "cut off"),
        ("curl https://shop.example/a ;\ncurl https://shop.example/b", "2 http"),
        ("curl file:///etc/hostname", "0 http"),
        ("curl https://shop.example/a -d @body.json", "another file"),
        ("curl https://shop.example/a -b cookies.txt", "another file"),
        ("curl https://shop.example/a -F a=1", "multipart"),
        ("curl https://shop.example/a -H 'X-Key: ${KEY}'", "in place of"),
    ],
)
def test_what_is_no_copied_request_is_refused(text, said):
    with pytest.raises(CascadeError, match=said):
        parse_curl(text)


def test_doubled_quotes():
    call = parse_curl('curl "https://shop.example/a" --data-raw "{""id"":""7"",""note"":""""}"')
    assert call.body == '{"id":"7","note":""}'


@given(st.text(st.characters(exclude_categories=["Cc", "Cs"]), min_size=1))
def test_a_quoted_body_comes_back_as_it_was(body):
    assert parse_curl(f"curl https://shop.example/a --data-raw {shlex.quote('x' + body)}").body == "x" + body


def learned(url, address, body=None, **headers):
    page = Analysis(Document(url, b"", f"https://shop.example{url}"))
    return generalise(
        Call("POST" if body else "GET", f"https://shop.example{address}", headers, body), page, copied=True
    )


@pytest.mark.parametrize(
    ("url", "address", "other", "wanted"),
    [
        ("/p/mug", "/api/mug.json", "/p/café", "/api/caf%C3%A9.json"),
        ("/pans/milk-pan-1234.html", "/api?sku=1234&v=2", "/cups/big/mug-77.html?x=1", "/api?sku=77&v=2"),
        ("/12-mug", "/api/v1/12", "/345-big-jug", "/api/v1/345"),
        ("/mug/p/AB12", "/api/AB12", "/jug/p/C3", "/api/C3"),
        ("/blue-mug/p", "/api/search/blue-mug/p", "/jug/p", "/api/search/jug/p"),
        ("/product.php?id=7", "/get?id=7&page=7", "/product.php?x=1&id=8", "/get?id=8&page=7"),
        ("/product.php?id=7", "/get?id=7", "/category.php?id=8", None),
        ("/#/product/7", "/api/7", "/#/product/9", "/api/9"),
        ("/a/b/mug", "/route?path=%2Fa%2Fb%2Fmug", "/c/jug", "/route?path=/c/jug"),
        (
            "/p/mug",
            "/q?u=https%3A%2F%2Fshop.example%2Fp%2Fmug",
            "/p/jug",
            "/q?u=https%3A%2F%2Fshop.example%2Fp%2Fjug",
        ),
        ("/a/b/mug", "/a/b/mug.json", "/c/jug", "/c/jug.json"),
        ("/p/71", "/q?variables=%7B%22id%22%3A71%7D", "/p/8", "/q?variables=%7B%22id%22%3A8%7D"),
        ("/en-gb/p/mug", "/api/mug", "/en-us/p/mug", None),
    ],
)
def test_the_request_for_another_product(url, address, other, wanted):
    request = learned(url, address).request
    found = {
        name: re.search(pattern, f"https://shop.example{other}") for name, pattern in request.from_url.items()
    }
    assert (fill(request, {k: v[1] for k, v in found.items()})[0] if all(found.values()) else None) == wanted


@pytest.mark.parametrize(
    ("address", "body", "headers"),
    [
        ("/api/mug?access_token=SECRET", None, {}),
        ("/api/mug?k=SECRET0a1b2c3d4e5f6a7b8c9d0e", None, {}),
        ("/api/mug?t=SECRET", None, {"authorization": "Bearer SECRET"}),
        ("/api/eyJSECRET.eyJb.c/mug", None, {}),
        ("/api/mug", '{"auth": {"user": "a", "value": "SECRET"}}', {}),
        ("/api", '{"query": "{ p(handle: \\"mug\\", token: \\"SECRET\\") }"}', {}),
        ("/api", "slug=mug&csrf=SECRET", {}),
        ("/api/mug", None, {"x-anything": "SECRET", "cookie": "a=SECRET", "x-store-token": "SECRET2"}),
    ],
)
def test_no_token_stays_in_a_request(address, body, headers):
    endpoint = learned("/p/mug", address, body, **headers)
    written = json.dumps([endpoint.request.url, endpoint.request.headers, endpoint.request.body])
    assert "SECRET" not in written.replace("CASCADE_SECRET_", "") and "${handle}" in written
    url, sent, data = fill(endpoint.request, endpoint.secrets | {"handle": "mug"})
    assert url == address and sent.items() >= headers.items()
    assert (data or b"").decode().replace(" ", "") == (body or "").replace(" ", "")


@pytest.mark.parametrize("stranger", ["shop.co", "shop-co.uk", "shop.co.uk_8080", "co.uk"])
def test_no_host_can_spell_anothers_variable(stranger):
    assert not is_own_secret(secret_variable("shop.co.uk", "token"), stranger)


def test_a_key_is_a_secret_even_in_a_header_named_after_the_store():
    headers = {"x-store": "main", "x-store-key": "hush-hush"}
    page = Analysis(Document(None, b"", "https://shop.example/p/milk-pan"))
    endpoint = generalise(Call("GET", "https://shop.example/api/milk-pan", headers), page, copied=True)
    assert endpoint.request.headers["x-store"] == "main" and "hush" not in str(endpoint.request)
