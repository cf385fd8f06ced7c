"""Durable writes, against the bare handler: `python -m tests.bench.writing [MEMORIES]`. It needs Linux."""

import asyncio
import re

import msgspec

from tests.bench import baselines
from tests.bench.corpus import Corpus
from tests.bench.homes import idle_desk, size_or_home
from tests.bench.rig import Caller, milliseconds, p50, report, settle
from tests.harness import throwaway_devices

CLIENTS = 16
ROUNDS = 10


def remember(text):
    return "remember", {"text": text, "channel": "sense"}


def remember_unjudged(text):
    """A batch of one is as durable and as searchable. Its reply names no neighbours."""
    return "remember_many", {"items": [{"text": text, "channel": "sense"}]}


def write_times(sides, corpus):
    """Each side is an endpoint and a way to write. They alternate, so a slow spell falls on all alike."""
    calls, times = [Caller(endpoint) for endpoint, _ in sides], [[] for _ in sides]
    for _ in range(ROUNDS):
        for call, (_, request_for), own in zip(calls, sides, times, strict=True):
            requests = map(request_for, corpus.texts(50))
            own += [milliseconds(call, operation, **fields) for operation, fields in requests]
    return list(map(p50, times))


def writes_per_second(endpoint, requests, clients=CLIENTS):
    host, port = endpoint["url"].removeprefix("http://").split(":")
    headers = f"Host: {host}:{port}\r\nAuthorization: Bearer {endpoint['token']}\r\n"

    async def client(own):
        reader, writer = await asyncio.open_connection(host, port)
        for operation, fields in own:
            body = msgspec.json.encode(fields)
            head = f"POST /v1/{operation} HTTP/1.1\r\n{headers}Content-Length: {len(body)}\r\n\r\n"
            writer.write(head.encode() + body)
            reply = await reader.readuntil(b"\r\n\r\n")
            assert reply.startswith(b"HTTP/1.1 200")
            await reader.readexactly(int(re.search(rb"Content-Length: (\d+)", reply)[1]))
        writer.close()

    async def run():
        await asyncio.gather(*(client(requests[number::clients]) for number in range(clients)))

    return len(requests) / milliseconds(asyncio.run, run()) * 1_000


def _report_rates(label, desk, bare, request_for, corpus):
    rounds = [
        [
            writes_per_second(endpoint, list(map(way, corpus.texts(count))), clients)
            for endpoint, way, clients, count in (
                (bare, remember, CLIENTS, 1_000),
                (desk.endpoint, request_for, CLIENTS, 500),
                (desk.endpoint, request_for, 1, 100),
            )
        ]
        for _ in range(ROUNDS // 2)
    ]
    most, together, alone = map(p50, zip(*rounds, strict=True))
    report(
        label, f"{together:,.0f} a second", f"bare {most:,.0f}: {together / most:.0%}", 4 * together >= most
    )
    report(
        "The same against one client",
        f"{together / alone:.1f}x",
        f"{alone:,.0f} a second",
        together >= 2.5 * alone,
    )


def writing(desk, small, corpus):
    """Measure a large hive beside a small one. Returns the milliseconds of a write."""
    with baselines.bare_handler() as bare:
        sides = [(each, remember) for each in (desk.endpoint, small.endpoint, bare)]
        ours, at_first, least = write_times(sides, corpus)
        report(
            "Durable write, p50",
            f"{ours:.2f} ms",
            f"bare {least:.2f} ms: {ours / least:.1f}x",
            ours <= 2 * least,
        )
        report(
            "The same against 1,000 memories",
            f"{ours / at_first:.2f}x",
            f"{at_first:.2f} ms there",
            ours <= 1.5 * at_first,
        )
        _report_rates(f"Writes from {CLIENTS} clients", desk, bare, remember, corpus)
        unjudged, least = write_times([(desk.endpoint, remember_unjudged), (bare, remember)], corpus)
        report(
            "A write that is judged later, p50",
            f"{unjudged:.2f} ms",
            f"bare {least:.2f} ms: {unjudged / least:.1f}x",
            unjudged <= 2 * least,
        )
        _report_rates(f"Such writes from {CLIENTS} clients", desk, bare, remember_unjudged, corpus)
    return ours


def main():
    options, corpus = size_or_home().parse_args(), Corpus()
    with throwaway_devices() as new:
        desk, small = idle_desk(new, corpus.texts(options.memories), options.home), new("small", founds=True)
        small.remember_all(corpus.texts(1_000))
        settle(small)
        writing(desk, small, corpus)


if __name__ == "__main__":
    main()
