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


def test_a_grid_is_drawn_scrolled_and_pressed_until_no_product_is_added_and_a_failed_batch_is_a_gap(catalogs):
    script = (
        f"<script>document.querySelector('div').innerHTML = {json.dumps(grid(tile(1), tile(2)))}</script>"
    )
    drawn = Pans(routes={"/pans": "<p>Our pans are made by the river.</p>" * 20 + f"<div></div>{script}"})
    shops = {"drawn": drawn, "failing": growing("button", **{"/more/3": Reply("", 400)})}
    found = catalogs(
        shops | {trigger: growing(trigger) for trigger in TRIGGERS}, "/pans", "--render=auto", "--check=0"
    )
    assert found["drawn"].prices == right(2)
    for trigger in TRIGGERS:
        assert (found[trigger].prices, found[trigger].rejects) == (right(9), []), trigger
    assert found["failing"].prices == right(6)
    assert "a request for more of it failed" in found["failing"].rejects[0]["reason"]
