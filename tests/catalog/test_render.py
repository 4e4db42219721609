import json
import shutil

import pytest

from tests.catalog.shop import Pans, grid, right, tile
from tests.loopback import Reply

pytest.importorskip("playwright")
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not on PATH")

MORE = """let batch = 1, busy;
async function more() {
  if (busy || batch == 3) return;
  busy = true;
  const reply = await fetch(`/more/${batch + 1}`);
  if (reply.ok) batch++, document.querySelector("ul").insertAdjacentHTML("beforeend", await reply.text());
  if (batch == 3) document.querySelector("button")?.remove();
  busy = false;
}"""
TRIGGERS = {
    "button": '<button onclick="more()">Load more</button>',
    "scroll": "<p id=end>Loading</p><footer style=height:1500px></footer>"
    "<script>new IntersectionObserver(seen => seen[0].isIntersecting && more()).observe(end)</script>",
}


def growing(trigger, **routes):
    first = grid(tile(1), tile(2), tile(3))
    page = f"<style>li {{height: 600px}}</style><script>{MORE}</script>{first}{TRIGGERS[trigger]}"
    batches = {f"/more/{n}": "".join(tile(3 * n - k) for k in (2, 1, 0)) for n in (2, 3)}
    return Pans(routes={"/pans": page} | batches | routes)


def test_a_grid_that_scripts_draw_is_rendered(catalog, serve):
    script = (
        f"<script>document.querySelector('div').innerHTML = {json.dumps(grid(tile(1), tile(2)))}</script>"
    )
    page = "<p>Our pans are made by the river.</p>" * 20 + f"<div></div>{script}"
    assert catalog(serve(Pans(routes={"/pans": page})), "/pans", "--render=auto").prices == right(2)


@pytest.mark.parametrize("trigger", TRIGGERS)
def test_a_grid_is_scrolled_and_pressed_until_no_product_is_added(catalog, serve, trigger):
    found = catalog(serve(growing(trigger)), "/pans", "--render=auto", "--check=0")
    assert (found.prices, found.rejects) == (right(9), [])


def test_a_batch_that_fails_is_a_gap(catalog, serve):
    found = catalog(
        serve(growing("button", **{"/more/3": Reply("", 400)})), "/pans", "--render=auto", "--check=0"
    )
    assert found.prices == right(6)
    assert "a request for more of it failed" in found.rejects[0]["reason"]
