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
