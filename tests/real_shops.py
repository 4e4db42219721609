"""Real shops on loopback, each with its database as the truth.

Set CASCADE_TEST_SHOPS to the `shop` script that runs them, and import the fixtures by name. Each test gets
shops of its own, since `tuesday` and `net` cannot be undone.
"""

import json
import os
import re
import socket
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

import pytest


@dataclass
class RealShop:
    script: Path
    name: str
    folder: Path
    url: str = ""

    def run(self, command, **variables):
        """What a command of the script prints: `tuesday`, and for WooCommerce `theme` and `net`."""
        arguments = [self.script, self.name, self.folder, command]
        done = subprocess.run(arguments, env=os.environ | variables, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return done.stdout

    def truth(self):
        """Each published product with its variants. Prices are strings, and include tax."""
        return [json.loads(line) for line in self.run("truth").splitlines()]

    def requests(self):
        """How many the shop has served so far."""
        return int(self.run("requests"))


def product_key(row):
    """What tells a product, where its platform spells its address in several ways."""
    found = re.search(r"products?_id=(\d+)|/(\d+)-[^/]*\.html", row["url"])
    return found[1] or found[2] if found else row["url"]


def amount(value):
    return None if value is None else Decimal(str(value))


def is_priced_as(record, row):
    """A page's own headline figure counts too, where that is not the database's."""
    return amount(record["price"]) in (amount(row["price"]), amount(row.get("shown_price", row["price"])))


@contextmanager
def started(name, folder):
    script = os.environ.get("CASCADE_TEST_SHOPS")
    if not script:
        pytest.skip("set CASCADE_TEST_SHOPS to the script that starts the real shops")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    shop = RealShop(Path(script).resolve(), name, folder)
    try:
        shop.url = shop.run("start", PORT=str(port)).strip()
        yield shop
    finally:
        shop.run("stop")


@pytest.fixture
def woocommerce(tmp_path_factory):
    with started("woocommerce", tmp_path_factory.mktemp("woocommerce")) as shop:
        yield shop


@pytest.fixture
def opencart(tmp_path_factory):
    with started("opencart", tmp_path_factory.mktemp("opencart")) as shop:
        yield shop
