import json

import pytest

from tests.catalog.shop import Result
from tests.files import json_lines


@pytest.fixture
def catalog(cascade, tmp_path):
    def run(shop, path="/", *options, status=0):
        done = cascade("catalog", shop.url + path, "--delay=0", "-o", "out.jsonl", *options, status=status)
        return Result(
            json_lines(tmp_path / "out.jsonl"), json_lines(tmp_path / "out.rejects.jsonl"), done.stderr
        )

    return run


@pytest.fixture
def catalogs(cascade, serve, tmp_path):
    """Gives a result for each of several shops' routes, by name. One run reads them all, which is far quicker."""

    def run(routes, path="/", *options):
        shops = {name: serve(each) for name, each in routes.items()}
        urls = (shop.url + path for shop in shops.values())
        done = cascade(
            "catalog", *urls, "--delay=0", "--workers=1", "-o", "out.jsonl", "--summary=-", *options
        )
        hosts = json.loads(done.stdout)["hosts"]
        files = [json_lines(tmp_path / name) for name in ("out.jsonl", "out.rejects.jsonl")]
        return {
            name: Result(
                *([row for row in rows if row["url"].startswith(f"{shop.url}/")] for rows in files),
                done.stderr,
                hosts[shop.host]["complete"],
            )
            for name, shop in shops.items()
        }

    return run
