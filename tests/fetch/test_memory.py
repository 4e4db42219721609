"""What a fetcher holds of bodies and of hosts. benchmarks/soak.py measures the whole."""

import asyncio
import gc
import random
import tracemalloc

import pytest

from cascade_cli.fetch import robots, room
from cascade_cli.fetch.fetcher import Fetcher
from cascade_cli.fetch.hosts import Hosts
from cascade_cli.fetch.messages import Response
from cascade_cli.fetch.settings import FetchSettings, HostSettings
from tests.loopback import Reply

BODY = random.Random(1).randbytes(1 << 19).hex().encode()
FRAMINGS = {
    "announced": lambda _: BODY,
    "until the connection closes": lambda _: Reply(iter([BODY])),
    "in chunks": lambda _: Reply(
        iter([b"%x\r\n%b\r\n0\r\n\r\n" % (len(BODY), BODY)]), headers={"Transfer-Encoding": "chunked"}
    ),
}


def settings(**given):
    return FetchSettings(default=HostSettings(delay=0, ignore_robots=True, per_host=40, **given))


@pytest.mark.parametrize("framing", FRAMINGS)
def test_large_bodies_take_turns_and_come_whole(serve, monkeypatch, framing):
    monkeypatch.setattr(room, "MAX_ARRIVING", 1 << 20)
    shop = serve(FRAMINGS[framing])

    async def is_whole(fetcher):
        return (await fetcher.page(shop.url)).body == BODY

    async def fetch_all():
        async with Fetcher(settings()) as fetcher:
            await is_whole(fetcher)
            tracemalloc.start()
            with fetcher.room.unread(room.MAX_UNREAD):  # reading has stalled
                pages = asyncio.gather(*(is_whole(fetcher) for _ in range(40)))
                await asyncio.sleep(0.5)
                held = tracemalloc.take_snapshot().filter_traces([tracemalloc.Filter(True, "*/transport.py")])
            tracemalloc.stop()
            return await pages, sum(trace.size for trace in held.traces)

    whole, held = asyncio.run(fetch_all())
    assert whole == [True] * 40
    assert held < 10 * len(BODY)
    assert len(shop.log) == 41


def test_waiting_for_room_is_no_part_of_the_timeout(serve, monkeypatch):
    monkeypatch.setattr(room, "MAX_ARRIVING", 1 << 20)
    shop = serve(lambda _: BODY)

    async def fetch_two():
        async with Fetcher(settings(timeout=1)) as fetcher:
            with fetcher.room.unread(room.MAX_UNREAD):
                pages = asyncio.gather(fetcher.page(shop.url), fetcher.page(shop.url))
                await asyncio.sleep(1.3)
            return await pages

    assert [page.body == BODY for page in asyncio.run(fetch_two())] == [True, True]


def test_a_host_keeps_little_more_than_its_rules_and_a_finished_one_nothing():
    def rules(number):
        text = "User-agent: *\n" + "".join(f"Disallow: /*/private-{number}/{n}*\n" for n in range(55))
        return robots.Robots(Response("", 200, {}, None, text.encode(), ""), HostSettings())

    async def bytes_a_host():
        hosts, names = Hosts(FetchSettings()), [f"shop{n}.example" for n in range(50)]
        rules("to load the parser")
        tracemalloc.start()
        for name in names:
            hosts.get(name).robots[name] = rules(name[4:6])
        robots._parsed.cache_clear()
        gc.collect()
        kept = tracemalloc.get_traced_memory()[0]
        for name in names:
            hosts.forget(name)
        await asyncio.sleep(0.01)
        return kept / len(names), [name for name in names if hosts.get(name).robots]

    kept, remembered = asyncio.run(bytes_a_host())
    tracemalloc.stop()
    assert kept < 8000
    assert remembered == []
