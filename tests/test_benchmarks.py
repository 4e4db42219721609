"""The benchmarks reach into the package, so each is run on an invented shop. No time is checked."""

import gzip
import json
import subprocess
import sys

import pytest

from tests.files import SAMPLES


@pytest.fixture
def shop(tmp_path):
    folder = tmp_path / "inkwell"
    folder.mkdir()
    rows = map(json.loads, (SAMPLES / "truth.jsonl").read_text(encoding="utf-8").splitlines())
    with (folder / "truth.jsonl").open("w", encoding="utf-8") as truth:
        for number, row in enumerate(rows):
            if row["file"].startswith("inkwell/") and row["kind"] == "product":
                file = folder / f"{number}.html.gz"
                file.write_bytes(gzip.compress((SAMPLES / row["file"]).read_bytes()))
                print(json.dumps(row | {"file": file.name}), file=truth)
    return folder


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("baseline.py .", "0 wrong"),
        ("speed.py --rounds 1 --shops .", "known layouts, the offer: 6 of 6 pages"),
        ("stages.py .", "unknown layouts: 6 pages"),
        ("learning.py . --orders 1", "never worse"),
        ("drafts.py . --frozen-only", "never worse"),
        ("outcomes.py compare . . --sets .", "0 changes on"),
        ("commands.py . --only diff --rounds 1 --pages 3 --records 300", "300 records"),
        ("heal_speed.py .", "Scrapling"),
        ("redesigns.py .. --scrapling --others 2", "all removals"),
    ],
)
def test_a_benchmark_runs(shop, command, shown):
    script, *arguments = command.split()
    program = [sys.executable, SAMPLES.parent / "benchmarks" / script, *arguments]
    done = subprocess.run(program, cwd=shop, capture_output=True, text=True, check=False)
    assert shown in done.stdout, done.stderr
