import shutil
import socket
import ssl
import subprocess
from base64 import b64encode
from urllib.parse import parse_qs, urlsplit

import pytest

from cascade_cli.core.errors import CascadeError
from cascade_cli.fetch.cookies import read_cookies
from tests.crawl.shop import product_page, products
from tests.fetch.faults import FAULTS, PAGE
from tests.loopback import Reply, refusing_port


@pytest.fixture
def tls_shop(serve, tmp_path):
    """Keeps the cipher suites that each ClientHello offers."""
    if not shutil.which("openssl"):
        pytest.skip("openssl makes the certificate")
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem -out cert.pem"
    names = "-subj /CN=shop -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), *names.split()], cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    shop = serve(products)
    handle = shop.finish_request

    def with_tls(connection, client):
        hello = connection.recv(4096, socket.MSG_PEEK)
        at = 44 + hello[43]  # past the headers, the random bytes and the session id
        suites = hello[at + 2 : at + 2 + int.from_bytes(hello[at : at + 2])]
        shop.offers.append([suites[n : n + 2].hex() for n in range(0, len(suites), 2)])
        with context.wrap_socket(connection, server_side=True) as secured:
            handle(secured, client)

    shop.offers, shop.finish_request, shop.handle_error = [], with_tls, lambda *_: None
    shop.url = shop.url.replace("http:", "https:")
    return shop


def test_impersonating_changes_the_handshake_and_the_headers(crawl, tls_shop):
    listed, trusted = [f"{tls_shop.url}/p/1"], {"SSL_CERT_FILE": "cert.pem"}
    assert "certificate is not trusted" in crawl(listed)[0]
    assert crawl(listed, env=trusted) == [1.5]
    own = tls_shop.offers[-1]
    assert crawl(listed, "--impersonate", "chrome", "-H", "Accept-Language: de", env=trusted) == [1.5]
    grease, *chrome = tls_shop.offers[-1]
    assert chrome != own
    assert grease[1::2] == "aa"  # RFC 8701, which Chrome follows
    assert grease not in own
    headers = tls_shop.log[-1].headers
    assert "Chrome/" in headers["User-Agent"]
    assert headers.get_all("Accept-Language") == ["de"]


@pytest.mark.parametrize("browser", ["chrome", "firefox", "safari", "edge"])
def test_each_browser_still_decodes_a_body_and_sees_one_cut_off(fetch, serve, browser):
    shop = serve({f"/{name}": FAULTS[name][0]() for name in ("whole-br", "short-gzip")})
    assert fetch(f"{shop.url}/whole-br", impersonate=browser).body == PAGE
    assert "cut off" in fetch(f"{shop.url}/short-gzip", impersonate=browser).reason


def as_proxy(asked):
    return product_page(8) if asked.path.endswith("/p/1") else None


def test_a_proxy_sees_every_request_and_the_shop_none(crawl, serve):
    shop, proxy = serve(products), serve(as_proxy)
    assert crawl([f"{shop.url}/p/1"], "--proxy", proxy.url.replace("//", "//me:hush@")) == [8.5]
    assert proxy.paths == [f"{shop.url}/robots.txt", f"{shop.url}/p/1"]
    assert proxy.log[0].headers["Proxy-Authorization"] == f"Basic {b64encode(b'me:hush').decode()}"
    with refusing_port() as port:
        assert "through the proxy" in crawl([f"{shop.url}/p/1"], "--proxy", f"me:hush@127.0.0.1:{port}")[0]
    assert "hush" not in crawl.said
    assert not shop.log


def test_a_wrong_proxy_password_is_called_that(crawl, serve):
    def socks(connection, _):
        for answer in (b"\5\2", b"\1\1"):  # a password is wanted; that one is wrong
            connection.recv(600)
            connection.sendall(answer)

    shop, web_proxy, socks_proxy = serve(products), serve(lambda _: Reply("", 407)), serve({})
    socks_proxy.finish_request = socks
    listed = [f"{shop.url}/p/1", f"{shop.url.replace('http:', 'https:')}/p/1"]
    for scheme, proxy in (("http", web_proxy), ("socks5h", socks_proxy)):
        for end in crawl(listed, "--proxy", proxy.url.replace("http://", f"{scheme}://me:hush@")):
            assert end.startswith("fetch_error")
            assert "the proxy wants another user name or password" in end
        assert "hush" not in crawl.said
    assert len(web_proxy.log) == 2


def test_a_fetch_service_gets_the_url_and_its_key_goes_nowhere_else(crawl, serve):
    def fetching(asked):
        query = parse_qs(urlsplit(asked.path).query)
        assert query["key"] == ["hush &1"]
        return {
            "/p/1?a=1&b=2": product_page(8),
            "/p/2": Reply("", 401),
            "/p/3": Reply("", 302, {"Location": asked.path}),
        }.get(query["url"][0].removeprefix(shop.url))

    shop, service = serve(products), serve(fetching)
    listed = [shop.url + path for path in ("/p/1?a=1&b=2", "/p/2", "/p/3")]
    options = ["--via", service.url + "/get?key=${KEY}&url={url}", "-H", "X-Key: for-the-shop"]
    ends = crawl(listed, *options, env={"KEY": "hush &1"})
    assert ends[0] == 8.5
    assert ends[1].endswith("401 Unauthorized, through the fetch service")
    assert "redirects to itself" in ends[2]
    assert "hush" not in crawl.said
    assert service.url not in crawl.said
    assert not shop.log
    assert not any(asked.headers["X-Key"] for asked in service.log)


def test_a_host_s_table_holds_for_that_host_alone(crawl, serve, tmp_path):
    plain, dressed, hidden, proxy = serve(products), serve(products), serve(products), serve(as_proxy)
    (tmp_path / "cascade.toml").write_text(
        f"""
        user-agent = "watcher/1"
        [hosts."{dressed.url}"]
        ignore_robots = true
        user-agent = "special/2"
        header = ["X-Shop: a b"]
        [hosts."{hidden.host}"]
        proxy = "{proxy.url}"
        """
    )
    assert crawl([f"{shop.url}/p/1" for shop in (plain, dressed, hidden)]) == [1.5, 1.5, 8.5]
    seen = [(each.headers["User-Agent"], each.headers["X-Shop"]) for each in plain.log + dressed.log]
    assert seen == [("watcher/1", None), ("watcher/1", None), ("special/2", "a b")]


def test_cookies_go_by_domain_path_security_and_expiry(fetch, serve, tmp_path):
    rows = [
        "# Netscape HTTP Cookie File",
        "#HttpOnly_.shop.localhost\tTRUE\t/\tFALSE\t0\twide\t1",
        "www.shop.localhost  FALSE  /p  FALSE  99999999999.5  spaced  a b",
        "www.shop.localhost\tFALSE\t/\tFALSE\t\tempty\t",
        "shop.localhost\tFALSE\t/\tFALSE\t0\tapex\t1",
        "www.shop.localhost\tFALSE\t/cart\tFALSE\t0\telsewhere\t1",
        "www.shop.localhost\tFALSE\t/\tFALSE\t1000\texpired\t1",
        ".other.localhost\tTRUE\t/\tFALSE\t0\tforeign\t1",
    ]
    (tmp_path / "c.txt").write_text("\r\n".join(rows), encoding="utf-16")
    shop = serve(products)
    fetch(f"http://www.shop.localhost:{shop.server_port}/p/1", cookies=read_cookies(tmp_path / "c.txt"))
    assert sorted(shop.log[-1].headers["Cookie"].split("; ")) == ["empty=", "spaced=a b", "wide=1"]


@pytest.mark.parametrize(
    "text",
    ['[{"name": "session", "value": "hush"}]', "a.example\tTRUE\t/\tFALSE\t1.9E+09\tsession\thush", ""],
)
def test_another_cookie_format_is_named_and_not_repeated(tmp_path, text):
    (tmp_path / "c.json").write_text(text)
    with pytest.raises(CascadeError, match="Netscape") as raised:
        read_cookies(tmp_path / "c.json")
    assert "hush" not in str(raised.value)
