"""A new device's first sync: `python -m tests.bench.syncing [MEMORIES] [--rounds N]`. It needs Linux.

Both nodes run on this machine, so they share its cores. The baseline is the rate at which one core checks
Ed25519 signatures with `cryptography`, which is measured just before and just after each sync.
"""

import argparse
import time
from typing import NamedTuple

from tests.bench import baselines
from tests.bench.corpus import Corpus
from tests.bench.rig import Caller, cpu_seconds, p50, private_megabytes, report, settle
from tests.harness import throwaway_devices

# The least share of the baseline's rate, for each stage.
TARGETS = {"stored": 0.6, "searchable": 0.2}


class Sync(NamedTuple):
    # Entries a second, by stage.
    rates: dict[str, float]
    verifies_per_second: float
    # The CPU time of the receiver and of the sender, for each entry, until all were stored.
    microseconds: list[float]
    most_private_megabytes: float


def sync_once(desk, joiner):
    entries, rate_before = desk.status()["entries"], baselines.verifies_per_second()
    joiner.cli("join", desk.post("invite")["code"], "--name", joiner.name)
    desk.cli("owner", "admit", joiner.name)
    call, both, started = Caller(joiner.endpoint), (joiner, desk), time.perf_counter()
    fetched, cpu_before = entries - call("status")["entries"], list(map(cpu_seconds, both))
    rates, microseconds, most = {}, [], 0
    while "searchable" not in rates:
        time.sleep(0.2)
        status, most = call("status"), max(most, private_megabytes(joiner))
        if status["entries"] > entries:
            rate = fetched / (time.perf_counter() - started)
            if "stored" not in rates:
                rates["stored"] = rate
                spent = (cpu_seconds(each) - before for each, before in zip(both, cpu_before, strict=True))
                microseconds = [seconds / fetched * 1e6 for seconds in spent]
            if not status["unindexed"]:
                rates["searchable"] = rate
    settle(joiner)
    return Sync(rates, (rate_before + baselines.verifies_per_second()) / 2, microseconds, most)


def report_syncs(syncs):
    for stage, target in TARGETS.items():
        share = p50([sync.rates[stage] / sync.verifies_per_second for sync in syncs])
        report(
            f"First sync, {stage}",
            f"{p50([sync.rates[stage] for sync in syncs]):,.0f} a second",
            f"verify {p50([sync.verifies_per_second for sync in syncs]):,.0f}: {share:.0%}",
            share >= target,
        )
    receiver, sender = map(p50, zip(*(sync.microseconds for sync in syncs), strict=True))
    report("CPU for each entry stored", f"{receiver:.0f} µs", f"the sender {sender:.0f} µs")


def first_sync(desk, laptop):
    """Admit the laptop and report its sync. Returns the most private memory that it had, in megabytes."""
    sync = sync_once(desk, laptop)
    report_syncs([sync])
    return sync.most_private_megabytes


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("memories", type=int, nargs="?", default=100_000)
    parser.add_argument("--rounds", type=int, default=3)
    options, syncs = parser.parse_args(), []
    with throwaway_devices() as new:
        desk = new("desk", founds=True)
        desk.remember_all(Corpus().texts(options.memories))
        settle(desk)
        for number in range(options.rounds):
            joiner = new(f"joiner{number}")
            syncs.append(sync_once(desk, joiner))
            joiner.stop()
    report_syncs(syncs)
    report("Private memory of the receiver", f"{max(sync.most_private_megabytes for sync in syncs):.0f} MB")


if __name__ == "__main__":
    main()
