"""Throwaway nodes, a keep-alive client, and timing."""

import http.client
import os
import re
import statistics
import time
from pathlib import Path

import msgspec


class Caller:
    def __init__(self, endpoint):
        self._connection = http.client.HTTPConnection(endpoint["url"].removeprefix("http://"))
        self._headers = {"Authorization": f"Bearer {endpoint['token']}"}

    def __call__(self, operation, /, **fields):
        self._connection.request("POST", f"/v1/{operation}", msgspec.json.encode(fields), self._headers)
        response = self._connection.getresponse()
        reply = msgspec.json.decode(response.read())
        assert response.status == 200, reply
        return reply


def private_megabytes(device):
    return int(re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{device.pid}/status").read_text())[1]) / 1_000


def cpu_seconds(device):
    fields = Path(f"/proc/{device.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def settle(device, most_seconds=180):
    """Wait until the node has indexed and judged all that it holds, and so has gone idle.

    Judging a million memories takes far longer than the wait, so those are measured while it goes on.
    """
    device.post("sync")
    for _ in range(most_seconds):
        before = cpu_seconds(device)
        time.sleep(1)
        if cpu_seconds(device) - before < 0.05:
            return
    report("The background pass", "still running")


def milliseconds(action, *arguments, **options):
    started = time.perf_counter()
    action(*arguments, **options)
    return (time.perf_counter() - started) * 1_000


def p50(times):
    return statistics.median(times)


def p95(times):
    return statistics.quantiles(times, n=20)[-1]


def report(measure, ours, baseline="", met=None):
    print(
        f"| {measure} | {ours} | {baseline} | {'' if met is None else 'met' if met else 'MISSED'} |",
        flush=True,
    )
