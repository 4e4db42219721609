"""A bad night: many loopback shops with outages, lasting failures, delays and large pages, and a crawl that is killed.

    python benchmarks/soak.py [--seed 1] [--hosts 500] [--kills 3] [--unmarked]

The crawl may open 256 files. It passes if every page that could be served is a record with its own price, every
other input is one reject, and the crawl and its workers together stay under 400 MB. It needs Linux.
"""

import argparse
import asyncio
import gzip
import json
import multiprocessing
import random
import resource
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from shops import lines_in

OPEN_FILES, MOST_MB, MOST_SECONDS = 256, 400, 1200
HABITS = {
    "healthy": 8,
    "late": 2,
    "outage": 4,
    "walls": 2,
    "broken": 1,
    "slow": 2,
    "Crawl-delay": 3,
    "dead": 1,
}
"""How often each is drawn."""
RULES = "User-agent: *\n" + "".join(f"Disallow: /*/private-{n}/*?sort=\n" for n in range(50))
REVIEWS = f"<p>{'It heats evenly and is easy to clean. ' * 26}</p>".encode() * 4000
"""4 MB, on the first page of every other shop."""


@dataclass
class Shop:
    habit: str
    pages: int
    seconds: float
    """Of its outage."""
    down_after: int
    """Requests."""
    down_with: int
    """A status, or 0 to hang up."""
    is_large: bool
    is_packed: bool
    requests: int = 0
    down_since: float | None = None

    @classmethod
    def drawn(cls, dice: random.Random) -> "Shop":
        (habit,) = dice.choices(list(HABITS), list(HABITS.values()))
        pages = 40 if habit == "broken" else dice.randint(4, 20)
        down_after = dice.randint(1, pages) if habit == "outage" else 0
        down_with = dice.choice((0, 502, 503))
        return cls(
            habit, pages, dice.uniform(3, 25), down_after, down_with, *dice.choices((True, False), k=2)
        )

    def lasting_status(self, page: int) -> int:
        if self.habit == "walls" and page % 10 == 3:
            return 403
        return 500 if self.habit == "broken" and 5 <= page < 30 else 200

    def serves(self, page: int) -> bool:
        return self.habit != "dead" and self.lasting_status(page) == 200

    def is_down(self) -> bool:
        self.requests += 1
        if self.habit in ("late", "outage") and self.requests > self.down_after:
            self.down_since = self.down_since or time.monotonic()
            return time.monotonic() < self.down_since + self.seconds
        return self.habit == "dead"

    def answer(self, path: str, *, marked: bool) -> tuple[int, bytes]:
        if self.is_down():
            return self.down_with, b""
        if path == "/robots.txt":
            delay = f"Crawl-delay: {self.seconds / 8:.1f}\n" if self.habit == "Crawl-delay" else ""
            return 200, f"{RULES}Disallow: /{self.seconds}\n{delay}".encode()
        page = int(path.rpartition("/")[2])
        if page == 2 and path.startswith("/p/"):
            return 200, b'<meta http-equiv="refresh" content="0; url=/moved/2">'
        return self.lasting_status(page), product(page, marked) + (
            REVIEWS if self.is_large and not page else b""
        )


def product(page: int, marked: bool) -> bytes:
    data = {
        "@type": "Product",
        "name": f"Pan {page}",
        "offers": {"price": f"{page + 1}.50", "priceCurrency": "EUR"},
    }
    script = f'<script type="application/ld+json">{json.dumps(data)}</script>' if marked else ""
    offer = f'<h1>Pan {page}</h1><p class="price">{page + 1}.50 EUR</p><button>Add to cart</button>'
    return f'<html lang="en"><title>Pan {page}</title>{script}<main>{offer}</main>'.encode()


def serve(listeners: list[socket.socket], shops: list[Shop], marked: bool) -> None:
    async def talk(shop: Shop, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(EOFError, ConnectionError):
            while True:
                path = (await reader.readuntil(b"\r\n\r\n")).split()[1].decode()
                status, body = shop.answer(path, marked=marked)
                if not status:
                    break
                await asyncio.sleep(shop.seconds / 10 if shop.habit == "slow" else 0)
                body, more = (
                    (gzip.compress(body, 1), b"Content-Encoding: gzip\r\n") if shop.is_packed else (body, b"")
                )
                writer.write(
                    b"HTTP/1.1 %d -\r\n%bContent-Length: %d\r\n\r\n%b" % (status, more, len(body), body)
                )
                await writer.drain()
        writer.close()

    async def forever() -> None:
        for listener, shop in zip(listeners, shops, strict=True):
            await asyncio.start_server(lambda *ends, shop=shop: talk(shop, *ends), sock=listener)
        await asyncio.sleep(MOST_SECONDS)

    asyncio.run(forever())


def megabytes(pid: int) -> float:
    """Resident in a process and its children; 0 if one has just ended."""
    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        return sum(process.memory_info().rss for process in (parent, *parent.children(recursive=True))) / 1e6
    return 0.0


def crawl(folder: Path, kill_at: int | None) -> float:
    """The peak of memory in one run, which is killed once the output has so many records."""
    options = ["-o", "out.jsonl", "--resume", "--llm", "never", "--workers", "2"]
    with (folder / "said.txt").open("w") as said:
        process = subprocess.Popen(
            [sys.executable, "-m", "cascade_cli", "crawl", "urls.txt", *options],
            cwd=folder,
            stderr=said,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (OPEN_FILES, OPEN_FILES)),
        )
    peak, deadline = 0.0, time.monotonic() + MOST_SECONDS
    while process.poll() is None:
        peak = max(peak, megabytes(process.pid))
        if (kill_at and lines_in(folder / "out.jsonl") >= kill_at) or time.monotonic() > deadline:
            process.kill()
        time.sleep(0.05)
    if process.returncode and not (kill_at and process.returncode < 0):
        raise SystemExit((folder / "said.txt").read_text())
    return peak


def faults(folder: Path, expected: list[float | None]) -> Counter[str]:
    """What differs from `expected`: each line's price, or None for a reject."""
    found: list[list[object]] = [[] for _ in expected]
    for name in ("out.jsonl", "out.rejects.jsonl"):
        for row in map(json.loads, (folder / name).read_text().splitlines()):
            found[row.get("_meta", row)["line"] - 1].append(row.get("reason") or row["price"])
    return Counter(
        f"{ends} in place of {'a record' if price else 'a reject'}"
        for price, ends in zip(expected, found, strict=True)
        if [None if isinstance(end, str) else end for end in ends] != [price]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--hosts", type=int, default=500)
    parser.add_argument("--kills", type=int, default=3)
    parser.add_argument("--unmarked", action="store_true", help="no embedded data, so that maps are learned")
    args = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    dice = random.Random(args.seed)
    shops = [Shop.drawn(dice) for _ in range(args.hosts)]
    listeners = [socket.create_server((f"127.1.{n // 250}.{n % 250 + 1}", 0)) for n in range(args.hosts)]
    inputs = [
        ("http://{}:{}/p/{}".format(*listener.getsockname(), page), page + 1.5 if shop.serves(page) else None)
        for listener, shop in zip(listeners, shops, strict=True)
        for page in range(shop.pages)
    ]
    expected = [price for _, price in inputs]
    servable = sum(price is not None for price in expected)
    server = multiprocessing.get_context("fork").Process(
        target=serve, args=(listeners, shops, not args.unmarked), daemon=True
    )
    server.start()
    with tempfile.TemporaryDirectory() as scratch:
        folder, started = Path(scratch), time.monotonic()
        (folder / "urls.txt").write_text("".join(f"{url}\n" for url, _ in inputs))
        (folder / "out.jsonl").touch()
        kills = sorted(dice.sample(range(1, servable * 3 // 4), args.kills))
        peak = max(crawl(folder, kill_at) for kill_at in (*kills, None))
        wrong, records = faults(folder, expected), lines_in(folder / "out.jsonl")
    print(
        f"{len(inputs):,} inputs of {args.hosts} hosts, {args.kills} kills, {time.monotonic() - started:.0f} s"
    )
    print(
        f"{records:,} records of {servable:,} pages that could be served; {wrong.total()} inputs ended wrongly"
    )
    print(f"{peak:.0f} MB at the peak, with the workers")
    for fault, count in wrong.most_common(10):
        print(f"{count:>6}  {fault}")
    sys.exit(1 if wrong or peak >= MOST_MB else 0)


if __name__ == "__main__":
    main()
