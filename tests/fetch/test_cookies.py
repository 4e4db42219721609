"""A member's price stays a member's, and a market the user's, whatever the shop does to their cookies."""

import json
import time
from http.cookies import SimpleCookie

import pytest

from tests.crawl.shop import product_page
from tests.loopback import Reply

MEMBER, GUEST = 1.5, 9.5


@pytest.fixture
def visit(crawl, serve, tmp_path):
    """Crawl six pages of a shop that is a function of a page's number and its cookies."""

    def run(page, *options, expires=0, **cookies):
        def routes(asked):
            sent = {name: each.value for name, each in SimpleCookie(asked.headers["Cookie"] or "").items()}
            return page(int(asked.path[3:]), sent) if asked.path.startswith("/p/") else None

        lines = (f"127.0.0.1\tFALSE\t/\tFALSE\t{expires}\t{name}\t{value}" for name, value in cookies.items())
        (tmp_path / "cookies.txt").write_text("\n".join(lines))
        shop = serve(routes)
        given = ["--cookies", "cookies.txt"] if cookies else []
        return crawl([f"{shop.url}/p/{n}" for n in range(1, 7)], *given, *options)

    return run


def warned(crawl):
    """Whether each record, in the list's order, says that it may have a guest's price."""
    metas = (json.loads(line)["_meta"] for line in crawl.said.splitlines() if line.startswith("{"))
    return ["a guest's" in str(meta["warnings"]) for meta in sorted(metas, key=lambda meta: meta["line"])]


def priced(is_member, cookie=None):
    return Reply(product_page(1 if is_member else 9), headers={"Set-Cookie": cookie} if cookie else {})


@pytest.mark.parametrize("attributes", ["; Path=/; HttpOnly", "", "; Path=/; Max-Age=600"])
def test_a_renewed_login_is_sent_even_if_the_old_one_dies_at_once(visit, crawl, attributes):
    valid = ["hush0"]

    def page(_, sent):
        if sent != {"session": valid[-1]}:
            return priced(False)
        valid.append(f"hush{len(valid)}")
        time.sleep(0.02)
        return priced(True, f"session={valid[-1]}{attributes}")

    assert visit(page, session="hush0") == [MEMBER] * 6
    assert "hush" not in crawl.said and "warning:" not in crawl.said


@pytest.mark.parametrize(
    "ending", ["session=; Max-Age=0", "session=x; Expires=Thu, 01 Jan 1970 00:00:01 GMT", "session="]
)
def test_a_deleted_cookie_is_a_warning(visit, crawl, ending):
    def page(number, sent):
        return priced(sent.get("session"), f"{ending}; Path=/" if number == 2 else None)

    assert visit(page, "--per-host=1", session="hush") == [MEMBER] * 2 + [GUEST] * 4
    assert crawl.said.count("cookie session: deleted by") - sum(warned(crawl)) == 1
    assert warned(crawl)[2:] == [True] * 4


def test_an_expired_cookie_is_a_warning(visit, crawl):
    assert visit(lambda _, sent: priced(sent), expires=1000, session="hush") == [GUEST] * 6
    assert crawl.said.count("cookie session: expired") - sum(warned(crawl)) == 1
    assert warned(crawl) == [True] * 6


@pytest.mark.parametrize(
    ("name", "mine", "other"), [("currency", "1", "2"), ("c", "EUR", "USD"), ("l", "de", "en")]
)
def test_a_page_does_not_change_the_market_of_the_others(visit, crawl, name, mine, other):
    def page(number, sent):
        return priced(sent.get(name, mine) == mine, f"{name}={other}; Path=/" if number == 2 else None)

    assert visit(page, "--per-host=1", session="hush") == [MEMBER] * 6
    assert visit(page, "--per-host=1", session="hush", **{name: mine}) == [MEMBER] * 6
    assert f"/p/2 changes your cookie {name}, which chooses the market" in crawl.said


def test_a_change_that_may_be_either_is_followed_and_told(visit, crawl):
    visit(lambda number, _: priced(True, f"group={number}; Path=/"), group="0")
    assert crawl.said.count("changes your cookie group. Later pages get the new value") == 1


def test_a_cookie_header_cannot_be_renewed_and_says_so(visit, crawl):
    visit(lambda *_: priced(True, "session=new; Path=/"), "-H", "Cookie: session=hush")
    assert crawl.said.count("renews the cookie session") == 1
