import threading
import time
from email.utils import formatdate
from itertools import pairwise

import pytest

from cascade_cli.fetch.messages import Response
from cascade_cli.fetch.robots import Robots
from cascade_cli.fetch.settings import HostSettings
from tests.crawl.shop import product_page, products
from tests.loopback import Reply, is_paced, refusing_port


def with_robots(robots, pages=products):
    return lambda asked: robots if asked.path == "/robots.txt" else pages(asked)


def urls(shop, count):
    return [f"{shop.url}/p/{n}" for n in range(1, count + 1)]


def gaps(shop):
    return [later.at - earlier.at for earlier, later in pairwise(shop.log)]


@pytest.mark.parametrize(
    ("text", "path", "allowed"),
    [
        ("User-agent: *\nDisallow: /p", "/p/1", False),
        ("User-agent: *\nDisallow: /P", "/p/1", True),
        ("User-agent: *\nDisallow:", "/p/1", True),
        ("Disallow: /\nUser-agent: *", "/p/1", True),
        ("User-agent: *\nDisallow: /p\nAllow: /p/1", "/p/1", True),
        ("User-agent: *\nAllow: /p\nDisallow: /p/1", "/p/1", False),
        ("User-agent: *\nDisallow: /p\nAllow: /p", "/p", True),
        ("User-agent: *\nDisallow: /\nAllow: /shop/index.html", "/shop/", False),
        ("User-agent: *\nDisallow: /\nAllow: /shop/index.html", "/shop/index.html?a=1", True),
        ("User-agent: *\nDisallow: /a/index.html$\nAllow: /a/index.html", "/a/index.html", False),
        ("User-agent: *\nContent-Signal: search=yes\nUser-agent: x\nDisallow: /", "/p", False),
        ("User-agent: *\nDisallow: /*?sort=", "/p?sort=1", False),
        ("User-agent: *\nDisallow: /*.php$", "/a.php?x", True),
        ("User-agent: *\nDisallow: /ツ", "/%E3%83%84", False),
        ("User-agent: *\nDisallow: /go?to=https://x", "/go?to=https%3A%2F%2Fx", False),
        ("User-agent: *\nDisallow: /*to=%2f", "/go?to=/p", False),
        ("User-agent: *\nDisallow: /a%2Fb", "/a/b", True),
        ("User-agent: *\nDisallow: /a\vDisallow: /", "/p", True),
        ("User-agent: *\nCrawl-delay: 1\n\nUser-agent: x\nDisallow: /", "/p", True),
        ("User-agent: *\nDisallow: /%62az", "/baz", False),
        ("User-agent: *\nDisallow: /a%2Ab", "/a*b", False),
        ("User-agent: *\nDisallow: /\nUser-agent: CASCADE\nDisallow:", "/p", True),
        ("User-agent: *\nDisallow: /\nUser-agent: cascade", "/p", True),
        ("User-agent: cascade/0.1\nDisallow: /", "/p", False),
        ("User-agent: cas\nUser-agent: cascade-bot\nDisallow: /", "/p", True),
        (
            "User-agent: cascade\nDisallow: /a\nUser-agent: x\nAllow: /\nUser-agent: cascade\nDisallow: /p",
            "/p",
            False,
        ),
        ("User-agent: cascade\n\nSitemap: /s\nColour: red\nUser-agent: x\nDisallow: /", "/p", False),
        ("\ufeffuser-agent : * # all\rDISALLOW:\t/p # no", "/p", False),
        ("User-agent: *\n" + "# padding\n" * 50_000 + "Disallow: /p\n" + "#\n" * 50_000, "/p", False),
    ],
    ids=lambda value: str(value)[:60],
)
def test_rules(text, path, allowed):
    robots = Robots(Response("", 200, {}, None, text.encode(), ""), HostSettings())
    assert (robots.refusal(f"https://pans.example{path}") is None) == allowed


def test_another_user_agent_has_its_own_group_but_cannot_escape_ours():
    def refusal(text):
        settings = HostSettings(user_agent="Mozilla/5.0 (compatible; PriceWatcher/2)")
        return Robots(Response("", 200, {}, None, text.encode(), ""), settings).refusal("https://x.example/p")

    welcome = "User-agent: pricewatcher\nAllow: /\n"
    assert not refusal(f"{welcome}User-agent: *\nDisallow: /")
    assert refusal(f"{welcome}User-agent: cascade\nDisallow: /")


def test_what_each_answer_for_robots_txt_means(crawl, serve):
    rules = serve({"/rules": "User-agent: *\nDisallow: /p/1"})
    moved, loop = (Reply("", 301, {"Location": to}) for to in (f"{rules.url}/rules", "/robots.txt"))
    shops = [
        serve(with_robots(each)) for each in (Reply("", 404), Reply("", 403), loop, moved, Reply("", 500))
    ]
    with refusing_port() as port:
        ends = crawl([f"{shop.url}/p/1" for shop in shops] + [f"http://127.0.0.1:{port}/p/1"])
    assert ends[:4] == [1.5, 1.5, 1.5, "disallowed: robots.txt disallows this URL"]
    assert "HTTP 500" in ends[4]
    assert all(
        end.startswith("fetch_error: not requested, since the host is unreachable") for end in ends[4:]
    )
    assert "/p/1" not in shops[3].paths + shops[4].paths


def test_no_redirect_or_spelling_gets_round_robots_txt_but_the_option_does(crawl, serve):
    shop = serve(
        {
            "/robots.txt": "User-agent: *\nDisallow: /p/",
            "/moved": Reply("", 302, {"Location": "/p/1"}),
            "/p/1": product_page(1),
        }
    )
    listed = [f"{shop.url}{path}" for path in ("/moved", "/x/../p/1", "/%70/1", "/x/%2e%2e/p/1")]
    assert set(crawl(listed)) == {"disallowed: robots.txt disallows this URL"}
    assert shop.paths == ["/robots.txt", "/moved"]
    assert shop.log[0].headers["User-Agent"].startswith("cascade/")
    assert crawl(listed[:1], "--ignore-robots") == [1.5]


def test_the_longer_of_delay_and_crawl_delay_is_kept(crawl, serve):
    plain, asking, greedy = (
        serve(with_robots(f"User-agent: *\nCrawl-delay: {seconds}")) for seconds in (0.01, 0.5, 3600)
    )
    ends = crawl(urls(plain, 4) + urls(asking, 3) + urls(greedy, 1), "--delay", "0.2")
    assert (len(plain.log), len(asking.log)) == (5, 4)
    assert is_paced(plain.log, 0.2)
    assert is_paced(asking.log, 0.5)
    assert "Crawl-delay of 3600 s" in ends[-1]


def test_few_requests_at_once(crawl, serve):
    under_way, seen = set(), []

    def slowly(asked):
        under_way.add(asked.path)
        seen.append(len(under_way))
        time.sleep(0.15)
        under_way.remove(asked.path)
        return products(asked)

    crawl(urls(serve(slowly), 8), "--per-host", "2")
    assert max(seen) == 2


def test_retry_after_in_both_forms_pauses_the_whole_host(crawl, serve):
    def busy_once(status, header):
        replies = [lambda: Reply("Too many requests", status, header())]
        return serve(with_robots("", lambda asked: replies.pop()() if replies else products(asked)))

    shops = [
        busy_once(429, lambda: {"Retry-After": 2}),
        busy_once(503, lambda: {"Retry-After": formatdate(time.time() + 3, usegmt=True)}),
    ]
    assert crawl([url for shop in shops for url in urls(shop, 2)], "--per-host", "1") == [1.5, 2.5] * 2
    assert all(gaps(shop)[1] > 1.9 for shop in shops)


def test_a_rate_limit_with_no_retry_after_is_met_by_slowing_down(crawl, serve):
    served = [0.0]

    def limited(asked):
        if asked.at - served[-1] < 0.15:
            return Reply("", 429)
        served.append(asked.at)
        return products(asked)

    shop = serve(with_robots("", limited))
    assert crawl(urls(shop, 15)) == [n + 0.5 for n in range(1, 16)]
    assert len(shop.log) < 30


def test_a_host_that_keeps_blocking_is_given_up(crawl, serve):
    challenge = "<title>Just a moment...</title><script>window._cf_chl_opt={}</script>"
    replies = (Reply("", 403), challenge, Reply("", 429, {"Retry-After": 3600}))
    shops = [serve(with_robots("", lambda _, reply=reply: reply)) for reply in replies]
    ends = crawl([url for shop in shops for url in urls(shop, 60)])
    assert {end.partition(":")[0] for end in ends[:120]} == {"blocked"}
    assert [end for end in ends[59::60] if "the host was given up" not in end] == []
    assert max(len(shop.log) for shop in shops) < 35


def test_slow_and_dead_hosts_hold_up_no_other_in_a_sorted_list(crawl, serve):
    """They answer only once the last host is done, so a crawl that waits for them times out."""
    others_done = threading.Event()

    def stalled(asked):
        others_done.wait(60)
        return Reply("", 404)

    def last(asked):
        if asked.path == "/p/5":
            others_done.set()
        return products(asked)

    slow = [serve(with_robots("User-agent: *\nDisallow: /p/*0", stalled)), serve(stalled), serve(stalled)]
    with refusing_port() as port:
        dead = [f"http://127.0.0.1:{port}/p/{n}" for n in range(1500)]
        listed = dead + [url for shop in slow for url in urls(shop, 150)] + urls(serve(last), 5)
        ends = crawl(listed, "--timeout", "20")
    assert ends[-5:] == [1.5, 2.5, 3.5, 4.5, 5.5]
    assert not any("timed out" in end for end in ends[:-5])
